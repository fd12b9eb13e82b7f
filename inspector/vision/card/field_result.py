"""A print's reading compared with its field's expected value, and a field's prints together."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inspector.vision.card.card_reading import PrintReading
from inspector.vision.card.design import CORNERS
from inspector.vision.kernels.arrays import Floats2, Floats3
from inspector.vision.print_model import CELL_HEIGHT, CELL_WIDTH
from inspector.vision.reason import Reason

_CORNERS = CORNERS * (CELL_WIDTH, CELL_HEIGHT)

# Which fault is named when there are several. A print off its place may lie over another and spoil it.
PRECEDENCE = {
    Reason.MISPLACED: 0,
    Reason.NOT_FOUND: 1,
    Reason.UNREADABLE: 2,
    Reason.PRINT_DEFECT: 2,
    Reason.WRONG_DESIGN: 3,
    Reason.MISMATCH: 4,
    Reason.NO_EXPECTED: 5,
    Reason.OK: 6,
}


def reason_for(seen: PrintReading, expected: str | None) -> Reason:
    if seen.reading.reason is not Reason.OK:
        return seen.reading.reason
    if not expected:
        return Reason.NO_EXPECTED
    return Reason.OK if seen.reading.text == expected else Reason.MISMATCH


def cell_boxes(poses: Floats2, widths: np.ndarray | float = 1.0) -> Floats3:
    """The cells' corners as x, y, clockwise from the top left, of shape (characters, 4, 2)."""
    parts = poses.reshape(-1, 3, 2)
    steps = parts[:, 1:].copy()
    steps[:, 0] *= np.reshape(widths, (-1, 1))
    return np.asarray(parts[:, :1] + _CORNERS @ steps, np.float32)


def outline_around(points: Floats2 | Floats3) -> Floats2:
    """The corners of the smallest rectangle that holds them."""
    return np.asarray(cv2.boxPoints(cv2.minAreaRect(points.reshape(-1, 2))), np.float32)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class PrintResult:
    seen: PrintReading
    expected: str | None

    @property
    def kind(self) -> str:
        """`text`, or a code's format."""
        return self.seen.kind

    @property
    def reason(self) -> Reason:
        return reason_for(self.seen, self.expected)

    @property
    def read(self) -> str:
        """With `?` for an unreadable character; empty if nothing was found."""
        return self.seen.reading.text

    @property
    def positions(self) -> tuple[int, ...]:
        """The characters at fault, from 1: badly printed, in doubt, or not the expected ones."""
        if self.reason is Reason.OK:
            return ()
        at_fault = self.seen.reading.scores.min(axis=0) < 0.5
        if self.expected and len(self.expected) == len(self.read):
            at_fault |= [seen != wanted for seen, wanted in zip(self.read, self.expected, strict=True)]
        return tuple((np.flatnonzero(at_fault) + 1).tolist())

    @property
    def message(self) -> str:
        if self.seen.reading.reason is Reason.OK and self.expected and len(self.expected) != len(self.read):
            return (
                f"The expected number has {len(self.expected)} characters; the model reads {len(self.read)}."
            )
        return self.seen.reading.message

    @property
    def quality(self) -> float | None:
        """Of its worst character, or of the code, from 0 to 1. Under 0.5 it is defective."""
        scores = self.seen.reading.scores[1]
        return min(scores.tolist(), default=None)

    @property
    def boxes(self) -> Floats3:
        """Its cells. A code has none."""
        return cell_boxes(self.seen.reading.poses, self.seen.reading.widths)

    @property
    def outline(self) -> Floats2 | None:
        """Its corners in the frame, or those of its place if it is missing; None if that is not known."""
        return outline_around(self.boxes) if len(self.seen.reading.poses) else self.seen.outline

    @property
    def offset_mm(self) -> tuple[float, float] | None:
        """To the right of and below its place in the design; None if that was not measured."""
        return self.seen.offset_mm

    @property
    def angle_deg(self) -> float | None:
        """Clockwise against the design."""
        return self.seen.angle_deg

    def __repr__(self) -> str:
        return f"PrintResult(kind={self.kind!r}, reason={self.reason.value!r})"


class FieldResult:
    """`read`, `positions` and `boxes` are those of `shown`: the print most at fault that gave a reading."""

    __slots__ = "expected", "prints", "reason", "shown"

    def __init__(self, seen: Sequence[PrintReading], expected: str | None) -> None:
        self.expected = expected
        self.prints = tuple([PrintResult(one, expected) for one in seen])
        ranked = sorted(self.prints, key=lambda one: PRECEDENCE[one.reason])
        self.reason = ranked[0].reason
        self.shown = next((one for one in ranked if one.read), ranked[0])

    @property
    def read(self) -> str:
        return self.shown.read

    @property
    def positions(self) -> tuple[int, ...]:
        return self.shown.positions

    @property
    def boxes(self) -> Floats3:
        return self.shown.boxes

    def __repr__(self) -> str:
        return f"FieldResult(reason={self.reason.value!r}, prints={self.prints})"
