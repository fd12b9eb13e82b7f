"""Between the design and a frame: where a print belongs, and how far from there it stands."""

import math

import cv2
import numpy as np

from inspector.jit import loop
from inspector.vision.card.card_reading import PrintReading
from inspector.vision.card.design import CardPose, Place
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.print_model import DOWN_X, DOWN_Y
from inspector.vision.reason import Reason

_STROKE = 5.0  # cell pixels: the lever that a character's own slant counts for


@loop
def _project(pose: CardPose, x: float, y: float) -> tuple[float, float]:
    depth = 1 / (pose[2, 0] * x + pose[2, 1] * y + pose[2, 2])
    across = pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]
    return across * depth, (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) * depth


@compiled
def transform(rows: Floats2, pose: CardPose) -> Floats2:
    """Points, or a print's poses, moved by a homography. Each row is a point and then any steps from it."""
    moved = np.empty(rows.shape, np.float32)
    for i in range(len(rows)):
        x, y = _project(pose, rows[i, 0], rows[i, 1])
        moved[i, 0], moved[i, 1] = x, y
        for k in range(2, rows.shape[1] - 1, 2):
            end_x, end_y = _project(pose, rows[i, 0] + rows[i, k], rows[i, 1] + rows[i, k + 1])
            moved[i, k], moved[i, k + 1] = end_x - x, end_y - y
    return moved


@compiled
def pose_between(source: Floats2, target: Floats2) -> CardPose:
    """The turn, scale and shift that best take the points at the start of some rows to those of others.

    In a print's poses the characters' upright strokes count too, which tell as much as two places do.
    """
    count, source_mean, target_mean = min(len(source), len(target)), 0j, 0j
    for i in range(count):
        source_mean += complex(source[i, 0], source[i, 1]) / count
        target_mean += complex(target[i, 0], target[i, 1]) / count
    product, square = 0j, 1e-12
    for i in range(count):
        arm = complex(source[i, 0], source[i, 1]) - source_mean
        product += (complex(target[i, 0], target[i, 1]) - target_mean) * arm.conjugate()
        square += arm.real**2 + arm.imag**2
        if source.shape[1] == target.shape[1] > DOWN_Y:
            arm = _STROKE * complex(source[i, DOWN_X], source[i, DOWN_Y])
            product += _STROKE * complex(target[i, DOWN_X], target[i, DOWN_Y]) * arm.conjugate()
            square += arm.real**2 + arm.imag**2
    turn, pose = product / square, np.zeros((3, 3))
    shift = target_mean - turn * source_mean
    pose[0, 0], pose[0, 1], pose[0, 2] = turn.real, -turn.imag, shift.real
    pose[1, 0], pose[1, 1], pose[1, 2], pose[2, 2] = turn.imag, turn.real, shift.imag, 1
    return pose


def inverse(pose: CardPose) -> CardPose:
    return np.asarray(cv2.invert(pose)[1], np.float64)


def offset_of(seen: Floats2, usual: Floats2, pivot: int | None = None) -> tuple[float, float, float]:
    """How far right and down, and by how many degrees, some rows of the design are from their usual ones.

    With a `pivot`, they are a print's poses, and that character alone gives the offset along the row.
    """
    (cos, _, shift_x), (sin, _, shift_y), _ = pose_between(usual, seen).tolist()
    middle = complex(*np.add.reduce(usual)[:2].tolist()) / len(usual)
    offset = complex(cos - 1, sin) * middle + complex(shift_x, shift_y)
    if pivot is not None:
        x, y, along_x, along_y = usual[pivot, :4].tolist()
        own, along = complex(*seen[pivot, :2].tolist()) - complex(x, y), complex(along_x, along_y)
        offset += ((own - offset) / along).real * along
    return offset.real, offset.imag, math.degrees(math.atan2(sin, cos))


def placed(seen: PrintReading, offset: tuple[float, float, float], place: Place) -> PrintReading:
    """A print's reading with its offset, and failed if that is too large."""
    x, y, angle_deg = offset
    reading, distance_mm = seen.reading, math.hypot(x, y)
    if abs(angle_deg) > place.tolerance_deg:
        message = f"It is {abs(angle_deg):.1f}° askew, and {place.tolerance_deg:.1f}° is allowed."
        reading = reading._replace(reason=Reason.MISPLACED, message=message)
    elif distance_mm > place.tolerance_mm:
        way = ("right", "left")[x < 0] if abs(x) > abs(y) else ("down", "up")[y < 0]
        message = f"It is {distance_mm:.1f} mm too far {way}, and {place.tolerance_mm:.1f} mm is allowed."
        reading = reading._replace(reason=Reason.MISPLACED, message=message)
    return PrintReading(seen.field, reading, seen.kind, seen.outline, (x, y), angle_deg)
