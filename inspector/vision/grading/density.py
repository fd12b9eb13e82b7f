"""How dark the print is: as a whole, from character to character, and behind each."""

from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.grading.measures import ROW, Limits
from inspector.vision.kernels.arrays import Floats, Floats2, Ints
from inspector.vision.kernels.lanes import load, reals
from inspector.vision.kernels.maths import clip, floats, median, quantile
from inspector.vision.print_model import CELL_HEIGHT, CELL_TOP, CELL_WIDTH, PATCH, STRIP_HEIGHT
from inspector.vision.reading.background import visible
from inspector.vision.reading.levels import Levels

CELL_ROWS = np.pad(np.ones(CELL_HEIGHT + 1, np.float32), (CELL_TOP, CELL_TOP - 1))
_SMUDGE_REACH = 11  # columns
_BLACK = 16  # grey levels; a background is taken to be at least this bright
_SATURATED = 250
_UNGLARED = 0.85  # glare is local, so the contrast that this share of the characters stay under is free of it
_BRIGHT = 0.9  # of the depth: strong light must not make up for faint ink
_PALED_BY_GLARE = 0.5  # a character looks this much paler for the share of it that is saturated
_WELL_PRINTED = 0.7  # quantile of a card's characters, so that half of them may be pale


class Density(NamedTuple):
    """Dim light lowers only the depth, and glare only the contrast. Ink changes both."""

    depth: float  # of the whole print; 1 is usual
    contrast: float
    glare: Floats  # the share of each character's area in which the camera is saturated


@loop
def middling(values: Floats) -> float:
    """The median. Of two characters the one with more may be at fault, and must not be the standard."""
    return float(min(values[0], values[1])) if len(values) == 2 else median(values)


@loop
def _smudge(levels: Levels, first: int) -> float:
    """How much darker the background is in a character than on both sides. An edge has only one."""
    background, last, darker = levels.background, len(levels.background) - 1, reals(0)
    for c in (first + 2, first + CELL_WIDTH - 2):
        sides = max(
            load(background, max(c - _SMUDGE_REACH, 0)), load(background, min(c + _SMUDGE_REACH, last))
        )
        darker = max(darker, (load(background, c) - sides) * load(CELL_ROWS, 0))
    return float(max(darker) / levels.gains[first])


@loop
def _light(levels: Levels, first: int) -> tuple[float, float, float, float]:
    """A character's gain, its background's level, and the shares of its depth and area lost to glare."""
    middle, saturated = first + CELL_WIDTH // 2, reals(0)
    for c in range(first, first + CELL_WIDTH):
        saturated += clip(abs(load(levels.strip, c)) - (_SATURATED - 1), 0, 1)
    gain, background = levels.gains[middle], load(levels.background, middle)
    hidden = 1 - sum(visible(background, gain)) / STRIP_HEIGHT / gain
    return gain, max(abs(sum(background)) / STRIP_HEIGHT, _BLACK), hidden, sum(saturated) / PATCH


@loop
def _measure_unevenness(depths: Floats, contrasts: Floats, glare: Floats, values: Floats2) -> None:
    """How much paler each character is than the card's well-printed ones, and darker than its median."""
    full_depth, full_contrast = quantile(depths, _WELL_PRINTED), quantile(contrasts, _WELL_PRINTED)
    middling_depth, middling_contrast = middling(depths), middling(contrasts)
    for i in range(len(depths)):
        paler = 1 / max(depths[i] / full_depth, contrasts[i] / full_contrast, 1e-3) - 1
        values[ROW.paler, i] = paler - _PALED_BY_GLARE * glare[i]
        values[ROW.darker, i] = min(depths[i] / middling_depth, contrasts[i] / middling_contrast) - 1


@step
def measure_density(
    levels: Levels, inked: Floats, strengths: Floats, columns: Ints, limits: Limits, values: Floats2
) -> Density:
    """`inked` is each character's share of the ink that the levels give it."""
    depths, contrasts, glare = floats(len(columns)), floats(len(columns)), floats(len(columns))
    for i, first in enumerate(columns):
        gain, brightness, values[ROW.hidden, i], glare[i] = _light(levels, first)
        depths[i] = gain * inked[i] / strengths[i]
        contrasts[i], values[ROW.smudge, i] = depths[i] / brightness, _smudge(levels, first)
    _measure_unevenness(depths, contrasts, glare, values)
    depth = median(depths) / limits.usual_depth
    contrast = quantile(contrasts, _UNGLARED) / limits.usual_contrast
    values[ROW.faintest], values[ROW.heaviest] = max(_BRIGHT * depth, contrast), min(depth, contrast)
    return Density(depth, contrast, glare)
