"""Reading cells, from the selected pixels or by the projection. Neither sees the expected number."""

import math

import numpy as np

from inspector.jit import loop
from inspector.vision.compiled import compiled
from inspector.vision.maths import ONE, TINY, ZERO, dot
from inspector.vision.model import (
    CELL_HEIGHT,
    CELL_PIXELS,
    CELL_TOP,
    CELL_WIDTH,
    Floats,
    Floats2,
    Ints,
    PixelClassifier,
    ProjectionClassifier,
)

UNDECIDED = 0.3  # of a cell's spread: this near its threshold, noise would decide a pixel
_UNUSUAL_ODDS = 8.0  # the log odds against a letter where the scans had only digits, or the reverse


@loop
def _standardise(cell: Floats) -> None:
    total = squares = ZERO
    for k in range(len(cell)):
        total, squares = total + cell[k], squares + cell[k] * cell[k]
    mean = total / np.float32(CELL_PIXELS)
    scale = ONE / np.float32(math.sqrt(max(squares / np.float32(CELL_PIXELS) - mean * mean, TINY)))
    for k in range(len(cell)):
        cell[k] = (cell[k] - mean) * scale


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
        _standardise(cells[i])
    return cells


@loop
def _likeliest(evidence: Floats, unusual: Floats) -> int:
    best = 0
    for k in range(len(evidence)):
        evidence[k] -= _UNUSUAL_ODDS * unusual[k]
        best = k if evidence[k] > evidence[best] else best
    return best


@compiled
def classify_by_pixels(cells: Floats2, classifier: PixelClassifier, unusual: Floats2) -> Ints:
    """Binarise the selected pixels, and weigh their evidence for each class. An undecided one abstains."""
    pixels, weights = classifier.pixels, classifier.weights
    classes = np.empty(len(cells), np.int64)
    inked, evidence = np.empty(len(pixels), np.float32), np.empty(len(weights), np.float32)
    for i in range(len(cells)):
        for k in range(len(pixels)):
            above = cells[i, pixels[k]] - classifier.thresholds[pixels[k]]
            inked[k] = 1.0 if above > UNDECIDED else 0.0 if above < -UNDECIDED else 0.5
        for k in range(len(weights)):
            evidence[k] = classifier.bias[k] + dot(weights[k], inked, len(pixels))
        classes[i] = _likeliest(evidence, unusual[i])
    return classes


@compiled
def classify_by_projection(cells: Floats2, classifier: ProjectionClassifier, unusual: Floats2) -> Ints:
    """Project each cell on the discriminant vectors, and take the nearest class centre."""
    vectors, centres = classifier.vectors, classifier.centres
    classes = np.empty(len(cells), np.int64)
    point, evidence = np.empty(len(vectors), np.float32), np.empty(len(centres), np.float32)
    for i in range(len(cells)):
        for k in range(len(vectors)):
            point[k] = dot(vectors[k], cells[i], CELL_PIXELS)
        for k in range(len(centres)):
            distance = ZERO
            for axis in range(len(vectors)):
                distance += (point[axis] - centres[k, axis]) * (point[axis] - centres[k, axis])
            evidence[k] = -distance / 2
        classes[i] = _likeliest(evidence, unusual[i])
    return classes
