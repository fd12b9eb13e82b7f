"""Whole cards beside an engineer's baseline and RapidOCR: python -m tests.benchmarks.whole_comparison.

All are timed on one core, from a whole frame in memory and its record to pass or fail. Times are of good
cards, since the baseline leaves a bad one at its first fault. RapidOCR is slow, so it gets only a few frames.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from inspector import Inspector
from inspector.records.model_file import write_model
from inspector.simulator import cards as simulator
from inspector.simulator.showcase import WHOLE_CARD
from tests.benchmarks.contest import (
    METHODS,
    Card,
    enlarge,
    errors,
    load_cards,
    once_each,
    passes,
    size,
    speed,
    teach,
    times_ms,
    use_one_core,
)
from tests.benchmarks.golden_baseline import GoldenBaseline
from tests.benchmarks.rapid_ocr import WholeFrameOcr
from tests.benchmarks.tables import print_table
from tests.support import SHARED_DATA

SHARED = ("whole-sim", "whole-prepaid", "whole-bank")
COLOUR, ENLARGED = "colour", "-enlarged"
SETS = (*SHARED, COLOUR, "whole-sim" + ENLARGED, COLOUR + ENLARGED)
SCANS = 20
MOST_ENLARGED = 40  # cards, since each takes 15 MB in colour


def cards_of(name, count):
    """The scans, and the first cards of the line."""
    if name.endswith(ENLARGED):
        both = cards_of(name.removesuffix(ENLARGED), min(count, MOST_ENLARGED))
        return [[replace(card, frame=enlarge(card.frame)) for card in cards] for cards in both]
    if name == COLOUR:
        both = simulator.scans(WHOLE_CARD, SCANS), simulator.line_cards(WHOLE_CARD, count, bad=0.45)
        return [
            [Card(card.frame, card.record, card.defect) for card in cards if card.verdict != "either"]
            for cards in both
        ]
    return load_cards(SHARED_DATA / name / "scans"), load_cards(SHARED_DATA / name / "line", count)


def inspectors(name, scans, folder):
    """By method. A folder's models are used as they are, and those that it lacks are added to it."""
    if folder and (kept := [*folder.glob(f"{name}.model"), *folder.glob(f"{name}.*.model")]):
        return {one.model.method: one for one in map(Inspector.load, sorted(kept))}
    taught = teach(scans)
    for method in METHODS if folder else ():
        write_model(taught[method].model, folder / f"{name}.{method}.model")
    return taught


def rows(name, ocr, options):
    scans, cards = cards_of(name, options.cards)
    taught = inspectors(name, scans, options.models)
    baseline = GoldenBaseline(scans, next(iter(taught.values())))
    judges = {f"ours, {method}": partial(passes, reader) for method, reader in taught.items()}
    judges[baseline.name] = baseline.passes
    wrong = {reader: errors(cards, [judge(card) for card in cards]) for reader, judge in judges.items()}
    good, bad = ([card for card in cards if bool(card.defect) == kind] for kind in (False, True))
    measured = times_ms({reader: (judge, good) for reader, judge in judges.items()}, options.seconds)
    if options.ocr_frames:
        few_good, few_bad = good[: options.ocr_frames], bad[: options.ocr_frames]
        measured[ocr.name], passed = once_each(ocr.passes, few_good)
        wrong[ocr.name] = errors(few_good + few_bad, passed + [ocr.passes(card) for card in few_bad])

    ours = {method: np.median(measured[f"ours, {method}"]) for method in taught}
    for reader, times in measured.items():
        yield {
            "set": f"{name}, {size(cards[0].frame)}",
            "reader": reader,
            **speed(times),
            "p99 / median": f"{np.percentile(times, 99) / np.median(times):.1f}",
            **{f"× {method}": "" for method in METHODS},
            **{f"× {method}": f"{np.median(times) / median:.1f}" for method, median in ours.items()},
            **wrong[reader],
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--models", type=Path, help="a folder that has, or keeps, each set's models")
    parser.add_argument("--cards", type=int, default=120, help="of each set")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each reader but RapidOCR")
    parser.add_argument("--ocr-frames", type=int, default=3, help="good ones, and as many bad, of each set")
    options = parser.parse_args()
    use_one_core()
    ocr = WholeFrameOcr() if options.ocr_frames else None
    print_table(
        "Simulated whole cards, from the whole frame",
        (row for name in options.sets for row in rows(name, ocr, options)),
    )


if __name__ == "__main__":
    main()
