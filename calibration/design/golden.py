"""The artwork's checks and their limits, from the overlaid scans."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from calibration.design.appearance import UNCHECKED, broad_changes, fit_appearance
from calibration.design.coordinates import Coordinates
from calibration.design.mirrors import lines_of, mirroring_areas
from calibration.design.outline import fit_outline
from calibration.design.overlay import Array, all_but_odd, median_of, spread_of
from inspector.vision.card.artwork import (
    MOST_TINT,
    measure,
    tint_excess,
)
from inspector.vision.card.design import BLOCK, Artwork, Colours
from inspector.vision.card.outline import check_outline
from inspector.vision.card.tints import colour_shares, tint

_STRAY_MM = 3.0  # the marks of one that is misplaced begin within this distance
_MOST_EXCESS = 0.18  # brightness times square millimetres; another denomination has twice as much
_MIRRORING, _MIRROR_MARGIN = 0.08, 5  # the spread of an area whose brightness is not checked; and points
_HIGHLIGHT, _HIGHLIGHT_MM = 0.04, 7.0  # by how much an area is lighter, and how wide it is
_LOST = 0.35  # how much less correlation than the scans' fails a card
# A card that lacks twice as much correlation as the scans do, within these bounds, is registered again.
_SLIGHTLY = 0.01, 0.04
_LEAST_TINT = 0.02  # of a colour's share: about 8% of white balance
_TINT_SPREADS = 4.0
_MOST_UNSEEN = 0.15  # of the card, beyond what the scans lack
_FOLDS, _HEADROOM = 5, 2.0  # times the scans' own worst, if that is more than the default
_UNDER_A_STAIN = 0.6  # as far as held-out scans widen the limit, since a few scans say little of each other
_MOST_WIDENED = 10.0  # a stain has several times as much
_CLEAN = 1.5  # times the limit, that no held-out scan exceeds in a clean fit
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


def fit_artwork(card: Coordinates, frames: Iterable[NDArray[np.uint8]], prints: Prints) -> Golden:
    """Frames keep their colour, and come one at a time."""
    overlay, face, (left, top, right, bottom) = card.overlay, card.face, card.box
    stack, outline = overlay.stack(), None if face.all() else fit_outline(overlay, right - left, bottom - top)
    known = np.isfinite(median_of(stack))
    checked, face = known & ~overlay.mask(prints.outlines, prints.tolerance_mm), face & known
    strays = prints.tolerance_mm * overlay.mask(prints.zones, _STRAY_MM)
    changes = broad_changes(stack, checked, face, overlay.pitch_mm)
    areas = list(mirroring_areas(changes, checked & face))
    for area in areas:
        if np.median(spread_of(changes[:, area])) > _MIRRORING:
            checked = checked & ~ndimage.maximum_filter(area, _MIRROR_MARGIN)
    glares = _glares(changes * checked, overlay.pitch_mm)
    appearance = fit_appearance(stack, checked, face, strays, overlay.pitch_mm, glares)
    likeness = all_but_odd(np.array(overlay.likeness), low=True)
    artwork = Artwork(
        overlay.halvings,
        overlay.grid,
        np.median(overlay.poses, axis=0),
        overlay.landmarks,
        appearance,
        face.astype(np.float32),
        (~overlay.mask([*prints.outlines, *prints.zones], _STRAY_MM)).astype(np.float32),
        usual_likeness=likeness - float(np.clip(1 - likeness, *_SLIGHTLY)),
        least_likeness=likeness - _LOST,
        most_excess=_MOST_EXCESS,
        most_unseen=0.0,
        mirrors=tuple(filter(None, (lines_of(stack, area) for area in areas))),
        glares=glares,
        outline=outline,
    )
    _, worst, mirrors, unseen = map(np.array, zip(*(measure(seen, artwork) for seen in stack), strict=True))
    held_out = np.zeros(len(stack))
    # A scan fits the tolerances that it has helped to set, so the limit comes from those that have not.
    for fold in np.arange(len(stack)) % _FOLDS == np.arange(_FOLDS)[:, None]:
        others = artwork._replace(
            appearance=fit_appearance(stack[~fold], checked, face, strays, overlay.pitch_mm, glares)
        )
        held_out[fold] = [measure(seen, others).most for seen in stack[fold]]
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
    if outline:
        odd |= [
            bool(check_outline(*scan, outline)) for scan in zip(overlay.pyramids, overlay.poses, strict=True)
        ]
    looks = [
        (frame.ndim == 3, colour_shares(frame, pose @ overlay.grid, overlay.shape))
        for frame, pose in zip(frames, overlay.poses, strict=True)
    ]
    coloured, shares = map(np.array, zip(*looks, strict=True))
    if coloured.mean() > 0.5:  # grey scans among them would widen every colour's tolerance
        colours = _colours(shares[coloured], _block_means(face & (appearance.lightest < UNCHECKED)) == 1)
        artwork = artwork._replace(colours=colours)
        odd |= [tint_excess(one, colours).max() > MOST_TINT for one in shares]
    checked_mm2 = float(appearance.weights.sum()) * overlay.pitch_mm**2
    # With no outline the scans may show no card, and its surroundings too: only a clean fit is relied on.
    sure = (
        artwork.most_excess <= _MOST_WIDENED * _MOST_EXCESS
        if outline
        else not odd.any() and held_out.max() <= _CLEAN * _MOST_EXCESS
    )
    usable = checked_mm2 >= _LEAST_DESIGN_MM2 and sure
    return Golden(artwork, np.flatnonzero(odd).tolist(), len(areas) - len(artwork.mirrors), usable)


def _glares(changes: Array, pitch_mm: float) -> bool:
    wide = ndimage.uniform_filter(np.nan_to_num(changes), round(_HIGHLIGHT_MM / pitch_mm), axes=(1, 2))
    return all_but_odd(wide.max(axis=(1, 2))) > _HIGHLIGHT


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
