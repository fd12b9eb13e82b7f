"""The truth about a simulated card, and what a right verdict may say of it."""

import dataclasses
from dataclasses import dataclass

from inspector.simulator.defects import BAD_SHARE, GOOD_SHARE
from inspector.simulator.values import Record

_SPOILT = frozenset({"print_defect", "unreadable"})
_GONE = _SPOILT | {"not_found"}
_REASONS = {
    **dict.fromkeys(("wrong", "lookalike", "swap", "next-record"), frozenset({"mismatch"})),
    "repeat": frozenset({"mismatch", "duplicate"}),
    **dict.fromkeys(("missing", "extra", "half", "blot", "void", "streak", "dead-nozzle"), _SPOILT),
    **dict.fromkeys(("ghost", "faint", "smeared", "damaged", "absent", "blank", "half-visible"), _GONE),
    **dict.fromkeys(("misplaced", "skewed"), frozenset({"misplaced"})),
    **dict.fromkeys(
        ("other-design", "other-colour", "other-value", "no-chip", "stain", "card-under"),
        frozenset({"wrong_design"}),
    ),
    **dict.fromkeys(("two-cards", "upside-down"), _GONE | {"wrong_design", "misplaced"}),
    "no-card": frozenset({"not_found"}),
}


@dataclass(frozen=True)
class Truth:
    expected: str  # the key
    printed: str  # what the print at fault says or, with none, the key's print
    defect: str = ""
    positions: tuple[int, ...] = ()  # of the characters at fault, from 1
    share: float | None = None  # of its ink that a blemish added to the worst character, or took
    record: Record = dataclasses.field(default_factory=dict)  # what every field should be
    field: str = ""  # the one at fault; empty if the fault is the whole card's

    @property
    def verdict(self) -> str:
        """`pass`, `fail`, or `either` for a blemish between the good and the bad size."""
        if self.share is None:
            return "fail" if self.defect else "pass"
        return "fail" if self.share >= BAD_SHARE else "pass" if self.share < GOOD_SHARE else "either"

    @property
    def reasons(self) -> frozenset[str]:
        """Those that a right verdict may give."""
        failing = _REASONS.get(self.defect, _SPOILT)
        return {"pass": frozenset({"ok"}), "fail": failing, "either": failing | {"ok"}}[self.verdict]

    def agrees(self, reason: str, field: str | None) -> bool:
        """Whether a verdict gives a right reason and, if one field is at fault, names it."""
        return reason in self.reasons and (reason == "ok" or self.field in ("", field))
