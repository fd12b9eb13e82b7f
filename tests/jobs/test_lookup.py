import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import InputError
from inspector.jobs.lists import NumberList, parse_list
from inspector.jobs.loading import job_records
from inspector.jobs.lookup import StoredTable, files_table, table_file, table_name, values_table
from inspector.jobs.records import record_for
from inspector.vision.model import Field

WORDS = st.text("01A", min_size=4, max_size=4)


def stored(folder, table):
    (folder / "jobs").mkdir(exist_ok=True)
    table_file(folder, table_name(table)).write_bytes(table)
    return StoredTable(folder, table_name(table))


@given(st.dictionaries(WORDS, WORDS, min_size=1), st.text("01A", max_size=5))
def test_a_table_answers_as_a_dictionary_does(tmp_path_factory, pins, other):
    listed = NumberList("job", list(pins), None, [], others={"pin": list(pins.values())})
    table = stored(tmp_path_factory.getbasetemp(), values_table(listed))
    for key in *pins, other:
        assert table.get(key) == ([pins[key]] if key in pins else [])


def test_a_changed_table_is_refused(tmp_path):
    stored(tmp_path, b"1001,0417\n")
    table_file(tmp_path, name := table_name(b"1001,0417\n")).write_bytes(b"1001,0418\n")
    with pytest.raises(InputError, match="changed or damaged"):
        StoredTable(tmp_path, name)


def test_an_image_that_two_rows_name_is_refused():
    with pytest.raises(InputError, match="row 3: it names the image of row 2"):
        files_table(parse_list(b"file,number\na.png,1001\nA.png,1002\n", "job"))


def test_only_the_key_must_be_unique_and_every_field_must_suit_the_model(tmp_path):
    (job := tmp_path / "job.csv").write_text("iccid,pin\n1001,0417\n1002,0417\n1003,04A7\n")
    key = Field("iccid", 4, "0123")
    assert job_records(job, [key, Field("pin", 4, "0147A")]).others["pin"] == ["0417", "0417", "04A7"]
    with pytest.raises(InputError, match="row 4, column pin: the model knows only"):
        job_records(job, [key, Field("pin", 4, "0147")])
    with pytest.raises(InputError, match=r"column .pin. .*the model reads 5"):
        job_records(job, [key, Field("pin", 5, "0147A")])


@pytest.mark.parametrize(
    ("given", "fields", "record"),
    [
        (
            {"PIN": "04 17", "Card number": "1001", "Ki": "?"},
            ["iccid", "pin"],
            {"iccid": "1001", "pin": "0417"},
        ),
        ({"iccid": "1001", "pin": "0417"}, ["number"], {"number": "1001"}),
        ({"pan": "1001"}, ["number"], {"number": "1001"}),
    ],
)
def test_a_triggers_record_is_named_as_a_lists_columns_are(given, fields, record):
    assert list(record_for(given, fields).items()) == list(record.items())
