"""The artwork alone, taught from the simulator's own places, on designs that are hard for it."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from calibration.design.coordinates import on_the_card
from calibration.design.golden import Prints, fit_artwork
from calibration.design.placing import in_design, usual_rows
from inspector.records.images import to_grey8
from inspector.simulator.cards import card, scans
from inspector.simulator.random_designs import random_design
from inspector.simulator.setup import random_setup
from inspector.vision.card.artwork import check_artwork
from inspector.vision.card.field_result import cell_boxes, outline_around
from inspector.vision.card.locating import register_card
from inspector.vision.card.places import inverse, pose_between, transform
from inspector.vision.card.registration import Pyramid

BARE_CORNER, GLARING, GREY_BELT = map(random_design, (340, 348, 379))
SEEDS = {BARE_CORNER: 340, GLARING: 348, GREY_BELT: 379}


def poses_of(made):
    boxes = made.boxes
    steps = (boxes[:, 1] - boxes[:, 0]) / 8, (boxes[:, 3] - boxes[:, 0]) / 11.5
    return np.hstack([boxes.mean(axis=1), *steps]).astype(np.float32)


@cache
def taught(design):
    cards = list(scans(design, 15, SEEDS.get(design, 0)))
    frames, poses = [to_grey8(one.frame) for one in cards], np.array([*map(poses_of, cards)])
    laid = on_the_card(frames, [poses], (), None)
    usual = usual_rows(in_design(list(poses), laid.poses))
    prints = Prints([outline_around(cell_boxes(usual))], (), 1.2)
    return fit_artwork(laid, frames, prints), usual


def fault(design, made, change=lambda frame, pose: frame):
    """`change` is given the frame, and the pose from the card's middle in millimetres."""
    (artwork, *_), usual = taught(design)
    frame = change(to_grey8(made.frame).copy(), pose_between(usual, poses_of(made)))
    pyramid = Pyramid(frame, artwork.halvings)
    pose, _ = register_card(pyramid, [pose_between(usual, poses_of(made))], artwork)
    return check_artwork(pyramid, frame, pose, artwork)


@pytest.mark.parametrize(
    ("design", "indices"),
    [(BARE_CORNER, (1, 3, 8)), (GLARING, (36, 93)), (GREY_BELT, (48, 89))],
    ids=["a corner with little artwork", "a small highlight", "a belt as bright as the card"],
)
def test_good_cards_pass_and_stained_ones_fail(design, indices):
    for index in indices:
        assert fault(design, card(design, SEEDS[design], 1009 * index)) is None
        assert fault(design, card(design, SEEDS[design], 1009 * index, "stain"))


def darker(left, top, right, bottom, degrees=0, hollow=False):
    """A faint rectangle on the belt, or only its edge, in millimetres from the card's middle."""

    def change(frame, pose):
        def filled(corners):
            points = np.rint(transform(np.float32(corners), pose)).astype(np.int32)
            return cv2.fillConvexPoly(np.zeros_like(frame), points, 1)

        turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
        shape = filled(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ turn)
        shape -= cv2.erode(shape, np.ones((7, 7))) * hollow
        on_belt = shape > filled([[-43, -27], [43, -27], [43, 27], [-43, 27]])
        return np.where(on_belt, 0.9 * frame, frame).astype(np.uint8)

    return change


def test_a_second_card_fails_on_a_belt_as_bright_as_the_cards():
    for index in range(12):
        assert "second card" in fault(GREY_BELT, card(GREY_BELT, 379, index, "card-under")).message


def test_a_shadow_that_is_now_clearer_and_now_fainter_is_no_second_card():
    design = random_design(611, whole=True)
    design = replace(design, prints=design.prints[:1])
    assert not any(fault(design, card(design, 0, index)) for index in range(30))


@pytest.mark.parametrize("degrees", [0, 2])
def test_a_second_cards_faint_edge_is_enough_also_if_it_is_askew(degrees):
    found = fault(GREY_BELT, card(GREY_BELT, 379), darker(-43, -24, 43, 30, degrees, hollow=True))
    assert "second card" in found.message


@pytest.mark.parametrize(
    "box",
    [(-90, 32.5, 90, 40), (48, -60, 49, 60), (-10, 32, 5, 34)],
    ids=["a rail", "a seam", "dirt"],
)
def test_a_line_on_the_belt_is_no_second_card(box):
    assert fault(GREY_BELT, card(GREY_BELT, 379), darker(*box, degrees=1)) is None


def test_under_glare_a_stain_near_the_edge_and_another_denomination_fail():
    design = random_design(276, whole=True)
    design = replace(design, prints=design.prints[:1])
    assert taught(design)[0].artwork.glares

    def stained(frame, pose):
        x, y = transform(np.float32([[30, -23.5]]), pose)[0].astype(int).tolist()
        return frame - cv2.ellipse(np.zeros_like(frame), (x, y), (22, 12), 0, 0, 360, 50, cv2.FILLED)

    for index in range(5):
        assert fault(design, card(design, 0, index)) is None
        assert fault(design, card(design, 0, index), stained)
        assert fault(design, card(design, 0, index, "other-value"))


def test_a_chip_may_be_set_a_little_off_but_not_left_out():
    x, y = BARE_CORNER.stock.chip
    moved = replace(BARE_CORNER, stock=replace(BARE_CORNER.stock, chip=(x + 0.35, y + 0.35)))
    assert not any(fault(BARE_CORNER, card(moved, 340, index)) for index in range(4))
    assert "chip" in fault(BARE_CORNER, card(BARE_CORNER, 340, 0, "no-chip")).message


def test_a_chip_that_mirrors_tells_nothing_of_the_pose():
    artwork = taught(BARE_CORNER)[0].artwork
    (chip,) = artwork.mirrors
    points, _, weights, _ = artwork.landmarks[-1]
    places = transform(points, inverse(artwork.grid)) - (chip.column, chip.row)
    assert not weights[((places > 1) & (places < np.subtract(chip.detail.shape[::-1], 2))).all(axis=1)].any()


def test_a_chip_is_checked_though_a_hologram_touches_it():
    x, y = BARE_CORNER.stock.chip
    design = replace(BARE_CORNER, stock=replace(BARE_CORNER.stock, hologram=(x, y - 9, x + 13, y)))
    golden, _ = taught(design)
    assert (len(golden.artwork.mirrors), golden.free) == (1, 1)
    assert fault(design, card(design, 0, 0, "no-chip"))


def test_in_steady_light_the_loss_of_a_pale_part_is_not_put_down_to_glare():
    design = random_setup(9020, "tuning", "ordinary").design
    assert fault(design, card(design)) is None
    assert fault(design, card(design, 0, 0, "no-chip"))


def test_a_rectangle_that_is_small_beside_its_print_is_no_card():
    frame = cv2.rectangle(np.full((400, 500), 220, np.uint8), (130, 124), (370, 276), 80, cv2.FILLED)
    frames = [cv2.putText(frame, "74LS175", (170, 212), 0, 1.2, 160, 2)] * 5

    def to_scale(pixel_px):
        row = [[250 + 8 * pixel_px * i, 200, pixel_px, 0, 0, pixel_px] for i in range(-2, 3)]
        return on_the_card(frames, [np.array([row] * 5, np.float32)], (), None).to_scale

    assert to_scale(1) and not to_scale(3)
