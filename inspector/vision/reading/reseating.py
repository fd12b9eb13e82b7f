"""Part of the second look at a print: each character is moved to where it fits best, and cut again.

Alignment keeps characters close to their row, and compares shapes at whole columns. Half a column off, an 8
may be more like a 0, and is then moved to where a 0 would stand.
"""

from typing import NamedTuple

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.align import best_shape, nudge
from inspector.vision.finding.detection import Detection, fit_cells
from inspector.vision.finding.pattern import Pattern, Templates
from inspector.vision.finding.strip import cut_strip
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import load, store
from inspector.vision.kernels.maths import TINY, clamp, dot
from inspector.vision.print_model import ALONG_X, DOWN_X, PATCH, STRIP_HEIGHT, Layout, X

# Thin strokes do not interpolate well, so the strip is cut at each of these shifts along and down.
_HALVES = ((0.0, 0.0), (0.5, 0.0), (0.0, 0.5), (0.5, 0.5))
_REACH_ALONG, _REACH_DOWN = 2, 1  # cell pixels; and one more along, where the scans are that uneven
_MENDED = 0.7  # a long move must leave no more of a shape's misfit. None does so for a blot or a void.
_MOVE_COST = 0.3  # of the usual misfit, for the square of a move of one cell pixel
_SHORT_MOVE = 0.35  # cell pixels


class _Seat(NamedTuple):
    fit: float
    shape: int
    x: float
    y: float


@loop
def _move(poses: Floats2, i: int, along: float, down: float) -> None:
    for axis in range(2):
        poses[i, X + axis] += along * poses[i, ALONG_X + axis] + down * poses[i, DOWN_X + axis]


@step
def _cut(frame: Frame, poses: Floats2, layout: Layout, polarity: float) -> Floats2:
    """Smoothed as alignment leaves it."""
    strip = cut_strip(frame, poses, layout, polarity, False)
    return nudge(strip, np.zeros((4, len(poses)), np.float32), layout)


@step
def _shifted(poses: Floats2, layout: Layout, half: int) -> Floats2:
    shifted, (x, y) = poses.copy(), _HALVES[half]
    for i in range(len(poses)):
        _move(shifted, i, x * layout.widths[i], y)
    return shifted


@step
def _without(strip: Floats2, others: Floats2, half: int) -> Floats:
    x, y = int(2 * _HALVES[half][0]), int(2 * _HALVES[half][1])
    for c in range(len(strip) - 2):
        store(strip, c, load(strip, c) - (load(others, c) + load(others, (c + x, y))) / 2)
    return strip.reshape(-1)


@loop
def _seat_at(
    patch: Floats, shape: int, fit: float, templates: Templates, shift: tuple[float, float]
) -> _Seat:
    """Where the patch measures that shape to stand."""
    probes = templates.probes[shape]
    gain = max(dot(probes[0], patch, PATCH), TINY)
    x = shift[0] + clamp(float(dot(probes[1], patch, PATCH) / gain), _SHORT_MOVE)
    return _Seat(fit, shape, x, shift[1] + clamp(float(dot(probes[2], patch, PATCH) / gain), _SHORT_MOVE))


@step
def _seat(strips: list[Floats], layout: Layout, templates: Templates, i: int, misfit: float) -> _Seat:
    """`misfit` is the usual one. In noisy print another shape may fit a little better further off."""
    start, reach = layout.first_columns[i] * STRIP_HEIGHT, _REACH_ALONG + int(layout.jitter >= 1)
    matchers, unusual, patch = templates.matchers, templates.unusual[i], strips[0][start:]
    shape, fit = best_shape(patch, matchers, unusual)
    best = here = _seat_at(patch, shape, fit, templates, _HALVES[0])
    most, cost = here.fit, _MOVE_COST * misfit / (1 + layout.jitter) ** 2
    for half, (x, y) in enumerate(_HALVES):
        flat = strips[half]
        for along in range(-reach, reach + (x == 0)):
            for down in range(-_REACH_DOWN, _REACH_DOWN + (y == 0)):
                patch = flat[start + along * STRIP_HEIGHT + down :]
                shape, fit = best_shape(patch, matchers, unusual)
                if fit > most:
                    other = _seat_at(patch, shape, fit, templates, (along + x, down + y))
                    worth = fit - cost * (other.x**2 + other.y**2)
                    best, most = (other, worth) if worth > most else (best, most)
    usual = best.x**2 + best.y**2 < (layout.jitter + _SHORT_MOVE) ** 2
    return best if usual or best.shape != here.shape or 1 - best.fit < _MENDED * (1 - here.fit) else here


@compiled
def reseat(frame: Frame, found: Detection, pattern: Pattern, apart: Layout, others: Floats2) -> Detection:
    """It looks in a strip of the layout `apart`, less the `others`, which are artwork and neighbours.

    The new strip is as the frame has it.
    """
    search, layout, templates = pattern
    poses, own, shapes, fits = found.poses.copy(), found.own.copy(), found.shapes.copy(), found.fits.copy()
    strips = [
        _without(_cut(frame, _shifted(poses, layout, half), apart, search.polarity), others, half)
        for half in range(len(_HALVES))
    ]
    for i in range(len(poses)):
        seat = _seat(strips, apart, templates, i, 1 - search.usual_fit)
        fits[i], shapes[i], along = seat.fit, seat.shape, seat.x * layout.widths[i]
        own[i, 0], own[i, 1] = own[i, 0] + along, own[i, 1] + seat.y
        _move(poses, i, along, seat.y)
    if len(templates.widths):
        fit_cells(poses, shapes, pattern)
    return Detection(poses, own, _cut(frame, poses, layout, search.polarity), shapes, fits, found.fit)
