"""A folder of images, played in natural order."""

from bisect import bisect_right
from pathlib import Path

from inspector.cameras.camera import Camera, Frame, Pace, read_cursor, write_cursor
from inspector.cameras.settings import FolderSettings
from inspector.errors import InputError
from inspector.records.images import list_images, load_image, natural_key, usual_depth

MAX_PRELOAD_BYTES = 2 << 30


def read_frame(path: Path, bits: int | None) -> Frame:
    try:
        return Frame(path.name, load_image(path, bits))
    except InputError as error:
        return Frame(path.name, fault=str(error))


def images_to_play(folder: Path) -> list[Path]:
    if not (paths := list_images(folder)):
        raise InputError(f"{folder}: the camera's folder holds no images")
    return paths


class FolderCamera(Camera):
    """With a software trigger, request n gets the nth image, so that no lost trigger shifts the rest."""

    def __init__(self, settings: FolderSettings, cursor: str | None = None) -> None:
        self._settings = settings
        self._paths = images_to_play(settings.path)
        self._bits = usual_depth(self._paths)
        self._preloaded = self._preload() if settings.preload else []
        self._played = self._played_before(cursor)
        self._pace = Pace(settings.rate)

    def read(self, timeout_s: float) -> Frame | None:
        self.finished = not self._has(self._played)
        if self.finished or self._settings.trigger == "software" or not self._pace.wait(timeout_s):
            return None
        frame = self._frame(self._played)
        cursor = write_cursor("folder", self._played // len(self._paths), frame.name)
        self._played += 1
        return Frame(frame.name, frame.image, frame.fault, cursor)

    def shoot(self, request: int | None) -> Frame:
        index = self._played if request is None else request - 1
        if not self._has(index):
            return Frame("", fault=f"the camera's folder has only {len(self._paths)} images")
        if request is not None:
            self._played = request
        frame = self._frame(index)
        return Frame(frame.name, frame.image, frame.fault)

    def _has(self, index: int) -> bool:
        return self._settings.loop or index < len(self._paths)

    def _frame(self, index: int) -> Frame:
        index %= len(self._paths)
        return self._preloaded[index] if self._preloaded else read_frame(self._paths[index], self._bits)

    def _preload(self) -> list[Frame]:
        frames, size = [], 0
        for path in self._paths:
            frame = read_frame(path, self._bits)
            frames.append(frame)
            size += 0 if frame.image is None else frame.image.nbytes
            if size > MAX_PRELOAD_BYTES:
                raise InputError(f"{self._settings.path}: over 2 GB of pixels; turn preload off")
        return frames

    def _played_before(self, cursor: str | None) -> int:
        """Goes by name, not count, since played images may have been cleared away."""
        laps, name = read_cursor(cursor, "folder") or [0, None]
        if name is None:
            return 0
        place = bisect_right(self._paths, natural_key(name), key=lambda path: natural_key(path.name))
        return int(laps) * len(self._paths) + place
