"""The golden image and its tolerances, from the overlaid scans."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from calibration.design.overlay import Array, Overlay, median_of, spread_of
from inspector.vision.card.artwork import (
    MOST_TINT,
    colour_shares,
    detail_of,
    measure,
    mirror_likeness,
    tint,
    tint_excess,
)
from inspector.vision.card.design import BLOCK, Appearance, Artwork, Colours, Mirror
from inspector.vision.card.difference import difference

_UNCHECKED = 9.0  # a tolerance that no brightness exceeds
_PRINT_MARGIN_MM = 1.3  # a print may stand this far off before it is misplaced
_STRAY_MM = 3.0  # the marks of one that is misplaced begin within this distance
_AGREEING = 0.02  # the spread of brightness at which a point has half its weight
_LEAST_TOLERANCE, _SPREADS = 0.025, 3.0
# What wanders, like the die cut, may also take on this share of the difference to the next point of the grid.
_WANDER = 0.8
_SAMPLING = 0.006, 0.1  # the most spread that a fixed point has: a floor, and a share of the contrast
_EDGE = 7  # points across the card's outline
_MIRRORING = 0.06  # an area whose spread is larger has a brightness of its own on each card
_MOST_EXCESS = 0.18  # brightness times square millimetres; another denomination has twice as much
_CHANGING = 0.02  # an area whose spread is larger could hide the loss of fine lines in its tolerance
_MIRROR_EDGE = 3  # points, in which its edge shows: dark on one card and light on the next
_MOST_ASKED = 0.45  # correlation; other artwork stays under it, and a dusty chip above
_GRAIN = 0.003  # the spread of the detail in a blank area
_STEADY = 0.65  # the scans' least correlation with lines that can be relied on
_LOST = 0.35  # how much less correlation than the scans' fails a card
_SLIGHTLY = 0.1  # less correlation than that, which needs no second try at registering
_LEAST_TINT = 0.02  # of a colour's share: about 8% of white balance
_MOST_UNSEEN = 0.15  # of the card, beyond what the scans lack
_HEADROOM = 2.0  # above the scans' own worst, if that is more than the default
_ODD = 0.1  # of the scans may be unlike the others without widening a limit
_MOST_WIDENED = 10.0  # a stain has several times as much
_LEAST_DESIGN_MM2 = 600.0  # an eighth of a card


class Golden(NamedTuple):
    artwork: Artwork
    odd: list[int]  # the scans that it rejects
    is_usable: bool  # whether the scans agree on enough, and well enough, for a stain to show


def fit_artwork(
    overlay: Overlay, frames: Sequence[NDArray[np.uint8]], face: Array, free: Sequence[Array]
) -> Golden:
    """`face` marks the card on the grid, and `free` outlines all that varies. Frames keep their colour."""
    stack = overlay.stack()
    known = np.isfinite(median_of(stack))
    checked, face = known & ~overlay.mask(free, _PRINT_MARGIN_MM), face & known
    appearance, spread = _appearance(stack, checked, face)
    likeness = float(_all_but_odd(np.array(overlay.likeness), low=True))
    artwork = Artwork(
        overlay.halvings,
        overlay.grid,
        np.median(overlay.poses, axis=0),
        overlay.landmarks,
        appearance,
        face.astype(np.float32),
        (~overlay.mask(free, _STRAY_MM)).astype(np.float32),
        usual_likeness=likeness - _SLIGHTLY,
        least_likeness=likeness - _LOST,
        most_excess=_MOST_EXCESS,
        most_unseen=0.0,
        mirrors=tuple(_mirrors(stack, spread, checked & face)),
    )
    excess, mirrors, unseen = map(np.array, zip(*(measure(seen, artwork) for seen in stack), strict=True))
    worst = excess.max(axis=(1, 2))
    artwork = artwork._replace(
        most_excess=max(_MOST_EXCESS, _HEADROOM * float(_all_but_odd(worst))),
        most_unseen=float(unseen.max()) + _MOST_UNSEEN,
    )
    odd = (worst > artwork.most_excess) | (mirrors < [one.least_likeness for one in artwork.mirrors]).any(
        axis=1
    )
    odd |= np.array(overlay.likeness) < artwork.least_likeness
    if any(frame.ndim == 3 for frame in frames):
        pairs = zip(frames, overlay.poses, strict=True)
        shares = np.array([colour_shares(frame, pose @ overlay.grid, overlay.shape) for frame, pose in pairs])
        colours = _colours(shares, _block_means(face & (appearance.lightest < _UNCHECKED)) == 1)
        artwork = artwork._replace(colours=colours)
        odd |= [tint_excess(one, colours).max() > MOST_TINT for one in shares]
    checked_mm2 = float((appearance.weights * face).sum()) * overlay.pitch_mm**2
    usable = checked_mm2 >= _LEAST_DESIGN_MM2 and artwork.most_excess <= _MOST_WIDENED * _MOST_EXCESS
    return Golden(artwork, np.flatnonzero(odd).tolist(), usable)


def _appearance(stack: Array, checked: Array, face: Array) -> tuple[Appearance, Array]:
    """And the spread of each point."""
    levels = np.array([np.nanmedian(seen[face]) for seen in stack])
    brightness = median_of(stack - (levels - np.median(levels))[:, None, None])
    # Beyond what the scans show, it stays as it is at their edge.
    nearest = ndimage.distance_transform_edt(
        np.isnan(brightness), return_distances=False, return_indices=True
    )
    brightness = brightness[tuple(nearest)]
    usual = Appearance(brightness, checked.astype(np.float32), brightness, brightness)
    for _ in range(3):  # what mirrors must lose its weight before the light around it can be told
        rests = np.array([difference(seen, usual) for seen in stack])
        rests[np.isnan(stack)] = np.nan
        spread = spread_of(rests) * checked
        weights = checked * _AGREEING**2 / (_AGREEING**2 + ndimage.maximum_filter(spread, 3) ** 2)
        usual = usual._replace(weights=weights.astype(np.float32))
    rim = ndimage.morphological_gradient(face.view(np.uint8), _EDGE) > 0
    mirrors = ndimage.binary_closing((spread > _MIRRORING) & ~rim, np.ones((3, 3)))
    mirrors = ndimage.maximum_filter(ndimage.binary_opening(mirrors, np.ones((5, 5))), 5)
    contrast = ndimage.morphological_gradient(brightness, 3)
    wanders = ndimage.uniform_filter(spread - _SAMPLING[1] * contrast, 3) > _SAMPLING[0]
    wanders = ndimage.maximum_filter(wanders, 5) | rim
    tolerance = _LEAST_TOLERANCE + _SPREADS * np.where(wanders, spread, ndimage.maximum_filter(spread, 3))
    tolerance = np.where(checked & ~mirrors, tolerance, _UNCHECKED)
    darkest, lightest = (
        np.asarray(side * tolerance + _WANDER * wanders * (extreme(brightness, 3) - brightness), np.float32)
        for side, extreme in ((-1, ndimage.minimum_filter), (1, ndimage.maximum_filter))
    )
    return Appearance(brightness, np.where(mirrors, 0, usual.weights), darkest, lightest), spread


def _mirrors(stack: Array, spread: Array, checked: Array) -> Iterator[Mirror]:
    changing = ndimage.binary_closing(spread > _CHANGING, np.ones((3, 3))) & checked
    groups, _ = ndimage.label(ndimage.binary_opening(changing, np.ones((7, 7))))
    for label, span in enumerate(ndimage.find_objects(groups), 1):
        details = np.array([detail_of(seen[span]) for seen in stack])
        # Lines that turn from dark to light would cancel in a median.
        inner = ndimage.binary_erosion(groups[span] == label, iterations=_MIRROR_EDGE)
        pattern = np.linalg.svd(details[:, inner], full_matrices=False)[0][:, 0]
        details *= np.sign(pattern)[:, None, None].astype(np.float32)
        usual = np.median(details, axis=0)
        gains = details[:, inner] @ usual[inner] / max(usual[inner] @ usual[inner], 1e-12)
        variance = spread_of(details - gains[:, None, None] * usual) ** 2
        lined = ndimage.uniform_filter((usual * inner) ** 2, 5) > ndimage.uniform_filter(variance * inner, 5)
        weights = (inner & lined) * _GRAIN**2 / (_GRAIN**2 + ndimage.uniform_filter(variance, 3))
        mirror = Mirror(
            span[0].start, span[1].start, (usual * inner).astype(np.float32), weights.astype(np.float32), 0.0
        )
        steady = float(_all_but_odd(np.array([mirror_likeness(seen, mirror) for seen in stack]), low=True))
        if steady > _STEADY:
            yield mirror._replace(least_likeness=min(steady - _LOST, _MOST_ASKED))


def _colours(shares: Array, checked: Array) -> Colours:
    usual = np.median(shares, axis=0)
    spread = spread_of(np.array([tint(one, usual) for one in shares]))
    return Colours(usual, np.where(checked, _LEAST_TINT + _SPREADS * spread, _UNCHECKED).astype(np.float32))


def _block_means(points: Array) -> Array:
    rows, columns = points.shape
    return np.asarray(
        points.reshape(rows // BLOCK, BLOCK, columns // BLOCK, BLOCK).mean(axis=(1, 3)), np.float32
    )


def _all_but_odd(values: Array, low: bool = False) -> Array:
    """The highest over the scans, or the lowest, once the few odd ones are set aside."""
    odd = int(_ODD * len(values))
    return np.asarray(np.sort(values, axis=0)[odd if low else -1 - odd])
