"""The artwork's checks and their limits, from the overlaid scans."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from calibration.design.appearance import UNCHECKED, fit_appearance
from calibration.design.overlay import Array, Overlay, all_but_odd, median_of, spread_of
from inspector.vision.card.artwork import (
    MOST_TINT,
    colour_shares,
    detail_of,
    measure,
    mirror_likeness,
    tint,
    tint_excess,
)
from inspector.vision.card.design import BLOCK, Artwork, Colours, Mirror

_STRAY_MM = 3.0  # the marks of one that is misplaced begin within this distance
_MOST_EXCESS = 0.18  # brightness times square millimetres; another denomination has twice as much
_CHANGING = 0.04  # an area whose spread is larger could hide the loss of fine lines in its tolerance
_MIRROR_EDGE = 3  # points, in which its edge shows: dark on one card and light on the next
_GRAIN = 0.003  # the spread of the detail in a blank area
_STEADY = 0.6  # the scans' least correlation with lines that can be relied on
_OUT_OF_TURN = 0.1  # of the scans
_LOST = 0.35  # how much less correlation than the scans' fails a card
_SLIGHTLY = 0.1  # less correlation than that, which needs no second try at registering
_LEAST_TINT = 0.02  # of a colour's share: about 8% of white balance
_TINT_SPREADS = 4.0
_MOST_UNSEEN = 0.15  # of the card, beyond what the scans lack
_FOLDS, _HEADROOM = 5, 2.0  # times the scans' own worst, if that is more than the default
_UNDER_A_STAIN = 0.6  # as far as held-out scans widen the limit, since a few scans say little of each other
_MOST_WIDENED = 10.0  # a stain has several times as much
_LEAST_DESIGN_MM2 = 600.0  # an eighth of a card


class Prints(NamedTuple):
    """What varies from card to card, in the design."""

    outlines: Sequence[Array]
    zones: Sequence[Array]  # blanks that move with their prints
    tolerance_mm: float


class Golden(NamedTuple):
    artwork: Artwork
    odd: list[int]  # the scans that it rejects
    free: int  # areas with a look of their own on each card and no lines to go by, as a hologram has
    is_usable: bool  # whether the scans agree on enough, and well enough, for a stain to show


def fit_artwork(overlay: Overlay, frames: Iterable[NDArray[np.uint8]], face: Array, prints: Prints) -> Golden:
    """`face` marks the card, or else the whole grid. Frames keep their colour, and come one at a time."""
    stack, outlined = overlay.stack(), not face.all()
    known = np.isfinite(median_of(stack))
    checked, face = known & ~overlay.mask(prints.outlines, prints.tolerance_mm), face & known
    strays = prints.tolerance_mm * overlay.mask(prints.zones, _STRAY_MM)
    appearance, spread = fit_appearance(stack, checked, face, strays, overlay.pitch_mm)
    likeness = all_but_odd(np.array(overlay.likeness), low=True)
    areas = _changing_areas(stack, spread, checked & face)
    artwork = Artwork(
        overlay.halvings,
        overlay.grid,
        np.median(overlay.poses, axis=0),
        overlay.landmarks,
        appearance,
        face.astype(np.float32),
        (~overlay.mask([*prints.outlines, *prints.zones], _STRAY_MM)).astype(np.float32),
        usual_likeness=likeness - _SLIGHTLY,
        least_likeness=likeness - _LOST,
        most_excess=_MOST_EXCESS,
        most_unseen=0.0,
        mirrors=tuple(filter(None, areas)),
    )
    excess, mirrors, unseen = map(np.array, zip(*(measure(seen, artwork) for seen in stack), strict=True))
    worst, held_out = excess.max(axis=(1, 2)), np.zeros(len(stack))
    # A scan fits the tolerances that it has helped to set, so the limit comes from those that have not.
    for fold in np.arange(len(stack)) % _FOLDS == np.arange(_FOLDS)[:, None]:
        others = artwork._replace(
            appearance=fit_appearance(stack[~fold], checked, face, strays, overlay.pitch_mm)[0]
        )
        held_out[fold] = [measure(seen, others).excess.max() for seen in stack[fold]]
    artwork = artwork._replace(
        most_excess=max(
            _MOST_EXCESS,
            _HEADROOM * all_but_odd(worst),
            min(_HEADROOM * all_but_odd(held_out), _UNDER_A_STAIN),
        ),
        most_unseen=all_but_odd(unseen) + _MOST_UNSEEN,
    )
    odd = (worst > artwork.most_excess) | (mirrors < [one.least_likeness for one in artwork.mirrors]).any(
        axis=1
    )
    odd |= (np.array(overlay.likeness) < artwork.least_likeness) | (unseen > artwork.most_unseen)
    looks = [
        (frame.ndim == 3, colour_shares(frame, pose @ overlay.grid, overlay.shape))
        for frame, pose in zip(frames, overlay.poses, strict=True)
    ]
    coloured, shares = map(np.array, zip(*looks, strict=True))
    if coloured.mean() > 0.5:  # grey scans among them would widen every colour's tolerance
        colours = _colours(shares[coloured], _block_means(face & (appearance.lightest < UNCHECKED)) == 1)
        artwork = artwork._replace(colours=colours)
        odd |= [tint_excess(one, colours).max() > MOST_TINT for one in shares]
    checked_mm2 = float((appearance.weights * face).sum()) * overlay.pitch_mm**2
    # With no outline the scans may show no card, and its surroundings too: only a clean fit is relied on.
    sure = (
        artwork.most_excess <= _MOST_WIDENED * _MOST_EXCESS
        if outlined
        else not odd.any() and held_out.max() <= _MOST_EXCESS
    )
    usable = checked_mm2 >= _LEAST_DESIGN_MM2 and sure
    return Golden(artwork, np.flatnonzero(odd).tolist(), len(areas) - len(artwork.mirrors), usable)


def _changing_areas(stack: Array, spread: Array, checked: Array) -> list[Mirror | None]:
    changing = ndimage.binary_closing(spread > _CHANGING, np.ones((3, 3))) & checked
    groups, _ = ndimage.label(ndimage.binary_opening(changing, np.ones((7, 7))))
    spans = enumerate(ndimage.find_objects(groups), 1)
    return [_mirror(stack, span, groups[span] == label) for label, span in spans]


def _mirror(stack: Array, span: tuple[slice, ...], area: Array) -> Mirror | None:
    """None if the area has no lines that every card shows."""
    details = np.array([detail_of(seen[span]) for seen in stack])
    # Lines that turn from dark to light would cancel in a median.
    inner = ndimage.binary_erosion(area, iterations=_MIRROR_EDGE)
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
    least = all_but_odd(np.array([mirror_likeness(seen, mirror) for seen in stack]), low=True)
    levels = stack[:, *span][:, inner].mean(axis=1) - np.nanmedian(stack, axis=(1, 2))  # whatever the light
    if least > _STEADY and _turns_with_brightness(pattern > 0, levels):
        return mirror._replace(least_likeness=least / 2)
    return None


def _turns_with_brightness(signs: Array, levels: Array) -> bool:
    """A chip's lines look light only while it is dark. A hologram's come and go at any brightness."""
    ordered = signs[np.argsort(levels)]
    before, after = np.cumsum(np.r_[False, ordered]), np.cumsum(np.r_[False, ~ordered[::-1]])[::-1]
    out_of_turn = np.minimum(before + after, len(signs) - before - after)
    return bool(out_of_turn.min() <= _OUT_OF_TURN * len(signs))


def _colours(shares: Array, checked: Array) -> Colours:
    usual = np.median(shares, axis=0)
    spread = spread_of(np.array([tint(one, usual) for one in shares]))
    return Colours(
        usual, np.where(checked, _LEAST_TINT + _TINT_SPREADS * spread, UNCHECKED).astype(np.float32)
    )


def _block_means(points: Array) -> Array:
    rows, columns = points.shape
    return np.asarray(
        points.reshape(rows // BLOCK, BLOCK, columns // BLOCK, BLOCK).mean(axis=(1, 3)), np.float32
    )
