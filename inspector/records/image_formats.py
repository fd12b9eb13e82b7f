"""From a file's bytes to its pixels, through decoders that report damage.

OpenCV and Pillow patch up a damaged JPEG or TIFF in silence, so simplejpeg and tifffile decode those.
Pillow tells the size of a file beforehand, since a decoder allocates whatever the file claims.
"""

import io
import logging
import re
import warnings
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from math import prod
from typing import Any, NamedTuple

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import BmpImagePlugin, ExifTags, Image, JpegImagePlugin, PngImagePlugin, PpmImagePlugin
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPage

from inspector.errors import InputError

MAX_PIXELS = 64_000_000  # an A4 page at 600 dpi has 35 million
MAX_SIDE_PX = 16_384  # a line-scan sensor's length; the search for tilted print needs memory as its square
_BMP_HEAD_BYTES = 14 + 124 + 4 * 256  # the longest header and palette
_MAX_CHANNELS = 5  # CMYK and alpha
_MAX_PAGES = 16  # looked at; an image with its thumbnails has fewer
_THUMBNAIL_SHARE = 1 / 3  # of the image's pixels, at most
_JPEG_DAMAGE = re.compile("Premature end|premature end|bad Huffman|bad arithmetic|instead of RST|progression")
_JPEG_LEFTOVER = re.compile(r"(\d+) extraneous bytes before marker 0x(d[0-79])")

# A damaged file gets one message: ours.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
logging.getLogger("tifffile").disabled = True


class Decoded(NamedTuple):
    pixels: NDArray[Any]  # upright and without alpha: grey or BGR, uint8 or uint16
    bits: int | None = None  # how many bits of a 16-bit word are in use, if the file says


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        raise InputError(
            f"{width}×{height} is over the limit of {MAX_PIXELS:,} pixels, or of {MAX_SIDE_PX:,} on a side"
        )


def decode(data: bytes, name: str) -> Decoded:
    """The kind of image comes from its content, whatever its suffix. `name` is for messages."""
    for kind, signatures, decoder in _KINDS:
        if data.startswith(signatures):
            try:
                return decoder(data)
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
            except Exception as error:  # the decoders name no fixed set
                raise InputError(f"{name}: this {kind} image is damaged or incomplete") from error
    raise InputError(f"{name}: {'not a PNG, JPEG, BMP, TIFF or PGM image' if data else 'the file is empty'}")


def _png(data: bytes) -> Decoded:
    header = PngImagePlugin.PngImageFile(io.BytesIO(data))
    header.verify()  # or libpng prints a complaint of its own
    return Decoded(_by_opencv(data, header))


def _bmp(data: bytes) -> Decoded:
    rows_at = int.from_bytes(data[10:14], "little")
    header = _bmp_header(data[: min(rows_at or _BMP_HEAD_BYTES, _BMP_HEAD_BYTES)])
    match header.tile:
        case [("raw", _, start, ("L", int(stride), int(step)))] if 0 < header.width <= stride:
            # As grey cameras save them. OpenCV would look each byte up in the palette.
            check_size(*header.size)
            rows = np.frombuffer(data, np.uint8, header.height * stride, start).reshape(-1, stride)
            return Decoded(rows[::step, : header.width].copy())
    return Decoded(_by_opencv(data, header))


@lru_cache(maxsize=8)
def _bmp_header(head: bytes) -> BmpImagePlugin.BmpImageFile:
    """A camera's files all begin alike, and Pillow takes longer over the palette than we do over the rows."""
    return BmpImagePlugin.BmpImageFile(io.BytesIO(head))


def _pgm(data: bytes) -> Decoded:
    header = PpmImagePlugin.PpmImageFile(io.BytesIO(data))
    match header.tile[0].args:
        case (_, int(white)):
            return Decoded(_by_opencv(data, header), _bits_up_to(white))
    return Decoded(_by_opencv(data, header))


def _by_opencv(data: bytes, header: Image.Image) -> NDArray[Any]:
    check_size(*header.size)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if pixels is None:
        raise ValueError("OpenCV cannot decode it")
    return pixels


def _jpeg(data: bytes) -> Decoded:
    header, orientation = JpegImagePlugin.JpegImageFile(io.BytesIO(data)), 1
    check_size(*header.size)
    if "exif" in header.info:
        with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
            orientation = header.getexif().get(ExifTags.Base.Orientation, 1)
    pixels = _sound_jpeg(data, "GRAY" if header.mode == "L" else "BGR")
    return Decoded(_by_opencv(data, header) if pixels is None else _upright(pixels, orientation))


def _sound_jpeg(data: bytes, colours: str) -> NDArray[Any] | None:
    """Raises if libjpeg finds the picture damaged. None if it stops at an oddity, as some cameras write."""
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, colours, strict=True))
    except ValueError as complaint:
        # Bytes that are left over mean that the decoder fell out of step, unless they are padding.
        leftover = _JPEG_LEFTOVER.search(str(complaint))
        padded = leftover and bytes(int(leftover[1])) + b"\xff" + bytes.fromhex(leftover[2]) in data
        if _JPEG_DAMAGE.search(str(complaint)) or (leftover and not padded):
            raise
        return None


def _tiff(data: bytes) -> Decoded:
    with TiffFile(io.BytesIO(data)) as file:
        page = _only_page(file)
        _check_segments(page, data)
        if page.dtype not in (np.bool_, np.uint8, np.uint16):
            raise InputError(f"its pixels are {page.dtype}; save it with 8 to 16 bits, unsigned")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        pixels, bits = _tiff_colours(page, samples)
        return Decoded(_upright(pixels, page.tags.valueof("Orientation", 1)), bits)


def _only_page(file: TiffFile) -> TiffPage:
    """A thumbnail is no page, wherever it stands."""
    pages = [page.aspage() for page in islice(file.pages, _MAX_PAGES)]
    pages += [page.aspage() for page in islice(chain(*(page.pages or () for page in pages)), _MAX_PAGES)]
    largest, *others = sorted(pages, key=lambda page: (-_area(page), page.is_reduced))
    rivals = (page for page in others if not (page.is_reduced or page.is_mask))
    if any(_area(page) > _THUMBNAIL_SHARE * _area(largest) for page in rivals):
        raise InputError("this TIFF has several pages; save each as a file of its own")
    return largest


def _area(page: TiffPage) -> int:
    return page.imagewidth * page.imagelength


def _check_segments(page: TiffPage, data: bytes) -> None:
    """tifffile would fill a missing strip with black, and let libjpeg patch up a damaged one."""
    check_size(page.imagewidth, page.imagelength)
    check_size(page.tilewidth, page.tilelength)
    segments = list(zip(page.dataoffsets, page.databytecounts, strict=True))
    if page.samplesperpixel > _MAX_CHANNELS or max(page.imagedepth, page.tiledepth) > 1:
        raise InputError("this TIFF holds a stack of images; save each as a file of its own")
    if not _area(page) or len(segments) < prod(page.chunked) or not all(map(all, segments)):
        raise ValueError("a strip is missing")
    if page.compression == COMPRESSION.JPEG:
        for start, size in segments:
            tables = page.jpegtables[:-2] if page.jpegtables else data[start : start + 2]
            jpeg = tables + data[start + 2 : start + size]
            check_size(*JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg)).size)
            _sound_jpeg(jpeg, "GRAY")


def _tiff_colours(page: TiffPage, samples: NDArray[Any]) -> Decoded:
    depth = page.bitspersample
    bits = depth if 8 < depth < 16 else _bits_up_to(int(np.max(page.tags.valueof("MaxSampleValue", 0))))
    space = page.tags.valueof("PhotometricInterpretation", PHOTOMETRIC.MINISBLACK)
    if space == PHOTOMETRIC.PALETTE:
        palette = np.asarray(page.colormap)[::-1].T
        palette = palette >> 8 if palette.max() > 255 else palette  # some writers store 8 bits
        return Decoded(palette.astype(np.uint8)[samples[..., 0].astype(np.uint16)])
    if depth < 8:
        samples = samples.astype(np.uint8) * np.uint8(255 // (2**depth - 1))
    white = 255 if depth <= 8 else 2 ** (bits or 16) - 1
    if space == PHOTOMETRIC.MINISBLACK:
        return Decoded(samples[..., 0], bits)
    if space == PHOTOMETRIC.MINISWHITE:
        return Decoded(white - np.minimum(samples[..., 0], white), bits or 16)
    if space == PHOTOMETRIC.RGB or (space == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG):
        return Decoded(cv2.cvtColor(samples, cv2.COLOR_RGB2BGR), bits)
    if space == PHOTOMETRIC.YCBCR:
        return Decoded(cv2.cvtColor(samples[..., [0, 2, 1]], cv2.COLOR_YCrCb2BGR), bits)
    if space == PHOTOMETRIC.SEPARATED:
        light = white - samples
        return Decoded(cv2.multiply(light[..., [2, 1, 0]], light[..., [3] * 3], scale=1 / white), bits or 16)
    raise InputError(f"its colours are {PHOTOMETRIC(space).name}; save it as grey or RGB")


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """By the eight orientations of TIFF and EXIF."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _bits_up_to(white: int) -> int | None:
    """65535 says nothing: programs write it whatever the camera's depth."""
    return white.bit_length() if 8 < white.bit_length() < 16 else None


_KINDS = (
    ("PNG", (b"\x89PNG",), _png),
    ("JPEG", (b"\xff\xd8",), _jpeg),
    ("BMP", (b"BM",), _bmp),
    ("TIFF", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), _tiff),
    ("PGM", (b"P2", b"P3", b"P5", b"P6"), _pgm),
)
