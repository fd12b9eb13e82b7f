"""Print in which a character's place depends on those before it."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from calibration.design.assembly import DesignOptions
from calibration.scans import Scan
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


def test_an_upside_down_card_is_named_so():
    made = card(SETUP, 0, 1)
    assert "upside down" in taught().inspect(np.rot90(made.frame, 2), made.expected).message
