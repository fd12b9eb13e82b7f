"""Sharing the first start's compile among processes, since Numba compiles on one core.

Workers import modules that this process will import later, and so fill the cache for it. They only save
time: whatever they leave undone is compiled here.
"""

import atexit
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import numba

from inspector.system import system

_MOST_WORKERS = 2  # more would only wait for one another's kernels
_IS_WORKER = "INSPECTOR_COMPILING"
_WORK = "import sys; sys.path[:] = {}; import {}"
_POLL_S, _PATIENCE_S = 0.02, 60


@cache
def start_workers(modules: tuple[str, ...]) -> None:
    """One for each spare core. They take the modules in turn, and end with this process."""
    is_python = Path(sys.executable or "").name.lower().startswith("python")  # and no program that embeds it
    if _IS_WORKER in os.environ or not is_python:
        return
    count = min(numba.config.NUMBA_DEFAULT_NUM_THREADS - 1, _MOST_WORKERS, len(modules))
    for k in range(count):
        work = _WORK.format(ascii(list(map(str, sys.path))), ", ".join(modules[k::count]))
        with suppress(OSError):
            worker = subprocess.Popen(
                [sys.executable, "-c", work],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {_IS_WORKER: "1"},
            )
            atexit.register(worker.wait)
            atexit.register(worker.kill)


@contextmanager
def turn_at(folder: Path) -> Iterator[None]:
    """Wait while another process compiles into this folder. If it takes too long, raise TimeoutError."""
    folder.mkdir(exist_ok=True)
    deadline, waiting = time.monotonic() + _PATIENCE_S, False
    with ExitStack() as held:
        with suppress(OSError):  # some file systems have no locks
            descriptor = system.open_lock(folder)
            held.callback(os.close, descriptor)
            while (waiting := not system.lock(descriptor)) and time.monotonic() < deadline:
                time.sleep(_POLL_S)
        if waiting:
            raise TimeoutError
        yield
