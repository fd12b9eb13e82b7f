"""Everything that a replay or a job's report has to say."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from inspector.errors import InputError
from inspector.protocol.status import Reconciliation
from inspector.qa.comparison import Comparison
from inspector.qa.outcome import Outcome
from inspector.qa.pictures import Gallery
from inspector.qa.scoring import Limit, Score
from inspector.qa.trends import Trends
from inspector.records.journal_reader import Event

CHANGED = "changed"


@dataclass
class Findings:
    title: str
    timed: bool  # the verdicts' times are the line's, not those of a replay
    trends: Trends = field(default_factory=Trends)
    comparison: Comparison = field(default_factory=Comparison)
    compared_with: str = "the recorded verdicts"
    score: Score | None = None
    gallery: Gallery | None = None
    account: Reconciliation | None = None
    changes: list[Event] = field(default_factory=list)  # to the line, oldest first
    head: str = ""  # of the journal's hash chain
    notes: list[str] = field(default_factory=list)
    cut_short: InputError | None = None  # why the source ended before its end
    miscounted: bool = False  # the expected numbers go by order, and are not as many as the cards
    inspected: int = 0  # cards that were judged by their images
    unjudged: Counter[str] = field(default_factory=Counter)  # on how many cards each field was covered
    missed: list[str] | None = None  # the gates that were not met; None if none was set

    def add(self, outcome: Outcome) -> str:
        """Count a replayed card in. Gives the kind of error that the truth shows it to be, or ""."""
        verdict = outcome.verdict
        self.trends.add(verdict)
        self.inspected += outcome.result is not None
        self.unjudged.update(outcome.unjudged)
        change = self.comparison.add(outcome)
        error = self.score.add(verdict) if self.score else ""
        if self.gallery:
            groups = [error, CHANGED if change else "", "" if verdict.passed else verdict.reason]
            for group in filter(None, groups):
                self.gallery.offer(group, verdict, outcome.picture, change.why if change else verdict.message)
        return error

    def apply_gates(
        self, max_escapes: Limit | None, max_false_rejects: Limit | None, max_changes: int | None
    ) -> None:
        if not max_escapes and not max_false_rejects and max_changes is None:
            return
        self.missed = self.score.missed(max_escapes, max_false_rejects) if self.score else []
        if self.cut_short:
            self.missed.append("the replay is incomplete")
        if self.miscounted:  # against the wrong numbers, every bad card fails
            self.missed.append("the list goes by order and has not one number for each card")
        if not self.inspected:
            self.missed.append("no card was judged by its image")
        if max_changes is not None and self.comparison.changed > max_changes:
            self.missed.append(f"differences: {self.comparison.changed:,}, over {max_changes:,}")

    def as_json(self) -> dict[str, Any]:
        summary = {"cards": self.trends.cards, "passed": self.trends.passed, "reasons": self.trends.reasons}
        if self.comparison.cards:
            summary |= self.comparison.as_json()
        if self.unjudged:
            summary["unjudged"] = self.unjudged
        if self.score:
            summary |= self.score.as_json()
        return summary | {"notes": self.notes, "missed": self.missed or []}
