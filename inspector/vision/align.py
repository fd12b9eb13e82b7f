"""Aligning to a fraction of a pixel. Each row moves as a whole, and a character only a little against it."""

import math

import numpy as np

from inspector.jit import step
from inspector.vision.compiled import compiled
from inspector.vision.maths import TINY, ZERO, clamp, dot, fit_curve, median
from inspector.vision.model import (
    ALONG_X,
    CELL_TOP,
    CELL_WIDTH,
    DOWN_X,
    PATCH,
    STRIP_HEIGHT,
    Floats,
    Floats2,
    Glyphs,
    Ints,
    Layout,
    X,
)

# The rows of a patch that matching looks at: the cell, and one more above and below.
MATCHED = np.zeros((CELL_WIDTH, STRIP_HEIGHT), np.float32)
MATCHED[:, CELL_TOP - 1 : 1 - CELL_TOP] = 1
MATCHED = MATCHED.ravel()
_MATCHED_COUNT = np.float32(MATCHED.sum())
_UNUSUAL_HANDICAP = 0.05  # in correlation
_CURVED_FROM = 12  # characters in a row; a shorter one shows no perspective
# The rows of `errors`: what a character's probes measure, and how much its row should believe them.
_ALONG, _DOWN, _STRETCH, _SLANT, _WEIGHT = range(5)


@step
def _spread(patch: Floats) -> np.float32:
    total = squares = ZERO
    for i in range(PATCH):
        total += MATCHED[i] * patch[i]
        squares += MATCHED[i] * patch[i] * patch[i]
    return np.float32(math.sqrt(max(squares - total * total / _MATCHED_COUNT, np.float32(1))))


@compiled
def match_shapes(
    strip: Floats2, layout: Layout, glyphs: Glyphs, reach: int
) -> tuple[Ints, Floats, float, Floats2]:
    """Each character's likeliest shape within `reach` columns, the correlations, their median, and pose errors.

    The shape only guides the alignment and the levels; the classifier does the reading.
    """
    count, flat = len(layout.centres), strip.reshape(-1)
    matchers, probes, unusual = glyphs.matchers, glyphs.probes, glyphs.unusual
    shapes, fits = np.zeros(count, np.int64), np.empty(count, np.float32)
    errors = np.empty((5, count), np.float32)
    for i in range(count):
        best, best_shift = -np.inf, 0
        for shift in range(-reach, reach + 1):
            patch = flat[(layout.first_columns[i] + shift) * STRIP_HEIGHT :]
            spread = _spread(patch)
            for shape in range(len(matchers)):
                fit = dot(matchers[shape], patch, PATCH) / spread - _UNUSUAL_HANDICAP * unusual[i, shape]
                if fit > best:
                    best, best_shift, shapes[i] = fit, shift, shape
        patch = flat[(layout.first_columns[i] + best_shift) * STRIP_HEIGHT :]
        gain = max(dot(probes[shapes[i], 0], patch, PATCH), TINY)
        for k, most in enumerate((1.0, 1.5, 0.2, 0.2)):
            errors[k, i] = clamp(dot(probes[shapes[i], k + 1], patch, PATCH) / gain, most)
        errors[_ALONG, i] = (errors[_ALONG, i] + best_shift) * layout.widths[i]
        errors[_WEIGHT, i], fits[i] = max(best, 0.1) ** 4, best
    return shapes, fits, median(fits), errors


@step
def _move_row(poses: Floats2, own: Floats2, errors: Floats2, layout: Layout, start: int, end: int) -> float:
    middle = (layout.centres[end - 1, 0] + layout.centres[start, 0]) / 2
    half = max(layout.centres[end - 1, 0] - middle, 1.0)
    places = np.empty(end - start, np.float32)
    for i in range(start, end):
        places[i - start] = (layout.centres[i, 0] - middle) / half
        errors[_ALONG, i] += own[i, 0]
        errors[_DOWN, i] += own[i, 1]
    degree = 2 if end - start >= _CURVED_FROM else 1
    weights = errors[_WEIGHT, start:end]
    along = fit_curve(places, errors[_ALONG, start:end], weights, degree, 0.3 + layout.play / 2)
    down = fit_curve(places, errors[_DOWN, start:end], weights, degree, 0.3)
    stretch = fit_curve(places, errors[_STRETCH, start:end], weights, degree - 1, 0.05)
    slant = fit_curve(places, errors[_SLANT, start:end], weights, degree - 1, 0.05)

    moved = 0.0
    for i in range(start, end):
        t = places[i - start]
        row_along, row_down = along[0] + t * (along[1] + t * along[2]), down[0] + t * (down[1] + t * down[2])
        own_along = clamp(errors[_ALONG, i] - row_along, layout.play)
        own_down = clamp(errors[_DOWN, i] - row_down, layout.play)
        by_along, by_down = row_along + own_along - own[i, 0], row_down + own_down - own[i, 1]
        own[i, 0], own[i, 1] = own_along, own_down
        widen, rise = (along[1] + 2 * t * along[2]) / half, (down[1] + 2 * t * down[2]) / half
        heighten, lean = stretch[0] + t * stretch[1], slant[0] + t * slant[1]
        for axis in range(2):
            a, d = poses[i, ALONG_X + axis], poses[i, DOWN_X + axis]
            poses[i, X + axis] += by_along * a + by_down * d
            poses[i, ALONG_X + axis] += widen * a + rise * d
            poses[i, DOWN_X + axis] += heighten * d + lean * a
        moved = max(moved, errors[_WEIGHT, i] * (math.hypot(by_along, by_down) + 4 * abs(heighten)))
    return moved


@compiled
def move_rows(poses: Floats2, own: Floats2, errors: Floats2, layout: Layout) -> float:
    """Correct the poses in place, and return the largest move in cell pixels.

    `own`, of shape (characters, 2), keeps each character's shift against its row from pass to pass.
    """
    moved = 0.0
    for row in range(len(layout.row_starts) - 1):
        start, end = layout.row_starts[row], layout.row_starts[row + 1]
        moved = max(moved, _move_row(poses, own, errors, layout, start, end))
    return moved
