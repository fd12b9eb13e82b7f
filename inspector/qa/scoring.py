"""Escapes and false rejects against the truth, and the gates that approve a model."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from inspector.errors import InputError
from inspector.jobs.tables import column_name
from inspector.protocol.verdict import Verdict
from inspector.qa.outcome import AS_RECORDED
from inspector.qa.truth import Truth
from inspector.vision.reason import Reason

CONFIDENCE = 0.95
MAX_LISTED = 200
ESCAPE, FALSE_REJECT, WRONG_FIELD = "escape", "false reject", "wrong field"

_NOT_JUDGED = AS_RECORDED | {Reason.NO_EXPECTED}


@dataclass
class Rate:
    errors: int = 0
    cards: int = 0

    @property
    def share(self) -> float:
        return self.errors / self.cards if self.cards else 0.0

    @property
    def bounds(self) -> tuple[float, float]:
        """The exact (Clopper–Pearson) two-sided interval."""
        from scipy.special import betaincinv  # a replay with no truth need not load SciPy

        tail, right = (1 - CONFIDENCE) / 2, self.cards - self.errors
        low = betaincinv(self.errors, right + 1, tail) if self.errors else 0.0
        high = betaincinv(self.errors + 1, right, 1 - tail) if right else 1.0
        return float(low), float(high)

    def as_json(self) -> dict[str, Any]:
        return {"errors": self.errors, "cards": self.cards, "bounds": self.bounds}


class Limit(NamedTuple):
    """A gate: at most so many cards, or so many percent of them."""

    most: float
    percent: bool

    @classmethod
    def parse(cls, text: str) -> "Limit":
        if not re.fullmatch(r"[0-9]{1,9}|[0-9]{0,3}[.,]?[0-9]{1,9} ?%", text := text.strip()):
            raise InputError(f"{text!r} is no limit: give a count such as 0, or a share such as 0.5%")
        return cls(float(text.rstrip("%").replace(",", ".")), text.endswith("%"))

    def allows(self, rate: Rate) -> bool:
        return round(100 * rate.share, 9) <= self.most if self.percent else rate.errors <= self.most

    def __str__(self) -> str:
        return f"{self.most:g}%" if self.percent else f"{self.most:,.0f}"


class Score:
    def __init__(self, truth: Truth) -> None:
        self.escapes, self.false_rejects = Rate(), Rate()
        self.wrong_fields = Rate()  # of bad cards that failed, if both truth and model tell fields apart
        self.by_defect: defaultdict[tuple[str, str], Rate] = defaultdict(Rate)  # by kind of error and defect
        self.unlisted = 0  # cards that the truth does not mention
        self.errors: dict[str, list[tuple[Verdict, str]]] = defaultdict(list)  # by kind, with the defect
        self._truth = truth
        self._unjudged = truth.keys()

    def add(self, verdict: Verdict) -> str:
        """The kind of error, or "". A card that the model never judged is no evidence for or against it."""
        key = self._truth.key(verdict.seq, verdict.frame)
        fact = self._truth.get(key)
        if fact is None:
            self.unlisted += 1
            return ""
        if verdict.reason in _NOT_JUDGED or verdict.expected is None:
            return ""
        self._unjudged.discard(key)
        if fact.good is None:
            return ""
        if fact.good:
            return self._count(FALSE_REJECT, self.false_rejects, not verdict.passed, verdict, fact.defect)
        error = self._count(ESCAPE, self.escapes, verdict.passed, verdict, fact.defect)
        if error or fact.field is None or not verdict.fields:
            return error
        wrong = column_name(verdict.field or "") != fact.field
        return self._count(WRONG_FIELD, self.wrong_fields, wrong, verdict, fact.defect)

    def _count(self, kind: str, overall: Rate, wrong: bool, verdict: Verdict, defect: str) -> str:
        for rate in overall, self.by_defect[kind, defect]:
            rate.cards += 1
            rate.errors += wrong
        if wrong and len(self.errors[kind]) < MAX_LISTED:
            self.errors[kind].append((verdict, defect))
        return kind if wrong else ""

    @property
    def unjudged(self) -> int:
        """Rows of the truth whose card was absent, had no expected number, or was not judged by its image."""
        return len(self._unjudged)

    @property
    def notes(self) -> list[str]:
        notes = [f"Cards that the truth does not list: {self.unlisted:,}."] if self.unlisted else []
        if self._unjudged:
            notes.append(
                f"Not scored: {self.unjudged:,} of the truth's cards, such as {min(self._unjudged)!r}. "
                "They are absent, have no expected number, or were not judged by their image."
            )
        return notes

    def table(self) -> list[tuple[str, Rate]]:
        """The totals, each followed by its defects."""
        rows = []
        for kind, title, overall in (
            (FALSE_REJECT, "Good cards that failed", self.false_rejects),
            (ESCAPE, "Bad cards that passed", self.escapes),
        ):
            rows.append((title, overall))
            rows += [(f"  {d}", rate) for (k, d), rate in sorted(self.by_defect.items()) if k == kind and d]
        if self.wrong_fields.cards:
            rows.append(("Wrong field named", self.wrong_fields))
        return rows

    def missed(self, max_escapes: Limit | None, max_false_rejects: Limit | None) -> list[str]:
        """Why the gates are not met. A gate is never met for want of evidence."""
        missed = []
        for limit, rate, errors, cards in (
            (max_escapes, self.escapes, "escapes", "bad"),
            (max_false_rejects, self.false_rejects, "false rejects", "good"),
        ):
            if limit and not rate.cards:
                missed.append(f"no {cards} card was scored, so nothing is known of {errors}")
            elif limit and not limit.allows(rate):
                missed.append(f"{errors}: {rate.errors:,} of {rate.cards:,} ({rate.share:.2%}), over {limit}")
        if (max_escapes or max_false_rejects) and self._unjudged:
            missed.append(f"{self.unjudged:,} of the truth's {len(self._truth):,} cards were not judged")
        if (max_escapes or max_false_rejects) and self.unlisted and self._truth.in_order:
            missed.append("the truth goes by order and has too few rows, so it may be out of step")
        return missed

    def as_json(self) -> dict[str, Any]:
        return {
            "escapes": self.escapes.as_json(),
            "false_rejects": self.false_rejects.as_json(),
            "wrong_fields": self.wrong_fields.as_json(),
            "by_defect": [
                {"kind": kind, "defect": defect} | rate.as_json()
                for (kind, defect), rate in sorted(self.by_defect.items())
            ],
            "unjudged": self.unjudged,
            "unlisted": self.unlisted,
        }
