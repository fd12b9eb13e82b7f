"""Reading a bar or 2D code where it belongs, with zxing-cpp, and saying how easily it read."""

import math
from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray
from stdnum import ean

from inspector.vision.card.card_reading import PrintReading
from inspector.vision.card.design import CardPose, Code
from inspector.vision.card.places import offset_of, placed, transform
from inspector.vision.kernels.arrays import Floats2, GreyImage
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason

MARGIN_MM = 3.5  # around a code, for its quiet zone and for finding one that is off its place
_LINE_MM = 0.5  # between a bar code's scan lines
_FINER = 1.5  # samples to a pixel along a bar code, as a narrow bar has few
_NEARBY = 1 / 12  # this share of its length holds both a bar and a space
_MOST_LINES = 16  # within its height
_TURNS = 0.0, math.radians(4), math.radians(-4)  # tried in turn, as few lines cross all of a slanted code
_SPARE_CORRECTION = 0.37  # of a 2D code's error correction; with less unused, it is barely readable
_CORE = 0.6  # of its place, in the middle, which a code fills wherever it has strayed
_BLANK = 0.25  # of the usual contrast
_MOSTLY = 0.75  # with less of its height decoded, a bar code's lines do not tell its middle
_PLAIN: dict[str, Any] = {
    "try_rotate": False,
    "try_downscale": False,
    "try_invert": False,
    "text_mode": zxingcpp.TextMode.Plain,
}
_TURNING: dict[str, Any] = _PLAIN | {"try_rotate": True}
_BINARY: dict[str, Any] = _PLAIN | {"binarizer": zxingcpp.Binarizer.BoolCast}
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


class Decoded(NamedTuple):
    text: str | None
    corners: Floats2  # in the design; where it belongs, if it did not decode
    depth: float = 0.0
    contrast: float = 0.0
    lines: float = 1.0  # the share of a bar code's height that decoded
    spare: float = 1.0  # the share of a 2D code's error correction that was not needed


class _Line(NamedTuple):
    text: str
    row: int
    start: int
    end: int


def is_linear(format_name: str) -> bool:
    return zxingcpp.BarcodeFormat[format_name] in zxingcpp.barcode_formats_list(
        zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.AllLinear)
    )


class CodeReader:
    def __init__(self, code: Code) -> None:
        self._code, symbology = code, zxingcpp.BarcodeFormat[code.format]
        self._format = zxingcpp.BarcodeFormats(symbology)
        self._linear, self.kind = is_linear(code.format), str(symbology)
        self.parts = code.parts
        # Along its bars, a bar code has only noise to lose.
        self._smoothing = code.smoothing, 3 if self._linear else code.smoothing
        along, down = code.corners[1] - code.corners[0], code.corners[3] - code.corners[0]
        self._size_mm = np.array([np.hypot(*along), np.hypot(*down)], float)
        line_mm = max(_LINE_MM, self._size_mm[1] / _MOST_LINES)
        self._steps_mm = np.array([code.pixel_mm / _FINER, line_mm] if self._linear else [code.pixel_mm] * 2)
        # A bar code's quiet zone is up to a tenth of its length.
        extent_mm = self._size_mm * (1 + 0.2 * self._linear, 1) + 2 * MARGIN_MM
        self._shape = np.ceil(extent_mm / self._steps_mm).astype(int).tolist()
        heading = math.atan2(along[1], along[0])
        self._views = [self._view(heading + turn) for turn in _TURNS[: 3 if self._linear else 1]]
        first, last = np.rint(
            (self._shape + np.outer([-_CORE, _CORE], self._size_mm / self._steps_mm)) / 2
        ).astype(int)
        self._inside = np.s_[first[1] : last[1], first[0] : last[0]]
        coded = {place for part in code.parts for place in part.places.tolist()}
        self._fixed = [(i, character) for i, character in enumerate(code.template) if i not in coded]

    def read(self, frame: GreyImage, pose: CardPose) -> list[PrintReading]:
        """A reading for each field in the code. One that holds none gives one reading, of no field."""
        code, decoded = self._code, self.decode(frame, pose)
        reason, message, quality = self._judge(decoded)
        outline, readings = transform(decoded.corners, pose), []
        offset = (
            offset_of(decoded.corners, code.corners)
            if code.place and decoded.text and quality >= 0.5
            else None
        )
        fits = len(decoded.text or "") == len(code.template) + code.check_digit
        for field, places in code.parts or [("", np.empty(0, int))]:
            text = "".join([(decoded.text or "")[i] for i in places.tolist()]).upper() if fits else ""
            text = text if text.isascii() and text.isalnum() else "?" * len(text)
            scores = np.empty((2, len(text)), np.float32)
            scores[0], scores[1] = 1, quality
            seen = PrintReading(field, Reading(reason, text, message, scores, whole=True), self.kind, outline)
            readings.append(placed(seen, offset, code.place) if offset and code.place else seen)
        return readings

    def decode(self, frame: GreyImage, pose: CardPose) -> Decoded:
        best = None
        for view in self._views:
            matrix, flags = pose @ view, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            seen = cv2.warpPerspective(
                frame, matrix, self._shape, flags=flags, borderMode=cv2.BORDER_REPLICATE
            )
            picture = np.asarray(seen, np.uint8)
            mean, depth = (value.item() for value in cv2.meanStdDev(picture[self._inside]))
            if self._smoothing != (1, 1):
                cv2.blur(picture, self._smoothing, picture)
            picture = ~picture if self._code.light else picture
            decoded = self._scan(picture, view, depth) if self._linear else self._decode_2d(picture, view)
            if best is None or decoded.lines > best.lines:
                best = decoded._replace(depth=depth, contrast=depth / max(mean, 1))
            if best.lines >= _MOSTLY * self._code.usual_lines:
                break
        assert best
        return best

    def _view(self, heading: float) -> CardPose:
        """From the pixels of an upright picture of the code to the design."""
        cos, sin, view = math.cos(heading), math.sin(heading), np.eye(3)
        view[:2, :2] = np.array([[cos, -sin], [sin, cos]]) * self._steps_mm
        view[:2, 2] = self._code.corners.mean(axis=0) - view[:2, :2] @ np.subtract(self._shape, 1) / 2
        return view

    def _decode_2d(self, picture: GreyImage, view: CardPose) -> Decoded:
        found = zxingcpp.read_barcode(picture, formats=self._format, **_PLAIN)
        # A Data Matrix beside other print may be found only by looking from each side.
        found = found or zxingcpp.read_barcode(picture, formats=self._format, **_TURNING)
        if found is None:
            return Decoded(None, self._code.corners)
        extra: Any = found.extra or {}
        corners = corners_of(found)
        if "PDF417" in self._code.format:  # its corners are rough, but it is made of upright bars
            left, top, across, down = cv2.boundingRect(corners.clip(0))
            lean, (width, height) = (
                _lean(picture[top : top + down, left : left + across]),
                self._size_mm / self._steps_mm,
            )
            corners = corners.mean(axis=0) + _CORNERS @ [[width, width * lean], [-height * lean, height]]
        return Decoded(found.text, transform(corners.astype(np.float32), view), spare=extra.get("UEC", 1.0))

    def _scan(self, picture: GreyImage, view: CardPose, depth: float) -> Decoded:
        """Each line is decoded alone. Those that agree give the code's ends and its middle."""
        bars = _binarised(picture, int(_NEARBY * self._size_mm[0] / self._steps_mm[0]) | 1, depth)
        lines = self._lines(bars, range(0, len(bars), 2))
        if not lines:
            return Decoded(None, self._code.corners, lines=0.0)
        text = Counter(line.text for line in lines).most_common(1)[0][0]
        lines = [line for line in lines if line.text == text]
        # Every second line is enough, but for those that tell where the code begins and ends.
        outer = [
            line.row for line in self._lines(bars, (lines[0].row - 1, lines[-1].row + 1)) if line.text == text
        ]
        first, last, count = (
            min([lines[0].row, *outer]),
            max([lines[-1].row, *outer]),
            2 * len(lines) - 1 + len(outer),
        )
        middle_row = (first + last) / 2
        start, end = fmean([line.start for line in lines]), fmean([line.end for line in lines])
        (pixel_mm, line_mm), height_mm, length = self._steps_mm.tolist(), self._size_mm[1], end - start
        left, right = sorted([round(start), round(end)])
        slope = _lean(picture[first : last + 1, left:right]) * pixel_mm / line_mm
        # A slant keeps lines from crossing all bars. A steep one is for another of the turns to measure.
        lost_mm = abs(length * pixel_mm * slope) if abs(slope) < _TURNS[1] * 0.6 else 0
        share = (count * line_mm + lost_mm) / height_mm
        # Damage at the top or the bottom leaves lines off the middle, of a code that may be in its place.
        off, hidden = middle_row - (len(picture) - 1) / 2, max(_MOSTLY - share, 0) * height_mm / line_mm
        middle_row -= min(max(off, -hidden), hidden)
        along, down = (
            np.array([length, length * slope * pixel_mm / line_mm]),
            np.array([-slope / pixel_mm, 1 / line_mm]),
        )
        corners = ((start + end) / 2, middle_row) + _CORNERS @ [along, down * height_mm]
        return Decoded(text, transform(corners.astype(np.float32), view), lines=share)

    def _lines(self, bars: GreyImage, rows: Iterable[int]) -> list[_Line]:
        """Those that decode."""
        inside = (row for row in rows if 0 <= row < len(bars))
        tried = ((row, zxingcpp.read_barcode(bars[row : row + 1], self._format, **_BINARY)) for row in inside)
        return [
            _Line(one.text, row, one.position.top_left.x, one.position.top_right.x)
            for row, one in tried
            if one
        ]

    def _judge(self, decoded: Decoded) -> tuple[Reason, str, float]:
        """The reason, its message, and the quality: the least of three shares, each at fault under a half."""
        code, text = self._code, decoded.text
        # Dim light lowers only the depth, and glare only the contrast.
        contrast = max(decoded.depth / code.usual_depth, decoded.contrast / code.usual_contrast)
        if text is None:
            blank = contrast < _BLANK
            return (
                (Reason.NOT_FOUND, "It is missing.", 0)
                if blank
                else (Reason.UNREADABLE, "It does not decode.", 0)
            )
        quality, why = min(
            (contrast, "it is faint"),
            (decoded.lines / code.usual_lines, "it decodes along less than half of its height"),
            (decoded.spare / (2 * _SPARE_CORRECTION), "it needs nearly all of its error correction"),
        )
        if quality < 0.5:
            return Reason.PRINT_DEFECT, f"It is barely readable: {why}.", quality
        fits = len(text) == len(code.template) + code.check_digit and all(
            text[i] == c for i, c in self._fixed
        )
        if not fits or (code.check_digit and not has_check_digit(text)):
            return Reason.MISMATCH, "Its fixed text or its length is not the design's.", min(quality, 1)
        return Reason.OK, "", min(quality, 1)


def _binarised(picture: GreyImage, window: int, depth: float) -> NDArray[Any]:
    """Midway between the nearest bars and spaces: glare defeats zxing-cpp's one threshold for a line."""
    across = np.ones((1, window), np.uint8)
    lightest, darkest = cv2.dilate(picture, across), cv2.erode(picture, across)
    threshold = cv2.min(
        cv2.addWeighted(lightest, 0.5, darkest, 0.5, 0), cv2.addWeighted(lightest, 1, darkest, 0, -depth / 2)
    )
    return cv2.compare(picture, threshold, cv2.CMP_GT)


def _lean(bars: GreyImage) -> float:
    """By how many pixels the bars move to the left from each line to the next."""
    if min(bars.shape) < 3:
        return 0.0
    along, down = (cv2.Sobel(bars, cv2.CV_32F, *order)[1:-1] for order in ((1, 0), (0, 1)))
    return float(np.vdot(along, down) / (np.vdot(along, along) + 1))


def has_check_digit(text: str) -> bool:
    return text.isascii() and text.isdigit() and bool(ean.calc_check_digit(text[:-1]) == text[-1])


def corners_of(found: zxingcpp.Barcode) -> Floats2:
    position = found.position
    corners = position.top_left, position.top_right, position.bottom_right, position.bottom_left
    return np.array([(corner.x, corner.y) for corner in corners], np.float32)
