"""A backup is a small data folder: the journal, the products, and the copies of lists and models."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from inspector.errors import InputError
from inspector.jobs.progress import Progress
from inspector.records import products
from inspector.records.files import open_atomically
from inspector.records.journal_file import check_pages, log_files, set_aside
from inspector.records.journal_reader import JournalReader
from inspector.records.journal_schema import FILE

_FOLDERS = "jobs", *products.FOLDERS, "models"  # models last, so that all that a product names is there
_OUTDATED = "reprint-*.txt"  # closing the job writes its list again


def back_up(data: Path, out: Path) -> Progress:
    """Beside a running line, or without one. The folder `out` appears only when it is complete."""
    if out.exists():
        raise InputError(f"{out} exists; give the name of a new folder")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as temporary:
        partial = Path(temporary, "backup")
        partial.mkdir(mode=0o700)
        progress = _copy_journal(data, partial / FILE)
        _copy_files(data, partial)  # afterwards, so that all that the journal names is there
        partial.rename(out)
    return progress


def restore(backup: Path, data: Path) -> tuple[Progress, Path | None]:
    """Into a data folder that no line is using. Also returns where the journal that was there is kept."""
    with tempfile.TemporaryDirectory(dir=data, prefix=".") as temporary:
        progress = _copy_journal(backup, Path(temporary, FILE))
        _copy_files(backup, data)
        old = data / FILE, *log_files(data / FILE)
        kept = set_aside(*old) if any(map(Path.exists, old)) else None
        Path(temporary, FILE).rename(data / FILE)
    return progress, kept


def _copy_journal(data: Path, target: Path) -> Progress:
    """The copy is marked, so that no line runs on it unawares, on whatever machine."""
    with JournalReader(data) as journal, closing(sqlite3.connect(target)) as copy:
        with journal.snapshot() as database:
            progress = journal.progress()
            database.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE").fetchall()
        check_pages(copy)
        with copy:
            copy.execute("UPDATE line SET progress = ?", (progress.but(backup=True).model_dump_json(),))
    return progress


def _copy_files(source: Path, target: Path) -> None:
    for file in _files(source):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        # An operator may remove a scan meanwhile.
        with suppress(FileNotFoundError), file.open("rb") as content, open_atomically(copy) as written:
            shutil.copyfileobj(content, written)


def _files(data: Path) -> Iterator[Path]:
    for folder in _FOLDERS:
        for file in (data / folder).rglob("[!.]*"):
            if file.is_file() and not file.match(_OUTDATED):
                yield file
