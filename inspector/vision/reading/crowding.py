"""Unevenly spaced characters reach into each other's cells, where the drawing does not expect them."""

import math

from inspector.jit import loop
from inspector.vision.finding.detection import Detection
from inspector.vision.kernels.aligned import zero_columns
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import Lanes, load, reals, store
from inspector.vision.print_model import (
    ALONG_X,
    ALONG_Y,
    GLYPH_WIDTH,
    SPILL,
    STRIP_HEIGHT,
    Layout,
    X,
    Y,
)
from inspector.vision.reading.background import as_seen


@loop
def _column(shape: Floats, x: int) -> Lanes:
    return load(shape, x * STRIP_HEIGHT) if 0 <= x < GLYPH_WIDTH else reals(0)


@loop
def _place_in(other: Floats, own: Floats, offset: float) -> float:
    """Of the point that lies `offset` along from one character, as steps along from another."""
    x, y = own[X] + offset * own[ALONG_X] - other[X], own[Y] + offset * own[ALONG_Y] - other[Y]
    return float((x * other[ALONG_X] + y * other[ALONG_Y]) / (other[ALONG_X] ** 2 + other[ALONG_Y] ** 2))


@loop
def _neighbour(layout: Layout, c: int) -> int:
    """The character of the row that is next nearest to a column, or -1."""
    i = layout.owners[c]
    j = i + (1 if layout.offsets[c] > 0 else -1)
    return int(j) if 0 <= j < len(layout.centres) and layout.centres[j, 1] == layout.centres[i, 1] else -1


@compiled
def neighbours_ink(found: Detection, layout: Layout, shapes: Floats3) -> Floats2:
    """What each column's neighbour adds to it from where that really stands."""
    ink, poses = zero_columns(len(layout.owners)), found.poses
    for c, i in enumerate(layout.owners):
        j = _neighbour(layout, c)
        if j >= 0:
            x = _place_in(poses[j], poses[i], layout.offsets[c]) / layout.widths[j] + (GLYPH_WIDTH - 1) / 2
            x = min(float(GLYPH_WIDTH), max(-1.0, x))
            shape, left = shapes[found.shapes[j], 0], math.floor(x)
            before, after = _column(shape, left), _column(shape, left + 1)
            store(ink, c, before + (after - before) * (x - left))
    return ink


@compiled
def without_crowding(found: Detection, layout: Layout, shapes: Floats3, gains: Floats) -> Floats2:
    """The strip as it would be if each character's neighbours stood where the layout puts them."""
    strip, there = found.strip.copy(), neighbours_ink(found, layout, shapes)
    for c in range(len(strip)):
        j = _neighbour(layout, c)
        if j >= 0:
            drawn = _column(shapes[found.shapes[j], 0], c - layout.first_columns[j] + SPILL)
            store(strip, c, as_seen(load(strip, c) + gains[c] * (drawn - load(there, c))))
    return strip
