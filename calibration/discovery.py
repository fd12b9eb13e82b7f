"""Finding every print: the independent reader proposes it in a few scans, and all the scans refine it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibration.fitting import Design, Seen, fit, refit
from calibration.looking import USABLE, Points, frame_of, look, points_of
from calibration.neighbours import with_neighbours
from calibration.proposals import propose
from calibration.scans import Scan, classes_of
from calibration.second_reader import SecondReader
from calibration.sites import SEARCHED_FROM, Site
from calibration.steadying import steadied
from calibration.survey import Sketch, guessed, survey
from inspector.vision.soundness import MAX_PIXEL_PX, MIN_PIXEL_PX

_SEED_ROUNDS, _ROUNDS = 2, 5
_WIDE_TILT, _WIDE_ZOOM, _WIDE_JITTER = 0.3, 0.25, 1.2  # while the scans' range is still unknown
_LEAST_JITTER, _MOST_JITTER = 0.25, 2.0
_RESTLESS, _CALMER = 0.5, 0.8  # a jitter that may be uneven spacing, and the share of it that shows so
_CONFUSED, _CLEARER = (
    0.02,
    0.5,
)  # a share of shapes unlike their labels, and what a fixed pitch may leave of it
_SURE = 0.8  # of the usual fit: what fits worse may be other marks that agree with a short label by chance
_READ = 0.05  # odds at which the independent reader has read a character as labelled


@dataclass
class Print:
    """One print of a field, and how to find it in a scan."""

    field: str
    design: Design
    to_copy: complex  # see Sketch
    known: dict[str, Points]  # where it has been seen, by the scans' names
    place: Points | None = None  # of its characters, by the first print; None for that print itself
    read: bool = True  # whether the independent reader could read it
    site: Site | None = None  # of a short print, which a search would also find in other text

    def look(self, scan: Scan, first: Seen | None, design: Design | None = None) -> Seen | None:
        """`first` is the card's first print in this scan."""
        near = self.known.get(scan.name)
        if near is None and self.place is None and self.site:
            near = self.site.points(scan)
        if near is None and self.place is not None and first:
            origin, step = frame_of(first.detection.poses)
            near = origin + step * self.place
        if near is None and self.place is not None:
            return None
        search = self.place is None and (near is None or len(near) >= SEARCHED_FROM)
        return look(design or self.design, scan.of(self.field), near, search, self.to_copy)


def discover(
    scans: Sequence[Scan], reader: SecondReader, progress: Callable[[int, int], None]
) -> list[Print]:
    """The prints that the scans confirm. The first is searched for, and the others are found by it.

    If the scans confirm none, it gives the likeliest, so that their labels can be held against it.
    """
    prints: list[Print] = []
    doubtful: list[Print] = []
    firsts: dict[str, Seen] = {}
    for sketch in filter(_is_of_a_usable_size, survey(scans, reader, progress)):
        found, seen = _refine(sketch, scans, firsts, reader)
        if 2 * len(seen) > len(scans) and _is_confirmed(sketch, seen):
            prints.append(found)
            firsts = firsts or {one.scan.name: one for one in seen}
        elif seen and not prints and _telling(seen).any():
            doubtful.append(found)
    for sketch in filter(_is_of_a_usable_size, guessed(scans, reader) if not prints else ()):
        found, seen = _refine(sketch, scans, {}, reader)
        if 2 * len(seen) > len(scans) and _is_confirmed(sketch, seen):
            return [replace(found, read=False)]
    return prints or doubtful[:1]


def _is_of_a_usable_size(sketch: Sketch) -> bool:
    pixel_px = np.linalg.norm(sketch.poses[..., 2:].reshape(-1, 2, 2), axis=2).mean(axis=0)
    return bool(pixel_px.min() >= 1.2 * MIN_PIXEL_PX and pixel_px.max() <= MAX_PIXEL_PX / 1.2)


def _telling(seen: Sequence[Seen]) -> NDArray[np.bool_]:
    """The cells whose label is not the usual one at their position. In the others any mark would agree."""
    labels = np.array([[*map(ord, one.scan.number)] for one in seen])
    return np.asarray(labels != [np.bincount(position).argmax() for position in labels.T])


def _is_confirmed(sketch: Sketch, seen: Sequence[Seen]) -> bool:
    """Whether the shapes change as the labels do. A constant field has only the reader's word."""
    telling = _telling(seen)
    read = {
        seed.number
        for seed, one in zip(sketch.seeds, sketch.proposals, strict=True)
        if one.odds.min() > _READ
    }
    if not telling.any():
        return bool(read) or (np.max([one.odds for one in sketch.proposals], axis=0) > _READ).mean() >= 0.85
    return (len(read) > 1 and len(seen[0].agrees) >= SEARCHED_FROM) or bool(
        np.array([one.agrees for one in seen])[telling].mean() >= USABLE
    )


def _refine(
    sketch: Sketch, scans: Sequence[Scan], firsts: Mapping[str, Seen], reader: SecondReader
) -> tuple[Print, list[Seen]]:
    """Where the labels hardly change, uneven places look like widths. Then the shapes' agreement decides."""
    found, seen = _refine_placed(sketch, scans, firsts, reader, fixed=False)
    if not seen or not len(found.design.layout.advances) or _disagreement(seen) < _CONFUSED:
        return found, seen
    other, also = _refine_placed(sketch, scans, firsts, reader, fixed=True)
    clearer = len(also) >= len(seen) and _disagreement(also) < _CLEARER * _disagreement(seen)
    return (other, also) if clearer else (found, seen)


def _disagreement(seen: Sequence[Seen]) -> float:
    return 1 - float(np.mean([one.agreement for one in seen]))


def _refine_placed(
    sketch: Sketch, scans: Sequence[Scan], firsts: Mapping[str, Seen], reader: SecondReader, fixed: bool
) -> tuple[Print, list[Seen]]:
    """An even pitch is the surer layout, unless the characters clearly keep to places of their own."""
    found, seen = _refine_spaced(sketch, scans, firsts, reader, even=True, fixed=fixed)
    if not seen or found.design.layout.jitter < _RESTLESS or len(found.design.layout.advances):
        return found, seen
    other, also = _refine_spaced(sketch, scans, firsts, reader, even=False, fixed=fixed)
    calmer = len(also) >= len(seen) and other.design.layout.jitter < _CALMER * found.design.layout.jitter
    return (other, also) if calmer else (found, seen)


def _refine_spaced(
    sketch: Sketch,
    scans: Sequence[Scan],
    firsts: Mapping[str, Seen],
    reader: SecondReader,
    even: bool,
    fixed: bool,
) -> tuple[Print, list[Seen]]:
    """The print, and the scans that agree with it; none if they agree on no layout."""
    row_starts, jitter, usual_fit = np.cumsum([0, *sketch.row_lengths]), _WIDE_JITTER, 0.0
    design = fit(sketch.seeds, sketch.poses, row_starts, sketch.polarity, jitter, fixed)
    known = {seed.name: points_of(poses) for seed, poses in zip(sketch.seeds, sketch.poses, strict=True)}
    found = Print(sketch.field, design, sketch.to_copy, known, site=sketch.site)
    for done in range(-_SEED_ROUNDS, _ROUNDS):
        if firsts:
            found.place = _place(found.known, firsts)
        wide = found.design._replace(
            search=found.design.search._replace(max_tilt=_WIDE_TILT, max_zoom=_WIDE_ZOOM)
        )
        seen = []
        for scan in sketch.seeds if done < 0 else [scan for scan in scans if sketch.field in scan.labels]:
            one = found.look(scan, firsts.get(scan.name), wide)
            sure = _is_sure(one, wide, usual_fit)
            if not sure and done == 0:
                one = _look_where_read(sketch, wide, scan, reader)
                sure = _is_sure(one, wide, usual_fit, read=True)
            if one and sure:
                seen.append(one)
        if len(seen) < 2:
            return found, []
        usual_fit = float(np.median([one.detection.fit for one in seen]))
        found.known = {one.scan.name: points_of(one.detection.poses) for one in seen}
        if done == _ROUNDS - 2:
            own = np.concatenate([abs(one.detection.own[one.agrees]).max(axis=1) for one in seen])
            jitter = float(np.clip(1.5 * np.percentile(own, 95), _LEAST_JITTER, _MOST_JITTER))
        found.design = refit(found.design, _steadied(seen, sketch, firsts, found.design), jitter, even, fixed)
    found.design = _with_usual_figures(found.design, seen, searched=not firsts)
    return found, seen


def _steadied(seen: list[Seen], sketch: Sketch, firsts: Mapping[str, Seen], design: Design) -> list[Seen]:
    if len(sketch.row_lengths) > 1 or sketch.row_lengths[0] >= SEARCHED_FROM:
        return seen
    if firsts:
        steps = {name: frame_of(first.detection.poses)[1] for name, first in firsts.items()}
    else:  # the independent reader takes a short line's direction from the card's long ones
        steps = {
            seed.name: complex(*one.rows[0].box.along)
            for seed, one in zip(sketch.seeds, sketch.proposals, strict=True)
        }
    held = [one for one in seen if one.scan.name in steps]
    if len(held) < 2:
        return seen
    others = [one for one in seen if one.scan.name not in steps]
    return steadied(held, [steps[one.scan.name] for one in held], not len(design.layout.advances)) + others


def _is_sure(seen: Seen | None, design: Design, usual_fit: float, read: bool = False) -> bool:
    """Characters with no shape yet fit nothing, so for them only the independent reader can vouch."""
    if not seen or seen.agreement < USABLE:
        return False
    fits = seen.detection.fits[classes_of([seen.scan], design.alphabet)[0] >= 0]
    return len(seen.agrees) >= SEARCHED_FROM or (
        bool(np.median(fits) >= _SURE * usual_fit) if len(fits) else read
    )


def _place(known: Mapping[str, Points], firsts: Mapping[str, Seen]) -> Points:
    frames = {name: frame_of(firsts[name].detection.poses) for name in known if name in firsts}
    places: NDArray[Any] = np.array(
        [(known[name] - origin) / step for name, (origin, step) in frames.items()]
    )
    if not len(places):
        return np.zeros(len(next(iter(known.values()))), complex)
    return np.asarray(np.median(places.real, axis=0) + 1j * np.median(places.imag, axis=0))


def _look_where_read(sketch: Sketch, design: Design, scan: Scan, reader: SecondReader) -> Seen | None:
    """For a scan in which the print was not found as it was in the others."""
    if sketch.site:
        read = sketch.site.read(scan)
        return look(design, scan.of(sketch.field), points_of(read.points), False, 0j) if read else None
    places = [
        points_of(one.points)
        for one in propose(reader.lines(scan), scan.labels)
        if (one.field, one.row_lengths) == (sketch.field, sketch.row_lengths)
        and one.rows[0].box.along @ sketch.proposals[0].rows[0].box.along > 0.7
    ]
    if len(places) <= bool(sketch.to_copy):  # one alone may be the copy
        return None
    place = min(places, key=lambda points: (points.mean() * np.conj(sketch.to_copy)).real)
    return look(design, scan.of(sketch.field), place, False, 0j)


def _with_usual_figures(design: Design, seen: Sequence[Seen], searched: bool) -> Design:
    likenesses = [one.likeness for one in seen if not np.isnan(one.likeness)]
    search = design.search._replace(
        usual_likeness=float(np.percentile(likenesses or [0], 10)),
        usual_fit=float(np.median([one.detection.fit for one in seen])),
    )
    if searched:
        search = with_neighbours(design._replace(search=search), seen)
    return design._replace(search=search)
