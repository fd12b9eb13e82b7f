"""The one reader of label lists and job files."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InputError
from inspector.jobs.columns import Columns, cell, find_columns
from inspector.jobs.numbers import bare, clean_number, stray_word, wrong_length, zeroed
from inspector.jobs.tables import HEAD_ROWS, Row, read_bytes, sheets

__all__ = ["NumberList", "clean_number", "parse_list", "read_list"]


@dataclass(frozen=True)
class NumberList:
    """At least one number, all of one length, in the file's order. They may repeat."""

    name: str
    numbers: list[str]  # upper case, without separators
    files: list[str] | None  # as written, with forward slashes; None without such a column
    rows: list[int]  # each number's row in the file, from 1

    def require_length(self, length: int) -> None:
        """Refuse numbers that a model of this length cannot read, as when all have lost a leading zero."""
        self._refuse(wrong_length(self.numbers[:1], length))

    def _refuse(self, fault: tuple[int, str] | None) -> None:
        if fault:
            index, complaint = fault
            raise InputError(f"{self.name}, row {self.rows[index]}: {complaint}")


def read_list(path: Path | str) -> NumberList:
    """Read a CSV, TSV, plain or xlsx list. InputError names the row at fault and the cure."""
    return parse_list(read_bytes(path), str(path))


def parse_list(data: bytes, name: str) -> NumberList:
    """As `read_list`, from a file's content. `name` is for messages."""
    found = [table for sheet in sheets(data, name) if (table := _find_table(sheet, name))]
    if headed := {table.length for table in found if table.columns.heading}:
        # A sheet of notes may hold an order's number, but hardly one as long as the cards'.
        found = [table for table in found if table.length in headed]
    if not found:
        raise InputError(f'{name}: no numbers found; write one in each row, under the heading "number"')
    if len(found) > 1:
        raise InputError(f"{name}: several sheets hold numbers; keep one, and hide or delete the others")
    listed = _collect(found[0].columns, found[0].body, name)
    listed._refuse(wrong_length(listed.numbers) or stray_word(listed.numbers) or zeroed(listed.numbers))
    if title := found[0].columns.title:
        raise InputError(
            f"{name}, row {listed.rows[0]}: {title[:100]!r} looks like a title, but stands beside a number; "
            'delete the row, or head the column "number" just above the first record'
        )
    return listed


class _Table(NamedTuple):
    columns: Columns
    body: Iterator[Row]
    length: int  # of its first number


def _find_table(sheet: Iterator[Row], name: str) -> _Table | None:
    rows = (row for row in sheet if not row[1][0].startswith("# "))
    head = list(islice(rows, HEAD_ROWS))
    columns = find_columns(head, name)
    if columns is None or columns.start == len(head):
        return None
    _, first = head[columns.start]
    return _Table(columns, chain(head[columns.start :], rows), len(bare(cell(first, columns.number))))


def _collect(columns: Columns, body: Iterator[Row], name: str) -> NumberList:
    numbers, files, rows = [], [], []
    for row, cells in body:
        text = cell(cells, columns.number)
        if text == columns.heading:  # lists joined end to end repeat their header
            continue
        try:
            if len(cells) > columns.width == columns.number + 1 and cells[columns.width].strip().isdigit():
                raise InputError(
                    "the digits go on past the last column; write one number, with no commas in it"
                )
            numbers.append(clean_number(text))
        except InputError as error:
            raise InputError(f"{name}, row {row}: {error}") from None
        rows.append(row)
        if columns.file is not None:
            files.append(file_name(cell(cells, columns.file)))
    if not numbers:
        raise InputError(f"{name}: no numbers under the heading")
    return NumberList(name, numbers, files if any(files) else None, rows)


def file_name(text: str) -> str:
    """A path from a list's cell, without quotes and with forward slashes."""
    return text.strip().removeprefix('="').strip("\"'").replace("\\", "/")
