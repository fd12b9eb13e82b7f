"""A new list against the journal: which job it continues, and whether its numbers are free to pass."""

from collections.abc import Iterable, Sequence
from itertools import chain

from inspector.errors import InputError
from inspector.jobs.store import StoredList
from inspector.protocol.requests import LoadJob
from inspector.protocol.status import Job, Listing, Overlap
from inspector.records.journal_reader import JournalReader
from inspector.secrecy.aliases import is_alias, other_forms

_JOBS_NAMED = 5


def admit(
    journal: JournalReader, request: LoadJob, numbers: Sequence[str], keys: Iterable[str], listing: Listing
) -> tuple[Job | None, list[Overlap]]:
    """The job that the list continues, if any, and the other jobs' passes that the request reuses.

    `numbers` are as the station keeps them, and `keys` are the same in clear.
    """
    if request.reprint:
        job: Job | None = _reprinted(journal, request, numbers)
    elif request.amend:
        job = _amended(journal, request, numbers)
    else:
        job = journal.job_with(listing.hash)
        if job and (not job.is_for(listing) or (job.closed and request.reuse)):
            job = None
        if job and not (job.closed or request.reuse):
            return job, []  # it is open already
    if is_alias(listing.first) or journal.progress().alias_key:
        numbers = [*numbers, *chain.from_iterable(map(other_forms, keys, numbers))]
    overlaps = journal.overlaps(numbers, job)
    if overlaps and not request.reuse:
        others = len(overlaps) - _JOBS_NAMED
        where = ", ".join(map(str, overlaps[:_JOBS_NAMED])) + (f", and in {others} more" * (others > 0))
        continuing = "" if job else "If the list belongs to such a job, load it with `amend` or `reprint`. "
        raise InputError(
            f"a number passes only once, and some of this list's {listing.count:,} have passed: {where}. "
            f"{continuing}If the order really uses them again, load it with `reuse`."
        )
    return job, overlaps


def _reprinted(journal: JournalReader, request: LoadJob, numbers: Sequence[str]) -> Job:
    """The job that was named, or else the open one, or else the newest that has all these numbers."""
    jobs = [journal.job(request.job)] if request.job else journal.jobs(limit=-1)
    if not jobs:
        raise InputError("there is no job for a reprint list to continue")
    progress = journal.progress()
    jobs.sort(key=lambda job: (job.id != progress.scope, bool(job.closed), job.id != progress.last_closed))
    for job in jobs:
        if _has(journal, job, numbers[0]) and not _foreign(journal, job, numbers):
            return job
    job = next((job for job in jobs if _has(journal, job, numbers[0])), jobs[0])
    foreign = _foreign(journal, job, numbers)
    raise InputError(f"{min(foreign)} is in the reprint list, and not in the job {job.name}")


def _amended(journal: JournalReader, request: LoadJob, numbers: Sequence[str]) -> Job:
    progress = journal.progress()
    if not (job_id := request.job or (progress.job.id if progress.job else progress.last_closed)):
        raise InputError("there is no job for an amended list to continue")
    job = journal.job(job_id)
    if len(_foreign(journal, job, numbers)) == len(numbers):
        raise InputError(f"the list has no number of the job {job.name}, so it does not amend it")
    return job


def _has(journal: JournalReader, job: Job, number: str) -> bool:
    """Quick, since it is asked of every job."""
    if job.order:
        return job.order.length == len(number) and bool(StoredList(journal.data, job.order).record(number))
    return journal.was_expected(number, job.id)


def _foreign(journal: JournalReader, job: Job, numbers: Sequence[str]) -> set[str]:
    """A job with no list has ordered what its triggers named."""
    ordered = [StoredList(journal.data, job.order)] if job.order else journal.outcomes(job.id)
    return set(numbers).difference(*ordered)
