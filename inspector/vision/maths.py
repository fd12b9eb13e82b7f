"""Small sums for the kernels. NumPy's own allocate, or call into BLAS, which costs more at these sizes."""

import numpy as np

from inspector.jit import step
from inspector.vision.model import Floats, Floats2

ZERO = np.float32(0)
ONE = np.float32(1)
TINY = np.float32(1e-6)


@step
def dot(a: Floats, b: Floats, size: int) -> np.float32:
    total = ZERO
    for i in range(size):
        total += a[i] * b[i]
    return total


@step
def add_scaled(total: Floats, part: Floats, scale: float, size: int) -> None:
    factor = np.float32(scale)
    for i in range(size):
        total[i] += factor * part[i]


@step
def clamp(value: float, reach: float) -> float:
    return min(max(value, -reach), reach)


@step
def median(values: Floats) -> float:
    """The middle value, by counting ranks: for a few dozen values that beats sorting."""
    for value in values:
        below = same = 0
        for j in range(len(values)):
            below += values[j] < value
            same += values[j] == value
        if below <= len(values) // 2 < below + same:
            return float(value)
    return 0.0


@step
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


@step
def fit_curve(
    places: Floats, values: Floats, weights: Floats, degree: int, spread: float
) -> tuple[np.float32, np.float32, np.float32]:
    """Coefficients of 1, t and t² for places t in -1..1. Values further off than `spread` count little."""
    system = np.empty((3, 4), np.float32)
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
        # A term beyond the degree is held at zero by a stiffness that no data outweighs.
        s22, s44 = s2 + np.float32(1e-3 if degree > 0 else 1e9), s4 + np.float32(1e-3 if degree > 1 else 1e9)
        system[0, 0], system[0, 1], system[0, 2], system[0, 3] = s0, s1, s2, v0
        system[1, 0], system[1, 1], system[1, 2], system[1, 3] = s1, s22, s3, v1
        system[2, 0], system[2, 1], system[2, 2], system[2, 3] = s2, s3, s44, v2
        solve(system)
        a, b, c = system[0, 3], system[1, 3], system[2, 3]
    return a, b, c
