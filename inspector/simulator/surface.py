"""What differs from card to card besides the print: mirrors, grain, dust and stains.

Each function changes the picture of a card in place.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from inspector.simulator.design import CHIP_SIZE, Box, Design, Stock, Text
from inspector.simulator.finishes import GRAIN_SD, grain
from inspector.simulator.typefaces import Pixels

GOLD = np.array([0.5, 0.88, 1.05], np.float32)
MIRROR_LEVELS = (25, 240)
GROOVE_LEVEL = 20  # between a chip's contacts; they look light when the contacts mirror the dark
DUST_RADIUS = (0.02, 0.05)  # in digit heights: the largest speck is under 3% of most characters' ink
DUST_MOST_MM = 0.15
STAIN_MM = (4.5, 2.5)
STAIN_LEVELS = (50, 110)

Levels = NDArray[np.floating]


def chip_box(stock: Stock) -> Box | None:
    return stock.chip and (*stock.chip, stock.chip[0] + CHIP_SIZE[0], stock.chip[1] + CHIP_SIZE[1])


def mirror(picture: Pixels, stock: Stock, rng: Generator) -> None:
    """The chip and the hologram, at whatever brightness this card's tilt gives them."""
    if stock.chip_mirrors and (box := chip_box(stock)):
        patch = _patch(picture, stock, box)
        plate, grooves = _contacts(*patch.shape[:2])
        level = rng.uniform(*MIRROR_LEVELS)
        metal = level * (1 + 0.2 * _ramp(patch, rng))
        metal += (GROOVE_LEVEL + 70 * (level < 70) - metal) * grooves
        _blend(patch, metal[..., None] * GOLD if stock.colour else metal, plate)
    if stock.hologram:
        patch = _patch(picture, stock, stock.hologram)
        y, x = np.ogrid[-1 : 1 : len(patch) * 1j, -1 : 1 : patch.shape[1] * 1j]
        phase = (4 * _ramp(patch, rng) + 2 * np.sign(np.sin(9 * np.hypot(x, y)))).astype(np.float32)
        hues = np.array([0, 2.1, 4.2] if stock.colour else [0], np.float32) + np.float32(rng.uniform(0, 7))
        foil = rng.uniform(*MIRROR_LEVELS) * (1 + rng.uniform(0.1, 0.5) * np.sin(phase[..., None] + hues))
        _blend(patch, foil.reshape(patch.shape), _contacts(*patch.shape[:2])[0])


def weather(picture: Pixels, design: Design, rng: Generator) -> None:
    """Grain and dust, which good cards have."""
    edge = design.stock.margin_px + round(design.px_per_mm)  # clear of the round corners
    inside = picture[edge:-edge, edge:-edge]
    if design.grain:
        texture, gain = grain(inside.shape, rng), design.grain / GRAIN_SD
        layers = cv2.cvtColor(texture, cv2.COLOR_GRAY2BGR) if design.stock.colour else texture
        cv2.addWeighted(inside, 1, layers, gain, -128 * gain, inside)
    if design.dust:
        char_px = min(one.char_px for one in design.prints if isinstance(one, Text))
        for x, y, size, level in rng.uniform(0, 1, (rng.poisson(design.dust), 4)).tolist():
            radius_px = min(np.interp(size, (0, 1), DUST_RADIUS) * char_px, DUST_MOST_MM * design.px_per_mm)
            left, top = int(x * (inside.shape[1] - 9)), int(y * (len(inside) - 9))
            speck = _speck(round(radius_px, 1))
            _blend(inside[top : top + 9, left : left + 9], np.array(20 + 210 * level, np.float32), speck)


def stain(picture: Pixels, design: Design, prints: list[NDArray[np.float64]], rng: Generator) -> None:
    """A stain on the artwork, clear of the mirrors and of the prints, whose corners are given."""
    stock = design.stock
    width, height = (round(side * design.px_per_mm) for side in STAIN_MM)
    clear = np.zeros(picture.shape[:2], np.uint8)
    edge = stock.margin_px + round(design.px_per_mm)
    clear[edge:-edge, edge:-edge] = 1
    for box in filter(None, (chip_box(stock), stock.hologram)):
        _patch(clear, stock, box)[:] = 0
    for corners in prints:
        cv2.rectangle(clear, cv2.boundingRect(corners.reshape(-1, 2).astype(np.int32)), (0,), cv2.FILLED)
    room = cv2.erode(clear, np.ones((height + edge, width + edge), np.uint8))
    top, left = np.array(divmod(rng.choice(np.flatnonzero(room)), room.shape[1])) - (height // 2, width // 2)
    patch = picture[top : top + height, left : left + width]
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    rim = 0.96 + 0.04 * np.sin(5 * np.arctan2(y, x) + rng.uniform(0, 7))
    change = rng.uniform(*STAIN_LEVELS) * (-1 if patch.mean() > 90 else 1)
    _blend(patch, patch + np.float32(change), (10 * (rim - np.hypot(x, y))).clip(0, 1).astype(np.float32))


def _patch(picture: Pixels, stock: Stock, box: Box) -> Pixels:
    left, top, right, bottom = (round(edge * stock.size_px[0] / 100) + stock.margin_px for edge in box)
    return picture[top : bottom + 1, left : right + 1]


def _blend(patch: Pixels, levels: Levels, cover: Levels) -> None:
    cover = cover[..., None] if patch.ndim == 3 else cover
    patch[:] = (patch + (levels - patch) * cover).clip(1, 255)


def _ramp(patch: Pixels, rng: Generator) -> Levels:
    """A plane that slopes at random, and is 0 in the middle."""
    down, along = (np.linspace(-1, 1, side) * rng.uniform(-1, 1) for side in patch.shape[:2])
    return np.add.outer(down, along, dtype=np.float32)


@lru_cache(maxsize=64)
def _speck(radius_px: float) -> Levels:
    distance = np.hypot(*np.mgrid[-4:5, -4:5])
    cover = (radius_px + 0.5 - distance).clip(0, 1)
    return np.asarray(cover * min(np.pi * radius_px**2 / cover.sum(), 1), np.float32)


@lru_cache(maxsize=8)
def _contacts(height: int, width: int) -> tuple[Levels, Levels]:
    """The coverage of a contact plate, and of the grooves in it."""
    side, line = 390, 9
    plate, grooves = Image.new("L", (side, side)), Image.new("L", (side, side))
    ImageDraw.Draw(plate).rounded_rectangle((0, 0, side, side), 45, 255)
    draw = ImageDraw.Draw(grooves)
    for ends in ((0, 130, side, 130), (0, 260, side, 260), (195, 0, 195, side)):
        draw.line(ends, 255, line)
    draw.rounded_rectangle((130, 85, 260, 305), 30, 0, 255, line)
    draw.rounded_rectangle((0, 0, side, side), 45, None, 255, line)
    small = [
        cv2.resize(np.asarray(one), (width, height), interpolation=cv2.INTER_AREA) for one in (plate, grooves)
    ]
    return np.asarray(small[0] / 255, np.float32), np.asarray(small[1] / 255, np.float32)
