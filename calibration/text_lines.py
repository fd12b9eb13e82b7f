"""Finding every line of text in a picture, at any size, when nothing is known of the print yet."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

_SHRINK = 1.4  # from one level of the pyramid to the next
_HEIGHTS = (6, 15)  # of the blobs looked for at each level, in its pixels
_CUTS = (
    0.4,
    0.62,
)  # shares of the darkest ink nearby: the low one joins dots, the high one parts blurred digits
_MIN_CONTRAST = 12  # grey levels
_MAX_SLOPE = 0.25
_MAX_SIDE_PX = 3000  # larger levels would only show print too small for such a frame


class TextLine(NamedTuple):
    """From left to right in the picture."""

    start: NDArray[Any]  # x, y of the line's middle at its left end
    end: NDArray[Any]
    height: float
    blobs: int  # separate blots of ink; touching characters count once

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.end - self.start)))

    def place(self, point: NDArray[Any]) -> tuple[float, float]:
        """How far along and how far below this line a point lies."""
        (cos, sin), (x, y) = (self.end - self.start) / self.length, point - self.start
        return float(x * cos + y * sin), float(y * cos - x * sin)


def find_text_lines(picture: NDArray[np.uint8], max_gap: float) -> list[TextLine]:
    """The nearly level lines of light blobs on a darker background, those with most blobs first.

    Two blobs of one line are at most `max_gap` heights apart.
    """
    lines: list[TextLine] = []
    scale = max(max(picture.shape) / _MAX_SIDE_PX, 1.0)
    while min(picture.shape) / scale >= 2 * _HEIGHTS[0]:
        level = cv2.resize(picture, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
        for boxes in _blobs(level):
            for start, end, height, blobs in _chains(boxes, max_gap):
                lines.append(
                    TextLine((start + 0.5) * scale - 0.5, (end + 0.5) * scale - 0.5, height * scale, blobs)
                )
        scale *= _SHRINK
    distinct: list[TextLine] = []
    for line in sorted(lines, key=lambda line: -line.blobs):
        if not any(_repeats(line, other) for other in distinct):
            distinct.append(line)
    return distinct


def _blobs(level: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """For each cut, rows of the centre x and y, width and height of each blot of a character's size."""
    smooth = cv2.GaussianBlur(level, (0, 0), 0.6)
    ink = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8))
    darkest = cv2.dilate(ink, np.ones((11, 21), np.uint8))
    floor = max(_MIN_CONTRAST, 3 * float(np.median(ink[::4, ::4])))
    for cut in _CUTS:
        inked = (ink > cv2.convertScaleAbs(darkest, alpha=cut)) & (darkest > floor)
        left, top, width, height, _ = cv2.connectedComponentsWithStats(inked.view(np.uint8))[2][1:].T
        boxes = np.column_stack([left + (width - 1) / 2, top + (height - 1) / 2, width, height])
        yield boxes[(height >= _HEIGHTS[0]) & (height <= _HEIGHTS[1]) & (width <= 12 * height)]


def _chains(boxes: NDArray[Any], max_gap: float) -> Iterator[TextLine]:
    x, y, width, height = boxes.T
    ends = np.column_stack([np.r_[x - width / 2, x + width / 2], 3 * np.r_[y, y]])
    i, j = KDTree(ends).query_pairs(max_gap * _HEIGHTS[1], output_type="ndarray").T % max(len(x), 1)
    low, apart = np.minimum(height[i], height[j]), abs(x[i] - x[j])
    gap = apart - (width[i] + width[j]) / 2
    linked = (
        (np.maximum(height[i], height[j]) <= 1.4 * low)
        & (gap <= max_gap * low)
        & (abs(y[i] - y[j]) <= np.minimum(0.2 * low + 0.15 * apart, 0.6 * low))
    )
    links = coo_array((np.ones(linked.sum()), (i[linked], j[linked])), shape=(len(x), len(x)))
    groups = connected_components(links, directed=False)[1]
    for group in np.flatnonzero(np.bincount(groups) >= 2):
        x, y, width, height = boxes[groups == group].T
        left, right, usual = (x - width / 2).min(), (x + width / 2).max(), float(np.median(height))
        if right - left < 1.8 * usual or np.ptp(x) < usual / 2:
            continue
        line = np.polyfit(x, y, 1)
        line = np.polyfit(x, y, 1, w=1 / (0.5 + abs(y - np.polyval(line, x))))
        if abs(line[0]) <= _MAX_SLOPE and np.median(abs(y - np.polyval(line, x))) <= 0.15 * usual:
            start, end = (np.array([at, np.polyval(line, at)]) for at in (left, right))
            yield TextLine(start, end, usual, len(x))


def _repeats(line: TextLine, other: TextLine) -> bool:
    """Whether `line` shows nothing that `other` does not."""
    near = 0.6 * other.height
    return 0.75 < line.height / other.height < 1.33 and all(
        -near <= along <= other.length + near and abs(down) <= near / 2
        for along, down in (other.place(line.start), other.place(line.end))
    )
