"""Probes for the least blots and voids that must fail, at every place in every character."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from calibration.fitting import SHORT
from calibration.glyphs import OWN, mean_shapes
from calibration.noise import Noise
from inspector.vision.kernels.arrays import Floats3
from inspector.vision.print_model import CELL_TOP, CELL_WIDTH, PATCH, STRIP_HEIGHT, Glyphs


class Spot(NamedTuple):
    ink: float
    way: float  # towards it, from which a character fails


_SOLID = 1.2  # the ink of a stroke is 1, but blur has paled it
BLOT, VOID = Spot(_SOLID, 0.5), Spot(0, 0.65)
_SHARE = 0.25  # of a character's ink
_RADII = np.linspace(0.3, 6, 30)[:, None, None]  # cell pixels
_EDGE = 0.35  # cell pixels, of the camera's blur
_PIXELS = np.moveaxis(np.indices((CELL_WIDTH, STRIP_HEIGHT)), 0, -1)
_CENTRES = [
    (x, y)
    for x in np.linspace(0.8, CELL_WIDTH - 1.8, 6)
    for y in np.linspace(CELL_TOP + 0.6, STRIP_HEIGHT - CELL_TOP - 1.6, 8)
]
_TAKEN_IN = 0.6
_MARGIN = 1.25  # over the scans


def shown_share(length: int) -> float:
    """Of a defect. In a short print, the fit of the pose, the ink and the focus takes in the rest."""
    return 1 - _TAKEN_IN / length if length < SHORT else 1


def fit_spots(glyphs: Glyphs, noise: Noise, spot: Spot) -> Floats3:
    """Of shape (classes, places, PATCH), and 1 where they fail."""
    discs = np.array([expit((_RADII - np.linalg.norm(_PIXELS - at, axis=-1)) / _EDGE) for at in _CENTRES])
    shapes = mean_shapes(glyphs)[:, OWN].clip(0)
    way = spot.way * shown_share(noise.classes.shape[1])
    probes = np.array([_probes(shape, discs, spot.ink, noise) for shape in shapes]) / way
    # Ragged print needs more room. The worst scan may have a blemish.
    worst = [
        np.einsum("npx,nx->np", probes[row], cells).max()
        for row, cells in zip(noise.classes, noise.differences, strict=True)
    ]
    return np.asarray(probes @ noise.whitener / max(_MARGIN * np.sort(worst)[-2], 1), np.float32)


def _probes(shape: NDArray[Any], discs: NDArray[Any], level: float, noise: Noise) -> NDArray[Any]:
    """White ones, which give 1 for the disc at each centre that changes the share of the ink."""
    changes = (discs * (level - np.minimum(shape, _SOLID))).reshape(len(discs), -1, PATCH)
    sized = abs(abs(changes.sum(axis=2)) - _SHARE * shape.sum()).argmin(axis=1)
    ways = changes[np.arange(len(discs)), sized] @ noise.whitener
    return np.asarray(ways / np.maximum((ways**2).sum(axis=1, keepdims=True), 1e-6))
