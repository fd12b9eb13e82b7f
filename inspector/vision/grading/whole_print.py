"""Faults that run through a whole print: a second impression, and a line from a nozzle."""

from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import patch_spread
from inspector.vision.kernels.arrays import Floats, Floats2, Ints
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import TINY, ZERO, dot, floats, median
from inspector.vision.print_model import CELL_WIDTH, PATCH, STRIP_HEIGHT, Layout

USUAL_INK = 25.0  # of a character, in cell pixels
_GHOST_SHIFTS = ((3, 0), (2, 2), (0, 3), (-2, 2))  # along and down, and their opposites


class Signs(NamedTuple):
    """Of a second impression. Alignment and blur explain most of a near one, so none is enough alone."""

    ghost: float
    more_ink: float
    softness: float
    skew: float  # these five are how much of a mode the shapes took on; the first two either way
    other_weight: float
    weight: float
    haze: float
    core: float
    misfit: float
    roughness: float


@loop
def _lines(difference: Floats2, columns: Ints) -> Lanes:
    """The mean of these characters' columns: what runs all along them."""
    total = reals(0)
    for first in columns:
        for c in range(first, first + CELL_WIDTH):
            total += load(difference, c)
    return total / (len(columns) * CELL_WIDTH)


@loop
def measure_ghost(difference: Floats2, drawn: Floats2, columns: Ints) -> float:
    """How unevenly the difference follows shifted copies of the drawing.

    Alignment and the background take in part of a ghost, so it shows as much by a lack as by an excess.
    """
    # Lines along the number are left out: a label's edge makes them too.
    lines, least, most = _lines(difference, columns), np.inf, -np.inf
    for x, y in _GHOST_SHIFTS:
        ahead, behind = reals(0), reals(0)
        for first in columns:
            for c in range(first, first + CELL_WIDTH):
                more = load(difference, c) - lines
                ahead += more * load(drawn, (c + x, y))
                behind += more * load(drawn, (c - x, -y))
        least, most = min(least, sum(ahead), sum(behind)), max(most, sum(ahead), sum(behind))
    return float(most - least)


@step
def _streak(difference: Floats2, columns: Ints) -> float:
    """The most ink that a line two pixels wide has gained or lost along a row, against its sides."""
    lines, worst = floats(STRIP_HEIGHT), ZERO
    store(lines, 0, _lines(difference, columns))
    for y in range(2, STRIP_HEIGHT - 3):
        worst = max(worst, abs(lines[y] + lines[y + 1] - lines[y - 2] - lines[y + 3]))
    # A few characters give a noisy figure, so it counts for a little less.
    return float(worst) * CELL_WIDTH / USUAL_INK * len(columns) / (len(columns) + 2)


@step
def measure_streaks(difference: Floats2, layout: Layout, streaks: Floats) -> None:
    for row in range(len(layout.row_starts) - 1):
        start, end = layout.row_starts[row], layout.row_starts[row + 1]
        streaks[start:end] = _streak(difference, layout.first_columns[start:end])


@step
def misfit(ink: Floats2, classes: Ints, columns: Ints, matchers: Floats2) -> float:
    """1 less the middling character's correlation with its taught shape."""
    fits, flat = floats(len(classes)), ink.reshape(-1)
    for i, first in enumerate(columns):
        patch = flat[first * STRIP_HEIGHT :]
        fits[i] = dot(matchers[classes[i]], patch, PATCH) / patch_spread(patch, TINY)
    return 1 - median(fits)
