"""Where a short print stands among the card's fixed text.

A few characters are often found by chance in other text, and the detector often overlooks them. So it is
their place that tells them from the rest.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.looking import Points, points_of
from calibration.ocr import Box, Line
from calibration.proposals import Proposal, propose
from calibration.scans import Scan
from calibration.second_reader import SecondReader

SEARCHED_FROM = 5  # characters; other marks may agree with a shorter label, so every scan is read for it
_LEAST_SHARED = 4  # characters, by which one scan can be laid on another
_SAME_PLACE = 0.5, 0.08  # box heights, and of the way from the line by which two scans are laid together
_LEAST_ROOM, _MOST_ROOM = 0.5, 2.0  # box heights
_MARGIN = 0.4  # box heights by which a moved box is longer, as a print strays on its card
_LOOSE = 1.4  # times the site's height: such a box has taken in artwork, and misleads about the print's size


class Move(NamedTuple):
    """From one scan's card to another's."""

    turn: complex  # and zoom
    shift: complex

    def points(self, points: NDArray[Any]) -> Points:
        return self.turn * points_of(points) + self.shift

    def box(self, box: Box) -> Box:
        zoom = abs(self.turn)
        [centre] = self.points(box.centre[None])
        ways = self.turn / zoom * points_of(np.array([box.along, box.down]))
        centre, along, down = (np.array([one.real, one.imag]) for one in (centre, *ways))
        return Box(centre, along, down, zoom * (box.length + _MARGIN * box.height), zoom * box.height)


_Moves = dict[str, dict[str, Move | None]]  # from each scan to each other, by their names


def move_between(lines: Sequence[Line], others: Sequence[Line]) -> Move | None:
    """By the most text that both scans show in one arrangement; None if they share too little."""
    by_text = defaultdict(list)
    for other in others:
        by_text[other.text()].append(other)
    pairs = [
        (line, other)
        for line in lines
        for other in by_text[line.text()]
        if len(line.points) > 1 and _parallel(line.box, other.box)
    ]
    ways = [[(a.points, b.points) for a, b in pairs if _moves_with(a, b, *pair)] for pair in pairs]
    shared = max(ways, key=_characters, default=[])
    if _characters(shared) < _LEAST_SHARED:
        return None
    here, there = (points_of(np.concatenate(side)) for side in zip(*shared, strict=True))
    return Move(*np.polyfit(here, there, 1).tolist())


def _characters(shared: Sequence[tuple[NDArray[Any], NDArray[Any]]]) -> int:
    return sum(len(points) for points, _ in shared)


def _moves_with(line: Line, other: Line, by: Line, on: Line) -> bool:
    way = by.box.place(line.points.mean(axis=0)) - by.box.place(by.points.mean(axis=0))
    moved = on.box.place(other.points.mean(axis=0)) - on.box.place(on.points.mean(axis=0))
    reach = _SAME_PLACE[0] * line.box.height + _SAME_PLACE[1] * np.hypot(*way)
    return bool(np.hypot(*(moved - way)) < reach)


class Site:
    """The place of one proposal, carried from its scan to the others."""

    def __init__(self, scan: Scan, proposal: Proposal, reader: SecondReader, moves: _Moves) -> None:
        self._lines, self._proposal, self._reader = reader.lines(scan), proposal, reader
        self._moves = moves.setdefault(scan.name, {})

    def holds(self, scan: Scan, proposal: Proposal) -> bool:
        """In a scan that shares no text with this one, every place that is turned the same way counts."""
        own, move = self._proposal, self._move(scan)
        if proposal.row_lengths != own.row_lengths or not _parallel(proposal.rows[0].box, own.rows[0].box):
            return False
        return not move or abs((move.points(own.points) - points_of(proposal.points)).mean()) < self._room_px

    def points(self, scan: Scan) -> Points | None:
        """Roughly where the characters should be."""
        if read := self.read(scan):
            return points_of(read.points)
        move = self._move(scan)
        return move.points(self._proposal.points) if move else None

    def read(self, scan: Scan) -> Proposal | None:
        """If the independent reader sees the scan's label there."""
        record = {self._proposal.field: scan.labels.get(self._proposal.field, "")}
        found = (one for lines in self.readings(scan) for one in propose(lines, record))
        return next((one for one in found if self.holds(scan, one)), None)

    def readings(self, scan: Scan) -> Iterator[list[Line]]:
        """The lines that were found there, then what is read there without the detector, then loose boxes."""
        rows, move = self._proposal.rows, self._move(scan)
        lines = [line for line in self._reader.lines(scan) if _parallel(line.box, rows[0].box)]
        if not move:
            yield lines
            return
        middles = [
            move.box(box._replace(centre=box.centre + at.mean() * box.along)).centre for box, at in rows
        ]
        there = [line for line in lines if any(self._passes(line.box, middle) for middle in middles)]
        yield [line for line in there if line.box.height < _LOOSE * rows[0].box.height]
        if len(self._proposal.text) < SEARCHED_FROM:  # the recogniser would read longer text on its head too
            yield [self._reader.line_in(scan, move.box(row.box)) for row in rows]
        yield there

    def _passes(self, box: Box, point: NDArray[Any]) -> bool:
        along, down = abs(box.place(point))
        return bool(along < box.length / 2 + self._room_px and down < self._room_px)

    def _move(self, scan: Scan) -> Move | None:
        if scan.name not in self._moves:
            self._moves[scan.name] = move_between(self._lines, self._reader.lines(scan))
        return self._moves[scan.name]

    @cached_property
    def _room_px(self) -> float:
        """Half the way to the nearest character of other text."""
        own, height_px = points_of(self._proposal.points), self._proposal.rows[0].box.height
        text = points_of(np.concatenate([line.points for line in self._lines]))
        others = text[abs(text[:, None] - own).min(axis=1) > 0.75 * abs(own[1] - own[0])]
        room_px = abs(others - own.mean()).min(initial=np.inf) / 2
        return float(np.clip(room_px, _LEAST_ROOM * height_px, _MOST_ROOM * height_px))


def _parallel(box: Box, other: Box) -> bool:
    return bool(box.along @ other.along > 0.7)


class Sighting(NamedTuple):
    scan: Scan
    value: str
    proposal: Proposal
    score: float


def usual_site(sightings: Sequence[Sighting], reader: SecondReader) -> Site:
    """The place at which most different values are seen. Fixed text shows the same few in every scan."""

    def worth(site: Site) -> float:
        there = sorted(
            (one for one in sightings if site.holds(one.scan, one.proposal)), key=lambda one: one.score
        )
        best = {one.scan.name: one for one in there}
        return sum({one.value: one.score for one in best.values()}.values())

    moves: _Moves = {}
    best = max((Site(one.scan, one.proposal, reader, moves) for one in sightings), key=worth)
    there = [one for one in sightings if best.holds(one.scan, one.proposal)]
    # Many of the detector's boxes are loose, and the tightest may clip a character.
    snug = sorted(there, key=lambda one: one.proposal.rows[0].box.height)[len(there) // 4]
    return Site(snug.scan, snug.proposal, reader, moves)
