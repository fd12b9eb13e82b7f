import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import luhn

from inspector.errors import InputError
from inspector.jobs.loading import check_fit, job_records
from inspector.jobs.store import describe
from inspector.protocol.requests import Counter
from inspector.vision.model import Field

starts = st.text("0123456789", min_size=3, max_size=40).map(lambda digits: "0" + digits)


def job_numbers(source):
    return job_records(source).numbers


@given(starts, st.integers(1, 30))
def test_a_counter_counts_and_keeps_its_leading_zeros(start, count):
    numbers = job_numbers(Counter(start=start, count=count))
    assert [int(number) for number in numbers] == list(range(int(start), int(start) + count))
    assert {len(number) for number in numbers} == {len(start)}


@given(starts)
def test_check_digits_are_valid(start):
    assert all(map(luhn.is_valid, job_numbers(Counter(start=start, count=12, check="luhn"))))
    assert {int(number) % 97 for number in job_numbers(Counter(start=start, count=12, check="mod97"))} == {1}


def test_a_counter_keeps_its_letters_and_drops_its_grouping():
    assert job_numbers(Counter(start="89 86a-09", count=2)) == ["8986A09", "8986A10"]


@pytest.mark.parametrize(
    ("counter", "words"),
    [
        (Counter(start="9998", count=3), "do not fit"),
        (Counter(start="123A", count=1), "end in a digit"),
        (Counter(start="1A23", count=1, check="luhn"), "no letter"),
        (Counter(start="12", count=1), "4 to 64"),
    ],
)
def test_an_impossible_counter_is_refused(counter, words):
    with pytest.raises(InputError, match=words):
        job_numbers(counter)


def test_a_repeat_is_refused_with_both_rows(tmp_path):
    (tmp_path / "job.csv").write_text("number\n1001\n1002\n10 01\n")
    with pytest.raises(InputError, match="row 4: the number repeats row 2"):
        job_numbers(tmp_path / "job.csv")


def test_a_list_must_fit_the_model():
    listing, _ = describe(["1001", "1B02"])
    check_fit(listing, "job", [Field("number", 4, "0123456789B")])
    with pytest.raises(InputError, match="has B in its numbers"):
        check_fit(listing, "job", [Field("number", 4, "0123456789")])
    with pytest.raises(InputError, match="the model reads 5"):
        check_fit(listing, "job", [Field("number", 5, "0123456789B")])


def test_a_list_is_known_by_its_numbers_however_it_is_written(tmp_path):
    (tmp_path / "a.csv").write_text("number\n1001\n1002\n")
    (tmp_path / "b.txt").write_bytes(b"\xef\xbb\xbf10 01\r\n10 02\r\n")
    first, second = (describe(job_numbers(tmp_path / name))[0] for name in ("a.csv", "b.txt"))
    assert first == second != describe(["1002", "1001"])[0]
