"""A job's documents. Each runs in a worker: a million records would hold up every page in this process."""

from pathlib import Path

from inspector.qa.exports import table_bytes
from inspector.qa.history import account

_COUNTS = ("ordered", "passed", "rejected", "never_seen", "unlisted")


def reconciliation(data: Path, job_id: int, suffix: str) -> bytes:
    found = account(data, job_id)
    job = found.job
    times = [time.isoformat(timespec="seconds") if time else "" for time in (job.opened, job.closed)]
    row = [job.name, *times, *(getattr(found, count) for count in _COUNTS)]
    return table_bytes(["job", "opened", "closed", *_COUNTS], [row], suffix)
