"""A recording on disk, and reading it.

recording.json            the format's version
models/<hash>.model       every model that judged a recorded card
000012/manifest.jsonl     a line for each recorded card whose seq is 12,000 to 12,999
000012/000012345.png      its frame, with any secrets covered
000012/000012345.job7.sealed   the untouched frame, encrypted, if it was covered only as a precaution
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from inspector.errors import InputError
from inspector.protocol.verdict import Verdict
from inspector.vision.drawing import Overlay

VERSION = 2  # adds the faults' outlines, the cells of other fields and covers, and reads 1 as it is
FOLDER = "recording"  # in a station's data folder
MARKER = "recording.json"
MANIFEST = "manifest.jsonl"
CARDS_PER_PART = 1000  # keeps folders small, a look-up short, and deletion gradual

_Point = tuple[float, float]
_Outline = tuple[_Point, _Point, _Point, _Point]


class Cover(BaseModel):
    """What an image no longer shows."""

    fields: list[str] = []
    design: bool = False  # all of the artwork


class SavedImage(BaseModel):
    file: Annotated[str, Field(pattern=r"^[\w-]+\.png$")]
    sha256: str
    cover: Cover | None = None
    original: Annotated[str, Field(pattern=r"^[\w-]+\.job\d+\.sealed$")] | None = None


class ManifestLine(BaseModel):
    verdict: Verdict
    images: list[SavedImage] = []  # one, or each view of a free-running card, or none if the frame was lost
    shown: int = Field(0, ge=0)  # the image that decided the verdict
    free_running: bool = False
    boxes: list[_Outline] = []  # the cells of the field at fault, or else of the key
    faults: list[_Outline] = []


@dataclass(frozen=True)
class Entry:
    """One recorded card."""

    part: Path
    line: ManifestLine

    @classmethod
    def parse(cls, part: Path, text: bytes) -> "Entry":
        try:
            return cls(part, ManifestLine.model_validate_json(text))
        except ValidationError as error:
            raise InputError(f"{part / MANIFEST}: a line is damaged") from error

    @property
    def verdict(self) -> Verdict:
        return self.line.verdict

    @property
    def image(self) -> Path | None:
        images, shown = self.line.images, self.line.shown
        return self.part / images[shown].file if shown < len(images) else None

    @property
    def overlay(self) -> Overlay:
        boxes, faults = (
            np.array(outlines, np.float32).reshape(-1, 4, 2)
            for outlines in (self.line.boxes, self.line.faults)
        )
        return Overlay(boxes, (self.verdict.other_field or self.verdict).positions, faults)


class Recording:
    """Safe to read while a station writes it. One that does not exist yet is empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            newer = json.loads((folder / MARKER).read_bytes())["version"] > VERSION
        except (FileNotFoundError, NotADirectoryError):
            return
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / MARKER} is damaged") from error
        if newer:
            raise InputError(f"{folder} was recorded by a newer version of the inspector; update this one")

    @classmethod
    def at(cls, path: Path) -> "Recording | None":
        """The recording that `path` is, or that it holds as a station's data folder."""
        return next((cls(folder) for folder in (path, path / FOLDER) if (folder / MARKER).is_file()), None)

    def parts(self) -> list[Path]:
        """The folders of cards, oldest first. One with no manifest is somebody else's, and never deleted."""
        folders = (path.parent for path in self.folder.glob(f"*/{MANIFEST}") if path.parent.name.isdecimal())
        return sorted(folders, key=lambda path: int(path.name))

    def part_of(self, seq: int) -> Path:
        return self.folder / f"{seq // CARDS_PER_PART:06d}"

    def model_path(self, model_hash: str) -> Path:
        return self.folder / "models" / Path(f"{model_hash}.model").name

    def find(self, seq: int) -> Entry | None:
        part = self.part_of(seq)
        start = b'{"verdict":{"seq":%d,' % seq
        return next(
            (Entry.parse(part, text) for text in manifest_lines(part) if text.startswith(start)), None
        )

    def destroy_originals(self, job_id: int) -> None:
        for path in self.folder.glob(f"*/*.job{job_id}.sealed"):
            path.unlink(missing_ok=True)

    def last_seq(self) -> int:
        """Of the newest card, or 0."""
        for part in reversed(self.parts()):
            for text in reversed(manifest_lines(part)):
                with suppress(InputError):
                    return Entry.parse(part, text).verdict.seq
        return 0

    def __iter__(self) -> Iterator[Entry]:
        return (Entry.parse(part, text) for part in self.parts() for text in manifest_lines(part))


def manifest_lines(part: Path) -> list[bytes]:
    """The finished lines: a crash may have left the start of another."""
    try:
        return (part / MANIFEST).read_bytes().split(b"\n")[:-1]
    except FileNotFoundError:
        return []
