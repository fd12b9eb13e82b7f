"""Making a journal, and bringing one of an earlier format up to date."""

import heapq
import re
import sqlite3
import uuid

from inspector.jobs.progress import Progress
from inspector.protocol.status import Job
from inspector.records.journal_chain import EVENT_COLUMNS, VERDICT_COLUMNS, Head
from inspector.records.journal_schema import FORMAT_1, FORMAT_2, VERSION


def bring_up_to_date(database: sqlite3.Connection, version: int) -> None:
    """In one transaction, so that a crash leaves the journal as it was. A new file has `version` 0."""
    if version == VERSION:
        return
    new = f"{FORMAT_1} INSERT INTO line VALUES ('{uuid.uuid4().hex}', '{{}}');"
    with database:
        database.executescript(f"BEGIN; {'' if version else new} {FORMAT_2}")
        chain_rows(database)
        _recover_order_positions(database)


def chain_rows(database: sqlite3.Connection) -> None:
    """An event follows the verdict whose seq it has."""
    voided = {seq for (seq,) in database.execute("SELECT seq FROM verdicts WHERE voided")}

    def voids(kind: str, detail: str) -> int | None:
        card = re.match(r"card (\d+),", detail) if kind == "void" else None
        return int(card[1]) if card and int(card[1]) in voided else None

    verdicts = database.execute(f"SELECT seq, {VERDICT_COLUMNS} FROM verdicts ORDER BY seq")
    events = database.execute(f"SELECT id, {EVENT_COLUMNS} FROM events ORDER BY id")
    head = Head()
    for _, seq, event, row in heapq.merge(
        (((seq, 0), seq, None, row) for seq, *row in verdicts),
        (((row[1], event), voids(*row[2:4]), event, row) for event, *row in events),
    ):
        head = head.after(seq, event, row)
        database.execute("INSERT INTO chain VALUES (?, ?, ?, ?)", (head.place, seq, event, head.link))
    database.execute("UPDATE line SET place = ?", (head.place,))


def _recover_order_positions(database: sqlite3.Connection) -> None:
    """Format 1 forgot where an order stood once a reprint list began. Its last card before then shows it."""
    query = """
        SELECT coalesce(max(json_extract(json, '$.record')), 0) + 1 FROM verdicts
        WHERE scope = :id AND seq <= (
            SELECT min(seq) FROM events WHERE time >= :opened AND kind = 'load_job'
            AND instr(detail, :name || ' continues with the reprint list') = 1)
    """

    def recovered(job: Job) -> Job:
        if job.listing == job.order:
            return job
        names = {"id": job.id, "name": job.name, "opened": job.opened.isoformat()}
        return job.model_copy(update={"order_position": database.execute(query, names).fetchone()[0]})

    for (text,) in database.execute("SELECT json FROM jobs").fetchall():
        job = recovered(Job.model_validate_json(text))
        database.execute("UPDATE jobs SET json = ? WHERE id = ?", (job.model_dump_json(), job.id))
    progress = Progress.model_validate_json(database.execute("SELECT progress FROM line").fetchone()[0])
    if progress.job:
        progress = progress.but(job=recovered(progress.job))
        database.execute("UPDATE line SET progress = ?", (progress.model_dump_json(),))
