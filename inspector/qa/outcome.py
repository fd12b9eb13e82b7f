"""What a replay makes of one card."""

from typing import NamedTuple

from inspector.protocol.verdict import Verdict
from inspector.qa.pictures import mark, marked_picture
from inspector.qa.sources import SourceCard
from inspector.records.images import load_image
from inspector.vision.drawing import Overlay
from inspector.vision.model import Model
from inspector.vision.reason import Reason
from inspector.vision.result import Result

# These came from the line's state at the time, which no image can reproduce.
AS_RECORDED = frozenset({Reason.LATE, Reason.DUPLICATE, Reason.FAULT, Reason.STOPPED, Reason.BAD_FRAME})


class Outcome(NamedTuple):
    card: SourceCard
    verdict: Verdict
    before: Verdict | None  # the other model's verdict, or else the recorded one
    altered: bool = False  # the recorded image has changed since it was saved
    result: Result | None = None  # None if no image was judged
    shown: int = 0  # which of the card's images decided
    model: Model | None = None  # that gave the result
    unjudged: tuple[str, ...] = ()  # the fields, or the artwork, that the recording has covered

    def picture(self) -> bytes | None:
        """The frame is decoded again, since few are wanted and holding them all would cost memory."""
        from inspector.secrecy.covering import cover  # loads kernels, which a journal's report does without

        if self.result is None:
            return marked_picture(self.card.entry)
        views, entry = self.card.load(), self.card.entry
        if not views.images:
            return None
        if entry and (views.covers or views.sealed):
            image = load_image(entry.part / entry.line.images[self.shown].file)
        else:
            image = cover(views.images[self.shown], self.result, self.model).image
        # The fault of a whole card that escaped may be anywhere on it.
        crop = not self.verdict.passed or (
            len(self.result.reading.prints) == 1 and self.verdict.offset_mm is None
        )
        carried = entry and self.unjudged and self.verdict.reason != self.result.reason
        return mark(image, entry.overlay if entry and carried else Overlay.of(self.result), crop)
