"""Spotting characters along a line, by how much each place looks like any taught shape."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import best_shape
from inspector.vision.finding.pattern import Pattern
from inspector.vision.finding.pose import Pose, moved
from inspector.vision.finding.sampler import sample
from inspector.vision.kernels.arrays import Floats, Floats2, GreyImage
from inspector.vision.kernels.maths import floats
from inspector.vision.print_model import CELL_WIDTH, STRIP_HEIGHT


@loop
def _match_columns(band: Floats, matchers: Floats2, unusual: Floats, fits: Floats) -> None:
    for c in range(len(fits)):
        fits[c] = best_shape(band[c * STRIP_HEIGHT :], matchers, unusual)[1]


@step
def fits_along(frame: GreyImage, start: Pose, count: int, pattern: Pattern) -> Floats:
    """The best shape's correlation for a cell centred at `start`, and at each next cell pixel along."""
    columns = np.empty((1, count + CELL_WIDTH - 1, 4), np.float32)
    for c, column in enumerate(columns[0]):
        pose = moved(start, c - (CELL_WIDTH - 1) / 2, 0.0)
        column[0], column[1], column[2], column[3] = pose.x, pose.y, pose.down_x, pose.down_y
    band = sample(frame, columns, pattern.search.polarity, math.hypot(start.down_x, start.down_y))
    fits, matchers = floats(count), pattern.glyphs.matchers
    _match_columns(band.reshape(-1), matchers, floats(len(matchers)), fits)
    return fits
