"""Laying the layout on a line by the characters' own shapes, with the Viterbi algorithm.

It costs more than registering by the profile, but needs neither a fixed pitch nor quiet surroundings.
"""

import math
from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import UNUSUAL_HANDICAP
from inspector.vision.finding.matching import fits_along, trace_row
from inspector.vision.finding.pattern import Pattern
from inspector.vision.finding.pose import Pose, lay_out, moved
from inspector.vision.kernels.arrays import Floats, Floats2, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import FLOATS, load, reals, store
from inspector.vision.kernels.maths import clamp, fit_curve, floats
from inspector.vision.print_model import ALONG_X, ALONG_Y, CELL_WIDTH

_SHIFTS = 4 * FLOATS  # of a character against its usual place, in columns
_MIDDLE = _SHIFTS // 2
MAX_REACH = _MIDDLE - CELL_WIDTH  # the rest is for the print's own scale and widths
_PAD = 2 * FLOATS  # impossible shifts on each side of those
_LEAD = CELL_WIDTH + 2  # columns before and after a row in which other text is looked for
_IMPOSSIBLE = -1e3
_SLIP_COST = 0.04  # of fit, for a step to the next character that is one column off; it grows as the square
FREE_JITTER = 2.0  # with so much, as in proportional print, each character is laid where it was spotted
_FREE_SLIP = 3  # columns that a step may then be off: the scans may not have shown every width
_NARROW_COST = 0.02  # for each column that a shape lacks: one stroke of a wide character looks like a 1
_ROW_SLIP = 2  # columns between the rows' starts
LIKE_TEXT = 0.76  # a cell beyond a row's end that fits better shows that it runs on, and costs the excess
_SHOWS_ZOOM = 3 * CELL_WIDTH  # half a row's length, below which its zoom is believed less


class Spots(NamedTuple):
    """Where each character fits best along a line."""

    shifts: Floats  # cell pixels from the layout's centres
    shapes: Ints
    score: float  # the sum of their fits, less the costs of uneven steps and of text that runs on


class _Trellis(NamedTuple):
    """For each character and shift of its left edge: the best score from it to the row's end, and how."""

    scores: Floats2
    shapes: Floats2
    slips: Floats2  # by the shift at which the character before it ends


@loop
def _is_free(pattern: Pattern) -> bool:
    return len(pattern.templates.widths) > 0 or pattern.layout.jitter >= FREE_JITTER


@loop
def _usual_width(pattern: Pattern, i: int) -> float:
    return float(pattern.layout.widths[i]) if len(pattern.templates.widths) else 1.0


@loop
def _surplus(pattern: Pattern, i: int, shape: int) -> float:
    """The columns by which this shape is wider than is usual at position `i`."""
    widths = pattern.templates.widths
    return CELL_WIDTH * float(widths[shape] - pattern.layout.widths[i]) if len(widths) else 0.0


@loop
def _left_edge(pattern: Pattern, i: int) -> float:
    return float(pattern.layout.centres[i, 0]) - CELL_WIDTH / 2 * _usual_width(pattern, i)


@loop
def _cost_text(fits: Floats2, first: int, costs: Floats) -> None:
    """Of a character that starts within a column of each place from `first` on."""
    for shift in range(0, _SHIFTS, FLOATS):
        best = reals(LIKE_TEXT)
        for shape in range(len(fits)):
            for near in range(first + shift - 1, first + shift + 2):
                best = max(best, load(fits, (shape, near)))
        store(costs, shift, best - LIKE_TEXT)


@loop
def _choose_shapes(
    fits: Floats2, first: int, onward: Floats, pattern: Pattern, i: int, trellis: _Trellis
) -> None:
    """Character `i`'s best shape at each shift, given the `onward` scores by the shift at which it ends."""
    scores, shapes = trellis.scores[i], trellis.shapes[i]
    scores[:] = _IMPOSSIBLE
    for shape in range(len(fits)):
        handicap = UNUSUAL_HANDICAP * pattern.templates.unusual[i, shape]
        handicap += _NARROW_COST * max(CELL_WIDTH - pattern.templates.columns[shape], 0)
        own, after = fits[shape, first:], onward[_PAD + round(_surplus(pattern, i, shape)) :]
        for shift in range(_SHIFTS):
            score = own[shift] + after[shift] - np.float32(handicap)
            shapes[shift] = np.float32(shape) if score > scores[shift] else shapes[shift]
            scores[shift] = max(scores[shift], score)


@loop
def _allow_slips(scores: Floats, most: int, cost: float, onward: Floats, slips: Floats) -> None:
    """The best score within `most` shifts of each, less the cost of getting there."""
    onward[:] = _IMPOSSIBLE
    for slip in range(-most, most + 1):
        best, taken, price = onward[_PAD - slip :], slips[_PAD - slip :], np.float32(cost * slip * slip)
        for shift in range(_SHIFTS):
            taken[shift] = np.float32(slip) if scores[shift] - price > best[shift] else taken[shift]
            best[shift] = max(best[shift], scores[shift] - price)


@step
def _fill_row(fits: Floats2, pattern: Pattern, row: int, trellis: _Trellis) -> None:
    """From the row's last character back to its first. `fits` start `_LEAD + _MIDDLE` before the row."""
    layout = pattern.layout
    first, end, onward = layout.row_starts[row], layout.row_starts[row + 1], floats(_SHIFTS + 2 * _PAD)
    origin, before, after = _left_edge(pattern, first) - _LEAD, floats(_SHIFTS), floats(_SHIFTS)
    right_edge = _left_edge(pattern, end - 1) + CELL_WIDTH * _usual_width(pattern, end - 1)
    _cost_text(fits, _LEAD - CELL_WIDTH, before)
    _cost_text(fits, round(right_edge - origin), after)
    for shift in range(_SHIFTS):
        onward[_PAD + shift] = -after[shift]
    most = _FREE_SLIP if _is_free(pattern) else 1 + int(layout.jitter)
    for i in range(end - 1, first - 1, -1):
        _choose_shapes(fits, round(_left_edge(pattern, i) - origin), onward, pattern, i, trellis)
        if i > first:
            _allow_slips(trellis.scores[i], most, _SLIP_COST / math.sqrt(most), onward, trellis.slips[i])
    for shift in range(_SHIFTS):
        trellis.scores[first, shift] -= before[shift]


@loop
def _trace_back(trellis: _Trellis, pattern: Pattern, row: int, start: int, spots: Spots) -> None:
    """Fill in a row's spots from the shift at which it starts."""
    first, end = pattern.layout.row_starts[row], pattern.layout.row_starts[row + 1]
    shift = start
    for i in range(first, end):
        shift += int(trellis.slips[i, _PAD + shift])
        shift = min(max(shift, 0), _SHIFTS - 1)
        spots.shapes[i] = int(trellis.shapes[i, shift])
        surplus, usual = (
            _surplus(pattern, i, spots.shapes[i]),
            _left_edge(pattern, i) - _left_edge(pattern, first),
        )
        spots.shifts[i] = shift - _MIDDLE + round(usual) - usual + surplus / 2
        shift += round(surplus)


@compiled
def spot(frame: Frame, line: Pose, pattern: Pattern, reach: int, far_cost: float) -> Spots:
    """The characters along a line, up to `reach` columns either way. That far costs `far_cost` of score."""
    layout, reach = pattern.layout, min(reach, MAX_REACH)
    count, rows = len(layout.centres), len(layout.row_starts) - 1
    trellis = _Trellis(
        np.empty((count, _SHIFTS), np.float32),
        np.zeros((count, _SHIFTS), np.float32),
        np.zeros((count, _SHIFTS + 2 * _PAD), np.float32),
    )
    totals, starts = floats(_SHIFTS), np.zeros((rows, _SHIFTS + 2 * _PAD), np.float32)
    onward = floats(_SHIFTS + 2 * _PAD)
    for row in range(rows):
        first, last = layout.row_starts[row], layout.row_starts[row + 1] - 1
        left = _left_edge(pattern, first) - _LEAD - _MIDDLE
        wanted = int(layout.centres[last, 0] - left) + _MIDDLE + CELL_WIDTH + 3
        traces = trace_row(
            frame, moved(line, left, layout.centres[first, 1]), wanted, pattern.search.polarity
        )
        _fill_row(fits_along(traces, pattern.templates), pattern, row, trellis)
        _allow_slips(trellis.scores[first], _ROW_SLIP * (rows > 1), _SLIP_COST, onward, starts[row])
        for shift in range(_SHIFTS):
            totals[shift] += onward[_PAD + shift]
    best, best_score = _MIDDLE, -np.inf
    for shift in range(_MIDDLE - reach, _MIDDLE + reach + 1):
        score = totals[shift] - far_cost * ((shift - _MIDDLE) / max(reach, 1)) ** 2
        best, best_score = (shift, score) if score > best_score else (best, best_score)
    spots = Spots(floats(count), np.zeros(count, np.int64), np.float64(best_score))
    for row in range(rows):
        _trace_back(trellis, pattern, row, best + int(starts[row, _PAD + best]), spots)
    return spots


@compiled
def lay_spots(line: Pose, spots: Spots, pattern: Pattern) -> Floats2:
    """The characters' poses, with the shift and scale that best fit the spots."""
    layout = pattern.layout
    centres, count, half = layout.centres.copy(), len(layout.centres), 1.0
    places, errors, weights = floats(count), floats(count), np.ones(count, np.float32)
    for row in range(len(layout.row_starts) - 1):
        surplus = 0.0
        for i in range(layout.row_starts[row], layout.row_starts[row + 1]):
            own = _surplus(pattern, i, spots.shapes[i])
            centres[i, 0], errors[i] = centres[i, 0] + surplus + own / 2, spots.shifts[i] - surplus - own / 2
            surplus, half = surplus + own, max(half, abs(centres[i, 0]))
    for i in range(count):
        places[i] = centres[i, 0] / half
    shift, stretch, bend = fit_curve(places, errors, weights, 1 + (half > 2 * _SHOWS_ZOOM), 1.0)
    zoom = clamp(stretch / half, pattern.search.max_zoom) * min(half / _SHOWS_ZOOM, 1.0)
    for i, place in enumerate(places):
        centres[i, 0] += errors[i] if _is_free(pattern) else shift + place * (stretch + place * bend)
        centres[i, 1] *= 1 + zoom
    poses = lay_out(line, centres, 1 + zoom)
    # A narrow character gets a narrow cell, so that the cells still tile the row.
    for i in range(count):
        scale = 1 + _surplus(pattern, i, spots.shapes[i]) / (CELL_WIDTH * layout.widths[i])
        poses[i, ALONG_X], poses[i, ALONG_Y] = scale * poses[i, ALONG_X], scale * poses[i, ALONG_Y]
    return poses
