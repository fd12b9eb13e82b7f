"""Patterns printed behind the number.

Each takes x and y from the card's centre, in digit heights, and gives a shade from -1 to 1.
"""

from collections.abc import Callable

import cv2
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


def _ribbons(x: Field, y: Field) -> Field:
    bands = sum(np.tanh(25 * (y + 0.3 * x + 1.5 * k - (2 + k / 2) * np.sin(0.16 * x + k))) for k in range(4))
    return np.asarray(-bands / 5 + 0.12 * _lines(3 * y + 0.9 * x - 6 * np.sin(0.16 * x)))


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
PATTERNS = TUNING_ARTWORK | HELD_BACK_ARTWORK | {"ribbons": _ribbons}
ARTWORK = (*PATTERNS, "photograph")

PHOTOGRAPH_SHAPES = 1500


def shades(artwork: str, size_px: tuple[int, int], unit_px: float, seed: int) -> Field:
    """The artwork of a card, of shape (height, width, 1) or, if it has colours of its own, 3."""
    if artwork == "photograph":
        return _photograph(size_px, np.random.default_rng(seed))
    x, y = np.meshgrid(*((np.arange(side, dtype=np.float32) - side / 2) / unit_px for side in size_px))
    return PATTERNS[artwork](x, y)[..., None]


def _photograph(size_px: tuple[int, int], rng: np.random.Generator) -> Field:
    """Shapes of all sizes that hide each other, under texture of all scales.

    This is the "dead leaves" model, which has the edges and the spectrum of a photograph.
    """
    width, height = size_px
    picture = np.full((height, width, 3), 128, np.uint8)
    radii = width / 250 / np.sqrt(rng.uniform(1e-4, 1, PHOTOGRAPH_SHAPES))
    for radius in (*rng.uniform(0.1, 0.4, 12) * width, *radii):
        outline = rng.uniform(0, 1, 2) * size_px + rng.normal(0, radius, (rng.integers(3, 12), 2))
        colour = rng.uniform(10, 245) + rng.normal(0, 18, 3)
        cv2.fillConvexPoly(picture, cv2.convexHull(outline.astype(np.int32)), colour.tolist(), cv2.LINE_AA)

    def clouds(cells: int) -> Field:
        noise = rng.standard_normal((cells * height // width + 2, cells + 2), np.float32)
        return np.asarray(cv2.resize(noise, size_px, interpolation=cv2.INTER_CUBIC), np.float32)[..., None]

    sharp = picture.astype(np.float32) / 128 - 1
    in_focus = (0.7 + clouds(2)).clip(0, 1)
    texture = 0.12 * sum(clouds(cells) for cells in (30, 70, 150, 300))
    soft = cv2.blur(sharp, (width // 80 + 1,) * 2)
    return np.asarray(np.tanh(soft + in_focus * (sharp + texture - soft) + 0.4 * clouds(4)))
