"""The design as the trainer saw it, for its report. What differs from card to card is covered."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.design.coordinates import Coordinates
from calibration.design.straightened import Straightened
from inspector.vision.model import Model

_WIDTH_PX = 960
_SCANS = 7
_MARGIN_MM = 1.5
# Blue, green and red.
_CHECKED, _UNCHECKED, _VARYING, _WHITE = (70, 130, 30), (0, 120, 215), (110, 110, 110), (255, 255, 255)


def draw_design(
    model: Model, scans: Sequence[Callable[[], NDArray[np.uint8]]], card: Coordinates
) -> NDArray[np.uint8]:
    left, top, right, bottom = card.box
    flat = Straightened(card.box, max(right - left, bottom - top) / _WIDTH_PX)
    pictures = [
        np.atleast_3d(flat.picture(load(), pose))
        for load, pose in zip(scans[:_SCANS], card.poses, strict=False)
    ]
    stack = np.stack([np.broadcast_to(one, (*one.shape[:2], 3)) for one in pictures], axis=-1)
    picture = np.ascontiguousarray(np.sort(stack, kind="stable")[..., len(pictures) // 2])
    names = [one.field for one in model.prints]
    names += [
        f"{code.format}: {', '.join(part.field for part in code.parts) or 'fixed'}" for code in model.codes
    ]
    marks = [(outline, "varies", _VARYING) for outline in model.varying]
    marks += [(outline, "not checked", _UNCHECKED) for outline in model.unclaimed]
    marks += [(outline, name, _CHECKED) for outline, name in zip(model.outlines, names, strict=True)]
    boxes = [
        cv2.boundingRect(np.rint((outline - (left, top)) / flat.pixel_mm).astype(np.int32))
        for outline, _, _ in marks
    ]
    margin = round(_MARGIN_MM / flat.pixel_mm)
    for (x, y, width, height), (_, _, colour) in zip(boxes, marks, strict=True):
        cv2.rectangle(
            picture, (x - margin, y - margin), (x + width + margin, y + height + margin), colour, cv2.FILLED
        )
    for (x, y, width, height), (_, name, _) in zip(boxes, marks, strict=True):
        cv2.rectangle(picture, (x, y), (x + width, y + height), _WHITE, 1)
        cv2.putText(
            picture,
            name,
            (x + 5, y + min(height - 4, 18)),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.55,
            _WHITE,
            1,
            cv2.LINE_AA,
        )
    return picture
