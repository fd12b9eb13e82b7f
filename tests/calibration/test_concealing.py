"""A secret whose scans share most characters, printed on strong artwork."""

from functools import cache

import numpy as np

from inspector.api import Inspector
from inspector.simulator.cards import card, scans
from inspector.simulator.random_designs import random_design
from inspector.vision.print_model import CELL_WIDTH
from tests.benchmarks.designs import STRIDE, by_labels

SEED = 661
DESIGN = random_design(SEED)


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
