"""Checking the print: draw what was read, with this card's focus and stroke weight, and compare."""

import math
from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import MATCHED
from inspector.vision.grading.density import Density, measure_density, middling
from inspector.vision.grading.dragging import measure_dragged
from inspector.vision.grading.measures import MEASURE_COUNT, ROW, Limits
from inspector.vision.grading.shapes import PATCH_START, adapt_shapes, distances, weigh_shapes
from inspector.vision.grading.strays import measure_strays
from inspector.vision.grading.whole_print import (
    USUAL_INK,
    Signs,
    measure_ghost,
    measure_streaks,
    misfit,
)
from inspector.vision.kernels.aligned import empty_columns
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import TINY, ZERO, dot, floats, median
from inspector.vision.print_model import (
    CELL_WIDTH,
    CORE,
    DIAGONAL_BLUR,
    HAZE,
    PATCH,
    STRIP_HEIGHT,
    STROKE_WEIGHT,
    Glyphs,
    Layout,
)
from inspector.vision.reading.background import Overlay, cover, follow_background, subtract, visible
from inspector.vision.reading.levels import Levels, draw

# A defect is dark and local, and what artwork and noise leave is pale and wide. So only a difference beyond
# this much ink counts, and beyond so many times the card's own roughness on top.
_ADDED_FLOOR, _LOST_FLOOR, _FLOOR_PER_ROUGHNESS = 0.1, 0.06, 2.0
_FLOOR_PER_DIFFERENCE = 1.5  # times the middling character's squared difference
_QUIET = 0.03  # of ink: a character with less roughness is far from any blot or void
_BACKGROUND_PULL = 0.07  # of ink: a blot or a void must not pass for background
_LEAST_VISIBLE = 0.6  # of the ink's depth: what glare leaves of it is scaled up only so far
_UNUSUAL_DOUBT = 0.2
_MOST_ERROR = 0.5  # of the squared distance between two shapes
_SOFTENED = 0.3  # the share of a squared error that smoothing leaves


class _Taught(NamedTuple):
    """Of each character's shape."""

    masses: Floats
    errors: Floats


class Measured(NamedTuple):
    values: Floats2  # (measures, characters), in the rows that `ROW` names
    density: Density
    focus: float  # the strokes' sharpness; 1 is as taught
    signs: Signs
    difference: Floats2  # the strip less its drawing, in ink


@step
def _compare(overlay: Overlay, rough_background: Floats2) -> tuple[Floats2, Floats2]:
    """The strip less the drawing, in ink, and the ink that is lacking where the drawing has some."""
    strip, drawn, gains, _, trust = overlay
    background = follow_background(overlay, rough_background, _BACKGROUND_PULL)
    difference, missing = empty_columns(len(strip)), empty_columns(len(strip))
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
    patches = empty_columns(len(columns) * CELL_WIDTH).reshape(len(columns), PATCH)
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
    return math.sqrt(sum(beyond) / math.sqrt(mass * USUAL_INK))


@loop
def _doubt(difference: Floats, keys: Floats3, apart: Floats, read: int, glyphs: Glyphs, i: int) -> float:
    """How far character `i`'s patch has gone from the shape read towards another: at 0.5 it is halfway.

    The shapes' own errors make them look further apart than their characters are.
    """
    own, worst = dot(keys[read, 0, PATCH_START:], difference, PATCH), 0.0
    for k in range(len(keys)):
        if k != read:
            errors = glyphs.errors[read] + glyphs.errors[k]
            believed = min(1.0, _MOST_ERROR * apart[k] / (errors + TINY))
            towards = dot(keys[k, 0, PATCH_START:], difference, PATCH) - own - believed * glyphs.errors[read]
            unusual = glyphs.unusual[i, k] - glyphs.unusual[i, read]
            worst = max(worst, towards / (apart[k] - believed * errors) - _UNUSUAL_DOUBT * unusual)
    return worst


@loop
def _furthest(probes: Floats3, read: int, difference: Floats) -> float:
    most = 0.0
    for probe in range(probes.shape[1]):
        most = max(most, float(dot(probes[read, probe], difference, PATCH)))
    return most


@step
def _measure_spots(
    differences: tuple[Floats2, Floats2], shapes: _Taught, columns: Ints, roughest: float, values: Floats2
) -> None:
    """Ink added to each character and lost from it. The card's roughness is allowed for, up to `roughest`."""
    added, lost = _soften(differences[0], columns), _soften(differences[1], columns)
    for i in range(len(columns)):
        values[ROW.roughness, i] = math.sqrt(dot(added[i], added[i], PATCH) / PATCH)
    roughness = middling(values[ROW.roughness])
    for i, (mass, error) in enumerate(zip(shapes.masses, shapes.errors)):  # noqa: B905
        allowance = _FLOOR_PER_ROUGHNESS * math.sqrt(
            min(roughness, roughest) ** 2 + _SOFTENED * error / PATCH
        )
        values[ROW.added, i] = _spot(added[i], _ADDED_FLOOR + allowance, mass)
        values[ROW.lost, i] = _spot(lost[i], _LOST_FLOOR + allowance, mass)


@step
def _measure_misshapen(
    difference: Floats2, classes: Ints, columns: Ints, apart: Floats2, errors: Floats, sizes: Floats
) -> None:
    usual = ZERO
    for k in range(len(apart)):
        usual += apart[k, k] / np.float32(len(apart))
    for i, first in enumerate(columns):
        squares = reals(0)
        for c in range(first, first + CELL_WIDTH):
            squares += load(difference, c) * load(difference, c)
        sizes[i] = sum(squares * load(MATCHED, 0)) - errors[i]
    floor = _FLOOR_PER_DIFFERENCE * max(middling(sizes), 0.0)
    for i, k in enumerate(classes):
        sizes[i] = math.sqrt(max(sizes[i] - floor, 0.0) / math.sqrt(apart[k, k] * usual))


@compiled
def measure_print(levels: Levels, classes: Ints, layout: Layout, glyphs: Glyphs, limits: Limits) -> Measured:
    """The measures of a strip that is said to show `classes`."""
    columns, values = layout.first_columns, np.zeros((MEASURE_COUNT, len(classes)), np.float32)
    shapes, amounts = adapt_shapes(levels.ink, classes, layout, glyphs)
    masses, inked, sharpness = weigh_shapes(shapes, classes, glyphs)
    overlay = Overlay(levels.strip, draw(shapes, classes, layout), levels.gains, glyphs.artwork, glyphs.trust)
    difference, missing = _compare(overlay, levels.background)

    measure_strays(
        overlay, levels.even_background, layout, (glyphs.matchers, limits.other_marks), values[ROW.stray]
    )
    errors = floats(len(classes))
    for i, k in enumerate(classes):
        errors[i] = glyphs.errors[k]
    _measure_spots((difference, missing), _Taught(masses, errors), columns, limits.roughness, values)
    measure_streaks(difference, layout, values[ROW.streak])
    keys = glyphs.keys if len(glyphs.keys) else shapes
    apart, flat, squares = distances(shapes, keys), difference.reshape(-1), TINY
    for i, k in enumerate(classes):
        patch = flat[columns[i] * STRIP_HEIGHT :]
        values[ROW.doubt, i] = _doubt(patch, keys, apart[k], k, glyphs, i)
        values[ROW.untaught, i] = _furthest(glyphs.rivals, k, patch)
        if values[ROW.roughness, i] > _QUIET:
            values[ROW.blot, i] = _furthest(glyphs.blots, k, patch)
            values[ROW.void, i] = _furthest(glyphs.voids, k, patch)
        inked[i] *= 1 + dot(shapes[k, 0, PATCH_START:], patch, PATCH) / (apart[k, k] + TINY)
        squares += apart[k, k]
    values[ROW.roughness] = middling(values[ROW.roughness])
    _measure_misshapen(difference, classes, columns, apart, errors, values[ROW.misshapen])
    density, focus = (
        measure_density(levels, inked, glyphs.strengths, columns, limits, values),
        median(sharpness),
    )
    measure_dragged(difference, overlay.drawn, (classes, layout, glyphs), values)

    signs = Signs(
        ghost=np.float64(measure_ghost(difference, overlay.drawn, columns) / squares),
        more_ink=max(density.contrast - 1, -0.1),  # glare must not make up for a ghost
        softness=np.float64(1 - focus),
        skew=np.float64(abs(amounts[DIAGONAL_BLUR])),
        other_weight=np.float64(abs(amounts[STROKE_WEIGHT])),
        weight=np.float64(amounts[STROKE_WEIGHT]),
        haze=np.float64(amounts[HAZE]),
        core=np.float64(amounts[CORE]),
        misfit=np.float64(misfit(levels.ink, classes, columns, glyphs.matchers)),
        roughness=np.float64(values[ROW.roughness, 0]),
    )
    smear = 1.0
    for k, sign in enumerate(signs):
        smear += glyphs.smear_weights[k] * sign
    values[ROW.ghost], values[ROW.smear] = signs.ghost, smear
    return Measured(values, density, focus, signs, difference)
