"""What an image file says of itself. OpenCV allocates whatever a file claims, and does not tell its depth."""

import io
import re
import struct
import warnings
from typing import NamedTuple

from PIL import TiffImagePlugin, TiffTags

from inspector.errors import InputError

_GAP = rb"(?:\s|#[^\r\n]*+)++"
_PGM = re.compile(rb"P[2356]" + (_GAP + rb"(\d{1,9})") * 3)
_JPEG_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class Header(NamedTuple):
    kind: str
    width: int
    height: int
    bits: int | None = None  # how many bits of a decoded 16-bit word are in use, if the file says


def read_header(data: bytes, name: str) -> Header:
    """The kind of image comes from its content, whatever its suffix."""
    try:
        if data.startswith(b"\x89PNG"):
            return _png(data)
        if data.startswith(b"BM"):
            width, height = struct.unpack_from("<HH" if data[14:15] == b"\x0c" else "<ii", data, 18)
            return Header("BMP", width, abs(height))
        if data.startswith(b"\xff\xd8"):
            return _jpeg(data)
        if data.startswith(tuple(TiffImagePlugin.PREFIXES)):
            return _tiff(data, name)
        if match := _PGM.match(data):
            width, height, white = map(int, match.groups())
            return Header("PGM", width, height, _bits_up_to(white))
    except InputError:
        raise
    except (struct.error, SyntaxError, OSError, LookupError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{name}: this image is damaged or incomplete") from error
    raise InputError(f"{name}: {'not a PNG, JPEG, BMP, TIFF or PGM image' if data else 'the file is empty'}")


def _png(data: bytes) -> Header:
    # Checked here because libpng would print a complaint of its own about a file that is cut short.
    if data.rfind(b"IEND\xaeB`\x82") < 0:
        raise ValueError("no end marker")
    return Header("PNG", *struct.unpack_from(">II", data, 16))


def _jpeg(data: bytes) -> Header:
    """Pillow would take half as long over this as the inspection of the card does."""
    place = 2
    while segment := _JPEG_SEGMENT.search(data, place):
        length, height, width = struct.unpack_from(">HxHH", data, segment.end())
        if segment[0][1] in _JPEG_FRAMES:
            return Header("JPEG", width, height)
        place = segment.end() + length
    raise ValueError("no frame header")


def _tiff(data: bytes, name: str) -> Header:
    page = _tiff_page(data, None)
    size = int(page["ImageWidth"]), int(page["ImageLength"])
    if page["next"]:
        second = _tiff_page(data, page["next"])
        if (second.get("ImageWidth"), second.get("ImageLength")) == size:  # a thumbnail is no page
            raise InputError(f"{name}: this TIFF has several pages; save each as a file of its own")
    if page.get("BitsPerSample") in (10, 12, 14):
        return Header("TIFF", *size, 16)  # OpenCV unpacks these into the high bits
    return Header("TIFF", *size, _bits_up_to(int(page.get("MaxSampleValue", 0))))


def _tiff_page(data: bytes, offset: int | None) -> dict[str, int]:
    """The first value of each tag. Pillow's image class would refuse some depths that OpenCV reads."""
    tags = TiffImagePlugin.ImageFileDirectory_v2(data[:16] if data[2:3] == b"+" else data[:8])
    file = io.BytesIO(data)
    file.seek(offset or tags.next)
    with warnings.catch_warnings(action="ignore"):
        tags.load(file)
        named = {TiffTags.lookup(tag).name: value for tag, value in tags.items() if value}
    firsts = {tag: value[0] if isinstance(value, tuple) else value for tag, value in named.items()}
    return firsts | {"next": tags.next}


def _bits_up_to(white: int) -> int | None:
    """65535 says nothing: programs write it whatever the camera's depth."""
    return white.bit_length() if 8 < white.bit_length() < 16 else None
