"""Reading the journal, beside a running station or without one."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from inspector.errors import InputError
from inspector.jobs.numbers import clean_number
from inspector.jobs.progress import Progress
from inspector.jobs.reconciliation import reconcile
from inspector.jobs.store import StoredList
from inspector.protocol.status import Job, Overlap, Reconciliation
from inspector.protocol.verdict import Verdict
from inspector.records.journal_chain import Head
from inspector.records.journal_file import read_only
from inspector.records.journal_schema import FILE, HELD, LOST, MISREAD, TAIL, format_of
from inspector.secrecy.aliases import aliases_of

_NEWEST = 2**63 - 1
_BY_TAIL = f"substr(expected, -{TAIL}) = ? AND +expected = ?"  # a + keeps SQLite from a worse index
_NUMBERS_A_QUERY = 50_000
_DAMAGE = "If it is damaged, `inspector restore` puts a backup in its place."


class Event(BaseModel):
    """A change to the line."""

    id: int
    time: datetime
    seq: int  # of the last verdict before it
    kind: str  # start, load_job, close_job, move, stop, clear, void, model, accept_journal, or a note's word
    detail: str
    by: str | None


class JournalReader:
    """Short read-only queries of the journal in a data folder. Opening is cheap; use one in each thread."""

    def __init__(self, data: Path) -> None:
        self.data, self.path = data, data / FILE
        try:
            self._database = self._connect()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise InputError(f"{self.path} cannot be opened as a journal: {error}. {_DAMAGE}") from error

    def _connect(self) -> sqlite3.Connection:
        if self.path.is_file():
            database = read_only(self.path)
            if format_of(database, self.path):
                return database
            database.close()
        raise InputError(f"{self.data} has no journal; give the `data` folder of a line that has run")

    def progress(self) -> Progress:
        if not (texts := self._column("SELECT progress FROM line")):
            raise sqlite3.DatabaseError("its table `line` is empty")
        return Progress.model_validate_json(texts[0])

    def head(self, place: int = _NEWEST) -> Head | None:
        """The chain's head, now or as it was at a place. Format 1 has none until a station has opened it."""
        if format_of(self._database, self.path) == 1:
            return None
        query = "SELECT place, link FROM chain WHERE place <= ? ORDER BY place DESC LIMIT 1"
        return Head(*self._database.execute(query, (place,)).fetchone() or ())

    def page(self, seq: int, limit: int) -> list[str]:
        """The JSON of the verdicts after `seq`, exactly as it was published."""
        return self._column("SELECT json FROM verdicts WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit)

    def verdict(self, seq: int) -> Verdict | None:
        return next(iter(self._newest("seq = ?", seq, limit=1)), None)

    def verdicts(self, job_id: int | None = None, after: int = 0) -> Iterator[Verdict]:
        """All, or a job's, oldest first. No cursor stays open between pages, so the log is free to shrink."""
        while page := self.texts(job_id, range(after + 1, _NEWEST), 1000):
            # One at a time: a page of live verdicts keeps the garbage collector as busy as the parser.
            for verdict in map(Verdict.model_validate_json, page):
                yield verdict
            after = verdict.seq

    def texts(self, job_id: int | None, seqs: range, limit: int) -> list[bytes]:
        """The JSON of the first verdicts among `seqs`, or of a job's."""
        scope = "" if job_id is None else f"scope = {job_id:d} AND"
        query = (
            f"SELECT CAST(json AS BLOB) FROM verdicts WHERE {scope} seq >= ? AND seq < ? ORDER BY seq LIMIT ?"
        )
        return self._column(query, seqs.start, min(seqs.stop, _NEWEST), limit)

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
        number = self.as_kept(clean_number(number))
        if len(number) < TAIL:
            raise InputError(f"give at least the last {TAIL} characters of the number")
        found: dict[int, Verdict] = {}
        for column, index in ("expected", "true"), ("read", MISREAD):
            where = f"{index} AND substr({column}, -{TAIL}) = ? AND substr({column}, ?) = ?"
            cards = self._newest(where, number[-TAIL:], -len(number), number, limit=limit)
            found |= {card.seq: card for card in cards}
        return [found[seq] for seq in sorted(found, reverse=True)[:limit]]

    def as_kept(self, number: str) -> str:
        """The alias under which the journal knows a secret number, or else the number itself."""
        for alias in aliases_of(number):
            for where in _BY_TAIL, f"{MISREAD} AND substr(read, -{TAIL}) = ? AND +read = ?":
                if self._column(f"SELECT 1 FROM verdicts WHERE {where} LIMIT 1", alias[-TAIL:], alias):
                    return alias
        return number

    def is_voided(self, seq: int) -> bool:
        return any(self._column("SELECT voided FROM verdicts WHERE seq = ?", seq))

    def pass_of(self, number: str, job: Job | None = None) -> int | None:
        """The seq of the newest pass that keeps this number from passing in the job, or with none open."""
        query = f"""
            SELECT seq FROM verdicts INDEXED BY numbers
            WHERE expected = ? AND {HELD} AND (scope = ? OR seq > ?)"""
        return max(self._column(query, number, job and job.id, job.reuses_up_to if job else 0), default=None)

    def void_of(self, number: str) -> int | None:
        """The seq of this number's newest pass that was voided."""
        query = f"SELECT seq FROM verdicts WHERE {_BY_TAIL} AND voided"
        return max(self._column(query, number[-TAIL:], number), default=None)

    def was_expected(self, number: str, job_id: int) -> bool:
        where = f"{_BY_TAIL} AND +scope = ?"
        return bool(self._newest(where, number[-TAIL:], number, job_id, limit=1))

    def passes_elsewhere(self, numbers: Sequence[str], job: Job | None) -> Iterator[tuple[str, int]]:
        """Which of these numbers hold a pass outside the job, and in which scope.

        The journal's size hardly matters: each number is looked up in an index, in the index's own order.
        """
        query = f"""
            SELECT expected, scope FROM json_each(?) CROSS JOIN verdicts INDEXED BY numbers
            WHERE expected = value AND {HELD} AND scope IS NOT ? AND seq > ?"""
        if format_of(self._database, self.path) == 1:  # no index, and a number passed once in each job
            return
        ordered = sorted(numbers)
        for start in range(0, len(ordered), _NUMBERS_A_QUERY):
            some = json.dumps(ordered[start : start + _NUMBERS_A_QUERY])
            yield from self._database.execute(query, (some, job and job.id, job.reuses_up_to if job else 0))

    def overlaps(self, numbers: Sequence[str], job: Job | None) -> list[Overlap]:
        """How many of these numbers each other job has passed, the most first."""
        counts = Counter(max(scope, 0) for _, scope in self.passes_elsewhere(numbers, job))
        return [
            Overlap(job_id=scope or None, job=self.job(scope).name if scope else None, count=count)
            for scope, count in counts.most_common()
        ]

    def jobs(self, limit: int = 100, before: int | None = None, named: str = "") -> list[Job]:
        """`named` is any part of the name, in either case."""
        where = "id < ? AND instr(lower(json_extract(json, '$.name')), lower(?))"
        return self._jobs(f"{where} ORDER BY id DESC LIMIT ?", before or _NEWEST, named, limit)

    def job(self, job_id: int) -> Job:
        if not (jobs := self._jobs("id = ?", job_id)):
            raise InputError(f"the journal has no job {job_id}")
        return jobs[0]

    def job_with(self, list_hash: str) -> Job | None:
        """The newest job whose order is this list, or else was until it was amended."""
        where = "hash = ?1 OR ?1 IN (SELECT value FROM json_each(jobs.json, '$.amended'))"
        return next(iter(self._jobs(f"{where} ORDER BY hash = ?1 DESC, id DESC LIMIT 1", list_hash)), None)

    def events(self, limit: int = 100, before: int | None = None, kind: str | None = None) -> list[Event]:
        query = "SELECT * FROM events WHERE id < ? AND kind = coalesce(?, kind) ORDER BY id DESC LIMIT ?"
        rows = self._database.execute(query, (before or _NEWEST, kind, limit)).fetchall()
        return [Event(**dict(zip(Event.model_fields, row, strict=True))) for row in rows]

    def outcomes(self, job_id: int) -> tuple[set[str], set[str]]:
        """A job's numbers with a pass that stands, and those that were rejected or voided at least once."""
        query = "SELECT expected FROM verdicts INDEXED BY {} WHERE scope = ? AND expected NOT NULL AND {}"
        return (
            set(self._column(query.format("passes", HELD), job_id)),
            set(self._column(query.format("losses", LOST), job_id)),
        )

    def reconcile(self, job_id: int) -> tuple[Reconciliation, list[str]]:
        """A job's account as it stands, and the numbers to reprint. A million take a second or two."""
        with self.snapshot():
            job = self.job(job_id)
            order = StoredList(self.data, job.order) if job.order else None
            account, missing = reconcile(job, order, *self.outcomes(job_id))
            made = {number for number, _ in self.passes_elsewhere(missing, job)}
        reprint = [number for number in missing if number not in made]
        return account.model_copy(update={"elsewhere": len(made)}), reprint

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """One moment's view of a line that may be running. The log grows while it lasts."""
        with self._database as database:
            database.execute("BEGIN")
            yield database

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Damage shows only when a query reaches it, as an error of SQLite's or a row that does not parse."""
        self.close()
        if isinstance(error, sqlite3.DatabaseError | ValidationError):
            cause = "a row is garbled" if isinstance(error, ValidationError) else str(error)[:100]
            raise InputError(f"{self.path} cannot be used: {cause}. {_DAMAGE}") from error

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
