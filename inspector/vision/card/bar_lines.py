"""The sums over an upright picture of a bar code."""

import numpy as np

from inspector.jit import loop
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Pixels


@compiled
def smooth_down(picture: GreyImage) -> GreyImage:
    """The mean of three lines. Along its bars, a code has only noise to lose."""
    rows, smooth = len(picture), np.empty(picture.shape, np.uint8)
    for y in range(rows):
        above, here, below = picture[max(y - 1, 0)], picture[y], picture[min(y + 1, rows - 1)]
        for x in range(len(here)):
            smooth[y, x] = np.uint16(np.uint16(above[x]) + here[x] + below[x] + 1) // np.uint16(3)
    return smooth


@loop
def _widen(values: Pixels, further: int, wider: Pixels) -> None:
    ahead = values[further:]
    for i in range(len(ahead)):
        wider[i] = max(values[i], ahead[i])


@loop
def _midway(lightest: Pixels, negative: Pixels, least: np.uint8, thresholds: Pixels) -> None:
    for x in range(len(thresholds)):
        midway = np.uint8((np.uint16(lightest[x]) + np.uint8(~negative[x])) >> np.uint16(1))
        thresholds[x] = min(midway, np.uint8(max(lightest[x], least) - least))


@compiled
def thresholds_of(picture: GreyImage, reach: int, depth: float) -> GreyImage:
    """Midway between the darkest and lightest within reach, and at least half a depth under the latter."""
    (rows, columns), span, least = picture.shape, 1, np.uint8(min(depth / 2 + 0.5, 255))
    padded = columns + 2 * reach
    # The darkest is the lightest of the negative. Each pass doubles the span that a value stands for.
    lightest, spare = np.zeros(2 * rows * padded, np.uint8), np.zeros(2 * rows * padded, np.uint8)
    for y in range(rows):
        light, dark = lightest[y * padded + reach :], lightest[(rows + y) * padded + reach :]
        for x in range(columns):
            light[x], dark[x] = picture[y, x], ~picture[y, x]
    while span <= 2 * reach:
        further = min(span, 2 * reach + 1 - span)
        _widen(lightest, further, spare)
        lightest, spare, span = spare, lightest, span + further
    thresholds = np.empty((rows, columns), np.uint8)
    for y in range(rows):
        _midway(lightest[y * padded :], lightest[(rows + y) * padded :], least, thresholds[y])
    return thresholds


@compiled
def end_to_end(
    picture: GreyImage, thresholds: GreyImage, first: int, step: int, count: int, pitch: int
) -> GreyImage:
    """Some of its lines in black and white, as one. White fills each up to the pitch, and all beyond it."""
    line = np.ones((1, count * pitch), np.uint8)
    for k in range(count):
        y = first + k * step
        if 0 <= y < len(picture):
            grey, threshold, spaces = picture[y], thresholds[y], line[0, k * pitch :]
            for x in range(len(grey)):
                spaces[x] = grey[x] > threshold[x]
    return line


@loop
def _less(grey: np.uint8, other: np.uint8) -> np.int16:
    return np.int16(np.int16(grey) - np.int16(other))


@compiled
def lean_of(picture: GreyImage, top: int, bottom: int, left: int, right: int) -> float:
    """By how many pixels the bars in a rectangle move to the left from each line to the next."""
    both = square = 0
    for y in range(max(top, 0) + 1, min(bottom, len(picture)) - 1):
        a, b, c = picture[y - 1][left:right], picture[y][left:right], picture[y + 1][left:right]
        for x in range(len(b) - 2):  # Sobel's gradients
            falling, rising = _less(c[x + 2], a[x]), _less(a[x + 2], c[x])
            along = np.int16(falling + rising + 2 * _less(b[x + 2], b[x]))
            down = np.int16(falling - rising + 2 * _less(c[x + 1], a[x + 1]))
            both, square = both + int(np.int32(along) * down), square + int(np.int32(along) * along)
    return both / (square + 1)
