"""What teaching learns about one print, as the arrays that the kernels read.

A *strip* is the number straightened, its rows laid end to end: an array of shape (columns, 16). Each
character owns 8 columns, and the middle 10 values of those columns are its 8×10 *cell*. Lengths in a strip
are in cell pixels. Points in a frame are (x, y), with pixel centres at whole numbers.
"""

from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase, digits
from typing import NamedTuple

import numpy as np

from inspector.vision.grading.measures import Limits
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.lengths import MAX_LENGTH

CELL_WIDTH = 8
CELL_HEIGHT = 10
CELL_PIXELS = CELL_WIDTH * CELL_HEIGHT
STRIP_HEIGHT = 16
CELL_TOP = (STRIP_HEIGHT - CELL_HEIGHT) // 2
PATCH = CELL_WIDTH * STRIP_HEIGHT  # a character's columns of the strip, flat
SPILL = 2  # columns on each side of its own into which a blurred character reaches
GLYPH_WIDTH = CELL_WIDTH + 2 * SPILL
GLYPH = GLYPH_WIDTH * STRIP_HEIGHT
# A shape's modes: itself, blur along, down and diagonally, its haze, its stroke weight, and its dark core.
MODES, DIAGONAL_BLUR, HAZE, STROKE_WEIGHT, CORE = 7, 3, 4, 5, 6
SURROUND = 2 * CELL_WIDTH  # columns of the search profile beyond each end of its row
INK_HEIGHT = 9.0  # of a character in its cell, in cell pixels
BACKDROP_HEIGHT = 2 * STRIP_HEIGHT

MAX_ROWS, MAX_OTHER_LINES = 4, 8
CHARACTERS = digits + ascii_uppercase

# The columns of a pose: a cell's centre in the frame, and the frame steps of one cell pixel along and down.
X, Y, ALONG_X, ALONG_Y, DOWN_X, DOWN_Y = range(6)


_NONE = np.empty((1, 0), np.float32)
_NO_PROBES = np.empty((0, 0, PATCH), np.float32)


class Search(NamedTuple):
    """How the number looks from afar."""

    axes: Floats  # (4,) the usual along and down steps of a pose
    polarity: float  # 1 for light ink, -1 for dark
    stroke_contrast: float  # grey levels between a stroke and its background
    max_tilt: float  # radians either way
    max_zoom: float  # share either way
    row_offsets: Floats  # each row's place below the anchor row, which is the longest
    text_start: float  # where the anchor row's line of text starts, from the row's middle
    text_end: float
    profile: Floats  # ink in each column of the anchor row and its surroundings, centred on the row
    second_number: Floats  # (2,) the way in the frame to a line like it that every card has; else zeros
    usual_likeness: float  # correlation of the scans with the profile
    usual_fit: float  # correlation of the middling character with its shape
    other_lines: Floats2 = np.empty((0, 2), np.float32)  # the ways to further such lines that a card may have


class Layout(NamedTuple):
    """Where the characters stand, and how the strip is cut from them."""

    centres: Floats2  # (characters, 2) along and down from the anchor row's middle
    widths: Floats  # (characters,) in pitches: 1, but for a letter's wider slot and in proportional print
    row_starts: Ints  # (rows + 1,) the first character of each row
    first_columns: Ints  # (characters,) in the strip
    owners: Ints  # (columns,) the nearest character
    offsets: Floats  # (columns,) along from the owner's centre
    jitter: float  # how far one character may stand from where its row puts it
    advances: Floats = np.empty(0, np.float32)  # in proportional print, the width of each of `CHARACTERS`
    aspect: float = 0.0  # in proportional print, the step along over the step down, beside the cells


class Backdrop(NamedTuple):
    """Artwork that shifts against the print from card to card. A print that needs none has an empty one."""

    picture: Floats2 = np.empty((0, BACKDROP_HEIGHT), np.float32)  # in ink: around each row, end to end
    opacity: float = 0.0  # the share of it that full ink hides


NO_BACKDROP = Backdrop()


class Glyphs(NamedTuple):
    """How good print looks. Ink is 1 and background 0."""

    shapes: Floats3  # (classes, MODES, GLYPH): the mean shape, then how focus and stroke weight change it
    products: Floats3  # (classes, MODES + 1, MODES + 1) of those and a constant, over a patch
    matchers: Floats2  # (classes, PATCH) unit, zero-mean shapes
    probes: Floats3  # (classes, 5, PATCH) measure a patch's gain, shift along and down, stretch and slant
    unusual: Floats2  # (characters, classes) 1 for a letter where the scans had only digits, or the reverse
    artwork: Floats2  # (columns, 16) what is always there besides the number
    trust: Floats2  # (columns, 16) 1, or less where the surroundings vary from card to card
    # (classes, any, PATCH): each measures how far a patch has gone towards a like character that was not
    # taught, and reaches 1 where it fails.
    rivals: Floats3 = _NO_PROBES
    smear_weights: Floats = np.array([12.5, 0.5, 1.35, 1.1, 2.3, 0, 0, 0, 0, 0], np.float32)  # of `Signs`
    # For each class, the squared error that its shape has from the noise of the few cells that taught it.
    errors: Floats = np.zeros(len(CHARACTERS), np.float32)
    strengths: Floats = np.ones(MAX_LENGTH, np.float32)  # of the ink at each position, which artwork changes
    blots: Floats3 = _NO_PROBES  # as the rivals, towards a blot and a void at each place in the character
    voids: Floats3 = _NO_PROBES
    # (classes, 1, GLYPH): the shapes, each part weighted by how free of noise it is. Format 2 has none.
    keys: Floats3 = np.empty((0, 1, GLYPH), np.float32)


class PixelClassifier(NamedTuple):
    thresholds: Floats  # (80,) binarise a cell, row by row
    pixels: Ints  # the selected ones, in the order chosen
    weights: Floats2  # (classes, selected) evidence for each class from an inked pixel
    bias: Floats  # (classes,)


class ProjectionClassifier(NamedTuple):
    vectors: Floats2  # (dimensions, 80)
    centres: Floats2  # (classes, dimensions)


class EitherClassifier(NamedTuple):
    """Either classifier as one type, so that one kernel serves both. The other one is empty."""

    pixels: PixelClassifier = PixelClassifier(_NONE[0], np.empty(0, np.int64), _NONE, _NONE[0])
    projection: ProjectionClassifier = ProjectionClassifier(_NONE, _NONE)


@dataclass(frozen=True)
class PrintModel:
    alphabet: str
    frame_shape: tuple[int, int]
    search: Search
    layout: Layout
    glyphs: Glyphs
    classifier: PixelClassifier | ProjectionClassifier
    limits: Limits
    backdrop: Backdrop = NO_BACKDROP
    dusty: bool = False  # the scans have dust that outshines the ink
    reseats: bool = False  # its limits are set for characters that have been reseated; not so in format 2
    hash: str = ""  # of the model file's content; empty until it is stored

    @property
    def length(self) -> int:
        return len(self.layout.centres)

    @cached_property
    def classifiers(self) -> EitherClassifier:
        if isinstance(self.classifier, PixelClassifier):
            return EitherClassifier(pixels=self.classifier)
        return EitherClassifier(projection=self.classifier)

    @property
    def method(self) -> str:
        return "pixels" if isinstance(self.classifier, PixelClassifier) else "qr"
