"""The card's edges in the overlaid scans, which give the scale: an ID-1 card is 85.6 mm wide."""

from itertools import product

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.signal import find_peaks

from calibration.design.overlay import Array, Box, Overlay, all_but_odd, median_of
from inspector.vision.card.design import Outline
from inspector.vision.card.outline import BELT, EDGE, SIDES, STRETCHES, measure_edges

CARD_MM = 85.6, 53.98
_SHAPE_ERROR = 0.04  # of the ratio of the sides
_LEAST_MM = 35.0  # long, before the scale is known: a shorter card's characters would be over 6 mm tall
_EDGES_TRIED = 6  # on each side
_SEEN_BY = 0.3  # of the scans
_MOST = 25  # the percentile of the steps along a side that is its clarity
_ABOVE_TEXTURE = 1.5  # times the picture's middling step
_STRETCH = 9  # points
_CORNER = 0.08  # of a side, at each end, where the edge is rounded
_FAINTEST_EDGE = 0.01  # the step in brightness, between neighbouring points, along most of each side
_LEAST_STEP, _ABOVE_GRAIN = (
    0.015,
    2.0,
)  # of an edge on the line: in brightness, and times the belt's own steps
_OUTMOST_MM = 1.5  # where an edge that a scan does not show could be on another card


def find_outline(overlay: Overlay, inside: Box) -> Box | None:
    """The clearest upright rectangle of a card's shape around a box; None if the scans show none."""
    usual = median_of(overlay.stack(), _SEEN_BY)
    # Each with its edges in columns. Texture cancels along a stretch, and a straight edge does not.
    slopes = [np.nan_to_num(np.gradient(view, axis=1)) for view in (usual, usual.T)]
    steps = [abs(uniform_filter1d(slope, _STRETCH, axis=0)) for slope in slopes]
    within = (np.reshape(inside, (2, 2)) - overlay.grid[:2, 2]) / overlay.pitch_mm
    (lefts, rights), (tops, bottoms) = (_edges(step, *within[:, axis]) for axis, step in enumerate(steps))
    steps = [maximum_filter1d(step, 3, axis=1) for step in steps]
    faintest = max(_FAINTEST_EDGE, _ABOVE_TEXTURE * float(np.median(steps[0])))
    best: tuple[float, Box | None] = 0.0, None
    for left, right, top, bottom in product(lefts, rights, tops, bottoms):
        short, long = sorted([right - left, bottom - top])
        if (
            abs(long / short * CARD_MM[1] / CARD_MM[0] - 1) > _SHAPE_ERROR
            or long * overlay.pitch_mm < _LEAST_MM
        ):
            continue
        sides = [_clarity(steps[0], x, top, bottom) for x in (left, right)]
        sides += [_clarity(steps[1], y, left, right) for y in (top, bottom)]
        if min(sides) > faintest and (worth := long * float(np.prod(sides)) ** 0.125) > best[0]:
            corners = np.array([[left, top], [right, bottom]]) * overlay.pitch_mm + overlay.grid[:2, 2]
            best = worth, tuple(corners.ravel().tolist())
    return best[1]


def fit_outline(overlay: Overlay, width_mm: float, height_mm: float) -> Outline:
    """What counts as an edge beside this card, and how far apart its outermost ones are."""
    outline = Outline(
        width_mm, height_mm, np.zeros(SIDES, np.float32), np.ones((SIDES, STRETCHES), np.float32)
    )
    scans = list(zip(overlay.pyramids, overlay.poses, strict=True))
    slopes = np.array([measure_edges(*scan, outline)[1] for scan in scans])
    grain = np.median(abs(slopes[..., BELT:]).max(axis=3), axis=2)
    faintest = [max(_LEAST_STEP, _ABOVE_GRAIN * all_but_odd(side)) for side in grain.T]
    # An edge with a shadow steps both ways. Only the surer step counts, as the other comes and goes.
    up, down = (
        np.apply_along_axis(all_but_odd, 0, (way * slopes[..., EDGE:BELT]).max(axis=3), low=True)
        for way in (1, -1)
    )
    ways = np.where(up > down, 1, -1).astype(np.float32)
    outline = outline._replace(faintest=np.array(faintest, np.float32), ways=ways)
    edges = np.nan_to_num([measure_edges(*scan, outline)[0] for scan in scans], nan=_OUTMOST_MM)
    wider_mm, taller_mm = map(all_but_odd, np.median(edges[:, ::2] + edges[:, 1::2], axis=2).T)
    return outline._replace(wider_mm=wider_mm, taller_mm=taller_mm)


def _edges(steps: Array, first: float, last: float) -> tuple[list[float], list[float]]:
    """The likeliest columns for an edge before `first` and after `last`, between the points."""
    profile = np.sqrt(steps).mean(axis=0) ** 2
    peaks, found = find_peaks(profile, prominence=0)
    peaks = peaks[np.argsort(-found["prominences"], kind="stable")]
    before, at, after = profile[peaks - 1], profile[peaks], profile[peaks + 1]
    places = peaks + (after - before) / np.maximum(2 * (2 * at - before - after), 1e-9)
    return places[places < first][:_EDGES_TRIED].tolist(), places[places > last][:_EDGES_TRIED].tolist()


def _clarity(steps: Array, column: float, start: float, end: float) -> float:
    corner = _CORNER * (end - start)
    return float(np.percentile(steps[round(start + corner) : round(end - corner) + 1, round(column)], _MOST))
