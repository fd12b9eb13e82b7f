import csv
import io
import re
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.errors import InputError
from inspector.jobs import tables, workbooks
from inspector.jobs.lists import clean_number, parse_list, read_list
from inspector.vision.model import Field

A, B, C = NUMBERS = [f"0{n}860001285702027692745670414951" for n in "123"]
FILES = ["a.png", "b.png", "c.png"]


def lines(template, header=None, end="\n"):
    rows = [template.format(file=f, n=n, i=i) for i, (f, n) in enumerate(zip(FILES, NUMBERS, strict=True), 1)]
    return end.join(([header] if header else []) + rows) + end


def parse(text):
    return parse_list(text.encode(), "list.csv")


def workbook(*sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet()
        sheet.sheet_state = "hidden" if index in hidden else "visible"
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        lines("{file},{n}", "file,number"),
        lines("{file},{n}"),
        lines("{file} {n}"),
        lines("{file}   {n}", "file   number"),
        lines("{n}\t{file}", "Card No.\tFile Name", end="\r"),
        lines("{file};{n};1,5", "sep=;\nImage;ICCID;weight, g", end="\r\n"),
        lines('"{file}", "{n}"', '"file", "number"'),
        lines('"{file}" , "{n}" ', "file , number "),
        lines('{file},="{n}"', "FILE,NUMBER"),
        lines('{file},"=""{n}"""', "file,number"),
        lines("{file}|'{n}", "file|number"),
        lines("{i},{file},{n},2026-03-0{i},LOT4711", "No.,file,Serial number,date,lot"),
        lines("100{i},{file},{n}", "id,file,number"),
        lines("{file},{n},,\n,,,", "Labels, line 2,,\nOrder,47110815\n2026-03-01\n\nfile,number,,"),
        lines("{file},{n}", "Labels\nfile,number"),
        lines("{file},{n}", "Card numbers\nBild,Aufdruck"),
        lines("{file},{n}\n# checked"),
        lines("file,number\n{file},{n}"),
    ],
)
def test_labels_as_people_save_them(text):
    listed = parse(text)
    assert (listed.files, listed.numbers) == (FILES, NUMBERS)


@pytest.mark.parametrize(
    "text",
    [
        lines("{n}"),
        lines("{n}", "number"),
        lines("{n}", "Job 4711, spring\n2026-03-01\n\nEID"),
        lines("{n}", "Job 4711"),
        lines("{n}", "订单4711"),
        lines("{n}", "4711\nnumber"),
        lines("{n}", "Batch: 4711\nQuantity: 3000"),
        lines("{n};", "Kartennummer;"),
        lines("{i},{n}"),
        lines("{i},{n}", "Number,ICCID"),
        lines("000{i},{n}", "No.,ICCID"),
        lines("{n},4711000{i}", "ICCID,IMSI"),
        lines("{n},4711000{i}", "ICCID,Code"),
        lines("{n},Anna", "number,name"),
        lines("{n}") + "\x1a",
    ],
)
def test_numbers_alone(text):
    listed = parse(text)
    assert (listed.files, listed.numbers) == (None, NUMBERS)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("name", ["größe.png", "café.png", "Teë Vümâ-Baçbîdé.png", "ñ.png"])
@pytest.mark.parametrize("rows", [1, 300])
def test_encodings(encoding, name, rows):
    text = f"file,number\n{name},{A}\n" + f"card_1.png,{B}\n" * (rows - 1)
    listed = parse_list(text.encode(encoding), "list")
    assert (listed.files[0], listed.numbers[0]) == (name, A)


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1251", "Список"),
        ("cp932", "カード番号"),
        ("gbk", "卡号"),
        ("big5", "卡片號碼"),
        ("mac_roman", "Aufträge"),
        ("cp850", "für"),
    ],
)
def test_a_title_in_any_code_page_does_no_harm(encoding, title):
    assert parse_list(lines("{n}", title).encode(encoding), "list").numbers == NUMBERS


def test_chinese_headings_and_names():
    listed = parse_list(f"文件名,卡号\n卡片一.png,{A}\n卡片二.png,{B}\n".encode(), "list")
    assert (listed.files, listed.numbers) == (["卡片一.png", "卡片二.png"], [A, B])


def test_windows_paths_and_rows():
    listed = parse(f"Title\n\nfile,number\nC:\\scans\\a.png,{A}\n\n.\\b.png,{B}\n")
    assert (listed.files, listed.rows) == (["C:/scans/a.png", "./b.png"], [4, 6])


@pytest.mark.parametrize(
    "text",
    ["0012 34ab", "0012-34AB", "0012\u201334AB", "\u200e0012\u00a034AB", '="001234AB"', "\uff10\uff101234AB"],
)
def test_grouping_and_pasted_marks_are_dropped(text):
    assert clean_number(text) == "001234AB"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"number\n{A}\n8.98600E+31\n", "row 3: a spreadsheet.*as Text"),
        ("8,986E+31\n8,986E+31\n", "row 1: a spreadsheet"),
        (f"a.png;8,986E+31\nb.png;{A}\n", "row 1: a spreadsheet"),
        ("1E+31\n", "row 1: a spreadsheet"),
        ("number\n31300465.0\n", "row 2: a spreadsheet"),
        (f"{A[1:]}\n{B}\n{C}\n", "row 1: .*leading zeros"),
        ("31300465\n31300466\n121000358\n", "row 1: .*leading zeros"),
        (f"898600012857021{'0' * 17}\n", "row 1: .*zeroed"),
        (f"{A}\n898600012857021{'0' * 17}\n", "row 2: .*zeroed"),
        ("8986000128570210000\n8986000128570220000\n", "row 1: .*zeroed"),
        (f"file,number\na.png,{A}\nb.png,\n", "row 3: the number is missing"),
        (f"{A[:-1]}?\n{B}\n{C}\n", "row 1: .*not a number"),
        (f"{A[:9]}ABC\n{B}\n{C}\n", "row 1: .*12 characters"),
        (f"{A}\n{B}\nTotal 2\n", "row 3"),
        (f'number,note\n{A},"oops\n{B},x\n', "quotation marks"),
        (f"ICCID,EID\n{A},{B}\n", 'columns "ICCID" and "EID"'),
        (f"number,number\n{A},{B}\n", "columns 1 and 2"),
        (f"{A},{B},{C}\n", "columns 1, 2 and 3"),
        (f"number\n{A},{B}\n{C}\n", "row 2"),
        ("number\n1234,5678,9012\n1234,5678,9013\n", "row 2"),
        ("file,number\n", "no numbers"),
        ("", "no numbers"),
    ],
)
def test_damage_and_doubt_are_refused_with_their_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_a_counter_may_pass_through_a_round_number():
    numbers = [str(8986 * 10**28 + n) for n in range(3)]
    assert parse("\n".join(numbers)).numbers == numbers


def test_zeros_lost_from_every_row_show_against_the_model():
    with pytest.raises(InputError, match=r"column 1 .*the model reads 9.*leading zeros"):
        parse("31300465\n31300466\n").require_lengths([Field("number", 9, "")])


def test_workbook_with_a_title_notes_and_a_hidden_sheet():
    rows = [["Order", 4711], [], [None, "File", "Number"], [None, "a.png", A], [], [None, "b.png", B]]
    listed = parse_list(workbook([["Read me"]], rows, [[C]], hidden=[2]), "job.xlsx")
    assert (listed.files, listed.numbers, listed.rows) == (FILES[:2], [A, B], [4, 6])


def test_numeric_cells_are_taken_only_while_exact():
    assert parse_list(workbook([[121000358], [123456789.0]]), "x").numbers == ["121000358", "123456789"]
    with pytest.raises(InputError, match="row 2: a spreadsheet"):
        parse_list(workbook([["number"], [1234567890123456]]), "x")


def test_a_numeric_cell_keeps_the_zeros_that_its_format_shows():
    book = openpyxl.load_workbook(io.BytesIO(workbook([[31300465], [121000358]])))
    for (cell,) in book.active:
        cell.number_format = "000000000"
    book.save(file := io.BytesIO())
    assert parse_list(file.getvalue(), "x").numbers == ["031300465", "121000358"]


def test_a_formula_with_no_stored_value_is_not_skipped():
    assert parse_list(workbook([["number"], [f'="{A}"'], [B]]), "x").numbers == [A, B]
    with pytest.raises(InputError, match="row 3"):
        parse_list(workbook([["number"], [A], ["=A2+1"], [B]]), "x")


@pytest.mark.parametrize("second", [[[B]], [["number"], [B]]])
def test_two_sheets_of_numbers_are_ambiguous(second):
    with pytest.raises(InputError, match="several sheets"):
        parse_list(workbook([["number"], [A]], second), "x")


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(tables.MAX_LIST_BYTES + 1)
    with pytest.raises(InputError, match="at most 256 MB"):
        read_list(tmp_path / "huge.csv")
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="at most 2 rows"):
        parse(lines("{n}"))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpack"):
        parse_list(workbook([[A]]), "x")


def test_other_files_are_named_for_what_they_are(tmp_path):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as other:
        other.writestr("a.txt", A)
    for data, message in [
        (archive.getvalue(), "not a readable xlsx"),
        (workbook([[A]])[:-40], "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), r"old \.xls"),
    ]:
        with pytest.raises(InputError, match=message):
            parse_list(data, "x")
    with pytest.raises(InputError, match=r"No such file|not found|cannot find"):
        read_list(tmp_path / "absent.csv")


@settings(max_examples=200)
@given(
    numbers=st.integers(4, 64).flatmap(
        lambda size: st.lists(
            st.from_regex(rf"[0-9]{{2}}[0-9N][0-9]{{{size - 4}}}[1-9]", fullmatch=True),
            min_size=1,
            max_size=5,
        )
    ),
    separator=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    group=st.sampled_from(["", " ", "-"]),
    stem=st.text("aZ_ 1,;éüß卡ж", min_size=1, max_size=8).filter(lambda stem: stem == stem.strip()),
    title=st.booleans(),
)
def test_any_dialect_gives_the_same_list(numbers, separator, end, quoting, encoding, group, stem, title):
    files = [f"{stem}{index}.png" for index in range(len(numbers))]
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows([["Labels; line 2, spring"], []] * title + [["File", "Number"]])
    writer.writerows((f, group.join(re.findall(".{1,4}", n))) for f, n in zip(files, numbers, strict=True))
    listed = parse_list(text.getvalue().encode(encoding), "list")
    assert (listed.files, listed.numbers) == (files, numbers)


@settings(max_examples=300)
@given(
    st.binary()
    | st.lists(st.sampled_from([*',;"\n\r \0=', "number", "file", "a.png", "1234", A])).map(
        lambda parts: "".join(parts).encode()
    )
)
def test_any_bytes_give_a_sound_list_or_a_message(data):
    with suppress(InputError):
        listed = parse_list(data, "list")
        assert len({len(number) for number in listed.numbers}) == 1
        assert all(re.fullmatch("[0-9A-Z]+", number) for number in listed.numbers)


def test_a_title_may_quote_the_first_and_last_numbers():
    listed = parse(f"First number,{A}\nLast,{C}\n\n" + lines("{file},{n}", "file,number"))
    assert (listed.files, listed.numbers) == (FILES, NUMBERS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Job 20260\n12345678\n12345679\n", "row 1: it starts with a word"),
        ("SERIAL01\n12345678\n", "row 1: it starts with a word"),
        ("number\n12345\n12346\nTotal\n", "row 4: it starts with a word"),
        ("No.,PIN\n1001,5551\n1002,7552\n", 'columns "No." and "PIN"'),
    ],
)
def test_a_title_a_total_or_a_row_count_is_never_taken_for_numbers(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "text",
    [
        lines("{i},{n}", f"From,{A}"),
        lines("{file},{n}", f"From,{A}"),
        lines("Anna;{n}", f"First number:;{A}"),
        lines(",{n}", f"Muster,{A}"),
        lines("{i},{n}", f"起始,{A}\n结束,{C}"),
        f"From,{A}\nTo,{C}\n",
    ],
)
def test_a_title_that_quotes_a_number_in_the_numbers_column_is_refused(text):
    with pytest.raises(InputError, match=r"row 1: .*looks like a title"):
        parse(text)


@pytest.mark.parametrize("lost", ["#DIV/0!", "#N/A", "#NAME?", "#WERT!", "n/a", "NULL", "nan"])
def test_a_first_number_that_a_spreadsheet_lost_is_not_skipped_as_a_title(lost):
    with pytest.raises(InputError, match="row 1: "):
        parse(lines("{n}", lost))


@pytest.mark.parametrize(
    "text",
    [
        lines("{n}", f"From,{A}"),
        f"Anna,{A}\nLi,{B}\n,{C}\n",
        f"{A},sample\n{B},\n{C},\n",
        f"note,number\nFirst,{A}\n,{B}\n,{C}\n",
    ],
)
def test_words_beside_a_number_do_no_harm_where_the_records_are_plain(text):
    assert parse(text).numbers == NUMBERS


def test_a_title_on_a_sheet_of_notes_is_ignored():
    assert parse_list(workbook([["Start", 20260301]], [["number"], [A]]), "x").numbers == [A]
