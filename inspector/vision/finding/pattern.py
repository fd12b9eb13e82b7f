"""What finding needs of a print's model."""

from typing import NamedTuple, Protocol

import cv2
import numpy as np

from inspector.vision.kernels.aligned import aligned_copy
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.kernels.packing import packing
from inspector.vision.print_model import (
    CELL_HEIGHT,
    CELL_TOP,
    CELL_WIDTH,
    CHARACTERS,
    STRIP_HEIGHT,
    Glyphs,
    Layout,
    Search,
)

WIDEST = 2 * CELL_WIDTH  # columns of a shape
MATCHED_ROWS = CELL_HEIGHT + 2


class Templates(NamedTuple):
    """The members of `Glyphs` that matching uses, and the classes' widths."""

    matchers: Floats2
    probes: Floats3
    unusual: Floats2
    stencils: Floats3  # (classes, WIDEST, MATCHED_ROWS) the matchers blurred, each at its own width
    columns: Ints  # (classes,) those widths
    widths: Floats  # (classes,) in pitches, for proportional print; empty for a fixed pitch


class Pattern(NamedTuple):
    search: Search
    layout: Layout
    templates: Templates


class Taught(Protocol):
    """A print's model, or as much of one as teaching has so far."""

    @property
    def alphabet(self) -> str: ...
    @property
    def search(self) -> Search: ...
    @property
    def layout(self) -> Layout: ...
    @property
    def glyphs(self) -> Glyphs: ...


def pattern_of(taught: Taught) -> Pattern:
    glyphs, advances = taught.glyphs, taught.layout.advances
    widths = (
        advances[list(map(CHARACTERS.index, taught.alphabet))] if len(advances) else np.empty(0, np.float32)
    )
    columns = np.rint(CELL_WIDTH * widths if len(widths) else [CELL_WIDTH] * len(glyphs.matchers)).astype(
        np.int64
    )
    stencils = np.array(list(map(_stencil, glyphs.matchers, columns)))
    matchers, probes = aligned_copy(glyphs.matchers), aligned_copy(glyphs.probes)
    return Pattern(
        taught.search, taught.layout, Templates(matchers, probes, glyphs.unusual, stencils, columns, widths)
    )


def _stencil(matcher: Floats, columns: int) -> Floats2:
    """With zero mean and unit length."""
    shape = matcher.reshape(CELL_WIDTH, STRIP_HEIGHT)[:, CELL_TOP - 1 :][:, :MATCHED_ROWS]
    blurred = cv2.GaussianBlur(
        cv2.resize(shape, (MATCHED_ROWS, columns)), (3, 3), 0, borderType=cv2.BORDER_REPLICATE
    )
    stencil = np.zeros((WIDEST, MATCHED_ROWS), np.float32)
    stencil[:columns] = cv2.normalize(blurred - blurred.mean(), blurred)
    return stencil


pack, unpack = packing(Pattern)
