"""What is the same on every card of a stock: artwork, panels, captions, a logo and the outline."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw

from inspector.simulator.artwork import shades
from inspector.simulator.design import CHIP_SIZE, Stock
from inspector.simulator.typefaces import Pixels, font

OVERSAMPLE = 2
LUMA = np.array([0.114, 0.587, 0.299], np.float32)  # of blue, green and red


@dataclass(frozen=True)
class Face:
    """Levels are above the belt's. The arrays are shared."""

    picture: Pixels  # 0 round the card, unless the die cut wanders: then the artwork bleeds into the margin
    outline: Pixels  # the card's coverage, with the picture's channels


@lru_cache(maxsize=8)
def face(stock: Stock) -> Face:
    shade = shades(stock.artwork, stock.size_px, stock.artwork_px, stock.seed)
    shade = shade * stock.depth * abs(stock.ground - stock.ink)
    if stock.colour:
        picture = stock.ground * np.array(stock.tint) + shade * stock.artwork_tint
    else:
        picture = stock.ground + (shade if shade.shape[2] == 1 else (shade @ LUMA)[..., None]).astype(float)
    if stock.opposite_hue:
        picture = 2 * (picture @ LUMA)[..., None] - picture
    for panel in stock.panels:
        left, top, right, bottom = (max(round(edge * stock.size_px[0] / 100), 0) for edge in panel.box)
        patch = picture[top:bottom, left:right]
        patch += (panel.level - patch) * panel.opacity
    marks, outline = (layer[..., None] / 255 for layer in _drawings(stock))
    picture = (picture + (stock.ink - picture) * marks).clip(1, 255)

    def framed(layer: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> Pixels:
        margins = (stock.margin_px,) * 4
        return np.asarray(cv2.copyMakeBorder(layer.round().astype(np.uint8), *margins, border), np.uint8)

    return Face(
        framed(picture, cv2.BORDER_REFLECT) if stock.die_cut_px else framed(picture * outline),
        framed(255 * outline * np.ones(picture.shape[2])),
    )


def _drawings(stock: Stock) -> list[Pixels]:
    """The coverage of the fixed print, and of the card itself."""
    width, height = (side * OVERSAMPLE for side in stock.size_px)
    unit = width / 100

    def at(*lengths: float) -> list[float]:
        return [length * unit for length in lengths]

    marks, outline = Image.new("L", (width, height)), Image.new("L", (width, height))
    ImageDraw.Draw(outline).rounded_rectangle((0, 0, width - 1, height - 1), 3.7 * unit, 255)
    draw = ImageDraw.Draw(marks)
    for caption in filter(None, (stock.brand, stock.value, *stock.captions)):
        place = caption.x * unit, caption.y * unit
        draw.text(place, caption.text, 240, font(caption.font, caption.size * unit), caption.anchor)
    if stock.logo:
        draw.regular_polygon(at(*stock.logo), 6, outline=240, width=round(1.3 * unit))
    if stock.chip:
        (x, y), (across, down) = stock.chip, CHIP_SIZE
        draw.rounded_rectangle(at(x, y, x + across, y + down), 1.5 * unit, 90, 220, round(0.3 * unit))
        for level in (y + 3.7, y + 7.3):
            draw.line(at(x, level, x + across, level), 220, round(0.3 * unit))
        draw.line(at(x + across / 2, y, x + across / 2, y + down), 220, round(0.3 * unit))
    return [
        np.asarray(cv2.resize(np.asarray(layer), stock.size_px, interpolation=cv2.INTER_AREA), np.uint8)
        for layer in (marks, outline)
    ]
