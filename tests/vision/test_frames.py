"""A colour frame reads as its grey copy does, and a packed model as the model does."""

import gc
import weakref

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.vision.card.pyramid import as_rows, build_levels, read_level
from inspector.vision.card.straightening import straighten
from inspector.vision.finding.locate import find_prints
from inspector.vision.finding.pattern import pack
from inspector.vision.finding.sampler import sample
from inspector.vision.finding.search import find_lines
from inspector.vision.kernels.frames import frame_of, grey_of
from tests.vision.test_finding import ONE_ROW

generators, sides = st.integers(0, 2**32).map(np.random.default_rng), st.integers(1, 70)


def colour_and_grey(rng, height, width):
    image = rng.integers(0, 256, (height, width, 3), np.uint8)
    return frame_of(image), cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


@given(generators, sides, sides, st.sampled_from([0.0, 9.0]))
def test_samples_of_a_colour_frame_are_those_of_its_grey_copy(rng, height, width, rough_px):
    frames = colour_and_grey(rng, height + 1, width + 1)
    taps = rng.standard_normal((2, 40, 4), np.float32) * np.float32([60, 60, 2, 2])
    assert np.array_equal(*(sample(frame, taps, 1.0, rough_px) for frame in frames))
    assert np.array_equal(*(grey_of(frame[1:, 1:9]) for frame in frames))


@given(generators, sides, sides, st.integers(0, 3))
def test_the_pyramid_of_a_colour_frame_is_that_of_its_grey_copy(rng, height, width, halvings):
    frames, points = colour_and_grey(rng, height, width), as_rows(70 * rng.random((99, 2), np.float32))
    seen = [read_level(build_levels(frame, halvings), 0, np.eye(3), points) for frame in frames]
    assert np.allclose(*seen, atol=1 / 24, equal_nan=True)  # one grey level, at the darkest


@pytest.mark.parametrize("upright", [False, True])
def test_the_search_of_a_colour_frame_is_that_of_its_grey_copy(upright):
    frame, search = ONE_ROW.card(0)[0], ONE_ROW.pattern().search
    if upright:
        frame, search = frame.T, search._replace(axes=search.axes[[1, 0, 3, 2]])
    image = np.dstack([frame // 2, frame, 255 - frame // 3])
    lines = find_lines(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), search)
    assert len(lines)
    assert np.allclose(find_lines(frame_of(image), search), lines, atol=0.01)


def test_a_kernel_refuses_pixels_that_are_not_laid_out_as_a_frames():
    grey = np.zeros((40, 50), np.uint8)
    for view in grey.T, grey[::-1], grey[:, :30], grey[:, ::2]:
        with pytest.raises(ValueError, match="contiguous"):
            straighten(view, np.eye(3), 4, 4)
        assert not straighten(frame_of(view), np.eye(3), 4, 4).any()


def test_what_is_packed_keeps_its_arrays_and_nothing_else_is_taken_for_it():
    pattern, frame = ONE_ROW.pattern(), ONE_ROW.card(0)[0]
    profile = pattern.search.profile.copy()
    packed = pack(pattern._replace(search=pattern.search._replace(profile=profile)))
    kept = weakref.ref(profile)
    del profile
    gc.collect()
    assert kept() is not None
    assert len(find_prints(frame, packed)) == 1
    with pytest.raises(ValueError, match="another kind"):
        find_prints(frame, packed[1:].copy())
    del packed
    gc.collect()
    assert kept() is None
