"""Speed and errors of both our methods and three peers, on the shared sets, on one core.

We are timed from a whole frame in memory to its result. The peers are handed the rows that we found,
already cut and level; a frame in which we found none counts as rejected for them, and nobody is timed on it.
"""

import argparse
import csv
import os
import shutil
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from inspector import Inspector
from inspector.records.images import load_grey, save_image
from tests.benchmarks.peers import PEERS, cut_rows
from tests.benchmarks.tables import print_table
from tests.support import SHARED_DATA, inspector

SIMULATED = ("cards-ocrb", "cards-ocrb-hard", "cards-two-rows", "cards-inkjet")
REAL = ("tickets", "cheques")
METHODS = ("pixels", "qr")
TURN_S = 0.1
LARGE = (2448, 2048)


@dataclass
class Card:
    frame: np.ndarray
    expected: str
    defect: str  # empty for a good card


def read_column(path, column):
    with path.open(newline="") as lines:
        return {row["file"]: row[column] for row in csv.DictReader(lines)}


def load_cards(listing):
    truth = listing.with_name("truth.csv")
    defects = read_column(truth, "defect") if truth.exists() else {}
    return [
        Card(load_grey(listing.with_name(file)), number, defects.get(file, ""))
        for file, number in read_column(listing, "number").items()
    ]


def line_cards(name):
    return load_cards(SHARED_DATA / name / "line" / "expected.csv")


def teach(scans):
    """An inspector for each method, taught by the real command with no other option."""
    taught = {}
    with tempfile.TemporaryDirectory() as folder:
        for method in METHODS:
            model = Path(folder) / f"{method}.model"
            training = inspector("train", scans, "--out", model, "--method", method)
            if training.returncode:
                raise SystemExit(f"{scans}: {training.stderr}")
            taught[method] = Inspector.load(model)
    return taught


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


def our_times_ms(taught, cards, seconds):
    return times_ms({method: (partial(passes, reader), cards) for method, reader in taught.items()}, seconds)


def speed(times):
    median, p99 = np.percentile(times, [50, 99])
    return {"median, ms": f"{median:.3g}", "p99, ms": f"{p99:.3g}"}


def errors(cards, passed):
    is_bad, passed = np.array([bool(card.defect) for card in cards]), np.array(passed)
    good, bad = passed[~is_bad], passed[is_bad]
    return {
        "good rejected": f"{len(good) - sum(good)} of {len(good)}",
        "bad passed": f"{sum(bad)} of {len(bad)}",
    }


def size(frame):
    return f"{frame.shape[1]}×{frame.shape[0]}"


def beside_peers(name, taught, seconds):
    find = taught["pixels"].inspect
    cards = line_cards(name)
    rows = [cut_rows(card.frame, boxes) if len(boxes := find(card.frame).boxes) else [] for card in cards]
    found = [card for card, cut in zip(cards, rows, strict=True) if cut]
    # A scan whose rows we misplaced would spoil a peer's teaching through no fault of its own.
    scans = [
        (cut_rows(scan.frame, result.boxes), scan.expected)
        for scan in load_cards(SHARED_DATA / name / "scans" / "labels.csv")
        if (result := find(scan.frame)).read == scan.expected
    ]

    timed, passed = {}, {}
    for method, reader in taught.items():
        timed[f"ours, {method}"] = partial(passes, reader), found
        passed[f"ours, {method}"] = [passes(reader, card) for card in cards]
    for kind in PEERS:
        peer = kind(scans)
        timed[peer.name] = peer.read, list(filter(None, rows))
        passed[peer.name] = [peer.read(cut) == card.expected for card, cut in zip(cards, rows, strict=True)]
    measured = times_ms(timed, seconds)
    ours = {method: np.median(measured[f"ours, {method}"]) for method in taught}

    for reader, times in measured.items():
        ratios = {f"× {method}": f"{np.median(times) / median:.1f}" for method, median in ours.items()}
        label = f"{name}, {size(cards[0].frame)}, rows found in {len(found)} of {len(cards)}"
        yield {"set": label, "reader": reader, **speed(times), **ratios, **errors(cards, passed[reader])}


def real_prints(name, taught, seconds):
    cards = line_cards(name)
    times = our_times_ms(taught, cards, seconds)
    for method, reader in taught.items():
        results = [reader.inspect(card.frame, card.expected) for card in cards]
        yield {
            "set": name,
            "method": method,
            **speed(times[method]),
            "passed": f"{sum(result.passed for result in results)} of {len(cards)}",
            "read as another number": sum(
                result.read not in ("", result.expected) and "?" not in result.read for result in results
            ),
        }


def kinds_of_frame(label, cards, taught, seconds):
    good = [card for card in cards if not card.defect]
    empty = [card for card in cards if card.defect in ("blank", "no-card")]
    kinds = {
        "good, grey": good,
        "good, colour": [replace(card, frame=cv2.cvtColor(card.frame, cv2.COLOR_GRAY2BGR)) for card in good],
        # As many copies as there are good frames, or these few would be timed from the processor's cache.
        "no number": [replace(card, frame=card.frame.copy()) for card in islice(cycle(empty), len(good))],
    }
    for kind, cases in kinds.items():
        row = {"set": f"{label}, {size(cards[0].frame)}", "frames": kind}
        for method, times in our_times_ms(taught, cases, seconds).items():
            row |= {f"{method} {column}": value for column, value in speed(times).items()}
            row[f"{method} passed"] = f"{sum(passes(taught[method], card) for card in cases)} of {len(cases)}"
        yield row


def enlarge(frame):
    """The same view through a five-megapixel camera."""
    scale = LARGE[0] / frame.shape[1]
    matrix = np.array([[scale, 0, 0], [0, scale, (LARGE[1] - scale * len(frame)) / 2]])
    return cv2.warpAffine(frame, matrix, LARGE, borderMode=cv2.BORDER_REPLICATE)


def large_frames(name, seconds):
    scans = SHARED_DATA / name / "scans"
    with tempfile.TemporaryDirectory() as folder:
        for file in read_column(Path(shutil.copy(scans / "labels.csv", folder)), "number"):
            save_image(Path(folder) / file, enlarge(load_grey(scans / file)))
        taught = teach(folder)
    cards = [replace(card, frame=enlarge(card.frame)) for card in line_cards(name)]
    return kinds_of_frame(f"{name} enlarged", cards, taught, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SIMULATED + REAL, default=SIMULATED + REAL)
    parser.add_argument("--seconds", type=float, default=8, help="for each reader beside the peers")
    options = parser.parse_args()
    taught = {name: teach(SHARED_DATA / name / "scans") for name in options.sets}
    simulated, real = ([name for name in names if name in taught] for names in (SIMULATED, REAL))
    alone = options.seconds / 8
    cv2.setNumThreads(1)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    def other_frames():
        for name in simulated:
            yield from kinds_of_frame(name, line_cards(name), taught[name], alone)
            if name == "cards-two-rows":
                yield from large_frames(name, alone)

    print_table(
        "Simulated cards: ours from the whole frame, the peers from rows already cut",
        (row for name in simulated for row in beside_peers(name, taught[name], options.seconds)),
    )
    print_table(
        "Real prints, all good",
        (row for name in real for row in real_prints(name, taught[name], alone)),
    )
    print_table("Colour, large and empty frames (simulated)", other_frames())


if __name__ == "__main__":
    main()
