"""From grey levels to ink, by fitting the print that should be there to the strip."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.compiled import compiled
from inspector.vision.maths import ONE, TINY, ZERO, add_scaled, floats, median
from inspector.vision.model import (
    GLYPH,
    PATCH,
    SPILL,
    STRIP_HEIGHT,
    Floats,
    Floats2,
    Floats3,
    Glyphs,
    Ints,
    Layout,
)

GROUND, GAIN = range(2)  # the rows of the levels, which have a column for each character
_NEIGHBOURS = 2  # on each side. Light changes slowly along a row, and a defect does not.
_FULL_INK = np.float32(0.3)  # where a drawing is this dark, no ground shows
_BLOCK = 4 * STRIP_HEIGHT  # the ground is measured in blocks of four columns, three blocks at a time
_LOWER = np.tile(np.clip(np.linspace(-0.4, 1.4, STRIP_HEIGHT), 0, 1), 4).astype(np.float32)
_ACROSS = np.repeat(np.linspace(-0.375, 0.375, 4), STRIP_HEIGHT).astype(np.float32)


@loop
def _add_shapes(shapes: Floats3, classes: Ints, columns: Ints, drawn: Floats) -> None:
    for i, column in enumerate(columns):
        add_scaled(drawn[(column - SPILL) * STRIP_HEIGHT :], shapes[classes[i], 0], 1.0, GLYPH)


@step
def draw(shapes: Floats3, classes: Ints, layout: Layout, size: int) -> Floats:
    """The flat strip that these characters make, from the first mode of each shape."""
    drawn = floats(size)
    _add_shapes(shapes, classes, layout.first_columns, drawn)
    return drawn


@loop
def _fit_levels(seen: Floats, drawn: Floats, artwork: Floats, trust: Floats) -> tuple[np.float32, np.float32]:
    """The ground and gain with which a patch best follows its drawing."""
    weight = sum_drawn = sum_seen = squares = products = ZERO
    for k in range(PATCH):
        expected = drawn[k] + artwork[k]
        weight += trust[k]
        sum_drawn += trust[k] * expected
        sum_seen += trust[k] * seen[k]
        squares += trust[k] * expected * expected
        products += trust[k] * expected * seen[k]
    gain = (weight * products - sum_drawn * sum_seen) / max(weight * squares - sum_drawn * sum_drawn, TINY)
    return (sum_seen - gain * sum_drawn) / max(weight, TINY), gain


@loop
def _smooth_levels(fitted: Floats2, row_starts: Ints, levels: Floats2) -> None:
    for row in range(len(row_starts) - 1):
        start, end = row_starts[row], row_starts[row + 1]
        for i in range(start, end):
            reach = max(min(_NEIGHBOURS, i - start, end - 1 - i), 1)
            first = max(min(i - reach, end - 2 * reach - 1), start)
            last = min(first + 2 * reach + 1, end)
            levels[GROUND, i] = median(fitted[GROUND, first:last])
            levels[GAIN, i] = max(median(fitted[GAIN, first:last]), 1.0)


@loop
def _apply_levels(strip: Floats2, levels: Floats2, layout: Layout, artwork: Floats2, ink: Floats2) -> None:
    """Between two characters of a row, the levels go evenly from the one's to the other's."""
    centres, last = layout.centres, len(layout.centres) - 1
    for column, i in enumerate(layout.owners):
        offset = layout.offsets[column]
        other = min(max(i + (1 if offset > 0 else -1), 0), last)
        run = centres[other, 0] - centres[i, 0]
        share = offset / run if offset * run > 0 and centres[other, 1] == centres[i, 1] else ZERO
        ground = levels[GROUND, i] + share * (levels[GROUND, other] - levels[GROUND, i])
        scale = ONE / (levels[GAIN, i] + share * (levels[GAIN, other] - levels[GAIN, i]))
        for row in range(strip.shape[1]):
            ink[column, row] = (strip[column, row] - ground) * scale - artwork[column, row]


@compiled
def to_ink(strip: Floats2, shapes: Ints, layout: Layout, glyphs: Glyphs) -> tuple[Floats2, Floats2]:
    """The strip in units of ink, less the artwork, and the levels, given the shapes that alignment found."""
    seen, artwork, trust = strip.reshape(-1), glyphs.artwork.reshape(-1), glyphs.trust.reshape(-1)
    drawn = draw(glyphs.shapes, shapes, layout, len(seen))
    fitted, levels = np.empty((2, len(shapes)), np.float32), np.empty((2, len(shapes)), np.float32)
    for i, column in enumerate(layout.first_columns):
        at = column * STRIP_HEIGHT
        fitted[GROUND, i], fitted[GAIN, i] = _fit_levels(seen[at:], drawn[at:], artwork[at:], trust[at:])
    _smooth_levels(fitted, layout.row_starts, levels)
    ink = np.empty(strip.shape, np.float32)
    _apply_levels(strip, levels, layout, glyphs.artwork, ink)
    return ink, levels


@loop
def _cover(drawn: np.float32) -> np.float32:
    return min(max(drawn / _FULL_INK, ZERO), ONE)


@loop
def _sum_ground(difference: Floats, drawn: Floats, trust: Floats, size: int, sums: Floats) -> None:
    """A block's bare ground: its difference and its weight, in the upper half and in the lower."""
    total = lower_total = weight = lower_weight = ZERO
    for k in range(size):
        bare = np.float32(1.05) - _cover(drawn[k])
        total, lower_total = total + bare * difference[k], lower_total + _LOWER[k] * bare * difference[k]
        weight, lower_weight = weight + bare * trust[k], lower_weight + _LOWER[k] * bare * trust[k]
    sums[0], sums[1], sums[2], sums[3] = total - lower_total, lower_total, weight - lower_weight, lower_weight


@loop
def _remove_ground(
    difference: Floats, drawn: Floats, trust: Floats, size: int, near: Floats2, missing: Floats
) -> None:
    """`near` has the upper and lower ground of the block before, this one and the next."""
    upper, lower = near[1, 0], near[1, 1]
    rise = (near[2, 0] + near[2, 1] - near[0, 0] - near[0, 1]) / np.float32(4)
    for k in range(size):
        difference[k] -= (upper + (lower - upper) * _LOWER[k] + rise * _ACROSS[k]) * trust[k]
        missing[k] = -difference[k] * _cover(drawn[k])


@step
def flatten_ground(difference: Floats, drawn: Floats, trust: Floats, missing: Floats) -> None:
    """Take glare and shifted artwork, as seen between the strokes, out of a difference from the drawing.

    `missing` gets the ink that is lacking where the drawing has some.
    """
    blocks = -(-len(difference) // _BLOCK)
    sums, grounds = np.zeros((blocks + 2, 4), np.float32), np.zeros((blocks + 2, 2), np.float32)
    for block in range(blocks):
        at = block * _BLOCK
        _sum_ground(difference[at:], drawn[at:], trust[at:], min(_BLOCK, len(drawn) - at), sums[block + 1])
    for block in range(1, blocks + 1):
        for half in range(2):
            total = sums[block - 1, half] + sums[block, half] + sums[block + 1, half]
            weight = sums[block - 1, 2 + half] + sums[block, 2 + half] + sums[block + 1, 2 + half]
            grounds[block, half] = total / max(weight, ONE)
    for block in range(blocks):
        at = block * _BLOCK
        _remove_ground(
            difference[at:],
            drawn[at:],
            trust[at:],
            min(_BLOCK, len(drawn) - at),
            grounds[block:],
            missing[at:],
        )
