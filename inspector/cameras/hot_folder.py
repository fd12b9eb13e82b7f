"""A folder into which another program drops one image for each card.

A complete image is moved to `inspecting/` under a rising stamp, which fixes its turn, and on to
`inspected/` once its verdict is committed. Wherever a crash strikes, the cursor tells which are still owed.
"""

import time
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

from inspector.cameras.camera import Camera, Frame, read_cursor, write_cursor
from inspector.cameras.folder import read_frame
from inspector.cameras.settings import HotFolderSettings
from inspector.errors import InputError
from inspector.records.images import image_names, list_images

POLL_S = 0.02


@dataclass
class _Arrival:
    path: Path
    state: tuple[int, int] | None = None
    changed: float = 0.0

    def still_for_s(self) -> float:
        """Timed here, since a file server's clock may differ. Infinite if the file has gone."""
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return float("inf")
        if (state := (status.st_size, status.st_mtime_ns)) != self.state:
            self.state, self.changed = state, time.monotonic()
        return time.monotonic() - self.changed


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
                path.rename(self._inspected / path.name)

    def _take(self) -> Frame | None:
        """The oldest arrival, if it is complete. No later one overtakes it."""
        if not self._arrivals:
            self._arrivals.extend(_Arrival(self._folder / n) for n in image_names(self._folder))
            for arrival in self._arrivals:
                arrival.still_for_s()
        if not self._arrivals or self._arrivals[0].still_for_s() < self._settings.settle_ms / 1000:
            return None
        arrival = self._arrivals[0]
        frame = read_frame(arrival.path, self._settings.bits)
        needed_s = self._settings.patience_s if frame.fault else self._settings.settle_ms / 1000
        if arrival.still_for_s() < needed_s:
            return None
        self._arrivals.popleft()
        self._stamp = max(self._stamp + 1, time.time_ns() // 10**6)
        try:
            taken = arrival.path.rename(self._inspecting / f"{self._stamp}-{arrival.path.name}")
        except FileNotFoundError:
            if arrival.path.exists():
                raise
            return None  # its writer has renamed or withdrawn it
        return self._as_card(frame, taken)

    def _as_card(self, frame: Frame, taken: Path) -> Frame:
        cursor = write_cursor("hot_folder", _stamp_of(taken))
        return replace(frame, name=taken.name.partition("-")[2], cursor=cursor)


def _stamp_in(cursor: str | None) -> int:
    return int((read_cursor(cursor, "hot_folder") or [0])[0])


def _stamp_of(taken: Path) -> int:
    stamp = taken.name.partition("-")[0]
    if not stamp.isdecimal():
        raise InputError(f"{taken}: only the station may put images here; move it up one folder")
    return int(stamp)
