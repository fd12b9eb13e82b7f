"""Printing a number: its ink as a mask finer than the camera's pixels, then that mask on a card."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.simulator.conditions import CONDITIONS
from inspector.simulator.face import face
from inspector.simulator.setup import ROW_PITCH, Setup
from inspector.simulator.typefaces import CELL_HEIGHT, Pixels, glyph

MASK_CHAR_PX = 40  # a digit is at least this tall in the mask, so that a share of its ink is exact
REGISTRATION = 0.3  # how far the number strays on the card, in digit heights
NUMBER_MIDDLE = 0.74  # of the card's height

Cell = tuple[slice, slice]


class Print:
    """One card's number. `ink` is its coverage, 0 to 255, and `ink[cells[i]]` is character i's."""

    def __init__(self, setup: Setup, number: str, rng: np.random.Generator) -> None:
        conditions = CONDITIONS[setup.conditions]
        self.setup = setup
        self.text = number
        self._weight = int(rng.integers(-conditions.weight, conditions.weight + 1))
        self._density = rng.uniform(*conditions.density)
        self._fineness = math.ceil(MASK_CHAR_PX / setup.char_px)
        self.char_px = setup.char_px * self._fineness  # in the mask

        # The margin has room for an extra character, a ghost and the number's straying.
        margin = np.array([setup.pitch_px + setup.char_px, setup.char_px])
        self._size = np.ceil(setup.number_size + 2 * margin).astype(int)
        self._start = (margin + rng.uniform(-REGISTRATION, REGISTRATION, 2) * setup.char_px) * self._fineness
        self._corner = np.round(
            np.array(setup.card_size) * (0.5, NUMBER_MIDDLE) - self._size / 2 + face(setup).margin_px
        ).astype(int)
        self.ink: Pixels = np.zeros(self._size[::-1] * self._fineness, np.uint8)
        self.cells = [self.cell(row, column) for row, column in setup.places]
        for cell, character in zip(self.cells, number, strict=True):
            self.put(cell, character)

    def cell(self, row: int, column: float) -> Cell:
        """The part of the mask for a character this many pitches along a row."""
        pitch = self.setup.pitch_px * self._fineness
        left = round(self._start.item(0) + column * pitch)
        top = round(self._start.item(1) + (row * ROW_PITCH - (CELL_HEIGHT - 1) / 2) * self.char_px)
        return slice(top, top + round(CELL_HEIGHT * self.char_px)), slice(left, left + int(pitch))

    def put(self, cell: Cell, character: str) -> None:
        self.ink[cell] = glyph(self.setup.typeface, character, self.ink[cell].shape, self._weight)

    def boxes(self) -> NDArray[np.float64]:
        """(characters, 4, 2): x, y of each cell's corners on the card, clockwise from top left."""
        edges = np.array([(x.start, x.stop, y.start, y.stop) for y, x in self.cells])
        corners = edges[:, [[0, 2], [1, 2], [1, 3], [0, 3]]]
        return np.asarray(corners / self._fineness - 0.5 + self._corner)

    def on_card(self) -> Pixels:
        """A new picture of the card with this print on it."""
        blank = face(self.setup)
        (left, top), (width, height) = self._corner, self._size
        picture = blank.picture.copy()
        ground = picture[top : top + height, left : left + width]
        coverage = cv2.resize(self.ink, (width, height), interpolation=cv2.INTER_AREA)
        cover = coverage * np.float32(self._density / 255)
        ground[:] = cv2.blendLinear(np.full_like(ground, blank.ink), ground, cover, 1 - cover)
        return picture
