"""Laying the layout over a line of text: first its height and tilt, then its start and scale."""

import math

import numpy as np

from inspector.jit import step
from inspector.vision.compiled import compiled
from inspector.vision.maths import TINY, ZERO, add_scaled, dot, fit_curve
from inspector.vision.model import CELL_WIDTH, STRIP_HEIGHT, SURROUND, Floats, Floats2, Frame, Layout, Search
from inspector.vision.strip import add_nearest

_ROW_STEP = 1.5  # cell pixels between the rows of the survey, which is taller than a strip
_BAND = 6  # rows of the survey that the text fills
_MAX_SHIFT = 3 * CELL_WIDTH  # how far along the coarse search may be off
_PIECE = 2 * CELL_WIDTH  # columns of the profile that move as one when it is stretched
_MAX_BEND = 0.012  # perspective moves a row's ends against its middle by this share of its length
_MIDDLE_BAND = (STRIP_HEIGHT - _BAND) / 2


@step
def _turned(axes: Floats, angle: float) -> tuple[float, float, float, float]:
    cos, sin = math.cos(angle), math.sin(angle)
    ax, ay, dx, dy = axes[0], axes[1], axes[2], axes[3]
    return cos * ax - sin * ay, sin * ax + cos * ay, cos * dx - sin * dy, sin * dx + cos * dy


@step
def _follow_text(survey: Floats2, length: int) -> tuple[float, float]:
    """The text's offset below the survey's middle, and its slope, in rows and rows a column."""
    parts = min(max(length // (3 * CELL_WIDTH), 2), 8)
    places, offsets, weights = (
        np.empty(parts, np.float32),
        np.empty(parts, np.float32),
        np.empty(parts, np.float32),
    )
    edges, bands = np.empty(STRIP_HEIGHT, np.float32), np.zeros(STRIP_HEIGHT - _BAND + 1, np.float32)
    for part in range(parts):
        start = (len(survey) - length) // 2 + part * length // parts
        edges[:] = 0
        for column in range(start, start + length // parts):
            for row in range(STRIP_HEIGHT):
                edges[row] += abs(survey[np.uint64(column + 1), row] - survey[np.uint64(column - 1), row])
        for top in range(1, len(bands) - 1):
            bands[top] = -edges[top - 1] - edges[top + _BAND]
            for row in range(top, top + _BAND):
                bands[top] += edges[row]
        best = 2
        for top in range(3, len(bands) - 2):
            best = top if bands[top] > bands[best] else best
        above, peak, below = bands[best - 1], bands[best], bands[best + 1]
        between = (below - above) / max(2 * (2 * peak - above - below), abs(below - above), TINY)
        places[part], offsets[part] = (2 * part + 1) / parts - 1, best + between - _MIDDLE_BAND
        weights[part] = max(peak, TINY) / (length * 255)
    offset, slope, _ = fit_curve(places, offsets, weights * np.float32(1e3), 1, 0.4)
    return float(offset), float(slope) / (length / 2)


@step
def _ink_profile(survey: Floats2, offset: float, slope: float, ceiling: float) -> Floats:
    """Each column's mean ink within the text's band, over the ground nearby."""
    count = len(survey)
    profile, grounds = np.empty(count, np.float32), np.empty(count + CELL_WIDTH, np.float32)
    grounds[:] = 255
    for column in range(count):
        top = min(
            max(int(_MIDDLE_BAND + 0.5 + offset + slope * (column - count / 2)), 0), STRIP_HEIGHT - _BAND
        )
        total, ground = ZERO, np.float32(255)
        for row in range(_BAND):
            value = survey[column, np.uint64(top + row)]
            total, ground = total + value, min(ground, value)
        profile[column], grounds[column + CELL_WIDTH // 2] = total / np.float32(_BAND), ground
    for column in range(count):
        ground = grounds[column]
        for near in range(1, CELL_WIDTH + 1):
            ground = min(ground, grounds[column + near])
        profile[column] = min(profile[column] - ground, np.float32(ceiling))
    return profile


@step
def _stretched(place: float, half: float, zoom: float, bend: float) -> float:
    """How far zoom and perspective move the column at `place` from the row's middle."""
    return zoom * place + bend * ((place / half) ** 2 - 1 / 3)


@step
def _slide(profile: Floats, taught: Floats, max_zoom: float) -> tuple[float, float, float, float]:
    """The shift, zoom and bend that best lay the taught profile on this one, and their correlation."""
    pieces, half = len(taught) // _PIECE, len(taught) / 2
    slack = (len(profile) - len(taught)) // 2
    matches = np.zeros((pieces, 2 * slack + 1), np.float32)
    for column in range(pieces * _PIECE):
        add_scaled(matches[column // _PIECE], profile[column:], taught[column], 2 * slack + 1)

    totals = np.empty(2 * _MAX_SHIFT, np.float32)
    best, best_shift, best_zoom, best_bend = -np.inf, 0, 0.0, 0.0
    zooms, bends = int(max_zoom * half / 1.5) + 1, int(_MAX_BEND * half)
    for zoom_step in range(-zooms, zooms + 1):
        for bend_step in range(-bends, bends + 1):
            zoom, bend = max_zoom * zoom_step / zooms, 2.0 * bend_step
            totals[:] = 0
            for piece in range(pieces):
                moved = round(_stretched((piece + 0.5) * _PIECE - half, half, zoom, bend))
                add_scaled(totals, matches[piece, slack - _MAX_SHIFT + moved :], 1.0, 2 * _MAX_SHIFT)
            for shift in range(2 * _MAX_SHIFT):
                if totals[shift] > best:
                    best, best_shift, best_zoom, best_bend = totals[shift], shift - _MAX_SHIFT, zoom, bend

    seen = profile[slack + best_shift :]
    total = ZERO
    for column in range(len(taught)):
        total += seen[column]
    variation = max(dot(seen, seen, len(taught)) - total * total / len(taught), TINY)
    return best_shift, best_zoom, best_bend, best / math.sqrt(variation * dot(taught, taught, len(taught)))


@compiled
def register(frame: Frame, line: Floats, search: Search, layout: Layout) -> tuple[Floats2, float]:
    """The characters' poses on a line from `find_lines`, to about a cell pixel, and its likeness to the number."""
    half = len(search.profile) / 2
    slack = _MAX_SHIFT + int((search.max_zoom + 2 * _MAX_BEND) * half) + 2
    survey = np.zeros((len(search.profile) + 2 * slack, STRIP_HEIGHT), np.float32)
    ax, ay, dx, dy = _turned(search.axes, line[2])
    for column in range(len(survey)):
        along = column - (len(survey) - 1) / 2
        x, y = line[0] + along * ax, line[1] + along * ay
        add_nearest(frame, x, y, _ROW_STEP * dx, _ROW_STEP * dy, search.polarity, survey[column])
    offset, slope = _follow_text(survey, len(search.profile) - 2 * SURROUND)
    profile = _ink_profile(survey, offset, slope, 0.6 * search.stroke_contrast)
    shift, zoom, bend, likeness = _slide(profile, search.profile, search.max_zoom)

    x, y = line[0] + _ROW_STEP * offset * dx, line[1] + _ROW_STEP * offset * dy
    tilt = math.atan(_ROW_STEP * slope * math.hypot(dx, dy) / math.hypot(ax, ay))
    ax, ay, dx, dy = _turned(search.axes, line[2] + tilt)
    scale = 1 + zoom
    poses = np.empty((len(layout.centres), 6), np.float32)
    for i in range(len(poses)):
        along, down = layout.centres[i, 0], scale * layout.centres[i, 1]
        along += shift + _stretched(along, half, zoom, bend)
        pose = (
            x + along * ax + down * dx,
            y + along * ay + down * dy,
            scale * ax,
            scale * ay,
            scale * dx,
            scale * dy,
        )
        for k in range(6):
            poses[i, k] = pose[k]
    return poses, likeness
