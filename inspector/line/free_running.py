"""Free-running: one card, and one result, out of the many frames in which it crosses the view."""

from inspector.cameras.camera import Frame
from inspector.line.frames import Card


class Tracker:
    lost_count = False

    def add(self, frame: Frame) -> list[Card]:
        raise NotImplementedError

    def finish(self, fault: str = "") -> list[Card]:
        return []
