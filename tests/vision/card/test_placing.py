"""A good print is taken from its own place, and measured as straight."""

import numpy as np
import pytest

from calibration import proving
from calibration.design.placing import fit_place, usual_rows
from inspector.api import Inspector
from inspector.simulator.cards import card, scans
from inspector.simulator.random_designs import random_design
from inspector.vision.card.places import offset_of, seeming_turn_deg
from tests.benchmarks.designs import STRIDE, by_labels

DROPS = np.array([0, 0.2, 0, -0.2, 0, 0.1, -0.1, 0.3, 0, -0.3])  # cell pixels, of each digit in its cell


def poses_of(text, degrees=0):
    centres = 8 * np.arange(len(text)) + 1j * DROPS[[*map(int, text)]]
    rows = np.column_stack([centres, np.ones(len(text)), np.full(len(text), 1j)])
    return (0.3 * rows * np.exp(1j * np.radians(degrees))).astype(np.complex64).view(np.float32)


@pytest.mark.parametrize("askew_deg", [0, 4], ids=["straight scans", "one scan askew"])
def test_a_short_prints_angle_does_not_depend_on_its_characters(askew_deg):
    texts = [str(number) for number in range(210, 225)]
    seen = np.array([poses_of(text, askew_deg * (text == "212")) for text in texts])
    usual = usual_rows(seen)
    place = fit_place(seen, usual, 0, None, texts)
    assert place.tolerance_deg == 2
    assert offset_of(poses_of("907"), usual)[2] > 1
    for text in "907", "709", "333":
        for degrees in 0, 3:
            measured = offset_of(poses_of(text, degrees), usual)[2] - seeming_turn_deg(text, place.turns_deg)
            assert measured == pytest.approx(degrees, abs=0.4)


@pytest.mark.parametrize(
    ("seed", "indices"),
    [(329, (16, 62, 80, 101)), (368, (74, 173, 470))],
    ids=["faint and short, among like lines", "proportional, after other text"],
)
def test_a_print_is_read_where_it_belongs(seed, indices, monkeypatch):
    monkeypatch.setattr(proving, "_LEAST_APART", 0)  # the faint one can be found, though not read safely
    design = random_design(seed, "tuning")
    inspector = Inspector(by_labels(list(scans(design, 15, seed)), "pixels").model)
    for index in indices:
        made = card(design, seed, index * STRIDE)
        found = inspector.inspect(made.frame, made.expected).boxes
        apart_px = np.hypot(*(found - made.boxes).mean(axis=1).T)
        assert apart_px.max() < design.prints[0].char_px / 4, index
