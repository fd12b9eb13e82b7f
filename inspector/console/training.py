"""Running the trainer and the comparison beside the line, at the lowest priority."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from inspector.errors import InputError
from inspector.records.files import write_atomically

COMPARED_CARDS = 500
_LOWEST_PRIORITY = 19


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
        self._process: subprocess.Popen[str] | None = None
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
        if self._process:
            self._process.kill()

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
        command = [sys.executable, "-P", "-m", "inspector", *map(str, arguments), "--json"]
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
                self._process = process
                os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
                if self._cancelled:
                    process.kill()
                yield from (json.loads(line) for line in process.stdout or () if line.endswith("\n"))
            if process.returncode:
                errors.seek(0)
                _, refused, message = errors.read().partition("inspector: ")
                raise InputError(
                    message.strip() if refused else f"It ended with status {process.returncode}."
                )
