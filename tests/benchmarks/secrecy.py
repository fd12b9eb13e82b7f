"""Whole jobs with a card of each defect and field in the shared sets, searched for their secrets.

python -m tests.benchmarks.secrecy [whole-sim whole-prepaid whole-bank whole-sim:iccid] [--cards N]
"""

import argparse
import os
import tempfile
from pathlib import Path

from tests.secrecy.leaks import Search
from tests.secrecy.whole_job import WholeJob
from tests.support import SHARED_DATA


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets", nargs="*", default=["whole-sim", "whole-prepaid", "whole-bank", "whole-sim:iccid"]
    )
    parser.add_argument("--cards", type=int)
    options = parser.parse_args()
    faults = 0
    for wanted in options.sets:
        name, *fields = wanted.split(":")
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_STATE_HOME"] = str(Path(folder, "state"))
            job = WholeJob(
                Path(folder, "line"),
                SHARED_DATA / name,
                Search,
                lambda truth: list({(row["defect"], row["field"]): row for row in truth}.values())[
                    : options.cards
                ],
                fields=fields,
            ).run()
        judged = [
            row
            for row in zip(job.truth, job.verdicts, strict=True)
            if not fields or row[0]["field"] in ("", *fields)
        ]
        escapes = sum(truth["verdict"] == "fail" and card["verdict"] == "pass" for truth, card in judged)
        search, replay = job.search, job.replay
        print(f"{wanted}: {len(job.verdicts)} cards, {escapes} escapes, {len(search.found)} leaks")
        print(f"  searched {search.items} texts and files, and read {search.pictures} pictures")
        print(f"  the replay changed {replay['changed']}, and could not judge {replay.get('unjudged')}")
        for found in [*job.search.found, *job.replay["changes"]]:
            print(" ", found)
        faults += escapes + len(job.search.found)
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
