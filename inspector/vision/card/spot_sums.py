"""Summing an excess over a square around each point. A good card has none in most rows."""

import numpy as np

from inspector.jit import loop
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.maths import ZERO, floats


@loop
def _mirrored(place: int, size: int) -> int:
    return max(size - 1 - abs(size - 1 - abs(place)), 0)


@loop
def _has_any(row: Floats) -> bool:
    count = np.int32(0)
    for x in range(len(row)):
        count = np.int32(count + (row[x] > ZERO))
    return bool(count)


@loop
def _add(total: Floats, part: Floats, scale: float) -> None:
    for x in range(len(total)):
        total[x] += np.float32(scale) * max(part[x], ZERO)


@compiled
def spot_sums(excess: Floats2, side: int, scale: float) -> Floats2:
    """Of the positive values, times the scale. The side is odd, and the edges are mirrored."""
    (rows, columns), reach = excess.shape, side // 2
    sums, has_any = np.zeros((rows, columns), np.float32), np.empty(rows, np.int32)
    down = floats(columns + 2 * reach)
    for y in range(rows):
        has_any[y] = _has_any(excess[y])
    for y in range(rows):
        found = False
        for near in range(y - reach, y + reach + 1):
            if has_any[_mirrored(near, rows)]:
                _add(down[reach : reach + columns], excess[_mirrored(near, rows)], scale)
                found = True
        if found:
            for k in range(reach):
                for x in (-1 - k, columns + k):
                    down[reach + x] = down[reach + _mirrored(x, columns)]
            for k in range(side):
                _add(sums[y], down[k:], 1.0)
            for x in range(len(down)):
                down[x] = 0
    return sums
