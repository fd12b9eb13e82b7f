"""From grey levels to ink, by fitting the print that should be there to the strip."""

from typing import Any, NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.kernels.aligned import empty_columns, zero_columns
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import load, reals, store
from inspector.vision.kernels.maths import ONE, TINY, ZERO, floats, median
from inspector.vision.print_model import (
    CELL_WIDTH,
    GLYPH_WIDTH,
    SPILL,
    STRIP_HEIGHT,
    Glyphs,
    Layout,
)
from inspector.vision.reading.background import (
    Overlay,
    follow_background,
    subtract,
    unclipped_weight,
)

_BACKGROUND, _GAIN = range(2)
_NEIGHBOURS = 3  # on each side. The gain changes slowly along a row, and a defect does not.


class Levels(NamedTuple):
    """A strip's grey levels are background + gain × (ink + artwork), as far as the camera's range goes."""

    strip: Floats2
    ink: Floats2  # the strip in units of ink, less the background and the artwork
    gains: Floats  # (columns,)
    even_background: Floats2  # (columns, 16) one level for each character
    background: Floats2  # the same with the glare and the shifted artwork that show between the strokes


@loop
def _add_shapes(shapes: Floats3, classes: Ints, columns: Ints, drawn: Floats2) -> None:
    for i, first in enumerate(columns):
        for x in range(GLYPH_WIDTH):
            c = first - SPILL + x
            store(drawn, c, load(drawn, c) + load(shapes, (classes[i], 0, x * STRIP_HEIGHT)))


@compiled
def draw(shapes: Floats3, classes: Ints, layout: Layout) -> Floats2:
    """The strip that these characters make, from the first mode of each shape."""
    drawn = zero_columns(len(layout.owners))
    _add_shapes(shapes, classes, layout.first_columns, drawn)
    return drawn


@loop
def _fit_character(strip: Floats2, drawn: Floats2, glyphs: Glyphs, first: int) -> tuple[Any, Any, Any]:
    """The gain with which a character follows its drawing best, and the means of the two."""
    weights, sums_drawn, sums_seen, squares, products = reals(0), reals(0), reals(0), reals(0), reals(0)
    for c in range(first, first + CELL_WIDTH):
        seen, expected = load(strip, c), load(drawn, c) + load(glyphs.artwork, c)
        weight = load(glyphs.trust, c) * unclipped_weight(seen)
        weights += weight
        sums_drawn += weight * expected
        sums_seen += weight * seen
        squares += weight * expected * expected
        products += weight * expected * seen
    count = max(sum(weights), TINY)
    mean_drawn, mean_seen = sum(sums_drawn) / count, sum(sums_seen) / count
    spread = max(sum(squares) / count - mean_drawn * mean_drawn, TINY)
    return max((sum(products) / count - mean_drawn * mean_seen) / spread, ONE), mean_seen, mean_drawn


@loop
def _smooth(values: Floats, row_starts: Ints, smooth: Floats) -> None:
    """The median of each character and its neighbours. At a row's ends it takes fewer, from further in."""
    for row in range(len(row_starts) - 1):
        start, end = row_starts[row], row_starts[row + 1]
        for i in range(start, end):
            reach = max(min(_NEIGHBOURS, i - start, end - 1 - i), _NEIGHBOURS - 1)
            first = max(min(i - reach, end - 2 * reach - 1), start)
            smooth[i] = median(values[first : min(first + 2 * reach + 1, end)])


@step
def _fit_characters(strip: Floats2, drawn: Floats2, layout: Layout, glyphs: Glyphs) -> Floats2:
    """Each character's background and gain."""
    count = len(layout.first_columns)
    gains, seen, inked, levels = floats(count), floats(count), floats(count), np.empty((2, count), np.float32)
    for i, first in enumerate(layout.first_columns):
        gains[i], seen[i], inked[i] = _fit_character(strip, drawn, glyphs, first)
        gains[i] /= glyphs.strengths[i]
    _smooth(gains, layout.row_starts, levels[_GAIN])
    for i in range(count):
        levels[_GAIN, i] *= glyphs.strengths[i]
        seen[i] -= levels[_GAIN, i] * inked[i]
    # A blot must not pass for background. At a row's ends, glare would make any neighbour's the wrong one.
    for i in range(count):
        within = 0 < i < count - 1 and layout.centres[i - 1, 1] == layout.centres[i + 1, 1]
        levels[_BACKGROUND, i] = median(seen[i - 1 : i + 2]) if within else seen[i]
    return levels


@loop
def _spread_levels(smooth: Floats2, layout: Layout, gains: Floats, background: Floats2) -> None:
    """Between two characters of a row, the levels go evenly from the one's to the other's."""
    centres, last = layout.centres, len(layout.centres) - 1
    for c, i in enumerate(layout.owners):
        offset = layout.offsets[c]
        other = min(max(i + (1 if offset > 0 else -1), 0), last)
        run = centres[other, 0] - centres[i, 0]
        share = offset / run if offset * run > 0 and centres[other, 1] == centres[i, 1] else ZERO
        store(
            background,
            c,
            smooth[_BACKGROUND, i] + share * (smooth[_BACKGROUND, other] - smooth[_BACKGROUND, i]),
        )
        gains[c] = smooth[_GAIN, i] + share * (smooth[_GAIN, other] - smooth[_GAIN, i])


@step
def fit_even_levels(strip: Floats2, drawn: Floats2, layout: Layout, glyphs: Glyphs) -> tuple[Floats, Floats2]:
    """Each column's gain and background, from one of each for a character."""
    gains, background = floats(len(strip)), empty_columns(len(strip))
    _spread_levels(_fit_characters(strip, drawn, layout, glyphs), layout, gains, background)
    return gains, background


@compiled
def fit_levels(strip: Floats2, shapes: Ints, layout: Layout, glyphs: Glyphs) -> Levels:
    """Given the shapes that alignment found."""
    drawn = draw(glyphs.shapes, shapes, layout)
    gains, even_background = fit_even_levels(strip, drawn, layout, glyphs)
    overlay = Overlay(strip, drawn, gains, glyphs.artwork, glyphs.trust)
    background = follow_background(overlay, even_background, np.inf)
    for c in range(len(strip)):
        store(drawn, c, load(drawn, c) + subtract(overlay, background, c) / gains[c])
    return Levels(strip, drawn, gains, even_background, background)
