"""Scans in, a model out: find the prints, leave out bad scans, teach each print, and prove the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from calibration.borrowing import borrow
from calibration.concealing import (
    Columns,
    concealed,
    concealed_print,
    concealed_trial,
    has_secret_key,
    shared_characters,
)
from calibration.design.assembly import DesignOptions, TaughtPrint, assemble
from calibration.held_out import METHODS, Located, Taught, Trial, hold_out, teach
from calibration.label_lengths import naming_wrong_lengths
from calibration.limits import fit_limits
from calibration.matching import Job, label_from_job
from calibration.notes import notes_on
from calibration.planted import Score, score
from calibration.proving import check_apart, check_cells, check_escapes, check_own_scans
from calibration.scans import Scan, check_enough
from calibration.second_reader import Region, SecondReader
from calibration.vetting import OnProgress, Vetted, vet
from inspector.errors import InputError
from inspector.vision.grading.measures import Limits
from inspector.vision.model import NUMBER, Model
from inspector.vision.print_model import CELL_PIXELS, CELL_WIDTH, PrintModel

_CHECKED = DesignOptions()


class Lesson(NamedTuple):
    """One print, taught for both methods."""

    field: str
    title: str  # the field, and which print of it if it has several
    taught: Taught
    limits: Limits
    trials: list[Trial]
    scores: dict[str, Score]
    shares_secret: bool

    @property
    def located(self) -> list[Located]:
        return [trial.located for trial in self.trials]

    @property
    def poses(self) -> NDArray[np.float32]:
        return np.array([one.detection.poses for one in self.located])

    def using(self, method: str) -> PrintModel:
        return self.taught.using(method, self.limits)

    @property
    def description(self) -> str:
        model = self.taught.model
        rows = len(model.layout.row_starts) - 1
        return (
            f"{model.length} characters in {rows} row{'s' * (rows > 1)},"
            f" {'light on dark' if model.search.polarity > 0 else 'dark on light'},"
            f" {CELL_WIDTH * np.hypot(*model.search.axes[:2]):.1f} px apart,"
            f" {len(self.taught.classifiers.pixels.pixels)} of {CELL_PIXELS} pixels selected"
        )


@dataclass(frozen=True)
class Training:
    model: Model
    lessons: list[Lesson]  # as the model's prints
    threshold: float
    used: list[Scan]
    left_out: dict[str, str]  # a scan's name, and why
    notes: list[str]
    picture: NDArray[np.uint8]  # of the design

    def using(self, method: str) -> Model:
        """The same model, reading by this method."""
        pairs = zip(self.model.prints, self.lessons, strict=True)
        prints = [
            one._replace(model=replace(one.model, classifier=lesson.using(method).classifier))
            for one, lesson in pairs
        ]
        return replace(self.model, prints=tuple(prints))

    @property
    def scores(self) -> dict[str, Score]:
        return _totals(self.lessons)

    @property
    def description(self) -> str:
        if len(self.lessons) == 1 and not self.model.codes:
            return self.lessons[0].description
        codes = [f"{part.field} ({code.format})" for code in self.model.codes for part in code.parts]
        return ", ".join([*(lesson.title for lesson in self.lessons), *codes])


def train(
    scans: Sequence[Scan],
    method: str = "auto",
    threshold: float = 0.95,
    region: Region | None = None,
    progress: OnProgress = lambda stage, done, total: None,
    *,
    fields: Sequence[str] = (),
    secret: Sequence[str] = (),
    job: Job | None = None,
    design: DesignOptions = _CHECKED,
) -> Training:
    """The same scans always give the same model. Raises InputError if they cannot give a safe one.

    `fields` must all be found, and the first is the key; by default, every column that is printed is a field.
    With a `job`, which is each column's values, the scans need no labels. `secret` adds to the fields whose
    names say that they are.
    """
    if method not in ("auto", *METHODS):
        raise InputError(f"the method must be auto, pixels or qr, not {method!r}")
    if not 0 < threshold <= 1:
        raise InputError(f"the threshold must be above 0 and at most 1, not {threshold}")
    check_enough(scans)
    columns = job or _columns(scans)
    if has_secret_key({name: columns.get(name, ()) for name in fields or columns}, secret):
        scans = [replace(scan, is_key=False, secret_key=True) for scan in scans]
    reader = SecondReader(region)
    scans, left_out = _labelled(scans, fields, job, reader, progress)
    with threadpool_limits(1), naming_wrong_lengths(scans, reader):  # threads add up in an order of their own
        vetted = vet(scans, left_out, reader, progress)
        lessons = _teach(vetted, threshold, secret, progress)
        method, why = _choose(method, _totals(lessons))
        used = [one.scan for one in lessons[0].located]
        progress("Teaching the design", 0, 1)
        prints = [TaughtPrint(one.field, one.using(method), one.poses, one.shares_secret) for one in lessons]
        model, remarks, picture = assemble(used, prints, list(used[0].labels), reader.outlines(used), design)
        model = concealed(model, _columns(used), secret)
        notes = [why, *_found_nowhere(used, model, required=bool(fields)), *remarks]
        if secrets := [name for name in model.names if name in model.secrecy.secrets]:
            notes.append(f"Secret, and so never stored or shown: {', '.join(secrets)}.")
        progress("Proving the model", 0, 1)
        for one in lessons:
            check_cells(one.field, one.title, one.using(method), one.located, reader)
            check_apart(one.title, one.taught, one.located)
            check_escapes(one.title, one.using(method), one.located)
        notes += check_own_scans(model, used, lessons[0].located)
    if not vetted.prints[0].read:
        notes.append("The independent reader could not read this print, so check its layout in the report.")
    for one in lessons:
        prefix = f"{one.title}: " if len(lessons) > 1 else ""
        notes += [prefix + note for note in notes_on(one.using(method), one.trials, one.scores[method])]
    return Training(model, lessons, threshold, used, vetted.left_out, notes, picture)


def _labelled(
    scans: Sequence[Scan], fields: Sequence[str], job: Job | None, reader: SecondReader, progress: OnProgress
) -> tuple[Sequence[Scan], dict[str, str]]:
    """The scans with the labels of the wanted fields, and why the job has none for some."""
    if job is not None:
        wanted = {name: job[name] for name in fields or job}
        with threadpool_limits(1):
            return label_from_job(scans, wanted, reader, partial(progress, "Matching the job"))
    if fields:
        return [scan.labelled({name: scan.labels.get(name, "") for name in fields}) for scan in scans], {}
    return scans, {}


def _columns(scans: Sequence[Scan]) -> Columns:
    return {name: [scan.labels.get(name, "") for scan in scans] for name in scans[0].labels}


def _teach(vetted: Vetted, threshold: float, secret: Sequence[str], progress: OnProgress) -> list[Lesson]:
    lessons: list[Lesson] = []
    fields = [one.field for one in vetted.prints]
    for done, (one, own) in enumerate(zip(vetted.prints, vetted.trials, strict=True)):
        progress("Teaching", done, len(fields))
        design = borrow(one.design, own, [lesson.taught.model for lesson in lessons])
        trials = own if design is one.design else hold_out([trial.located for trial in own], design)
        shared = shared_characters(one.field, [each.located.scan.labels[one.field] for each in own], secret)
        trials = [concealed_trial(trial, shared) for trial in trials]
        taught, limits = teach(trials, threshold), fit_limits(trials)
        taught = taught._replace(model=concealed_print(taught.model, shared))
        copy = f" (print {fields[: done + 1].count(one.field)})" if fields.count(one.field) > 1 else ""
        scores = score(trials, taught, limits)
        lessons.append(Lesson(one.field, one.field + copy, taught, limits, trials, scores, any(shared)))
    return lessons


def _totals(lessons: Sequence[Lesson]) -> dict[str, Score]:
    """Each print of a scan counts as a scan."""
    columns = {method: zip(*(lesson.scores[method] for lesson in lessons), strict=True) for method in METHODS}
    return {method: Score(*(sum(rest, first) for first, *rest in each)) for method, each in columns.items()}


def _choose(method: str, scores: dict[str, Score]) -> tuple[str, str]:
    if method != "auto":
        return method, f"Method {method}, as asked."
    # A character that is misread could be misread as the expected one, so it counts as an escape.
    pixels, qr = (
        (scores[name].passed.total() + scores[name].misread, scores[name].rejected) for name in METHODS
    )
    if qr < pixels:
        return "qr", "Method qr: the projection did better than the selected pixels on held-out cards."
    return "pixels", "Method pixels: the projection did no better on held-out cards."


def _found_nowhere(scans: Sequence[Scan], model: Model, required: bool) -> list[str]:
    """A note on the columns that are not printed. Raises InputError if the model cannot do without them."""
    columns = list(scans[0].labels)
    missing = ", ".join(name for name in columns if name not in model.names)
    tells_apart = len({tuple(scan.labels[name] for name in model.names) for scan in scans}) > 1
    if missing and (
        required or (columns[0] not in model.names and (columns[0] == NUMBER or not tells_apart))
    ):
        raise InputError(
            f"no print in the scans matches {missing}. Check that each label belongs to its scan,"
            " or choose other columns with --fields"
        )
    return [f"Found nowhere on the scans, and so not checked: {missing}."] if missing else []
