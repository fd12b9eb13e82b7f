"""A few characters show neither their tilt nor their size, so they take those of the card.

Otherwise each shape would settle a little off its place, and the poses would turn and stretch to suit it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibration.fitting import Seen

_EVEN_UP_TO = 3  # characters; more can show that they are unevenly spaced


def steadied(seen: Sequence[Seen], cards: Sequence[complex], even: bool) -> list[Seen]:
    """One row in each scan, turned and scaled as its card's step. `even` characters have one width."""
    steps = np.array(cards)[:, None]
    poses = np.array([one.detection.poses for one in seen]).view(np.complex64)
    centres, along, down = poses.transpose(2, 0, 1)
    middles = centres.mean(axis=1, keepdims=True)
    usual_along = steps * _median(along / steps)
    places = ((centres - middles) / usual_along).real
    if even and places.shape[1] <= _EVEN_UP_TO:
        places = np.median(places, axis=0)
    widths = 1 if even else abs(along / usual_along)
    parts = np.broadcast_arrays(
        middles + places * usual_along, widths * usual_along, steps * _median(down / steps)
    )
    held = np.stack(parts, axis=-1).astype(np.complex64).view(np.float32)
    return [
        one._replace(detection=one.detection._replace(poses=each, own=np.zeros_like(one.detection.own)))
        for one, each in zip(seen, held, strict=True)
    ]


def _median(values: NDArray[Any]) -> complex:
    return complex(np.median(values.real), np.median(values.imag))
