"""Arrays that start on a cache line. In any other, every vector straddles two lines."""

import numpy as np
from numpy.typing import NDArray

from inspector.jit import step
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.kernels.lanes import FLOATS, store

CACHE_LINE = 64


@step
def empty_columns(count: int) -> Floats2:
    """Of shape (count, 16), such as a strip."""
    room = np.empty((count + 1) * FLOATS, np.float32)
    skipped = -np.int64(room.ctypes.data) % CACHE_LINE // room.itemsize
    return room[skipped : skipped + count * FLOATS].reshape(count, FLOATS)


@step
def zero_columns(count: int) -> Floats2:
    columns = empty_columns(count)
    for c in range(count):
        store(columns, c, 0)
    return columns


def aligned_copy(array: NDArray[np.float32]) -> NDArray[np.float32]:
    room = np.empty(array.size + FLOATS, np.float32)
    copy = room[-room.ctypes.data % CACHE_LINE // room.itemsize :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy
