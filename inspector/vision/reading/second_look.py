"""The closer look at a print that is not plainly good. Teaching takes it at every scan."""

import numpy as np

from inspector.jit import loop, step
from inspector.vision.finding.detection import Detection
from inspector.vision.finding.pattern import Pattern
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.lanes import load, store
from inspector.vision.kernels.maths import floats
from inspector.vision.print_model import CELL_WIDTH, Backdrop, Glyphs, Layout
from inspector.vision.reading.crowding import neighbours_ink, without_crowding
from inspector.vision.reading.levels import fit_levels
from inspector.vision.reading.reseating import reseat
from inspector.vision.reading.surface import on_plain_stock

_ROOM = CELL_WIDTH // 2  # columns on each side of a cell
_WIDTH = CELL_WIDTH + 2 * _ROOM
_MOST_SEATINGS = 2
_FAR = 1.5  # cell pixels. A character that has moved so far may belong further still.


@step
def _set_apart(layout: Layout) -> Layout:
    """A layout that gives each character its surroundings too."""
    count = len(layout.centres)
    firsts, owners, offsets = (
        np.empty(count, np.int64),
        np.empty(count * _WIDTH, np.int64),
        floats(count * _WIDTH),
    )
    for c in range(len(owners)):
        i, x = divmod(c, _WIDTH)
        firsts[i], owners[c], offsets[c] = i * _WIDTH + _ROOM, i, layout.widths[i] * (x - (_WIDTH - 1) / 2)
    return Layout(
        layout.centres,
        layout.widths,
        layout.row_starts,
        firsts,
        owners,
        offsets,
        layout.jitter,
        layout.advances,
        0.0,  # a character may move into its surroundings, so they are as narrow as it is
    )


@loop
def _moved_far(before: Floats2, after: Floats2) -> bool:
    most = 0.0
    for i in range(len(before)):
        most = max(most, abs(after[i, 0] - before[i, 0]), abs(after[i, 1] - before[i, 1]))
    return most >= _FAR


@compiled
def second_look(
    frame: Frame, found: Detection, pattern: Pattern, glyphs: Glyphs, backdrop: Backdrop
) -> Detection:
    """Each character where it fits best, clear of its neighbours. The artwork is still in the strip."""
    layout, apart = pattern.layout, _set_apart(pattern.layout)
    seated = on_plain_stock(found, layout, glyphs, backdrop)
    plain = seated.strip
    gains = fit_levels(plain, found.shapes, layout, glyphs).gains
    for _ in range(_MOST_SEATINGS):
        others = neighbours_ink(seated, apart, glyphs.shapes)
        for at, i in enumerate(apart.owners):
            c = at - apart.first_columns[i] + layout.first_columns[i]
            artwork = load(found.strip, c) - load(plain, c) + gains[c] * load(glyphs.artwork, c)
            store(others, at, artwork + gains[c] * load(others, at))
        before, seated = seated.own, reseat(frame, seated, pattern, apart, others)
        if not _moved_far(before, seated.own):
            break
    strip = without_crowding(seated, layout, glyphs.shapes, gains)
    return Detection(seated.poses, seated.own, strip, seated.shapes, seated.fits, seated.fit)
