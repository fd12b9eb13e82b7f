"""How good characters differ from their shapes, so that a check can look where that noise is weak.

Grain, artwork and blur make neighbouring pixels vary together. In *white* coordinates they no longer do, and
the plain product with a change is the best test for that change.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.glyphs import OWN, mean_shapes, slopes
from inspector.vision.finding.align import MATCHED
from inspector.vision.print_model import CELL_WIDTH, PATCH, Glyphs

_SEEN = MATCHED > 0
_SIZE = CELL_WIDTH, int(_SEEN.sum()) // CELL_WIDTH
_FEW_CELLS = 300  # with so many, their own covariance counts as much as one that is the same everywhere
_SHIFT_PX = 0.15  # a character may be seated less well than those that taught its shape
_FLOOR = 0.05  # of the variance: no direction is trusted to be free of noise


class Noise(NamedTuple):
    whitener: NDArray[Any]  # (PATCH, PATCH), symmetric. It about keeps the noise's whole variance.
    differences: NDArray[Any]  # (scans, characters, PATCH), held out and whitened
    classes: NDArray[Any]  # (scans, characters)


def fit_noise(differences: NDArray[Any], classes: NDArray[Any], glyphs: Glyphs) -> Noise:
    """`differences` are held-out patches less their drawings, of shape (scans, characters, PATCH)."""
    cells = differences.reshape(-1, PATCH)[:, _SEEN].astype(float)
    own = len(cells) / (len(cells) + _FEW_CELLS)
    covariance = own * cells.T @ cells / len(cells) + (1 - own) * _stationary(cells)
    shifts = np.concatenate(slopes(mean_shapes(glyphs)))[:, OWN].reshape(-1, PATCH)[:, _SEEN]
    covariance += _SHIFT_PX**2 * shifts.T @ shifts / len(glyphs.shapes)
    variances, axes = np.linalg.eigh(covariance)
    weights = 1 / (variances + _FLOOR * variances.mean() + 1e-9)
    weights *= (variances.sum() + 1e-9) / (weights @ variances + 1e-9)
    whitener = np.zeros((PATCH, PATCH))
    whitener[np.ix_(_SEEN, _SEEN)] = axes * np.sqrt(weights) @ axes.T
    return Noise(whitener, differences @ whitener, classes)


def _stationary(cells: NDArray[Any]) -> NDArray[Any]:
    """The covariance, if it depends only on the way from one pixel to the other."""
    padded = tuple(2 * side for side in _SIZE)
    power = (abs(np.fft.rfft2(cells.reshape(-1, *_SIZE), padded)) ** 2).mean(axis=0)
    x, y = np.indices(_SIZE).reshape(2, -1)
    return np.asarray(np.fft.irfft2(power, padded)[x[:, None] - x, y[:, None] - y] / len(x))
