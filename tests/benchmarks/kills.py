"""Kills, suspensions and damage to the journal, at random moments in a line under load.

python -m tests.benchmarks.kills [--rounds 1000] [--self-paced]
"""

import argparse
import os
import random
import shutil
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import psutil

from inspector.errors import InputError
from tests.benchmarks.tables import print_table
from tests.line.journal_damage import DAMAGES
from tests.line.kills import Ordeal

ROUNDS_A_LINE = 100  # each restart lists the folder of frames, which therefore stays small
# Rounds in a hundred. A kill of the supervisor costs a whole start, and a hang ten seconds.
SHARES = {
    **{("kill", name): share for name, share in {"station": 18, "grabber": 9, "gateway": 9}.items()},
    ("kill", "supervisor"): 8,
    **{("suspend", name): 10 for name in ("station", "grabber", "gateway")},
    ("suspend", "supervisor"): 3,
    **{("hang", name): 1 for name in ("station", "grabber", "gateway")},
    **{(damage, f"{state} journal"): 2 for damage in DAMAGES for state in ("running", "stopped")},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--self-paced", action="store_true", help="a folder that plays without triggers")
    options = parser.parse_args()
    draw, counts, faults = random.Random(options.seed), Counter(), Counter()
    began, cpu_s = time.monotonic(), 0.0
    for done in range(0, options.rounds, ROUNDS_A_LINE):
        count = min(ROUNDS_A_LINE, options.rounds - done)
        rounds = draw.sample(list(SHARES), count, counts=list(SHARES.values()))
        folder = Path(tempfile.mkdtemp(prefix="kills-"))
        os.environ["XDG_STATE_HOME"] = str(folder / "state")
        print(f"{done} rounds done. If the next fail, their line stays in {folder}", flush=True)
        try:
            ordeal = Ordeal(folder, rounds, not options.self_paced, draw.randrange(2**31)).run()
        except (AssertionError, InputError):
            traceback.print_exc()
            faults["lines that did not recover, whose rounds are not counted"] += 1
            continue
        counts.update(f"rounds: {act} the {victim}" for act, victim in rounds)
        counts.update(f"`{verdict.reason}` verdicts" for verdict in ordeal.verdicts.values())
        counts.update(
            {"acknowledged triggers": len(ordeal.acknowledged), "verdicts heard": len(ordeal.published)}
        )
        counts["seqs lost with a journal, which stopped the line"] += len(ordeal.damage.lost)
        cpu_s += ordeal.orphans_cpu_s
        faults.update(found := ordeal.faults())
        if not any(found.values()):
            shutil.rmtree(folder)
    rows = [*sorted(counts.items()), *faults.items()]
    print_table(
        f"{options.rounds} rounds", ({"simulated cards": name, "count": count} for name, count in rows)
    )
    cpu_s, took_s = cpu_s + sum(psutil.Process().cpu_times()[:4]), time.monotonic() - began
    print(f"A round took {took_s / options.rounds:.2f} s, and {cpu_s / options.rounds:.2f} s of CPU time.")
    raise SystemExit(any(faults.values()))


if __name__ == "__main__":
    main()
