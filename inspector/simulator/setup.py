"""A set-up: the few choices that make the design of a card with one number."""

import string
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from inspector.errors import InputError
from inspector.simulator.artwork import ARTWORK, HELD_BACK_ARTWORK, TUNING_ARTWORK
from inspector.simulator.conditions import CONDITIONS
from inspector.simulator.design import CARD_ASPECT, Caption, Design, Field, Finish, Spacing, Stock, Text
from inspector.simulator.typefaces import TYPEFACES

Pool = Literal["tuning", "held-back"]

ISSUER = "8986"  # how a SIM card's number starts
RANDOM_TAIL = 3 / 8  # of a number; the rest counts up
REGISTRATION = 0.3  # how far the number strays on the card, in digit heights
NUMBER_MIDDLE = 0.74  # of the card's height
LASER_CONTRAST = 0.4  # as a share of ink's
LASER_DUST, LASER_GRAIN = 40, 4
NUMBER_BAND = 0.34  # the share of the card's height that the number may fill
MAX_FRAME_PX = 5000
MAX_CHAR_PX = 100

# The (length, rows, group) that a random set-up chooses from.
LAYOUTS = (
    (32, 1, 4),
    (32, 1, 0),
    (32, 1, 8),
    (32, 2, 4),
    (32, 2, 0),
    (32, 4, 4),
    (20, 4, 0),
    (24, 3, 4),
    (19, 1, 5),
)


@dataclass(frozen=True)
class Setup:
    """The default is the demo's: 8 groups of 4 OCR-B digits, each about 8×10 px, in a 640×480 frame."""

    typeface: str = "ocr-b"
    length: int = 32
    rows: int = 1
    group: int = 4  # characters between gaps; 0 for no gaps
    letters: str = ""  # if given, the first character is one of these
    light_on_dark: bool = False
    quarter_turns: int = 0  # of the picture, anticlockwise
    artwork: str = "waves"
    frame_size: tuple[int, int] = (640, 480)  # width, height
    char_px: float = 10  # a digit's height
    colour: bool = False
    conditions: str = "ordinary"
    finish: Finish = "ink"
    spacing: Spacing = "fixed"
    depth: float = 0.13  # the artwork's strongest shade, as a share of the ink's contrast
    bolder_mm: float = 0  # added to the width of every stroke; may be negative
    sharpening: float = 0  # the amount of the camera's unsharp mask

    def __post_init__(self) -> None:
        for name, choices in (
            ("typeface", TYPEFACES),
            ("artwork", ARTWORK),
            ("conditions", CONDITIONS),
            ("finish", get_args(Finish)),
            ("spacing", get_args(Spacing)),
        ):
            if getattr(self, name) not in choices:
                raise InputError(f"unknown {name} {getattr(self, name)!r}; choose from {', '.join(choices)}")
        for name, value, least, most in (
            ("the length", self.length, 2, 64),
            ("the number of rows", self.rows, 1, min(4, self.length)),
            ("the group", self.group, 0, 64),
            ("the number of quarter turns", self.quarter_turns, 0, 3),
            *(("a side of the frame", side, 100, MAX_FRAME_PX) for side in self.frame_size),
            ("a digit's height in pixels", self.char_px, 6, MAX_CHAR_PX),
            ("the artwork's depth", self.depth, 0, 1),
        ):
            if not least <= value <= most:
                raise InputError(f"{name} must be from {least} to {most}, not {value}")
        if not set(self.letters) <= set(string.ascii_uppercase):
            raise InputError(f"the letters must be capitals from A to Z, not {self.letters!r}")
        if any(card > 0.8 * view for card, view in zip(self.card_size, self.view_size, strict=True)):
            raise InputError(
                "the card does not fit in the frame; use a larger frame, smaller digits or other rows"
            )

    @cached_property
    def design(self) -> Design:
        """A card of one field with one print."""
        ground, ink = (50, 205) if self.light_on_dark else (180, 12)
        laser = self.finish == "laser"
        number = replace(self._number, ink=round(ground + LASER_CONTRAST * (ink - ground)) if laser else ink)
        stock = Stock(
            size_px=self.card_size,
            margin_px=round(self.char_px / 2),
            ground=ground,
            ink=ink,
            artwork=self.artwork,
            artwork_px=self.char_px,
            depth=self.depth,
            colour=self.colour,
            brand=Caption("ORBIT telecom 5G", 7, 4, 5.5, "DejaVuSans-Bold.ttf"),
            captions=(
                Caption("Care 0800 913 2746   Exp 09/2034", 31, 18, 3.3),
                Caption("PIN 5817   PUK 40629358", 31, 24, 3.3),
            ),
            logo=(87, 9, 5.5),
            chip=(10, 17),
        )
        return Design(
            stock=stock,
            prints=(number,),
            frame_size=self.frame_size,
            detail_px=self.char_px,
            quarter_turns=self.quarter_turns,
            conditions=self.conditions,
            dust=LASER_DUST * laser,
            grain=LASER_GRAIN * laser,
            bolder_mm=self.bolder_mm,
            sharpening=self.sharpening,
        )

    @property
    def view_size(self) -> tuple[int, int]:
        """The frame's extent along the card and across it."""
        width, height = self.frame_size
        return (height, width) if self.quarter_turns % 2 else (width, height)

    @cached_property
    def card_size(self) -> tuple[int, int]:
        """Width and height in pixels: 60% of the view, or what the number needs."""
        along, across = self.view_size
        number = self._number
        width = max(
            min(0.6 * along, 0.8 * across),
            number.size_px[0] + 2 * number.pitch_px + 3 * self.char_px,
            number.size_px[1] / NUMBER_BAND * CARD_ASPECT,
        )
        return round(width), round(width / CARD_ASPECT)

    @cached_property
    def _number(self) -> Text:
        tail = int(self.length * RANDOM_TAIL)
        return Text(
            field=Field("number", self.length, tail, ISSUER[: self.length - 1], self.letters),
            centre=(0.5, NUMBER_MIDDLE),
            ink=0,
            stray_px=REGISTRATION * self.char_px,
            typeface=self.typeface,
            char_px=self.char_px,
            rows=self.rows,
            group=self.group,
            spacing=self.spacing,
            finish=self.finish,
        )


def random_setup(seed: int, pool: Pool = "tuning", conditions: str = "ordinary") -> Setup:
    """A varied set-up. Consecutive seeds go through the pool's typefaces in turn.

    The two pools share no typeface and no artwork, so that limits tuned on one can be scored on the other.
    """
    held_back = pool == "held-back"
    rng = np.random.default_rng([seed, held_back])
    typefaces = [name for name, face in TYPEFACES.items() if face.held_back == held_back]
    artwork = list(HELD_BACK_ARTWORK if held_back else TUNING_ARTWORK)
    typeface = typefaces[seed % len(typefaces)]
    length, rows, group = LAYOUTS[rng.integers(len(LAYOUTS))]
    setup = Setup(
        typeface=typeface,
        length=length,
        rows=rows,
        group=group,
        light_on_dark=bool(rng.random() < 0.25),
        quarter_turns=int(rng.integers(4)),
        artwork=artwork[rng.integers(len(artwork))],
        frame_size=(1600, 1200),
        char_px=round(TYPEFACES[typeface].smallest_px * rng.uniform(1, 1.35), 1),
        colour=bool(rng.random() < 0.15),
        conditions=conditions,
    )
    for frame_size in ((640, 480), (800, 600), (1024, 768), (1280, 960)):
        with suppress(InputError):
            return replace(setup, frame_size=frame_size)
    return setup
