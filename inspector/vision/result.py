"""What was read from a frame, and how it compares with the expected number."""

from dataclasses import dataclass

import numpy as np

from inspector.vision.kernels.arrays import Floats, Floats3
from inspector.vision.print_model import CELL_HEIGHT, CELL_WIDTH
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason

_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32) * (CELL_WIDTH / 2, CELL_HEIGHT / 2)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Result:
    """One frame's reading, compared with the number that it should show."""

    reading: Reading
    expected: str | None

    def against(self, expected: str | None) -> "Result":
        """The same reading compared with another number."""
        return Result(self.reading, expected)

    @property
    def passed(self) -> bool:
        return self.reason is Reason.OK

    @property
    def reason(self) -> Reason:
        if self.reading.reason is not Reason.OK:
            return self.reading.reason
        if not self.expected:
            return Reason.NO_EXPECTED
        return Reason.OK if self.reading.text == self.expected else Reason.MISMATCH

    @property
    def read(self) -> str:
        """The number, with `?` for an unreadable character; empty if none was found."""
        return self.reading.text

    @property
    def positions(self) -> tuple[int, ...]:
        """The characters at fault, from 1: badly printed, in doubt, or not the expected ones."""
        if self.passed:
            return ()
        at_fault = self.reading.scores.min(axis=0) < 0.5
        if self.expected and len(self.expected) == len(self.read):
            at_fault |= [seen != wanted for seen, wanted in zip(self.read, self.expected, strict=True)]
        return tuple((np.flatnonzero(at_fault) + 1).tolist())

    @property
    def message(self) -> str:
        """A sentence for people, or nothing."""
        if self.reason is Reason.MISMATCH and (length := len(self.expected or "")) != len(self.read):
            return f"The expected number has {length} characters; the model reads {len(self.read)}."
        return self.reading.message

    @property
    def confidence(self) -> Floats:
        """In each character's identity, from 0 to 1. Under 0.5 it is unreadable."""
        return self.reading.scores[0]  # type: ignore[no-any-return]

    @property
    def quality(self) -> Floats:
        """Of each character's print, from 0 to 1. Under 0.5 it is defective."""
        return self.reading.scores[1]  # type: ignore[no-any-return]

    @property
    def boxes(self) -> Floats3:
        """The cells' corners as x, y, clockwise from the top left, of shape (characters, 4, 2)."""
        poses = self.reading.poses.reshape(-1, 3, 2)
        steps = poses[:, 1:].copy()
        steps[:, 0] *= self.reading.widths[:, None]
        return np.asarray(poses[:, :1] + _CORNERS @ steps, np.float32)

    @property
    def focus(self) -> float:
        """The strokes' sharpness; 1 is as in the scans."""
        return self.reading.focus

    @property
    def contrast(self) -> float:
        """Of ink against background; 1 is as in the scans."""
        return self.reading.contrast

    @property
    def glare(self) -> float:
        """The share of the number's area in which the camera is saturated."""
        return self.reading.glare

    @property
    def whole(self) -> bool:
        """Whether the number, and the margin checked around it, lie inside the frame."""
        return self.reading.whole

    def __repr__(self) -> str:
        return f"Result(reason={self.reason.value!r}, read={self.read!r}, positions={self.positions})"
