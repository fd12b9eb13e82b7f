"""Decoding an upright picture of a bar code line by line, which also tells its height, place and slant."""

import math
from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from inspector.vision.card.symbols import CORNERS, PLAIN, Symbol
from inspector.vision.kernels.arrays import GreyImage

TURNS = 0.0, math.radians(4), math.radians(-4)  # to try in turn, as few lines cross all of a slanted code
MOSTLY = 0.75  # with less of its height decoded, a bar code's lines do not tell its middle
_NEARBY = 1 / 12  # this share of its length holds both a bar and a space
_BINARY: dict[str, Any] = PLAIN | {"binarizer": zxingcpp.Binarizer.BoolCast}


class _Line(NamedTuple):
    text: str
    row: int
    start: int
    end: int


class BarScanner:
    def __init__(self, formats: zxingcpp.BarcodeFormats, size_mm: NDArray[Any], steps_mm: NDArray[Any]):
        """The code's size and the steps between the picture's pixels are each along and down."""
        self._formats, self._height_mm = formats, float(size_mm[1])
        self._pixel_mm, self._line_mm = map(float, steps_mm)
        self._across = np.ones((1, int(_NEARBY * size_mm[0] / self._pixel_mm) | 1), np.uint8)

    def scan(self, picture: GreyImage, depth: float) -> Symbol | None:
        """Each line is decoded alone. Those that agree give the code's ends and its middle."""
        bars = self._binarised(picture, depth)
        if not (lines := self._lines(bars, range(0, len(bars), 2))):
            return None
        text = Counter(line.text for line in lines).most_common(1)[0][0]
        lines = [line for line in lines if line.text == text]
        # Every second line is enough, but for those that tell where the code begins and ends.
        outer = [one for one in self._lines(bars, (lines[0].row - 1, lines[-1].row + 1)) if one.text == text]
        rows, count = [line.row for line in lines + outer], 2 * len(lines) - 1 + len(outer)
        first, last = min(rows), max(rows)
        start, end = fmean([line.start for line in lines]), fmean([line.end for line in lines])
        pixel_mm, line_mm, height_mm, length = self._pixel_mm, self._line_mm, self._height_mm, end - start
        left, right = sorted([round(start), round(end)])
        slope = lean_of(picture[first : last + 1, left:right]) * pixel_mm / line_mm
        # A slant keeps lines from crossing all bars. A steep one is for another of the turns to measure.
        lost_mm = abs(length * pixel_mm * slope) if abs(slope) < TURNS[1] * 0.6 else 0
        share = (count * line_mm + lost_mm) / height_mm
        # Damage at the top or the bottom leaves lines off the middle, of a code that may be in its place.
        middle_row = (first + last) / 2
        off, hidden = middle_row - (len(picture) - 1) / 2, max(MOSTLY - share, 0) * height_mm / line_mm
        middle_row -= min(max(off, -hidden), hidden)
        along = length, length * slope * pixel_mm / line_mm
        down = -slope * height_mm / pixel_mm, height_mm / line_mm
        corners = ((start + end) / 2, middle_row) + CORNERS @ [along, down]
        return Symbol(text, corners.astype(np.float32), lines=share)

    def _lines(self, bars: GreyImage, rows: Iterable[int]) -> list[_Line]:
        """Those that decode."""
        return [
            _Line(one.text, row, one.position.top_left.x, one.position.top_right.x)
            for row in rows
            if 0 <= row < len(bars)
            and (one := zxingcpp.read_barcode(bars[row : row + 1], self._formats, **_BINARY))
        ]

    def _binarised(self, picture: GreyImage, depth: float) -> NDArray[Any]:
        """Midway between the nearest bars and spaces: glare defeats zxing-cpp's one threshold for a line."""
        lightest, darkest = cv2.dilate(picture, self._across), cv2.erode(picture, self._across)
        midway = cv2.addWeighted(lightest, 0.5, darkest, 0.5, 0)
        threshold = cv2.min(midway, cv2.addWeighted(lightest, 1, darkest, 0, -depth / 2))
        return cv2.compare(picture, threshold, cv2.CMP_GT)


def lean_of(bars: GreyImage) -> float:
    """By how many pixels the bars move to the left from each line to the next."""
    if min(bars.shape) < 3:
        return 0.0
    along, down = (cv2.Sobel(bars, cv2.CV_32F, *order)[1:-1] for order in ((1, 0), (0, 1)))
    return float(np.vdot(along, down) / (np.vdot(along, along) + 1))
