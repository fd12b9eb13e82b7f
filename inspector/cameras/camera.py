"""The contract that every frame source keeps."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]


class CameraError(Exception):
    """The source has failed or vanished, and frames may have gone uncounted. Close it and open it again."""


@dataclass(frozen=True, slots=True)
class Frame:
    """One exposure. A frame that is lost or damaged keeps its place, with a fault and no image."""

    name: str
    image: Image | None = None  # grey, (rows, columns); the source never writes to it again
    fault: str = ""
    cursor: str | None = None  # opening the source with this resumes just after the frame
    taken: float = field(default_factory=time.monotonic)


class Camera(ABC):
    """An open frame source, for use by one thread."""

    finished = False
    """There will be no more frames."""

    @abstractmethod
    def read(self, timeout_s: float) -> Frame | None:
        """The next frame, or None if there is none in time.

        A software-triggered source gives none, but call this while idle: it is how a loss is noticed.
        """

    def shoot(self, request: int | None) -> Frame:
        """Fire a software trigger, and give its own frame or a fault. None is a picture of no card."""
        raise CameraError("this source takes no software trigger")

    def done(self, cursor: str) -> None:  # noqa: B027
        """The verdict of the frame with this cursor is committed."""

    def close(self) -> None:  # noqa: B027
        """Release the device."""


class Pace:
    """Spaces a recording's frames out. Time spent held up is not made good in a burst."""

    def __init__(self, rate: float) -> None:
        self._period_s = 1 / rate if rate else 0.0
        self._due = time.monotonic()

    def wait(self, timeout_s: float) -> bool:
        """Whether the next frame fell due in time."""
        early_s = self._due - time.monotonic()
        if early_s > 0:
            time.sleep(min(early_s, timeout_s))
        if early_s > timeout_s:
            return False
        self._due = max(self._due + self._period_s, time.monotonic() - self._period_s)
        return True
