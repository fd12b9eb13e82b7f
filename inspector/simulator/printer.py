"""Printing a field: its ink as a mask finer than the camera's pixels, then that mask on a card."""

import math

import cv2
import numpy as np
import zxingcpp
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.conditions import CONDITIONS
from inspector.simulator.design import (
    GROUP_GAP,
    ROW_PITCH,
    UNEVEN_JITTER,
    Code,
    Design,
    Finish,
    Symbology,
    Text,
)
from inspector.simulator.finishes import mark
from inspector.simulator.typefaces import CELL_HEIGHT, Pixels, advance, glyph

MASK_CHAR_PX = 40  # a digit is at least this tall in the mask, so that a share of its ink is exact
BAR_CODES = ("Code128", "Code39", "ITF", "EAN13")

Cell = tuple[slice, slice]


class Impression:
    """One print on one card. `ink` is its coverage, 0 to 255, and `text` is what it says."""

    ink: Pixels
    finish: Finish = "ink"
    fineness = 1  # the mask's pixels to one of the camera's

    def __init__(self, design: Design, place: Text | Code, text: str, rng: Generator) -> None:
        self.design, self.place, self.text = design, place, text
        self.density = rng.uniform(*CONDITIONS[design.conditions].density)
        self.offset_px = np.zeros(2)
        self.skew_deg = 0.0

    def retype(self, text: str) -> None:
        raise NotImplementedError

    def boxes(self) -> NDArray[np.float64]:
        """(n, 4, 2): x, y of the corners of each character's cell, or of the code, on the card."""
        edges = np.array([(x.start, x.stop, y.start, y.stop) for y, x in self._parts()])
        return self._on_card(edges[:, [[0, 2], [1, 2], [1, 3], [0, 3]]] / self.fineness - 0.5)

    def apply(self, picture: Pixels, rng: Generator) -> None:
        """Print on the picture of a card."""
        width, height = self._size
        corners = self._on_card(np.array([(0, 0), (width, 0), (width, height), (0, height)]))
        extent = np.array([corners.min(axis=0), corners.max(axis=0)]).round().astype(int)
        (left, top), (right, bottom) = extent.clip(0, picture.shape[1::-1])
        coverage = cv2.resize(self.ink, (width, height), interpolation=cv2.INTER_AREA)
        matrix = self._matrix - [[0, 0, left], [0, 0, top]]
        placed = np.asarray(cv2.warpAffine(coverage, matrix, (right - left, bottom - top)), np.uint8)
        char_px = self.place.char_px if isinstance(self.place, Text) else 0
        mark(picture[top:bottom, left:right], placed, self.finish, self.place.ink, self.density, char_px, rng)

    def _parts(self) -> list[Cell]:
        return [(slice(0, self.ink.shape[0]), slice(0, self.ink.shape[1]))]

    @property
    def _size(self) -> NDArray[np.int64]:
        return np.asarray(np.array(self.ink.shape[::-1]) // self.fineness)

    @property
    def _matrix(self) -> NDArray[np.float64]:
        """From the coverage at the camera's scale to the picture of the card."""
        stock = self.design.stock
        turn = cv2.getRotationMatrix2D((0, 0), 90 * self.place.quarter_turns + self.skew_deg, 1)[:, :2]
        corner = np.array(stock.size_px) * self.place.centre - turn @ self._size / 2 + stock.margin_px
        return np.column_stack([turn, np.round(corner + self.offset_px)])

    def _on_card(self, points: NDArray[np.floating]) -> NDArray[np.float64]:
        matrix = self._matrix
        return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


class Print(Impression):
    """Characters. `ink[cells[i]]` is character i's coverage."""

    place: Text

    def __init__(self, design: Design, place: Text, text: str, rng: Generator) -> None:
        steps = CONDITIONS[design.conditions].weight
        self._weight = int(rng.integers(-steps, steps + 1))
        super().__init__(design, place, text, rng)
        self.finish = place.finish
        self.fineness = math.ceil(MASK_CHAR_PX / place.char_px)
        self.char_px = place.char_px * self.fineness  # in the mask
        self.target: int | None = None  # the character that a defect is to hit, if not one at random

        # The margin has room for an extra character, a ghost and the straying.
        margin = np.array([place.pitch_px + place.char_px, place.char_px])
        stray = place.stray_px / place.char_px
        self._start = (margin + rng.uniform(-stray, stray, 2) * place.char_px) * self.fineness
        self.ink = np.zeros(np.ceil(place.size_px + 2 * margin).astype(int)[::-1] * self.fineness, np.uint8)
        self._jitter = np.zeros(len(text))
        if place.spacing == "uneven":
            self._jitter = rng.uniform(0, UNEVEN_JITTER, len(text))
        self.retype(text)

    def retype(self, text: str) -> None:
        self.text = text
        self.ink[:] = 0
        self.places: list[tuple[int, float, float]] = []  # row, and start and width in pitches
        moved = 0.0
        for index, ((row, column), character) in enumerate(zip(self.place.places, text, strict=True)):
            moved = moved if column else 0.0
            width = advance(self.place.typeface, character) if self.place.spacing == "proportional" else 1
            self.places.append((row, column + moved + self._jitter.item(index), width))
            moved += width - 1
        self.cells = [self.cell(*place) for place in self.places]
        for cell, character in zip(self.cells, text, strict=True):
            self.put(cell, character)
        if self.place.slash:
            for row, column, _ in self.places[self.place.group :: self.place.group]:
                self.put(self.cell(row, column - GROUP_GAP, GROUP_GAP), "/")

    def cell(self, row: int, column: float, width: float = 1) -> Cell:
        """The part of the mask for a character this many pitches along a row."""
        pitch = self.place.pitch_px * self.fineness
        left = round(self._start.item(0) + column * pitch)
        top = round(self._start.item(1) + (row * ROW_PITCH - (CELL_HEIGHT - 1) / 2) * self.char_px)
        return slice(top, top + round(CELL_HEIGHT * self.char_px)), slice(left, left + int(pitch * width))

    def put(self, cell: Cell, character: str) -> None:
        height, width = self.ink[cell].shape
        whole = int(self.place.pitch_px * self.fineness)
        bolder = self.design.bolder_mm * self.design.px_per_mm / self.place.char_px
        shape = glyph(self.place.typeface, character, (height, whole), self._weight, bolder)
        self.ink[cell] = shape[:, (whole - width) // 2 :][:, :width]

    def _parts(self) -> list[Cell]:
        return self.cells


class Symbol(Impression):
    """A bar code or a 2D code."""

    place: Code

    def __init__(self, design: Design, place: Code, text: str, rng: Generator) -> None:
        super().__init__(design, place, text, rng)
        self.offset_px = rng.uniform(-1, 1, 2) * place.stray_px
        self.retype(text)

    def retype(self, text: str) -> None:
        self.text = text
        self.ink = code_ink(self.place, text)


def code_ink(code: Code, text: str) -> Pixels:
    """The coverage of a code for this value, without its quiet zone."""
    modules = _modules(code.symbology, code.template.format(text))
    height = code.bar_px if code.symbology in BAR_CODES else round(len(modules) * code.module_px)
    size = round(modules.shape[1] * code.module_px), height
    return np.asarray(cv2.resize(modules, size, interpolation=cv2.INTER_AREA), np.uint8)


def _modules(symbology: Symbology, content: str) -> Pixels:
    barcode = zxingcpp.create_barcode(content, getattr(zxingcpp.BarcodeFormat, symbology))
    modules: Pixels = 255 - np.asarray(zxingcpp.write_barcode_to_image(barcode, add_quiet_zones=False))
    return modules[:1] if symbology in BAR_CODES else modules
