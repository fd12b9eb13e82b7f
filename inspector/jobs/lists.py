"""The one reader of label lists and job files."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InputError
from inspector.jobs.columns import Columns, cell, find_any_columns, find_columns
from inspector.jobs.numbers import bare, clean_number, clean_value, stray_word, wrong_length, zeroed
from inspector.jobs.tables import HEAD_ROWS, Row, column_name, read_bytes, sheets
from inspector.vision.model import NUMBER, Field

__all__ = ["NumberList", "clean_number", "parse_list", "parse_records", "read_list", "read_records"]


@dataclass(frozen=True)
class NumberList:
    """At least one record, in the file's order. The keys are all of one length, and may repeat."""

    name: str
    numbers: list[str] = field(repr=False)  # the keys, in upper case, without separators
    files: list[str] | None  # as written, with forward slashes; None without such a column
    rows: list[int]  # each record's row in the file, from 1
    key: str = NUMBER  # the name of the key's field
    others: dict[str, list[str]] = field(default_factory=dict, repr=False)  # the other fields' values

    @property
    def fields(self) -> tuple[str, ...]:
        return self.key, *self.others

    def record(self, index: int) -> dict[str, str]:
        """The value of each field, the key first. `index` counts from 0."""
        return {self.key: self.numbers[index]} | {name: each[index] for name, each in self.others.items()}

    def require_lengths(self, fields: Sequence[Field]) -> None:
        """Refuse values that a model of these fields cannot read, as when all have lost a leading zero."""
        self._refuse(wrong_length(self.numbers[:1], fields[0].length))
        for other in fields[1:]:
            self._refuse(wrong_length([self.record(0)[other.name]], other.length), other.name)

    def _refuse(self, fault: tuple[int, str] | None, column: str = "") -> None:
        if fault:
            index, complaint = fault
            raise _refusal(self.name, self.rows[index], complaint, column)


def read_list(path: Path | str, fields: Sequence[str] = ()) -> NumberList:
    """Read a CSV, TSV, plain or xlsx list. InputError names the row at fault and the cure.

    `fields` names the columns to keep, the key first, and each must be sound in every row. With no column of
    the key's name, or with no `fields`, the key is the column that is headed or filled like a card's number.
    """
    return parse_list(read_bytes(path), str(path), fields)


def parse_list(data: bytes, name: str, fields: Sequence[str] = ()) -> NumberList:
    """As `read_list`, from a file's content. `name` is for messages."""
    table = _only_table(data, name, partial(find_columns, fields=fields))
    others = {other: _column_of(other, table.columns, name) for other in fields[1:]}
    listed = _collect(table, name, fields[0] if fields else NUMBER, others, clean_value)
    for other, values in listed.others.items():
        listed._refuse(wrong_length(values) or zeroed(values), other)
    return listed


def read_records(path: Path | str) -> NumberList:
    """Read a list with every named column that could be a field, for teaching to find which are printed.

    The key is the number's column, or else the leftmost column of numbers; `others` go from left to right.
    Only the key is checked: elsewhere a cell that is no value is "". Once the fields are known, read them
    with `read_list`, which checks them all.
    """
    return parse_records(read_bytes(path), str(path))


def parse_records(data: bytes, name: str) -> NumberList:
    """As `read_records`, from a file's content."""
    table = _only_table(data, name, find_any_columns)
    names = [column_name(heading) for heading in table.columns.header]
    key = cell(names, table.columns.number) or NUMBER
    others = {
        other: names.index(other)
        for column, other in enumerate(names)
        if other not in ("", key) and column != table.columns.file
    }
    return _collect(table, name, key, others, _value_or_blank)


class _Table(NamedTuple):
    columns: Columns
    body: Iterator[Row]
    length: int  # of its first number


def _only_table(data: bytes, name: str, find: Callable[[list[Row], str], Columns | None]) -> _Table:
    found = []
    for sheet in sheets(data, name):
        rows = (row for row in sheet if not row[1][0].startswith("# "))
        head = list(islice(rows, HEAD_ROWS))
        if (columns := find(head, name)) and columns.start < len(head):
            length = len(bare(cell(head[columns.start][1], columns.number)))
            found.append(_Table(columns, chain(head[columns.start :], rows), length))
    if headed := {table.length for table in found if table.columns.header}:
        # A sheet of notes may hold an order's number, but hardly one as long as the cards'.
        found = [table for table in found if table.length in headed]
    if not found:
        raise InputError(f'{name}: no numbers found; write one in each row, under the heading "number"')
    if len(found) > 1:
        raise InputError(f"{name}: several sheets hold numbers; keep one, and hide or delete the others")
    return found[0]


def _column_of(wanted: str, columns: Columns, name: str) -> int:
    found = [at for at, heading in enumerate(columns.header) if column_name(heading) == column_name(wanted)]
    if len(found) != 1:
        how_many = "several columns" if found else "no column"
        raise InputError(f'{name} has {how_many} headed "{wanted}", and that field needs one')
    return found[0]


def _collect(
    table: _Table, name: str, key: str, others: dict[str, int], clean: Callable[[str], str]
) -> NumberList:
    columns, width = table.columns, len(table.columns.header)
    heading = columns.header[columns.number] if width else None
    ends_in_field = width - 1 in (columns.number, *others.values())
    values: dict[str, list[str]] = {other: [] for other in others}
    numbers, files, rows = [], [], []
    for row, cells in table.body:
        text, other = cell(cells, columns.number), ""
        if text == heading:  # lists joined end to end repeat their header
            continue
        try:
            if ends_in_field and cell(cells, width).strip().isdigit():
                raise InputError(
                    "the digits go on past the last column; write one number, with no commas in it"
                )
            numbers.append(clean_number(text))
            for other, column in others.items():
                values[other].append(clean(cell(cells, column)))
        except InputError as error:
            raise _refusal(name, row, str(error), other) from None
        rows.append(row)
        if columns.file is not None:
            files.append(file_name(cell(cells, columns.file)))
    if not numbers:
        raise InputError(f"{name}: no numbers under the heading")

    listed = NumberList(name, numbers, files if any(files) else None, rows, key, values)
    listed._refuse(wrong_length(numbers) or stray_word(numbers) or zeroed(numbers))
    if columns.titled:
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
