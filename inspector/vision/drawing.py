"""Marking the cells on a frame, for people to look at."""

from collections.abc import Collection

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

_GOOD, _BAD = (90, 170, 40), (40, 40, 235)  # blue, green, red
_CROP_CELL_PX = 36  # a cropped picture is scaled until its cells are this tall
_SHIFT = 4  # fractional bits of OpenCV's drawing coordinates


def annotate(
    frame: NDArray[np.uint8],
    boxes: ArrayLike,
    positions: Collection[int],
    crop: bool = False,
    outline: bool = False,
) -> NDArray[np.uint8]:
    """A BGR picture with a line under each good character and a box around those at `positions` (from 1).

    With `crop`, it shows the number alone, upright and enlarged. With `outline`, good cells are drawn whole.
    """
    corners = np.asarray(boxes, np.float64).reshape(-1, 4, 2)
    picture = frame
    if crop and len(corners):
        picture, corners = _upright(frame, corners)
    picture = np.asarray(
        cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture.copy(), np.uint8
    )
    for position, box in enumerate(corners, 1):
        down = box[3] - box[0]
        thickness = max(round(float(np.hypot(*down)) / 18), 1)
        if position in positions:
            shape, colour = box + np.outer([-0.15, -0.15, 0.15, 0.15], down), _BAD
        elif outline:
            shape, colour, thickness = box, _GOOD, max(thickness // 2, 1)
        else:
            shape, colour = np.array([[0.85, 0.15], [0.15, 0.85]]) @ box[2:] + 0.15 * down, _GOOD
        points = np.rint(shape * (1 << _SHIFT)).astype(np.int32)
        cv2.polylines(picture, [points], True, colour, thickness, cv2.LINE_AA, _SHIFT)
    return picture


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
