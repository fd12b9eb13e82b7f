"""Checking the print: draw what was read, with this card's focus and stroke weight, and compare."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.levels import GAIN, GROUND, draw, flatten_ground
from inspector.vision.maths import ONE, TINY, ZERO, add_scaled, dot, floats, highest, solve
from inspector.vision.model import (
    CELL_HEIGHT,
    CELL_TOP,
    CELL_WIDTH,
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

# The rows of the measures, which have a column for each character.
ADDED, LOST, STRAY, DOUBT, GHOST, STREAK, DEPTH, CONTRAST, FOCUS, GLARE = range(10)
_OWN = SPILL * STRIP_HEIGHT  # where a glyph's own patch starts
_STIFFNESS = 0.002  # keeps modes that a short number cannot tell apart near zero
_WINDOW = 4  # cell pixels on a side: about a quarter of a character's ink, blurred
_WINDOW_INK = (
    25.0  # a usual character's, in cell pixels. The window takes in more of a lighter one's quarter.
)
_STROKE_REACHES = (
    3 * STRIP_HEIGHT,
    5 * STRIP_HEIGHT,
)  # a stroke stands out from one of these columns on each side
_STRAY_TRUST = np.float32(3)  # a character stands out from artwork that would hide a blot
_WHOLE_CELL = 0.45  # weight of ink lost all over a cell, which on a slim character no window takes in
_GHOST_SHIFTS = (3 * STRIP_HEIGHT, 2 * STRIP_HEIGHT + 2, 3, -2 * STRIP_HEIGHT + 2)  # and their opposites
_UNUSUAL_DOUBT = 0.2
_BLACK = 16  # grey levels; a ground is taken to be at least this bright
_SATURATED = 250


@loop
def _weigh_modes(
    difference: Floats, classes: Ints, columns: Ints, glyphs: Glyphs, sums: Floats2, system: Floats2
) -> None:
    """Solve for the amount of each mode, and of plain ground, that best explains the difference."""
    modes = glyphs.shapes.shape[1]
    for i, k in enumerate(classes):
        add_scaled(sums[k], difference[columns[i] * STRIP_HEIGHT :], 1.0, PATCH)
        for mode in range(modes + 1):
            add_scaled(system[mode], glyphs.products[k, mode], 1.0, modes + 1)
    for k in range(len(sums)):
        for mode in range(modes):
            system[mode, modes + 1] += dot(glyphs.shapes[k, mode, _OWN:], sums[k], PATCH)
        system[modes, modes + 1] += _total(sums[k])
    for mode in range(modes):
        system[mode, mode] *= 1 + _STIFFNESS
    solve(system)


@loop
def _subtract(ink: Floats, drawn: Floats, trust: Floats, difference: Floats) -> None:
    for k in range(len(difference)):
        difference[k] = (ink[k] - drawn[k]) * trust[k]


@step
def _adapt_shapes(ink: Floats, classes: Ints, layout: Layout, glyphs: Glyphs) -> Floats3:
    """Every class's shape with this card's focus and stroke weight, fitted over all its characters."""
    count, modes = glyphs.shapes.shape[:2]
    difference = np.empty(len(ink), np.float32)
    _subtract(ink, draw(glyphs.shapes, classes, layout, len(ink)), glyphs.trust.reshape(-1), difference)
    sums, system = np.zeros((count, PATCH), np.float32), np.zeros((modes + 1, modes + 2), np.float32)
    _weigh_modes(difference, classes, layout.first_columns, glyphs, sums, system)
    system[0, modes + 1] += 1
    shapes = np.zeros((count, 1, GLYPH), np.float32)
    for k in range(count):
        for mode in range(modes):
            add_scaled(shapes[k, 0], glyphs.shapes[k, mode], system[mode, modes + 1], GLYPH)
    return shapes


@loop
def _sum_windows(values: Floats, stride: int, sums: Floats) -> None:
    """Sum four values, `stride` apart, around each place of a flat strip."""
    into, second, third, fourth = (
        sums[_WINDOW // 2 * stride :],
        values[stride:],
        values[2 * stride :],
        values[3 * stride :],
    )
    for k in range(len(fourth)):
        into[k] = values[k] + second[k] + third[k] + fourth[k]


@loop
def _measure_windows(
    tall: Floats, sums: Floats, columns: Ints, areas: Floats, classes: Ints, shares: Floats
) -> None:
    _sum_windows(tall, STRIP_HEIGHT, sums)
    for i, column in enumerate(columns):
        shares[i] = highest(sums[column * STRIP_HEIGHT : column * STRIP_HEIGHT + PATCH]) / areas[classes[i]]


@loop
def _measure_strays(tall: Floats, strokes: Floats, layout: Layout, strays: Floats) -> None:
    """The darkest stroke in the gaps and beyond the ends. An edge in the artwork has only one side."""
    near, far = _STROKE_REACHES
    before, here, after, beyond = tall[far - near :], tall[far:], tall[far + near :], tall[2 * far :]
    into = strokes[far:]
    for k in range(len(beyond)):
        into[k] = (here[k] - max(min(tall[k], before[k]), min(after[k], beyond[k]))) / np.float32(_WINDOW)
    for column, i in enumerate(layout.owners):
        if not 0 <= column - layout.first_columns[i] < CELL_WIDTH:
            start = column * STRIP_HEIGHT + CELL_TOP
            strays[i] = max(strays[i], highest(strokes[start : start + CELL_HEIGHT + 1]))


@loop
def _doubt(difference: Floats, shapes: Floats3, apart: Floats, read: int, unusual: Floats) -> float:
    """How far a patch has gone from the shape read towards another: at 0.5 it is halfway."""
    own, worst = dot(shapes[read, 0, _OWN:], difference, PATCH), 0.0
    for k in range(len(shapes)):
        if k != read:
            towards = dot(shapes[k, 0, _OWN:], difference, PATCH) - own
            worst = max(worst, towards / apart[k] - _UNUSUAL_DOUBT * (unusual[k] - unusual[read]))
    return worst


@loop
def _measure_distances(shapes: Floats3, apart: Floats2) -> None:
    for k in range(len(shapes)):
        for other in range(k):
            first, second, total = shapes[k, 0, _OWN:], shapes[other, 0, _OWN:], TINY
            for at in range(PATCH):
                total += (first[at] - second[at]) * (first[at] - second[at])
            apart[k, other] = apart[other, k] = total


@loop
def _ghost(difference: Floats, drawn: Floats) -> float:
    """The strongest shifted copy of the drawing in the difference. Blur adds as much on the opposite side."""
    margin = 3 * STRIP_HEIGHT
    size, middle, worst = len(drawn) - 2 * margin, difference[margin:], ZERO
    for shift in _GHOST_SHIFTS:
        ahead, behind = dot(middle, drawn[margin + shift :], size), dot(middle, drawn[margin - shift :], size)
        worst = max(worst, max(ahead, behind) + abs(ahead - behind) / np.float32(2))
    return float(worst / max(dot(drawn, drawn, len(drawn)), TINY))


@loop
def _streak(difference: Floats, columns: Ints, sums: Floats) -> float:
    """The most ink that a line two pixels wide has gained or lost along a row, against its sides."""
    sums[:] = 0
    for column in columns:
        add_scaled(sums, difference[column * STRIP_HEIGHT :], 1.0, PATCH)
    worst = ZERO
    for line in range(2, STRIP_HEIGHT - 3):
        total = ZERO
        for at in range(line, PATCH, STRIP_HEIGHT):
            total += sums[at] + sums[at + 1] - sums[at - 2] - sums[at + 3]
        worst = max(worst, abs(total))
    # A few characters give a noisy figure, so it counts for a little less.
    return float(worst) / ((len(columns) + 2) * _WINDOW_INK)


@loop
def _mass_and_sharpness(shape: Floats) -> tuple[np.float32, np.float32]:
    mass = edges = ZERO
    for k in range(GLYPH - STRIP_HEIGHT):
        along, down = shape[k + STRIP_HEIGHT] - shape[k], shape[k + 1] - shape[k]
        mass, edges = mass + shape[k], edges + along * along + down * down
    return max(mass, ONE), np.float32(math.sqrt(edges / max(dot(shape, shape, GLYPH), TINY)))


@loop
def _total(patch: Floats) -> np.float32:
    total = ZERO
    for k in range(PATCH):
        total += patch[k]
    return total


@loop
def _saturated(patch: Floats) -> float:
    count = ZERO
    for k in range(PATCH):
        count += ONE if abs(patch[k]) >= np.float32(_SATURATED) else ZERO
    return float(count / PATCH)


@step
def measure_print(
    strip: Floats2, ink: Floats2, levels: Floats2, classes: Ints, layout: Layout, glyphs: Glyphs
) -> Floats2:
    """The measures of a strip that is said to show `classes`, of shape (10, characters)."""
    columns, seen, trust = layout.first_columns, ink.reshape(-1), glyphs.trust.reshape(-1)
    shapes = _adapt_shapes(seen, classes, layout, glyphs)
    size, count = len(seen), len(shapes)
    drawn = draw(shapes, classes, layout, size)
    difference, missing = np.empty(size, np.float32), np.empty(size, np.float32)
    tall, sums = floats(size), floats(size)
    for k in range(size):
        difference[k] = (seen[k] - drawn[k]) * min(_STRAY_TRUST * trust[k], ONE)
    measures = np.zeros((GLARE + 1, len(classes)), np.float32)
    _sum_windows(difference, 1, tall)
    _measure_strays(tall, sums, layout, measures[STRAY])
    _subtract(seen, drawn, trust, difference)
    for row in range(len(layout.row_starts) - 1):
        start, end = layout.row_starts[row], layout.row_starts[row + 1]
        measures[STREAK, start:end] = _streak(difference, columns[start:end], sums[:PATCH])
    flatten_ground(difference, drawn, trust, missing)

    masses, areas, density, focus = floats(count), floats(count), floats(count), floats(count)
    for k in range(len(shapes)):
        mass, sharpness = _mass_and_sharpness(shapes[k, 0])
        taught_mass, taught_sharpness = _mass_and_sharpness(glyphs.shapes[k, 0])
        areas[k], density[k] = math.sqrt(mass * _WINDOW_INK), mass / taught_mass
        masses[k], focus[k] = mass, sharpness / taught_sharpness
    for values, measure in ((difference, ADDED), (missing, LOST)):
        _sum_windows(values, 1, tall)
        _measure_windows(tall, sums, columns, areas, classes, measures[measure])

    apart = np.ones((len(shapes), len(shapes)), np.float32)
    _measure_distances(shapes, apart)
    ghost, grey = _ghost(difference, drawn), strip.reshape(-1)
    for i, read in enumerate(classes):
        at = columns[i] * STRIP_HEIGHT
        measures[DOUBT, i] = _doubt(difference[at:], shapes, apart[read], read, glyphs.unusual[i])
        measures[LOST, i] = max(measures[LOST, i], _WHOLE_CELL * _total(missing[at:]) / masses[read])
        measures[DEPTH, i] = levels[GAIN, i] * density[read]
        measures[CONTRAST, i] = measures[DEPTH, i] / max(abs(levels[GROUND, i]), _BLACK)
        measures[GHOST, i], measures[FOCUS, i], measures[GLARE, i] = ghost, focus[read], _saturated(grey[at:])
    return measures
