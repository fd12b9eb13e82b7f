"""The one image loader: any usual file in, 8-bit grey out."""

import io
import os
import struct
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from natsort import natsort_keygen
from numpy.typing import NDArray

from inspector.errors import InputError
from inspector.records.files import write_atomically
from inspector.records.image_headers import Header, read_header

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm"})
MAX_PIXELS = 64_000_000  # an A4 page at 600 dpi has 35 million
MAX_IMAGE_BYTES = 256_000_000
# Few and far apart, so that exposure and print rarely move a frame from one to the next.
DEPTHS = (10, 12, 16)
_DEPTH_SAMPLES = 9
_GREY_PALETTE = b"".join(bytes([level, level, level, 0]) for level in range(256))

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # a damaged file gets one message: ours

_natural = natsort_keygen()


def load_image(path: Path | str, usual_bits: int | None = None) -> NDArray[np.uint8]:
    """The image as grey rows × columns. `usual_bits` is what `usual_depth` says of its folder."""
    return decode_image(read_image_file(path), str(path), usual_bits)


def load_grey(path: Path | str, usual_bits: int | None = None) -> NDArray[np.uint8]:
    """The grey that an inspection makes of the image."""
    return to_grey8(load_image(path, usual_bits))


def decode_image(data: bytes, name: str, usual_bits: int | None = None) -> NDArray[np.uint8]:
    """As `load_image`, from a file's content. `name` is for messages."""
    pixels, bits = _decode(data, name)
    if bits is None and usual_bits and pixels.dtype == np.uint16:
        bits = max(usual_bits, _depth(pixels))
    return to_grey8(pixels, bits)


def to_grey8(array: NDArray[Any], bits: int | None = None) -> NDArray[np.uint8]:
    """8-bit grey from grey, BGR or BGRA.

    16-bit words lose their low bits and are never stretched, since faint print is judged by contrast.
    Without `bits`, the depth is the least of 10, 12 and 16 that holds the brightest value.
    """
    if array.dtype not in (np.uint8, np.uint16):
        raise InputError(f"pixels of type {array.dtype} are not supported; use 8 to 16 bits, unsigned")
    if array.dtype == np.uint16:
        array = array >> ((bits or _depth(array)) - 8)
        array = np.minimum(array, 255, out=array).astype(np.uint8)
    if array.ndim == 3:
        array = cv2.cvtColor(array, cv2.COLOR_BGR2GRAY) if array.shape[2] >= 3 else array[:, :, 0]
    return np.ascontiguousarray(array)


def usual_depth(paths: Sequence[Path | str]) -> int | None:
    """The depth that most of these images have, if they are 16-bit files that do not state one.

    Passed to `load_image`, it keeps a dark 12-bit frame from being taken for a bright 10-bit one.
    """
    sample = paths[:: len(paths) // _DEPTH_SAMPLES + 1]
    depths: Counter[int] = Counter()
    for path in sample:
        with suppress(InputError):
            pixels, bits = _decode(read_image_file(path), str(path))
            if pixels.dtype != np.uint16 or bits:
                return None
            depths[_depth(pixels)] += 1
    return next((depth for depth, count in depths.items() if 2 * count > len(sample)), None)


def is_image_name(name: str) -> bool:
    """False for other kinds of file, and for hidden ones such as macOS's `._card.png`."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in SUFFIXES


def natural_key(name: str) -> tuple[Any, str]:
    """Sorts `card_2` before `card_10`, whatever the letter case."""
    return _natural(name.casefold()), name


def image_names(folder: Path | str) -> list[str]:
    """The names of the images directly in `folder`, in natural order."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if is_image_name(entry.name) and not entry.is_dir()]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    return sorted(names, key=natural_key)


def list_images(folder: Path | str) -> list[Path]:
    """The images directly in `folder`, in natural order."""
    return [Path(folder, name) for name in image_names(folder)]


def encode_image(image: NDArray[Any], suffix: str = ".png") -> bytes:
    return cv2.imencode(suffix, image)[1].tobytes()


def save_image(path: Path | str, image: NDArray[Any]) -> None:
    """Write a grey or BGR image, whole or not at all, in the format that the suffix names."""
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(sorted(SUFFIXES))}")
    write_atomically(
        path, encode_image(to_grey8(image) if path.suffix.lower() == ".pgm" else image, path.suffix)
    )


def read_image_file(path: Path | str) -> bytes:
    try:
        with io.FileIO(path) as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_IMAGE_BYTES:
                raise InputError(f"{path}: an image file may have at most {MAX_IMAGE_BYTES // 10**6} MB")
            return file.read(size)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _decode(data: bytes, name: str) -> tuple[NDArray[Any], int | None]:
    """The pixels, upright and without alpha, and their depth if the file states it."""
    header = read_header(data, name)
    if header.width * header.height > MAX_PIXELS:
        raise InputError(f"{name}: {header.width}×{header.height} is over the limit of {MAX_PIXELS:,} pixels")
    if header.kind == "BMP" and (grey := _plain_bmp(data, header)) is not None:
        return grey, None
    # A JPEG stores its grey as a plane of its own, so the colour need not be decoded.
    flags = cv2.IMREAD_GRAYSCALE if header.kind == "JPEG" else cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    pixels = None
    with suppress(cv2.error):
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise InputError(f"{name}: this {header.kind} image is damaged or incomplete")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{name}: its pixels are {pixels.dtype}; save it with 8 to 16 bits, unsigned")
    return pixels, header.bits


def _plain_bmp(data: bytes, header: Header) -> NDArray[np.uint8] | None:
    """Grey cameras save plain rows, bottom first. OpenCV would look each byte up in the palette."""
    if data[54:1078] != _GREY_PALETTE:
        return None
    start, info_size, height, bits, compression = struct.unpack_from("<II4xi2xHI", data, 10)
    stride = -(-header.width // 4) * 4
    if (
        (info_size, bits, compression) != (40, 8, 0)
        or min(height, stride) <= 0
        or start + height * stride > len(data)
    ):
        return None
    rows = np.frombuffer(data, np.uint8, height * stride, start).reshape(height, stride)
    return rows[::-1, : header.width].copy()


def _depth(pixels: NDArray[Any]) -> int:
    needed = int(pixels.max()).bit_length()
    return next(depth for depth in DEPTHS if depth >= needed)
