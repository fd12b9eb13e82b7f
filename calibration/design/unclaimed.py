"""Print that varies from card to card and belongs to no field. It is not checked, and may be a secret."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.stats import median_abs_deviation

from calibration.design.overlay import Array, Box, spread_of
from calibration.design.straightened import Straightened
from inspector.vision.card.design import CardPose
from inspector.vision.card.places import transform
from inspector.vision.card.pyramid import BRIGHTNESS
from inspector.vision.kernels.arrays import Floats2, GreyImage

_PAIRS = 5
_WINDOW = 11  # pixels: about a character
_WANDER_MM = 1.3  # by which text may move from one card to another
_FAINTEST_INK = 0.02  # the root mean square of the fine detail of brightness
_ABOVE_NOISE = 2.5  # times: fainter artwork looks different in each frame
_LEAST_MM2 = 1.0
_AROUND_MM, _MIRRORING = (
    10.0,
    0.13,
)  # a hologram's brightness against the card this far around has this spread

_Scans = Sequence[tuple[GreyImage, CardPose]]


class Unclaimed(NamedTuple):
    lines: list[Floats2]  # of text
    marks: list[Floats2]  # in which the independent reader saw no text
    mirrors: list[Floats2]  # either, with a brightness of their own on each card, which print has not


class _Look(NamedTuple):
    pixel_mm: float
    shift: int  # pixels by which each window may move to fit
    alike: float  # the correlation of the same characters


# A line is moved to fit as a whole, which shows even small characters to differ. Elsewhere each window moves.
_IN_A_LINE, _ANYWHERE = _Look(0.12, 1, 0.8), _Look(0.2, 6, 0.72)


def find_unclaimed(
    frames: Sequence[GreyImage],
    poses: Sequence[CardPose],
    box: Box,
    claimed: Sequence[Array],
    lines: Sequence[Array],
) -> Unclaimed:
    """Those of the `lines` of text in which something varies, and the outlines of what varies elsewhere.

    Lines are taken whole, as a counter's first digits change only later in a job.
    """
    chosen = np.unique(np.linspace(0, len(frames) - 1, 2 * _PAIRS).astype(int))
    scans = [(frames[i], poses[i]) for i in chosen]
    found, tried = Unclaimed([], [], []), list[Array]()
    noise = _noise(scans, box, _IN_A_LINE)
    for line in lines:
        if not any(abs(line.mean(axis=0) - other.mean(axis=0)).max() < _WANDER_MM for other in tried):
            tried.append(line)
            if _line_varies(line, scans, [*claimed, *found.lines, *found.mirrors], noise):
                (found.mirrors if _mirrors(line, scans) else found.lines).append(np.asarray(line, np.float32))
    flat, noise = Straightened(box, _ANYWHERE.pixel_mm), _noise(scans, box, _ANYWHERE)
    pictures = [flat.picture(*scan) for scan in scans]
    varying = _varying(list(map(_detail, pictures)), _ANYWHERE, _faintest(pictures, noise))
    # Nor at the card's edge, where the die cut wanders.
    varying &= ndimage.minimum_filter(
        ~_area(flat, [*claimed, *found.lines]), 2 * _WINDOW + 1, mode="constant"
    )
    groups, _ = ndimage.label(ndimage.maximum_filter(varying, _WINDOW))
    spans = [
        span for span in ndimage.find_objects(groups) if varying[span].sum() * flat.pixel_mm**2 >= _LEAST_MM2
    ]
    for y, x in spans:
        corners = [(x.start, y.start), (x.stop, y.start), (x.stop, y.stop), (x.start, y.stop)]
        outline = transform(np.array(corners, np.float32), flat.to_design)
        (found.mirrors if _mirrors(outline, scans) else found.marks).append(outline)
    return found


def _around(outline: Array, margin_mm: float, look: _Look) -> Straightened:
    (left, top), (right, bottom) = outline.min(axis=0) - margin_mm, outline.max(axis=0) + margin_mm
    return Straightened((left, top, right, bottom), look.pixel_mm)


def _mirrors(outline: Array, scans: _Scans) -> bool:
    """A tenth of it is enough, as what is seen to vary may be a chip's corner."""
    flat = _around(outline, _AROUND_MM, _ANYWHERE)
    inside, pictures = _area(flat, [outline]), (BRIGHTNESS[flat.picture(*scan)] for scan in scans)
    levels = np.array([cv2.blur(one, (_WINDOW, _WINDOW))[inside] - np.median(one) for one in pictures])
    return bool(np.percentile(spread_of(levels - levels.mean(axis=0)), 90) > _MIRRORING)


def _noise(scans: _Scans, box: Box, look: _Look) -> float:
    """Of a frame's detail, in grey levels. Most of a card is the same in each scan but for that."""
    pictures = [Straightened(box, look.pixel_mm).picture(*scan) for scan in scans]
    details = np.array([(_detail(one) * np.exp(BRIGHTNESS[one]))[::4, ::4] for one in pictures])
    return float(median_abs_deviation(np.diff(details, axis=0), axis=None, scale="normal") / np.sqrt(2))


def _faintest(pictures: Sequence[GreyImage], noise: float) -> Array:
    """The least detail that counts as ink. Noise weighs more where the card is dark."""
    brightness = cv2.blur(np.mean([BRIGHTNESS[one] for one in pictures], axis=0), (_WINDOW, _WINDOW))
    return np.asarray(np.maximum(_ABOVE_NOISE * noise / np.exp(brightness), _FAINTEST_INK))


def _line_varies(line: Array, scans: _Scans, claimed: Sequence[Array], noise: float) -> bool:
    flat = _around(line, _WANDER_MM, _IN_A_LINE)
    margin = int(_WANDER_MM / flat.pixel_mm)
    inner = np.s_[margin:-margin, margin:-margin]
    free = (_area(flat, [line]) & ~ndimage.maximum_filter(_area(flat, claimed), 2 * margin + 1))[inner]
    if free.sum() * flat.pixel_mm**2 < _LEAST_MM2:
        return False
    pictures = [flat.picture(*scan) for scan in scans]
    details = list(map(_detail, pictures))
    (rows, columns), first, fitted = free.shape, details[0][inner] * free, []
    for detail in details:
        x, y = cv2.minMaxLoc(cv2.matchTemplate(detail, first, cv2.TM_CCORR))[3]
        fitted.append(detail[y : y + rows, x : x + columns] * free)
    varying = _varying(fitted, _IN_A_LINE, _faintest(pictures, noise)[inner]) & free
    return bool(varying.sum() * flat.pixel_mm**2 >= _LEAST_MM2)


def _area(flat: Straightened, outlines: Sequence[Array]) -> Array:
    inside = np.zeros(flat.size[::-1], np.uint8)
    for outline in outlines:
        cv2.fillConvexPoly(inside, np.rint((outline - flat.box[:2]) / flat.pixel_mm).astype(np.int32), 1)
    return inside > 0


def _detail(picture: GreyImage) -> Array:
    brightness = BRIGHTNESS[picture]
    return np.asarray(cv2.GaussianBlur(brightness, (0, 0), 0.9) - cv2.GaussianBlur(brightness, (0, 0), 2.5))


def _varying(details: Sequence[Array], look: _Look, faintest: Array) -> Array:
    """Where most pairs of scans differ."""
    half = len(details) // 2
    return np.asarray(
        np.mean([_differs(details[i], details[i + half], look, faintest) for i in range(half)], axis=0) > 0.5
    )


def _differs(one: Array, other: Array, look: _Look, faintest: Array) -> Array:
    """Where both have ink, and no small shift makes them alike. A chip's lines may be dark or light."""
    window, (rows, columns), shift = (_WINDOW, _WINDOW), one.shape, look.shift
    padded = np.pad(other, shift)
    own, others = (np.sqrt(np.maximum(cv2.blur(part * part, window), 1e-9)) for part in (one, padded))
    best = np.zeros_like(one)
    for y, x in product(range(2 * shift + 1), repeat=2):
        shifted = np.s_[y : y + rows, x : x + columns]
        np.maximum(best, abs(cv2.blur(one * padded[shifted], window)) / others[shifted], out=best)
    inked = np.minimum(own, others[shift:-shift, shift:-shift]) > faintest
    return np.asarray(inked & (best < look.alike * own))
