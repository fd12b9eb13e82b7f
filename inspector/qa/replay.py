"""Judging a source's cards again, with the line's own code."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from inspector.api import Inspector
from inspector.errors import InputError
from inspector.judging.judge import judge
from inspector.protocol.text import printable
from inspector.qa.covered import judge_covered
from inspector.qa.outcome import AS_RECORDED, Outcome
from inspector.qa.parallel import map_ahead, usable_cores
from inspector.qa.sources import Source, SourceCard, Views
from inspector.records.model_file import read_model
from inspector.vision.model import Field

_KEPT_MEMBERS = ("tag", "job", "job_id", "record", "time")
_CARDS_PER_BATCH = 32  # makes handing work to a thread cost next to nothing


def replay(
    source: Source, model: Path | None = None, against: Path | None = None, workers: int | None = None
) -> Iterator[Outcome]:
    """Each card's outcome, in order. Without `model`, a recorded card is judged by the one that judged it."""
    if model is None and source.recording is None:
        raise InputError("give --model: only a recording brings its own")
    given, other = (Inspector.load(path) if path else None for path in (model, against))
    if given and source.numbers:
        source.numbers.require_lengths(given.model.fields)

    @cache
    def recorded_inspector(model_hash: str) -> Inspector:
        assert source.recording
        return Inspector.load(source.recording.model_path(model_hash))

    def work(card: SourceCard) -> Outcome:
        views, recorded = card.load(), card.recorded
        if recorded and recorded.reason in AS_RECORDED:
            return Outcome(card, recorded, recorded, views.altered)
        outcome = _judge(given or recorded_inspector(recorded.model if recorded else ""), card, views)
        return outcome._replace(before=_judge(other, card, views).verdict) if other else outcome

    if source.in_memory:  # one thread reads these in order, and the pixels that wait for others take memory
        return map_ahead(work, source.cards, workers=1, batch=1)
    return map_ahead(work, source.cards, workers or usable_cores(), _CARDS_PER_BATCH)


def fields_for(*models: Path | None) -> list[Field]:
    """The columns that these models need. The key is named by the model that has the most fields."""
    each = sorted((read_model(path).fields for path in models if path), key=len, reverse=True)
    found: dict[str, Field] = {}
    for field in (*each[0], *(field for fields in each for field in fields[1:])) if each else ():
        found.setdefault(field.name, field)
    return list(found.values())


def _judge(inspector: Inspector, card: SourceCard, views: Views) -> Outcome:
    recorded = card.recorded
    members: dict[str, Any] = {"seq": card.seq, "frame": printable(card.frame), "model": inspector.model.hash}
    if recorded:
        members |= {name: getattr(recorded, name) for name in _KEPT_MEMBERS}
    if views.covers:
        return judge_covered(inspector, card, views, members)
    judged = judge(inspector, views.images, card.expected, views.fault, card.free_running)
    verdict = judged.verdict(**members)
    if recorded and judged.result and judged.result.read == recorded.read:  # the job's list vouched for it
        verdict = verdict.reading(recorded.read)
    return Outcome(card, verdict, recorded, views.altered, judged.result, judged.shown, inspector.model)
