"""The `[modbus]` table of a line's config."""

from ipaddress import ip_address
from typing import Self

from pydantic import IPvAnyNetwork, model_validator

from inspector.line.plc.settings import PlcSettings
from inspector.protocol.registers import Order, Orders
from inspector.protocol.settings import Port, is_loopback


class ModbusSettings(PlcSettings):
    PROTOCOL = "Modbus"
    MAIN = "inspector.line.modbus.server:main"

    port: Port = 5020
    allow: tuple[IPvAnyNetwork, ...] = ()
    word_order: Order = Order.HIGH_FIRST
    byte_order: Order = Order.HIGH_FIRST

    @model_validator(mode="after")
    def _name_the_clients(self) -> Self:
        if not self.allow and not is_loopback(self.host):
            raise ValueError(
                "Modbus has no password, so beyond loopback it needs the addresses of its clients, "
                'such as allow = ["192.168.0.10"]'
            )
        if any(network.prefixlen == 0 for network in self.allow):
            raise ValueError("allow must name the PLC's address or network, not every address")
        return self

    @property
    def orders(self) -> Orders:
        return Orders(self.word_order, self.byte_order)

    def allows(self, address: str) -> bool:
        """With no list, only this machine may connect."""
        if not self.allow:
            return is_loopback(address)
        return any(ip_address(address) in network for network in self.allow)
