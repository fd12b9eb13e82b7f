"""A gateway without its protocol: the handshake, as an ordinary ZeroMQ client of the station."""

import asyncio
import itertools
import json
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple, cast

import zmq
import zmq.asyncio

from inspector.line.config import LineConfig
from inspector.line.plc.handshake import SILENT, Exchange, Handshake
from inspector.line.plc.settings import PlcSettings
from inspector.line.plc.stalls import StallClock
from inspector.line.process import keep_beating
from inspector.protocol.client import connect
from inspector.protocol.registers import FromPlc, ToPlc
from inspector.protocol.requests import Change, Request, Trigger, Void
from inspector.protocol.status import Status
from inspector.protocol.verdict import Verdict, now

TRIGGER_TIMEOUT_S = 2.0
COMMAND_TIMEOUT_S = 120.0  # the largest job loads well within this
_LOOK_S = 0.1  # silence and time-outs change what is shown with no message to say so
NO_ANSWER = "the station did not answer; it may have done what was asked"


class Gateway:
    """A protocol's server passes on the PLC's writes and reads, on the event loop that awaits `run`."""

    def __init__(self, config: LineConfig, settings: PlcSettings) -> None:
        self._publish, self._clock = config.local("publish"), StallClock()
        self._news = asyncio.Event()
        self._requests = Requests(config.local("control"), self._news.set)
        self.status: Status | None = None
        self.handshake = Handshake(settings, self._ask)
        self._writer = ""

    async def run(self) -> None:
        await asyncio.gather(keep_beating(), self._clock.run(), self._requests.take_replies(), self._listen())

    def write(self, written: FromPlc, host: str) -> None:
        """A trigger's deadline runs from when it may have come, so one that has waited fails as `late`."""
        self._writer = host
        self.handshake.write(written, self._clock.earliest_arrival())
        self._news.set()

    def read(self) -> ToPlc:
        return self.handshake.read(time.monotonic())

    async def changed(self) -> None:
        """Wait until `read` may give something new, for a protocol that tells its clients unasked."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_S):
                await self._news.wait()
        self._news.clear()

    def _ask(self, request: Request, exchange: Exchange) -> None:
        if isinstance(request, Change):
            request = request.model_copy(update={"by": f"{request.by} at {self._writer}"})
        self._requests.ask(request, exchange)

    async def _listen(self) -> None:
        socket = _asynchronous(zmq.SUB, self._publish)
        socket.subscribe(b"")
        while True:
            topic, body = await socket.recv_multipart()
            # The two sockets connect apart, and the PLC must not be told to trigger until both have.
            if topic == b"status" and self._requests.connected:
                self.status = status = Status.model_validate_json(body)
                self.handshake.hear_status(status, time.monotonic())
                self._requests.hear_status(status)
            elif topic.startswith(b"verdict."):
                self.handshake.hear_verdict(Verdict.model_validate_json(body), time.monotonic())
            self._news.set()


class _Asked(NamedTuple):
    request: Request
    exchange: Exchange
    timer: asyncio.TimerHandle


class Requests:
    """Several may be in flight, so that a long command holds up no trigger. None is ever sent twice."""

    def __init__(self, endpoint: str, on_reply: Callable[[], None]) -> None:
        self._on_reply = on_reply
        self._socket = _asynchronous(zmq.DEALER, endpoint)
        self._ids = itertools.count()
        self._asked: dict[bytes, _Asked] = {}
        self._done: deque[tuple[datetime, Exchange]] = deque()  # but not yet seen in a heartbeat
        self._status: Status | None = None

    @property
    def connected(self) -> bool:
        return bool(cast(int, self._socket.get(zmq.EVENTS)) & zmq.POLLOUT)

    def ask(self, request: Request, exchange: Exchange) -> None:
        key = b"%d" % next(self._ids)
        parts = [key, b"", request.model_dump_json().encode()]
        if asyncio.ensure_future(self._socket.send_multipart(parts, zmq.DONTWAIT)).exception():
            exchange.miss(SILENT)
            return
        timeout_s = TRIGGER_TIMEOUT_S if isinstance(request, Trigger) else COMMAND_TIMEOUT_S
        timer = asyncio.get_running_loop().call_later(timeout_s, self._give_up, key)
        self._asked[key] = _Asked(request, exchange, timer)

    async def take_replies(self) -> None:
        while True:
            key, _, body = await self._socket.recv_multipart()
            if asked := self._take(key):
                reply = json.loads(body)
                if not reply["ok"]:
                    unable = self._status and self._status.state in ("no_journal", "ending")
                    (asked.exchange.miss if unable else asked.exchange.refuse)(reply["error"])
                elif isinstance(asked.request, Trigger | Void):
                    asked.exchange.accept(reply["seq"])
                else:
                    self._done.append((now(), asked.exchange))
                self._on_reply()

    def hear_status(self, status: Status) -> None:
        """A command is shown as done only once the registers show its effect."""
        before, self._status = self._status, status
        clock_set_back = before and status.time < before.time
        while self._done and (clock_set_back or self._done[0][0] <= status.time):
            self._done.popleft()[1].accept()
        if before and before.started != status.started:
            for key in list(self._asked):  # they went to a station that has since died
                self._give_up(key)

    def _give_up(self, key: bytes) -> None:
        if asked := self._take(key):
            asked.exchange.miss(NO_ANSWER)

    def _take(self, key: bytes) -> _Asked | None:
        if asked := self._asked.pop(key, None):
            asked.timer.cancel()
        return asked


def _asynchronous(kind: int, endpoint: str) -> zmq.asyncio.Socket:
    return zmq.asyncio.Socket.from_socket(connect(kind, endpoint))
