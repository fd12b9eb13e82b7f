"""Print that varies from card to card and belongs to no field. It is not checked, and may be a secret."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np
from scipy import ndimage

from calibration.design.overlay import Array, Box
from calibration.design.straightened import Straightened
from inspector.vision.card.design import CardPose
from inspector.vision.card.registration import BRIGHTNESS
from inspector.vision.kernels.arrays import Floats2, GreyImage

_PIXEL_MM = 0.2
_WINDOW = 11  # pixels: about a character
_WANDER = 6  # pixels, by which fixed text may move from one card to another
_PAIRS = 5
_FAINTEST_INK = 0.025  # the root mean square of the fine detail of brightness
_ALIKE = 0.72  # correlation; other characters fit less well, however they are shifted
_LEAST_MM2 = 1.0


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
    flat = Straightened(box, _PIXEL_MM)
    chosen = np.unique(np.linspace(0, len(frames) - 1, 2 * _PAIRS).astype(int))
    details = [_detail(flat.picture(frames[i], poses[i])) for i in chosen]

    def area(outlines: Sequence[Array]) -> Array:
        inside = np.zeros(details[0].shape, np.uint8)
        for outline in outlines:
            cv2.fillConvexPoly(inside, np.rint((outline - box[:2]) / _PIXEL_MM).astype(np.int32), 1)
        return inside > 0

    half = len(details) // 2
    differing = np.mean([_differs(details[i], details[i + half]) for i in range(half)], axis=0)
    free = ndimage.minimum_filter(~area(claimed), 2 * _WINDOW + 1, mode="constant")  # nor at the card's edge
    varying, least = (differing > 0.5) & free, _LEAST_MM2 / _PIXEL_MM**2
    unclaimed = []
    for line in lines:
        if (varying & area([line])).sum() >= least:
            unclaimed.append(np.asarray(line, np.float32))
            varying &= ~ndimage.maximum_filter(area([line]), _WINDOW)
    groups, _ = ndimage.label(ndimage.maximum_filter(varying, _WINDOW))
    spans = [span for span in ndimage.find_objects(groups) if varying[span].sum() >= least]
    corners = [[(x.start, y.start), (x.stop, y.start), (x.stop, y.stop), (x.start, y.stop)] for y, x in spans]
    return tuple(unclaimed), tuple(
        np.asarray(np.multiply(one, _PIXEL_MM) + box[:2], np.float32) for one in corners
    )


def _detail(picture: GreyImage) -> Array:
    brightness = BRIGHTNESS[picture]
    return np.asarray(cv2.GaussianBlur(brightness, (0, 0), 0.9) - cv2.GaussianBlur(brightness, (0, 0), 2.5))


def _differs(one: Array, other: Array) -> Array:
    """Where both have ink, and no small shift makes them alike. A chip's lines may be dark or light."""
    window, (rows, columns) = (_WINDOW, _WINDOW), one.shape
    padded = np.pad(other, _WANDER)
    own, others = (np.sqrt(np.maximum(cv2.blur(part * part, window), 1e-9)) for part in (one, padded))
    best = np.zeros_like(one)
    for y, x in product(range(2 * _WANDER + 1), repeat=2):
        shifted = np.s_[y : y + rows, x : x + columns]
        np.maximum(best, abs(cv2.blur(one * padded[shifted], window)) / others[shifted], out=best)
    inked = np.minimum(own, others[_WANDER:-_WANDER, _WANDER:-_WANDER]) > _FAINTEST_INK
    return np.asarray(inked & (best < _ALIKE * own))
