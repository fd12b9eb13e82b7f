"""From a proposal to poses: the ink says how tall the characters are, and just where each one stands."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.ocr import Box
from calibration.proposals import Proposal, Row
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT

_BOX_PX = 40  # a row's box is straightened to this height
_LEAST_TALL = 0.35  # of its box
_REACH = 0.5  # pitches that a character may stand from where it was read
_GAP_COST = 0.12  # against about 0.5 for a character that sits well in its cell
_STEP_COST, _STRAY_COST = 4.0, 1.0  # for the square of a pitch: off the usual step, and off where it was read


class Draft(NamedTuple):
    polarity: float  # as evidence: positive for light ink, and larger the surer
    poses: NDArray[Any]  # (characters, 6), as in the kernels


class Straightened(NamedTuple):
    """One row, level, with a box's height of room at each end."""

    box: Box
    picture: NDArray[Any]
    columns: NDArray[Any]  # where its characters were read
    top: int
    bottom: int

    @property
    def step_px(self) -> float:
        return self.box.height / _BOX_PX

    @property
    def span(self) -> slice:
        return _span(self.columns)


def draft(frame: GreyImage, proposal: Proposal, polarity: float = 0) -> Draft:
    """With no `polarity`, the scan's own evidence decides."""
    rows = [straighten(frame, row) for row in proposal.rows]
    evidence = sum(map(lightness, rows))
    centres, pitches_px = [], []
    for row in rows:
        profile, columns = ink_profile(row, polarity or evidence), row.columns
        for _ in range(2):
            columns = _place_characters(profile, row.columns, _pitch(columns))
        places = np.column_stack([columns + 0.5, np.full(len(columns), (row.top + row.bottom) / 2)])
        centres.append(row.box.corners[0] + row.step_px * places @ np.array([row.box.along, row.box.down]))
        pitches_px.append(_pitch(columns) * row.step_px)
    weights = np.square(proposal.row_lengths)
    pitch_px = np.average(pitches_px, weights=weights)
    height_px = np.average([(row.bottom - row.top) * row.step_px for row in rows], weights=weights)
    along, down = np.average([[row.box.along, row.box.down] for row in rows], axis=0, weights=weights)
    if along[0] * down[1] < along[1] * down[0]:
        down = -down  # the kernels take a mirrored row for one whose characters stand on their heads
    points, steps = (
        np.concatenate(centres),
        np.r_[along * pitch_px / CELL_WIDTH, down * height_px / INK_HEIGHT],
    )
    return Draft(evidence, np.column_stack([points, np.tile(steps, (len(points), 1))]))


def straighten(frame: GreyImage, row: Row) -> Straightened:
    step_px = row.box.height / _BOX_PX
    width = round(np.ptp(row.places) / step_px) + 2 * _BOX_PX
    middle = (row.places[0] + row.places[-1]) / 2
    box = row.box._replace(centre=row.box.centre + middle * row.box.along, length=width * step_px)
    picture = cv2.GaussianBlur(box.cut(frame, width, _BOX_PX).astype(np.float32), (0, 0), 1.0)
    columns = (row.places - middle) / step_px + (width - 1) / 2
    return Straightened(box, picture, columns, *_band(picture[:, _span(columns)]))


def _span(columns: NDArray[Any]) -> slice:
    half = min(_pitch(columns) / 2, _BOX_PX / 2)
    return slice(round(columns[0] - half), round(columns[-1] + half) + 1)


def _pitch(columns: NDArray[Any]) -> float:
    """The usual step, without the gaps between groups."""
    steps = np.diff(columns)
    return max(float(steps[steps <= 1.35 * np.median(steps)].mean()), 2.0)


def _band(picture: NDArray[Any]) -> tuple[int, int]:
    """The top and the bottom of the characters, between which the strokes' sides lie."""
    edges = abs(np.diff(picture, axis=1)).mean(axis=1)
    middle = float(np.median(edges[_BOX_PX // 3 : -_BOX_PX // 3]))
    sums = np.r_[0, np.cumsum(edges - (middle + edges.min()) / 2)]
    bands = np.triu(sums - sums[:, None], round(_LEAST_TALL * _BOX_PX))
    top, bottom = np.unravel_index(bands.argmax(), bands.shape)
    return (int(top), int(bottom)) if bottom > top else (0, _BOX_PX)


def lightness(row: Straightened) -> float:
    """Whether the characters are lighter than the card just above and below them, from -1 to 1."""
    picture = row.picture[:, row.span]
    flanks = picture[[max(row.top - 4, 0), min(row.bottom + 3, _BOX_PX - 1)]]
    inside = picture[row.top : row.bottom]
    lighter, darker = np.maximum(inside - flanks.max(axis=0), 0), np.maximum(flanks.min(axis=0) - inside, 0)
    light, dark = float(np.square(lighter).sum()), float(np.square(darker).sum())
    return (light - dark) / max(light + dark, 1e-6)


def ink_profile(row: Straightened, polarity: float) -> NDArray[Any]:
    """The ink in each column: 0 between characters, and about 1 in them."""
    tall = row.bottom - row.top
    light = row.picture if polarity > 0 else -row.picture
    band = cv2.morphologyEx(light, cv2.MORPH_TOPHAT, np.ones((tall, tall), np.uint8))[row.top : row.bottom]
    profile = band.max(axis=0) + band.mean(axis=0) / 2  # by the mean alone, a 0 would be two strokes
    low, high = np.percentile(profile[row.span], [3, 80])
    return np.asarray(np.clip((profile - low) / max(high - low, 1e-3), 0, 1.2))


def cell_worth(profile: NDArray[Any], pitch: float) -> NDArray[Any]:
    """How well a cell at each column has ink inside it, and none on its borders."""
    columns, cell = np.arange(len(profile)), min(pitch, _BOX_PX)
    window = abs(np.cos(np.pi * np.arange(-int(cell / 2), int(cell / 2) + 1) / cell)) ** 0.5
    borders = sum(np.interp(columns + side * cell / 2, columns, profile) for side in (-1, 1)) / 2
    return np.asarray(np.convolve(profile, window / window.sum(), "same") - 0.6 * borders)


def _place_characters(
    profile: NDArray[Any], read: Sequence[float] | NDArray[Any], pitch: float
) -> NDArray[Any]:
    """The centres near those `read` that are worth most together."""
    shifts = np.linspace(-_REACH, _REACH, 33)
    options = np.add.outer(read, shifts * pitch)
    gains = np.interp(options, np.arange(len(profile)), cell_worth(profile, pitch)) - _STRAY_COST * shifts**2
    totals, choices = gains[0], []
    for before, here, gain in zip(options, options[1:], gains[1:], strict=False):
        off = (here[:, None] - before) / pitch - 1
        ways = totals - np.minimum(_STEP_COST * off**2, np.where(off > 0, _GAP_COST, np.inf))
        choices.append(ways.argmax(axis=1))
        totals = ways.max(axis=1) + gain
    taken = [int(totals.argmax())]
    for choice in reversed(choices):
        taken.append(int(choice[taken[-1]]))
    return np.asarray(options[np.arange(len(options)), taken[::-1]])
