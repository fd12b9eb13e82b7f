"""Why teaching stops, with a picture of what it saw."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.held_out import Located
from calibration.scans import Scan
from calibration.second_reader import SecondReader
from inspector.errors import InputError
from inspector.vision.card.field_result import cell_boxes, outline_around
from inspector.vision.drawing import annotate
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.print_model import Layout

_MOST_NAMED = 12


class Refusal(InputError):
    def __init__(self, message: str, picture: NDArray[np.uint8] | None = None) -> None:
        super().__init__(message)
        self.picture = picture


def listing(faults: Mapping[str, str]) -> str:
    lines = [f"{name}: {why}" for name, why in faults.items()]
    if len(lines) > _MOST_NAMED:
        lines[_MOST_NAMED:] = [f"and {len(lines) - _MOST_NAMED} more"]
    return "".join(f"\n  {line}" for line in lines)


def covered(frame: GreyImage, outlines: Sequence[NDArray[Any]]) -> GreyImage:
    """With these places painted over, as they may show a secret."""
    picture = frame.copy()
    for outline in outlines:
        cv2.fillConvexPoly(picture, np.rint(outline).astype(np.int32), (128,))
    return picture


def text_picture(scan: Scan, reader: SecondReader, secretive: bool) -> NDArray[np.uint8]:
    """A scan with each line of text outlined, and also covered if any could be a secret."""
    outlines = [line.box.corners for line in reader.lines(scan)]
    return annotate(covered(scan.load(), outlines if secretive else []), outlines, (), outline=True)


def cells_picture(located: Located, layout: Layout, positions: Collection[int] = ()) -> NDArray[np.uint8]:
    """One print with its cells. All else is covered if it could be a secret."""
    scan, boxes = located.scan, cell_boxes(located.detection.poses, layout.widths)
    frame = scan.load()
    if len(scan.labels) > 1:
        around = cv2.fillConvexPoly(
            np.zeros_like(frame), np.rint(outline_around(boxes)).astype(np.int32), (1,)
        )
        frame = np.where((around > 0) & scan.is_key, frame, np.uint8(128))
    return annotate(frame, boxes, positions, crop=True, outline=True)
