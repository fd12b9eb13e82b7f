"""The handshake's registers on a Modbus TCP port."""

import logging
import socket
import time
from functools import lru_cache

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.server.requesthandler import ServerRequestHandler
from pymodbus.simulator import DataType, SimData, SimDevice

from inspector.line.modbus.handshake import Handshake
from inspector.line.modbus.settings import ModbusSettings
from inspector.protocol.registers import FromPlc, ToPlc

MAX_CONNECTIONS = 32
MAX_BACKLOG_BYTES = 16_384  # of unanswered requests; a PLC has at most 16, of 260 bytes each
EVERY_UNIT = 0
BIT_FUNCTIONS = (1, 2, 5, 15)
KEEPALIVE_S = 5

log = logging.getLogger(__name__)


class Server(ModbusTcpServer):
    def __init__(self, settings: ModbusSettings, handshake: Handshake) -> None:
        self.settings, self._handshake = settings, handshake
        blocks = [
            SimData(block.START, count=block.size(), datatype=DataType.REGISTERS, readonly=block is ToPlc)
            for block in (FromPlc, ToPlc)
        ]
        device = SimDevice(EVERY_UNIT, blocks, action=self._access)
        super().__init__(device, address=(settings.host.strip("[]"), settings.port))

    def callback_new_connection(self) -> ServerRequestHandler:
        return _Connection(self, None, None, None)  # type: ignore[no-untyped-call]

    async def _access(
        self,
        function: int,
        _start: int,
        address: int,
        count: int,
        registers: list[int],
        values: list[int] | list[bool] | None,
    ) -> ExcCodes | None:
        """Called before each read and write. It never awaits, so a request sees one moment's registers."""
        orders = self.settings.orders
        if function in BIT_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION  # a bit read alone cannot say which card it is about
        if values:
            registers[address : address + count] = values
            if address == FromPlc.registers()["control"].address:
                self._handshake.write(FromPlc.decode(registers, orders), time.monotonic())
        elif address >= ToPlc.START:
            words = self._handshake.read(time.monotonic()).encode(orders)
            registers[ToPlc.START : ToPlc.START + len(words)] = words
        return None


class _Connection(ServerRequestHandler):
    def callback_connected(self) -> None:
        super().callback_connected()
        peer = self.transport.get_extra_info("peername")
        if peer is None:  # already gone
            self.close()
        elif not self.server.settings.allows(peer[0]):
            _complain_once(f"Modbus refuses {peer[0]}, which is not in `allow`")
            self.close()
        elif len(self.server.active_connections) > MAX_CONNECTIONS:
            _complain_once(f"Modbus refuses {peer[0]}: {MAX_CONNECTIONS} connections are open")
            self.close()
        else:
            # A PLC that loses power closes nothing, and its old connections would use up the limit.
            link = self.transport.get_extra_info("socket")
            link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, KEEPALIVE_S)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, KEEPALIVE_S)

    def callback_data(self, data: bytes, addr: tuple[str, int] | None = None) -> int:
        # Bytes 2 and 3 name the protocol. Reading on would let a web page's POST carry a command in its body.
        if any(data[2:4]) or len(data) > MAX_BACKLOG_BYTES:
            self.close()
            return len(data)
        return super().callback_data(data, addr)

    def pause_writing(self) -> None:
        """The client asks and never reads, so its replies would fill the memory."""
        self.transport.abort()  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _complain_once(text: str) -> None:
    """A refused PLC tries again many times a second."""
    log.warning(text)
