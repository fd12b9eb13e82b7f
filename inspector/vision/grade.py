"""Holding the measures against the model's limits."""

import numpy as np

from inspector.jit import step
from inspector.vision.compiled import compiled
from inspector.vision.maths import median
from inspector.vision.model import ALONG_X, CELL_WIDTH, DOWN_X, INK_HEIGHT, Floats, Floats2, Layout, Limits, X
from inspector.vision.print_check import ADDED, CONTRAST, DOUBT, FOCUS, GLARE, LOST, ROUGHNESS, STRAY

# What is wrong with the number, as bits.
IN_DOUBT, BLOT, VOID, STRAY_INK, ROUGH, FAINT, CUT_OFF, CROWDED = (1 << bit for bit in range(8))

MAX_DOUBT = 0.4  # of the way from the shape read to another
_OTHER_CHARACTER = 0.75  # doubt from which the difference is another character's shape, not damage
_MISSING_FIT = 0.5  # a character that correlates less with every shape is not there
_LOCAL_FADE = 0.7  # glare may take one stretch of the number this far below the limit for all of it


@step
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
def grade(measures: Floats2, fits: Floats, limits: Limits) -> tuple[Floats2, int, float, float, float]:
    """Each character's confidence and quality, the faults found, and the focus, contrast and glare."""
    count = len(fits)
    marks = np.empty((2, count), np.float32)
    contrast, roughness = median(measures[CONTRAST]), median(measures[ROUGHNESS])
    evenness, density = _mark(roughness, limits.roughness), _mark(limits.min_contrast, max(contrast, 1e-6))
    faults = ROUGH * (evenness < 0.5) | FAINT * (density < 0.5)
    glare = 0.0
    for i in range(count):
        certainty = _mark(measures[DOUBT, i], MAX_DOUBT)
        added, lost = _mark(measures[ADDED, i], limits.added), _mark(measures[LOST, i], limits.lost)
        stray = _mark(measures[STRAY, i], limits.stray)
        fade = _mark(_LOCAL_FADE * limits.min_contrast, max(measures[CONTRAST, i], 1e-6))
        faults |= (
            STRAY_INK * (stray < 0.5) | FAINT * (fade < 0.5) | IN_DOUBT * (min(certainty, added, lost) < 0.5)
        )
        if measures[DOUBT, i] < _OTHER_CHARACTER and fits[i] > _MISSING_FIT:
            faults |= BLOT * (added < 0.5) | VOID * (lost < 0.5)
        marks[0, i] = min(certainty, added, lost)
        marks[1, i] = min(added, lost, stray, fade, evenness, density)
        glare += measures[GLARE, i] / count
    return marks, faults, median(measures[FOCUS]), contrast / limits.usual_contrast, glare
