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


@loop
def _far_cost(pattern: Pattern) -> float:
    return _FAR_COST * min(len(pattern.layout.centres), 4)


@compiled
def _score(frame: Frame, found: Detection, place: Pose, pattern: Pattern) -> float:
    """The characters' fits, less the costs of distance and of text that runs on."""
    if not found.fit:
        return -np.inf
    far = _far_cost(pattern) * (_distance(found, place, pattern) / REACH) ** 2
    return np.float64(total_fit(found, frame) - far - _running_on(found, pattern))


@loop
def _is_whole(found: Detection, pattern: Pattern) -> bool:
    search = pattern.search
    return found.fit >= CLEAR * search.usual_fit and share_in_place(found, search, pattern.layout) == 1


@step
def _is_beyond_doubt(found: Detection, place: Pose, pattern: Pattern) -> bool:
    return (
        _is_whole(found, pattern)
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
    far_cost = _far_cost(pattern)
    scores = np.empty(len(lines))
    for k, (line, down) in enumerate(lines):
        scores[k] = spot(frame, line, pattern, reach, far_cost).score - far_cost * (down / REACH) ** 2
    best, best_score = nothing(), -np.inf
    for _ in range(min(len(lines), _MOST_ALIGNED)):
        k = int(np.argmax(scores))
        if scores[k] < _SPOTTED * pattern.search.usual_fit * count:
            break
        for j in range(len(lines)):
            scores[j] = -np.inf if abs(lines[j][1] - lines[k][1]) <= _GRID_STEP else scores[j]
        known = best
        # Spotting tells a line's height only roughly, and thin strokes do not align from a pixel away.
        for down in (0.0, -_NUDGE, _NUDGE):
            line = moved(lines[k][0], 0.0, down)
            poses = lay_spots(line, spot(frame, line, pattern, reach, far_cost), pattern)
            found = nothing() if is_at(known, poses) else detect(frame, poses, pattern)
            score = _score(frame, found, place, pattern)
            if score > best_score:
                best, best_score = found, score
            if _is_whole(found, pattern):
                break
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
    better = _score(frame, other, place, pattern) > _score(frame, quick, place, pattern)
    return other if better else quick
