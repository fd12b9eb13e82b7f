"""The vector of `lanes` in NumPy, so that with NUMBA_DISABLE_JIT=1 a debugger can step through a reading."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BYTES = 64


class _Lanes(np.ndarray[Any, Any]):
    """Keeps its element type against any number, and is a value: `+=` makes a new one."""

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **_: Any) -> Any:
        operands = [np.asarray(one).astype(self.dtype) for one in inputs]
        with np.errstate(all="ignore"):
            return getattr(ufunc, method)(*operands).view(_Lanes)

    def __rshift__(self, bits: Any) -> Any:
        """Zeros come in, whatever the sign."""
        return (np.asarray(self).view(f"u{self.itemsize}") >> bits).view(self.dtype).view(_Lanes)


def _span(array: NDArray[Any], index: Any, count: int) -> NDArray[Any]:
    indices = index if isinstance(index, tuple) else (index,)
    first = 0
    for size, place in zip(array.shape, indices + (0,) * array.ndim, strict=False):
        first = first * size + int(place)
    if not 0 <= first <= array.size - count:
        raise IndexError("a vector runs out of its array")
    return array.reshape(-1)[first : first + count]


def load(array: NDArray[Any], index: Any) -> Any:
    return _span(array, index, BYTES // array.itemsize).copy().view(_Lanes)


def store(array: NDArray[Any], index: Any, lanes: Any) -> None:
    count = len(lanes) if isinstance(lanes, _Lanes) else BYTES // array.itemsize
    _span(array, index, count)[:] = np.asarray(lanes)


def reals(value: Any) -> Any:
    return np.full(BYTES // 4, np.asarray(value), np.float32).view(_Lanes)


def integers(value: Any) -> Any:
    return np.full(BYTES // 4, np.asarray(value), np.int32).view(_Lanes)
