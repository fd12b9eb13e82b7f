from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.api import Inspector
from inspector.cameras.camera import Frame
from inspector.judging.views import judge_views
from inspector.line.free_running.tracker import MAX_VIEWS, TOUCHING, Tracker, cards_in
from inspector.simulator.belt import Belt
from inspector.simulator.cards import card
from inspector.simulator.setup import Setup
from inspector.vision.card.card_reading import CardReading, PrintReading
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason
from inspector.vision.result import Result
from tests.line.rig import Line, write_frames, write_numbers

VIEW = 320


def plain_cards(gaps, travel, length=160, belt=30, turns=0):
    """Frames of cards with no print, told apart by their grey: 100, 110 and so on."""
    strip = [np.full(VIEW, belt)]
    for index, gap in enumerate(gaps):
        strip += [np.full(length, 100 + 10 * index), np.full(gap, belt)]
    strip = np.concatenate([*strip, np.full(VIEW, belt)])
    noise = np.random.default_rng(0).integers(-4, 5, size=(7, 120, VIEW))
    for number, place in enumerate(travel(len(strip) - VIEW)):
        image = np.full((120, VIEW), belt)
        image[20:100] = strip[place : place + VIEW]
        yield Frame(str(number), np.rot90((image + noise[number % 7]).astype(np.uint8), turns).copy())


def steady(step):
    return lambda end: range(0, end, step)


def shown(card):
    """Which cards its views show."""
    return {int(grey) // 10 - 10 for view in card.images for grey in np.unique(view + 5) if 100 <= grey < 200}


@settings(max_examples=25)
@given(
    st.lists(st.integers(8, 400), min_size=1, max_size=4),
    st.integers(10, 30),
    st.sampled_from([100, 160, 400]),
    st.sampled_from([30, 230]),
    st.integers(0, 3),
)
def test_each_card_comes_once_with_views_of_itself_alone(gaps, step, length, belt, turns):
    cards = list(cards_in(plain_cards(gaps, steady(step), length, belt, turns)))
    assert [shown(each) for each in cards] == [{index} for index in range(len(gaps))]
    assert all(len(each.images) >= 2 for each in cards)


@pytest.mark.parametrize("stop", [100, 160, 240, 320])
def test_a_belt_that_stops_and_trembles_makes_no_second_card(stop):
    def travel(end):
        return [*range(0, stop, 20), *[stop - 3, stop + 3] * 100, *range(stop, end, 20)]

    cards = list(cards_in(plain_cards([60, 60], travel)))
    assert [shown(each) for each in cards] == [{0}, {1}]
    assert len(cards[0].images) <= MAX_VIEWS


def test_cards_that_touch_fail_as_one():
    cards = list(cards_in(plain_cards([60, 60, 0, 60, 60], steady(20))))
    assert [each.fault for each in cards] == ["", "", TOUCHING, ""]
    assert [shown(each) for each in cards] == [{0}, {1}, set(), {4}]


def test_an_empty_belt_gives_no_card_whatever_the_light_does():
    levels = [*range(30, 90), 140, 140, 60, 60]
    assert not list(cards_in(Frame("", np.full((120, 160), level, np.uint8)) for level in levels))


def test_a_few_lost_frames_cost_nothing_and_many_fail_the_card_in_view():
    frames = list(plain_cards([60] * 4, steady(20)))
    patchy = [Frame("", fault="lost") if number % 3 == 2 else frame for number, frame in enumerate(frames)]
    assert [shown(each) for each in cards_in(patchy)] == [{0}, {1}, {2}, {3}]
    tracker = Tracker()
    for frame in [*frames[:22], *[Frame("", fault="lost")] * 11]:
        tracker.add(frame)
    assert [each.fault for each in tracker.add(frames[33])] == ["11 frames in a row were lost"]
    assert tracker.lost_count


@pytest.mark.parametrize("turns", [0, 1])
def test_the_line_may_start_with_a_card_standing_in_view(turns):
    frames = [Frame("", image) for image in Belt(Setup(quarter_turns=turns), 3, stops=0, lulls=0)]
    assert len(list(cards_in([frames[19]] * 5 + frames[19:]))) == 3


@pytest.fixture(scope="module")
def inspector(demo_model):
    return Inspector.load(demo_model)


@pytest.mark.parametrize(
    ("views", "reason"),
    [
        ("good good", "ok"),
        ("blurred good good blank", "ok"),
        ("good", "unreadable"),
        ("good blurred", "unreadable"),
        ("good good other good", "mismatch"),
        ("other other", "mismatch"),
        ("good good streak good", "print_defect"),
        ("blank blank", "not_found"),
    ],
)
def test_a_pass_needs_two_views_and_no_sharp_one_against_it(inspector, views, reason):
    good = card(Setup())
    images = {
        "good": good.frame,
        "blurred": cv2.GaussianBlur(good.frame, (0, 0), 2.5),
        "other": card(Setup(), defect="wrong").frame,
        "streak": card(Setup(), defect="streak").frame,
        "blank": card(Setup(), defect="blank").frame,
    }
    result, _ = judge_views(inspector, [images[name] for name in views.split()], good.expected)
    assert (result.reason, result.passed) == (reason, reason == "ok")


def views_of(*readings):
    """Stands in for an inspector whose views are already read: (reason, text, focus) each."""
    prints = [
        PrintReading("number", Reading(Reason(r), text, focus=focus, whole=True))
        for r, text, focus in readings
    ]
    results = [Result(CardReading((one,)), None, ("number",)) for one in prints]
    return SimpleNamespace(inspect=results.__getitem__), range(len(results))


@pytest.mark.parametrize(
    ("third", "reason"),
    [
        (("print_defect", "5678????", 1.9), "ok"),  # fitted one group along
        (("unreadable", "12345679", 1.0), "ok"),  # two numbers are in view
        (("print_defect", "1234567?", 1.0), "print_defect"),
        (("print_defect", "????????", 1.0), "print_defect"),  # damaged throughout
        (("print_defect", "??????9?", 1.0), "print_defect"),
        (("ok", "12345679", 0.5), "mismatch"),  # blurred, and yet clearly another number
    ],
)
def test_one_misfitted_view_neither_fails_a_card_nor_helps_it_pass(third, reason):
    good = ("ok", "12345678", 1.0)
    assert judge_views(*views_of(good, third, good), "12345678")[0].reason == reason
    assert not judge_views(*views_of(good, third), "12345678")[0].passed


def test_a_card_is_not_judged_by_a_neighbour_whose_number_is_in_view(inspector):
    setup = Setup()
    cards = [card(setup, 0, 0), card(setup, 0, 1, "blank"), card(setup, 0, 2), card(setup, 0, 3)]
    height, width = cards[0].frame.shape
    bare = np.full((height, 3 * width), np.median(cards[0].frame[:4]), np.uint8)
    strip = np.hstack([bare, *(each.frame for each in cards), bare])
    places = range(0, strip.shape[1] - 3 * width, width // 5)
    frames = (Frame("", strip[:, place : place + 3 * width].copy()) for place in places)
    pairs = zip(cards_in(frames), cards, strict=True)
    results = [judge_views(inspector, seen.images, truth.expected)[0] for seen, truth in pairs]
    assert [result.reason for result in results] == ["ok", "not_found", "ok", "ok"]


def test_a_running_line_gives_each_card_on_the_belt_its_verdict(tmp_path):
    belt = Belt(Setup(), 14, bad=0.4, defects=["blank", "repeat", "wrong"], stops=0.3)
    write_frames(tmp_path / "frames", belt)
    job = {"file": write_numbers(tmp_path / "job.csv", [truth.expected for truth in belt.truth])}
    with Line(tmp_path, camera={"trigger": "free"}, job=job) as line:
        line.wait(lambda status: status.finished)
        found = [(verdict.expected, verdict.verdict) for verdict in line.verdicts()]
    assert found == [(truth.expected, truth.verdict) for truth in belt.truth]
    assert {"blank", "repeat"} <= {truth.defect for truth in belt.truth}
