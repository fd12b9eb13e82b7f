"""Judging a source's cards again, with the line's own code."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from inspector.api import Inspector
from inspector.errors import InputError
from inspector.line.free_running import judge
from inspector.protocol.verdict import Verdict
from inspector.qa.outcome import AS_RECORDED, Outcome
from inspector.qa.parallel import map_ahead, usable_cores
from inspector.qa.sources import Source, SourceCard, Views
from inspector.records.model_file import read_model
from inspector.vision.reason import Reason

_KEPT_FIELDS = ("tag", "job", "job_id", "record", "time")
_CARDS_PER_BATCH = 32  # makes handing work to a thread cost next to nothing


def replay(
    source: Source, model: Path | None = None, against: Path | None = None, workers: int | None = None
) -> Iterator[Outcome]:
    """Each card's outcome, in order. Without `model`, a recorded card is judged by the one that judged it."""
    if model is None and source.recording is None:
        raise InputError("give --model: only a recording brings its own")
    for path in filter(None, (model, against)):
        length = read_model(path).length
        if source.numbers:
            source.numbers.require_length(length)
    inspectors = _Inspectors()

    def inspector_for(card: SourceCard) -> Inspector:
        if model:
            return inspectors.get(model)
        assert source.recording and card.recorded
        return inspectors.get(source.recording.model_path(card.recorded.model))

    def work(card: SourceCard) -> Outcome:
        views = card.load()
        outcome = _judge(partial(inspector_for, card), card, views)
        if against:
            return outcome._replace(before=_judge(partial(inspectors.get, against), card, views).verdict)
        return outcome

    if source.in_memory:  # one thread reads these in order, and the pixels that wait for others take memory
        return map_ahead(work, source.cards, workers=1, batch=1)
    return map_ahead(work, source.cards, workers or usable_cores(), _CARDS_PER_BATCH)


class _Inspectors(threading.local):
    """An Inspector serves one thread."""

    def __init__(self) -> None:
        self._loaded: dict[Path, Inspector] = {}

    def get(self, path: Path) -> Inspector:
        if path not in self._loaded:
            self._loaded[path] = Inspector.load(path)
        return self._loaded[path]


def _judge(get_inspector: Callable[[], Inspector], card: SourceCard, views: Views) -> Outcome:
    recorded = card.recorded
    if card.entry and recorded and recorded.reason in AS_RECORDED:
        return Outcome(card, recorded, recorded, views.altered, card.entry.line.shown, card.entry.boxes)

    inspector = get_inspector()
    fields: dict[str, Any] = {"seq": card.seq, "frame": card.frame, "model": inspector.model.hash}
    if recorded:
        fields |= {name: getattr(recorded, name) for name in _KEPT_FIELDS}
    if views.fault:
        fields |= {"expected": card.expected, "message": views.fault}
        return Outcome(
            card, Verdict(verdict="fail", reason=Reason.BAD_FRAME, **fields), recorded, views.altered
        )

    if card.free_running:
        result, image = judge(inspector, views.images, card.expected)
    else:
        image = views.images[0]
        result = inspector.inspect(image, card.expected)
    return Outcome(
        card, Verdict.of(result, **fields), recorded, views.altered, _index(views.images, image), result.boxes
    )


def _index(images: Sequence[NDArray[Any]], wanted: NDArray[Any] | None) -> int:
    return next((index for index, image in enumerate(images) if image is wanted), 0)
