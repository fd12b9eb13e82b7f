"""Publishing a replay for a PLC programmer, in a way that cannot drive a real gate."""

import time
from collections.abc import Iterable, Iterator
from datetime import datetime

import zmq

from inspector.errors import InputError
from inspector.line.config import tcp_address
from inspector.protocol.client import CONTROL, PUBLISH
from inspector.protocol.settings import is_loopback
from inspector.protocol.verdict import Verdict

TOPIC_PREFIX = "replay."  # subscriptions match from the start, so one to "verdict." hears none of this
CARDS_PER_S = 6  # for frames that have no recorded times
MIN_CARDS_PER_S = 0.001
MAX_PAUSE_S = 5  # a night between two shifts is not played
SUBSCRIBER_WAIT_S = 5


class Rehearsal:
    def __init__(self, endpoint: str) -> None:
        try:
            address = tcp_address(endpoint)
        except ValueError:
            address = None
        if address is None or not is_loopback(address[0]):
            raise InputError(f"{endpoint}: a replay publishes on loopback only, such as tcp://127.0.0.1:5566")
        if any(station.endswith(f":{address[1]}") for station in (PUBLISH, CONTROL)):
            raise InputError(f"{endpoint} is a station's usual endpoint; choose another port, such as 5566")
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.XPUB)  # a PUB that tells when someone has subscribed
        self._socket.linger, self._socket.ipv6 = 2000, "[" in endpoint
        try:
            self._socket.bind(endpoint.replace("localhost", "127.0.0.1"))
        except zmq.ZMQError as error:
            self._context.destroy()
            raise InputError(f"cannot listen on {endpoint}: {zmq.strerror(error.errno or 0)}") from error

    def play(self, verdicts: Iterable[Verdict], rate: float | None) -> Iterator[Verdict]:
        """Publish each verdict when it is due, and pass it on. With no `rate`, their times set the pace."""
        try:
            self._socket.poll(1000 * SUBSCRIBER_WAIT_S)
            previous: datetime | None = None
            for verdict in verdicts:
                if previous is None:
                    due = time.monotonic()
                elif rate is None:
                    due += min(max((verdict.time - previous).total_seconds(), 0), MAX_PAUSE_S)
                elif rate:
                    due += 1 / rate
                previous = verdict.time
                time.sleep(max(due - time.monotonic(), 0))
                topic = TOPIC_PREFIX + verdict.topic
                self._socket.send_multipart([topic.encode(), verdict.model_dump_json().encode()])
                yield verdict
        finally:
            self._context.destroy()
