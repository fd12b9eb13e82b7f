"""Parts with a brightness of their own on each card: chips, whose lines are checked, and holograms."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from calibration.design.overlay import Array, all_but_odd, spread_of
from inspector.vision.card.artwork import detail_of, mirror_likeness
from inspector.vision.card.design import Mirror

_CHANGING = 0.04  # an area whose spread is larger could hide the loss of fine lines in its tolerance
_SOLID = np.ones((7, 7))  # points, that the least such area covers
_TOGETHER = 0.25  # of the change in an area's most changing point, that its other points share
_AROUND = 0.15  # and that the card around it shares at most, where glare would fade out slowly
_EDGE = 3  # points, in which its edge shows: dark on one card and light on the next
_GRAIN = 0.003  # the spread of the detail in a blank area
_STEADY = 0.6  # the scans' least correlation with lines that can be relied on
_ONE_PATTERN = 0.5  # of the scans' detail; a chip's is nearly all its lines, and a hologram's changes
_OUT_OF_TURN = 0.1  # of the scans
_AS_BRIGHT = 0.05  # chips that differ by less are in no order


def mirroring_areas(changes: Array, checked: Array) -> Iterator[Array]:
    """Each brightens and darkens as one, which parts a chip from a hologram beside it.

    `changes` are the scans' differences from their median.
    """
    changes = ndimage.uniform_filter(np.nan_to_num(changes), (1, 3, 3))
    spread = spread_of(changes)
    left = ndimage.binary_closing(spread > _CHANGING, np.ones((3, 3))) & checked
    while (left := ndimage.binary_opening(left, _SOLID)).any():
        seed = np.unravel_index(np.where(left, ndimage.minimum_filter(spread, 5), -1).argmax(), left.shape)
        own = changes[:, seed[0], seed[1]]
        shared = np.tensordot(own, changes, 1) / max(own @ own, 1e-9)
        groups, _ = ndimage.label(left & (shared > _TOGETHER))
        area = ndimage.binary_fill_holes(groups == groups[seed]) if groups[seed] else left & False
        area[seed] = True
        near = ndimage.maximum_filter(area, 2 * _EDGE - 1)
        around = ndimage.maximum_filter(near, 3) & ~near & checked
        if ndimage.binary_erosion(area, _SOLID).any() and np.median([0, *shared[around]]) < _AROUND:
            yield area
        left &= ~near


def lines_of(stack: Array, area: Array) -> Mirror | None:
    """None if the area has no lines that every card shows."""
    (span,) = ndimage.find_objects(area.view(np.uint8))
    details = np.array([detail_of(seen[span]) for seen in stack])
    # Lines that turn from dark to light would cancel in a median.
    inner = ndimage.binary_erosion(area[span], iterations=_EDGE)
    patterns, strengths, _ = np.linalg.svd(details[:, inner], full_matrices=False)
    if strengths[0] ** 2 <= _ONE_PATTERN * (strengths**2).sum():
        return None
    pattern = patterns[:, 0]
    details *= np.sign(pattern)[:, None, None].astype(np.float32)
    usual = np.median(details, axis=0)
    gains = details[:, inner] @ usual[inner] / max(usual[inner] @ usual[inner], 1e-12)
    variance = spread_of(details - gains[:, None, None] * usual) ** 2
    lined = ndimage.uniform_filter((usual * inner) ** 2, 5) > ndimage.uniform_filter(variance * inner, 5)
    weights = (inner & lined) * _GRAIN**2 / (_GRAIN**2 + ndimage.uniform_filter(variance, 3))
    mirror = Mirror(
        span[0].start, span[1].start, (usual * inner).astype(np.float32), weights.astype(np.float32), 0.0
    )
    least = all_but_odd(np.array([mirror_likeness(seen, mirror) for seen in stack]), low=True)
    levels = stack[:, *span][:, inner].mean(axis=1) - np.nanmedian(stack, axis=(1, 2))  # whatever the light
    if least > _STEADY and _turns_with_brightness(pattern > 0, levels):
        return mirror._replace(least_likeness=least / 2)
    return None


def _turns_with_brightness(signs: Array, levels: Array) -> bool:
    """A chip's lines look light only while it is dark. A hologram's come and go at any brightness."""
    above, below = levels > levels[:, None] + _AS_BRIGHT, levels < levels[:, None] - _AS_BRIGHT
    out_of_turn = np.array([(above & one | below & ~one).sum(axis=1) for one in (signs, ~signs)])
    return bool(out_of_turn.min() <= _OUT_OF_TURN * len(signs))
