"""The least defects that must fail, and good print that must pass, where the picture makes it hard."""

from functools import cache, partial

import numpy as np
import pytest

from calibration.scans import Scan
from calibration.trainer import train
from inspector import Inspector
from inspector.records.images import to_grey8
from inspector.simulator.cards import card, scans
from inspector.simulator.setup import Setup
from tests.support import DEMO_MODEL

LEAST_DEFECTS = [("blot", 0.255), ("void", 0.255), ("half", 0.35), ("ghost", 0.45), ("faint", 0.55)]
# Hard-edged artwork, which lies up to three pixels otherwise behind each number, and short rows.
ARTFUL = Setup(typeface="ocr-a", length=20, rows=4, group=0, artwork="swoosh", char_px=12)


@cache
def taught(setup):
    labelled = [
        Scan(str(i), one.printed, partial(to_grey8, one.frame)) for i, one in enumerate(scans(setup, 20))
    ]
    return Inspector(train(labelled).model)


def under_glare(defect, share, added, count=15):
    """Results with a highlight on the character at fault. From about 50 grey levels, the ground saturates."""
    inspector = Inspector.load(DEMO_MODEL)
    for index in range(count):
        made = card(Setup(), 3, index, defect, share=share)
        x, y = made.boxes[made.positions[0] - 1 if made.positions else 9].mean(axis=0)
        rows, columns = np.ogrid[:480, :640]
        glare = added * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 40**2)
        yield inspector.inspect(np.minimum(made.frame + glare, 255).astype(np.uint8), made.expected)


def test_good_print_passes_under_glare_that_saturates_the_ground():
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
