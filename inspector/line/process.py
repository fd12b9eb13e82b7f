"""The one way to start a process: a function that runs in a child, which never outlives its parent."""

import asyncio
import atexit
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from ctypes import c_double
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NoReturn, ParamSpec, TypeVar, cast
from weakref import WeakSet

import psutil
from setproctitle import setproctitle

from inspector.errors import InputError
from inspector.system import system

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger(__name__)

BACKGROUND = 5  # a niceness that gives way to cards, and does not starve on a busy machine
IDLE = 19
_BEAT_S = 0.25

_pipes: WeakSet[Connection] = WeakSet()  # a fork closes its copies, which would hide the end of their owner
_parent: Connection | None = None
_heartbeat = c_double()
_starting = threading.Lock()


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("inspector").setLevel(logging.INFO)


class Child(Generic[T]):
    """Runs `call`, which can be pickled. `name` is for messages and for `ps`.

    A parent that has no thread at work may ask for a `fork`. On Linux the child then starts in milliseconds,
    with all that its parent has imported.
    """

    def __init__(self, name: str, call: Callable[[], T], niceness: int = 0, fork: bool = False) -> None:
        context: Any = multiprocessing.get_context("fork" if fork and sys.platform == "linux" else "spawn")
        self._pipe, theirs = context.Pipe()
        _pipes.add(self._pipe)
        self._heartbeat: c_double = context.RawValue(c_double)
        self._outcome: tuple[str, Any] | None = None
        self._stopping = False
        self._process: multiprocessing.Process = context.Process(
            target=_run, args=(name, call, theirs, self._heartbeat)
        )
        with theirs, _safe_path(), system.interrupts_held(context.get_start_method()):
            self._process.start()
        system.adopt(cast(int, self._process.pid))
        if niceness:
            _lower_priority(cast(int, self._process.pid), niceness)

    @property
    def exit_status(self) -> int | None:
        """None while it runs, and the negative of a signal that ended it."""
        return self._process.exitcode

    @property
    def last_beat(self) -> float:
        """When it last called `beat`, on the monotonic clock; 0 if never."""
        return self._heartbeat.value

    def stop(self) -> None:
        """Ask it to end. It gets SIGTERM, which raises KeyboardInterrupt unless it has a handler."""
        self._stopping = True
        with suppress(OSError, psutil.Error):
            if sys.platform == "win32":  # where `terminate` kills
                self._pipe.send_bytes(b"stop")
            elif self.exit_status is None:
                self._process.terminate()
                psutil.Process(self._process.pid).resume()

    def kill(self, after_s: float = 0.0) -> None:
        """End it, unless it ends by itself in that time."""
        self._process.join(after_s)
        self._process.kill()
        self._join()

    def reports(self) -> Iterator[Any]:
        """What it passes to `report`, until it ends."""
        with suppress(EOFError, OSError):
            # On Windows the pipe does not end with a child that died before it had taken its end.
            while self._outcome is None and wait([self._pipe, self._process.sentinel]) and self._pipe.poll():
                kind, value = self._pipe.recv()
                if kind == "report":
                    yield value
                else:
                    self._outcome = kind, value

    def result(self) -> T:
        """Wait for the end. Returns what the call returned, or raises its InputError."""
        with self._pipe:
            for _ in self.reports():
                pass
            status = self._join()
        match self._outcome:
            case "returned", value:
                return cast(T, value)
            case "refused", message:
                raise InputError(message)
            case "stopped", _ if self._stopping:
                return cast(T, None)
            case "stopped", _:
                raise ChildProcessError("was ended by SIGTERM")
        raise ChildProcessError(f"ended by signal {-status}" if status < 0 else f"ended with status {status}")

    def _join(self) -> int:
        while (status := self.exit_status) is None:  # another thread may be collecting it
            self._process.join()
        return status


def start_worker(function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> Child[T]:
    """Start long work in a process of low priority, where it cannot hold up a verdict or a page."""
    return Child("worker", partial(function, *arguments, **keywords), BACKGROUND)


def report(value: object) -> None:
    """In a child: tell the parent of progress."""
    assert _parent is not None
    _parent.send(("report", value))


def beat() -> None:
    """In a child: give the parent a sign of life."""
    _heartbeat.value = time.monotonic()


async def keep_beating() -> NoReturn:
    """In a child: show the parent that this event loop still runs."""
    while True:
        beat()
        await asyncio.sleep(_BEAT_S)


def run_async(main: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, on the kind of event loop that ZeroMQ needs. It is not Windows' default."""
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        return runner.run(main)


@contextmanager
def _safe_path() -> Iterator[None]:
    """A spawned Python would otherwise import a `signal.py` or `random.py` from the working folder."""
    with _starting:
        before = os.environ.get("PYTHONSAFEPATH")
        os.environ["PYTHONSAFEPATH"] = "1"
        try:
            yield
        finally:
            if before is None:
                del os.environ["PYTHONSAFEPATH"]
            else:
                os.environ["PYTHONSAFEPATH"] = before


def _run(name: str, call: Callable[[], object], parent: Connection, heartbeat: c_double) -> NoReturn:
    global _parent, _heartbeat, _starting
    _starting = threading.Lock()  # a fork's copy is held
    for pipe in list(_pipes):
        pipe.close()
    _parent, _heartbeat = parent, heartbeat
    _pipes.add(parent)
    threading.Thread(target=_follow_parent, args=[parent], daemon=True).start()
    start_logging()
    status = 1
    try:
        _take_signals()
        setproctitle(f"inspector {name}")
        outcome = _outcome_of(call)
        sys.stdout.flush()
        with suppress(ConnectionError):
            parent.send(outcome)
        status = 0
    except Exception:
        log.exception("the %s failed", name)
    finally:
        os._exit(status)  # no thread may keep a finished process alive


def _outcome_of(call: Callable[[], object]) -> tuple[str, object]:
    try:
        return "returned", call()
    except KeyboardInterrupt:
        return "stopped", None
    except InputError as error:
        return "refused", str(error)
    except OSError as error:
        return "refused", f"{error.filename}: {error.strerror}" if error.filename else str(error)


def _follow_parent(parent: Connection) -> NoReturn:
    """The pipe ends when the parent does, however that died."""
    with suppress(EOFError, OSError):
        while wait([parent]) and parent.recv_bytes():
            signal.raise_signal(signal.SIGTERM)
    os._exit(1)


def _take_signals() -> None:
    """Ctrl-C is for the parent alone, which ends its children in order."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    system.begin_as_child()


def _lower_priority(pid: int, niceness: int) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if sys.platform == "win32":
            idle = niceness >= IDLE
            process.nice(psutil.IDLE_PRIORITY_CLASS if idle else psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            process.nice(min(process.nice() + niceness, IDLE))


@atexit.register
def _kill_children() -> None:
    """multiprocessing would wait for them."""
    for child in multiprocessing.active_children():
        child.kill()
