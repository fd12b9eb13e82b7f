"""The kernels' vector against NumPy."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.vision.kernels.lanes import FLOATS, SHORTS, integers, load, reals, store
from inspector.vision.kernels.maths import clip

generators = st.integers(0, 2**32).map(np.random.default_rng)


@numba.njit(boundscheck=True)
def on_floats(values, row, column, results):
    a, b = load(values, (row, column)), load(values, 0)
    for i, lanes in enumerate(
        (a + b, 2 - a, a * 0.5, a / b, min(a, b), max(a, 0), abs(a), reals(integers(9 * a)))
    ):
        store(results, i, lanes)
    return sum(a), max(a)


@numba.njit
def on_shorts(values, results):
    a, b = load(values, 0), load(values, 1)
    for i, lanes in enumerate((a + b, a - 7, 3 * a, min(a, b), max(a, 0), a & ~31 | 5, a >> 4)):
        store(results, i, lanes)
    return max(a)


@given(generators, st.integers(0, 2), st.integers(0, 20))
def test_float_lanes_equal_numpys_and_run_on_into_the_next_row(rng, row, column):
    values, results = rng.standard_normal((4, 20), np.float32), np.empty((8, FLOATS), np.float32)
    a, b = values.ravel()[20 * row + column :][:FLOATS], values[0, :FLOATS]
    assert on_floats(values, row, column, results) == pytest.approx((a.sum(), a.max()), abs=1e-5)
    slow = [a + b, 2 - a, a / 2, a / b, np.minimum(a, b), np.maximum(a, 0), abs(a), np.trunc(9 * a)]
    assert np.allclose(results, slow)


@given(generators)
def test_integer_lanes_equal_numpys_and_wrap(rng):
    values, results = rng.integers(-(2**15), 2**15, (2, SHORTS), np.int16), np.empty((7, SHORTS), np.int16)
    a, b = values
    assert on_shorts(values, results) == a.max()
    slow = [a + b, a - 7, 3 * a, np.minimum(a, b), np.maximum(a, 0), a & ~31 | 5, a.view(np.uint16) >> 4]
    assert np.array_equal(results, slow)


@pytest.mark.parametrize(("row", "column"), [(3, 5), (0, -1)])
def test_numbas_bounds_check_covers_the_whole_vector(row, column):
    with pytest.raises(IndexError):
        on_floats(np.ones((4, 20), np.float32), row, column, np.empty((8, FLOATS), np.float32))


def test_clipping_brings_nan_into_range_so_that_it_indexes_nothing_outside_a_frame():
    values = np.resize(np.float32([np.nan, np.inf, -np.inf, 3]), FLOATS)
    numba.njit(lambda values: store(values, 0, clip(load(values, 0), 0, 9)))(values)
    assert values[:4].tolist() == [0, 9, 0, 3]
