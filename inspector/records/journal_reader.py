"""Reading the journal, beside a running station or without one."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from inspector.errors import InputError
from inspector.jobs.numbers import clean_number
from inspector.jobs.progress import Progress
from inspector.jobs.reconciliation import reconcile
from inspector.jobs.store import StoredList
from inspector.protocol.status import Job, Reconciliation
from inspector.protocol.verdict import Verdict
from inspector.records.journal_schema import FILE, HELD, LOST, MISREAD, TAIL, is_blank

_NEWEST = 2**63 - 1


class Event(BaseModel):
    """A change to the line."""

    id: int
    time: datetime
    seq: int  # of the last verdict before it
    kind: str  # start, load_job, close_job, move, stop, clear, void, model, or a note's own word
    detail: str
    by: str | None


class JournalReader:
    """Short read-only queries of the journal in a data folder. Opening is cheap; use one in each thread."""

    def __init__(self, data: Path) -> None:
        self.data, self.path = data, data / FILE
        try:
            self._database = self._connect()
        except sqlite3.Error as error:
            raise InputError(f"{self.path} cannot be opened as a journal: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        if self.path.is_file():
            database = sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=ro", uri=True)
            if not is_blank(database, self.path):
                return database
            database.close()
        raise InputError(f"{self.data} has no journal; give the `data` folder of a line that has run")

    def progress(self) -> Progress:
        return Progress.model_validate_json(self._column("SELECT progress FROM line")[0])

    def page(self, seq: int, limit: int) -> list[str]:
        """The JSON of the verdicts after `seq`, exactly as it was published."""
        return self._column("SELECT json FROM verdicts WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit)

    def verdict(self, seq: int) -> Verdict | None:
        return next(iter(self._newest("seq = ?", seq, limit=1)), None)

    def verdicts(self, job_id: int | None = None, after: int = 0) -> Iterator[Verdict]:
        """All, or a job's, oldest first. No cursor stays open between pages, so the log is free to shrink."""
        scope = "" if job_id is None else f"scope = {job_id:d} AND"
        query = f"SELECT json FROM verdicts WHERE {scope} seq > ? ORDER BY seq LIMIT 1000"
        while page := self._column(query, after):
            # One at a time: a page of live verdicts keeps the garbage collector as busy as the parser.
            for verdict in map(Verdict.model_validate_json, page):
                yield verdict
            after = verdict.seq

    def latest(self, limit: int = 50) -> list[Verdict]:
        """Newest first, as are `rejects`, `search`, `jobs` and `events`."""
        return self._newest("true", limit=limit)

    def rejects(self, before: int | None = None, limit: int = 50, reason: str | None = None) -> list[Verdict]:
        where, before = "reason != 'ok' AND seq < ?", _NEWEST if before is None else before
        if reason:
            return self._newest(f"{where} AND reason = ?", before, reason, limit=limit)
        return self._newest(where, before, limit=limit)

    def search(self, number: str, limit: int = 50) -> list[Verdict]:
        """The cards expected or read as this number, or as one that ends with it."""
        number = clean_number(number)
        if len(number) < TAIL:
            raise InputError(f"give at least the last {TAIL} characters of the number")
        found: dict[int, Verdict] = {}
        for column, index in ("expected", "true"), ("read", MISREAD):
            where = f"{index} AND substr({column}, -{TAIL}) = ? AND substr({column}, ?) = ?"
            cards = self._newest(where, number[-TAIL:], -len(number), number, limit=limit)
            found |= {card.seq: card for card in cards}
        return [found[seq] for seq in sorted(found, reverse=True)[:limit]]

    def is_voided(self, seq: int) -> bool:
        return any(self._column("SELECT voided FROM verdicts WHERE seq = ?", seq))

    def pass_of(self, scope: int, number: str) -> int | None:
        """The seq of the pass that holds this number, if one does."""
        query = f"SELECT seq FROM verdicts WHERE scope = ? AND expected = ? AND {HELD}"
        return next(iter(self._column(query, scope, number)), None)

    def jobs(self, limit: int = 100) -> list[Job]:
        return self._jobs("true ORDER BY id DESC LIMIT ?", limit)

    def job(self, job_id: int) -> Job:
        if not (jobs := self._jobs("id = ?", job_id)):
            raise InputError(f"the journal has no job {job_id}")
        return jobs[0]

    def job_with(self, list_hash: str) -> Job | None:
        return next(iter(self._jobs("hash = ?", list_hash)), None)

    def events(self, limit: int = 100, before: int | None = None, kind: str | None = None) -> list[Event]:
        query = "SELECT * FROM events WHERE id < ? AND kind = coalesce(?, kind) ORDER BY id DESC LIMIT ?"
        rows = self._database.execute(query, (before or _NEWEST, kind, limit)).fetchall()
        return [Event(**dict(zip(Event.model_fields, row, strict=True))) for row in rows]

    def reconcile(self, job_id: int) -> tuple[Reconciliation, list[str]]:
        """A job's account as it stands, and the numbers to reprint. A million take a second or two."""
        query = "SELECT expected FROM verdicts INDEXED BY {} WHERE scope = ? AND expected NOT NULL AND {}"
        with self._database:
            self._database.execute("BEGIN")  # one moment's view of a job that may be running
            job = self.job(job_id)
            passed = set(self._column(query.format("passes", HELD), job_id))
            lost = set(self._column(query.format("losses", LOST), job_id))
        return reconcile(job, StoredList(self.data, job.order) if job.order else None, passed, lost)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _jobs(self, where: str, *values: Any) -> list[Job]:
        # A verdict updates the open job in the progress alone, which saves a page in every commit.
        current = self.progress().job
        jobs = map(Job.model_validate_json, self._column(f"SELECT json FROM jobs WHERE {where}", *values))
        return [current if current and current.id == job.id else job for job in jobs]

    def _newest(self, where: str, *values: Any, limit: int) -> list[Verdict]:
        query = f"SELECT json FROM verdicts WHERE {where} ORDER BY seq DESC LIMIT ?"
        return [Verdict.model_validate_json(text) for text in self._column(query, *values, limit)]

    def _column(self, query: str, *values: Any) -> list[Any]:
        return [value for (value,) in self._database.execute(query, values)]
