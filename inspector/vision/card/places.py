"""Between the design and a frame: where a print belongs, and how far from there it stands."""

import math

import cv2
import numpy as np

from inspector.jit import loop
from inspector.vision.card.card_reading import PrintReading
from inspector.vision.card.design import CardPose, Place
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import Lanes
from inspector.vision.print_model import ALONG_X, ALONG_Y, CHARACTERS, DOWN_X, DOWN_Y, X, Y
from inspector.vision.reason import Reason

_STROKE = 5.0  # cell pixels: the lever that a character's own slant counts for
_UNMOVED = np.eye(3)


@loop
def project(pose: CardPose, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """Of a point, or of lanes of them."""
    depth = 1 / (pose[2, 0] * x + pose[2, 1] * y + pose[2, 2])
    across = pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]
    return across * depth, (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) * depth


@compiled
def transform(rows: Floats2, pose: CardPose) -> Floats2:
    """Points, or a print's poses, moved by a homography. Each row is a point and then any steps from it."""
    moved = np.empty(rows.shape, np.float32)
    for i in range(len(rows)):
        x, y = project(pose, rows[i, 0], rows[i, 1])
        moved[i, 0], moved[i, 1] = x, y
        for k in range(2, rows.shape[1] - 1, 2):
            end_x, end_y = project(pose, rows[i, 0] + rows[i, k], rows[i, 1] + rows[i, k + 1])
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


def offset_of(
    seen: Floats2, usual: Floats2, pivot: int | None = None, to_design: CardPose = _UNMOVED
) -> tuple[float, float, float]:
    """How far right and down, and by how many degrees, some rows are from their usual ones in the design.

    With a `pivot`, they are a print's poses, and that character alone gives the offset along the row.
    """
    return _offset_of(seen, usual, -1 if pivot is None else pivot, to_design)


@compiled
def _offset_of(rows: Floats2, usual: Floats2, pivot: int, to_design: CardPose) -> tuple[float, float, float]:
    seen = transform(rows, to_design)
    pose, x, y = pose_between(usual, seen), 0.0, 0.0
    for i in range(len(usual)):
        x, y = x + usual[i, X] / len(usual), y + usual[i, Y] / len(usual)
    moved_x, moved_y = project(pose, x, y)
    x, y = moved_x - x, moved_y - y
    if 0 <= pivot < min(len(seen), len(usual)):
        along_x, along_y = usual[pivot, ALONG_X], usual[pivot, ALONG_Y]
        further = (seen[pivot, X] - usual[pivot, X] - x) * along_x + (
            seen[pivot, Y] - usual[pivot, Y] - y
        ) * along_y
        share = further / (along_x * along_x + along_y * along_y)
        x, y = x + share * along_x, y + share * along_y
    return x, y, math.degrees(math.atan2(pose[1, 0], pose[0, 0]))


def seeming_turn_deg(text: str, turns_deg: Floats2) -> float:
    """The angle that a straight print of this text is measured to have. A `?` takes the last column."""
    if not len(turns_deg):
        return 0.0
    return sum([turns_deg.item(i, CHARACTERS.find(character)) for i, character in enumerate(text)], 0.0)


def placed(seen: PrintReading, offset: tuple[float, float, float], place: Place) -> PrintReading:
    """A print's reading with its offset, and failed if that is too large."""
    x, y, angle_deg = offset
    reading, distance_mm = seen.reading, math.hypot(x, y)
    if not abs(angle_deg) <= place.tolerance_deg:  # NaN fails too
        message = f"It is {abs(angle_deg):.1f}° askew, and {place.tolerance_deg:.1f}° is allowed."
        reading = reading._replace(reason=Reason.MISPLACED, message=message)
    elif not distance_mm <= place.tolerance_mm:
        way = ("right", "left")[x < 0] if abs(x) > abs(y) else ("down", "up")[y < 0]
        message = f"It is {distance_mm:.1f} mm too far {way}, and {place.tolerance_mm:.1f} mm is allowed."
        reading = reading._replace(reason=Reason.MISPLACED, message=message)
    return PrintReading(seen.field, reading, seen.kind, seen.outline, (x, y), angle_deg)
