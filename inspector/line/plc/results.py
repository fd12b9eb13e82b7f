"""The verdicts that wait for the PLC, and which of them it may see."""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass

from inspector.protocol.registers import WRAP_16
from inspector.protocol.verdict import Verdict

CAPACITY = 8


@dataclass
class Claim:
    """The PLC's latest trigger with a tag. No other card's verdict is shown under that tag."""

    due: float = math.inf  # when a pass becomes overdue
    settled: bool = False  # the station has answered, or never will
    seq: int | None = None


def tag_of(verdict: Verdict) -> int:
    """As the PLC sees it. ZeroMQ clients may use tags that no register holds."""
    return verdict.tag % WRAP_16 if isinstance(verdict.tag, int) else 0


class Results:
    """A queue in order of `seq`. Whatever leaves it unacknowledged, or never reaches it, sets `overrun`."""

    def __init__(self) -> None:
        self.overrun = False
        self.last_seq: int | None = None
        self._queue: deque[tuple[Verdict, float]] = deque()  # each with the time that it came
        self._claims: dict[int, Claim] = {}

    def __len__(self) -> int:
        return len(self._queue)

    def claim(self, tag: int, due: float) -> Claim:
        """Give a tag to a new card, and withdraw the verdicts of earlier cards that had it."""
        self._drop(lambda verdict: tag_of(verdict) == tag)
        self._claims[tag] = Claim(due)
        return self._claims[tag]

    def withdraw(self, voided: Collection[int]) -> None:
        """The number of a voided pass is free for a remake, so its card must not be let through."""
        self._drop(lambda verdict: verdict.seq in voided)

    def release_tags(self) -> None:
        self._claims.clear()

    def add(self, verdict: Verdict, now: float) -> None:
        self.catch_up(verdict.seq - 1)
        self.last_seq = verdict.seq
        self._queue.append((verdict, now))
        if len(self._queue) > CAPACITY:
            # The first may be half read. Of the others, the oldest is least likely to be before the gate.
            del self._queue[1]
            self.overrun = True

    def catch_up(self, seq: int) -> None:
        """The station has published up to `seq`. What was missed is not fetched: it is too old for a gate."""
        self.overrun |= self.last_seq is not None and seq != self.last_seq
        self.last_seq = seq

    def first(self) -> Verdict | None:
        """The verdict to show, which stays the same until it is acknowledged or withdrawn."""
        while self._queue:
            verdict, came = self._queue[0]
            claim = self._claims.get(tag_of(verdict))
            if claim is None:
                return verdict
            if not claim.settled:
                return None  # a verdict can overtake the reply that says whose it is
            if claim.seq == verdict.seq and not (verdict.passed and came > claim.due):
                return verdict
            self._queue.popleft()
            self.overrun = True
        return None

    def acknowledge(self, verdict: Verdict | None) -> None:
        """A late acknowledge of a withdrawn verdict must not discard the next one unseen."""
        if verdict and verdict is self.first():
            self._queue.popleft()

    def _drop(self, unwanted: Callable[[Verdict], bool]) -> None:
        others = deque(entry for entry in self._queue if not unwanted(entry[0]))
        self.overrun |= len(others) < len(self._queue)
        self._queue = others
