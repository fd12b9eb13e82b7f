"""A card against the golden image, once light, glare and focus are taken out."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.card.design import BLOCK, Appearance
from inspector.vision.kernels.arrays import Floats2, Floats3
from inspector.vision.kernels.compiled import compiled

_FLAT = 0.03**2  # a window whose brightness varies less than this tells nothing about its contrast
_LEAST_GAIN, _MOST_GAIN = 0.3, 1.5  # glare takes this much contrast away, and may have been in the scans


@step
def _in_windows(sums: Floats3) -> Floats3:
    """Each block's sums with those of its eight neighbours."""
    rows, columns, count = sums.shape
    windows = np.zeros((rows, columns, count), np.float32)
    for row in range(rows):
        for column in range(columns):
            for near_row in range(max(row - 1, 0), min(row + 2, rows)):
                for near_column in range(max(column - 1, 0), min(column + 2, columns)):
                    for k in range(count):
                        windows[row, column, k] += sums[near_row, near_column, k]
    return windows


@step
def _light(seen: Floats2, usual: Appearance) -> Floats3:
    """For each block, the gain and offset that take the golden image to the card in the window around it."""
    rows, columns = seen.shape[0] // BLOCK, seen.shape[1] // BLOCK
    sums = np.empty((rows, columns, 5), np.float32)
    for row in range(rows):
        for column in range(columns):
            total = of_usual = of_change = square = product = np.float32(0)
            for y in range(row * BLOCK, (row + 1) * BLOCK):
                for x in range(column * BLOCK, (column + 1) * BLOCK):
                    if not np.isnan(seen[y, x]):
                        weight, value = usual.weights[y, x], usual.brightness[y, x]
                        total += weight
                        of_usual += weight * value
                        of_change += weight * (seen[y, x] - value)
                        square += weight * value * value
                        product += weight * value * (seen[y, x] - value)
            sums[row, column, 0], sums[row, column, 1], sums[row, column, 2] = total, of_usual, of_change
            sums[row, column, 3], sums[row, column, 4] = square, product
    windows, light = _in_windows(sums), np.empty((rows, columns, 2), np.float32)
    for row in range(rows):
        for column in range(columns):
            share = 1 / (windows[row, column, 0] + 1e-6)
            mean, change = windows[row, column, 1] * share, windows[row, column, 2] * share
            spread = max(windows[row, column, 3] * share - mean * mean, 0.0)
            gain = 1 + (windows[row, column, 4] * share - mean * change) / (spread + _FLAT)
            gain = min(max(gain, _LEAST_GAIN), _MOST_GAIN)
            light[row, column, 0], light[row, column, 1] = gain, mean + change - gain * mean
    return light


@loop
def _between_blocks(point: int, blocks: int) -> tuple[int, int, np.float32]:
    """The blocks whose middles are on each side of a point, and how far it is from the first."""
    place = min(max((point + 0.5) / BLOCK - 0.5, 0.0), blocks - 1.0)
    return int(place), min(int(place) + 1, blocks - 1), np.float32(place - int(place))


@compiled
def difference(seen: Floats2, usual: Appearance) -> Floats2:
    """What smooth changes of light and contrast do not explain; 0 outside the frame."""
    light, rest = _light(seen, usual), np.empty(seen.shape, np.float32)
    rows, columns = seen.shape
    gains, offsets = np.empty((len(light), columns), np.float32), np.empty((len(light), columns), np.float32)
    for x in range(columns):
        left, right, share = _between_blocks(x, light.shape[1])
        for row in range(len(light)):
            gains[row, x] = light[row, left, 0] + share * (light[row, right, 0] - light[row, left, 0])
            offsets[row, x] = light[row, left, 1] + share * (light[row, right, 1] - light[row, left, 1])
    for y in range(rows):
        top, bottom, share = _between_blocks(y, len(light))
        for x in range(columns):
            gain = gains[top, x] + share * (gains[bottom, x] - gains[top, x])
            offset = offsets[top, x] + share * (offsets[bottom, x] - offsets[top, x])
            left_over = seen[y, x] - gain * usual.brightness[y, x] - offset
            rest[y, x] = 0 if np.isnan(left_over) else left_over
    return rest


@compiled
def beyond_tolerance(rest: Floats2, usual: Appearance) -> Floats2:
    """In place: by how much each point's difference is darker or lighter than a good card's may be."""
    for y in range(len(rest)):
        values, darkest, lightest = rest[y], usual.darkest[y], usual.lightest[y]
        for x in range(len(values)):
            values[x] = max(darkest[x] - values[x], values[x] - lightest[x], np.float32(0))
    return rest


@compiled
def weighted_likeness(seen: Floats2, usual: Floats2, weights: Floats2) -> float:
    """The size of their correlation. A speck counts for no more than the strongest usual point."""
    strongest = both = of_seen = of_usual = 0.0
    for value in usual.flat:
        strongest = max(strongest, abs(float(value)))
    for y in range(len(usual)):
        for x in range(usual.shape[1]):
            own = min(max(seen[y, x], -strongest), strongest)
            both += weights[y, x] * own * usual[y, x]
            of_seen += weights[y, x] * own * own
            of_usual += weights[y, x] * usual[y, x] ** 2
    return float(abs(both) / np.sqrt(of_seen * of_usual + 1e-18))
