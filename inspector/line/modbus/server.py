"""The handshake's registers on a Modbus TCP port."""

import logging
import time
from dataclasses import replace
from functools import partial
from typing import Any, cast

from pymodbus.constants import ExcCodes
from pymodbus.pdu import ExceptionResponse, ModbusPDU
from pymodbus.pdu.register_message import ReadWriteMultipleRegistersRequest
from pymodbus.server import ModbusTcpServer
from pymodbus.server.requesthandler import ServerRequestHandler
from pymodbus.simulator import DataType, SimData, SimDevice

from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.line.modbus.settings import ModbusSettings
from inspector.line.plc.connections import MAX_CONNECTIONS, complain_once, keep_alive
from inspector.line.plc.gateway import Gateway
from inspector.line.plc.writer import Session, Writer
from inspector.line.process import run_async
from inspector.protocol.registers import FromPlc, ToPlc

MAX_BACKLOG_BYTES = 16_384  # of unanswered requests; a PLC has at most 16, of 260 bytes each
EVERY_UNIT = 0
# No others: a bit read alone cannot say which card it is about, and pymodbus makes up files and queues.
READ_FUNCTIONS, WRITE_FUNCTIONS = (3, 4), (6, 16, 22, 23)


def main(config: LineConfig) -> None:
    # pymodbus logs a client's every malformed frame, which would flood the line's log.
    logging.getLogger("pymodbus").setLevel(logging.CRITICAL)
    run_async(_serve(config))


async def _serve(config: LineConfig) -> None:
    settings = config.modbus
    assert settings is not None
    gateway = Gateway(config, settings)
    if not await Server(settings, gateway).listen():
        raise InputError(f"Modbus cannot listen on {settings.host}, port {settings.port}: is it in use?")
    await gateway.run()


class Server(ModbusTcpServer):
    def __init__(self, settings: ModbusSettings, gateway: Gateway) -> None:
        self.settings, self._gateway = settings, gateway
        self._writer = Writer(self._forget_writes)
        self._written = [0] * FromPlc.size()
        self._asking = Session("")  # whose request is in hand
        blocks = [
            SimData(block.START, count=block.size(), datatype=DataType.REGISTERS, readonly=block is ToPlc)
            for block in (FromPlc, ToPlc)
        ]
        device = SimDevice(EVERY_UNIT, blocks, action=self._access)
        super().__init__(device, address=(settings.host.strip("[]"), settings.port))

    def init_setup_connect_listen(self, host: str, port: int) -> None:
        """pymodbus insists on SO_REUSEADDR, with which Windows lets any other program take the port."""
        super().init_setup_connect_listen(host, port)
        self.call_create = partial(cast(Any, self.call_create), reuse_address=None)

    def callback_new_connection(self) -> ServerRequestHandler:
        return _Connection(self, None, None, None)  # type: ignore[no-untyped-call]

    def refusal(self, request: ModbusPDU, session: Session) -> ExcCodes | None:
        """Why nothing of this request may be done, where pymodbus would find out too late or never."""
        session.heard = now = time.monotonic()
        self._asking = session
        if request.function_code not in WRITE_FUNCTIONS:
            return None if request.function_code in READ_FUNCTIONS else ExcCodes.ILLEGAL_FUNCTION
        if isinstance(request, ReadWriteMultipleRegistersRequest):
            start, count = request.read_address, request.read_count
            if not (FromPlc.holds(start, count) or ToPlc.holds(start, count)):
                return ExcCodes.ILLEGAL_ADDRESS
        if not self._writer.admits(session, now):
            complain_once(f"Modbus refuses writes from {session.host}: another connection is writing")
            return ExcCodes.DEVICE_BUSY
        return None

    def _forget_writes(self) -> None:
        self._written = [0] * FromPlc.size()
        self._gateway.handshake.unlink()

    async def _access(
        self,
        _function: int,
        _start: int,
        address: int,
        count: int,
        registers: list[int],
        values: list[int] | list[bool] | None,
    ) -> ExcCodes | None:
        """Called before each read and write. It never awaits, so a request sees one moment's registers."""
        orders = self.settings.orders
        if values:
            self._written[address : address + count] = values
            if address == FromPlc.registers()["control"].address:
                self._gateway.write(FromPlc.decode(self._written, orders), self._writer.host)
        elif address >= ToPlc.START:
            words = self._gateway.read().encode(orders)
            registers[ToPlc.START : ToPlc.START + len(words)] = words
        elif self._writer.is_at(self._asking):
            registers[: FromPlc.size()] = self._written
        else:  # a key may be a secret
            public = replace(FromPlc.decode(self._written, orders), expected="", void_number="")
            registers[: FromPlc.size()] = public.encode(orders)
        return None


class _Connection(ServerRequestHandler):
    def callback_connected(self) -> None:
        super().callback_connected()
        peer = self.transport.get_extra_info("peername")
        self._session = Session(peer[0] if peer else "")
        if peer is None:  # already gone
            self.close()
        elif not self.server.settings.allows(peer[0]):
            complain_once(f"Modbus refuses {peer[0]}, which is not in `allow`")
            self.close()
        elif len(self.server.active_connections) > MAX_CONNECTIONS:
            complain_once(f"Modbus refuses {peer[0]}: {MAX_CONNECTIONS} connections are open")
            self.close()
        else:
            keep_alive(self.transport)

    def callback_disconnected(self, exc: Exception | None) -> None:
        super().callback_disconnected(exc)
        self._session.open = False

    async def handle_request(self, pdu: ModbusPDU, addr: tuple[str, int] | None = None) -> None:
        if code := self.server.refusal(pdu, self._session):
            self.pdu_send(ExceptionResponse(pdu.function_code, code, pdu.dev_id, pdu.transaction_id), addr)
        else:
            await super().handle_request(pdu, addr)

    def callback_data(self, data: bytes, addr: tuple[str, int] | None = None) -> int:
        # Bytes 2 and 3 name the protocol. Reading on would let a web page's POST carry a command in its body.
        if any(data[2:4]) or len(data) > MAX_BACKLOG_BYTES:
            self.close()
            return len(data)
        return super().callback_data(data, addr)

    def pause_writing(self) -> None:
        """The client asks and never reads, so its replies would fill the memory."""
        self.transport.abort()  # type: ignore[attr-defined]
