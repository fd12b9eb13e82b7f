"""What goes wrong in printing. Each defect changes a print in place."""

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.printer import Cell, Impression, Print, Symbol
from inspector.simulator.typefaces import CELL_HEIGHT, Pixels, lookalikes
from inspector.simulator.values import with_check_digit

BAD_SHARE = 0.25  # a character with this share of its ink added or lost is bad
GOOD_SHARE = 0.03  # one with less than this is good; between the two, either verdict is right
MISPLACED_MM = (1.5, 2.5)
SKEWED_DEG = (3.5, 6)


def _retype(number: Impression, index: int, character: str) -> None:
    number.retype(number.text[:index] + character + number.text[index + 1 :])


def _any_digit(number: Print, rng: Generator) -> int:
    if number.target is not None:
        return number.target
    return int(rng.integers(bool(number.place.field.letters), len(number.text)))


def _other(character: str, rng: Generator) -> str:
    kind = string.digits if character in string.digits else string.ascii_uppercase
    return kind[(kind.index(character) + int(rng.integers(1, len(kind)))) % len(kind)]


def _wrong(number: Print, rng: Generator) -> list[int]:
    index = _any_digit(number, rng)
    _retype(number, index, _other(number.text[index], rng))
    return [index]


def _lookalike(number: Print, rng: Generator) -> list[int]:
    index = _any_digit(number, rng)
    _retype(number, index, str(rng.choice(lookalikes(number.place.typeface, number.text[index]))))
    return [index]


def _swap(number: Print, rng: Generator) -> list[int]:
    text = number.text
    unlike = [index for index in range(len(text) - 1) if text[index] != text[index + 1]]
    if not unlike:
        return _wrong(number, rng)
    index = int(rng.choice(unlike))
    _retype(number, index, text[index + 1])
    _retype(number, index + 1, text[index])
    return [index, index + 1]


def _missing(number: Print, rng: Generator) -> list[int]:
    index = _any_digit(number, rng)
    number.ink[number.cells[index]] = 0
    number.text = number.text[:index] + " " + number.text[index + 1 :]
    return [index]


def _extra(number: Print, rng: Generator) -> list[int]:
    """One more digit before a row or after it."""
    places = number.places
    row = int(rng.integers(number.place.rows))
    indices = [index for index, place in enumerate(places) if place[0] == row]
    _, last, width = places[indices[-1]]
    column, index = (-1, indices[0]) if rng.random() < 0.3 else (last + width, indices[-1] + 1)
    digit = string.digits[rng.integers(10)]
    number.put(number.cell(row, column), digit)
    number.text = number.text[:index] + digit + number.text[index:]
    return []


def _spot(number: Print, rng: Generator, share: float, level: int) -> None:
    """An oval of ink, or of none, on one character."""
    ink = number.ink[_any_cell(number, rng)]
    y, x = np.indices(ink.shape)
    centre_y, centre_x = rng.uniform(0.2, 0.8, 2) * ink.shape
    _flood(ink, np.hypot((x - centre_x) * rng.uniform(0.7, 1.4), y - centre_y), share, level)


def _half(number: Print, rng: Generator, share: float) -> None:
    """One character loses its top, its bottom or a side."""
    ink = number.ink[_any_cell(number, rng)]
    _flood(ink, np.indices(ink.shape)[rng.integers(2)] * rng.choice([-1, 1]), share, 0)


def _streak(number: Print, rng: Generator, share: float) -> None:
    """A line along one row, from nozzles that are blocked or, less often, stuck open."""
    lines = _any_cell(number, rng)[0]
    cells = [cell for cell in number.cells if cell[0] == lines]
    level = 255 if rng.random() < 0.25 else 0
    inks = [number.ink[cell].astype(np.int32) for cell in cells]
    order = np.argsort(np.abs(np.arange(len(inks[0])) - rng.uniform(0.15, 0.85) * len(inks[0])))
    worst = np.max([np.abs(ink - level).sum(axis=1)[order].cumsum() / ink.sum() for ink in inks], axis=0)
    number.ink[
        lines.start + order[: np.searchsorted(worst, share) + 1], cells[0][1].start : cells[-1][1].stop
    ] = level


def _ghost(number: Print, rng: Generator, share: float) -> None:
    """A second, displaced impression, as dark as the share asks."""
    angle = rng.uniform(0, 2 * np.pi)
    offset = rng.uniform(0.22, 0.4) * number.char_px * np.array([np.sin(angle), np.cos(angle)])
    added = cv2.subtract(np.roll(number.ink, offset.round().astype(int), axis=(0, 1)), number.ink)
    worst = max(added[cell].sum() / number.ink[cell].sum() for cell in number.cells)
    cv2.addWeighted(number.ink, 1, added, min(1, share / worst), 0, dst=number.ink)


def _faint(number: Print, rng: Generator, share: float) -> None:
    cv2.convertScaleAbs(number.ink, number.ink, max(0, 1 - share))


def _dead_nozzle(number: Print, rng: Generator, share: float) -> None:
    """One of a print head's seven nozzles leaves its line out of a whole row, whatever share that is."""
    lines = _any_cell(number, rng)[0]
    top = lines.start + ((CELL_HEIGHT - 1) / 2 + rng.integers(7) / 7) * number.char_px
    number.ink[round(top) : round(top + number.char_px / 7)] = 0


def _smeared(number: Print, rng: Generator, share: float) -> None:
    """Something has dragged the wet ink of a few characters along their row."""
    lines, columns = _any_cell(number, rng)
    wet = number.ink[lines, columns.start : columns.stop + round(rng.uniform(0.5, 3) * number.char_px)]
    length = round(rng.uniform(0.4, 0.7) * number.char_px)
    trail = cv2.blur(wet, (length, 3), anchor=(length - 1, 1), borderType=cv2.BORDER_CONSTANT)
    wet[:] = cv2.addWeighted(wet, 1 - share / 2, trail, 2 * share, 0)


def _any_cell(number: Print, rng: Generator) -> Cell:
    return number.cells[rng.integers(len(number.cells)) if number.target is None else number.target]


def _flood(ink: Pixels, distance: NDArray[np.number], share: float, level: int) -> None:
    """Set pixels to the level, nearest first, until the share of the ink has changed."""
    order = np.argsort(distance, axis=None, kind="stable")
    changed = np.abs(ink.ravel()[order].astype(int) - level).cumsum()
    ink.flat[order[: np.searchsorted(changed, share * ink.sum()) + 1]] = level


# These change the text, and return the indices of the characters at fault.
MISPRINTS: dict[str, Callable[[Print, Generator], list[int]]] = {
    "wrong": _wrong,
    "lookalike": _lookalike,
    "swap": _swap,
    "missing": _missing,
    "extra": _extra,
}

# These add or remove a share of a character's ink; the range is that of the share when none is asked for.
BLEMISHES: dict[str, tuple[Callable[[Print, Generator, float], None], tuple[float, float]]] = {
    "half": (_half, (0.35, 0.6)),
    "blot": (lambda number, rng, share: _spot(number, rng, share, 255), (BAD_SHARE, 0.8)),
    "void": (lambda number, rng, share: _spot(number, rng, share, 0), (BAD_SHARE, 0.5)),
    "streak": (_streak, (BAD_SHARE, 0.45)),
    "ghost": (_ghost, (0.45, 0.8)),
    "faint": (_faint, (0.55, 0.8)),
    "smeared": (_smeared, (0.5, 0.8)),
    "dead-nozzle": (_dead_nozzle, (0, 0)),
    "speck": (lambda number, rng, share: _spot(number, rng, share, 255), (0.01, 0.024)),
}


def blemish(number: Print, defect: str, rng: Generator, share: float | None) -> list[float]:
    """Apply a blemish, and measure the share of each character's ink that it added or removed."""
    change, usual = BLEMISHES[defect]
    before = number.ink.copy()
    change(number, rng, rng.uniform(*usual) if share is None else share)
    return [
        cv2.norm(number.ink[cell], before[cell], cv2.NORM_L1) / cv2.norm(before[cell], cv2.NORM_L1)
        for cell in number.cells
    ]


def _wrong_code(code: Symbol, rng: Generator) -> None:
    """A sound code of another value. An EAN cannot be printed with a wrong check digit."""
    ean = code.place.symbology == "EAN13"
    index = int(rng.integers(len(code.text) - ean))
    text = code.text[:index] + _other(code.text[index], rng) + code.text[index + 1 :]
    code.retype(with_check_digit(text[:-1], "ean") if ean else text)


def _damaged_code(code: Symbol, rng: Generator) -> None:
    """A band across the code is bare or black: too wide for any error correction."""
    width = code.ink.shape[1]
    band = round(rng.uniform(0.4, 0.55) * width)
    left = rng.integers(width - band)
    code.ink[:, left : left + band] = rng.choice([0, 255])


def _smeared_code(code: Symbol, rng: Generator) -> None:
    length = round(rng.uniform(3.5, 6) * code.place.module_px)
    code.ink = np.asarray(cv2.blur(code.ink, (length, 1)), np.uint8)


def _faint_code(code: Symbol, rng: Generator) -> None:
    """Barely readable: a decoder often still reads it, and a customer's scanner may not."""
    code.density *= rng.uniform(0.12, 0.25)


CODE_DEFECTS: dict[str, Callable[[Symbol, Generator], None]] = {
    "wrong": _wrong_code,
    "damaged": _damaged_code,
    "smeared": _smeared_code,
    "faint": _faint_code,
}


def _absent(printed: Impression, rng: Generator) -> None:
    printed.ink[:] = 0
    printed.text = ""


def _misplaced(printed: Impression, rng: Generator) -> None:
    """Moved towards the middle of the card, and far enough even if it has strayed the other way."""
    design = printed.design
    inwards = np.where(np.array(printed.place.centre) < 0.5, 1, -1)
    angle = rng.uniform(0, np.pi / 2)
    distance_px = rng.uniform(*MISPLACED_MM) * design.px_per_mm + np.sqrt(2) * printed.place.stray_px
    printed.offset_px += distance_px * inwards * (np.cos(angle), np.sin(angle))


def _skewed(printed: Impression, rng: Generator) -> None:
    printed.skew_deg = rng.uniform(*SKEWED_DEG) * rng.choice([-1, 1])


# These befall characters and codes alike.
PLACE_DEFECTS: dict[str, Callable[[Impression, Generator], None]] = {
    "absent": _absent,
    "misplaced": _misplaced,
    "skewed": _skewed,
}
