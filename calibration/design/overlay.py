"""Laying the scans over each other. Their median is the design, and their spread shows what varies."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from inspector.vision.card.design import BANDS, BLOCK, MAX_HALVINGS, POSE_TERMS, CardPose, Landmarks
from inspector.vision.card.registration import Pyramid
from inspector.vision.kernels.arrays import GreyImage

Array = NDArray[Any]
Box = tuple[float, float, float, float]  # left, top, right and bottom, in design millimetres

GRID_MM = 0.62  # as near as halving the frame comes
_POINTS = 280, 130  # along the grid, at most and at least, before the frame's halving is rounded
_SEEN_BY = 0.7  # of the scans, for a point to be part of the design
_ODD = 0.1  # of the scans, and always one, may be unlike the others without widening a limit
_SLOPE = (
    np.array([1, -8, 0, 8, -1]) / 12
)  # a plain difference is too small on thin strokes, and steps overshoot
_RIM_ALLOWED = 0.3  # of its strength, by which the die cut makes scans differ
_DIE_CUT = 0.1  # mm; what the artwork leaves open, the edge decides
_EDGE = 4  # points of the grid, over which the finest band still feels an edge
_ROUNDS = 3
_NOISE = 0.012  # of brightness, between scans that agree
# The ways in which a pose may change, in its terms. These turn, scale and shift, each as far as a step may.
_SIMILARITY = np.array(
    [
        [0, -0.03, 0, 0.03, 0, 0, 0, 0],
        [0.03, 0, 0, 0, 0.03, 0, 0, 0],
        [0, 0, 3, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 3, 0, 0],
    ]
).T
# These stretch, shear and tilt, each by about a millimetre at a card's corners.
_DISTORTION = np.array(
    [
        [1 / 50, 0, 0, 0, -1 / 50, 0, 0, 0],
        [0, 1 / 50, 0, 1 / 50, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 1 / 2000, 0],
        [0, 0, 0, 0, 0, 0, 0, 1 / 1300],
    ]
).T


class _Stage(NamedTuple):
    band: tuple[int, int]
    landmarks: int
    # The distortion to expect of a step. With more, a corner that has little artwork follows the die cut, a
    # chip or the light by millimetres; with this, the card distorts only as far as the landmarks insist.
    distortion_mm: float
    # The share of a feature by which scans may differ: an edge that is out of register is what brings it in.
    allowed: float
    rim: float = 0  # if given, the most strength that the card's edge counts for, and its place is left open


_STAGES = (
    _Stage(BANDS[0], 200, 0, 0.5),
    _Stage(BANDS[1], 300, 0.05, 0.3),
    _Stage(BANDS[2], 800, 0.02, 0.1, 0.04),
)


class Overlay(NamedTuple):
    halvings: int
    grid: CardPose
    shape: tuple[int, int]
    pyramids: list[Pyramid]
    poses: list[CardPose]
    landmarks: tuple[Landmarks, ...] = ()
    likeness: tuple[float, ...] = ()

    @property
    def pitch_mm(self) -> float:
        return float(self.grid[0, 0])

    def stack(self) -> Array:
        """The brightness, of shape (scans, rows, columns); NaN where a scan does not reach."""
        pairs = zip(self.pyramids, self.poses, strict=True)
        return np.array([pyramid.sample(pose @ self.grid, self.shape) for pyramid, pose in pairs])

    def bands(self, band: tuple[int, int]) -> Array:
        points = np.ascontiguousarray(np.indices(self.shape, np.float32)[::-1].reshape(2, -1).T)
        pairs = zip(self.pyramids, self.poses, strict=True)
        return np.reshape(
            [one.sample_band(band, pose @ self.grid, points) for one, pose in pairs], (-1, *self.shape)
        )

    def mask(self, outlines: Sequence[Array], margin_mm: float) -> NDArray[np.bool_]:
        """The points within a margin of these outlines."""
        outside = np.ones(self.shape, np.uint8)
        for outline in outlines:
            points = np.rint((outline - self.grid[:2, 2]) / self.pitch_mm * 16).astype(np.int32)
            cv2.fillConvexPoly(outside, points, 0, shift=4)
        return np.asarray(cv2.distanceTransform(outside, cv2.DIST_L2, 3) * self.pitch_mm <= margin_mm)


def scale_of(poses: Sequence[CardPose]) -> float:
    """In pixels a millimetre."""
    return float(np.median([np.sqrt(abs(np.linalg.det(pose[:2, :2]))) for pose in poses]))


def lay_over(
    frames: Sequence[GreyImage],
    poses: Sequence[CardPose],
    box: Box,
    prints: Sequence[Array],
    card: Array | None = None,
) -> Overlay:
    """Register the scans, from rough poses, by what they show in the box apart from the prints' outlines.

    The `card`'s outline gives its shape but hardly its place, as the die cut wanders against the artwork.
    """
    px_per_mm = scale_of(poses)
    size_mm = np.subtract(box[2:], box[:2])
    # The scale may be a guess, and far out for large characters.
    wanted_px = px_per_mm * np.clip(GRID_MM, *(size_mm.max() / points for points in _POINTS))
    halvings = min(max(round(np.log2(wanted_px)), 1), MAX_HALVINGS)
    pitch_mm = 2**halvings / px_per_mm
    columns, rows = (BLOCK * np.maximum(np.ceil(size_mm / pitch_mm / BLOCK), 1)).astype(int).tolist()
    grid = np.array([[pitch_mm, 0, box[0]], [0, pitch_mm, box[1]], [0, 0, 1]])
    overlay = Overlay(
        halvings, grid, (rows, columns), [Pyramid(one, halvings) for one in frames], list(poses)
    )
    return refined(overlay, prints, card, _ROUNDS)


def refined(overlay: Overlay, varying: Sequence[Array], card: Array | None, rounds: int = 1) -> Overlay:
    """Registered again, by new landmarks that keep clear of these outlines."""
    fixed = ~overlay.mask(varying, 1.0)
    rim = np.zeros_like(fixed)
    if card is not None:
        rim = ndimage.morphological_gradient(overlay.mask([card], 0).view(np.uint8), 2 * _EDGE + 1) > 0
    for _ in range(rounds):
        landmarks = tuple(_landmarks(overlay, stage, fixed, rim) for stage in _STAGES)
        found = [
            one.register(pose, landmarks) for one, pose in zip(overlay.pyramids, overlay.poses, strict=True)
        ]
        overlay = overlay._replace(
            poses=[pose / pose[2, 2] for pose, _ in found],
            landmarks=landmarks,
            likeness=tuple(likeness for _, likeness in found),
        )
    return overlay


def median_of(stack: Array, seen_by: float = _SEEN_BY) -> Array:
    """Over the scans; NaN where too few reach."""
    ordered, count = np.sort(stack, axis=0), np.isfinite(stack).sum(axis=0, keepdims=True)
    middle = [
        np.take_along_axis(ordered, index, 0)[0] for index in (np.maximum(count - 1, 0) // 2, count // 2)
    ]
    return np.where(count[0] >= seen_by * len(stack), (middle[0] + middle[1]) / 2, np.nan)


def spread_of(differences: Array) -> Array:
    """Their root mean square over the scans, less the largest, which may be dust or a bad card."""
    squares = np.nan_to_num(differences) ** 2
    count = np.maximum(np.isfinite(differences).sum(axis=0) - 1, 1)
    return np.asarray(np.sqrt(np.maximum(squares.sum(axis=0) - squares.max(axis=0), 0) / count), np.float32)


def all_but_odd(values: Array, low: bool = False) -> float:
    """The highest over the scans, or the lowest, once the few odd ones are set aside."""
    odd = max(int(_ODD * len(values)), 1)
    return float(np.sort(values)[odd if low else -1 - odd])


def _landmarks(
    overlay: Overlay, stage: _Stage, fixed: NDArray[np.bool_], rim: NDArray[np.bool_]
) -> Landmarks:
    bands, size = overlay.bands(stage.band), 2 ** max(stage.band[0] - 1, 0)
    usual = median_of(bands)
    down, across = (ndimage.correlate1d(usual, _SLOPE, axis) / overlay.pitch_mm for axis in (0, 1))
    strength = (down**2 + across**2) * (overlay.pitch_mm * size) ** 2 + usual**2
    rim = rim & (stage.rim > 0)
    allowed = _NOISE**2 + np.where(rim, _RIM_ALLOWED, stage.allowed) ** 2 * strength
    variance = cv2.blur(spread_of(bands - usual) ** 2, (3, 3))
    weights = np.nan_to_num(allowed / (variance + allowed)) ** 2 * fixed
    usual, down, across, strength = map(np.nan_to_num, (usual, down, across, strength))
    weights[rim] *= stage.rim**2 / np.maximum(ndimage.maximum_filter(strength, 5)[rim], stage.rim**2)
    chosen = _strongest_in_tiles(weights * strength, stage.landmarks)
    x, y = (np.column_stack(chosen[::-1]) * overlay.pitch_mm + overlay.grid[:2, 2]).T
    gx, gy, weights = across[chosen], down[chosen], weights[chosen]
    outward = gx * x + gy * y
    slopes = np.column_stack([gx * x, gx * y, gx, gy * x, gy * y, gy, -outward * x, -outward * y])
    # The gain, the mean and the die cut must not look like a move, so they are fitted too, and dropped.
    die_cut = np.column_stack([gx, gy]) * rim[chosen][:, None] * _DIE_CUT
    terms = np.hstack([_SIMILARITY, stage.distortion_mm * _DISTORTION])
    slopes = np.column_stack([slopes @ terms, usual[chosen], np.ones(len(x)), die_cut])
    normal = slopes.T @ (slopes * weights[:, None]) + np.eye(slopes.shape[1]) * (_NOISE * size) ** 2
    steering = (terms @ np.linalg.solve(normal, slopes.T * weights)[:POSE_TERMS]).T
    parts = np.column_stack([x, y]), usual[chosen], weights, steering
    return Landmarks(*(np.ascontiguousarray(part, np.float32) for part in parts))


def _strongest_in_tiles(worth: Array, count: int) -> tuple[Array, Array]:
    """The rows and columns of at most `count` points, from all over the design."""
    size = max(int(np.sqrt(worth.size / (2 * count))), 1)
    rows, columns = worth.shape[0] // size, worth.shape[1] // size
    tiles: Array = worth[: rows * size, : columns * size].reshape(rows, size, columns, size).swapaxes(1, 2)
    tiles = tiles.reshape(rows * columns, -1)
    best = np.sort(np.argsort(-tiles.max(axis=1), kind="stable")[:count])
    within = tiles.argmax(axis=1)[best]
    return best // columns * size + within // size, best % columns * size + within % size
