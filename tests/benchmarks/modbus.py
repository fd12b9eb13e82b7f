"""From a PLC's trigger to the verdict in its hands, over Modbus, with the journal on.

The time runs from before the write that sets the trigger to the end of the read that shows the result.
Frames are simulated, 1280x960, and come from memory. A real PLC adds its own polling cycle.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from inspector.simulator.cards import line_cards, scans
from inspector.simulator.plc import Plc
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from tests.benchmarks.tables import print_table
from tests.line.rig import Line
from tests.support import free_port, inspector

SETUP = Setup(frame_size=(1280, 960), char_px=20)
FRAMES = 50  # played in a loop; the job is closed between rounds, so that no card is a duplicate
SCAN_MS = 0.5


def measure(line, rate, seconds):
    outcomes, gateway = [], line.processes()["gateway"]
    cpu_before = sum(gateway.cpu_times()[:2])
    with Plc("127.0.0.1", line.config.modbus.port, scan_ms=SCAN_MS) as plc:
        for _ in range(max(1, round((rate or 200) * seconds / FRAMES))):
            line.ask("load_job", name="round", reuse=True)
            outcomes += plc.run((card.expected for card in line.cards), rate, timeout_s=5)
            line.ask("close_job")
    cpu_s = sum(gateway.cpu_times()[:2]) - cpu_before
    median, p99, worst = np.percentile([each.latency_ms or np.inf for each in outcomes], [50, 99, 100])
    return {
        "cards/s": rate or "back to back",
        "cards": len(outcomes),
        "median ms": f"{median:.2f}",
        "p99 ms": f"{p99:.2f}",
        "worst ms": f"{worst:.2f}",
        "gateway CPU ms a card": f"{1000 * cpu_s / len(outcomes):.2f}",
        "gateway MB": gateway.memory_info().rss >> 20,
        "reasons": ", ".join(f"{n} {why}" for why, n in Counter(each.reason for each in outcomes).items()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=50, help="at 6 cards/s; the faster rates take less")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_scans(folder / "scans", scans(SETUP))
        inspector("train", folder / "scans", "--out", folder / "line.model", check=True)
        with Line(
            folder,
            line_cards(SETUP, FRAMES, seed=1, bad=0),
            model="line.model",
            job=None,
            camera={"trigger": "software", "loop": True, "preload": True},
            station={"deadline_ms": 150},
            modbus={"port": free_port()},
        ) as line:
            runs = (6, seconds), (60, seconds / 2), (0, seconds / 5)
            print_table("Trigger to verdict over Modbus, 1280x960", (measure(line, *run) for run in runs))


if __name__ == "__main__":
    main()
