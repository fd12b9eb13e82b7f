"""From grey levels to ink, by fitting the print that should be there to the strip."""

import numpy as np

from inspector.jit import step
from inspector.vision.compiled import compiled
from inspector.vision.maths import ONE, TINY, ZERO, add_scaled, median
from inspector.vision.model import GLYPH, PATCH, SPILL, STRIP_HEIGHT, Floats, Floats2, Glyphs, Ints, Layout

_NEIGHBOURS = 2  # on each side. Light changes slowly along a row, and a defect does not.


@step
def draw(shapes: Floats2, classes: Ints, layout: Layout, artwork: Floats2) -> Floats2:
    """The strip that these characters make, from shapes of (classes, GLYPH)."""
    drawn = np.zeros(artwork.shape, np.float32)
    flat = drawn.reshape(-1)
    add_scaled(flat, artwork.reshape(-1), 1.0, len(flat))
    for i in range(len(classes)):
        add_scaled(flat[(layout.first_columns[i] - SPILL) * STRIP_HEIGHT :], shapes[classes[i]], 1.0, GLYPH)
    return drawn


@step
def _fit_levels(seen: Floats, drawn: Floats, trust: Floats) -> tuple[np.float32, np.float32]:
    """The ground and gain with which a patch best follows its drawing."""
    weight = sum_drawn = sum_seen = squares = products = ZERO
    for k in range(PATCH):
        weight += trust[k]
        sum_drawn += trust[k] * drawn[k]
        sum_seen += trust[k] * seen[k]
        squares += trust[k] * drawn[k] * drawn[k]
        products += trust[k] * drawn[k] * seen[k]
    gain = (weight * products - sum_drawn * sum_seen) / max(weight * squares - sum_drawn * sum_drawn, TINY)
    return (sum_seen - gain * sum_drawn) / max(weight, TINY), gain


@step
def level(strip: Floats2, drawn: Floats2, layout: Layout, trust: Floats2) -> tuple[Floats2, Floats2]:
    """The strip in units of ink, and each character's ground and gain, of shape (2, characters)."""
    count = len(layout.centres)
    fitted, levels = np.empty((2, count), np.float32), np.empty((2, count), np.float32)
    seen, expected, weights = strip.reshape(-1), drawn.reshape(-1), trust.reshape(-1)
    for i in range(count):
        at = layout.first_columns[i] * STRIP_HEIGHT
        fitted[0, i], fitted[1, i] = _fit_levels(seen[at:], expected[at:], weights[at:])
    slopes = np.zeros(count, np.float32)
    for row in range(len(layout.row_starts) - 1):
        start, end = layout.row_starts[row], layout.row_starts[row + 1]
        for i in range(start, end):
            reach = max(min(_NEIGHBOURS, i - start, end - 1 - i), 1)
            first = max(min(i - reach, end - 2 * reach - 1), start)
            last = min(first + 2 * reach + 1, end)
            levels[0, i] = median(fitted[0, first:last])
            levels[1, i] = max(median(fitted[1, first:last]), ONE)
        for i in range(start + 1, end - 1):
            run = layout.centres[i + 1, 0] - layout.centres[i - 1, 0]
            slopes[i] = (levels[0, i + 1] - levels[0, i - 1]) / run

    ink = np.empty(strip.shape, np.float32)
    for column in range(len(strip)):
        i = layout.owners[column]
        ground, scale = levels[0, i] + slopes[i] * layout.offsets[column], ONE / levels[1, i]
        for row in range(STRIP_HEIGHT):
            ink[column, row] = (strip[column, row] - ground) * scale
    return ink, levels


@compiled
def to_ink(strip: Floats2, shapes: Ints, layout: Layout, glyphs: Glyphs) -> Floats2:
    """The strip in units of ink, given the shapes that alignment found."""
    means = np.zeros((len(glyphs.shapes), GLYPH), np.float32)
    for shape in range(len(means)):
        add_scaled(means[shape], glyphs.shapes[shape, 0], 1.0, GLYPH)
    return level(strip, draw(means, shapes, layout, glyphs.artwork), layout, glyphs.trust)[0]
