"""The line's progress, which changes only by way of the journal."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspector.errors import InputError
from inspector.jobs.numbers import clean_number
from inspector.jobs.progress import Progress
from inspector.jobs.rules import Rules
from inspector.jobs.store import StoredList
from inspector.protocol.requests import LoadJob, Void
from inspector.protocol.status import Job
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict, now
from inspector.records.journal import Journal
from inspector.vision.reason import Reason

log = logging.getLogger(__name__)

_AFRESH: dict[str, Any] = {"rejects_in_a_row": 0, "misfits": ()}
LATE = "The verdict missed its deadline."


class Ledger:
    """Every method commits before it returns. If the journal raises, nothing has changed here."""

    def __init__(self, data: Path, stop_after_rejects: int) -> None:
        self.journal = Journal(data)
        self.progress = Progress()
        self.rules = Rules(stop_after_rejects)
        self.changes = 0  # other than verdicts

    def resume(self, source: str) -> None:
        """Take up what the journal holds, at a start or after the journal has failed."""
        self.progress = self.journal.start(source, f"frames from {source}")
        job = self.progress.job
        numbers = StoredList(self.journal.data, job.listing) if job and job.listing else None
        self.rules = replace(self.rules, numbers=numbers)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Let several verdicts share one wait for the disk. None may be published until this has ended."""
        before = self.progress
        try:
            with self.journal.transaction(lambda: self.progress):
                yield
        except BaseException:
            self.progress = before
            raise

    def commit(
        self, verdict: Verdict, overdue: Callable[[], bool], halted: bool = False, **camera: Any
    ) -> tuple[Verdict, str]:
        """The final verdict and its JSON, to be published at once. `camera` updates the cursor or frames."""
        before = self.progress.but(**camera)
        if verdict.passed and (first := self.journal.pass_of(before.scope, verdict.read)):
            verdict = verdict.failed(Reason.DUPLICATE, f"This number has already passed, as card {first}.")
        if overdue() and verdict.reason not in (Reason.LATE, Reason.BAD_FRAME, Reason.FAULT, Reason.STOPPED):
            verdict = verdict.failed(Reason.LATE, LATE)
        after = self.rules.after(before, verdict, halted)
        text = self.journal.add_verdict(verdict, after, stops=not before.stop)
        if verdict.passed and overdue():  # the commit itself took too long
            verdict = verdict.failed(Reason.LATE, LATE)
            after = self.rules.after(before, verdict)
            text = self.journal.replace_verdict(verdict, after, stops=True)
        self.progress = after
        return verdict, text

    def note(self, kind: str, detail: str, by: str | None = None, **changes: Any) -> None:
        self._change(self.progress.but(**changes), kind, detail, by)

    def outage(self) -> None:
        after = self.rules.after_outage(self.progress)
        if after.stop and not self.progress.stop:
            self._change(after, "stop", after.stop.message)

    def open_job(self) -> Job:
        if self.progress.job is None:
            raise InputError("no job is open")
        return self.progress.job

    def continued_job(self) -> Job:
        """The job that a reprint list belongs to."""
        if self.progress.job is None and self.progress.last_closed is None:
            raise InputError("there is no job for a reprint list to continue")
        return self.progress.job or self.journal.job(self.progress.last_closed or 0)

    def load_job(self, request: LoadJob, numbers: StoredList | None) -> Job:
        """A job is known by its content, so a list that was loaded before resumes with the passes it had."""
        listing = numbers.listing if numbers else None
        name = request.name or (Path(request.file).name if request.file else listing.first if listing else "")
        if request.reprint:
            job = _with(self.continued_job(), listing=listing, position=1, closed=None)
            action = f"continues with the reprint list {name}"
        elif current := self.progress.job:
            if current.order == listing and (listing or current.name == name):
                return current
            raise InputError(f"the job {current.name} is open; close it first")
        elif listing and (known := self.journal.job_with(listing.hash)):
            job, action = _with(known, closed=None), f"is opened again at record {known.position}"
            if job.listing and job.listing != listing:
                numbers = StoredList(self.journal.data, job.listing)
        else:
            job_id = max((job.id for job in self.journal.jobs(1)), default=0) + 1
            job = Job(id=job_id, name=name, source=request.file or "", order=listing, listing=listing)
            action = "is opened"
        size = f": {job.listing.count:,} numbers, hash {job.listing.hash}" if job.listing else ""
        self._change_job(job, "load_job", f"{job.name} {action}{size}", request.by)
        self.rules = replace(self.rules, numbers=numbers)
        return job

    def close_job(self, by: str | None = None) -> Job:
        job = _with(self.open_job(), closed=now())
        after = self.progress.but(job=None, last_closed=job.id, closes=self.progress.closes + 1, misfits=())
        self._change(after, "close_job", f"{job.name} is closed", by, job=job)
        self.rules = replace(self.rules, numbers=None)
        return job

    def move(self, record: int, by: str | None = None) -> Job:
        job = self.open_job()
        if job.listing is None:
            raise InputError(f"the job {job.name} has no list to move in")
        if record > job.listing.count + 1:  # just past the last is where a finished job stands
            raise InputError(f"the list has {job.listing.count} records")
        moved = _with(job, position=record)
        self._change_job(moved, "move", f"{job.name} from record {job.position} to {record}", by)
        return moved

    def clear(self, by: str | None = None) -> None:
        if stop := self.progress.stop:
            _, record = self.rules.expectation(self.progress)
            where = f", at record {record}" if record else ""
            self.note("clear", f"the stop for {stop.cause} is cleared{where}", by, stop=None, **_AFRESH)

    def void(self, request: Void) -> Verdict:
        seq = request.seq
        if seq is None:
            number = clean_number(request.number or "")
            if (seq := self.journal.pass_of(self.progress.scope, number)) is None:
                where = "in this job" if self.progress.job else "since the last close"
                raise InputError(f"{number} has no pass to void {where}")
        verdict = self.journal.verdict(seq)
        if verdict is None or not verdict.passed or self.journal.is_voided(seq):
            raise InputError(f"card {seq} has no pass to void")
        after, job = self.progress, None
        if verdict.job_id:
            job = self.journal.job(verdict.job_id)
            job = _with(job, voided=job.voided + 1)
            after = after if job.closed else after.but(job=job)
        self._change(after, "void", f"card {seq}, {verdict.expected}", request.by, job=job, voids=seq)
        return verdict

    def _change_job(self, job: Job, kind: str, detail: str, by: str | None) -> None:
        stop = self.progress.stop
        if stop and kind == "load_job":  # its advice was about another list
            stop = stop.model_copy(update={"looks_like": None, "resume_at": None})
        self._change(self.progress.but(job=job, misfits=(), stop=stop), kind, detail, by, job=job)

    def _change(self, after: Progress, kind: str, detail: str, by: str | None = None, **rows: Any) -> None:
        self.journal.add_event(after, kind, detail, by, **rows)
        self.progress = after
        self.changes += 1
        log.info("%s", printable(f"{kind}: {detail}"))


def _with(job: Job, **changes: Any) -> Job:
    return job.model_copy(update=changes)
