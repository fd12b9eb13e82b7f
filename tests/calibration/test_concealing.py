"""A secret whose scans share most characters."""

from dataclasses import replace
from functools import cache

import numpy as np

from inspector.api import Inspector
from inspector.simulator.cards import card, scans
from inspector.simulator.design import Field
from inspector.simulator.random_designs import random_design
from inspector.simulator.showcase import WHOLE_CARD
from inspector.vision.print_model import CELL_WIDTH
from tests.benchmarks.designs import STRIDE, by_labels

SEED = 661
DESIGN = random_design(SEED)  # with strong artwork behind its print


@cache
def model():
    cards = list(scans(DESIGN, 12, SEED))
    for one in cards:
        one.record["pan"] = one.record.pop("number")
    return by_labels(cards, "pixels").model


def test_the_limits_allow_for_the_blur_behind_it():
    inspector = Inspector(model())
    assert model().secrecy.secrets == {"pan"}
    for index in range(12):
        good, blotted = (card(DESIGN, SEED, STRIDE * index, *how) for how in ((), ("blot",)))
        assert inspector.inspect(good.frame, good.expected).passed
        assert not inspector.inspect(blotted.frame, blotted.expected).passed


def test_the_artwork_behind_the_shared_characters_has_no_detail_that_could_outline_them():
    picture = model().prints[0].model.backdrop.picture
    detail = abs(np.diff(picture, 2, axis=1)).mean(axis=1)
    middle = len(picture) // 2
    shared, own = detail[middle - 4 * CELL_WIDTH : middle], detail[middle + 5 * CELL_WIDTH :][:CELL_WIDTH]
    assert np.median(shared) < 0.3 * own.mean()


def test_the_heights_of_a_pins_characters_do_not_tell_their_order():
    key, _, short = WHOLE_CARD.prints
    pin = replace(short, field=Field("pin", 4, prefix="7294"), group=0)
    design = replace(WHOLE_CARD, prints=(replace(key, field=Field("serial", 6, 5), rows=1), pin))
    taught = by_labels(list(scans(design, 8)), "pixels").model
    assert {one.field: one.place.turns_deg.any() for one in taught.prints} == {"serial": True, "pin": False}
    good = card(design)
    assert Inspector(taught).inspect(good.frame, good.record).passed
