"""A card's colours, block by block, apart from their brightness."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop
from inspector.vision.card.design import BLOCK, CardPose
from inspector.vision.card.places import project
from inspector.vision.card.pyramid import DARK
from inspector.vision.kernels.arrays import Floats2, Floats3
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import BGR, Pixels
from inspector.vision.kernels.lanes import FLOATS, Lanes, integers, load, reals, store
from inspector.vision.kernels.maths import ONE, ZERO, clip
from inspector.vision.kernels.memory import prefetch, word_at

Channels = Annotated[NDArray[np.uint8], "uint8", 3]

_AHEAD = 16 * FLOATS  # points
_GREY = np.float32(1 / BGR)
_PALEST = 0.6  # of a colour's saturation, under glare
_DOWN, _ACROSS = np.indices((BLOCK, BLOCK), np.float32).reshape(2, FLOATS)  # a block's points are one vector


def colour_shares(frame: NDArray[np.uint8], grid: CardPose, shape: tuple[int, ...]) -> Floats3:
    """Of blue, green and red in each block. A grey frame has a third of each."""
    rows, columns = shape[0] // BLOCK, shape[1] // BLOCK
    if frame.ndim == 2 or frame.shape[2] < BGR or frame.size == BGR:  # one pixel is less than a word
        return np.full((rows, columns, BGR), _GREY)
    return _shares(np.ascontiguousarray(frame), grid, rows, columns)


@loop
def _total(words: Lanes) -> float:
    """Of their lowest bytes."""
    return float(sum(reals(words & 255)) + DARK * FLOATS)


@loop
def _fetch(pixels: Pixels, words: NDArray[np.int32], count: int) -> None:
    """Replace places by the words there, and ask for later ones. Two neighbours mostly share a cache line."""
    later = words[_AHEAD:]
    for pair in range(count // 2):
        prefetch(pixels, np.int64(later[2 * pair]))
        for i in 2 * pair, 2 * pair + 1:
            words[i] = word_at(pixels, np.int64(np.uint32(words[i])))


@compiled
def _shares(image: Channels, grid: CardPose, rows: int, columns: int) -> Floats3:
    """From the pixel nearest to each point. Beyond the frame its edge repeats, but for its last pixel."""
    (height, width, depth), pixels = image.shape, image.reshape(-1)
    shares, count = np.empty((rows, columns, 3), np.float32), rows * columns * FLOATS
    across, down, last = load(_ACROSS, 0), load(_DOWN, 0), (len(pixels) - 4) // depth * depth
    words = np.empty(count + _AHEAD, np.int32)
    words[count:] = 0
    for row in range(rows):
        for column in range(columns):
            x, y = project(grid, BLOCK * column + across, BLOCK * row + down)
            x, y = integers(clip(x + 0.5, 0, width - 1)), integers(clip(y + 0.5, 0, height - 1))
            store(words, (row * columns + column) * FLOATS, min((y * width + x) * depth, last))
    for row in range(rows):
        first = row * columns * FLOATS
        _fetch(pixels, words[first:], columns * FLOATS)
        for column in range(columns):
            bgr, own = load(words, first + column * FLOATS), shares[row, column]
            blue, green, red = _total(bgr), _total(bgr >> 8), _total(bgr >> 16)
            share = 1 / (blue + green + red)
            own[0], own[1], own[2] = blue * share, green * share, red * share
    return shares


@compiled
def tint(shares: Floats3, usual: Floats3) -> Floats2:
    """How far each block's colour is from the usual one, or from that made paler by glare."""
    tints = np.empty((len(usual), usual.shape[1]), np.float32)
    flat, seen, taught = tints.reshape(-1), shares.reshape(-1), usual.reshape(-1)
    for i in range(len(flat)):
        product = of_usual = squares = ZERO
        for k in range(BGR):
            own, wanted = seen[BGR * i + k] - _GREY, taught[BGR * i + k] - _GREY
            product, of_usual = product + own * wanted, of_usual + wanted * wanted
        scale = min(max(product / (of_usual + np.float32(1e-9)), np.float32(_PALEST)), ONE)
        for k in range(BGR):
            rest = seen[BGR * i + k] - _GREY - scale * (taught[BGR * i + k] - _GREY)
            squares += rest * rest
        flat[i] = np.sqrt(squares)
    return tints
