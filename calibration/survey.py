"""Which prints a card has: the places where several scans seem to show the same field."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.drafts import draft
from calibration.guesses import guess
from calibration.ocr import Line
from calibration.proposals import Proposal, propose
from calibration.scans import Scan
from calibration.second_reader import VIEWS, SecondReader
from calibration.sites import SEARCHED_FROM, Sighting, Site, usual_site

_SEEDS, _MOST_READ = 4, 12  # scans: in which each print should be seen, and that are read whole for it
_LEAST_SEEDS = 2
_SURE_FROM = 4  # characters; fewer are often found in other text
_SAME_SIZE = 1.7  # a box grows with whatever else stands in its row
_SAME_PLACE = 1.5, 0.08  # box heights, and of the way from the print by which two scans are laid together
_SAME_CHARACTER = 0.3  # box heights


class Sketch(NamedTuple):
    """One print, as the independent reader saw it in a few scans."""

    field: str
    row_lengths: tuple[int, ...]
    polarity: float
    seeds: list[Scan]  # with this field as their number
    proposals: list[Proposal]  # in each of them
    poses: NDArray[Any]  # (seeds, characters, 6)
    to_copy: complex  # the way in the frame to the same field's other prints of this form, or 0
    site: Site | None  # of a short print


class _Place(NamedTuple):
    where: complex  # in the scan that the others are laid on
    seen: dict[Scan, Proposal]
    site: Site | None = None

    @property
    def first(self) -> Proposal:
        return next(iter(self.seen.values()))


def survey(scans: Sequence[Scan], reader: SecondReader, progress: Callable[[int, int], None]) -> list[Sketch]:
    """The print that is most surely found by itself comes first."""
    order = _far_apart(scans)
    reader.choose_view(order, _worth)
    proposals: dict[Scan, list[Proposal]] = {}
    for done, scan in enumerate(order):
        progress(min(done, _SEEDS), _SEEDS + 1)
        proposals[scan] = propose(reader.lines(scan), scan.labels)
        places = _places(proposals)
        # What is plain in one scan gets a fair chance to be seen again.
        pending = [place for place in places if len(place.seen) < _LEAST_SEEDS and _is_sure(place.first)]
        settled = [len(place.first.text) for place in places if len(place.seen) >= _SEEDS]
        if settled and max(settled) < SEARCHED_FROM:
            continue
        # The detector often overlooks a few characters that stand alone, or takes them one by one.
        shown = {place.first.field for place in places if len(place.seen) >= _SEEDS}
        sought = any(len(label) < SEARCHED_FROM for field, label in scan.labels.items() if field not in shown)
        if done + 1 >= _MOST_READ or (settled and not sought and (not pending or done >= 2 * _SEEDS)):
            break
    return _sketches(_sited(places, list(proposals), reader), list(scans[0].labels))


def guessed(scans: Sequence[Scan], reader: SecondReader) -> list[Sketch]:
    """As `survey`, for print that the reader cannot read, and only of the first field."""
    reader.view = VIEWS[0]
    guesses = {scan: guess(scan, reader.lines(scan)) for scan in _far_apart(scans)[: 2 * _SEEDS]}
    return _sketches(_places(guesses), list(scans[0].labels))


def _sited(places: Sequence[_Place], scans: Sequence[Scan], reader: SecondReader) -> list[_Place]:
    """A place that is in doubt is read in every scan, and the one that most scans bear out wins."""
    sure, reread = [], []
    for place in places:
        short = len(place.first.text) < SEARCHED_FROM
        if not (short or any(_is_inverse(place, other) for other in places)):
            sure.append(place)
            continue
        sightings = [Sighting(scan, one.text, one, one.score) for scan, one in place.seen.items()]
        site = usual_site(sightings, reader)
        seen = {scan: one for scan in scans if (one := site.read(scan))}
        reread.append(_Place(place.where, seen, site if short else None))
    for place in sorted(reread, key=_score, reverse=True):
        if seen := {scan: one for scan, one in place.seen.items() if _is_free(one, scan, sure)}:
            sure.append(place._replace(seen=seen))
            for scan, one in () if place.site else seen.items():
                reader.forget_inverse(scan, one.rows[0].box)
    return sure


def _is_inverse(place: _Place, other: _Place) -> bool:
    """Whether the two may be one print, as 0000 reads the same on its head."""
    opposite = (_direction(place.first) / _direction(other.first)).real < -0.7
    return opposite and _form(place.first) == _form(other.first) and not place.seen.keys() & other.seen


def _is_free(proposal: Proposal, scan: Scan, places: Sequence[_Place]) -> bool:
    """Whether none of these places has its characters."""
    taken = [point for place in places if scan in place.seen for point in place.seen[scan].points]
    apart_px = np.linalg.norm(np.reshape(taken, (-1, 1, 2)) - proposal.points, axis=2)
    return bool(apart_px.min(initial=np.inf) > _SAME_CHARACTER * proposal.rows[0].box.height)


def _score(place: _Place) -> float:
    return sum(one.score for one in place.seen.values())


def _sketches(places: list[_Place], fields: list[str]) -> list[Sketch]:
    places = _distinct([place for place in places if len(place.seen) >= _LEAST_SEEDS])
    places.sort(key=lambda place: -np.median([one.rows[0].box.height for one in place.seen.values()]))
    places.sort(key=lambda place: (-len(place.first.text), len(place.first.rows), _rank(place, fields)))
    return [_sketch(place, places) for place in places]


def _rank(place: _Place, fields: list[str]) -> int:
    return fields.index(place.first.field) if place.first.field in fields else len(fields)


def _far_apart(scans: Sequence[Scan]) -> list[Scan]:
    """All through the list from the start, as neighbours are alike."""
    return [scans[i] for i in np.argsort(np.arange(len(scans)) * 0.618034 % 1)]


def _is_sure(proposal: Proposal) -> bool:
    return proposal.is_plain and len(proposal.text) >= _SURE_FROM


def _worth(scan: Scan, lines: list[Line]) -> tuple[int, float]:
    proposals = propose(lines, scan.labels)
    return sum(one.is_plain for one in proposals), sum(one.score for one in proposals)


def _form(proposal: Proposal) -> tuple[str, tuple[int, ...]]:
    return proposal.field, proposal.row_lengths


def _middle(proposal: Proposal) -> complex:
    return complex(*proposal.points.mean(axis=0))


def _direction(proposal: Proposal) -> complex:
    return complex(*np.mean([row.box.along for row in proposal.rows], axis=0))


def _alike(one: Proposal, other: Proposal) -> bool:
    low, high = sorted(proposal.rows[0].box.height for proposal in (one, other))
    parallel = (_direction(one) / _direction(other)).real > 0.7
    return _form(one) == _form(other) and parallel and high < _SAME_SIZE * low


def _places(proposals: dict[Scan, list[Proposal]]) -> list[_Place]:
    """The scans are laid on the most typical one, each by the print that brings most others together."""
    usual = Counter(form for found in proposals.values() for form in set(map(_form, found)))
    typical = sorted(
        proposals, key=lambda scan: -sum(usual[_form(p)] ** 2 * p.score for p in proposals[scan])
    )
    places: list[_Place] = []
    for scan in typical:
        found = proposals[scan]
        ways = [
            _laid(found, by, place, places) for by, place in product(found, places) if _alike(by, place.first)
        ]
        as_it_is = 0.0, [(_middle(one), None) for one in found]
        _, laid = max(ways, key=lambda way: way[0], default=as_it_is)
        for one, (where, place) in zip(found, laid, strict=True):
            if place is None:
                places.append(_Place(where, {scan: one}))
            else:
                place.seen.setdefault(scan, one)
    return places


def _laid(
    found: Sequence[Proposal], by: Proposal, on: _Place, places: Sequence[_Place]
) -> tuple[float, Sequence[tuple[complex, _Place | None]]]:
    """How well the scan fits when `by` is laid `on` a place; and where each proposal falls, and on which."""
    turn = _direction(on.first) / _direction(by)
    # Of equal ways, the surest is taken, and then the one that moves the scan least.
    worth = (by.score + sum(one.score for one in on.seen.values())) / 1e4 - abs(_middle(by) - on.where) / 1e9
    laid = []
    for one in found:
        way = (_middle(one) - _middle(by)) * turn
        reach = _SAME_PLACE[0] * one.rows[0].box.height + _SAME_PLACE[1] * abs(way)
        apart = [
            abs(on.where + way - place.where) if _alike(one, place.first) else np.inf for place in places
        ]
        nearest = int(np.argmin(apart))
        laid.append((on.where + way, places[nearest] if apart[nearest] < reach else None))
        worth += max(1 - apart[nearest] / reach / 2, 0) * (apart[nearest] < reach)
    return worth, laid


def _distinct(places: list[_Place]) -> list[_Place]:
    """Without those that are another's text, parted into rows or read otherwise in a few scans."""
    kept: list[_Place] = []
    for place in sorted(places, key=_score, reverse=True):
        near = place.first.rows[0].box.height
        if all(other.seen.keys() & place.seen or abs(other.where - place.where) > 2 * near for other in kept):
            kept.append(place)
    return kept


def _sketch(place: _Place, places: Sequence[_Place]) -> Sketch:
    first = place.first
    evidence = sum(draft(scan.load(), one).polarity for scan, one in place.seen.items())
    polarity = 1.0 if evidence > 0 else -1.0
    return Sketch(
        first.field,
        first.row_lengths,
        polarity,
        [scan.of(first.field) for scan in place.seen],
        list(place.seen.values()),
        np.array([draft(scan.load(), one, polarity).poses for scan, one in place.seen.items()]),
        sum((other.where - place.where for other in places if _alike(other.first, first)), 0j),
        place.site,
    )
