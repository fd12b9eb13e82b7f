"""Finding a print close to where it belongs, with no search of the frame."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.detection import CLEAR, Detection, detect, nothing, share_in_place, total_fit
from inspector.vision.finding.pattern import Pattern
from inspector.vision.finding.pose import Pose, lay_out, middle_of, moved, sloped
from inspector.vision.finding.register import BAND, ROW_STEP, column_step, follow_text, survey
from inspector.vision.finding.sampler import MIN_SIDE_PX
from inspector.vision.finding.spotting import fits_along
from inspector.vision.kernels.arrays import Floats, Floats2, GreyImage
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import FLOATS, load, reals, store
from inspector.vision.kernels.maths import floats
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT, STRIP_HEIGHT, SURROUND, Search

_REACH = 16  # cell pixels either way: a character height and a half, and the error of the rough poses
_MAX_SLOPE = 0.14  # 8°
_SHIFTS = 2 * FLOATS  # of a line, in survey rows
_MOST_LINES = 4
_WEAKEST_LINE = 0.3  # share of the strongest line's edges
_FULL_EDGE = 0.7  # of the usual contrast: darker text must not outweigh the print
_FOLLOWED_FROM = 6 * CELL_WIDTH  # a shorter row shows its tilt too roughly to be turned by it
_LIKE_TEXT = 0.75  # of the usual fit: a cell beyond a row's end that fits better shows that the row runs on
_RUNNING_ON = 2.0  # what that costs, against a character that fits as much less
_FAR_COST = 0.03  # of each character's fit, at full reach: of two like prints the nearer is meant
_CLOSE = INK_HEIGHT / 2  # a sound print within this has no rival that is nearer


@step
def _edge_map(frame: GreyImage, middle: Pose, search: Search, half: float, parts: int) -> Floats2:
    """The edges in each part of the rows' length, on survey rows that reach far above and below them."""
    spacing = column_step(search)
    steps, full = int(2 * half / spacing), _FULL_EDGE * search.stroke_contrast
    tiers = int((_REACH + _MAX_SLOPE * half + INK_HEIGHT / 2) * 2 / (ROW_STEP * STRIP_HEIGHT)) + 1
    edges = np.zeros((parts, tiers * STRIP_HEIGHT), np.float32)
    for tier in range(tiers):
        down = (tier - (tiers - 1) / 2) * ROW_STEP * STRIP_HEIGHT
        columns = survey(frame, moved(middle, 0.0, down), search, steps + 1, spacing)
        for part in range(parts):
            total = reals(0)
            for first in range(0, len(columns), steps + 1):
                for c in range(first + part * steps // parts, first + (part + 1) * steps // parts):
                    total += min(abs(load(columns, c + 1) - load(columns, c)), full)
            store(edges, (part, tier * STRIP_HEIGHT), total)
    return edges


@step
def _band_map(edges: Floats2) -> Floats2:
    """How well a band of text fits the edges at each row, with room on both sides to shift it."""
    bands = np.zeros((len(edges), edges.shape[1] + _SHIFTS), np.float32)
    for part, rows in enumerate(edges):
        for top in range(1, len(rows) - BAND):
            total = -BAND / 4 * (rows[top - 1] + rows[top + BAND])
            for row in range(top, top + BAND):
                total += rows[row]
            bands[part, top + (BAND + _SHIFTS) // 2] = total
    return bands


@loop
def _sweep(bands: Floats2, half: float, strengths: Floats, slopes: Floats) -> None:
    """At each shift down, the strongest straight line through the parts, and its slope."""
    turns = int(_MAX_SLOPE * half / ROW_STEP) + 1 if len(bands) > 1 else 0
    for turn in range(2 * turns + 1):
        slope = _MAX_SLOPE * ((turn + 1) // 2) * (1 - turn % 2 * 2) / max(turns, 1)  # the level one first
        for shift in range(_SHIFTS):
            total = 0.0
            for part in range(len(bands)):
                fall = slope * half * ((2 * part + 1) / len(bands) - 1) / ROW_STEP
                total += bands[part, int((bands.shape[1] - _SHIFTS) / 2 + fall + 0.5) + shift]
            if total > strengths[shift]:
                strengths[shift], slopes[shift] = total, slope


@step
def _lines_near(frame: GreyImage, middle: Pose, search: Search) -> list[tuple[float, float]]:
    """How far down, and at what slope, lines of text pass the middle. The nearest comes first."""
    length = len(search.profile) - 2 * SURROUND
    half = max(length / 2, _REACH + CELL_WIDTH)
    parts = min(length // (3 * CELL_WIDTH), 12) if length >= _FOLLOWED_FROM else 1
    strengths, slopes = floats(_SHIFTS), floats(_SHIFTS)
    _sweep(_band_map(_edge_map(frame, middle, search, half, parts)), half, strengths, slopes)
    reach, lines = int(_REACH / ROW_STEP) + 1, [(0.0, 0.0)][:0]
    first, last = _SHIFTS // 2 - reach, _SHIFTS // 2 + reach
    weakest = _WEAKEST_LINE * strengths[first : last + 1].max()
    for nearest in range(2 * reach + 1):
        shift = _SHIFTS // 2 + (nearest + 1) // 2 * (1 - nearest % 2 * 2)
        above, peak, below = strengths[shift - 1], strengths[shift], strengths[shift + 1]
        if peak > max(above, weakest) and peak >= below and len(lines) < _MOST_LINES:
            between = (below - above) / (2 * (2 * peak - above - below))
            lines.append((ROW_STEP * (shift - _SHIFTS // 2 + between), np.float64(slopes[shift])))
    return lines


@step
def _slide(frame: GreyImage, line: Pose, pattern: Pattern) -> tuple[int, float]:
    """The shift along a line at which the layout's cells hold characters and its ends none, and its cost."""
    layout, like_text = pattern.layout, _LIKE_TEXT * pattern.search.usual_fit
    gains, costs = floats(2 * _REACH + 1), floats(2 * _REACH + 1)
    for row in range(len(layout.row_starts) - 1):
        centres = layout.centres[layout.row_starts[row] : layout.row_starts[row + 1]]
        start = centres[0, 0] - _REACH - CELL_WIDTH - 1
        count = int(centres[-1, 0] - centres[0, 0] + 0.5) + 2 * (_REACH + CELL_WIDTH + 1) + 1
        fits = fits_along(frame, moved(line, start, centres[0, 1]), count, pattern)
        for shift in range(len(gains)):
            for centre in centres:
                at = int(centre[0] - centres[0, 0] + 0.5) + CELL_WIDTH + 1 + shift
                gains[shift] += (fits[at] + max(fits[at - 1], fits[at], fits[at + 1])) / 2
            for at in (shift, count - len(gains) + shift - 2):
                costs[shift] += _RUNNING_ON * max(max(fits[at], fits[at + 1], fits[at + 2]) - like_text, 0)
    for shift in range(len(costs)):
        costs[shift] += _FAR_COST * min(len(layout.centres), 4) * (shift / _REACH - 1) ** 2
    best = np.argmax(gains - costs)
    return int(best - _REACH), float(costs[best])


@compiled
def find_near(frame: GreyImage, poses: Floats2, packed: list[Pattern]) -> Detection:
    """The print within a character height and a half, and 7°, of these poses; or nothing."""
    pattern = packed[0]
    search, layout, glyphs = pattern
    best, best_score, middle = nothing(), -np.inf, middle_of(poses, layout)
    if min(frame.shape) < MIN_SIDE_PX:
        return best
    for down, slope in _lines_near(frame, middle, search):
        line = sloped(moved(middle, 0.0, down), slope)
        if len(search.profile) - 2 * SURROUND >= _FOLLOWED_FROM:
            line = follow_text(frame, line, search)
        along, cost = _slide(frame, line, pattern)
        rough = lay_out(moved(line, np.float64(along), 0.0), layout.centres, 1.0)
        found = detect(frame, rough, search, layout, glyphs)
        score = total_fit(found, frame) - cost - _FAR_COST * len(poses) * (down / _REACH) ** 2
        if found.fit and score > best_score:
            best, best_score = found, score
            sound = found.fit >= CLEAR * search.usual_fit and share_in_place(found, search, layout) == 1
            if sound and math.hypot(along, down) < _CLOSE and cost < _FAR_COST:
                break
    return best
