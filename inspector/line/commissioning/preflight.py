"""The check before a shift. It judges no card, and leaves the journal as it is."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from inspector.api import Inspector
from inspector.cameras.camera import CameraError, Image
from inspector.cameras.usb import usb_advice
from inspector.errors import InputError
from inspector.jobs.loading import check_fit
from inspector.jobs.progress import Progress
from inspector.line.commissioning.samples import sample_images
from inspector.line.config import LineConfig
from inspector.line.job_files import ListUse, prepare_job, prepare_list
from inspector.line.ports import check_ports, claim
from inspector.line.station.drift import warnings_about
from inspector.protocol.product import FIRST, Product
from inspector.protocol.status import Listing
from inspector.protocol.verdict import FieldVerdict
from inspector.records.images import to_grey8
from inspector.records.journal import Journal
from inspector.records.journal_reader import JournalReader
from inspector.records.journal_schema import FILE
from inspector.records.products import Library, kept_model
from inspector.secrecy.aliases import masked
from inspector.vision.reason import Reason
from inspector.vision.result import Result

COMMITS = 100
COMMITS_PER_CARD = 2  # its trigger and its verdict
COMMIT_SHARE = 0.5  # of the deadline; the rest is the camera's
MIN_FREE_MB = 200  # about 200,000 verdicts
MIN_LIGHT = 50  # of 255, for the lighter of ink and ground; below it, noise competes with the print


class Finding(NamedTuple):
    subject: str
    ok: bool
    detail: str


def check_line(config: LineConfig) -> Iterator[Finding]:
    """Every check is made, whichever others fail. A good card should lie under the camera."""
    with claim(config):
        line = _Line(config)
        checks: dict[str, Callable[[], str]] = {
            "model": line.model,
            "job": line.job,
            "ports": line.ports,
            "disk space": line.disk_space,
            "commit time": line.commit_time,
            "camera": line.camera,
            "focus": line.focus,
            "exposure": line.exposure,
            "reading": line.reading,
        }
        for subject, check in checks.items():
            try:
                yield Finding(subject, True, check())
            except (InputError, CameraError, OSError, sqlite3.Error) as error:
                yield Finding(subject, False, str(error))


class _Line:
    """Each check returns what it found, or raises what is wrong."""

    def __init__(self, config: LineConfig) -> None:
        self._config = config
        self._inspector: Inspector | None = None
        self._samples: list[tuple[Result, Image]] = []

    def model(self) -> str:
        progress, data = self._progress(), self._config.data
        if self._config.model and progress.product == FIRST:
            inspector, source = Inspector.load(self._config.model), str(self._config.model)
            if progress.model and progress.configured_model == inspector.model.hash != progress.model:
                inspector = Inspector.load(kept_model(data, progress.model))
                source = f"{progress.model_file}, which was loaded after the config's"
        elif progress.model:
            inspector, source = Inspector.load(kept_model(data, progress.model)), self._product().name
        else:
            raise InputError(f"{self._product().name} has no model yet")
        self._inspector = inspector
        fields = inspector.model.fields
        size = ", ".join(f"{one.name} of {one.length}" for one in fields) if fields[1:] else fields[0].length
        return f"{source}: {size} characters, hash {inspector.model.hash}"

    def job(self) -> str:
        progress = self._progress()
        wanted = self._config.job if progress.product == FIRST else None
        source = wanted and (wanted.file or wanted.counter)
        use = ListUse.of(self._config, self._inspector)
        listing, notes = None, tuple[str, ...]()
        if wanted and source:
            columns = wanted.columns or self._product().columns
            listing, _, _, notes = prepare_list(source, self._config.data, False, use, columns)
        if progress.stop:
            remedy = "accept" if progress.stop.cause == "journal" else "clear"
            raise InputError(f"the station is stopped until `inspector {remedy}`: {progress.stop.message}")
        was_opened = listing is not None and self._was_opened(listing)
        if wanted and not was_opened and (self._config.data / FILE).exists():
            request = wanted.request.model_copy(update={"check_only": True, "columns": columns})
            prepare_job(request, self._config.data, use=use)
        if job := progress.job:
            if wanted and not (was_opened or wanted.amend):
                raise InputError(
                    f"the job {job.name} is open, and the config's differs: run with --close-job"
                )
            self._check_fit(listing if listing and job.is_for(listing) else job.order, job.name)
            if job.listing and job.position > job.listing.count:
                raise InputError(f"the job {job.name} has no records left: close it, and load the next")
            return f"{job.name} is open" + (f", and resumes at record {job.position}" if job.order else "")
        if listing and not was_opened:
            self._check_fit(listing, "the job")
            span = f"{listing.count:,} numbers, from {listing.first} to {listing.last}"
            return " ".join([f"{span}.", *notes]) if notes else span
        if listing:
            raise InputError("the config's job has been closed, and will not be opened again")
        return "none yet; load one, or send each number with its trigger"

    def ports(self) -> str:
        check_ports(self._config)
        return "all are free"

    def disk_space(self) -> str:
        free_mb, recording = shutil.disk_usage(self._config.data).free / 1e6, self._config.recording
        needed_mb = MIN_FREE_MB + (recording.min_free_mb if recording.frames != "none" else 0)
        if free_mb < needed_mb:
            raise InputError(f"{self._config.data} has {free_mb:,.0f} MB free, and needs {needed_mb:,.0f}")
        return f"{free_mb / 1000:,.1f} GB free"

    def commit_time(self) -> str:
        times_ms = []
        with tempfile.TemporaryDirectory(dir=self._config.data) as folder, Journal(Path(folder)) as journal:
            for _ in range(COMMITS):
                began = time.perf_counter()
                journal.add_event(Progress(), "note", "")
                times_ms.append(1000 * (time.perf_counter() - began))
        found = f"median {median(times_ms):.1f} ms, slowest {max(times_ms):.1f} ms"
        deadline_ms = self._config.deadline_ms
        if deadline_ms and COMMITS_PER_CARD * max(times_ms) > COMMIT_SHARE * deadline_ms:
            raise InputError(f"{found}: too slow for a deadline of {deadline_ms:g} ms; use a local SSD")
        return found

    def camera(self) -> str:
        own = self._product().exposure.model_dump(exclude_none=True)
        try:
            images = sample_images(self._config.camera.model_copy(update=own))
        except CameraError as error:
            raise CameraError("; ".join([str(error), *usb_advice(self._config.camera)])) from error
        if self._inspector:
            self._samples = [(self._inspector.inspect(image), image) for image in images]
        height, width, *colours = images[0].shape
        return f"{self._config.camera.kind}, {width}×{height}, {'colour' if colours else 'grey'}"

    def focus(self) -> str:
        focus = self._usual("focus")
        return _unless_warned(f"{focus:.0%} of the scans'", focus=focus)

    def exposure(self) -> str:
        contrast, glare = self._usual("contrast"), self._usual("glare")
        light = median(_light(*sample) for sample in self._in_view())
        if light < MIN_LIGHT:
            raise InputError(f"the number is lit to only {light:.0f} of 255; add light or exposure time")
        found = f"light {light:.0f} of 255, contrast {contrast:.0%} of the scans', glare {glare:.0%}"
        return _unless_warned(found, contrast=contrast, glare=glare)

    def reading(self) -> str:
        results = [result for result, _ in self._in_view()]
        if clean := [result for result in results if result.reason == Reason.NO_EXPECTED]:
            key = FieldVerdict.of(clean[0], clean[0].key_name)
            return masked(clean[0].read, clean[0].secrecy.payment) if key.secret else key.read
        raise InputError(f"the card would fail as {results[0].reason}. {results[0].message}")

    def _usual(self, measure: str) -> float:
        return float(median(getattr(result, measure) for result, _ in self._in_view()))

    def _in_view(self) -> list[tuple[Result, Image]]:
        if not self._samples:
            raise InputError("not measured: it needs the model and the camera")
        if not (seen := [(result, image) for result, image in self._samples if result.read and result.whole]):
            raise InputError("no number is in view: put a good card there, or check the lens and the light")
        return seen

    def _check_fit(self, listing: Listing | None, name: str) -> None:
        if listing and self._inspector:
            check_fit(listing, name, self._inspector.model.fields)

    def _product(self) -> Product:
        return Library(self._config.data).get(self._progress().product)

    def _progress(self) -> Progress:
        if not (self._config.data / FILE).exists():
            return Progress()
        with JournalReader(self._config.data) as journal:
            return journal.progress()

    def _was_opened(self, listing: Listing) -> bool:
        if not (self._config.data / FILE).exists():
            return False
        with JournalReader(self._config.data) as journal:
            return journal.job_with(listing.hash) is not None


def _light(result: Result, image: Image) -> float:
    x, y, width, height = cv2.boundingRect(result.boxes.reshape(-1, 2).clip(0))
    return float(np.percentile(to_grey8(image)[y : y + height, x : x + width], 98))


def _unless_warned(found: str, **measures: float) -> str:
    if warnings := warnings_about(measures):
        raise InputError(" ".join(warnings))
    return found
