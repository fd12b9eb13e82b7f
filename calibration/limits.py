"""Where good print ends, from the held-out scans. A scan far from the others sets nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.held_out import METHODS, Trial
from inspector.vision.grading.grade import Overall, overall, unevenness
from inspector.vision.grading.print_check import ADDED, DOUBT, GHOST, LOST, ROUGH, SMUDGE, STRAY, STREAK
from inspector.vision.print_model import CELL_WIDTH, Limits


class _Rule(NamedTuple):
    """For a figure that is larger the worse the print."""

    usual: float  # the limit, unless the scans need more. The least defect that must fail measures more.
    margin: float  # over the worst good scan
    words: str
    damaged: float = 0  # real print has outliers that are still fit to teach shapes from, up to this figure


_RULES = {
    "faint": _Rule(1 / 0.69, 1.05, "its print is faint"),
    "heavy": _Rule(0.2, 2.0, "its print is doubled or too heavy"),
    "smear": _Rule(1.5, 1.04, "its print is doubled or smeared"),
    "ghost": _Rule(0.05, 1.25, "its print is doubled or smeared"),
    "streak": _Rule(0.07, 1.2, "a streak runs along it"),
    "roughness": _Rule(0.045, 1.25, "its print is rough", 0.08),
    "added": _Rule(0.095, 1.1, "has extra ink", 0.18),
    "lost": _Rule(0.125, 1.1, "lacks ink", 0.18),
    "paler": _Rule(0.33, 1.8, "part of its print is faint"),
    "darker": _Rule(0.22, 1.8, "part of its print is too heavy"),
    "smudge": _Rule(0.18, 1.7, "is smudged", 0.4),
    "stray": _Rule(0.4, 1.1, "has ink beside it"),
}
_PER_CHARACTER = {"added": ADDED, "lost": LOST, "smudge": SMUDGE, "stray": STRAY}
_OUTLYING = 3.5  # spreads above the median, on a log scale, from which a scan does not belong with the others
_LEAST_SPREAD = 0.1
_NEAR_USUAL = 1.4  # times the usual limit, from which a scan may be outlying however wide its margin
_NEGLIGIBLE = 0.5  # of the usual limit: figures near zero would make that spread huge
_CLEARANCE_JITTER = 3  # cell pixels less than three quarters of the scans leave
_MISLABELLED_DOUBT = 0.6


def _overall(trials: Sequence[Trial], usual_depth: float, usual_contrast: float) -> dict[str, NDArray[Any]]:
    figures = np.array([overall(trial.measures, usual_depth, usual_contrast) for trial in trials])
    return dict(zip(Overall._fields, figures.T, strict=True))


def _usual_ink(trials: Sequence[Trial]) -> tuple[float, float]:
    unscaled = _overall(trials, 1, 1)
    return float(np.median(unscaled["depth"])), float(np.median(unscaled["contrast"]))


def _figures(trials: Sequence[Trial]) -> dict[str, NDArray[Any]]:
    """For each rule, each scan's figure."""
    measures = np.array([trial.measures for trial in trials])
    whole = _overall(trials, *_usual_ink(trials))
    thin = np.array([trial.thin for trial in trials])[:, None]
    paler, darker = np.where(thin, 0, [unevenness(trial.measures) for trial in trials]).max(axis=2).T
    return {
        name: np.where(thin, 0, measures)[:, measure].max(axis=1) for name, measure in _PER_CHARACTER.items()
    } | {
        "roughness": np.median(measures[:, ROUGH], axis=1),
        "ghost": measures[:, GHOST, 0],
        "streak": measures[:, STREAK].max(axis=1),
        "faint": 1 / np.maximum(whole["most_ink"], 1e-3),
        "paler": paler,
        "darker": darker,
        "heavy": whole["least_ink"] - 1,
        "smear": whole["smear"],
    }


def _fence(figures: NDArray[Any], rule: _Rule) -> float:
    """From the better half of the scans, so that it holds even if a third of them are bad."""
    low, middle = np.log(np.maximum(np.percentile(figures, [15, 50]), _NEGLIGIBLE * rule.usual))
    spread = max(middle - low, _LEAST_SPREAD)
    return max(float(np.exp(middle + _OUTLYING * spread)), rule.usual * min(rule.margin, _NEAR_USUAL))


def _limit(figures: NDArray[Any], rule: _Rule) -> float:
    return max(rule.usual, rule.margin * float(figures[figures <= _fence(figures, rule)].max()))


def fit_limits(trials: Sequence[Trial]) -> Limits:
    """From scans that `faults_in` has passed."""
    figures, (depth, contrast) = _figures(trials), _usual_ink(trials)
    limit = {name: _limit(figures[name], rule) for name, rule in _RULES.items()}
    return Limits(
        faintest=1 / limit.pop("faint"),
        heaviest=1 + limit.pop("heavy"),
        usual_depth=depth,
        usual_contrast=contrast,
        clearance=float(
            min(CELL_WIDTH, np.percentile([trial.clearance for trial in trials], 25) - _CLEARANCE_JITTER)
        ),
        **limit,
    )


def faults_in(trials: Sequence[Trial]) -> dict[str, str]:
    """The scans that are mislabelled or damaged, by name, and what is wrong with each."""
    figures = _figures(trials)
    beyond = {
        name: figures[name] > max(_fence(figures[name], rule), rule.usual * rule.margin, rule.damaged)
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
