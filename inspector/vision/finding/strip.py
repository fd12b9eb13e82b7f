"""Cutting a strip from a frame. Its values are grey levels times the polarity, so that ink is always high."""

import math

import numpy as np

from inspector.jit import loop
from inspector.vision.finding.sampler import sample
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.maths import TINY, clamp
from inspector.vision.print_model import ALONG_X, ALONG_Y, CELL_WIDTH, DOWN_X, DOWN_Y, Layout, X, Y

# Points within a cell pixel, along and down. Each reads 2×2 frame pixels, so a large one needs several.
_TAPS = np.array(
    [[0, 0], [-0.22, -0.22], [0.22, 0.22], [-0.31, -0.08], [0.08, 0.31], [0.23, -0.23]], np.float32
)
_TWO_TAPS_PX, _THREE_TAPS_PX = 1.7, 3.4  # frame pixels to a cell pixel


@loop
def _offset(pose: Floats, layout: Layout, c: int, width: float) -> float:
    """A narrow character narrows its own cell. What lies beyond, such as an extra one, keeps its size."""
    offset = float(layout.offsets[c])
    inside = clamp(offset, width * CELL_WIDTH / 2)
    if inside == offset:
        return offset
    aspect = math.sqrt(
        (pose[ALONG_X] ** 2 + pose[ALONG_Y] ** 2) / (pose[DOWN_X] ** 2 + pose[DOWN_Y] ** 2 + TINY)
    )
    return inside + (offset - inside) * layout.aspect / max(aspect, float(TINY))


@loop
def _aim(poses: Floats2, layout: Layout, points: Floats2, taps: Floats3) -> None:
    for c, i in enumerate(layout.owners):
        pose = poses[np.uint64(i)]
        x, y, ax, ay, dx, dy = pose[X], pose[Y], pose[ALONG_X], pose[ALONG_Y], pose[DOWN_X], pose[DOWN_Y]
        offset = (
            np.float32(_offset(pose, layout, c, float(layout.widths[i])))
            if layout.aspect
            else layout.offsets[c]
        )
        for tap in range(len(points)):
            along, down, column = offset + points[tap, 0] * layout.widths[i], points[tap, 1], taps[tap, c]
            column[0], column[1] = x + along * ax + down * dx, y + along * ay + down * dy
            column[2], column[3] = dx, dy


@compiled
def cut_strip(frame: Frame, poses: Floats2, layout: Layout, polarity: float, rough: bool) -> Floats2:
    """The strip of the characters at `poses`. A `rough` one may skip frame pixels."""
    pose = poses[0]
    pixel_px = max(math.hypot(pose[ALONG_X], pose[ALONG_Y]), math.hypot(pose[DOWN_X], pose[DOWN_Y]))
    if rough or pixel_px < _TWO_TAPS_PX:
        points = _TAPS[:1]
    else:
        points = _TAPS[1:3] if pixel_px < _THREE_TAPS_PX else _TAPS[3:]
    taps = np.empty((len(points), len(layout.owners), 4), np.float32)
    _aim(poses, layout, points, taps)
    return sample(frame, taps, polarity, pixel_px * rough)
