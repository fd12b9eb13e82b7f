"""Print that varies from card to card and belongs to no field. It is not checked, and may be a secret."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from calibration.design.overlay import Array, Box
from calibration.design.straightened import Straightened
from inspector.vision.card.design import CardPose
from inspector.vision.card.places import transform
from inspector.vision.card.registration import BRIGHTNESS
from inspector.vision.kernels.arrays import Floats2, GreyImage

_PAIRS = 5
_WINDOW = 11  # pixels: about a character
_WANDER_MM = 1.3  # by which text may move from one card to another
_FAINTEST_INK = 0.02  # the root mean square of the fine detail of brightness
_LEAST_MM2 = 1.0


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
) -> tuple[tuple[Floats2, ...], tuple[Floats2, ...]]:
    """Those of the `lines` of text in which something varies, and the outlines of what varies elsewhere.

    Lines are taken whole, as a counter's first digits change only later in a job.
    """
    chosen = np.unique(np.linspace(0, len(frames) - 1, 2 * _PAIRS).astype(int))
    scans = [(frames[i], poses[i]) for i in chosen]
    unclaimed: list[Floats2] = []
    tried: list[Array] = []
    for line in lines:
        if not any(abs(line.mean(axis=0) - other.mean(axis=0)).max() < _WANDER_MM for other in tried):
            tried.append(line)
            if _line_varies(line, scans, [*claimed, *unclaimed]):
                unclaimed.append(np.asarray(line, np.float32))
    flat = Straightened(box, _ANYWHERE.pixel_mm)
    varying = _varying([_detail(flat.picture(*scan)) for scan in scans], _ANYWHERE)
    # Nor at the card's edge, where the die cut wanders.
    varying &= ndimage.minimum_filter(~_area(flat, [*claimed, *unclaimed]), 2 * _WINDOW + 1, mode="constant")
    groups, _ = ndimage.label(ndimage.maximum_filter(varying, _WINDOW))
    spans = [
        span for span in ndimage.find_objects(groups) if varying[span].sum() * flat.pixel_mm**2 >= _LEAST_MM2
    ]
    corners = [[(x.start, y.start), (x.stop, y.start), (x.stop, y.stop), (x.start, y.stop)] for y, x in spans]
    return tuple(unclaimed), tuple(transform(np.array(one, np.float32), flat.to_design) for one in corners)


def _line_varies(line: Array, scans: Sequence[tuple[GreyImage, CardPose]], claimed: Sequence[Array]) -> bool:
    (left, top), (right, bottom) = line.min(axis=0) - _WANDER_MM, line.max(axis=0) + _WANDER_MM
    flat = Straightened((left, top, right, bottom), _IN_A_LINE.pixel_mm)
    margin = int(_WANDER_MM / flat.pixel_mm)
    inner = np.s_[margin:-margin, margin:-margin]
    free = (_area(flat, [line]) & ~ndimage.maximum_filter(_area(flat, claimed), 2 * margin + 1))[inner]
    if free.sum() * flat.pixel_mm**2 < _LEAST_MM2:
        return False
    details = [_detail(flat.picture(*scan)) for scan in scans]
    (rows, columns), first, fitted = free.shape, details[0][inner] * free, []
    for detail in details:
        x, y = cv2.minMaxLoc(cv2.matchTemplate(detail, first, cv2.TM_CCORR))[3]
        fitted.append(detail[y : y + rows, x : x + columns] * free)
    return bool((_varying(fitted, _IN_A_LINE) & free).sum() * flat.pixel_mm**2 >= _LEAST_MM2)


def _area(flat: Straightened, outlines: Sequence[Array]) -> Array:
    inside = np.zeros(flat.size[::-1], np.uint8)
    for outline in outlines:
        cv2.fillConvexPoly(inside, np.rint((outline - flat.box[:2]) / flat.pixel_mm).astype(np.int32), 1)
    return inside > 0


def _detail(picture: GreyImage) -> Array:
    brightness = BRIGHTNESS[picture]
    return np.asarray(cv2.GaussianBlur(brightness, (0, 0), 0.9) - cv2.GaussianBlur(brightness, (0, 0), 2.5))


def _varying(details: Sequence[Array], look: _Look) -> Array:
    """Where most pairs of scans differ."""
    half = len(details) // 2
    return np.asarray(
        np.mean([_differs(details[i], details[i + half], look) for i in range(half)], axis=0) > 0.5
    )


def _differs(one: Array, other: Array, look: _Look) -> Array:
    """Where both have ink, and no small shift makes them alike. A chip's lines may be dark or light."""
    window, (rows, columns), shift = (_WINDOW, _WINDOW), one.shape, look.shift
    padded = np.pad(other, shift)
    own, others = (np.sqrt(np.maximum(cv2.blur(part * part, window), 1e-9)) for part in (one, padded))
    best = np.zeros_like(one)
    for y, x in product(range(2 * shift + 1), repeat=2):
        shifted = np.s_[y : y + rows, x : x + columns]
        np.maximum(best, abs(cv2.blur(one * padded[shifted], window)) / others[shifted], out=best)
    inked = np.minimum(own, others[shift:-shift, shift:-shift]) > _FAINTEST_INK
    return np.asarray(inked & (best < look.alike * own))
