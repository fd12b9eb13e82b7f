"""Clients are written from docs/plc.md and docs/zeromq.md, so their tables must be the code's."""

import re
from itertools import takewhile
from typing import get_args

import pytest

from inspector.line.modbus.settings import ModbusSettings
from inspector.protocol import registers
from inspector.protocol.requests import REQUESTS, Request
from inspector.protocol.status import Reconciliation, Status, Stop
from inspector.protocol.verdict import Verdict
from tests.support import ROOT

PAGE = "\n".join((ROOT / "docs" / name).read_text("utf-8") for name in ("plc.md", "zeromq.md"))


def table(*header):
    """The rows of the table whose header starts so, with as many cells."""
    lines = PAGE[PAGE.index(f"\n| {' | '.join(header)} |") :].splitlines()[3:]
    rows = (line.split("|")[1 : len(header) + 1] for line in takewhile(bool, lines))
    return [tuple(cell.strip(" `") for cell in row) for row in rows]


@pytest.mark.parametrize(("heading", "block"), [("written", registers.FromPlc), ("read", registers.ToPlc)])
def test_the_registers(heading, block):
    assert table("address", heading, "type") == [
        (f"{address}–{address + form.size - 1}" if form.size > 1 else str(address), name, form.kind)
        for name, address, form in block.registers().values()
    ]


@pytest.mark.parametrize("bits", [registers.Control, registers.Signal])
def test_the_bits(bits):
    assert table("bit", bits.__name__.lower()) == [
        (str(bit.bit_length() - 1), bit.name.lower()) for bit in bits
    ]


@pytest.mark.parametrize(
    ("heading", "codes"),
    [
        ("reason", registers.REASON_CODES),
        ("state", registers.STATE_CODES),
        ("stop", registers.STOP_CODES),
        ("command", {command.name.lower(): command.value for command in registers.Command}),
    ],
)
def test_the_codes(heading, codes):
    assert table("code", heading) == [(str(code), name) for name, code in codes.items()]


def test_the_settings():
    assert {key for (key,) in table("`[modbus]` key")} == set(ModbusSettings.model_fields)


def test_the_requests():
    rows = []
    for request in get_args(Request):
        rows += [(request.model_fields["op"].default, "")]
        rows += [("", name) for name in request.model_fields if name not in ("op", "by", "premise")]
    assert table("op", "field") == rows
    assert REQUESTS.validate_json(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1]).op == "trigger"


def test_the_messages():
    for message in Verdict, Status:
        assert [name for (name,) in table(f"{message.__name__.lower()} field")] == list(message.model_fields)
    assert all(f"`{name}`" in PAGE for part in (Stop, Reconciliation) for name in part.model_fields)
