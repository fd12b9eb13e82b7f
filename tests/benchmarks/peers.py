"""Three usual ways to read a number, each on one core.

A peer is taught from (rows, number) pairs of the scans, and `read(rows)` gives the digits it sees.
Finding and deskewing the rows is done for it, and is not timed.
"""

import os
from itertools import product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tests.benchmarks import rapid_ocr

os.environ["OMP_THREAD_LIMIT"] = "1"  # Tesseract reads this as it loads
import tesserocr

DIGITS = "0123456789"
TESSDATA = os.environ.get("TESSDATA_PREFIX", "/usr/share/tesseract-ocr/5/tessdata")
if not Path(TESSDATA, "eng.traineddata").exists():
    raise SystemExit(f"{TESSDATA} has no eng.traineddata: install tesseract-ocr-eng, or set TESSDATA_PREFIX.")

END_ROOM = 2.0  # character widths beyond each end of a row: enough for an extra character
ROOM = 0.25  # character heights above and below a row, as OCR engines want


class Row(NamedTuple):
    image: np.ndarray  # grey, level, at the frame's own resolution
    centres: np.ndarray  # x of each character, for cutting templates from the scans only
    cell: tuple[int, int]  # a character's width and height


def cut_rows(frame, boxes):
    """The rows of a number, from its characters' corners: (characters, 4, 2), clockwise from top left."""
    across, down = (boxes[:, 1] - boxes[:, 0]).mean(axis=0), (boxes[:, 3] - boxes[:, 0]).mean(axis=0)
    width, height = np.linalg.norm(across), np.linalg.norm(down)
    centres = boxes.mean(axis=1)
    rows = []
    for row in np.split(centres, np.flatnonzero(np.diff(centres @ across) < 0) + 1):
        along = (row[-1] - row[0]) / np.linalg.norm(row[-1] - row[0])
        axes = np.column_stack([along, [-along[1], along[0]]])
        margin = np.array([(0.5 + END_ROOM) * width, (0.5 + ROOM) * height])
        origin = row[0] - axes @ margin
        x = (row - origin) @ along
        image = cv2.warpAffine(
            frame,
            np.column_stack([axes, origin]),
            (round(x[-1] + margin[0]) + 1, round(2 * margin[1]) + 1),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        rows.append(Row(image, x, (round(width), round(height))))
    return rows


class TemplateMatching:
    """Slides each digit's mean picture along the row, and reads the peaks of normalised correlation."""

    name = "OpenCV template matching"
    SLACK_PX = 1  # of search above and below: the row is level already
    NEAREST = 0.6  # of a character's width: of two peaks that are nearer, only the higher counts
    TOLERANCE = 1.5  # a character may fall this many times as far short of 1 as the scans' worst

    def __init__(self, scans):
        self.cell = scans[0][0][0].cell
        cells = {digit: [] for digit in DIGITS}
        for rows, number in scans:
            places = [(row.image, (x, (len(row.image) - 1) / 2)) for row in rows for x in row.centres]
            for (image, centre), digit in zip(places, number, strict=True):
                cells[digit].append(cv2.getRectSubPix(image, self.cell, centre))
        self.templates = [np.mean(cells[digit], axis=0).round().astype(np.uint8) for digit in DIGITS]
        worst = min(np.sort(self._peaks(row)[1])[-len(row.centres)] for rows, _ in scans for row in rows)
        self.limit = 1 - self.TOLERANCE * (1 - worst)

    def read(self, rows):
        peaks = map(self._peaks, rows)
        return "".join(DIGITS[digit] for digits, scores in peaks for digit in digits[scores >= self.limit])

    def _peaks(self, row):
        spare = max((len(row.image) - self.cell[1]) // 2 - self.SLACK_PX, 0)
        band = row.image[spare : len(row.image) - spare]
        matches = [cv2.matchTemplate(band, template, cv2.TM_CCOEFF_NORMED) for template in self.templates]
        scores = np.max(matches, axis=1)
        best = scores.max(axis=0)
        window = np.ones((1, 2 * round(self.NEAREST * self.cell[0]) + 1), np.uint8)
        peaks = best == cv2.dilate(best[None], window)[0]
        return scores[:, peaks].argmax(axis=0), best[peaks]


class Tesseract:
    """One line, digits only, at the size and smoothing that read the scans best."""

    name = "Tesseract 5"
    HEIGHTS_PX = (20, 30, 40)  # of a character
    BLURS = (0, 0.04, 0.08)  # of its height; smoothing joins the dots of a dot-matrix print

    def __init__(self, scans):
        variables = {"tessedit_char_whitelist": DIGITS + " ", "tessedit_do_invert": "0"}
        self.engine = tesserocr.PyTessBaseAPI(TESSDATA, psm=tesserocr.PSM.SINGLE_LINE, variables=variables)
        self.setting = max(
            product(self.HEIGHTS_PX, self.BLURS),
            key=lambda setting: sum(self._read(rows, *setting) == number for rows, number in scans),
        )

    def read(self, rows):
        return self._read(rows, *self.setting)

    def _read(self, rows, height_px, blur):
        text = ""
        for row in rows:
            scale = height_px / row.cell[1]
            image = cv2.GaussianBlur(row.image, None, blur * row.cell[1]) if blur else row.image
            method = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=method)
            height, width = image.shape
            self.engine.SetImageBytes(image.tobytes(), width, height, 1, width)
            text += self.engine.GetUTF8Text()
        return _digits(text)


class RapidOcr:
    """The recognition network that comes with the package, without its text detector."""

    name = "RapidOCR, recognition only"

    def __init__(self, scans):
        self.engine = rapid_ocr.engine(whole_frame=False)

    def read(self, rows):
        return _digits("".join(text for row in rows for text in self.engine(row.image).txts or ()))


def _digits(text):
    return "".join(character for character in text if character in DIGITS)


PEERS = (TemplateMatching, Tesseract, RapidOcr)
