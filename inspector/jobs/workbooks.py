"""The cells of an xlsx workbook as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from inspector.errors import InputError
from inspector.jobs.numbers import EXACT_DIGITS

MAX_UNPACKED_BYTES = 1_000_000_000

# A result of the type "str" is a text, which may be empty.
_UNCALCULATED = re.compile(rb'</f></c>|<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)')


def visible_sheets(data: bytes, name: str) -> list[Iterator[list[str]]]:
    import openpyxl  # a quarter of a second that CSV users need not wait

    refusal = f"{name}: not a readable xlsx workbook; save it again as xlsx or CSV"

    def texts(rows: Iterable[Iterable[Any]]) -> Iterator[list[str]]:
        try:
            yield from ([_cell_text(cell) for cell in cells] for cells in rows)
        except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
            raise InputError(refusal) from error

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name}: a workbook may unpack to at most {MAX_UNPACKED_BYTES // 10**6} MB")
        # A program may write formulas without their results, which would look like empty cells.
        starts = (archive.open(part).read(10**6) for part in archive.namelist() if "worksheets/" in part)
        calculated = not any(map(_UNCALCULATED.search, starts))
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=calculated)
    except InputError:
        raise
    except Exception as error:
        raise InputError(refusal) from error
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()  # some programs state a smaller range than they wrote
    return [texts(sheet.iter_rows()) for sheet in visible]


def _cell_text(cell: Any) -> str:
    """A numeric cell too long to be exact is written with an exponent, which no list accepts."""
    value = cell.value
    if isinstance(value, int | float):
        if abs(value) >= 10**EXACT_DIGITS:
            return f"{value:.5E}"
        if value == int(value):
            padded = re.fullmatch(r'[0\\" -]+', cell.number_format)  # 0000 0000 shows leading zeros
            return str(int(value)).zfill(cell.number_format.count("0") if padded else 0)
    return "" if value is None else str(value)
