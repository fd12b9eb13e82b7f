"""The trigger modes: what makes a card due, and which frame is its own.

A new mode is a subclass of `Pairing` with a row in `PAIRINGS`, and its name in `cameras/settings.py`.
"""

import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from inspector.cameras.settings import Trigger as TriggerMode
from inspector.errors import InputError
from inspector.jobs.progress import Triggered
from inspector.jobs.rules import is_retry
from inspector.line.frames import CameraLink, Card
from inspector.line.station.decider import Decided, Decider
from inspector.line.station.ledger import Ledger
from inspector.line.station.sockets import Requester
from inspector.line.station.work_queue import PendingChange, PendingTrigger, WorkQueue
from inspector.protocol.requests import Trigger
from inspector.system import system

Publish = Callable[[Decided, Sequence[Requester]], None]  # and answer those who wait for it

_SHARING_A_COMMIT = 4  # of cards that are already waiting; half of what the grabber runs ahead


class Pairing(ABC):
    """Gives each card its one verdict, in order, and makes the queued changes between cards."""

    def __init__(self, ledger: Ledger, link: CameraLink, decider: Decider, publish: Publish) -> None:
        self.queue = WorkQueue()
        self._ledger, self._link, self._decider, self._publish = ledger, link, decider, publish
        self._previous: Triggered | None = None
        self._outages = 0

    def resume(self) -> None:
        """After a start or a failure: what was unanswered is a `fault`, and a live camera went unwatched."""
        self._previous = None  # a journal that was lost has no verdict for a retry
        for trigger in self._ledger.journal.triggers():
            self._previous = trigger
            if trigger.seq > self._ledger.progress.seq:
                self._publish(self._decider.decide(None, PendingTrigger(trigger, began=None)), ())
        if self._decider.live:
            self._ledger.outage()
        self._outages = self._link.outages

    def give_up(self, why: str) -> None:
        """The journal has failed. Cards that cannot wait are lost, which `resume` treats as an outage."""
        self.queue.refuse_all(why)
        if self._decider.live:
            self._link.cards.clear()

    def step(self) -> bool:
        """Deal with the next card or change, if it is due. Returns whether it was."""
        # Cards from before an outage come first, unless those from after it may be among them.
        if self._outages != self._link.outages and (self._link.ready or not self._link.cards):
            self._outages = self._link.outages
            self.queue.append(PendingChange(self._ledger.outage))
        return self.queue.make_change() or self._step_card()

    def trigger(self, request: Trigger, requester: Requester, arrived: float) -> None:
        raise InputError('this line takes no trigger requests; its [camera] would need trigger = "software"')

    def time_left_s(self) -> float:
        """How long the station may sleep before the next deadline."""
        head = self.queue.head
        return self._decider.deadline.left_s(head.began) if isinstance(head, PendingTrigger) else float("inf")

    @abstractmethod
    def _step_card(self) -> bool:
        """Decide and publish the next card, if it is due. Returns whether it was."""

    def _takes_cards(self) -> bool:
        """A source that is not live waits while the station is halted, unless it captures."""
        return self._decider.live or self._decider.wants_frames


class EachFrame(Pairing):
    """Whatever the grabber sends is a card."""

    free_running = False

    def _step_card(self) -> bool:
        cards = self._link.cards
        if not (cards and self._takes_cards()):
            return False
        if self._decider.deadline.applies:  # it covers the commit, so each card has its own
            decided = [self._decide(cards[0])]
        else:
            with self._ledger.together():
                due = itertools.takewhile(lambda _: self._takes_cards(), cards)
                decided = [self._decide(card) for card in itertools.islice(due, _SHARING_A_COMMIT)]
        for card in decided:
            self._publish(card, ())
            self._link.done(cards.popleft())
        return True

    def _decide(self, card: Card) -> Decided:
        return self._decider.decide(card, free_running=self.free_running)


class FreeRunning(EachFrame):
    """The grabber sends each card as several views."""

    free_running = True


class SoftwareTrigger(Pairing):
    """A request makes a card, whose frame the station then asks of the camera."""

    _requests = 0  # made of a live camera
    _previous_values: dict[str, str] | None = None  # never stored, so after a restart a retry goes by its key

    def trigger(self, request: Trigger, requester: Requester, arrived: float) -> None:
        self.queue.check_room()
        key, values = self._decider.split(request.expected)
        answered = self._ledger.progress.seq
        trigger = Triggered(
            seq=max(answered, self._previous.seq if self._previous else 0) + 1,
            tag=request.tag,
            expected=key,
            monotonic_s=time.monotonic(),
            boot=system.boot_id(),
        )
        may_repeat = not request.new and self._previous_values in (None, values)
        if self._previous and may_repeat and is_retry(trigger, self._previous):
            self._answer_retry(self._previous.seq, request, requester)
            return
        began = min(arrived, request.at or arrived)
        pending = PendingTrigger(trigger, began, values, requesters=[requester] if request.wait else [])
        if self._decider.live or not self.queue:
            self._ask_for_frame(pending)  # first, so that the camera works during the commit
        self._ledger.journal.add_trigger(trigger, answered)
        self._previous, self._previous_values = trigger, values
        self.queue.append(pending)
        if not request.wait:
            requester.answer(seq=trigger.seq)

    def _step_card(self) -> bool:
        head, cards = self.queue.head, self._link.cards
        if not isinstance(head, PendingTrigger):
            cards.clear()  # they have had their verdicts, as `late` or `fault`
            return False
        if head.request is None:
            self._ask_for_frame(head)
        while cards and cards[0].request != head.request:
            cards.popleft()  # likewise
        if head.request and not cards and self.time_left_s() > 0:
            return False
        decided = self._decider.decide(cards[0] if cards else None, head)
        self._publish(decided, head.requesters)
        self.queue.popleft()
        if cards:
            self._link.done(cards.popleft())
        return True

    def _ask_for_frame(self, pending: PendingTrigger) -> None:
        """A folder shows its nth image to request n."""
        if self._takes_cards():
            self._requests += 1
            pending.request = self._requests if self._decider.live else self._ledger.progress.frames + 1
            self._link.trigger(pending.request)

    def _answer_retry(self, seq: int, request: Trigger, requester: Requester) -> None:
        if not request.wait:
            requester.answer(seq=seq)
        elif seq <= self._ledger.progress.seq:
            requester.answer_with("verdict", self._ledger.journal.page(seq - 1, 1)[0], seq=seq)
        else:
            last = next(item for item in reversed(self.queue) if isinstance(item, PendingTrigger))
            last.requesters.append(requester)


PAIRINGS: dict[TriggerMode, type[Pairing]] = {
    "each": EachFrame,
    "hardware": EachFrame,
    "free": FreeRunning,
    "software": SoftwareTrigger,
}
