"""The card's pose from its artwork: inverse compositional Gauss-Newton steps, from coarse to fine."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from inspector.jit import loop, step
from inspector.vision.card.design import BANDS, POSE_TERMS, CardPose, Landmarks
from inspector.vision.card.pyramid import Levels, as_rows, build_levels, read_level
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import FLOATS, load, reals, store
from inspector.vision.kernels.maths import clip, dot, floats

# A coarse band that fits less well has followed the light, as on a belt that is as bright as the card.
_TRUSTED = 0.85
_MAX_STEPS = 20
_ASTRAY = 0.01  # of correlation: a wary try takes back steps that have lost more
_SETTLED = 0.03  # of a level's pixel
_REACH = 40.0, 25.0, 1.0, 40.0, 25.0, 1.0, 1600.0, 1000.0  # mm that a corner moves for a unit of each term
_FASTEST = 1.5  # times a step, as one is too short while errors are clipped
_OUTLIER = 1.5  # of the band's root mean square: no point pulls harder than an error of this size does


class Pyramid:
    """A frame's brightness at the grid's scale, and at each half of that."""

    def __init__(self, frame: Frame, halvings: int) -> None:
        # The first level is twice as fine as the grid, so it matters little how its pixels fall on the card.
        self._levels = build_levels(frame, halvings - 1)

    def register(
        self, pose: CardPose, landmarks: Sequence[Landmarks], first: int = 0, wary: bool = False
    ) -> tuple[CardPose, float]:
        """A rough pose refined by as many bands as are given, and the correlation with the last one."""
        likeness = 0.0
        for band, marks in zip(BANDS[first:], landmarks[first:], strict=False):
            moved = pose.copy()
            likeness = _register(self._levels, *band, moved, marks, wary)
            if likeness > _TRUSTED or band == BANDS[-1]:
                pose = moved
        return pose, likeness

    def sample(self, grid: CardPose, shape: tuple[int, ...]) -> Floats2:
        """The brightness at the points that `grid` puts in the frame; NaN outside it."""
        return self.sample_rows(grid, _grid_points(shape))[: math.prod(shape)].reshape(shape)

    def sample_rows(self, pose: CardPose, points: Floats2) -> Floats:
        """The same at any points, from `as_rows`."""
        return read_level(self._levels, 0, pose, points)

    def sample_band(self, band: tuple[int, int], pose: CardPose, points: Floats2) -> Floats:
        """At points of the design, as registration sees it."""
        rows = as_rows(points)
        fine, coarse = (read_level(self._levels, level, pose, rows) for level in band)
        return (fine - coarse)[: len(points)]


@lru_cache(maxsize=8)
def _grid_points(shape: tuple[int, ...]) -> Floats2:
    return as_rows(np.ascontiguousarray(np.indices(shape, np.float32)[::-1].reshape(2, -1).T))


@loop
def _compare(seen: Floats, values: Floats, weights: Floats) -> tuple[float, float, float]:
    """The correlation, the gain that would give `seen` the landmarks' strength, and that strength."""
    total = both = of_seen = of_marks = reals(0)
    for i in range(0, len(seen), FLOATS):
        own, value, weight = load(seen, i), load(values, i), load(weights, i)
        total, both = total + weight, both + weight * own * value
        of_seen, of_marks = of_seen + weight * own * own, of_marks + weight * value * value
    seen_square, marks_square = sum(of_seen) + 1e-9, sum(of_marks) + 1e-9
    return (
        sum(both) / math.sqrt(seen_square * marks_square),
        math.sqrt(marks_square / seen_square),
        math.sqrt(marks_square / (sum(total) + 1e-9)),
    )


@loop
def _move(pose: CardPose, change: Floats) -> None:
    """Compose with the inverse of a small homography, whose terms are in rows without the last."""
    for row in range(3):
        a, b, c = pose[row, 0], pose[row, 1], pose[row, 2]
        pose[row, 0] -= a * change[0] + b * change[3] + c * change[6]
        pose[row, 1] -= a * change[1] + b * change[4] + c * change[7]
        pose[row, 2] -= a * change[2] + b * change[5]


@step
def _errors(fine: Floats, coarse: Floats, marks: Landmarks) -> tuple[Floats, float]:
    """How the band between two levels differs at each landmark in view, and its correlation with them."""
    spare = np.zeros((4, len(fine)), np.float32)
    seen, values, weights, errors = spare[0], spare[1], spare[2], spare[3]
    for i in range(len(marks.values)):
        if not np.isnan(fine[i]):
            seen[i], values[i], weights[i] = fine[i] - coarse[i], marks.values[i], marks.weights[i]
    likeness, gain, strength = _compare(seen, values, weights)
    for i in range(len(errors)):
        errors[i] = np.float32(_OUTLIER * strength) / np.sqrt(weights[i] + np.float32(1e-9))
    for i in range(0, len(errors), FLOATS):
        most = load(errors, i)
        store(errors, i, clip(gain * load(seen, i) - load(values, i), 0 - most, most))
    return errors, likeness


@compiled
def _register(levels: Levels, fine: int, coarse: int, pose: CardPose, marks: Landmarks, wary: bool) -> float:
    """Refine a pose in place, by the band between two levels."""
    points, steering, change = as_rows(marks.points), as_rows(marks.steering), floats(POSE_TERMS)
    moves_mm, pace, likeness = floats(POSE_TERMS), 1 / _FASTEST, 0.0
    best, most = pose.copy(), -1.0
    for _ in range(_MAX_STEPS):
        errors, likeness = _errors(
            read_level(levels, fine, pose, points), read_level(levels, coarse, pose, points), marks
        )
        if wary and likeness > most:
            best, most = pose.copy(), likeness
        onward = farthest_mm = 0.0
        for term in range(POSE_TERMS):
            change[term] = dot(errors, steering[term], len(errors))
            onward += change[term] * _REACH[term] * moves_mm[term]
            moves_mm[term] = change[term] * _REACH[term]
            farthest_mm = max(farthest_mm, abs(moves_mm[term]))
        pace = pace / 2 if onward < 0 else min(_FASTEST * pace, _FASTEST)  # going back, it went too far
        for term in range(POSE_TERMS):
            change[term] *= pace
        _move(pose, change)
        if farthest_mm * levels.scale * math.hypot(pose[0, 0], pose[1, 0]) < _SETTLED * (1 << fine):
            break
    if not wary or likeness > most - _ASTRAY:
        return likeness
    for row in range(3):
        for column in range(3):
            pose[row, column] = best[row, column]
    return most
