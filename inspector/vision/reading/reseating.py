"""A second look at a print that has failed: each character is moved to where it fits best, and cut again.

Alignment keeps characters close to their row, and compares shapes at whole columns. Half a column off, an 8
may be more like a 0, and is then moved to where a 0 would stand.
"""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import MATCHED, UNUSUAL_HANDICAP, nudge
from inspector.vision.finding.detection import Detection, fit_cells
from inspector.vision.finding.pattern import Pattern
from inspector.vision.finding.strip import cut_strip
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import ONE, TINY, clamp, dot, floats
from inspector.vision.print_model import ALONG_X, CELL_WIDTH, DOWN_X, PATCH, STRIP_HEIGHT, X

_GRIDS = ((0.5, 4, 2), (0.25, 1, 1))  # a step in cell pixels, and how many are tried each way along and down
_POOR, _NEGLIGIBLE = 1.3, 0.004  # times the usual misfit, and on top of that
_MENDED = 0.7  # a long move must leave no more of the misfit. None does so for a blot or a void.
_SHORT_MOVE = 0.35  # cell pixels
_MATCHED_COUNT = float(MATCHED.sum())

_Shapes = tuple[Floats2, Floats]  # the matchers, and which are unusual at this position


@loop
def _cubic(t: float) -> tuple[float, float, float, float]:
    """Catmull-Rom weights of the four values around a point that is `t` past the second."""
    return (
        ((2 - t) * t - 1) * t / 2,
        (3 * t - 5) * t * t / 2 + 1,
        ((4 - 3 * t) * t + 1) * t / 2,
        (t - 1) * t * t / 2,
    )


@loop
def _column(strip: Floats2, x: float, y: float) -> Lanes:
    left, top, total = math.floor(x), math.floor(y), reals(0)
    for a, along in enumerate(_cubic(x - left)):
        c = min(max(left - 1 + a, 1), len(strip) - 2)
        for b, down in enumerate(_cubic(y - top)):
            total += load(strip, (c, top - 1 + b)) * (along * down)
    return total


@loop
def _fit_at(strip: Floats2, x: float, y: float, shapes: _Shapes, patch: Floats) -> tuple[float, int]:
    """The best correlation of any shape with the patch that starts there, and that shape."""
    matchers, unusual = shapes
    totals, squares, best, shape = reals(0), reals(0), -1.0, 0
    for c in range(CELL_WIDTH):
        column = _column(strip, x + c, y) * load(MATCHED, 0)
        store(patch, c * STRIP_HEIGHT, column)
        totals, squares = totals + column, squares + column * column
    spread = math.sqrt(max(sum(squares) - sum(totals) * sum(totals) / _MATCHED_COUNT, ONE))
    for k in range(len(matchers)):
        fit = dot(matchers[k], patch, PATCH) / spread - UNUSUAL_HANDICAP * unusual[k]
        if fit > best:
            best, shape = fit, k
    return best, shape


@step
def _seat(strip: Floats2, first: int, shapes: _Shapes, patch: Floats) -> tuple[float, int, float, float]:
    """The best fit near a cell, its shape, and the shift along and down."""
    best, shape, x, y = -1.0, 0, 0.0, 0.0
    for size, along, down in _GRIDS:
        from_x, from_y = x, y
        for a in range(-along, along + 1):
            for b in range(-down, down + 1):
                fit, k = _fit_at(strip, first + from_x + a * size, from_y + b * size, shapes, patch)
                if fit > best:
                    best, shape, x, y = fit, k, from_x + a * size, from_y + b * size
    return best, shape, x, y


@compiled
def reseat(frame: Frame, found: Detection, pattern: Pattern) -> Detection:
    """`found` may have had the artwork taken out of its strip. The new strip is as the frame has it."""
    search, layout, templates = pattern
    poses, own, shapes, fits = found.poses.copy(), found.own.copy(), found.shapes.copy(), found.fits.copy()
    poor, patch = _POOR * (1 - search.usual_fit) + _NEGLIGIBLE, floats(PATCH)
    for i, first in enumerate(layout.first_columns):
        likely, x, y = (templates.matchers, templates.unusual[i]), 0.0, 0.0
        here, shape = _fit_at(found.strip, np.float64(first), 0.0, likely, patch)
        if 1 - here > poor:
            fit, other, x, y = _seat(found.strip, first, likely, patch)
            x, y = (x, y) if other != shape or 1 - fit < _MENDED * (1 - here) else (0.0, 0.0)
        fits[i], shapes[i] = _fit_at(found.strip, first + x, y, likely, patch)
        probes = templates.probes[shapes[i]]
        gain = max(dot(probes[0], patch, PATCH), TINY)
        x = (x + clamp(float(dot(probes[1], patch, PATCH) / gain), _SHORT_MOVE)) * layout.widths[i]
        y += clamp(float(dot(probes[2], patch, PATCH) / gain), _SHORT_MOVE)
        own[i, 0], own[i, 1] = own[i, 0] + x, own[i, 1] + y
        for axis in range(2):
            poses[i, X + axis] += x * poses[i, ALONG_X + axis] + y * poses[i, DOWN_X + axis]
    if len(templates.widths):
        fit_cells(poses, shapes, pattern)
    strip = cut_strip(frame, poses, layout, search.polarity, False)
    return Detection(
        poses, own, nudge(strip, np.zeros((4, len(poses)), np.float32), layout), shapes, fits, found.fit
    )
