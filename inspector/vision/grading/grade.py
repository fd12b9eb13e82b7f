"""Holding the measures against the model's limits."""

from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.grading.print_check import (
    ADDED,
    BOLD,
    CONTRAST,
    DEPTH,
    DOUBT,
    FOCUS,
    GHOST,
    GLARE,
    HIDDEN,
    LOST,
    SKEW,
    SMUDGE,
    STRAY,
    STREAK,
)
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.maths import median, quantile
from inspector.vision.print_model import ALONG_X, CELL_WIDTH, DOWN_X, INK_HEIGHT, Layout, Limits, X

# What is wrong with the number, as bits.
IN_DOUBT, BLOT, VOID, STRAY_INK, STREAKED, GHOSTED, FAINT, DAZZLED, CUT_OFF, CROWDED, ALONE = (
    1 << bit for bit in range(11)
)

MAX_DOUBT = 0.4  # of the way from the shape read to another
_OTHER_CHARACTER = 0.75  # doubt from which the difference is another character's shape, not damage
_MISSING_FIT = 0.5  # a character that correlates less with every shape is not there
_MOST_HIDDEN = 0.35  # of the ink's depth; with more of it beyond the camera's range, a void would not show
_WASHED_OUT = 0.25  # of the number's area: with so much of it saturated, glare is why the print looks faint
_UNGLARED = 0.85  # glare is local, so the contrast that this share of the characters stay under is free of it
_BRIGHT = 0.9  # of the depth: strong light must not make up for faint ink
_PALED_BY_GLARE = 0.5  # a character looks this much paler for the share of it that is saturated
_WELL_PRINTED = 0.7  # quantile of a card's characters, so that half of them may be pale


@loop
def _mark(measure: float, limit: float) -> float:
    """1 for a measure of zero and 0.5 at the limit."""
    return 1 / (1 + (max(measure, 0.0) / limit) ** 2) if measure == measure else 0.0


@compiled
def clearance(poses: Floats2, layout: Layout, height: int, width: int) -> float:
    """Cell pixels between the rows' ends and the frame's edge; below zero if a character is cut."""
    least = np.inf
    for row in range(len(layout.row_starts) - 1):
        for i, outwards in ((layout.row_starts[row], -1), (layout.row_starts[row + 1] - 1, 1)):
            for axis, size in enumerate((width, height)):
                along = outwards * poses[i, ALONG_X + axis]
                half_height = abs(poses[i, DOWN_X + axis]) * INK_HEIGHT / 2
                for room, rate in (
                    (poses[i, X + axis] + 0.5, -along),
                    (size - 0.5 - poses[i, X + axis], along),
                ):
                    if room < half_height:
                        return -CELL_WIDTH / 2
                    if rate > 0:
                        least = min(least, (room - half_height) / rate - CELL_WIDTH / 2)
    return least


class Overall(NamedTuple):
    """The print of the whole number. Each is 1 for usual print."""

    depth: float
    contrast: float
    focus: float
    least_ink: float
    most_ink: float
    smear: float


@compiled
def overall(measures: Floats2, usual_depth: float, usual_contrast: float) -> Overall:
    """Dim light lowers only the depth, and glare only the contrast. Ink changes both."""
    depth, focus = median(measures[DEPTH]) / usual_depth, median(measures[FOCUS])
    contrast = quantile(measures[CONTRAST], _UNGLARED) / usual_contrast
    # Alignment and blur explain most of a near ghost, so no sign of it is enough alone.
    # The weights are a logistic regression's, on simulated cards of twelve typefaces.
    ghost, skew, bold = measures[GHOST, 0], measures[SKEW, 0], measures[BOLD, 0]
    more_ink = max(contrast - 1, -0.1)  # glare must not make up for a ghost
    smear = 1 + 12.5 * ghost + 0.5 * more_ink + 1.35 * (1 - focus) + 1.1 * skew + 2.3 * abs(bold)
    return Overall(depth, contrast, focus, min(depth, contrast), max(_BRIGHT * depth, contrast), smear)


@compiled
def unevenness(measures: Floats2) -> Floats2:
    """How much paler each character is than the card's well-printed ones, and darker than its median."""
    depths, contrasts = measures[DEPTH], measures[CONTRAST]
    full_depth, full_contrast = quantile(depths, _WELL_PRINTED), quantile(contrasts, _WELL_PRINTED)
    middling_depth, middling_contrast = median(depths), median(contrasts)
    uneven = np.empty((2, len(depths)), np.float32)
    for i in range(len(depths)):
        uneven[0, i] = 1 / max(depths[i] / full_depth, contrasts[i] / full_contrast, 1e-3) - 1
        uneven[0, i] -= _PALED_BY_GLARE * measures[GLARE, i]
        uneven[1, i] = min(depths[i] / middling_depth, contrasts[i] / middling_contrast) - 1
    return uneven


@step
def grade(measures: Floats2, fits: Floats, limits: Limits) -> tuple[Floats2, int, float, float, float]:
    """Each character's confidence and quality, the faults found, and the focus, contrast and glare."""
    count, print_ = len(fits), overall(measures, limits.usual_depth, limits.usual_contrast)
    scores, uneven = np.empty((2, count), np.float32), unevenness(measures)
    density = _mark(1 - print_.most_ink, 1 - limits.faintest)
    single = min(
        _mark(measures[GHOST, 0], limits.ghost),
        _mark(print_.smear - 1, limits.smear - 1),
        _mark(print_.least_ink - 1, limits.heaviest - 1),
    )
    faults, glare = GHOSTED * (single < 0.5) | FAINT * (density < 0.5), 0.0
    for i in range(count):
        certainty, visible = _mark(measures[DOUBT, i], MAX_DOUBT), _mark(measures[HIDDEN, i], _MOST_HIDDEN)
        added, lost = _mark(measures[ADDED, i], limits.added), _mark(measures[LOST, i], limits.lost)
        stray, streak = _mark(measures[STRAY, i], limits.stray), _mark(measures[STREAK, i], limits.streak)
        fade = _mark(uneven[0, i], limits.paler)
        heavy = min(_mark(uneven[1, i], limits.darker), _mark(measures[SMUDGE, i], limits.smudge))
        scores[0, i] = min(certainty, visible, added, lost)
        scores[1, i] = min(added, lost, stray, streak, fade, heavy, single, density)
        faults |= STRAY_INK * (stray < 0.5) | STREAKED * (streak < 0.5) | DAZZLED * (visible < 0.5)
        if fits[i] > _MISSING_FIT and measures[DOUBT, i] < _OTHER_CHARACTER:
            faults |= BLOT * (min(added, heavy) < 0.5) | VOID * (min(lost, fade) < 0.5)
        faults |= IN_DOUBT * (min(scores[0, i], fade, heavy) < 0.5)
        glare += measures[GLARE, i] / count
    faults |= DAZZLED * (faults & FAINT > 0 and glare > _WASHED_OUT)
    return scores, faults, print_.focus, print_.contrast, glare
