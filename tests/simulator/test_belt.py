from itertools import groupby, islice

import numpy as np
import pytest

from inspector.simulator.belt import Belt
from inspector.simulator.setup import Setup


def centre_levels(belt):
    """The level at the middle of each frame, where the card is blank."""
    return np.array([np.median(frame[236:244, 316:324]) for frame in belt])


@pytest.mark.parametrize("quarter_turns", [0, 1])
def test_each_card_crosses_the_view_once(quarter_turns):
    belt = Belt(Setup(quarter_turns=quarter_turns), 30, seed=1, frames_per_card=20, stops=0.2, lulls=0.1)
    levels = centre_levels(belt)
    runs = [(covered, len(list(run))) for covered, run in groupby(levels > 40)]
    assert len(levels) == len(belt)
    assert [covered for covered, _ in runs] == [False, True] * 30 + [False]
    assert len({frames for covered, frames in runs if not covered}) > 4, "the gaps vary"
    assert max(frames for covered, frames in runs if covered) > 25, "the belt stops with a card in view"


def test_the_belt_starts_and_ends_empty_and_plays_the_same_again():
    belt = Belt(Setup(), 2)
    frames = list(belt)
    assert max(frame.max() for frame in frames[:9] + frames[-9:]) < 50
    assert all(np.array_equal(a, b) for a, b in zip(frames, belt, strict=True))
    assert not np.array_equal(frames[0], frames[1])


def test_a_repeat_has_the_number_of_the_card_before():
    truth = Belt(Setup(), 40, bad=0.3, defects=["repeat"]).truth
    repeats = [index for index, card in enumerate(truth) if card.defect and index]
    assert repeats
    assert all(truth[index].printed == truth[index - 1].printed != truth[index].expected for index in repeats)


def test_frames_are_made_only_as_they_are_needed():
    assert len(list(islice(Belt(Setup(), 100_000), 30))) == 30
