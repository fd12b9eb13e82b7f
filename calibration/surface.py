"""The scans' prints as the line has them at its second look: without dust or artwork, and reseated."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.backdrop import Overlaid, overlay
from calibration.fitting import Design
from inspector.vision.finding.detection import Detection, align
from inspector.vision.finding.pattern import pattern_of
from inspector.vision.kernels.arrays import GreyImage, Ints
from inspector.vision.print_model import NO_BACKDROP, Backdrop
from inspector.vision.reading.second_look import second_look
from inspector.vision.reading.surface import without_backdrop, without_dust


class Surface(NamedTuple):
    """What is to be taken out of the strips."""

    overlaid: Overlaid | None = None
    dusty: bool = False

    def backdrop(self, shown_by: NDArray[np.bool_] | None = None) -> Backdrop:
        """The artwork as some of the scans show it, or all."""
        if not self.overlaid:
            return NO_BACKDROP
        return self.overlaid.backdrop(slice(None) if shown_by is None else _sample(shown_by))

    def plain_strips(self, found: Sequence[Detection], design: Design, backdrop: Backdrop) -> NDArray[Any]:
        if not self.overlaid:
            return np.array([one.strip for one in found])
        return np.array(
            [without_backdrop(one, design.layout, self.overlaid.glyphs, backdrop) for one in found]
        )


def lay_over(found: Sequence[Detection], classes: NDArray[Any], design: Design) -> Overlaid:
    labelled = [one._replace(shapes=row) for one, row in zip(found, classes, strict=True)]
    return overlay(_sample(labelled), design)


def _sample(scans: Any) -> Any:
    """Enough of them to show the artwork. The step keeps clear of the folds'."""
    return scans[:: len(scans) // 32 | 1]


class Seater:
    """Aligns and reseats scans with a design's shapes."""

    def __init__(self, design: Design, surface: Surface) -> None:
        self._design, self._dusty = design, surface.dusty
        self._pattern, self._backdrop = pattern_of(design), surface.backdrop()

    def seat(self, frame: GreyImage, found: Detection, labels: Ints) -> Detection:
        """Where two shapes fit about as well, it takes the label's."""
        glyphs, pattern = self._design.glyphs, self._pattern
        if self._dusty:
            frame, found = without_dust(frame, found, pattern)
        else:
            found = align(frame, found.poses.copy(), pattern)
        others = (labels[:, None] != np.arange(len(glyphs.matchers))).astype(np.float32)
        pattern = pattern._replace(templates=pattern.templates._replace(unusual=others))
        return second_look(frame, found, pattern, glyphs, self._backdrop)
