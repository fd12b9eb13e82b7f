"""The one reader of label lists and job files."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InputError
from inspector.jobs import headings
from inspector.jobs.columns import Column, choose, columns_of, key_candidates
from inspector.jobs.header import file_column, find_header, first_record, has_title_words
from inspector.jobs.layouts import list_sheets
from inspector.jobs.numbers import (
    CURE,
    as_printed,
    clean_number,
    clean_value,
    may_lack_zeros,
    stray_word,
    wrong_length,
    zeroed,
)
from inspector.jobs.tables import HEAD_ROWS, Row, Sheet, cell, column_name, read_bytes
from inspector.protocol.job_columns import JobColumns
from inspector.vision.model import NUMBER, Field

__all__ = ["NumberList", "clean_number", "parse_list", "parse_records", "read_list", "read_records"]

Fields = Sequence[Field | str]  # a name alone says nothing of the length or the alphabet


@dataclass(frozen=True)
class NumberList:
    """At least one record, in the file's order. The keys are all of one length, and may repeat."""

    name: str
    numbers: list[str] = field(repr=False)  # the keys, in upper case, without separators
    files: list[str] | None  # as written, with forward slashes; None without such a column
    rows: list[int]  # each record's row in the file, from 1
    key: str = NUMBER  # the name of the key's field
    others: dict[str, list[str]] = field(default_factory=dict, repr=False)  # the other fields' values
    columns: dict[str, str] = field(default_factory=dict)  # each field's: its heading in quotes, or its place
    notes: tuple[str, ...] = ()  # what a person should know of how it was read

    @property
    def fields(self) -> tuple[str, ...]:
        return self.key, *self.others

    def record(self, index: int) -> dict[str, str]:
        """The value of each field, the key first. `index` counts from 0."""
        return {self.key: self.numbers[index]} | {name: each[index] for name, each in self.others.items()}

    def values(self, name: str) -> list[str]:
        return self.others.get(name, self.numbers)

    def require_lengths(self, fields: Sequence[Field]) -> None:
        """Refuse values that a model of these fields cannot read."""
        for name, length, _ in fields:
            if len((values := self.values(name))[0]) == length:
                continue
            source = self.columns.get(name) or self.columns.get(self.key)
            cure = "Check that the list and the model are of one product, and that this is the right column"
            if may_lack_zeros(values, length):
                cure += f". If so, a spreadsheet may have dropped the leading zeros. {CURE}"
            raise InputError(
                f"{self.name}: column {source} has {len(values[0])} characters, "
                f"and the model reads {length} for the {name}. {cure}"
            )

    def _refuse(self, fault: tuple[int, str] | None, column: str = "") -> None:
        if fault:
            index, complaint = fault
            raise _refusal(self.name, self.rows[index], complaint, column)


def read_list(path: Path | str, fields: Fields = (), columns: JobColumns | None = None) -> NumberList:
    """Read a list of any kind. InputError names the row at fault and the cure.

    `fields` are those to keep, the key first, and each must be sound in every row. With none, there is only
    the key: the first field of `columns`, or else the column that is headed or filled like a card's number.
    """
    return parse_list(read_bytes(path), str(path), fields, columns)


def parse_list(data: bytes, name: str, fields: Fields = (), columns: JobColumns | None = None) -> NumberList:
    """As `read_list`, from a file's content. `name` is for messages."""
    columns = columns or JobColumns()
    wanted = _as_fields(fields or list(columns.fields)[:1])
    declared = _declared(columns, wanted)
    table = _only_table(data, name, wanted, columns)
    listed = _collect(table, name, choose(table.columns, wanted, declared, name), clean_value)
    for other, values in listed.others.items():
        listed._refuse(wrong_length(values) or zeroed(values), other)
    keys, *others = (as_printed(listed.values(each.name), each) for each in wanted)
    notes = [*listed.notes]
    if (added := len(keys[0]) - len(listed.numbers[0])) != 0:
        notes.append(f"The F after each ICCID is {'added' if added > 0 else 'dropped'}, as on the cards.")
    return replace(
        listed, numbers=keys, others=dict(zip(listed.others, others, strict=True)), notes=(*notes,)
    )


def read_records(path: Path | str, columns: JobColumns | None = None) -> NumberList:
    """Read a list with every named column that could be a field, for teaching to find which are printed.

    The key is the likeliest column of numbers; `others` go from left to right. A column that `columns` gives
    to a field has that field's name, and the first of them is the key. Only the key is checked: elsewhere a
    cell that is no value is "". Once the fields are known, read them with `read_list`, which checks them all.
    """
    return parse_records(read_bytes(path), str(path), columns)


def parse_records(data: bytes, name: str, columns: JobColumns | None = None) -> NumberList:
    """As `read_records`, from a file's content."""
    columns = columns or JobColumns()
    wanted = _as_fields(list(columns.fields))
    table = _only_table(data, name, wanted, columns)
    likely = key_candidates(table.columns, wanted[0])
    if likely and table.header and not columns.fields:
        key = likely[0]
        chosen = {column_name(key.heading) or NUMBER: key}
    else:
        chosen = choose(table.columns, wanted, _declared(columns, wanted), name)
    for column in table.columns:
        if column not in chosen.values() and column.place != table.file and column_name(column.heading):
            chosen.setdefault(column_name(column.heading), column)
    return _collect(table, name, chosen, _value_or_blank)


def _as_fields(fields: Fields) -> list[Field]:
    return [Field(each, 0, "") if isinstance(each, str) else each for each in fields or [NUMBER]]


def _declared(columns: JobColumns, fields: Sequence[Field]) -> dict[str, str | int]:
    """By the fields' own names. A field that this model lacks is passed over: a product has many models."""
    given = columns.fields.items()
    declared = {
        one.name: column for one in fields for name, column in given if headings.names(name, one.name)
    }
    if given and not declared:
        raise InputError(
            f"the job's columns are for {', '.join(columns.fields)}, "
            f"and the fields are {', '.join(one.name for one in fields)}"
        )
    return declared


class _Table(NamedTuple):
    header: list[str]  # empty if it has none
    head: list[Row]  # its first rows below the header; with no header, titles may be among them
    sheet: Sheet  # the rest
    columns: list[Column]
    file: int | None

    @property
    def lengths(self) -> set[int]:
        return {column.length for column in self.columns if column.filled}


def _only_table(data: bytes, name: str, fields: Sequence[Field], columns: JobColumns) -> _Table:
    known = [each.name for each in fields] + [one for one in columns.fields.values() if isinstance(one, str)]
    found = []
    for sheet in list_sheets(data, name, fields, columns.widths):
        head = list(islice(sheet.rows, HEAD_ROWS))
        header, start = find_header([cells for _, cells in head], known)
        if rows := [cells for _, cells in head[start:] if cells != header]:
            found.append(
                _Table(header, head[start:], sheet, columns_of(header, rows), file_column(header, rows))
            )
    found = [table for table in found if table.lengths]
    named = [table for table in found if any(headings.is_known(text, known) for text in table.header)]
    # A sheet of notes may hold an order's number, but hardly one as long as the cards'.
    lengths = {max(table.lengths) for table in named}
    found = [table for table in found if not named or table.lengths & lengths]
    if not found:
        raise InputError(f'{name}: no numbers found; write one in each row, under the heading "number"')
    if len(found) > 1:
        raise InputError(f"{name}: several sheets hold numbers; keep one, and hide or delete the others")
    return found[0]


def _collect(
    table: _Table, name: str, chosen: Mapping[str, Column], clean: Callable[[str], str]
) -> NumberList:
    (key, first), *rest = chosen.items()
    head, width, file, at = table.head, len(table.header), table.file, first.place
    if not width:
        head = head[first_record([cells for _, cells in head], at) :]
        file = file_column([], [cells for _, cells in head])
    heading = first.heading if width else None
    ends_in_field = any(column.place == width - 1 for column in chosen.values())
    others: list[tuple[str, int, list[str]]] = [(other, column.place, []) for other, column in rest]
    numbers, files, rows = [], [], []
    body: Iterator[Row] = chain(head, table.sheet.rows)
    for row, cells in body:
        text, other = cell(cells, at), ""
        if text == heading != "":  # lists joined end to end repeat their header
            continue
        try:
            if ends_in_field and cell(cells, width).strip().isdigit():
                raise InputError(
                    "the digits go on past the last column; write one number, with no commas in it"
                )
            numbers.append(clean_number(text))
            for other, place, values in others:  # noqa: B007 (a refusal names `other`)
                values.append(clean(cell(cells, place)))
        except InputError as error:
            raise _refusal(name, row, str(error), other) from None
        rows.append(row)
        if file is not None:
            files.append(file_name(cell(cells, file)))

    listed = NumberList(
        name,
        numbers,
        files if any(files) else None,
        rows,
        key,
        others={other: values for other, _, values in others},
        columns={each: str(column) for each, column in chosen.items()},
        notes=table.sheet.notes,
    )
    listed._refuse(wrong_length(numbers) or stray_word(numbers) or zeroed(numbers))
    if not width and has_title_words([cells for _, cells in head], at):
        cure = 'delete the row, or head the column "number" just above the first record'
        raise _refusal(name, rows[0], f"it looks like a title, but holds a number; {cure}")
    return listed


def _value_or_blank(text: str) -> str:
    with suppress(InputError):
        return clean_value(text)
    return ""


def _refusal(name: str, row: int, complaint: str, column: str = "") -> InputError:
    return InputError(f"{name}, row {row}{f', column {column}' if column else ''}: {complaint}")


def file_name(text: str) -> str:
    """A path from a list's cell, without quotes and with forward slashes."""
    return text.strip().removeprefix('="').strip("\"'").replace("\\", "/")


def fold_name(name: str) -> str:
    """The same for names that differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFC", name.removeprefix("./")).casefold()
