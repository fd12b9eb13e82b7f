"""The card before its number is printed: artwork, logos, a chip and other digits."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw

from inspector.simulator.artwork import ARTWORK
from inspector.simulator.setup import Setup
from inspector.simulator.typefaces import Pixels, font

ARTWORK_DEPTH = 0.13  # the artwork's strongest shade, as a share of the ink's contrast
OVERSAMPLE = 2


@dataclass(frozen=True)
class Face:
    """Levels are above the belt's, so the margin round the card is 0. The arrays are shared."""

    picture: Pixels
    outline: Pixels  # 255 on the card and 0 round it, with the picture's channels
    margin_px: int  # room for the blur at the card's edge
    ink: int  # the level of the number's ink


@lru_cache(maxsize=4)
def face(setup: Setup) -> Face:
    width, height = setup.card_size
    ground, ink = (50, 205) if setup.light_on_dark else (180, 12)
    x, y = np.meshgrid(
        *((np.arange(side, dtype=np.float32) - side / 2) / setup.char_px for side in (width, height))
    )
    shade = ARTWORK[setup.artwork](x, y) * ARTWORK_DEPTH * abs(ground - ink)
    tint, artwork_tint = ([1.15, 1.02, 0.88], [0.4, 1.0, 1.3]) if setup.colour else ([1.0], [1.0])
    picture = ground * np.array(tint) + shade[..., None] * artwork_tint
    marks, outline = (layer[..., None] / 255 for layer in _drawings(setup))
    picture = (picture + (ink - picture) * marks) * outline
    margin = round(setup.char_px / 2)

    def framed(layer: np.ndarray) -> Pixels:
        padded = np.pad(layer.round().astype(np.uint8), ((margin, margin), (margin, margin), (0, 0)))
        return padded.squeeze()

    return Face(framed(picture), framed(255 * (outline > 0) * np.ones(len(tint))), margin, ink)


def _drawings(setup: Setup) -> list[Pixels]:
    """The coverage of the fixed print, and of the card itself."""
    width, height = (side * OVERSAMPLE for side in setup.card_size)
    unit = width / 100

    def at(*lengths: float) -> list[float]:
        return [length * unit for length in lengths]

    marks, outline = Image.new("L", (width, height)), Image.new("L", (width, height))
    ImageDraw.Draw(outline).rounded_rectangle((0, 0, width - 1, height - 1), 3.7 * unit, 255)
    draw = ImageDraw.Draw(marks)
    draw.text((7 * unit, 4 * unit), "ORBIT telecom 5G", 240, font("DejaVuSans-Bold.ttf", 5.5 * unit))
    draw.regular_polygon((87 * unit, 9 * unit, 5.5 * unit), 6, outline=240, width=round(1.3 * unit))
    draw.rounded_rectangle(at(10, 17, 23, 28), 1.5 * unit, 90, 220, round(0.3 * unit))
    for line in ((10, 20.7, 23, 20.7), (10, 24.3, 23, 24.3), (16.5, 17, 16.5, 28)):
        draw.line(at(*line), 220, round(0.3 * unit))
    small = font("DejaVuSans.ttf", 3.3 * unit)
    draw.text((31 * unit, 18 * unit), "Care 0800 913 2746   Exp 09/2034", 240, small)
    draw.text((31 * unit, 24 * unit), "PIN 5817   PUK 40629358", 240, small)
    return [
        np.asarray(cv2.resize(np.asarray(layer), setup.card_size, interpolation=cv2.INTER_AREA), np.uint8)
        for layer in (marks, outline)
    ]
