"""Cards of several fields, scans that come with a job, and labels that cannot be right."""

from dataclasses import replace
from functools import cache

import pytest

from calibration.refusal import Refusal
from calibration.report import render_report
from calibration.scans import Scan
from calibration.trainer import train
from inspector.api import Inspector
from inspector.errors import InputError
from inspector.records.model_file import write_model
from tests.calibration.drawn import Drawn

pytestmark = pytest.mark.usefixtures("quickly")

CARD = Drawn("#### #### ####\nPIN ####   ##/##\n############", leading=2)
COUNTER = Drawn("#### ####")


def record(index):
    serial, pin = f"77040250{8240 + 7 * index}", f"{(7456 + 2731 * index) % 10000:04}"
    return {"serial": serial, "pin": pin, "expiry": "0931", "imsi": f"4600{index * 6151 + 31337:08}"}


def card(index, **printed):
    serial, pin, expiry, _ = record(index).values()
    return CARD.frame(index, serial + printed.get("pin", pin) + expiry + printed.get("copy", serial))


def scan(name, frame, labels):
    return Scan(name, "", lambda: frame).labelled(labels)


@cache
def scans():
    return [scan(f"{i}.png", card(i), record(i)) for i in range(12)]


def test_every_print_of_every_column_is_taught_and_no_secret_is_quoted():
    wrong = scans()[3].labelled(record(3) | {"pin": record(4)["pin"]})
    training = train([*scans()[:3], wrong, *scans()[4:]])
    assert sorted(one.field for one in training.model.prints) == ["expiry", "pin", "serial", "serial"]
    assert training.model.names == ("serial", "pin", "expiry")
    assert "Found nowhere on the scans, and so not checked: imsi." in training.notes
    assert training.left_out == {"3.png": "pin: its label differs from its print"}
    assert f">{record(0)['pin']}<" not in render_report(training, "card.model")

    inspector = Inspector(training.model)
    assert inspector.inspect(card(20), record(20)).passed
    assert inspector.inspect(card(20, pin=record(21)["pin"]), record(20)).field == "pin"
    assert inspector.inspect(card(20, copy=record(21)["serial"]), record(20)).field == "serial"


def test_a_chosen_field_that_is_not_printed_stops_the_teaching():
    with pytest.raises(InputError, match="no print in the scans matches imsi"):
        train(scans(), fields=["serial", "imsi"])


def counted(start, labelled_from):
    return [
        scan(f"{i}.png", COUNTER.frame(i, str(start + i)), {"number": str(labelled_from + i)})
        for i in range(10)
    ]


def test_a_job_labels_its_scans_and_a_misprint_is_named_and_not_matched_with_a_near_record():
    misprint = scan("misprint.png", COUNTER.frame(3, "20650023"), {})
    unlabelled = [one.labelled({}) for one in reversed(counted(20450020, 20450020))]
    training = train([*unlabelled, misprint], job={"number": [str(20450000 + i) for i in range(5000)]})
    assert training.left_out == {"misprint.png": "it reads as 20650023, which is not in the job"}
    assert {one.name: one.number for one in training.used} == {
        f"{i}.png": str(20450020 + i) for i in range(10)
    }
    with pytest.raises(Refusal, match="no record of the job"):
        train(unlabelled[:5], job={"number": [str(99450000 + i) for i in range(50)]})


@pytest.mark.parametrize(
    ("labelled_from", "message"),
    [(20450021, "position 8 is labelled 8 but shows 7"), (20456020, "position 5 is labelled 6 but shows 0")],
    ids=["a row out", "a slip in every label"],
)
def test_labels_that_are_all_wrong_in_the_same_way_are_refused_with_a_picture(labelled_from, message):
    with pytest.raises(Refusal, match=message) as refusal:
        train(counted(20450020, labelled_from))
    assert refusal.value.picture.std() > 0


def test_digits_that_no_scan_shows_are_named_and_never_pass():
    training = train(counted(20450020, 20450020)[:6])
    assert training.model.alphabet == "012345"
    assert any(note.startswith("Not taught, as no scan shows them: 6, 7, 8, 9;") for note in training.notes)
    inspector = Inspector(training.model)
    assert inspector.inspect(COUNTER.frame(50, "20450031"), "20450031").passed
    for digit in "6789":
        result = inspector.inspect(COUNTER.frame(50, f"2045003{digit}"))
        assert not result.against(result.read).passed


def test_a_number_of_three_characters_makes_a_model_that_loads(tmp_path):
    cards = Drawn("###", step=1)
    write_model(train(cards.scans(10)).model, tmp_path / "short.model")
    assert Inspector.load(tmp_path / "short.model").inspect(cards.frame(50, "907"), "907").passed


def test_a_short_number_takes_its_record_from_its_own_place_and_not_from_other_text():
    cards, numbers = Drawn("##\nLOT 2337", size_px=24, leading=2), ["23", "24", "32", "33", "34", "37", "42"]
    unlabelled = [scan(number, cards.frame(i, number), {}) for i, number in enumerate([*numbers, "74"])]
    training = train(unlabelled, job={"number": [str(i) for i in range(20, 50)]})
    assert [one.number for one in training.used] == numbers
    assert training.left_out == {"74": "it shows no record of the job"}


def test_a_number_that_mostly_reads_the_same_on_its_head_is_taught_upright():
    cards, numbers = Drawn("########"), ["00000000"] * 4 + ["00000007"]
    training = train(
        [scan(f"{i}.png", cards.frame(i, one), {"number": one}) for i, one in enumerate(numbers)]
    )
    assert Inspector(training.model).inspect(cards.frame(9, "00700007")).read == "00700007"


class Unreadable(Drawn):
    """Each digit is printed as a letter, which the independent reader will never take for it."""

    def frame(self, index, number=None):
        return super().frame(
            index, (number or self.number(index)).translate(str.maketrans("0123456789", "HKXWEPUVNA"))
        )


def test_print_that_the_independent_reader_cannot_read_is_taught_from_its_labels():
    cards = replace(Unreadable(), text="###### ######")
    training = train(cards.scans(8))
    assert any("could not read" in note for note in training.notes)
    assert Inspector(training.model).inspect(cards.frame(50), cards.number(50)).passed
