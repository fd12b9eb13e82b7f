"""Calling a function in a child process that never outlives its parent.

The call travels on the child's standard input, which then stays open: its end is the parent's death.
"""

import logging
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn, ParamSpec, TypeVar

from inspector.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger(__name__)

REFUSED = 2  # the exit status of a child that raised InputError
_CHORE_NICENESS = 5  # enough to give way to cards, and not so much as to starve on a busy machine


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("inspector").setLevel(logging.INFO)


class Child:
    """Runs `target`, which is `module:function`. `name` is for messages and for `ps`."""

    def __init__(self, name: str, target: str, arguments: Sequence[Any], holds: Sequence[int] = ()) -> None:
        self._outcome = tempfile.TemporaryFile()  # noqa: SIM115
        # In a group of its own, Ctrl-C reaches the parent alone, which ends its children in order.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, name],
            stdin=subprocess.PIPE,
            pass_fds=[self._outcome.fileno(), *holds],
            process_group=0,
            bufsize=0,
        )
        assert self.process.stdin
        with suppress(BrokenPipeError):
            pickle.dump((target, self._outcome.fileno(), pickle.dumps(arguments)), self.process.stdin)

    def result(self) -> Any:
        """Wait for the end. Returns what the function returned, or raises its InputError."""
        status = self.process.wait()
        assert self.process.stdin
        with self._outcome, self.process.stdin:
            self._outcome.seek(0)
            outcome = self._outcome.read()
        if status == 0 and outcome:
            return pickle.loads(outcome)
        if status == REFUSED and outcome:
            raise InputError(pickle.loads(outcome))
        raise ChildProcessError(f"ended by signal {-status}" if status < 0 else f"ended with status {status}")


def chore(function: Callable[P, T], *arguments: P.args, **_: P.kwargs) -> Callable[[], T]:
    """Start a call at low priority. Returns what waits for its result."""
    child = Child("chore", f"{function.__module__}:{function.__name__}", arguments)
    with suppress(OSError):
        niceness = os.getpriority(os.PRIO_PROCESS, 0) + _CHORE_NICENESS
        os.setpriority(os.PRIO_PROCESS, child.process.pid, niceness)
    return child.result


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> NoReturn:
    target, outcome_file, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    start_logging()
    status, outcome = 0, None
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        outcome = pkgutil.resolve_name(target)(*pickle.loads(arguments))
    except KeyboardInterrupt:
        pass
    except InputError as error:
        status, outcome = REFUSED, str(error)
    except OSError as error:
        status, outcome = REFUSED, f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except Exception:
        log.exception("the %s failed", sys.argv[1])
        status = 1
    with open(outcome_file, "wb") as file:  # noqa: PTH123
        pickle.dump(outcome, file)
    os._exit(status)  # no thread may keep a finished process alive


if __name__ == "__main__":
    _main()
