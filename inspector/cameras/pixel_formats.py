"""From an industrial camera's buffer to an 8-bit frame, grey or BGR. Formats have their GenICam names."""

import re
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.cameras.camera import Image
from inspector.errors import InputError
from inspector.records.images import to_frame, to_grey8

Converter = Callable[[NDArray[np.uint8]], NDArray[Any]]

_MOSAICS = {
    "BayerRG": cv2.COLOR_BayerRGGB2BGR,
    "BayerGR": cv2.COLOR_BayerGRBG2BGR,
    "BayerGB": cv2.COLOR_BayerGBRG2BGR,
    "BayerBG": cv2.COLOR_BayerBGGR2BGR,
}


class PixelFormat:
    def __init__(self, name: str) -> None:
        self._bits_per_pixel, self._convert = _describe(name)

    def frame(self, data: bytes | bytearray, width: int, height: int, padding: int = 0) -> Image | None:
        """None if the data are too few. `padding` is the number of bytes after each row."""
        row_bytes = width * self._bits_per_pixel // 8
        size = height * (row_bytes + padding)
        if not 0 < size <= len(data):
            return None
        rows = np.frombuffer(data, np.uint8, size).reshape(height, -1)[:, :row_bytes]
        return to_frame(self._convert(np.ascontiguousarray(rows)))


def _describe(name: str) -> tuple[int, Converter]:
    """The bits that a pixel takes up, and the way from rows of bytes to rows of pixels."""
    if match := re.fullmatch(r"(Mono|Bayer(?:RG|GR|GB|BG))(8|10|12|14|16)", name):
        kind, bits = match[1], int(match[2])
        return (8 if bits == 8 else 16), lambda rows: _one_plane(rows, kind, bits)
    if match := re.fullmatch(r"((?:RGB|BGR)[Aa]?)8(?:Packed)?", name):
        order = match[1].lower()
        return 8 * len(order), lambda rows: _blue_first(_in_groups(rows, len(order)), order)
    match name:
        case "Mono10Packed" | "Mono12Packed":  # two pixels' high bytes, with their low bits between them
            return 12, lambda rows: _in_groups(rows, 3)[..., ::2].reshape(len(rows), -1)
        case "Mono12p":
            return 12, _mono12p
        case "YUV422_8" | "YCbCr422_8" | "YUV422_YUYV_Packed":
            return 16, lambda rows: _yuv422(rows[:, ::2], rows[:, 1::2])
        case "YUV422_8_UYVY" | "YUV422Packed":
            return 16, lambda rows: _yuv422(rows[:, 1::2], rows[:, ::2])
    raise InputError(f'the pixel format {name} is not supported; set pixel_format = "Mono8"')


def _in_groups(rows: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    return rows.reshape(len(rows), -1, size)


def _one_plane(rows: NDArray[np.uint8], kind: str, bits: int) -> NDArray[Any]:
    plane = rows if bits == 8 else to_grey8(rows.view("<u2"), bits)
    return plane if kind == "Mono" else cv2.cvtColor(plane, _MOSAICS[kind])


def _blue_first(pixels: NDArray[np.uint8], order: str) -> NDArray[Any]:
    return pixels if order.startswith("b") else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)


def _yuv422(luma: NDArray[np.uint8], chroma: NDArray[np.uint8]) -> NDArray[Any]:
    """Cameras use the full range. OpenCV's own conversion takes it for television's, and stretches it."""
    blue, red = (
        cv2.resize(chroma[:, n::2], luma.shape[::-1], interpolation=cv2.INTER_NEAREST) for n in (0, 1)
    )
    return cv2.cvtColor(cv2.merge([luma, red, blue]), cv2.COLOR_YCrCb2BGR)


def _mono12p(rows: NDArray[np.uint8]) -> NDArray[Any]:
    """Two pixels in three bytes, lowest bit first."""
    low, middle, high = np.moveaxis(_in_groups(rows, 3), 2, 0)
    return np.dstack([low >> 4 | middle << 4, high]).reshape(len(rows), -1)
