"""What the Line view shows, worked out once for all browsers."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from inspector.console.feed import Feed
from inspector.console.wording import Wording
from inspector.errors import InputError
from inspector.protocol.requests import Picture
from inspector.protocol.status import Status
from inspector.protocol.verdict import Verdict, now
from inspector.records.journal_reader import JournalReader

_PACE_CARDS = 30
_PACE_WINDOW_S = 30.0
_DRAWN = 100  # cards in the trends
_DRAWN_MEMBERS = {"verdict", "quality", "focus", "contrast", "glare", "offset_mm"}
_REUSED_S = 0.2  # however many browsers are open, the station is asked for a picture no more often
_PICTURE_TIMEOUT_S = 0.5


class Overview:
    def __init__(self, feed: Feed, data: Path, worded: Wording) -> None:
        self._feed, self._data, self._worded = feed, data, worded
        self._lock = threading.Lock()
        self._made = 0.0
        self._overview: dict[str, Any] = {}
        self._card: Verdict | None = None
        self._picture: str | None = None
        self._answered = False
        self._earlier_reject: tuple[tuple[str, int], Verdict | None] = ("", 0), None

    def get(self) -> dict[str, Any]:
        with self._lock:
            if time.monotonic() - self._made >= _REUSED_S:
                self._overview, self._made = self._make(), time.monotonic()
            return self._overview

    def _make(self) -> dict[str, Any]:
        """A silent station gives no card at all, so the page has no old pass to show."""
        if (status := self._feed.status) is None:
            return {"status": None}
        recent = self._feed.recent()
        self._look_at(recent[-1] if recent else None)
        latencies = [verdict.latency_ms for verdict in recent if verdict.latency_ms is not None]
        return {
            "status": status,
            "message": self._worded(status.stop.message if status.stop else status.message),
            "warnings": list(map(self._worded, status.warnings)),
            "card": self._card,
            "card_age_s": self._card and (now() - self._card.time).total_seconds(),
            "picture": self._picture,
            "reject": self._last_reject(status, recent),
            "trend": [verdict.model_dump(include=_DRAWN_MEMBERS) for verdict in recent[-_DRAWN:]],
            "recent": {"cards": len(recent), "passed": sum(verdict.passed for verdict in recent)},
            "cards_per_s": cards_per_s(recent, now()),
            "latency_ms": {"median": median(latencies), "worst": max(latencies)} if latencies else None,
        }

    def _last_reject(self, status: Status, recent: Sequence[Verdict]) -> Verdict | None:
        """The journal is asked only when no recent card is one, and then once."""
        if reject := next((verdict for verdict in reversed(recent) if not verdict.passed), None):
            return reject
        if (known := (status.journal, status.counters.failed)) != self._earlier_reject[0]:
            with suppress(InputError), JournalReader(self._data) as journal:
                self._earlier_reject = known, next(iter(journal.rejects(limit=1)), None)
        return self._earlier_reject[1]

    def _look_at(self, newest: Verdict | None) -> None:
        """A picture is shown only with the verdict that came with it, which may be newer still."""
        if newest == self._card and self._answered:
            return
        self._card, self._picture, self._answered = newest, None, False
        with suppress(InputError):
            reply = self._feed.ask(Picture(view="number"), _PICTURE_TIMEOUT_S)
            self._answered = True
            if newest and reply["verdict"] and reply["verdict"]["seq"] >= newest.seq:
                self._card, self._picture = Verdict.model_validate(reply["verdict"]), reply["image"]


def cards_per_s(recent: Sequence[Verdict], moment: datetime) -> float:
    """The pace of the last few cards. It starts to fall as soon as the next one is overdue."""
    ages = [(moment - verdict.time).total_seconds() for verdict in recent[-_PACE_CARDS:]]
    ages = [age for age in ages if age < _PACE_WINDOW_S]
    if len(ages) < 2 or ages[0] <= max(ages[-1], 0):
        return 0
    return min((len(ages) - 1) / (ages[0] - ages[-1]), len(ages) / ages[0])
