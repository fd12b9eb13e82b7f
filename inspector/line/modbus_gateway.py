"""The gateway process: a Modbus TCP server for the PLC, and an ordinary ZeroMQ client of the station."""

import asyncio
import itertools
import json
import logging
import time

import zmq
import zmq.asyncio

from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.line.handshake import SILENT, Exchange, Handshake
from inspector.line.modbus_server import Server
from inspector.line.modbus_settings import ModbusSettings
from inspector.protocol.client import connect
from inspector.protocol.requests import Request, Trigger
from inspector.protocol.status import Status
from inspector.protocol.verdict import Verdict

TRIGGER_TIMEOUT_S = 2.0
COMMAND_TIMEOUT_S = 120.0  # the largest job loads well within this
NO_ANSWER = "the station did not answer; it may have done what was asked"


def main(config: LineConfig) -> None:
    assert config.modbus is not None
    # pymodbus logs a client's every malformed frame, which would flood the line's log.
    logging.getLogger("pymodbus").setLevel(logging.CRITICAL)
    asyncio.run(serve(config.modbus, config.local("publish"), config.local("control")))


async def serve(settings: ModbusSettings, publish: str, control: str) -> None:
    requests = Requests(control)
    handshake = Handshake(settings, requests.ask)
    server = Server(settings, handshake)
    if not await server.listen():
        raise InputError(f"Modbus cannot listen on {settings.host}, port {settings.port}: is it in use?")
    await asyncio.gather(requests.take_replies(), _subscribe(publish, handshake, requests))


class Requests:
    """Several may be in flight, so that a long command holds up no trigger. None is ever sent twice."""

    def __init__(self, endpoint: str) -> None:
        self._socket = _asynchronous(zmq.DEALER, endpoint)
        self._ids = itertools.count()
        self._waiting: dict[bytes, tuple[Exchange, asyncio.TimerHandle]] = {}

    def ask(self, request: Request, exchange: Exchange) -> None:
        key = b"%d" % next(self._ids)
        if self._socket.send_multipart(
            [key, b"", request.model_dump_json().encode()], zmq.DONTWAIT
        ).exception():  # type: ignore[attr-defined]
            exchange.refuse(SILENT)
            return
        timeout_s = TRIGGER_TIMEOUT_S if isinstance(request, Trigger) else COMMAND_TIMEOUT_S
        self._waiting[key] = exchange, asyncio.get_running_loop().call_later(timeout_s, self._give_up, key)

    async def take_replies(self) -> None:
        while True:
            key, _, body = await self._socket.recv_multipart()
            if exchange := self._take(key):
                reply = json.loads(body)
                if reply["ok"]:
                    exchange.accept(reply.get("seq"))
                else:
                    exchange.refuse(reply["error"])

    def give_up_all(self) -> None:
        for key in list(self._waiting):
            self._give_up(key)

    def _give_up(self, key: bytes) -> None:
        if exchange := self._take(key):
            exchange.refuse(NO_ANSWER)

    def _take(self, key: bytes) -> Exchange | None:
        if key not in self._waiting:
            return None
        exchange, timer = self._waiting.pop(key)
        timer.cancel()
        return exchange


async def _subscribe(endpoint: str, handshake: Handshake, requests: Requests) -> None:
    socket = _asynchronous(zmq.SUB, endpoint)
    socket.subscribe(b"")
    started = None
    while True:
        topic, body = await socket.recv_multipart()
        if topic == b"status":
            status = Status.model_validate_json(body)
            if status.started != started:
                requests.give_up_all()  # they went to a station that has since died
                started = status.started
            handshake.hear_status(status, time.monotonic())
        elif topic.startswith(b"verdict."):
            handshake.hear_verdict(Verdict.model_validate_json(body), time.monotonic())


def _asynchronous(kind: int, endpoint: str) -> zmq.asyncio.Socket:
    return zmq.asyncio.Socket.from_socket(connect(kind, endpoint))
