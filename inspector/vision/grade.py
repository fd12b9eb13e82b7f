"""Holding the measures against the model's limits."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.compiled import compiled
from inspector.vision.maths import median
from inspector.vision.model import ALONG_X, CELL_WIDTH, DOWN_X, INK_HEIGHT, Floats, Floats2, Layout, Limits, X
from inspector.vision.print_check import (
    ADDED,
    CONTRAST,
    DEPTH,
    DOUBT,
    FOCUS,
    GHOST,
    GLARE,
    LOST,
    STRAY,
    STREAK,
)

# What is wrong with the number, as bits.
IN_DOUBT, BLOT, VOID, STRAY_INK, STREAKED, GHOSTED, FAINT, CUT_OFF, CROWDED, ALONE = (
    1 << bit for bit in range(10)
)

MAX_DOUBT = 0.45  # of the way from the shape read to another
_OTHER_CHARACTER = 0.75  # doubt from which the difference is another character's shape, not damage
_MISSING_FIT = 0.5  # a character that correlates less with every shape is not there
_SMOOTH = 0.018  # the middling character's ink added or lost, in clean print
_ROUGH_TAIL = 1.2  # what is in the middling character beyond that shows this much larger in the worst
_GHOST_WEIGHT = 10
_LOCAL_FADE = 0.62  # glare may take one stretch of the number this far below the limit for all of it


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


@compiled
def roughness(measures: Floats2) -> float:
    """How far noise or coarse print has raised the ink added and lost in all characters alike."""
    return max(_ROUGH_TAIL * ((median(measures[ADDED]) + median(measures[LOST])) / 2 - _SMOOTH), 0.0)


@compiled
def smear(measures: Floats2, usual_contrast: float) -> float:
    """Alignment and blur explain most of a near ghost, so none of its three signs is enough alone."""
    ink = median(measures[CONTRAST]) / usual_contrast
    return float(ink / max(median(measures[FOCUS]), 1e-3) + _GHOST_WEIGHT * measures[GHOST, 0])


@step
def grade(measures: Floats2, fits: Floats, limits: Limits) -> tuple[Floats2, int, float, float, float]:
    """Each character's confidence and quality, the faults found, and the focus, contrast and glare."""
    count = len(fits)
    marks = np.empty((2, count), np.float32)
    # Dim light lowers only the depth, and glare only the contrast. Ink changes both.
    depth, contrast = (
        median(measures[DEPTH]) / limits.usual_depth,
        median(measures[CONTRAST]) / limits.usual_contrast,
    )
    density = _mark(1 - max(depth, contrast), 1 - limits.faintest)
    single = min(
        _mark(measures[GHOST, 0], limits.ghost),
        _mark(smear(measures, limits.usual_contrast) - 1, limits.smear - 1),
        _mark(min(depth, contrast) - 1, limits.heaviest - 1),
    )
    faults = GHOSTED * (single < 0.5) | FAINT * (density < 0.5)
    allowance = min(roughness(measures), limits.roughness)
    glare = 0.0
    for i in range(count):
        certainty = _mark(measures[DOUBT, i], MAX_DOUBT)
        added = _mark(measures[ADDED, i], limits.added + allowance)
        lost = _mark(measures[LOST, i], limits.lost + allowance)
        stray, streak = _mark(measures[STRAY, i], limits.stray), _mark(measures[STREAK, i], limits.streak)
        ink = max(measures[DEPTH, i] / limits.usual_depth, measures[CONTRAST, i] / limits.usual_contrast)
        fade = _mark(1 - ink, 1 - _LOCAL_FADE * limits.faintest)
        marks[0, i] = min(certainty, added, lost)
        marks[1, i] = min(added, lost, stray, streak, fade, single, density)
        faults |= STRAY_INK * (stray < 0.5) | STREAKED * (streak < 0.5) | IN_DOUBT * (marks[0, i] < 0.5)
        if fits[i] > _MISSING_FIT and measures[DOUBT, i] < _OTHER_CHARACTER:
            faults |= BLOT * (added < 0.5) | VOID * (lost < 0.5) | FAINT * (fade < 0.5)
        faults |= IN_DOUBT * (fade < 0.5)
        glare += measures[GLARE, i] / count
    return marks, faults, median(measures[FOCUS]), contrast, glare
