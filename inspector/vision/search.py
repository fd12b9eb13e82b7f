"""The coarse search: where in the frame are lines of text of the number's size?

Strokes are counted in blocks, on a few scan lines for each character height, so the work follows the size of
the print and not that of the frame. The map's first axis is the frame axis nearest to the text's direction.
"""

import math

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop, step
from inspector.vision.compiled import compiled
from inspector.vision.maths import ZERO, add_scaled, highest, place_of
from inspector.vision.model import CELL_WIDTH, INK_HEIGHT, Floats, Floats2, Frame, Search

Pixels = NDArray[np.uint8]

MAX_LINES = 5
_LANES = 16
_LINES_PER_HEIGHT = 3
_NOISE, _FULL = 0.12, 0.5  # shares of the usual contrast: a stroke counts from the first up to the second
_RIVAL_SHARE = 0.3  # of the best line's score, below which a line is not offered
_END_BLOCKS = 1  # beyond each end of the text, where strokes count against it
_END_WEIGHT = np.float32(2.5)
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
def _sum_eights(words: NDArray[np.uint64], sums: NDArray[np.uint16]) -> None:
    for i in range(len(words)):
        pairs = (words[i] & _ALTERNATE_BYTES) + ((words[i] >> np.uint64(8)) & _ALTERNATE_BYTES)
        sums[i] = (pairs * _SUM_OF_QUARTERS) >> np.uint64(48)


@loop
def _add_every(totals: Floats, values: NDArray[np.uint16], stride: int, count: int) -> None:
    for i in range(count):
        totals[i] += values[np.uint64(i * stride)]


@step
def _map_level_text(frame: Frame, search: Search, reach: int, block: int, spacing: int) -> Floats2:
    (height, width), pixels = frame.shape, frame.reshape(-1)
    blocks, lines, parts = max(width // block, 1), -(-height // spacing), block // 8
    words = np.zeros((lines, _whole(blocks * block, 128) // 8), np.uint64)
    marks = words.view(np.uint8)
    for line in range(lines):
        start = max(line * spacing * width - reach, 0)
        _mark_strokes(pixels[start:], reach, search.polarity, search.stroke_contrast, marks[line])
    sums, strokes = np.empty(words.size, np.uint16), np.zeros((blocks, _whole(lines, _LANES)), np.float32)
    _sum_eights(words.reshape(-1), sums)
    for part in range(blocks * parts):
        _add_every(strokes[part // parts], sums[part:], words.shape[1], lines)
    return strokes


@step
def _map_upright_text(frame: Frame, search: Search, reach: int, block: int, spacing: int) -> Floats2:
    (height, width), pixels = frame.shape, frame.reshape(-1)
    lines = -(-width // spacing)
    strokes = np.zeros((-(-height // block), _whole(lines, _LANES)), np.float32)
    marks, sums = np.zeros(_whole(width, 128), np.uint8), np.empty(_whole(width, 128), np.uint16)
    for i in range(len(strokes)):
        sums[:] = 0
        for y in range(max(i * block, reach), min((i + 1) * block, height - reach), max(2 * reach // 3, 1)):
            _mark_strokes(
                pixels[(y - reach) * width :], reach * width, search.polarity, search.stroke_contrast, marks
            )
            for x in range(len(sums)):
                sums[x] += marks[x]
        _add_every(strokes[i], sums, spacing, lines)
    return strokes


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
def _filter_across(strokes: Floats2, weights: Floats, bands: Floats2) -> None:
    """Add the filtered map to the middle of the larger `bands`."""
    blocks, lines = strokes.shape
    first_block, first_line = (len(bands) - blocks) // 2, (bands.shape[1] - lines) // 2 + len(weights) // 2
    for tap in range(len(weights)):
        if weights[tap] != 0:
            for i in range(blocks):
                add_scaled(bands[first_block + i, first_line - tap :], strokes[i], weights[tap], lines)


@loop
def _sum_along(bands: Floats2, slope: float, running: Floats2) -> None:
    """Running sums along every line of this slope, numbered by where they cross the map's middle."""
    width = running.shape[1]
    for i in range(len(bands)):
        start = int((bands.shape[1] - width) // 2 + (i + 0.5 - len(bands) / 2) * slope + 0.5)
        last, band, total = running[i], bands[i, start:], running[i + 1]
        for j in range(width):
            total[j] = last[j] + band[j]


@loop
def _score_lines(running: Floats2, slope: float, length: int, scores: Floats2, slopes: Floats2) -> None:
    """Score every stretch of `length` blocks on those lines, and keep each place's best."""
    lines, middle = scores.shape[1], (len(running) - 1) / 2
    for i in range(len(scores)):
        start = int((running.shape[1] - lines) // 2 - (i + _END_BLOCKS + length / 2 - middle) * slope + 0.5)
        before, first = running[i, start:], running[i + _END_BLOCKS, start:]
        last, after = running[i + _END_BLOCKS + length, start:], running[i + 2 * _END_BLOCKS + length, start:]
        best, best_slope = scores[i], slopes[i]
        for j in range(lines):
            beyond = max(first[j] - before[j], ZERO) + max(after[j] - last[j], ZERO)
            score = last[j] - first[j] - _END_WEIGHT * beyond
            best_slope[j] = np.float32(slope) if score > best[j] else best_slope[j]
            best[j] = max(score, best[j])


@loop
def _take_peak(scores: Floats2, length: int) -> tuple[int, int, float]:
    """The best place left, which is then cleared together with the same text seen a little aside."""
    i, j = divmod(place_of(highest(scores.reshape(-1)), scores.reshape(-1)), scores.shape[1])
    score = scores[i, j]
    near = _LINES_PER_HEIGHT
    scores[max(i - length // 2, 0) : i + length // 2 + 1, max(j - near, 0) : j + near + 1] = 0
    return i, j, float(score)


@compiled
def find_lines(frame: Frame, search: Search) -> Floats2:
    """Likely places, best first, as rows of the anchor row's middle x and y, its tilt, and a score up to 1."""
    main = 0 if abs(search.axes[0]) >= abs(search.axes[1]) else 1
    along, drift, down = search.axes[main], search.axes[1 - main], search.axes[3 - main]
    pitch_px, length_px = CELL_WIDTH * abs(along), (search.text_end - search.text_start) * abs(along)
    reach = max(round(pitch_px / 4), 2)
    block = 8 * max(round(min(2 * pitch_px, length_px / 8) / 8), 1)
    spacing = max(round(INK_HEIGHT * abs(down) / _LINES_PER_HEIGHT), 1)
    if main == 0:
        strokes = _map_level_text(frame, search, reach, block, spacing)
    else:
        strokes = _map_upright_text(frame, search, reach, block, spacing)

    length = int(length_px / block) + 1
    overhang = _END_BLOCKS + 1 + int(length * search.max_zoom)
    blocks, lines = len(strokes) + 2 * overhang, strokes.shape[1]
    found = np.zeros((MAX_LINES, 4), np.float32)
    if blocks < length + 2 * _END_BLOCKS:
        return found[:0]
    usual_slope, slope_range = drift / along * block / spacing, math.tan(search.max_tilt) * block / spacing
    slack = _whole(int((abs(usual_slope) + slope_range) * blocks / 2) + 2, _LANES // 2)
    weights = _band_filter(search.row_offsets, down / spacing)
    bands = np.zeros((blocks, lines + 4 * slack + 2 * len(weights)), np.float32)
    _filter_across(strokes, weights, bands)
    running = np.zeros((blocks + 1, lines + 2 * slack), np.float32)
    scores = np.zeros((blocks + 1 - length - 2 * _END_BLOCKS, lines), np.float32)
    slopes = np.zeros(scores.shape, np.float32)
    turns = max(
        int(slope_range * length / 4) + 1, len(search.row_offsets)
    )  # one turn moves the text's ends by two lines
    for turn in range(-turns, turns + 1):
        slope = usual_slope + slope_range * turn / turns
        _sum_along(bands, slope, running)
        _score_lines(running, slope, length, scores, slopes)

    best = 0.0
    for count in range(MAX_LINES):
        i, j, score = _take_peak(scores, length)
        best = max(best, score)
        if score <= _RIVAL_SHARE * best:
            return found[:count]
        slope = slopes[i, j] * spacing / block
        to_row = -(search.text_start + search.text_end) / 2 * along
        found[count, main] = (i + _END_BLOCKS + length / 2 - overhang) * block + to_row
        found[count, 1 - main] = j * spacing + slope * to_row
        found[count, 2] = (math.atan(slope) - math.atan(drift / along)) * (1 - 2 * main)
        found[count, 3] = score / best
    return found
