"""The journal's tables."""

import sqlite3
from pathlib import Path

from inspector.errors import InputError

FILE = "journal.sqlite"
VERSION = 1
APPLICATION_ID = 0x49434349  # "ICCI"
TAIL = 4  # numbers are indexed by this many last characters, which serves whole numbers and their ends

# A query must repeat these word for word to use their indexes.
HELD = "reason = 'ok' AND NOT voided"
LOST = "(reason != 'ok' OR voided)"
MISREAD = "read IS NOT expected"

SCHEMA = f"""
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
PRAGMA user_version = {VERSION};
"""


def is_blank(database: sqlite3.Connection, path: Path) -> bool:
    """True for a new file, false for a journal; anything else is refused."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise InputError(f"{path} is not an inspector's journal")
    if version > VERSION:
        raise InputError(f"{path} has format {version}, and this inspector reads {VERSION}; upgrade it")
    return not tables
