"""What a run of verdicts adds up to, in memory that does not grow with the run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

import msgspec

from inspector.protocol.verdict import Verdict

MEASURES = ("quality", "focus", "contrast", "glare", "offset_mm", "angle_deg")
_OF_PASSES = ("quality", "offset_mm", "angle_deg")  # a defect is no drift
_MAX_STRETCHES = 48
_FIRST_STRETCH_CARDS = 10  # fewer would make a yield of little meaning


class Summary(msgspec.Struct, gc=False):
    """All of a verdict that counts if it is a pass."""

    verdict: str
    read: str = ""
    model: str = ""
    quality: float | None = None
    focus: float | None = None
    contrast: float | None = None
    glare: float | None = None
    offset_mm: float | None = None
    angle_deg: float | None = None


@dataclass
class Stretch:
    """Consecutive cards."""

    first_seq: int
    start: datetime
    reasons: Counter[str] = field(default_factory=Counter)
    sums: dict[str, float] = field(default_factory=lambda: dict.fromkeys(MEASURES, 0.0))
    measured: Counter[str] = field(default_factory=Counter)  # the cards in each sum

    def add(self, verdict: Verdict) -> None:
        self.reasons[verdict.reason] += 1
        for name in MEASURES:
            if (value := getattr(verdict, name)) is not None and (verdict.passed or name not in _OF_PASSES):
                self.sums[name] += value
                self.measured[name] += 1

    def add_passes(self, passes: Sequence[Summary]) -> None:
        self.reasons["ok"] += len(passes)
        for name in MEASURES:
            if values := [value for value in map(attrgetter(name), passes) if value is not None]:
                self.sums[name] += sum(values)
                self.measured[name] += len(values)

    def absorb(self, later: "Stretch") -> "Stretch":
        self.reasons += later.reasons
        self.measured += later.measured
        self.sums = {name: total + later.sums[name] for name, total in self.sums.items()}
        return self

    def mean(self, name: str) -> float:
        count = self.measured[name]
        return self.sums[name] / count if count else float("nan")


class Trends:
    def __init__(self) -> None:
        self.cards = 0
        self.stretches: list[Stretch] = []
        self.stretch_cards = _FIRST_STRETCH_CARDS
        self.faults: Counter[tuple[str, int]] = Counter()  # by reason and character position
        self.fields: Counter[str] = Counter()  # rejects by the field at fault, for a model of several
        self.models: Counter[str] = Counter()
        self.length = 0  # of the number
        self.last: Verdict | None = None

    @property
    def room(self) -> int:
        """For how many more cards the last stretch has room."""
        return len(self.stretches) * self.stretch_cards - self.cards

    def add_passes(self, summaries: Sequence[Summary]) -> None:
        """The passes among cards for which there is `room`. The rejects are left to `add`."""
        self.models.update(dict.fromkeys([each.model for each in summaries], 0))  # in the order of their use
        if passes := [each for each in summaries if each.verdict == "pass"]:
            self.stretches[-1].add_passes(passes)
            self.cards += len(passes)
            self.models.update([each.model for each in passes])
            self.length = max(self.length, *[len(each.read) for each in passes])

    def add(self, verdict: Verdict) -> None:
        if not self.room:
            if len(self.stretches) == _MAX_STRETCHES:
                pairs = zip(self.stretches[::2], self.stretches[1::2], strict=True)
                self.stretches = [first.absorb(second) for first, second in pairs]
                self.stretch_cards *= 2
            self.stretches.append(Stretch(verdict.seq, verdict.time))
        self.stretches[-1].add(verdict)
        self.cards += 1
        self.models[verdict.model] += 1
        self.length = max(self.length, len(verdict.read))
        self.last = verdict
        if verdict.named_field:
            self.fields[verdict.named_field] += 1
        # A number that is all at fault points nowhere.
        if 2 * len(verdict.positions) <= len(verdict.read) and not verdict.other_field:
            for position in verdict.positions:
                self.faults[verdict.reason, position] += 1

    @property
    def reasons(self) -> Counter[str]:
        return sum((stretch.reasons for stretch in self.stretches), Counter())

    @property
    def passed(self) -> int:
        return self.reasons["ok"]

    @property
    def rejects(self) -> list[tuple[str, int]]:
        """The reasons for failing with their counts, commonest first."""
        return [(reason, count) for reason, count in self.reasons.most_common() if reason != "ok"]
