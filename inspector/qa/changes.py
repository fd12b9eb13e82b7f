"""What a report covers, and the journal's changes that belong in it."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from inspector.errors import InputError
from inspector.protocol.status import Job
from inspector.protocol.verdict import Verdict
from inspector.records.journal_reader import Event, JournalReader

_EVENTS_A_QUERY = 1000


@dataclass(frozen=True)
class Period:
    """From `since` up to, but without, `until`. A time with no zone is the machine's local time."""

    since: datetime | None = None
    until: datetime | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since.timestamp() >= self.until.timestamp():
            raise InputError("the period must end after it begins")

    def __bool__(self) -> bool:
        return bool(self.since or self.until)

    def __contains__(self, time: datetime) -> bool:
        early = self.since and time.timestamp() < self.since.timestamp()
        return not (early or (self.until and time.timestamp() >= self.until.timestamp()))

    def __str__(self) -> str:
        ends = {"from": self.since, "to": self.until}
        named = (f"{word} {end.astimezone(UTC):%Y-%m-%d %H:%M}" for word, end in ends.items() if end)
        return f"{' '.join(named)} UTC"

    def seqs(self, journal: JournalReader) -> range:
        """Its verdicts, found by halving, so that a shift's report does not read the whole journal."""
        every = range(1, journal.progress().seq + 1)

        def time_of(seq: int) -> float:
            """A lost journal leaves a gap, which counts as the card after it."""
            page = journal.page(seq - 1, 1)
            return Verdict.model_validate_json(page[0]).time.timestamp() if page else math.inf

        first, end = (
            bisect_left(every, time.timestamp(), key=time_of) if time else None
            for time in (self.since, self.until)
        )
        return every[first:end]


def changes_in(journal: JournalReader, job: Job | None, period: Period) -> list[Event]:
    """Oldest first."""
    events = _events_since(journal, job.opened if job else period.since)
    return [event for event in (_of_job(events, job, journal) if job else events) if event.time in period]


def _events_since(journal: JournalReader, time: datetime | None) -> list[Event]:
    events: list[Event] = []
    while page := journal.events(_EVENTS_A_QUERY, events[-1].id if events else None):
        events += page
        if page[-1].time not in Period(time):
            break
    return [event for event in reversed(events) if event.time in Period(time)]


def _of_job(events: list[Event], job: Job, journal: JournalReader) -> Iterator[Event]:
    """Those made while it was the open job, and the voids of its cards at any time.

    An event has no column for its job. From one load or close to the next, a card says which job was open.
    Where none came, the name in the ledger's words does.
    """
    boundaries = [event for event in events if event.kind in ("load_job", "close_job")]
    last_seqs = {boundary.id: following.seq for boundary, following in pairwise(boundaries)}
    is_open = False
    for event in events:
        if event.kind == "void":
            card = re.match(r"card (\d+)", event.detail)
            if (verdict := card and journal.verdict(int(card[1]))) and verdict.job_id == job.id:
                yield event
            continue
        was_open = is_open
        if event.kind in ("load_job", "close_job") and (first := _first_card(journal, event, last_seqs)):
            is_open = first.job_id == job.id
        elif event.kind == "load_job":
            is_open = event.detail.startswith(f"{job.name} ") and event.time in Period(until=job.closed)
        elif event.kind == "close_job":
            is_open = f", and {job.name} goes on at" in event.detail
        if was_open or is_open:
            yield event


def _first_card(journal: JournalReader, boundary: Event, last_seqs: dict[int, int]) -> Verdict | None:
    return None if last_seqs.get(boundary.id) == boundary.seq else journal.verdict(boundary.seq + 1)
