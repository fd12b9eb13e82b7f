"""Which lines of text pass near a place: a small Hough transform of the edges around it."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.pose import Pose, moved
from inspector.vision.finding.register import BAND, ROW_STEP, column_step, survey
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import FLOATS, load, reals, store
from inspector.vision.kernels.maths import floats
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT, STRIP_HEIGHT, SURROUND, Search

REACH = 16  # cell pixels either way: a character height and a half, and the error of the rough poses
_MAX_SLOPE = 0.14  # 8°
_SHIFTS = 2 * FLOATS  # of a line, in survey rows
_MOST_LINES = 4
_WEAKEST_LINE = 0.3  # share of the strongest line's edges
_FULL_EDGE = 0.7  # of the usual contrast: darker text must not outweigh the print
SHOWS_TILT = 6 * CELL_WIDTH  # a shorter row shows its tilt too roughly to be turned by it


@step
def _edge_map(frame: Frame, middle: Pose, search: Search, half: float, parts: int) -> Floats2:
    """The edges in each part of the rows' length, on survey rows that reach far above and below them."""
    spacing = column_step(search)
    steps, full = int(2 * half / spacing), _FULL_EDGE * search.stroke_contrast
    tiers = int((REACH + _MAX_SLOPE * half + INK_HEIGHT / 2) * 2 / (ROW_STEP * STRIP_HEIGHT)) + 1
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
    turns = int(_MAX_SLOPE * half / ROW_STEP) + 1
    for turn in range(2 * turns + 1):
        slope = _MAX_SLOPE * ((turn + 1) // 2) * (1 - turn % 2 * 2) / turns  # the level one first
        for shift in range(_SHIFTS):
            total = 0.0
            for part in range(len(bands)):
                fall = slope * half * ((2 * part + 1) / len(bands) - 1) / ROW_STEP
                total += bands[part, int((bands.shape[1] - _SHIFTS) / 2 + fall + 0.5) + shift]
            if total > strengths[shift]:
                strengths[shift], slopes[shift] = total, slope


@step
def lines_near(frame: Frame, middle: Pose, search: Search) -> list[tuple[float, float]]:
    """How far down, and at what slope, lines of text pass the middle. The nearest comes first."""
    length = len(search.profile) - 2 * SURROUND
    half, parts = length / 2, min(length // (3 * CELL_WIDTH), 12)
    strengths, slopes = floats(_SHIFTS), floats(_SHIFTS)
    _sweep(_band_map(_edge_map(frame, middle, search, half, parts)), half, strengths, slopes)
    reach, lines = int(REACH / ROW_STEP) + 1, [(0.0, 0.0)][:0]
    first, last = _SHIFTS // 2 - reach, _SHIFTS // 2 + reach
    weakest = _WEAKEST_LINE * strengths[first : last + 1].max()
    for nearest in range(2 * reach + 1):
        shift = _SHIFTS // 2 + (nearest + 1) // 2 * (1 - nearest % 2 * 2)
        above, peak, below = strengths[shift - 1], strengths[shift], strengths[shift + 1]
        if peak > max(above, weakest) and peak >= below and len(lines) < _MOST_LINES:
            between = (below - above) / (2 * (2 * peak - above - below))
            lines.append((ROW_STEP * (shift - _SHIFTS // 2 + between), np.float64(slopes[shift])))
    return lines
