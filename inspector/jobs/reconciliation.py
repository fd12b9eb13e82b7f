"""Accounting for every number of a job."""

from collections.abc import Iterable

from inspector.protocol.status import Job, Reconciliation


def reconcile(
    job: Job, order: Iterable[str] | None, passed: set[str], lost: set[str]
) -> tuple[Reconciliation, list[str]]:
    """The account, and the numbers to reprint in their order.

    `passed` holds the numbers with a pass that stands, and `lost` those that were rejected or voided at
    least once. A job with no list has ordered whatever its triggers named.
    """
    ordered = list(order) if order is not None else sorted(passed | lost)
    reprint = [number for number in ordered if number not in passed]
    rejected = len(lost.intersection(reprint))
    made = len(ordered) - len(reprint)
    account = Reconciliation(
        job=job,
        ordered=len(ordered),
        passed=made,
        rejected=rejected,
        never_seen=len(reprint) - rejected,
        unlisted=len(passed) - made,
    )
    return account, reprint
