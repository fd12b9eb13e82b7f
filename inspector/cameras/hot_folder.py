"""A folder into which another program drops one image for each card.

A complete image is moved to `inspecting/` under a rising stamp, which fixes its turn, and on to
`inspected/` once its verdict is committed. Wherever a crash strikes, the cursor tells which are still owed.

A writer may use one name again before its last image has settled. So the content of each waiting file is
held, and saved under a name of its own if it is overwritten.
"""

import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from inspector.cameras.camera import Camera, Frame, read_cursor, write_cursor
from inspector.cameras.folder import read_frame
from inspector.cameras.settings import HotFolderSettings
from inspector.errors import InputError
from inspector.records.files import write_atomically
from inspector.records.images import decode_image, image_names, list_images, read_image_file
from inspector.system import system

POLL_S = 0.02
WATCHED = 8  # the oldest arrivals, whose content is held


@dataclass(eq=False)
class _Arrival:
    path: Path
    name: str  # as its writer gave it
    state: tuple[int, int] | None = None
    changed: float = 0.0
    content: bytes = b""
    content_state: tuple[int, int] | None = None

    def still_for_s(self) -> float:
        """Timed here, since a file server's clock may differ. Infinite if the file has gone."""
        if (state := _state_of(self.path)) is None:
            return float("inf")
        if state != self.state:
            self.state, self.changed = state, time.monotonic()
        return time.monotonic() - self.changed

    def overwritten_image(self) -> bytes:
        """What the file held at the last look, if another image has since taken its place."""
        self.still_for_s()
        before = self.content
        if self.state != self.content_state:
            with suppress(InputError):
                content = read_image_file(self.path)
                if _state_of(self.path) == self.state:  # or it could be partly one image, partly the next
                    self.content, self.content_state = content, self.state
        return b"" if before is self.content or _is_same_image(before, self.content) else before


class HotFolderCamera(Camera):
    def __init__(self, settings: HotFolderSettings, cursor: str | None = None) -> None:
        self._settings = settings
        self._folder = settings.path
        self._inspecting, self._inspected = self._folder / "inspecting", self._folder / "inspected"
        self._inspecting.mkdir(exist_ok=True)
        self._arrivals: deque[_Arrival] = deque()
        self._owed = deque(p for p in list_images(self._inspecting) if _stamp_of(p) > _stamp_in(cursor))
        self._stamp = max([_stamp_in(cursor), *map(_stamp_of, self._owed)])

    def read(self, timeout_s: float) -> Frame | None:
        if self._owed:
            path = self._owed.popleft()
            return self._as_card(read_frame(path, self._settings.bits), path)
        if (frame := self._take()) is None:
            time.sleep(min(timeout_s, POLL_S))
        return frame

    def done(self, cursor: str) -> None:
        self._inspected.mkdir(exist_ok=True)
        for path in list_images(self._inspecting):
            if _stamp_of(path) <= _stamp_in(cursor):
                try:
                    path.replace(self._inspected / path.name)
                except OSError as error:
                    if not system.is_in_use(error):  # or it goes with a later card
                        raise

    def _take(self) -> Frame | None:
        """The oldest arrival, if it is complete. No later one overtakes it."""
        self._watch()
        if not self._arrivals or self._arrivals[0].still_for_s() < self._settings.settle_ms / 1000:
            return None
        arrival = self._arrivals[0]
        frame = read_frame(arrival.path, self._settings.bits)
        needed_s = self._settings.patience_s if frame.fault else self._settings.settle_ms / 1000
        if arrival.still_for_s() < needed_s:
            return None
        self._stamp = max(self._stamp + 1, time.time_ns() // 10**6)
        try:
            taken = arrival.path.rename(self._inspecting / f"{self._stamp}-{arrival.name}")
        except FileNotFoundError:
            if arrival.path.exists():
                raise
            self._arrivals.popleft()  # its writer has renamed or withdrawn it
            return None
        except OSError as error:
            if system.is_in_use(error) and arrival.still_for_s() < self._settings.patience_s:
                return None  # its writer has not closed it yet
            raise
        if _state_of(taken) != (arrival.content_state or arrival.state):  # overwritten at the last moment
            taken.rename(arrival.path)
            return None
        self._arrivals.popleft()
        return self._as_card(frame, taken)

    def _watch(self) -> None:
        """Queue the new files, and save any image that has been overwritten in its place in the queue."""
        unsaved = (arrival for arrival in self._arrivals if arrival.path.name == arrival.name)
        watched = list(islice(unsaved, WATCHED))
        for arrival in watched:
            if image := arrival.overwritten_image():
                saved = self._folder / f"{time.time_ns()}-{arrival.name}"
                write_atomically(saved, image)
                self._arrivals[self._arrivals.index(arrival)] = _Arrival(
                    saved, arrival.name, _state_of(saved)
                )
                self._arrivals.append(arrival)
        if len(watched) < WATCHED:
            known = {arrival.path.name for arrival in self._arrivals}
            new = [_Arrival(self._folder / n, n) for n in image_names(self._folder) if n not in known]
            for arrival in new:
                arrival.still_for_s()
            for arrival in new[:WATCHED]:
                arrival.overwritten_image()
            self._arrivals.extend(new)

    def _as_card(self, frame: Frame, taken: Path) -> Frame:
        cursor = write_cursor("hot_folder", _stamp_of(taken))
        return replace(frame, name=taken.name.partition("-")[2], cursor=cursor)


def _state_of(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


def _is_same_image(before: bytes, after: bytes) -> bool:
    """Whether a writer has only gone on: added bytes, filled in zeros, or mended what was no image yet."""
    if len(after) < len(before):
        return False
    old, new = (np.frombuffer(content, np.uint8, len(before)) for content in (before, after))
    if np.any((old != new) & (old != 0)):
        with suppress(InputError):
            decode_image(before, "")
            return False
    return True


def _stamp_in(cursor: str | None) -> int:
    return int((read_cursor(cursor, "hot_folder") or [0])[0])


def _stamp_of(taken: Path) -> int:
    stamp = taken.name.partition("-")[0]
    if not stamp.isdecimal():
        raise InputError(f"{taken}: only the station may put images here; move it up one folder")
    return int(stamp)
