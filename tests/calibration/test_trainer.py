from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from calibration import vetting
from calibration.scans import Scan
from calibration.trainer import train
from inspector.api import Inspector
from inspector.errors import InputError
from inspector.records.images import decode_image
from inspector.records.model_file import model_hash
from inspector.simulator.cards import card, scans
from inspector.simulator.setup import Setup
from tests.calibration.drawn import Drawn

pytestmark = pytest.mark.usefixtures("quickly")


def as_scan(name, made):
    return Scan(name, made.expected, lambda: made.frame)


@cache
def good_scans():
    return [as_scan(f"{i}.png", made) for i, made in enumerate(scans(Setup(), 30))]


def relabelled(scan, position, character=None):
    number = scan.number
    character = character or str((int(number[position - 1]) + 1) % 10)
    return replace(scan, number=number[: position - 1] + character + number[position:])


def test_three_wrong_labels_of_thirty_are_named_and_leave_no_trace_in_the_model():
    wrong = {0: 1, 11: 17, 29: 32}
    training = train(
        [relabelled(scan, wrong[i]) if i in wrong else scan for i, scan in enumerate(good_scans())]
    )
    assert training.left_out == {
        f"{i}.png": f"position {at} is labelled {(shown + 1) % 10} but shows {shown}"
        for i, at in wrong.items()
        for shown in [int(good_scans()[i].number[at - 1])]
    }
    without = train([scan for i, scan in enumerate(good_scans()) if i not in wrong])
    assert model_hash(training.model) == model_hash(without.model)


def test_damaged_corrupt_and_foreign_scans_are_named_and_left_out():
    blotted = card(Setup(), 0, 1, "blot", share=0.5)
    bad = [
        as_scan("blot", blotted),
        *(as_scan(defect, card(Setup(), 0, 2, defect)) for defect in ("half", "faint", "no-card")),
        as_scan("foreign", card(Setup(typeface="dot-matrix", rows=2, char_px=14))),
        replace(good_scans()[0], name="corrupt", load=lambda: decode_image(b"\x89PNG", "corrupt")),
        replace(good_scans()[1], name="short", number=good_scans()[1].number[1:]),
    ]
    training = train(bad + good_scans()[:20])
    assert set(training.left_out) == {scan.name for scan in bad}
    assert f"position {blotted.positions[0]} " in training.left_out["blot"]
    assert "31 characters" in training.left_out["short"]
    assert model_hash(training.model) == model_hash(train(good_scans()[:20]).model)


def test_a_slightly_blemished_scan_widens_no_limit():
    blemished = [as_scan(defect, card(Setup(), 0, 3, defect, share=0.15)) for defect in ("blot", "void")]
    limits, clean = (train(some + good_scans()[:15]).lessons[0].limits for some in (blemished, []))
    assert (limits.added, limits.lost) == (clean.added, clean.lost)


def test_a_letter_that_goes_with_the_last_bad_scan_leaves_the_alphabet(monkeypatch):
    monkeypatch.setattr(vetting, "_MOST_ROUNDS", 1)
    setup = Setup(letters="A")
    rare = relabelled(as_scan("rare", card(setup, expected="K" + card(setup).expected[1:])), 9)
    training = train([rare, *(as_scan(str(i), made) for i, made in enumerate(scans(setup, 9)))])
    assert (set(training.left_out), training.model.alphabet) == ({"rare"}, "0123456789A")


def cropped(made):
    right = int(made.boxes[..., 0].max()) + 2
    return Scan(made.expected, made.expected, lambda: np.ascontiguousarray(made.frame[:, :right]))


def test_one_tight_scan_leaves_the_room_for_an_extra_character_and_many_give_a_note():
    tight = [cropped(made) for made in scans(Setup(), 12)]
    one, many = train(tight[:1] + good_scans()[1:12]), train(tight)
    assert (one.lessons[0].limits.clearance, "out of view" in str(one.notes)) == (8, False)
    assert (many.lessons[0].limits.clearance < 8, "out of view" in str(many.notes)) == (True, True)


def test_light_ink_that_saturates_the_camera_gives_a_note():
    made = scans(Setup(light_on_dark=True), 12)
    bright = [replace(one, frame=np.minimum(1.8 * one.frame, 255).astype(np.uint8)) for one in made]
    assert "shorten the exposure" in str(train([as_scan(one.expected, one) for one in bright]).notes)


def test_too_many_wrong_labels_stop_the_training():
    with pytest.raises(InputError, match=r"(?s)5 of 12 scans are unfit.*4\.png: position 28"):
        train([relabelled(scan, 28) if i < 5 else scan for i, scan in enumerate(good_scans()[:12])])


def test_a_letter_typed_for_a_digit_never_makes_a_model_that_rejects_that_digit():
    first, *others = good_scans()[:15]
    training = train([relabelled(first, first.number.index("0") + 1, "O"), *others])
    assert "labelled O but shows 0" in training.left_out[first.name]
    assert training.model.alphabet == "0123456789"


def test_a_rare_character_is_thinly_taught_and_not_mislabelled():
    setup = Setup(letters="A")
    rare = card(setup, expected="K" + card(setup).expected[1:])
    training = train(
        [as_scan("rare", rare), *(as_scan(str(i), made) for i, made in enumerate(scans(setup, 9)))]
    )
    assert not training.left_out
    assert any(note.startswith("Thinly taught") and ": K;" in note for note in training.notes)


def test_ten_sequential_scans_teach_every_digit_at_every_position(monkeypatch):
    monkeypatch.undo()  # this one is about reading, so it needs the classifier that users get
    cards, stages = Drawn(step=1), []
    training = train(cards.scans(10), progress=lambda stage, done, total: stages.append((stage, done, total)))
    inspector = Inspector(training.model)
    for shift in range(10):
        number = "".join(map(str, (np.arange(20) + shift) % 10))
        assert inspector.inspect(cards.frame(100 + shift, number), number).passed
    assert training.notes[0].startswith(f"Method {training.model.method}: ")
    assert all(0 <= done <= total for _, done, total in stages)
    assert len({stage for stage, _, _ in stages}) > 2


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (4, {}, "from 5 to 10,000 scans"),
        (10, {"method": "best"}, "auto, pixels or qr"),
        (10, {"threshold": 95}, "at most 1"),
        (10, {"region": (5000, 0, 100, 100)}, "outside the scans"),
        (10, {"region": (0, 0, 60, 20)}, "that --region holds the whole number"),
    ],
)
def test_what_cannot_give_a_model_is_refused_with_the_cause(count, options, message):
    with pytest.raises(InputError, match=message):
        train(Drawn(step=1).scans(count), **options)
