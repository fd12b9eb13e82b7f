"""Simulated cards, each with its frame and the truth about it. The same arguments give the same cards."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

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
from inspector.simulator.defects import BAD_SHARE, BLEMISHES, CODE_DEFECTS, MISPRINTS, PLACE_DEFECTS, blemish
from inspector.simulator.design import Design, Stock, Text
from inspector.simulator.personalised import Personalised
from inspector.simulator.printer import Print, Symbol
from inspector.simulator.setup import Setup
from inspector.simulator.truth import Truth
from inspector.simulator.typefaces import Pixels
from inspector.simulator.values import Record, record

PRINT_DEFECTS = (*MISPRINTS, "half", "blot", "void", "streak", "ghost", "faint", "blank")
FEED_DEFECTS = ("upside-down", "half-visible", "two-cards", "no-card")
DEFECTS = PRINT_DEFECTS + FEED_DEFECTS  # those of a line of cards with one number; each makes a bad card
STOCK_DEFECTS = ("other-design", "other-colour", "other-value", "no-chip")
WHOLE_DEFECTS = (
    *("wrong", "lookalike", "missing", "next-record", "blot", "void", "smeared", "faint", "damaged"),
    *(*PLACE_DEFECTS, *STOCK_DEFECTS, "stain", "card-under", "upside-down", "no-card"),
)
ALL_DEFECTS = tuple(dict.fromkeys((*DEFECTS, *WHOLE_DEFECTS, *BLEMISHES)))

FIRST_SCAN = -1_000_000  # the scans' place in the count, well before the line's cards
UNDER_MM = (2, 6)  # how far a card under another sticks out


@dataclass(frozen=True, kw_only=True, eq=False)
class Card(Truth):
    frame: Pixels  # grey, or BGR
    boxes: NDArray[np.float64]  # (characters, 4, 2): x, y of the corners of the key's cells in the frame
    prints: list[NDArray[np.float64]]  # the same for each print; a code has one box


def number(setup: Setup | Design, seed: int, index: int) -> str:
    """The key of the job's record at this index."""
    return next(iter(record(setup.design, seed, index).values()))


def possible(setup: Setup | Design, defects: Sequence[str] = WHOLE_DEFECTS) -> list[str]:
    """Those of the defects that a card of this design can have."""
    design = setup.design
    stock = design.stock
    needs = {"other-colour": stock.colour, "other-value": stock.value, "no-chip": stock.chip}
    return [defect for defect in defects if needs.get(defect, True) and prints_for(design, defect) != []]


def prints_for(design: Design, defect: str) -> list[int] | None:
    """The indices of the prints that can have a defect, or None if it is not one of a single print."""
    of_text, of_code = defect in MISPRINTS or defect in BLEMISHES, defect in CODE_DEFECTS
    if not (of_text or of_code or defect in PLACE_DEFECTS or defect == "next-record"):
        return None
    return [
        index
        for index, place in enumerate(design.prints)
        if place.field.listed
        and (of_text == of_code or of_text == isinstance(place, Text))
        and not (defect == "next-record" and place.field.constant)
    ]


def print_card(
    design: Design,
    seed: int,
    index: int,
    defect: str,
    rng: Generator,
    *,
    share: float | None = None,
    expected: Record | None = None,
    on: int | None = None,
    position: int | None = None,
) -> tuple[Personalised, Truth]:
    """A card as it leaves the printer, with the defect unless that is one of feeding."""
    if defect and not (defect in ALL_DEFECTS and possible(design, [defect])):
        raise InputError(f"unknown defect {defect!r}; choose from {', '.join(possible(design, ALL_DEFECTS))}")
    due = record(design, seed, index) | (expected or {})
    made = Personalised(design, seed, index, due, rng)
    faulty: list[int] = []
    worst, field, printed = None, "", made.prints[0]
    if choices := prints_for(design, defect):
        if on not in (None, *choices):
            raise InputError(f"of this design's prints, only {choices} can have the defect {defect!r}")
        printed = made.prints[choices[rng.integers(len(choices))] if on is None else on]
        field = printed.place.field.name
        if position is not None and not 1 <= position <= len(printed.text):
            raise InputError(f"the position must be from 1 to {len(printed.text)}, not {position}")
        if defect in PLACE_DEFECTS:
            PLACE_DEFECTS[defect](printed, rng)
        elif defect == "next-record":
            later = (record(design, seed, index + step)[field] for step in range(1, 100))
            printed.retype(next(text for text in later if text != printed.text))
        elif isinstance(printed, Symbol):
            CODE_DEFECTS[defect](printed, rng)
        elif isinstance(printed, Print):
            printed.target = None if position is None else position - 1
            if defect in MISPRINTS:
                faulty = MISPRINTS[defect](printed, rng)
            else:
                shares = blemish(printed, defect, rng, share)
                faulty = [place for place, changed in enumerate(shares) if changed >= BAD_SHARE]
                worst = max(shares)
    elif defect in ("blank", "no-card"):
        for one in made.prints:
            PLACE_DEFECTS["absent"](one, rng)
    elif defect in STOCK_DEFECTS:
        made.stock = _other_stock(design.stock, defect)
    made.stained = defect == "stain"
    positions = tuple(place + 1 for place in faulty)
    return made, Truth(next(iter(due.values())), printed.text, defect, positions, worst, due, field)


def card(
    setup: Setup | Design,
    seed: int = 0,
    index: int = 0,
    defect: str = "",
    *,
    share: float | None = None,
    expected: str | Record | None = None,
    on: int | None = None,
    position: int | None = None,
) -> Card:
    """One card of a job. `expected` replaces the job's key, or some of its fields.

    `share` sizes a blemish. `on` is the index of the print with the defect, and `position` counts its
    characters from 1; both are drawn at random unless given.
    """
    design = setup.design
    if isinstance(expected, str):
        expected = {design.fields[0].name: expected} if expected else None
    rng = np.random.default_rng([seed, index % 2**32])
    pose = random_pose(design, rng)
    made, truth = print_card(
        design, seed, index, defect, rng, share=share, expected=expected, on=on, position=position
    )
    picture, boxes = made.picture(rng), [printed.boxes() for printed in made.prints]
    if defect == "upside-down":
        pose = HALF_TURN @ pose
    elif defect == "half-visible":
        pose = _over_the_edge(design, pose, boxes[0], rng)
    elif defect in ("two-cards", "card-under"):
        below, _ = print_card(design, seed, index + 1, "", rng)
        if defect == "two-cards":  # the lower card shows its number, and lies where a card should
            gap_px = rng.uniform(0.5, 2) * design.detail_px
            offset = np.array([0, round(len(picture) - below.prints[0].boxes()[..., 1].min() + gap_px)])
            pose = pose @ shift(*-offset)
        else:
            angle = rng.uniform(0, 2 * np.pi)
            reach_px = rng.uniform(*UNDER_MM) * design.px_per_mm
            offset = (reach_px * np.array([np.cos(angle), np.sin(angle)])).round().astype(int)
        picture, corner = _stacked(picture, made.outline, below.picture(rng), offset)
        pose, boxes = pose @ shift(*-corner), [one + corner for one in boxes]
    cards = [] if defect == "no-card" else [(illuminate(design, picture, rng), pose)]
    seen = [project(to_frame(design) @ pose, one) for one in boxes]
    return Card(**vars(truth), frame=photograph(design, cards, rng), boxes=seen[0], prints=seen)


def scans(setup: Setup | Design, count: int = 30, seed: int = 0) -> Iterator[Card]:
    """Good, consecutive cards to teach from, with other numbers than the line's."""
    return (card(setup, seed, FIRST_SCAN + index) for index in range(count))


def line_cards(
    setup: Setup | Design, count: int, seed: int = 0, bad: float = 0.2, defects: Sequence[str] = ()
) -> Iterator[Card]:
    """A job's cards in order, of which about the share `bad` have one of the defects, or of the usual."""
    planned = plan_defects(count, seed, bad, defects or usual_defects(setup))
    return (card(setup, seed, index, defect) for index, defect in enumerate(planned))


def usual_defects(setup: Setup | Design) -> Sequence[str]:
    return DEFECTS if len(setup.design.fields) == 1 else possible(setup)


def plan_defects(count: int, seed: int, bad: float, defects: Sequence[str]) -> Iterator[str]:
    """Each card's defect, or "". Every defect comes once before any comes again."""
    rng = random.Random(f"{seed} defects")
    waiting: list[str] = []
    for _ in range(count):
        waiting = waiting or rng.sample(defects, len(defects))
        yield waiting.pop() if rng.random() < bad else ""


def _other_stock(stock: Stock, defect: str) -> Stock:
    if defect == "other-design":
        artwork = "photograph" if stock.artwork != "photograph" or stock.seed % 2 else "swoosh"
        brand = replace(stock.brand, text="KESTREL one")
        return replace(stock, artwork=artwork, seed=stock.seed + 1, depth=max(stock.depth, 0.2), brand=brand)
    if defect == "other-value" and stock.value:
        text = stock.value.text  # only its first character changes
        return replace(stock, value=replace(stock.value, text=("4" if text[0] == "5" else "5") + text[1:]))
    return replace(stock, opposite_hue=True) if defect == "other-colour" else replace(stock, chip=None)


def _over_the_edge(design: Design, pose: Matrix, boxes: NDArray[np.float64], rng: Generator) -> Matrix:
    """Move the card along the belt until 15% to 60% of its number has left the frame."""
    side = rng.choice([-1, 1])
    reach = project(pose, boxes)[..., 0] * side
    key = design.prints[0]
    cut = reach.max() - max(
        rng.uniform(0.15, 0.6) * np.ptp(reach), key.pitch_px if isinstance(key, Text) else 0
    )
    return shift(side * (design.view_size[0] / 2 - cut), 0) @ pose


def _stacked(
    upper: Pixels, outline: Pixels, lower: Pixels, offset: NDArray[np.int64]
) -> tuple[Pixels, NDArray[np.int64]]:
    """One card on another that is offset by x and y, and where the upper one's picture starts."""
    height, width = upper.shape[:2]
    both = np.zeros((height + abs(offset[1]), width + abs(offset[0]), *upper.shape[2:]), np.uint8)
    corner = np.maximum(-offset, 0)
    top, bottom = (both[y : y + height, x : x + width] for x, y in (corner, corner + offset))
    bottom[:] = lower
    top[cv2.dilate(outline, np.ones((3, 3), np.uint8)) > 0] //= 2  # the upper card's shadow
    np.copyto(top, upper, where=outline > 0)
    return both, corner
