"""The closer look at a print that is not plainly good. Teaching takes it at every scan."""

import numpy as np

from inspector.vision.finding.detection import Detection
from inspector.vision.finding.pattern import Pattern
from inspector.vision.kernels.arrays import Ints
from inspector.vision.kernels.frames import Frame
from inspector.vision.print_model import CELL_WIDTH, Backdrop, Glyphs, Layout
from inspector.vision.reading.crowding import neighbours_ink, without_crowding
from inspector.vision.reading.levels import fit_levels
from inspector.vision.reading.reseating import reseat
from inspector.vision.reading.surface import on_plain_stock

_ROOM = CELL_WIDTH // 2  # columns on each side of a cell
_MOST_SEATINGS = 2
_FAR = 1.5  # cell pixels. A character that has moved so far may belong further still.


def second_look(
    frame: Frame, found: Detection, pattern: Pattern, glyphs: Glyphs, backdrop: Backdrop
) -> Detection:
    """Each character where it fits best, clear of its neighbours. The artwork is still in the strip."""
    layout = pattern.layout
    plain = on_plain_stock(found, layout, glyphs, backdrop).strip
    gains = fit_levels(plain, found.shapes, layout, glyphs).gains
    artwork = found.strip - plain + gains[:, None] * glyphs.artwork
    apart, columns = _set_apart(layout)
    for _ in range(_MOST_SEATINGS):
        others = artwork[columns] + gains[columns, None] * neighbours_ink(found, apart, glyphs.shapes)
        before, found = found.own, reseat(frame, found, pattern, apart, others)
        if abs(found.own - before).max() < _FAR:
            break
    return found._replace(strip=without_crowding(found, layout, glyphs.shapes, gains))


def _set_apart(layout: Layout) -> tuple[Layout, Ints]:
    """A layout that gives each character its surroundings too, and the usual strip's columns for those."""
    own, count = np.arange(-_ROOM, CELL_WIDTH + _ROOM), len(layout.centres)
    apart = layout._replace(
        first_columns=_ROOM + len(own) * np.arange(count),
        owners=np.arange(count).repeat(len(own)),
        offsets=np.outer(layout.widths, own - (CELL_WIDTH - 1) / 2).ravel().astype(np.float32),
    )
    return apart, np.add.outer(layout.first_columns, own).ravel()
