"""Where each print belongs in the design, and how far the scans' own prints stray from there."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from calibration.design.overlay import Array
from calibration.design.turns import fit_turns
from inspector.vision.card.design import CardPose, Place
from inspector.vision.card.locating import is_at
from inspector.vision.card.places import inverse, offset_of, seeming_turn_deg, transform
from inspector.vision.kernels.arrays import Floats2, GreyImage
from inspector.vision.model import TextPrint
from inspector.vision.reader import Reader

# A print that is 1.4 mm or 3° off must fail, though its place and its own pose are each known only so well.
TOLERANCE_MM, TOLERANCE_DEG = 1.2, 2.0
_SKEWED_DEG = 3.0  # from the middling scan: no character's shape explains that
_WITHIN, _HEADROOM = 0.8, 3.0  # scans beyond this share of a default widen it by so many times their excess
_ODD = 2.5  # times as far as most scans, which is a misplaced card among them and widens nothing
_MOST = 80  # per cent of the scans
_STEADIER = 0.7  # a later character becomes the pivot if its spread is under this share of the first's


def in_design(rows: Sequence[Floats2], poses: Sequence[CardPose]) -> Array:
    """Each scan's points, or a print's poses, in design millimetres."""
    pairs = zip(rows, poses, strict=True)
    return np.array([transform(np.ascontiguousarray(one, np.float32), inverse(pose)) for one, pose in pairs])


def usual_rows(seen: Array) -> Floats2:
    """Midway between the scans' mean and the middle of their range, leaving out those far from the rest.

    A printer's place wanders between hard limits, which the extremes tell better than the mean.
    """
    apart = np.hypot(*(seen - np.median(seen, axis=0))[..., :2].T).mean(axis=0)
    near = seen[_are_usual(apart)]
    usual, middles = near.mean(axis=0), near[..., :2].mean(axis=1)
    usual[:, :2] += ((middles.min(axis=0) + middles.max(axis=0)) / 2 - middles.mean(axis=0)) / 2
    return np.asarray(usual, np.float32)


def _are_usual(distances: Array) -> Array:
    """Among five scans the percentile reaches into the farthest, which must not vouch for itself."""
    most = min(np.percentile(distances, _MOST), np.sort(distances)[-2])
    return np.asarray(distances <= _ODD * most)


def pivot_of(seen: Array, row_length: int) -> int:
    """Proportional print keeps its start, its middle or its end in place."""
    along = np.median(seen[:, 0, 2:4], axis=0)
    spreads = {
        i: float(np.std(seen[:, i, :2] @ along)) / _STEADIER for i in (row_length // 2, row_length - 1)
    }
    spreads[0] = float(np.std(seen[:, 0, :2] @ along))
    return min(spreads, key=spreads.__getitem__)


def fit_place(
    seen: Array, usual: Floats2, pivot: int | None, tolerance_mm: float | None, texts: Sequence[str] = ()
) -> Place:
    """A tolerance that the plant gives stands, whatever the scans show. A short print gives its `texts`."""
    offsets, place = np.array([offset_of(one, usual, pivot) for one in seen]), Place(0, 0, pivot or 0)
    if texts:
        straight = abs(offsets[:, 2] - np.sort(offsets[:, 2])[len(offsets) // 2]) < _SKEWED_DEG
        place = place._replace(turns_deg=fit_turns(seen[straight], usual, list(compress(texts, straight))))
        offsets[:, 2] -= [seeming_turn_deg(text, place.turns_deg) for text in texts]
    distances_mm, angles_deg = np.hypot(*offsets[:, :2].T), abs(offsets[:, 2])
    usual_mm = abs(offsets[_are_usual(distances_mm), :2])
    # A print strays along each axis by itself, and a few scans seldom show both at their farthest.
    farthest_mm = (np.hypot(*usual_mm.T).max() + np.hypot(*usual_mm.max(axis=0))) / 2
    farthest_deg = angles_deg[_are_usual(angles_deg)].max()
    return place._replace(
        tolerance_mm=tolerance_mm or _limit(farthest_mm, TOLERANCE_MM),
        tolerance_deg=_limit(farthest_deg, TOLERANCE_DEG),
    )


def _limit(farthest: float, default: float) -> float:
    return default + _HEADROOM * max(float(farthest) - _WITHIN * default, 0)


def find_lookalikes(
    first: TextPrint, frames: Sequence[GreyImage], poses: Sequence[CardPose]
) -> tuple[Floats2, ...]:
    """The other lines of the card that the search for its first print finds too."""
    reader, places = Reader(first.model), [first.poses]
    for frame, pose in zip(frames, poses, strict=True):
        for found in reader.find_all(frame):
            if not any(is_at(found.poses, place, pose) for place in places):
                places.append(transform(found.poses, inverse(pose)))
    return tuple(places[1:])
