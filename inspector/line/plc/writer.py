"""Which of a gateway's clients may write. Two would make edges in each other's bits."""

import math
from collections.abc import Callable
from dataclasses import dataclass

IDLE_S = 2.0  # a PLC that loses power closes nothing, so a writer that is silent this long gives way


@dataclass(eq=False)
class Session:
    """A client's connection."""

    host: str
    open: bool = True
    has_written: bool = False
    heard: float = -math.inf  # its last request of any kind


class Writer:
    def __init__(self, on_change: Callable[[], None]) -> None:
        """`on_change` forgets what the writer before has written."""
        self._on_change = on_change
        self._session: Session | None = None

    @property
    def host(self) -> str:
        return self._session.host if self._session else ""

    def is_at(self, session: Session) -> bool:
        return session is self._session

    def admits(self, session: Session, now: float) -> bool:
        """Whether this write may be made, which makes its session the writer."""
        last = self._session
        if last and last is not session:
            # Some clients connect anew for each request.
            continues = not last.open and last.host == session.host
            if not continues and now - last.heard < IDLE_S:
                return False
            if not continues or session.has_written:
                self._on_change()
        self._session, session.has_written = session, True
        return True
