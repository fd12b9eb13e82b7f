"""The part of `unchanged` that runs in either checkout: a line of JSON in, a line of JSON out.

Only the other checkout teaches and simulates, so `teach` and `simulate` use the first release's names.
"""

import csv
import json
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from inspector.api import Inspector
from inspector.errors import InputError

METHODS = ("pixels", "qr")
SCANS = 30


def store(folder, scans, cards):
    """Both methods' models, and the cards: a name, a frame, a number, `pass` or `fail`, and a defect each."""
    from calibration.trainer import train
    from inspector.records.model_file import write_model

    folder, listed = Path(folder), []
    folder.mkdir(parents=True, exist_ok=True)
    try:
        training = train(scans)
    except InputError:
        cards = []
    else:
        for method in METHODS:
            if hasattr(training, "using"):
                model = training.using(method)
            else:  # the first release
                model = replace(training.model, classifier=getattr(training.classifiers, method))
            write_model(model, folder / f"{method}.model")
    for index, (name, frame, expected, truth, defect) in enumerate(cards):
        np.save(folder / f"{index}.npy", frame)
        listed.append({"name": name, "expected": expected, "truth": truth, "defect": defect})
    (folder / "cards.json").write_text(json.dumps(listed))


def teach(folder, source):
    """A shared set, by its first field."""
    from calibration.scans import Scan
    from inspector.records.images import load_image

    def rows(file):
        path = Path(source, file)
        return list(csv.reader(path.read_text().splitlines()))[1:] if path.exists() else []

    truth = {row[0]: row[1:3] for row in rows("line/truth.csv")}
    scans = [
        Scan(name, number, partial(load_image, Path(source, "scans", name)))
        for name, number, *_ in rows("scans/labels.csv")
    ]
    cards = (
        (name, load_image(Path(source, "line", name)), number, *truth.get(name, ("pass", "")))
        for name, number, *_ in rows("line/expected.csv")
    )
    store(folder, scans, cards)


def simulate(folder, seed, count):
    """A random set-up, in which every other card is bad."""
    from calibration.scans import Scan
    from inspector.records.images import to_grey8
    from inspector.simulator import cards, setup

    chosen = setup.random_setup(seed, "tuning", "hard" if seed % 3 == 0 else "ordinary")
    scans = [
        Scan(str(i), scan.printed, partial(to_grey8, scan.frame))
        for i, scan in enumerate(cards.scans(chosen, SCANS, seed))
    ]
    made = (
        (str(i), to_grey8(card.frame), card.expected, card.verdict, card.defect)
        for i, card in enumerate(cards.line_cards(chosen, count, seed, bad=0.5))
    )
    store(folder, scans, made)


def inspect(folder):
    """For each method and card: the reason, reading, positions, message and CPU microseconds."""
    results = []
    cards = json.loads(Path(folder, "cards.json").read_text())
    for method in METHODS if cards else ():
        inspector = Inspector.load(Path(folder, f"{method}.model"))
        for index, card in enumerate(cards):
            frame = np.load(Path(folder, f"{index}.npy"))
            start = time.thread_time_ns()
            result = inspector.inspect(frame, card["expected"])
            cpu_us = (time.thread_time_ns() - start) / 1000
            verdict = {"reason": result.reason.value, "read": result.read, "positions": result.positions}
            results.append(card | verdict | {"method": method, "message": result.message, "cpu_us": cpu_us})
    return results


if __name__ == "__main__":
    for line in sys.stdin:
        task, *arguments = json.loads(line)
        done = {"teach": teach, "simulate": simulate, "inspect": inspect}[task](*arguments)
        print(json.dumps(done), flush=True)
