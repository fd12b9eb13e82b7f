"""The one image loader: any usual file in, an 8-bit frame out, grey or BGR."""

import io
import os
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
from inspector.records.image_formats import decode
from inspector.secrecy.sealing import unsealed

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm"})
MAX_IMAGE_BYTES = 256_000_000
# Few and far apart, so that exposure and print rarely move a frame from one to the next.
DEPTHS = (10, 12, 16)
_DEPTH_SAMPLES = 9
_COLOUR_STEP_PX = 8  # between the pixels that are searched for colour
_GREY_SPREAD = 3  # levels between the channels of a grey pixel, from a video decoder's rounding

_natural = natsort_keygen()


def load_image(path: Path | str, usual_bits: int | None = None) -> NDArray[np.uint8]:
    """The image as `to_frame` gives it. `usual_bits` is what `usual_depth` says of its folder."""
    return decode_image(read_image_file(path), str(path), usual_bits)


def load_grey(path: Path | str, usual_bits: int | None = None) -> NDArray[np.uint8]:
    """The grey that an inspection makes of the image."""
    return to_grey8(load_image(path, usual_bits))


def decode_image(data: bytes, name: str, usual_bits: int | None = None) -> NDArray[np.uint8]:
    """As `load_image`, from a file's content. `name` is for messages."""
    pixels, bits = decode(data, name)
    if bits is None and usual_bits and pixels.dtype == np.uint16:
        bits = max(usual_bits, _depth(pixels))
    return to_frame(pixels, bits)


def to_frame(array: NDArray[Any], bits: int | None = None) -> NDArray[np.uint8]:
    """8-bit BGR (rows, columns, 3) if the image has colour, else grey (rows, columns), however it is stored.

    Every source ends in this, so a recorded frame replays as the line saw it.
    """
    array = _to_8_bits(array, bits)
    if array.ndim == 3 and array.shape[2] >= 3 and _has_colour(array):
        return np.ascontiguousarray(array[..., :3])
    return to_grey8(array)


def to_grey8(array: NDArray[Any], bits: int | None = None) -> NDArray[np.uint8]:
    """8-bit grey from grey, BGR or BGRA."""
    array = _to_8_bits(array, bits)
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
            pixels, bits = decode(read_image_file(path), str(path))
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
            return unsealed(file.read(size), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _to_8_bits(array: NDArray[Any], bits: int | None) -> NDArray[Any]:
    """16-bit words lose their low bits and are never stretched, since faint print is judged by contrast.

    Without `bits`, the depth is the least of 10, 12 and 16 that holds the brightest value.
    """
    if array.dtype not in (np.uint8, np.uint16):
        raise InputError(f"pixels of type {array.dtype} are not supported; use 8 to 16 bits, unsigned")
    if array.dtype == np.uint16:
        array = array >> ((bits or _depth(array)) - 8)
        array = np.minimum(array, 255, out=array).astype(np.uint8)
    return array


def _has_colour(image: NDArray[np.uint8]) -> bool:
    size = [-(-side // _COLOUR_STEP_PX) for side in image.shape[1::-1]]
    blue, green, red, *_ = cv2.split(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST))
    return max(cv2.norm(green, other, cv2.NORM_INF) for other in (blue, red)) > _GREY_SPREAD


def _depth(pixels: NDArray[Any]) -> int:
    needed = int(pixels.max()).bit_length()
    return next(depth for depth in DEPTHS if depth >= needed)
