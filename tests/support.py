"""Places and helpers that tests and benchmarks share."""

import random
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"
DEMO_MODEL = ROOT / "models" / "demo.model"
INSPECTOR = [sys.executable, "-m", "inspector"]


def inspector(*arguments, **options):
    """Run the real command to its end."""
    return subprocess.run([*INSPECTOR, *map(str, arguments)], capture_output=True, text=True, **options)


def free_port():
    """Below the kernel's ephemeral range, so that no outgoing connection takes it during a restart."""
    while True:
        port = random.SystemRandom().randrange(20_000, 32_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def wait_for(condition, timeout_s=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
