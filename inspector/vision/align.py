"""Aligning to a fraction of a pixel. Each row moves as a whole, and a character only a little against it."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.maths import ONE, TINY, ZERO, clamp, dot, fit_curve, median
from inspector.vision.model import (
    ALONG_X,
    CELL_TOP,
    CELL_WIDTH,
    DOWN_X,
    INK_HEIGHT,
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
_UNUSUAL_HANDICAP = np.float32(0.05)  # in correlation
_MOST_ERROR = (1.0, 1.5, 0.2, 0.2)  # that one pass can measure, of each kind
_BELOW_MIDDLE = np.arange(STRIP_HEIGHT, dtype=np.float32) - np.float32(STRIP_HEIGHT - 1) / 2
_SLOPE = np.float32(
    0.58
)  # over two pixels a difference understates a stroke's slope, so a little more than half
_SMOOTHING = np.float32(0.1)  # calms noise and jagged edges before single pixels are binarised
_CURVED_FROM = 12  # characters in a row; a shorter one shows no perspective
# The rows of `errors`: what a character's probes measure, and how much its row should believe them.
_ALONG, _DOWN, _STRETCH, _SLANT, _WEIGHT = range(5)


@loop
def _spread(patch: Floats) -> np.float32:
    total = squares = ZERO
    for i in range(PATCH):
        total += MATCHED[i] * patch[i]
        squares += MATCHED[i] * patch[i] * patch[i]
    return np.float32(math.sqrt(max(squares - total * total / _MATCHED_COUNT, ONE)))


@loop
def _best_match(
    flat: Floats, column: int, reach: int, matchers: Floats2, unusual: Floats
) -> tuple[int, int, float]:
    """The shape and shift that correlate best with the patch at a column, and that correlation."""
    best_shape, best_shift, best = 0, 0, -ONE
    for shift in range(-reach, reach + 1):
        patch = flat[(column + shift) * STRIP_HEIGHT :]
        scale = ONE / _spread(patch)
        for shape in range(len(matchers)):
            fit = dot(matchers[shape], patch, PATCH) * scale - _UNUSUAL_HANDICAP * unusual[shape]
            if fit > best:
                best_shape, best_shift, best = shape, shift, fit
    return best_shape, best_shift, float(best)


@loop
def _probe(patch: Floats, probes: Floats2, errors: Floats) -> None:
    gain = max(dot(probes[0], patch, PATCH), TINY)
    for k, most in enumerate(_MOST_ERROR):
        errors[k] = clamp(dot(probes[k + 1], patch, PATCH) / gain, most)


@step
def match_shapes(
    strip: Floats2, layout: Layout, glyphs: Glyphs, reach: int
) -> tuple[Ints, Floats, float, Floats2]:
    """Each character's likeliest shape within `reach` columns, the correlations, their median, and pose errors.

    The shape only guides the alignment and the levels; the classifier does the reading.
    """
    count, flat = len(layout.centres), strip.reshape(-1)
    shapes, fits = np.zeros(count, np.int64), np.empty(count, np.float32)
    errors = np.empty((5, count), np.float32)
    for i, column in enumerate(layout.first_columns):
        shapes[i], shift, fits[i] = _best_match(flat, column, reach, glyphs.matchers, glyphs.unusual[i])
        _probe(flat[(column + shift) * STRIP_HEIGHT :], glyphs.probes[shapes[i]], errors[:, i])
        errors[_ALONG, i] = (errors[_ALONG, i] + shift) * layout.widths[i]
        errors[_WEIGHT, i] = max(fits[i], 0.1) ** 4
    return shapes, fits, median(fits), errors


@loop
def _shift_row(
    poses: Floats2,
    own: Floats2,
    errors: Floats2,
    places: Floats,
    half: float,
    play: float,
    start: int,
    end: int,
) -> float:
    """Shift a row's characters along a smooth curve, and each by its own play. `half` is a place's unit."""
    for i in range(start, end):
        errors[_ALONG, i] += own[i, 0]
        errors[_DOWN, i] += own[i, 1]
    degree, weights = 2 if end - start >= _CURVED_FROM else 1, errors[_WEIGHT, start:end]
    along = fit_curve(places[start:end], errors[_ALONG, start:end], weights, degree, 0.3 + play / 2)
    down = fit_curve(places[start:end], errors[_DOWN, start:end], weights, degree, 0.3)
    moved = 0.0
    for i in range(start, end):
        t = places[i]
        row_along, row_down = along[0] + t * (along[1] + t * along[2]), down[0] + t * (down[1] + t * down[2])
        own_along, own_down = (
            clamp(errors[_ALONG, i] - row_along, play),
            clamp(errors[_DOWN, i] - row_down, play),
        )
        by_along, by_down = row_along + own_along - own[i, 0], row_down + own_down - own[i, 1]
        own[i, 0], own[i, 1] = own_along, own_down
        errors[_ALONG, i], errors[_DOWN, i] = by_along, by_down
        widen, rise = (along[1] + 2 * t * along[2]) / half, (down[1] + 2 * t * down[2]) / half
        for axis in range(2):
            a, d = poses[i, ALONG_X + axis], poses[i, DOWN_X + axis]
            poses[i, X + axis] += by_along * a + by_down * d
            poses[i, ALONG_X + axis] += widen * a + rise * d
        moved = max(moved, errors[_WEIGHT, i] * max(abs(by_along), abs(by_down)))
    return moved


@loop
def _reshape_characters(poses: Floats2, errors: Floats2, places: Floats, degree: int) -> float:
    """Stretch and slant all characters together."""
    stretch = fit_curve(places, errors[_STRETCH], errors[_WEIGHT], degree, 0.05)
    slant = fit_curve(places, errors[_SLANT], errors[_WEIGHT], degree, 0.05)
    for i, t in enumerate(places):
        errors[_STRETCH, i], errors[_SLANT, i] = stretch[0] + t * stretch[1], slant[0] + t * slant[1]
        for axis in range(2):
            a, d = poses[i, ALONG_X + axis], poses[i, DOWN_X + axis]
            poses[i, DOWN_X + axis] += errors[_STRETCH, i] * d + errors[_SLANT, i] * a
    return max(abs(stretch[0]), abs(slant[0])) * INK_HEIGHT / 2


@step
def move_rows(poses: Floats2, own: Floats2, errors: Floats2, layout: Layout) -> float:
    """Correct the poses in place, and return the largest move in cell pixels. The errors become the moves made.

    `own`, of shape (characters, 2), keeps each character's shift against its row from pass to pass.
    """
    half, places = 1.0, np.empty(len(poses), np.float32)
    for i in range(len(poses)):
        half = max(half, abs(layout.centres[i, 0]))
    for i in range(len(poses)):
        places[i] = layout.centres[i, 0] / half
    moved = _reshape_characters(poses, errors, places, int(2 * half >= _CURVED_FROM * CELL_WIDTH))
    for row in range(len(layout.row_starts) - 1):
        start, end = layout.row_starts[row], layout.row_starts[row + 1]
        moved = max(moved, _shift_row(poses, own, errors, places, half, layout.play, start, end))
    return moved


@loop
def _nudge_columns(flat: Floats, moves: Floats2, layout: Layout, height: int, nudged: Floats) -> None:
    for column in range(1, len(layout.owners) - 1):
        i, at = layout.owners[column], column * STRIP_HEIGHT
        along, down = moves[_ALONG, i] / layout.widths[i], moves[_DOWN, i]
        stretch, slant = moves[_STRETCH, i], moves[_SLANT, i]
        left, above, here = flat[at - STRIP_HEIGHT :], flat[at - 1 :], flat[at:]
        below, right, into = flat[at + 1 :], flat[at + STRIP_HEIGHT :], nudged[at:]
        for row in range(height):
            by_along = (along + slant * _BELOW_MIDDLE[row]) * (right[row] - left[row])
            by_down = (down + stretch * _BELOW_MIDDLE[row]) * (below[row] - above[row])
            around = left[row] + right[row] + above[row] + below[row] - np.float32(4) * here[row]
            into[row] = here[row] + _SLOPE * (by_along + by_down) + _SMOOTHING * around


@step
def nudge(strip: Floats2, moves: Floats2, layout: Layout) -> Floats2:
    """The strip after moves so small that its own slopes give it, which saves cutting it again; a little smoothed."""
    nudged = np.empty(strip.shape, np.float32)
    for row in range(STRIP_HEIGHT):
        nudged[0, row], nudged[-1, row] = strip[0, row], strip[-1, row]
    _nudge_columns(strip.reshape(-1), moves, layout, strip.shape[1], nudged.reshape(-1))
    return nudged
