"""SIGKILL to a random process of a line under load, the supervisor included. A round takes a second or two.

python -m tests.benchmarks.kills [--rounds 200] [--self-paced]
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.tables import print_table
from tests.line.kills import VICTIMS, Ordeal


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--self-paced", action="store_true", help="a folder that plays without triggers")
    options = parser.parse_args()
    victims = random.Random(options.seed).choices(VICTIMS, k=options.rounds)
    with tempfile.TemporaryDirectory() as folder:
        ordeal = Ordeal(Path(folder), options.rounds, not options.self_paced, options.seed).run(victims)
        faults = ordeal.faults()
    counts = {f"kills of the {name}": count for name, count in ordeal.killed.items()}
    counts |= {"acknowledged triggers": len(ordeal.acknowledged), "verdicts heard": len(ordeal.published)}
    counts |= {f"`{reason}` verdicts": n for reason, n in Counter(v.reason for v in ordeal.verdicts).items()}
    rows = ({"simulated cards": name, "count": count} for name, count in (counts | faults).items())
    print_table(f"{options.rounds} rounds of SIGKILL", rows)
    raise SystemExit(any(faults.values()))


if __name__ == "__main__":
    main()
