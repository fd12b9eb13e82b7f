"""Laying a scan's labels on the text that the independent reader saw in it."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.ocr import CHARACTERS, PARALLEL, Box, Line
from inspector.vision.print_model import MAX_ROWS

# A character that is read as labelled scores 1. One that is read as another, missed or added costs 1.
_HOPELESS_ODDS = 1e-5  # against the likeliest character, at which the labelled one costs all of that
_NEW_ROW, _PIECED = 1.0, 1.2  # blocks of rows that stand side by side are not one print
_RUN_ON = 0.25  # for other text that touches an end of the label; mostly a number stands alone
_TOUCHING = 1.3  # of the usual way from one character to the next
_LEAST_SHARE, _MOST_NEEDED = 0.45, 2.6  # of the length: the least score, or this much if that is more
_BEHIND = 3.0  # how far a path may fall behind that share on its way
_MIN_ROW = 2  # characters
_ROW_REACH = 6.0  # heights from one row to the next
_UNREAD = -1
READ = 0.05  # odds at which a character counts as read as it is labelled
_PLAIN = 0.8  # with this share of its characters read, a proposal is no accident


class Row(NamedTuple):
    box: Box
    places: NDArray[Any]  # of each of the label's characters, along from the box's centre


class Proposal(NamedTuple):
    """One place where a scan seems to show a field."""

    field: str
    score: float
    rows: list[Row]
    text: str  # what was read for each character of the label, or ? if nothing was
    odds: NDArray[Any]  # of each character of the label, against what was read
    runs_on: bool = False  # whether more digits touch an end of it

    @property
    def row_lengths(self) -> tuple[int, ...]:
        return tuple(len(row.places) for row in self.rows)

    @property
    def is_plain(self) -> bool:
        return bool((self.odds > READ).mean() >= _PLAIN)

    @property
    def points(self) -> NDArray[Any]:
        return np.concatenate([box.centre + places[:, None] * box.along for box, places in self.rows])


class _Path(NamedTuple):
    score: float
    steps: tuple[tuple[int, int], ...]  # for each character of the label so far: a line, and its character


def propose(lines: Sequence[Line], record: Mapping[str, str]) -> list[Proposal]:
    """Every print of every field, the surest first. No character of the scan serves two."""
    above = lines_above(lines)
    free = [np.ones(len(line.points), bool) for line in lines]
    proposals: list[Proposal] = []
    while True:
        paths = {field: _best_path(lines, above, free, label) for field, label in record.items() if label}
        record = {field: record[field] for field, path in paths.items() if path.steps}
        if not record:
            return proposals
        field = max(record, key=lambda field: paths[field].score)
        proposals.append(_proposal(field, record[field], paths[field], lines))
        for box, places in proposals[-1].rows:
            for line, unclaimed in zip(lines, free, strict=True):
                unclaimed &= not box.is_inverse(line.box)  # a line runs one way only
                along, down = box.place(line.points).T
                reach = np.ptp(places) / 2 * (1 + 1 / len(places))
                unclaimed &= (abs(along - (places[0] + places[-1]) / 2) > reach) | (
                    abs(down) > box.height / 3
                )


def lines_above(lines: Sequence[Line]) -> list[list[int]]:
    """For each line, those that could be the row before it in one print."""
    return [[k for k, upper in enumerate(lines) if _follows(upper.box, line.box)] for line in lines]


def _follows(upper: Box, lower: Box) -> bool:
    along, down = upper.place(lower.centre)
    return bool(
        upper.along @ lower.along > PARALLEL
        and upper.down @ lower.down > PARALLEL
        and 0.55 < lower.height / upper.height < 1.8
        and 0.4 * upper.height < down < _ROW_REACH * upper.height
        and abs(along) < (upper.length + lower.length) / 2
    )


def _best_path(
    lines: Sequence[Line], above: Sequence[Sequence[int]], free: Sequence[NDArray[np.bool_]], label: str
) -> _Path:
    """The best alignment of the label with up to four lines, one under the other; no steps if it is poor."""
    classes = [CHARACTERS.index(character) for character in label]
    worth = [
        1 - 2 * np.log(np.maximum(line.odds[:, classes], _HOPELESS_ODDS)) / np.log(_HOPELESS_ODDS)
        for line in lines
    ]
    best = _Path(max(_LEAST_SHARE * len(label), min(len(label) - 2 * _RUN_ON, _MOST_NEEDED)), ())
    entries: list[list[_Path]] = [[_Path(0.0, ())] for _ in lines]
    for _ in range(MAX_ROWS):
        exits = [
            _cross(k, line, worth[k], free[k], entries[k]) if entries[k] and len(line.points) else {}
            for k, line in enumerate(lines)
        ]
        best = max([best, *(paths.pop(len(label), best) for paths in exits)], key=lambda path: path.score)
        # Of rows that read alike, the nearest is taken.
        entries = [
            [
                _Path(path.score - _NEW_ROW - 0.01 * _rows_apart(lines[k].box, line.box), path.steps)
                for k in uppers
                for path in exits[k].values()
                if path.score > _LEAST_SHARE * len(path.steps)
            ]
            for line, uppers in zip(lines, above, strict=True)
        ]
    return best


def _rows_apart(upper: Box, lower: Box) -> float:
    return float(upper.place(lower.centre)[1] / upper.height)


def _touching(line: Line) -> NDArray[np.bool_]:
    """Before each character and after the last: whether one character follows closely on another there."""
    spacing = np.hypot(*np.diff(line.points, axis=0).T)
    return np.pad(spacing < _TOUCHING * (np.median(spacing) if len(spacing) else 0), 1)


def _cross(
    index: int, line: Line, worth: NDArray[Any], free: NDArray[np.bool_], entries: Sequence[_Path]
) -> dict[int, _Path]:
    """The best paths that go on with a run of this line's characters, by how much of the label they take."""
    length, gains = worth.shape[1], worth.tolist()
    edges = (_RUN_ON * _touching(line)).tolist()
    exits: dict[int, _Path] = {}
    paths: dict[int, _Path] = {}

    def offer(to: dict[int, _Path], score: float, steps: tuple[tuple[int, int], ...]) -> None:
        done = len(steps)
        if score > (to[done].score if done in to else _LEAST_SHARE * done - _BEHIND):
            to[done] = _Path(score, steps)

    def skip(to: dict[int, _Path]) -> None:
        for done in range(min(to, default=length), length):
            if done in to:
                offer(to, to[done].score - 1, (*to[done].steps, (index, _UNREAD)))

    for at, unclaimed in enumerate(free):
        for score, steps in entries:
            offer(paths, score - edges[at] - _PIECED * line.box.pieced, steps)
        skip(paths)
        before, paths = paths if unclaimed else {}, {}
        for done, (score, steps) in before.items():
            offer(paths, score - 1, steps)
            if done < length:
                offer(paths, score + gains[at][done], (*steps, (index, at)))
        skip(paths)
        for score, steps in paths.values():
            if sum(k == index and i != _UNREAD for k, i in steps) >= _MIN_ROW:
                offer(exits, score - edges[at + 1], steps)
    return exits


def _proposal(field: str, label: str, path: _Path, lines: Sequence[Line]) -> Proposal:
    rows, text, odds = [], "", []
    for k, steps in groupby(path.steps, key=lambda step: step[0]):
        line, taken = lines[k], np.array([i for _, i in steps])
        order, read = np.arange(len(taken)), taken != _UNREAD
        places = line.box.place(line.points[taken[read]])[:, 0]
        # A character that was missed stands between its neighbours, or a step beyond the last one read.
        even = order * np.median(np.diff(places) / np.diff(order[read]))
        rows.append(Row(line.box, even + np.interp(order, order[read], places - even[read])))
        for i in taken:
            odds.append(line.odds[i, CHARACTERS.index(label[len(text)])] if i != _UNREAD else 0.0)
            text += line.text()[i] if i != _UNREAD else "?"
    (top, first), *_, (bottom, last) = (step for step in path.steps if step[1] != _UNREAD)
    runs_on = (_touching(lines[top])[first] and lines[top].text()[first - 1].isdigit()) or (
        _touching(lines[bottom])[last + 1] and lines[bottom].text()[last + 1].isdigit()
    )
    return Proposal(field, path.score, rows, text, np.array(odds), bool(runs_on))
