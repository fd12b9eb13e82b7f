"""Reading cells, from the selected pixels or by the projection. Neither sees the expected number."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.kernels.arrays import Floats, Floats2, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import FLOATS, load, reals, store
from inspector.vision.kernels.maths import ONE, TINY, dot, floats, whole
from inspector.vision.print_model import (
    CELL_HEIGHT,
    CELL_PIXELS,
    CELL_TOP,
    CELL_WIDTH,
    EitherClassifier,
    PixelClassifier,
    ProjectionClassifier,
)

UNDECIDED = 0.3  # of a cell's spread: this near its threshold, noise would decide a pixel
_UNUSUAL_ODDS = 8.0  # the log odds against a letter where the scans had only digits, or the reverse


@loop
def _standardise(cell: Floats) -> None:
    totals, squares = reals(0), reals(0)
    for k in range(0, CELL_PIXELS, FLOATS):
        totals, squares = totals + load(cell, k), squares + load(cell, k) * load(cell, k)
    mean = sum(totals) / np.float32(CELL_PIXELS)
    scale = ONE / np.float32(math.sqrt(max(sum(squares) / np.float32(CELL_PIXELS) - mean * mean, TINY)))
    for k in range(0, CELL_PIXELS, FLOATS):
        store(cell, k, (load(cell, k) - mean) * scale)


@compiled
def standardise(cells: Floats2) -> None:
    """Give each cell zero mean and unit spread, in place, so that focus and ink density matter less."""
    for i in range(len(cells)):
        _standardise(cells[i])


@compiled
def cut_cells(ink: Floats2, first_columns: Ints) -> Floats2:
    """Standardised cells of shape (characters, 80), row by row."""
    cells = np.empty((len(first_columns), CELL_PIXELS), np.float32)
    for i, first in enumerate(first_columns):
        for x in range(CELL_WIDTH):
            for y in range(CELL_HEIGHT):
                cells[i, y * CELL_WIDTH + x] = ink[np.uint64(first + x), CELL_TOP + y]
    standardise(cells)
    return cells


@step
def _likeliest(features: Floats2, weights: Floats2, bias: Floats, unusual: Floats2) -> Ints:
    """Each character's class with the most evidence. `features` has a column for each, in whole vectors."""
    evidence, classes = (
        np.empty((len(weights), features.shape[1]), np.float32),
        np.zeros(len(unusual), np.int64),
    )
    for first in range(0, len(unusual), FLOATS):
        for k in range(len(weights)):
            total = reals(bias[k])
            for feature in range(len(features)):
                total += weights[k, feature] * load(features, (feature, first))
            store(evidence, (k, first), total)
    for i in range(len(unusual)):
        most = -np.inf
        for k in range(len(weights)):
            odds = evidence[k, i] - _UNUSUAL_ODDS * unusual[i, k]
            classes[i], most = (k, odds) if odds > most else (classes[i], most)
    return classes


@compiled
def classify_by_pixels(cells: Floats2, classifier: PixelClassifier, unusual: Floats2) -> Ints:
    """Binarise the selected pixels, and weigh their evidence for each class. An undecided one abstains."""
    inked = np.zeros((len(classifier.pixels), whole(len(cells), FLOATS)), np.float32)
    for k, pixel in enumerate(classifier.pixels):
        threshold = classifier.thresholds[pixel]
        for i in range(len(cells)):
            above = cells[i, pixel] - threshold
            inked[k, i] = (int(above > UNDECIDED) + int(above >= -UNDECIDED)) / 2
    return _likeliest(inked, classifier.weights, classifier.bias, unusual)


@compiled
def classify_by_projection(cells: Floats2, classifier: ProjectionClassifier, unusual: Floats2) -> Ints:
    """Project each cell on the discriminant vectors, and take the nearest class centre."""
    vectors, centres = classifier.vectors, classifier.centres
    points, bias = np.zeros((len(vectors), whole(len(cells), FLOATS)), np.float32), floats(len(centres))
    for axis in range(len(vectors)):
        for i in range(len(cells)):
            points[axis, i] = dot(vectors[axis], cells[i], CELL_PIXELS)
        # Of the squared distance to a centre, the point's own square is the same for every class.
        for k in range(len(centres)):
            bias[k] -= centres[k, axis] * centres[k, axis] / 2
    return _likeliest(points, centres, bias, unusual)


@compiled
def classify(cells: Floats2, classifiers: EitherClassifier, unusual: Floats2) -> Ints:
    if len(classifiers.pixels.pixels):
        return classify_by_pixels(cells, classifiers.pixels, unusual)
    return classify_by_projection(cells, classifiers.projection, unusual)
