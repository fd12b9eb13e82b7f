"""The contract that every frame source keeps."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.errors import InputError

Image = NDArray[np.uint8]

SILENT_STREAM_S = 2.0  # a free-running camera that sends nothing for this long is gone


class CameraError(Exception):
    """The source has failed or vanished, and frames may have gone uncounted. Close it and open it again."""


@dataclass(frozen=True, slots=True)
class Frame:
    """One exposure. A frame that is lost or damaged keeps its place, with a fault and no image."""

    name: str
    image: Image | None = None  # grey or BGR; the source never writes to it again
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

    def adjust(self, exposure_us: float | None = None, gain: float | None = None) -> None:
        """Change these between two cards, with the source open. None leaves one as it is.

        A later trigger's frame has the new values. Raises InputError if the source refuses one.
        """
        if exposure_us is not None or gain is not None:
            raise InputError("this source has no exposure or gain to set")

    def done(self, cursor: str) -> None:  # noqa: B027
        """The verdict of the frame with this cursor is committed."""

    def close(self) -> None:  # noqa: B027
        """Release the device."""

    def frames(self, until: float = float("inf")) -> Iterator[Frame]:
        """Every frame to the end, or to that time on the monotonic clock."""
        while not self.finished and time.monotonic() < until:
            if frame := self.read(0.1):
                yield frame


def write_cursor(kind: str, *place: int | str) -> str:
    return json.dumps([kind, *place])


def read_cursor(cursor: str | None, kind: str) -> list[Any]:
    """The place. The journal keeps a cursor for each path, but a path may since be played in another way."""
    fields = json.loads(cursor or "[]")
    return fields[1:] if fields[:1] == [kind] else []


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
