"""What the independent reader makes of the scans: of a whole one, or of a print that has been located."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.ocr import BLANK, Box, Line, find_boxes, read, read_both_ways
from calibration.scans import Scan
from inspector.errors import InputError
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT

Region = tuple[int, int, int, int]  # x, y, width, height

_MOST_ZOOM = 1.5 / 800  # for each pixel of a view's side: enlarging a small frame further shows nothing new
_TRIAL_SCANS = 3
_BOX_HEIGHT = 1.5  # in character heights, as the recogniser likes it


class View(NamedTuple):
    side_px: int = 800  # the detector's time grows with its square
    mirrored: bool = False


# The usual one, and for small print in a large frame; then for large dots, tiny print and a mirror.
VIEWS = (View(), View(1400), View(400), View(2400), View(mirrored=True))
_ALWAYS_TRIED = 2


class SecondReader:
    """Reads each scan once, however often teaching starts again."""

    def __init__(self, region: Region | None = None) -> None:
        self.region, self.view = region, VIEWS[0]
        self._lines: dict[tuple[str, View], list[Line]] = {}

    def lines(self, scan: Scan, view: View | None = None) -> list[Line]:
        """Each line of text, read in each direction in which it could be meant."""
        view = view or self.view
        if (scan.name, view) not in self._lines:
            frame = scan.load()
            boxes = [box.mirrored() if view.mirrored else box for box in self._boxes(frame, view)]
            self._lines[scan.name, view] = [line for box in boxes for line in read_both_ways(frame, box)]
        return self._lines[scan.name, view]

    def choose_view(
        self, scans: Sequence[Scan], worth: Callable[[Scan, list[Line]], tuple[int, float]]
    ) -> None:
        """Go on with the view that shows most. `worth` counts the plain prints, and then all else."""
        best, self.view = (0, 0.0), VIEWS[0]
        for scan in scans[:_TRIAL_SCANS]:
            self._check_region(scan.load())
            for tried, view in enumerate(VIEWS):
                if best[0] and tried >= _ALWAYS_TRIED:
                    return
                # Beyond its own size, a frame has no more to show, unless nothing has been found.
                if best[0] and scan.load().size < 1.5 * VIEWS[0].side_px ** 2:
                    return
                plain, rest = worth(scan, self.lines(scan, view))
                if (plain, 0.8 * rest) > best:
                    best, self.view = (plain, rest), view

    def reread(self, scan: Scan, poses: NDArray[Any], row_starts: NDArray[np.int64]) -> NDArray[Any]:
        """The odds, as in a Line, of the character in each cell; all zero where the reader sees none."""
        frame, rows = scan.load(), np.split(poses.astype(float), row_starts[1:-1])
        return np.concatenate(
            [_in_cells(read(frame, _box_around(row, self.view.mirrored)), row) for row in rows]
        )

    def line_in(self, scan: Scan, box: Box) -> Line:
        """What stands in a box that the detector did not find."""
        return read(scan.load(), box)

    def forget_inverse(self, scan: Scan, box: Box) -> None:
        """The line in this box is now known to be meant this way up."""
        self._lines[scan.name, self.view] = [
            line for line in self.lines(scan) if not box.is_inverse(line.box)
        ]

    def has_read(self, scan: Scan) -> bool:
        return (scan.name, self.view) in self._lines

    def outlines(self, scans: Sequence[Scan]) -> dict[int, list[NDArray[Any]]]:
        """The corners of all text, by the index of each scan that has been read whole."""
        read = {index: self.lines(scan) for index, scan in enumerate(scans) if self.has_read(scan)}
        return {
            index: list(
                {tuple(line.box.centre): line.box.corners for line in lines if len(line.points)}.values()
            )
            for index, lines in read.items()
        }

    def _check_region(self, frame: GreyImage) -> None:
        height, width = frame.shape
        if self.region and (self.region[0] >= width or self.region[1] >= height):
            raise InputError(f"--region starts outside the scans, which are {width}×{height} pixels")

    def _boxes(self, frame: GreyImage, view: View) -> list[Box]:
        x, y, width, height = self.region or (0, 0, *frame.shape[::-1])
        part = frame[y : y + height, x : x + width]
        if not part.size:
            return []
        boxes = find_boxes(part, round(view.side_px * min(_MOST_ZOOM * np.sqrt(part.size), 1)))
        return [box._replace(centre=box.centre + np.array([x, y])) for box in boxes]


def _box_around(row: NDArray[Any], mirrored: bool) -> Box:
    """Of one row's poses, with most of a character's room at each end."""
    step, down = row[:, 2:].mean(axis=0).reshape(2, 2)
    way = row[-1, :2] - row[0, :2] + step
    along = way / np.hypot(*way)
    across = np.array([-along[1], along[0]])
    length_px = float(np.hypot(*way) + 1.6 * CELL_WIDTH * np.hypot(*step))
    height_px = _BOX_HEIGHT * INK_HEIGHT * abs(float(down @ across))
    return Box((row[0, :2] + row[-1, :2]) / 2, along, -across if mirrored else across, length_px, height_px)


def _in_cells(line: Line, row: NDArray[Any]) -> NDArray[Any]:
    if len(line.points) == len(row):
        return line.odds
    if not len(line.points):
        return np.zeros((len(row), BLANK))
    apart = abs(np.subtract.outer(row[:, :2] @ line.box.along, line.points @ line.box.along))
    nearest, reach = apart.argmin(axis=1), CELL_WIDTH / 2 * np.hypot(*row[0, 2:4])
    mutual = (apart.argmin(axis=0)[nearest] == np.arange(len(row))) & (apart.min(axis=1) < reach)
    return np.asarray(line.odds[nearest] * mutual[:, None])
