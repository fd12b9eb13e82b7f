"""Taking the card's surface out of a strip: dust that outshines the ink, and artwork that shifts."""

import numpy as np

from inspector.jit import step
from inspector.vision.finding.detection import Detection, align
from inspector.vision.finding.pattern import Pattern
from inspector.vision.kernels.arrays import Floats2, GreyImage
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame, grey_of
from inspector.vision.kernels.lanes import load, store
from inspector.vision.kernels.maths import clip
from inspector.vision.print_model import CELL_TOP, CELL_WIDTH, Backdrop, Glyphs, Layout
from inspector.vision.reading.backdrop import place_backdrop
from inspector.vision.reading.background import as_seen, unclipped_weight
from inspector.vision.reading.levels import draw, fit_even_levels

_INK_CEILING = 1.15  # times the depth of the middling character's darkest cell pixel, which blur has paled
_BELOW_BACKGROUND = 0.25  # of that depth, for dust of the other shade, which would make a hole in a stroke
_MARGIN = 3 * CELL_WIDTH  # cell pixels around the characters, which hold all of the strip
_LEAST_ROOM, _MOST_ROOM = 0.4, 2.5  # of the usual depth, between artwork and ink
_AS_INK = 0.8  # artwork this strong is other text. What is left of it is damped, or it would count as ink.


def without_dust(frame: Frame, found: Detection, pattern: Pattern) -> tuple[GreyImage, Detection]:
    """The print alone, with no pixel beyond its ink or card, and cut again. A speck then counts by area."""
    search, layout, _ = pattern
    cells = found.strip[layout.first_columns[:, None] + np.arange(CELL_WIDTH), CELL_TOP:-CELL_TOP]
    ordered = np.sort(cells.reshape(len(cells), -1))
    backgrounds, inks = ordered[:, [ordered.shape[1] // 4, -1]].T
    background, depth = np.median(backgrounds), np.median(inks) - np.median(backgrounds)
    levels = backgrounds.min() - _BELOW_BACKGROUND * depth, background + _INK_CEILING * depth
    least, most = np.sort(np.clip(search.polarity * np.array(levels), 0, 255)).astype(np.uint8)
    centres, margin = found.poses[:, :2], _MARGIN * abs(found.poses[:, 2:]).max()
    corners = np.clip([centres.min(axis=0) - margin, centres.max(axis=0) + margin], 0, None).astype(int)
    part, clipped = (
        np.s_[corners[0, 1] : corners[1, 1], corners[0, 0] : corners[1, 0]],
        np.zeros(frame.shape, np.uint8),
    )
    grey_of(frame[part]).clip(least, most, out=clipped[part])
    return clipped, align(clipped, found.poses.copy(), pattern)


@step
def on_plain_stock(found: Detection, layout: Layout, glyphs: Glyphs, backdrop: Backdrop) -> Detection:
    strip = without_backdrop(found, layout, glyphs, backdrop) if len(backdrop.picture) else found.strip
    return Detection(found.poses, found.own, strip, found.shapes, found.fits, found.fit)


@compiled
def without_backdrop(found: Detection, layout: Layout, glyphs: Glyphs, backdrop: Backdrop) -> Floats2:
    """The strip as it would be on plain stock. Ink on dark artwork has less depth, and gets it back."""
    strip, drawn, opacity = found.strip, draw(glyphs.shapes, found.shapes, layout), backdrop.opacity
    artwork, _ = place_backdrop(strip, drawn, found.own, layout, backdrop)
    for c in range(len(strip)):
        store(drawn, c, load(drawn, c) + load(artwork, c) * (1 - opacity * load(drawn, c)))
    gains, plain = fit_even_levels(strip, drawn, layout, glyphs)
    for c in range(len(strip)):
        seen, level, behind = load(strip, c), load(plain, c), load(artwork, c)
        room = clip(1 - opacity * behind, _LEAST_ROOM, _MOST_ROOM) + 3 * max(behind - _AS_INK, 0)
        ink = (seen - level - gains[c] * behind) / room
        # What the camera clipped stays so, or glare could hide a defect unnoticed.
        store(plain, c, as_seen(seen + (level + ink - seen) * unclipped_weight(seen)))
    return plain
