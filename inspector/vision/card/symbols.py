"""What bar and 2D codes have in common, on the line and in teaching."""

from typing import Any, NamedTuple

import numpy as np
import zxingcpp
from stdnum import ean

from inspector.vision.card.design import CORNERS
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.kernels.compiled import compiled

# For zxing-cpp, when a picture is upright and dark on light.
PLAIN: dict[str, Any] = {
    "try_rotate": False,
    "try_downscale": False,
    "try_invert": False,
    "text_mode": zxingcpp.TextMode.Plain,
}


class Symbol(NamedTuple):
    """A code that has decoded."""

    text: str
    corners: Floats2  # in its picture
    lines: float = 1.0  # the share of a bar code's height that decoded
    spare: float = 1.0  # the share of a 2D code's error correction that was not needed


def formats_of(symbology: str) -> zxingcpp.BarcodeFormats:
    """Not the pharmacies' forms of Code 39, as which some ordinary values would be rewritten."""
    names = ("Code39Std", "Code39Ext") if symbology == "Code39" else (symbology,)
    return zxingcpp.barcode_formats_from_str(",".join(names))


def is_linear(format_name: str) -> bool:
    return zxingcpp.BarcodeFormat[format_name] in zxingcpp.barcode_formats_list(
        zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.AllLinear)
    )


def has_check_digit(text: str) -> bool:
    return text.isascii() and text.isdigit() and bool(ean.calc_check_digit(text[:-1]) == text[-1])


@compiled
def corners_around(middle: complex, along: complex, down: complex) -> Floats2:
    """Of a parallelogram with these sides. Each is x + iy."""
    corners = np.empty(CORNERS.shape, np.float32)
    for i in range(len(corners)):
        corners[i, 0] = middle.real + CORNERS[i, 0] * along.real + CORNERS[i, 1] * down.real
        corners[i, 1] = middle.imag + CORNERS[i, 0] * along.imag + CORNERS[i, 1] * down.imag
    return corners


def corners_of(found: zxingcpp.Barcode) -> Floats2:
    position = found.position
    corners = position.top_left, position.top_right, position.bottom_right, position.bottom_left
    return np.array([(corner.x, corner.y) for corner in corners], np.float32)
