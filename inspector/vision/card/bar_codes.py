"""Decoding an upright picture of a bar code line by line, which also tells its height, place and slant."""

import math
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from inspector.vision.card.bar_lines import lean_of, smooth_down, thresholds_of
from inspector.vision.card.symbols import PLAIN, Symbol, corners_around
from inspector.vision.kernels.arrays import GreyImage

TURNS = 0.0, math.radians(4), math.radians(-4)  # to try in turn, as few lines cross all of a slanted code
MOSTLY = 0.75  # with less of its height decoded, a bar code's lines do not tell its middle
_NEARLY_ALL, _ENLARGED = 0.85, 2
_SHARPENINGS = (3, 1), (5, 2)  # to try in turn: the width in samples, and the strength
_NEARBY = 1 / 12  # this share of its length holds both a bar and a space
_BINARY: dict[str, Any] = PLAIN | {"binarizer": zxingcpp.Binarizer.BoolCast}


_Line = tuple[str, int, int, int]  # its text, its row, and where the code starts and ends on it


class BarScanner:
    def __init__(self, formats: zxingcpp.BarcodeFormats, size_mm: NDArray[Any], steps_mm: NDArray[Any]):
        """The code's size and the steps between the picture's pixels are each along and down."""
        self._formats, self._height_mm = formats, float(size_mm[1])
        self._pixel_mm, self._line_mm = map(float, steps_mm)
        self._reach = int(_NEARBY * size_mm[0] / self._pixel_mm) // 2

    def scan(self, picture: GreyImage, depth: float) -> Symbol | None:
        """Widths of a few pixels may be rounded wrongly, so a code that reads poorly is enlarged."""
        picture = smooth_down(picture)
        # Glare defeats zxing-cpp's one threshold for a line.
        thresholds = thresholds_of(picture, self._reach, depth)
        best = self._scan(picture, picture > thresholds)
        for width, strength in _SHARPENINGS:
            if best and best.lines >= _NEARLY_ALL:
                break
            # Blur pales the narrow bars, and a short code may have no wide one within the usual reach.
            thresholds = thresholds_of(picture, 2 * self._reach, depth)
            sharp = cv2.addWeighted(picture, 1 + strength, cv2.blur(picture, (width, 1)), -strength, 0)
            again = self._scan(picture, _enlarged(np.asarray(sharp, np.uint8)) > _enlarged(thresholds))
            best = max(filter(None, (best, again)), key=lambda symbol: symbol.lines, default=None)
        return best

    def _scan(self, picture: GreyImage, spaces: NDArray[np.bool_]) -> Symbol | None:
        """Each line is decoded alone. Those that agree give the code's ends and its middle."""
        bars = spaces.view(np.uint8).data
        if not (lines := self._every_second(bars)):
            return None
        texts = [line[0] for line in lines]
        text = max(dict.fromkeys(texts), key=texts.count)
        _, rows, starts, ends = zip(*[line for line in lines if line[0] == text], strict=True)
        # Every second line is enough, but for those that tell where the code begins and ends.
        outer = [line[1] for line in self._lines(bars, (rows[0] - 1, rows[-1] + 1)) if line[0] == text]
        first, last, count = min([*rows, *outer]), max([*rows, *outer]), 2 * len(rows) - 1 + len(outer)
        zoom = spaces.shape[1] / picture.shape[1]
        start, end = (sum(starts) / len(rows) + 0.5) / zoom - 0.5, (sum(ends) / len(rows) + 0.5) / zoom - 0.5
        pixel_mm, line_mm, height_mm, length = self._pixel_mm, self._line_mm, self._height_mm, end - start
        left, right = sorted([round(start), round(end)])
        slope = lean_of(picture, first, last + 1, left, right) * pixel_mm / line_mm
        # A slant keeps lines from crossing all bars. A steep one is for another of the turns to measure.
        lost_mm = abs(length * pixel_mm * slope) if abs(slope) < TURNS[1] * 0.6 else 0
        share = (count * line_mm + lost_mm) / height_mm
        # Damage at the top or the bottom leaves lines off the middle, of a code that may be in its place.
        middle_row = (first + last) / 2
        off, hidden = middle_row - (len(picture) - 1) / 2, max(MOSTLY - share, 0) * height_mm / line_mm
        middle_row -= min(max(off, -hidden), hidden)
        along = complex(length, length * slope * pixel_mm / line_mm)
        down = complex(-slope * height_mm / pixel_mm, height_mm / line_mm)
        return Symbol(text, corners_around(complex((start + end) / 2, middle_row), along, down), share)

    def _every_second(self, bars: memoryview) -> list[_Line]:
        """Those that decode, in order. It reads outwards from the code's place until all of it is seen."""
        rows, height = range(0, len(bars), 2), self._height_mm / self._line_mm
        spare = max(round((len(bars) - height) / 4), 1)  # of these rows, above its place and below
        lines = self._lines(bars, rows[spare:-spare])
        for outwards in rows[:spare][::-1], rows[spare:][-spare:]:
            for row in outwards:
                more = self._lines(bars, (row,))
                if not more and 2 * len(lines) + 1 >= height:
                    break
                lines += more
        return sorted(lines, key=itemgetter(1))

    def _lines(self, bars: memoryview, rows: Iterable[int]) -> list[_Line]:
        """Those that decode. zxing-cpp takes a memoryview in half the time of an array."""
        lines = []
        for row in rows:
            if 0 <= row < len(bars) and (
                one := zxingcpp.read_barcode(bars[row : row + 1], self._formats, **_BINARY)
            ):
                position = one.position
                lines.append((one.text, row, position.top_left.x, position.top_right.x))
        return lines


def _enlarged(picture: GreyImage) -> NDArray[Any]:
    return cv2.resize(picture, None, fx=_ENLARGED, fy=1)
