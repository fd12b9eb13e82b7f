"""Layouts found from the scans and their numbers alone."""

import numpy as np
import pytest

from calibration.discovery import discover
from calibration.scans import Scan, scans_in
from calibration.second_reader import SecondReader
from calibration.trainer import train
from inspector.api import Inspector
from inspector.simulator.cards import scans
from inspector.simulator.random_designs import random_design
from inspector.vision.finding.choice import choose
from inspector.vision.finding.locate import find_prints
from inspector.vision.finding.pattern import pack, pattern_of
from tests.calibration.drawn import Drawn

LAYOUTS = {
    "four characters": (Drawn("####"), [4]),
    "four rows of sixteen": (Drawn("\n".join(["#### #### #### ####"] * 4)), [16] * 4),
    "centred rows of unequal length": (Drawn("########\n##############\n######", centred=True), [8, 14, 6]),
    "rows far apart": (Drawn("##########\n##########", leading=3), [10, 10]),
    "a label before the number": (Drawn("ICCID:" + "#" * 19), [19]),
    "text after each row": (Drawn("########## A1\n########## B2"), [10, 10]),
    "dashes between the groups": (Drawn("####-####-####-####"), [16]),
    "groups far apart": (Drawn("####    ####    ####"), [12]),
    "characters far apart": (Drawn("#" * 10, tracking=1.2), [10]),
    "other digits in the same row": (Drawn("PIN ????  ############  ??/??"), [12]),
    "a second line just like it": (Drawn("???? ???? ???? ????\n#### #### #### ####"), [16]),
    "letters anywhere": (Drawn("%%%% %%%% %%%% %%%%"), [16]),
    "upside down, light on dark": (Drawn("##########\n######", turns=2, inverted=True), [10, 6]),
    "turned, in frames of different sizes": (Drawn(turns=1, ragged=True, belt=250), [20]),
    "one row, mirrored": (Drawn(mirrored=True), [20]),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_layout_is_found_and_fits_other_cards(name):
    cards, rows = LAYOUTS[name]
    (found,) = discover(cards.scans(12), SecondReader(), lambda done, total: None)
    alphabet, search, layout, *_ = found.design
    assert np.diff(layout.row_starts).tolist() == rows
    for index in range(100, 105):
        number, _ = choose(find_prints(cards.frame(index), pack(pattern_of(found.design))), search)
        assert "".join(alphabet[k] for k in number.shapes) == cards.number(index)


def test_two_characters_that_the_detector_often_overlooks_are_found_in_every_scan():
    cards = scans(random_design(216, whole=True), 20, 216)
    labelled = [Scan(str(i), "", one.frame.copy).labelled(one.record) for i, one in enumerate(cards)]
    prints = discover(labelled, SecondReader(), lambda done, total: None)
    assert [(one.field, len(one.known)) for one in prints] == [("pan", 20), ("cvv", 20)]


@pytest.mark.parametrize("numbers", [["37"] * 8, ["12", "37", "45", "90", "68"]])
def test_two_characters_that_each_stand_at_one_position_keep_their_row_level(numbers):
    frames = [Drawn("##").frame(i, number) for i, number in enumerate(numbers)]
    labelled = [Scan(str(i), number, frames[i].copy) for i, number in enumerate(numbers)]
    (found,) = discover(labelled, SecondReader(), lambda done, total: None)
    assert len(found.known) == len(numbers)
    assert abs(np.angle(complex(*found.design.search.axes[:2]), deg=True)) < 4


def test_a_region_helps_the_search_but_does_not_confine_the_line():
    cards = Drawn()
    inspector = Inspector(train(cards.scans(10), region=(60, 100, 2000, 90)).model)
    assert inspector.inspect(np.pad(cards.frame(100), (200, 0), "edge"), cards.number(100)).passed


def test_uneven_inkjet_print_that_hardly_changes_is_read_as_labelled(shared_data):
    cans = scans_in(shared_data / "cans" / "scans")
    inspector = Inspector(train(cans).model)
    reasons = [inspector.inspect(scan.load(), scan.labels).reason for scan in cans]
    assert [reason for reason in reasons if reason != "ok"] in ([], ["unreadable"])  # one has glare on its 6
