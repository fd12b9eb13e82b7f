"""Each kernel against a slow, obvious twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from inspector.records.model_file import read_model
from inspector.vision.finding.strip import cut_strip
from inspector.vision.kernels import maths
from inspector.vision.kernels.lanes import FLOATS
from inspector.vision.print_model import CELL_TOP, STRIP_HEIGHT, PixelClassifier, ProjectionClassifier
from inspector.vision.reading.classify import UNDECIDED, classify_by_pixels, classify_by_projection, cut_cells
from tests.support import DEMO_MODEL

generators = st.integers(0, 2**32).map(np.random.default_rng)
vectors = st.lists(st.floats(-100, 100, width=32, allow_subnormal=False), min_size=1, max_size=70).map(
    np.float32
)
LAYOUT = read_model(DEMO_MODEL).prints[0].model.layout


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def slow_strip(frame, poses, order=1):
    centres, along, down = poses[LAYOUT.owners].astype(float).reshape(-1, 3, 2, 1).swapaxes(0, 1)
    rows = np.arange(STRIP_HEIGHT) - (STRIP_HEIGHT - 1) / 2
    points = centres + LAYOUT.offsets[:, None, None] * along + rows * down
    return map_coordinates(frame.astype(float), [points[:, 1], points[:, 0]], order=order, mode="nearest")


@given(generators, st.integers(2, 90), st.integers(2, 90), st.sampled_from([-1.0, 1.0]))
def test_a_rough_strip_is_bilinear_samples_and_the_frames_edge_repeats(rng, height, width, polarity):
    frame = rng.integers(0, 256, (height, width), np.uint8)
    poses = normal(rng, len(LAYOUT.centres), 6) * np.float32([50, 50, 2, 2, 2, 2])
    poses[0, 2:] = 1, 0, 0, 1  # the size of a cell pixel is taken from the first character
    strip = cut_strip(frame, poses, LAYOUT, polarity, True)
    assert np.allclose(strip, polarity * slow_strip(frame, poses), atol=0.05)


@given(generators, st.integers(2, 90), st.integers(2, 90))
def test_a_rough_strip_of_large_print_takes_the_nearest_pixels(rng, height, width):
    frame = rng.integers(0, 256, (height, width), np.uint8)
    poses = normal(rng, len(LAYOUT.centres), 6) * np.float32([50, 50, 2, 2, 2, 2])
    poses[0, 2:] = 3, 0, 0, 3
    differs = cut_strip(frame, poses, LAYOUT, 1.0, True) != slow_strip(frame, poses, order=0)
    assert differs.mean() < 0.01  # rounding decides for a point halfway between two pixels


@pytest.mark.parametrize("pixel_px", [1, 2, 3.5])
def test_a_fine_strip_averages_evenly_around_the_same_points(pixel_px):
    slope = np.add.outer(np.arange(128), np.arange(128)).astype(np.uint8)
    poses = np.tile(np.float32([64.3, 63.6, pixel_px, 0.1, -0.1, pixel_px]), (len(LAYOUT.centres), 1))
    poses[:, :2] -= np.array([LAYOUT.offsets[LAYOUT.owners == i].mean() for i in range(len(poses))])[:, None]
    assert np.allclose(cut_strip(slope, poses, LAYOUT, 1.0, False), slow_strip(slope, poses), atol=0.01)


@given(generators)
def test_cells_are_the_strips_middle_row_by_row_and_standardised(rng):
    ink = normal(rng, len(LAYOUT.owners), STRIP_HEIGHT)
    for first, cell in zip(LAYOUT.first_columns, cut_cells(ink, LAYOUT.first_columns), strict=True):
        slow = ink[first : first + 8, CELL_TOP:-CELL_TOP].T.ravel()
        assert np.allclose(cell, (slow - slow.mean()) / slow.std(), atol=1e-3)


@given(generators, st.integers(10, 36), st.integers(1, 80))
def test_the_pixel_classifier_takes_the_class_with_most_evidence(rng, classes, selected):
    cells, pixels = normal(rng, 32, 80), rng.permutation(80)[:selected]
    thresholds, weights, bias = normal(rng, 80), normal(rng, classes, selected), normal(rng, classes)
    inked = np.where(abs(cells - thresholds) <= UNDECIDED, 0.5, cells > thresholds)
    evidence = inked[:, pixels] @ weights.T + bias
    classifier = PixelClassifier(thresholds, pixels, weights, bias)
    found = classify_by_pixels(cells, classifier, np.zeros((32, classes), np.float32))
    assert np.allclose(evidence[np.arange(32), found], evidence.max(axis=1), atol=1e-3)


@given(generators, st.integers(10, 36))
def test_the_projection_takes_the_nearest_centre(rng, classes):
    cells, axes, centres = (
        normal(rng, 32, 80),
        normal(rng, classes - 1, 80),
        normal(rng, classes, classes - 1),
    )
    distances = np.linalg.norm((cells @ axes.T)[:, None] - centres, axis=2)
    classifier = ProjectionClassifier(axes, centres)
    found = classify_by_projection(cells, classifier, np.zeros((32, classes), np.float32))
    assert np.allclose(distances[np.arange(32), found], distances.min(axis=1), atol=1e-3)


@given(vectors)
def test_the_small_sums_equal_numpys(values):
    assert maths.quantile(values, 0.85) == np.sort(values)[int(0.85 * len(values))]
    assert maths.median(values) == np.sort(values)[len(values) // 2]
    assert maths.place_of(values[0], values) == np.flatnonzero(values == values[0])[-1]
    assert maths.clamp(float(values[0]), 3.0) == np.clip(values[0], -3, 3)
    values = np.resize(values, maths.whole(len(values), FLOATS))
    assert maths.dot(values, values, len(values)) == pytest.approx(values @ values, rel=1e-4, abs=1e-6)
    total = np.ones_like(values)
    maths.add_scaled(total, values, 0.5, len(values))
    assert np.allclose(total, 1 + values / 2, atol=1e-4)


@given(generators, st.integers(1, 8))
def test_solve_equals_numpys(rng, size):
    samples, right = normal(rng, 30, size), normal(rng, size)
    system = np.column_stack([samples.T @ samples, right])
    maths.solve(system)
    assert np.allclose(system[:, -1], np.linalg.solve(samples.T @ samples, right), atol=1e-3)


@given(generators, st.integers(0, 2))
def test_a_fitted_curve_is_least_squares_and_ignores_an_outlier(rng, degree):
    places, weights = np.linspace(-1, 1, 32, dtype=np.float32), np.ones(32, np.float32)
    values = np.polyval(normal(rng, degree + 1), places) + normal(rng, 32) / 100
    slow = np.pad(np.polyfit(places, values, degree)[::-1], (0, 2 - degree))
    assert np.allclose(maths.fit_curve(places, values, weights, degree, 0.4), slow, rtol=0.03, atol=0.02)
    values[rng.integers(32)] += 5
    assert np.allclose(maths.fit_curve(places, values, weights, degree, 0.4), slow, rtol=0.03, atol=0.1)
