from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import InputError
from inspector.simulator.cards import DEFECTS, card, line_cards, print_card, scans
from inspector.simulator.conditions import CONDITIONS
from inspector.simulator.defects import BAD_SHARE, BLEMISHES, MISPRINTS
from inspector.simulator.setup import Setup, random_setup
from inspector.simulator.typefaces import ALPHABET, TYPEFACES, glyph

HARD = Setup(conditions="hard")
VARIED = [random_setup(seed, "tuning", "hard") for seed in range(7)]
VARIED += [random_setup(seed, "held-back") for seed in range(5)]
seeds = st.integers(0, 2**32)


def read(setup, shown):
    """The digits in a card's boxes, by plain correlation with the typeface."""
    grey = cv2.cvtColor(shown.frame, cv2.COLOR_BGR2GRAY) if setup.colour else shown.frame
    shapes = [cv2.GaussianBlur(glyph(setup.typeface, digit, (24, 16)), (0, 0), 1) for digit in "0123456789"]
    target = np.float32([(0, 0), (16, 0), (16, 24), (0, 24)]) - 0.5
    text = ""
    for box in shown.boxes:
        cell = cv2.warpPerspective(grey, cv2.getPerspectiveTransform(np.float32(box), target), (16, 24))
        ink = cell if setup.light_on_dark else 255 - cell
        text += str(np.argmax([cv2.matchTemplate(ink, shape, cv2.TM_CCOEFF_NORMED) for shape in shapes]))
    return text


def inside(setup, shown):
    return ((shown.boxes >= 0) & (shown.boxes < setup.frame_size)).all()


@pytest.mark.parametrize("setup", VARIED, ids=lambda setup: setup.typeface)
def test_the_frame_shows_what_the_truth_says_is_printed(setup):
    for index, defect in enumerate(["", "wrong", "lookalike", "swap", "upside-down", "two-cards"]):
        shown = card(setup, 1, index, defect)
        assert shown.frame.shape[1::-1] == setup.frame_size
        assert read(setup, shown) == shown.printed
        differences = [a != b for a, b in zip(shown.expected, shown.printed, strict=True)]
        assert shown.positions == tuple(np.flatnonzero(differences) + 1)
        assert bool(shown.positions) == (defect in MISPRINTS)


@pytest.mark.parametrize("setup", [HARD, *VARIED], ids=lambda setup: setup.typeface)
def test_every_defect_makes_a_bad_card_and_a_speck_a_good_one(setup):
    rng = np.random.default_rng(0)
    for index in range(5):
        for defect in ("", "speck", *DEFECTS):
            _, truth = print_card(setup.design, 0, index, defect, rng)
            assert truth.verdict == ("fail" if defect in DEFECTS else "pass"), truth


@given(seeds, st.sampled_from(sorted(BLEMISHES)))
def test_the_share_is_the_ink_that_really_changed(seed, defect):
    good, _ = print_card(HARD.design, seed, 0, "", np.random.default_rng(seed))
    bad, truth = print_card(HARD.design, seed, 0, defect, np.random.default_rng(seed))
    clean, spoilt = good.prints[0], bad.prints[0]
    change = np.abs(clean.ink.astype(int) - spoilt.ink)
    shares = np.array([change[cell].sum() / clean.ink[cell].sum() for cell in clean.cells])
    assert truth.share == pytest.approx(shares.max())
    assert truth.positions == tuple(np.flatnonzero(shares >= BAD_SHARE) + 1)


@given(seeds, st.sampled_from(["blot", "void", "half"]), st.floats(0.04, 0.24))
def test_a_blemish_between_the_fixed_sizes_has_the_share_asked_for(seed, defect, share):
    shown = card(Setup(), seed, 0, defect, share=share)
    assert share <= shown.share + 1e-9 < share + 0.006
    assert shown.verdict == "either"


@pytest.mark.parametrize("typeface", TYPEFACES)
def test_a_good_print_never_gains_or_loses_a_bad_share_of_ink(typeface):
    hard = CONDITIONS["hard"]
    for digit in "148":
        thin, usual, heavy = (
            glyph(typeface, digit, (48, 32), w).sum() for w in (-hard.weight, 0, hard.weight)
        )
        assert 1 - BAD_SHARE < hard.density[0] * thin / usual < 1 < heavy / usual < 1 + BAD_SHARE


@pytest.mark.parametrize("typeface", ["ocr-a", "ocr-b", "dot-matrix"])
def test_the_fonts_that_ship_have_every_character(typeface):
    assert len({glyph(typeface, character, (24, 16)).tobytes() for character in ALPHABET}) == len(ALPHABET)


@given(seeds, st.integers(0, 3))
def test_a_good_card_is_wholly_in_the_frame(seed, quarter_turns):
    frame = card(replace(HARD, quarter_turns=quarter_turns), seed).frame
    edges = [frame[:1], frame[-1:], frame[:, :1].T, frame[:, -1:].T]
    assert max(cv2.blur(edge, (9, 1)).max() for edge in edges) < 50


@given(seeds)
def test_a_half_visible_card_has_part_of_its_number_outside(seed):
    assert inside(HARD, card(HARD, seed))
    assert not inside(HARD, card(HARD, seed, 0, "half-visible"))


def test_a_seed_fixes_the_cards():
    first, again, other = (list(line_cards(HARD, 20, seed, bad=0.5)) for seed in (1, 1, 2))
    assert all(np.array_equal(a.frame, b.frame) for a, b in zip(first, again, strict=True))
    assert not any(np.array_equal(a.frame, b.frame) for a, b in zip(first, other, strict=True))


def test_numbers_count_up_and_scans_have_their_own():
    numbers = [shown.expected for shown in line_cards(Setup(), 30)]
    assert (np.diff([int(text[:20]) - int(numbers[0][:20]) for text in numbers]) == 1).all()
    assert not {scan.expected for scan in scans(Setup())} & set(numbers)


def test_a_line_shows_every_defect_before_it_repeats_one():
    assert {shown.defect for shown in line_cards(Setup(), len(DEFECTS), bad=1)} == set(DEFECTS)


def test_the_pools_share_no_typeface_or_artwork():
    tuning, held_back = ([random_setup(seed, pool) for seed in range(70)] for pool in ("tuning", "held-back"))
    assert {setup.typeface for setup in tuning + held_back} == set(TYPEFACES)
    for part in ("typeface", "artwork"):
        assert not {getattr(s, part) for s in tuning} & {getattr(s, part) for s in held_back}


@pytest.mark.parametrize("defect", DEFECTS)
@pytest.mark.parametrize(
    "setup",
    [
        Setup(length=4, rows=4, char_px=6, frame_size=(240, 180), letters="MW", colour=True),
        Setup(length=64, rows=3, group=1, quarter_turns=1, frame_size=(801, 601), conditions="hard"),
    ],
)
def test_the_extreme_set_ups_take_every_defect(setup, defect):
    shown = card(setup, 0, 0, defect)
    assert (len(shown.expected), shown.verdict) == (setup.length, "fail")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"typeface": "comic"}, "choose from ocr-b"),
        ({"rows": 5}, "from 1 to 4"),
        ({"char_px": float("nan")}, "height"),
        ({"char_px": 30}, "does not fit"),
        ({"letters": "é"}, "capitals"),
    ],
)
def test_an_impossible_set_up_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        Setup(**change)
