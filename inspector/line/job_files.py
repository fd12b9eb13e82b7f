"""Work that grows with a job. It runs in a process of its own, where it cannot hold up a verdict."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from inspector.jobs.loading import job_numbers
from inspector.jobs.store import StoredList, as_text, describe, list_file
from inspector.protocol.requests import Counter, LoadJob
from inspector.protocol.status import Listing, Overlap, Reconciliation
from inspector.records.files import write_atomically
from inspector.records.journal_lists import admit
from inspector.records.journal_reader import JournalReader


class PreparedList(NamedTuple):
    listing: Listing
    continues: int | None  # the job's id, unless it is a new one
    overlaps: list[Overlap]  # that the request allows


def prepare_list(source: Path | Counter, data: Path, keep: bool) -> Listing:
    """Check a list by itself, and `keep` a copy."""
    listing, text = describe(job_numbers(source))
    if keep:
        _write(list_file(data, listing), text)
    return listing


def prepare_job(request: LoadJob, data: Path, kept: Listing | None = None) -> PreparedList:
    """Check a request's list against the journal, and keep a copy unless one is `kept` already."""
    numbers: Sequence[str] = (
        list(StoredList(data, kept)) if kept else job_numbers(request.counter or Path(request.file or ""))
    )
    listing, text = describe(numbers)
    with JournalReader(data) as journal:
        job, overlaps = admit(journal, request, numbers, listing)
    if not (kept or request.check_only):
        _write(list_file(data, listing), text)
    return PreparedList(kept or listing, job.id if job else None, overlaps)


def reprint_file(data: Path, job_id: int) -> Path:
    return data / "jobs" / f"reprint-{job_id}.txt"


def settle_job(data: Path, job_id: int) -> Reconciliation:
    """Reconcile a job, and write its reprint list."""
    with JournalReader(data) as journal:
        account, reprint = journal.reconcile(job_id)
    path = reprint_file(data, job_id)
    if not reprint:
        path.unlink(missing_ok=True)  # an earlier one is out of date
        return account
    _write(path, as_text(reprint))
    return account.model_copy(update={"reprint_file": str(path)})


def _write(path: Path, text: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, text)
