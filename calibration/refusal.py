"""Why teaching stops, with a picture of what it saw."""

from collections.abc import Collection, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.held_out import Located
from calibration.scans import Scan
from calibration.second_reader import SecondReader
from inspector.errors import InputError
from inspector.secrecy.illegible import illegible
from inspector.vision.card.field_result import cell_boxes, outline_around
from inspector.vision.drawing import annotate
from inspector.vision.print_model import Layout

_MOST_NAMED = 12


class Refusal(InputError):
    def __init__(self, message: str, picture: NDArray[np.uint8] | None = None) -> None:
        super().__init__(message)
        self.picture = picture


def listing(faults: Mapping[str, str]) -> str:
    lines = [f"{name}: {why}" for name, why in faults.items()]
    if len(lines) > _MOST_NAMED:
        lines[_MOST_NAMED:] = [f"and {len(lines) - _MOST_NAMED} more"]
    return "".join(f"\n  {line}" for line in lines)


def text_picture(scan: Scan, reader: SecondReader) -> NDArray[np.uint8]:
    """A scan with each line of text outlined. None is legible, as any could be a secret."""
    outlines = [line.box.corners for line in reader.lines(scan)]
    tallest = max((min(cv2.minAreaRect(np.asarray(one, np.float32))[1]) for one in outlines), default=0)
    return annotate(illegible(scan.load(), tallest), outlines, (), outline=True)


def cells_picture(located: Located, layout: Layout, positions: Collection[int] = ()) -> NDArray[np.uint8]:
    """One print with its cells. It is legible only if it is a key that is no secret, and nothing else is."""
    scan, boxes = located.scan, cell_boxes(located.detection.poses, layout.widths)
    frame = scan.load()
    picture = illegible(frame, float(np.hypot(*(boxes[0, 3] - boxes[0, 0]))))
    if scan.is_key:
        around = np.rint(outline_around(boxes)).astype(np.int32)
        picture = np.where(cv2.fillConvexPoly(np.zeros_like(frame), around, (1,)) > 0, frame, picture)
    return annotate(picture, boxes, positions, crop=True, outline=True)
