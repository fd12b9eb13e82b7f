import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from calibration.design.outline import find_outline
from calibration.design.overlay import lay_over
from inspector.vision.card.bar_lines import lean_of, smooth_down, thresholds_of
from inspector.vision.card.design import MAX_HALVINGS, Appearance
from inspector.vision.card.difference import beyond_tolerance, difference, fine_detail, weighted_likeness
from inspector.vision.card.places import inverse, offset_of, pose_between, transform
from inspector.vision.card.pyramid import BRIGHTNESS, DARK, as_rows, build_levels, read_level
from inspector.vision.card.registration import Pyramid
from inspector.vision.card.spot_sums import spot_sums
from inspector.vision.card.straightening import light_within, straighten
from inspector.vision.card.tints import colour_shares, tint

SEEDS = st.integers(0, 2**32)
CORNERS = np.array([[-42.8, -27], [42.8, -27], [42.8, 27], [-42.8, 27]], np.float32)
USUAL = np.array([[6, 0, 320], [0, 6, 240], [0, 0, 1.0]])


def turned(degrees, x=0, y=0):
    return np.vstack(
        [cv2.getRotationMatrix2D((0, 0), -degrees, 1) + np.array([[0, 0, x], [0, 0, y]]), [0, 0, 1]]
    )


def texture(shape, size, seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape).astype(np.float32), (0, 0), size)
    return noise / noise.std()


def frame_of(pose, light=1.0):
    face = (170 + 20 * texture((540, 856), 8)) * light
    to_design = np.array([[0.1, 0, -42.75], [0, 0.1, -26.95], [0, 0, 1]])
    return (
        cv2.warpPerspective(face, pose @ to_design, (640, 480), borderValue=30).clip(0, 255).astype(np.uint8)
    )


@pytest.fixture(scope="module")
def overlay():
    poses = [USUAL @ turned(*step) for step in np.random.default_rng(0).uniform(-2, 2, (6, 3))]
    return lay_over([frame_of(pose) for pose in poses], poses, (-50, -35, 50, 35), [], CORNERS)


def level_of(levels, level, shape):
    """Read at each of its pixels."""
    side, shift = 2**level / levels.scale, (1 / levels.scale - 1) / 2
    points = np.indices(shape, np.float32)[::-1].reshape(2, -1).T.copy()
    pose = np.array([[side, 0, shift], [0, side, shift], [0, 0, 1]])
    return read_level(levels, level, pose, as_rows(points))[: len(points)].reshape(shape)


@given(st.integers(1, 150), st.integers(1, 150), st.integers(0, 2), SEEDS)
def test_the_pyramid_is_opencvs_of_the_means_of_squares(rows, columns, halvings, seed):
    def blurred(image):
        return cv2.GaussianBlur(image, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)

    side = 2**halvings
    frame = np.random.default_rng(seed).integers(0, 256, (side * rows, side * columns + side // 2), np.uint8)
    means = frame[:, : side * columns].reshape(rows, side, columns, side).mean(axis=(1, 3))
    first = blurred(np.floor(means + 0.5))
    wanted = [np.log(first + DARK), np.log(blurred(first)[::2, ::2] + DARK)]
    while len(wanted) < 6:
        wanted.append(blurred(blurred(wanted[-1]))[::2, ::2])
    levels = build_levels(frame, halvings)
    for level, image in enumerate(wanted):
        assert np.allclose(level_of(levels, level, image.shape), image, atol=0.003)


def test_a_white_frame_shrunk_as_far_as_a_model_may_does_not_overflow_and_has_nothing_around_it():
    levels = build_levels(np.full((128, 128), 255, np.uint8), MAX_HALVINGS - 1)
    seen = level_of(levels, 0, (3, 3))
    assert np.allclose(seen[:2, :2], BRIGHTNESS[255], atol=0.001)
    assert np.isnan([seen[2], seen[:, 2]]).all()


@given(st.integers(1, 70), st.integers(1, 9), SEEDS)
def test_a_straightened_picture_is_opencvs(columns, rows, seed):
    frame = (128 + 25 * texture((60, 80), 2, seed)).clip(0, 255).astype(np.uint8)
    matrix = turned(seed % 360, 40, 30) @ np.array([[1, 0, 0], [0, 3, 0], [1e-4, 1e-4, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    wanted = cv2.warpPerspective(frame, matrix, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    assert np.allclose(straighten(frame, matrix, columns, rows), wanted, atol=1)


@given(st.integers(3, 9), st.integers(3, 200), st.integers(0, 40), st.integers(0, 60), SEEDS)
def test_the_sums_over_a_bar_code_are_opencvs(rows, columns, reach, half_depth, seed):
    picture = np.random.default_rng(seed).integers(0, 256, (rows, columns), np.uint8)
    assert np.array_equal(smooth_down(picture), cv2.blur(picture, (1, 3), borderType=cv2.BORDER_REPLICATE))
    assert light_within(picture, 1, 1, 99, 4) == pytest.approx(
        (picture[1:4, 1:99].mean(), picture[1:4, 1:99].std())
    )
    window = np.ones((1, 2 * reach + 1), np.uint8)
    lightest, darkest = cv2.dilate(picture, window).astype(int), cv2.erode(picture, window)
    wanted = np.minimum((lightest + darkest) // 2, lightest - half_depth).clip(0)
    assert np.array_equal(thresholds_of(picture, reach, 2.0 * half_depth), wanted)
    along, down = (cv2.Sobel(picture, cv2.CV_64F, *order)[1:-1, 1:-1] for order in ((1, 0), (0, 1)))
    lean = np.vdot(along, down) / (np.vdot(along, along) + 1)
    assert lean_of(picture, 0, rows, 0, columns) == pytest.approx(lean)


@given(st.integers(1, 7), st.integers(1, 9), SEEDS)
def test_the_difference_is_what_a_fit_in_each_window_of_blocks_leaves(rows, columns, seed):
    brightness, seen, weights = np.random.default_rng(seed).random((3, 4 * rows, 4 * columns), np.float32)

    def mean(values):
        sums = np.stack([weights * values, weights]).reshape(2, rows, 4, columns, 4).sum(axis=(2, 4))
        return np.divide(*(cv2.blur(one, (3, 3), borderType=cv2.BORDER_CONSTANT) for one in sums))

    usual, change = mean(brightness), mean(seen - brightness)
    spread = mean(brightness**2) - usual**2 + 0.03**2
    least = np.clip(0.8 - 0.6 * (change - np.average(seen - brightness, weights=weights)), 0.3, 0.8)
    gain = np.clip(1 + (mean(brightness * (seen - brightness)) - usual * change) / spread, least, 1.5)
    gains, offsets = (cv2.resize(one, seen.shape[::-1]) for one in (gain, usual + change - gain * usual))
    rest = difference(seen, Appearance(brightness, weights, weights, weights, 0 * weights), True)
    assert np.allclose(rest, seen - gains * brightness - offsets, atol=1e-3)


@given(SEEDS)
def test_points_move_as_in_opencv(seed):
    rng = np.random.default_rng(seed)
    pose = USUAL + rng.normal(size=(3, 3)) * [[1, 1, 9], [1, 1, 9], [1e-3, 1e-3, 0]]
    assert np.allclose(transform(CORNERS, pose), cv2.perspectiveTransform(CORNERS[None], pose)[0], atol=1e-2)


@given(st.floats(-179, 179), st.floats(-5, 5), st.floats(-5, 5))
def test_an_offset_is_the_turn_and_shift_that_made_it(degrees, x, y):
    moved = transform(CORNERS, turned(degrees, x, y))
    assert np.allclose(pose_between(CORNERS, moved), turned(degrees, x, y), atol=1e-3)
    assert np.allclose(offset_of(moved, CORNERS), (x, y, degrees), atol=1e-3)


def test_narrower_characters_do_not_move_a_print_that_keeps_its_start():
    usual = np.array([[x, 0, 0.25, 0, 0, 0.25] for x in range(0, 20, 2)], np.float32)
    narrower = usual * np.array([0.8, 1, 1, 1, 1, 1], np.float32)
    assert np.allclose(offset_of(narrower, usual, 0), 0, atol=1e-5)


@pytest.mark.parametrize("error", [(0, 0, 0), (5, 0, 0), (0, 2.5, -2.5), (-3, -2, 1)])
def test_registration_finds_a_tilted_dim_card_from_a_rough_pose(overlay, error):
    true = USUAL @ turned(4, 3, -2) @ np.array([[1, 0, 0], [0, 1, 0], [3e-4, -2e-4, 1]])
    pyramid = Pyramid(frame_of(true, 0.7), overlay.halvings)
    pose, likeness = pyramid.register(true @ turned(*error), overlay.landmarks)
    assert likeness > 0.9
    assert abs(transform(CORNERS, inverse(true) @ pose) - CORNERS).max() < 0.2


def test_the_outline_is_found_and_a_crop_has_none(overlay):
    assert np.allclose(find_outline(overlay, (-5, -5, 5, 5)), (-42.8, -27, 42.8, 27), atol=0.4)
    crop = lay_over([frame_of(USUAL)] * 5, [USUAL] * 5, (-30, -20, 30, 20), [])
    assert find_outline(crop, (-5, -5, 5, 5)) is None


def test_light_and_glare_leave_no_difference_and_a_stain_does():
    brightness = 5 + 0.1 * texture((48, 64), 2)
    ones = np.ones_like(brightness)
    usual = Appearance(brightness, ones, -0.06 * ones, 0.06 * ones, 0 * ones)
    seen = np.log(
        np.exp(brightness) * np.linspace(0.7, 1, 64) + np.linspace(0, 40, 48)[:, None], dtype=np.float32
    )
    seen[:3] = np.nan
    assert not beyond_tolerance(difference(seen, usual, True), usual).any()
    seen[20:23, 30:35] -= 0.3
    assert beyond_tolerance(difference(seen, usual, True), usual)[20:23, 30:35].min() > 0.1


def test_the_belt_has_a_light_of_its_own_and_the_rim_may_have_either():
    belt = np.pad(np.pad(np.zeros((24, 32), np.float32), 2, constant_values=0.5), 6, constant_values=1)
    brightness, weights = 5 + 0.1 * texture(belt.shape, 2), np.float32(belt == 0)
    usual = Appearance(brightness, weights, weights, weights, belt)
    seen = brightness + np.float32(np.pad(np.full((26, 34), -0.3), 7, constant_values=0.2))
    assert abs(difference(seen, usual, False)).max() < 0.01
    seen[:6, 10:30] += 0.5
    assert difference(seen, usual, False)[:6, 10:30].min() > 0.4


def test_lines_are_alike_dark_or_light_and_with_a_speck():
    lines, ones = texture((12, 16), 0.7), np.ones((12, 16), np.float32)
    dusty = -0.5 * lines
    dusty[3, 3] = 100
    assert weighted_likeness(dusty, lines, ones) > 0.85
    assert weighted_likeness(texture((12, 16), 0.7, seed=1), lines, ones) < 0.3


@given(st.integers(1, 9), st.integers(1, 9), SEEDS)
def test_fine_detail_is_the_laplacian_and_none_outside_the_frame(rows, columns, seed):
    values = np.random.default_rng(seed).random((rows, columns), np.float32)
    values[0, 0] = np.nan
    wanted = np.nan_to_num(ndimage.laplace(values, mode="mirror") / -4)
    assert np.allclose(fine_detail(values), wanted, atol=1e-6)


@pytest.mark.parametrize("channels", [3, 4])
def test_a_blocks_colour_is_that_of_its_points_and_glare_leaves_no_tint(channels):
    frame = np.random.default_rng(0).integers(0, 256, (30, 40, channels), np.uint8)
    shares = colour_shares(frame, np.array([[2, 0, 3], [0, 2, 1], [0, 0, 1.0]]), (12, 16))
    levels = frame[1:25:2, 3:35:2, :3].reshape(3, 4, 4, 4, 3).mean(axis=(1, 3)) + DARK
    assert np.allclose(shares, levels / levels.sum(axis=2, keepdims=True))
    grey = colour_shares(frame[..., 0], np.eye(3), (12, 16))
    assert np.allclose(tint(0.7 * shares + 0.3 * grey, shares), 0, atol=1e-5)
    assert np.allclose(tint(grey, shares), 0.6 * np.linalg.norm(shares - 1 / 3, axis=2), atol=1e-5)


@given(st.integers(3, 30), st.integers(3, 70), st.sampled_from([3, 5]), st.floats(0, 3), SEEDS)
def test_spot_sums_are_opencvs_of_the_positive_values(rows, columns, side, rarity, seed):
    excess = np.random.default_rng(seed).standard_normal((rows, columns), np.float32) - np.float32(rarity)
    wanted = cv2.blur(excess.clip(0), (side, side))
    assert np.allclose(spot_sums(excess, side, 1 / side**2), wanted, atol=1e-5)
