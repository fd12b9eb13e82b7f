"""Where good print ends, from the held-out scans. A scan far outside the others is named, and sets nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibration.held_out import METHODS, Trial
from inspector.vision.model import CELL_WIDTH, Limits
from inspector.vision.print_check import ADDED, CONTRAST, DOUBT, LOST, ROUGHNESS, STRAY

# A quarter of a character's ink, added or lost, measures more than this even when blurred; a speck far less.
_LEAST = {ADDED: 0.13, LOST: 0.11, STRAY: 0.15}
_MARGIN = 1.25  # over the worst good scan
_OUTLYING = 3.0  # upper spreads beyond the upper quartile, on a log scale, where a scan is damaged
_LEAST_SPREAD = 0.12
_ROUGHNESS_MARGIN = 1.6
_FAINT_SHARE, _FAINT_MARGIN = 0.6, 0.8  # of the usual contrast, and of the faintest good scan's
_MISLABELLED_DOUBT = 0.6


def _worst(trials: Sequence[Trial], measure: int) -> NDArray[Any]:
    """Each scan's figure for this measure, where larger is worse."""
    if measure == CONTRAST:
        return np.array([1 / max(np.median(trial.measures[measure]), 1e-3) for trial in trials])
    if measure == ROUGHNESS:
        return np.array([np.median(trial.measures[measure]) for trial in trials])
    return np.array([np.where(trial.thin, 0, trial.measures[measure]).max() for trial in trials])


def _fence(figures: NDArray[Any]) -> float:
    """Beyond this a figure does not belong with the others, even if a third of them are bad."""
    low, middle = np.log(np.maximum(np.percentile(figures, [15, 50]), 1e-3))
    return float(np.exp(middle + (1 + _OUTLYING) * max(middle - low, _LEAST_SPREAD)))


def fit_limits(trials: Sequence[Trial]) -> Limits:
    """From scans that `faults_in` has passed."""
    added, lost, stray = (max(least, _MARGIN * float(_worst(trials, k).max())) for k, least in _LEAST.items())
    contrasts = 1 / _worst(trials, CONTRAST)
    usual = float(np.median(contrasts))
    return Limits(
        added=added,
        lost=lost,
        stray=stray,
        roughness=_ROUGHNESS_MARGIN * float(_worst(trials, ROUGHNESS).max()),
        min_contrast=min(_FAINT_SHARE * usual, _FAINT_MARGIN * float(contrasts.min())),
        usual_contrast=usual,
        clearance=float(min(CELL_WIDTH, min(trial.clearance for trial in trials) - 2)),
        alone=bool(np.mean([trial.located.crowded for trial in trials]) < 0.5),
    )


def faults_in(trials: Sequence[Trial]) -> dict[str, str]:
    """The scans that are mislabelled or damaged, by name, and what is wrong with each."""
    fences = {k: max(_fence(_worst(trials, k)), _LEAST.get(k, 0)) for k in (*_LEAST, ROUGHNESS, CONTRAST)}
    faults = {}
    for trial in trials:
        if why := _mislabelling(trial) or _damage(trial, fences):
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


def _damage(trial: Trial, fences: dict[int, float]) -> str:
    for measure, words in ((CONTRAST, "its print is faint"), (ROUGHNESS, "its whole number is misprinted")):
        if _worst([trial], measure)[0] > fences[measure]:
            return words
    for measure, words in ((ADDED, "has extra ink"), (LOST, "lacks ink"), (STRAY, "has ink beside it")):
        if _worst([trial], measure)[0] > fences[measure]:
            i = int(np.where(trial.thin, 0, trial.measures[measure]).argmax())
            return f"position {i + 1}, {trial.located.scan.number[i]}, {words}"
    return ""
