"""Levels, background and shapes, against slow twins and known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from inspector.vision.grading.shapes import PATCH_START, adapt_shapes, distances, weigh_shapes
from inspector.vision.print_model import MODES, PATCH
from inspector.vision.reading.background import Overlay, follow_background
from inspector.vision.reading.levels import draw, fit_levels
from tests.vision.drawn_strips import BACKGROUND, CLASSES, GAIN, GLYPHS, LAYOUT, columns_of, drawing, strip_of

generators = st.integers(0, 2**32).map(np.random.default_rng)
ALONG = np.linspace(-1, 1, len(LAYOUT.owners))[:, None]
CELLS = np.r_[tuple(columns_of(i) for i in range(len(CLASSES)))]


@given(generators)
def test_a_drawing_is_the_sum_of_its_shapes(rng):
    classes = rng.integers(0, 10, len(CLASSES))
    assert np.allclose(draw(GLYPHS.shapes, classes, LAYOUT), drawing(classes), atol=1e-6)


@given(st.floats(-240, -130), st.floats(20, 120))
def test_even_levels_are_found_exactly(background, gain):
    levels = fit_levels(strip_of(drawing(), background, gain), CLASSES, LAYOUT, GLYPHS)
    assert np.allclose(levels.gains, gain, rtol=0.01)
    assert np.allclose(levels.background, background, atol=0.5)
    assert np.allclose(levels.ink, drawing(), atol=0.01)


def test_light_that_changes_along_the_row_leaves_the_ink_as_it_is():
    levels = fit_levels(strip_of(drawing()) * np.float32(1 + 0.2 * ALONG), CLASSES, LAYOUT, GLYPHS)
    assert np.allclose(levels.ink[CELLS], drawing()[CELLS], atol=0.06)


def test_a_missing_character_does_not_change_its_levels():
    ink = drawing()
    ink[columns_of(9)] = 0
    levels = fit_levels(strip_of(ink), CLASSES, LAYOUT, GLYPHS)
    assert np.allclose(levels.gains, GAIN, rtol=0.02)
    assert levels.ink[columns_of(9)].max() < 0.25


def test_taught_artwork_is_taken_out():
    artwork = np.float32(0.2 * np.sin(40 * ALONG + np.arange(16))) * (drawing() < 0.05)
    levels = fit_levels(strip_of(drawing() + artwork), CLASSES, LAYOUT, GLYPHS._replace(artwork=artwork))
    assert np.allclose(levels.ink, drawing(), atol=0.01)


def followed(strip, drawn, most):
    gains = np.full(len(strip), GAIN, np.float32)
    overlay = Overlay(strip, drawn, gains, GLYPHS.artwork, GLYPHS.trust)
    return follow_background(overlay, np.full_like(strip, BACKGROUND), most) - BACKGROUND


@given(generators)
def test_a_bare_background_is_followed_as_by_a_blur(rng):
    change = ndimage.gaussian_filter(rng.normal(0, 100, GLYPHS.trust.shape), 4)
    strip = strip_of(0, BACKGROUND + change)
    blurred, weight = (
        ndimage.gaussian_filter(one, (2.6, 3), mode="constant") for one in (change, np.ones_like(change))
    )
    assert np.allclose(followed(strip, np.zeros_like(strip), np.inf)[9:-9], (blurred / weight)[9:-9], atol=1)


@pytest.mark.parametrize("most", [0.02, 0.07])
def test_a_blot_pulls_the_background_no_further_than_it_may(most):
    ink = drawing()
    ink[columns_of(9)] = 1
    assert 0 < followed(strip_of(ink), drawing(), most).max() <= most * GAIN + 0.01


@given(generators)
def test_shapes_take_on_the_focus_and_weight_of_the_card(rng):
    amounts = np.eye(MODES)[0] + rng.uniform(-0.1, 0.1, MODES)
    shapes = np.float32(amounts @ GLYPHS.shapes)
    adapted, _ = adapt_shapes(drawing(shapes=shapes), CLASSES, LAYOUT, GLYPHS)
    before, after = (abs(one[:, 0] - shapes).mean() for one in (GLYPHS.shapes, adapted))
    assert after < 0.35 * before


def test_shapes_are_weighed_against_the_taught_ones():
    masses, inked, sharpness = weigh_shapes(np.float32(0.8 * GLYPHS.shapes), CLASSES, GLYPHS)
    assert np.allclose(masses, 0.8 * GLYPHS.shapes[CLASSES, 0, :-16].sum(axis=1), rtol=0.02)
    assert np.allclose([inked, sharpness], [[0.8], [1]], rtol=1e-4)


def test_distances_equal_numpys():
    patches = GLYPHS.shapes[:, 0, PATCH_START : PATCH_START + PATCH]
    slow = ((patches[:, None] - patches) ** 2).sum(axis=2) + np.diag((patches**2).sum(axis=1))
    assert np.allclose(distances(GLYPHS.shapes, GLYPHS.shapes), slow, rtol=1e-4)
