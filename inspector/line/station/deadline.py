"""The time that a card has from its trigger, or its frame, to its published verdict."""

import time

_PUBLISH_S = 0.001  # of the deadline, kept for the way from the commit to the subscriber


class Deadline:
    """`began` is on the monotonic clock. It is None if the station has failed since."""

    def __init__(self, deadline_ms: float | None) -> None:
        self._allowed_s = deadline_ms / 1000 - _PUBLISH_S if deadline_ms else None

    @property
    def applies(self) -> bool:
        return self._allowed_s is not None

    def left_s(self, began: float | None) -> float:
        if self._allowed_s is None:
            return float("inf")
        return 0.0 if began is None else max(0.0, began + self._allowed_s - time.monotonic())

    def missed(self, began: float | None) -> bool:
        return self.left_s(began) == 0
