"""Following each card across the view, and keeping its frames.

A card's views are the frames in which it covers the middle of the view. Every part of it passes the middle
during that time, and no frame belongs to two cards.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median_high

from inspector.cameras.camera import Frame, Image
from inspector.errors import InputError
from inspector.judging.views import PASSES_NEEDED
from inspector.line.frames import Card
from inspector.line.free_running.belt import BeltView, Span

MIN_LENGTH = 0.1  # of the view; anything shorter is debris
LEAVING_SLACK = 0.04  # of the view, so that an edge that trembles on the middle makes no second card
MAX_UNSEEN_TRAVEL = 0.5  # in card lengths; after more, a card cannot be told from the next
STILL_VIEWS = 3  # of a card that stands still; more would add nothing
MAX_VIEWS, MAX_VIEW_BYTES = 64, 100_000_000  # beyond either, every other view is dropped
WHOLE = 0.95  # of a card's length
TOO_LONG = 1.2  # of the usual length; a card that lies askew stays under it
REMEMBERED = 5  # cards, whose middling length is the usual one
TOUCHING = "it is longer than the cards before it, so two cards may touch or overlap"


@dataclass
class _Passage:
    """The card that is crossing the middle."""

    span: Span
    first: str  # the frame in which it got there
    views: list[tuple[float, Image]] = field(default_factory=list)  # with the length of card in each
    longest: float = 0.0
    still: int = 0
    offered: int = 0
    stride: int = 1

    def move_to(self, span: Span) -> None:
        # A card that fills the view shows no edge, so it may be moving.
        self.still = self.still + 1 if span == self.span != (0, 1) else 0
        self.span, self.longest = span, max(self.longest, self.span.length, span.length)

    def wants_view(self) -> bool:
        self.offered += self.still < STILL_VIEWS
        return self.still < STILL_VIEWS and self.offered % self.stride == 0

    def keep(self, view: Image) -> None:
        self.views.append((self.span.length, view))
        if len(self.views) > max(2 * PASSES_NEEDED, min(MAX_VIEWS, MAX_VIEW_BYTES // view.nbytes)):
            self.views, self.stride = self.views[::2], 2 * self.stride

    def best_views(self) -> list[Image]:
        """Those that show all of the card, if it fits: a number cut by the edge may look defective."""
        lengths = sorted((length for length, _ in self.views), reverse=True)
        least = min(WHOLE * lengths[0], *lengths[: PASSES_NEEDED + 1]) if lengths[0] < 1 else 0
        return [view for length, view in self.views if length >= least]


class Tracker:
    """Takes every frame in order, lost ones too, and gives each card once, as it leaves the middle."""

    def __init__(self) -> None:
        self.lost_count = False
        """So many frames were lost, just before the last one, that a card may have gone by unseen."""
        self._belt: BeltView | None = None
        self._passage: _Passage | None = None
        self._step = 0.0  # the belt's travel in a frame when it last moved, in shares of the view
        self._moving = False
        self._length = 0.0  # of a card
        self._lengths: deque[float] = deque(maxlen=REMEMBERED)
        self._missed = 0

    def add(self, frame: Frame) -> list[Card]:
        self.lost_count = False
        if frame.image is None:
            self._missed += 1
            return []
        self._belt = belt = self._belt or BeltView(frame.image)
        axis, spans = belt.axis, belt.spans(frame.image)
        if self._passage and belt.axis != axis:
            self._passage.span = next(filter(Span.covers_middle, spans), self._passage.span)
        missed, self._missed = self._missed, 0
        self.lost_count = missed * abs(self._step) > MAX_UNSEEN_TRAVEL * self._length
        cards = self.finish(f"{missed} frames in a row were lost") if self.lost_count else []
        cards += self._follow(spans, missed)
        if self._passage is None:
            arrived = (span for span in spans if span.covers_middle() and span.length >= MIN_LENGTH)
            self._passage = next((_Passage(span, frame.name) for span in arrived), None)
        if self._passage and self._passage.wants_view():
            self._passage.keep(belt.only(frame.image, self._passage.span, spans))
        return cards

    def finish(self, fault: str = "") -> list[Card]:
        """The card in view, if there is one, when the frames end or break off."""
        passage, self._passage = self._passage, None
        if passage is None:
            return []
        if not fault:
            # Cards that touch get one verdict, and the good one's pass must not cover the other.
            # The first card alone is no measure: it may have been half gone at the start.
            if len(self._lengths) > 1 and passage.longest > TOO_LONG * median_high(self._lengths):
                fault = TOUCHING
            self._lengths.append(passage.longest)
        return [Card(passage.first, [] if fault else passage.best_views(), fault)]

    def _follow(self, spans: list[Span], missed: int) -> list[Card]:
        if self._passage is None:
            return []
        before, unseen = self._passage.span, missed * self._step * self._moving
        now = max(spans, key=Span(before.start + unseen, before.end + unseen).likeness, default=None)
        if now is None or not now.covers_middle(LEAVING_SLACK):
            return self.finish()
        travel = max(now.start - before.start, now.end - before.end, key=abs) / (missed + 1)
        self._moving = travel != 0
        self._step = travel or self._step
        self._length = max(self._length, now.length)
        self._passage.move_to(now)
        return []


def cards_in(frames: Iterable[Frame]) -> Iterator[Card]:
    """The cards of a whole sequence. If it breaks off with InputError, the card in view is a fault first."""
    tracker = Tracker()
    try:
        for frame in frames:
            yield from tracker.add(frame)
    except InputError as error:
        yield from tracker.finish(str(error))
        raise
    yield from tracker.finish()
