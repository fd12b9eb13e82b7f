"""Checking the print: draw what was read, with this card's focus and stroke weight, and compare."""

import math
from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.grading.density import CELL_ROWS, Density, measure_density
from inspector.vision.grading.measures import MEASURE_COUNT, ROW, Limits
from inspector.vision.grading.shapes import PATCH_START, adapt_shapes, distances, weigh_shapes
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import TINY, ZERO, dot, floats, median
from inspector.vision.kernels.memory import borrow
from inspector.vision.print_model import (
    CELL_WIDTH,
    DIAGONAL_BLUR,
    PATCH,
    STRIP_HEIGHT,
    STROKE_WEIGHT,
    Glyphs,
    Layout,
)
from inspector.vision.reading.background import Overlay, cover, follow_background, subtract, visible
from inspector.vision.reading.levels import Levels, draw

_USUAL_INK = 25.0  # of a character, in cell pixels
# A defect is dark and local, and what artwork and noise leave is pale and wide. So only a difference beyond
# this much ink counts, and beyond so many times the card's own roughness on top.
_ADDED_FLOOR, _LOST_FLOOR, _FLOOR_PER_ROUGHNESS = 0.1, 0.06, 2.0
_BACKGROUND_PULL = 0.07  # of ink: a blot or a void must not pass for background
_LEAST_VISIBLE = 0.6  # of the ink's depth: what glare leaves of it is scaled up only so far
# A stroke, or a whole blurred character, stands out from one of these columns on each side.
_STROKE_REACHES = (3, 5, 7)
_STROKE_HEIGHT = 4
_STRAY_TRUST = 3  # a character stands out from artwork that would hide a blot
_GHOST_SHIFTS = ((3, 0), (2, 2), (0, 3), (-2, 2))  # along and down, and their opposites
_UNUSUAL_DOUBT = 0.2
# Alignment and blur explain most of a near ghost, so no sign of it is enough alone.
_SMEAR_WEIGHTS = (12.5, 0.5, 1.35, 1.1, 2.3)


class Measured(NamedTuple):
    values: Floats2  # (measures, characters), in the rows that `ROW` names
    density: Density
    focus: float  # the strokes' sharpness; 1 is as taught
    smear_signs: tuple[float, float, float, float, float]  # a ghost, more ink, softness, skew and weight


@step
def _compare(overlay: Overlay, rough_background: Floats2) -> tuple[Floats2, Floats2]:
    """The strip less the drawing, in ink, and the ink that is lacking where the drawing has some."""
    strip, drawn, gains, _, trust = overlay
    background = follow_background(overlay, rough_background, _BACKGROUND_PULL)
    difference, missing = np.empty(strip.shape, np.float32), np.empty(strip.shape, np.float32)
    for c in range(len(strip)):
        depth = max(visible(load(background, c), gains[c]), _LEAST_VISIBLE * gains[c])
        more = subtract(overlay, background, c) * load(trust, c) / depth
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
def _measure_strays(overlay: Overlay, even_background: Floats2, layout: Layout, strays: Floats) -> None:
    """The darkest stroke in the gaps and beyond the ends. An edge in the artwork has only one side."""
    strip = overlay.strip
    more, tall = np.empty(strip.shape, np.float32), np.zeros(strip.shape, np.float32)
    for c in range(len(strip)):
        # The followed background would have taken in much of an extra character.
        difference = subtract(overlay, even_background, c) / overlay.gains[c]
        store(more, c, difference * min(_STRAY_TRUST * load(overlay.trust, c), 1))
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
            strays[i] = max(strays[i], max((load(tall, c) - max(before, after)) * load(CELL_ROWS, 0)))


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


@step
def _measure_spots(
    differences: tuple[Floats2, Floats2], masses: Floats, columns: Ints, roughest: float, values: Floats2
) -> None:
    """Ink added to each character and lost from it. The card's roughness is allowed for, up to `roughest`."""
    added, lost = _soften(differences[0], columns), _soften(differences[1], columns)
    for i in range(len(columns)):
        values[ROW.roughness, i] = math.sqrt(dot(added[i], added[i], PATCH) / PATCH)
    roughness = median(values[ROW.roughness])
    values[ROW.roughness], allowance = roughness, _FLOOR_PER_ROUGHNESS * min(roughness, roughest)
    for i in range(len(columns)):
        values[ROW.added, i] = _spot(added[i], _ADDED_FLOOR + allowance, masses[i])
        values[ROW.lost, i] = _spot(lost[i], _LOST_FLOOR + allowance, masses[i])


@compiled
def measure_print(levels: Levels, classes: Ints, layout: Layout, glyphs: Glyphs, limits: Limits) -> Measured:
    """The measures of a strip that is said to show `classes`."""
    levels, classes = borrow((levels, classes))
    columns, values = layout.first_columns, np.zeros((MEASURE_COUNT, len(classes)), np.float32)
    shapes, amounts = adapt_shapes(levels.ink, classes, layout, glyphs)
    masses, inked, sharpness = weigh_shapes(shapes, classes, glyphs)
    overlay = Overlay(levels.strip, draw(shapes, classes, layout), levels.gains, glyphs.artwork, glyphs.trust)
    difference, missing = _compare(overlay, levels.background)

    _measure_strays(overlay, levels.even_background, layout, values[ROW.stray])
    _measure_spots((difference, missing), masses, columns, limits.roughness, values)
    for row in range(len(layout.row_starts) - 1):
        start, end = layout.row_starts[row], layout.row_starts[row + 1]
        values[ROW.streak, start:end] = _streak(difference, columns[start:end])
    apart, flat, squares = distances(shapes), difference.reshape(-1), TINY
    for i, k in enumerate(classes):
        patch = flat[columns[i] * STRIP_HEIGHT :]
        values[ROW.doubt, i] = _doubt(patch, shapes, apart[k], k, glyphs.unusual[i])
        inked[i] *= 1 + dot(shapes[k, 0, PATCH_START:], patch, PATCH) / (apart[k, k] + TINY)
        squares += apart[k, k]
    density, focus = measure_density(levels, inked, columns, limits, values), median(sharpness)

    ghost = _ghost(difference, overlay.drawn, columns) / squares
    more_ink = max(density.contrast - 1, -0.1)  # glare must not make up for a ghost
    skew, weight = np.float64(abs(amounts[DIAGONAL_BLUR])), np.float64(abs(amounts[STROKE_WEIGHT]))
    signs, smear = (np.float64(ghost), more_ink, np.float64(1 - focus), skew, weight), 1.0
    for k, sign in enumerate(signs):
        smear += _SMEAR_WEIGHTS[k] * sign
    values[ROW.ghost], values[ROW.smear] = ghost, smear
    return Measured(values, density, focus, signs)
