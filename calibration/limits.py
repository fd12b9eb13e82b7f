"""Where good print ends, from the held-out scans. A scan far from the others is named, and sets nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.held_out import METHODS, Trial
from inspector.vision.grade import roughness, smear
from inspector.vision.model import CELL_WIDTH, Limits
from inspector.vision.print_check import ADDED, CONTRAST, DEPTH, DOUBT, GHOST, LOST, STRAY, STREAK


class _Rule(NamedTuple):
    """For a figure that is larger the worse the print."""

    usual: (
        float  # the limit, unless the scans need more: a quarter of a character's ink measures more than this
    )
    margin: float  # over the worst good scan
    words: str


_RULES = {
    "faint": _Rule(1 / 0.7, 1.05, "its print is faint"),
    "heavy": _Rule(1.33, 1.06, "its print is doubled or too heavy"),
    "smear": _Rule(1.76, 1.04, "its print is doubled or smeared"),
    "ghost": _Rule(0.05, 1.25, "its print is doubled or smeared"),
    "streak": _Rule(0.07, 1.2, "a streak runs along it"),
    "roughness": _Rule(0.04, 1.25, "its print is rough"),
    "added": _Rule(0.105, 1.15, "has extra ink"),
    "lost": _Rule(0.093, 1.1, "lacks ink"),
    "stray": _Rule(0.33, 1.15, "has ink beside it"),
}
_PER_CHARACTER = {"added": ADDED, "lost": LOST, "stray": STRAY}
_OUTLYING = 3.5  # spreads above the median, on a log scale, from which a scan does not belong with the others
_LEAST_SPREAD = 0.1
_MISLABELLED_DOUBT = 0.6


def _usual_ink(trials: Sequence[Trial]) -> NDArray[Any]:
    return np.asarray(np.median([trial.measures[[DEPTH, CONTRAST]] for trial in trials], axis=(0, 2)))


def _figures(trials: Sequence[Trial]) -> dict[str, NDArray[Any]]:
    """For each rule, each scan's figure."""
    measures = np.array([trial.measures for trial in trials])
    sure = np.where(np.array([trial.thin for trial in trials])[:, None], 0, measures)
    usual = _usual_ink(trials)
    ink = np.maximum(np.median(measures[:, [DEPTH, CONTRAST]], axis=2) / usual, 1e-3)
    figures = {name: sure[:, measure].max(axis=1) for name, measure in _PER_CHARACTER.items()}
    rough = np.array([roughness(trial.measures) for trial in trials])
    figures |= {"roughness": rough, "added": figures["added"] - rough, "lost": figures["lost"] - rough}
    figures["smear"] = np.array([smear(trial.measures, usual[1]) for trial in trials])
    figures |= {"ghost": measures[:, GHOST, 0], "streak": measures[:, STREAK].max(axis=1)}
    return figures | {"faint": 1 / ink.max(axis=1), "heavy": ink.min(axis=1)}


def _fence(figures: NDArray[Any]) -> float:
    """From the better half of the scans, so that it holds even if a third of them are bad."""
    low, middle = np.log(np.maximum(np.percentile(figures, [15, 50]), 1e-3))
    return float(np.exp(middle + _OUTLYING * max(middle - low, _LEAST_SPREAD)))


def fit_limits(trials: Sequence[Trial]) -> Limits:
    """From scans that `faults_in` has passed."""
    figures, (depth, contrast) = _figures(trials), _usual_ink(trials)
    limit = {name: max(rule.usual, rule.margin * float(figures[name].max())) for name, rule in _RULES.items()}
    return Limits(
        faintest=1 / limit.pop("faint"),
        heaviest=limit.pop("heavy"),
        usual_depth=float(depth),
        usual_contrast=float(contrast),
        clearance=float(min(CELL_WIDTH, min(trial.clearance for trial in trials) - 2)),
        **limit,
    )


def faults_in(trials: Sequence[Trial]) -> dict[str, str]:
    """The scans that are mislabelled or damaged, by name, and what is wrong with each."""
    figures = _figures(trials)
    beyond = {
        name: figures[name] > max(_fence(figures[name]), rule.usual * rule.margin)
        for name, rule in _RULES.items()
    }
    faults = {}
    for i, trial in enumerate(trials):
        if why := _mislabelling(trial) or next(
            (_damage(trial, name) for name in _RULES if beyond[name][i]), ""
        ):
            faults[trial.located.scan.name] = why
    return faults


def _mislabelling(trial: Trial) -> str:
    alphabet, printed = trial.taught.model.alphabet, trial.read[METHODS[-1]]
    wrong = np.flatnonzero(
        (printed != trial.labels) & (trial.measures[DOUBT] > _MISLABELLED_DOUBT) & ~trial.thin
    )
    if len(wrong) > 4:
        return f"it is labelled {trial.located.scan.number} but shows {''.join(alphabet[k] for k in printed)}"
    return "; ".join(
        f"position {i + 1} is labelled {alphabet[trial.labels[i]]} but shows {alphabet[printed[i]]}"
        for i in wrong
    )


def _damage(trial: Trial, rule: str) -> str:
    if rule not in _PER_CHARACTER:
        return _RULES[rule].words
    i = int(np.where(trial.thin, 0, trial.measures[_PER_CHARACTER[rule]]).argmax())
    return f"the {trial.located.scan.number[i]} at position {i + 1} {_RULES[rule].words}"
