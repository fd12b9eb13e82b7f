"""A job's documents. Each runs in a worker: a million records would hold up every page in this process."""

from pathlib import Path

from inspector.protocol.status import Reconciliation
from inspector.qa.changes import Period
from inspector.qa.exports import table_bytes
from inspector.records.journal_reader import JournalReader

_COUNTS = ("ordered", "passed", "rejected", "never_seen", "unlisted")


def account(data: Path, job_id: int) -> Reconciliation:
    with JournalReader(data) as journal:
        return journal.reconcile(job_id)[0]


def reconciliation(data: Path, job_id: int, suffix: str) -> bytes:
    found = account(data, job_id)
    job = found.job
    times = [time.isoformat(timespec="seconds") if time else "" for time in (job.opened, job.closed)]
    row = [job.name, *times, *(getattr(found, count) for count in _COUNTS)]
    return table_bytes(["job", "opened", "closed", *_COUNTS], [row], suffix)


def report(data: Path, job_id: int | None, period: Period) -> str:
    from inspector.qa.history import job_report  # brings the kernels, which the console itself never loads

    return job_report(data, job_id, period)


def reprint(data: Path, job_id: int, suffix: str) -> bytes:
    from inspector.qa.history import reprint_list

    return reprint_list(data, job_id, suffix)
