"""Evidence of how far the journal has got, kept apart from it so that a loss shows.

One copy is in the data folder, and moves with it. The other is outside, and survives a restore of the whole
folder. Both are written after each commit and never synced: one that is behind or unreadable proves nothing.
"""

import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from inspector.jobs.progress import Progress
from inspector.protocol.status import Stop
from inspector.secrecy.station_key import state_folder

log = logging.getLogger(__name__)

FILE = "witness"
_IN_USE = {"product", "model", "model_file", "previous_model", "configured_model"}


class FileState(msgspec.Struct):
    """The database file alone, without its write-ahead log."""

    journal: str
    layout: int  # SQLite's schema version, which a copy made by SQLite does not keep
    place: int


class Evidence(msgspec.Struct):
    """Written twice on every card's way, so it takes the progress as the JSON that was committed."""

    journal: str
    place: int
    head: str
    issued: int  # the highest seq that a verdict or a trigger was given
    progress_json: msgspec.Raw = msgspec.field(name="progress")
    file: FileState | None  # at the last complete checkpoint
    modified_ns: int  # of the database file, after the station last wrote to it

    @property
    def progress(self) -> Progress:
        return Progress.model_validate_json(bytes(self.progress_json))


class Witness:
    def __init__(self, data: Path) -> None:
        self.latest: Evidence | None = None  # of this process
        self._paths = data / FILE, _outside(data)
        self._descriptors: list[int] = []

    def inside(self) -> Evidence | None:
        return self.latest or _read(self._paths[0])

    def testimony(self, journal: str, blank: bool) -> list[Evidence]:
        """A `blank` journal in a folder with no witness is a new line, whatever ran at that path before.

        At a new path, what this `journal` left at its other paths tells an old copy from a move.
        """
        inside, outside = self._paths
        if blank and not (self.latest or inside.exists()):
            return []
        others = () if _read(outside) else map(_read, outside.parent.glob("*"))
        found = [each for each in others if each and each.journal == journal]
        return [each for each in (self.latest, _read(inside), _read(outside), *found) if each]

    def open(self) -> None:
        self.close()
        for path in self._paths:
            try:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                flags = os.O_WRONLY | os.O_CREAT
                self._descriptors.append(os.open(path, flags, 0o600))
            except OSError as error:
                log.warning(
                    "%s: %s, so a data folder that is restored may go unnoticed", path, error.strerror
                )

    def write(self, evidence: Evidence) -> None:
        self.latest, text = evidence, msgspec.json.encode(evidence) + b"\n"
        for descriptor in self._descriptors:
            with suppress(OSError):  # the commit stands, and must be published
                os.lseek(descriptor, 0, os.SEEK_SET)
                os.write(descriptor, text)

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())


def after_loss(progress: Progress, last: Evidence | None, blank: bool) -> Progress:
    """Stop the line, and keep from the `last` evidence the model and the next seq, frame and record."""
    what = "was deleted or emptied" if blank else "was replaced"
    lost = f"every card after {progress.seq}"
    if last:
        was, job = last.progress, progress.job
        lost = f"the last card was {was.seq}, and this journal ends at {progress.seq}"
        if was.job and was.job.listing:
            lost += f"; the job {was.job.name} stood at record {was.job.position}"
            if job and job.listing and job.listing.hash == was.job.listing.hash:
                progress = progress.but(job=job.model_copy(update={"position": was.job.position}))
        progress = progress.but(
            skipped=progress.skipped + max(0, last.issued - progress.seq),
            source=was.source,
            cursor=was.cursor,
            frames=was.frames,
        )
        if not job or job.product == was.product:  # or else the job that is open again needs its own model
            progress = progress.but(**was.model_dump(include=_IN_USE))
    else:
        lost = f"it is a backup, and lacks {lost}"
    advice = "Lost passes could repeat. Check the cards and the job, and accept it."
    message = f"The journal {what}: {lost}. {advice}"
    return progress.but(stop=Stop(cause="journal", message=message), misfits=(), backup=False)


def _outside(data: Path) -> Path:
    return state_folder() / "witnesses" / hashlib.sha256(os.fsencode(data.resolve())).hexdigest()[:32]


def _read(path: Path) -> Evidence | None:
    with suppress(OSError, ValueError, msgspec.DecodeError), path.open("rb") as file:
        evidence = msgspec.json.decode(file.readline(), type=Evidence)  # then comes the end of a longer one
        _ = evidence.progress
        return evidence
    return None
