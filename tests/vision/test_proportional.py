"""Print in which a character's place depends on those before it."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from calibration.design.assembly import DesignOptions
from calibration.scans import Scan
from calibration.spacing import Inks, Steps, fit_spacing
from calibration.trainer import train
from inspector.api import Inspector
from inspector.records.images import to_grey8
from inspector.simulator.cards import card, scans
from inspector.simulator.setup import Setup

SETUP = Setup(typeface="times", length=12, group=0, spacing="proportional", char_px=18, frame_size=(800, 600))


@cache
def taught(setup=SETUP):
    labelled = [
        Scan(str(i), one.printed, partial(to_grey8, one.frame)) for i, one in enumerate(scans(setup, 15))
    ]
    return Inspector(train(labelled, design=DesignOptions(check=False)).model)


def test_only_proportional_print_gets_widths_and_its_1_is_the_narrowest():
    assert taught().model.prints[0].model.layout.advances[:10].argmin() == 1
    assert not len(taught(replace(SETUP, spacing=Setup().spacing)).model.prints[0].model.layout.advances)


def test_a_card_passes_wherever_its_ones_stand():
    for index, number in enumerate(("111111111111", "101418171011", "890234567890", "811161110003")):
        assert taught().inspect(card(SETUP, 0, index, expected=number).frame, number).passed, number


def test_no_card_passes_with_a_character_missing_or_wrong():
    for defect in ("missing", "wrong"):
        for position in range(1, SETUP.length + 1):
            made = card(SETUP, 0, position, defect, position=position)
            assert not taught().inspect(made.frame, made.expected).passed, (defect, position)


def test_an_extra_character_after_a_narrow_last_one_fails():
    setup = replace(SETUP, typeface="dot-wide", char_px=24)
    for index in range(40):
        made = card(setup, 0, index, "extra", expected="890234567891")
        assert not taught(setup).inspect(made.frame, made.expected).passed, made.printed


@pytest.mark.parametrize(("lean", "proportional"), [(-1.4, True), (0, False)])
def test_a_1_that_only_ever_ends_a_group_is_narrow_if_it_stands_early(lean, proportional):
    numbers = np.array([[*map(int, f"898651880501{730 + i}")] for i in range(15)])
    lengths = np.tile([8, 8, 14, 8, 8, 14 + 2 * lean, 8, 8, 14, 8, 8, 14 + 2 * lean, 8, 8], (15, 1))
    steps = Steps(lengths, np.stack([numbers[:, :-1], numbers[:, 1:]], axis=-1), np.zeros(14, bool))
    inks = Inks(*np.zeros((2, 36)))
    inks.width[:10] = 5.7
    inks.width[1], inks.lean[1] = 3.2, lean
    assert (fit_spacing(steps, inks) is not None) == proportional


def test_an_upside_down_card_is_named_so():
    made = card(SETUP, 0, 1)
    assert "upside down" in taught().inspect(np.rot90(made.frame, 2), made.expected).message
