"""A frame's brightness at twice the grid's scale and at each half of that, and reading between its pixels.

The levels lie end to end in one array of 16-bit numbers. The first holds grey levels, since it has more
pixels than are ever read. The others hold their logarithms.
"""

from typing import NamedTuple

import numpy as np

from inspector.jit import loop
from inspector.vision.card.design import BANDS, CardPose
from inspector.vision.card.shrinking import Shorts, shrink
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import FLOATS, SHORTS, Lanes, integers, load, reals, store
from inspector.vision.kernels.maths import clip, whole
from inspector.vision.kernels.memory import word_at

DARK = 24  # grey levels, added so that the noise of a black belt does not grow without bound
BRIGHTNESS = np.log(np.arange(256) + DARK).astype(np.float32)
_DARKEST, _MIDDLE = float(BRIGHTNESS[0]), 82.0  # the second is midway between black and white, as a ratio
_LOG_MIDDLE = float(np.log(_MIDDLE))
_UNIT = 1600  # steps to one of brightness, which keeps it within 12 bits
_BLUR = 16  # the sum of a blur's weights
_LEVELS = BANDS[0][1] + 1
_HUGE = 1e38  # twice, it takes any distance to infinity
_BATCH = 32 * FLOATS  # points


class Levels(NamedTuple):
    values: Shorts
    height: int  # of the first
    width: int
    scale: float  # from the frame's pixels to the first's


@loop
def _brightness(grey: Lanes) -> Lanes:
    """`BRIGHTNESS` to within 0.0003, by the series of the inverse hyperbolic tangent."""
    z = (grey + (DARK - _MIDDLE)) / (grey + (DARK + _MIDDLE))
    square = z * z
    return _LOG_MIDDLE + z * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7 + square * (2 / 9)))))


@loop
def _level(height: int, width: int, level: int) -> tuple[int, int, int]:
    """Where it starts, and its height and width."""
    start = 0
    for _ in range(level):
        start, height, width = start + height * width, (height + 1) // 2, (width + 1) // 2
    return start, height, width


@loop
def _blur_row(image: Shorts, y: int, shape: tuple[int, int], room: Shorts, bits: int, out: Shorts) -> None:
    """By 1, 2, 1 each way, less so many low bits. It writes up to a vector beyond the row."""
    height, width = shape
    above, below = max(y - 1, 0) * width, min(y + 1, height - 1) * width
    for x in range(0, width, SHORTS):
        store(room, x + 1, load(image, above + x) + 2 * load(image, y * width + x) + load(image, below + x))
    room[0], room[width + 1] = room[1], room[width]
    for x in range(0, width, SHORTS):
        total = load(room, x) + 2 * load(room, x + 1) + load(room, x + 2)
        store(out, x, total + (1 << bits) // 2 >> bits)


@compiled
def build_levels(frame: Frame, halvings: int) -> Levels:
    """The first is the frame halved so many times. A frame that is smaller than its pixel is black."""
    height, width = max(frame.shape[0] >> halvings, 1), max(frame.shape[1] >> halvings, 1)
    end, slack = _level(height, width, _LEVELS)[0], whole(width, SHORTS) + 2 * SHORTS
    values, room, row = (
        np.empty(end + 2 * slack, np.uint16),
        np.empty(slack, np.uint16),
        np.empty(slack, np.uint16),
    )
    blurred, pairs = (
        np.empty(_level(height, width, 2)[0] - height * width + slack, np.uint16),
        row.view(np.int32),
    )
    sharp = values[slack:]  # far enough on that a blurred row overwrites only rows that are done with
    sharp[: max(height, width)] = 0  # all that there is, if the frame is too small
    shrink(frame, halvings, sharp)
    for y in range(height):
        _blur_row(sharp, y, (height, width), room, 0, values[y * width :])
    # Two such blurs make the five weights of a Gaussian pyramid. The first level has had one.
    for level in range(1, _LEVELS):
        (before, rows, columns), (start, _, half) = (
            _level(height, width, level - 1),
            _level(height, width, level),
        )
        for y in range(rows if level > 1 else 0):
            _blur_row(values[before:], y, (rows, columns), room, 4, blurred[y * columns :])
        for y in range(0, rows, 2):
            _blur_row(blurred if level > 1 else values, y, (rows, columns), room, 4 * (level > 1), row)
            for x in range(0, half, FLOATS):
                even = reals(load(pairs, x) & 0xFFFF)
                if level == 1:
                    even = (_brightness(even * (1 / _BLUR**2)) - _DARKEST) * _UNIT + 0.5
                store(values, start + y // 2 * half + x, even)
    return Levels(values, height, width, 0.5**halvings)


@loop
def _row_of(pose: CardPose, row: int, scale: float) -> tuple[Lanes, Lanes, Lanes]:
    """Of the pose into the first level."""
    shift = (scale - 1) / 2
    return (
        reals(scale * pose[row, 0] + shift * pose[2, 0]),
        reals(scale * pose[row, 1] + shift * pose[2, 1]),
        reals(scale * pose[row, 2] + shift * pose[2, 2]),
    )


@loop
def _between(pair: Lanes, share: Lanes, level: int) -> Lanes:
    first, second = reals(pair & 0xFFFF), reals(pair >> 16)
    if level == 0:
        first, second = _brightness(first * (1 / _BLUR)), _brightness(second * (1 / _BLUR))
    return first + (second - first) * share


@compiled
def read_level(levels: Levels, level: int, pose: CardPose, points: Floats2) -> Floats:
    """The brightness at points from `as_rows`, which `pose` puts in the frame; NaN outside it."""
    (start, height, width), shrunk = _level(levels.height, levels.width, level), 0.5**level
    pixels, out = levels.values[start:].view(np.uint8), np.empty(points.shape[1], np.float32)
    spare = np.empty((4, _BATCH), np.float32)
    rights, belows, uppers, lowers = spare[0], spare[1], spare[2].view(np.int32), spare[3].view(np.int32)
    (a, b, c), (d, e, f), (g, h, k) = (
        _row_of(pose, 0, levels.scale),
        _row_of(pose, 1, levels.scale),
        _row_of(pose, 2, 1.0),
    )
    for first in range(0, len(out), _BATCH):
        count = min(_BATCH, len(out) - first)
        for i in range(0, count, FLOATS):
            u, v = load(points, (0, first + i)), load(points, (1, first + i))
            depth = 1 / (g * u + h * v + k)
            x, y = (a * u + b * v + c) * depth, (d * u + e * v + f) * depth
            outside = abs(x - clip(x, 0, levels.width - 0.5)) + abs(y - clip(y, 0, levels.height - 0.5))
            x, y = clip(x * shrunk, 0, width - 1), clip(y * shrunk, 0, height - 1)
            store(uppers, i, 2 * (integers(y) * width + integers(x)))
            store(rights, i, x - reals(integers(x)))
            store(belows, i, y - reals(integers(y)) + outside * _HUGE * _HUGE * 0)  # NaN, unless it is inside
        for i in range(count):  # only the fetch goes point by point
            at = np.int64(uppers[i])
            uppers[i], lowers[i] = word_at(pixels, at), word_at(pixels, at + 2 * width)
        for i in range(0, count, FLOATS):
            upper = _between(load(uppers, i), load(rights, i), level)
            seen = upper + (_between(load(lowers, i), load(rights, i), level) - upper) * load(belows, i)
            store(out, first + i, seen * (1 / _UNIT) + _DARKEST if level else seen)
    return out


@compiled
def as_rows(columns: Floats2) -> Floats2:
    """Transposed, and filled up to whole vectors with zeros."""
    rows = np.zeros((columns.shape[1], whole(len(columns), FLOATS)), np.float32)
    for k in range(len(rows)):
        for i in range(len(columns)):
            rows[k, i] = columns[i, k]
    return rows
