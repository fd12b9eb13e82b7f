"""How a print marks the card: as ink, as a laser's burn, or in relief."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.design import Finish
from inspector.simulator.typefaces import Pixels

SHOULDER = 0.055  # the width of a relief's slope, in digit heights
RELIEF_LEVELS = 260  # between a slope that faces the light and one that faces away
SLOPE_SHADE = 0.25  # any slope loses some of the light, as a share of the above
LIGHT_DEG, LIGHT_SWAY_DEG = 60, 6  # where the light comes from, as the card's pose varies
LASER_MOTTLE = 0.22  # the standard deviation of a burn's darkness, as a share of it
GRAIN_SD = 32  # of the stored grain
GRAIN_TILE_PX = 512


def mark(
    ground: Pixels, coverage: Pixels, finish: Finish, ink: int, density: float, char_px: float, rng: Generator
) -> None:
    """Change a part of a card's picture by a print's coverage of it."""
    cover = coverage * np.float32(density / 255)
    if finish == "laser":
        mottle = (grain(coverage.shape, rng).astype(np.float32) - 128) * (LASER_MOTTLE / GRAIN_SD)
        cover = (cover * (rng.uniform(0.85, 1) + mottle)).clip(0, 1)
    elif finish != "ink":
        shading = _relief(coverage, char_px, -1 if finish.startswith("indented") else 1, rng)
        ground[:] = (ground + shading.reshape(*shading.shape, *[1] * (ground.ndim - 2))).clip(1, 255)
        if not finish.endswith("tipped"):
            return
        cover *= np.float32(rng.uniform(0.85, 1))  # foil mirrors more or less of the light
    ground[:] = cv2.blendLinear(np.full_like(ground, ink), ground, cover, 1 - cover)


def grain(shape: tuple[int, ...], rng: Generator) -> Pixels:
    """Fine texture about the level 128, of this height and width. Shared: do not change it."""
    top, left = rng.integers(GRAIN_TILE_PX, size=2)
    tiles = max(shape[:2]) // GRAIN_TILE_PX + 2
    return _grain(tiles * GRAIN_TILE_PX)[top : top + shape[0], left : left + shape[1]]


@cache
def _grain(side_px: int) -> Pixels:
    noise = cv2.GaussianBlur(np.random.default_rng(1).standard_normal((side_px,) * 2, np.float32), (0, 0), 1)
    return np.asarray((noise * (GRAIN_SD / noise.std()) + 128).clip(0, 255), np.uint8)


def _relief(coverage: Pixels, char_px: float, sign: int, rng: Generator) -> NDArray[np.float32]:
    """The levels that slanting light adds to raised characters or, with a negative sign, to sunken ones."""
    shoulder_px = SHOULDER * char_px
    height = cv2.GaussianBlur(coverage * np.float32(1 / 255), (0, 0), shoulder_px)
    along, down = (cv2.Sobel(height, -1, *axis, scale=shoulder_px / 8) for axis in ((1, 0), (0, 1)))
    light = np.radians(LIGHT_DEG + LIGHT_SWAY_DEG * rng.uniform(-1, 1))
    facing = cv2.addWeighted(along, sign * np.cos(light), down, sign * np.sin(light), 0)
    return np.asarray(RELIEF_LEVELS * (facing - SLOPE_SHADE * cv2.magnitude(along, down)), np.float32)
