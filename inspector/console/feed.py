"""The console's tie to the station: what it has heard lately, and a way to ask."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.protocol.client import Client, NoAnswer, Subscriber
from inspector.protocol.requests import Request
from inspector.protocol.status import Status
from inspector.protocol.verdict import Verdict

KEPT = 500  # verdicts, for the recent yield, rate and latency
_PATIENCE_S = 300.0  # a workbook of two million numbers takes minutes to load


class Feed:
    """Follows the station in a thread. `observe` is given each new verdict, once."""

    def __init__(self, config: LineConfig, observe: Callable[[Verdict], None]) -> None:
        self._control = config.local("control")
        self._subscriber = Subscriber(config.local("publish"), self._control)
        self._observe = observe
        self._recent: deque[Verdict] = deque(maxlen=KEPT)
        self._done = threading.Event()

    @property
    def status(self) -> Status | None:
        """None while the station is silent."""
        return self._subscriber.status

    def recent(self) -> list[Verdict]:
        """Oldest first."""
        return list(self._recent.copy())

    def ask(self, request: Request, timeout_s: float = _PATIENCE_S) -> dict[str, Any]:
        if self.status is None:
            raise InputError("The station does not answer, so nothing was changed.")
        try:
            with Client(self._control, timeout_s=min(timeout_s, 5)) as client:
                return client.ask(request, timeout_s)
        except NoAnswer:
            raise InputError(
                "The station did not answer. The log shows whether it made the change."
            ) from None

    @contextmanager
    def following(self) -> Iterator[None]:
        thread = threading.Thread(target=self._follow, name="feed", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._done.set()
            thread.join()
            self._subscriber.close()

    def _follow(self) -> None:
        journal, known = None, 0
        while not self._done.is_set():
            for verdict in self._subscriber.poll(0.2):
                self._recent.append(verdict)
                if verdict.seq > known:
                    self._observe(verdict)
            if (status := self.status) and status.journal != journal:
                # Step back, so that a console that has just started still shows the last cards.
                journal, known = status.journal, status.seq
                self._recent.clear()
                self._subscriber.seq = max(0, known - KEPT)
