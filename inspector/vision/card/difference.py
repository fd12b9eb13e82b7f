"""A card against the golden image, once light and glare are taken out."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.card.design import BLOCK, Appearance
from inspector.vision.card.pyramid import BRIGHTNESS
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import FLOATS, Lanes, load, reals, store
from inspector.vision.kernels.maths import ONE, TINY, ZERO, clip, floats, whole

_SUMS = 5  # of the weights, the golden image, the change from it, the first's square, and their product
_FLAT = 0.03**2  # a window whose brightness varies less than this tells nothing about its contrast
_LEAST_GAIN, _MOST_GAIN = 0.3, 1.5  # the strongest glare takes this much contrast away
_STEADY_GAIN = 0.8  # the least without glare; with less, a pale part of the design could be missing
_VEILING = 0.6  # the gain that glare takes away for each unit of brightness that it adds
_WHITE, _CLIPPING = float(BRIGHTNESS[-1]), 4.0  # and what is left for each unit below white


@loop
def _add_row(seen: Floats, values: Floats, weights: Floats, sums: Floats2) -> None:
    for x in range(len(seen)):
        weight, value, change = weights[x], values[x], seen[x] - values[x]
        weight, change = (ZERO, ZERO) if np.isnan(change) else (weight, change)
        sums[0, x] += weight
        sums[1, x] += weight * value
        sums[2, x] += weight * change
        sums[3, x] += weight * value * value
        sums[4, x] += weight * value * change


@loop
def _add_blocks(points: Floats, blocks: Floats) -> None:
    for i in range(len(points) // BLOCK):
        for x in range(BLOCK):
            blocks[i] += points[BLOCK * i + x]


@loop
def _in_window(blocks: Floats2, k: int, first: int, columns: int) -> Lanes:
    """The sums of 3×3 blocks, from each top left one."""
    total = reals(0)
    for row in range(3):
        for column in range(3):
            total += load(blocks, (k, first + row * columns + column))
    return total


@loop
def _ratio(values: Floats, weights: Floats) -> np.float32:
    """Of their sums."""
    total, weight = ZERO, TINY
    for i in range(len(values)):
        total, weight = total + values[i], weight + weights[i]
    return np.float32(total / weight)


@step
def _belts_light(seen: Floats2, usual: Appearance) -> np.float32:
    """Its mean change. A fit in windows would take a second card for light."""
    changes, counts = floats(seen.shape[1]), floats(seen.shape[1])
    for y in range(0, len(seen), 2):
        for x in range(seen.shape[1]):
            change = seen[y, x] - usual.brightness[y, x]
            counted = (usual.belt[y, x] == 1) & ~np.isnan(change)
            changes[x] += change if counted else ZERO
            counts[x] += ONE if counted else ZERO
    return _ratio(changes, counts)


@step
def _light(seen: Floats2, usual: Appearance, glares: bool) -> tuple[Floats, Floats]:
    """For each block, the gain and offset that take the golden image to the card in the window around it.

    They come row after row, and each row has one block to spare.
    """
    rows, columns = seen.shape[0] // BLOCK, seen.shape[1] // BLOCK + 1
    count = whole(rows * columns, FLOATS)
    blocks = np.zeros((_SUMS, count + 2 * columns + 2), np.float32)  # with empty ones all round
    sums = np.empty((_SUMS, seen.shape[1]), np.float32)
    for row in range(rows):
        sums.fill(0)
        for y in range(row * BLOCK, (row + 1) * BLOCK):
            _add_row(seen[y], usual.brightness[y], usual.weights[y], sums)
        for k in range(_SUMS):
            _add_blocks(sums[k], blocks[k, (row + 1) * columns + 1 :])
    gains, offsets, overall = floats(count), floats(count), _ratio(blocks[2], blocks[0])
    for i in range(0, count, FLOATS):
        share = 1 / (_in_window(blocks, 0, i, columns) + 1e-6)
        mean, change = _in_window(blocks, 1, i, columns) * share, _in_window(blocks, 2, i, columns) * share
        spread = max(_in_window(blocks, 3, i, columns) * share - mean * mean, 0)
        gain = 1 + (_in_window(blocks, 4, i, columns) * share - mean * change) / (spread + _FLAT)
        veiled = min(_STEADY_GAIN - _VEILING * (change - overall), _CLIPPING * (_WHITE - mean - change))
        gain = clip(gain, clip(veiled, _LEAST_GAIN if glares else _STEADY_GAIN, _STEADY_GAIN), _MOST_GAIN)
        store(gains, i, gain)
        store(offsets, i, mean + change - gain * mean)
    return gains, offsets


@loop
def _between_blocks(point: int, blocks: int) -> tuple[np.uint64, np.uint64, np.float32]:
    """The blocks whose middles are on each side of a point, and how far it is from the first."""
    place = min(max((point + 0.5) / BLOCK - 0.5, 0.0), blocks - 1.0)
    return np.uint64(place), np.uint64(min(int(place) + 1, blocks - 1)), np.float32(place - int(place))


@step
def _along_rows(blocks: Floats, rows: int, columns: int) -> Floats2:
    """Each row of blocks, interpolated to the grid's columns."""
    points, width = np.empty((rows, columns), np.float32), columns // BLOCK
    for row in range(rows):
        own, out = blocks[row * (width + 1) :], points[row]
        for x in range(BLOCK // 2):
            out[x], out[columns - 1 - x] = own[0], own[width - 1]
        for i in range(width - 1):
            for x in range(BLOCK):
                out[BLOCK * i + BLOCK // 2 + x] = own[i] + np.float32((x + 0.5) / BLOCK) * (
                    own[i + 1] - own[i]
                )
    return points


@compiled
def difference(seen: Floats2, usual: Appearance, glares: bool) -> Floats2:
    """What smooth changes of light and contrast do not explain; 0 outside the frame.

    The card and the belt each have their own light, as a glossy card's changes with its tilt.
    """
    belts_light = _belts_light(seen, usual)
    (rows, columns), light, rest = seen.shape, _light(seen, usual, glares), np.empty(seen.shape, np.float32)
    gains, offsets = (
        _along_rows(light[0], rows // BLOCK, columns),
        _along_rows(light[1], rows // BLOCK, columns),
    )
    for y in range(rows):
        top, bottom, share = _between_blocks(y, len(gains))
        for x in range(columns):
            gain = gains[top, x] + share * (gains[bottom, x] - gains[top, x])
            offset = offsets[top, x] + share * (offsets[bottom, x] - offsets[top, x])
            of_card = seen[y, x] - gain * usual.brightness[y, x] - offset
            of_belt, belt = seen[y, x] - usual.brightness[y, x] - belts_light, usual.belt[y, x]
            one, other = of_card if belt < 1 else of_belt, of_belt if belt > 0 else of_card
            least = max(min(one, other), min(max(one, other), ZERO))  # or 0, if that is between them
            rest[y, x] = ZERO if np.isnan(of_card) else least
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
def fine_detail(values: Floats2) -> Floats2:
    """Each point less the mean of its four neighbours, mirrored at the edges; 0 for NaN."""
    detail, bottom, right = np.empty(values.shape, np.float32), len(values) - 1, values.shape[1] - 1
    for y in range(bottom + 1):
        above, below = values[min(abs(y - 1), bottom)], values[max(bottom - abs(bottom - y - 1), 0)]
        for x in range(right + 1):
            beside = values[y, min(abs(x - 1), right)] + values[y, max(right - abs(right - x - 1), 0)]
            own = values[y, x] - (beside + above[x] + below[x]) / 4
            detail[y, x] = 0 if np.isnan(own) else own
    return detail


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
