"""Aligning a print's design on a scan, with the scan's label to choose among the places that could be it."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibration.fitting import Design, Seen
from calibration.scans import Scan, classes_of
from inspector.vision.finding.align import UNUSUAL_HANDICAP
from inspector.vision.finding.detection import align
from inspector.vision.finding.locate import lay_along
from inspector.vision.finding.pattern import Pattern, pattern_of
from inspector.vision.finding.pose import Pose
from inspector.vision.finding.register import NEAR
from inspector.vision.finding.search import find_lines
from inspector.vision.finding.spotting import FREE_JITTER, lay_spots, spot
from inspector.vision.kernels.arrays import Floats2, GreyImage
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT

Points = NDArray[np.complex128]  # x + iy, so that a turn is a product

USABLE = 0.6  # the share of its characters that must agree with a scan's label for it to teach the layout
_SOME_PRINT = 0.78  # of the usual fit
_CURVED_FROM = 12  # characters; a shorter row shows no perspective
_SHOW_NO_SIZE, _USUAL_ZOOM = 3, 0.03  # so few characters' rough places; and how far their size is believed
_OWN_WAY = 0.02  # of fit, given to a place that the line's own search reached, as its cells are the line's


def points_of(poses: NDArray[Any]) -> Points:
    return np.asarray(poses[:, 0] + 1j * poses[:, 1], complex)


def frame_of(poses: NDArray[Any]) -> tuple[complex, complex]:
    """A print's middle, and its step along."""
    return complex(points_of(poses).mean()), complex(points_of(poses[:, 2:]).mean())


def look(design: Design, scan: Scan, near: Points | None, search: bool, to_copy: complex) -> Seen | None:
    """The place that agrees best with the label: `near` these characters, or from a `search` of the frame.

    Where the label stands twice, `to_copy` is the way from the wanted print to the other.
    """
    frame, classes, options = scan.load(), classes_of([scan], design.alphabet)[0], []
    taught, pattern = classes >= 0, pattern_of(design)
    for poses, likeness in _starts(frame, pattern, classes, near, search):
        detection = align(frame, poses, pattern)
        same = detection.shapes == classes
        # One character may agree by chance, unless it stands where the print is known to be.
        least = 2 if search and not np.isnan(likeness) else 0
        agreement = float(same.sum() / max(taught.sum(), least)) if taught.any() else float(not least)
        options.append(Seen(scan, detection, likeness, same | ~taught, agreement))
    if near is not None:
        height_px = INK_HEIGHT * np.hypot(*design.search.axes[2:])
        options = [one for one in options if abs(_middle(one) - near.mean()) < 4 * height_px] or options
    if to_copy and (usable := [one for one in options if one.agreement >= USABLE]):
        apart = np.array([(_middle(one) / to_copy).real for one in usable])
        options = [one for one, wanted in zip(usable, apart < apart.min() + 0.5, strict=True) if wanted]
    return max(options, key=_worth, default=None)


def is_print(seen: Seen, design: Design) -> bool:
    """Whether this is the design's print at all, whatever it says."""
    return seen.agreement >= USABLE or seen.detection.fit >= _SOME_PRINT * design.search.usual_fit


def _middle(seen: Seen) -> complex:
    return frame_of(seen.detection.poses)[0]


def _worth(seen: Seen) -> tuple[float, float]:
    fit = float(seen.detection.fits.mean()) + _OWN_WAY * (not np.isnan(seen.likeness))
    return seen.agreement * (seen.agreement >= USABLE), fit


def _starts(
    frame: GreyImage, pattern: Pattern, classes: NDArray[Any], near: Points | None, search: bool
) -> Iterator[tuple[Floats2, float]]:
    """Rough poses, each with its likeness to the search's profile."""
    lines = (
        [_line(pattern, complex(x, y), tilt) for x, y, tilt, _ in find_lines(frame, pattern.search)]
        if search
        else []
    )
    if near is not None:
        poses, middle, turn = _laid(pattern, near)
        line = _line(pattern, middle, float(np.angle(turn)), abs(turn))
        if not len(pattern.templates.widths):
            yield poses, np.nan
        yield _spelled_out(frame, line, pattern, classes), np.nan
        lines = [*lines, line] if len(pattern.templates.widths) or not search else lines
    for line, reach in product(lines, (NEAR, len(pattern.search.profile)) if search else (NEAR,)):
        yield lay_along(frame, line, pattern, reach)


def _line(pattern: Pattern, middle: complex, tilt: float, scale: float = 1.0) -> Pose:
    along, down = points_of(pattern.search.axes.reshape(2, 2)) * scale * np.exp(1j * float(tilt))
    return Pose(middle.real, middle.imag, along.real, along.imag, down.real, down.imag)


def _spelled_out(frame: GreyImage, line: Pose, pattern: Pattern, classes: NDArray[Any]) -> Floats2:
    """Each character where its label's shape fits best, however it is spaced: the widths may be unknown."""
    wrong = (classes[:, None] != np.arange(len(pattern.templates.matchers))) & (classes[:, None] >= 0)
    templates = pattern.templates._replace(unusual=(wrong / UNUSUAL_HANDICAP).astype(np.float32))
    loose = Pattern(pattern.search, pattern.layout._replace(jitter=FREE_JITTER), templates)
    return lay_spots(line, spot(frame, line, loose, CELL_WIDTH // 2, 0.0), loose)


def _laid(design: Pattern, near: Points) -> tuple[Floats2, complex, complex]:
    """The layout's own spacing, as near these points as a card's pose allows; its middle; and its turn."""
    along, down = points_of(design.search.axes.reshape(2, 2))
    flat = design.layout.centres @ np.array([along, down])
    places = design.layout.centres[:, 0]
    curved = np.ptp(places) >= _CURVED_FROM * CELL_WIDTH
    terms = np.column_stack([np.ones(len(flat)), flat, curved * places**2])
    middle, turn, bend = np.linalg.lstsq(terms, near)[0]
    if len(flat) <= _SHOW_NO_SIZE:
        turn *= np.clip(abs(turn), 1 - _USUAL_ZOOM, 1 + _USUAL_ZOOM) / max(abs(turn), 1e-6)
        middle = near.mean() - turn * flat.mean()
    steps = np.array(
        [terms @ [middle, turn, bend], turn * along + 2 * bend * places, np.full(len(flat), turn * down)]
    )
    poses = np.ascontiguousarray(steps.T, np.complex64).view(np.float32)
    return poses, complex(middle), complex(turn)
