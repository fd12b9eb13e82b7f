import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector import Inspector
from inspector.errors import InputError
from inspector.simulator.cards import DEFECTS, card
from inspector.simulator.setup import Setup
from tests.support import DEMO_MODEL

GOOD = card(Setup(), 7)


@pytest.fixture(scope="module")
def inspector():
    return Inspector.load(DEMO_MODEL)


def test_a_good_card_passes_with_its_figures(inspector):
    result = inspector.inspect(GOOD.frame, GOOD.expected)
    assert (result.passed, result.reason, result.read) == (True, "ok", GOOD.expected)
    assert (result.positions, result.message, result.whole) == ((), "", True)
    for marks in (result.confidence, result.quality):
        assert marks.shape == (32,)
        assert 0.5 <= marks.min() <= marks.max() <= 1
    assert abs(result.boxes.mean(axis=1) - GOOD.boxes.mean(axis=1)).max() < 1.5
    assert (result.focus, result.contrast, result.glare) == pytest.approx((1, 1, 0), abs=0.3)


@pytest.mark.parametrize("expected", [None, ""])
def test_nothing_passes_without_an_expected_number(inspector, expected):
    result = inspector.inspect(GOOD.frame, expected)
    assert (result.passed, result.reason, result.read) == (False, "no_expected", GOOD.expected)
    assert result.against(GOOD.expected).passed


def test_the_expected_number_may_be_grouped(inspector):
    assert inspector.inspect(
        GOOD.frame, f" {GOOD.expected[:4]} {GOOD.expected[4:8]}-{GOOD.expected[8:]}\n"
    ).passed


def test_a_number_of_another_length_fails_and_says_so(inspector):
    result = inspector.inspect(GOOD.frame, GOOD.expected[:-1])
    assert result.reason == "mismatch"
    assert "31 characters" in result.message


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_bad_card_fails(inspector, defect):
    cards = [card(Setup(), 7, index, defect) for index in range(8)]
    assert not any(inspector.inspect(bad.frame, bad.expected).passed for bad in cards)


@pytest.mark.parametrize("defect", ["wrong", "lookalike", "swap", "missing", "half", "blot", "void"])
def test_the_result_names_the_positions_at_fault(inspector, defect):
    bad = card(Setup(), 7, 1, defect)
    positions = inspector.inspect(bad.frame, bad.expected).positions
    assert set(bad.positions) <= set(positions)
    assert len(positions) <= len(bad.positions) + 2


def test_focus_contrast_and_glare_follow_the_picture(inspector):
    usual = inspector.inspect(GOOD.frame)
    assert inspector.inspect(cv2.GaussianBlur(GOOD.frame, (0, 0), 0.7)).focus < 0.95 * usual.focus
    assert (
        inspector.inspect(cv2.convertScaleAbs(GOOD.frame, alpha=0.75, beta=50)).contrast
        < 0.9 * usual.contrast
    )
    assert inspector.inspect(cv2.convertScaleAbs(GOOD.frame, alpha=1.5)).glare > usual.glare + 0.1


def test_a_frame_from_another_set_up_says_so(inspector):
    other = card(Setup(frame_size=(1280, 960), char_px=20, rows=2))
    result = inspector.inspect(other.frame, other.expected)
    assert not result.passed
    assert "another set-up" in result.message


FORMS = {
    "colour": lambda frame: cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR),
    "alpha": lambda frame: cv2.cvtColor(frame, cv2.COLOR_GRAY2BGRA),
    "one channel": lambda frame: frame[..., None],
    "read-only": lambda frame: np.frombuffer(frame.tobytes(), np.uint8).reshape(frame.shape),
    "by columns": np.asfortranarray,
    "cropped": lambda frame: frame[11:-7, 13:-4],
    "padded": lambda frame: np.pad(frame, 101, "edge"),
    "channels reversed": lambda frame: np.dstack([frame] * 3)[..., ::-1],
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_the_frame_passes_and_is_left_as_it_was(inspector, form):
    frame = FORMS[form](GOOD.frame)
    before = frame.copy()
    assert inspector.inspect(frame, GOOD.expected).passed
    assert np.array_equal(frame, before)


@given(st.integers(1, 500), st.integers(1, 700), st.integers(0, 255), st.booleans())
def test_noise_and_flat_frames_of_any_size_never_pass(inspector, height, width, level, flat):
    frame = np.random.default_rng(level).integers(level * flat, level + 1, (height, width), np.uint8)
    result = inspector.inspect(frame, GOOD.expected)
    assert result.reason == "not_found"
    assert (result.read, result.positions, result.boxes.shape) == ("", (), (0, 4, 2))


@given(st.slices(480), st.slices(640))
def test_a_slice_of_a_bad_card_never_passes(inspector, rows, columns):
    bad = card(Setup(), 7, 2, "lookalike")
    if (frame := bad.frame[rows, columns]).size:
        result = inspector.inspect(frame, bad.expected)
        assert not result.passed
        assert np.isfinite([*result.confidence, *result.quality, result.focus, result.contrast]).all()


@pytest.mark.parametrize(
    "frame",
    [None, "card.png", np.zeros((9, 9)), *(np.zeros(shape, np.uint8) for shape in [9, (0, 9), (9, 9, 2)])],
)
def test_what_is_no_frame_is_refused(inspector, frame):
    with pytest.raises(InputError, match="a frame must"):
        inspector.inspect(frame)


def test_a_frame_with_an_endless_side_is_refused(inspector):
    with pytest.raises(InputError, match="on a side"):
        inspector.inspect(np.zeros((60, 1_000_000), np.uint8))


def test_an_integer_is_refused_as_the_expected_number(inspector):
    with pytest.raises(InputError, match="leading zeros"):
        inspector.inspect(GOOD.frame, int(GOOD.expected))


def test_an_inspector_can_be_sent_to_another_process(inspector):
    assert pickle.loads(pickle.dumps(inspector)).inspect(GOOD.frame, GOOD.expected).passed


def test_threads_may_share_an_inspector(inspector):
    cards = [card(Setup(), 7, index) for index in range(8)] * 20
    with ThreadPoolExecutor(4) as pool:
        read = list(pool.map(lambda one: inspector.inspect(one.frame).read, cards))
    assert read == [one.printed for one in cards]


def test_inspecting_loads_none_of_the_trainer():
    script = (
        "import sys, inspector; inspector.Inspector.load(sys.argv[1]);"
        "print(*{'calibration', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, DEMO_MODEL], text=True).split() == []
