"""Laying the layout over a block of text: first its height and tilt, then its start and scale."""

import math

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.pose import Pose, lay_out, moved, sloped
from inspector.vision.finding.sampler import sample
from inspector.vision.kernels.arrays import Floats, Floats2, Ints
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import FLOATS, Lanes, load, reals, store
from inspector.vision.kernels.maths import TINY, dot, fit_curve, floats, place_of, whole
from inspector.vision.print_model import CELL_WIDTH, STRIP_HEIGHT, SURROUND, Layout, Search

ROW_STEP = 1.5  # cell pixels between a survey's rows
_SURVEY_COLUMNS = 120  # in all; they are spaced by the first of these steps that keeps to it
_COLUMN_STEPS = (1.1, 1.7, 2.3, 2.9)  # cell pixels, out of step with the pitch
BAND = 6  # rows of a survey that the text fills
_TRACES = (-3.6, -1.2, 1.2, 3.6)  # cell pixels below a row's middle
NEAR = 3 * CELL_WIDTH  # how far along the coarse search is off, unless other marks in the row draw it aside
_PIECE = 2 * CELL_WIDTH  # columns of the profile that move as one when it is stretched
_SHOWS_TILT = 3.5 * CELL_WIDTH  # the edges of a shorter row show only its characters' shapes
_MAX_BEND = 0.012  # perspective moves a row's ends against its middle by this share of its length
CEILING = 0.6  # of the usual contrast: a card's edge must not outweigh the print


@loop
def column_step(search: Search) -> float:
    """Between a survey's columns, in cell pixels."""
    length = len(search.row_offsets) * (len(search.profile) - 2 * SURROUND)
    for spacing in _COLUMN_STEPS:
        if length / spacing <= _SURVEY_COLUMNS:
            break
    return spacing


@step
def survey(frame: Frame, line: Pose, search: Search, count: int, spacing: float) -> Floats2:
    """`count` widely spaced columns across each row in turn, taller than a strip's."""
    columns = np.empty((1, len(search.row_offsets) * count, 4), np.float32)
    for row, down in enumerate(search.row_offsets):
        for c in range(count):
            pose, column = moved(line, spacing * (c - (count - 1) / 2), down), columns[0, row * count + c]
            column[0], column[1] = pose.x, pose.y
            column[2], column[3] = ROW_STEP * line.down_x, ROW_STEP * line.down_y
    return sample(frame, columns, 1.0, math.hypot(line.down_x, line.down_y))


@loop
def _edges(columns: Floats2, start: int, end: int) -> Lanes:
    edges = reals(0)
    for c in range(start, end):
        edges += abs(load(columns, c + 1) - load(columns, c))
    return edges


@loop
def _band_offset(edges: Floats, bands: Floats) -> tuple[float, float]:
    """How far below a survey's middle these edges lie, and how strongly."""
    for top in range(1, STRIP_HEIGHT - BAND):
        bands[top] = -edges[top - 1] - edges[top + BAND]
        for row in range(BAND):
            bands[top] += edges[top + row]
    best = 2
    for top in range(3, STRIP_HEIGHT - BAND - 1):
        best = top if bands[top] > bands[best] else best
    above, peak, below = bands[best - 1], bands[best], bands[best + 1]
    between = (below - above) / max(2 * (2 * peak - above - below), abs(below - above), TINY)
    return best + between - (STRIP_HEIGHT - BAND) / 2, max(float(peak), 1.0)


@step
def follow_text(frame: Frame, line: Pose, search: Search) -> Pose:
    """The line, corrected to run through the text."""
    length, spacing = len(search.profile) - 2 * SURROUND, column_step(search)
    parts, steps = min(max(length // (3 * CELL_WIDTH), 3), 8), int(length / spacing)
    columns = survey(frame, line, search, steps + 1, spacing)
    places, offsets, weights = floats(parts), floats(parts), floats(parts)
    edges, bands = floats(STRIP_HEIGHT), floats(STRIP_HEIGHT)
    for part in range(parts):
        total = reals(0)
        for first in range(0, len(columns), steps + 1):
            total += _edges(columns, first + part * steps // parts, first + (part + 1) * steps // parts)
        store(edges, 0, total)
        places[part] = (2 * part + 1) / parts - 1
        offsets[part], weights[part] = _band_offset(edges, bands)
    offset, rise, _ = fit_curve(places, offsets, weights, int(length > _SHOWS_TILT), 0.4)
    return sloped(moved(line, 0.0, ROW_STEP * offset), ROW_STEP * rise / (length / 2))


@loop
def _add_ink(traces: Floats2, ceiling: float, backgrounds: Floats, profile: Floats) -> None:
    """Add each column's mean ink, over the lowest background within half a character."""
    for c in range(traces.shape[1]):
        backgrounds[c] = min(traces[0, c], traces[1, c], traces[2, c], traces[3, c])
    for c in range(len(profile)):
        background, at = backgrounds[c], c + CELL_WIDTH // 2
        for near in range(1, CELL_WIDTH + 1):
            background = min(background, backgrounds[c + near])
        mean = (traces[0, at] + traces[1, at] + traces[2, at] + traces[3, at]) / np.float32(4)
        profile[c] += min(mean - background, np.float32(ceiling))


@step
def _ink_profile(frame: Frame, line: Pose, search: Search, length: int) -> Floats:
    """The ink in `length` columns, over all rows, from four traces along each."""
    runs = (length + CELL_WIDTH) // STRIP_HEIGHT + 1  # a trace is cut as a strip's columns laid end to end
    first = (STRIP_HEIGHT - CELL_WIDTH - length) / 2
    columns = np.empty((1, len(_TRACES) * runs, 4), np.float32)
    profile, backgrounds = floats(length), floats(runs * STRIP_HEIGHT)
    for row_offset in search.row_offsets:
        for trace, down in enumerate(_TRACES):
            for run in range(runs):
                pose = moved(line, first + run * STRIP_HEIGHT, row_offset + down)
                column = columns[0, trace * runs + run]
                column[0], column[1], column[2], column[3] = pose.x, pose.y, line.along_x, line.along_y
        traces = sample(frame, columns, search.polarity, math.hypot(line.down_x, line.down_y))
        _add_ink(traces.reshape(len(_TRACES), -1), CEILING * search.stroke_contrast, backgrounds, profile)
    return profile


@loop
def _stretched(place: float, half: float, zoom: float, bend: float) -> float:
    """How far zoom and perspective move the column at `place` from the row's middle."""
    return zoom * place + bend * (place * place / (half * half) - 1 / 3)


@loop
def _match_pieces(profile: Floats, taught: Floats, matches: Floats2) -> None:
    """Each piece of the taught profile times this one, at every shift."""
    for piece in range(len(matches)):
        for shift in range(0, matches.shape[1], FLOATS):
            total, seen, wanted = reals(0), profile[piece * _PIECE + shift :], taught[piece * _PIECE :]
            for c in range(_PIECE):
                total += wanted[c] * load(seen, c)
            store(matches, (piece, shift), total)


@loop
def _sum_pieces(matches: Floats2, starts: Ints, totals: Floats) -> float:
    """The match of the whole at every shift, when each piece has its own start, and the best of those."""
    top = reals(0)
    for shift in range(0, len(totals), FLOATS):
        total = reals(0)
        for piece, start in enumerate(starts):
            total += load(matches, (piece, start + shift))
        store(totals, shift, total)
        top = max(top, total)
    return float(max(top))


@step
def _slide(matches: Floats2, half: float, max_zoom: float, reach: int) -> tuple[int, float, float, float]:
    """The shift, zoom and bend that best lay the taught profile on this one, and their match."""
    best, best_shift, best_zoom, best_bend = 0.0, 0, 0.0, 0.0
    starts, totals = np.empty(len(matches), np.int64), floats(2 * reach)
    unmoved = matches.shape[1] // 2 - reach + 0.5
    zooms, bends = int(max_zoom * half / 2) + 1, int(_MAX_BEND * half)
    for trial in range(2 * (zooms + bends) + 1):  # every zoom, and then the bends at the best one
        zoom, bend = max_zoom * (trial / zooms - 1), 0.0
        if trial > 2 * zooms:
            zoom, bend = best_zoom, 2.0 * ((trial - 2 * zooms + 1) // 2) * (1 - trial % 2 * 2)
        for piece in range(len(starts)):
            starts[piece] = unmoved + _stretched((piece + 0.5) * _PIECE - half, half, zoom, bend)
        top = _sum_pieces(matches, starts, totals)
        if top > best:
            best_shift = place_of(np.float32(top), totals) - reach
            best, best_zoom, best_bend = top, zoom, bend
    return best_shift, best_zoom, best_bend, best


@loop
def _correlation(match: float, seen: Floats, taught: Floats) -> float:
    """Of two profiles with this match, over the pieces that it was taken from."""
    size, seen_sums, taught_sums = len(taught) // _PIECE * _PIECE, reals(0), reals(0)
    for c in range(0, size, FLOATS):
        seen_sums, taught_sums = seen_sums + load(seen, c), taught_sums + load(taught, c)
    seen_mean, taught_mean = sum(seen_sums) / size, sum(taught_sums) / size
    seen_variance = dot(seen, seen, size) / size - seen_mean * seen_mean
    taught_variance = dot(taught, taught, size) / size - taught_mean * taught_mean
    return float(match / size - seen_mean * taught_mean) / math.sqrt(
        max(float(seen_variance * taught_variance), 1e-3)
    )


@compiled
def register(frame: Frame, line: Pose, search: Search, layout: Layout, reach: int) -> tuple[Floats2, float]:
    """The poses near a line from `find_lines`, to about a cell pixel, and its likeness to the taught profile.

    It looks `reach` columns either way along the line.
    """
    half = len(search.profile) / 2
    reach = whole(reach, FLOATS // 2)
    slack = whole(reach + int((search.max_zoom + 2 * _MAX_BEND) * half) + 2, FLOATS // 2)
    line = follow_text(frame, line, search)
    profile = _ink_profile(frame, line, search, len(search.profile) + 2 * slack)
    matches = np.empty((len(search.profile) // _PIECE, 2 * slack), np.float32)
    _match_pieces(profile, search.profile, matches)
    shift, zoom, bend, match = _slide(matches, half, search.max_zoom, reach)

    # The zoom of a short row is too rough a measure to set its distance from the next.
    row_scale, centres = 1 + zoom * min(half / (12 * CELL_WIDTH), 1.0), layout.centres.copy()
    for centre in centres:
        centre[0] += shift + _stretched(centre[0], half, zoom, bend)
        centre[1] *= row_scale
    return lay_out(line, centres, 1 + zoom), _correlation(match, profile[slack + shift :], search.profile)
