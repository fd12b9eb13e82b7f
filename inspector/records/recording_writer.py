"""Adding cards to a recording, within its quota."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.protocol.verdict import Verdict
from inspector.records.files import write_atomically
from inspector.records.images import encode_image
from inspector.records.recording import (
    MANIFEST,
    MARKER,
    VERSION,
    Cover,
    ManifestLine,
    Recording,
    SavedImage,
    manifest_lines,
)
from inspector.records.recording_settings import RecordingSettings
from inspector.records.retention import Retention
from inspector.secrecy.sealing import sealed
from inspector.vision.drawing import Overlay

if TYPE_CHECKING:
    from inspector.secrecy.covering import Covered

MB = 10**6

log = logging.getLogger(__name__)


class Evidence(NamedTuple):
    verdict: Verdict
    model: bytes
    images: Sequence[NDArray[Any]]
    shown: int
    free_running: bool
    overlay: Overlay
    cover: "Callable[[NDArray[Any]], Covered] | None" = None  # of any of its images


class NoRoomError(Exception):
    """The quota, or the space kept for the journal, has been reached."""


class RecordingWriter:
    def __init__(self, folder: Path, settings: RecordingSettings) -> None:
        self._settings = settings
        self._recording = Recording(folder)
        self._retention = Retention(folder, settings.keep_days) if settings.keep_days else None
        self._part: Path | None = None
        self._last_card_bytes = 0
        self._sizes = {part: _size(part) for part in self._recording.parts()}

    @property
    def used_bytes(self) -> int:
        return sum(self._sizes.values())

    def tidy(self) -> None:
        """Forget the parts that were moved away, and delete those past `keep_days`."""
        self._sizes = {part: size for part, size in self._sizes.items() if part.is_dir()}
        for part in self._retention.expired() if self._retention else ():
            self._delete(part, "it is older than keep_days")

    def write(self, card: Evidence) -> None:
        """The images go first, so that a crash leaves no line of the manifest without them."""
        seq = card.verdict.seq
        part = self._recording.part_of(seq)
        self._make_room(self._last_card_bytes, part)  # when full, spare the encoding
        files: dict[str, bytes] = {}
        line = ManifestLine(
            verdict=card.verdict,
            images=[_encoded(card, index, files) for index in range(len(card.images))],
            shown=card.shown,
            free_running=card.free_running,
            boxes=np.round(card.overlay.boxes.astype(float), 1).tolist(),
            faults=np.round(card.overlay.faults.astype(float), 1).tolist(),
        )
        text = line.model_dump_json().encode() + b"\n"
        self._last_card_bytes = len(text) + sum(map(len, files.values()))
        self._make_room(self._last_card_bytes, part)

        if part != self._part or not part.is_dir():
            self._enter(part)
        self._part = None  # if a write fails, the manifest is mended before the next
        model = self._recording.model_path(card.verdict.model)
        if card.model and not model.exists():
            model.parent.mkdir(exist_ok=True)
            write_atomically(model, card.model)
        self._sizes[part] = self._sizes.get(part, 0) + self._last_card_bytes
        for name, png in files.items():
            write_atomically(part / name, png)
        with (part / MANIFEST).open("ab") as manifest:
            manifest.write(text)
            manifest.flush()
            os.fsync(manifest.fileno())
        self._part = part

    def begin_at(self, seq: int) -> None:
        """A new journal counts from 1 again. Its cards must not take the old one's pictures."""
        folder = self._recording.folder
        if self._recording.last_seq() >= seq:
            names = (folder.with_name(f"{folder.name}-{n}") for n in count(1))
            folder.rename(next(name for name in names if not name.exists()))
            self._sizes = {}

    def _enter(self, part: Path) -> None:
        folder = self._recording.folder
        part.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / MARKER, json.dumps({"version": VERSION}).encode())
        with (part / MANIFEST).open("ab") as manifest:
            manifest.truncate(sum(len(text) + 1 for text in manifest_lines(part)))

    def _make_room(self, size: int, current: Path) -> None:
        while shortage := self._shortage(size):
            oldest = next(iter(self._sizes), current)
            if self._settings.when_full == "stop" or oldest == current:
                raise NoRoomError(shortage)
            self._delete(oldest, shortage)

    def _shortage(self, size: int) -> str:
        if self.used_bytes + size > self._settings.quota_mb * MB:
            return f"the recording has reached its quota of {self._settings.quota_mb:,g} MB"
        if shutil.disk_usage(self._recording.folder.parent).free - size < self._settings.min_free_mb * MB:
            return f"the last {self._settings.min_free_mb:,g} MB of the disk are kept for the journal"
        return ""

    def _delete(self, part: Path, why: str) -> None:
        if part.is_dir():
            log.info("Deleting %s: %s.", part, why)
            (part / MANIFEST).open("wb").close()  # first, so that no line outlives its images
            shutil.rmtree(part)
        self._sizes.pop(part, None)


def _encoded(card: Evidence, index: int, files: dict[str, bytes]) -> SavedImage:
    """Adds the image's files to `files`."""
    image, stem = (
        card.images[index],
        f"{card.verdict.seq:09d}{'' if index == card.shown else f'-{index + 1}'}",
    )
    covered, cover, original = card.cover(image) if card.cover else None, None, None
    if covered and covered.image is not image:
        cover = Cover(fields=list(covered.fields), design=covered.design)
        if covered.precaution:
            original = f"{stem}.job{card.verdict.job_id or 0}.sealed"
            files[original] = sealed(encode_image(image))
    png = files[f"{stem}.png"] = encode_image(covered.image if covered else image)
    return SavedImage(
        file=f"{stem}.png", sha256=hashlib.sha256(png).hexdigest(), cover=cover, original=original
    )


def _size(part: Path) -> int:
    with os.scandir(part) as entries:
        return sum(entry.stat().st_size for entry in entries)
