"""The independent reader: RapidOCR's two networks, which find lines of text and weigh their characters.

They are run from the files in RapidOCR's wheel, so nothing is ever downloaded. RapidOCR's own pipeline gives
only the likeliest text, where matching it with a label needs the odds of every character.
"""

import os
from difflib import SequenceMatcher
from functools import cache
from importlib.resources import files
from string import ascii_uppercase, digits
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.vision.card.design import CORNERS
from inspector.vision.kernels.arrays import GreyImage

CHARACTERS = digits + ascii_uppercase
OTHER, BLANK = len(CHARACTERS), len(CHARACTERS) + 1  # a letter of another script; a gap or punctuation

_GRID_PX = 32  # the detector takes multiples of this
_TEXT, _SURE = 0.3, 0.45  # the detector's belief in a pixel, and in a whole line
_GROWTH = 1.6  # the detector marks a line's core, which it was taught to shrink by this ratio
_SHORT, _UPRIGHT = 2.0, 0.75  # lengths in heights: of about three characters, and the least of two
PARALLEL = 0.97  # the cosine between two boxes of one print; a short one's direction is rough
_SAME_HEIGHT, _WIDEST_GAP = 1.4, 6  # of two parts of a row, in heights
_HEIGHT_PX, _STEP_PX = 48, 8  # of the recogniser's picture, and from one of its answers to the next
_MAX_ASPECT = 100
_SAME_TEXT = 0.7


class Box(NamedTuple):
    """A line's rectangle in the frame, with the direction in which it is read."""

    centre: NDArray[Any]
    along: NDArray[Any]  # of unit length
    down: NDArray[Any]
    length: float
    height: float
    pieced: bool = False  # of boxes that are also given one by one

    @property
    def corners(self) -> NDArray[Any]:
        sides = np.array([self.along * self.length, self.down * self.height])
        return np.asarray(self.centre + CORNERS @ sides)

    def place(self, points: NDArray[Any]) -> NDArray[Any]:
        """How far along and how far below the centre these points lie."""
        return np.asarray((points - self.centre) @ np.array([self.along, self.down]).T)

    def turned(self) -> "Box":
        return self._replace(along=-self.along, down=-self.down)

    def is_inverse(self, other: "Box") -> bool:
        return bool(np.array_equal(self.centre, other.centre) and self.along @ other.along < 0)

    def mirrored(self) -> "Box":
        return self._replace(along=-self.along)

    def joined(self, other: "Box") -> "Box":
        """With a box further along the same row."""
        start, end = self.centre - self.along * self.length / 2, other.centre + other.along * other.length / 2
        length = float(np.hypot(*(end - start)))
        along = (end - start) / length
        down = self.down - along * (self.down @ along)
        height = np.average([self.height, other.height], weights=[self.length, other.length])
        return Box((start + end) / 2, along, down / np.hypot(*down), length, float(height), True)

    def cut(self, frame: GreyImage, width: int, height: int) -> GreyImage:
        """The rectangle, level and at this size. It is cut finer and averaged, so no stroke is skipped."""
        fine = max(round(self.height / height), 1)
        steps = np.array([self.along * self.length / width, self.down * self.height / height]) / fine
        matrix = np.column_stack([steps.T, self.corners[0] + steps.sum(axis=0) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = width * fine, height * fine
        picture = cv2.warpAffine(frame, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


class Line(NamedTuple):
    """What the reader makes of a box."""

    box: Box
    points: NDArray[Any]  # (characters, 2) in the frame, right to about a third of a character
    odds: NDArray[Any]  # (characters, 37) of each of CHARACTERS and OTHER, against the likeliest

    def text(self, alphabet: str = CHARACTERS) -> str:
        """The likeliest characters of this alphabet."""
        odds = self.odds[:, [CHARACTERS.index(character) for character in alphabet]]
        return "".join(alphabet[k] for k in odds.argmax(axis=1))


def find_boxes(frame: GreyImage, side_px: int) -> list[Box]:
    """The lines of text, each in one of its two directions, with the frame at about `side_px` squared."""
    size = np.array(frame.shape[::-1])
    scaled = np.maximum(np.rint(size * side_px / np.sqrt(size.prod()) / _GRID_PX), 1).astype(int) * _GRID_PX
    shrinking = cv2.INTER_AREA if scaled[0] < size[0] else cv2.INTER_LINEAR
    belief = _run("det", cv2.resize(frame, scaled.tolist(), interpolation=shrinking))[0]
    cores = cv2.dilate((belief > _TEXT).view(np.uint8), np.ones((2, 2), np.uint8))
    outlines = []
    for outline in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        within = np.s_[y : y + height, x : x + width]
        if min(width, height) > 2 and belief[within][cores[within] > 0].mean() > _SURE:
            outlines.append((outline[:, 0] * size / scaled - 0.5).astype(np.float32))
    boxes = _boxes(outlines)
    return boxes + [row for row in _rows(boxes) if row.pieced]


def _boxes(outlines: list[NDArray[Any]]) -> list[Box]:
    """A short line shows no direction of its own, so it takes that of the long ones, or one across it."""
    angles = [np.radians(cv2.minAreaRect(outline)[2]) for outline in outlines]
    own = [_around(outline, angle)[0] for outline, angle in zip(outlines, angles, strict=True)]
    long = [box.length > _SHORT * box.height for box in own]
    weights = np.array([box.length for box in own]) ** 2 * long
    usual = float(np.angle(1e-6 + weights @ np.exp(4j * np.array(angles)))) / 4
    boxes = []
    for outline, box, is_long in zip(outlines, own, long, strict=True):
        ways = [box] if is_long else _around(outline, usual)
        boxes += [way for way in ways if way.length > _UPRIGHT * way.height]
    return boxes


def _around(outline: NDArray[Any], angle: float) -> list[Box]:
    """The box of a line's core, along and across this angle; the longer way first."""
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    low, high = (outline @ axes.T).min(axis=0), (outline @ axes.T).max(axis=0)
    sides = high - low + _GROWTH * (high - low).prod() / (high - low).sum()
    boxes = []
    for k in np.argsort(-sides):
        along = axes[k] * (1 if axes[k].sum() > 0 else -1)
        boxes.append(Box((low + high) / 2 @ axes, along, along[::-1] * (-1, 1), sides[k], sides[1 - k]))
    return boxes


def _rows(boxes: list[Box]) -> list[Box]:
    """The detector parts a row at wide gaps, which may lie between groups or between prints."""
    rows: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.centre.sum()):
        before = next((k for k, row in enumerate(rows) if _runs_on(row, box)), None)
        if before is None:
            rows.append(box)
        else:
            rows[before] = rows[before].joined(box)
    return rows


def _runs_on(first: Box, second: Box) -> bool:
    whole = first.joined(second) if first.along @ second.along > PARALLEL else None
    return (
        whole is not None
        and max(first.height, second.height) < _SAME_HEIGHT * min(first.height, second.height)
        and -whole.height < whole.length - first.length - second.length < _WIDEST_GAP * whole.height
        and max(abs(whole.place(box.corners)[:, 1]).max() for box in (first, second)) < 0.75 * whole.height
    )


def read(frame: GreyImage, box: Box) -> Line:
    steps = round(np.clip(box.length / box.height, 1, _MAX_ASPECT) * _HEIGHT_PX / _STEP_PX)
    picture = cv2.normalize(
        box.cut(frame, steps * _STEP_PX, _HEIGHT_PX), np.empty(0), 0, 255, cv2.NORM_MINMAX
    )
    folded = _run("rec", picture) @ _folding()
    best = folded.argmax(axis=1)
    # Steps that repeat a character with no gap between them are one character.
    runs = [
        run for run in np.split(np.arange(steps), np.flatnonzero(np.diff(best)) + 1) if best[run[0]] != BLANK
    ]
    odds = np.array([folded[run, :BLANK].sum(axis=0) for run in runs]).reshape(-1, BLANK)
    places = (np.array([run.mean() for run in runs]) + 0.5) / steps - 0.5
    points = box.centre + places[:, None] * box.length * box.along
    return Line(box, points, odds / odds.max(axis=1, keepdims=True))


def read_both_ways(frame: GreyImage, box: Box) -> list[Line]:
    """The box in each direction in which it could be meant."""
    lines = [read(frame, way) for way in (box, box.turned())]
    text, other = (line.text() for line in lines)
    if len(text) < 2 or _likeness(text, other) < _SAME_TEXT:
        return lines
    # The recogniser can read text that stands on its head, and then puts the characters in the wrong places.
    # What it sees in one end alone tells which end is the start.
    half = len(text) // 2
    cut = box.place(lines[0].points[half - 1 : half + 1])[:, 0].mean() + box.length / 2
    end = read(frame, box._replace(centre=box.centre + (cut - box.length) / 2 * box.along, length=cut)).text()
    first, last = _likeness(end, text[:half]), _likeness(end, text[-half:])
    if first == last:
        return sorted(lines, key=lambda line: line.odds.sum())  # the surer first
    return [lines[first < last]]


def _likeness(text: str, other: str) -> float:
    return SequenceMatcher(None, text, other, autojunk=False).ratio()


def _run(network: str, picture: NDArray[Any]) -> NDArray[Any]:
    planes = np.repeat(picture[None, None].astype(np.float32) / 127.5 - 1, 3, axis=1)
    return np.asarray(_session(network).run(None, {"x": planes})[0][0])


@cache
def _session(network: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a station may be running beside the trainer
    weights = files("rapidocr") / "models" / f"PP-OCRv6_{network}_small.onnx"
    return onnxruntime.InferenceSession(weights.read_bytes(), options, ["CPUExecutionProvider"])


@cache
def _folding() -> NDArray[np.float32]:
    """From the recogniser's thousands of signs to CHARACTERS in either case, OTHER and BLANK."""
    signs = ["", *_session("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    known = {sign: k for k, character in enumerate(CHARACTERS) for sign in (character, character.lower())}
    kinds = [known.get(sign, OTHER if sign.isalnum() else BLANK) for sign in signs]
    return np.eye(BLANK + 1, dtype=np.float32)[kinds]
