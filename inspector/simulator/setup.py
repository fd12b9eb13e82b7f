"""A set-up: one card design under one camera. A model is taught for one set-up."""

import string
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from inspector.errors import InputError
from inspector.simulator.artwork import ARTWORK, HELD_BACK_ARTWORK, TUNING_ARTWORK
from inspector.simulator.conditions import CONDITIONS
from inspector.simulator.typefaces import TYPEFACES, pitch

Pool = Literal["tuning", "held-back"]

CARD_ASPECT = 85.6 / 53.98  # ISO/IEC 7810 ID-1
GROUP_GAP = 0.75  # in pitches
ROW_PITCH = 1.7  # in digit heights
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

    def __post_init__(self) -> None:
        for name, choices in (("typeface", TYPEFACES), ("artwork", ARTWORK), ("conditions", CONDITIONS)):
            if getattr(self, name) not in choices:
                raise InputError(f"unknown {name} {getattr(self, name)!r}; choose from {', '.join(choices)}")
        for name, value, least, most in (
            ("the length", self.length, 4, 64),
            ("the number of rows", self.rows, 1, 4),
            ("the group", self.group, 0, 64),
            ("the number of quarter turns", self.quarter_turns, 0, 3),
            *(("a side of the frame", side, 100, MAX_FRAME_PX) for side in self.frame_size),
            ("a digit's height in pixels", self.char_px, 6, MAX_CHAR_PX),
        ):
            if not least <= value <= most:
                raise InputError(f"{name} must be from {least} to {most}, not {value}")
        if not set(self.letters) <= set(string.ascii_uppercase):
            raise InputError(f"the letters must be capitals from A to Z, not {self.letters!r}")
        if any(card > 0.8 * view for card, view in zip(self.card_size, self.view_size, strict=True)):
            raise InputError(
                "the card does not fit in the frame; use a larger frame, smaller digits or other rows"
            )

    @property
    def pitch_px(self) -> float:
        return pitch(self.typeface) * self.char_px

    @property
    def view_size(self) -> tuple[int, int]:
        """The frame's extent along the card and across it."""
        width, height = self.frame_size
        return (height, width) if self.quarter_turns % 2 else (width, height)

    @cached_property
    def places(self) -> list[tuple[int, float]]:
        """Each character's row, and its distance from the row's start in pitches."""
        rows = np.array_split(np.arange(self.length), self.rows)
        return [
            (row, column + (column // self.group * GROUP_GAP if self.group else 0))
            for row, characters in enumerate(rows)
            for column in range(len(characters))
        ]

    @cached_property
    def number_size(self) -> tuple[float, float]:
        """Width and height in pixels."""
        pitches = max(column for _, column in self.places) + 1
        return pitches * self.pitch_px, ((self.rows - 1) * ROW_PITCH + 1) * self.char_px

    @cached_property
    def card_size(self) -> tuple[int, int]:
        """Width and height in pixels: 60% of the view, or what the number needs."""
        along, across = self.view_size
        width = max(
            min(0.6 * along, 0.8 * across),
            self.number_size[0] + 2 * self.pitch_px + 3 * self.char_px,
            self.number_size[1] / NUMBER_BAND * CARD_ASPECT,
        )
        return round(width), round(width / CARD_ASPECT)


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
