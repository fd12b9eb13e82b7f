"""Starting a line's processes, and starting them again when they die or hang."""

import logging
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import zmq

from inspector.cameras.sources import check_source
from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.line.frames import SILENT
from inspector.line.ports import check_ports, claim
from inspector.line.process import Child
from inspector.protocol.client import connect
from inspector.protocol.status import Status

log = logging.getLogger(__name__)

HUNG_S = 10.0  # with no sign of life, after which a station or grabber is killed
_START_S = 600.0  # more, for a station's first: it may be compiling kernels or reading a long list
_TURN_MS = 50
_GRACE_S = 15.0  # for a station to save the frames that are waiting
# A process that fails sooner than this after its start waits longer each time for the next.
_STEADY_S, _STEADY_KILLED_S = 60.0, 1.0
_MAX_PAUSE_S = 8.0


@dataclass
class Role:
    """One of the line's processes, over all its lives."""

    name: str
    target: str
    arguments: Callable[[], Sequence[Any]]
    child: Child | None = None
    lives: int = 0
    pause_s: float = 0.0
    due: float = 0.0
    heard: float | None = None  # its last sign of life, while it is being waited for

    def end(self) -> None:
        if self.child:
            self.child.process.terminate()
            self.child.process.send_signal(signal.SIGCONT)

    def reap(self) -> None:
        if self.child:
            with suppress(subprocess.TimeoutExpired):
                self.child.process.wait(_GRACE_S)
            self.child.process.kill()
            with suppress(InputError, ChildProcessError):
                self.child.result()


def run_line(config: LineConfig, close_job: bool = False) -> None:
    """Until Ctrl-C or SIGTERM. InputError if the line cannot start."""
    check_source(config.camera)
    with claim(config) as lock:
        check_ports(config)
        Supervisor(config, lock, close_job).run()


class Supervisor:
    def __init__(self, config: LineConfig, lock: int, close_job: bool) -> None:
        self._config, self._lock, self._close_job = config, lock, close_job
        self._status: Status | None = None
        self._ending = False
        frames = config.camera, config.local("frames")
        self._station = Role("station", "inspector.line.station.loop:run_station", self._station_arguments)
        self._grabber = Role("grabber", "inspector.line.grabber:run_grabber", lambda: frames)
        self._roles = [self._station, self._grabber]
        if config.modbus:
            self._roles.append(Role("gateway", "inspector.line.modbus.gateway:main", lambda: [config]))
        if config.console:
            self._roles.append(Role("console", "inspector.console.server:serve", lambda: [config]))

    def run(self) -> None:
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._end)
        try:
            with closing(connect(zmq.SUB, self._config.local("publish"))) as heartbeats:
                heartbeats.subscribe(b"status")
                while not self._ending:
                    for role in self._roles:
                        self._tend(role)
                    self._listen(heartbeats)
        finally:
            # The station goes first, so that the others are there for its last cards.
            for roles in self._roles[:1], self._roles[1:]:
                for role in roles:
                    role.end()
                for role in roles:
                    role.reap()
        log.info("the line has ended")

    def _station_arguments(self) -> Sequence[Any]:
        first = self._status is None
        return self._config, first, self._close_job and self._station.lives == 0

    def _tend(self, role: Role) -> None:
        now = time.monotonic()
        if role.child is None:
            if now >= role.due:
                role.child = Child(role.name, role.target, role.arguments(), holds=[self._lock])
                role.lives, role.due = role.lives + 1, now
                role.heard = now + _START_S if role is self._station else None
        elif role.child.process.poll() is not None:
            self._bury(role, role.child, now)
        elif role.heard and now - role.heard > HUNG_S:
            log.error("the %s hangs", role.name)
            role.child.process.kill()
            role.heard = None

    def _bury(self, role: Role, child: Child, now: float) -> None:
        role.child = None
        try:
            child.result()
            cause = "ended"
        except InputError as error:
            if role.lives == 1 or (role is self._station and self._status is None):
                raise
            cause = f"cannot start: {error}"
        except ChildProcessError as error:
            cause = str(error)
            if role is self._station and self._status is None and child.process.returncode > 0:
                raise InputError(f"the station {cause} before it was ready") from error
        failing = now - role.due < (_STEADY_S if child.process.returncode >= 0 else _STEADY_KILLED_S)
        role.pause_s = min(max(2 * role.pause_s, 0.125), _MAX_PAUSE_S) if failing else 0.0
        role.due = now + role.pause_s
        log.error("the %s %s; starting it again", role.name, cause)

    def _listen(self, heartbeats: zmq.Socket[bytes]) -> None:
        began = time.monotonic()
        heartbeats.poll(_TURN_MS)
        if time.monotonic() - began > HUNG_S / 2:  # it is this process that was not running
            for role in self._station, self._grabber:
                role.heard = role.heard and max(role.heard, time.monotonic())
        while heartbeats.poll(0):
            status = Status.model_validate_json(heartbeats.recv_multipart()[1])
            self._station.heard = time.monotonic()
            silent = status.camera == SILENT
            self._grabber.heard = (self._grabber.heard or time.monotonic()) if silent else None
            self._report(status)
            self._status = status

    def _report(self, status: Status) -> None:
        before, config = self._status, self._config
        if before is None:
            log.info("verdicts on %s, control on %s", config.zmq.publish, config.zmq.control)
            if config.modbus:
                log.info("Modbus on %s:%d", config.modbus.host, config.modbus.port)
            if console := config.console:
                scheme = "https" if console.certificate else "http"
                log.info("console on %s://%s:%d", scheme, console.host, console.port)
        if before is None or (before.state, before.started) != (status.state, status.started):
            log.info("ready" if status.ready else f"not ready: {status.message}")
        if status.finished and not (before and before.finished):
            log.info("all frames have been played; the station stays up until Ctrl-C")

    def _end(self, *_: object) -> None:
        self._ending = True
