"""How well every taught shape fits at every column along a line.

Both are blurred first, so that thin strokes still fit when the line is a cell pixel off.
"""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.pattern import MATCHED_ROWS, WIDEST, Templates
from inspector.vision.finding.pose import Pose, moved
from inspector.vision.finding.sampler import sample
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import FLOATS, Lanes, load, reals, store
from inspector.vision.kernels.maths import ONE, floats, whole
from inspector.vision.print_model import STRIP_HEIGHT

_BLOCK = 4 * FLOATS  # columns that are summed at once, which keeps the processor's adders busy


@loop
def _blur(before: Lanes, here: Lanes, after: Lanes) -> Lanes:
    return (before + after) * 0.25 + here * 0.5


@loop
def _blur_along(sharp: Floats2, y: int, c: int) -> Lanes:
    return _blur(load(sharp, (y, c)), load(sharp, (y, c + 1)), load(sharp, (y, c + 2)))


@loop
def _blur_traces(sharp: Floats2, traces: Floats2) -> None:
    """The sharp ones have a further row above and below, and start a column earlier."""
    for c in range(0, traces.shape[1], FLOATS):
        above, here = _blur_along(sharp, 0, c), _blur_along(sharp, 1, c)
        for y in range(len(traces)):
            below = _blur_along(sharp, y + 2, c)
            store(traces, (y, c), _blur(above, here, below))
            above, here = here, below


@step
def trace_row(frame: Frame, start: Pose, columns_wanted: int, polarity: float) -> Floats2:
    """The matched rows from the left edge `start`, long enough for `fits_along` to give so many columns."""
    count = whole(columns_wanted, _BLOCK) + WIDEST
    runs = count // STRIP_HEIGHT + 1  # a trace is cut as a strip's columns laid end to end
    columns = np.empty((1, (MATCHED_ROWS + 2) * runs, 4), np.float32)
    for y in range(MATCHED_ROWS + 2):
        for run in range(runs):
            pose = moved(start, (run + 0.5) * STRIP_HEIGHT - 1, y - (MATCHED_ROWS + 1) / 2)
            column = columns[0, y * runs + run]
            column[0], column[1], column[2], column[3] = pose.x, pose.y, pose.along_x, pose.along_y
    sharp = sample(frame, columns, polarity, math.hypot(start.down_x, start.down_y))
    traces = np.empty((MATCHED_ROWS, count), np.float32)
    _blur_traces(sharp.reshape(MATCHED_ROWS + 2, -1), traces)
    return traces


@loop
def _sum_down(traces: Floats2, sums: Floats2) -> None:
    """Each column's total and squares."""
    for c in range(0, traces.shape[1], FLOATS):
        totals, squares = reals(0), reals(0)
        for y in range(MATCHED_ROWS):
            totals, squares = (
                totals + load(traces, (y, c)),
                squares + load(traces, (y, c)) * load(traces, (y, c)),
            )
        store(sums, (0, c), totals)
        store(sums, (1, c), squares)


@loop
def _scale_windows(sums: Floats2, columns: int, scales: Floats) -> None:
    """One over the spread of each window of this many columns."""
    for c in range(0, len(scales), FLOATS):
        totals, squares = reals(0), reals(0)
        for x in range(c, c + columns):
            totals, squares = totals + load(sums, (0, x)), squares + load(sums, (1, x))
        store(scales, c, max(squares - totals * totals / (columns * MATCHED_ROWS), columns * MATCHED_ROWS))
    for c in range(len(scales)):
        scales[c] = ONE / np.sqrt(scales[c])


@loop
def _correlate(traces: Floats2, stencil: Floats2, scales: Floats, fits: Floats) -> None:
    for first in range(0, len(fits), _BLOCK):
        a, b, c, d = reals(0), reals(0), reals(0), reals(0)
        for x in range(len(stencil)):
            for y in range(MATCHED_ROWS):
                weight, at = stencil[x, y], first + x
                a, b = a + weight * load(traces, (y, at)), b + weight * load(traces, (y, at + FLOATS))
                c += weight * load(traces, (y, at + 2 * FLOATS))
                d += weight * load(traces, (y, at + 3 * FLOATS))
        for part, total in enumerate((a, b, c, d)):
            store(fits, first + part * FLOATS, total * load(scales, first + part * FLOATS))


@step
def fits_along(traces: Floats2, templates: Templates) -> Floats2:
    """Each shape's correlation with the patch that starts at each column: (classes, columns)."""
    stencils, count, scaled_for = templates.stencils, traces.shape[1] - WIDEST, 0
    sums, scales = np.empty((2, traces.shape[1]), np.float32), floats(count)
    fits = np.empty((len(stencils), count), np.float32)
    _sum_down(traces, sums)
    for shape in range(len(stencils)):
        columns = templates.columns[shape]
        if columns != scaled_for:
            _scale_windows(sums, columns, scales)
            scaled_for = columns
        _correlate(traces, stencils[shape, :columns], scales, fits[shape])
    return fits
