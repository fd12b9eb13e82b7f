"""The simulated PLC's Modbus connection."""

import logging
from collections.abc import Callable

from pymodbus.client import ModbusTcpClient
from pymodbus.constants import ExcCodes
from pymodbus.exceptions import ModbusException
from pymodbus.pdu import ModbusPDU

from inspector.errors import InputError
from inspector.protocol.registers import FromPlc, Orders, ToPlc
from inspector.simulator.plc_link import REPLY_TIMEOUT_S, LinkLost, another_writer


class ModbusLink:
    def __init__(self, host: str, port: int, orders: Orders | None = None) -> None:
        self.address, self._orders = f"{host}:{port}", orders or Orders()
        self._client = ModbusTcpClient(host, port=port, timeout=REPLY_TIMEOUT_S, retries=0)
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it would log each error that it raises

    def write(self, written: FromPlc) -> None:
        self._request(lambda: self._client.write_registers(FromPlc.START, written.encode(self._orders)))

    def read(self) -> ToPlc:
        words = self._request(lambda: self._client.read_holding_registers(ToPlc.START, count=ToPlc.size()))
        return ToPlc.decode(words, self._orders)

    def close(self) -> None:
        self._client.close()  # type: ignore[no-untyped-call]

    def _request(self, send: Callable[[], ModbusPDU]) -> list[int]:
        try:
            reply = send()
        except (ModbusException, OSError) as error:
            self.close()
            raise LinkLost(f"no Modbus gateway answers at {self.address}") from error
        if reply.exception_code == ExcCodes.DEVICE_BUSY:
            raise another_writer(self.address)
        if reply.isError():
            raise InputError(f"the device at {self.address} does not have the inspector's registers")
        return list(reply.registers)
