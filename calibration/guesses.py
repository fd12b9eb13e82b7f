"""For print that the independent reader finds but cannot read, such as numerals of another script.

Its lines are cut at an even pitch, and the label chooses among the cuts: equal characters must look alike.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.drafts import Straightened, cell_worth, ink_profile, lightness, straighten
from calibration.ocr import Line
from calibration.proposals import Proposal, Row, lines_above
from calibration.scans import Scan
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.print_model import CELL_HEIGHT, CELL_WIDTH, MAX_ROWS

_PITCHES = np.geomspace(0.45, 1.4, 11)  # in character heights
_IN_STEP = 0.12  # of the pitch
_CHARACTER_COST, _GAP_COST = 0.12, 0.12  # against about 0.5 for a character that sits well in its cell
_MOST_LINES, _MOST_STACKS = 24, 100
_BEYOND_CHANCE = 2.0  # standard deviations


class _Cut(NamedTuple):
    row: Row
    cells: NDArray[Any]  # (characters, 80), of unit length


def guess(scan: Scan, lines: Sequence[Line]) -> list[Proposal]:
    """The likeliest place of the first field, if any stands out."""
    field, label = next(iter(scan.labels.items()))
    lines = sorted(lines, key=lambda line: -line.box.length / line.box.height)[:_MOST_LINES]
    cuts = [_cuts(scan.load(), line) for line in lines]
    best: tuple[float, list[Row]] = _BEYOND_CHANCE, []
    for stack, pitch in product(_stacks(lines), range(len(_PITCHES))):
        for taken in _spans([cuts[k][pitch] for k in stack], len(label)):
            score = _agreement(np.concatenate([cut.cells for cut in taken]), label)
            if score > best[0]:
                best = score, [cut.row for cut in taken]
    return [Proposal(field, *best, "?" * len(label), np.zeros(len(label)))] if best[1] else []


def _stacks(lines: Sequence[Line]) -> list[list[int]]:
    """Each line alone, and under those that could be the rows before it."""
    above, stacks = lines_above(lines), [[k] for k in range(len(lines))]
    for stack in stacks:
        if len(stack) < MAX_ROWS and len(stacks) < _MOST_STACKS:
            stacks += [[k, *stack] for k in above[stack[0]]]
    return stacks


def _spans(cuts: Sequence[_Cut], count: int) -> Iterator[list[_Cut]]:
    """The ways to take `count` characters, leaving other text before the first row and after the last."""
    spare = sum(len(cut.cells) for cut in cuts) - count
    for before in range(spare + 1):
        spans = [[0, len(cut.cells)] for cut in cuts]
        spans[0][0], spans[-1][1] = before, spans[-1][1] - (spare - before)
        if all(end - start > 1 for start, end in spans):
            yield [
                _Cut(Row(cut.row.box, cut.row.places[start:end]), cut.cells[start:end])
                for cut, (start, end) in zip(cuts, spans, strict=True)
            ]


def _agreement(cells: NDArray[Any], label: str) -> float:
    """In standard deviations above chance, how much more alike the cells of equal characters are."""
    pairs, characters = ~np.tri(len(label), dtype=bool), np.array([*label])
    alike, equal = (cells @ cells.T)[pairs], (characters[:, None] == characters)[pairs]
    if equal.all() or not equal.any():
        return 0.0
    covariance = (alike[equal].mean() - alike.mean()) * equal.mean()
    return float(covariance / max(alike.std() * equal.std(), 1e-6) * np.sqrt(len(alike)))


def _cuts(frame: GreyImage, line: Line) -> list[_Cut]:
    """The line cut into characters at each pitch."""
    box = line.box
    reach = max(box.length - box.height, box.height / 2) / 2
    row = straighten(frame, Row(box, np.linspace(-reach, reach, round(4 * reach / box.height) + 1)))
    profile = ink_profile(row, lightness(row))
    return [_cut(row, profile, pitch) for pitch in _PITCHES * (row.bottom - row.top)]


def _cut(row: Straightened, profile: NDArray[Any], pitch: float) -> _Cut:
    columns = _even_places((cell_worth(profile, pitch) - _CHARACTER_COST).tolist(), pitch)
    size, middle = (round(pitch), row.bottom - row.top), (row.top + row.bottom - 1) / 2
    patches = (cv2.getRectSubPix(row.picture, size, (float(x), middle)) for x in columns)
    cells = np.array(
        [cv2.resize(one, (CELL_WIDTH, CELL_HEIGHT), interpolation=cv2.INTER_AREA) for one in patches]
    )
    cells = cells.reshape(len(cells), -1) - cells.mean(axis=(1, 2))[:, None]
    cells /= np.maximum(np.linalg.norm(cells, axis=1, keepdims=True), 1e-6)
    return _Cut(Row(row.box, (columns - (len(profile) - 1) / 2) * row.step_px), cells)


def _even_places(worth: list[float], pitch: float) -> NDArray[Any]:
    """The columns that are worth most together, when each follows another at about this pitch or a gap."""
    steps = range(round((1 - _IN_STEP) * pitch), round((1 + _IN_STEP) * pitch) + 1)
    near = [(step, 0.4 * (step - pitch) ** 2 / pitch) for step in steps]
    totals, previous, leaders = [0.0] * len(worth), [-1] * len(worth), [0] * len(worth)
    for at in range(len(worth)):
        options = [(0.0, -1)] + [(totals[at - step] - cost, at - step) for step, cost in near if step <= at]
        if (before := at - steps.stop) >= 0:
            options.append((totals[leaders[before]] - _GAP_COST, leaders[before]))
        best, previous[at] = max(options)
        totals[at] = best + worth[at]
        leaders[at] = at if at == 0 or totals[at] > totals[leaders[at - 1]] else leaders[at - 1]
    columns = [leaders[-1]]
    while previous[columns[-1]] >= 0:
        columns.append(previous[columns[-1]])
    return np.array(columns[::-1], np.float64)
