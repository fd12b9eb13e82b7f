"""Finding the number in a frame: search, register, align."""

import math
from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import match_shapes, move_rows, nudge
from inspector.vision.finding.register import NEAR, register
from inspector.vision.finding.sampler import MIN_SIDE_PX
from inspector.vision.finding.search import find_lines
from inspector.vision.finding.strip import cut_strip
from inspector.vision.kernels.arrays import Floats, Floats2, GreyImage, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.maths import floats
from inspector.vision.print_model import (
    ALONG_X,
    ALONG_Y,
    DOWN_X,
    DOWN_Y,
    INK_HEIGHT,
    Glyphs,
    Layout,
    Search,
    X,
    Y,
)

# The stages: just where the coarse search says, anywhere along its lines, and the look for a second number,
# along each line and then parallel to the number through either end of it.
_NEARBY, _AFAR, _SECOND, _BY_START, _BY_END = range(5)
_SAME_TILT = 0.1  # radians, which registering makes up for
_MAX_PASSES = 5
_SAME_PLACE = 2.5  # cell pixels
_SETTLED = 0.35  # cell pixels; a pass that moves nothing further is the last
# Of the usual fit, and of the middling character's. Below them it may be on its way, so smaller moves count.
_SOUND_FIT, _SOUND_LEAST = 0.97, 0.87
# Shares of the usual fit: after the first pass, of a number however damaged, and of a sound one.
_PROMISING, _FOUND, _CLEAR = 0.62, 0.78, 0.92
# Shares of the usual likeness: of a number however damaged, and of a sound one.
_ALIKE, _VERY_ALIKE = 0.5, 0.72
_ON_ITS_ROWS = 0.8  # with this share of each row in place, the rest is damage and no other line fits better
_SECOND_SCORE = 0.5  # share of the number's score in the coarse search that a second number has at least
_SECOND_REACH = 64  # columns: the upper card's edge lies along a second number, and hides its ends
_OUT_OF_VIEW_FIT = 0.5  # a character that has left the frame explains an empty end better than bare card does


class Detection(NamedTuple):
    """The layout aligned on one block of text."""

    poses: Floats2
    own: Floats2  # each character's shift against its row
    strip: Floats2
    shapes: Ints
    fits: Floats
    fit: float  # the median of the fits; 0 if no number was found


@compiled
def align(frame: GreyImage, poses: Floats2, search: Search, layout: Layout, glyphs: Glyphs) -> Detection:
    """Refine rough poses in place, unless what they show is nothing like the taught characters."""
    own = np.zeros((len(poses), 2), np.float32)
    done, reach = 0, 1
    while True:
        strip = cut_strip(frame, poses, layout, search.polarity, done == 0)
        shapes, fits, fit, errors = match_shapes(strip, layout, glyphs, reach)
        done += 1
        if fit < _PROMISING * search.usual_fit:
            break
        moved = move_rows(poses, own, errors, layout, done)
        sound = fit > _SOUND_FIT * search.usual_fit and fits.min() > _SOUND_LEAST * fit
        settled = _SETTLED if sound else _SETTLED / 3
        if (done > 1 and moved < settled) or done == _MAX_PASSES:
            strip = nudge(strip, errors, layout)
            break
        reach = int(moved > 2 or layout.jitter > 1)
    return Detection(poses, own, strip, shapes, fits, np.float64(fit))


@loop
def _total_fit(detection: Detection, height: int, width: int) -> float:
    total = 0.0
    for i, pose in enumerate(detection.poses):
        total += detection.fits[i] if 0 <= pose[X] < width and 0 <= pose[Y] < height else _OUT_OF_VIEW_FIT
    return total


@loop
def _empty_end(detection: Detection, layout: Layout, least_fit: float) -> float:
    """How far along the first row's characters start late, less how far they end early."""
    places, count = layout.centres[:, 0], layout.row_starts[1]
    first, last = 0, count - 1
    while first < last and detection.fits[first] < least_fit:
        first += 1
    while first < last and detection.fits[last] < least_fit:
        last -= 1
    return float((places[first] - places[0]) - (places[count - 1] - places[last]))


@step
def _detect(frame: GreyImage, poses: Floats2, search: Search, layout: Layout, glyphs: Glyphs) -> Detection:
    """Evenly spaced characters also fit a few places along. Then one end is empty, so try further from it."""
    detection = align(frame, poses, search, layout, glyphs)
    if detection.fit < _FOUND * search.usual_fit:
        return detection
    by = _empty_end(detection, layout, (_FOUND * search.usual_fit + detection.fit) / 2)
    if by == 0:
        return detection
    slid = poses.copy()
    for pose in slid:
        pose[X], pose[Y] = pose[X] + by * pose[ALONG_X], pose[Y] + by * pose[ALONG_Y]
    other = align(frame, slid, search, layout, glyphs)
    return other if _total_fit(other, *frame.shape) > _total_fit(detection, *frame.shape) else detection


@loop
def _covers(detection: Detection, x: float, y: float, layout: Layout) -> bool:
    """Whether a number with its middle at (x, y) would share characters with this one."""
    pose, (first_along, first_down), last_down = detection.poses[0], layout.centres[0], layout.centres[-1, 1]
    ax, ay, dx, dy, x, y = pose[ALONG_X], pose[ALONG_Y], pose[DOWN_X], pose[DOWN_Y], x - pose[X], y - pose[Y]
    along = first_along + (x * ax + y * ay) / (ax * ax + ay * ay)
    down = first_down + (x * dx + y * dy) / (dx * dx + dy * dy)
    return bool(abs(along) < 2 * abs(first_along) and abs(down) < last_down - first_down + INK_HEIGHT)


@loop
def _middle(poses: Floats2, layout: Layout) -> tuple[float, float]:
    pose, along, down = poses[0], layout.centres[0, 0], layout.centres[0, 1]
    x = pose[X] - along * pose[ALONG_X] - down * pose[DOWN_X]
    return x, pose[Y] - along * pose[ALONG_Y] - down * pose[DOWN_Y]


@loop
def _is_at(detection: Detection, poses: Floats2) -> bool:
    """Whether rough poses would only lead to this detection again."""
    near = detection.fit > 0
    for i in range(len(detection.poses)):
        apart = math.hypot(poses[i, X] - detection.poses[i, X], poses[i, Y] - detection.poses[i, Y])
        near &= apart < _SAME_PLACE * math.hypot(poses[i, ALONG_X], poses[i, ALONG_Y])
    return near


@loop
def _share_in_place(detection: Detection, search: Search, layout: Layout) -> float:
    """The share of the characters that fit, in the row where it is least."""
    if not detection.fit:
        return 0.0
    least = 1.0
    for row in range(len(layout.row_starts) - 1):
        fits, count = detection.fits[layout.row_starts[row] : layout.row_starts[row + 1]], 0
        for fit in fits:
            count += fit >= _FOUND * search.usual_fit
        least = min(least, 1 - (len(fits) - count) / len(fits))
    return least


@loop
def _plan_look(
    stage: int,
    best: Detection,
    best_stage: int,
    x: float,
    y: float,
    own_line: bool,
    search: Search,
    layout: Layout,
) -> tuple[int, float]:
    """How many columns to look along a line, 0 if it is not worth it, and the least likeness to go on."""
    if stage >= _SECOND:
        # What drew the coarse search aside from the number does the same to a second one.
        reach = len(search.profile) if best_stage == _AFAR else _SECOND_REACH
        return reach * (best.fit > 0 and not _covers(best, x, y, layout)), _VERY_ALIKE
    in_place = _share_in_place(best, search, layout)
    if in_place == 1:
        return 0, 0.0
    if stage == _NEARBY:
        return NEAR * (in_place < _ON_ITS_ROWS), _VERY_ALIKE
    # A damaged number may fit better further along its own line.
    return len(search.profile) * (best.fit == 0 or own_line), _ALIKE


@loop
def _level_with_end(line: Floats, turn: float, end: bool, search: Search) -> tuple[np.float32, np.float32]:
    """A line's middle once it is turned about one end. A slanted line may run from one row into the next."""
    across = turn * (search.text_end if end else search.text_start)
    return np.float32(line[0] - across * search.axes[1]), np.float32(line[1] + across * search.axes[0])


@loop
def _displaces(
    other: Detection, best: Detection, frame: GreyImage, search: Search, layout: Layout, second_number: Floats
) -> bool:
    """Whether the other is the number. If they are two, `second_number` gets the way to the second."""
    better = _total_fit(other, *frame.shape) > _total_fit(best, *frame.shape)
    both_sound = min(best.fit, other.fit) >= _CLEAR * search.usual_fit
    if both_sound and not _covers(best, *_middle(other.poses, layout), layout):
        way_x, way_y = other.poses[0, X] - best.poses[0, X], other.poses[0, Y] - best.poses[0, Y]
        # Where the scans show two, the number is the one that has the second on the taught side.
        side = way_x * search.second_number[0] + way_y * search.second_number[1]
        better = better if side == 0 else side < 0
        second_number[0], second_number[1] = (-way_x, -way_y) if better else (way_x, way_y)
    return better


@compiled
def locate(frame: GreyImage, search: Search, layout: Layout, glyphs: Glyphs) -> tuple[Detection, Floats]:
    """The number, and the way in the frame to a second one: zeros if there is none."""
    nothing = np.empty((0, 0), np.float32)
    best = Detection(nothing, nothing, nothing, np.empty(0, np.int64), np.empty(0, np.float32), 0.0)
    best_line, best_stage, second_number = 0, _NEARBY, floats(2)
    if min(frame.shape) < MIN_SIDE_PX:
        return best, second_number
    lines, poses = find_lines(frame, search), np.empty((len(layout.centres), 6), np.float32)
    for stage in range(_BY_END + 1):
        for k in range(len(lines)):
            if best.fit > 0 and lines[k, 3] < _SECOND_SCORE * lines[best_line, 3]:
                break
            x, y, tilt = lines[k, 0], lines[k, 1], lines[k, 2]
            if stage > _SECOND:
                if len(search.row_offsets) == 1 or abs(tilt - lines[best_line, 2]) < _SAME_TILT:
                    continue
                x, y = _level_with_end(lines[k], tilt - lines[best_line, 2], stage == _BY_END, search)
                tilt = lines[best_line, 2]
            reach, least = _plan_look(stage, best, best_stage, x, y, k == best_line, search, layout)
            if not reach:
                continue
            likeness = register(frame, x, y, tilt, search, layout, poses, reach)
            if likeness <= least * search.usual_likeness or _is_at(best, poses):
                continue
            other = _detect(frame, poses.copy(), search, layout, glyphs)
            if other.fit >= _FOUND * search.usual_fit and _displaces(
                other, best, frame, search, layout, second_number
            ):
                best, best_line, best_stage = other, k, stage
    return best, second_number
