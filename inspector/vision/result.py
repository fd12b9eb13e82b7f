"""What was read from a frame, and how it compares with the record that the card should bear."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from inspector.vision.card.card_reading import NO_OUTLINES, TEXT, CardFault, CardReading, PrintReading
from inspector.vision.card.field_result import PRECEDENCE, FieldResult, PrintResult, reason_for
from inspector.vision.kernels.arrays import Floats, Floats3
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason
from inspector.vision.secrecy import Secrecy

Expected = str | Mapping[str, str] | None

_FIRST = -1  # in the order of precedence
_SOUND = Reason.OK, Reason.NO_EXPECTED
_NO_SECRETS = Secrecy()


class Result:
    """One frame's reading against one record. `read`, `positions`, `boxes` and the measures are the key's."""

    def __init__(
        self, reading: CardReading, expected: Expected, names: tuple[str, ...], secrecy: Secrecy = _NO_SECRETS
    ) -> None:
        """`names` are the fields, the key first. A string is the key's value."""
        self.reading, self._names, self.secrecy = reading, names, secrecy
        self.record: Mapping[str, str] = {names[0]: expected} if isinstance(expected, str) else expected or {}
        self.reason, self._at_fault = self._decide()

    def against(self, expected: Expected) -> "Result":
        """The same reading compared with another record."""
        return Result(self.reading, expected, self._names, self.secrecy)

    def failed(self, reason: Reason, message: str) -> "Result":
        """The same card, failed for a reason that this frame alone does not show."""
        reading = self.reading._replace(fault=CardFault(reason, message))
        return Result(reading, self.record, self._names, self.secrecy)

    @property
    def passed(self) -> bool:
        return self.reason is Reason.OK

    @property
    def field(self) -> str | None:
        """The field at fault; None for a pass, and for a fault of the card as a whole."""
        return self._at_fault.field if isinstance(self._at_fault, PrintReading) else None

    @cached_property
    def fields(self) -> Mapping[str, FieldResult]:
        return {
            name: FieldResult(
                [one for one in self.reading.prints if one.field == name], self.record.get(name)
            )
            for name in self._names
        }

    @property
    def key_name(self) -> str:
        return self._names[0]

    def is_doubtful(self, one: PrintResult) -> bool:
        """Whether this print may show the secret of another field."""
        return self.secrecy.is_doubtful(one.seen, self.reading.prints, one.expected)

    def withholds(self, name: str) -> bool:
        """Whether this field's reading, positions and cells must not be stored, sent or shown."""
        return name in self.secrecy.secrets or (
            name in self.secrecy.confusable and self.is_doubtful(self.fields[name].shown)
        )

    @property
    def message(self) -> str:
        """A sentence for people, or nothing. It quotes no value."""
        if not isinstance(self._at_fault, PrintReading):
            return self._at_fault.message if self._at_fault else ""
        message = PrintResult(self._at_fault, self.record.get(self._at_fault.field)).message
        if len(self.reading.prints) == 1:
            return message
        return f"{self._name_of(self._at_fault)}: {message or _SAID[self.reason]}"

    @property
    def faults(self) -> Floats3:
        """The outlines of the prints and of the artwork at fault, of shape (places, 4, 2)."""
        prints = (one for field in self.fields.values() for one in field.prints if one.reason not in _SOUND)
        outlines = [one.outline[None] for one in prints if one.outline is not None]
        return np.concatenate([self.reading.fault.outlines if self.reading.fault else NO_OUTLINES, *outlines])

    @property
    def expected(self) -> str | None:
        return self.record.get(self._names[0]) or None

    @property
    def read(self) -> str:
        """With `?` for an unreadable character; empty if nothing was found."""
        return self._key.read

    @property
    def positions(self) -> tuple[int, ...]:
        """The characters at fault, from 1: badly printed, in doubt, or not the expected ones."""
        return self._key.positions

    @property
    def confidence(self) -> Floats:
        """In each character's identity, from 0 to 1. Under 0.5 it is unreadable."""
        return self._measures.scores[0]  # type: ignore[no-any-return]

    @property
    def quality(self) -> Floats:
        """Of each character's print, from 0 to 1. Under 0.5 it is defective."""
        return self._key.seen.reading.scores[1]  # type: ignore[no-any-return]

    @property
    def boxes(self) -> Floats3:
        """The cells' corners as x, y, clockwise from the top left, of shape (characters, 4, 2)."""
        return self._key.boxes

    @property
    def focus(self) -> float:
        """The strokes' sharpness; 1 is as in the scans."""
        return self._measures.focus

    @property
    def contrast(self) -> float:
        """Of ink against background; 1 is as in the scans."""
        return self._measures.contrast

    @property
    def glare(self) -> float:
        """The share of the print's area in which the camera is saturated."""
        return self._measures.glare

    @property
    def whole(self) -> bool:
        """Whether every print, the margin checked around it, and the design lie inside the frame."""
        return self.reading.whole and all(one.reading.whole for one in self.reading.prints)

    def __repr__(self) -> str:
        if self.withholds(self.key_name):
            return f"Result(reason={self.reason.value!r})"
        return f"Result(reason={self.reason.value!r}, read={self.read!r}, positions={self.positions})"

    @cached_property
    def _key(self) -> PrintResult:
        if len(self.reading.prints) == 1:
            return PrintResult(self.reading.prints[0], self.expected)
        return self.fields[self._names[0]].shown

    @property
    def _measures(self) -> Reading:
        """A code has no focus or glare of its own, so the first text that was read gives them."""
        texts = (one.reading for one in (self._key.seen, *self.reading.prints) if len(one.reading.poses))
        return next(texts, self._key.seen.reading)

    def _decide(self) -> tuple[Reason, PrintReading | CardFault | None]:
        at_fault: PrintReading | CardFault | None = self.reading.fault
        reason, rank = Reason.OK, PRECEDENCE[Reason.OK]
        if fault := self.reading.fault:
            reason, rank = fault.reason, _FIRST if fault.overall else PRECEDENCE[fault.reason]
        for one in self.reading.prints:
            own = reason_for(one, self.record.get(one.field))
            if PRECEDENCE[own] < rank:
                reason, rank, at_fault = own, PRECEDENCE[own], one
        return reason, at_fault

    def _name_of(self, seen: PrintReading) -> str:
        """Such as `pin`, `iccid (print 2)` or `iccid (Code 128)`."""
        if seen.kind != TEXT:
            return f"{seen.field} ({seen.kind})"
        copies = [one is seen for one in self.reading.prints if (one.field, one.kind) == (seen.field, TEXT)]
        return f"{seen.field} (print {copies.index(True) + 1})" if len(copies) > 1 else seen.field


_SAID = {Reason.MISMATCH: "It is not the record's.", Reason.NO_EXPECTED: "The record has no value for it."}
