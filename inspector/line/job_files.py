"""Work that grows with a job. It runs in a process of its own, where it cannot hold up a verdict."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from string import digits
from typing import TYPE_CHECKING, NamedTuple, Self

from inspector.errors import InputError
from inspector.jobs.lists import NumberList
from inspector.jobs.loading import job_records, notes_on
from inspector.jobs.lookup import files_table, table_file, table_name, values_table
from inspector.jobs.secret_keys import with_aliases
from inspector.jobs.store import StoredList, as_text, describe, list_file
from inspector.line.config import LineConfig
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.requests import Counter, LoadJob
from inspector.protocol.status import CLEAR_KEY, Job, Listing, Overlap, Reconciliation
from inspector.records.files import write_atomically
from inspector.records.journal_lists import admit
from inspector.records.journal_reader import JournalReader
from inspector.records.recording import FOLDER, Recording
from inspector.secrecy.aliases import is_alias
from inspector.secrecy.sealing import sealed
from inspector.system import system
from inspector.vision.model import Field
from inspector.vision.secrecy import Secrecy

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
    secrecy: Secrecy | None = None  # the model's

    @classmethod
    def of(cls, config: LineConfig, inspector: "Inspector | None") -> Self:
        if inspector is None:
            return cls(by_file=config.cards_are_files)
        return cls(inspector.model.fields, config.cards_are_files, inspector.model.secrecy)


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
    stored = with_aliases(listed, use.secrecy)
    listing = _store(stored, *describe(stored.numbers), data if keep else None, use.by_file)
    return PreparedList(listing, None, [], notes_on(listed))


def prepare_job(
    request: LoadJob, data: Path, kept: Listing | None = None, use: ListUse = KEYS_ALONE
) -> PreparedList:
    """Check a request's list against the journal, and keep a copy unless one is `kept` already."""
    source = request.counter or Path(request.file or "")
    if kept:
        listed = NumberList("", list(copy := StoredList(data, kept)), files=None, rows=[])
    elif request.reprint:
        listed = _reprints(source, use.fields[:1], request.columns)
    else:
        listed = job_records(source, use.fields, request.columns)
    if listed.columns and not is_alias(listed.numbers[0]):
        listed.require_lengths(use.fields[:1])
    stored = with_aliases(listed, use.secrecy)
    listing, keys = describe(stored.numbers)
    in_clear = map(copy.clear_key, stored.numbers) if kept else listed.numbers
    with JournalReader(data) as journal:
        job, overlaps = admit(journal, request, stored.numbers, in_clear, listing)

    lent: dict[str, object] = {}
    wanted = [field.name for field in use.fields[1:]] + [CLEAR_KEY] * is_alias(listing.first)
    if request.reprint and job and wanted:
        if job.order and job.order.values and all(name in job.order.fields for name in wanted):
            lent = {"fields": job.order.fields, "values": job.order.values}
            lent |= {"characters": job.order.characters} if job.order.has_aliases else {}
            stored = replace(stored, others={})
        else:
            stored = with_aliases(_whole_records(source, request, job, use), use.secrecy)
    listing = kept or _store(stored, listing, keys, None if request.check_only else data, use.by_file)
    return PreparedList(listing.model_copy(update=lent), job.id if job else None, overlaps, notes_on(listed))


def _whole_records(source: Path | Counter, request: LoadJob, job: Job, use: ListUse) -> NumberList:
    """For a job whose records came with its triggers, were loaded for another model, or were destroyed."""
    try:
        listed = job_records(source, use.fields, request.columns)
        if listed.columns:
            listed.require_lengths(use.fields)
    except InputError as error:
        if not job.for_good:
            raise
        why = f"the job {job.name} was closed for good, so a reprint list must hold whole records"
        raise InputError(f"{why}: {error}") from error
    return listed


def _reprints(source: Path | Counter, key: tuple[Field, ...], columns: JobColumns | None) -> NumberList:
    """A reprint list is laid out as the customer's files are, or holds bare keys, as the station's do."""
    with suppress(InputError):
        if all(map(is_alias, (listed := job_records(source)).numbers)):
            return listed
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
    names = {kind: table_name(table, kind == "values") for kind, table in tables.items()}
    if data:
        _write(list_file(data, listing), keys)
        for kind, table in tables.items():
            _write(table_file(data, names[kind]), sealed(table) if kind == "values" else table)
    lengths = {name: len(values[0]) for name, values in listed.others.items()}
    if keys_in_clear := listed.others.get(CLEAR_KEY):  # of a few cards, the digits in use would tell much
        letters = set(describe(keys_in_clear)[0].characters) - set(digits)
        names["characters"] = "".join(sorted(letters))
    return listing.model_copy(update={"fields": lengths, **names})


def reprint_file(data: Path, job_id: int) -> Path:
    return data / "jobs" / f"reprint-{job_id}.txt"


def settle_job(data: Path, job_id: int) -> Reconciliation:
    """Reconcile a job, and write its reprint list."""
    with JournalReader(data) as journal:
        account, reprint = journal.reconcile(job_id)
    if account.job.for_good:
        Recording(data / FOLDER).destroy_originals(job_id)
    path = reprint_file(data, job_id)
    if not reprint:
        path.unlink(missing_ok=True)  # an earlier one is out of date
        return account
    if (order := account.job.order) and order.has_aliases:  # a printer knows none, so it is told the rows
        records = {alias: record for record, alias in enumerate(StoredList(data, order), 1)}
        reprint = ["number,record", *(f"{alias},{records[alias]}" for alias in reprint)]
    _write(path, as_text(reprint))
    return account.model_copy(update={"reprint_file": str(path)})


def _write(path: Path, text: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, text)
    system.sync_folder(path.parent)
