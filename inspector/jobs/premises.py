"""Refusing a change that was decided on a state of the line that is no longer so."""

from inspector.errors import InputError
from inspector.jobs.progress import Progress
from inspector.protocol.requests import Premise


def require(premise: Premise, progress: Progress) -> None:
    if difference := _difference(premise, progress):
        raise InputError(f"Nothing was changed, because the line is no longer as it was: {difference}.")


def _difference(premise: Premise, progress: Progress) -> str:
    job, stop = progress.job, progress.stop
    if premise.job not in (None, job.id if job else 0):
        return f"the open job is now {job.name}" if job else "the job has been closed"
    if premise.listing not in (None, job and job.listing and job.listing.hash):
        return "the job now runs on another list"
    if premise.stop not in (None, stop and stop.cause):
        return "it is now stopped for another cause" if stop else "the stop has been cleared"
    if job and premise.position not in (None, job.position):
        return f"the list is now at record {job.position:,}"
    if premise.product not in (None, progress.product):
        return "another product is now in use"
    if premise.model not in (None, progress.model or ""):
        return "another model is now live"
    return ""
