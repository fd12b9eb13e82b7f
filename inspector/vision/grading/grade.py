"""From a print that has been found to its grades: read it, measure it, and hold that against the limits."""

from typing import NamedTuple

import numpy as np

from inspector.jit import loop
from inspector.vision.finding.detection import Detection
from inspector.vision.grading.measures import CONFIDENCE, DAMAGE, MEASURES, QUALITY, ROW, Limits
from inspector.vision.grading.print_check import measure_print
from inspector.vision.kernels.arrays import Floats, Floats2, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.print_model import (
    ALONG_X,
    CELL_WIDTH,
    DOWN_X,
    INK_HEIGHT,
    EitherClassifier,
    Glyphs,
    Layout,
    X,
)
from inspector.vision.reading.classify import classify, cut_cells
from inspector.vision.reading.levels import fit_levels
from inspector.vision.reason import Reason

_DOES = np.array([measure.does for measure in MEASURES.values()])
_IDEALS = np.array([measure.ideal for measure in MEASURES.values()], np.float64)
_OTHER_CHARACTER = 0.75  # doubt from which the difference is another character's shape, not damage
_MISSING_FIT = 0.5  # a character that correlates less with every shape is not there
_LINE_OF_A_GHOST = 1.4  # a copy that is shifted down leaves a streak too, of up to this times its trace
_LEAST_STEP = 0.5  # from a cell to the next, as a share of their mean width
_WASHED_OUT = 0.25  # of the number's area: with so much of it saturated, glare is why the print looks faint


class Grades(NamedTuple):
    classes: Ints
    scores: Floats2  # each character's confidence and quality, which fail under 0.5
    faults: int  # a bit for each measure that is beyond its limit, by its row
    focus: float
    contrast: float
    glare: float


@loop
def _score(share: float) -> float:
    """1 for perfect print, and 0.5 for a measure that has used the whole of its limit."""
    return 1 / (1 + max(share, 0.0) ** 2) if share == share else 0.0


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
def grade(values: Floats2, fits: Floats, limits: Limits) -> tuple[Floats2, int]:
    """Each character's confidence and quality, and the faults found."""
    scores, faults = np.ones((2, len(fits)), np.float32), 0
    for row, does in enumerate(_DOES):
        if not does & (CONFIDENCE | QUALITY):
            continue
        ideal, scale = _IDEALS[row], 1 / (limits[row] - _IDEALS[row])
        for i, fit in enumerate(fits):
            score = _score((values[row, i] - ideal) * scale)
            scores[0, i] = min(scores[0, i], score if does & CONFIDENCE else 1.0)
            scores[1, i] = min(scores[1, i], score if does & QUALITY else 1.0)
            if score < 0.5:
                recognisable = fit > _MISSING_FIT and values[ROW.doubt, i] < _OTHER_CHARACTER
                faults |= 1 << (row if recognisable or not does & DAMAGE else ROW.doubt)
    return scores, faults


@loop
def _doubt_overlapping(poses: Floats2, layout: Layout, doubts: Floats) -> None:
    """Where a character is missing, its cell may have moved on to its neighbour."""
    for row in range(len(layout.row_starts) - 1):
        for i in range(layout.row_starts[row] + 1, layout.row_starts[row + 1]):
            ahead, room = 0.0, 0.0
            for axis in range(2):
                step = layout.widths[i] * poses[i, ALONG_X + axis]
                step += layout.widths[i - 1] * poses[i - 1, ALONG_X + axis]
                ahead += (poses[i, X + axis] - poses[i - 1, X + axis]) * step
                room += CELL_WIDTH / 2 * step * step
            if ahead < _LEAST_STEP * room:
                doubts[i] = max(doubts[i], 1.0)


@compiled
def examine(
    detection: Detection, layout: Layout, glyphs: Glyphs, classifiers: EitherClassifier, limits: Limits
) -> Grades:
    """Read a print that has been found, and check it."""
    levels = fit_levels(detection.strip, detection.shapes, layout, glyphs)
    classes = classify(cut_cells(levels.ink, layout.first_columns), classifiers, glyphs.unusual)
    measured = measure_print(levels, classes, layout, glyphs, limits)
    _doubt_overlapping(detection.poses, layout, measured.values[ROW.doubt])
    scores, faults = grade(measured.values, detection.fits, limits)
    if (
        measured.values[ROW.streak].max() < _LINE_OF_A_GHOST * measured.signs.ghost
        and faults >> ROW.smear & 1
    ):
        faults &= ~(1 << ROW.streak)
    glare = np.float64(measured.density.glare.mean())
    if faults >> ROW.faintest & 1 and glare > _WASHED_OUT:
        faults |= 1 << ROW.hidden
    return Grades(classes, scores, faults, measured.focus, measured.density.contrast, glare)


def explain(faults: int) -> tuple[Reason, str]:
    """The reason and message of the first fault."""
    for row, measure in enumerate(MEASURES.values()):
        if faults >> row & 1:
            return Reason.PRINT_DEFECT if measure.does & QUALITY else Reason.UNREADABLE, measure.message
    return Reason.OK, ""
