"""From an industrial camera's buffer to 8-bit grey. Formats have their GenICam names."""

import re
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.cameras.camera import Image
from inspector.errors import InputError
from inspector.records.images import to_grey8

Converter = Callable[[NDArray[np.uint8]], NDArray[Any]]

_MOSAICS = {
    "BayerRG": cv2.COLOR_BayerRGGB2GRAY,
    "BayerGR": cv2.COLOR_BayerGRBG2GRAY,
    "BayerGB": cv2.COLOR_BayerGBRG2GRAY,
    "BayerBG": cv2.COLOR_BayerBGGR2GRAY,
}
_COLOURS = {
    "rgb": cv2.COLOR_RGB2GRAY,
    "bgr": cv2.COLOR_BGR2GRAY,
    "rgba": cv2.COLOR_RGBA2GRAY,
    "bgra": cv2.COLOR_BGRA2GRAY,
}


class PixelFormat:
    def __init__(self, name: str) -> None:
        self._bits_per_pixel, self._convert = _describe(name)

    def grey(self, data: bytes | bytearray, width: int, height: int, padding: int = 0) -> Image | None:
        """None if the data are too few. `padding` is the number of bytes after each row."""
        row_bytes = width * self._bits_per_pixel // 8
        size = height * (row_bytes + padding)
        if not 0 < size <= len(data):
            return None
        rows = np.frombuffer(data, np.uint8, size).reshape(height, -1)[:, :row_bytes]
        return np.ascontiguousarray(self._convert(np.ascontiguousarray(rows)))


def _describe(name: str) -> tuple[int, Converter]:
    """The bits that a pixel takes up, and the way from rows of bytes to rows of grey."""
    if match := re.fullmatch(r"(Mono|Bayer(?:RG|GR|GB|BG))(8|10|12|14|16)", name):
        kind, bits = match[1], int(match[2])
        return (8 if bits == 8 else 16), lambda rows: _one_plane(rows, kind, bits)
    if match := re.fullmatch(r"((?:RGB|BGR)[Aa]?)8(?:Packed)?", name):
        order = match[1].lower()
        return 8 * len(order), lambda rows: cv2.cvtColor(_in_groups(rows, len(order)), _COLOURS[order])
    match name:
        case "Mono10Packed" | "Mono12Packed":  # two pixels' high bytes, with their low bits between them
            return 12, lambda rows: _in_groups(rows, 3)[..., ::2].reshape(len(rows), -1)
        case "Mono12p":
            return 12, _mono12p
        case "YUV422_8" | "YCbCr422_8" | "YUV422_YUYV_Packed":
            return 16, lambda rows: rows[:, ::2]
        case "YUV422_8_UYVY" | "YUV422Packed":
            return 16, lambda rows: rows[:, 1::2]
    raise InputError(f'the pixel format {name} is not supported; set pixel_format = "Mono8"')


def _in_groups(rows: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    return rows.reshape(len(rows), -1, size)


def _one_plane(rows: NDArray[np.uint8], kind: str, bits: int) -> NDArray[Any]:
    plane = rows if bits == 8 else to_grey8(rows.view("<u2"), bits)
    return plane if kind == "Mono" else cv2.cvtColor(plane, _MOSAICS[kind])


def _mono12p(rows: NDArray[np.uint8]) -> NDArray[Any]:
    """Two pixels in three bytes, lowest bit first."""
    low, middle, high = np.moveaxis(_in_groups(rows, 3), 2, 0)
    return np.dstack([low >> 4 | middle << 4, high]).reshape(len(rows), -1)
