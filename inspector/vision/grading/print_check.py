"""Checking the print: draw what was read, with this card's focus and stroke weight, and compare."""

import math
from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import MATCHED
from inspector.vision.grading.density import CELL_ROWS, Density, measure_density, middling
from inspector.vision.grading.measures import MEASURE_COUNT, ROW, Limits
from inspector.vision.grading.shapes import PATCH_START, adapt_shapes, distances, weigh_shapes
from inspector.vision.grading.whole_print import (
    USUAL_INK,
    Signs,
    measure_ghost,
    measure_streaks,
    misfit,
    patch_spread,
)
from inspector.vision.kernels.aligned import zero_columns
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import TINY, ZERO, clip, dot, floats, median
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
_BACKGROUND_PULL = 0.07  # of ink: a blot or a void must not pass for background
_LEAST_VISIBLE = 0.6  # of the ink's depth: what glare leaves of it is scaled up only so far
# A stroke, or a whole blurred character, stands out from one of these columns on each side.
_STROKE_REACHES = (3, 5, 7)
_STROKE_HEIGHT = 4
_STRAY_TRUST = 3  # a character stands out from artwork that would hide a blot
_FAINT_STROKE = 0.22
_UNLIKE, _LIKE = 0.45, 0.65  # correlations with a shape
_UNUSUAL_DOUBT = 0.2
_MOST_ERROR = 0.5  # of the squared distance between two shapes
_SOFTENED = 0.3  # the share of a squared error that smoothing leaves
_DRAGS = (-3, -2, 2, 3)  # cell pixels
_SHOWS_FOCUS, _OF_SMUDGE = 7, 0.45
_HALF_INK, _LEAST_TRAIL = 0.5, 0.3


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
    difference, missing = zero_columns(len(strip)), zero_columns(len(strip))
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
    patches = zero_columns(len(columns) * CELL_WIDTH).reshape(len(columns), PATCH)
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


@step
def _like_a_character(more: Floats2, stroke: int, matchers: Floats2) -> float:
    """From 0 to 1, for the cell around this column that is most like one."""
    flat, best = more.reshape(-1), 0.0
    for first in range(max(stroke - CELL_WIDTH + 1, 0), min(stroke, len(more) - CELL_WIDTH + 1)):
        patch, spread = flat[first * STRIP_HEIGHT :], patch_spread(more, first)
        for k in range(len(matchers)):
            best = max(best, float(dot(matchers[k], patch, PATCH) / spread))
    return min(max((best - _UNLIKE) / (_LIKE - _UNLIKE), 0.0), 1.0)


@step
def _measure_strays(
    overlay: Overlay, even_background: Floats2, layout: Layout, marks: tuple[Floats2, float], strays: Floats
) -> None:
    """The darkest stroke in the gaps and beyond the ends. An edge in the artwork has only one side."""
    strip, (matchers, other_marks) = overlay.strip, marks
    more, tall = zero_columns(len(strip)), zero_columns(len(strip))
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
            # A line that runs on above and below, such as the card's edge, is no character.
            through = max(float(min(more[c, 1], more[c, STRIP_HEIGHT - 2])), 0.0)
            beside = max(max(before, after), through)
            stroke = max((load(tall, c) - beside) * load(CELL_ROWS, 0))
            if stroke > max(strays[i], _FAINT_STROKE):
                # Beyond the next character's room, a mark is most likely a piece of other print.
                share = other_marks**3 if abs(layout.offsets[c]) > 1.5 * CELL_WIDTH else other_marks
                stroke *= share + (1 - share) * _like_a_character(more, c, matchers)
            strays[i] = max(strays[i], stroke)


@loop
def _doubt(difference: Floats, shapes: Floats3, apart: Floats, read: int, glyphs: Glyphs, i: int) -> float:
    """How far character `i`'s patch has gone from the shape read towards another: at 0.5 it is halfway.

    The shapes' own errors make them look further apart than their characters are.
    """
    own, worst = dot(shapes[read, 0, PATCH_START:], difference, PATCH), 0.0
    for k in range(len(shapes)):
        if k != read:
            errors = glyphs.errors[read] + glyphs.errors[k]
            believed = min(1.0, _MOST_ERROR * apart[k] / (errors + TINY))
            towards = (
                dot(shapes[k, 0, PATCH_START:], difference, PATCH) - own - believed * glyphs.errors[read]
            )
            unusual = glyphs.unusual[i, k] - glyphs.unusual[i, read]
            worst = max(worst, towards / (apart[k] - believed * errors) - _UNUSUAL_DOUBT * unusual)
    return worst


@loop
def _dragged(difference: Floats2, drawn: Floats2, first: int) -> float:
    """Along the row or across it, whichever shows more."""
    worst = 0.0
    for x, y in ((1, 0), (0, 1)):
        found, expected = reals(0), reals(0)
        for c in range(first, first + CELL_WIDTH):
            trail = reals(0)
            for far in _DRAGS:
                trail += max(load(drawn, (c + far * x, far * y)), 0) / len(_DRAGS)
            weight = trail * (1 - clip(load(drawn, c) / _HALF_INK, 0, 1))
            found, expected = found + weight * load(difference, c), expected + weight * trail
        worst = max(worst, sum(found) / (sum(expected) + _LEAST_TRAIL))
    return worst


@step
def _measure_dragged(
    difference: Floats2, drawn: Floats2, read: tuple[Ints, Layout, Glyphs], values: Floats2
) -> None:
    """The background takes in part of a smear, and on a short print so does the drawing's focus."""
    classes, layout, glyphs = read
    if len(classes) < _SHOWS_FOCUS:
        more, share = draw(glyphs.shapes, classes, layout), np.float32(1.5 / len(classes))
        for c in range(len(more)):
            store(more, c, load(difference, c) + share * (load(drawn, c) - load(more, c)))
        difference = more
    for i, first in enumerate(layout.first_columns):
        values[ROW.dragged, i] = _dragged(difference, drawn, first) + _OF_SMUDGE * values[ROW.smudge, i]


@step
def _measure_spots(
    differences: tuple[Floats2, Floats2], shapes: _Taught, columns: Ints, roughest: float, values: Floats2
) -> None:
    """Ink added to each character and lost from it. The card's roughness is allowed for, up to `roughest`."""
    added, lost = _soften(differences[0], columns), _soften(differences[1], columns)
    for i in range(len(columns)):
        values[ROW.roughness, i] = math.sqrt(dot(added[i], added[i], PATCH) / PATCH)
    roughness = middling(values[ROW.roughness])
    values[ROW.roughness] = roughness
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

    _measure_strays(
        overlay, levels.even_background, layout, (glyphs.matchers, limits.other_marks), values[ROW.stray]
    )
    errors = floats(len(classes))
    for i, k in enumerate(classes):
        errors[i] = glyphs.errors[k]
    _measure_spots((difference, missing), _Taught(masses, errors), columns, limits.roughness, values)
    measure_streaks(difference, layout, values[ROW.streak])
    apart, flat, squares = distances(shapes), difference.reshape(-1), TINY
    for i, k in enumerate(classes):
        patch = flat[columns[i] * STRIP_HEIGHT :]
        values[ROW.doubt, i] = _doubt(patch, shapes, apart[k], k, glyphs, i)
        for rival in range(glyphs.rivals.shape[1]):
            values[ROW.untaught, i] = max(values[ROW.untaught, i], dot(glyphs.rivals[k, rival], patch, PATCH))
        inked[i] *= 1 + dot(shapes[k, 0, PATCH_START:], patch, PATCH) / (apart[k, k] + TINY)
        squares += apart[k, k]
    _measure_misshapen(difference, classes, columns, apart, errors, values[ROW.misshapen])
    density, focus = (
        measure_density(levels, inked, glyphs.strengths, columns, limits, values),
        median(sharpness),
    )
    _measure_dragged(difference, overlay.drawn, (classes, layout, glyphs), values)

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
