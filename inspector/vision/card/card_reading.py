"""What a frame alone says about a card, before it is compared with a record."""

from typing import NamedTuple

import numpy as np

from inspector.vision.card.design import CardPose
from inspector.vision.kernels.arrays import Floats2, Floats3
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason

TEXT = "text"
NO_OUTLINES = np.empty((0, 4, 2), np.float32)


class PrintReading(NamedTuple):
    field: str
    reading: Reading
    kind: str = TEXT  # or a code's format
    outline: Floats2 | None = None  # in the frame: of a code, or of where a print that is missing belongs
    offset_mm: tuple[float, float] | None = None  # to the right and down from its place in the design
    angle_deg: float | None = None  # clockwise


class CardFault(NamedTuple):
    """A fault that belongs to no print."""

    reason: Reason
    message: str
    outlines: Floats3 = NO_OUTLINES
    overall: bool = True  # it explains the prints' faults too; a local one may be explained by theirs


class CardReading(NamedTuple):
    prints: tuple[PrintReading, ...]
    fault: CardFault | None = None
    whole: bool = True  # enough of the design is in the frame
    pose: CardPose | None = None  # if the card was located
