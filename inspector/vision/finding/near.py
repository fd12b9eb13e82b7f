"""Finding a print close to where it belongs, with no search of the frame."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import fit_beside
from inspector.vision.finding.detection import (
    CLEAR,
    VERY_ALIKE,
    Detection,
    detect,
    is_at,
    nothing,
    share_in_place,
    total_fit,
)
from inspector.vision.finding.local_lines import REACH, SHOWS_TILT, lines_near
from inspector.vision.finding.pattern import Pattern, unpack
from inspector.vision.finding.pose import Pose, middle_of, moved, sloped, way_to
from inspector.vision.finding.register import follow_text, register
from inspector.vision.finding.sampler import MIN_SIDE_PX
from inspector.vision.finding.spotting import LIKE_TEXT, lay_spots, spot
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.packing import Packed
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT, SURROUND, Search

_FAR_COST = 0.1  # of each character's fit, at full reach: of two like prints the nearer is meant
_CLOSE = 0.6 * INK_HEIGHT  # a sound print within this has no rival that is nearer
_ENDS_HERE = 0.08  # the cost of text beyond a print's ends, below which there is none
_GRID_STEP, _GRID_SLOPE = 2, 0.09  # cell pixels down, and the slope to either side, of the lines of a grid
_MOST_ALIGNED = 3  # lines
_NUDGE = 1.2  # cell pixels
_SPOTTED = 0.55  # of the usual fit: a line whose spots score less for each character holds no print


@loop
def _is_long(search: Search) -> bool:
    return len(search.profile) - 2 * SURROUND >= SHOWS_TILT


@loop
def _distance(found: Detection, place: Pose, pattern: Pattern) -> float:
    middle = middle_of(found.poses, pattern.layout)
    return math.hypot(*way_to(place, middle.x, middle.y))


@step
def _running_on(found: Detection, pattern: Pattern) -> float:
    """The cost of characters just beyond the rows' ends, which show that this is a piece of longer text."""
    layout, cost = pattern.layout, 0.0
    for row in range(len(layout.row_starts) - 1):
        for i, outwards in ((layout.row_starts[row], -1), (layout.row_starts[row + 1] - 1, 1)):
            fit = fit_beside(
                found.strip, layout.first_columns[i] + outwards * CELL_WIDTH, pattern.templates, i
            )
            cost += max(fit - LIKE_TEXT, 0.0)
    return cost


@step
def _is_beyond_doubt(found: Detection, place: Pose, pattern: Pattern) -> bool:
    return (
        found.fit >= CLEAR * pattern.search.usual_fit
        and share_in_place(found, pattern.search, pattern.layout) == 1
        and _distance(found, place, pattern) < _CLOSE
        and _running_on(found, pattern) < _ENDS_HERE
    )


@step
def _by_profile(frame: Frame, place: Pose, pattern: Pattern) -> Detection:
    search = pattern.search
    poses, likeness = register(frame, place, search, pattern.layout, REACH // 2)
    return detect(frame, poses, pattern) if likeness > VERY_ALIKE * search.usual_likeness else nothing()


@step
def _by_shapes(frame: Frame, place: Pose, pattern: Pattern) -> Detection:
    line = follow_text(frame, place, pattern.search)
    if not _is_long(pattern.search):
        line = moved(place, 0.0, way_to(place, line.x, line.y)[1])
    return detect(frame, lay_spots(line, spot(frame, line, pattern, REACH // 2, 0.0), pattern), pattern)


@step
def _candidates(frame: Frame, place: Pose, search: Search) -> list[tuple[Pose, float]]:
    """Lines, and how far down each is. Other text hides a short row's edges, so it is sought on a grid."""
    if _is_long(search):
        return [
            (follow_text(frame, sloped(moved(place, 0.0, down), slope), search), down)
            for down, slope in lines_near(frame, place, search)
        ]
    return [
        (sloped(moved(place, 0.0, np.float64(down)), slope), np.float64(down))
        for down in range(-REACH, REACH + 1, _GRID_STEP)
        for slope in (0.0, -_GRID_SLOPE, _GRID_SLOPE)
    ]


@compiled
def best_near(frame: Frame, place: Pose, pattern: Pattern, reach: int) -> Detection:
    """The print that fits best on any line near the place, up to `reach` columns along it."""
    count, lines = len(pattern.layout.centres), _candidates(frame, place, pattern.search)
    far_cost = _FAR_COST * min(count, 4)
    spotted = [spot(frame, line, pattern, reach, far_cost) for line, _ in lines]
    scores = np.empty(len(lines))
    for k, (_, down) in enumerate(lines):
        scores[k] = spotted[k].score - far_cost * (down / REACH) ** 2
    best, best_score = nothing(), -np.inf
    for _ in range(min(len(lines), _MOST_ALIGNED)):
        k = int(np.argmax(scores))
        if scores[k] < _SPOTTED * pattern.search.usual_fit * count:
            break
        line, spots = lines[k][0], spotted[k]
        for j in range(len(lines)):
            scores[j] = -np.inf if abs(lines[j][1] - lines[k][1]) <= _GRID_STEP else scores[j]
        for down in (-_NUDGE, _NUDGE):  # edges give a line's height only roughly
            other = spot(frame, moved(lines[k][0], 0.0, down), pattern, reach, far_cost)
            if other.score > spots.score:
                line, spots = moved(lines[k][0], 0.0, down), other
        poses = lay_spots(line, spots, pattern)
        found = nothing() if is_at(best, poses) else detect(frame, poses, pattern)
        if found.fit:
            cost = _running_on(found, pattern) + far_cost * (_distance(found, place, pattern) / REACH) ** 2
            if total_fit(found, frame) - cost > best_score:
                best, best_score = found, total_fit(found, frame) - cost
    return best


@compiled
def find_near(frame: Frame, poses: Floats2, packed: Packed) -> Detection:
    """The print within a character height and a half, and 7°, of these poses; or nothing."""
    pattern = unpack(packed)
    place = middle_of(poses, pattern.layout)
    if min(frame.shape) < MIN_SIDE_PX:
        return nothing()
    # Quick looks find most prints. A profile is quickest, but needs a fixed pitch and enough characters.
    quick, fixed, long = nothing(), not len(pattern.templates.widths), _is_long(pattern.search)
    if fixed and (long or len(pattern.search.row_offsets) > 1):
        quick = _by_profile(frame, place, pattern)
        if _is_beyond_doubt(quick, place, pattern):
            return quick
    if not (fixed and long):
        quick = _by_shapes(frame, place, pattern)
        if _is_beyond_doubt(quick, place, pattern):
            return quick
    other = best_near(frame, place, pattern, REACH)
    return other if other.fit else quick
