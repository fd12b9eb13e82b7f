"""Writing the journal. Outside a `transaction`, each method's change is on the disk before it returns."""

import sqlite3
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import msgspec

from inspector.jobs.progress import Progress, Triggered
from inspector.protocol.status import Job
from inspector.protocol.verdict import Verdict, now
from inspector.records.journal_chain import Head
from inspector.records.journal_file import check_pages, file_state, read_only, remove_foreign_log, signature
from inspector.records.journal_migration import bring_up_to_date
from inspector.records.journal_reader import JournalReader
from inspector.records.journal_schema import format_of
from inspector.records.journal_witness import Evidence, FileState, Witness, after_loss

# Only `_checkpoint` writes to the database file, so any other change of that file is someone else's.
_SETTINGS = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
PRAGMA wal_autocheckpoint = 0; PRAGMA busy_timeout = 1000
"""
_OPENING_S = 8  # that a reader of a stopped line's journal may hold up a start
_TIDY_ROWS = 300
_OVERDUE_ROWS = 2000  # a checkpoint before a commit delays that verdict; this is for a line that never rests


class Journal(JournalReader):
    """The station's own connection, the only one that writes. It raises sqlite3.Error if it cannot."""

    def __init__(self, data: Path) -> None:
        self._witness, self._in_transaction, self._issued = Witness(data), False, 0
        self._file: FileState | None = None
        super().__init__(data)

    def _connect(self) -> sqlite3.Connection:
        evidence = self._witness.inside()
        remove_foreign_log(self.path, evidence.file if evidence else None)
        with ExitStack() as undo:
            database = undo.enter_context(closing(sqlite3.connect(self.path, timeout=_OPENING_S)))
            version = format_of(database, self.path)
            if not evidence or evidence.modified_ns != self.path.stat().st_mtime_ns:
                check_pages(database)  # which takes long, so only a file that another has touched gets it
            database.executescript(_SETTINGS)
            bring_up_to_date(database, version)
            self._guard = undo.enter_context(closing(read_only(self.path)))  # see `close`
            format_of(self._guard, self.path)
            self._database, self._blank, self._started = database, not version, False
            self._head = self._before_verdict = self.head() or Head()
            self._id, self._writers = self._column("SELECT id FROM line")[0], self._other_writers()
            self._checkpoint()
            self._connected = True
            undo.pop_all()
        return database

    def identity(self) -> str:
        return str(self._id)

    @property
    def last_link(self) -> Head:
        """The chain's head, without a query."""
        return self._head

    def triggers(self) -> list[Triggered]:
        """Those unanswered, after the last one answered."""
        texts = self._column("SELECT json FROM triggers ORDER BY seq")
        return [Triggered.model_validate_json(text) for text in texts]

    def start(self, source: str, detail: str) -> Progress:
        """Log a start, and resume this source where it was left, even if others were played since.

        A journal that lacks something that was committed comes back with a stop.
        """
        if not (self._connected and self._is_untouched()):
            self.close()
            self._connect()
        progress = self.progress()
        with self.transaction(lambda: progress) as database:
            if not self._started:
                progress = self._compared_with_witness(progress)
            left = progress.source, progress.cursor, progress.frames
            database.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", left)
            found = database.execute("SELECT cursor, frames FROM sources WHERE name = ?", (source,))
            cursor, frames = found.fetchone() or (None, 0)
            progress = progress.but(source=source, cursor=cursor, frames=frames)
            self._log(progress, "start", detail)
        self._id, self._started = self._column("SELECT id FROM line")[0], True
        self._witness.open()
        self._checkpoint()
        self._testify(progress.seq, progress.model_dump_json(), self._head)
        return progress

    def add_trigger(self, trigger: Triggered, answered: int) -> None:
        self._check_untouched()
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")  # see `transaction`
            database.execute("DELETE FROM triggers WHERE seq <= ?", (answered,))
            database.execute("INSERT INTO triggers VALUES (?, ?)", (trigger.seq, trigger.model_dump_json()))
            database.execute("COMMIT")
        self._issued = trigger.seq
        self._testify_again(self._head)

    def add_verdict(self, verdict: Verdict, progress: Progress, stops: bool = False) -> str:
        """Returns the verdict's JSON. `stops` says that this card is the one that raised the stop."""
        text = verdict.model_dump_json()
        row = progress.scope, verdict.reason, verdict.expected, verdict.read, text
        with self.transaction(lambda: progress) as database:
            database.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, 0, ?)", (verdict.seq, *row))
            self._before_verdict = self._head
            self._link(verdict.seq, None, row)
            if stops and progress.stop:
                self._log(progress, "stop", progress.stop.message)
        return text

    def replace_verdict(self, verdict: Verdict, progress: Progress, stops: bool = False) -> str:
        """Take back the last verdict, which nobody has been told, and write this one in its place."""
        with self.transaction(lambda: progress) as database:
            self._head = self._before_verdict
            self._testify_again(self._head)  # before the commit, or a crash would make this look like a loss
            database.execute("DELETE FROM verdicts WHERE seq = ?", (verdict.seq,))
            database.execute("DELETE FROM chain WHERE place > ?", (self._head.place,))
            return self.add_verdict(verdict, progress, stops)

    def add_event(
        self,
        progress: Progress,
        kind: str,
        detail: str,
        by: str | None = None,
        jobs: Sequence[Job] = (),
        voids: int | None = None,
    ) -> None:
        """Log a change, with the jobs that it alters and the seq of the pass that it voids, if any."""
        with self.transaction(lambda: progress) as database:
            self._log(progress, kind, detail, by, voids)
            for job in jobs:
                row = job.id, job.order.hash if job.order else None, job.model_dump_json()
                database.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", row)
            if voids:
                database.execute("UPDATE verdicts SET voided = 1 WHERE seq = ?", (voids,))

    def tidy(self, rows: int = _TIDY_ROWS) -> None:
        """Call when no card is waiting. Once so many `rows` have changed, it folds the log into the file."""
        self._check_untouched()
        if self._database.total_changes - self._tidied_at >= rows:
            self._checkpoint()

    @contextmanager
    def transaction(self, progress: Callable[[], Progress]) -> Iterator[sqlite3.Connection]:
        """Commit what is written inside, with the progress at its end. Only the outermost one commits."""
        if self._in_transaction:
            yield self._database
            return
        self.tidy(_OVERDUE_ROWS)
        self._in_transaction, before = True, self._head
        try:
            with self._database as database:
                database.execute("BEGIN IMMEDIATE")  # cached, unlike the module's own BEGIN and COMMIT
                yield database
                text = progress().model_dump_json()
                database.execute("UPDATE line SET progress = ?, place = ?", (text, self._head.place))
                database.execute("COMMIT")
        except BaseException:
            self._head = before
            raise
        finally:
            self._in_transaction = False
        self._testify(progress().seq, text, self._head)

    def close(self) -> None:
        """Leave one plain file, which any user can read without making files beside it.

        The last connection to close folds the log into the database, unless it is read-only. So the guard
        closes last if that file is no longer ours.
        """
        if self._connected and self._is_untouched():
            self._guard.close()
            with suppress(sqlite3.Error):  # a reader is there, and the log stays ours
                self._database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
                self._modified_ns = self.path.stat().st_mtime_ns
                self._testify_again(self._head)
        self._connected = False
        for each in self._database, self._guard, self._witness:
            each.close()

    def _compared_with_witness(self, progress: Progress) -> Progress:
        testimony = self._witness.testimony(self._id, self._blank)
        missed = [each for each in testimony if str(self.head(each.place)) != each.head]
        cut_short = self._column("SELECT place FROM line")[0] != self._head.place
        if not (missed or cut_short or progress.backup):
            return progress
        last = max(testimony, key=lambda each: each.issued, default=None)
        progress = after_loss(progress, last, self._blank)
        # With no evidence, `seq` may be given out again, and clients must be told by a new id.
        self._database.execute("UPDATE line SET id = ?", (last.journal if last else uuid.uuid4().hex,))
        self._database.execute("DELETE FROM triggers")
        self._log(progress, "stop", progress.stop.message if progress.stop else "")
        return progress

    def _testify(self, seq: int, progress_json: str, head: Head) -> None:
        if self._started:
            self._committed = seq, progress_json
            issued, progress = max(self._issued, seq), msgspec.Raw(progress_json)
            self._witness.write(
                Evidence(self._id, head.place, str(head), issued, progress, self._file, self._modified_ns)
            )

    def _testify_again(self, head: Head) -> None:
        if self._witness.latest:
            self._testify(*self._committed, head)

    def _checkpoint(self) -> None:
        self._tidied_at = self._database.total_changes
        try:
            _, pages, folded = self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()[0]
        finally:
            self._signature = signature(self.path)
        self._modified_ns = self._signature[2] if self._signature else 0
        if pages == folded:
            self._file = file_state(self._database)
        elif not self._started or (self._file and self._file.journal != self._id):
            self._file = None
        self._testify_again(self._head)

    def _other_writers(self) -> int:
        return int(self._column("PRAGMA data_version")[0])

    def _is_untouched(self) -> bool:
        with suppress(sqlite3.Error):
            return signature(self.path) == self._signature and self._other_writers() == self._writers
        return False

    def _check_untouched(self) -> None:
        if not self._is_untouched():
            raise sqlite3.OperationalError("another program has deleted, replaced or changed it")

    def _log(
        self, progress: Progress, kind: str, detail: str, by: str | None = None, voids: int | None = None
    ) -> None:
        row = now().isoformat(), progress.seq, kind, detail, by
        event = self._database.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
        self._link(voids, event, row)

    def _link(self, seq: int | None, event: int | None, row: Sequence[object]) -> None:
        self._head = head = self._head.after(seq, event, row)
        self._database.execute("INSERT INTO chain VALUES (?, ?, ?, ?)", (head.place, seq, event, head.link))
