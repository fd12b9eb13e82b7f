"""A colour camera's frames keep their colour from the source to the replay."""

from dataclasses import replace

import numpy as np

from inspector.cameras.camera import Frame
from inspector.line.free_running.tracker import cards_in
from inspector.qa.sources import open_source
from inspector.records.images import list_images, load_image
from inspector.simulator.belt import Belt
from inspector.simulator.setup import Setup
from tests.cameras.sources import tinted
from tests.line.rig import Line, good_cards
from tests.support import inspector


def test_a_colour_frame_is_judged_recorded_replayed_and_captured_as_it_is(tmp_path):
    first, second = good_cards(2)
    line = Line(tmp_path, [replace(first, frame=tinted(first.frame)), second], recording={"frames": "all"})
    with line:
        assert [verdict.reason for verdict in line.verdicts(2)] == ["ok", "ok"]
    assert inspector("capture", line.path, tmp_path / "scans").returncode == 0
    replayed = [card.load().images[0] for card in open_source(line.config.data).cards]
    captured = map(load_image, list_images(tmp_path / "scans"))
    for card, *frames in zip(line.cards, replayed, captured, strict=True):
        assert all(np.array_equal(frame, card.frame) for frame in frames)


def test_a_belt_in_colour_gives_each_card_its_views_in_colour():
    cards = list(cards_in(Frame("", tinted(image)) for image in Belt(Setup(), 2, bad=0, stops=0, lulls=0)))
    assert [{view.ndim for view in card.images} for card in cards] == [{3}, {3}]
