"""Simulated cards, each with its frame and the truth about it. The same arguments give the same cards."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.errors import InputError
from inspector.simulator.camera import (
    HALF_TURN,
    Matrix,
    illuminate,
    photograph,
    project,
    random_pose,
    shift,
    to_frame,
)
from inspector.simulator.defects import BAD_SHARE, BLEMISHES, GOOD_SHARE, MISPRINTS, blemish
from inspector.simulator.face import face
from inspector.simulator.printer import Print
from inspector.simulator.setup import Setup
from inspector.simulator.typefaces import Pixels

PRINT_DEFECTS = (*MISPRINTS, *(name for name in BLEMISHES if name != "speck"), "blank")
FEED_DEFECTS = ("upside-down", "half-visible", "two-cards", "no-card")
DEFECTS = PRINT_DEFECTS + FEED_DEFECTS  # each makes a bad card

ISSUER = 8986  # how a SIM card's number starts
RANDOM_TAIL = 3 / 8  # of a number; the rest counts up
FIRST_SCAN = -1_000_000  # the scans' place in the count, well before the line's cards


@dataclass(frozen=True)
class Truth:
    expected: str
    printed: str
    defect: str = ""
    positions: tuple[int, ...] = ()  # of the characters at fault, from 1
    share: float | None = None  # of its ink that a blemish added to the worst character, or took

    @property
    def verdict(self) -> str:
        """`pass`, `fail`, or `either` for a blemish between the good and the bad size."""
        if self.share is None:
            return "fail" if self.defect else "pass"
        return "fail" if self.share >= BAD_SHARE else "pass" if self.share < GOOD_SHARE else "either"


@dataclass(frozen=True, kw_only=True, eq=False)
class Card(Truth):
    frame: Pixels  # grey, or BGR
    boxes: NDArray[np.float64]  # (characters, 4, 2): x, y of each cell's corners in the frame


def number(setup: Setup, seed: int, index: int) -> str:
    """The job's number at this index: a count, then a random tail."""
    tail = int(setup.length * RANDOM_TAIL)
    stem = setup.length - tail
    first = int(f"{ISSUER}{random.Random(seed).randrange(10**63, 10**64)}"[:stem])
    own = random.Random(f"{seed} {index}")
    digits = f"{(first + index) % 10**stem:0{stem}}{own.randrange(10**tail):0{tail}}"
    return own.choice(setup.letters) + digits[1:] if setup.letters else digits


def print_card(
    setup: Setup, expected: str, defect: str, rng: Generator, share: float | None = None
) -> tuple[Print, Truth]:
    """The print of a card, with the defect if it is one of printing."""
    if defect not in ("", "speck", *DEFECTS):
        raise InputError(f"unknown defect {defect!r}; choose from speck, {', '.join(DEFECTS)}")
    printed = Print(setup, expected, rng)
    faulty: list[int] = []
    worst = None
    if defect in MISPRINTS:
        faulty = MISPRINTS[defect](printed, rng)
    elif defect in BLEMISHES:
        shares = blemish(printed, defect, rng, share)
        faulty = [index for index, changed in enumerate(shares) if changed >= BAD_SHARE]
        worst = max(shares)
    elif defect in ("blank", "no-card"):
        printed.ink[:] = 0
        printed.text = ""
    return printed, Truth(expected, printed.text, defect, tuple(index + 1 for index in faulty), worst)


def card(
    setup: Setup,
    seed: int = 0,
    index: int = 0,
    defect: str = "",
    *,
    share: float | None = None,
    expected: str | None = None,
) -> Card:
    """One card of a job. `share` sizes a blemish, and `expected` replaces the job's number."""
    rng = np.random.default_rng([seed, index % 2**32])
    pose = random_pose(setup, rng)
    printed, truth = print_card(setup, expected or number(setup, seed, index), defect, rng, share)
    picture, boxes = printed.on_card(), printed.boxes()
    if defect == "upside-down":
        pose = HALF_TURN @ pose
    elif defect == "half-visible":
        pose = _over_the_edge(setup, pose, boxes, rng)
    elif defect == "two-cards":
        picture, drop_px = _doubled(setup, picture, Print(setup, number(setup, seed, index + 1), rng), rng)
        pose = pose @ shift(0, -drop_px)
    cards = [] if defect == "no-card" else [(illuminate(setup, picture, rng), pose)]
    return Card(
        **vars(truth), frame=photograph(setup, cards, rng), boxes=project(to_frame(setup) @ pose, boxes)
    )


def scans(setup: Setup, count: int = 30, seed: int = 0) -> Iterator[Card]:
    """Good cards to teach from, with other numbers than the line's."""
    return (card(setup, seed, FIRST_SCAN + index) for index in range(count))


def line_cards(
    setup: Setup, count: int, seed: int = 0, bad: float = 0.2, defects: Sequence[str] = DEFECTS
) -> Iterator[Card]:
    """A job's cards in order, of which about the share `bad` have one of the defects."""
    planned = plan_defects(count, seed, bad, defects)
    return (card(setup, seed, index, defect) for index, defect in enumerate(planned))


def plan_defects(count: int, seed: int, bad: float, defects: Sequence[str]) -> Iterator[str]:
    """Each card's defect, or "". Every defect comes once before any comes again."""
    rng = random.Random(f"{seed} defects")
    waiting: list[str] = []
    for _ in range(count):
        waiting = waiting or rng.sample(defects, len(defects))
        yield waiting.pop() if rng.random() < bad else ""


def _over_the_edge(setup: Setup, pose: Matrix, boxes: NDArray[np.float64], rng: Generator) -> Matrix:
    """Move the card along the belt until 15% to 60% of its number has left the frame."""
    side = rng.choice([-1, 1])
    reach = project(pose, boxes)[..., 0] * side
    cut = reach.max() - max(rng.uniform(0.15, 0.6) * np.ptp(reach), setup.pitch_px)
    return shift(side * (setup.view_size[0] / 2 - cut), 0) @ pose


def _doubled(setup: Setup, picture: Pixels, below: Print, rng: Generator) -> tuple[Pixels, int]:
    """The card on top of the next one, whose number shows beneath it; and how far that one sticks out."""
    height = len(picture)
    drop_px = round(height - below.boxes()[..., 1].min() + rng.uniform(0.5, 2) * setup.char_px)
    both = np.zeros((height + drop_px, *picture.shape[1:]), np.uint8)
    both[drop_px:] = below.on_card()
    outline = face(setup).outline
    both[:height][cv2.dilate(outline, np.ones((3, 3), np.uint8)) > 0] //= 2  # the upper card's shadow
    np.copyto(both[:height], picture, where=outline > 0)
    return both, drop_px
