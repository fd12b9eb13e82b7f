"""How a short print's characters make it seem turned.

A shape that few scans taught stands a little high or low in its cell. At the end of three characters, a
quarter of a cell pixel looks like a degree. Against the artwork the scans' rows are parallel, which shows it.
"""

from collections.abc import Sequence

import numpy as np

from calibration.design.overlay import Array
from inspector.vision.card.places import offset_of, seeming_turn_deg
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.print_model import CHARACTERS

# What is expected of each cause of a character's height in its row, as a standard deviation.
_NOISE, _OF_SHAPE = 0.05, 0.2  # cell pixels
_OF_SCAN, _OF_DESIGN = np.radians([0.2, 3])


def fit_turns(seen: Array, usual: Floats2, texts: Sequence[str]) -> Floats2:
    """`Place.turns_deg`, from the scans' poses of one row in the design, and what each was read as."""
    turns = np.outer(_levers_deg(usual), _drops(seen, usual, texts)).astype(np.float32)
    left = [
        offset_of(one, usual)[2] - seeming_turn_deg(text, turns)
        for one, text in zip(seen, texts, strict=True)
    ]
    return np.asarray(turns + np.mean(left) / len(usual), np.float32)


def _levers_deg(usual: Floats2) -> list[float]:
    """The angle that is measured if one character stands a cell pixel low, for each in turn."""
    lowered = np.repeat(usual[None], len(usual), axis=0)
    lowered[..., :2] += np.eye(len(usual))[..., None] * usual[:, 4:]
    return [offset_of(one, usual)[2] for one in lowered]


def _drops(seen: Array, usual: Floats2, texts: Sequence[str]) -> Array:
    """How many cell pixels low each character is found, by ridge regression."""
    scans, count = seen.shape[:2]
    along, down = usual[:, 2:].mean(axis=0, dtype=float).view(complex)
    points = seen[..., 0] + 1j * seen[..., 1]
    points = (points - points.mean(axis=1, keepdims=True)) * abs(along) / along / abs(down)
    shapes = np.eye(len(CHARACTERS) + 1)[[[*map(CHARACTERS.find, text)] for text in texts]]
    shapes[..., -1] = 0
    arms = points.real[..., None]
    causes = np.dstack(
        [
            (shapes - shapes.mean(axis=1, keepdims=True)) * _OF_SHAPE,
            np.eye(scans)[:, None] * arms * _OF_SCAN,
            arms * _OF_DESIGN,
        ]
    ).reshape(scans * count, -1)
    normal = causes.T @ causes + _NOISE**2 * np.eye(causes.shape[1])
    effects = np.linalg.solve(normal, causes.T @ points.imag.ravel())
    return np.asarray(effects[: shapes.shape[2]] * _OF_SHAPE)
