"""Triggers and changes, in the order in which they came, so that a change falls between two cards."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from inspector.errors import InputError
from inspector.jobs.progress import Triggered
from inspector.line.station.sockets import Requester

MAX_WAITING = 10_000


@dataclass
class PendingTrigger:
    """A trigger that has no verdict yet."""

    trigger: Triggered
    began: float | None  # on the monotonic clock; None if the station has failed since
    values: dict[str, str] = field(default_factory=dict, repr=False)  # that it gave besides the key
    request: int | None = None  # its number with the camera, once a frame has been asked for
    requesters: list[Requester] = field(default_factory=list)


@dataclass(frozen=True)
class PendingChange:
    """A change that waits for the cards triggered before it."""

    make: Callable[[], None]
    requesters: list[Requester] = field(default_factory=list)


class WorkQueue(deque[PendingTrigger | PendingChange]):
    @property
    def head(self) -> PendingTrigger | PendingChange | None:
        return self[0] if self else None

    def check_room(self) -> None:
        if len(self) >= MAX_WAITING:
            raise InputError(f"the station already has {MAX_WAITING:,} requests waiting")

    def add_change(self, make: Callable[[], None], requester: Requester) -> None:
        self.check_room()
        self.append(PendingChange(make, [requester]))

    def make_change(self) -> bool:
        """Make the change at the head, if one is there. If it raises, it stays to be refused."""
        if not isinstance(self.head, PendingChange):
            return False
        self.head.make()
        self.popleft()
        return True

    def refuse_all(self, why: str) -> None:
        for item in self:
            for requester in item.requesters:
                requester.refuse(why)
        self.clear()
