"""Patterns printed behind the number.

Each takes x and y from the card's centre, in digit heights, and gives a shade from -1 to 1.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating]
Pattern = Callable[[Field, Field], Field]


def _clouds(x: Field, y: Field) -> Field:
    waves = np.random.default_rng(0).normal(size=(12, 3))
    return np.asarray(np.tanh(sum(np.sin((a * x + b * y) / 2 + 9 * c) for a, b, c in waves) / 3))


def _lines(phase: Field) -> Field:
    """Thin dark lines, one to each half turn of the phase."""
    return 0.4 - 1.4 * np.exp(-((np.sin(phase) / 0.35) ** 2))


TUNING_ARTWORK: dict[str, Pattern] = {
    "waves": lambda x, y: 0.4 * np.sin(0.5 * x - 0.7 * y) + 0.25 * np.sin(4 * (x + y) + 3 * np.sin(0.3 * x)),
    "plain": lambda x, y: 0 * x,
    "clouds": _clouds,
    "guilloche": lambda x, y: (
        (_lines(2.5 * y + 3 * np.sin(0.6 * x)) + _lines(2.5 * y - 3 * np.sin(0.6 * x))) / 2
    ),
    "stripes": lambda x, y: 0.7 * np.tanh(4 * np.sin(1.3 * x + 0.9 * y)),
    "swoosh": lambda x, y: np.tanh(6 * (y - 6 - 5 * np.sin(0.2 * x))),
    "halftone": lambda x, y: 0.8 * np.sin(7 * (x + y)) * np.sin(7 * (x - y)),
    "rings": lambda x, y: 0.8 * np.sin(3 * np.hypot(x - 5, y - 2)),
    "tiles": lambda x, y: 0.7 * np.tanh(8 * np.sin(0.8 * x + 0.3 * y) * np.sin(0.8 * y - 0.3 * x)),
    "marble": lambda x, y: _lines(0.4 * x + 2.5 * _clouds(y, x)),
    "rays": lambda x, y: 0.8 * np.tanh(3 * np.sin(22 * np.arctan2(y + 4, x + 9))),
    "chevrons": lambda x, y: 0.75 * np.tanh(3 * np.sin(1.6 * y + 2 * np.arcsin(np.sin(0.7 * x)))),
    "bubbles": lambda x, y: 0.8 * np.tanh(4 * (np.cos(1.1 * x + np.sin(0.4 * y)) + np.cos(1.3 * y) - 0.5)),
    "lattice": lambda x, y: np.minimum(_lines(0.9 * x + 0.5 * y), _lines(0.9 * y - 0.5 * x)),
    "spiral": lambda x, y: 0.8 * np.sin(2 * np.hypot(x + 4, y - 7) + 3 * np.arctan2(y - 7, x + 4)),
}
HELD_BACK_ARTWORK: dict[str, Pattern] = {
    "scales": lambda x, y: 0.75 * np.tanh(3 * np.sin(1.4 * y + 2.5 * abs(np.sin(0.5 * x)))),
    "contours": lambda x, y: _lines(0.5 * y + 3 * _clouds(0.8 * x + 7, 0.8 * y)),
    "plaid": lambda x, y: 0.4 * (np.tanh(3 * np.sin(0.9 * x + 0.2 * y)) + np.tanh(3 * np.sin(1.1 * y))),
    "petals": lambda x, y: 0.8 * np.sin(1.5 * np.hypot(x, y - 3) + 2 * np.cos(6 * np.arctan2(y - 3, x))),
}
ARTWORK = TUNING_ARTWORK | HELD_BACK_ARTWORK
