"""A second card under the first, by the distance between the outermost edges on opposite sides.

The die cut wanders against the artwork, but its size does not change. Each side is cut into stretches, and
the brightness is averaged along each, so that a faint straight edge stands out of noise and the belt's grain.
"""

import math
from functools import lru_cache

import numpy as np

from inspector.jit import loop
from inspector.vision.card.card_reading import CardFault
from inspector.vision.card.design import CardPose, Outline
from inspector.vision.card.places import transform
from inspector.vision.card.pyramid import as_rows
from inspector.vision.card.registration import Pyramid
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.maths import median
from inspector.vision.reason import Reason

SIDES = 4  # left, right, top and bottom
STRETCHES = 5  # along each side. One more lies beyond each of its corners.
_LINES = 6  # across each stretch
_FIRST_MM, _STEP_MM, _POINTS = -2.45, 0.35, 30  # along each line, outwards from the side
_STRAIGHT = 0.85  # of a side, between its round corners
_BEYOND_MM = 8.0, 13.0  # from a corner: further than the second card reaches, and nearer than the next card
EDGE, BELT = 3, 14  # the card's own edge and its shadow lie between these points
_ECHO, _ECHO_POINTS = 0.2, 4  # of an edge's strength; further off than this, it fades
_RUNS_ON = 1.5  # times the strongest line beyond the corners, which is a rail's or a seam's and no card's
_INMOST_MM = -1.0  # where an edge that does not show is taken to be
_MOST_MM = 0.7  # a card that sticks out by 1 mm must fail, and good cards measure up to 0.3 mm


@lru_cache(maxsize=8)
def _points(width_mm: float, height_mm: float) -> Floats2:
    outwards, beyond = _FIRST_MM + _STEP_MM * np.arange(_POINTS), np.linspace(*_BEYOND_MM, _LINES)
    sides = []
    for axis, (across, length) in enumerate([(width_mm / 2, height_mm / 2), (height_mm / 2, width_mm / 2)]):
        beside = _STRAIGHT * length * np.linspace(-1, 1, STRETCHES * _LINES)
        along = np.concatenate([beside, length + beyond, -length - beyond])
        for sign in -1, 1:
            sides.append(np.roll(np.dstack(np.meshgrid(sign * (across + outwards), along)), axis, axis=2))
    return as_rows(np.array(sides, np.float32).reshape(-1, 2))


@loop
def _add_slopes(seen: Floats, slopes: Floats) -> None:
    """One stretch's mean step across each point; 0 outside the frame."""
    for line in range(_LINES):
        for i in range(1, _POINTS - 1):
            slopes[i] += seen[line * _POINTS + i + 1] - seen[line * _POINTS + i - 1]
    for i in range(_POINTS):
        slopes[i] = 0 if np.isnan(slopes[i]) else slopes[i] / _LINES


@loop
def _strongest(slopes: Floats) -> float:
    most = 0.0
    for slope in slopes:
        most = max(most, abs(slope))
    return most


@loop
def _is_echo(slopes: Floats, way: float, i: int) -> bool:
    """Sharpening and compression leave weaker edges beside a strong one."""
    echo = 0.0
    for k in range(EDGE, i):
        echo = max(echo, way * slopes[k] * _ECHO * min(_ECHO_POINTS / (i - k), 1.0))
    return bool(way * slopes[i] < echo)


@loop
def _outermost(slopes: Floats, way: float, faintest: float) -> float:
    """The last peak's place, in millimetres; NaN if there is none."""
    for i in range(_POINTS - 3, 1, -1):
        before, at, after = way * slopes[i - 1], way * slopes[i], way * slopes[i + 1]
        if at > faintest and before <= at > after and not _is_echo(slopes, way, i):
            return float(_FIRST_MM + _STEP_MM * (i + (after - before) / (2 * (2 * at - before - after))))
    return math.nan


@compiled
def _edges(seen: Floats, faintest: Floats, ways: Floats2) -> tuple[Floats2, Floats2]:
    slopes = np.zeros((SIDES * (STRETCHES + 2), _POINTS), np.float32)
    edges = np.zeros((SIDES, STRETCHES), np.float32)
    for k in range(len(slopes)):
        _add_slopes(seen[k * _LINES * _POINTS :], slopes[k])
    for side in range(SIDES):
        own = slopes[side * (STRETCHES + 2) :]
        runs_on = max(_strongest(own[STRETCHES]), _strongest(own[STRETCHES + 1]))
        for k in range(STRETCHES):
            edges[side, k] = _outermost(own[k], ways[side, k], max(faintest[side], _RUNS_ON * runs_on))
    return edges, slopes


def measure_edges(pyramid: Pyramid, pose: CardPose, outline: Outline) -> tuple[Floats2, Floats3]:
    """For each side's stretches, how far out the outermost edge is, or NaN; and their steps, outwards."""
    seen = pyramid.sample_rows(pose, _points(outline.width_mm, outline.height_mm))
    edges, slopes = _edges(seen, outline.faintest, outline.ways)
    return edges, slopes.reshape(SIDES, -1, _POINTS)[:, :STRETCHES]


@compiled
def _spans(seen: Floats, faintest: Floats, ways: Floats2) -> tuple[float, float]:
    """By how much the middling stretches of opposite sides are further apart than the outline's."""
    edges, spans = _edges(seen, faintest, ways)[0], np.zeros((2, STRETCHES), np.float32)
    for side in range(SIDES):
        for k in range(STRETCHES):
            spans[side // 2, k] += edges[side, k] if edges[side, k] > _INMOST_MM else _INMOST_MM
    return median(spans[0]), median(spans[1])


def check_outline(pyramid: Pyramid, pose: CardPose, outline: Outline) -> CardFault | None:
    """Most stretches must agree, so dirt or a finger at one place does not count."""
    seen = pyramid.sample_rows(pose, _points(outline.width_mm, outline.height_mm))
    wider, taller = _spans(seen, outline.faintest, outline.ways)
    if math.hypot(max(wider - outline.wider_mm, 0), max(taller - outline.taller_mm, 0)) <= _MOST_MM:
        return None
    edges = _edges(seen, outline.faintest, outline.ways)[0]
    left, right, top, bottom = (
        np.fmax(edges, _INMOST_MM).max(axis=1) + np.repeat([outline.width_mm, outline.height_mm], 2) / 2
    )
    corners = np.array([[-left, -top], [right, -top], [right, bottom], [-left, bottom]], np.float32)
    return CardFault(
        Reason.WRONG_DESIGN, "A second card lies under this one.", transform(corners, pose)[None]
    )
