"""Escapes and false rejects on unseen simulated jobs: python -m tests.benchmarks.errors.

Tune with --pool tuning. Once a change is made for a held-back card, its typeface and artwork belong there.
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from typing import NamedTuple

import cv2
from scipy.stats import binomtest

from calibration.held_out import METHODS
from calibration.scans import Scan
from calibration.trainer import train
from inspector.api import Inspector
from inspector.errors import InputError
from inspector.qa.parallel import usable_cores
from inspector.records.images import to_grey8
from inspector.simulator.cards import DEFECTS, card, scans
from inspector.simulator.setup import random_setup
from tests.benchmarks.tables import print_table

FIRST_SEED, SCANS = 9000, 30
CONDITIONS = ("ordinary", "hard")
OTHER_DEFECTS = [defect for defect in DEFECTS if defect != "lookalike"]
BAND = list(product(("blot", "void"), (0.05, 0.10, 0.15, 0.20)))
BAND_SHARE = 0.05  # of the number of good cards, for each defect and size
COLUMNS = list(product(CONDITIONS, METHODS))


class Outcome(NamedTuple):
    seed: int
    conditions: str
    method: str
    group: str  # good, bad or band
    defect: str
    passed: bool
    message: str


def plan(job, cards):
    """Each card's group, defect and size. The turn of the rarer defects carries on from job to job."""
    turns = range(job * cards, (job + 1) * cards)
    yield from (("good", "" if turn % 5 else "speck", None) for turn in turns)
    for turn in turns:
        yield "bad", "lookalike" if turn % 2 else OTHER_DEFECTS[turn // 2 % len(OTHER_DEFECTS)], None
    yield from (("band", defect, share) for defect, share in BAND * max(round(BAND_SHARE * cards), 1))


def run_job(pool, cards, job):
    """The outcomes of one set-up in one kind of conditions, and a remark on its teaching if it needs one."""
    seed, conditions = job
    cv2.setNumThreads(1)
    setup, name = random_setup(seed, pool, conditions), f"Set-up {seed}, {conditions},"
    labelled = [
        Scan(str(i), scan.printed, partial(to_grey8, scan.frame))
        for i, scan in enumerate(scans(setup, SCANS, seed))
    ]
    try:
        training = train(labelled)
    except InputError as error:
        return [
            Outcome(*job, method, group, label(defect, share), False, "Teaching was refused.")
            for method, (group, defect, share) in product(METHODS, plan(seed, cards))
        ], f"{name} was not taught, so all its cards count as rejected: {error}"
    inspectors = {method: Inspector(training.using(method)) for method in METHODS}
    outcomes = []
    for index, (group, defect, share) in enumerate(plan(seed, cards)):
        made = card(setup, seed, index, defect, share=share)
        for method, inspector in inspectors.items():
            result = inspector.inspect(made.frame, made.expected)
            message = result.message.partition(".")[0] or result.reason.value
            outcomes.append(Outcome(*job, method, group, label(defect, share), result.passed, message))
    left_out = len(training.left_out)
    return outcomes, f"{name} was taught without {left_out} of its good scans." if left_out else ""


def label(defect, share):
    return f"{defect} of {share:.0%}" if share else defect


def rate(errors, cards):
    """With its exact one-sided 95% bound."""
    bound = binomtest(errors, cards, alternative="less").proportion_ci(0.95, "exact").high
    return f"{errors} of {cards:,} = {errors / cards:.3%} (at most {bound:.3%})"


def summary(outcomes):
    counts = Counter((one.conditions, one.method, one.group, one.passed) for one in outcomes)
    for column in COLUMNS:
        good, bad = (
            [counts[*column, group, passed] for passed in (False, True)] for group in ("good", "bad")
        )
        yield {
            "conditions": column[0],
            "method": column[1],
            "bad cards passed": rate(bad[True], sum(bad)),
            "good cards rejected": rate(good[False], sum(good)),
        }


def breakdown(outcomes, field, passed, totals=True):
    """For each value of a field, how many of its cards passed, or failed."""
    cards = Counter((getattr(one, field), one.conditions, one.method) for one in outcomes)
    hits = Counter(
        (getattr(one, field), one.conditions, one.method) for one in outcomes if one.passed == passed
    )
    for value in dict.fromkeys(key[0] for key in (cards if totals else hits)):
        yield {field: str(value)} | {
            ", ".join(column): f"{hits[value, *column]}" + f" of {cards[value, *column]:,}" * totals
            for column in COLUMNS
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", choices=("held-back", "tuning"), default="held-back")
    parser.add_argument("--setups", type=int, default=20)
    parser.add_argument("--cards", type=int, default=10_000, help="good, and as many bad, in each condition")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED, help="for tuning on other set-ups")
    options = parser.parse_args()
    jobs = product(range(options.first_seed, options.first_seed + options.setups), CONDITIONS)
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as workers:
        done = list(workers.map(partial(run_job, options.pool, -(-options.cards // options.setups)), jobs))
    outcomes = [outcome for some, _ in done for outcome in some]
    good, bad, band = ([one for one in outcomes if one.group == group] for group in ("good", "bad", "band"))
    title = f"Errors on {options.setups} simulated set-ups ({options.pool}), with exact one-sided 95% bounds"
    print_table(title, summary(outcomes))
    print_table("Bad cards passed, by defect", breakdown(bad, "defect", True))
    print_table("Bad cards passed, by set-up", breakdown(bad, "seed", True, totals=False))
    print_table("Good cards rejected, by message", breakdown(good, "message", False, totals=False))
    print_table("Good cards rejected, by set-up", breakdown(good, "seed", False, totals=False))
    print_table("Cards rejected in the unscored band", breakdown(band, "defect", False))
    print("\n".join(f"- {remark}" for _, remark in done if remark))


if __name__ == "__main__":
    main()
