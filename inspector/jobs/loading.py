"""From a job file or a counter to a checked list."""

from collections.abc import Sequence
from pathlib import Path

from inspector.errors import InputError
from inspector.jobs.check_digits import failing
from inspector.jobs.counters import counted
from inspector.jobs.lists import NumberList, read_list
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.requests import Counter
from inspector.protocol.status import CLEAR_KEY, Listing
from inspector.vision.model import Field

_ROWS_NAMED = 10


def job_records(
    source: Path | Counter, fields: Sequence[Field] = (), columns: JobColumns | None = None
) -> NumberList:
    """At least one record, with the model's `fields` if it is a file, and no key twice."""
    if isinstance(source, Counter):
        return NumberList("the counter", counted(**source.model_dump()), files=None, rows=[])
    listed = read_list(source, fields, columns)
    _refuse_repeats(listed)
    if len(fields) > 1:
        listed.require_lengths(fields)
    for name, _, alphabet in fields[1:]:
        for row, value in zip(listed.rows, listed.others[name], strict=True):
            if value.strip(alphabet):
                raise InputError(f"{source}, row {row}, column {name}: the model knows only {alphabet}")
    return listed


def notes_on(listed: NumberList) -> tuple[str, ...]:
    """What whoever loads a file should see: the column of each field, and what looks wrong in it."""
    notes = [f"The {name} comes from column {column}." for name, column in listed.columns.items()]
    notes += listed.notes
    if listed.rows and (found := failing(listed.numbers)):
        check, strays = found
        rows = ", ".join(str(listed.rows[index]) for index in strays[:_ROWS_NAMED])
        more = f" and {len(strays) - _ROWS_NAMED:,} more" * (len(strays) > _ROWS_NAMED)
        notes.append(
            f"Every {listed.key} satisfies the {check} check except in row{'s' * (len(strays) > 1)} "
            f"{rows}{more}. Look there for a typing error."
        )
    return tuple(notes)


def check_fit(listing: Listing, name: str, fields: Sequence[Field]) -> None:
    """Refuse a list that a model of these fields could never pass."""
    key, *others = fields
    if (length := listing.fields.get(CLEAR_KEY, listing.length)) != key.length:
        raise InputError(
            f"{name} has numbers of {length} characters, and the model reads {key.length}. "
            "Check that both are of one product, and a counter's check digits and suffix"
        )
    if unknown := sorted(set(listing.characters) - set(key.alphabet)):
        raise InputError(
            f"{name} has {', '.join(unknown)} in its numbers, and the model knows only {key.alphabet}"
        )
    for field in others:
        if listing.fields.get(field.name) != field.length:
            raise InputError(
                f"{name} has no {field.name} of {field.length} characters, which the model reads. "
                "With that model in use and no job open, load a list that has the column"
            )


def _refuse_repeats(listed: NumberList) -> None:
    if len(set(listed.numbers)) < len(listed.numbers):
        first_rows: dict[str, int] = {}
        for number, row in zip(listed.numbers, listed.rows, strict=True):
            if (first := first_rows.setdefault(number, row)) != row:
                raise InputError(
                    f"{listed.name}, row {row}: the number repeats row {first}; a number passes only once"
                )
