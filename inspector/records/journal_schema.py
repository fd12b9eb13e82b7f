"""The journal's tables."""

import sqlite3
from pathlib import Path

from inspector.errors import InputError

FILE = "journal.sqlite"
VERSION = 2
APPLICATION_ID = 0x49434349  # "ICCI"
TAIL = 4  # numbers are indexed by this many last characters, which serves whole numbers and their ends

# A query must repeat these word for word to use their indexes.
HELD = "reason = 'ok' AND NOT voided"
LOST = "(reason != 'ok' OR voided)"
MISREAD = "read IS NOT expected"

# A new journal is made as an old one is migrated, so that the two cannot differ.
FORMAT_1 = f"""
CREATE TABLE line (id TEXT NOT NULL, progress TEXT NOT NULL);
CREATE TABLE verdicts (
    seq INTEGER PRIMARY KEY, scope INTEGER NOT NULL, reason TEXT NOT NULL, expected TEXT, read TEXT NOT NULL,
    voided INTEGER NOT NULL DEFAULT 0, json TEXT NOT NULL);
CREATE UNIQUE INDEX passes ON verdicts (scope, expected) WHERE {HELD};
CREATE INDEX losses ON verdicts (scope, expected) WHERE {LOST};
CREATE INDEX rejects ON verdicts (seq) WHERE reason != 'ok';
CREATE INDEX reasons ON verdicts (reason) WHERE reason != 'ok';
CREATE INDEX scopes ON verdicts (scope);
CREATE INDEX expected_tails ON verdicts (substr(expected, -{TAIL}));
CREATE INDEX read_tails ON verdicts (substr(read, -{TAIL})) WHERE {MISREAD};
CREATE TABLE triggers (seq INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE sources (name TEXT PRIMARY KEY, cursor TEXT, frames INTEGER NOT NULL);
CREATE TABLE jobs (id INTEGER PRIMARY KEY, hash TEXT UNIQUE, json TEXT NOT NULL);
CREATE TABLE events (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, seq INTEGER NOT NULL, kind TEXT NOT NULL,
    detail TEXT NOT NULL, by TEXT);
PRAGMA application_id = {APPLICATION_ID};
"""
FORMAT_2 = f"""
CREATE TABLE chain (place INTEGER PRIMARY KEY, seq INTEGER, event INTEGER, link BLOB NOT NULL);
ALTER TABLE line ADD COLUMN place INTEGER NOT NULL DEFAULT 0;
CREATE INDEX numbers ON verdicts (expected, scope) WHERE {HELD};
ALTER TABLE jobs RENAME TO jobs_1;
CREATE TABLE jobs (id INTEGER PRIMARY KEY, hash TEXT, json TEXT NOT NULL);
INSERT INTO jobs SELECT * FROM jobs_1;
DROP TABLE jobs_1;
PRAGMA user_version = 2;
"""


def format_of(database: sqlite3.Connection, path: Path) -> int:
    """A journal's version, or 0 for a new file; anything else is refused."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise InputError(f"{path} is not an inspector's journal")
    if version > VERSION:
        raise InputError(f"{path} has format {version}, and this inspector reads {VERSION}; upgrade it")
    return int(version) if tables else 0
