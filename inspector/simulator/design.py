"""A design: a card's stock, its fields and their prints, and the camera over it.

Places on the stock are in hundredths of the card's width from its top left, and sizes of print in pixels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from inspector.errors import InputError
from inspector.simulator.typefaces import pitch

CARD_MM = (85.6, 53.98)  # ISO/IEC 7810 ID-1
CARD_ASPECT = CARD_MM[0] / CARD_MM[1]
MAX_BOLDER_MM, MAX_SHARPENING = 0.2, 8
CHIP_SIZE = (13, 11)
GROUP_GAP = 0.75  # in pitches
ROW_PITCH = 1.7  # in digit heights
UNEVEN_JITTER = 0.1  # how far an unevenly spaced character moves from card to card, in pitches
UNEVEN_GAP = 0.35  # the widest gap that uneven spacing adds after a character, in pitches

Box = tuple[float, float, float, float]  # left, top, right, bottom
Tint = tuple[float, float, float]  # the gain of blue, green and red
Finish = Literal["ink", "laser", "embossed", "embossed-tipped", "indented", "indented-tipped"]
Spacing = Literal["fixed", "proportional", "uneven"]
Symbology = Literal["Code128", "Code39", "ITF", "EAN13", "QRCode", "DataMatrix", "PDF417"]


@dataclass(frozen=True)
class Field:
    """A value that begins with `prefix`, counts up from card to card, and ends in `random` digits."""

    name: str
    length: int
    random: int = 0
    prefix: str = ""  # digits; a prefix of the whole length makes the field constant, and may be letters
    letters: str = ""  # if given, the first character is one of these
    check: Literal["", "luhn", "ean"] = ""  # the last digit is this check digit
    listed: bool = True  # False for text that is printed with the fields, but is in no list

    @property
    def constant(self) -> bool:
        return len(self.prefix) == self.length


@dataclass(frozen=True, kw_only=True)
class Text:
    """A field printed as characters."""

    field: Field
    centre: tuple[float, float]  # as shares of the card's width and height
    ink: int  # its level
    stray_px: float  # how far it strays from its place along each axis
    quarter_turns: int = 0  # on the card, anticlockwise
    typeface: str
    char_px: float  # a digit's height
    rows: int = 1
    group: int = 0  # characters between gaps; 0 for no gaps
    slash: bool = False  # in each gap, as in a date
    spacing: Spacing = "fixed"
    finish: Finish = "ink"

    @property
    def pitch_px(self) -> float:
        return pitch(self.typeface) * self.char_px

    @cached_property
    def places(self) -> list[tuple[int, float]]:
        """Each character's row, and its distance from the row's start in pitches."""
        rows = np.array_split(np.arange(self.field.length), self.rows)
        gaps = np.random.default_rng(self.field.length).uniform(UNEVEN_JITTER, UNEVEN_GAP, self.field.length)
        added = (gaps.cumsum() - gaps[0]) * (self.spacing == "uneven")
        return [
            (row, column + added.item(column) + (column // self.group * GROUP_GAP if self.group else 0))
            for row, characters in enumerate(rows)
            for column in range(len(characters))
        ]

    @cached_property
    def size_px(self) -> tuple[float, float]:
        pitches = max(column for _, column in self.places) + 1
        return pitches * self.pitch_px, ((self.rows - 1) * ROW_PITCH + 1) * self.char_px

    def __str__(self) -> str:
        return f"{self.field.length}×{self.char_px:.0f}px {self.typeface} {self.finish} {self.spacing}"


@dataclass(frozen=True, kw_only=True)
class Code:
    """A field printed as a bar code or a 2D code."""

    field: Field
    centre: tuple[float, float]
    ink: int
    stray_px: float
    quarter_turns: int = 0
    symbology: Symbology
    module_px: float
    bar_px: int = 60  # the height of a bar code
    template: str = "{}"  # fixed text around the value

    def __str__(self) -> str:
        return f"{self.symbology} {self.module_px:.1f}px"


@dataclass(frozen=True)
class Caption:
    text: str
    x: float
    y: float
    size: float
    font: str = "DejaVuSans.ttf"
    anchor: str = "la"  # as in Pillow


@dataclass(frozen=True)
class Panel:
    """A plain patch that tones the artwork down behind a print."""

    box: Box
    level: int
    opacity: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Stock:
    """The card before it is personalised. Levels are above the belt's."""

    size_px: tuple[int, int]
    margin_px: int  # round the card, for the blur at its edge and for the die cut
    ground: int
    ink: int
    artwork: str
    artwork_px: float  # the scale of its pattern
    depth: float  # its strongest shade, as a share of the ink's contrast
    seed: int = 0  # of a photograph
    colour: bool = False
    tint: Tint = (1.15, 1.02, 0.88)
    artwork_tint: Tint = (0.4, 1.0, 1.3)
    opposite_hue: bool = False
    brand: Caption
    value: Caption | None = None  # the denomination
    captions: tuple[Caption, ...] = ()
    panels: tuple[Panel, ...] = ()
    logo: tuple[float, float, float] | None = None  # x, y and radius
    chip: tuple[float, float] | None = None  # its top left
    chip_mirrors: bool = False
    hologram: Box | None = None
    die_cut_px: int = 0  # how far the outline wanders against the artwork


@dataclass(frozen=True, kw_only=True)
class Design:
    """The first print is the key's."""

    stock: Stock
    prints: tuple[Text | Code, ...]
    frame_size: tuple[int, int]  # width, height
    detail_px: float  # the digit height in which the conditions' blurs are given
    quarter_turns: int = 0  # of the picture, anticlockwise
    conditions: str = "ordinary"
    belt: int = 0  # its level above a black belt's
    dust: float = 0  # the mean number of specks on a card
    grain: float = 0  # of the card's surface: a standard deviation in levels
    bolder_mm: float = 0  # added to the width of every stroke; may be negative
    sharpening: float = 0  # the amount of the camera's unsharp mask

    def __post_init__(self) -> None:
        if not abs(self.bolder_mm) <= MAX_BOLDER_MM:
            raise InputError(
                f"strokes may be up to {MAX_BOLDER_MM} mm bolder or thinner, not {self.bolder_mm}"
            )
        if not 0 <= self.sharpening <= MAX_SHARPENING:
            raise InputError(f"the sharpening must be from 0 to {MAX_SHARPENING}, not {self.sharpening:g}")

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """The columns of the job, with the key first."""
        return tuple(dict.fromkeys(one.field for one in self.prints if one.field.listed))

    @property
    def px_per_mm(self) -> float:
        return self.stock.size_px[0] / CARD_MM[0]

    @property
    def view_size(self) -> tuple[int, int]:
        """The frame's extent along the card and across it."""
        width, height = self.frame_size
        return (height, width) if self.quarter_turns % 2 else (width, height)

    @property
    def design(self) -> "Design":
        """So that a design serves wherever a `Setup` does."""
        return self

    def __str__(self) -> str:
        prints = ", ".join(f"{one.field.name} {one}" for one in self.prints if one.field.listed)
        return f"{prints}; {self.stock.artwork}, {self.conditions}" + ", colour" * self.stock.colour
