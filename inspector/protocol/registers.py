"""What a PLC writes and reads over any protocol, and how that lies in Modbus registers.

Each block's fields lie one after the other, in the order declared here.
"""

import struct
from dataclasses import dataclass
from enum import IntEnum, IntFlag, StrEnum
from functools import cache
from typing import Annotated, ClassVar, Literal, NamedTuple, Self, get_type_hints

from inspector.errors import InputError
from inspector.vision.reason import Reason


class Control(IntFlag):
    """What the PLC sets. All but `OVERRUN_ACK` act as they rise."""

    TRIGGER = 1
    RESULT_ACK = 2
    EXECUTE = 4
    OVERRUN_ACK = 8


class Signal(IntFlag):
    """What the gateway sets."""

    TRIGGER_READY = 1
    TRIGGER_ACK = 2
    TRIGGER_MISSED = 4
    RESULT_VALID = 8
    OVERRUN = 16
    COMMAND_DONE = 32
    COMMAND_FAILED = 64
    COMMAND_MISSED = 128
    STOPPED = 256
    LINKED = 512
    RUNNING = 1024
    JOB_OPEN = 2048
    WARNING = 4096


class Command(IntEnum):
    CLEAR = 1
    MOVE = 2
    VOID_SEQ = 3
    VOID_NUMBER = 4
    LOAD_JOB = 5
    LOAD_REPRINT = 6
    CLOSE_JOB = 7
    LOAD_MODEL = 8
    CAPTURE = 9


# PLC programs hold these codes, so they are written out. None is 0, which is what an empty register reads.
VERDICT_CODES = {"pass": 1, "fail": 2}
REASON_CODES = {
    Reason.OK: 1,
    Reason.MISMATCH: 2,
    Reason.UNREADABLE: 3,
    Reason.PRINT_DEFECT: 4,
    Reason.NOT_FOUND: 5,
    Reason.DUPLICATE: 6,
    Reason.NO_EXPECTED: 7,
    Reason.BAD_FRAME: 8,
    Reason.LATE: 9,
    Reason.STOPPED: 10,
    Reason.FAULT: 11,
    Reason.MISPLACED: 12,
    Reason.WRONG_DESIGN: 13,
}
STATE_CODES = {
    "running": 1,
    "stopped": 2,
    "no_model": 3,
    "no_camera": 4,
    "no_journal": 5,
    "ending": 6,
    "capturing": 7,
}
STOP_CODES = {"rejects": 1, "slip": 2, "outage": 3, "journal": 4}

WRAP_16 = 1 << 16
WRAP_32 = 1 << 32


class Order(StrEnum):
    HIGH_FIRST = "high_first"
    LOW_FIRST = "low_first"


class Orders(NamedTuple):
    """Where PLCs differ: the two registers of a 32-bit value, and the two characters in a register."""

    word: Order = Order.HIGH_FIRST
    byte: Order = Order.HIGH_FIRST


class Format(NamedTuple):
    kind: Literal["u16", "u32", "text"]
    size: int  # in registers

    def encode(self, value: int | str, orders: Orders) -> list[int]:
        """A number wraps, and a text is cut or padded with zero bytes."""
        if isinstance(value, str):
            text = value.encode("ascii", "replace")[: 2 * self.size].ljust(2 * self.size, b"\0")
            return list(struct.unpack(self._text_layout(orders), text))
        words = [(value >> 16 * place) % WRAP_16 for place in range(self.size)]
        return words if orders.word is Order.LOW_FIRST else words[::-1]

    def decode(self, words: list[int], orders: Orders) -> int | str:
        """A text ends at its first zero byte; PLCs leave old characters after it, or pad with spaces.

        Only a first register of 0 makes it empty. What is laid out otherwise stays whole for `checked_text`.
        """
        if self.kind == "text":
            whole = struct.pack(self._text_layout(orders), *words).decode("latin-1")
            text = whole.partition("\0")[0].strip(" ")
            used = [word for word in words if word]
            one_a_register = len(used) > 1 and all(0 in word.to_bytes(2) for word in used)
            return whole if one_a_register or (words[0] and not text) else text
        words = words if orders.word is Order.LOW_FIRST else words[::-1]
        return sum(word << 16 * place for place, word in enumerate(words))

    def _text_layout(self, orders: Orders) -> str:
        return f"{'<' if orders.byte is Order.LOW_FIRST else '>'}{self.size}H"


def checked_text(text: str) -> str:
    """A number that was written wrongly must not count as none, or the job's list would stand in for it."""
    if "\0" in text or text.isspace():
        raise InputError("write the number as two characters a register, or 0 in its first register for none")
    return text


U16 = Annotated[int, Format("u16", 1)]
U32 = Annotated[int, Format("u32", 2)]
Number = Annotated[str, Format("text", 32)]  # the longest number that a model can have


class Register(NamedTuple):
    name: str
    address: int
    format: Format


class Block:
    """Registers that one request reads or writes together."""

    START: ClassVar[int]

    @classmethod
    @cache
    def registers(cls) -> dict[str, Register]:
        registers, address = {}, cls.START
        for name, hint in get_type_hints(cls, include_extras=True).items():
            for form in getattr(hint, "__metadata__", ()):
                registers[name] = Register(name, address, form)
                address += form.size
        return registers

    @classmethod
    def size(cls) -> int:
        return sum(register.format.size for register in cls.registers().values())

    @classmethod
    def holds(cls, address: int, count: int) -> bool:
        return cls.START <= address <= cls.START + cls.size() - count

    def encode(self, orders: Orders) -> list[int]:
        words = []
        for name, _, form in self.registers().values():
            words += form.encode(getattr(self, name), orders)
        return words

    @classmethod
    def decode(cls, words: list[int], orders: Orders) -> Self:
        values = {
            name: form.decode(words[address - cls.START :][: form.size], orders)
            for name, address, form in cls.registers().values()
        }
        return cls(**values)


@dataclass
class FromPlc(Block):
    START = 0

    control: U16 = 0
    tag: U16 = 0
    expected: Number = ""
    argument: U32 = 0
    command: U16 = 0
    void_number: Number = ""
    product: U16 = 0


@dataclass
class ToPlc(Block):
    """32-bit values start at even addresses, as some PLCs need, and the whole fits one read."""

    START = 100

    signals: U16 = 0
    heartbeat: U16 = 0
    result_verdict: U16 = 0
    result_reason: U16 = 0
    result_tag: U16 = 0
    result_position: U16 = 0
    result_seq: U32 = 0
    result_record: U32 = 0
    trigger_seq: U32 = 0
    last_seq: U32 = 0
    results_waiting: U16 = 0
    state: U16 = 0
    stop_cause: U16 = 0
    rejects_in_a_row: U16 = 0
    resume_at: U32 = 0
    next_record: U32 = 0
    job_records: U32 = 0
    job_number: U32 = 0
    model_number: U32 = 0
    word_check: U32 = 123456789
    byte_check: Annotated[str, Format("text", 2)] = "ABCD"
    result_read: Number = ""
    message: Annotated[str, Format("text", 58)] = ""
    result_field: U16 = 0
    product_number: U16 = 0
