"""Aligning to a fraction of a pixel. Each row moves as a whole, and a character only a little against it."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.pattern import Templates
from inspector.vision.finding.sampler import BELOW_MIDDLE
from inspector.vision.kernels.aligned import empty_columns
from inspector.vision.kernels.arrays import Floats, Floats2, Ints
from inspector.vision.kernels.lanes import load, reals, store
from inspector.vision.kernels.maths import ONE, TINY, clamp, dot, fit_curve, median
from inspector.vision.print_model import (
    ALONG_X,
    CELL_HEIGHT,
    CELL_TOP,
    CELL_WIDTH,
    DOWN_X,
    INK_HEIGHT,
    PATCH,
    STRIP_HEIGHT,
    Layout,
    X,
)

# The rows of a patch that matching looks at: the cell, and one more above and below.
MATCHED = np.tile(np.pad(np.ones(CELL_HEIGHT + 2, np.float32), CELL_TOP - 1), CELL_WIDTH)
_MATCHED_COUNT = np.float32(MATCHED.sum())
UNUSUAL_HANDICAP = np.float32(0.05)  # in correlation
_MOST_ERROR = (1.0, 1.5, 0.2, 0.2)  # that one pass can measure, of each kind
_SLOPE = 0.58  # a little more than half: over two pixels a difference understates a stroke's slope
_SMOOTHING = 0.1  # calms noise and jagged edges before single pixels are binarised
_SCATTER = 0.4  # cell pixels; a character further from its row's curve has little say in it
_FIRST_PASS_ERROR = 0.4  # cell pixels, in one character's place: less jitter waits for the second pass
_DAMPING = 0.6  # print sharper than the scans' overstates its errors, and would swing to and fro
_SHIFTS = np.array([0, -1, 1, -2, 2])
_GOOD_FIT, _POOR_FIT = 0.93, 0.85  # below the second a character may be a whole column off
_CURVED_FROM = 7.9  # pitches from a row's first character to its last; a shorter row shows no perspective
_SHOWN_FROM = (4, 3)  # characters from which a print shows its own scale, and its own tilt
# The rows of `errors`: what a character's probes measure, and how much its row should believe them.
_ALONG, _DOWN, _STRETCH, _SLANT, _WEIGHT = range(5)


@loop
def patch_spread(patch: Floats, least_square: np.float32) -> np.float32:
    """What a matcher's product with a patch is divided by, to give their correlation."""
    totals, squares = reals(0), reals(0)
    for at in range(0, PATCH, STRIP_HEIGHT):
        column = load(patch, at) * load(MATCHED, 0)
        totals, squares = totals + column, squares + column * column
    return np.float32(math.sqrt(max(sum(squares) - sum(totals) * sum(totals) / _MATCHED_COUNT, least_square)))


@loop
def best_shape(patch: Floats, matchers: Floats2, unusual: Floats) -> tuple[int, float]:
    """The shape that correlates best with a patch, and that correlation."""
    shape, best, scale = 0, -ONE, ONE / patch_spread(patch, ONE)
    for other in range(len(matchers)):
        fit = dot(matchers[other], patch, PATCH) * scale - UNUSUAL_HANDICAP * unusual[other]
        if fit > best:
            shape, best = other, fit
    return shape, float(best)


@loop
def _best_match(
    flat: Floats, column: int, reach: int, matchers: Floats2, unusual: Floats
) -> tuple[int, int, float]:
    """The shape and shift that correlate best with the patch at a column, and that correlation.

    It looks no further once the fit is good, and one column beyond its reach if the fit is poor.
    """
    shape, best_shift, best = 0, 0, -1.0
    for shift in _SHIFTS[: 2 * reach + 3]:
        if shift < 0 and best > (_GOOD_FIT if -shift <= reach else _POOR_FIT):
            break
        other, fit = best_shape(flat[(column + shift) * STRIP_HEIGHT :], matchers, unusual)
        if fit > best:
            shape, best_shift, best = other, shift, fit
    return shape, best_shift, best


@step
def fit_beside(strip: Floats2, column: int, templates: Templates, i: int) -> float:
    """How well any shape fits a cell that is no character's, within two columns; `i` is its neighbour."""
    if not 2 <= column <= len(strip) - CELL_WIDTH - 2:
        return 0.0
    return _best_match(strip.reshape(-1), column, 1, templates.matchers, templates.unusual[i])[2]


@loop
def _probe(patch: Floats, probes: Floats2, errors: Floats) -> None:
    gain = max(dot(probes[0], patch, PATCH), TINY)
    for k, most in enumerate(_MOST_ERROR):
        errors[k] = clamp(float(dot(probes[k + 1], patch, PATCH) / gain), most)


@step
def match_shapes(
    strip: Floats2, layout: Layout, templates: Templates, reach: int
) -> tuple[Ints, Floats, float, Floats2]:
    """Each character's likeliest shape within `reach` columns or so, the fits, their median, and pose errors.

    The shape only guides the alignment and the levels; the classifier does the reading.
    """
    count, flat = len(layout.centres), strip.reshape(-1)
    shapes, fits = np.zeros(count, np.int64), np.empty(count, np.float32)
    errors = np.empty((5, count), np.float32)
    for i, column in enumerate(layout.first_columns):
        shapes[i], shift, fits[i] = _best_match(flat, column, reach, templates.matchers, templates.unusual[i])
        _probe(flat[(column + shift) * STRIP_HEIGHT :], templates.probes[shapes[i]], errors[:, i])
        errors[_ALONG, i] = (errors[_ALONG, i] + shift) * layout.widths[i]
        errors[_WEIGHT, i] = max(fits[i], 0.1) ** 4
    return shapes, fits, median(fits), errors


@loop
def _take_curve(
    errors: Floats2,
    kind: int,
    places: Floats,
    start: int,
    end: int,
    degree: int,
    curves: Floats2,
    along: bool,
) -> None:
    """Move what a smooth curve explains of these errors into `curves`: its values, and its slopes `along`."""
    a, b, c = fit_curve(
        places[start:end], errors[kind, start:end], errors[_WEIGHT, start:end], degree, _SCATTER
    )
    for i in range(start, end):
        value = a + places[i] * (b + places[i] * c)
        errors[kind, i] -= value
        curves[kind, i] += value
        curves[2 + kind, i] += (b + 2 * c * places[i]) * along


@loop
def _shift_characters(
    poses: Floats2, own: Floats2, errors: Floats2, curves: Floats2, half: float, jitter: float
) -> float:
    """Follow the curves, and within the jitter what they left over. `half` is the unit of their places."""
    moved = 0.0
    for i in range(len(poses)):
        for kind in (_ALONG, _DOWN):
            left_over = clamp(errors[kind, i], jitter)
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
    return max(abs(stretch[0]) + abs(stretch[1]), abs(slant[0]) + abs(slant[1])) * INK_HEIGHT / 2


@step
def _places(layout: Layout, axis: int) -> tuple[float, Floats]:
    """How far the characters reach from the middle, and each one's place as a share of that."""
    half, places = 1.0, np.empty(len(layout.centres), np.float32)
    for i in range(len(places)):
        half = max(half, abs(layout.centres[i, axis]))
    for i in range(len(places)):
        places[i] = layout.centres[i, axis] / half
    return half, places


@step
def move_rows(poses: Floats2, own: Floats2, errors: Floats2, layout: Layout, done: int) -> float:
    """Correct the poses, and return the largest move in cell pixels. The errors become the moves made.

    `own`, of shape (characters, 2), keeps each character's shift against its row from pass to pass.
    `done` counts the passes, with this one.
    """
    if done > 3:
        for kind in range(_WEIGHT):
            for i in range(len(poses)):
                errors[kind, i] *= _DAMPING
    half, places = _places(layout, _ALONG)
    degree, rows = 1 + int(2 * half >= _CURVED_FROM * CELL_WIDTH), len(layout.row_starts) - 1
    # While the ends are still far off, their heights say nothing about perspective.
    reshaped = _reshape_characters(poses, errors, places, (degree - 1) * (done > 1))
    curves = np.zeros((4, len(poses)), np.float32)
    for kind in (_ALONG, _DOWN):
        for i in range(len(poses)):
            errors[kind, i] += own[i, kind]
        shown = len(poses) >= _SHOWN_FROM[kind]
        _take_curve(errors, kind, places, 0, len(poses), degree * shown, curves, True)
        # At first an outer row may be so far off that it matches wrong shapes. The others pull it in.
        if rows > 2 and done == 1:
            _take_curve(errors, kind, _places(layout, _DOWN)[1], 0, len(poses), 1, curves, False)
        elif rows > 1:
            for row in range(rows):
                start, end = layout.row_starts[row], layout.row_starts[row + 1]
                _take_curve(errors, kind, places, start, end, degree - 1, curves, True)
    jitter = max(layout.jitter - _FIRST_PASS_ERROR * (done == 1), 0.0)
    return max(reshaped, _shift_characters(poses, own, errors, curves, half, jitter))


@loop
def _nudge_columns(strip: Floats2, moves: Floats2, layout: Layout, nudged: Floats2) -> None:
    below_middle = load(BELOW_MIDDLE, 0)
    for c in range(1, len(strip) - 1):
        i, here = layout.owners[c], load(strip, c)
        left, right, above, below = (
            load(strip, c - 1),
            load(strip, c + 1),
            load(strip, (c, -1)),
            load(strip, (c, 1)),
        )
        along = moves[_ALONG, i] / layout.widths[i] + moves[_SLANT, i] * below_middle
        down = moves[_DOWN, i] + moves[_STRETCH, i] * below_middle
        moved = along * (right - left) + down * (below - above)
        bent = (_SMOOTHING + along * along / 2) * (left + right - 2 * here)
        bent += (_SMOOTHING + down * down / 2) * (above + below - 2 * here)
        store(nudged, c, here + _SLOPE * moved + bent)
    for c in (0, len(strip) - 1):
        store(nudged, c, load(strip, c))


@step
def nudge(strip: Floats2, moves: Floats2, layout: Layout) -> Floats2:
    """The strip, a little smoothed, after moves so small that its own slopes give it without a new cut."""
    nudged = empty_columns(len(strip))
    _nudge_columns(strip, moves, layout, nudged)
    return nudged
