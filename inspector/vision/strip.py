"""Cutting a strip from a frame. Its values are grey levels times the polarity, so that ink is always high.

Loops down a column take their length from the array: LLVM would unroll a constant one, not vectorise it.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from inspector.jit import loop, step
from inspector.vision.compiled import compiled
from inspector.vision.maths import ZERO
from inspector.vision.model import (
    ALONG_X,
    ALONG_Y,
    DOWN_X,
    DOWN_Y,
    STRIP_HEIGHT,
    Floats,
    Floats2,
    Frame,
    Layout,
    X,
    Y,
)
from inspector.vision.prefetch import prefetch

MIN_SIDE_PX = 2
_PREFETCH_COLUMNS = 12
_MIDDLE = np.float32((STRIP_HEIGHT - 1) / 2)
# Points within a cell pixel, along and down. Each reads 2×2 frame pixels, so a large one needs several.
_TAPS = np.array([[0, 0], [-0.2, -0.2], [0.2, 0.2], [-0.31, -0.08], [0.08, 0.31], [0.23, -0.23]], np.float32)
_TWO_TAPS_PX, _THREE_TAPS_PX = 1.7, 2.4  # frame pixels to a cell pixel


@loop
def _place(
    columns: Floats2, height: int, width: int, corners: NDArray[Any], right: Floats2, below: Floats2
) -> None:
    """Each sample's top left pixel, and how far beyond that it lies."""
    last_x, last_y = np.int32(width - 2), np.int32(height - 2)
    for c in range(len(columns)):
        x, y, dx, dy = columns[c, 0], columns[c, 1], columns[c, 2], columns[c, 3]
        for k in range(corners.shape[1]):
            down = np.float32(np.int32(k)) - _MIDDLE
            u = min(max(ZERO, x + down * dx), np.float32(width - 1))
            v = min(max(ZERO, y + down * dy), np.float32(height - 1))
            left, top = min(np.int32(u), last_x), min(np.int32(v), last_y)
            corners[c, k] = top * width + left
            right[c, k], below[c, k] = u - np.float32(left), v - np.float32(top)


@loop
def _fetch(pairs: NDArray[Any], width: int, corners: NDArray[Any], squares: NDArray[Any]) -> None:
    for i in range(len(corners)):
        at = np.uint64(corners[i])
        squares[2 * i], squares[2 * i + 1] = pairs[at], pairs[at + np.uint64(width)]


@loop
def _blend(squares: NDArray[Any], right: Floats, below: Floats, weight: float, strip: Floats) -> None:
    factor = np.float32(weight)
    for i in range(len(strip)):
        a, b = np.float32(np.int32(squares[i] & 255)), np.float32(np.int32(squares[i] >> 8 & 255))
        c, d = np.float32(np.int32(squares[i] >> 16 & 255)), np.float32(np.int32(squares[i] >> 24))
        top = a + (b - a) * right[i]
        strip[i] += factor * (top + (c + (d - c) * right[i] - top) * below[i])


@step
def add_samples(frame: Frame, columns: Floats2, weight: float, strip: Floats2) -> None:
    """Add bilinear samples to a strip. `columns` has each one's middle x, y and its step down.

    Beyond the frame its edge repeats. Only the fetch goes sample by sample; the rest is vectorised.
    """
    height, width = frame.shape
    pixels = frame.reshape(-1)
    pairs = as_strided(pixels[:2].view(np.uint16), shape=(len(pixels) - 1,), strides=(1,))
    corners, squares = np.empty(strip.shape, np.uint32), np.empty(strip.size, np.uint32)
    right, below = np.empty(strip.shape, np.float32), np.empty(strip.shape, np.float32)
    _place(columns, height, width, corners, right, below)
    for c in range(0, len(corners), _PREFETCH_COLUMNS):
        for k in range(STRIP_HEIGHT):
            prefetch(pixels, corners[c, k])
            prefetch(pixels, corners[c, k] + width)
    _fetch(pairs, width, corners.reshape(-1), squares.view(np.uint16))
    _blend(squares, right.reshape(-1), below.reshape(-1), weight, strip.reshape(-1))


@loop
def _aim(poses: Floats2, layout: Layout, tap: Floats, columns: Floats2) -> None:
    for c in range(len(columns)):
        pose, along = poses[np.uint64(layout.owners[c])], layout.offsets[c] + tap[0]
        columns[c, 0] = pose[X] + along * pose[ALONG_X] + tap[1] * pose[DOWN_X]
        columns[c, 1] = pose[Y] + along * pose[ALONG_Y] + tap[1] * pose[DOWN_Y]
        columns[c, 2], columns[c, 3] = pose[DOWN_X], pose[DOWN_Y]


@compiled
def cut_strip(frame: Frame, poses: Floats2, layout: Layout, polarity: float, rough: bool) -> Floats2:
    """The strip of the characters at `poses`. A `rough` one may skip frame pixels."""
    pixel_px = (
        0.0
        if rough
        else max(
            math.hypot(poses[0, ALONG_X], poses[0, ALONG_Y]), math.hypot(poses[0, DOWN_X], poses[0, DOWN_Y])
        )
    )
    taps = _TAPS[:1] if pixel_px < _TWO_TAPS_PX else _TAPS[1:3] if pixel_px < _THREE_TAPS_PX else _TAPS[3:]
    strip = np.zeros((len(layout.owners), STRIP_HEIGHT), np.float32)
    columns = np.empty((len(strip), 4), np.float32)
    for tap in range(len(taps)):
        _aim(poses, layout, taps[tap], columns)
        add_samples(frame, columns, polarity / len(taps), strip)
    return strip
