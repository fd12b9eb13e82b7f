"""Defects planted in held-out scans, to show what each method would catch on this very print."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from calibration.held_out import METHODS, Trial
from inspector.vision.grading.measures import Limits
from inspector.vision.kernels.arrays import Floats, GreyImage
from inspector.vision.print_model import CELL_HEIGHT, CELL_WIDTH
from inspector.vision.reader import Reader
from inspector.vision.result import Result

DEFECTS = ("a wrong character", "a missing character", "a half-printed character", "a blot", "faint print")
_MOST_SCANS = 40
_FINE = 4  # a patch has this many pixels to a cell pixel
_SIZE = np.array([CELL_WIDTH, CELL_HEIGHT + 1]) * _FINE
_BLOT_SHARE = 0.27  # just over the quarter that must fail
_FAINT = 0.3


class Score(NamedTuple):
    """One method's results on the held-out scans."""

    scans: int
    rejected: int  # of the good scans
    misread: int  # characters
    planted: Counter[str]
    passed: Counter[str]  # of the planted defects


def score(trials: Sequence[Trial], limits: Limits) -> dict[str, Score]:
    random = np.random.default_rng(0)
    sample = trials[:: -(-len(trials) // _MOST_SCANS)]
    planted: Counter[str] = Counter()
    passed = {method: Counter[str]() for method in METHODS}
    for trial in sample:
        scan = trial.located.scan
        frame, readers = (
            scan.load(),
            {method: Reader(trial.taught.using(method, limits)) for method in METHODS},
        )
        for defect, picture in (("", frame), *plant(frame, trial, random)):
            planted[defect] += 1
            for method, reader in readers.items():
                passed[method][defect] += Result(reader.read(picture), scan.number).passed
    good = planted.pop("")
    return {
        method: Score(
            good,
            good - passed[method].pop(""),
            sum(int((trial.read[method] != trial.labels).sum()) for trial in trials),
            planted,
            passed[method],
        )
        for method in METHODS
    }


def plant(frame: GreyImage, trial: Trial, random: np.random.Generator) -> Iterator[tuple[str, GreyImage]]:
    """One copy of the frame for each kind of defect."""
    model = trial.taught.model
    poses = trial.located.detection.poses.copy()
    poses[:, 2:4] *= model.layout.widths[:, None]
    at = int(random.integers(len(poses)))
    patch = _lift(frame, poses[at])
    background, ink = np.percentile(patch, [10, 97] if model.search.polarity > 0 else [90, 3])
    others = np.flatnonzero(trial.labels != trial.labels[at])
    if len(others):
        yield DEFECTS[0], _paste(frame, poses[at], _lift(frame, poses[random.choice(others)]))
    yield DEFECTS[1], _paste(frame, poses[at], np.full_like(patch, background))
    half = patch.copy()
    np.array_split(half, 2)[random.integers(2)][:] = background
    yield DEFECTS[2], _paste(frame, poses[at], half)
    yield DEFECTS[3], _paste(frame, poses[at], _blotted(patch, background, ink, random))
    yield (
        DEFECTS[4],
        cv2.convertScaleAbs(frame, alpha=_FAINT, beta=(1 - _FAINT) * background).astype(np.uint8),
    )


def _blotted(patch: np.ndarray, background: float, ink: float, random: np.random.Generator) -> np.ndarray:
    """With a round blot that has grown until it adds its share to the character's ink."""
    inked = np.clip((patch.ravel() - background) / (ink - background or 1), 0, 1)
    centre = np.array(patch.shape) * random.uniform(0.3, 0.7, 2)
    order = np.argsort(np.hypot(*(np.indices(patch.shape).reshape(2, -1) - centre[:, None])), kind="stable")
    blotted = patch.copy()
    blotted.flat[order[np.cumsum(1 - inked[order]) <= _BLOT_SHARE * inked.sum()]] = ink
    return blotted


def _patch_to_frame(pose: Floats) -> np.ndarray:
    steps = pose[2:].reshape(2, 2).T / _FINE
    return np.column_stack([steps, pose[:2] - steps @ (_SIZE - 1) / 2])


def _lift(frame: GreyImage, pose: Floats) -> np.ndarray:
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        frame, _patch_to_frame(pose), _SIZE.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def _paste(frame: GreyImage, pose: Floats, patch: np.ndarray) -> GreyImage:
    pasted = frame.copy()
    cv2.warpAffine(patch, _patch_to_frame(pose), frame.shape[::-1], pasted, borderMode=cv2.BORDER_TRANSPARENT)
    return pasted
