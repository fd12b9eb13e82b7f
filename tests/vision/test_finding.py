"""Each stage of finding, on prints drawn at known poses."""

import cv2
import numpy as np
import pytest

from inspector.vision.finding.detection import align, detect
from inspector.vision.finding.locate import find_prints
from inspector.vision.finding.near import find_near
from inspector.vision.finding.pattern import pack
from inspector.vision.finding.pose import Pose
from inspector.vision.finding.register import NEAR, register
from inspector.vision.finding.search import find_lines
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT
from tests.vision.printed import HEIGHT_PX, Printed, error

ONE_ROW, UPRIGHT = Printed(), Printed("##########", quarter_turns=1, ink=120)
TWO_ROWS = Printed("#### #### ####\n#### #### ####", quarter_turns=2)
FORMS = pytest.mark.parametrize("printed", [ONE_ROW, UPRIGHT, TWO_ROWS], ids=["row", "upright", "rows"])


def cards(printed, count=6):
    for seed in range(100, 100 + count):
        x, y, degrees, zoom = np.random.default_rng(seed).uniform(-1, 1, 4) * (70, 70, 8, 0.05)
        yield *printed.card(seed, (x, y), degrees, 1 + zoom), degrees


def middle(poses, layout):
    anchor = poses[abs(layout.centres[:, 1]) < 1]
    return (anchor[0] + anchor[-1]) / 2


@FORMS
def test_the_search_offers_the_prints_line_first(printed):
    search, layout, _ = printed.pattern()
    for frame, _, truth, degrees in cards(printed):
        *point, tilt, score = find_lines(frame, search)[0]
        centre, *axes = middle(truth, layout).reshape(3, 2)
        along, down = np.linalg.solve(np.transpose(axes), point - centre)
        assert abs(along) < NEAR
        assert abs(down) < INK_HEIGHT / 2
        assert abs(np.degrees(tilt) + degrees) < 6
        assert score == 1


def test_the_search_offers_nothing_on_a_blank_card():
    assert not len(find_lines(np.full((480, 640), 200, np.uint8), ONE_ROW.pattern().search))


@pytest.mark.parametrize("printed", [ONE_ROW, TWO_ROWS], ids=["row", "rows"])
def test_registration_brings_a_rough_line_within_two_cell_pixels(printed):
    search, layout, _ = printed.pattern()
    for frame, _, truth, _ in cards(printed):
        centre, along, down = middle(truth, layout).reshape(3, 2).astype(float)
        rough = Pose(*centre + 2 * CELL_WIDTH * along + 3 * down, *along + 0.02 * down, *down - 0.02 * along)
        poses, likeness = register(frame, rough, search, layout, NEAR)
        assert error(poses, truth) < 2
        assert likeness > 0.6


@FORMS
def test_alignment_finds_each_shape_and_its_place_within_half_a_cell_pixel(printed):
    for frame, classes, truth, _ in cards(printed):
        rough, drift = truth.copy(), np.linspace(0.3, 1.3, len(truth))[:, None]
        rough[:, :2] += drift * (truth[:, 2:4] - truth[:, 4:])
        found = align(frame, rough, printed.pattern())
        assert error(found.poses, truth) < 0.5
        assert found.shapes.tolist() == classes.tolist()


@FORMS
def test_every_print_of_the_form_is_found_once(printed):
    for seed in range(3):
        first, second = printed.card(seed, (-60, -70), 3), printed.card(seed + 9, (70, 60), -2)
        found = find_prints(np.minimum(first[0], second[0]), pack(printed.pattern()))
        assert sorted(one.shapes.tolist() for one in found) == sorted([first[1].tolist(), second[1].tolist()])


def test_a_further_print_is_not_looked_for_in_an_ignored_box():
    frame = np.minimum(ONE_ROW.card(0, (0, -60))[0], ONE_ROW.card(1, (0, 60))[0])
    boxes = np.float32([[-99, -999, 99, 999], [-99, -9, 99, 9]])
    assert [len(find_prints(frame, pack(ONE_ROW.pattern()), ignored=box)) for box in boxes] == [1, 2]


@pytest.mark.parametrize(
    "printed",
    [
        ONE_ROW,
        TWO_ROWS,
        Printed("####\n####\n####\n####", quarter_turns=3),
        Printed("PIN ####\nPUK ????????", quarter_turns=1),
        Printed("SERIAL ????????\nLOT ## OF ?????\nMADE IN ???????"),
        Printed("???? ???? ???? ????\n###\n???? ???? ???? ????", quarter_turns=2),
    ],
    ids=["row", "rows", "block", "pin", "two", "three"],
)
def test_a_print_is_found_near_its_place_among_other_text(printed):
    packed, place = pack(printed.pattern()), printed.card(0)[2]
    for seed in range(100, 116):
        rng = np.random.default_rng(seed)
        shift = 1.5 * HEIGHT_PX * (seed % 4 + 1) / 4 * np.exp(2j * np.pi * rng.random())
        frame, _, truth = printed.card(seed, (shift.real, shift.imag), rng.uniform(-7, 7))
        assert error(find_near(frame, place, packed).poses, truth) < 0.7, seed


def test_a_print_is_not_looked_for_further_away():
    frame = ONE_ROW.card(1, (0, 4 * HEIGHT_PX))[0]
    assert not find_near(frame, ONE_ROW.card(0)[2], pack(ONE_ROW.pattern())).fit


@pytest.mark.parametrize("value", [0, 1e9, np.nan])
def test_senseless_poses_find_nothing(value):
    frame, _, poses = ONE_ROW.card(1)
    assert not find_near(frame, np.full_like(poses, value), pack(ONE_ROW.pattern())).fit


@pytest.mark.parametrize("speck_px", range(5))
def test_a_row_laid_one_pitch_early_slides_back_however_well_its_first_character_fits(speck_px):
    printed = Printed("#" * 16)
    for frame, _, truth, _ in cards(printed, 4):
        cv2.circle(frame, truth[0, :2].round().astype(int).tolist(), speck_px, printed.ink, cv2.FILLED)
        early = truth.copy()
        early[:, :2] -= CELL_WIDTH * truth[:, 2:4]
        assert error(detect(frame, early, printed.pattern()).poses, truth) < 1.5
