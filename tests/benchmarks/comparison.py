"""Speed and errors of both our methods and three peers, on the shared sets, on one core.

We are timed from a whole frame in memory to its result. The peers are handed the rows that we found,
already cut and level; a frame in which we found none counts as rejected for them, and nobody is timed on it.
The models check no design, as the peers check none. `--real` is a part of its own, since it is slow: the real
prints, with RapidOCR on the same whole frames.
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

import cv2
import numpy as np

from inspector.errors import InputError
from tests.benchmarks.contest import (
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
from tests.benchmarks.peers import PEERS, cut_rows
from tests.benchmarks.rapid_ocr import WholeFrameOcr
from tests.benchmarks.tables import print_table
from tests.support import SHARED_DATA

SIMULATED = ("cards-ocrb", "cards-ocrb-hard", "cards-two-rows", "cards-inkjet")
REAL = (
    "tickets",
    "cheques",
    "ticket-numbers",
    "chips-ls14",
    "chips-ls03",
    "chips-ls175",
    "chip-serials",
    "cans",
)


def scan_cards(name):
    return load_cards(SHARED_DATA / name / "scans")


def line_cards(name):
    return load_cards(SHARED_DATA / name / "line")


def our_times_ms(taught, cards, seconds):
    return times_ms({method: (partial(passes, reader), cards) for method, reader in taught.items()}, seconds)


def beside_peers(name, taught, seconds):
    find = taught["pixels"].inspect
    cards = line_cards(name)
    rows = [cut_rows(card.frame, boxes) if len(boxes := find(card.frame).boxes) else [] for card in cards]
    found = [card for card, cut in zip(cards, rows, strict=True) if cut]
    # A scan whose rows we misplaced would spoil a peer's teaching through no fault of its own.
    scans = [
        (cut_rows(scan.frame, result.boxes), scan.number)
        for scan in scan_cards(name)
        if (result := find(scan.frame)).read == scan.number
    ]

    timed, passed = {}, {}
    for method, reader in taught.items():
        timed[f"ours, {method}"] = partial(passes, reader), found
        passed[f"ours, {method}"] = [passes(reader, card) for card in cards]
    for kind in PEERS:
        peer = kind(scans)
        timed[peer.name] = peer.read, list(filter(None, rows))
        passed[peer.name] = [peer.read(cut) == card.number for card, cut in zip(cards, rows, strict=True)]
    measured = times_ms(timed, seconds)
    ours = {method: np.median(measured[f"ours, {method}"]) for method in taught}

    for reader, times in measured.items():
        ratios = {f"× {method}": f"{np.median(times) / median:.1f}" for method, median in ours.items()}
        label = f"{name}, {size(cards[0].frame)}, rows found in {len(found)} of {len(cards)}"
        yield {"set": label, "reader": reader, **speed(times), **ratios, **errors(cards, passed[reader])}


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


def large_frames(name, seconds):
    scans, cards = (
        [replace(card, frame=enlarge(card.frame)) for card in load(name)] for load in (scan_cards, line_cards)
    )
    return kinds_of_frame(f"{name} enlarged", cards, teach(scans, design=False), seconds)


def real_prints(name, ocr, seconds, count):
    cards, taught = line_cards(name)[:count], {}
    try:
        taught = teach(scan_cards(name), design=False)
    except InputError:
        row = {"set": name, "reader": "ours, which refused the scans", "median, ms": "", "p99, ms": ""}
        yield row | errors(cards, [False] * len(cards)) | {"good read as another number": ""}
    for method, times in our_times_ms(taught, cards, seconds).items():
        results = [taught[method].inspect(card.frame, card.expected) for card in cards]
        yield {
            "set": name,
            "reader": f"ours, {method}",
            **speed(times),
            **errors(cards, [result.passed for result in results]),
            "good read as another number": sum(
                result.read not in ("", result.expected) and "?" not in result.read
                for card, result in zip(cards, results, strict=True)
                if not card.defect
            ),
        }
    times, passed = once_each(ocr.passes, cards)
    row = {"set": name, "reader": ocr.name, **speed(times), **errors(cards, passed)}
    yield row | {"good read as another number": ""}


def simulated_cards(names, seconds):
    taught = {name: teach(scan_cards(name), design=False) for name in names}

    def other_frames():
        for name in names:
            yield from kinds_of_frame(name, line_cards(name), taught[name], seconds / 8)
            if name == "cards-two-rows":
                yield from large_frames(name, seconds / 8)

    print_table(
        "Simulated cards: ours from the whole frame, the peers from rows already cut",
        (row for name in names for row in beside_peers(name, taught[name], seconds)),
    )
    print_table("Colour, large and empty frames (simulated)", other_frames())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", action="store_true", help="the real prints in place of the simulated cards")
    parser.add_argument("--sets", nargs="+", choices=SIMULATED + REAL, help="these alone, of either kind")
    parser.add_argument("--seconds", type=float, default=4, help="for each reader beside the peers")
    parser.add_argument("--frames", type=int, help="of each real set; by default, all")
    options = parser.parse_args()
    chosen = options.sets or (REAL if options.real else SIMULATED)
    use_one_core()
    if simulated := [name for name in chosen if name in SIMULATED]:
        simulated_cards(simulated, options.seconds)
    if real := [name for name in chosen if name in REAL]:
        ocr = WholeFrameOcr()
        print_table(
            "Real prints, all from the whole frame",
            (row for name in real for row in real_prints(name, ocr, options.seconds / 8, options.frames)),
        )


if __name__ == "__main__":
    main()
