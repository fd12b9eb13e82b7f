"""The least defects that must fail, and good print that must pass, where the picture makes it hard."""

from functools import cache, partial

import cv2
import numpy as np
import pytest

from calibration.design.assembly import DesignOptions
from calibration.scans import Scan
from calibration.trainer import train
from inspector import Inspector
from inspector.records.images import to_grey8
from inspector.simulator.camera import illuminate, photograph, random_pose
from inspector.simulator.cards import card, number, print_card, scans
from inspector.simulator.setup import Setup
from tests.support import DEMO_MODEL

LEAST_DEFECTS = [("blot", 0.255), ("void", 0.255), ("half", 0.35), ("ghost", 0.45), ("faint", 0.55)]
# Hard-edged artwork, which lies up to three pixels otherwise behind each number, and short rows.
ARTFUL = Setup(typeface="ocr-a", length=20, rows=4, group=0, artwork="swoosh", char_px=12)


@cache
def taught(setup, count=20, seed=0):
    labelled = [
        Scan(str(i), one.printed, partial(to_grey8, one.frame))
        for i, one in enumerate(scans(setup, count, seed))
    ]
    return Inspector(train(labelled, design=DesignOptions(check=False)).model)


def under_glare(defect, share, added, count=15):
    """Results with a highlight on the character at fault. From 50 grey levels, the card saturates."""
    inspector = Inspector.load(DEMO_MODEL)
    for index in range(count):
        made = card(Setup(), 3, index, defect, share=share)
        x, y = made.boxes[made.positions[0] - 1 if made.positions else 9].mean(axis=0)
        rows, columns = np.ogrid[:480, :640]
        glare = added * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 40**2)
        yield inspector.inspect(np.minimum(made.frame + glare, 255).astype(np.uint8), made.expected)


def test_good_print_passes_under_glare_that_saturates_the_background():
    results = list(under_glare("", None, 85))
    assert all(result.passed for result in results)
    assert np.median([result.glare for result in results]) > 0.05


@pytest.mark.parametrize("added", [85, 130, 255])
@pytest.mark.parametrize(("defect", "share"), [*LEAST_DEFECTS, ("missing", None), ("lookalike", None)])
def test_glare_hides_no_defect(defect, share, added):
    assert not any(result.passed for result in under_glare(defect, share, added))


def test_glare_that_takes_the_ink_is_named_as_the_cause():
    results = list(under_glare("", None, 170))
    assert not any(result.passed for result in results)
    assert sum("Glare" in result.message for result in results) > len(results) / 2


def test_shifting_artwork_rejects_no_good_card_and_hides_no_defect():
    def passes(index, defect, share=None):
        made = card(ARTFUL, 1, index, defect, share=share)
        return taught(ARTFUL).inspect(made.frame, made.expected).passed

    assert all(passes(index, defect) for index in range(40) for defect in ("", "speck"))
    assert not any(passes(index, *defect) for index in range(20) for defect in LEAST_DEFECTS)


def test_a_second_number_is_seen_when_the_coarse_search_is_far_off_for_both():
    setup = Setup(typeface="times", group=8, artwork="swoosh", char_px=16.8, frame_size=(800, 600))
    made = card(setup, 8012, 566, "two-cards")
    assert "Two numbers" in taught(setup, 30, 8012).inspect(made.frame, made.expected).message


def test_a_second_number_is_seen_when_the_coarse_search_crosses_its_rows():
    setup = Setup(typeface="dot-wide", length=24, rows=3, quarter_turns=1, artwork="bubbles", char_px=17.4)
    made = card(setup, 4019, 606, "two-cards")
    assert "Two numbers" in taught(setup, 30, 4019).inspect(made.frame, made.expected).message


def paler(ink):
    return ink * 0.65


def bolder(ink):
    return cv2.dilate(ink, np.ones((5, 5)))


def smudged(ink):
    return np.maximum(ink, 110)


@pytest.mark.parametrize(
    ("change", "run"),
    [
        (paler, slice(9, 13)),
        (paler, slice(29, 32)),
        (paler, slice(16, 32)),
        (bolder, slice(4, 8)),
        (bolder, slice(32)),
        (smudged, slice(13, 14)),
    ],
)
def test_a_run_of_characters_that_are_all_alike_in_their_fault_fails(change, run):
    inspector, setup = Inspector.load(DEMO_MODEL), Setup().design
    for index in range(10):
        rng, expected = np.random.default_rng(index), number(setup, 5, index)
        made, _ = print_card(setup, 5, index, "", rng)
        printed = made.prints[0]
        for cell in printed.cells[run]:
            printed.ink[cell] = change(printed.ink[cell])
        frame = photograph(setup, [(illuminate(setup, made.picture(rng), rng), random_pose(setup, rng))], rng)
        assert set(inspector.inspect(frame, expected).positions) & {i + 1 for i in range(32)[run]}
