"""The shapes of the characters: outline fonts and dot matrices, at any size and stroke weight."""

import string
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Pixels = NDArray[np.uint8]

ALPHABET = string.digits + string.ascii_uppercase
MASTER_PX = 140  # a digit's height in the drawing that every size is reduced from
MASTER_SHAPE = (2 * MASTER_PX, 2 * MASTER_PX)
CELL_HEIGHT = 1.2  # in digit heights: room for a heavy stroke
SPACING = 0.17  # between the widest digits, in digit heights
WEIGHT_STEP = 0.07  # the share of its ink that one step of stroke weight adds to a character

# Five columns a character, in the order of ALPHABET; bit 0 is the top dot.
DOTS_5X7 = bytes.fromhex(
    "3e4141413e 00427f4000 4261514946 2141454b31 1814127f10 2745454539 3c4a494930 0171090503 3649494936"
    "064949291e 7e1111117e 7f49494936 3e41414122 7f4141221c 7f49494941 7f09090901 3e4149497a 7f0808087f"
    "00417f4100 2040413f01 7f08142241 7f40404040 7f020c027f 7f0408107f 7f4141417f 7f09090906 3e4151215e"
    "7f09192946 4649494931 01017f0101 3f4040403f 1f2040201f 3f4038403f 6314081463 0708700807 6151494543"
)


@dataclass(frozen=True)
class Typeface:
    """An outline font's file or, with none, the dot matrix. Lengths are in digit heights."""

    file: str = ""
    width: float = 1.0  # under 1 narrows the face
    spread: float = 0.0  # ink added to each side of a stroke; hairlines need it to survive a camera
    slant: float = 0.0
    smallest_px: int = 10  # the least digit height at which a person reads it in hard conditions
    held_back: bool = False


TYPEFACES = {
    "ocr-b": Typeface("ocr-b.otf", spread=0.008),
    "ocr-a": Typeface("ocr-a.ttf", spread=0.015),
    "sans": Typeface("DejaVuSans.ttf", spread=0.008),
    "narrow": Typeface("DejaVuSans.ttf", width=0.7, spread=0.01, smallest_px=14),
    "mono-bold": Typeface("DejaVuSansMono-Bold.ttf", smallest_px=12),
    "serif": Typeface("DejaVuSerif.ttf", spread=0.008, smallest_px=12),
    "dot-matrix": Typeface(smallest_px=14),
    "typewriter": Typeface("cmtt10.ttf", spread=0.005),
    "times": Typeface("STIXGeneral.ttf", spread=0.015, smallest_px=13),
    "gothic": Typeface("cmss10.ttf", spread=0.005, smallest_px=11),
    "oblique": Typeface("DejaVuSansMono-Oblique.ttf", smallest_px=12),
    "dot-slanted": Typeface(spread=0.012, slant=0.12, smallest_px=14),
    "roman": Typeface("cmr10.ttf", spread=0.02, smallest_px=13),
    "bold-serif": Typeface("cmb10.ttf", spread=0.008, smallest_px=13),
    "italic": Typeface("DejaVuSerif-Italic.ttf", spread=0.008, smallest_px=12),
    "condensed-bold": Typeface("DejaVuSans-Bold.ttf", width=0.8, smallest_px=13),
    "dot-wide": Typeface(width=1.15, spread=0.005, slant=-0.06, smallest_px=14),
    "times-bold": Typeface("STIXGeneralBol.ttf", spread=0.01, smallest_px=13, held_back=True),
    "times-italic": Typeface("STIXGeneralItalic.ttf", spread=0.018, smallest_px=14, held_back=True),
    "sans-oblique": Typeface("DejaVuSans-Oblique.ttf", spread=0.008, smallest_px=11, held_back=True),
    "slab": Typeface("DejaVuSerif-Bold.ttf", width=0.85, smallest_px=13, held_back=True),
    "dot-narrow": Typeface(width=0.85, spread=0.008, smallest_px=15, held_back=True),
}


def font(file: str, size_px: float) -> ImageFont.FreeTypeFont:
    """One of the fonts beside this file, or one of Matplotlib's."""
    path = Path(__file__).with_name("fonts") / file
    if not path.exists():
        path = _matplotlib_fonts() / file
    # The other layout needs a library that not every machine has, and the same seed must give the same card.
    return ImageFont.truetype(path, size_px, layout_engine=ImageFont.Layout.BASIC)


@cache
def _matplotlib_fonts() -> Path:
    # Importing Matplotlib would be slow, and needs a writable home folder.
    return Path(str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")))


@cache
def pitch(typeface: str) -> float:
    """The distance from one character to the next, in digit heights."""
    return max(cv2.boundingRect(master(typeface, digit))[2] for digit in string.digits) / MASTER_PX + SPACING


@cache
def advance(typeface: str, character: str) -> float:
    """The room that a character takes in proportional print, in pitches."""
    return min((cv2.boundingRect(master(typeface, character))[2] / MASTER_PX + SPACING) / pitch(typeface), 1)


@lru_cache(maxsize=4096)
def glyph(
    typeface: str, character: str, shape: tuple[int, int], weight: int = 0, bolder: float = 0
) -> Pixels:
    """Ink coverage, 0 to 255, of a character in a cell of this height and width. Shared: do not change it.

    `bolder` is added to the width of every stroke, in digit heights.
    """
    ink = _weighted(typeface, character, weight)
    # A letter wider than the digits is narrowed to keep the pitch.
    width = max(pitch(typeface) * MASTER_PX, cv2.boundingRect(ink)[2] + SPACING * MASTER_PX / 2)
    if bolder:
        inside, outside = (cv2.distanceTransform(side, cv2.DIST_L2, 0) for side in (ink, 255 - ink))
        depth = np.where(ink, inside - 0.5, 0.5 - outside) + bolder * MASTER_PX / 2
        ink = (255 * (depth + 0.5).clip(0, 1)).astype(np.uint8)
    cell = cv2.getRectSubPix(ink, (round(width), round(CELL_HEIGHT * MASTER_PX)), (MASTER_PX, MASTER_PX))
    return np.asarray(cv2.resize(cell, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)


@cache
def lookalikes(typeface: str, character: str) -> list[str]:
    """The two other digits whose ink differs least from this character's."""
    shapes = {other: glyph(typeface, other, (12, 8)) for other in string.digits + character}
    return sorted(shapes, key=lambda other: cv2.norm(shapes[other], shapes[character]))[1:3]


@lru_cache(maxsize=128)
def master(typeface: str, character: str) -> Pixels:
    """A large black-and-white drawing of the character, centred."""
    face = TYPEFACES[typeface]
    if character == "/":  # which the OCR fonts and the dot matrix lack
        ink = _outline("DejaVuSans.ttf", character)
    else:
        ink = _outline(face.file, character) if face.file else _dots(character)
    left, _, width, _ = cv2.boundingRect(ink)
    shift = MASTER_PX - face.width * (left + width / 2) + face.slant * MASTER_PX
    shaped = cv2.warpAffine(ink, np.array([[face.width, -face.slant, shift], [0, 1, 0]]), MASTER_SHAPE)
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(face.spread * MASTER_PX) + 1,) * 2)
    return np.asarray(cv2.dilate(np.where(shaped > 127, 255, 0).astype(np.uint8), brush), np.uint8)


def _outline(file: str, character: str) -> Pixels:
    _, top, _, bottom = font(file, MASTER_PX).getbbox("8")
    sized = font(file, MASTER_PX * MASTER_PX / (bottom - top))
    image = Image.new("L", MASTER_SHAPE)
    ImageDraw.Draw(image).text((MASTER_PX / 4, MASTER_PX / 2 - sized.getbbox("8")[1]), character, 255, sized)
    return np.asarray(image)


def _dots(character: str) -> Pixels:
    step = MASTER_PX // 7
    ink = np.zeros(MASTER_SHAPE, np.uint8)
    columns = np.frombuffer(DOTS_5X7, np.uint8).reshape(-1, 5, 1)[ALPHABET.index(character)]
    for column, row in np.argwhere(np.unpackbits(columns, axis=1, bitorder="little")).tolist():
        cv2.circle(ink, ((column + 4) * step, (row + 4) * step), round(0.48 * step), 255, cv2.FILLED)
    return ink


@lru_cache(maxsize=256)
def _weighted(typeface: str, character: str, weight: int) -> Pixels:
    """The ink as it runs or starves: the darkest pixels of a blurred copy, as many as the weight asks."""
    ink = master(typeface, character)
    soft = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 0.02 * MASTER_PX)
    area = round(np.count_nonzero(ink) * (1 + weight * WEIGHT_STEP))
    weighted = np.zeros_like(ink)
    weighted.flat[np.argsort(soft, axis=None, kind="stable")[-area:]] = 255
    return weighted
