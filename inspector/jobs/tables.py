"""Rows of text from a CSV, TSV, plain or xlsx file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InputError
from inspector.jobs.workbooks import visible_sheets
from inspector.secrecy.sealing import unsealed

MAX_LIST_BYTES = 256_000_000
MAX_ROWS = 2_500_000
MAX_ROW_BYTES = 100_000
HEAD_ROWS = 200  # the separator, the header and the columns are found within these

Row = tuple[int, list[str]]  # its place in the file, from 1, and its cells

IMAGE = re.compile(r"\.(png|jpe?g|bmp|tiff?|pgm)\W*$", re.IGNORECASE)

# A list is nearly all digits, and its few letters are too little to tell more code pages apart.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_ACCENTED_WORD = re.compile(
    rb"[a-z][\x80-\xff]|[\x80-\xff][a-z]"
)  # the öß of "größe" is also a GBK character
_SEPARATORS = "\t;,|"
_SPACE_AFTER_QUOTE = re.compile(r'" +(?=[\t;,|\r\n]|$)')
_SPACE_AFTER_NAME = re.compile(r"(?im)(^file(?:name)?|\.(?:png|jpe?g|bmp|tiff?|pgm)) +(?=\w)")


class Sheet(NamedTuple):
    rows: Iterator[Row]
    notes: tuple[str, ...] = ()  # what a person should know of how it was read


def read_bytes(path: Path | str) -> bytes:
    """A list's content, or enough of it for `sheets` to refuse it."""
    try:
        _check_size(Path(path).stat().st_size, str(path))
        with Path(path).open("rb") as file:
            return unsealed(file.read(MAX_LIST_BYTES + 1), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def sheets(data: bytes, name: str) -> list[Iterator[Row]]:
    """The rows that hold anything, for each visible sheet. A text file is one sheet."""
    if (text := text_of(data, name)) is not None:
        return [delimited(text, name)]
    return [numbered(table, name) for table in visible_sheets(data, name)]


def text_of(data: bytes, name: str) -> str | None:
    """None for a workbook."""
    _check_size(len(data), name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: an old .xls or a workbook with a password; save it as plain xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        return None
    _check_rows(data.count(b"\n"), name)
    if len(data[:MAX_ROW_BYTES].splitlines()) == 1 and len(data) > MAX_ROW_BYTES:
        raise InputError(
            f"{name}: its first row is over {MAX_ROW_BYTES:,} bytes long; write one number in each row"
        )
    import chardet  # slow to load, and most commands read no list

    allowed = _ENCODINGS if _ACCENTED_WORD.search(data, 0, MAX_ROW_BYTES) else [*_ENCODINGS, "gb18030"]
    if not (
        encoding := chardet.detect(data, max_bytes=MAX_LIST_BYTES, include_encodings=allowed)["encoding"]
    ):
        raise InputError(f"{name}: not a list; save it as CSV (UTF-8) or xlsx")
    return data.decode(encoding, "replace").rstrip("\x1a")


def lines_of(text: str) -> Iterator[str]:
    """With their ends, of any kind. A StringIO would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def column_name(cell: str) -> str:
    """A heading without its letter case, spaces, punctuation and bracketed remarks."""
    return re.sub(r"\(.*\)|[\W_]", "", cell[:100]).casefold()


def _check_size(size: int, name: str) -> None:
    if size > MAX_LIST_BYTES:
        raise InputError(f"{name}: a list may have at most {MAX_LIST_BYTES // 10**6} MB")


def _check_rows(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{name}: a list may have at most {MAX_ROWS:,} rows; split it")


def numbered(table: Iterable[list[str]], name: str) -> Iterator[Row]:
    """The rows that hold anything."""
    for row, cells in enumerate(table, 1):
        _check_rows(row, name)
        if "".join(cells).strip():
            yield row, cells


def delimited(text: str, name: str) -> Iterator[Row]:
    return numbered(_text_rows(_SPACE_AFTER_QUOTE.sub('"', text), name), name)


def _text_rows(text: str, name: str) -> Iterator[list[str]]:
    separator = _separator(text[:MAX_ROW_BYTES])
    if separator is None and _SPACE_AFTER_NAME.search(text, 0, MAX_ROW_BYTES):
        text = _SPACE_AFTER_NAME.sub("\\1\t", text)
    lines = lines_of(text)
    del text
    # Strict, or a quote left open would swallow the rows below it.
    reader = csv.reader(lines, delimiter=separator or "\t", skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: check the quotation marks ({error})") from error


def _separator(start: str) -> str | None:
    """The one that splits most rows alike. csv.Sniffer is misled by titles and by lists of one column."""

    def agreement(separator: str) -> tuple[int, int]:
        """A title and the file names may share a semicolon, but then the header breaks their run."""
        rows = islice(csv.reader(io.StringIO(start, newline=""), delimiter=separator), HEAD_ROWS)
        widths = [len(cells) for cells in rows if cells]
        alike = Counter(width for width in widths if width > 1)
        runs = (len(list(run)) for width, run in groupby(widths) if width > 1)
        return max(alike.values(), default=0), max(runs, default=0)

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best)[0] else None
