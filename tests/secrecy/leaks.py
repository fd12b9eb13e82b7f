"""Searching whatever a line has written or said for secrets: in its bytes, and with a general OCR."""

import base64
import hashlib
import io
import os
import re
import zipfile
from functools import cache

import cv2
import numpy as np

EMBEDDED = re.compile(rb"(?:iVBORw0KGgo|/9j/)[A-Za-z0-9+/]{60,}={0,2}")  # a PNG or JPEG in base64
IMAGE_STARTS = b"\x89PNG", b"\xff\xd8\xff", b"BM"
RUN = 6  # characters of a long secret, in a picture, that count as a leak
PIN = 4
SMALLEST_PX = 24


@cache
def _ocr():
    """RapidOCR's own pipeline, which the product does not use."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    options = {"Global.log_level": "error", "Global.use_cls": False, "Det.limit_side_len": 64}
    return RapidOCR(params=options | {"EngineConfig.onnxruntime.intra_op_num_threads": 1})


class Search:
    """`secrets` must be found nowhere. What `public` values also hold proves nothing."""

    def __init__(self, secrets, public, width_px=1280):
        self.found, self.pictures, self.items = [], 0, 0
        self._seen, self._width_px, shown = set(), width_px, " ".join(public)
        self._shown = shown
        long = [r"\s?".join(re.findall(".{1,4}", one)) for one in secrets if len(one) > RUN]
        short = [one for one in secrets if len(one) <= RUN and one not in shown]
        # Four digits occur by chance in times, hashes and drawings, so they must stand as a value.
        alone = [rf"""(?:^|[,;>'"]|pin\W{{1,3}}){one}(?:$|[,;<'"\s])""" for one in short]
        self._in_bytes = re.compile("|".join(long + alone).encode(), re.MULTILINE | re.IGNORECASE)
        runs = {one[i : i + RUN] for one in secrets for i in range(len(one) - RUN + 1)}
        self._in_pictures = [one for one in (*runs, *short) if one not in shown]

    def folder(self, folder):
        for path in sorted(folder.rglob("*")):
            self.add(f"the name {path}", path.name.encode())
            if path.is_file():
                self.add(str(path), path.read_bytes())

    def add(self, where, content):
        if (digest := hashlib.sha256(content).digest()) in self._seen:
            return
        self._seen.add(digest)
        self.items += 1
        if content.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for name in archive.namelist():
                    self.add(f"{where}/{name}", archive.read(name))
        elif content.startswith(IMAGE_STARTS):
            self.picture(where, cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR))
        elif where.endswith(("brightness.npy", "glyphs.artwork.npy", "backdrop.picture.npy")):
            self._learned(where, np.load(io.BytesIO(content)))
        else:
            for text in EMBEDDED.findall(content):
                self.add(f"{where}, a picture", base64.b64decode(text))
            if match := self._in_bytes.search(EMBEDDED.sub(b"", content)):
                self.found.append((where, match.group()))

    def picture(self, where, image):
        if min(image.shape[:2]) < SMALLEST_PX:
            return
        self.pictures += 1
        if (scale := self._width_px / max(image.shape)) < 1:
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for line in _ocr()(image).txts or ():
            digits = re.sub(r"\W", "", line)
            if not self._is_public(digits):
                self.found += [(where, line) for one in self._in_pictures if one in digits][:1]

    def _is_public(self, line):
        """A row of a public number with one damaged character may hold some card's PIN by chance."""
        damaged = (f"{line[:i]}.{line[i + 1 :]}" for i in range(len(line)))
        return len(line) > PIN and bool(re.search("|".join(damaged), self._shown))

    def _learned(self, where, array):
        """A model's own pictures, stretched and enlarged. A strip is stored by its columns."""
        if array.size:
            array = array if where.endswith("brightness.npy") else array.T
            grey = cv2.normalize(np.nan_to_num(array), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
            self.picture(where, cv2.resize(grey, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC))
