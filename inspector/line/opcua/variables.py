"""The handshake as the variables of one OPC UA object."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NoReturn

from asyncua import Server, ua
from asyncua.common.manage_nodes import create_data_type, create_encoding
from asyncua.common.structures104 import new_struct_field

from inspector.line.plc.connections import complain_once
from inspector.line.plc.gateway import Gateway
from inspector.line.plc.writer import Session, Writer
from inspector.protocol import nodes
from inspector.protocol.nodes import CONTROLS, INPUTS, RESULT_ACK, Variable
from inspector.protocol.registers import WRAP_32, Control, FromPlc, Signal, ToPlc

MAX_TEXT = 64  # as in the registers
UNLINKED = "write false to Trigger and Execute to begin"
_WRITABLE = {variable.node: variable for variable in (*INPUTS.values(), *CONTROLS.values(), RESULT_ACK)}
_EDGES = {CONTROLS[Control.TRIGGER], CONTROLS[Control.EXECUTE]}
_BLANK = {ua.VariantType.Boolean: False, ua.VariantType.String: ""}


class Variables:
    def __init__(self, server: Server, gateway: Gateway, read_only: bool) -> None:
        self._server, self._gateway, self._read_only = server, gateway, read_only
        self._writer = Writer(self._forget_writes)
        self._written: dict[Variable, Any] = {}  # by this writer
        self._served: dict[Variable, Any] = {}

    async def declare(self) -> None:
        index = await self._server.register_namespace(nodes.NAMESPACE)
        assert index == nodes.INDEX
        await self._declare_result_type()
        system = await self._server.nodes.objects.add_object(*_names("VisionSystem"))
        self._served = self._values()
        for variable, value in self._served.items():
            kind = nodes.RESULT_TYPE if variable is nodes.RESULT else None
            node = await system.add_variable(*_names(variable.name), variable.holding(value), datatype=kind)
            await node.set_writable(variable.node in _WRITABLE and not self._read_only)

    async def follow(self) -> NoReturn:
        """For subscribers, who make no request that would show them a change."""
        while True:
            await self._gateway.changed()
            await self.refresh()

    async def refresh(self) -> None:
        """It yields to no other request, so a read sees one moment's values."""
        values, before, now = self._values(), self._served, datetime.now(UTC)
        self._served = values
        for variable, value in values.items():
            if value != before[variable]:
                stamped = ua.DataValue(variable.holding(value), SourceTimestamp=now, ServerTimestamp=now)
                await self._server.write_attribute_value(variable.node, stamped)

    def write(self, items: list[ua.WriteValue], session: Session) -> list[int]:
        """All or nothing, or a trigger whose key was refused would be compared with the job's list."""
        refusals = [ua.StatusCodes.BadNotWritable if self._read_only else _refusal(item) for item in items]
        if any(refusals) or not items:
            return [code or ua.StatusCodes.BadOperationAbandoned for code in refusals]
        if not self._writer.admits(session, time.monotonic()):
            complain_once(f"OPC UA refuses writes from {session.host}: another connection is writing")
            return [ua.StatusCodes.BadResourceUnavailable] * len(items)
        values = {_WRITABLE[item.NodeId]: _value_of(item) for item in items}
        self._written |= values
        if self._written.keys() >= _EDGES:  # until then, either may have been held through a restart
            if values.get(RESULT_ACK) and values[RESULT_ACK] == self._gateway.read().result_seq % WRAP_32:
                self._pass_on(Control.RESULT_ACK)
            self._pass_on()
        return [ua.StatusCodes.Good] * len(items)

    def _pass_on(self, pulse: int = 0) -> None:
        control = sum(bit for bit, variable in CONTROLS.items() if self._written.get(variable))
        fields = {name: self._written[each] for name, each in INPUTS.items() if each in self._written}
        self._gateway.write(FromPlc(control | pulse, **fields), self._writer.host)

    def _forget_writes(self) -> None:
        self._written.clear()
        self._gateway.handshake.unlink()

    def _values(self) -> dict[Variable, Any]:
        status = self._gateway.status
        counters = (status and status.counters, status and status.job)
        counts = [getattr(each, name) if each else 0 for each in counters for name in ("passed", "failed")]
        values: dict[Variable, Any] = dict(zip(nodes.COUNTERS, counts, strict=True))
        for variable in _WRITABLE.values():
            # A key may be a secret, so no text that was written is read back.
            echoed = variable in self._written and variable.type != ua.VariantType.String
            values[variable] = self._written[variable] if echoed else _BLANK.get(variable.type, 0)
        return values | nodes.to_values(self._newest() if self._read_only else self._waiting())

    def _waiting(self) -> ToPlc:
        shown = self._gateway.read()
        return shown if shown.signals & Signal.LINKED else replace(shown, message=UNLINKED)

    def _newest(self) -> ToPlc:
        """Nobody can acknowledge, so each result gives way to the next."""
        handshake, now = self._gateway.handshake, time.monotonic()
        handshake.write(FromPlc(Control.OVERRUN_ACK), now)
        while (shown := handshake.read(now)).results_waiting > 1:
            for control in Control.RESULT_ACK, 0:
                handshake.write(FromPlc(control), now)
        return replace(shown, signals=shown.signals & ~int(Signal.LINKED | Signal.TRIGGER_READY))

    async def _declare_result_type(self) -> None:
        base = self._server.nodes.base_structure_type
        kind = await create_data_type(base, *_names(str(nodes.RESULT_TYPE.Identifier)))
        await create_encoding(kind, nodes.RESULT_ENCODING, ua.QualifiedName("Default Binary", 0))
        members = [new_struct_field(*member) for member in nodes.RESULT_MEMBERS.values()]
        await kind.write_data_type_definition(
            ua.StructureDefinition(nodes.RESULT_ENCODING, base.nodeid, ua.StructureType.Structure, members)
        )


def _names(name: str) -> tuple[ua.NodeId, ua.QualifiedName]:
    return nodes.node_id(name), ua.QualifiedName(name, nodes.INDEX)


def _value_of(item: ua.WriteValue) -> Any:
    """Some clients send an empty text as a null one."""
    variant = item.Value.Value or ua.Variant()
    return "" if variant.VariantType == ua.VariantType.String and variant.Value is None else variant.Value


def _refusal(item: ua.WriteValue) -> Any:
    """A status code, or 0 if the value can be written. An integer of any width will do, if it fits."""
    variable, value = _WRITABLE.get(item.NodeId), _value_of(item)
    if variable is None or item.AttributeId != ua.AttributeIds.Value:
        return ua.StatusCodes.BadNotWritable
    if item.IndexRange or (item.Value.StatusCode and not item.Value.StatusCode.is_good()):
        return ua.StatusCodes.BadWriteNotSupported
    if type(value) is not type(_BLANK.get(variable.type, 0)):
        return ua.StatusCodes.BadTypeMismatch
    if isinstance(value, str):
        fits = len(value) <= MAX_TEXT and value.isprintable() and not value.isspace()
    else:
        fits = value == variable.fitted(value)
    return 0 if fits else ua.StatusCodes.BadOutOfRange
