"""The card's pose from its artwork: inverse compositional Gauss-Newton steps, from coarse to fine."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop
from inspector.vision.card.design import BANDS, POSE_TERMS, CardPose, Landmarks
from inspector.vision.card.places import inverse
from inspector.vision.card.shrinking import shrink
from inspector.vision.kernels.arrays import Floats, Floats2, GreyImage
from inspector.vision.kernels.compiled import compiled

DARK = 24  # grey levels, added so that the noise of a black belt does not grow without bound
BRIGHTNESS = np.log(np.arange(256) + DARK).astype(np.float32)
# A coarse band that fits less well has followed the light, as on a belt that is as bright as the card.
_TRUSTED = 0.85
_MAX_STEPS = 20
_SETTLED = 0.03  # of a level's pixel
_REACH = 40.0, 25.0, 1.0, 40.0, 25.0, 1.0, 1600.0, 1000.0  # mm that a corner moves for a unit of each term
_FASTEST = 1.5  # times a step, as one is too short while errors are clipped
_OUTLIER = 1.5  # of the band's root mean square: no point pulls harder than an error of this size does


class _Band(NamedTuple):
    fine: Floats2
    coarse: Floats2
    scale: float  # from the first level's pixels to those of `fine`
    ratio: float  # and from those to the pixels of `coarse`


class Pyramid:
    """A frame's brightness at the grid's scale, and at each half of that."""

    def __init__(self, frame: GreyImage, halvings: int) -> None:
        small = shrink(frame, halvings - 1)
        # The first level is twice as fine as the grid, so it matters little how its pixels fall on the card.
        firsts = cv2.GaussianBlur(small, (3, 3), 0), cv2.pyrDown(small)
        self._levels: list[NDArray[Any]] = [cv2.LUT(level, BRIGHTNESS) for level in firsts]
        while len(self._levels) <= BANDS[0][1]:
            self._levels.append(cv2.pyrDown(self._levels[-1], borderType=cv2.BORDER_REPLICATE))
        scale = 0.5 ** (halvings - 1)
        self._from_frame = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])

    def register(self, pose: CardPose, landmarks: Sequence[Landmarks]) -> tuple[CardPose, float]:
        """A rough pose refined by as many bands as are given, and the correlation with the last one."""
        own, likeness = self._from_frame @ pose, 0.0
        for band, marks in zip(BANDS, landmarks, strict=False):
            moved = own.copy()
            likeness = _register(self._band(band), moved, marks)
            if likeness > _TRUSTED or band == BANDS[-1]:
                own = moved
        return inverse(self._from_frame) @ own, likeness

    def sample(self, grid: CardPose, shape: tuple[int, ...]) -> Floats2:
        """The brightness at the points that `grid` puts in the frame; NaN outside it."""
        matrix, flags = self._from_frame @ grid, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        seen = cv2.warpPerspective(self._levels[0], matrix, shape[::-1], flags=flags, borderValue=math.nan)
        return np.asarray(seen, np.float32)

    def sample_band(self, band: tuple[int, int], pose: CardPose, points: Floats2) -> Floats:
        """At points of the design, as registration sees it."""
        values = np.empty(len(points), np.float32)
        _sample_band(self._band(band), self._from_frame @ pose, points, values)
        return values

    def _band(self, band: tuple[int, int]) -> _Band:
        fine, coarse = band
        return _Band(self._levels[fine], self._levels[coarse], 0.5**fine, 0.5 ** (coarse - fine))


@loop
def _interpolate(image: Floats2, x: float, y: float) -> float:
    """Beyond the last pixels, the image stays as they are."""
    height, width = image.shape
    left, top = min(int(x), width - 1), min(int(y), height - 1)
    right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
    upper = image[top, left] + (x - left) * (image[top, right] - image[top, left])
    lower = image[bottom, left] + (x - left) * (image[bottom, right] - image[bottom, left])
    return float(upper + (y - top) * (lower - upper))


@compiled
def _sample_band(band: _Band, pose: CardPose, points: Floats2, out: Floats) -> None:
    """NaN outside the frame."""
    fine, coarse, scale, ratio = band
    for i in range(len(points)):
        u, v = points[i, 0], points[i, 1]
        depth = scale / (pose[2, 0] * u + pose[2, 1] * v + pose[2, 2])
        x = (pose[0, 0] * u + pose[0, 1] * v + pose[0, 2]) * depth
        y = (pose[1, 0] * u + pose[1, 1] * v + pose[1, 2]) * depth
        if 0 <= x < fine.shape[1] - 0.5 and 0 <= y < fine.shape[0] - 0.5:
            out[i] = _interpolate(fine, x, y) - _interpolate(coarse, x * ratio, y * ratio)
        else:
            out[i] = np.nan


@loop
def _compare(seen: Floats, marks: Landmarks) -> tuple[float, float, float]:
    """The correlation, the gain that would give `seen` the landmarks' strength, and that strength."""
    total = both = of_seen = of_marks = 1e-9
    for i in range(len(seen)):
        if not np.isnan(seen[i]):
            weight, value = marks.weights[i], marks.values[i]
            total += weight
            both += weight * seen[i] * value
            of_seen += weight * seen[i] * seen[i]
            of_marks += weight * value * value
    return (
        (both - 1e-9) / math.sqrt(of_seen * of_marks),
        math.sqrt(of_marks / of_seen),
        math.sqrt(of_marks / total),
    )


@loop
def _move(pose: CardPose, change: Floats) -> None:
    """Compose with the inverse of a small homography, whose terms are in rows without the last."""
    for row in range(3):
        a, b, c = pose[row, 0], pose[row, 1], pose[row, 2]
        pose[row, 0] -= a * change[0] + b * change[3] + c * change[6]
        pose[row, 1] -= a * change[1] + b * change[4] + c * change[7]
        pose[row, 2] -= a * change[2] + b * change[5]


@loop
def _step(seen: Floats, marks: Landmarks, change: Floats) -> float:
    """The change of pose that the errors call for. Returns the correlation."""
    likeness, gain, strength = _compare(seen, marks)
    for term in range(POSE_TERMS):
        change[term] = 0
    for i in range(len(seen)):
        if not np.isnan(seen[i]):
            most = _OUTLIER * strength / math.sqrt(marks.weights[i] + 1e-9)
            error = np.float32(min(max(gain * seen[i] - marks.values[i], -most), most))
            for term in range(POSE_TERMS):
                change[term] += error * marks.steering[i, term]
    return likeness


@compiled
def _register(band: _Band, pose: CardPose, marks: Landmarks) -> float:
    """Refine a pose in place."""
    seen, change = np.empty(len(marks.values), np.float32), np.empty(POSE_TERMS, np.float32)
    moves_mm, pace, likeness = np.zeros(POSE_TERMS), 1 / _FASTEST, 0.0
    for _ in range(_MAX_STEPS):
        _sample_band(band, pose, marks.points, seen)
        likeness, onward, farthest_mm = _step(seen, marks, change), 0.0, 0.0
        for term in range(POSE_TERMS):
            onward += change[term] * _REACH[term] * moves_mm[term]
            moves_mm[term] = change[term] * _REACH[term]
            farthest_mm = max(farthest_mm, abs(moves_mm[term]))
        pace = pace / 2 if onward < 0 else min(_FASTEST * pace, _FASTEST)  # going back, it went too far
        for term in range(POSE_TERMS):
            change[term] *= pace
        _move(pose, change)
        if farthest_mm * band.scale * math.hypot(pose[0, 0], pose[1, 0]) < _SETTLED:
            break
    return likeness
