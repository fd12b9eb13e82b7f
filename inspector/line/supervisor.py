"""Starting a line's processes, and starting them again when they die or hang."""

import gc
import logging
import pkgutil
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import zmq

from inspector.cameras.sources import check_source
from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.line.frames import SILENT
from inspector.line.ports import check_ports, claim, make_private_folder
from inspector.line.process import BACKGROUND, Child
from inspector.protocol.client import connect
from inspector.protocol.status import Status

log = logging.getLogger(__name__)

HUNG_S = 10.0  # with no sign of life, after which a process is killed
_START_S = 30.0  # more, for its first sign
_STATION_START_S = 600.0  # it may be reading a long list
_TURN_MS = 50
_GRACE_S = 15.0  # for a station to save the frames that are waiting
# A process that fails sooner than this after its start waits longer each time for the next.
_STEADY_S, _STEADY_KILLED_S = 60.0, 1.0
_MAX_PAUSE_S = 8.0
ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


@dataclass
class Role:
    """One of the line's processes, over all its lives."""

    name: str
    target: str  # `module:function`
    arguments: Callable[[], Sequence[Any]]
    start_s: float = _START_S
    niceness: int = 0
    child: Child[None] | None = None
    lives: int = 0
    pause_s: float = 0.0
    due: float = 0.0
    heard: float = 0.0  # its last sign of life, or when the first is due
    beat: float = 0.0


def run_line(config: LineConfig, close_job: bool = False) -> None:
    """Until Ctrl-C or SIGTERM. InputError if the line cannot start."""
    # Apart, because a camera's library may start threads, and this process forks.
    Child("camera check", partial(check_source, config.camera), fork=True).result()
    with claim(config):
        check_ports(config)
        Supervisor(config, close_job).run()


class Supervisor:
    """It imports each role's code once and forks it, so that a restart takes a fraction of a second."""

    def __init__(self, config: LineConfig, close_job: bool) -> None:
        self._config, self._close_job = config, close_job
        self._status: Status | None = None
        self._ending = self._importing = False
        frames = config.camera, config.local("frames")
        self._grabber = Role("grabber", "inspector.line.grabber:run_grabber", lambda: frames)
        self._station = Role(
            "station", "inspector.line.station.loop:run_station", self._station_arguments, _STATION_START_S
        )
        clients = [Role("gateway", plc.MAIN, lambda: [config]) for plc in config.gateways.values()]
        if config.console:
            serve = "inspector.console.server:serve"
            clients.append(Role("console", serve, lambda: [config], niceness=BACKGROUND))
        self._roles = [self._grabber, *clients, self._station]  # which is last, as it may have to compile

    def run(self) -> None:
        for number in ENDING_SIGNALS:
            if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._end)
        try:
            with suppress(KeyboardInterrupt):
                while not self._ending:
                    for role in self._due():
                        self._start(role)
                    self._watch()
        finally:
            # The station goes first, so that the others are there for its last cards.
            for roles in self._roles[-1:], self._roles[:-1]:
                children = [role.child for role in roles if role.child]
                for child in children:
                    child.stop()
                for child in children:
                    child.kill(_GRACE_S)
        log.info("the line has ended")

    def _station_arguments(self) -> Sequence[Any]:
        first = self._status is None
        return self._config, first, self._close_job and self._station.lives == 0

    def _due(self) -> list[Role]:
        return [role for role in self._roles if role.child is None and time.monotonic() >= role.due]

    def _start(self, role: Role) -> None:
        self._importing, began = True, time.monotonic()
        target = pkgutil.resolve_name(role.target)
        if role is self._station:
            import_module("inspector.api")  # the kernels
        self._importing = False
        for other in self._roles:  # a compilation may take minutes, and every core
            other.heard += time.monotonic() - began
        gc.freeze()  # a child's collections would copy the memory that it shares
        make_private_folder(self._config)
        role.child = Child(role.name, partial(target, *role.arguments()), role.niceness, fork=True)
        role.lives, role.due, role.beat = role.lives + 1, time.monotonic(), 0.0
        role.heard = role.due + role.start_s

    def _watch(self) -> None:
        """Until a process is due to start."""
        with _subscribed(self._config.local("publish")) as statuses:
            looked = 0.0
            while not (self._ending or self._due()):
                self._listen(statuses)
                now = time.monotonic()
                for role in self._roles:
                    if looked and now - looked > HUNG_S / 2:  # it is this process that was not running
                        role.heard = max(role.heard, now)
                    if role.child:
                        self._check(role, role.child, now)
                looked = now

    def _check(self, role: Role, child: Child[None], now: float) -> None:
        if (beat := child.last_beat) != role.beat:
            role.heard, role.beat = now, beat
        if child.exit_status is None and now - role.heard > HUNG_S:
            log.error("the %s hangs", role.name)
            child.kill()
        if (status := child.exit_status) is not None:
            role.child = None
            log.error("the %s %s; starting it again", role.name, self._cause(role, child, status))
            failing = now - role.due < (_STEADY_S if status >= 0 else _STEADY_KILLED_S)
            role.pause_s = min(max(2 * role.pause_s, 0.125), _MAX_PAUSE_S) if failing else 0.0
            role.due = now + role.pause_s

    def _cause(self, role: Role, child: Child[None], status: int) -> str:
        """Why it ended. InputError if that means that the line cannot start."""
        never_ready = role is self._station and self._status is None
        try:
            child.result()
        except InputError as error:
            if role.lives == 1 or never_ready:
                raise
            return f"cannot start: {error}"
        except ChildProcessError as error:
            if never_ready and status > 0:
                raise InputError(f"the station {error} before it was ready") from error
            return str(error)
        return "ended"

    def _listen(self, statuses: zmq.Socket[bytes]) -> None:
        """A status is the station's sign of life, and also the grabber's, whom only the station hears."""
        statuses.poll(_TURN_MS)
        while statuses.poll(0):
            status = Status.model_validate_json(statuses.recv_multipart()[1])
            self._station.heard = time.monotonic()
            if status.camera != SILENT:
                self._vouch_for_grabber()
            self._report(status)
            self._status = status
        if time.monotonic() - self._station.heard > HUNG_S / 2 or self._station.heard > time.monotonic():
            self._vouch_for_grabber()  # nobody can tell

    def _vouch_for_grabber(self) -> None:
        """One that is still starting keeps the time allowed for that, whatever is said of its predecessor."""
        if self._grabber.beat:
            self._grabber.heard = time.monotonic()

    def _report(self, status: Status) -> None:
        before, config = self._status, self._config
        if before is None:
            log.info("verdicts on %s, control on %s", config.zmq.publish, config.zmq.control)
            for plc in config.gateways.values():
                log.info("%s on %s:%d", plc.PROTOCOL, plc.host, plc.port)
            if console := config.console:
                scheme = "https" if console.certificate else "http"
                log.info("console on %s://%s:%d", scheme, console.host, console.port)
        if before is None or (before.state, before.started) != (status.state, status.started):
            log.info("ready" if status.ready else f"not ready: {status.message}")
        if status.finished and not (before and before.finished):
            log.info("all frames have been played; the station stays up until Ctrl-C")

    def _end(self, *_: object) -> None:
        self._ending = True
        if self._importing:  # which may take a minute
            self._importing = False
            raise KeyboardInterrupt


@contextmanager
def _subscribed(endpoint: str) -> Iterator[zmq.Socket[bytes]]:
    """ZeroMQ's threads end with the subscription, so that none is at work during a fork."""
    with zmq.Context.instance(), closing(connect(zmq.SUB, endpoint)) as socket:
        socket.subscribe(b"status")
        yield socket
