"""The journal as files: the database, and the write-ahead log that SQLite keeps beside it."""

import os
import sqlite3
from contextlib import closing, suppress
from functools import cache
from itertools import count
from pathlib import Path
from urllib.parse import quote

from inspector.records.journal_witness import FileState


@cache  # it is asked for at each commit
def log_files(path: Path) -> tuple[Path, Path]:
    return path.with_name(f"{path.name}-wal"), path.with_name(f"{path.name}-shm")


def read_only(path: Path, how: str = "mode=ro") -> sqlite3.Connection:
    """With `Path.as_uri`, SQLite would take the server of a Windows share for a host, and refuse it."""
    return sqlite3.connect(f"file:{quote(os.fsencode(path.absolute()), safe='')}?{how}", uri=True)


def file_state(database: sqlite3.Connection) -> FileState:
    layout, journal, _, *place = database.execute("SELECT * FROM pragma_schema_version, line").fetchone()
    return FileState(journal=journal, layout=layout, place=place[0] if place else 0)  # format 1 has none


def check_pages(database: sqlite3.Connection) -> None:
    """Raise sqlite3.DatabaseError for damage, which SQLite otherwise meets only when it needs that page."""
    if (damage := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(f"it fails SQLite's check: {' '.join(damage.split())}")


def signature(path: Path) -> tuple[int, ...] | None:
    """Changes when the database is written to, or when it or its log is deleted or replaced."""
    with suppress(OSError):
        found = path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns, log_files(path)[0].stat().st_ino
    return None


def remove_foreign_log(path: Path, known: FileState | None) -> None:
    """SQLite lays any log that it finds over the database, and cannot write if the log is another user's."""
    wal, shm = log_files(path)
    if wal.exists() and wal.stat().st_size:
        if not _was_replaced(path, known):
            return
        set_aside(wal)
    elif all(os.access(each, os.W_OK) for each in (wal, shm) if each.exists()):
        return
    wal.unlink(missing_ok=True)
    shm.unlink(missing_ok=True)


def set_aside(*paths: Path) -> Path:
    """Move files of a data folder into a new folder within it, which is returned."""
    folder = next(each for n in count(1) if not (each := paths[0].with_name(f"replaced-{n}")).exists())
    folder.mkdir()
    for path in filter(Path.exists, paths):
        path.rename(folder / path.name)
    return folder


def _was_replaced(path: Path, known: FileState | None) -> bool:
    if not (path.exists() and path.stat().st_size):
        return True
    # A crash within a checkpoint leaves a file that is unreadable without its log.
    with suppress(sqlite3.Error), closing(read_only(path, "immutable=1")) as database:
        found = file_state(database)
        return known is not None and (
            (found.journal, found.layout) != (known.journal, known.layout) or found.place < known.place
        )
    return False
