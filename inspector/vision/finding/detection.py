"""From rough poses to a detection: the layout aligned on one block of text, and how well it fits."""

import math
from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import match_shapes, move_rows, nudge
from inspector.vision.finding.pattern import Pattern
from inspector.vision.finding.pose import Pose, middle_of, way_to
from inspector.vision.finding.strip import cut_strip
from inspector.vision.kernels.arrays import Floats, Floats2, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.maths import floats, median
from inspector.vision.print_model import (
    ALONG_X,
    ALONG_Y,
    CELL_WIDTH,
    DOWN_X,
    DOWN_Y,
    INK_HEIGHT,
    Layout,
    Search,
    X,
    Y,
)

# Shares of the usual fit. Thin strokes that are half a pixel off fit poorly, so the first pass asks least.
_POSSIBLE, _PROMISING = 0.45, 0.62
FOUND, CLEAR = 0.78, 0.92  # of a print however damaged, and of a sound one
_TELLING = 6  # characters of a sound print, or all of a shorter one: a few letters may look like digits
# Of the usual fit, and of the middling character's. Below them it may be on its way, so smaller moves count.
_SOUND_FIT, _SOUND_LEAST = 0.97, 0.87
# Shares of the usual likeness: of a print however damaged, and of a sound one.
ALIKE, VERY_ALIKE = 0.5, 0.72
_MAX_PASSES = 5
_SETTLED = 0.35  # cell pixels; a pass that moves nothing further is the last
_SAME_PLACE = 2.5  # cell pixels
_OUT_OF_VIEW_FIT = 0.5  # a character that has left the frame explains an empty end better than bare card does


class Detection(NamedTuple):
    poses: Floats2
    own: Floats2  # each character's shift against its row
    strip: Floats2
    shapes: Ints
    fits: Floats
    fit: float  # the median of the fits; 0 if no print was found


@step
def nothing() -> Detection:
    empty = np.empty((0, 0), np.float32)
    return Detection(empty, empty, empty, np.empty(0, np.int64), np.empty(0, np.float32), 0.0)


@step
def fit_cells(poses: Floats2, shapes: Ints, pattern: Pattern) -> float:
    """Give each cell of proportional print its shape's width. Returns how far that moves a cell's edge."""
    aspects, moved = floats(len(poses)), 0.0
    for i, pose in enumerate(poses):
        aspect = math.hypot(pose[ALONG_X], pose[ALONG_Y]) / math.hypot(pose[DOWN_X], pose[DOWN_Y])
        aspects[i] = aspect * pattern.layout.widths[i] / pattern.templates.widths[shapes[i]]
    usual = median(aspects)
    for i, pose in enumerate(poses):
        scale = usual / aspects[i]
        pose[ALONG_X], pose[ALONG_Y] = scale * pose[ALONG_X], scale * pose[ALONG_Y]
        moved = max(moved, CELL_WIDTH / 2 * abs(scale - 1))
    return moved


@loop
def _add_drift(own: Floats2, shapes: Ints, pattern: Pattern) -> None:
    """In proportional print, a character is also shifted by the widths of those before it."""
    layout = pattern.layout
    for row in range(len(layout.row_starts) - 1):
        drift = 0.0
        for i in range(layout.row_starts[row], layout.row_starts[row + 1]):
            surplus = CELL_WIDTH * (pattern.templates.widths[shapes[i]] - layout.widths[i])
            own[i, 0], drift = own[i, 0] + drift + surplus / 2, drift + surplus


@compiled
def align(frame: Frame, poses: Floats2, pattern: Pattern) -> Detection:
    """Refine rough poses in place, unless what they show is nothing like the taught characters."""
    search, layout, templates = pattern
    own = np.zeros((len(poses), 2), np.float32)
    done, reach = 0, 1
    while True:
        strip = cut_strip(frame, poses, layout, search.polarity, done == 0)
        shapes, fits, fit, errors = match_shapes(strip, layout, templates, reach)
        done += 1
        if fit < (_POSSIBLE if done == 1 else _PROMISING) * search.usual_fit:
            break
        moved = move_rows(poses, own, errors, layout, done)
        if len(templates.widths):
            moved = max(moved, fit_cells(poses, shapes, pattern))
        sound = fit > _SOUND_FIT * search.usual_fit and fits.min() > _SOUND_LEAST * fit
        settled = _SETTLED if sound else _SETTLED / 3
        if (done > 1 and moved < settled) or done == _MAX_PASSES:
            strip = nudge(strip, errors, layout)
            break
        reach = int(moved > 2 or layout.jitter > 1)
    if len(templates.widths):
        _add_drift(own, shapes, pattern)
    return Detection(poses, own, strip, shapes, fits, np.float64(fit))


@loop
def total_fit(detection: Detection, frame: Frame) -> float:
    (height, width), total = frame.shape, 0.0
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
def _slid(frame: Frame, found: Detection, pattern: Pattern, by: float) -> Detection:
    """Aligned afresh from this many cell pixels along; nothing if that is where it stands."""
    slid = found.poses.copy()
    for i, pose in enumerate(slid):
        along, down = by - found.own[i, 0], -found.own[i, 1]  # its own shift was another character's
        for axis in range(2):
            pose[X + axis] += along * pose[ALONG_X + axis] + down * pose[DOWN_X + axis]
    return align(frame, slid, pattern) if by else nothing()


@step
def detect(frame: Frame, poses: Floats2, pattern: Pattern) -> Detection:
    """The print at rough poses, or nothing.

    Evenly spaced characters also fit a few places along. Then one end is empty, so it tries further in.
    A cell that fits weakly may be empty or not, so it tries both ways.
    """
    search, layout, detection = pattern.search, pattern.layout, align(frame, poses, pattern)
    if detection.fit < FOUND * search.usual_fit:
        return nothing()
    least = FOUND * search.usual_fit
    by_weak = _empty_end(detection, layout, (least + detection.fit) / 2)
    by_empty = _empty_end(detection, layout, least)
    if by_weak == by_empty == 0 or len(pattern.templates.widths):
        return detection
    other = _slid(frame, detection, pattern, by_weak)
    if by_empty != by_weak:
        second = _slid(frame, detection, pattern, by_empty)
        other = second if total_fit(second, frame) > total_fit(other, frame) else other
    if total_fit(other, frame) > total_fit(detection, frame):
        detection = align(frame, poses, pattern)  # the other may fit better only for its further passes
    best = other if total_fit(other, frame) > total_fit(detection, frame) else detection
    return best if best.fit >= least else nothing()


@loop
def covers(detection: Detection, middle: Pose, layout: Layout) -> bool:
    """Whether a print with this middle would share characters with the detected one."""
    along, down = way_to(middle_of(detection.poses, layout), middle.x, middle.y)
    length, height = 2 * abs(layout.centres[0, 0]), layout.centres[-1, 1] - layout.centres[0, 1]
    return bool(abs(along) < length and abs(down) < height + INK_HEIGHT)


@loop
def is_at(detection: Detection, poses: Floats2) -> bool:
    """Whether rough poses would only lead to this detection again."""
    near = detection.fit > 0
    for i in range(len(detection.poses)):
        apart = math.hypot(poses[i, X] - detection.poses[i, X], poses[i, Y] - detection.poses[i, Y])
        near &= apart < _SAME_PLACE * math.hypot(poses[i, ALONG_X], poses[i, ALONG_Y])
    return near


@loop
def share_in_place(detection: Detection, search: Search, layout: Layout) -> float:
    """The share of the characters that fit, in the row where it is least."""
    if not detection.fit:
        return 0.0
    least = 1.0
    for row in range(len(layout.row_starts) - 1):
        fits, count = detection.fits[layout.row_starts[row] : layout.row_starts[row + 1]], 0
        for fit in fits:
            count += fit >= FOUND * search.usual_fit
        least = min(least, 1 - (len(fits) - count) / len(fits))
    return least


@compiled
def is_sound(fits: Floats, usual_fit: float) -> bool:
    """Whether characters with these fits are surely text of the taught form."""
    clear = 0
    for fit in fits:
        clear += int(fit >= CLEAR * usual_fit)
    return clear >= max(len(fits) / 2, min(len(fits), _TELLING))
