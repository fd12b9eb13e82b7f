"""Accounting for every frame of an industrial camera by its id, so that no frame takes another's place."""

from dataclasses import dataclass

from inspector.cameras.camera import Frame, Image

GIGE_IDS = 65535  # GigE Vision counts from 1 to this, then starts at 1 again
MAX_GAP = 1000  # a longer jump is a counter gone astray, not so many lost cards
FIRST_IDS = (0, 1)
MAX_OLD = 8  # more old frames in a row are new ones, from a camera whose clock was reset with its counter


@dataclass(frozen=True, slots=True)
class Buffer:
    """What a driver hands over."""

    id: int | None  # None if the part that holds it was lost
    timestamp: int  # on the camera's clock; 0 if unknown
    image: Image | None  # None if incomplete


class FrameIds:
    """Turns buffers into exactly one frame for each exposure, in order."""

    def __init__(self) -> None:
        self.lost_count = False
        """The ids jumped in a way that hides how many exposures there were."""
        self._last: int | None = None
        self._timestamp = 0
        self._old = 0

    def account(self, buffer: Buffer) -> list[Frame]:
        """A fault for each exposure that was skipped, then the buffer's own frame; nothing if it is old."""
        step = self._step(buffer.id)
        if step <= 0 and (buffer.image is None or 0 < buffer.timestamp <= self._timestamp):
            self._old += 1
            self.lost_count |= self._old > MAX_OLD
            return []  # a repeat or a latecomer: its exposure has had its frame or its fault
        previous, self._old = self._last, 0
        self._last = previous + 1 if buffer.id is None and previous is not None else buffer.id
        self._timestamp = buffer.timestamp or self._timestamp
        name = "" if self._last is None else str(self._last)
        if not 0 < step <= MAX_GAP:
            self.lost_count |= buffer.id not in FIRST_IDS
            return [Frame(name, fault=f"the camera's frame id went from {previous} to {buffer.id}")]
        lost = [Frame("", fault=f"a frame was lost between {previous} and {name}")] * (step - 1)
        return [*lost, Frame(name, buffer.image, "the frame is incomplete" if buffer.image is None else "")]

    def _step(self, id: int | None) -> int:
        if id is None or self._last is None:
            return 1
        step = id - self._last
        if id > 0 and 0 < step + GIGE_IDS <= MAX_GAP:
            return step + GIGE_IDS
        if id <= GIGE_IDS and -MAX_GAP < step - GIGE_IDS <= 0 and self._last > 0:
            return step - GIGE_IDS  # from before the wrap
        return step
