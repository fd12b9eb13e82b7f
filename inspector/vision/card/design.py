"""What teaching learns about the card around its prints.

The artwork lies on a *grid* of points about 0.7 mm apart: fine enough for a word, and too coarse for dust.
Its brightness is a logarithm, in which a change of light is a sum. A *block* is 4×4 points of the grid.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.vision.kernels.arrays import Floats, Floats2, Floats3, Ints
from inspector.vision.print_model import CHARACTERS

# (3, 3): the homography from design millimetres to a frame's pixels.
CardPose = Annotated[NDArray[np.float64], "float64", 2]

CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2  # of a unit square, clockwise from the top left
BLOCK = 4
# A card is registered by each band in turn: one level of its pyramid less another. Level 1 is as fine as the
# grid. The last band is fine, so that the card's edge does not reach far into its artwork.
BANDS = (3, 5), (2, 4), (0, 2)
POSE_TERMS = 8
MAX_HALVINGS = 7  # of a frame to the grid: with more, a sum of its pixels would not fit in 16 bits


class Landmarks(NamedTuple):
    """The points at which one band of the artwork best tells the card's pose."""

    points: Floats2  # (points, 2) in design millimetres
    values: Floats  # (points,) of the band there
    weights: Floats  # (points,) less where the scans differ
    steering: Floats2  # (points, POSE_TERMS) how an error in each value changes the pose


class Appearance(NamedTuple):
    """The golden image, and how far good cards stray from it. Each is (rows, columns) of the grid."""

    brightness: Floats2
    weights: Floats2  # 1 where the scans agree, down to 0 where each has its own, and off the card
    darkest: Floats2  # the least difference from the brightness that is allowed
    lightest: Floats2  # and the most
    belt: Floats2  # 1 beside the card, 0.5 at its rim, where either may show, and 0 on it


class Mirror(NamedTuple):
    """A part, such as a chip, with a brightness of its own on each card and the same lines on all."""

    row: int  # of its first point in the grid
    column: int
    detail: Floats2  # the fine part of its brightness
    weights: Floats2  # less where the scans' detail differs, as at its edge
    least_likeness: float


class Colours(NamedTuple):
    shares: Floats3  # (block rows, block columns, 3) of blue, green and red
    tolerance: Floats2


class Outline(NamedTuple):
    """The card's edges, which lie evenly around the design's origin."""

    width_mm: float
    height_mm: float
    faintest: Floats  # for each side, the step in brightness that is an edge and not the belt's grain
    ways: Floats2  # (sides, stretches) 1 where the edge gets lighter outwards, and -1 where darker
    wider_mm: float = 0.0  # than that, a good card may measure with its shadow
    taller_mm: float = 0.0


class Artwork(NamedTuple):
    halvings: int  # of a frame, until its pixels are about as far apart as the grid's points
    grid: CardPose  # from a point's column and row to design millimetres
    usual_pose: CardPose
    landmarks: tuple[Landmarks, ...]  # for each of BANDS
    appearance: Appearance
    face: Floats2  # (rows, columns) 1 on the card, where the scans show it
    aloof: Floats2  # (rows, columns) 1 where a print that is off its place does not reach
    usual_likeness: float  # of a good card to the landmarks, at the least
    least_likeness: float  # of any card of this design
    most_excess: float  # of brightness beyond its tolerance, over the square millimetres of one spot
    most_unseen: float  # share of the face that may lie outside the frame
    mirrors: tuple[Mirror, ...] = ()
    colours: Colours | None = None  # if the scans had any
    glares: bool = False  # whether they had highlights
    outline: Outline | None = None  # if they showed it


class Place(NamedTuple):
    """How far a print may stand from where it belongs."""

    tolerance_mm: float
    tolerance_deg: float
    pivot: int = 0  # the character that keeps its place along the row, whatever the others' widths
    # In a short print, (characters, 37): how much each of `CHARACTERS`, or an unknown one, seems to turn it.
    turns_deg: Floats2 = np.empty((0, len(CHARACTERS) + 1), np.float32)


class Part(NamedTuple):
    """A field's value in a code's text."""

    field: str
    places: Ints  # of its characters


class Code(NamedTuple):
    """A bar or 2D code. One that holds no field is the same on every card."""

    format: str  # as zxing-cpp names it
    template: str  # its text, with a space for each character of a field
    parts: tuple[Part, ...]
    check_digit: bool  # whether a GS1 check digit follows the template
    corners: Floats2  # (4, 2) clockwise from its top left, as it reads
    pixel_mm: float
    light: bool = False  # on dark
    smoothing: int = 1  # pixels averaged before decoding, against noise in wide modules
    usual_depth: float = 1.0  # the standard deviation of its grey levels
    usual_contrast: float = 1.0  # the same, as a share of their mean
    usual_lines: float = 1.0  # the share of a bar code's height along which it decodes
    place: Place | None = None
