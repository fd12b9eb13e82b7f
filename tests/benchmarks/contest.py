"""What the comparisons share: cards in memory, teaching from them, and timing readers side by side."""

import os
import time
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import cv2
import numpy as np

from calibration.design.assembly import DesignOptions
from calibration.held_out import METHODS
from calibration.scans import Scan
from calibration.trainer import train
from inspector import Inspector
from inspector.records.images import load_grey
from inspector.records.scans import recorded_scans
from tests.benchmarks.shared_sets import truth_of

TURN_S = 0.1
LARGE = (2448, 2048)


@dataclass
class Card:
    frame: np.ndarray
    expected: dict[str, str]  # by field, the key first
    defect: str  # empty for a good card

    @property
    def number(self):
        return next(iter(self.expected.values()))


def load_cards(folder, count=None):
    truth = truth_of(folder)
    return [
        Card(load_grey(path), record, truth.get(path.name, {}).get("defect", ""))
        for path, record in recorded_scans(folder)[:count]
    ]


def grey_of(frame):
    return frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def teach(cards, design=True):
    """An inspector for each method, taught with no other option."""
    scans = [
        Scan(str(k), "", partial(grey_of, card.frame), colour=card.frame.copy).labelled(card.expected)
        for k, card in enumerate(cards)
    ]
    training = train(scans, design=DesignOptions(check=design))
    return {method: Inspector(training.using(method)) for method in METHODS}


def use_one_core():
    cv2.setNumThreads(1)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def once_each(function, cases):
    """The duration of each call in milliseconds, and its answer."""
    times, answers = [], []
    for case in cases:
        start = time.perf_counter()
        answers.append(function(case))
        times.append(time.perf_counter() - start)
    return 1000 * np.array(times), answers


def passes(reader, card):
    return reader.inspect(card.frame, card.expected).passed


def times_ms(tasks, seconds):
    """The duration of each call, for named pairs of a function and its cases, which it goes round.

    The functions take short turns, so that a slow spell of the machine falls on all of them alike.
    """
    rounds = {name: (function, cycle(cases)) for name, (function, cases) in tasks.items()}
    times = {name: [] for name in tasks}
    for _ in range(max(round(seconds / TURN_S), 1)):
        for name, (function, cases) in rounds.items():
            end = time.perf_counter() + TURN_S
            for case in cases:
                if (start := time.perf_counter()) > end:
                    break
                function(case)
                times[name].append(time.perf_counter() - start)
    return {name: 1000 * np.array(taken) for name, taken in times.items()}


def speed(times):
    median, p99 = np.percentile(times, [50, 99])
    return {"median, ms": _rounded(median), "p99, ms": _rounded(p99)}


def errors(cards, passed):
    is_bad, passed = np.array([bool(card.defect) for card in cards]), np.array(passed)
    good, bad = passed[~is_bad], passed[is_bad]
    return {
        "good rejected": f"{len(good) - sum(good)} of {len(good)}",
        "bad passed": f"{sum(bad)} of {len(bad)}",
    }


def size(frame):
    return f"{frame.shape[1]}×{frame.shape[0]}"


def enlarge(frame):
    """The same view through a five-megapixel camera."""
    scale = LARGE[0] / frame.shape[1]
    matrix = np.array([[scale, 0, 0], [0, scale, (LARGE[1] - scale * len(frame)) / 2]])
    return cv2.warpAffine(frame, matrix, LARGE, borderMode=cv2.BORDER_REPLICATE)


def _rounded(ms):
    return f"{ms:.3g}" if ms < 100 else f"{ms:.0f}"
