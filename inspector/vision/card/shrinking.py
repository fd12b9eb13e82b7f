"""A frame at a fraction of its size, in about the time that it takes to read it from memory."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop, step
from inspector.vision.kernels.aligned import CACHE_LINE
from inspector.vision.kernels.frames import BGR, WEIGHT_BITS, WEIGHTS, Frame, Pixels, bytes_of
from inspector.vision.kernels.lanes import SHORTS, load, store
from inspector.vision.kernels.maths import whole
from inspector.vision.kernels.memory import prefetch

Shorts = Annotated[NDArray[np.uint16], "uint16", 1]

_ROWS = 4  # of those that a small pixel covers are enough to miss no stroke
_FRACTION_BITS = 8  # of a grey level, in a square's sum
_WEIGHTS = tuple(weight << 16 - WEIGHT_BITS for weight in WEIGHTS)
_STRETCH = 4 * CACHE_LINE  # of a row at a time. Asking for more at once would stall the processor.
_AHEAD = 2  # rows of squares
_PAGES_AHEAD = 8 * 4096  # bytes further on, one line is asked for, so that its page is looked up in time


@loop
def _row(k: int, side: int) -> int:
    """The k-th of the rows that are read, which are evenly spread. Of fewer, some count twice or more."""
    return (2 * k + 1) * side // (2 * _ROWS)


@loop
def _add_rows(pixels: Pixels, row_bytes: int, side: int, scale: int, total: Shorts) -> None:
    a, b = pixels[_row(0, side) * row_bytes :], pixels[_row(1, side) * row_bytes :]
    c, d = pixels[_row(2, side) * row_bytes :], pixels[_row(3, side) * row_bytes :]
    for x in range(len(total)):
        total[x] = (np.uint16(a[x]) + b[x] + c[x] + d[x]) * np.uint16(scale)


@loop
def _weigh(total: Shorts, weights: Shorts) -> None:
    """In 65536ths."""
    for x in range(len(total)):
        total[x] = np.uint32(np.uint32(total[x]) * np.uint32(weights[x])) >> np.uint32(16)


@loop
def _add_stretches(pixels: Pixels, row_bytes: int, side: int, weights: Shorts, total: Shorts) -> None:
    """Each byte's part of its square's mean. A grey frame has no weights.

    Meanwhile it asks for as many later pixels, in the order in which they lie in memory.
    """
    k, done, scale = 0, 0, (1 << _FRACTION_BITS) // (_ROWS * side)
    for x in range(0, len(total), _STRETCH):
        first = (_AHEAD * side + _row(k, side)) * row_bytes + done
        for line in range(_ROWS * _STRETCH // CACHE_LINE):
            prefetch(pixels, first + line * CACHE_LINE)
        prefetch(pixels, first + _PAGES_AHEAD)
        done += _ROWS * _STRETCH
        if done >= row_bytes:
            k, done = k + 1, done - row_bytes
        _add_rows(pixels[x:], row_bytes, side, scale, total[x : x + _STRETCH])
        if len(weights):
            _weigh(total[x : x + _STRETCH], weights[x:])


@loop
def _add_halves(pairs: NDArray[np.uint32], sums: Shorts, count: int) -> None:
    """Two neighbours taken as one number, which the compiler can do many of at once."""
    for x in range(count):
        sums[x] = (pairs[x] & np.uint32(0xFFFF)) + (pairs[x] >> np.uint32(16))


@loop
def _add_thirds(thirds: Shorts, sums: Shorts) -> None:
    for x in range(min(len(sums), len(thirds) // BGR)):
        sums[x] = np.uint16(np.uint16(thirds[BGR * x] + thirds[BGR * x + 1]) + thirds[BGR * x + 2])


@step
def shrink(frame: Frame, halvings: int, small: Shorts) -> None:
    """The means of whole squares of pixels, row after row. It writes up to a vector beyond the last."""
    side, (pixels, depth) = 1 << halvings, bytes_of(frame)
    columns, row_bytes = frame.shape[1] // side, frame.shape[1] * depth
    sums = np.empty((halvings + 1, whole(row_bytes, SHORTS) + SHORTS), np.uint16)
    pairs, total = sums.view(np.uint32), sums[0][: columns * side * depth]
    weights, greys = np.empty(len(total) * (depth == BGR), np.uint16), np.empty(columns + SHORTS, np.uint16)
    for x in range(0, len(weights), BGR):
        weights[x], weights[x + 1], weights[x + 2] = _WEIGHTS
    means = greys if depth == BGR else sums[halvings]
    for row in range(frame.shape[0] // side):
        _add_stretches(pixels[row * side * row_bytes :], row_bytes, side, weights, total)
        for done in range(halvings):
            _add_halves(pairs[done], sums[done + 1], len(total) >> (done + 1))
        if depth == BGR:
            _add_thirds(sums[halvings][: BGR * columns], greys)
        for x in range(0, columns, SHORTS):
            store(small, row * columns + x, load(means, x) + (1 << _FRACTION_BITS - 1) >> _FRACTION_BITS)
