"""Where good print ends, from the held-out scans. A scan far from the others sets nothing."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.held_out import Trial
from inspector.vision.grading.measures import MEASURES, ROW, WHOLE, Limits, Measure
from inspector.vision.print_model import CELL_WIDTH

_LEARNED = {name: measure for name, measure in MEASURES.items() if measure.margin}
# Between a measure and the size on which its usual limit and margin are given, and back.
_SCALES: dict[str, tuple[Callable[[Any], Any], Callable[[float], float]]] = {
    "faintest": (lambda share: 1 / np.maximum(share, 1e-3), lambda size: 1 / size),
    "heaviest": (lambda share: share - 1, lambda size: 1 + size),
}
_PLAIN = (np.asarray, float)
_OUTLYING = 3.5  # spreads above the median, on a log scale, from which a scan does not belong with the others
_LEAST_SPREAD = 0.1
_NEAR_USUAL = 1.4  # times the usual limit, from which a scan may be outlying however wide its margin
_NEGLIGIBLE = 0.5  # of the usual limit: figures near zero would make that spread huge
_CLEARANCE_JITTER = 3  # cell pixels less than three quarters of the scans leave
_MISLABELLED_DOUBT = 0.6


class Fault(NamedTuple):
    """What is wrong with a scan. Positions count from 0."""

    position: int | None  # of the worst character, unless it is the whole print
    words: str  # such as "has extra ink". They quote no character, which may be a secret's.
    misread: dict[int, str]  # the characters that are clearly not the label's


def _usual(trials: Sequence[Trial]) -> Limits:
    """The default limits, with these scans' usual ink."""
    depth, contrast = np.median([trial.measure(Limits()).density[:2] for trial in trials], axis=0).tolist()
    return Limits(usual_depth=depth, usual_contrast=contrast)


def _sizes(trials: Sequence[Trial], usual: Limits) -> dict[str, NDArray[Any]]:
    """For each measure, of shape (scans, characters). A thinly taught character counts as perfect."""
    values = np.array([trial.measure(usual).values for trial in trials], float).swapaxes(0, 1)
    thin = np.array([trial.thin for trial in trials])
    return {
        name: np.where(thin & (not measure.does & WHOLE), 0, _SCALES.get(name, _PLAIN)[0](rows))
        for (name, measure), rows in zip(MEASURES.items(), values, strict=True)
    }


def _fence(figures: NDArray[Any], rule: Measure) -> float:
    """From the better half of the scans, so that it holds even if a third of them are bad."""
    low, middle = np.log(np.maximum(np.percentile(figures, [15, 50]), _NEGLIGIBLE * rule.usual))
    spread = max(middle - low, _LEAST_SPREAD)
    return max(float(np.exp(middle + _OUTLYING * spread)), rule.usual * min(rule.margin, _NEAR_USUAL))


def _limit(figures: NDArray[Any], rule: Measure) -> float:
    return max(rule.usual, rule.margin * float(figures[figures <= _fence(figures, rule)].max()))


def fit_limits(trials: Sequence[Trial]) -> Limits:
    """From scans that `faults_in` has passed."""
    usual = _usual(trials)
    sizes = _sizes(trials, usual)
    limit = {
        name: _SCALES.get(name, _PLAIN)[1](_limit(sizes[name].max(axis=1), rule))
        for name, rule in _LEARNED.items()
    }
    return usual._replace(
        clearance=float(
            min(CELL_WIDTH, np.percentile([trial.clearance for trial in trials], 25) - _CLEARANCE_JITTER)
        ),
        **limit,
    )


def faults_in(trials: Sequence[Trial]) -> dict[str, Fault]:
    """The scans that are mislabelled or damaged, by name, and what is wrong with each."""
    sizes = _sizes(trials, _usual(trials))
    beyond = {
        name: sizes[name] > max(_fence(sizes[name].max(axis=1), rule), rule.usual * rule.margin, rule.damaged)
        for name, rule in _LEARNED.items()
    }
    faults = {}
    for i, trial in enumerate(trials):
        name, misread = next((name for name in _LEARNED if beyond[name][i].any()), "doubt"), _misread(trial)
        if misread or name != "doubt":
            measure = MEASURES[name]
            position = None if measure.does & WHOLE else int(sizes[name][i].argmax())
            faults[trial.located.scan.name] = Fault(position, measure.words, misread)
    return faults


def _misread(trial: Trial) -> dict[int, str]:
    doubted = (trial.measure(Limits()).values[ROW.doubt] > _MISLABELLED_DOUBT) & ~trial.thin
    wrong = np.flatnonzero(doubted & (trial.shown != trial.labels)).tolist()
    return {i: trial.design.alphabet[trial.shown[i]] for i in wrong}
