"""Defects planted in held-out scans, to show what each method would catch on this very print."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from calibration.held_out import METHODS, Located, Taught, Trial
from inspector.vision.grading.measures import Limits
from inspector.vision.kernels.arrays import Floats, Floats2, GreyImage
from inspector.vision.print_model import CELL_HEIGHT, CELL_WIDTH, Layout, PrintModel
from inspector.vision.reader import Reader
from inspector.vision.reading.classify import classify
from inspector.vision.reason import Reason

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


def score(trials: Sequence[Trial], taught: Taught, limits: Limits) -> dict[str, Score]:
    """Each scan is checked against shapes taught without it. The classifiers have seen all the scans."""
    random = np.random.default_rng(0)
    sample = trials[:: -(-len(trials) // _MOST_SCANS)]
    models = {method: taught.using(method, limits) for method in METHODS}
    planted: Counter[str] = Counter()
    passed = {method: Counter[str]() for method in METHODS}
    for trial in sample:
        frame = trial.located.scan.load()
        probes = {name: getattr(taught.model.glyphs, name) for name in ("rivals", "blots", "voids", "keys")}
        glyphs = trial.design.glyphs._replace(**probes)
        readers = {
            name: Reader(replace(one, glyphs=glyphs, backdrop=trial.backdrop)) for name, one in models.items()
        }
        for defect, picture in (("", frame), *plant(frame, trial, random)):
            planted[defect] += 1
            for method, reader in readers.items():
                passed[method][defect] += _passes(reader, picture, trial.located)
    good = planted.pop("")
    return {
        method: Score(good, good - passed[method].pop(""), _misread(trials, model), planted, passed[method])
        for method, model in models.items()
    }


def escapes(model: PrintModel, located: Located) -> list[int]:
    """The positions, from 1, at which a scan passes with its character erased, or replaced by another."""
    frame, reader, number = located.scan.load(), Reader(model), located.scan.number
    poses = _cell_poses(located, model.layout)
    patches = [_lift(frame, pose) for pose in poses]
    likeness, classes = model.glyphs.matchers @ model.glyphs.matchers.T, [*map(model.alphabet.find, number)]
    escaped = []
    for at, pose in enumerate(poses):
        others = [i for i in range(len(number)) if number[i] != number[at]]
        likest = sorted(others, key=lambda i: likeness[classes[at], classes[i]])[-1:]
        erased = np.full_like(patches[at], _levels(patches[at], model.search.polarity)[0])
        changes = [erased, *(patches[i] for i in likest)]
        if any(_passes(reader, _paste(frame, pose, change), located) for change in changes):
            escaped.append(at + 1)
    return escaped


def _passes(reader: Reader, picture: GreyImage, located: Located) -> bool:
    reading = reader.read_near(picture, located.detection.poses) if located.near else reader.read(picture)
    return reading.reason is Reason.OK and reading.text == located.scan.number


def _misread(trials: Sequence[Trial], model: PrintModel) -> int:
    read = [classify(trial.cells, model.classifiers, model.glyphs.unusual) for trial in trials]
    return int(np.not_equal(read, [trial.labels for trial in trials]).sum())


def _cell_poses(located: Located, layout: Layout) -> Floats2:
    poses = located.detection.poses.copy()
    poses[:, 2:4] *= layout.widths[:, None]
    return poses


def _levels(patch: np.ndarray, polarity: float) -> np.ndarray:
    """Of the background and the ink."""
    return np.percentile(patch, [10, 97] if polarity > 0 else [90, 3])


def plant(frame: GreyImage, trial: Trial, random: np.random.Generator) -> Iterator[tuple[str, GreyImage]]:
    """One copy of the frame for each kind of defect."""
    poses = _cell_poses(trial.located, trial.design.layout)
    at = int(random.integers(len(poses)))
    patch = _lift(frame, poses[at])
    background, ink = _levels(patch, trial.design.search.polarity)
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
