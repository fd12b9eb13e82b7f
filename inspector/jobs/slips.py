"""Which record rejected cards look like. It is advice for a person: nothing here moves the position."""

from collections import Counter
from collections.abc import Sequence

from inspector.jobs.store import StoredList
from inspector.protocol.status import Stop

AGREEING = 2  # one card is weak evidence: in a counted job, a misprint is often another record's number
REMEMBERED = 3  # of a run of rejects, so that one misprint among them does not hide a slip
NEARBY = 2_000  # records either way; searching so few costs a card no time, however long the list


def find_slip(
    misfits: Sequence[tuple[int, str]], numbers: StoredList, agree: int, within: int | None
) -> int | None:
    """How many records the cards are ahead of the list, if `agree` of them are by the same amount."""
    offsets: Counter[int] = Counter()
    for record, read in reversed(misfits):
        found = numbers.record(read, record, within)
        if found and found != record:
            offsets[found - record] += 1
    return next((offset for offset, cards in offsets.most_common(1) if cards >= agree), None)


def slip_stop(position: int, looks_like: int) -> Stop:
    """It names the record to move to, and no other that could be taken for it."""
    message = (
        f"The line has slipped against the list: the next card seems to be record {looks_like + 1}, and the "
        f"list is at {position}. Check that print and chip still match, move the position, and clear."
    )
    return Stop(cause="slip", message=message, looks_like=looks_like, resume_at=looks_like + 1)


def follow(stop: Stop, read: str, position: int, numbers: StoredList) -> Stop:
    """Keep the advice true while cards go past a stopped station."""
    found = numbers.record(read, stop.resume_at or position, NEARBY) or stop.resume_at
    if found is None or found > numbers.listing.count:
        return stop
    if stop.cause == "slip":
        return slip_stop(position, found)
    return stop.model_copy(update={"looks_like": found, "resume_at": found + 1})
