"""Where good print ends, from the held-out scans. A scan far from the others sets nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.fitting import Design
from calibration.glyphs import in_relief
from calibration.held_out import Trial
from calibration.spots import shown_share
from inspector.vision.grading.measures import MEASURES, RELATIVE, ROW, WHOLE, Limits, Rule
from inspector.vision.print_model import CELL_WIDTH

_RULES = {name: measure.rule for name, measure in MEASURES.items() if measure.rule}
_OUTLYING = 3.5  # spreads above the median, on a log scale, from which a scan does not belong with the others
_LEAST_SPREAD = 0.1
_NEAR_USUAL = 1.4  # times the usual limit, from which a scan may be outlying however wide its margin
_NEGLIGIBLE = 0.5  # of the usual limit: figures near zero would make that spread huge
_ROOM = 2.0  # times as far from the middling scan as the worst is
_MANY, _ALONE = 10, 4.0  # scans; and times as far as any of them
_CLEARANCE_JITTER = 3  # cell pixels less than three quarters of the scans leave
_MISLABELLED_DOUBT = 0.6
_OTHER_MARKS = 0.55
# The share by which a limit is wider for two characters. It falls as one over the length.
_NOISY_IF_SHORT = {"smear": 0.9, "ghost": 1.0, "dragged": 0.2}
_ROUGH = 0.028  # a roughness from which that share grows, as its square
_SPOT_MEASURES = "added", "lost", "misshapen"
_IN_RELIEF = 0.85  # of the limits of spots


class Fault(NamedTuple):
    """What is wrong with a scan. Positions count from 0."""

    position: int | None  # of the worst character, unless it is the whole print
    words: str  # such as "has extra ink". They quote no character, which may be a secret's.
    misread: dict[int, str]  # the characters that are clearly not the label's


class _Sizes(NamedTuple):
    """One measure's values, as zero + worse × size."""

    each: NDArray[Any]  # (scans, characters)
    zero: float
    worse: int

    @property
    def worst(self) -> NDArray[Any]:
        return np.asarray(self.each.max(axis=1))


def _usual(trials: Sequence[Trial]) -> Limits:
    """The default limits, with these scans' usual ink."""
    depth, contrast = np.median([trial.measure(Limits()).density[:2] for trial in trials], axis=0).tolist()
    return Limits(other_marks=_OTHER_MARKS, usual_depth=depth, usual_contrast=contrast)


def _sizes(trials: Sequence[Trial], usual: Limits) -> dict[str, _Sizes]:
    """A thinly taught character counts as perfect."""
    values = np.array([trial.measure(usual).values for trial in trials], float).swapaxes(0, 1)
    thin, sizes = np.array([trial.thin for trial in trials]), {}
    for (name, measure), rows in zip(MEASURES.items(), values, strict=True):
        zero = float(np.median(rows)) if measure.does & RELATIVE else measure.ideal
        worse = 1 if getattr(usual, name) > measure.ideal else -1
        sizes[name] = _Sizes(
            np.where(thin & (not measure.does & WHOLE), 0, worse * (rows - zero)), zero, worse
        )
    return sizes


def _fence(figures: NDArray[Any], rule: Rule) -> float:
    """From the better half of the scans, so that it holds even if a third of them are bad."""
    low, middle = np.log(np.maximum(np.percentile(figures, [15, 50]), _NEGLIGIBLE * rule.usual))
    spread = max(middle - low, _LEAST_SPREAD)
    return max(float(np.exp(middle + _OUTLYING * spread)), rule.usual * min(rule.margin, _NEAR_USUAL))


def _limit(figures: NDArray[Any], rule: Rule) -> float:
    *others, worst = np.sort(figures[figures <= _fence(figures, rule)])
    if len(others) >= _MANY and worst > _ALONE * others[-1]:  # a blemish, though one that may pass
        worst = others[-1]
    middle = np.median(figures)
    return float(max(rule.usual, min(middle + _ROOM * (worst - middle), rule.roomy), rule.margin * worst))


def _rule_for(name: str, design: Design, roughness: float) -> Rule:
    """Two or three characters give noisy signs of a smear, and in relief a defect shows less."""
    rule, scale = _RULES[name], 1.0
    if name == "dragged":
        rule = rule._replace(usual=rule.usual * shown_share(len(design.layout.centres)))
    if name in _NOISY_IF_SHORT:
        scale += 2 * _NOISY_IF_SHORT[name] / len(design.layout.centres) * max(roughness / _ROUGH, 1) ** 2
    elif name in _SPOT_MEASURES and in_relief(design.glyphs):
        rule, scale = rule._replace(margin=min(rule.margin, _NEAR_USUAL)), _IN_RELIEF
    return rule._replace(usual=scale * rule.usual, roomy=scale * rule.roomy)


def fit_limits(trials: Sequence[Trial]) -> Limits:
    """From scans that `faults_in` has passed."""
    usual, design = _usual(trials), trials[0].design
    sizes = _sizes(trials, usual)
    roughness = float(np.median(sizes["roughness"].worst))
    limit = {
        name: one.zero + one.worse * _limit(one.worst, _rule_for(name, design, roughness))
        for name, one in sizes.items()
        if name in _RULES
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
        name: sizes[name].worst > max(_fence(sizes[name].worst, rule), rule.usual * rule.margin, rule.damaged)
        for name, rule in _RULES.items()
    }
    faults = {}
    for i, trial in enumerate(trials):
        misread, scan = _misread(trial), trial.located.scan.name
        if name := next((name for name in _RULES if beyond[name][i]), ""):
            position = None if MEASURES[name].does & WHOLE else int(sizes[name].each[i].argmax())
            faults[scan] = Fault(position, _RULES[name].words, misread)
        elif misread:
            faults[scan] = Fault(min(misread), "is in doubt", misread)
    return faults


def _misread(trial: Trial) -> dict[int, str]:
    doubted = (trial.measure(Limits()).values[ROW.doubt] > _MISLABELLED_DOUBT) & ~trial.thin
    wrong = np.flatnonzero(doubted & (trial.shown != trial.labels)).tolist()
    return {i: trial.design.alphabet[trial.shown[i]] for i in wrong}
