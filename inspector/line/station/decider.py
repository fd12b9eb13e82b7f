"""Giving a card its verdict: what is expected of it, what its images say, and what the line's state adds."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from inspector.cameras.camera import Image
from inspector.jobs.records import Given, record_for
from inspector.jobs.slips import NEARBY
from inspector.judging.judge import Judgement, judge, public_key
from inspector.judging.pictures import cover_frame
from inspector.line.config import LineConfig
from inspector.line.frames import Card
from inspector.line.models import LoadedModel
from inspector.line.station.deadline import Deadline
from inspector.line.station.ledger import Ledger
from inspector.line.station.work_queue import PendingTrigger
from inspector.protocol.status import CLEAR_KEY
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict, now
from inspector.records.images import encode_image
from inspector.records.products import Library
from inspector.vision.model import NUMBER
from inspector.vision.reason import Reason

if TYPE_CHECKING:
    from inspector.api import Inspector
    from inspector.secrecy.covering import Covered
    from inspector.vision.result import Result

NO_FRAME = "No frame came before the deadline."
NO_MODEL = "There is no model yet; teach one."
KEY_LOST = "The job's secrets were encrypted under another station key. Load its file again."
CAPTURING = "The station is capturing scans, so no card can pass."


@dataclass(frozen=True)
class Decided:
    """A card whose verdict is in the journal. Its images are untouched: only what `cover` gives may leave."""

    verdict: Verdict
    text: str  # its JSON
    image: Image | None = None  # the one that decided
    result: "Result | None" = None
    views: Sequence[Image] = ()  # all of a free-running card's images
    inspector: "Inspector | None" = None

    def cover(self, image: Image) -> "Covered":
        """Any of its images, fit to keep or show. It takes milliseconds, so the loop never calls it."""
        record = self.result.record if self.result else None
        return cover_frame(image, self.inspector, record, self.result if image is self.image else None)


class Decider:
    def __init__(self, config: LineConfig, ledger: Ledger, model: LoadedModel | None) -> None:
        self.model = model
        self.deadline = Deadline(config.deadline_ms)
        self._ledger, self.live = ledger, config.camera.live
        self._by_file, self._library = config.cards_are_files, Library(config.data)

    @property
    def inspector(self) -> "Inspector | None":
        return self.model.inspector if self.model else None

    @property
    def fields(self) -> tuple[str, ...]:
        return self.inspector.model.names if self.inspector else (NUMBER,)

    @property
    def halted(self) -> str:
        """Why no card can pass, whatever it looks like; empty if one can."""
        progress = self._ledger.progress
        if progress.stop:
            return progress.stop.message
        return CAPTURING if progress.capturing else "" if self.model else NO_MODEL

    @property
    def wants_frames(self) -> bool:
        """For judging or for capturing."""
        return not self.halted or self._ledger.progress.capturing > 0

    def split(self, given: Given) -> tuple[str | None, dict[str, str]]:
        """A trigger's record as the key that may be stored, and the values that may not."""
        values = record_for(given, self.fields)
        if (key := values.pop(self.fields[0], None)) is None:
            return None, values
        public = public_key(self.inspector, key)
        return public, values if public == key else values | {CLEAR_KEY: key}

    def decide(
        self, card: Card | None, pending: PendingTrigger | None = None, free_running: bool = False
    ) -> Decided:
        """Judge and commit. `card` is None for a trigger whose frame never came."""
        progress, halted = self._ledger.progress, self.halted
        key, expected, record = self._expectation(card, pending)
        capturing, frames = progress.capturing, progress.frames + bool(pending and self.wants_frames)
        if capturing and card and card.middle_view is not None:
            capturing, halted = self._keep_scan(card.middle_view)
            card = replace(card, images=())  # no model knows yet where its secrets are
            judgement = Judgement(key, failure=(Reason.STOPPED, halted))
        elif capturing and card and card.fault:
            halted = f"The card could not be kept as a scan: {card.fault}"
            judgement = Judgement(key, failure=(Reason.STOPPED, halted))
        elif card:
            judgement = judge(self.inspector, card.images, expected, card.fault, free_running)
        else:
            judgement = Judgement(key, failure=(Reason.LATE, NO_FRAME))

        began = pending.began if pending else card.taken if card else None
        verdict = judgement.verdict(record=record, **self._circumstances(card, pending, began))
        if judgement.result and (listed := self._listed_key(judgement.result)):
            verdict = verdict.reading(listed)
        if began is None:
            verdict = verdict.failed(Reason.FAULT, "The station failed while it had this card.")
        elif halted:
            verdict = verdict.failed(Reason.STOPPED, halted)
        elif (
            record
            and not verdict.passed
            and (numbers := self._ledger.rules.numbers)
            and numbers.values_are_lost
        ):
            verdict = verdict.failed(Reason.NO_EXPECTED, KEY_LOST)
        elif verdict.reason is Reason.NO_EXPECTED and (why := self._why_unexpected(verdict)):
            verdict = verdict.model_copy(update={"message": why})
        verdict, text = self._ledger.commit(
            verdict,
            lambda: self.deadline.missed(began),
            bool(halted),
            expected.get(self.fields[0], ""),
            cursor=progress.cursor if card is None or card.cursor is None else card.cursor,
            frames=frames,
            capturing=capturing,
        )
        images = card.images if card else ()
        image = images[judgement.shown] if images else None
        return Decided(verdict, text, image, judgement.result, images if free_running else (), self.inspector)

    def _listed_key(self, result: "Result") -> str | None:
        """A reading that was withheld is no secret if it is another key of the list, as after a slip."""
        numbers, job = self._ledger.rules.numbers, self._ledger.progress.job
        if not (numbers and job and result.withholds(result.key_name) and not result.passed):
            return None
        key = public_key(self.inspector, result.read)
        return key if numbers.values_of(key) or numbers.record(key, job.position, NEARBY) else None

    def _keep_scan(self, image: Image) -> tuple[int, str]:
        """How many cards are then still to be captured, and this one's message."""
        progress = self._ledger.progress
        name = f"card-{progress.seq + 1}.png"
        if (self._library.scans(progress.product) / name).exists():  # another station's, from an import
            name = f"card-{progress.seq + 1}-{now():%y%m%d-%H%M%S}.png"
        try:
            self._library.add_scan(progress.product, name, encode_image(image))
        except OSError as error:
            return progress.capturing, f"The card could not be kept as a scan: {error.strerror}."
        return progress.capturing - 1, "The card was kept as a scan."

    def _expectation(
        self, card: Card | None, pending: PendingTrigger | None
    ) -> tuple[str | None, dict[str, str], int | None]:
        """The key as it is kept, the record, and any place in the list. A trigger's values come first."""
        rules, key, record = self._ledger.rules, pending.trigger.expected if pending else None, None
        if not self.halted:
            image = card.frame if card and self._by_file else ""
            key, record = rules.expectation(self._ledger.progress, key, image)
        if key is None:
            return None, {}, None
        values = (rules.numbers.values_of(key) if rules.numbers else {}) | (pending.values if pending else {})
        others = {name: values[name] for name in self.fields[1:] if name in values}
        return key, {self.fields[0]: values.get(CLEAR_KEY, key)} | others, record

    def _why_unexpected(self, verdict: Verdict) -> str:
        numbers = self._ledger.rules.numbers
        if verdict.expected:
            return f"Neither the trigger nor the open job gives this card's {verdict.field}."
        if not self._ledger.progress.job:
            return "No job is open, so nothing says which number this card should have."
        return (
            "The job's list does not name this image." if self._by_file and numbers and numbers.files else ""
        )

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
