"""What a replay makes of one card."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from inspector.protocol.verdict import Verdict
from inspector.qa.sources import SourceCard
from inspector.vision.reason import Reason

# These came from the line's state at the time, which no image can reproduce.
AS_RECORDED = frozenset({Reason.LATE, Reason.DUPLICATE, Reason.FAULT, Reason.STOPPED, Reason.BAD_FRAME})


class Outcome(NamedTuple):
    card: SourceCard
    verdict: Verdict
    before: Verdict | None  # the other model's verdict, or else the recorded one
    altered: bool = False  # the recorded image has changed since it was saved
    shown: int = 0  # which of the card's images decided
    boxes: NDArray[Any] | None = None

    def image(self) -> NDArray[Any] | None:
        """Decoded again, since few are wanted and holding them all would cost memory."""
        images = self.card.load().images
        return images[self.shown] if self.shown < len(images) else None
