"""The background behind the number: glare, and artwork that lies a little otherwise on every card."""

from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.kernels.aligned import empty_columns, zero_columns
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.kernels.maths import TINY, clip
from inspector.vision.print_model import STRIP_HEIGHT

_WHITE = 255  # the top of the camera's range
_NEARLY = 8  # grey levels below that, from which noise reaches it
_CLIPPED_WEIGHT = 0.005
_FULL_INK = 0.3  # where a drawing is this dark, no background shows
_SHADOW = 0.1  # of ink; flat print dips no further below its background
_COVERED_WEIGHT = 0.08  # of a pixel that shows no background, against 1 for a bare one
_HIDDEN_BY_INK = 0.65  # of a change in the background: ink hides artwork, and glare lies over it
_BLOCK = 3  # columns. With the next blocks on each side, the background is smoothed as far along as down.
_SMOOTHING_PX = 3
_DOWN = np.exp(-((np.subtract(*np.indices((STRIP_HEIGHT,) * 2)) / _SMOOTHING_PX) ** 2) / 2).astype(np.float32)


class Overlay(NamedTuple):
    """A strip, and what it should show: background + gain × (drawn + artwork)."""

    strip: Floats2
    drawn: Floats2
    gains: Floats  # (columns,)
    artwork: Floats2
    trust: Floats2


@loop
def as_seen(grey: Lanes) -> Lanes:
    """Within the camera's range. Dark ink makes a strip's levels negative."""
    return clip(grey, -_WHITE, _WHITE)


@loop
def visible(background: Lanes, gain: float) -> Lanes:
    """The grey levels that the camera's range leaves between background and ink."""
    return as_seen(background + gain) - as_seen(background)


@loop
def unclipped_weight(grey: Lanes) -> Lanes:
    """1 within the camera's range, and next to nothing at its top, where the true level is unknown."""
    return clip((_WHITE - abs(grey)) / _NEARLY, _CLIPPED_WEIGHT, 1)


@loop
def marked(drawn: Lanes) -> Lanes:
    """A drawing's ink, to which the shadows of embossed strokes count."""
    return max(drawn, -2 * _SHADOW - drawn)


@loop
def cover(drawn: Lanes) -> Lanes:
    """1 on a stroke, and 0 on bare background."""
    return clip(marked(drawn) / _FULL_INK, 0, 1)


@loop
def _expected(overlay: Overlay, background: Floats2, c: int) -> Lanes:
    return load(background, c) + overlay.gains[c] * (load(overlay.drawn, c) + load(overlay.artwork, c))


@loop
def subtract(overlay: Overlay, background: Floats2, c: int) -> Lanes:
    """Column `c` of the strip, less what the camera would have seen of the drawing."""
    return load(overlay.strip, c) - as_seen(_expected(overlay, background, c))


@loop
def _smooth_blocks(sums: Floats2, weights: Floats2, means: Floats2) -> None:
    """All three have an empty block at each end."""
    for block in range(1, len(sums) - 1):
        total, weight = reals(0), reals(0)
        for row in range(STRIP_HEIGHT):
            total += sums[block, row] * load(_DOWN, row)
            weight += weights[block, row] * load(_DOWN, row)
        store(sums, block, total)
        store(weights, block, weight)
    for block in range(1, len(sums) - 1):
        total = load(sums, block - 1) + 2 * load(sums, block) + load(sums, block + 1)
        weight = load(weights, block - 1) + 2 * load(weights, block) + load(weights, block + 1)
        store(means, block, total / (weight + TINY))
    store(means, 0, load(means, 1))
    store(means, len(means) - 1, load(means, len(means) - 2))


@step
def follow_background(overlay: Overlay, background: Floats2, most: float) -> Floats2:
    """The background, corrected by what shows between strokes. No pixel pulls it more than `most` ink."""
    strip, drawn, gains, _, trust = overlay
    blocks = -(-len(strip) // _BLOCK)
    sums, weights, means = zero_columns(blocks + 2), zero_columns(blocks + 2), zero_columns(blocks + 2)
    for block in range(blocks):
        total, weight = reals(0), reals(0)
        for c in range(block * _BLOCK, min((block + 1) * _BLOCK, len(strip))):
            # By what should be there: on background that is clipped, a blot would be all that had any weight.
            say = unclipped_weight(_expected(overlay, background, c)) * load(trust, c)
            say, reach = say * (1 + _COVERED_WEIGHT - cover(load(drawn, c))), most * gains[c]
            total += say * clip(subtract(overlay, background, c), -reach, reach)
            weight += say
        store(sums, block + 1, total)
        store(weights, block + 1, weight)
    _smooth_blocks(sums, weights, means)
    followed = empty_columns(len(strip))
    for c in range(len(strip)):
        block, past = divmod(c + (_BLOCK + 1) // 2, _BLOCK)
        before, after = load(means, block), load(means, block + 1)
        change = before + (after - before) * (past / _BLOCK)
        store(followed, c, load(background, c) + change * (1 - _HIDDEN_BY_INK * load(drawn, c)))
    return followed
