"""Small sums for the kernels. NumPy's own allocate, or call into BLAS, which costs more at these sizes."""

import numpy as np
from numpy.typing import NDArray

from inspector.jit import loop, step
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.lanes import FLOATS, Lanes, load, reals, store

ZERO = np.float32(0)
ONE = np.float32(1)
TINY = np.float32(1e-6)


@step
def floats(size: int) -> Floats:
    """Zeros. Unpacking or iterating over a 2-D array would give rows that Numba cannot vectorise."""
    return np.zeros(size, np.float32)


@loop
def whole(count: int, unit: int) -> int:
    """Rounded up to a multiple of the unit."""
    return -(-count // unit) * unit


@loop
def dot(a: Floats, b: Floats, size: int) -> np.float32:
    """Over the first `size` values, which are whole vectors."""
    total = reals(0)
    for i in range(0, size, FLOATS):
        total += load(a, i) * load(b, i)
    return np.float32(sum(total))


@loop
def add_scaled(total: Floats, part: Floats, scale: float, size: int) -> None:
    """Over the first `size` values, which are whole vectors."""
    for i in range(0, size, FLOATS):
        store(total, i, load(total, i) + scale * load(part, i))


@loop
def place_of(value: np.number, values: NDArray[np.number]) -> int:
    """The last index of a value, or 0."""
    place = np.int32(0)
    for i in range(len(values)):
        place = max(place, np.int32(i if values[i] == value else 0))
    return int(place)


@loop
def clamp(value: float, reach: float) -> float:
    return min(max(value, -reach), reach)


@loop
def clip(lanes: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """NaN becomes `low`."""
    return min(max(low, lanes), high)


@loop
def quantile(values: Floats, share: float) -> float:
    """The value with this share of them below it, by counting ranks: for a few dozen that beats sorting."""
    rank = int(share * len(values))
    for value in values:
        below = same = np.int32(0)
        for j in range(len(values)):
            below, same = np.int32(below + (values[j] < value)), np.int32(same + (values[j] == value))
        if below <= rank < below + same:
            return float(value)
    return 0.0


@loop
def median(values: Floats) -> float:
    return quantile(values, 0.5)


@loop
def solve(system: Floats2) -> None:
    """Solve a positive definite system of shape (n, n + 1) in place; its last column becomes the solution."""
    size = len(system)
    for pivot in range(size):
        scale = ONE / max(system[pivot, pivot], TINY)
        for column in range(pivot, size + 1):
            system[pivot, column] *= scale
        for row in range(size):
            if row != pivot:
                factor = system[row, pivot]
                for column in range(pivot, size + 1):
                    system[row, column] -= factor * system[pivot, column]


@loop
def fit_curve(
    places: Floats, values: Floats, weights: Floats, degree: int, spread: float
) -> tuple[float, float, float]:
    """Coefficients of 1, t and t² for places t in -1..1. Values further off than `spread` count little."""
    a = b = c = ZERO
    for tightness in (ZERO, np.float32(0.5 / spread), np.float32(1 / spread)):
        s0 = s1 = s2 = s3 = s4 = v0 = v1 = v2 = ZERO
        for i in range(len(places)):
            t = places[i]
            error = (values[i] - (a + t * (b + t * c))) * tightness
            w = weights[i] / (ONE + error * error)
            s0, s1, s2, s3, s4 = (
                s0 + w,
                s1 + w * t,
                s2 + w * t * t,
                s3 + w * t * t * t,
                s4 + w * t * t * t * t,
            )
            v0, v1, v2 = v0 + w * values[i], v1 + w * t * values[i], v2 + w * t * t * values[i]
        # The normal equations, with the constant eliminated.
        scale, ridge = ONE / max(s0, TINY), np.float32(1e-3) * s0 + TINY
        bb, bc, cc = s2 - s1 * s1 * scale + ridge, s3 - s1 * s2 * scale, s4 - s2 * s2 * scale + ridge
        vb, vc = v1 - s1 * v0 * scale, v2 - s2 * v0 * scale
        c = (vc - bc * vb / bb) / max(cc - bc * bc / bb, ridge) if degree > 1 else ZERO
        b = (vb - bc * c) / bb if degree > 0 else ZERO
        a = (v0 - s1 * b - s2 * c) * scale
    return float(a), float(b), float(c)
