"""The coarse search: where in the frame are lines of text of the number's size?

Strokes are counted in blocks, on a few scan lines for each character height, so the work follows the size of
the print and not that of the frame. The map's first axis is the frame axis nearest to the text's direction.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop, step
from inspector.vision.compiled import compiled
from inspector.vision.maths import add_scaled, floats, place_of
from inspector.vision.model import CELL_WIDTH, INK_HEIGHT, Floats, Floats2, Frame, Search

Pixels = NDArray[np.uint8]
Counts = NDArray[np.int32]
Scores = NDArray[np.int16]

MAX_LINES = 5
_LANES = 32
_LINES_PER_HEIGHT, _REACHES_PER_PITCH = 3, 3.2
_HALF_FULL = 0.1  # share of a block in full strokes at which it counts half
_NOISE, _FULL = 0.12, 0.5  # shares of the usual contrast: a stroke counts from the first up to the second
_RIVAL_SHARE = 0.3  # of the best line's score, below which a line is not offered
_END_BLOCKS = 1  # beyond each end of the text, where strokes count against it
_WEAK_END_WEIGHT, _BEYOND_WEIGHT = 4, 4
_TOP_SCORE, _TURN_BITS = 30_000, 31
_ALTERNATE_BYTES = np.uint64(0x00FF00FF00FF00FF)
_SUM_OF_QUARTERS = np.uint64(0x0001000100010001)


@loop
def _whole(count: int, unit: int) -> int:
    """Rounded up to whole vectors: a loop's remainder goes one value at a time, and can cost more than the rest."""
    return -(-count // unit) * unit


@loop
def _mark_strokes(pixels: Pixels, reach: int, polarity: float, contrast: float, marks: Pixels) -> None:
    """How much each pixel stands out from those `reach` before and after it. A card's edge differs from only one."""
    flip = np.uint8(255 if polarity < 0 else 0)
    noise = np.uint8(_NOISE * contrast)
    full = np.uint8(max(_FULL * contrast, noise + 1))
    here, after = pixels[reach:], pixels[2 * reach :]
    for i in range(min(len(marks), len(after))):
        ink = np.uint8(here[i] ^ flip)
        ground = max(np.uint8(pixels[i] ^ flip), np.uint8(after[i] ^ flip))
        marks[i] = min(max(np.uint8(ink - min(ink, ground)), noise), full) - noise


@loop
def _sum_eights(words: NDArray[np.uint64], sums: Counts) -> None:
    for i in range(len(words)):
        pairs = (words[i] & _ALTERNATE_BYTES) + ((words[i] >> np.uint64(8)) & _ALTERNATE_BYTES)
        sums[i] = (pairs * _SUM_OF_QUARTERS) >> np.uint64(48)


@loop
def _take_every(values: Counts, stride: int, count: int, taken: Floats) -> None:
    for i in range(count):
        taken[i] = values[np.uint64(i * stride)]


@loop
def _accumulate(totals: Counts, values: NDArray[Any]) -> None:
    for i in range(min(len(totals), len(values))):
        totals[i] += values[i]


@step
def _map_level_text(frame: Frame, search: Search, reach: int, block: int, spacing: int) -> Floats2:
    (height, width), pixels = frame.shape, frame.reshape(-1)
    blocks, lines, parts = max(width // block, 1), -(-height // spacing), block // 8
    words = np.zeros(_whole(blocks * block, 128) // 8, np.uint64)
    marks, eights = words.view(np.uint8), np.empty((lines, len(words)), np.int32)
    for line in range(lines):
        start = max(line * spacing * width - reach, 0)
        _mark_strokes(pixels[start:], reach, search.polarity, search.stroke_contrast, marks)
        _sum_eights(words, eights[line])
    sums, strokes = np.zeros(eights.size, np.int32), np.zeros((blocks, _whole(lines, _LANES)), np.float32)
    for part in range(parts):
        _accumulate(sums, eights.reshape(-1)[part:])
    for i in range(blocks):
        _take_every(sums[i * parts :], len(words), lines, strokes[i])
    return strokes


@step
def _map_upright_text(frame: Frame, search: Search, reach: int, block: int, spacing: int) -> Floats2:
    (height, width), pixels = frame.shape, frame.reshape(-1)
    lines = -(-width // spacing)
    strokes = np.zeros((-(-height // block), _whole(lines, _LANES)), np.float32)
    marks, sums = np.zeros(_whole(width, 128), np.uint8), np.empty(_whole(width, 128), np.int32)
    for i in range(len(strokes)):
        sums[:] = 0
        for y in range(max(i * block, reach), min((i + 1) * block, height - reach), max(2 * reach // 3, 1)):
            _mark_strokes(
                pixels[(y - reach) * width :], reach * width, search.polarity, search.stroke_contrast, marks
            )
            _accumulate(sums, marks)
        _take_every(sums, spacing, lines, strokes[i])
    return strokes


@loop
def _saturate(strokes: Floats, half_full: float) -> None:
    """Bring the counts into 0..1, so that bold lettering does not outweigh a number that is out of focus."""
    for i in range(len(strokes)):
        strokes[i] /= strokes[i] + np.float32(half_full)


@step
def _band_filter(row_offsets: Floats, lines_per_px: float) -> Floats:
    """Weights across the text, centred on the anchor row: for strokes in each row, against those beside it."""
    half_band = INK_HEIGHT * abs(lines_per_px) / 2
    half = int(max(-row_offsets[0], row_offsets[-1]) * abs(lines_per_px) + 2 * half_band + 1)
    weights = np.zeros(2 * half + 1, np.float32)
    for i in range(len(weights)):
        distance = 1e9
        for offset in row_offsets:
            distance = min(distance, abs(i - half - offset * lines_per_px))
        inside = min(max(half_band + 0.5 - distance, 0.0), 1.0)
        near = min(max(2 * half_band + 0.5 - distance, 0.0), 1.0)
        weights[i] = inside - 0.7 * (near - inside)
    return weights


@loop
def _filter_across(strokes: Floats2, weights: Floats, scale: float, filtered: Floats, bands: Scores) -> None:
    """Put the filtered map in the middle of the larger `bands`."""
    blocks, lines = strokes.shape
    first_block, first_line = (len(bands) - blocks) // 2, (bands.shape[1] - lines) // 2
    for i in range(blocks):
        filtered[:] = 0
        for tap in range(len(weights)):
            add_scaled(filtered[len(weights) - 1 - tap :], strokes[i], scale * weights[tap], lines)
        centred, band = filtered[len(weights) // 2 :], bands[first_block + i, first_line:]
        for j in range(lines):
            band[j] = np.int32(centred[j])


@loop
def _sum_along(bands: Scores, slope: float, running: Scores) -> None:
    """Running sums along every line of this slope, numbered by where they cross the map's middle."""
    width = running.shape[1]
    for i in range(len(bands)):
        start = int((bands.shape[1] - width) // 2 + (i + 0.5 - len(bands) / 2) * slope + 0.5)
        last, band, total = running[i], bands[i, start:], running[i + 1]
        for j in range(width):
            total[j] = last[j] + band[j]


@loop
def _score_lines(running: Scores, slope: float, turn: int, length: int, scores: Scores) -> None:
    """Score every stretch of `length` blocks on those lines. Each place keeps its best, with the turn in its low bits."""
    lines, middle, none, mark = scores.shape[1], (len(running) - 1) / 2, np.int16(0), np.int16(turn)
    end = max(length // 4, 2) if length > 2 else 1
    for i in range(len(scores)):
        start = int((running.shape[1] - lines) // 2 - (i + _END_BLOCKS + length / 2 - middle) * slope + 0.5)
        before, first = running[i, start:], running[i + _END_BLOCKS, start:]
        last, after = running[i + _END_BLOCKS + length, start:], running[i + 2 * _END_BLOCKS + length, start:]
        early, late, best = (
            running[i + _END_BLOCKS + end, start:],
            running[i + _END_BLOCKS + length - end, start:],
            scores[i],
        )
        for j in range(lines):
            # Shorter text leaves one end weak, and longer text runs on beyond one.
            weaker_end = min(np.int16(early[j] - first[j]), np.int16(last[j] - late[j]))
            beyond = max(np.int16(first[j] - before[j]), none) + max(np.int16(after[j] - last[j]), none)
            score = last[j] - first[j] + _WEAK_END_WEIGHT * weaker_end - _BEYOND_WEIGHT * beyond
            best[j] = max(best[j], np.int16(score & ~_TURN_BITS | mark))


@loop
def _take_peak(scores: Scores, length: int) -> tuple[int, int, int]:
    """The best place left, which is then cleared together with the same text seen a little aside."""
    i, top = 0, np.int16(0)
    for block in range(len(scores)):
        best = np.int16(0)
        for j in range(scores.shape[1]):
            best = max(best, scores[block, j])
        i, top = (block, best) if best > top else (i, top)
    j = place_of(top, scores[i])
    for block in range(max(i - length // 2, 0), min(i + length // 2 + 1, len(scores))):
        scores[block, max(j - _LINES_PER_HEIGHT, 0) : j + _LINES_PER_HEIGHT + 1] = 0
    return i, j, np.int64(top)


@compiled
def find_lines(frame: Frame, search: Search) -> Floats2:
    """Likely places, best first, as rows of the anchor row's middle x and y, its tilt, and a score up to 1."""
    main = 0 if abs(search.axes[0]) >= abs(search.axes[1]) else 1
    along, drift, down = search.axes[main], search.axes[1 - main], search.axes[3 - main]
    pitch_px, length_px = CELL_WIDTH * abs(along), (search.text_end - search.text_start) * abs(along)
    reach = max(round(pitch_px / _REACHES_PER_PITCH), 2)
    block = 8 * max(round(min(2 * pitch_px, length_px / 8) / 8), 1)
    spacing = max(round(INK_HEIGHT * abs(down) / _LINES_PER_HEIGHT), 1)
    if main == 0:
        strokes = _map_level_text(frame, search, reach, block, spacing)
    else:
        strokes = _map_upright_text(frame, search, reach, block, spacing)

    samples = block if main == 0 else block / max(2 * reach // 3, 1)
    _saturate(strokes.reshape(-1), _HALF_FULL * samples * (_FULL - _NOISE) * search.stroke_contrast)

    length = int(length_px / block) + 1
    overhang = _END_BLOCKS + 1 + int(length * search.max_zoom)
    blocks, lines = len(strokes) + 2 * overhang, strokes.shape[1]
    found = np.zeros((MAX_LINES, 4), np.float32)
    if blocks < length + 2 * _END_BLOCKS:
        return found[:0]
    usual_slope, slope_range = drift / along * block / spacing, math.tan(search.max_tilt) * block / spacing
    slack = _whole(int((abs(usual_slope) + slope_range) * blocks / 2) + 2, _LANES // 2)
    weights = _band_filter(search.row_offsets, down / spacing)
    # Sixteen-bit sums keep the search within the fastest cache. They may wrap; their differences do not.
    scale = _TOP_SCORE / (np.maximum(weights, 0).sum() * (3 * length + 2 * _BEYOND_WEIGHT))
    bands = np.zeros((blocks, lines + 4 * slack), np.int16)
    _filter_across(strokes, weights, scale, floats(lines + len(weights)), bands)
    running = np.zeros((blocks + 1, lines + 2 * slack), np.int16)
    scores = np.zeros((blocks + 1 - length - 2 * _END_BLOCKS, lines), np.int16)
    # One turn moves the text's ends by two lines.
    turns = min(max(int(slope_range * length / 4) + 1, len(search.row_offsets)), _TURN_BITS // 2)
    for turn in range(2 * turns + 1):
        slope = usual_slope + slope_range * (turn / turns - 1)
        _sum_along(bands, slope, running)
        _score_lines(running, slope, turn, length, scores)

    best = 0
    for count in range(MAX_LINES):
        i, j, peak = _take_peak(scores, length)
        score, turn = peak & ~_TURN_BITS, peak & _TURN_BITS
        best = max(best, score)
        if score <= _RIVAL_SHARE * best:
            return found[:count]
        slope = (usual_slope + slope_range * (turn / turns - 1)) * spacing / block
        to_row = -(search.text_start + search.text_end) / 2 * along
        found[count, main] = (i + _END_BLOCKS + length / 2 - overhang) * block + to_row
        found[count, 1 - main] = j * spacing + slope * to_row
        found[count, 2] = (math.atan(slope) - math.atan(drift / along)) * (1 - 2 * main)
        found[count, 3] = score / best
    return found
