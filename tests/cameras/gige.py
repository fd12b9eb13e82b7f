"""Running the GigE Vision emulator, where no packet can leave the machine."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

from tests.support import ROOT

ADDRESS = "127.0.0.1"
# A new network namespace, with nothing but loopback.
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && ISOLATED=1 exec "$@"',
    "-",
]


def is_isolated():
    """Inside ISOLATED, and not merely on a machine that has no network."""
    return "ISOLATED" in os.environ and [name for _, name in socket.if_nameindex()] == ["lo"]


@contextmanager
def gige_emulator(scene):
    command = [sys.executable, "-m", "tests.cameras.gige_emulator", scene.folder]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"up\n"
            yield process
        finally:
            process.kill()
