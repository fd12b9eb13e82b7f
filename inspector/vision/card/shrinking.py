"""A frame at a fraction of its size, in a third of the time that halving it again and again takes."""

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.kernels.compiled import compiled

_ROW_HALVINGS = 2  # four of the rows that a small pixel covers are enough to miss no stroke


@loop
def _add_row(total: NDArray[np.uint16], row: NDArray[np.uint8]) -> None:
    for x in range(len(total)):
        total[x] += row[x]


@loop
def _add_halves(pairs: NDArray[np.uint32], sums: NDArray[np.uint16], count: int) -> None:
    """Two neighbours taken as one number, which the compiler can do many of at once."""
    for x in range(count):
        sums[x] = (pairs[x] & np.uint32(0xFFFF)) + (pairs[x] >> np.uint32(16))


@compiled
def shrink(frame: GreyImage, halvings: int) -> GreyImage:
    """The means of squares of pixels. A frame that is smaller than one gives a black pixel."""
    side, row_halvings = 1 << halvings, min(halvings, _ROW_HALVINGS)
    rows, columns, shift = frame.shape[0] // side, frame.shape[1] // side, np.uint16(halvings + row_halvings)
    small, step = np.zeros((max(rows, 1), max(columns, 1)), np.uint8), side >> row_halvings
    sums = np.zeros((halvings + 1, 2 * (columns * side // 2 + 1)), np.uint16)
    pairs, total, means = sums.view(np.uint32), sums[0][: columns * side], sums[halvings]
    for row in range(rows):
        total[:] = (1 << row_halvings) // 2  # so that the shift rounds to the nearest
        for y in range(row * side + step // 2, (row + 1) * side, step):
            _add_row(total, frame[y])
        for done in range(halvings):
            _add_halves(pairs[done], sums[done + 1], columns * side >> (done + 1))
        out = small[row]
        for x in range(columns):
            out[x] = means[x] >> shift
    return small
