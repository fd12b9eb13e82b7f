"""Reading a bar or 2D code where it belongs, with zxing-cpp, and saying how easily it read."""

import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import cv2
import numpy as np
import zxingcpp

from inspector.vision.card.bar_codes import MOSTLY, TURNS, BarScanner
from inspector.vision.card.card_reading import PrintReading
from inspector.vision.card.design import CardPose, Code
from inspector.vision.card.places import offset_of, placed, transform
from inspector.vision.card.straightening import light_within, straighten
from inspector.vision.card.symbols import (
    PLAIN,
    Symbol,
    corners_around,
    corners_of,
    formats_of,
    has_check_digit,
    is_linear,
)
from inspector.vision.kernels.arrays import Floats2, GreyImage
from inspector.vision.kernels.frames import Frame
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason

MARGIN_MM = 3.5  # around a code, for its quiet zone and for finding one that is off its place
_QUIET_MM = 0.8  # around a 2D code that is as far off its place as it may be
_LINE_MM = 0.5  # between a bar code's scan lines
_FINER = 1.5  # samples to a pixel along a bar code, as a narrow bar has few
_MOST_LINES = 16  # within its height
_SPARE_CORRECTION = 0.37  # of a 2D code's error correction; with less unused, it is barely readable
_CORE = 0.6  # of its place, in the middle, which a code fills wherever it has strayed
_BLANK = 0.25  # of the usual contrast
_TURNING: dict[str, Any] = PLAIN | {"try_rotate": True}


class Decoded(NamedTuple):
    text: str | None
    corners: Floats2  # in the design; where it belongs, if it did not decode
    depth: float
    contrast: float
    lines: float = 0.0  # as a symbol's
    spare: float = 0.0


class _View(NamedTuple):
    """An upright picture of the code."""

    to_design: CardPose
    columns: int
    rows: int
    core: tuple[int, ...]  # left, top, right and bottom
    close: bool  # it holds only a code that is about in its place, and is the quicker for that


class CodeReader:
    def __init__(self, code: Code) -> None:
        self._code, self._format = code, formats_of(code.format)
        linear, self.kind = is_linear(code.format), str(zxingcpp.BarcodeFormat[code.format])
        self.parts = code.parts
        self._smoothing = code.smoothing, 1 if linear else code.smoothing
        along, down = code.corners[1] - code.corners[0], code.corners[3] - code.corners[0]
        self._size_mm = np.array([np.hypot(*along), np.hypot(*down)], float)
        line_mm = max(_LINE_MM, self._size_mm[1] / _MOST_LINES)
        self._steps_mm = np.array([code.pixel_mm / _FINER, line_mm] if linear else [code.pixel_mm] * 2)
        # A bar code's quiet zone is up to a tenth of its length.
        extent_mm = self._size_mm * (1 + 0.2 * linear, 1) + 2 * MARGIN_MM
        self._shape = np.ceil(extent_mm / self._steps_mm).astype(int)
        self._bars = BarScanner(code.format, self._size_mm, self._steps_mm) if linear else None
        heading = math.atan2(along[1], along[0])
        self._views = [self._view(heading + turn) for turn in TURNS[: 3 if linear else 1]]
        if code.place and not linear:
            spare = int((MARGIN_MM - _QUIET_MM - code.place.tolerance_mm) / code.pixel_mm)
            if spare > 0:
                self._views.insert(0, self._view(heading, spare))
        self._values = [(field, _picker(places.tolist())) for field, places in code.parts] or [
            ("", _picker([]))
        ]
        coded = {place for _, places in code.parts for place in places.tolist()}
        self._fixed = _picker([i for i in range(len(code.template)) if i not in coded])
        self._fixed_text = self._fixed(code.template)

    def read(self, frame: Frame, pose: CardPose) -> list[PrintReading]:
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
        for field, pick in self._values:
            text = "".join(pick(decoded.text)) if decoded.text and fits else ""
            text = text.upper() if text.isascii() and text.isalnum() else "?" * len(text)
            scores = np.empty((2, len(text)), np.float32)
            scores[0], scores[1] = 1, quality
            seen = PrintReading(field, Reading(reason, text, message, scores, whole=True), self.kind, outline)
            readings.append(placed(seen, offset, code.place) if offset and code.place else seen)
        return readings

    def decode(self, frame: Frame, pose: CardPose) -> Decoded:
        best = None
        for view in self._views:
            picture = straighten(frame, pose.dot(view.to_design), view.columns, view.rows)
            mean, depth = light_within(picture, *view.core)
            if self._smoothing != (1, 1):
                cv2.blur(picture, self._smoothing, picture)
            picture = ~picture if self._code.light else picture
            symbol = self._bars.scan(picture, depth) if self._bars else self._decode_2d(picture, view.close)
            light = depth, depth / max(mean, 1)
            if symbol and (not best or symbol.lines > best.lines):
                best = Decoded(
                    symbol.text, transform(symbol.corners, view.to_design), *light, symbol.lines, symbol.spare
                )
            best = best or Decoded(None, self._code.corners, *light)
            if best.lines >= MOSTLY * self._code.usual_lines:
                break
        assert best
        return best

    def _view(self, heading: float, spare: int = 0) -> _View:
        """Less so many pixels on each side."""
        cos, sin, to_design = math.cos(heading), math.sin(heading), np.eye(3)
        shape = self._shape - 2 * spare
        to_design[:2, :2] = np.array([[cos, -sin], [sin, cos]]) * self._steps_mm
        to_design[:2, 2] = self._code.corners.mean(axis=0) - to_design[:2, :2] @ (shape - 1) / 2
        core = np.rint((shape + np.outer([-_CORE, _CORE], self._size_mm / self._steps_mm)) / 2).astype(int)
        return _View(to_design, int(shape[0]), int(shape[1]), tuple(core.ravel().tolist()), spare > 0)

    def _decode_2d(self, picture: GreyImage, close: bool) -> Symbol | None:
        """Modules of a few pixels may be rounded wrongly, so a code that reads poorly is enlarged."""
        first = self._decode_as_it_is(picture, 1)
        if first and first.spare >= 2 * _SPARE_CORRECTION:
            return first
        if close:
            return None
        second = self._decode_as_it_is(np.asarray(cv2.resize(picture, None, fx=2, fy=2), np.uint8), 2)
        return max(filter(None, (first, second)), key=lambda symbol: symbol.spare, default=None)

    def _decode_as_it_is(self, picture: GreyImage, zoom: int) -> Symbol | None:
        found = zxingcpp.read_barcode(picture.data, self._format, **PLAIN)
        # A Data Matrix beside other print may be found only by looking from each side.
        found = found or zxingcpp.read_barcode(picture, formats=self._format, **_TURNING)
        if found is None:
            return None
        extra: Any = found.extra or {}
        corners = corners_of(found)
        if "PDF417" in self._code.format:  # its corners are rough, but it is made of upright bars
            left, top, across, down = cv2.boundingRect(corners.clip(0))
            lean = _lean_of_rows(picture[top : top + down, left : left + across])
            width, height = zoom * self._size_mm / self._steps_mm
            corners = corners_around(
                complex(*corners.mean(axis=0)), width * (1 + lean * 1j), height * (1j - lean)
            )
        if zoom > 1:
            corners = ((corners + 0.5) / zoom - 0.5).astype(np.float32)
        return Symbol(found.text, corners, spare=extra.get("UEC", 1.0))

    def _judge(self, decoded: Decoded) -> tuple[Reason, str, float]:
        """The reason, its message, and the quality: the least of three shares, each at fault under a half."""
        code, text = self._code, decoded.text
        # Dim light lowers only the depth, and glare only the contrast.
        contrast = max(decoded.depth / code.usual_depth, decoded.contrast / code.usual_contrast)
        if text is None:
            if contrast < _BLANK:
                return Reason.NOT_FOUND, "It is missing.", 0
            return Reason.UNREADABLE, "It does not decode.", 0
        quality, why = min(
            (contrast, "it is faint"),
            (decoded.lines / code.usual_lines, "it decodes along less than half of its height"),
            (decoded.spare / (2 * _SPARE_CORRECTION), "it needs nearly all of its error correction"),
        )
        if quality < 0.5:
            return Reason.PRINT_DEFECT, f"It is barely readable: {why}.", quality
        fits = len(text) == len(code.template) + code.check_digit and self._fixed(text) == self._fixed_text
        if not fits or (code.check_digit and not has_check_digit(text)):
            return Reason.MISMATCH, "Its fixed text or its length is not the design's.", min(quality, 1)
        return Reason.OK, "", min(quality, 1)


def _picker(places: list[int]) -> Callable[[str], Sequence[str]]:
    """Of a text's characters at these places."""
    return itemgetter(*places) if places else itemgetter(slice(0))


def _lean_of_rows(picture: GreyImage) -> float:
    """Of stacked bars, by the structure tensor: the edges between their rows turn with them."""
    along, down = cv2.spatialGradient(picture) if min(picture.shape) > 2 else (np.zeros(1),) * 2
    both, squares = (
        np.vdot(along.astype(np.float32), down),
        [cv2.norm(one, cv2.NORM_L2SQR) for one in (along, down)],
    )
    return math.tan(math.atan2(2 * both, max(squares[0] - squares[1], 1)) / 2)
