"""A job through each PLC protocol: is every result right, and how long from the trigger until the PLC has it?

The time runs from before the write that sets the trigger to the end of the read or notification that shows
the result. Frames are simulated, 1280x960, one in ten is bad, and they come from memory. OPC UA is encrypted.
A real PLC adds its own cycle. Install node-opcua anywhere outside the project:

    npm install --prefix FOLDER node-opcua-client
    python -m tests.benchmarks.plc --node FOLDER
"""

import argparse
import json
import os
import subprocess
import tempfile
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np

from inspector.cli.plc import link_to
from inspector.protocol.certificates import make_certificates
from inspector.simulator.cards import line_cards, scans
from inspector.simulator.plc import Outcome, Plc
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from tests.benchmarks.tables import print_table
from tests.line.plc.plc_rig import shown
from tests.line.rig import Line, write_frames, write_numbers
from tests.support import free_port, inspector

SETUP = Setup(frame_size=(1280, 960), char_px=20)
SCAN_MS = 0.5
TABLES = {"modbus": {}, "opcua": {"certificates": "pki/station"}}


def simulated(line, count, rate):
    with Plc(link_to(line.config), SCAN_MS) as plc:
        return list(plc.run(repeat("", count), rate, timeout_s=5))


def node_opcua(installed, manner, line, count, rate):
    url, script = line.config.opcua.url("127.0.0.1"), Path(__file__).with_name("opcua_plc.js")
    command = ["node", script, url, line.folder / "pki" / "client", manner, str(count), str(rate)]
    environment = os.environ | {"NODE_PATH": str(installed / "node_modules")}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [Outcome("", **each) for each in json.loads(output.splitlines()[-1])]


def measure(folder, good, rate, label, protocol, client):
    with Line(
        folder,
        model="line.model",
        data=tempfile.mkdtemp(dir=folder),
        job={"file": "job.csv"},
        camera={"trigger": "software", "preload": True},
        station={"deadline_ms": 150},
        **{protocol: {"port": free_port(), **TABLES[protocol]}},
    ) as line:
        with Plc(link_to(line.config)) as plc:
            shown(plc, lambda values: values.state)
        gateway = line.processes()["gateway"]
        cpu_before = sum(gateway.cpu_times()[:2])
        outcomes = client(line, len(good), rate)
        cpu_s, memory = sum(gateway.cpu_times()[:2]) - cpu_before, gateway.memory_info().rss
        journal = {(each.tag, each.seq, each.passed, each.read) for each in line.verdicts()}
    got = {(each.tag, each.seq, each.passed, each.read) for each in outcomes if each.latency_ms}
    gates = list(zip((each.passed for each in outcomes), good, strict=True))
    median, p99, worst = np.percentile([each.latency_ms or np.inf for each in outcomes], [50, 99, 100])
    return {
        "client": label,
        "cards": len(outcomes),
        "lost": len(good) - len(got),
        "unlike the journal": len(got - journal),
        "escapes": f"{gates.count((True, False))} of {good.count(False)}",
        "false rejects": gates.count((False, True)),
        "median ms": f"{median:.2f}",
        "p99 ms": f"{p99:.2f}",
        "worst ms": f"{worst:.2f}",
        "gateway CPU ms a card": f"{1000 * cpu_s / len(outcomes):.2f}",
        "gateway MB": memory >> 20,
    }


def write_job(folder, count):
    """Returns whether each card is good."""
    numbers, good = [], []

    def frames():
        for card in line_cards(SETUP, count, seed=1, bad=0.1):
            numbers.append(card.expected)
            good.append(not card.defect)
            yield card.frame

    write_frames(folder / "frames", frames())
    write_numbers(folder / "job.csv", numbers)
    os.sync()  # or the first commits would wait for these files
    return good


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cards", type=int, default=500)
    parser.add_argument("--rate", type=float, default=30, help="cards a second")
    parser.add_argument("--node", type=Path, help="where node-opcua is installed; without it, it is left out")
    options = parser.parse_args()
    runs = [("Modbus, simulated PLC", "modbus", simulated), ("OPC UA, simulated PLC", "opcua", simulated)]
    if options.node:
        for manner, label in ("poll", "polling"), ("subscribe", "subscribed at 5 ms"):
            runs.append((f"OPC UA, node-opcua, {label}", "opcua", partial(node_opcua, options.node, manner)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_scans(folder / "scans", scans(SETUP))
        inspector("train", folder / "scans", "--out", folder / "line.model", check=True)
        make_certificates(folder / "pki", [])
        good = write_job(folder, options.cards)
        print_table(
            "Trigger to result, 1280x960", (measure(folder, good, options.rate, *run) for run in runs)
        )


if __name__ == "__main__":
    main()
