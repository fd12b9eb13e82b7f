"""Pairing triggers with frames, and giving each card its one verdict, in order."""

import itertools
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from inspector.cameras.camera import Image
from inspector.errors import InputError
from inspector.jobs.numbers import clean_number
from inspector.jobs.progress import Triggered
from inspector.jobs.rules import is_retry
from inspector.line.config import LineConfig
from inspector.line.frames import CameraLink, Card
from inspector.line.free_running.judging import judge
from inspector.line.models import LoadedModel
from inspector.line.station.ledger import Ledger
from inspector.line.station.sockets import Asker
from inspector.protocol.requests import Trigger
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict
from inspector.vision.reason import Reason

if TYPE_CHECKING:
    from inspector.vision.result import Result

log = logging.getLogger(__name__)

MAX_WAITING = 10_000  # triggers and changes
NO_MODEL = "There is no model yet; teach one."
_SHARING_A_COMMIT = 4  # of cards that are already waiting; half of what the grabber runs ahead
_PUBLISH_S = 0.001  # of the deadline, kept for the way from the commit to the subscriber


@dataclass
class Waiting:
    """A trigger that has no verdict yet."""

    trigger: Triggered
    began: float | None  # on the monotonic clock; None if the station has failed since
    request: int | None = None  # its number with the camera, once a frame has been asked for
    askers: list[Asker] = field(default_factory=list)


@dataclass(frozen=True)
class Turn:
    """A change that waits for the cards triggered before it."""

    act: Callable[[], None]
    asker: Asker | None = None


@dataclass(frozen=True)
class Judged:
    verdict: Verdict
    text: str  # its JSON
    image: Image | None = None
    result: "Result | None" = None
    views: Sequence[Image] = ()


class Desk:
    def __init__(
        self, config: LineConfig, ledger: Ledger, link: CameraLink, tell: Callable[[Judged], None]
    ) -> None:
        self.model: LoadedModel | None = None
        self._camera, self._ledger, self._link, self._tell = config.camera, ledger, link, tell
        self._allowed_s = config.deadline_ms / 1000 - _PUBLISH_S if config.deadline_ms else None
        self._queue: deque[Waiting | Turn] = deque()
        self._previous: Triggered | None = None
        self._requests = itertools.count(1)
        self._outages = 0

    @property
    def halted(self) -> str:
        """Why no card can pass, whatever it looks like; empty if one can."""
        stop = self._ledger.progress.stop
        return stop.message if stop else "" if self.model else NO_MODEL

    @property
    def idle(self) -> bool:
        return not self._queue

    def resume(self) -> None:
        """After a start or a failure: what was unanswered is a `fault`, and a live camera went unwatched."""
        for trigger in self._ledger.journal.triggers():
            self._previous = trigger
            if trigger.seq > self._ledger.progress.seq:
                self._answer(Waiting(trigger, began=None), None)
        if self._camera.live:
            self._ledger.outage()
        self._outages = self._link.outages

    def give_up(self, why: str) -> None:
        """The journal has failed. Cards that cannot wait are lost, which `resume` treats as an outage."""
        for item in self._queue:
            for asker in item.askers if isinstance(item, Waiting) else filter(None, [item.asker]):
                asker.refuse(why)
        self._queue.clear()
        if self._camera.live:
            self._link.cards.clear()

    def in_turn(self, act: Callable[[], None], asker: Asker | None = None) -> None:
        self._check_room()
        self._queue.append(Turn(act, asker))

    def trigger(self, request: Trigger, asker: Asker, arrived: float) -> None:
        if self._camera.trigger != "software":
            raise InputError(
                'this line takes no trigger requests; its [camera] would need trigger = "software"'
            )
        self._check_room()
        answered = self._ledger.progress.seq
        trigger = Triggered(
            seq=max(answered, self._previous.seq if self._previous else 0) + 1,
            tag=request.tag,
            expected=None if request.expected is None else clean_number(request.expected),
            time=time.time(),
        )
        if self._previous and not request.new and is_retry(trigger, self._previous):
            self._answer_retry(self._previous.seq, request, asker)
            return
        waiting = Waiting(
            trigger, min(arrived, request.at or arrived), askers=[asker] if request.wait else []
        )
        if self._camera.live or not self._queue:
            self._ask_for_frame(waiting)  # first, so that the camera works during the commit
        self._ledger.journal.add_trigger(trigger, answered)
        self._previous = trigger
        self._queue.append(waiting)
        if not request.wait:
            asker.answer(seq=trigger.seq)

    def step(self) -> bool:
        """Deal with the next card or change, if it is due. Returns whether it was."""
        cards = self._link.cards
        # Cards from before an outage come first, unless those from after it may be among them.
        if self._outages != self._link.outages and (self._link.ready or not cards):
            self._outages = self._link.outages
            self._queue.append(Turn(self._ledger.outage))
        head = self._queue[0] if self._queue else None
        if isinstance(head, Turn):
            head.act()
        elif self._camera.trigger == "software":
            return self._step_triggered(head)
        elif cards and (self._camera.live or not self.halted):
            self._step_untriggered()
            return True
        else:
            return False
        self._queue.popleft()
        return True

    def patience_s(self) -> float:
        """How long the station may sleep before the next deadline."""
        head = self._queue[0] if self._queue else None
        if isinstance(head, Waiting) and head.began and self._allowed_s is not None:
            return max(0.0, head.began + self._allowed_s - time.monotonic())
        return float("inf")

    def _step_untriggered(self) -> None:
        cards = self._link.cards
        if self._allowed_s is None:
            with self._ledger.together():
                due = itertools.takewhile(lambda _: self._camera.live or not self.halted, cards)
                decided = [self._decide(None, card) for card in itertools.islice(due, _SHARING_A_COMMIT)]
        else:  # the deadline covers the commit, so each card has its own
            decided = [self._decide(None, cards[0])]
        for judged in decided:
            self._tell(judged)
            self._link.done(cards.popleft())

    def _step_triggered(self, head: Waiting | None) -> bool:
        if head and head.request is None:
            self._ask_for_frame(head)
        cards = self._link.cards
        while cards and (head is None or cards[0].request != head.request):
            cards.popleft()  # it has had its verdict, as `late` or `fault`
        if head is None or (head.request and not cards and self.patience_s() > 0):
            return False
        self._answer(head, cards[0] if cards else None)
        self._queue.popleft()
        if cards:
            self._link.done(cards.popleft())
        return True

    def _ask_for_frame(self, waiting: Waiting) -> None:
        """A folder shows its nth image to request n, and is not asked while the station is halted."""
        if self._camera.live or not self.halted:
            waiting.request = next(self._requests) if self._camera.live else self._ledger.progress.frames + 1
            self._link.trigger(waiting.request)

    def _answer(self, waiting: Waiting, card: Card | None) -> None:
        judged = self._decide(waiting, card)
        self._tell(judged)
        for asker in waiting.askers:
            asker.answer_with("verdict", judged.text, seq=judged.verdict.seq)

    def _decide(self, waiting: Waiting | None, card: Card | None) -> Judged:
        progress, halted = self._ledger.progress, self.halted
        own = waiting.trigger.expected if waiting else None
        expected, record = (own, None) if halted else self._ledger.rules.expectation(progress, own)
        began = waiting.began if waiting else card.taken if card else None
        fields: dict[str, Any] = {
            "seq": progress.seq + 1,
            "frame": printable(card.frame) if card else "",
            "tag": waiting.trigger.tag if waiting else None,
            "model": self.model.hash if self.model else "",
            "job": progress.job.name if progress.job else None,
            "job_id": progress.job.id if progress.job else None,
            "record": record,
        }
        result, image, failure = self._examine(card, expected)
        if began is None:
            failure = Reason.FAULT, "The station failed while it had this card."
        elif halted:
            failure = Reason.STOPPED, halted
        if began and (waiting or self._camera.live):
            fields["latency_ms"] = round(1000 * (time.monotonic() - began), 2)
        if result:
            verdict = Verdict.of(result, **fields)
        else:
            verdict = Verdict(verdict="fail", reason=Reason.FAULT, expected=expected, **fields)

        def overdue() -> bool:
            return self._allowed_s is not None and time.monotonic() - (began or 0) > self._allowed_s

        verdict, text = self._ledger.commit(
            verdict.failed(*failure) if failure else verdict,
            overdue,
            bool(halted),
            cursor=progress.cursor if card is None or card.cursor is None else card.cursor,
            frames=progress.frames + bool(waiting and not halted),
        )
        views = card.images if card and self._camera.trigger == "free" else ()
        return Judged(verdict, text, image, result, views)

    def _examine(
        self, card: Card | None, expected: str | None
    ) -> "tuple[Result | None, Image | None, tuple[Reason, str] | None]":
        """What the card's frame shows and the image that shows it, or else why there is no result."""
        if card is None:
            return None, None, (Reason.LATE, "No frame came before the deadline.")
        image = card.images[0] if card.images else None
        if card.fault or image is None or self.model is None:
            return None, image, (Reason.BAD_FRAME, printable(card.fault))
        try:
            if self._camera.trigger == "free":
                return *judge(self.model.inspector, card.images, expected), None
            return self.model.inspector.inspect(image, expected), image, None
        except InputError as error:
            return None, image, (Reason.BAD_FRAME, str(error))
        except Exception as error:  # a restart would only meet the same frame again
            log.exception("inspecting %r failed", card.frame)
            return None, image, (Reason.FAULT, f"The inspection failed: {error!r}")

    def _answer_retry(self, seq: int, request: Trigger, asker: Asker) -> None:
        if not request.wait:
            asker.answer(seq=seq)
        elif seq <= self._ledger.progress.seq:
            asker.answer_with("verdict", self._ledger.journal.page(seq - 1, 1)[0], seq=seq)
        else:
            next(item for item in reversed(self._queue) if isinstance(item, Waiting)).askers.append(asker)

    def _check_room(self) -> None:
        if len(self._queue) >= MAX_WAITING:
            raise InputError(f"the station already has {MAX_WAITING:,} requests waiting")
