"""Finding every print of one form in a frame: search for lines, then register and align along them."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.detection import (
    ALIKE,
    VERY_ALIKE,
    Detection,
    covers,
    detect,
    is_at,
    is_sound,
    nothing,
    share_in_place,
    total_fit,
)
from inspector.vision.finding.near import best_near
from inspector.vision.finding.pattern import Pattern, unpack
from inspector.vision.finding.pose import Pose, middle_of, moved, pose_at, turned, way_to
from inspector.vision.finding.register import NEAR, register
from inspector.vision.finding.sampler import MIN_SIDE_PX
from inspector.vision.finding.search import find_lines
from inspector.vision.finding.spotting import MAX_REACH, lay_spots, spot
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.packing import Packed
from inspector.vision.print_model import Search

NOWHERE = np.zeros(4, np.float32)
_TILT, _SCORE = 2, 3  # columns of the search's lines
_SAME_TILT = 0.1  # radians, which registering makes up for
_ON_ITS_ROWS = 0.8  # with this share of each row in place, the rest is damage and no other line fits better
_MOST_SPOTTED = 3  # lines
_SURELY = 0.85  # of the usual fit. Spotting tries so many places that bare artwork may fit a little less.
_RIVAL_SCORE = 0.5  # share of a print's score in the coarse search that another print has at least
_RIVAL_REACH = 64  # columns: the upper card's edge lies along a second number, and hides its ends


@loop
def _line(lines: Floats2, k: int, search: Search) -> Pose:
    return turned(pose_at(lines[k, 0], lines[k, 1], search.axes), np.float64(lines[k, _TILT]))


@loop
def _is_rival(lines: Floats2, k: int, best_line: int) -> bool:
    return bool(lines[k, _SCORE] >= _RIVAL_SCORE * lines[best_line, _SCORE])


@compiled
def lay_along(frame: Frame, line: Pose, pattern: Pattern, reach: int) -> tuple[Floats2, float]:
    """Rough poses up to `reach` columns along a line, and its likeness to the profile.

    Proportional print has no one profile. That brings it near, and its characters are then spotted.
    """
    search, layout, templates = pattern
    poses, likeness = register(frame, line, search, layout, reach)
    if not len(templates.widths):
        return poses, likeness
    line = middle_of(poses, layout)
    return lay_spots(line, spot(frame, line, pattern, MAX_REACH, 0.0), pattern), likeness


@step
def _look(
    frame: Frame, line: Pose, pattern: Pattern, effort: tuple[int, float], known: Detection
) -> Detection:
    """The print on a line, unless it is the known one. The effort is a reach, and the least likeness."""
    poses, likeness = lay_along(frame, line, pattern, effort[0])
    alike = likeness > effort[1] * pattern.search.usual_likeness or len(pattern.templates.widths) > 0
    return detect(frame, poses, pattern) if alike and not is_at(known, poses) else nothing()


@loop
def _is_settled(found: Detection, pattern: Pattern) -> bool:
    """Whether no other text could be the print."""
    in_place = share_in_place(found, pattern.search, pattern.layout)
    return in_place == 1 or (in_place >= _ON_ITS_ROWS and is_sound(found.fits, pattern.search.usual_fit))


@step
def _best_nearby(frame: Frame, lines: Floats2, pattern: Pattern) -> tuple[Detection, int]:
    """The best print just where the coarse search says, and its line."""
    best, best_line = nothing(), 0
    for k in range(len(lines)):
        if best.fit and not _is_rival(lines, k, best_line):
            break
        other = _look(frame, _line(lines, k, pattern.search), pattern, (NEAR, VERY_ALIKE), best)
        if total_fit(other, frame) > total_fit(best, frame):
            best, best_line = other, k
            if share_in_place(best, pattern.search, pattern.layout) >= _ON_ITS_ROWS:
                break
    return best, best_line


@step
def _best_print(frame: Frame, lines: Floats2, pattern: Pattern) -> tuple[Detection, int, bool]:
    """The best print, its line, and whether it stands far from where the coarse search says.

    Other marks in its row draw the search aside, and a damaged print may fit better further along.
    """
    (best, best_line), afar, search = _best_nearby(frame, lines, pattern), False, pattern.search
    for k in range(len(lines)):
        if not best.fit or (k == best_line and share_in_place(best, search, pattern.layout) < 1):
            other = _look(frame, _line(lines, k, search), pattern, (len(search.profile), ALIKE), best)
            if total_fit(other, frame) > total_fit(best, frame):
                best, best_line, afar = other, k, True
    return best, best_line, afar


@step
def _rival_lines(lines: Floats2, best_line: int, search: Search) -> list[Pose]:
    """Where another print may stand.

    Cards that touch lie parallel. A line that slants against them may run from one row into the next, so it
    is also turned about each of its ends.
    """
    rivals = [_line(lines, k, search) for k in range(len(lines)) if _is_rival(lines, k, best_line)]
    for k in range(len(rivals)):
        turn = np.float64(lines[best_line, _TILT] - lines[k, _TILT])
        if len(search.row_offsets) > 1 and abs(turn) >= _SAME_TILT:
            for end in (search.text_start, search.text_end):
                rivals.append(moved(turned(moved(rivals[k], end, 0.0), turn), -end, 0.0))
    return rivals


@loop
def _is_in(box: Floats, line: Pose, found: Detection, pattern: Pattern) -> bool:
    """Whether any rival on this line would reach into a box around the print that was found."""
    along, down = way_to(middle_of(found.poses, pattern.layout), line.x, line.y)
    slide = max(_RIVAL_REACH - abs(pattern.layout.centres[0, 0]), 0)
    return bool(box[0] + slide < along < box[2] - slide and box[1] < down < box[3])


@step
def _add(prints: list[Detection], other: Detection, frame: Frame, pattern: Pattern) -> None:
    """Keep the best first, and of two that share characters only the better."""
    middle, total = middle_of(other.poses, pattern.layout), total_fit(other, frame)
    for k, known in enumerate(prints):
        if covers(known, middle, pattern.layout):
            if total <= total_fit(known, frame):
                return
            prints.pop(k)
            break
    place = 0
    while place < len(prints) and total_fit(prints[place], frame) >= total:
        place += 1
    prints.insert(place, other)


@step
def _add_by_shapes(prints: list[Detection], frame: Frame, lines: Floats2, pattern: Pattern) -> None:
    """Artwork, or an edge beside faint print, spoils its profile. The characters still fit their shapes."""
    for k in range(min(len(lines), _MOST_SPOTTED)):
        if k and not _is_rival(lines, k, 0):
            break
        other = best_near(frame, _line(lines, k, pattern.search), pattern, MAX_REACH)
        if other.fit >= _SURELY * pattern.search.usual_fit:
            _add(prints, other, frame, pattern)


@compiled
def _find(frame: Frame, packed: Packed, thorough: bool, ignored: Floats) -> list[Detection]:
    pattern, prints = unpack(packed), [nothing()][:0]
    if min(frame.shape) < MIN_SIDE_PX:
        return prints
    lines = find_lines(frame, pattern.search)
    best, best_line, afar = _best_print(frame, lines, pattern)
    if best.fit:
        prints.append(best)
        # What drew the coarse search aside from one print does the same to another.
        reach = len(pattern.search.profile) if afar else _RIVAL_REACH
        sure = not afar and share_in_place(best, pattern.search, pattern.layout) == 1
        for line in _rival_lines(lines, best_line, pattern.search):
            if not (
                covers(prints[0], line, pattern.layout) or (sure and _is_in(ignored, line, best, pattern))
            ):
                other = _look(frame, line, pattern, (reach, VERY_ALIKE), prints[0])
                if other.fit:
                    _add(prints, other, frame, pattern)
    if thorough and (not prints or not _is_settled(prints[0], pattern)):
        _add_by_shapes(prints, frame, lines, pattern)
    return prints


def find_prints(
    frame: Frame, packed: Packed, thorough: bool = True, ignored: Floats = NOWHERE
) -> list[Detection]:
    """Every separate print like the pattern, the best fit first. A `thorough` search also tries spotting.

    Beside a sound print, it looks for no others in the `ignored` box: left, top, right and bottom, in cell
    pixels from that print's middle.
    """
    return _find(frame, packed, thorough, ignored)
