"""What the simulated PLC needs of a protocol."""

from typing import Protocol

from inspector.errors import InputError
from inspector.protocol.registers import FromPlc, ToPlc

REPLY_TIMEOUT_S = 2.0


class LinkLost(InputError):
    """The gateway does not answer, or the station behind it."""


class Link(Protocol):
    """It connects when it is first used, and again after `close` or `LinkLost`."""

    address: str

    def write(self, written: FromPlc) -> None: ...

    def read(self) -> ToPlc: ...

    def close(self) -> None: ...


def another_writer(address: str) -> InputError:
    return InputError(f"another client is writing to the gateway at {address}; disconnect it")
