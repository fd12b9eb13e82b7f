"""Giving a card its verdict: what is expected of it, what its images say, and what the line's state adds."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from inspector.cameras.camera import Image
from inspector.judging.judge import Judgement, judge
from inspector.line.config import LineConfig
from inspector.line.frames import Card
from inspector.line.models import LoadedModel
from inspector.line.station.deadline import Deadline
from inspector.line.station.ledger import Ledger
from inspector.line.station.work_queue import PendingTrigger
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict
from inspector.vision.reason import Reason

if TYPE_CHECKING:
    from inspector.vision.result import Result

NO_MODEL = "There is no model yet; teach one."


@dataclass(frozen=True)
class Decided:
    """A card whose verdict is in the journal."""

    verdict: Verdict
    text: str  # its JSON
    image: Image | None = None  # the one that decided
    result: "Result | None" = None
    views: Sequence[Image] = ()  # all of a free-running card's images


class Decider:
    def __init__(self, config: LineConfig, ledger: Ledger, model: LoadedModel | None) -> None:
        self.model = model
        self.deadline = Deadline(config.deadline_ms)
        self._ledger, self.live = ledger, config.camera.live

    @property
    def halted(self) -> str:
        """Why no card can pass, whatever it looks like; empty if one can."""
        stop = self._ledger.progress.stop
        return stop.message if stop else "" if self.model else NO_MODEL

    def decide(
        self, card: Card | None, pending: PendingTrigger | None = None, free_running: bool = False
    ) -> Decided:
        """Judge and commit. `card` is None for a trigger whose frame never came."""
        progress, halted = self._ledger.progress, self.halted
        own = pending.trigger.expected if pending else None
        expected, record = (own, None) if halted else self._ledger.rules.expectation(progress, own)
        if card:
            inspector = self.model.inspector if self.model else None
            judgement = judge(inspector, card.images, expected, card.fault, free_running)
        else:
            judgement = Judgement(expected, failure=(Reason.LATE, "No frame came before the deadline."))

        began = pending.began if pending else card.taken if card else None
        verdict = judgement.verdict(record=record, **self._circumstances(card, pending, began))
        if began is None:
            verdict = verdict.failed(Reason.FAULT, "The station failed while it had this card.")
        elif halted:
            verdict = verdict.failed(Reason.STOPPED, halted)
        verdict, text = self._ledger.commit(
            verdict,
            lambda: self.deadline.missed(began),
            bool(halted),
            cursor=progress.cursor if card is None or card.cursor is None else card.cursor,
            frames=progress.frames + bool(pending and not halted),
        )
        images = card.images if card else ()
        image = images[judgement.shown] if images else None
        return Decided(verdict, text, image, judgement.result, images if free_running else ())

    def _circumstances(
        self, card: Card | None, pending: PendingTrigger | None, began: float | None
    ) -> dict[str, Any]:
        """The members of a verdict that come from the line."""
        progress = self._ledger.progress
        members: dict[str, Any] = {
            "seq": progress.seq + 1,
            "frame": printable(card.frame) if card else "",
            "tag": pending.trigger.tag if pending else None,
            "model": self.model.hash if self.model else "",
            "job": progress.job.name if progress.job else None,
            "job_id": progress.job.id if progress.job else None,
        }
        if began and (pending or self.live):
            members["latency_ms"] = round(1000 * (time.monotonic() - began), 2)
        return members
