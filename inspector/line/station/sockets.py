"""The station's publish and control sockets."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import zmq
from pydantic_core import to_json

from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.line.station.identity import sender
from inspector.protocol.endpoints import bind_to, own_keys
from inspector.protocol.keys import admit_only, admitted_clients, secure_station
from inspector.protocol.requests import Change, Premise, Request, parse_request

_CUT_OFF_BYTES = 32_000_000  # a request up to this size is refused with an error; past it, with a hang-up
_BURST = 32  # requests read before the cards get their turn again
_FROZEN_S = 0.01  # time that no wait or answer accounts for, in which the process may not have been running
_THAW_S = 0.01  # after which ZeroMQ's own thread needs a moment to deliver what came meanwhile


@dataclass(frozen=True)
class Requester:
    """Whoever waits for a reply. A reply to one who has gone is dropped."""

    send: Callable[[list[bytes]], None]
    envelope: list[bytes]
    premise: Premise | None = None  # on which it asks for a change

    def answer(self, **fields: Any) -> None:
        self._send(to_json({"ok": True, **fields}))

    def answer_with(self, name: str, text: str, **fields: Any) -> None:
        """As `answer`, with one field that is JSON already."""
        self._send(to_json({"ok": True, **fields})[:-1] + f',"{name}":{text}}}'.encode())

    def refuse(self, error: object) -> None:
        self._send(json.dumps({"ok": False, "error": str(error)}).encode())

    def _send(self, reply: bytes) -> None:
        self.send([*self.envelope, reply])


class Sockets:
    """`publish` opens at once, so that subscribers have joined by the first verdict. Control opens later."""

    def __init__(self, config: LineConfig) -> None:
        self._context = zmq.Context()
        self._context.linger = 200  # ms, for the last verdicts of a clean stop
        self._publish: zmq.Socket[bytes] = self._context.socket(zmq.PUB)
        self.control: zmq.Socket[bytes] = self._context.socket(zmq.ROUTER)
        self._publish.maxmsgsize = 1024  # all that subscribers send is a topic
        self.control.maxmsgsize, self.control.rcvhwm, self.control.sndhwm = _CUT_OFF_BYTES, 16, 1000
        keys = config.zmq.keys
        self._key_names = admitted_clients(keys) if keys else {}
        if keys:
            own = own_keys(config.local("publish"), config.local("control"))
            admit_only(self._context, {*self._key_names, *own})
        self._config = config
        self._listen(self._publish, "publish")
        self._quiet_at = time.monotonic()  # no unread request is older than this
        self._running_at, self._thawing_until = self._quiet_at, 0.0

    def open_control(self) -> None:
        self._listen(self.control, "control")
        self._quiet_at = self._running_at = time.monotonic()

    def publish(self, topic: str, text: str) -> None:
        if topic != "status":  # a verdict is an answer too
            self._running_at = time.monotonic()
        self._publish.send_multipart([topic.encode(), text.encode()])

    def wait(self, poller: zmq.Poller, timeout_s: float) -> None:
        """Poll, and note the last moment at which no request can have been waiting.

        A trigger's deadline runs from that moment, so the time that it spent in the socket, behind a slow
        commit or a frozen process, counts against it.
        """
        if not self._readable():
            poller.poll(int(1000 * timeout_s))
            self._note_quiet(time.monotonic(), timeout_s)

    def requests(self) -> Iterator[tuple[Request, Requester, float]]:
        """The well-formed requests that have come, each with the earliest time at which it may have."""
        for taken in range(_BURST):
            looked = time.monotonic()
            if not self._readable():
                if taken:
                    self._note_quiet(looked)
                return
            frames = self.control.recv_multipart(copy=False)
            self._running_at, self._thawing_until = looked, 0.0  # ZeroMQ delivers
            parts = [frame.bytes for frame in frames]
            start = parts.index(b"") + 1 if b"" in parts[:-1] else 1
            requester = Requester(self._reply, parts[:start])
            try:
                if len(parts) != start + 1:
                    raise InputError("a request is one part of JSON")
                request = parse_request(parts[start])
            except InputError as error:
                requester.refuse(error)
            else:
                if isinstance(request, Change):
                    by = sender(frames[-1], request.by, self._key_names)
                    request = request.model_copy(update={"by": by})
                    requester = replace(requester, premise=request.premise)
                yield request, requester, self._quiet_at

    def close(self) -> None:
        self._publish.close()
        self.control.close()
        self._context.term()

    def _reply(self, parts: list[bytes]) -> None:
        """A client may trigger as soon as it has its answer, so the work before that is no freeze."""
        self._running_at = time.monotonic()
        self.control.send_multipart(parts)

    def _note_quiet(self, now: float, waited_s: float = 0.0) -> None:
        """The socket was empty. Just after a freeze, wherever in the loop it fell, that proves nothing."""
        if now - self._running_at > waited_s + _FROZEN_S:
            self._quiet_at, self._thawing_until = self._running_at, now + _THAW_S
        elif now > self._thawing_until:
            self._quiet_at = now
        self._running_at = now

    def _listen(self, socket: zmq.Socket[bytes], name: str) -> None:
        _bind(socket, self._config.local(name))  # first, so that it stays without keys
        if self._config.zmq.keys:
            secure_station(socket, self._config.zmq.keys)
        _bind(socket, getattr(self._config.zmq, name))

    def _readable(self) -> bool:
        return bool(int(self.control.get(zmq.EVENTS)) & int(zmq.POLLIN))  # a flag's own & is slow


def _bind(socket: zmq.Socket[bytes], endpoint: str) -> None:
    try:
        socket.ipv6 = "[" in endpoint
        bind_to(socket, endpoint)
    except zmq.ZMQError as error:
        raise InputError(f"cannot listen on {endpoint}: {zmq.strerror(error.errno or 0)}") from error
