"""Marking the cells and the places at fault on a frame, for people to look at."""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from inspector.vision.reason import Reason

if TYPE_CHECKING:
    from inspector.vision.result import Result

GOOD, BAD = (90, 170, 40), (40, 40, 235)  # blue, green, red
_CROP_CELL_PX = 36  # a cropped picture is scaled until its cells are this tall
_PEN_PX = 48  # the character height whose pen outlines a fault, for each 1,000 pixels of the picture
_SHIFT = 4  # fractional bits of OpenCV's drawing coordinates


class Overlay(NamedTuple):
    """What is drawn on a card's frame."""

    boxes: NDArray[np.float32] = np.empty((0, 4, 2), np.float32)  # of the field at fault, or else the key
    positions: tuple[int, ...] = ()  # of those cells, from 1
    faults: NDArray[np.float32] = np.empty((0, 4, 2), np.float32)  # the outlines of all places at fault

    @classmethod
    def of(cls, result: "Result") -> Self:
        if result.reason in (Reason.WRONG_DESIGN, Reason.MISPLACED):  # it lies in no character
            return cls(faults=result.faults)
        if result.withholds(result.field or result.key_name):
            return cls(faults=result.faults)
        shown = result.fields[result.field] if result.field else result
        return cls(shown.boxes, shown.positions, result.faults)

    def drawn_on(self, frame: NDArray[np.uint8], crop: bool = False) -> NDArray[np.uint8]:
        """As `annotate`, with the faults outlined. `crop` shows them, if they lie away from the cells."""
        faults = self.faults.astype(np.float32)
        elsewhere = [outline for outline in faults if not _is_around(outline, self.boxes)]
        if crop and elsewhere and len(elsewhere) == len(faults):
            return _around(_outlined(in_colour(frame), elsewhere), faults)
        outlines = elsewhere if self.positions else faults  # marked cells need no outline besides
        if len(outlines):
            frame = _outlined(in_colour(frame), list(outlines))
        return annotate(frame, self.boxes, self.positions, crop)


def annotate(
    frame: NDArray[np.uint8],
    boxes: ArrayLike,
    positions: Collection[int],
    crop: bool = False,
    outline: bool = False,
) -> NDArray[np.uint8]:
    """A BGR picture with a line under each good character and a box around those at `positions` (from 1).

    If most are at fault, one box goes around the whole number.
    With `crop`, it shows the number alone, upright and enlarged. With `outline`, good cells are drawn whole.
    """
    corners = np.asarray(boxes, np.float64).reshape(-1, 4, 2)
    picture = frame
    if crop and len(corners):
        picture, corners = _upright(frame, corners)
    picture = in_colour(picture)
    if is_whole_number(positions, len(corners)):
        height_px = float(np.hypot(*(corners[0, 3] - corners[0, 0])))
        centre, size, angle = cv2.minAreaRect(corners.reshape(-1, 2).astype(np.float32))
        around = cv2.boxPoints((centre, (size[0] + height_px / 2, size[1] + height_px / 2), angle))
        draw(picture, around, BAD, height_px)
        return picture
    for position, box in enumerate(corners, 1):
        down = box[3] - box[0]
        height_px = float(np.hypot(*down))
        if position in positions:
            draw(picture, box + np.outer([-0.15, -0.15, 0.15, 0.15], down), BAD, height_px)
        elif outline:
            draw(picture, box, GOOD, height_px / 2)
        else:
            draw(picture, np.array([[0.85, 0.15], [0.15, 0.85]]) @ box[2:] + 0.15 * down, GOOD, height_px)
    return picture


def is_whole_number(positions: Collection[int], length: int) -> bool:
    """Whether so many characters are at fault that pointing at each would tell nothing."""
    return 2 * len(positions) > length > 0


def captioned(picture: NDArray[np.uint8], text: str, good: bool) -> NDArray[np.uint8]:
    """A BGR picture with a green or red band of text added below it."""
    width, font = picture.shape[1], cv2.FONT_HERSHEY_SIMPLEX
    scale = min(max(width / 1100, 0.5), 0.95 * width / cv2.getTextSize(text, font, 1, 1)[0][0])
    band = np.full((round(50 * scale) + 1, width, 3), GOOD if good else BAD, np.uint8)
    start = width // 60, round(34 * scale)
    cv2.putText(band, text, start, font, scale, (255, 255, 255), max(round(1.5 * scale), 1), cv2.LINE_AA)
    return np.vstack([picture, band])


def _is_around(outline: NDArray[np.float32], boxes: NDArray[np.float32]) -> bool:
    """Whether it is the outline of these cells, and not of another place or of the whole card."""
    if not len(boxes):
        return False
    centre, (width, height), _ = cv2.minAreaRect(boxes.reshape(-1, 2))
    return cv2.pointPolygonTest(outline, centre, False) >= 0 and cv2.contourArea(outline) < 2 * width * height


def in_colour(frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A copy to draw on."""
    return np.asarray(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.ndim == 2 else frame.copy(), np.uint8)


def _outlined(picture: NDArray[np.uint8], outlines: list[NDArray[np.float32]]) -> NDArray[np.uint8]:
    height_px = _PEN_PX * max(picture.shape) / 1000
    for outline in outlines:
        centre, size, angle = cv2.minAreaRect(outline)
        clear = size[0] + height_px / 5, size[1] + height_px / 5
        draw(picture, cv2.boxPoints((centre, clear, angle)), BAD, height_px)
    return picture


def _around(picture: NDArray[np.uint8], outlines: NDArray[np.float32]) -> NDArray[np.uint8]:
    """The part that holds the outlines, with enough of the card round them to tell where they are."""
    left, top, width, height = cv2.boundingRect(outlines.reshape(-1, 2))
    across, down = max(picture.shape) // 6, max(picture.shape) // 40
    part = picture[
        max(top - down, 0) : max(top + height + down, 0),
        max(left - across, 0) : max(left + width + across, 0),
    ]
    return part if part.size else picture


def draw(picture: NDArray[np.uint8], shape: ArrayLike, colour: tuple[int, ...], height_px: float) -> None:
    """With a pen that suits characters of this height."""
    points = np.rint(np.multiply(shape, 1 << _SHIFT)).astype(np.int32)
    cv2.polylines(picture, [points], True, colour, max(round(height_px / 18), 1), cv2.LINE_AA, _SHIFT)


def _upright(
    frame: NDArray[np.uint8], corners: NDArray[np.float64]
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    along = (corners[:, 1] - corners[:, 0]).mean(axis=0)
    cos, sin = along / np.hypot(*along)
    turn = np.array([[cos, sin], [-sin, cos]]) * _CROP_CELL_PX / np.hypot(*(corners[0, 3] - corners[0, 0]))
    turned = corners @ turn.T
    margin = np.array([1.5, 0.6]) * _CROP_CELL_PX
    origin = turned.min(axis=(0, 1)) - margin
    width, height = np.ceil(turned.max(axis=(0, 1)) + margin - origin).astype(int).tolist()
    matrix = np.column_stack([turn, -origin])
    picture = cv2.warpAffine(
        frame, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(picture, np.uint8), turned - origin
