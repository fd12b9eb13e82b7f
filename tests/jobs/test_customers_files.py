import io
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import luhn
from stdnum.iso7064 import mod_97_10

from inspector.cli.job_columns import job_columns
from inspector.errors import InputError
from inspector.jobs.check_digits import with_check
from inspector.jobs.lists import parse_list, parse_records
from inspector.jobs.loading import job_records, notes_on
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.requests import Counter
from inspector.vision.model import Field
from tests.jobs.test_lists import workbook

DIGITS = "0123456789"
NUMBER, ICCID = Field("number", 20, DIGITS), Field("iccid", 20, DIGITS)
SIM = [ICCID, Field("pin", 4, DIGITS), Field("puk", 8, DIGITS)]
KI = "00112233445566778899AABBCCDDEEFF"
VENDOR = """*HEADER DESCRIPTION
***************************
Customer  : Nordtel, Inc.
Quantity  : {count}
Batch     : 00471
*
*INPUT VARIABLES
var_In:
ICCID: {first}
IMSI: 460001234567890
*OUTPUT VARIABLES
var_Out: ICCID/IMSI/PIN1/PUK1/KI
"""


def iccids(count, digits=20):
    bodies = [str(8999 * 10 ** (digits - 5) + 1285702098 + n) for n in range(count)]
    return [body + luhn.calc_check_digit(body) for body in bodies]


A, B, C = ICCIDS = iccids(3)
PINS, PUKS = ["7417", "0741", "7419"], ["74174613", "07415100", "74190000"]


def lines(template, header=None):
    each = zip(ICCIDS, PINS, PUKS, strict=True)
    rows = [template.format(n=n, pin=pin, puk=puk, i=i, ki=KI) for i, (n, pin, puk) in enumerate(each, 1)]
    return "\n".join(([header] if header else []) + rows) + "\n"


def parse(text, fields=(), /, **columns):
    return parse_list(text.encode(), "job", fields, JobColumns(**columns))


OUTPUT = VENDOR.format(count=3, first=A) + lines("{n} 46000123456789{i} {pin} {puk} {ki}")


@pytest.mark.parametrize(
    "text",
    [
        OUTPUT,
        OUTPUT + "*******\n* END\n",
        lines("{n} {pin} {puk}"),
        lines("{n} {pin} {puk}", "ICCID PIN PUK"),
        lines("{i}  {puk}   {n}  {pin}", "No  PUK 1   Card ICCID  PIN code\n--  -----   -----  ---"),
        lines("{n},{pin},{puk},9999", "ICCID,PIN1,PUK1,ACC"),
        lines("{n},{pin},99{pin},{puk}", "ICCID,PIN1,PIN2,PUK"),
        lines("{n};{pin};{puk}", "Karte;Geheimzahl;Entsperrcode"),
    ],
)
def test_the_fields_find_their_columns(text):
    listed = parse(text, SIM)
    assert (listed.numbers, listed.others) == (ICCIDS, {"pin": PINS, "puk": PUKS})
    assert parse(text, [NUMBER]).numbers == ICCIDS


def test_loading_shows_the_choice_and_teaching_sees_every_column():
    assert notes_on(parse(OUTPUT, SIM))[1] == 'The pin comes from column "PIN1".'
    assert parse_records(OUTPUT.encode(), "job").fields == ("iccid", "imsi", "pin1", "puk1", "ki")
    named = parse_records(OUTPUT.encode(), "job", JobColumns(fields={"serial": 1, "pin": "pin1"}))
    assert named.fields == ("serial", "pin", "imsi", "puk1", "ki")


@pytest.mark.parametrize(
    "text",
    [
        lines("1380013800{i},{n}", "Number,ICCID"),
        lines("{n},{puk}", "Card ICCID,Code"),
        lines("{n},{puk}", "PAN,Value"),
        lines("{puk},{n}", "Code,Aufdruck"),
    ],
)
def test_a_heading_does_not_win_against_the_model_or_silently_without_one(text):
    assert parse(text, [NUMBER]).numbers == parse_records(text.encode(), "job").numbers == ICCIDS
    with suppress(InputError):
        assert parse(text).numbers == ICCIDS


@pytest.mark.parametrize(
    ("text", "fields", "message"),
    [
        (
            lines("{n},{pin},999{i},{puk}", "ICCID,PIN1,PIN2,PUK"),
            SIM,
            '"PIN1" and "PIN2" could each be the pin',
        ),
        (lines("{n} {pin} 999{i} {puk}"), SIM, "columns 2 and 3 could each be the pin"),
        (lines("{n},{pin}", "ICCID,PIN2"), [ICCID, Field("pin1", 4, DIGITS)], 'no column headed "pin1"'),
        (lines("{n},{pin}", "ICCID,PIN"), [ICCID, Field("expiry", 4, DIGITS)], 'it has "ICCID" and "PIN"'),
        (lines("1380013800{i},{n}", "Number,ICCID"), [], '"Number" and "ICCID"'),
        (lines("8.99E+19,2500", "Karte,Wert"), [NUMBER], "row 2: a spreadsheet"),
        (lines('"89,990,000,012,857,020,987",{puk}', "ICCID,lot"), [], "row 2: .*it has ','"),
        (lines("{n},,{puk}", "ICCID,PIN1,PUK1"), SIM, "row 2, column pin: the number is missing"),
        (lines("{puk},LOT4711", "PIN,lot"), [], '"PIN" and "lot"'),
        (lines("LOT4711,A{n}", "Card numbers"), [], "columns .* could each be"),
        (lines("{n} {pin}"), [], "spaces could part columns"),
        (lines("8.99E+19,{puk}", "number,lot"), [Field("number", 8, DIGITS)], "row 2: a spreadsheet"),
        (OUTPUT.replace("Quantity  : 3", "Quantity: 4"), SIM, "3 records, and its Quantity is 4"),
        (OUTPUT.replace(" 0741 ", " "), SIM, "row 14: it has 4 values, and var_Out names 5"),
        (lines("{n} {pin} {puk}").replace(" 0741 ", " "), SIM, "row 2: it has 2 values"),
    ],
)
def test_doubt_is_refused_with_headings_and_no_value(text, fields, message):
    with pytest.raises(InputError, match=message) as refusal:
        parse(text, fields)
    assert "741" not in str(refusal.value)


def test_the_model_may_read_a_column_of_a_lesser_name():
    assert parse(lines("{puk},{n}", "serial,PAN"), [Field("number", 8, DIGITS)]).numbers == PUKS


def test_the_jobs_columns_settle_doubt():
    text = lines("{n},999{i},{pin},{puk}", "ICCID,PIN1,PIN2,PUK")
    for column in "pin 2", 3:
        assert parse(text, SIM, fields={"PIN": column, "expiry": 9}).others["pin"] == PINS
    with pytest.raises(InputError, match="no column 'PIN3', which the job's columns give for pin"):
        parse(text, SIM, fields={"pin": "PIN3"})
    with pytest.raises(InputError, match="columns are for pni"):
        parse(text, SIM, fields={"pni": 3})


@pytest.mark.parametrize(
    "title", ["", "Card number\n", "Order number\n", "SIM ICCID\n", "SIM PIN list for March\n"]
)
@pytest.mark.parametrize("fields", [[], [NUMBER]])
@pytest.mark.parametrize("cuts", [(4, 8, 12, 16), (10,), (6, 11)])
def test_a_grouped_number_stays_one(title, fields, cuts):
    rows = [
        " ".join(n[start:end] for start, end in zip((0, *cuts), (*cuts, 20), strict=True)) for n in ICCIDS
    ]
    assert parse(title + "\n".join(rows), fields).numbers == ICCIDS


@pytest.mark.parametrize(
    ("first", "key", "numbers"),
    [
        (A, NUMBER, ICCIDS),
        (A, "number", ICCIDS),
        (A[:-1], NUMBER, ICCIDS),
        (iccids(1, 19)[0][:-1], "number", iccids(3, 19)),
        (iccids(1, 19)[0] + "F", Field("number", 19, DIGITS), iccids(3, 19)),
        (iccids(1, 19)[0], Field("number", 20, DIGITS + "F"), [n + "F" for n in iccids(3, 19)]),
        ("898600A1234567890009", NUMBER, [f"898600A12345678900{n:02}" for n in (9, 10, 11)]),
    ],
)
def test_an_input_file_counts_from_its_first_iccid(first, key, numbers):
    listed = parse(VENDOR.format(count=3, first=first), [key])
    assert listed.numbers == numbers
    assert "counted from the first" in listed.notes[0]


def test_an_input_file_in_doubt_is_refused():
    with pytest.raises(InputError, match="no Luhn digit"):
        parse(VENDOR.format(count=3, first=A[:-1]))
    with pytest.raises(InputError, match="do not lead to its last"):
        parse(f"Quantity: 2\nStart ICCID: {A}\nEnd ICCID: {C}\n")
    with pytest.raises(InputError, match="Quantity must be"):
        parse(VENDOR.format(count=10**9, first=A))


def test_an_iccids_padding_follows_the_card_and_no_other_numbers_does():
    short = iccids(3, 19)
    padded = [number + "F" for number in short]
    assert parse("\n".join(padded).lower(), [Field("number", 19, DIGITS)]).numbers == short
    assert parse("\n".join(short), [Field("number", 20, DIGITS + "F")]).numbers == padded
    assert parse("\n".join(short), [NUMBER]).numbers == short
    assert parse("12345F\n12346F", [Field("number", 5, DIGITS)]).numbers == ["12345F", "12346F"]


def test_gbk_headings():
    text = lines("{i},1380013800{i},{n},{pin}", "序号,手机,卡号,密码").encode("gbk")
    assert parse_list(text, "job").numbers == ICCIDS
    assert parse_list(text, "job", ["卡号", "密码"]).others == {"密码": PINS}


def test_a_formula_whose_result_is_empty_is_an_empty_cell():
    rows = (
        f'<row r="1"><c r="A1" t="str"><f>Z1&amp;Z2</f><v>{A}</v></c></row>'
        '<row r="2"><c r="A2" t="str"><f>IF(Z3="","",Z3)</f><v></v></c></row>'
    )
    blank = zipfile.ZipFile(io.BytesIO(workbook([["x"]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        for name in blank.namelist():
            start, data, rest = blank.read(name).partition(b"<sheetData>")
            book.writestr(name, start + (data and data + rows.encode() + rest[rest.index(b"</sheetData>") :]))
    assert parse_list(file.getvalue(), "job").numbers == [A]


def test_numbers_that_lack_the_others_check_digit_are_named():
    eids = [body + mod_97_10.calc_check_digits(body) for body in (str(89 * 10**28 + n) for n in range(1, 31))]
    for numbers, name in (iccids(30), "Luhn"), (eids, "mod 97"), ([n + "F" for n in iccids(30, 19)], "Luhn"):
        assert len(notes_on(parse("\n".join(numbers)))) == 1
        for index in 4, 20:
            numbers[index] = "88" + numbers[index][2:]
        assert f"the {name} check except in rows 5, 21." in notes_on(parse("\n".join(numbers)))[-1]
    assert len(notes_on(parse("\n".join(map(str, range(1000, 1100)))))) == 1


def test_zeros_are_blamed_only_where_a_spreadsheet_could_have_dropped_them():
    for text, fields in (
        (lines("1380013800{i}", "Number"), [NUMBER]),
        (lines("{n}"), [Field("number", 21, "")]),
    ):
        with pytest.raises(InputError, match="of one product") as refusal:
            parse(text, fields).require_lengths(fields)
        assert "zeros" not in str(refusal.value)
    with pytest.raises(InputError, match=r"others have 20$"):
        parse(f"{A}\n{B[:-1]}\n{C}")


def test_a_counters_suffix_follows_its_check_digit():
    counter = Counter(start=A[:-1], count=3, check="luhn", suffix="-f")
    assert job_records(counter).numbers == [number + "F" for number in ICCIDS]


@given(
    st.integers(3, 40).flatmap(lambda n: st.lists(st.text(DIGITS + "AZ", min_size=n, max_size=n), min_size=1))
)
@settings(max_examples=50)
def test_check_digits_are_those_of_stdnum(bodies):
    assert with_check(bodies, "mod97") == [body + mod_97_10.calc_check_digits(body) for body in bodies]
    if digits := list(filter(str.isdigit, bodies)):
        assert with_check(digits, "luhn") == [body + luhn.calc_check_digit(body) for body in digits]


def digits(length):
    return st.integers(0, 10**length - 1).map(lambda value: f"{value:0{length}}")


@settings(max_examples=100)
@given(
    records=st.lists(st.tuples(digits(17).map("89{}1".format), digits(4), digits(8)), min_size=1, max_size=4),
    order=st.permutations(range(3)),
    layout=st.sampled_from(["vendor", "spaces", "headed", "fixed", "fixed and headed"]),
    gap=st.integers(0, 3),
    end=st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
)
def test_any_layout_gives_the_same_records(records, order, layout, gap, end):
    widths = [SIM[at].length + gap for at in order] if "fixed" in layout else []
    header = [["ICCID", "PIN1", "PUK1"][at] for at in order]
    rows = [header] * ("headed" in layout) + [[record[at] for at in order] for record in records]
    text = ["".join(map(str.ljust, row, widths)) if widths else (" " + " " * gap).join(row) for row in rows]
    top = ["****", f"Quantity : {len(records)}", "var_out:" + "/".join(header)] * (layout == "vendor")
    listed = parse(end.join(top + text), SIM, widths=widths)
    assert list(zip(listed.numbers, *listed.others.values(), strict=True)) == records


def test_a_row_wider_than_the_widths_is_refused():
    with pytest.raises(InputError, match="row 2: it has 33 characters, and the job's widths add up to 32"):
        parse(lines("{n}{pin}{puk}").replace(B, B + "1"), SIM, widths=[20, 4, 8])


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [
                *' \n,/*:"F',
                "  ",
                "var_Out:",
                "\nQuantity: 2\n",
                "ICCID",
                "ICCID: ",
                "PIN1",
                "7417 ",
                A,
                "\n---\n",
            ]
        )
    ),
    st.sampled_from([[], [NUMBER], SIM[:2]]),
    st.sampled_from([{}, {"widths": [20, 4]}, {"fields": {"pin": 2, "number": "ICCID"}}]),
)
def test_any_text_gives_whole_records_or_a_message_without_values(parts, fields, columns):
    data, refusal = "".join(parts).encode(), ""
    with suppress(InputError):
        parse_records(data, "job", JobColumns(**columns))
    try:
        listed = parse_list(data, "job", fields, JobColumns(**columns))
    except InputError as error:
        refusal = str(error)
    else:
        assert all(len(set(map(len, listed.values(name)))) == 1 for name in listed.fields)
        assert "7417" not in "".join(notes_on(listed))
    assert "7417" not in refusal


@given(st.text("pin=,20 -", max_size=12), st.text("20, -x", max_size=8))
def test_the_command_lines_columns_are_sound_or_refused(columns, widths):
    assert job_columns("iccid=1, pin=PIN 2", "20,4") == JobColumns(
        fields={"iccid": 1, "pin": "PIN 2"}, widths=[20, 4]
    )
    with suppress(InputError):
        if parsed := job_columns(columns, widths):
            assert JobColumns.model_validate_json(parsed.model_dump_json()) == parsed
