"""A last look at characters that stand loosely in their row, and that alignment has left a little off.

Alignment compares shapes at whole columns. Half a column off, an 8 may be more like a 0, and is then moved to
where a 0 would stand.
"""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import MATCHED, UNUSUAL_HANDICAP
from inspector.vision.finding.detection import Detection
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import ONE, dot, floats
from inspector.vision.print_model import CELL_WIDTH, PATCH, STRIP_HEIGHT, Glyphs, Layout

_GRIDS = ((0.5, 4, 2), (0.25, 1, 1))  # a step in cell pixels, and how many are tried each way along and down
_POOR, _NEGLIGIBLE = 1.3, 0.004  # times the usual misfit, and on top of that
_MENDED = 0.7  # a move must leave no more of the misfit. None does so for a blot or a void.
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
def reseat(found: Detection, layout: Layout, glyphs: Glyphs, usual_fit: float) -> Detection:
    """With each poorly fitting character moved to where some shape fits it much better, if any does."""
    strip, shapes, fits, patch = found.strip.copy(), found.shapes.copy(), found.fits.copy(), floats(PATCH)
    poor = _POOR * (1 - usual_fit) + _NEGLIGIBLE
    for i, first in enumerate(layout.first_columns):
        if 1 - fits[i] < poor:
            continue
        likely = glyphs.matchers, glyphs.unusual[i]
        here, _ = _fit_at(found.strip, np.float64(first), 0.0, likely, patch)
        if 1 - here < poor:
            continue
        fit, shape, x, y = _seat(found.strip, first, likely, patch)
        if 1 - fit < _MENDED * (1 - here):
            shapes[i], fits[i] = shape, fit
            for c, owner in enumerate(layout.owners):
                if owner == i:
                    store(strip, c, _column(found.strip, c + x, y))
    return Detection(found.poses, found.own, strip, shapes, fits, found.fit)
