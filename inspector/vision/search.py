"""The coarse search: where in the frame are lines of text of the number's size?

Strokes are counted in blocks, on a few scan lines for each character height, so the work follows the size of
the print and not that of the frame. The map's first axis is the frame axis nearest to the text's direction.
"""

import math

import numpy as np

from inspector.jit import step
from inspector.vision.compiled import compiled
from inspector.vision.maths import ZERO, add_scaled
from inspector.vision.model import CELL_WIDTH, INK_HEIGHT, Floats, Floats2, Frame, Search

MAX_LINES = 4
_LINES_PER_HEIGHT = 3
_NOISE, _FULL = 0.12, 0.5  # shares of the usual contrast: a stroke counts from the first up to the second
_RIVAL_SHARE = 0.4  # of the best line's score, below which a line is not offered
_END_BLOCKS = 1  # beyond each end of the text, where strokes count against it
_ALTERNATE_BYTES = np.uint64(0x00FF00FF00FF00FF)
_SUM_OF_QUARTERS = np.uint64(0x0001000100010001)


@step
def _mark_strokes(before: Frame, here: Frame, after: Frame, search: Search, marks: Frame) -> None:
    """How much each pixel stands out from both its neighbours. A card's edge differs from only one."""
    flip = np.uint8(255 if search.polarity < 0 else 0)
    noise = np.uint8(_NOISE * search.stroke_contrast)
    full = np.uint8(max(_FULL * search.stroke_contrast, noise + 1))
    for i in range(len(after)):
        ink = np.uint8(here[i] ^ flip)
        ground = max(np.uint8(before[i] ^ flip), np.uint8(after[i] ^ flip))
        marks[i] = min(max(np.uint8(ink - min(ink, ground)), noise), full) - noise


@step
def _map_level_text(frame: Frame, search: Search, reach: int, block: int, spacing: int) -> Floats2:
    height, width = frame.shape
    strokes = np.zeros((-(-width // block), -(-height // spacing)), np.float32)
    words = np.zeros(len(strokes) * block // 8, np.uint64)
    marks, sums = words.view(np.uint8)[reach:], np.empty(len(words), np.float32)
    for line in range(strokes.shape[1]):
        row = frame[line * spacing]
        _mark_strokes(row, row[reach:], row[2 * reach :], search, marks)
        for i in range(len(words)):  # eight marks at a time
            pairs = (words[i] & _ALTERNATE_BYTES) + ((words[i] >> np.uint64(8)) & _ALTERNATE_BYTES)
            sums[i] = np.int32((pairs * _SUM_OF_QUARTERS) >> np.uint64(48))
        for part in range(block // 8):
            for i in range(len(strokes)):
                strokes[i, line] += sums[np.uint64(i * (block // 8) + part)]
    return strokes


@step
def _map_upright_text(frame: Frame, search: Search, reach: int, block: int, spacing: int) -> Floats2:
    height, width = frame.shape
    strokes = np.zeros((-(-height // block), -(-width // spacing)), np.float32)
    marks, sums = np.empty(width, np.uint8), np.empty(width, np.uint16)
    for i in range(len(strokes)):
        sums[:] = 0
        for y in range(max(i * block, reach), min((i + 1) * block, height - reach), max(reach // 2, 1)):
            _mark_strokes(frame[y - reach], frame[y], frame[y + reach], search, marks)
            for x in range(width):
                sums[x] += marks[x]
        for line in range(strokes.shape[1]):
            strokes[i, line] = sums[line * spacing]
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


@step
def _filter_across(strokes: Floats2, weights: Floats, overhang: int, margin: int) -> Floats2:
    """The filtered map, with `overhang` empty blocks at each end and `margin` empty lines on each side."""
    blocks, lines = strokes.shape
    bands = np.zeros((blocks + 2 * overhang, lines + 2 * margin), np.float32)
    for i in range(blocks):
        for tap in range(len(weights)):
            if weights[tap] != 0:
                add_scaled(
                    bands[overhang + i, margin + len(weights) // 2 - tap :], strokes[i], weights[tap], lines
                )
    return bands


@step
def _score_slope(
    bands: Floats2, slope: float, length: int, running: Floats2, scores: Floats2, slopes: Floats2
) -> None:
    """Sum the bands along every line of this slope and length, and keep each place's best."""
    blocks, lines = len(bands), scores.shape[1]
    width = running.shape[1]
    slack = (width - lines) // 2
    for i in range(blocks):
        start = (bands.shape[1] - width) // 2 + round((i + 0.5 - blocks / 2) * slope)
        last, band, total = running[i], bands[i, start:], running[i + 1]
        for j in range(width):
            total[j] = last[j] + band[j]
    for i in range(len(scores)):
        start = slack - round((i + _END_BLOCKS + length / 2 - blocks / 2) * slope)
        before, first = running[i, start:], running[i + _END_BLOCKS, start:]
        last, after = running[i + _END_BLOCKS + length, start:], running[i + 2 * _END_BLOCKS + length, start:]
        best, best_slope = scores[i], slopes[i]
        for j in range(lines):
            inside = last[j] - first[j]
            score = inside - max(first[j] - before[j], ZERO) - max(after[j] - last[j], ZERO)
            best_slope[j] = np.float32(slope) if score > best[j] else best_slope[j]
            best[j] = max(score, best[j])


@step
def _take_peak(scores: Floats2, length: int) -> tuple[int, int, float]:
    """The best place left, which is then cleared together with the same text seen a little aside."""
    order = scores.reshape(-1).view(np.int32)  # scores are not negative, so their bits sort alike
    top = np.int32(0)
    for k in range(len(order)):
        top = max(top, order[k])
    at = 0
    while order[at] != top:
        at += 1
    i, j = divmod(at, scores.shape[1])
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

    length = max(round(length_px / block), 1)
    overhang = _END_BLOCKS + 1 + int(length * search.max_zoom)
    blocks, lines = len(strokes) + 2 * overhang, strokes.shape[1]
    found = np.zeros((MAX_LINES, 4), np.float32)
    if blocks < length + 2 * _END_BLOCKS:
        return found[:0]
    usual_slope, slope_range = drift / along * block / spacing, math.tan(search.max_tilt) * block / spacing
    slack = int((abs(usual_slope) + slope_range) * blocks / 2) + 2
    weights = _band_filter(search.row_offsets, down / spacing)
    bands = _filter_across(strokes, weights, overhang, 2 * slack + len(weights))
    running = np.zeros((blocks + 1, lines + 2 * slack), np.float32)
    scores = np.zeros((blocks + 1 - length - 2 * _END_BLOCKS, lines), np.float32)
    slopes = np.zeros(scores.shape, np.float32)
    turns = int(slope_range * length / 3) + 1  # one turn moves the text's ends by half its height
    for turn in range(-turns, turns + 1):
        _score_slope(bands, usual_slope + slope_range * turn / turns, length, running, scores, slopes)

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
