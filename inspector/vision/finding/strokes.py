"""A small map of where a frame has thin strokes.

They are counted in blocks along a few scan lines, so the work follows the size of the print and not that of
the frame. The map's first axis is the frame axis nearest to the text's direction.
"""

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop, step
from inspector.vision.kernels.aligned import CACHE_LINE
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.frames import Frame, Pixels, bytes_of, make_grey
from inspector.vision.kernels.lanes import SHORTS, load, store
from inspector.vision.kernels.maths import whole
from inspector.vision.kernels.memory import prefetch
from inspector.vision.print_model import CELL_WIDTH, Search

Counts = NDArray[np.uint16]

_REACHES_PER_PITCH = 3.2  # a blurred stroke has ended this far to each side
_NOISE, _FULL = 0.12, 0.5  # shares of the usual contrast: a stroke counts from the first up to the second
_HALF_FULL = 0.1  # share of a block in full strokes at which it counts half
_LINES_AHEAD = 6
_ALTERNATE_BYTES = np.uint64(0x00FF00FF00FF00FF)
_SUM_OF_QUARTERS = np.uint64(0x0001000100010001)


@step
def _grey_from(pixels: Pixels, depth: int, start: int, room: Pixels) -> Pixels:
    """The frame's grey levels from one pixel on. Of a colour frame, as many as there is room for."""
    rest = pixels[start * depth :]
    if depth == 1:
        return rest
    make_grey(rest, room)
    return room[: len(rest) // depth]


@loop
def _filter_strokes(before: Pixels, here: Pixels, after: Pixels, search: Search, responses: Pixels) -> None:
    """How much each pixel stands out from those on both sides. A card's edge differs from only one."""
    flip, contrast = np.uint8(255 if search.polarity < 0 else 0), search.stroke_contrast
    noise = np.uint8(_NOISE * contrast)
    full = np.uint8(max(_FULL * contrast, _NOISE * contrast + 1))
    for i in range(min(len(responses), len(after))):
        ink = np.uint8(here[i] ^ flip)
        background = max(np.uint8(before[i] ^ flip), np.uint8(after[i] ^ flip))
        responses[i] = min(max(np.uint8(ink - min(ink, background)), noise), full) - noise


@loop
def _sum_eights(words: NDArray[np.uint64], sums: Counts) -> None:
    for i in range(len(words)):
        pairs = (words[i] & _ALTERNATE_BYTES) + ((words[i] >> np.uint64(8)) & _ALTERNATE_BYTES)
        sums[i] = (pairs * _SUM_OF_QUARTERS) >> np.uint64(48)


@loop
def _sum_runs(values: Counts, run: int, count: int) -> None:
    """Each of the first `count` values becomes the sum of the `run` that start with it."""
    for i in range(0, count, SHORTS):
        total = load(values, i)
        for ahead in range(1, run):
            total += load(values, i + ahead)
        store(values, i, total)


@loop
def _take_every(values: Counts, stride: int, count: int, taken: Floats) -> None:
    for i in range(count):
        taken[i] = values[np.uint64(i * stride)]


@loop
def _accumulate(totals: Counts, values: Pixels) -> None:
    for i in range(min(len(totals), len(values))):
        totals[i] += values[i]


@step
def _map_level_text(frame: Frame, search: Search, reach: int, block: int, spacing: int) -> Floats2:
    (height, width), (pixels, depth) = frame.shape, bytes_of(frame)
    blocks, lines, parts = max(width // block, 1), -(-height // spacing), block // 8
    words = np.zeros(whole(blocks * block, 128) // 8, np.uint64)
    responses, eights = words.view(np.uint8), np.zeros(lines * len(words) + SHORTS + parts, np.uint16)
    room = np.empty(len(responses) + 2 * reach, np.uint8)
    for line in range(lines):
        start = max(line * spacing * width - reach, 0)
        for x in range(0, width * depth + CACHE_LINE, CACHE_LINE):
            prefetch(pixels, (start + _LINES_AHEAD * spacing * width) * depth + x)
        grey = _grey_from(pixels, depth, start, room)
        _filter_strokes(grey, grey[reach:], grey[2 * reach :], search, responses)
        _sum_eights(words, eights[line * len(words) :])
    _sum_runs(eights, parts, lines * len(words))
    strokes = np.zeros((blocks, whole(lines, SHORTS)), np.float32)
    for i in range(blocks):
        _take_every(eights[i * parts :], len(words), lines, strokes[i])
    return strokes


@loop
def _row_step(reach: int) -> int:
    """Between the frame rows that sample upright text: close enough to meet every stroke."""
    return max(2 * reach // 3, 1)


@step
def _map_upright_text(frame: Frame, search: Search, reach: int, block: int, spacing: int) -> Floats2:
    (height, width), (pixels, depth) = frame.shape, bytes_of(frame)
    lines = -(-width // spacing)
    strokes = np.zeros((-(-height // block), whole(lines, SHORTS)), np.float32)
    responses, sums = np.zeros(whole(width, 128), np.uint8), np.empty(whole(width, 128), np.uint16)
    rooms = np.empty((3, len(responses)), np.uint8)
    for i in range(len(strokes)):
        sums[:] = 0
        for y in range(max(i * block, reach), min((i + 1) * block, height - reach), _row_step(reach)):
            above = _grey_from(pixels, depth, (y - reach) * width, rooms[0])
            below = _grey_from(pixels, depth, (y + reach) * width, rooms[2])
            _filter_strokes(above, _grey_from(pixels, depth, y * width, rooms[1]), below, search, responses)
            _accumulate(sums, responses)
        _take_every(sums, spacing, lines, strokes[i])
    return strokes


@loop
def _saturate(strokes: Floats, half_full: float) -> None:
    """Bring the counts into 0..1, so that bold lettering does not outweigh a number that is out of focus."""
    for i in range(len(strokes)):
        strokes[i] /= strokes[i] + np.float32(half_full)


@step
def map_strokes(frame: Frame, search: Search, main: int, block: int, spacing: int) -> Floats2:
    """Values in 0..1 for `block` pixels at a time along frame axis `main`, on lines `spacing` apart."""
    reach = max(round(CELL_WIDTH * abs(search.axes[main]) / _REACHES_PER_PITCH), 2)
    if main == 0:
        strokes, samples = _map_level_text(frame, search, reach, block, spacing), float(block)
    else:
        strokes, samples = _map_upright_text(frame, search, reach, block, spacing), block / _row_step(reach)
    _saturate(strokes.reshape(-1), _HALF_FULL * samples * (_FULL - _NOISE) * search.stroke_contrast)
    return strokes
