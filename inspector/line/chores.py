"""Work that grows with a job. It runs in a process of its own, where it cannot hold up a verdict."""

from pathlib import Path

from inspector.errors import InputError
from inspector.jobs.loading import job_numbers
from inspector.jobs.store import StoredList, as_text, describe, list_file
from inspector.protocol.requests import Counter
from inspector.protocol.status import Listing, Reconciliation
from inspector.records.files import write_atomically
from inspector.records.journal_reader import JournalReader


def prepare_list(source: Path | Counter, data: Path, keep: bool, order: Listing | None = None) -> Listing:
    """Check a list, and `keep` a copy. A reprint list may only have numbers of the `order` it continues."""
    numbers = job_numbers(source)
    if order and (foreign := set(numbers).difference(StoredList(data, order))):
        raise InputError(f"{min(foreign)} is in the reprint list, and not in the job that it would continue")
    listing, text = describe(numbers)
    if keep:
        _write(list_file(data, listing), text)
    return listing


def settle_job(data: Path, job_id: int) -> Reconciliation:
    """Reconcile a job, and write its reprint list."""
    with JournalReader(data) as journal:
        account, reprint = journal.reconcile(job_id)
    path = data / "jobs" / f"reprint-{job_id}.txt"
    if not reprint:
        path.unlink(missing_ok=True)  # an earlier one is out of date
        return account
    _write(path, as_text(reprint))
    return account.model_copy(update={"reprint_file": str(path)})


def _write(path: Path, text: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, text)
