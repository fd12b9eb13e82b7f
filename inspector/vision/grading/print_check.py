"""Checking the print: draw what was read, with this card's focus and stroke weight, and compare."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.grading.shapes import PATCH_START, adapt_shapes, distances, mass_and_sharpness
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import TINY, ZERO, clip, dot, floats, median
from inspector.vision.kernels.memory import borrow
from inspector.vision.print_model import (
    CELL_HEIGHT,
    CELL_TOP,
    CELL_WIDTH,
    DIAGONAL_BLUR,
    PATCH,
    STRIP_HEIGHT,
    STROKE_WEIGHT,
    Glyphs,
    Layout,
)
from inspector.vision.reading.background import as_seen, cover, follow_background, subtract
from inspector.vision.reading.levels import Levels, draw

# The rows of the measures, which have a column for each character.
ADDED, LOST, STRAY, DOUBT, GHOST, STREAK, SMUDGE, ROUGH, SKEW, BOLD = range(10)
DEPTH, CONTRAST, FOCUS, HIDDEN, GLARE = range(10, 15)

_USUAL_INK = 25.0  # of a character, in cell pixels
# A defect is dark and local, and what artwork and noise leave is pale and wide. So only a difference beyond
# this much ink counts, and beyond so many times the card's own roughness on top.
_ADDED_FLOOR, _LOST_FLOOR, _FLOOR_PER_ROUGHNESS = 0.1, 0.06, 2.0
_BACKGROUND_PULL = 0.07  # of ink: a blot or a void must not pass for background
_LEAST_VISIBLE = 0.6  # of the ink's depth: what glare leaves of it is scaled up only so far
_STROKE_REACHES = (
    3,
    5,
    7,
)  # a stroke, or a whole blurred character, stands out from one of these columns on each side
_STROKE_HEIGHT = 4
_STRAY_TRUST = 3  # a character stands out from artwork that would hide a blot
_CELL_ROWS = np.pad(np.ones(CELL_HEIGHT + 1, np.float32), (CELL_TOP, CELL_TOP - 1))
_GHOST_SHIFTS = ((3, 0), (2, 2), (0, 3), (-2, 2))  # along and down, and their opposites
_SMUDGE_REACH = 11  # columns
_UNUSUAL_DOUBT = 0.2
_BLACK = 16  # grey levels; a background is taken to be at least this bright
_SATURATED = 250


@loop
def _visible(background: Lanes, gain: float) -> Lanes:
    """The grey levels that the camera's range leaves between background and ink."""
    return as_seen(background + gain) - as_seen(background)


@step
def _compare(strip: Floats2, drawn: Floats2, levels: Levels, glyphs: Glyphs) -> tuple[Floats2, Floats2]:
    """The strip less the drawing, in ink, and the ink that is lacking where the drawing has some."""
    gains = levels.gains
    background = follow_background(strip, drawn, gains, levels.background, glyphs, _BACKGROUND_PULL)
    difference, missing = np.empty(strip.shape, np.float32), np.empty(strip.shape, np.float32)
    for c in range(len(strip)):
        depth = max(_visible(load(background, c), gains[c]), _LEAST_VISIBLE * gains[c])
        more = subtract(strip, drawn, gains, background, glyphs, c) * load(glyphs.trust, c) / depth
        store(difference, c, more)
        store(missing, c, 0 - more * cover(load(drawn, c)))
    return difference, missing


@loop
def _soften_down(values: Floats2, c: int) -> Lanes:
    return load(values, (c, -1)) + 2 * load(values, c) + load(values, (c, 1))


@step
def _soften(values: Floats2, columns: Ints) -> Floats2:
    """Each character's patch of the values, smoothed over 3×3 pixels."""
    patches = np.empty((len(columns), PATCH), np.float32)
    for i, first in enumerate(columns):
        before, here = _soften_down(values, first - 1), _soften_down(values, first)
        for x in range(CELL_WIDTH):
            after = _soften_down(values, first + x + 1)
            store(patches, (i, x * STRIP_HEIGHT), (before + 2 * here + after) / 16)
            before, here = here, after
    return patches


@loop
def _spot(patch: Floats, floor: float, mass: float) -> float:
    """How wide a spot the ink beyond the floor would make, against the character's size.

    The floor takes relatively more from a light character's spot, so sizes are drawn towards the usual.
    """
    beyond = reals(0)
    for at in range(0, PATCH, STRIP_HEIGHT):
        beyond += max(load(patch, at) - floor, 0)
    return math.sqrt(sum(beyond) / math.sqrt(mass * _USUAL_INK))


@step
def _measure_strays(
    strip: Floats2, drawn: Floats2, levels: Levels, layout: Layout, glyphs: Glyphs, strays: Floats
) -> None:
    """The darkest stroke in the gaps and beyond the ends. An edge in the artwork has only one side."""
    more, tall = np.empty(strip.shape, np.float32), np.zeros(strip.shape, np.float32)
    for c in range(len(strip)):
        # The followed background would have taken in much of an extra character.
        difference = subtract(strip, drawn, levels.gains, levels.even_background, glyphs, c) / levels.gains[c]
        store(more, c, difference * min(_STRAY_TRUST * load(glyphs.trust, c), 1))
    for c in range(1, len(strip) - 1):
        total = reals(0)
        for row in range(-_STROKE_HEIGHT // 2, _STROKE_HEIGHT // 2):
            total += load(more, (c, row))
        store(tall, c, total / _STROKE_HEIGHT)
    for c, i in enumerate(layout.owners):
        if not 0 <= c - layout.first_columns[i] < CELL_WIDTH:
            before = after = load(tall, c)
            for reach in _STROKE_REACHES:
                before = min(before, load(tall, c - reach if c > reach else c))
                after = min(after, load(tall, c + reach if c + reach < len(strip) - 1 else c))
            strays[i] = max(strays[i], max((load(tall, c) - max(before, after)) * load(_CELL_ROWS, 0)))


@loop
def _doubt(difference: Floats, shapes: Floats3, apart: Floats, read: int, unusual: Floats) -> float:
    """How far a patch has gone from the shape read towards another: at 0.5 it is halfway."""
    own, worst = dot(shapes[read, 0, PATCH_START:], difference, PATCH), 0.0
    for k in range(len(shapes)):
        if k != read:
            towards = dot(shapes[k, 0, PATCH_START:], difference, PATCH) - own
            worst = max(worst, towards / apart[k] - _UNUSUAL_DOUBT * (unusual[k] - unusual[read]))
    return worst


@loop
def _lines(difference: Floats2, columns: Ints) -> Lanes:
    """The mean of these characters' columns: what runs all along them."""
    total = reals(0)
    for first in columns:
        for c in range(first, first + CELL_WIDTH):
            total += load(difference, c)
    return total / (len(columns) * CELL_WIDTH)


@loop
def _ghost(difference: Floats2, drawn: Floats2, columns: Ints) -> float:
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
    return float(worst) * CELL_WIDTH / _USUAL_INK * len(columns) / (len(columns) + 2)


@loop
def _smudge(levels: Levels, first: int) -> float:
    """How much darker the background is in a character than on both sides. An edge has only one."""
    background, last, darker = levels.background, len(levels.background) - 1, reals(0)
    for c in (first + 2, first + CELL_WIDTH - 2):
        sides = max(
            load(background, max(c - _SMUDGE_REACH, 0)), load(background, min(c + _SMUDGE_REACH, last))
        )
        darker = max(darker, (load(background, c) - sides) * load(_CELL_ROWS, 0))
    return float(max(darker) / levels.gains[first])


@loop
def _light(strip: Floats2, levels: Levels, first: int) -> tuple[float, float, float, float]:
    """A character's gain, its background's level, and the shares of its depth and area lost to glare."""
    middle, saturated = first + CELL_WIDTH // 2, reals(0)
    for c in range(first, first + CELL_WIDTH):
        saturated += clip(abs(load(strip, c)) - (_SATURATED - 1), 0, 1)
    gain, background = levels.gains[middle], load(levels.background, middle)
    hidden = 1 - sum(_visible(background, gain)) / STRIP_HEIGHT / gain
    return gain, max(abs(sum(background)) / STRIP_HEIGHT, _BLACK), hidden, sum(saturated) / PATCH


@step
def measure_print(
    strip: Floats2,
    ink: Floats2,
    levels: Levels,
    classes: Ints,
    layout: Layout,
    glyphs: Glyphs,
    roughest: float,
) -> Floats2:
    """The measures of a strip that is said to show `classes`. Roughness up to `roughest` is allowed for."""
    strip, ink, levels, classes = borrow((strip, ink, levels, classes))
    columns, measures = layout.first_columns, np.zeros((GLARE + 1, len(classes)), np.float32)
    shapes, amounts = adapt_shapes(ink, classes, layout, glyphs)
    measures[SKEW], measures[BOLD] = abs(amounts[DIAGONAL_BLUR]), amounts[STROKE_WEIGHT]
    drawn = draw(shapes, classes, layout)
    _measure_strays(strip, drawn, levels, layout, glyphs, measures[STRAY])
    difference, missing = _compare(strip, drawn, levels, glyphs)
    for row in range(len(layout.row_starts) - 1):
        start, end = layout.row_starts[row], layout.row_starts[row + 1]
        measures[STREAK, start:end] = _streak(difference, columns[start:end])

    added, lost = _soften(difference, columns), _soften(missing, columns)
    for i in range(len(classes)):
        measures[ROUGH, i] = math.sqrt(dot(added[i], added[i], PATCH) / PATCH)
    allowance = _FLOOR_PER_ROUGHNESS * min(median(measures[ROUGH]), roughest)

    masses, density, focus = floats(len(shapes)), floats(len(shapes)), floats(len(shapes))
    for k in range(len(shapes)):
        masses[k], sharpness = mass_and_sharpness(shapes[k, 0])
        taught_mass, taught_sharpness = mass_and_sharpness(glyphs.shapes[k, 0])
        density[k], focus[k] = masses[k] / taught_mass, sharpness / taught_sharpness
    apart, flat, squares = distances(shapes), difference.reshape(-1), TINY
    for i, k in enumerate(classes):
        measures[ADDED, i], measures[LOST, i] = (
            _spot(added[i], _ADDED_FLOOR + allowance, masses[k]),
            _spot(lost[i], _LOST_FLOOR + allowance, masses[k]),
        )
        measures[DOUBT, i] = _doubt(flat[columns[i] * STRIP_HEIGHT :], shapes, apart[k], k, glyphs.unusual[i])
        gain, brightness, measures[HIDDEN, i], measures[GLARE, i] = _light(strip, levels, columns[i])
        own = dot(shapes[k, 0, PATCH_START:], flat[columns[i] * STRIP_HEIGHT :], PATCH) / (apart[k, k] + TINY)
        measures[DEPTH, i] = gain * density[k] * (1 + own)
        measures[CONTRAST, i], measures[SMUDGE, i] = (
            measures[DEPTH, i] / brightness,
            _smudge(levels, columns[i]),
        )
        measures[FOCUS, i] = focus[k]
        squares += apart[k, k]
    measures[GHOST] = _ghost(difference, drawn, columns) / squares
    return measures
