"""How kernels see a frame. A colour one is never converted whole: a pixel turns grey when it is read."""

from typing import Annotated

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from inspector.jit import loop
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.kernels.lanes import Lanes
from inspector.vision.kernels.memory import first_bytes

# (height, width). That of a colour frame is its blue channel, with green and red between the pixels.
Frame = Annotated[NDArray[np.uint8], "uint8", 2, "A"]
Pixels = NDArray[np.uint8]

BGR = 3  # bytes to a colour pixel
WEIGHTS, WEIGHT_BITS = (3735, 19235, 9798), 15  # as in OpenCV, by which the scans were made grey
_IN_256THS = np.rint(np.array(WEIGHTS) / 2 ** (WEIGHT_BITS - 8)).astype(np.uint16)


def frame_of(image: NDArray[np.uint8]) -> Frame:
    """Of a grey, BGR or BGRA image."""
    if image.ndim == 2:
        return np.ascontiguousarray(image)
    if image.shape[2] == BGR and min(image.shape) > 1:
        return np.ascontiguousarray(image)[..., 0]
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGRA2GRAY), np.uint8)


def grey_of(part: Frame) -> GreyImage:
    """A frame or a rectangle of one, for NumPy and OpenCV."""
    if part.strides[1] != BGR or not part.size:
        return part
    colours = as_strided(part, (*part.shape, BGR), (*part.strides, 1), writeable=False)
    return np.asarray(cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY), np.uint8)


@loop
def bytes_of(frame: Frame) -> tuple[Pixels, int]:
    """All of them in one row, and how many a pixel has."""
    height, width = frame.shape
    depth = BGR if width > 1 and frame.strides[1] == BGR else 1
    if (width > 1 and frame.strides[1] != depth) or (height > 1 and frame.strides[0] != width * depth):
        raise ValueError("a frame must be contiguous")
    return first_bytes(frame, height * width * depth), depth


@loop
def luminance(blue: Lanes, green: Lanes, red: Lanes) -> Lanes:
    """Of numbers, or of lanes of 32-bit integers."""
    return (blue * WEIGHTS[0] + green * WEIGHTS[1] + red * WEIGHTS[2] + (1 << WEIGHT_BITS - 1)) >> WEIGHT_BITS


@loop
def make_grey(colours: Pixels, grey: Pixels) -> None:
    """To within a grey level, as sixteen-bit sums take half the time."""
    for x in range(min(len(grey), len(colours) // BGR)):
        total = np.uint16(128)
        for k in range(BGR):
            total = np.uint16(total + np.uint16(colours[BGR * x + k]) * _IN_256THS[k])
        grey[x] = total >> np.uint16(8)
