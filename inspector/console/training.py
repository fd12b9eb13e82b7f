"""Running the trainer and the comparison beside the line, at the lowest priority."""

import io
import json
import pkgutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from inspector.errors import InputError
from inspector.line.process import IDLE, Child, report
from inspector.records.files import write_atomically

COMPARED_CARDS = 500


class TrainingProgress(BaseModel):
    stage: str
    done: int = 0
    total: int = 0


class Candidate(BaseModel):
    """A trained model that waits to be activated. Most of this is the trainer's last line."""

    model: str
    method: str
    scans: int
    left_out: list[dict[str, str]]
    notes: list[str]
    numbers: dict[str, str]  # of the scans, as they were
    against: str | None = None  # the hash of the model that was live
    comparisons: dict[str, dict[str, Any]] = {}  # on "scans" and on "cards": the comparison, or its `error`


class Training:
    """One training at a time. Its candidate is kept on disk, and so outlives the console."""

    def __init__(self, folder: Path, data: Path) -> None:
        self.model, self.report = folder / "candidate.model", folder / "candidate.model.html"
        self._record, self._data = folder / "candidate.json", data
        self.progress: TrainingProgress | None = None
        self.error = ""
        self.candidate: Candidate | None = None
        self._child: Child[None] | None = None
        self._cancelled = False
        self._lock = threading.Lock()
        with suppress(OSError, ValueError):
            self.candidate = Candidate.model_validate_json(self._record.read_bytes())

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Held round every change to the scans or the candidate, so none happens under a training."""
        with self._lock:
            if self.progress:
                raise InputError("A training is under way. Wait for it, or cancel it.")
            yield

    def start(self, scans: Path, numbers: dict[str, str], live: Path | None) -> None:
        """`live` is the station's copy of its model, which is named by its hash."""
        self._record.unlink(missing_ok=True)
        self.progress, self.error, self.candidate = TrainingProgress(stage="Starting"), "", None
        self._cancelled = False
        threading.Thread(target=self._train, args=(scans, numbers, live), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled = True
        if self._child:
            self._child.kill()

    def _train(self, scans: Path, numbers: dict[str, str], live: Path | None) -> None:
        try:
            for line in self._run("train", scans, "--out", self.model):
                if "stage" in line:
                    self.progress = TrainingProgress(**line)
            candidate = Candidate(**line, numbers=numbers)
            if live:
                self.progress = TrainingProgress(stage="Comparing with the live model")
                candidate.against = live.stem
                candidate.comparisons = {
                    "scans": self._compare(live, scans, "--expected", scans / "labels.csv"),
                    "cards": self._compare(live, self._data, "--last", COMPARED_CARDS),
                }
            write_atomically(self._record, candidate.model_dump_json().encode())
            self.candidate = candidate
        except (ValueError, OSError) as error:
            self.error = "" if self._cancelled else str(error).replace(f"{scans}/", "")
        finally:
            self.progress = None

    def _compare(self, live: Path, *frames: object) -> dict[str, Any]:
        try:
            return list(
                self._run("compare", *frames, "--model", self.model, "--against", live, "--workers", 1)
            )[-1]
        except InputError as error:
            if self._cancelled:
                raise
            return {"error": str(error)}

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
