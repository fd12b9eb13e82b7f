"""Whether print is proportional, and each character's width if it is, from the steps between neighbours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.vision.print_model import CELL_WIDTH, CHARACTERS

# What is expected of each cause of a step's length, as a standard deviation in pitches.
_NOISE, _OF_WIDTH, _OF_OFFSET, _OF_POSITION, _OF_GAP, _OF_SCAN = 0.04, 0.2, 0.03, 0.04, 2.0, 0.02
_OF_BEARINGS = 0.07  # the room on both sides of a character's ink
_GAP = 1.35  # pitches: a step that is usually longer crosses a gap between groups
_UNEQUAL = 0.17  # pitches by which one character must differ from the middling one
_LEAST_SEEN = 3  # times, for that to count
_PLAINLY_SEEN = 5
_NARROW, _THIN = 0.8, 0.92  # of the middling character's ink


class Spacing(NamedTuple):
    """For each of `CHARACTERS`, in the steps' unit."""

    surplus: NDArray[Any]  # by how much it is wider than the middling character
    offset: NDArray[Any]  # how far beyond the middle of its room it has been taken to stand


class Inks(NamedTuple):
    """For each of `CHARACTERS`, in the steps' unit; 0 where that is unknown."""

    lean: NDArray[Any]  # how far its ink stands beyond where it has been taken to stand
    width: NDArray[Any]


NO_INKS = Inks(*np.zeros((2, len(CHARACTERS))))


def inks_of(shapes: NDArray[Any], alphabet: str, advances: NDArray[Any]) -> Inks:
    """From the classes' mean shapes, of shape (classes, 8, 16), to a tenth of a cell pixel."""
    fine, (lean, width) = np.linspace(0, CELL_WIDTH - 1, 71), np.zeros((2, len(CHARACTERS)))
    taught = list(map(CHARACTERS.index, alphabet))
    for index, shape in zip(taught, shapes, strict=True):
        across = np.interp(fine, np.arange(CELL_WIDTH), shape.max(axis=1))
        left, right = fine[across >= (across.min() + across.max()) / 2][[0, -1]]
        lean[index], width[index] = (left + right) / 2, right - left
    lean[taught] -= np.median(lean[taught])
    return Inks(lean * advances, width * advances) if len(advances) else Inks(lean, width)


class Steps(NamedTuple):
    """From each character to the next of its row."""

    lengths: NDArray[Any]  # (scans, steps)
    pairs: NDArray[np.int64]  # (scans, steps, 2) the characters, as indices of `CHARACTERS`
    special: NDArray[np.bool_]  # (steps,) those that may have any length


def fit_spacing(steps: Steps, inks: Inks) -> Spacing | None:
    """None for a fixed pitch."""
    pitch = float(np.percentile(np.median(steps.lengths, axis=0), 40))
    steps, inks = steps._replace(lengths=steps.lengths / pitch), Inks(*np.divide(inks, pitch))
    seen = np.bincount(steps.pairs.ravel(), minlength=len(CHARACTERS))
    followed = (
        np.bincount(steps.pairs[:, ~_are_free(steps), 0].ravel(), minlength=len(CHARACTERS)) >= _LEAST_SEEN
    )
    if not followed.any():
        return None
    surplus, offset = _regress(steps, _OF_WIDTH)
    surplus -= np.median(surplus[followed])
    # The scans may show a 1 only at the end of a group. It is narrow if its ink is, and stands early.
    usual_ink = np.median(inks.width[followed])
    early = surplus / 2 + offset + inks.lean < -_UNEQUAL / 2
    narrow = (seen > 0) & ~followed & early & (inks.width < _NARROW * usual_ink)
    # Where a thin character takes turns with others, even a small lack of width is plain to see.
    lefts = steps.pairs[:, ~steps.special, 0]
    shown = np.bincount(lefts[:, (lefts != lefts[0]).any(axis=0)].ravel(), minlength=len(CHARACTERS))
    narrow |= (shown >= _PLAINLY_SEEN) & (surplus < -_UNEQUAL / 2) & (inks.width < _THIN * usual_ink)
    if not narrow.any() and abs(surplus[followed]).max() < _UNEQUAL:
        return None
    # A cell is centred on its ink, and where the steps leave its width open, it follows that of the ink.
    by_ink = np.where(inks.width > 0, inks.width - usual_ink, 0)
    expected = by_ink[steps.pairs].mean(axis=2) - np.diff(inks.lean[steps.pairs])[..., 0]
    surplus = by_ink + _regress(steps._replace(lengths=steps.lengths - expected), _OF_BEARINGS)[0]
    return Spacing(np.where(seen, surplus - np.median(surplus[followed]), 0) * pitch, -inks.lean * pitch)


def _are_free(steps: Steps) -> NDArray[np.bool_]:
    """The steps, measured in pitches, that tell nothing of a width unless their characters change."""
    return np.asarray(steps.special | (np.median(steps.lengths, axis=0) > _GAP))


def _regress(steps: Steps, of_width: float) -> NDArray[Any]:
    """Each character's surplus and offset, by ridge regression of steps that are measured in pitches.

    Where a position's characters change, that tells their widths from its own spacing.
    """
    scans, count = steps.lengths.shape
    left, right = np.eye(len(CHARACTERS))[steps.pairs.reshape(-1, 2).T]
    causes = np.hstack(
        [
            (left + right) / 2 * of_width,
            (right - left) * _OF_OFFSET,
            np.tile(np.diag(np.where(_are_free(steps), _OF_GAP, _OF_POSITION)), (scans, 1)),
            np.repeat(np.eye(scans), count, axis=0) * _OF_SCAN,
            np.full((len(left), 1), _OF_GAP),
        ]
    )
    lengths, weights = steps.lengths.ravel() - 1, np.ones(len(left))
    for _ in range(3):  # a character that was not found has little say
        normal = causes.T @ (causes * weights[:, None]) + _NOISE**2 * np.eye(causes.shape[1])
        effects = np.linalg.solve(normal, causes.T @ (weights * lengths))
        weights = 1 / (1 + ((lengths - causes @ effects) / (2 * _NOISE)) ** 2)
    return np.asarray(effects[: 2 * len(CHARACTERS)].reshape(2, -1) * [[of_width], [_OF_OFFSET]])
