"""A replay's findings and a card's history as plain text."""

from collections.abc import Iterator

from inspector.protocol.verdict import FieldVerdict
from inspector.qa.comparison import spans
from inspector.qa.findings import Findings
from inspector.qa.history import FoundCard
from inspector.qa.scoring import CONFIDENCE, WRONG_FIELD, Score

_LISTED = 20


def describe_findings(findings: Findings) -> Iterator[str]:
    trends = findings.trends
    share = f" ({trends.passed / trends.cards:.2%})" if trends.cards else ""
    cards = "1 card" if trends.cards == 1 else f"{trends.cards:,} cards"
    yield f"{cards}: {trends.passed:,} passed{share}, {trends.cards - trends.passed:,} failed"
    yield from (f"  {reason:<14}{count:>9,}" for reason, count in trends.rejects)
    if trends.fields:
        yield "At fault: " + ", ".join(f"{name} {count:,}" for name, count in trends.fields.most_common())
    if findings.comparison.cards:
        yield from _differences(findings)
    if findings.score:
        yield from _score(findings.score)
    yield from (f"Note: {note}" for note in findings.notes)
    if findings.missed is not None:
        yield from [f"Gate missed: {why}" for why in findings.missed] or ["All gates met."]


def describe_found(card: FoundCard) -> Iterator[str]:
    verdict, other = card.verdict, card.verdict.other_field
    outcome = "PASS, voided afterwards" if card.voided else verdict.verdict.upper()
    yield f"Card {verdict.seq}: {outcome} ({verdict.cause}) at {verdict.time:%Y-%m-%d %H:%M:%S} UTC"
    details = {
        "job": verdict.job and verdict.job + (f", record {verdict.record}" if verdict.record else ""),
        "expected": verdict.expected,
        "read": verdict.read,
        "at fault": spans(verdict.positions),
        "field": other and f"{verdict.field}: {_field(other)}",
        "message": verdict.message,
        "model": verdict.model + (f" ({card.model})" if card.model else ""),
        "picture": (card.entry and card.entry.image) or "not kept",
    }
    yield from (f"  {name:<10}{value}" for name, value in details.items() if value)


def _field(field: FieldVerdict) -> str:
    at = f", at fault {spans(field.positions)}" if field.positions else ""
    return f"expected {field.expected or 'nothing'}, read {field.read or 'nothing'}{at}"


def _differences(findings: Findings) -> Iterator[str]:
    comparison = findings.comparison
    yield ""
    if not comparison.changed:
        yield f"No difference from {findings.compared_with}."
        return
    yield (
        f"Differences from {findings.compared_with}: {comparison.changed:,} "
        f"({comparison.now_pass:,} now pass, {comparison.now_fail:,} now fail)"
    )
    for before, after, why in comparison.changes[:_LISTED]:
        yield f"  card {after.seq} {after.frame}: {before.cause} → {after.cause}: {why}"
    if comparison.changed > _LISTED:
        yield f"  and {comparison.changed - _LISTED:,} more. In all:"
        yield from (f"  {count:>9,}  {old} → {new}" for (old, new), count in comparison.moves.most_common())


def _score(score: Score) -> Iterator[str]:
    yield ""
    yield f"{'':<24}{'errors':>8}{'cards':>10}{'rate':>9}   exact {CONFIDENCE:.0%} bounds"
    for name, rate in score.table():
        low, high = rate.bounds
        yield f"{name:<24}{rate.errors:>8,}{rate.cards:>10,}{rate.share:>9.2%}   {low:.2%} to {high:.2%}"
    for kind, errors in score.errors.items():
        for verdict, defect in errors[:_LISTED]:
            about = f"{defect}, failed as {verdict.cause}" if kind == WRONG_FIELD else defect or verdict.cause
            yield f"{kind.capitalize()}: card {verdict.seq} {verdict.frame} ({about})"
