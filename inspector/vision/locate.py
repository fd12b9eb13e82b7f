"""Finding the number in a frame: search, register, align."""

from typing import NamedTuple

import numpy as np

from inspector.vision.align import match_shapes, move_rows
from inspector.vision.model import Floats, Floats2, Frame, Glyphs, Ints, Layout, Search
from inspector.vision.register import register
from inspector.vision.search import find_lines
from inspector.vision.strip import cut_strip

_MAX_PASSES = 5
_SETTLED = 0.12  # cell pixels; a pass that moves nothing further is the last
# Shares of the usual fit. Other text of the right size reaches the first after one pass only by chance.
_PROMISING, _FOUND, _CLEAR = 0.68, 0.78, 0.92
_LEGIBLE_SHARE = 0.9  # of the characters, for a sighting to end the search


class Sighting(NamedTuple):
    """The layout aligned on one line of text."""

    poses: Floats2
    own: Floats2  # each character's shift against its row
    strip: Floats2
    shapes: Ints
    fits: Floats
    fit: float  # the median of the fits
    likeness: float


def align(
    frame: Frame, poses: Floats2, likeness: float, layout: Layout, glyphs: Glyphs, search: Search
) -> Sighting:
    own = np.zeros((len(poses), 2), np.float32)
    reach = 2
    for passes_left in reversed(range(_MAX_PASSES)):
        strip = cut_strip(frame, poses, layout, search.polarity)
        shapes, fits, fit, errors = match_shapes(strip, layout, glyphs, reach)
        if fit < _PROMISING * search.usual_fit or not passes_left:
            break
        moved = move_rows(poses, own, errors, layout)
        if moved < _SETTLED:
            break
        reach = int(moved > 1 or layout.play > 1)
    return Sighting(poses, own, strip, shapes, fits, fit, likeness)


def candidates(frame: Frame, search: Search, layout: Layout) -> list[tuple[Floats2, float]]:
    """Rough poses for each line of text that may be the number, and its likeness, the most promising first."""
    lines = find_lines(frame, search)
    ranked = []
    for line in lines:
        poses, likeness = register(frame, line, search, layout)
        if likeness >= search.min_likeness:
            ranked.append((likeness * (1 + float(line[3])), poses, likeness))
    ranked.sort(key=lambda entry: -entry[0])
    return [entry[1:] for entry in ranked]


def locate(frame: Frame, search: Search, layout: Layout, glyphs: Glyphs) -> tuple[Sighting | None, bool]:
    """The number, if it is there, and whether a second one is in view."""
    best, crowded = None, False
    clear = _CLEAR * search.usual_fit
    for poses, likeness in candidates(frame, search, layout):
        overlaps = best is not None and _overlap(best.poses, poses, layout)
        if best is not None and overlaps and best.fits.min() >= _FOUND * search.usual_fit:
            continue
        sighting = align(frame, poses, likeness, layout, glyphs, search)
        if sighting.fit < _FOUND * search.usual_fit:
            continue
        if best is None:
            best = sighting
            continue
        crowded |= not overlaps and min(best.fit, sighting.fit) >= clear
        if sighting.fits.sum() > best.fits.sum():
            best = sighting
    return best, crowded


def _overlap(first: Floats2, second: Floats2, layout: Layout) -> bool:
    """Whether two sets of poses share characters, as when a block of rows is seen again one row off."""
    middle = len(first) // 2
    x, y, ax, ay, dx, dy = first[middle].tolist()
    other_x, other_y = second[middle, :2].tolist()
    along = ((other_x - x) * ax + (other_y - y) * ay) / (ax * ax + ay * ay)
    down = ((other_x - x) * dx + (other_y - y) * dy) / (dx * dx + dy * dy)
    length, height = np.ptp(layout.centres, axis=0).tolist()
    return bool(abs(along) < length and abs(down) < height + 5)
