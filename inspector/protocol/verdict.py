"""The verdict: one JSON object for each card, the same on the wire, in the journal and in a replay."""

import math
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictInt,
    StrictStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from inspector.secrecy.aliases import alias_of, masked
from inspector.vision.reason import Reason

if TYPE_CHECKING:
    from inspector.vision.result import Result

VERSION = 1


def one_complaint(words: str) -> WrapValidator:
    """For a union, whose every branch would otherwise complain."""

    def validated(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(words) from None

    return WrapValidator(validated)


Tag = Annotated[
    Annotated[StrictInt, Field(ge=-(2**63), lt=2**64)] | Annotated[StrictStr, Field(max_length=64)],
    one_complaint("must be a whole number or text of at most 64 characters"),
]

now = partial(datetime.now, UTC)


class Message(BaseModel):
    """What the station sends. Readers ignore members that they do not know."""

    model_config = ConfigDict(use_attribute_docstrings=True, frozen=True)


class FieldVerdict(Message):
    """What became of one field of a card."""

    reason: Reason
    expected: str | None = None
    read: str = ""
    positions: tuple[int, ...] = ()
    secret: bool = False
    """Then only the reason is given, and for the key its aliases."""

    @classmethod
    def of(cls, result: "Result", name: str) -> Self:
        """The one place where a field's values leave a result."""
        one, secret = result.fields[name], name in result.secrecy.secrets
        if not result.withholds(name):
            return cls(reason=one.reason, expected=one.expected, read=one.read, positions=one.positions)
        if not secret:
            return cls(reason=one.reason, expected=one.expected, read=masked(one.read, False))
        if name != result.key_name:
            return cls(reason=one.reason, secret=True)
        payment, read = result.secrecy.payment, one.read
        if result.is_doubtful(one.shown):
            read = masked(read, False)
        elif read:
            read = masked(read, payment, "?") if "?" in read else alias_of(read, payment)
        return cls(
            reason=one.reason,
            expected=one.expected and alias_of(one.expected, payment),
            read=read,
            secret=True,
        )


class Verdict(Message):
    """What became of one card."""

    seq: int
    """From 1, with no gap, continuing across restarts."""
    frame: str = ""
    """A file name or the camera's frame id; empty if there was no frame."""
    tag: Tag | None = None
    """The trigger's tag."""
    verdict: Literal["pass", "fail"]
    """`pass` only with the reason `ok`."""
    reason: Reason
    """Why."""
    expected: str | None = None
    """The number that the card should bear. This, `read` and `positions` are the key's."""
    read: str = ""
    """The number that it bears, with `?` for an unreadable character; empty if none was found.

    A secret key appears here and in `expected` as its alias. A reading that could be a secret is `*`s.
    """
    positions: tuple[int, ...] = ()
    """The characters at fault, from 1."""
    field: str | None = None
    """The field at fault; null if the fault is in none, such as the artwork's."""
    fields: dict[str, FieldVerdict] | None = None
    """For a model of several: each field, the key first."""
    message: str = ""
    """More about a failure, for people."""
    model: str = ""
    """The hash of the model's content."""
    job: str | None = None
    """The open job's name."""
    job_id: int | None = None
    """The open job's number in the journal, from 1."""
    record: int | None = None
    """The record of the job's list that this card used, from 1; null if it used none."""
    confidence: float | None = None
    """How sure the reading of the key's worst character is, 0 to 1. Measures are null with no key found."""
    quality: float | None = None
    """The print of the worst character or code, 0 to 1; at fault under 0.5."""
    focus: float | None = None
    """Sharpness; 1 is as in the scans."""
    contrast: float | None = None
    """Ink against ground; 1 is as in the scans."""
    glare: float | None = None
    """The share of the number's ground that is saturated."""
    offset_mm: float | None = None
    """How far the print that is farthest from its place stands off it; null if places are not checked."""
    angle_deg: float | None = None
    """How far the print that is most askew is turned, either way."""
    latency_ms: float | None = None
    """From the trigger, or else the frame, to the start of the commit."""
    time: datetime = Field(default_factory=now)
    """UTC, in ISO 8601."""
    version: int = VERSION
    """Of this format."""

    @classmethod
    def of(cls, result: "Result", **members: Any) -> Self:
        """The verdict on a card that its image alone decides. `members` need `seq`."""
        fields = {name: FieldVerdict.of(result, name) for name in result.fields}
        key = fields[result.key_name]
        return cls(
            verdict="pass" if result.passed else "fail",
            reason=result.reason,
            expected=key.expected,
            read=key.read,
            positions=key.positions,
            fields=fields if len(fields) > 1 else None,
            field=result.field,
            message=result.message,
            **{name: round(float(value), 3) for name, value in _measures(result).items()} | members,
        )

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def topic(self) -> str:
        return f"verdict.{self.verdict}"

    @property
    def expected_record(self) -> str | dict[str, str] | None:
        """All that the card was compared with, but for secrets."""
        if self.fields is None or self.expected is None:
            return self.expected
        return {name: each.expected for name, each in self.fields.items() if each.expected}

    @property
    def field_index(self) -> int:
        """The place of the field at fault in the model, where the key is 1; 0 if none is at fault."""
        return list(self.fields or [self.field]).index(self.field) + 1 if self.field else 0

    @property
    def named_field(self) -> str | None:
        """The field at fault, where there are several to tell apart."""
        return self.field if self.fields else None

    @property
    def other_field(self) -> FieldVerdict | None:
        """The field at fault, unless it is the key."""
        return self.fields[self.field] if self.fields and self.field and self.field_index > 1 else None

    @property
    def cause(self) -> str:
        """The reason for people, such as "mismatch in pin"."""
        return f"{self.reason} in {self.named_field}" if self.named_field else self.reason

    def reading(self, key: str) -> Self:
        """With a reading of the key that was withheld, and has turned out to be no secret."""
        fields = self.fields and {
            name: one.model_copy(update={"read": key}) if index == 0 else one
            for index, (name, one) in enumerate(self.fields.items())
        }
        return self.model_copy(update={"read": key, "fields": fields})

    def failed(self, reason: Reason, message: str) -> Self:
        """The same card, failed for a reason that is not in its image."""
        return self.model_copy(
            update={"verdict": "fail", "reason": reason, "field": None, "message": message}
        )


def _measures(result: "Result") -> dict[str, Any]:
    prints = [one for field in result.fields.values() for one in field.prints]
    measures: dict[str, Any] = {}
    if len(result.quality) and len(result.confidence):
        measures = {
            "confidence": min(result.confidence.tolist()),
            "quality": min(quality for one in prints if (quality := one.quality) is not None),
            "focus": result.focus,
            "contrast": result.contrast,
            "glare": result.glare,
        }
    if offsets := [math.hypot(*one.offset_mm) for one in prints if one.offset_mm]:
        measures["offset_mm"] = max(offsets)
    if angles := [abs(one.angle_deg) for one in prints if one.angle_deg is not None]:
        measures["angle_deg"] = max(angles)
    return measures
