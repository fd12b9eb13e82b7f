"""Which cards change between two judgements, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from inspector.protocol.verdict import FieldVerdict, Verdict
from inspector.qa.outcome import Outcome

MAX_LISTED = 200  # of each kind; all are counted


class Change(NamedTuple):
    before: Verdict
    after: Verdict
    why: str


class Comparison:
    def __init__(self) -> None:
        self.cards = self.changed = self.now_pass = self.now_fail = self.altered = 0
        self.moves: Counter[tuple[str, str]] = Counter()  # from one reason to another
        self._listed: dict[tuple[bool, bool], list[Change]] = {}

    def add(self, outcome: Outcome) -> Change | None:
        before, after = outcome.before, outcome.verdict
        if before is None:
            return None
        self.cards += 1
        if not (why := explain(before, after, outcome.altered)):
            return None
        self.changed += 1
        self.altered += outcome.altered
        self.now_pass += after.passed and not before.passed
        self.now_fail += before.passed and not after.passed
        self.moves[before.reason, after.reason] += 1
        change = Change(before, after, why)
        listed = self._listed.setdefault((before.passed == after.passed, before.passed), [])
        if len(listed) < MAX_LISTED:
            listed.append(change)
        return change

    @property
    def changes(self) -> list[Change]:
        """Cards that now pass come first, since one of them may be an escape; then those that now fail."""
        return [change for kind in sorted(self._listed) for change in self._listed[kind]]

    def as_json(self) -> dict[str, Any]:
        counts = {
            name: getattr(self, name) for name in ("cards", "changed", "now_pass", "now_fail", "altered")
        }
        changes = [
            {
                "seq": after.seq,
                "frame": after.frame,
                "expected": after.expected,
                "before": before.reason,
                "after": after.reason,
                "field": after.field or before.field,
                "why": why,
            }
            for before, after, why in self.changes
        ]
        return counts | {"changes": changes}


def explain(before: Verdict, after: Verdict, altered: bool = False) -> str:
    """What differs in what was read and judged; "" if nothing does."""
    parts = ["the image is not the one that was recorded"] if altered else []
    parts += _field_changes(before, after)
    for name, now in list((after.fields or {}).items())[1:]:
        if then := (before.fields or {}).get(name):
            parts += (f"{name}: {change}" for change in _field_changes(then, now))
    if before.reason != after.reason or (before.fields and after.fields and before.field != after.field):
        for measure in ("confidence", "quality"):
            old, new = getattr(before, measure), getattr(after, measure)
            if old is not None and new is not None and (old < 0.5) != (new < 0.5):
                parts.append(f"{measure} {old:.2f} → {new:.2f}")
        if not parts or after.message:
            parts.append(after.message or f"{before.cause} → {after.cause}")
    return "; ".join(parts)


def spans(positions: Sequence[int]) -> str:
    """1, 2, 3, 7 as "1–3, 7"."""
    firsts = [position for position in positions if position - 1 not in positions]
    lasts = [position for position in positions if position + 1 not in positions]
    return ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in zip(firsts, lasts, strict=True))


def _field_changes(before: Verdict | FieldVerdict, after: Verdict | FieldVerdict) -> Iterator[str]:
    if before.read != after.read:
        yield _readings(before.read, after.read)
    if before.positions != after.positions:
        yield f"at fault: {spans(before.positions) or 'none'} → {spans(after.positions) or 'none'}"


def _readings(before: str, after: str) -> str:
    if len(before) != len(after):
        return f"read {before or 'nothing'} → {after or 'nothing'}"
    differing = [
        (i, old, new) for i, (old, new) in enumerate(zip(before, after, strict=True), 1) if old != new
    ]
    if len(differing) > 3:
        return f"read differently at {spans([position for position, _, _ in differing])}"
    return ", ".join(f"character {position} read {old} → {new}" for position, old, new in differing)
