"""Writing the journal. Outside a `transaction`, each method's change is on the disk before it returns."""

import sqlite3
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from inspector.jobs.progress import Progress, Triggered
from inspector.protocol.status import Job
from inspector.protocol.verdict import Verdict, now
from inspector.records.journal_reader import JournalReader
from inspector.records.journal_schema import SCHEMA, is_blank

# A checkpoint inside a commit delays that verdict, so SQLite's own is only for a station that never rests.
_SETTINGS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 4000"
_TIDY_ROWS = 200


class Journal(JournalReader):
    """The station's own connection, the only one that writes. It raises sqlite3.Error if it cannot."""

    _in_transaction = False
    _tidied_at = 0  # the count of changed rows

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, timeout=1)
        blank = is_blank(database, self.path)
        database.executescript(_SETTINGS)
        if blank:
            database.executescript(
                f"BEGIN; {SCHEMA} INSERT INTO line VALUES ('{uuid.uuid4().hex}', '{{}}'); COMMIT"
            )
        return database

    def identity(self) -> str:
        return str(self._column("SELECT id FROM line")[0])

    def triggers(self) -> list[Triggered]:
        """Those unanswered, after the last one answered."""
        texts = self._column("SELECT json FROM triggers ORDER BY seq")
        return [Triggered.model_validate_json(text) for text in texts]

    def start(self, source: str, detail: str) -> Progress:
        """Log a start, and resume this source where it was left, even if others were played since."""
        progress = self.progress()
        left = progress.source, progress.cursor, progress.frames
        self._database.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", left)
        found = self._database.execute("SELECT cursor, frames FROM sources WHERE name = ?", (source,))
        cursor, frames = found.fetchone() or (None, 0)
        progress = progress.but(source=source, cursor=cursor, frames=frames)
        self.add_event(progress, "start", detail)
        return progress

    def add_trigger(self, trigger: Triggered, answered: int) -> None:
        with self._database as database:
            database.execute("DELETE FROM triggers WHERE seq <= ?", (answered,))
            database.execute("INSERT INTO triggers VALUES (?, ?)", (trigger.seq, trigger.model_dump_json()))

    def add_verdict(self, verdict: Verdict, progress: Progress, stops: bool = False) -> str:
        """Returns the verdict's JSON. `stops` says that this card is the one that raised the stop."""
        text = verdict.model_dump_json()
        with self.transaction(lambda: progress) as database:
            database.execute(
                "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, 0, ?)",
                (verdict.seq, progress.scope, verdict.reason, verdict.expected, verdict.read, text),
            )
            if stops and progress.stop:
                self._log(progress, "stop", progress.stop.message)
        return text

    def replace_verdict(self, verdict: Verdict, progress: Progress, stops: bool = False) -> str:
        """Take back the last verdict, which nobody has been told, and write this one in its place."""
        self._database.execute("DELETE FROM verdicts WHERE seq = ?", (verdict.seq,))
        return self.add_verdict(verdict, progress, stops)

    def add_event(
        self,
        progress: Progress,
        kind: str,
        detail: str,
        by: str | None = None,
        job: Job | None = None,
        voids: int | None = None,
    ) -> None:
        """Log a change, with the job that it alters and the seq of the pass that it voids, if any."""
        with self.transaction(lambda: progress) as database:
            self._log(progress, kind, detail, by)
            if job:
                row = job.id, job.order.hash if job.order else None, job.model_dump_json()
                database.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", row)
            if voids:
                database.execute("UPDATE verdicts SET voided = 1 WHERE seq = ?", (voids,))

    def tidy(self) -> None:
        """Call when no card is waiting. Now and then, it folds the log into the database."""
        if self._database.total_changes - self._tidied_at >= _TIDY_ROWS:
            self._tidied_at = self._database.total_changes
            self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    @contextmanager
    def transaction(self, progress: Callable[[], Progress]) -> Iterator[sqlite3.Connection]:
        """Commit what is written inside, with the progress at its end. Only the outermost one commits."""
        if self._in_transaction:
            yield self._database
            return
        self._in_transaction = True
        try:
            with self._database as database:
                yield database
                database.execute("UPDATE line SET progress = ?", (progress().model_dump_json(),))
        finally:
            self._in_transaction = False

    def _log(self, progress: Progress, kind: str, detail: str, by: str | None = None) -> None:
        row = now().isoformat(), progress.seq, kind, detail, by
        self._database.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", row)
