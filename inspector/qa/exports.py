"""Verdicts and lists as JSON lines, CSV or xlsx. In a spreadsheet, text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from inspector.errors import InputError
from inspector.jobs.store import StoredList
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict
from inspector.records.recording import MANIFEST, MARKER
from inspector.records.scans import LIST_NAMES

HTML_SUFFIXES = (".html", ".htm")
TABLE_SUFFIXES = (".csv", ".xlsx")
VERDICT_SUFFIXES = (".jsonl", ".json", *TABLE_SUFFIXES)
_LAST_COLUMNS = ("field", "fields", "offset_mm", "angle_deg")  # so that the others keep their places
VERDICT_COLUMNS = [name for name in Verdict.model_fields if name not in ("version", *_LAST_COLUMNS)]
VERDICT_COLUMNS += _LAST_COLUMNS
SHEET_ROWS = 1_048_576  # all that a sheet can hold; more go on to the next

# Also after a semicolon, at which a spreadsheet may split a comma-separated file.
_FORMULA_START = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@])""")
_WIDTHS = {
    "expected": 36,
    "read": 36,
    "number": 36,
    "frame": 24,
    "time": 28,
    "message": 30,
    "model": 18,
    "fields": 40,
}

Row = Sequence[object]


def check_output(path: Path, suffixes: Sequence[str], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, a place where the output cannot go or would destroy something."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    usual_input = path.name in (MANIFEST, MARKER) or path.stem.lower() in (*LIST_NAMES, "truth", "job")
    if path.exists() and (
        (usual_input and path.suffix.lower() not in HTML_SUFFIXES)
        or any(one and one.exists() and path.samefile(one) for one in inputs)
    ):
        raise InputError(f"{path} looks like an input, and would be overwritten; choose another name")
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    path.parent.mkdir(parents=True, exist_ok=True)


def write_verdicts(file: BinaryIO, verdicts: Iterable[Verdict], suffix: str) -> None:
    if suffix.lower() in TABLE_SUFFIXES:
        write_table(file, VERDICT_COLUMNS, map(_verdict_row, verdicts), suffix)
    else:
        file.writelines(verdict.model_dump_json().encode() + b"\n" for verdict in verdicts)


def write_table(file: BinaryIO, header: Sequence[str], rows: Iterable[Row], suffix: str) -> None:
    (_write_xlsx if suffix.lower() == ".xlsx" else _write_csv)(file, header, rows)


def table_bytes(header: Sequence[str], rows: Iterable[Row], suffix: str) -> bytes:
    file = io.BytesIO()
    write_table(file, header, rows, suffix)
    return file.getvalue()


def reprint_bytes(numbers: Iterable[str], suffix: str, order: StoredList | None = None) -> bytes:
    """A list that loads as a job. For an `order` of aliases, which no printer knows, it adds the records."""
    if order is not None:
        records = {alias: record for record, alias in enumerate(order, 1)}
        return table_bytes(["number", "record"], ([alias, records[alias]] for alias in numbers), suffix)
    return table_bytes(["number"], ([number] for number in numbers), suffix)


def _verdict_row(verdict: Verdict) -> Row:
    values = verdict.model_dump(mode="json")
    values["positions"] = " ".join(map(str, verdict.positions))
    values["fields"] = "; ".join(
        " ".join([f"{name}: {each.reason}", *map(str, each.positions)])
        for name, each in (verdict.fields or {}).items()
    )
    values["tag"] = None if verdict.tag is None else str(verdict.tag)  # it may have more than 15 digits
    return [values[name] for name in VERDICT_COLUMNS]


def _write_csv(file: BinaryIO, header: Sequence[str], rows: Iterable[Row]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    text.detach()


def _inert(text: str) -> str:
    """An apostrophe before what a spreadsheet would run as a formula."""
    return text if text.isalnum() else _FORMULA_START.sub("'", printable(text))


def _write_xlsx(file: BinaryIO, header: Sequence[str], rows: Iterable[Row]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        as_text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})

        def new_sheet() -> xlsxwriter.worksheet.Worksheet:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for column, name in enumerate(header):
                sheet.set_column(column, column, _WIDTHS.get(name, 13))
                sheet.write_string(0, column, name, bold)
            return sheet

        sheet, line = new_sheet(), 0
        for row in rows:
            line += 1
            if line == SHEET_ROWS:
                sheet, line = new_sheet(), 1
            for column, value in enumerate(row):
                if isinstance(value, int | float):
                    sheet.write_number(line, column, value)
                elif value:
                    sheet.write_string(line, column, printable(str(value)), as_text)
