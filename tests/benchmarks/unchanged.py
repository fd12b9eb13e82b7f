"""Verdicts and CPU time against another checkout's: python -m tests.benchmarks.unchanged CHECKOUT CACHE.

The other checkout needs a .venv. It teaches every shared set that it can and simulates the cards, once; both
then inspect the same frames with its models, by both methods. 10,000 cards take about 9 GB in CACHE.
"""

import argparse
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from tests.benchmarks.tables import print_table
from tests.support import ROOT, SHARED_DATA

FIRST_SEED, CARDS_PER_SETUP = 100, 500


@contextmanager
def worker(python):
    """Gives a function that runs a task of `unchanged_worker` in that Python."""
    command = [python, "-P", ROOT / "tests" / "benchmarks" / "unchanged_worker.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(*task):
            print(json.dumps(task, default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield run


def cases(cards):
    """Each case's name, and the task that prepares it."""
    for scans in sorted(SHARED_DATA.glob("*/scans")):
        yield scans.parent.name, "teach", [scans.parent]
    for seed in range(FIRST_SEED, FIRST_SEED + cards // CARDS_PER_SETUP):
        yield f"simulated-{seed}", "simulate", [seed, CARDS_PER_SETUP]


def differ(pair, *members):
    return any(pair[0][member] != pair[1][member] for member in members)


def summary(name, pairs):
    def both(figure):
        return " → ".join(str(figure(side)) for side in zip(*pairs, strict=True))

    def wrong(side, truth):
        return sum(one["truth"] == truth and (one["reason"] == "ok") == (truth == "fail") for one in side)

    return {
        "set": name,
        "readings": len(pairs),
        "other reason": sum(differ(pair, "reason") for pair in pairs),
        "other text or positions": sum(differ(pair, "read", "positions") for pair in pairs),
        "bad passed": both(lambda side: wrong(side, "fail")),
        "good rejected": both(lambda side: wrong(side, "pass")),
        "median CPU µs": both(lambda side: round(median(one["cpu_us"] for one in side))),
        "mean CPU µs": both(lambda side: round(sum(one["cpu_us"] for one in side) / len(side))),
    }


def changes(results):
    for name, pairs in results.items():
        for theirs, ours in pairs:
            if ours["method"] == "pixels" and differ((theirs, ours), "reason"):
                yield {"set": name, "card": ours["name"], "defect": ours["defect"]} | {
                    side: f"{one['reason']}: {one['message'].partition('.')[0]}"
                    for side, one in (("theirs", theirs), ("ours", ours))
                }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--cards", type=int, default=10_000, help="simulated ones")
    parser.add_argument("--only", default="", help="the sets whose names contain this")
    options, results = parser.parse_args(), {}
    with worker(options.checkout / ".venv" / "bin" / "python") as theirs, worker(sys.executable) as ours:
        for name, task, arguments in cases(options.cards):
            folder = options.cache / name
            if options.only in name:
                if not (folder / "cards.json").exists():
                    theirs(task, folder, *arguments)
                results[name] = list(zip(theirs("inspect", folder), ours("inspect", folder), strict=True))
    rows = {name: pairs for name, pairs in results.items() if not name.startswith("simulated")}
    rows["simulated"] = [pair for name in results if name not in rows for pair in results[name]]
    print_table("Theirs → ours", (summary(name, pairs) for name, pairs in rows.items() if pairs))
    print_table("Cards with another reason", changes(results))
    print("Not taught by the other checkout:", ", ".join(name for name in results if not results[name]))


if __name__ == "__main__":
    main()
