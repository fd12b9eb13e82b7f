"""Decoding an upright picture of a bar code line by line, which also tells its height, place and slant."""

import math
from typing import Any

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from inspector.vision.card.bar_lines import end_to_end, lean_of, smooth_down, thresholds_of
from inspector.vision.card.symbols import PLAIN, Symbol, corners_around, formats_of
from inspector.vision.kernels.arrays import GreyImage

TURNS = 0.0, math.radians(4), math.radians(-4)  # to try in turn, as few lines cross all of a slanted code
MOSTLY = 0.75  # with less of its height decoded, a bar code's lines do not tell its middle
_NEARLY_ALL, _ENLARGED = 0.85, 2
_SHARPENINGS = (3, 1), (5, 2)  # to try in turn: the width in samples, and the strength
_NEARBY = 1 / 12  # this share of its length holds both a bar and a space
_BINARY: dict[str, Any] = PLAIN | {"binarizer": zxingcpp.Binarizer.BoolCast}
_QUIET = 8  # lines laid end to end are this many times as long as the white between them
_LONGEST = 65535  # pixels of a line, in zxing-cpp

_Lines = dict[int, tuple[str, int, int]]  # by row: its text, and where the code starts and ends on it


class BarScanner:
    def __init__(self, symbology: str, size_mm: NDArray[Any], steps_mm: NDArray[Any]):
        """The code's size and the steps between the picture's pixels are each along and down."""
        self._formats, self._height_mm = formats_of(symbology), float(size_mm[1])
        self._pixel_mm, self._line_mm = map(float, steps_mm)
        self._reach = int(_NEARBY * size_mm[0] / self._pixel_mm) // 2

    def scan(self, picture: GreyImage, depth: float) -> Symbol | None:
        """Widths of a few pixels may be rounded wrongly, so a code that reads poorly is enlarged."""
        picture = smooth_down(picture)
        # Glare defeats zxing-cpp's one threshold for a line.
        thresholds = thresholds_of(picture, self._reach, depth)
        best = self._scan(picture, picture, thresholds)
        for width, strength in _SHARPENINGS:
            if best and best.lines >= _NEARLY_ALL:
                break
            # Blur pales the narrow bars, and a short code may have no wide one within the usual reach.
            thresholds = thresholds_of(picture, 2 * self._reach, depth)
            sharp = cv2.addWeighted(picture, 1 + strength, cv2.blur(picture, (width, 1)), -strength, 0)
            again = self._scan(picture, _enlarged(np.asarray(sharp, np.uint8)), _enlarged(thresholds))
            best = max(filter(None, (best, again)), key=lambda symbol: symbol.lines, default=None)
        return best

    def _scan(self, picture: GreyImage, sharp: GreyImage, thresholds: GreyImage) -> Symbol | None:
        """Each line is decoded alone. Those that agree give the code's ends and its middle."""
        lines = self._lines(sharp, thresholds, range(0, len(picture), 2))
        if lines and max(lines) - min(lines) >= 2 * len(lines):
            self._drop_neighbours(lines, len(picture))
        if not lines:
            return None
        texts = [line[0] for line in lines.values()]
        text = max(dict.fromkeys(texts), key=texts.count)
        rows = sorted([row for row, line in lines.items() if line[0] == text])
        _, starts, ends = zip(*map(lines.__getitem__, rows), strict=True)
        # Every second line is enough, but for those that tell where the code begins and ends.
        beside = self._lines(sharp, thresholds, range(rows[0] - 1, rows[-1] + 2, rows[-1] - rows[0] + 2))
        outer = [row for row, line in beside.items() if line[0] == text]
        first, last, count = min(rows + outer), max(rows + outer), 2 * len(rows) - 1 + len(outer)
        zoom = sharp.shape[1] / picture.shape[1]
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

    def _drop_neighbours(self, lines: _Lines, count: int) -> None:
        """Outwards from the code's place, a gap ends it once all of its height has been seen."""
        rows, height = range(0, count, 2), self._height_mm / self._line_mm
        spare = max(round((count - height) / 4), 1)  # of these rows, above its place and below
        seen = len(lines.keys() & rows[spare:-spare])
        for outwards in rows[:spare][::-1], rows[spare:][-spare:]:
            ended = False
            for row in outwards:
                if row not in lines:
                    ended |= 2 * seen + 1 >= height
                elif ended:
                    del lines[row]
                else:
                    seen += 1

    def _lines(self, picture: GreyImage, thresholds: GreyImage, rows: range) -> _Lines:
        """Those that decode. They are laid end to end, as a call costs more than a line does."""
        lines: _Lines = {}
        pitch = picture.shape[1] * (_QUIET + 1) // _QUIET
        at_once = max(_LONGEST // pitch, 1)
        for done in range(0, len(rows), at_once):
            some = rows[done : done + at_once]
            bars = end_to_end(picture, thresholds, some.start, some.step, len(some), pitch)
            for one in zxingcpp.read_barcodes(bars.data, self._formats, **_BINARY):
                position = one.position
                k, start = divmod(position.top_left.x, pitch)
                lines.setdefault(some[k], (one.text, start, position.top_right.x - k * pitch))
        return lines


def _enlarged(picture: GreyImage) -> NDArray[Any]:
    return cv2.resize(picture, None, fx=_ENLARGED, fy=1)
