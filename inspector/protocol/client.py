"""A station's clients: one that asks, and one that hears every verdict once, in order."""

import json
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import zmq

from inspector.errors import InputError
from inspector.protocol.endpoints import connect_to
from inspector.protocol.keys import secure_client
from inspector.protocol.requests import GetStatus, Request, Since, Trigger
from inspector.protocol.status import Status
from inspector.protocol.verdict import Tag, Verdict

log = logging.getLogger(__name__)

PUBLISH = "tcp://127.0.0.1:5556"
CONTROL = "tcp://127.0.0.1:5557"
SILENCE_S = 2.0  # eight heartbeats


class Refused(InputError):
    """The station answered with an error."""


class NoAnswer(InputError):
    """The station did not answer in time. It may have done what was asked."""


def connect(kind: int, endpoint: str, keys: Path | None = None) -> zmq.Socket[bytes]:
    """A socket that queues nothing while the station is away, so that no stale request reaches it later."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.linger, socket.ipv6 = 0, "[" in endpoint
    socket.immediate = kind != zmq.SUB  # it would also discard the unread verdicts of a station that dies
    # A station that loses power closes no connection, and a subscriber would wait on it for ever.
    socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 2, 1
    try:
        if keys is not None:
            secure_client(socket, keys)
        connect_to(socket, endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise InputError(f"{endpoint} is not an endpoint such as {CONTROL}") from error
    return socket


class Client:
    """Asks the control socket. Use one in each thread."""

    def __init__(self, endpoint: str = CONTROL, keys: Path | None = None, timeout_s: float = 5.0) -> None:
        self.endpoint, self._keys, self._timeout_s = endpoint, keys, timeout_s
        self._socket = connect(zmq.REQ, endpoint, keys)

    def ask(self, request: Request | dict[str, Any], timeout_s: float | None = None) -> dict[str, Any]:
        """The reply. A request is never sent twice; allow a minute to load or close a large job."""
        text = json.dumps(request) if isinstance(request, dict) else request.model_dump_json()
        self._socket.sndtimeo = round(1000 * self._timeout_s)
        self._socket.rcvtimeo = round(1000 * (timeout_s or self._timeout_s))
        try:
            self._socket.send_string(text)
            reply: dict[str, Any] = json.loads(self._socket.recv())
        except zmq.Again:
            # A new socket, so that a late reply is never taken for the next request's.
            self._socket.close()
            self._socket = connect(zmq.REQ, self.endpoint, self._keys)
            raise NoAnswer(f"no station answers at {self.endpoint}") from None
        if not reply.pop("ok"):
            raise Refused(reply["error"])
        return reply

    def status(self) -> Status:
        return Status.model_validate(self.ask(GetStatus()))

    def trigger(self, tag: Tag | None = None, expected: str | dict[str, str] | None = None) -> Verdict:
        return Verdict.model_validate(self.ask(Trigger(tag=tag, expected=expected))["verdict"])

    def since(self, seq: int) -> list[Verdict]:
        return [Verdict.model_validate(each) for each in self.ask(Since(seq=seq))["verdicts"]]

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _in_doubt(status: Status) -> bool:
    return status.stop is not None and status.stop.cause == "journal"


class Subscriber:
    """Every verdict after `seq` (by default, from now on), once and in order, through gaps and restarts.

    Verdicts that fill a gap are old: use this for records and displays, and never to drive a gate.
    Without `control`, the control socket is found from the heartbeat.
    If the station's journal was lost or rewound, it logs a warning, counts that in `losses`, and goes on.
    """

    def __init__(
        self,
        publish: str = PUBLISH,
        control: str | None = None,
        keys: Path | None = None,
        seq: int | None = None,
    ) -> None:
        self.seq = seq  # of the last verdict handed out
        self.losses = 0  # times that the journal lacked verdicts, whether or not they had been handed out
        self._publish, self._keys = publish, keys
        self._client = Client(control, keys, SILENCE_S) if control else None
        self._socket = connect(zmq.SUB, publish, keys)
        self._socket.subscribe(b"")
        self._status: Status | None = None
        self._created, self._heard = time.monotonic(), 0.0
        self._first_heard = self._newest = 0
        self._resumed_at = seq or 0
        self._last: Verdict | None = None  # handed out

    @property
    def status(self) -> Status | None:
        """The latest heartbeat that `poll` saw, or None if the station is silent."""
        return self._status if time.monotonic() - self._heard < SILENCE_S else None

    def poll(self, timeout_s: float = 0.5) -> list[Verdict]:
        """The next verdicts, if any. It returns early after a heartbeat."""
        if self.seq is not None and self.seq < self._newest and self._client:
            try:
                return self._hand_out(self._client.since(self.seq))
            except (NoAnswer, Refused):
                self._newest = 0  # the next message shows the gap again
                while self._socket.poll(0):  # what is queued would show it at once, with no station there
                    self._socket.recv_multipart()
        if not self._socket.poll(round(1000 * timeout_s)):
            return []
        topic, *body = self._socket.recv_multipart()
        if topic == b"status":
            self._note(Status.model_validate_json(body[0]))
        elif topic.startswith(b"verdict."):
            verdict = Verdict.model_validate_json(body[0])
            self._newest, self._first_heard = verdict.seq, self._first_heard or verdict.seq
            if verdict.seq - 1 == self.seq:
                return self._hand_out([verdict])
        return []

    def _hand_out(self, verdicts: list[Verdict]) -> list[Verdict]:
        for verdict in verdicts:
            self._skip_to(verdict.seq - 1)
            self.seq, self._last = verdict.seq, verdict
        if not verdicts:
            self._skip_to(self._newest)
        return verdicts

    def _skip_to(self, seq: int) -> None:
        if self.seq is not None and seq > self.seq:
            self._lose(f"verdicts {self.seq + 1} to {seq} were lost with the station's journal")
            self.seq = seq

    def _lose(self, what: str) -> None:
        self.losses += 1
        log.warning("%s", what)

    def _note(self, status: Status) -> None:
        if self.seq is None:
            waited = (status.time - status.started).total_seconds() < time.monotonic() - self._created
            self.seq = status.started_seq if waited else (self._first_heard or status.seq + 1) - 1
        before, last = self._status, self._last
        # A station that ends may have sent no heartbeat since its last verdicts.
        reached = max(before.seq if before else 0, last.seq if last and last.time < status.started else 0)
        if before.journal != status.journal if before else self._resumed_at > status.seq:
            self._lose("the station has another journal, which is read from its start")
            self.seq = 0
        elif before and before.started != status.started and status.started_seq < reached:
            self._lose(f"the station's journal has gone back to verdict {status.started_seq}")
            self.seq = min(self.seq, status.started_seq)
        elif _in_doubt(status) and not (before and _in_doubt(before)):
            self._lose(status.message)
        self._status, self._heard, self._newest = status, time.monotonic(), status.seq
        if self._client is None:
            endpoint = status.control
            if endpoint.startswith("tcp:") and self._publish.startswith("tcp:"):
                endpoint = f"{self._publish.rpartition(':')[0]}:{endpoint.rpartition(':')[2]}"
            self._client = Client(endpoint, self._keys, SILENCE_S)

    def __iter__(self) -> Iterator[Verdict]:
        while True:
            yield from self.poll()

    def close(self) -> None:
        self._socket.close()
        if self._client:
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
