"""Ink that something has dragged out of a few characters while it was wet."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.grading.measures import ROW
from inspector.vision.kernels.arrays import Floats2, Ints
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import clip
from inspector.vision.print_model import CELL_WIDTH, SPILL, Glyphs, Layout
from inspector.vision.reading.levels import draw

_ALONG, _ACROSS = (1, 2, 3, 4), (-3, -2, 2, 3)  # cell pixels from the ink to its trail
_SHOWS_FOCUS, _OF_SMUDGE = 7, 0.45
_HALF_INK, _LEAST_TRAIL = 0.5, 0.3


@loop
def _ink(drawn: Floats2, c: int, down: int) -> Lanes:
    return max(load(drawn, (min(max(c, 1), len(drawn) - 2), down)), 0)


@loop
def _dragged(difference: Floats2, drawn: Floats2, first: int) -> float:
    """Forwards, backwards or across the row, whichever shows most. A smear runs on beyond its cell."""
    worst = 0.0
    for x, drags in ((1, _ALONG), (-1, _ALONG), (0, _ACROSS)):
        found, expected = reals(0), reals(0)
        for c in range(first - SPILL, first + CELL_WIDTH + SPILL):
            trail = reals(0)
            for far in drags:
                trail += _ink(drawn, c + far * x, far * (x == 0)) / len(drags)
            weight = trail * (1 - clip(load(drawn, c) / _HALF_INK, 0, 1))
            found, expected = found + weight * load(difference, c), expected + weight * trail
        worst = max(worst, sum(found) / (sum(expected) + _LEAST_TRAIL))
    return worst


@step
def measure_dragged(
    difference: Floats2, drawn: Floats2, read: tuple[Ints, Layout, Glyphs], values: Floats2
) -> None:
    """The background takes in part of a smear, and on a short print so does the drawing's focus."""
    classes, layout, glyphs = read
    if len(classes) < _SHOWS_FOCUS:
        more, share = draw(glyphs.shapes, classes, layout), np.float32(1.5 / len(classes))
        for c in range(len(more)):
            store(more, c, load(difference, c) + share * (load(drawn, c) - load(more, c)))
        difference = more
    for i, first in enumerate(layout.first_columns):
        values[ROW.dragged, i] = _dragged(difference, drawn, first) + _OF_SMUDGE * values[ROW.smudge, i]
