"""Running the trainer and the comparison beside the line, at the lowest priority."""

import io
import json
import pkgutil
import re
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from inspector.console.scans import Scan, Scans
from inspector.console.wording import Wording
from inspector.errors import InputError
from inspector.line.process import IDLE, Child, report
from inspector.protocol.job_columns import JobColumns
from inspector.records.files import replace_file, write_atomically
from inspector.records.model_file import read_model
from inspector.records.scans import LABELS

COMPARED_CARDS = 500
_WAY_OUT = re.compile(r" To leave it unchecked, [^\n]*?give (--[a-z-]+) ?(.*)")


class TrainingProgress(BaseModel):
    stage: str
    done: int = 0
    total: int = 0


class Outcome(BaseModel):
    """How a training ended. What it says of a scan holds only while that scan is as it was."""

    left_out: list[dict[str, str]]  # each with its `file` and `why`
    stamps: dict[str, str] = {}  # of the scans


class Candidate(Outcome):
    """A trained model that waits to be activated. Most of this is the trainer's last line."""

    model: str
    method: str
    scans: int
    notes: list[str]
    fields: list[str] = []
    job: str | None = None  # the name of the job file that stood in for labels
    against: str | None = None  # the hash of the model that was live
    comparisons: dict[str, dict[str, Any]] = {}  # on "scans" and on "cards": the comparison, or its `error`


class Failure(Outcome):
    message: str
    has_picture: bool
    waivers: list[str] = []  # the trainer's options that would leave unchecked what it has refused


class Training:
    """One training at a time. Its candidate is kept on disk, until a later training has succeeded."""

    def __init__(self, folder: Path, scans: Scans, data: Path, worded: Wording) -> None:
        self.model, self.report = folder / "candidate.model", folder / "candidate.model.html"
        self._record, self._draft = folder / "candidate.json", folder / "draft" / "new.model"
        self.refusal = self._draft.with_suffix(".model.refused.png")
        self._scans, self._data, self._worded = scans, data, worded
        self.progress: TrainingProgress | None = None
        self.candidate: Candidate | None = None
        self._failure: Failure | None = None
        self._child: Child[None] | None = None
        self._cancelled = False
        self._waived: list[str] = []
        self._lock = threading.Lock()
        self._stamps: tuple[str, dict[str, str]] = "", {}  # with the revision of the scans that they are of
        with suppress(OSError, ValueError):
            self.candidate = Candidate.model_validate_json(self._record.read_bytes())

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Held round every change to the scans or the candidate, so none happens under a training."""
        with self._lock:
            if self.progress:
                raise InputError("A training is under way. Wait for it, or cancel it.")
            yield

    def state(self) -> dict[str, Any]:
        """For the page, which asks several times a second."""
        progress = self.progress  # first: once it is None, the outcome is there
        stamps, candidate, failure = self._current_stamps(), self.candidate, self._failure
        return {
            "revision": self._stamps[0],
            "progress": progress,
            "failure": failure.model_dump(exclude={"stamps"})
            if failure and failure.stamps == stamps
            else None,
            "candidate": candidate and candidate.model_dump(exclude={"stamps"}),
            "stale": bool(candidate and candidate.stamps != stamps),
        }

    def faults(self, scans: Mapping[str, Scan]) -> dict[str, str]:
        """Why the last training left out each of these that has not been changed since."""
        if (outcome := self._failure or self.candidate) is None:
            return {}
        unchanged = {name for name, scan in scans.items() if outcome.stamps.get(name) == scan.stamp}
        return {each["file"]: each["why"] for each in outcome.left_out if each["file"] in unchanged}

    def waivers(self) -> list[str]:
        """Those of the last refusal, which hold only for the scans that it saw."""
        if not (self._failure and self._failure.waivers and self._failure.stamps == self._current_stamps()):
            raise InputError("The scans or the training have changed since that refusal. Train again.")
        return self._failure.waivers

    def start(
        self, live: Path | None, job: Path | None, columns: JobColumns | None, waivers: Sequence[str] = ()
    ) -> None:
        """`live` is the kept copy of the active model, named by its hash. `job` is deleted after use."""
        self._waived = list(waivers)
        shutil.rmtree(self._draft.parent, ignore_errors=True)
        self._draft.parent.mkdir()
        self.progress, self._failure, self._cancelled = TrainingProgress(stage="Starting"), None, False
        threading.Thread(target=self._train, args=(live, job, columns), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled = True
        if self._child:
            self._child.kill()

    def _current_stamps(self) -> dict[str, str]:
        if (revision := self._scans.revision) != self._stamps[0]:
            self._stamps = revision, {name: scan.stamp for name, scan in self._scans.all().items()}
        return self._stamps[1]

    def _train(self, live: Path | None, job: Path | None, columns: JobColumns | None) -> None:
        try:
            self._keep(self._teach(live, job, columns))
        except (ValueError, OSError) as error:
            self._failure = None if self._cancelled else self._failure_of(str(error))
        finally:
            if job:
                job.unlink(missing_ok=True)
            self.progress = None

    def _teach(self, live: Path | None, job: Path | None, columns: JobColumns | None) -> Candidate:
        scans, stamps = self._scans.folder, self._current_stamps()
        for line in self._run(
            "train", scans, "--out", self._draft, *_job_options(job, columns), *self._waived
        ):
            if "stage" in line:
                self.progress = TrainingProgress(**line)
        known = {"fields": read_model(self._draft).names, "job": job and job.name}
        candidate = Candidate(**line | known, stamps=stamps)
        candidate.notes = list(map(self._worded, candidate.notes))
        if live:
            self.progress = TrainingProgress(stage="Comparing with the active model")
            candidate.against = live.stem
            candidate.comparisons = {"cards": self._compare(live, self._data, "--last", COMPARED_CARDS)}
            if not job:
                candidate.comparisons["scans"] = self._compare(live, scans, "--expected", scans / LABELS)
        return candidate

    def _keep(self, candidate: Candidate) -> None:
        """The record goes first and comes last, so that it never describes another model."""
        self.candidate = None
        self._record.unlink(missing_ok=True)
        replace_file(self._draft, self.model)
        replace_file(self._draft.with_suffix(".model.html"), self.report)
        write_atomically(self._record, candidate.model_dump_json().encode())
        self.candidate = candidate

    def _failure_of(self, message: str) -> Failure:
        """The trainer lists scans as "  name: why", and ends with the path of its picture."""
        offered = ["=".join(filter(None, option)) for option in _WAY_OUT.findall(message)]
        message = _WAY_OUT.sub("", message)
        lines = [self._worded(line) for line in message.splitlines() if str(self.refusal) not in line]
        stamps = self._current_stamps()
        named = (line.strip().partition(": ") for line in lines)
        left_out = [{"file": name, "why": why} for name, _, why in named if name in stamps]
        return Failure(
            message="\n".join(lines),
            left_out=left_out,
            stamps=stamps,
            has_picture=self.refusal.exists(),
            waivers=offered and self._waived + offered,
        )

    def _compare(self, live: Path, *frames: object) -> dict[str, Any]:
        try:
            return list(
                self._run("compare", *frames, "--model", self._draft, "--against", live, "--workers", 1)
            )[-1]
        except InputError as error:
            if self._cancelled:
                raise
            return {"error": self._worded(str(error))}

    def _run(self, *arguments: object) -> Iterator[dict[str, Any]]:
        """The lines of JSON that an `inspector` command prints."""
        command = [*map(str, arguments), "--json"]
        self._child = child = Child(command[0], partial(_run_command, command), IDLE)
        if self._cancelled:
            child.kill()
        yield from map(json.loads, child.reports())
        try:
            child.result()
        except ChildProcessError as error:
            raise InputError(f"It {error}.") from error


def _job_options(job: Path | None, columns: JobColumns | None) -> list[str]:
    layout = columns or JobColumns()
    options = {
        "--job": job,
        "--columns": ",".join(f"{field}={column}" for field, column in layout.fields.items()),
        "--widths": ",".join(map(str, layout.widths)),
    }
    return [f"{option}={value}" for option, value in options.items() if job and value]


def _run_command(arguments: list[str]) -> None:
    """By name, so that only this child loads the command line and the trainer."""
    with redirect_stdout(_ReportedLines()):
        pkgutil.resolve_name("inspector.cli.main:app")(arguments, standalone_mode=False)


class _ReportedLines(io.TextIOBase):
    _unfinished = ""

    def write(self, text: str) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            report(line)
        return len(text)
