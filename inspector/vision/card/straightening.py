"""An upright picture of a part of the card."""

import math

import numpy as np

from inspector.vision.card.design import CardPose
from inspector.vision.card.places import project
from inspector.vision.finding.sampler import MIN_SIDE_PX, sample
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import FLOATS


@compiled
def straighten(frame: Frame, matrix: CardPose, columns: int, rows: int) -> GreyImage:
    """`matrix` takes the picture's pixels to the frame. Beyond the frame its edge repeats."""
    runs, picture = -(-columns // FLOATS), np.zeros((rows, columns), np.uint8)
    if min(frame.shape) < MIN_SIDE_PX:
        return picture
    # Over the few pixels of one run, perspective does not show.
    taps = np.empty((1, rows * runs, 4), np.float32)
    for y in range(rows):
        left, top = project(matrix, -0.5, float(y))
        for run in range(runs):
            (right, bottom), own = (
                project(matrix, (run + 1) * FLOATS - 0.5, float(y)),
                taps[0, y * runs + run],
            )
            own[0], own[1] = (left + right) / 2, (top + bottom) / 2
            own[2], own[3], left, top = (right - left) / FLOATS, (bottom - top) / FLOATS, right, bottom
    grey = sample(frame, taps, 1.0, 0.0).reshape(rows, -1)
    for y in range(rows):
        for x in range(columns):
            picture[y, x] = np.int32(grey[y, x] + np.float32(0.5))
    return picture


@compiled
def light_within(picture: GreyImage, left: int, top: int, right: int, bottom: int) -> tuple[float, float]:
    """The mean and the standard deviation of a rectangle."""
    count, total, squares = 0, np.int64(0), np.int64(0)
    for y in range(max(top, 0), min(bottom, len(picture))):
        part = picture[y][left:right]
        count += len(part)
        for x in range(len(part)):
            total, squares = total + np.int64(part[x]), squares + np.int64(part[x]) ** 2
    mean = float(total / max(count, 1))
    return mean, math.sqrt(max(squares / max(count, 1) - mean * mean, 0.0))
