"""Ink that something has dragged out of a few characters while it was wet."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.grading.measures import ROW
from inspector.vision.kernels.aligned import empty_columns
from inspector.vision.kernels.arrays import Floats2, Ints
from inspector.vision.kernels.lanes import load, reals, store
from inspector.vision.print_model import CELL_WIDTH, SPILL, Glyphs, Layout
from inspector.vision.reading.levels import draw

_ALONG, _ACROSS = (1, 2, 3, 4), (-3, -2, 2, 3)  # cell pixels from the ink to its trail
_REACH = max(_ALONG)
_SHOWS_FOCUS, _OF_SMUDGE = 7, 0.45
_HALF_INK, _LEAST_TRAIL = 0.5, 0.3


@step
def _ink_of(drawn: Floats2) -> Floats2:
    """With `_REACH` more columns at each end."""
    ink = empty_columns(len(drawn) + 2 * _REACH)
    for c in range(len(ink)):
        store(ink, c, max(load(drawn, min(max(c - _REACH, 1), len(drawn) - 2)), 0))
    return ink


@loop
def _dragged(difference: Floats2, ink: Floats2, first: int) -> float:
    """Forwards, backwards or across the row, whichever shows most. A smear runs on beyond its cell."""
    found = expected = (reals(0), reals(0), reals(0))
    for c in range(first - SPILL, first + CELL_WIDTH + SPILL):
        ahead = behind = across = reals(0)
        for k in range(len(_ALONG)):
            ahead += load(ink, c + _REACH + _ALONG[k])
            behind += load(ink, c + _REACH - _ALONG[k])
            across += load(ink, (c + _REACH, _ACROSS[k]))
        bare = (1 - min(load(ink, c + _REACH) / _HALF_INK, 1)) / len(_ALONG)
        more, trail = bare * load(difference, c), bare / len(_ALONG)
        found = found[0] + ahead * more, found[1] + behind * more, found[2] + across * more
        expected = (
            expected[0] + ahead * ahead * trail,
            expected[1] + behind * behind * trail,
            expected[2] + across * across * trail,
        )
    worst = 0.0
    for way in range(len(found)):
        worst = max(worst, sum(found[way]) / (sum(expected[way]) + _LEAST_TRAIL))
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
    ink = _ink_of(drawn)
    for i, first in enumerate(layout.first_columns):
        values[ROW.dragged, i] = _dragged(difference, ink, first) + _OF_SMUDGE * values[ROW.smudge, i]
