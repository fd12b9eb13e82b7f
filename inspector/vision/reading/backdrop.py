"""Artwork that lies otherwise behind every print: find where it lies on this card."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.kernels.aligned import zero_columns
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import load, reals, store
from inspector.vision.kernels.maths import ONE, TINY, ZERO, clamp, dot, floats, solve
from inspector.vision.print_model import BACKDROP_HEIGHT, STRIP_HEIGHT, Backdrop, Layout
from inspector.vision.reading.background import cover, unclipped_weight

REACH = 5  # cell pixels that the artwork may shift either way
_BLOCK = 16  # columns with one level of light, so that glare and shading draw nothing aside
_ON_STROKES = 0.3  # the weight of a pixel there, where a defect may be
_INNER_ROWS = np.pad(np.ones(STRIP_HEIGHT - 2, np.float32), 1)
_REFINEMENTS = 2
_STIFFNESS = 0.01  # keeps still what the artwork cannot tell, such as a shift along its stripes
_MOST_STEP = 1.0  # cell pixels
_MOST_STRENGTH = 1.6
# The terms whose sum is fitted to the strip, and then the strip itself.
_INK, _ARTWORK, _ALONG, _DOWN, _STRETCH, _TURN, _SEEN = range(7)


@compiled
def unshifted(own: Floats2, layout: Layout, size: int) -> tuple[Floats2, Floats]:
    """Where each column's top pixel lies in a picture of `size` columns, and its place along from -1 to 1."""
    places, along = np.empty((len(layout.owners), 2), np.float32), floats(len(layout.owners))
    width, row = size // (len(layout.row_starts) - 1), 0
    for c, i in enumerate(layout.owners):
        row += int(i >= layout.row_starts[row + 1] and row + 2 < len(layout.row_starts))
        x = layout.centres[i, 0] + own[i, 0] + layout.offsets[c]
        places[c, 0], along[c] = (row + 0.5) * width + x, 2 * x / width
        places[c, 1] = (BACKDROP_HEIGHT - STRIP_HEIGHT) / 2 + own[i, 1]
    return places, along


@loop
def _within(value: float, least: int, most: int) -> float:
    return min(most, max(least, value))


@loop
def _sample(picture: Floats2, places: Floats2, artwork: Floats2) -> None:
    for c in range(len(places)):
        x = _within(places[c, 0], 0, len(picture) - 2)
        y = _within(places[c, 1], 0, BACKDROP_HEIGHT - STRIP_HEIGHT - 1)
        left, top = int(x), int(y)
        upper, lower = load(picture, (left, top)), load(picture, (left, top + 1))
        upper += (load(picture, (left + 1, top)) - upper) * (x - left)
        lower += (load(picture, (left + 1, top + 1)) - lower) * (x - left)
        store(artwork, c, upper + (lower - upper) * (y - top))


@loop
def _centre(values: Floats2, weights: Floats2) -> None:
    """Take away each block's mean, and weigh what is left."""
    for start in range(0, len(values), _BLOCK):
        end, total, weight = min(start + _BLOCK, len(values)), reals(0), reals(0)
        for c in range(start, end):
            square = load(weights, c) * load(weights, c)
            total, weight = total + square * load(values, c), weight + square
        mean = sum(total) / (sum(weight) + TINY)
        for c in range(start, end):
            store(values, c, (load(values, c) - mean) * load(weights, c))


@step
def _search(seen: Floats2, weights: Floats2, picture: Floats2, places: Floats2) -> tuple[int, int]:
    """The whole shift at which the backdrop is most like the centred strip. Every other column will do."""
    flat, size = picture.reshape(-1), 2 * REACH + 1
    costs, starts = floats(size * size), np.empty(len(seen), np.int64)
    for c in range(len(seen)):
        x = int(_within(places[c, 0] + 0.5, REACH, len(picture) - REACH - 1))
        y = int(_within(places[c, 1] + 0.5, REACH, BACKDROP_HEIGHT - STRIP_HEIGHT - REACH))
        starts[c] = (x - REACH) * BACKDROP_HEIGHT + y - REACH
    for start in range(0, len(seen), _BLOCK):
        columns, weight = range(start, min(start + _BLOCK, len(seen)), 2), reals(0)
        for c in columns:
            weight += load(weights, c) * load(weights, c)
        scale = ONE / (sum(weight) + TINY)
        for shift in range(size * size):
            offset, total, square = shift // size * BACKDROP_HEIGHT + shift % size, reals(0), reals(0)
            for c in columns:
                difference = load(seen, c) - load(weights, c) * load(flat, starts[c] + offset)
                total, square = total + difference * load(weights, c), square + difference * difference
            costs[shift] += sum(square) - sum(total) * sum(total) * scale
    best = int(costs.argmin())
    return best // size - REACH, best % size - REACH


@step
def _fit_terms(terms: Floats3) -> Floats:
    """How much of each term best explains the last."""
    flat, system = terms.reshape(len(terms), -1), np.empty((_SEEN, _SEEN + 1), np.float32)
    for a in range(_SEEN):
        for b in range(a, _SEEN + 1):
            system[a, b] = dot(flat[a], flat[b], flat.shape[1])
        for b in range(a):
            system[a, b] = system[b, a]
    for a in range(_ALONG, _SEEN):
        system[a, a] += _STIFFNESS * (system[_ALONG, _ALONG] + system[_DOWN, _DOWN])
    solve(system)
    return system[:, _SEEN].copy()


@loop
def _fill_terms(terms: Floats3, artwork: Floats2, drawn: Floats2, along: Floats, opacity: float) -> None:
    for c in range(1, len(artwork) - 1):
        shown = 1 - opacity * load(drawn, c)
        sideways = (load(artwork, c + 1) - load(artwork, c - 1)) * shown * 0.5
        down = (load(artwork, (c, 1)) - load(artwork, (c, -1))) * shown * 0.5
        store(terms, (_ARTWORK, c), load(artwork, c) * shown)
        store(terms, (_ALONG, c), sideways)
        store(terms, (_DOWN, c), down)
        store(terms, (_STRETCH, c), sideways * along[c])
        store(terms, (_TURN, c), down * along[c])


@compiled
def place_backdrop(
    strip: Floats2, drawn: Floats2, own: Floats2, layout: Layout, backdrop: Backdrop
) -> tuple[Floats2, Floats2]:
    """The artwork behind this strip, in units of ink, and each column's place in the backdrop."""
    terms = zero_columns((_SEEN + 1) * len(strip)).reshape(_SEEN + 1, len(strip), STRIP_HEIGHT)
    weights, artwork = zero_columns(len(strip)), zero_columns(len(strip))
    for c in range(1, len(strip) - 1):
        bare = 1 - (1 - _ON_STROKES) * cover(load(drawn, c))
        store(weights, c, bare * unclipped_weight(load(strip, c)) * load(_INNER_ROWS, 0))
        store(terms, (_INK, c), load(drawn, c))
        store(terms, (_SEEN, c), load(strip, c))
    ink, seen = terms[_INK], terms[_SEEN]
    _centre(ink, weights)
    _centre(seen, weights)
    flat_ink, flat_seen = ink.reshape(-1), seen.reshape(-1)
    gain = max(dot(flat_ink, flat_seen, ink.size) / (dot(flat_ink, flat_ink, ink.size) + TINY), ONE)
    for c in range(len(strip)):
        store(artwork, c, load(seen, c) / gain - load(ink, c))

    places, along = unshifted(own, layout, len(backdrop.picture))
    x, y = _search(artwork, weights, backdrop.picture, places)
    for c in range(len(strip)):
        places[c, 0], places[c, 1] = places[c, 0] + x, places[c, 1] + y
    strength = ZERO
    for _ in range(_REFINEMENTS):
        _sample(backdrop.picture, places, artwork)
        _fill_terms(terms, artwork, drawn, along, backdrop.opacity)
        for term in range(_ARTWORK, _SEEN):
            _centre(terms[term], weights)
        amounts = _fit_terms(terms)
        strength = np.float32(min(_MOST_STRENGTH, max(0, amounts[_ARTWORK] / max(amounts[_INK], ONE))))
        scale = ONE / max(amounts[_ARTWORK], gain / 2)
        for c in range(len(strip)):
            places[c, 0] += clamp((amounts[_ALONG] + amounts[_STRETCH] * along[c]) * scale, _MOST_STEP)
            places[c, 1] += clamp((amounts[_DOWN] + amounts[_TURN] * along[c]) * scale, _MOST_STEP)
    _sample(backdrop.picture, places, artwork)
    for c in range(len(strip)):
        store(artwork, c, load(artwork, c) * strength)
    return artwork, places
