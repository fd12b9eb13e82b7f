"""Teaching both classifiers, on the scans' cells varied as a line will vary them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from calibration.discriminant import QRDiscriminant
from calibration.glyphs import bends, slopes
from calibration.selector import ContributionSelector
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.print_model import CELL_PIXELS, CELL_TOP, PixelClassifier, ProjectionClassifier
from inspector.vision.reading.classify import standardise

# A few dozen scans separate the digits with five pixels, which then fail on the first card that differs.
# So selection sees many more cells, each varied by these standard deviations, well beyond a line's worst.
_SHIFT_PX = 0.26
_BLUR = 0.1  # half a variance, in square cell pixels
_STROKE_PX = 0.12
_NOISE = 0.35  # of a cell's own spread
# Selection also sees this share of the binary pixels turned, so it takes several for each pair of characters.
_FLIPS = 0.17
_CELLS, _COPIES = 20_000, 15  # selection sees each varied cell so often, with other pixels turned
_COMMON = 12  # real cells, from which a class has a full share
_MOST_PER_CLASS = 400  # real cells to vary
_THRESHOLDS = np.linspace(-0.7, 1.5, 23)


class Classifiers(NamedTuple):
    pixels: PixelClassifier
    qr: ProjectionClassifier
    selector: ContributionSelector


def fit_classifiers(patches: NDArray[Any], classes: NDArray[Any], threshold: float) -> Classifiers:
    """From patches of ink of shape (cells, 8, 16), in which every class occurs."""
    count = classes.max() + 1
    if count == 1:  # both methods need something to tell it from
        patches, classes = np.concatenate([patches, 0 * patches]), np.concatenate([classes, classes + 1])
    random = np.random.default_rng(0)
    effects = [
        _effects(random.permutation(patches[classes == k])[:_MOST_PER_CLASS])
        for k in range(classes.max() + 1)
    ]
    # A rare letter counts for less, or a few dozen of them would leave the digits too few pixels.
    shares = np.minimum(np.bincount(classes) + 2, _COMMON)
    labels = np.resize(np.repeat(np.arange(len(effects)), shares), _CELLS)
    cells = _varied(effects, labels, random)
    thresholds = _thresholds(cells, labels)
    inked = cells > thresholds
    noisy = inked ^ (random.integers(256, size=(_COPIES, *inked.shape), dtype=np.uint8) < round(256 * _FLIPS))
    selector = ContributionSelector(threshold).fit(
        noisy.reshape(-1, CELL_PIXELS).view(np.uint8), np.tile(labels, _COPIES)
    )
    selected = np.asarray(selector.selected_, np.int64)
    weights, bias = _weigh(inked[:, selected], labels)
    projection = QRDiscriminant(form="regularised").fit(cells, labels)
    return Classifiers(
        PixelClassifier(thresholds, selected, weights[:count], bias[:count]),
        ProjectionClassifier(_single(projection.components_), _single(projection.centres_[:count])),
        selector,
    )


def _single(array: NDArray[Any]) -> NDArray[np.float32]:
    return np.array(array, np.float32, order="C")


def _effects(patches: NDArray[Any]) -> NDArray[Any]:
    """Each patch's cell, and how it changes with shift, blur and stroke width, of shape (patches, 6, 80)."""
    along, down = slopes(patches)
    effects = np.stack([patches, along, down, *bends(patches), np.hypot(along, down)], axis=1)
    return effects[..., CELL_TOP:-CELL_TOP].swapaxes(2, 3).reshape(len(patches), -1, CELL_PIXELS)


def _varied(effects: Sequence[NDArray[Any]], labels: NDArray[Any], random: np.random.Generator) -> Floats2:
    """A standardised cell for each label."""
    cells = np.empty((_CELLS, CELL_PIXELS), np.float32)
    for k, real in enumerate(effects):
        share = np.flatnonzero(labels == k)
        amounts = random.normal(size=(len(real), -(-len(share) // len(real)), 6))
        amounts = amounts * (0, _SHIFT_PX, _SHIFT_PX, _BLUR, _BLUR, _STROKE_PX) + (
            1,
            0,
            0,
            _BLUR / 2,
            _BLUR / 2,
            0,
        )
        cells[share] = (_single(amounts) @ real).swapaxes(0, 1).reshape(-1, CELL_PIXELS)[: len(share)]
    standardise(cells)
    cells += np.float32(_NOISE) * random.standard_normal(cells.shape, np.float32)
    return cells


def _thresholds(cells: Floats2, labels: NDArray[Any]) -> NDArray[np.float32]:
    """For each pixel, the level at which it tells most about the class."""
    count, levels = labels.max() + 1, len(_THRESHOLDS) + 1
    steps = np.clip(
        np.ceil((cells - _THRESHOLDS[0]) / (_THRESHOLDS[1] - _THRESHOLDS[0])), 0, levels - 1
    ).astype(int)
    places = (labels[:, None] * CELL_PIXELS + np.arange(CELL_PIXELS)) * levels + steps
    below = (
        np.bincount(places.ravel(), minlength=count * CELL_PIXELS * levels)
        .reshape(count, -1, levels)
        .cumsum(axis=2)
    )
    shares = below[..., :-1] / below[..., -1:]
    information = _entropy(shares.mean(axis=0)) - _entropy(shares).mean(axis=0)
    return _single(_THRESHOLDS[information.argmax(axis=1)])


def _entropy(share: NDArray[Any]) -> NDArray[Any]:
    share = np.clip(share, 1e-9, 1 - 1e-9)
    return np.asarray(-share * np.log2(share) - (1 - share) * np.log2(1 - share))


def _weigh(inked: NDArray[Any], labels: NDArray[Any]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The log odds that each inked pixel gives each class."""
    mean = inked.mean(axis=0)
    odds = LogisticRegression(C=0.3, tol=3e-4, max_iter=1000).fit(inked - mean, labels)
    table = np.column_stack([odds.coef_, odds.intercept_ - odds.coef_ @ mean])
    table = np.vstack([-table, table]) / 2 if len(table) == 1 else table  # two classes share one row
    return _single(table[:, :-1]), _single(table[:, -1])
