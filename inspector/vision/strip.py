"""Cutting a strip from a frame. Its values are grey levels times the polarity, so that ink is always high."""

import math

import numpy as np

from inspector.jit import step
from inspector.vision.compiled import compiled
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

_BITS = 16  # frame coordinates are in fixed point
_UNIT = 1 << _BITS
_MIDDLE = (STRIP_HEIGHT - 1) / 2
_COARSE_PX = 1.7  # frame pixels to a cell pixel, beyond which interpolating would skip some
# Points in a cell pixel, no two in one row or column.
_TAPS = np.array([[-0.375, 0.125], [-0.125, -0.375], [0.125, 0.375], [0.375, -0.125]])


@step
def _fixed(start: float, stride: float, size: int) -> tuple[int, int, bool]:
    """A column's first coordinate and stride in fixed point, and whether all of it is in the frame."""
    first, step_size = int(start * _UNIT), int(stride * _UNIT)
    last = first + step_size * (STRIP_HEIGHT - 1)
    return first, step_size, min(first, last) >= 0 and max(first, last) < (size - 1) * _UNIT


@step
def add_nearest(frame: Frame, x: float, y: float, dx: float, dy: float, scale: float, column: Floats) -> None:
    """Add the nearest pixels to a column centred on (x, y). Beyond the frame its edge repeats."""
    height, width = frame.shape
    u, du, x_inside = _fixed(x + 0.5 - _MIDDLE * dx, dx, width)
    v, dv, y_inside = _fixed(y + 0.5 - _MIDDLE * dy, dy, height)
    factor = np.float32(scale)
    if x_inside and y_inside:
        for k in range(STRIP_HEIGHT):
            column[k] += factor * frame[np.uint64((v + k * dv) >> _BITS), np.uint64((u + k * du) >> _BITS)]
    else:
        for k in range(STRIP_HEIGHT):
            row, at = (v + k * dv) >> _BITS, (u + k * du) >> _BITS
            column[k] += factor * frame[min(max(row, 0), height - 1), min(max(at, 0), width - 1)]


@step
def _interpolate(
    frame: Frame, x: float, y: float, dx: float, dy: float, scale: float, column: Floats
) -> None:
    u, du, x_inside = _fixed(x - _MIDDLE * dx, dx, frame.shape[1])
    v, dv, y_inside = _fixed(y - _MIDDLE * dy, dy, frame.shape[0])
    if not (x_inside and y_inside):
        add_nearest(frame, x, y, dx, dy, scale, column)
        return
    factor, one = np.float32(scale / 65536), np.uint64(1)
    for k in range(STRIP_HEIGHT):
        row, at = np.uint64(v >> _BITS), np.uint64(u >> _BITS)
        right, below = (u >> 8) & 255, (v >> 8) & 255
        top = np.int64(frame[row, at]) * (256 - right) + np.int64(frame[row, at + one]) * right
        bottom = np.int64(frame[row + one, at]) * (256 - right) + np.int64(frame[row + one, at + one]) * right
        column[k] = factor * np.float32(top * (256 - below) + bottom * below)
        u, v = u + du, v + dv


@compiled
def cut_strip(frame: Frame, poses: Floats2, layout: Layout, polarity: float) -> Floats2:
    """The strip of the characters at `poses`, of shape (characters, 6)."""
    owners, offsets = layout.owners, layout.offsets
    strip = np.zeros((len(owners), STRIP_HEIGHT), np.float32)
    pixel_px = max(
        math.hypot(poses[0, ALONG_X], poses[0, ALONG_Y]), math.hypot(poses[0, DOWN_X], poses[0, DOWN_Y])
    )
    for column in range(len(owners)):
        pose = poses[owners[column]]
        ax, ay, dx, dy = pose[ALONG_X], pose[ALONG_Y], pose[DOWN_X], pose[DOWN_Y]
        x, y = pose[X] + offsets[column] * ax, pose[Y] + offsets[column] * ay
        if pixel_px < _COARSE_PX:
            _interpolate(frame, x, y, dx, dy, polarity, strip[column])
        else:
            for tap in range(len(_TAPS)):
                along, down = _TAPS[tap, 0], _TAPS[tap, 1]
                tap_x, tap_y = x + along * ax + down * dx, y + along * ay + down * dy
                add_nearest(frame, tap_x, tap_y, dx, dy, polarity / len(_TAPS), strip[column])
    return strip
