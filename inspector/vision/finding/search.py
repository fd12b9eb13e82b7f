"""The coarse search: where in the frame are blocks of text of the number's size?"""

import math

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop, step
from inspector.vision.finding.strokes import map_strokes
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import FLOATS, SHORTS, load, reals, store
from inspector.vision.kernels.maths import place_of, whole
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT, Search

Scores = NDArray[np.int16]

_MOST_LINES = 9  # enough for two cards with bar codes; two more for each further row, which also matches
_LINES_PER_HEIGHT = 3
_RIVAL_SHARE = 0.3  # of the best line's score, below which a line is not offered
_END_BLOCKS = 1  # beyond each end of the text, where strokes count against it
_WEAK_END_WEIGHT, _BEYOND_WEIGHT = 4, 4  # against 1 for the strokes all along it
_FLANK_WEIGHT = 0.7  # of strokes just above and below a row, which count against it
_TOP_SCORE, _TURN_BITS = 30_000, 31


@step
def _band_filter(row_offsets: Floats, lines_per_px: float) -> Floats:
    """Weights across the text, centred on the anchor row: for strokes in a row, against those beside."""
    half_band = INK_HEIGHT * abs(lines_per_px) / 2
    half = int(max(-row_offsets[0], row_offsets[-1]) * abs(lines_per_px) + 2 * half_band + 1)
    weights = np.zeros(2 * half + 1, np.float32)
    for i in range(len(weights)):
        distance = 1e9
        for offset in row_offsets:
            distance = min(distance, abs(i - half - offset * lines_per_px))
        inside = min(max(half_band + 0.5 - distance, 0.0), 1.0)
        near = min(max(2 * half_band + 0.5 - distance, 0.0), 1.0)
        weights[i] = inside - _FLANK_WEIGHT * (near - inside)
    return weights


@loop
def _filter_across(strokes: Floats2, weights: Floats, scale: float, padded: Floats2, bands: Scores) -> None:
    """Put the filtered map in the middle of the larger `bands`."""
    blocks, lines = strokes.shape
    first_block, first_line = (len(bands) - blocks) // 2, (bands.shape[1] - lines) // 2
    for i in range(blocks):
        for j in range(0, lines, FLOATS):
            store(padded, (i, j + len(weights) // 2), scale * load(strokes, (i, j)))
    for i in range(blocks):
        for j in range(0, lines, SHORTS):
            first, second = reals(0), reals(0)
            for tap, weight in enumerate(weights):
                first += weight * load(padded, (i, j + tap))
                second += weight * load(padded, (i, j + tap + FLOATS))
            store(bands, (first_block + i, first_line + j), first)
            store(bands, (first_block + i, first_line + j + FLOATS), second)


@loop
def _sum_along(bands: Scores, slope: float, running: Scores) -> None:
    """Running sums along every line of this slope, numbered by where they cross the map's middle."""
    width = running.shape[1]
    for i in range(len(bands)):
        start = int((bands.shape[1] - width) // 2 + (i + 0.5 - len(bands) / 2) * slope + 0.5)
        for j in range(0, width, SHORTS):
            store(running, (i + 1, j), load(running, (i, j)) + load(bands, (i, start + j)))


@loop
def _score_lines(running: Scores, slope: float, turn: int, length: int, scores: Scores) -> None:
    """Score every stretch of `length` blocks. Each place keeps its best, with the turn in the low bits."""
    lines, middle = scores.shape[1], (len(running) - 1) / 2
    end = max(length // 4, 2) if length > 2 else 1
    for i in range(len(scores)):
        left, right = i + _END_BLOCKS, i + _END_BLOCKS + length
        start = int((running.shape[1] - lines) // 2 - (left + length / 2 - middle) * slope + 0.5)
        for j in range(0, lines, SHORTS):
            at = start + j
            first, last = load(running, (left, at)), load(running, (right, at))
            # Shorter text leaves one end weak, and longer text runs on beyond one.
            weaker_end = min(load(running, (left + end, at)) - first, last - load(running, (right - end, at)))
            before, after = first - load(running, (i, at)), load(running, (right + _END_BLOCKS, at)) - last
            beyond = max(before, 0) + max(after, 0)
            score = last - first + _WEAK_END_WEIGHT * weaker_end - _BEYOND_WEIGHT * beyond
            store(scores, (i, j), max(load(scores, (i, j)), score & ~_TURN_BITS | turn))


@loop
def _take_peak(scores: Scores, length: int) -> tuple[int, int, np.int64]:
    """The best place left, which is then cleared together with the same text seen a little aside."""
    i, top = 0, np.int16(0)
    for block in range(len(scores)):
        best = load(scores, block)
        for j in range(SHORTS, scores.shape[1], SHORTS):
            best = max(best, load(scores, (block, j)))
        i, top = (block, max(best)) if max(best) > top else (i, top)
    j = place_of(top, scores[i])
    for block in range(max(i - length // 2, 0), min(i + length // 2 + 1, len(scores))):
        scores[block, max(j - _LINES_PER_HEIGHT, 0) : j + _LINES_PER_HEIGHT + 1] = 0
    return i, j, np.int64(top)


@compiled
def find_lines(frame: Frame, search: Search) -> Floats2:
    """Likely places, best first: the anchor row's middle x and y, its tilt, and a score up to 1."""
    main = 0 if abs(search.axes[0]) >= abs(search.axes[1]) else 1
    along, drift, down = search.axes[main], search.axes[1 - main], search.axes[3 - main]
    pitch_px, length_px = CELL_WIDTH * abs(along), (search.text_end - search.text_start) * abs(along)
    block = 8 * max(round(min(2 * pitch_px, length_px / 8) / 8), 1)
    spacing = max(round(INK_HEIGHT * abs(down) / _LINES_PER_HEIGHT), 1)
    strokes = map_strokes(frame, search, main, block, spacing)
    length = int(length_px / block) + 1
    overhang = _END_BLOCKS + 1 + int(length * search.max_zoom)
    blocks, lines = len(strokes) + 2 * overhang, strokes.shape[1]
    found = np.zeros((_MOST_LINES + 2 * (len(search.row_offsets) - 1), 4), np.float32)
    if blocks < length + 2 * _END_BLOCKS:
        return found[:0]
    usual_slope, slope_range = drift / along * block / spacing, math.tan(search.max_tilt) * block / spacing
    slack = whole(int((abs(usual_slope) + slope_range) * blocks / 2) + 2, SHORTS // 2)
    weights = _band_filter(search.row_offsets, down / spacing)
    # Sixteen-bit sums keep the search within the fastest cache. They may wrap; their differences do not.
    scale = _TOP_SCORE / (np.maximum(weights, 0).sum() * (3 * length + 2 * _BEYOND_WEIGHT))
    bands = np.zeros((blocks, lines + 4 * slack), np.int16)
    _filter_across(strokes, weights, scale, np.zeros((len(strokes), lines + len(weights)), np.float32), bands)
    running = np.zeros((blocks + 1, lines + 2 * slack), np.int16)
    scores = np.zeros((blocks + 1 - length - 2 * _END_BLOCKS, lines), np.int16)
    # One turn moves the text's ends by two lines.
    turns = min(max(int(slope_range * length / 4) + 1, len(search.row_offsets)), _TURN_BITS // 2)
    for turn in range(2 * turns + 1):
        slope = usual_slope + slope_range * (turn / turns - 1)
        _sum_along(bands, slope, running)
        _score_lines(running, slope, turn, length, scores)

    best = np.int64(0)
    for count in range(len(found)):
        i, j, peak = _take_peak(scores, length)
        score, best_turn = peak & ~_TURN_BITS, peak & _TURN_BITS
        best = max(best, score)
        if score <= _RIVAL_SHARE * best:
            return found[:count]
        slope = (usual_slope + slope_range * (best_turn / turns - 1)) * spacing / block
        to_row = -(search.text_start + search.text_end) / 2 * along
        found[count, main] = (i + _END_BLOCKS + length / 2 - overhang) * block + to_row
        found[count, 1 - main] = j * spacing + slope * to_row
        found[count, 2] = (math.atan(slope) - math.atan(drift / along)) * (1 - 2 * main)
        found[count, 3] = score / best
    return found
