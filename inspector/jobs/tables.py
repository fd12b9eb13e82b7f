"""Rows of text from a CSV, TSV, plain or xlsx file."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer

from inspector.errors import InputError

MAX_LIST_BYTES = 256_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 2_000_000
HEAD_ROWS = 200  # the separator, the header and the columns are found within these
EXACT_DIGITS = 15  # a spreadsheet's numeric cell keeps no more

Row = tuple[int, list[str]]  # its place in the file, from 1, and its cells

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
_SEPARATORS = "\t;,|"
_NAME_THEN_SPACE = re.compile(r"(?im)(^file(?:name)?|\.(?:png|jpe?g|bmp|tiff?|pgm)) +(?=\w)")


def read_bytes(path: Path | str) -> bytes:
    """A list's content, or enough of it for `sheets` to refuse it."""
    try:
        _check_size(Path(path).stat().st_size, str(path))
        with Path(path).open("rb") as file:
            return file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def sheets(data: bytes, name: str) -> list[Iterator[Row]]:
    """The rows that hold anything, for each visible sheet. A text file is one sheet."""
    _check_size(len(data), name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: an old .xls or a workbook with a password; save it as plain xlsx or CSV")
    tables = _workbook(data, name) if data.startswith(b"PK\x03\x04") else [_text_rows(data, name)]
    return [_filled(table, name) for table in tables]


def column_name(cell: str) -> str:
    """A heading without its letter case, spaces, punctuation and bracketed remarks."""
    return re.sub(r"\(.*\)|[\W_]", "", cell[:100]).casefold()


def _check_size(size: int, name: str) -> None:
    if size > MAX_LIST_BYTES:
        raise InputError(f"{name}: a list may have at most {MAX_LIST_BYTES // 10**6} MB")


def _filled(table: Iterable[list[str]], name: str) -> Iterator[Row]:
    for row, cells in enumerate(table, 1):
        if row > MAX_ROWS:
            raise InputError(f"{name}: a list may have at most {MAX_ROWS:,} rows; split it")
        if "".join(cells).strip():
            yield row, cells


def _text_rows(data: bytes, name: str) -> Iterator[list[str]]:
    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError(f"{name}: not a list; save it as CSV (UTF-8) or xlsx")
    text = str(match).rstrip("\x1a")
    separator = _separator(text[:100_000])
    if separator is None:
        text, separator = _NAME_THEN_SPACE.sub("\\1\t", text), "\t"
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    del text, match
    # Strict, or a quote left open would swallow the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: check the quotation marks ({error})") from error


def _separator(start: str) -> str | None:
    """The one that splits most rows alike. csv.Sniffer is misled by titles and by lists of one column."""

    def agreement(separator: str) -> int:
        rows = islice(csv.reader(io.StringIO(start, newline=""), delimiter=separator), HEAD_ROWS)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else None


def _workbook(data: bytes, name: str) -> list[Iterator[list[str]]]:
    import openpyxl  # a quarter of a second that CSV users need not wait

    refusal = f"{name}: not a readable xlsx workbook; save it again as xlsx or CSV"

    def texts(rows: Iterable[tuple[object, ...]]) -> Iterator[list[str]]:
        try:
            yield from ([_cell_text(value) for value in values] for values in rows)
        except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
            raise InputError(refusal) from error

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise InputError(f"{name}: a workbook may unpack to at most {MAX_UNPACKED_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except InputError:
        raise
    except Exception as error:
        raise InputError(refusal) from error
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()  # some programs state a smaller range than they wrote
    return [texts(sheet.iter_rows(values_only=True)) for sheet in visible]


def _cell_text(value: object) -> str:
    """A numeric cell too long to be exact is written with an exponent, which no list accepts."""
    if isinstance(value, int | float):
        if abs(value) >= 10**EXACT_DIGITS:
            return f"{value:.5E}"
        if value == int(value):
            return str(int(value))
    return "" if value is None else str(value)
