"""Reading a frame at given points. Beyond the frame its edge repeats.

Points come in columns of 16, each given by its middle x, y and its step down.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop
from inspector.vision.kernels.aligned import CACHE_LINE, empty_columns, zero_columns
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import BGR, Frame, Pixels, bytes_of, luminance
from inspector.vision.kernels.lanes import Lanes, integers, load, reals, store
from inspector.vision.kernels.maths import clip
from inspector.vision.kernels.memory import pair_at, prefetch, word_at
from inspector.vision.print_model import STRIP_HEIGHT

MIN_SIDE_PX = 2
BELOW_MIDDLE = np.arange(STRIP_HEIGHT, dtype=np.float32) - np.float32(STRIP_HEIGHT - 1) / 2
_BATCH = 32  # columns
_SPARE_ROWS, _MOST_PX = 4, 128  # prefetched beside a column, and along it
_NEAREST_PX = 2.4  # frame pixels to a cell pixel, from which a rough look gains nothing by interpolating


class _Work(NamedTuple):
    """The frame, and room for one batch of samples."""

    height: int
    width: int
    depth: int  # bytes to a pixel
    pixels: Pixels
    words: NDArray[np.int32]  # a sample's place in the frame, and then what is there
    right: Floats  # how far a sample lies beyond its top left pixel
    below: Floats
    colours: NDArray[np.int32]  # (4, samples) of the pixels around each


@loop
def _ask_for(work: _Work, columns: Floats2) -> None:
    """Prefetch the pixels under each column that has moved on from the last one asked for."""
    last_x = last_y = np.inf
    for c in range(len(columns)):
        x, y = columns[c, 0], columns[c, 1]
        if abs(x - last_x) * work.depth > CACHE_LINE / 2 or abs(y - last_y) > _SPARE_ROWS:
            last_x, last_y = x, y
            wide = int(min(_MOST_PX, STRIP_HEIGHT * abs(columns[c, 2])))
            tall = int(min(_MOST_PX, STRIP_HEIGHT * abs(columns[c, 3]))) + _SPARE_ROWS
            first = (int(y) - tall // 2) * work.width + int(x) - wide // 2
            for across in range(0, wide * work.depth + 1, CACHE_LINE // 2):
                for row in range(tall):
                    prefetch(work.pixels, (first + row * work.width) * work.depth + across)


@loop
def _points(work: _Work, columns: Floats2, c: int) -> tuple[Lanes, Lanes]:
    down = load(BELOW_MIDDLE, 0)
    x, y = columns[c, 0] + down * columns[c, 2], columns[c, 1] + down * columns[c, 3]
    return clip(x, 0, work.width - 1), clip(y, 0, work.height - 1)


@loop
def _grey(bgr: Lanes) -> Lanes:
    return luminance(bgr & 255, bgr >> 8 & 255, bgr >> 16 & 255)


@loop
def _fetch_colour(work: _Work, count: int) -> None:
    """Replace each sample's place by the grey level there. The last pixel is the end of its word."""
    words, colours, last = work.words, work.colours[0], len(work.pixels) - 4
    for i in range(0, count, STRIP_HEIGHT):
        store(colours, i, min(BGR * load(words, i), last))
    for i in range(count):
        colours[i] = word_at(work.pixels, np.int64(np.uint32(colours[i])))
    for i in range(0, count, STRIP_HEIGHT):
        store(words, i, _grey(load(colours, i) >> 8 * max(BGR * load(words, i) - last, 0)))


@loop
def _fetch_four_colours(work: _Work, count: int) -> None:
    """The same for the four from there right and down, a byte each. Those on the right end their words."""
    words, pixels, below = work.words, work.pixels, BGR * work.width
    a, b, c, d = work.colours[0], work.colours[1], work.colours[2], work.colours[3]
    for i in range(count):
        at = BGR * np.int64(np.uint32(words[i]))
        a[i], b[i] = word_at(pixels, at), word_at(pixels, at + BGR - 1)
        c[i], d[i] = word_at(pixels, at + below), word_at(pixels, at + below + BGR - 1)
    for i in range(0, count, STRIP_HEIGHT):
        upper = _grey(load(a, i)) | _grey(load(b, i) >> 8) * (1 << 8)
        lower = _grey(load(c, i)) | _grey(load(d, i) >> 8) * (1 << 8)
        store(words, i, upper | lower * (1 << 16))


@loop
def _add_nearest(work: _Work, columns: Floats2, weight: float, strip: Floats2) -> None:
    words = work.words
    for c in range(len(columns)):
        x, y = _points(work, columns, c)
        store(words, c * STRIP_HEIGHT, integers(y + 0.5) * work.width + integers(x + 0.5))
    if work.depth == BGR:
        _fetch_colour(work, len(columns) * STRIP_HEIGHT)
    else:
        for i in range(len(columns) * STRIP_HEIGHT):
            words[i] = work.pixels[np.uint32(words[i])]
    for c in range(len(columns)):
        store(strip, c, load(strip, c) + weight * reals(load(words, c * STRIP_HEIGHT)))


@loop
def _add_bilinear(work: _Work, columns: Floats2, weight: float, strip: Floats2) -> None:
    """Only the fetch goes sample by sample."""
    words, pixels = work.words, work.pixels
    for c in range(len(columns)):
        x, y = _points(work, columns, c)
        left, top = min(integers(x), work.width - 2), min(integers(y), work.height - 2)
        store(words, c * STRIP_HEIGHT, top * work.width + left)
        store(work.right, c * STRIP_HEIGHT, x - reals(left))
        store(work.below, c * STRIP_HEIGHT, y - reals(top))
    if work.depth == BGR:
        _fetch_four_colours(work, len(columns) * STRIP_HEIGHT)
    else:
        for i in range(len(columns) * STRIP_HEIGHT):
            at = np.int64(np.uint32(words[i]))
            words[i] = np.int32(pair_at(pixels, at)) | np.int32(pair_at(pixels, at + work.width)) << np.int32(
                16
            )
    for c in range(len(columns)):
        four, right = load(words, c * STRIP_HEIGHT), load(work.right, c * STRIP_HEIGHT)
        upper, lower = reals(four & 255), reals(four >> 16 & 255)
        upper += (reals(four >> 8 & 255) - upper) * right
        lower += (reals(four >> 24) - lower) * right
        grey = upper + (lower - upper) * load(work.below, c * STRIP_HEIGHT)
        store(strip, c, load(strip, c) + weight * grey)


@loop
def _add_batches(work: _Work, taps: Floats3, weight: float, nearest: bool, strip: Floats2) -> None:
    """A batch stays in the fastest cache, while the next one's pixels arrive."""
    ahead = taps[0, : len(strip) * (len(taps) == 1)]  # several taps follow a look that has fetched the pixels
    _ask_for(work, ahead[:_BATCH])
    for start in range(0, len(strip), _BATCH):
        end = start + _BATCH
        _ask_for(work, ahead[end : end + _BATCH])
        for tap in range(len(taps)):
            if nearest:
                _add_nearest(work, taps[tap, start:end], weight, strip[start:end])
            else:
                _add_bilinear(work, taps[tap, start:end], weight, strip[start:end])


@compiled
def sample(frame: Frame, taps: Floats3, polarity: float, rough_px: float) -> Floats2:
    """The mean of several sets of columns, of shape (sets, columns, 4), times the polarity.

    `rough_px` is the size of a cell pixel in the frame if a rough look will do, and otherwise 0.
    """
    (height, width), (pixels, depth), strip = frame.shape, bytes_of(frame), zero_columns(taps.shape[1])
    spare = empty_columns(7 * _BATCH).reshape(7, _BATCH * STRIP_HEIGHT)
    words = spare.view(np.int32)
    work = _Work(height, width, depth, pixels, words[0], spare[1], spare[2], words[3:])
    _add_batches(work, taps, polarity / len(taps), rough_px >= _NEAREST_PX, strip)
    return strip
