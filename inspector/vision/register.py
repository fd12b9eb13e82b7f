"""Laying the layout over a block of text: first its height and tilt, then its start and scale.

A *survey* is a strip of each row with its surroundings, cut along the line that the coarse search gave.
"""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.compiled import compiled
from inspector.vision.maths import ONE, TINY, ZERO, add_scaled, dot, fit_curve, floats, highest, place_of
from inspector.vision.model import (
    CELL_WIDTH,
    STRIP_HEIGHT,
    SURROUND,
    Floats,
    Floats2,
    Floats3,
    Frame,
    Layout,
    Search,
)
from inspector.vision.strip import add_samples

_ROW_STEP = 1.5  # cell pixels between the rows of a survey, which is taller than a strip
_BAND = 6  # rows of a survey that the text fills
_MIDDLE_BAND = (STRIP_HEIGHT - _BAND) / 2
_MAX_SHIFT = 3 * CELL_WIDTH  # how far along the coarse search may be off
_PIECE = 2 * CELL_WIDTH  # columns of the profile that move as one when it is stretched
_MAX_BEND = 0.012  # perspective moves a row's ends against its middle by this share of its length
_CEILING = 0.6  # of the usual contrast: a card's edge must not outweigh the print


@loop
def _turned(axes: Floats, angle: float) -> tuple[float, float, float, float]:
    cos, sin = math.cos(angle), math.sin(angle)
    ax, ay, dx, dy = axes[0], axes[1], axes[2], axes[3]
    return cos * ax - sin * ay, sin * ax + cos * ay, cos * dx - sin * dy, sin * dx + cos * dy


@step
def _survey(frame: Frame, x: float, y: float, tilt: float, search: Search, length: int) -> Floats3:
    ax, ay, dx, dy = _turned(search.axes, tilt)
    surveys = np.zeros((len(search.row_offsets), length, STRIP_HEIGHT), np.float32)
    columns = np.empty((length, 4), np.float32)
    for row, down in enumerate(search.row_offsets):
        first_x, first_y = x - (length - 1) / 2 * ax + down * dx, y - (length - 1) / 2 * ay + down * dy
        for c in range(length):
            columns[c, 0], columns[c, 1] = first_x + c * ax, first_y + c * ay
            columns[c, 2], columns[c, 3] = _ROW_STEP * dx, _ROW_STEP * dy
        add_samples(frame, columns, search.polarity, surveys[row])
    return surveys


@loop
def _band_offset(surveys: Floats3, start: int, end: int, edges: Floats, bands: Floats) -> tuple[float, float]:
    """How far below a survey's middle the strokes in these columns lie, and how strongly."""
    edges[:] = 0
    for k in range(len(surveys)):
        for c in range(start, end):
            before, after = surveys[k, np.uint64(c - 1)], surveys[k, np.uint64(c + 1)]
            for row in range(surveys.shape[2]):
                edges[row] += abs(after[row] - before[row])
    for top in range(1, STRIP_HEIGHT - _BAND):
        bands[top] = -edges[top - 1] - edges[top + _BAND]
        for row in range(_BAND):
            bands[top] += edges[top + row]
    best = 2
    for top in range(3, STRIP_HEIGHT - _BAND - 1):
        best = top if bands[top] > bands[best] else best
    above, peak, below = bands[best - 1], bands[best], bands[best + 1]
    between = (below - above) / max(2 * (2 * peak - above - below), abs(below - above), TINY)
    return best + between - _MIDDLE_BAND, max(peak, ONE)


@step
def _follow_text(surveys: Floats3, length: int) -> tuple[float, float]:
    """The text's offset below the surveys' middle, and its slope, in rows and rows a column."""
    parts = min(max(length // (2 * CELL_WIDTH), 3), 8)
    places, offsets, weights = floats(parts), floats(parts), floats(parts)
    edges, bands = floats(STRIP_HEIGHT), floats(STRIP_HEIGHT)
    first = (surveys.shape[1] - length) // 2
    for part in range(parts):
        start, end = first + part * length // parts, first + (part + 1) * length // parts
        places[part] = (2 * part + 1) / parts - 1
        offsets[part], weights[part] = _band_offset(surveys, start, end, edges, bands)
    offset, slope, _ = fit_curve(places, offsets, weights, 1, 0.4)
    return float(offset), float(slope) / (length / 2)


@loop
def _band_levels(survey: Floats2, offset: float, slope: float, means: Floats, grounds: Floats) -> None:
    """The mean and the lowest value of each column within the text's band."""
    for c in range(len(survey)):
        top = min(
            max(int(_MIDDLE_BAND + 0.5 + offset + slope * (c - len(survey) / 2)), 0), STRIP_HEIGHT - _BAND
        )
        total, ground = ZERO, np.float32(255)
        for row in range(_BAND):
            value = survey[c, np.uint64(top + row)]
            total, ground = total + value, min(ground, value)
        means[c], grounds[c] = total / np.float32(_BAND), ground


@loop
def _add_ink(means: Floats, grounds: Floats, ceiling: float, profile: Floats) -> None:
    """Add each column's ink over the lowest ground within half a character."""
    for c in range(len(means) - CELL_WIDTH):
        ground = grounds[c]
        for near in range(1, CELL_WIDTH + 1):
            ground = min(ground, grounds[c + near])
        profile[c] += min(means[c + CELL_WIDTH // 2] - ground, np.float32(ceiling))


@step
def _ink_profile(surveys: Floats3, offset: float, slope: float, lean: float, search: Search) -> Floats:
    """The ink in each column, over all rows. A row lies `lean` columns aside for each cell pixel down."""
    length = surveys.shape[1]
    means, grounds = floats(length), floats(length)
    profile = floats(3 * length)
    for row, down in enumerate(search.row_offsets):
        _band_levels(surveys[row], offset, slope, means, grounds)
        start = min(max(length + CELL_WIDTH // 2 - round(lean * down), 0), 2 * length)
        _add_ink(means, grounds, _CEILING * search.stroke_contrast, profile[start:])
    return profile[length : 2 * length]


@loop
def _stretched(place: float, half: float, zoom: float, bend: float) -> float:
    """How far zoom and perspective move the column at `place` from the row's middle."""
    return zoom * place + bend * (place * place / (half * half) - 1 / 3)


@loop
def _slide(
    profile: Floats, taught: Floats, max_zoom: float, matches: Floats2, totals: Floats
) -> tuple[int, float, float, float]:
    """The shift, zoom and bend that best lay the taught profile on this one, and their correlation."""
    half, slack = len(taught) / 2, matches.shape[1] // 2
    for piece in range(len(matches)):
        seen, wanted = profile[piece * _PIECE :], taught[piece * _PIECE :]
        for shift in range(matches.shape[1]):
            total = ZERO
            for c in range(_PIECE):
                total += seen[shift + c] * wanted[c]
            matches[piece, shift] = total

    best, best_shift, best_zoom, best_bend = ZERO, 0, 0.0, 0.0
    zooms, bends = int(max_zoom * half / 2) + 1, int(_MAX_BEND * half)
    for zoom_step in range(-zooms, zooms + 1):
        for bend_step in range(-bends, bends + 1):
            zoom, bend = max_zoom * zoom_step / zooms, 2.0 * bend_step
            totals[:] = 0
            for piece in range(len(matches)):
                start = slack - _MAX_SHIFT + 0.5 + _stretched((piece + 0.5) * _PIECE - half, half, zoom, bend)
                add_scaled(totals, matches[piece, int(start) :], 1.0, len(totals))
            top = highest(totals)
            if top > best:
                best_shift = place_of(top, totals) - _MAX_SHIFT
                best, best_zoom, best_bend = top, zoom, bend

    seen, total = profile[slack + best_shift :], ZERO
    for c in range(len(taught)):
        total += seen[c]
    variation = (dot(seen, seen, len(taught)) - total * total / len(taught)) * dot(
        taught, taught, len(taught)
    )
    return best_shift, best_zoom, best_bend, best / math.sqrt(max(variation, 1.0))


@compiled
def register(
    frame: Frame, x: float, y: float, tilt: float, search: Search, layout: Layout, poses: Floats2
) -> float:
    """Fill in the poses near a line from `find_lines`, to about a cell pixel. Returns its likeness to the number."""
    half = len(search.profile) / 2
    slack = (_MAX_SHIFT + int((search.max_zoom + 2 * _MAX_BEND) * half) + 9) // 8 * 8
    surveys = _survey(frame, x, y, tilt, search, len(search.profile) + 2 * slack)
    offset, slope = _follow_text(surveys, len(search.profile) - 2 * SURROUND)
    ax, ay, dx, dy = _turned(search.axes, tilt)
    aspect = math.hypot(dx, dy) / math.hypot(ax, ay)
    turn = _ROW_STEP * slope * aspect
    profile = _ink_profile(surveys, offset, slope, -turn * aspect, search)
    matches = np.empty((len(search.profile) // _PIECE, 2 * slack), np.float32)
    totals = np.empty(2 * _MAX_SHIFT, np.float32)
    shift, zoom, bend, likeness = _slide(profile, search.profile, search.max_zoom, matches, totals)

    x, y = x + _ROW_STEP * offset * dx, y + _ROW_STEP * offset * dy
    ax, ay, dx, dy = _turned(search.axes, tilt + math.atan(turn))
    scale = 1 + zoom
    # The zoom of a short row is too rough a measure to set its distance from the next.
    row_scale = 1 + zoom * min(half / (12 * CELL_WIDTH), 1.0)
    for i in range(len(poses)):
        along, down = layout.centres[i, 0], row_scale * layout.centres[i, 1]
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
    return likeness
