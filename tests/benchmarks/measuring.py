"""The time and memory of the real command."""

import json
import subprocess
import sys

from tests.support import INSPECTOR

# A child's peak memory starts at its parent's, so a small process stands between it and the benchmark.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print([status, time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss])
"""


def measured(*arguments):
    """Wall time, and the peak memory of the command's largest process."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *INSPECTOR, *map(str, arguments)]
    done = subprocess.run(launch, capture_output=True, text=True, check=True)
    status, seconds, peak_kb = json.loads(done.stdout)
    assert status == 0, f"{arguments} ended with status {status}: {done.stderr}"
    return {"s": f"{seconds:.2f}", "peak MB": round(peak_kb / 1000)}
