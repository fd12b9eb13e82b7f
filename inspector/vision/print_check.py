"""Checking the print: draw what was read, as this card's focus and stroke weight would show it, and compare."""

import math

import numpy as np

from inspector.jit import step
from inspector.vision.compiled import compiled
from inspector.vision.levels import draw, level
from inspector.vision.maths import ONE, TINY, ZERO, add_scaled, dot, solve
from inspector.vision.model import (
    CELL_WIDTH,
    GLYPH,
    PATCH,
    SPILL,
    STRIP_HEIGHT,
    Floats,
    Floats2,
    Glyphs,
    Ints,
    Layout,
)

# The rows of the measures, which have a column for each character.
ADDED, LOST, STRAY, ROUGHNESS, DOUBT, CONTRAST, FOCUS, GLARE = range(8)
_OWN = SPILL * STRIP_HEIGHT  # where a glyph's own patch starts
_STIFFNESS = 0.002  # keeps modes that a short number cannot tell apart near zero
_WINDOW = 4  # cell pixels on a side: about a quarter of a character's ink, blurred
_FULL_INK = np.float32(0.3)  # where the drawing is this dark, all missing ink counts
_UNUSUAL_DOUBT = 0.2
_SATURATED = 250


@step
def _adapt_shapes(ink: Floats2, classes: Ints, layout: Layout, glyphs: Glyphs) -> Floats2:
    """Every class's shape with this card's focus and stroke weight, fitted over all its characters at once."""
    shapes, products = glyphs.shapes, glyphs.products
    count, modes = shapes.shape[:2]
    means = np.zeros((count, GLYPH), np.float32)
    for k in range(count):
        add_scaled(means[k], shapes[k, 0], 1.0, GLYPH)
    difference = draw(means, classes, layout, glyphs.artwork).reshape(-1)
    seen, trust = ink.reshape(-1), glyphs.trust.reshape(-1)
    for k in range(len(difference)):
        difference[k] = (seen[k] - difference[k]) * trust[k]

    system = np.zeros((modes + 1, modes + 2), np.float32)
    for i in range(len(classes)):
        patch = difference[layout.first_columns[i] * STRIP_HEIGHT :]
        for k in range(PATCH):
            system[modes, modes + 1] += patch[k]
        for mode in range(modes):
            system[mode, modes + 1] += dot(shapes[classes[i], mode, _OWN:], patch, PATCH)
        for mode in range(modes + 1):
            add_scaled(system[mode], products[classes[i], mode], 1.0, modes + 1)
    for mode in range(modes):
        system[mode, mode] *= 1 + _STIFFNESS
    solve(system)
    for k in range(count):
        for mode in range(modes):
            add_scaled(means[k], shapes[k, mode], system[mode, modes + 1], GLYPH)
    return means


@step
def _window_sums(values: Floats) -> Floats:
    """The sum of the window around each value of a flat strip."""
    tall, sums = np.zeros(len(values), np.float32), np.zeros(len(values), np.float32)
    into = tall[_WINDOW // 2 :]
    for k in range(len(values) - _WINDOW):
        into[k] = values[k] + values[k + 1] + values[k + 2] + values[k + 3]
    into, h = sums[_WINDOW // 2 * STRIP_HEIGHT :], STRIP_HEIGHT
    for k in range(len(values) - _WINDOW * h):
        into[k] = tall[k] + tall[k + h] + tall[k + 2 * h] + tall[k + 3 * h]
    return sums


@step
def _highest(values: Floats) -> np.float32:
    """The highest value, or zero. Floats above zero sort as their bits do, and integers compare in parallel."""
    bits, top = values.view(np.int32), np.int32(0)
    for k in range(len(bits)):
        top = max(top, bits[k])
    return np.int32(top).view(np.float32)


@step
def _doubt(difference: Floats, shapes: Floats2, read: int, unusual: Floats) -> float:
    """How far a patch has gone from the shape read towards another: at 0.5 it is as like the one as the other."""
    own, worst = shapes[read, _OWN:], 0.0
    for k in range(len(shapes)):
        rival = shapes[k, _OWN:]
        towards = apart = ZERO
        for at in range(PATCH):
            towards += (rival[at] - own[at]) * difference[at]
            apart += (rival[at] - own[at]) * (rival[at] - own[at])
        if k != read:
            worst = max(worst, towards / max(apart, TINY) - _UNUSUAL_DOUBT * (unusual[k] - unusual[read]))
    return worst


@step
def _mass_and_sharpness(shape: Floats) -> tuple[np.float32, np.float32]:
    mass = edges = ZERO
    for k in range(GLYPH - STRIP_HEIGHT):
        along, down = shape[k + STRIP_HEIGHT] - shape[k], shape[k + 1] - shape[k]
        mass, edges = mass + shape[k], edges + along * along + down * down
    return mass, np.float32(math.sqrt(edges / max(dot(shape, shape, GLYPH), TINY)))


@compiled
def measure_print(
    strip: Floats2, ink: Floats2, classes: Ints, layout: Layout, glyphs: Glyphs
) -> tuple[Floats2, Floats2, Floats2]:
    """The measures, of shape (8, characters), and the strip's difference from its drawing."""
    shapes = _adapt_shapes(ink, classes, layout, glyphs)
    drawn = draw(shapes, classes, layout, glyphs.artwork)
    residual, levels = level(strip, drawn, layout, glyphs.trust)
    difference, expected, trust = residual.reshape(-1), drawn.reshape(-1), glyphs.trust.reshape(-1)
    missing = np.empty(len(difference), np.float32)
    for k in range(len(difference)):
        difference[k] = (difference[k] - expected[k]) * trust[k]
        missing[k] = -difference[k] * min(max(expected[k] / _FULL_INK, ZERO), ONE)
    added, lost = _window_sums(difference), _window_sums(missing)

    masses, focus = np.empty(len(shapes), np.float32), np.empty(len(shapes), np.float32)
    density = np.empty(len(shapes), np.float32)
    mean_mass = ZERO
    for k in range(len(shapes)):
        mass, sharpness = _mass_and_sharpness(shapes[k])
        taught_mass, taught_sharpness = _mass_and_sharpness(glyphs.shapes[k, 0])
        masses[k], focus[k], density[k] = max(mass, ONE), sharpness / taught_sharpness, mass / taught_mass
        mean_mass += masses[k] / np.float32(len(shapes))

    measures, grey = np.zeros((8, len(classes)), np.float32), strip.reshape(-1)
    for i in range(len(classes)):
        start, read = layout.first_columns[i] * STRIP_HEIGHT, classes[i]
        measures[ADDED, i] = _highest(added[start : start + PATCH]) / masses[read]
        measures[LOST, i] = _highest(lost[start : start + PATCH]) / masses[read]
        measures[ROUGHNESS, i] = (
            math.sqrt(dot(difference[start:], difference[start:], PATCH) / PATCH) * PATCH / mean_mass
        )
        measures[DOUBT, i] = _doubt(difference[start:], shapes, read, glyphs.unusual[i])
        ground, gain = levels[0, i], levels[1, i] * density[read]
        measures[CONTRAST, i] = gain / max(abs(ground), abs(ground + gain), ONE)
        measures[FOCUS, i] = focus[read]
        patch, saturated = grey[start:], 0
        for k in range(PATCH):
            saturated += abs(patch[k]) >= _SATURATED
        measures[GLARE, i] = saturated / PATCH
    for column in range(len(strip)):
        i = layout.owners[column]
        if not 0 <= column - layout.first_columns[i] < CELL_WIDTH:
            stray = _highest(added[column * STRIP_HEIGHT : (column + 1) * STRIP_HEIGHT]) / mean_mass
            measures[STRAY, i] = max(measures[STRAY, i], stray)
    return measures, residual, drawn
