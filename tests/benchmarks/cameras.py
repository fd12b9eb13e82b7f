"""Triggered cards through each camera emulator and the real line, with frame faults put in."""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from tests.benchmarks.tables import print_table
from tests.cameras.emulated_line import score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=500)
    cards = parser.parse_args().cards

    def row(case):
        with tempfile.TemporaryDirectory() as folder:
            return {"emulator": case[0], "trigger": case[1]} | score(Path(folder), *case, cards)

    with ThreadPoolExecutor(2) as pool:  # most of a run is spent waiting for frames that never come
        rows = list(pool.map(row, product(["aravis", "basler"], ["software", "hardware"])))
    print_table(f"{cards} simulated cards, one in five bad, through each emulator", rows)


if __name__ == "__main__":
    main()
