"""Blots and voids drawn into the held-out strips, to see how small a defect that must fail can measure."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from calibration.glyphs import OWN, cell_columns, mean_shapes
from calibration.held_out import Trial
from inspector.vision.grading.measures import Limits
from inspector.vision.print_model import CELL_TOP, CELL_WIDTH, STRIP_HEIGHT
from inspector.vision.reading.levels import fit_levels

_SPOTS = 240
_SHARE = 0.23  # of a character's ink. A quarter must fail, and on the line alignment takes in a little.
_RADII = np.linspace(0.3, 6, 40)[:, None, None]  # cell pixels
_EDGE = 0.3  # cell pixels, of the camera's blur
_PIXELS = np.moveaxis(np.indices((CELL_WIDTH, STRIP_HEIGHT)), 0, -1)
_CENTRES = (1, CELL_TOP + 1), (CELL_WIDTH - 2, STRIP_HEIGHT - CELL_TOP - 2)


def spoilt(trials: Sequence[Trial], limits: Limits) -> Iterator[NDArray[Any]]:
    """The measures of one character after another, each with a blot or a void."""
    random = np.random.default_rng(0)
    run = min(len(trials), _SPOTS // 2)  # of voids, and then of blots
    for turn, trial in enumerate(islice(cycle(trials), _SPOTS)):
        (_, _, layout, glyphs), at = trial.design, random.integers(len(trial.labels))
        shape, columns = np.clip(mean_shapes(glyphs)[trial.labels[at], OWN], 0, 1), cell_columns(layout)[at]
        discs = expit((_RADII - np.linalg.norm(_PIXELS - random.uniform(*_CENTRES), axis=-1)) / _EDGE)
        changes = discs * (turn // run % 2 - shape)
        change = changes[abs(abs(changes.sum(axis=(1, 2))) - _SHARE * shape.sum()).argmin()]
        strip = trial.levels.strip.copy()
        strip[columns] += trial.levels.gains[columns, None] * change
        levels = fit_levels(strip, trial.labels, layout, glyphs)
        yield trial._replace(levels=levels).measure(limits).values[:, at]
