"""The time and memory of `inspector train` on simulated scans: python -m tests.benchmarks.teaching."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from inspector.simulator.cards import scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from tests.benchmarks.tables import print_table
from tests.support import INSPECTOR

SETUP = Setup(frame_size=(1280, 960), char_px=20)


def measure(count):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_scans(folder / "scans", scans(SETUP, count))
        command = [*INSPECTOR, "train", folder / "scans", "--out", folder / "line.model", "--json"]
        began = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            lines = process.stdout.readlines()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, "teaching failed"
        return {
            "scans": f"{count:,}",
            "left out": len(json.loads(lines[-1])["left_out"]),
            "seconds": f"{time.monotonic() - began:.1f}",
            "CPU seconds": f"{usage.ru_utime + usage.ru_stime:.1f}",
            "peak memory, MB": round(usage.ru_maxrss / 1024),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=int, nargs="+", default=[30, 1000])
    counts = parser.parse_args().scans
    # Kernels compile once after an installation, which is no part of teaching.
    subprocess.run([INSPECTOR[0], "-c", "import calibration.trainer"], check=True)
    print_table("Teaching from 1280×960 PNG files, start to exit", map(measure, counts))
