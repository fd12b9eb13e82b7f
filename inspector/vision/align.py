"""Aligning to a fraction of a pixel. Each row moves as a whole, and a character only a little against it."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.maths import ONE, TINY, ZERO, clamp, dot, fit_curve, median
from inspector.vision.model import (
    ALONG_X,
    CELL_HEIGHT,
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
MATCHED = np.tile(np.pad(np.ones(CELL_HEIGHT + 2, np.float32), CELL_TOP - 1), CELL_WIDTH)
_MATCHED_COUNT = np.float32(MATCHED.sum())
_UNUSUAL_HANDICAP = np.float32(0.05)  # in correlation
_MOST_ERROR = (1.0, 1.5, 0.2, 0.2)  # that one pass can measure, of each kind
_BELOW_MIDDLE = np.arange(STRIP_HEIGHT, dtype=np.float32) - np.float32(STRIP_HEIGHT - 1) / 2
_SLOPE = np.float32(
    0.58
)  # over two pixels a difference understates a stroke's slope, so a little more than half
_SMOOTHING = np.float32(0.1)  # calms noise and jagged edges before single pixels are binarised
_SCATTER = 0.4  # cell pixels; a character further from its row's curve has little say in it
_POOR_FIT = 0.85  # below it a character may be a whole column off
_CURVED_FROM = 7.9  # pitches from a row's first character to its last; a shorter row shows no perspective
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
        errors[k] = clamp(float(dot(probes[k + 1], patch, PATCH) / gain), most)


@step
def match_shapes(
    strip: Floats2, layout: Layout, glyphs: Glyphs, reach: int
) -> tuple[Ints, Floats, float, Floats2]:
    """Each character's likeliest shape within `reach` columns or so, the fits, their median, and pose errors.

    The shape only guides the alignment and the levels; the classifier does the reading.
    """
    count, flat = len(layout.centres), strip.reshape(-1)
    shapes, fits = np.zeros(count, np.int64), np.empty(count, np.float32)
    errors = np.empty((5, count), np.float32)
    for i, column in enumerate(layout.first_columns):
        shapes[i], shift, fits[i] = _best_match(flat, column, reach, glyphs.matchers, glyphs.unusual[i])
        if fits[i] < _POOR_FIT:
            shapes[i], shift, fits[i] = _best_match(
                flat, column, reach + 1, glyphs.matchers, glyphs.unusual[i]
            )
        _probe(flat[(column + shift) * STRIP_HEIGHT :], glyphs.probes[shapes[i]], errors[:, i])
        errors[_ALONG, i] = (errors[_ALONG, i] + shift) * layout.widths[i]
        errors[_WEIGHT, i] = max(fits[i], 0.1) ** 4
    return shapes, fits, median(fits), errors


@loop
def _take_curve(
    errors: Floats2, kind: int, places: Floats, start: int, end: int, degree: int, curves: Floats2
) -> None:
    """Move what a smooth curve explains of these errors into `curves`: its values, and its slopes."""
    a, b, c = fit_curve(
        places[start:end], errors[kind, start:end], errors[_WEIGHT, start:end], degree, _SCATTER
    )
    for i in range(start, end):
        value = a + places[i] * (b + places[i] * c)
        errors[kind, i] -= value
        curves[kind, i] += value
        curves[2 + kind, i] += b + 2 * c * places[i]


@loop
def _shift_characters(
    poses: Floats2, own: Floats2, errors: Floats2, curves: Floats2, half: float, play: float
) -> float:
    """Follow the curves, and within the play what they left over. `half` is the unit of their places."""
    moved = 0.0
    for i in range(len(poses)):
        for kind in (_ALONG, _DOWN):
            left_over = clamp(errors[kind, i], play)
            errors[kind, i] = curves[kind, i] + left_over - own[i, kind]
            own[i, kind] = left_over
            moved = max(moved, math.sqrt(errors[_WEIGHT, i]) * abs(errors[kind, i]))
        for axis in range(2):
            a, d = poses[i, ALONG_X + axis], poses[i, DOWN_X + axis]
            poses[i, X + axis] += errors[_ALONG, i] * a + errors[_DOWN, i] * d
            poses[i, ALONG_X + axis] += (curves[2 + _ALONG, i] * a + curves[2 + _DOWN, i] * d) / half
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
def move_rows(poses: Floats2, own: Floats2, errors: Floats2, layout: Layout, play: float) -> float:
    """Correct the poses, and return the largest move in cell pixels. The errors become the moves made.

    `own`, of shape (characters, 2), keeps each character's shift against its row from pass to pass.
    """
    half, places = 1.0, np.empty(len(poses), np.float32)
    for i in range(len(poses)):
        half = max(half, abs(layout.centres[i, 0]))
    for i in range(len(poses)):
        places[i] = layout.centres[i, 0] / half
    degree, rows = 1 + int(2 * half >= _CURVED_FROM * CELL_WIDTH), len(layout.row_starts) - 1
    reshaped = _reshape_characters(poses, errors, places, degree - 1)
    curves = np.zeros((4, len(poses)), np.float32)
    for kind in (_ALONG, _DOWN):
        for i in range(len(poses)):
            errors[kind, i] += own[i, kind]
        _take_curve(errors, kind, places, 0, len(poses), degree, curves)
        for row in range(rows if rows > 1 else 0):
            _take_curve(
                errors, kind, places, layout.row_starts[row], layout.row_starts[row + 1], degree - 1, curves
            )
    return max(reshaped, _shift_characters(poses, own, errors, curves, half, play))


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
    """The strip, a little smoothed, after moves so small that its own slopes give it without a new cut."""
    nudged = np.empty(strip.shape, np.float32)
    for row in range(STRIP_HEIGHT):
        nudged[0, row], nudged[-1, row] = strip[0, row], strip[-1, row]
    _nudge_columns(strip.reshape(-1), moves, layout, strip.shape[1], nudged.reshape(-1))
    return nudged
