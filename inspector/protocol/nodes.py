"""How the values of `registers.py` appear as OPC UA variables."""

from dataclasses import make_dataclass
from typing import Any, NamedTuple

from asyncua import ua

from inspector.protocol.registers import WRAP_16, WRAP_32, Block, Control, FromPlc, Signal, ToPlc

NAMESPACE = "urn:ic-card-inspector"
INDEX = 2  # of that namespace; the first two are the standard's and the server's

# OPC 40100's terms, where they mean the same. Its "job" is one inspection, so that word is not taken.
_TERMS = {
    "tag": "PartId",
    "result_tag": "PartId",
    "result_seq": "ResultId",
    "trigger_seq": "TriggerResultId",
    "last_seq": "LastResultId",
    "model_number": "RecipeId",
    "product": "ProductId",
    "product_number": "ActiveProductId",
}
_TYPES = {"u16": ua.VariantType.UInt16, "u32": ua.VariantType.UInt32, "text": ua.VariantType.String}
_WRAPS = {ua.VariantType.UInt16: WRAP_16, ua.VariantType.UInt32: WRAP_32}
_ONLY_IN_REGISTERS = ("control", "signals", "word_check", "byte_check")


def node_id(name: str) -> ua.NodeId:
    return ua.NodeId(ua.String(name), ua.Int16(INDEX))


class Variable(NamedTuple):
    name: str
    type: ua.VariantType

    @property
    def node(self) -> ua.NodeId:
        return node_id(self.name)

    def fitted(self, value: Any) -> Any:
        """A number wraps, as it does in registers."""
        return value % _WRAPS[self.type] if self.type in _WRAPS else value

    def holding(self, value: Any) -> ua.Variant:
        return ua.Variant(self.fitted(value), self.type)


def _named(name: str) -> str:
    return name.title().replace("_", "")


def _variables(block: type[Block], in_result: bool = False) -> dict[str, Variable]:
    return {
        name: Variable(_TERMS.get(name, _named(name.removeprefix("result_"))), _TYPES[form.kind])
        for name, _, form in block.registers().values()
        if name not in _ONLY_IN_REGISTERS and name.startswith("result_") == in_result
    }


INPUTS = _variables(FromPlc)
CONTROLS = {
    bit: Variable(_named(str(bit.name)), ua.VariantType.Boolean)
    for bit in Control
    if bit != Control.RESULT_ACK
}
# It names its result. A subscriber sees a change late, and a bit could acknowledge the next one unseen.
RESULT_ACK = Variable("ResultAck", ua.VariantType.UInt32)

OUTPUTS = _variables(ToPlc)
SIGNALS = {bit: Variable(_named(str(bit.name)), ua.VariantType.Boolean) for bit in Signal}
COUNTERS = [Variable(name, ua.VariantType.UInt32) for name in ("Passed", "Failed", "JobPassed", "JobFailed")]

RESULT = Variable("Result", ua.VariantType.ExtensionObject)
RESULT_MEMBERS = _variables(ToPlc, in_result=True)
RESULT_TYPE, RESULT_ENCODING = node_id("CardResult"), node_id("CardResult.Binary")
_CardResult = make_dataclass(
    "CardResult", [(name, getattr(ua, kind.name)) for name, kind in RESULT_MEMBERS.values()]
)
ua.register_extension_object("CardResult", RESULT_ENCODING, _CardResult, RESULT_TYPE)


def to_values(shown: ToPlc) -> dict[Variable, Any]:
    """The signals come last, so that a subscriber has a value before the signal that says it is there."""
    result = _CardResult(*(member.fitted(getattr(shown, name)) for name, member in RESULT_MEMBERS.items()))
    values = {RESULT: result} | {variable: getattr(shown, name) for name, variable in OUTPUTS.items()}
    signals = int(shown.signals)
    return values | {variable: bool(signals & int(bit)) for bit, variable in SIGNALS.items()}


def from_values(values: dict[Variable, Any]) -> ToPlc:
    fields = {name: values[variable] for name, variable in OUTPUTS.items()}
    fields |= {name: getattr(values[RESULT], member.name) for name, member in RESULT_MEMBERS.items()}
    return ToPlc(signals=sum(bit for bit, variable in SIGNALS.items() if values[variable]), **fields)
