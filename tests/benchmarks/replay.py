"""Replay on simulated cards: its speed beside decoding alone, its memory and report, and the other commands.

python -m tests.benchmarks.replay [--part speed|scale|journal] [--size 0.1]
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from inspector.qa.parallel import usable_cores
from inspector.qa.review import Review
from inspector.records.images import list_images, save_image
from inspector.records.scans import LABELS, labels_bytes
from inspector.simulator.cards import line_cards, scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from tests.benchmarks.line import LARGE, fill_journal
from tests.benchmarks.measuring import measured
from tests.benchmarks.tables import print_table
from tests.console.rig import chromium
from tests.support import DEMO_MODEL, inspector

DISTINCT = 200  # further frames are links to these, which stay in the page cache for both sides alike
ROUNDS = 3


def linked_frames(folder, setup, count, suffix):
    folder.mkdir()
    numbers, expected = {}, []
    for index, card in enumerate(line_cards(setup, min(count, DISTINCT), bad=0.05)):
        save_image(folder / f"card_{index}{suffix}", card.frame)
        expected.append(card.expected)
    for index in range(count):
        numbers[name := f"card_{index}{suffix}"] = expected[index % DISTINCT]
        if index >= DISTINCT:
            os.link(folder / f"card_{index % DISTINCT}{suffix}", folder / name)
    (folder / LABELS).write_bytes(labels_bytes(numbers))
    return folder


def decode_ms(frames):
    """Each core reads and decodes its share of the files, and does nothing else."""
    paths, cores = list_images(frames), usable_cores()

    def decode(share):
        for path in paths[share::cores]:
            cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), cv2.IMREAD_GRAYSCALE)

    began = time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(decode, range(cores)))
    return 1000 * (time.perf_counter() - began) / len(paths)


def replay_ms(frames, model):
    """From the first verdict, which ends the start-up, to the last one's being written."""
    began = []
    review = Review(frames, model, expected=frames / "labels.csv", out=frames / "verdicts.jsonl")
    findings = review.run(lambda done, _: done == 1 and began.append(time.perf_counter()))
    return 1000 * (time.perf_counter() - began[0]) / findings.trends.cards


def speed(folder, size):
    write_scans(folder / "scans", scans(LARGE))
    assert inspector("train", folder / "scans", "--out", folder / "large.model").returncode == 0
    for setup, model in (Setup(), DEMO_MODEL), (LARGE, folder / "large.model"):
        width, height = setup.frame_size
        for suffix, count, target in (".png", 4000, 1.3), (".jpg", 6000, 1.3), (".bmp", 12_000, 2):
            count = round(count * size * 640 / width)
            frames = linked_frames(folder / f"{width}{suffix}", setup, count, suffix)
            alone, whole = np.min(
                [(decode_ms(frames), replay_ms(frames, model)) for _ in range(ROUNDS)], axis=0
            )
            yield {
                f"grey frames, {usable_cores()} cores": f"{count:,} {suffix[1:].upper()}, {width}×{height}",
                "read and decode, ms": f"{alone:.3f}",
                "replay, ms": f"{whole:.3f}",
                "frames/s": f"{1000 / whole:,.0f}",
                "ratio": f"{whole / alone:.2f}",
                "target": target,
            }


def scale(folder, size):
    for count in (round(count * size) for count in (1000, 10_000, 100_000)):
        frames, report = linked_frames(folder / str(count), Setup(), count, ".bmp"), folder / f"{count}.html"
        options = "--model", DEMO_MODEL, "--expected", frames / "labels.csv", "--report", report
        row = {"replay with a report, 640×480 BMP": f"{count:,}"}
        row |= measured("replay", frames, *options, "--out", frames / "verdicts.jsonl")
        with chromium() as browser:
            page, began = browser.new_page(), time.perf_counter()
            page.goto(report.as_uri())
            opens_s = time.perf_counter() - began
        yield row | {"report, MB": f"{report.stat().st_size / 1e6:.1f}", "opens in, s": f"{opens_s:.2f}"}


def journal(folder, size):
    for count in (round(count * size) for count in (10_000, 100_000)):
        numbers = [f"8986{7919 * n + 1:028}" for n in range(count)]
        fill_journal(data := folder / str(count), numbers)
        for name, arguments in {
            "find": ["find", data, numbers[-1]],
            "report": ["report", data, "--out", folder / "report.html"],
            "export as CSV": ["export", data, "--out", folder / "verdicts.csv"],
            "export as xlsx": ["export", data, "--out", folder / "verdicts.xlsx"],
        }.items():
            yield {"command": name, "verdicts": f"{count:,}"} | measured(*arguments)


def run_parts(description, *parts):
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--part", choices=named, action="append")
    parser.add_argument("--size", type=float, default=1, help="a share of the full size")
    options = parser.parse_args()
    for name in options.part or named:
        with tempfile.TemporaryDirectory() as folder:
            print_table(name.capitalize().replace("_", " "), named[name](Path(folder), options.size))


if __name__ == "__main__":
    run_parts(__doc__, speed, scale, journal)
