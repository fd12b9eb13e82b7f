import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.jobs.lists import parse_list
from inspector.protocol.verdict import Verdict
from inspector.qa import exports
from inspector.qa.exports import reprint_bytes, table_bytes, write_verdicts

NUMBER = "00860001285702027692745670414951"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_reprint_list_loads_as_a_job(suffix):
    assert parse_list(reprint_bytes([NUMBER], suffix), "reprint").numbers == [NUMBER]


def test_in_xlsx_numbers_and_formulas_are_text():
    texts = {"expected": NUMBER, "frame": "=1+1.png", "job": "{=SUM(A1)}", "message": "<r>x</r>"}
    verdict = Verdict(seq=7, verdict="pass", reason="ok", tag=2**63, **texts)
    write_verdicts(file := io.BytesIO(), [verdict], ".xlsx")
    header, row = openpyxl.load_workbook(file).active
    cells = {
        name.value: (cell.value, cell.data_type, cell.number_format)
        for name, cell in zip(header, row, strict=True)
    }
    assert cells["seq"][:2] == (7, "n")
    for name, text in (texts | {"tag": str(2**63)}).items():
        assert cells[name] == (text, "s", "@")


@given(st.text('=+-@;,\t\r\n "a\x07\udcf6', max_size=8), st.sampled_from(",;\t"))
def test_no_csv_cell_starts_a_formula_however_it_is_split(text, separator):
    content = table_bytes(["seq", "job"], [[1, text]], ".csv").decode()
    cells = [
        cell for row in csv.reader(io.StringIO(content, newline=""), delimiter=separator) for cell in row
    ]
    assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)


def test_rows_past_a_sheets_end_go_on_to_the_next(monkeypatch):
    monkeypatch.setattr(exports, "SHEET_ROWS", 3)
    book = openpyxl.load_workbook(io.BytesIO(table_bytes(["n"], [[n] for n in range(3)], ".xlsx")))
    assert [list(sheet.values) for sheet in book] == [[("n",), (0,), (1,)], [("n",), (2,)]]
