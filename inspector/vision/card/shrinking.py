"""A frame at a fraction of its size, in about the time that it takes to read it from memory."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop, step
from inspector.vision.kernels.aligned import CACHE_LINE
from inspector.vision.kernels.frames import BGR, Frame, Pixels, bytes_of, luminance
from inspector.vision.kernels.lanes import SHORTS, load, store
from inspector.vision.kernels.memory import prefetch

Shorts = Annotated[NDArray[np.uint16], "uint16", 1]
_Rows = tuple[Pixels, int, int]  # from a row of squares on; the bytes to a frame row, and a square's side

_ROWS = 4  # of those that a small pixel covers are enough to miss no stroke


@loop
def _add_rows(pixels: Pixels, row_bytes: int, side: int, total: Shorts) -> None:
    """Four of the first `side` rows, evenly spread. Of fewer, some count twice or more."""
    a, b = pixels[side // 8 * row_bytes :], pixels[3 * side // 8 * row_bytes :]
    c, d = pixels[5 * side // 8 * row_bytes :], pixels[7 * side // 8 * row_bytes :]
    for x in range(len(total)):
        total[x] = np.uint16(a[x]) + b[x] + c[x] + d[x]


@loop
def _add_halves(pairs: NDArray[np.uint32], sums: Shorts, count: int) -> None:
    """Two neighbours taken as one number, which the compiler can do many of at once."""
    for x in range(count):
        sums[x] = (pairs[x] & np.uint32(0xFFFF)) + (pairs[x] >> np.uint32(16))


@loop
def _ask_for(rows: _Rows, k: int, x: int) -> None:
    """A byte of the k-th of the rows that are read, so that it arrives while others are worked on."""
    pixels, row_bytes, side = rows
    prefetch(pixels, (2 * k + 1) * side // 8 * row_bytes + x)


@loop
def _add_colours(total: Shorts, halvings: int, sums: Shorts, count: int, following: _Rows) -> None:
    """The grey level of each run of colour pixels. Every pass doubles the run that a value stands for."""
    for done in range(halvings):
        for x in range(0, BGR * count << halvings, SHORTS):
            store(total, x, load(total, x) + load(total, x + (BGR << done)))
    for x in range(count):
        _ask_for(following, x & _ROWS - 1, BGR * x << halvings)
        at = np.uint32(BGR * x << halvings)
        blue, green, red = total[at], total[at + np.uint32(1)], total[at + np.uint32(2)]
        sums[x] = luminance(np.int32(blue), np.int32(green), np.int32(red))


@step
def shrink(frame: Frame, halvings: int, small: Shorts) -> None:
    """The means of whole squares of pixels, row after row. It writes up to a vector beyond the last."""
    side, (pixels, depth) = 1 << halvings, bytes_of(frame)
    columns, row_bytes = frame.shape[1] // side, frame.shape[1] * depth
    sums = np.empty((halvings + 1, 2 * ((columns + 1) * side * depth // 2 + SHORTS)), np.uint16)
    pairs, total, means = sums.view(np.uint32), sums[0], sums[halvings]
    for row in range(frame.shape[0] // side):
        _add_rows(pixels[row * side * row_bytes :], row_bytes, side, total[: columns * side * depth])
        following = pixels[(row + 1) * side * row_bytes :], row_bytes, side
        if depth == BGR:
            _add_colours(total, halvings, means, columns, following)
        else:
            for x in range(0, row_bytes, CACHE_LINE):
                for k in range(_ROWS):
                    _ask_for(following, k, x)
            for done in range(halvings):
                _add_halves(pairs[done], sums[done + 1], columns * side >> (done + 1))
        for x in range(0, columns, SHORTS):
            store(small, row * columns + x, load(means, x) + _ROWS * side // 2 >> halvings + 2)
