"""The characters' shapes as this card shows them."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.kernels.lanes import load, reals, store
from inspector.vision.kernels.maths import ONE, TINY, add_scaled, dot, floats, solve
from inspector.vision.print_model import CELL_WIDTH, GLYPH, MODES, PATCH, SPILL, STRIP_HEIGHT, Glyphs, Layout
from inspector.vision.reading.background import marked
from inspector.vision.reading.levels import draw

PATCH_START = SPILL * STRIP_HEIGHT  # where a glyph's own patch starts
_STIFFNESS = 0.002  # keeps modes that a short number cannot tell apart near zero


@step
def _sum_differences(ink: Floats2, drawn: Floats2, classes: Ints, columns: Ints, trust: Floats2) -> Floats2:
    """Ink less drawing, added up over the patches of each class. The array ends with the last one read."""
    sums = np.zeros((classes.max() + 1, PATCH), np.float32)
    for i, k in enumerate(classes):
        for x in range(CELL_WIDTH):
            c, at = columns[i] + x, (k, x * STRIP_HEIGHT)
            store(sums, at, load(sums, at) + (load(ink, c) - load(drawn, c)) * load(trust, c))
    return sums


@loop
def _weigh_modes(sums: Floats2, classes: Ints, glyphs: Glyphs, system: Floats2) -> None:
    """Solve for the amount of each mode, and of plain background, that best explains the differences."""
    for k in range(len(sums)):
        for at in range(0, PATCH, STRIP_HEIGHT):
            system[MODES, MODES + 1] += sum(load(sums, (k, at)))
        count = np.float32(0)
        for read in classes:
            count += np.float32(read == k)
        for mode in range(MODES + 1):
            for other in range(MODES + 1):
                system[mode, other] += count * glyphs.products[k, mode, other]
        for mode in range(MODES):
            system[mode, MODES + 1] += dot(glyphs.shapes[k, mode, PATCH_START:], sums[k], PATCH)
    for mode in range(MODES):
        system[mode, mode] *= 1 + _STIFFNESS
    solve(system)


@step
def adapt_shapes(ink: Floats2, classes: Ints, layout: Layout, glyphs: Glyphs) -> tuple[Floats3, Floats]:
    """Every class's shape with this card's focus and stroke weight, and how much of each mode that took."""
    count, drawn = len(glyphs.shapes), draw(glyphs.shapes, classes, layout)
    system = np.zeros((MODES + 1, MODES + 2), np.float32)
    sums = _sum_differences(ink, drawn, classes, layout.first_columns, glyphs.trust)
    _weigh_modes(sums, classes, glyphs, system)
    amounts, shapes = system[:MODES, MODES + 1], np.zeros((count, 1, GLYPH), np.float32)
    amounts[0] += 1
    for k in range(count):
        for mode in range(MODES):
            add_scaled(shapes[k, 0], glyphs.shapes[k, mode], amounts[mode], GLYPH)
    return shapes, amounts


@loop
def _mass_and_sharpness(shape: Floats) -> tuple[np.float32, np.float32]:
    mass, edges = reals(0), reals(0)
    for at in range(0, GLYPH - STRIP_HEIGHT, STRIP_HEIGHT):
        here = load(shape, at)
        along, down = load(shape, at + STRIP_HEIGHT) - here, load(shape, at + 1) - here
        mass, edges = mass + marked(here), edges + along * along + down * down
    return max(np.float32(sum(mass)), ONE), np.float32(
        math.sqrt(sum(edges) / max(dot(shape, shape, GLYPH), TINY))
    )


@step
def weigh_shapes(shapes: Floats3, classes: Ints, glyphs: Glyphs) -> tuple[Floats, Floats, Floats]:
    """For each character, its adapted shape's ink, and its ink and sharpness as shares of the taught ones."""
    by_class = np.empty((len(shapes), 3), np.float32)
    for k in range(len(shapes)):
        mass, sharpness = _mass_and_sharpness(shapes[k, 0])
        taught_mass, taught_sharpness = _mass_and_sharpness(glyphs.shapes[k, 0])
        by_class[k, 0], by_class[k, 1], by_class[k, 2] = (
            mass,
            mass / taught_mass,
            sharpness / taught_sharpness,
        )
    masses, inked, sharp = floats(len(classes)), floats(len(classes)), floats(len(classes))
    for i, k in enumerate(classes):
        masses[i], inked[i], sharp[i] = by_class[k, 0], by_class[k, 1], by_class[k, 2]
    return masses, inked, sharp


@step
def distances(shapes: Floats3, keys: Floats3) -> Floats2:
    """Squared distances between the patches as the keys weigh them. The diagonal has their plain squares."""
    apart = np.empty((len(shapes), len(shapes)), np.float32)
    for k in range(len(shapes)):
        apart[k, k] = dot(shapes[k, 0, PATCH_START:], shapes[k, 0, PATCH_START:], PATCH)
        for other in range(k):
            total = reals(0)
            for at in range(PATCH_START, PATCH_START + PATCH, STRIP_HEIGHT):
                difference = load(shapes, (k, 0, at)) - load(shapes, (other, 0, at))
                total += difference * (load(keys, (k, 0, at)) - load(keys, (other, 0, at)))
            apart[k, other] = apart[other, k] = max(sum(total), TINY)
    return apart
