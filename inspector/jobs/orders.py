"""What a list does to the job that it continues. No file, socket or clock."""

from typing import Any

from inspector.jobs.store import StoredList
from inspector.protocol.status import Job, Listing


def changed(job: Job, **changes: Any) -> Job:
    return job.model_copy(update=changes)


def at_order(job: Job) -> Job:
    """The job without its reprint list, where its order stood."""
    return changed(job, listing=job.order, position=job.order_position or job.position, order_position=None)


def reprinting(job: Job, listing: Listing) -> Job:
    return changed(job, listing=listing, position=1, order_position=at_order(job).position)


def reprint_is_used_up(job: Job) -> bool:
    return bool(job.order_position and job.listing and job.position > job.listing.count)


def amended(job: Job, old: StoredList | None, new: StoredList) -> Job:
    """It goes on after the last number that it used, or else at the next one, or else at record 1."""
    position, stood = 1, at_order(job).position
    if old and stood > 1:
        last, following = (new.record(old.number(record) or "") for record in (stood - 1, stood))
        position = last + 1 if last else following or 1
    earlier = (*job.amended, old.listing.hash) if old and not job.is_for(new.listing) else job.amended
    listing = new.listing
    return changed(
        job, order=listing, listing=listing, position=position, order_position=None, amended=earlier
    )
