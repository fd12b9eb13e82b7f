"""Places and helpers that tests and benchmarks share."""

import ctypes
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"
DEMO_MODEL = ROOT / "models" / "demo.model"
INSPECTOR = [sys.executable, "-m", "inspector"]
WINDOWS = sys.platform == "win32"
# Wine 8 may go on listening on the port of a killed gateway, so that no successor can have it.
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
ODD_LETTER = "ö" if WINDOWS else "\udcf6"  # in a file's name; on Linux, a byte that is not UTF-8
# Options for `Popen`. Windows sends Ctrl-C to a whole console, so such a process gets one to itself.
INTERRUPTIBLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {}
_PORTS_IN_BLOCK = 400
_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
if kernel.AttachConsole(int(sys.argv[1])):
    kernel.SetConsoleCtrlHandler(None, True)
    kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def end(process, how=signal.SIGTERM):
    """Ask a process to end. On Windows that is always Ctrl-C, and it must be `INTERRUPTIBLE`."""
    if not WINDOWS:
        process.send_signal(how)
    elif process.poll() is None:
        subprocess.run([sys.executable, "-S", "-c", _PRESS_CTRL_C, str(process.pid)], check=True)


def inspector(*arguments, **options):
    """Run the real command to its end."""
    return subprocess.run(
        [*INSPECTOR, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )


def _own_ports():
    """A block of ports, in turn. A process holds a block by its first port, so no other hands them out.

    They lie below the kernel's ephemeral range, so that no outgoing connection takes one during a restart.
    """
    with socket.socket() as claim:
        for first in range(20_000, 32_000, _PORTS_IN_BLOCK):
            if _binds(claim, first):
                yield from cycle(range(first + 1, first + _PORTS_IN_BLOCK))


def _binds(endpoint, port):
    with suppress(OSError):
        endpoint.bind(("127.0.0.1", port))
        return True
    return False


_ports = _own_ports()


def free_port():
    for port in _ports:
        with socket.socket() as probe:
            if _binds(probe, port):
                return port
    raise OSError("every block of ports is taken")


def wait_for(condition, timeout_s=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
