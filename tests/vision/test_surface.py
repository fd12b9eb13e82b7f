"""Shifting artwork, dust and displaced characters, whose true place and size are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from inspector.simulator.cards import card
from inspector.simulator.setup import Setup
from inspector.vision.finding.detection import Detection
from inspector.vision.print_model import BACKDROP_HEIGHT, Backdrop
from inspector.vision.reader import Reader
from inspector.vision.reading.backdrop import place_backdrop, unshifted
from inspector.vision.reading.crowding import without_crowding
from inspector.vision.reading.surface import without_backdrop
from tests.vision.drawn_strips import CLASSES, GAIN, GLYPHS, LAYOUT, PRINT, columns_of, drawing, strip_of

NOISE = np.random.default_rng(0).normal(0, 1.2, (400, BACKDROP_HEIGHT))
BACKDROP = Backdrop(np.float32(ndimage.gaussian_filter(NOISE, 1.5)), 0.8)
OWN = np.zeros((len(CLASSES), 2), np.float32)
HOME, ALONG = unshifted(OWN, LAYOUT, len(BACKDROP.picture))


def on_artwork(ink, places):
    points = np.broadcast_arrays(places[:, :1], places[:, 1:] + np.arange(16))
    behind = ndimage.map_coordinates(BACKDROP.picture, points, order=1)
    return strip_of(ink + behind * (1 - BACKDROP.opacity * ink), -160)


@given(st.floats(-4.5, 4.5), st.floats(-4.5, 4.5), st.floats(-0.6, 0.6))
def test_artwork_is_found_where_it_lies_and_taken_out(x, y, turn):
    places = HOME + np.column_stack([x + 0 * ALONG, y + turn * ALONG])
    strip = on_artwork(drawing(), places)
    assert np.allclose(place_backdrop(strip, drawing(), OWN, LAYOUT, BACKDROP)[1], places, atol=0.15)
    found = Detection(OWN, OWN, strip, CLASSES, OWN[:, 0].copy(), 1.0)
    left = without_backdrop(found, LAYOUT, GLYPHS, BACKDROP) - strip_of(drawing(), -160)
    assert abs(left).mean() < 0.02 * GAIN


@pytest.mark.parametrize("shift", [np.nan, np.inf, -1e9, 300])
def test_a_character_that_is_nowhere_reads_nothing_outside_the_picture(shift):
    artwork, _ = place_backdrop(strip_of(drawing()), drawing(), OWN + np.float32(shift), LAYOUT, BACKDROP)
    assert abs(artwork).max() <= 2 * abs(BACKDROP.picture).max()


def faint_card(index, defect="", specks=0):
    """With a quarter of the usual contrast, and black specks of one pixel on a character."""
    made = card(Setup(artwork="plain"), 3, index, defect, share=0.255 if defect else None)
    frame, (x, y) = np.uint8(130 + made.frame / 4), made.boxes[9].mean(axis=0).astype(int)
    frame[y - 2 : y - 2 + 4 * specks : 4, x] = 0
    return frame, made.expected


def test_dust_that_outshines_the_ink_counts_by_its_area_and_hides_no_defect():
    limits = PRINT.limits._replace(faintest=0.05)
    plain, dusty = (Reader(replace(PRINT, glyphs=GLYPHS, limits=limits, dusty=one)) for one in (False, True))
    for index in range(10):
        frame, expected = faint_card(index, specks=1)
        assert plain.read(frame).reason != "ok"
        assert dusty.read(frame)[:2] == ("ok", expected)
        assert all(dusty.read(faint_card(index, defect)[0]).reason != "ok" for defect in ("blot", "void"))


def with_one_character_moved(index, shift):
    made = card(Setup(artwork="plain"), 3, index)
    frame, (left, top), (right, bottom) = made.frame.copy(), *made.boxes[11, [0, 2]].round().astype(int)
    part = np.s_[top - 2 : bottom + 2, left : right + 2]  # the last of its group
    frame[part] = ndimage.shift(frame[part], shift, mode="nearest")
    return frame, made.expected


def test_a_character_that_stands_off_its_row_passes_at_the_second_look():
    once, twice = (Reader(replace(PRINT, reseats=one)) for one in (False, True))
    cards = [with_one_character_moved(index, (1, 1)) for index in range(10)]
    assert sum(once.read(frame).reason != "ok" for frame, _ in cards) > 5
    assert all(twice.read(frame)[:2] == ("ok", expected) for frame, expected in cards)


def test_a_neighbour_that_stands_too_close_is_taken_out_of_a_cell():
    poses = np.column_stack([LAYOUT.centres, np.tile([1, 0, 0, 1], (len(CLASSES), 1))]).astype(np.float32)
    shapes = GLYPHS.shapes[:, 0].reshape(-1, 12, 16)
    with_blank = np.array([*shapes, 0 * shapes[0]])
    even, alone = drawing(), drawing(np.where(np.arange(len(CLASSES)) == 9, CLASSES, 10), with_blank)
    poses[9, 0] += 2
    crowded = even - alone + np.roll(alone, 2, axis=0)
    crowded[columns_of(9)] = np.roll(crowded, -2, axis=0)[columns_of(9)]
    found = Detection(poses, poses[:, :2] * 0, strip_of(crowded), CLASSES, np.ones(len(CLASSES), "f4"), 1.0)
    gains = np.full(len(even), GAIN, np.float32)
    assert abs(found.strip - strip_of(even)).max() > 0.4 * gains[0]
    assert abs(without_crowding(found, LAYOUT, GLYPHS.shapes, gains) - strip_of(even)).max() < 0.1 * gains[0]


@pytest.mark.parametrize("defect", ["blot", "void", "half"])
def test_the_second_look_hides_no_defect(defect):
    reader = Reader(replace(PRINT, reseats=True))
    cards = [card(Setup(artwork="plain"), 3, index, defect, share=0.255) for index in range(15)]
    assert all(reader.read(made.frame).reason != "ok" for made in cards)
