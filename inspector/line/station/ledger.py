"""The line's progress, which changes only by way of the journal."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspector.errors import InputError
from inspector.jobs.lookup import table_file
from inspector.jobs.numbers import clean_number
from inspector.jobs.orders import amended, at_order, changed, reprint_is_used_up, reprinting
from inspector.jobs.progress import Progress
from inspector.jobs.rules import Rules
from inspector.jobs.store import StoredList
from inspector.line.job_files import PreparedList, reprint_file
from inspector.protocol.requests import LoadJob, Void
from inspector.protocol.status import Job, Listing, Stop
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict, now
from inspector.records.journal import Journal
from inspector.records.products import Library
from inspector.secrecy.aliases import is_alias, key_fingerprint, other_forms
from inspector.vision.reason import Reason

log = logging.getLogger(__name__)

_AFRESH: dict[str, Any] = {"rejects_in_a_row": 0, "misfits": ()}
_VOIDS_SHOWN = 16
LATE = "The verdict missed its deadline."
OTHER_KEY = (
    "The station key has changed, so the secret numbers that passed under the earlier key could pass again. "
    "Put that key back and start again, if you have it. Then accept the journal."
)


class Ledger:
    """Every method commits before it returns. If the journal raises, nothing has changed here."""

    def __init__(self, data: Path, stop_after_rejects: int) -> None:
        self.journal = Journal(data)
        self.progress = Progress()
        self.rules = Rules(stop_after_rejects)
        self.changes = 0  # other than verdicts
        self.voided: deque[int] = deque(maxlen=_VOIDS_SHOWN)
        self.unsettled: set[int] = set()  # closed jobs whose reprint lists are to be written again
        self._order: StoredList | None = None  # the list that goes on after the reprint list in use

    def resume(self, source: str) -> None:
        """Take up what the journal holds, at a start or after the journal has failed."""
        self.progress = self.journal.start(source, f"frames from {source}")
        job = self.progress.job
        self.rules = replace(self.rules, numbers=self._stored(job.listing if job else None))
        self._order = self._stored(self.main_job().order) if job and job.order_position else None
        self._stop_for_other_key()
        self._end_spent_reprint()

    @contextmanager
    def together(self) -> Iterator[None]:
        """Let several verdicts or changes share one commit. None may be published until this has ended."""
        before = self.progress, self.rules, self._order
        try:
            with self.journal.transaction(lambda: self.progress):
                yield
        except BaseException:
            self.progress, self.rules, self._order = before
            raise

    def commit(
        self,
        verdict: Verdict,
        overdue: Callable[[], bool],
        halted: bool = False,
        key: str = "",
        **camera: Any,
    ) -> tuple[Verdict, str]:
        """The final verdict and its JSON, to be published at once.

        `key` is the expected one in clear, and `camera` goes into the progress.
        """
        before = self.progress.but(**camera)
        if verdict.passed and is_alias(verdict.expected or ""):
            before = before.but(alias_key=key_fingerprint())
        if verdict.passed and (first := self._earlier_pass(verdict.expected or "", key, before)):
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
        self._end_spent_reprint()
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

    def main_job(self) -> Job:
        """The open job, or the one that its reprint list has interrupted."""
        return self.journal.job(self.progress.interrupted) if self.progress.interrupted else self.open_job()

    def load_job(
        self,
        request: LoadJob,
        numbers: StoredList | None,
        prepared: PreparedList | None = None,
        product: int | None = None,
    ) -> Job:
        """A job is known by its content, so a list that was loaded before resumes with the passes it had."""
        current, listing = self.progress.job, numbers.listing if numbers else None
        if listing and listing.values and not table_file(self.journal.data, listing.values).exists():
            raise InputError("a job was closed for good while this list was being read; load it again")
        name = request.name or (Path(request.file).name if request.file else listing.first if listing else "")
        job = self.journal.job(prepared.continues) if prepared and prepared.continues else None
        if current and not (request.reprint or request.amend):
            job = current if current.is_for(listing) and (listing or current.name == name) else None
        interrupts = current if current and not (job and job.id == current.id) else None
        if interrupts and not (request.reprint and interrupts.order_position is None):
            raise InputError(f"the job {interrupts.name} is open; close it first")
        if self.progress.interrupted and not request.reprint:
            raise InputError(f"a reprint list of {self.open_job().name} is running; close it first")
        product = product or self.progress.product
        if job and job.product != product:
            self._require_movable(job, request)
        order = None
        if job is None:
            job_id = max((job.id for job in self.journal.jobs(1)), default=0) + 1
            job = Job(id=job_id, name=name, source=request.file or "", order=listing, listing=listing)
            action = "is opened"
        elif request.reprint and listing:
            in_use = self._order if current and current.order_position else self.rules.numbers
            order = in_use if current else self._stored(job.order)
            job, action = reprinting(job, listing), f"continues with the reprint list {name}"
        elif request.amend and numbers:
            job = changed(amended(job, self._stored(job.order), numbers), source=request.file or "")
            action = f"is amended by {name}, and continues at record {job.position}"
        elif job.closed or job.order_position or request.reuse or job.order != listing:
            if job.order != listing:  # the same keys, with other values, fields or images
                job = changed(job, order=listing, source=request.file or "")
            job = at_order(job)
            action = f"is opened again at record {job.position}"
        else:
            return job
        detail = f"{job.name} {action}" + (
            f": {listing.count:,} numbers, hash {listing.hash}" if listing else ""
        )
        job = changed(job, closed=None, for_good=False, product=product)
        if request.reuse:
            job = changed(job, reuses_up_to=self.progress.seq)
            passed = ", ".join(map(str, prepared.overlaps if prepared else ()))
            detail += "; it may reuse numbers that have passed" + (f": {passed}" if passed else "")
        after = self._with_list_of(
            job, interrupted=interrupts.id if interrupts else self.progress.interrupted, capturing=0
        )
        self._change(after, "load_job", detail, request.by, jobs=[job, interrupts] if interrupts else [job])
        self.rules, self._order = replace(self.rules, numbers=numbers), order
        return job

    def close_job(self, by: str | None = None) -> Job:
        """A job that this one's reprint list had interrupted goes on."""
        job = changed(at_order(self.open_job()), closed=now())
        waiting = self.main_job() if self.progress.interrupted else None
        after = self._with_list_of(
            waiting, interrupted=None, last_closed=job.id, closes=self.progress.closes + 1
        )
        going_on = f", and {waiting.name} goes on at record {waiting.position}" if waiting else ""
        self._change(after, "close_job", f"{job.name} is closed{going_on}", by, jobs=[job])
        self.rules, self._order = replace(self.rules, numbers=self._order if waiting else None), None
        return job

    def close_for_good(self, job_id: int | None, by: str | None = None) -> Job:
        """Close it if it is open, and destroy its secrets."""
        if job_id in (None, self.progress.scope):
            job_id = self.close_job(by).id
        job = self.journal.job(job_id or 0)
        if not job.closed:
            raise InputError(f"the job {job.name} waits for a reprint list that is running; close that first")
        if not job.for_good:
            order = job.order and job.order.model_copy(update={"values": None})
            job = changed(job, order=order, listing=order, for_good=True)
            detail = f"{job.name} is closed for good, and its secrets are destroyed"
            self._change(self.progress, "close_for_good", detail, by, jobs=[job])
        self.destroy_spare_tables()
        return job

    def destroy_spare_tables(self) -> None:
        """Those that no job needs: of jobs closed for good, and of lists that were amended or refused."""
        data = self.journal.data
        listings = [one for job in self.journal.jobs(-1) for one in (job.order, job.listing) if one]
        needed = {table_file(data, name) for one in listings for name in (one.values, one.files) if name}
        for path in set(data.glob(str(table_file(Path(), "*")))) - needed:
            path.unlink(missing_ok=True)

    def move(self, record: int, by: str | None = None) -> Job:
        job = self.open_job()
        if job.listing is None:
            raise InputError(f"the job {job.name} has no list to move in")
        if record > job.listing.count + 1:  # just past the last is where a finished job stands
            raise InputError(f"the list has {job.listing.count} records")
        moved, detail = changed(job, position=record), f"{job.name} from record {job.position} to {record}"
        self._change(self.progress.but(job=moved, misfits=()), "move", detail, by, jobs=[moved])
        self._end_spent_reprint()
        return self.open_job()

    def clear(self, by: str | None = None, record: int | None = None) -> None:
        if self._journal_is_in_doubt():
            raise InputError("the journal was lost or replaced, and must be accepted: `inspector accept`")
        self._go_on("clear", by, record)

    def accept_journal(self, by: str | None = None, record: int | None = None) -> None:
        if not self._journal_is_in_doubt():
            raise InputError("the journal is not in doubt, so there is nothing to accept")
        self._go_on("accept_journal", by, record)

    def void(self, request: Void) -> Verdict:
        """Repeating a void changes nothing, and is refused once the number has passed again."""
        seq = self._seq_to_void(clean_number(request.number or "")) if request.seq is None else request.seq
        verdict = self.journal.verdict(seq)
        if verdict is None or not verdict.passed:
            raise InputError(f"card {seq} has no pass to void")
        job = self.journal.job(verdict.job_id) if verdict.job_id else None
        if self.journal.is_voided(seq):
            if remake := self.journal.pass_of(verdict.read, job):
                raise InputError(f"card {seq} is void already; to void its remake, give the seq {remake}")
            return verdict
        after, jobs = self.progress, [changed(job, voided=job.voided + 1)] if job else []
        if job and job.id == after.scope:
            after = after.but(job=jobs[0])
        elif job and job.closed:
            self._unsettle(job)
        self._change(after, "void", f"card {seq}, {verdict.expected}", request.by, jobs=jobs, voids=seq)
        self.voided.append(seq)
        return verdict

    def _earlier_pass(self, kept_as: str, key: str, progress: Progress) -> int | None:
        forms = [kept_as, *other_forms(key, kept_as)] if key and progress.alias_key else [kept_as]
        return max(filter(None, (self.journal.pass_of(form, progress.job) for form in forms)), default=None)

    def _stop_for_other_key(self) -> None:
        if self.progress.alias_key and self.progress.alias_key != key_fingerprint():
            stop = self.progress.stop
            lost = stop.message.removesuffix(OTHER_KEY) if stop and stop.cause == "journal" else ""
            stop = Stop(cause="journal", message=f"{lost.strip()} {OTHER_KEY}".strip())
            self.note("stop", OTHER_KEY, stop=stop, alias_key=key_fingerprint())

    def _require_movable(self, job: Job, request: LoadJob) -> None:
        """Only a job that has made no card may go to another product, and only to one that is named."""
        continues = request.reprint or request.amend
        if continues or not request.product or job.passed > job.voided:
            owner = Library(self.journal.data).get(job.product).name
            other_way = "" if continues else ", or with `reuse` as a new job"
            raise InputError(f"the job {job.name} belongs to {owner}; load it with that product{other_way}")

    def _seq_to_void(self, number: str) -> int:
        """A number alone cannot tell a repeated void from the void of a remake, so it names the first."""
        number = self.journal.as_kept(number)
        job, held = self.progress.job, self.journal.pass_of(number, self.progress.job)
        voided = self.journal.void_of(number)
        if voided and held:
            raise InputError(
                f"{number} was voided before; to void the pass that it holds, give the seq {held}"
            )
        verdict = self.journal.verdict(held or voided or 0)
        if verdict is None or (job and verdict.job_id != job.id):
            raise InputError("that number has no pass to void" + (" in this job" if job else ""))
        return verdict.seq

    def _go_on(self, kind: str, by: str | None, record: int | None) -> None:
        if record:
            self.move(record, by)
        if stop := self.progress.stop:
            _, record = self.rules.expectation(self.progress)
            where = f", at record {record}" if record else ""
            self.note(kind, f"the stop for {stop.cause} is cleared{where}", by, stop=None, **_AFRESH)
            self._end_spent_reprint()

    def _journal_is_in_doubt(self) -> bool:
        return self.progress.stop is not None and self.progress.stop.cause == "journal"

    def _end_spent_reprint(self) -> None:
        """Not during a stop, whose advice is about the reprint list."""
        job = self.progress.job
        if not (job and reprint_is_used_up(job)) or self.progress.stop:
            return
        if self.progress.interrupted:
            self._unsettle(job)
            self.close_job()
            return
        job = at_order(job)
        detail = f"{job.name} has used up its reprint list, and returns to record {job.position}"
        self._change(self._with_list_of(job), "load_job", detail, jobs=[job])
        self.rules, self._order = replace(self.rules, numbers=self._order), None

    def _unsettle(self, job: Job) -> None:
        """First, so that a crash leaves no reprint list rather than a wrong one."""
        reprint_file(self.journal.data, job.id).unlink(missing_ok=True)
        self.unsettled.add(job.id)

    def _stored(self, listing: Listing | None) -> StoredList | None:
        return StoredList(self.journal.data, listing).with_tables() if listing else None

    def _with_list_of(self, job: Job | None, **changes: Any) -> Progress:
        """What was seen of a slip, and a stop's advice, were about another list."""
        stop = self.progress.stop and self.progress.stop.model_copy(
            update={"looks_like": None, "resume_at": None}
        )
        return self.progress.but(job=job, misfits=(), stop=stop, **changes)

    def _change(self, after: Progress, kind: str, detail: str, by: str | None = None, **rows: Any) -> None:
        self.journal.add_event(after, kind, detail, by, **rows)
        self.progress = after
        self.changes += 1
        log.info("%s", printable(f"{kind}: {detail}"))
