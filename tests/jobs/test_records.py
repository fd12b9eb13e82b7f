from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.errors import InputError
from inspector.jobs.lists import parse_list, parse_records

A, B = "89999000128570202966", "89999000128570202974"
KI = "00112233445566778899AABBCCDDEEFF"
SIM = f"file,ICCID,Ki,PIN 1,puk\na.png,{A},{KI},0417,26134613\nb.png,{B},{KI},0417,93195100\n"


def test_the_fields_decide_which_columns_are_kept():
    listed = parse_list(SIM.encode(), "job", ["iccid", "pin1"])
    assert listed.record(1) == {"iccid": B, "pin1": "0417"}
    assert listed.files == ["a.png", "b.png"]
    assert parse_list(SIM.encode(), "job", ["puk", "iccid"]).numbers == ["26134613", "93195100"]


@pytest.mark.parametrize("fields", [["number"], ["serial"], ["serial", "puk"]])
def test_the_key_is_found_whatever_its_column_is_called(fields):
    assert parse_list(SIM.encode(), "job", fields).numbers == [A, B]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (SIM, ("iccid", "ki", "pin1", "puk")),
        (f"pin,serial\n0417,{A}\n", ("serial", "pin")),
        (f"Order 14, spring\nfile,pan,expiry\na.png,{A},09/31\n", ("pan", "expiry")),
        (f"id,PAN,CVV2\n1,{A},123\n2,{B},456\n", ("pan", "id", "cvv2")),
        (f"ICCID,EID\n{A},{B}\n", ("iccid", "eid")),
        (f"a.png,{A}\n", ("number",)),
        (f"pan,expiry\n{A},0931\n", ("pan", "expiry")),
        (f"Job 4711, spring\n{A}\n{B}\n", ("number",)),
    ],
)
def test_the_key_is_the_numbers_column_or_else_the_leftmost(text, fields):
    listed = parse_records(text.encode(), "labels")
    assert (listed.fields, listed.numbers[0]) == (fields, A)


def test_a_column_of_remarks_does_not_stop_teaching():
    listed = parse_records(f"number,note,expiry\n{A},,09/31\n{B},why?,09/31\n".encode(), "labels")
    assert listed.others == {"note": ["", ""], "expiry": ["0931", "0931"]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f"iccid,pin\n{A},7417\n{B},741\n", "row 3, column pin: .*leading zeros"),
        (f"iccid,pin\n{A},7417\n{B},\n", "row 3, column pin: .*missing"),
        (f"iccid,pin\n{A},7417.0\n", "row 2, column pin: a spreadsheet"),
        (f"iccid,pin\n{A},7417?\n", "row 2, column pin: .*not a number"),
        (f"iccid,pin\n{A},74,17\n", "row 2: .*past the last column"),
        (f"iccid,pin\n{A},7417\n{B} 7417\n{A},7417\n", "row 3"),
        (f"iccid,pin,PIN\n{A},7417,7418\n", 'columns "pin" and "PIN" could each be'),
        (f"iccid,puk\n{A},7417\n", 'no column headed "pin"'),
        (f"{A}\n", 'no column headed "pin"'),
    ],
)
def test_a_refusal_names_row_and_column_and_quotes_no_value(rows, message):
    with pytest.raises(InputError, match=message) as refusal:
        parse_list(rows.encode(), "job", ["iccid", "pin"])
    assert "741" not in str(refusal.value)


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*",;\n /", "iccid", "pin", "pan", "a.png", "7417", A, "iccid,pin\n"])))
def test_any_text_gives_whole_records_or_a_message_without_values(parts):
    data = "".join(parts).encode()
    with suppress(InputError):
        listed = parse_records(data, "list")
        assert all(len(values) == len(listed.numbers) for values in listed.others.values())
    try:
        assert all(parse_list(data, "list", ["iccid", "pin"]).others["pin"])
    except InputError as error:
        refusal = str(error)
    else:
        refusal = ""
    assert "7417" not in refusal
