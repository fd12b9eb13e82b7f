"""Where something stands in a frame, and how it is turned and scaled."""

import math
from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.print_model import ALONG_X, ALONG_Y, DOWN_X, DOWN_Y, Layout, X, Y


class Pose(NamedTuple):
    """A point, and the frame steps of one cell pixel along and down. A print's is its anchor row's middle."""

    x: float
    y: float
    along_x: float
    along_y: float
    down_x: float
    down_y: float


@loop
def pose_at(x: float, y: float, axes: Floats) -> Pose:
    along_x, along_y = np.float64(axes[0]), np.float64(axes[1])
    return Pose(np.float64(x), np.float64(y), along_x, along_y, np.float64(axes[2]), np.float64(axes[3]))


@loop
def moved(pose: Pose, along: float, down: float) -> Pose:
    x, y, ax, ay, dx, dy = pose
    return Pose(x + along * ax + down * dx, y + along * ay + down * dy, ax, ay, dx, dy)


@loop
def turned(pose: Pose, angle: float) -> Pose:
    x, y, ax, ay, dx, dy = pose
    cos, sin = math.cos(angle), math.sin(angle)
    return Pose(x, y, cos * ax - sin * ay, sin * ax + cos * ay, cos * dx - sin * dy, sin * dx + cos * dy)


@loop
def sloped(pose: Pose, slope: float) -> Pose:
    """Turned so as to fall by `slope` cell pixels for each one along."""
    _, _, ax, ay, dx, dy = pose
    return turned(pose, math.atan(slope * math.hypot(dx, dy) / math.hypot(ax, ay)))


@loop
def way_to(pose: Pose, x: float, y: float) -> tuple[float, float]:
    """Cell pixels along and down to a point of the frame."""
    _, _, ax, ay, dx, dy = pose
    x, y, area = x - pose.x, y - pose.y, ax * dy - ay * dx
    return (x * dy - y * dx) / area, (y * ax - x * ay) / area


@loop
def middle_of(poses: Floats2, layout: Layout) -> Pose:
    """The pose of a print whose characters have these poses."""
    x = y = ax = ay = dx = dy = along = down = 0.0
    for i, pose in enumerate(poses):
        x, y, along, down = (
            x + pose[X],
            y + pose[Y],
            along + layout.centres[i, 0],
            down + layout.centres[i, 1],
        )
        ax, ay, dx, dy = ax + pose[ALONG_X], ay + pose[ALONG_Y], dx + pose[DOWN_X], dy + pose[DOWN_Y]
    share = 1 / np.float64(len(poses))
    mean = Pose(x * share, y * share, ax * share, ay * share, dx * share, dy * share)
    return moved(mean, -along * share, -down * share)


@step
def lay_out(middle: Pose, centres: Floats2, scale: float) -> Floats2:
    """The poses of characters at these places from the middle, and `scale` times its size."""
    poses = np.empty((len(centres), 6), np.float32)
    for i in range(len(poses)):
        pose = moved(middle, centres[i, 0], centres[i, 1])
        for k in range(6):
            poses[i, k] = pose[k] * (scale if k > Y else 1.0)
    return poses
