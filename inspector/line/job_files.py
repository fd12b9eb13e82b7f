"""Work that grows with a job. It runs in a process of its own, where it cannot hold up a verdict."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from inspector.errors import InputError
from inspector.jobs.lists import NumberList
from inspector.jobs.loading import job_records, notes_on
from inspector.jobs.lookup import files_table, table_file, table_name, values_table
from inspector.jobs.store import StoredList, as_text, describe, list_file
from inspector.line.config import LineConfig
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.requests import Counter, LoadJob
from inspector.protocol.status import Listing, Overlap, Reconciliation
from inspector.records.files import write_atomically
from inspector.records.journal_lists import admit
from inspector.records.journal_reader import JournalReader
from inspector.vision.model import Field

if TYPE_CHECKING:
    from inspector.api import Inspector


class PreparedList(NamedTuple):
    listing: Listing
    continues: int | None  # the job's id, unless it is a new one
    overlaps: list[Overlap]  # that the request allows
    notes: tuple[str, ...] = ()  # which column went to which field, and what looks wrong


class ListUse(NamedTuple):
    """What a station needs of a list besides its keys."""

    fields: tuple[Field, ...] = ()  # the model's; none before one is taught
    by_file: bool = False  # its cards are files, which a list may name

    @classmethod
    def of(cls, config: LineConfig, inspector: "Inspector | None") -> Self:
        return cls(inspector.model.fields if inspector else (), config.cards_are_files)


KEYS_ALONE = ListUse()


def prepare_list(
    source: Path | Counter,
    data: Path,
    keep: bool,
    use: ListUse = KEYS_ALONE,
    columns: JobColumns | None = None,
) -> PreparedList:
    """Check a list by itself, and `keep` a copy."""
    listed = job_records(source, use.fields, columns)
    listing = _store(listed, *describe(listed.numbers), data if keep else None, use.by_file)
    return PreparedList(listing, None, [], notes_on(listed))


def prepare_job(
    request: LoadJob, data: Path, kept: Listing | None = None, use: ListUse = KEYS_ALONE
) -> PreparedList:
    """Check a request's list against the journal, and keep a copy unless one is `kept` already."""
    source = request.counter or Path(request.file or "")
    if kept:
        listed = NumberList("", list(StoredList(data, kept)), files=None, rows=[])
    elif request.reprint:
        listed = _reprints(source, use.fields[:1], request.columns)
    else:
        listed = job_records(source, use.fields, request.columns)
    if listed.columns:
        listed.require_lengths(use.fields[:1])
    listing, keys = describe(listed.numbers)
    with JournalReader(data) as journal:
        job, overlaps = admit(journal, request, listed.numbers, listing)

    lent = {}
    if request.reprint and len(use.fields) > 1:
        if job and job.order and all(field.name in job.order.fields for field in use.fields[1:]):
            lent = {"fields": job.order.fields, "values": job.order.values}
        else:  # the job's records came with its triggers, or were loaded for another model
            listed = job_records(source, use.fields, request.columns)
    listing = kept or _store(listed, listing, keys, None if request.check_only else data, use.by_file)
    return PreparedList(listing.model_copy(update=lent), job.id if job else None, overlaps, notes_on(listed))


def _reprints(source: Path | Counter, key: tuple[Field, ...], columns: JobColumns | None) -> NumberList:
    """A reprint list is laid out as the customer's files are, or holds bare keys, as the station's do."""
    try:
        listed = job_records(source, key, columns)
        if listed.columns:
            listed.require_lengths(key)
    except InputError:
        if not columns:
            raise
        return job_records(source, key)
    return listed


def _store(listed: NumberList, listing: Listing, keys: bytes, data: Path | None, by_file: bool) -> Listing:
    """The one place where a list is copied to the `data` folder, if one is given."""
    tables = {"values": values_table(listed)} if listed.others else {}
    if by_file and listed.files:
        tables["files"] = files_table(listed)
    names = {kind: table_name(table) for kind, table in tables.items()}
    if data:
        _write(list_file(data, listing), keys)
        for kind, table in tables.items():
            _write(table_file(data, names[kind]), table)
    lengths = {name: len(values[0]) for name, values in listed.others.items()}
    return listing.model_copy(update={"fields": lengths, **names})


def reprint_file(data: Path, job_id: int) -> Path:
    return data / "jobs" / f"reprint-{job_id}.txt"


def settle_job(data: Path, job_id: int) -> Reconciliation:
    """Reconcile a job, and write its reprint list."""
    with JournalReader(data) as journal:
        account, reprint = journal.reconcile(job_id)
    path = reprint_file(data, job_id)
    if not reprint:
        path.unlink(missing_ok=True)  # an earlier one is out of date
        return account
    _write(path, as_text(reprint))
    return account.model_copy(update={"reprint_file": str(path)})


def _write(path: Path, text: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, text)
