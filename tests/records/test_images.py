import io
import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from inspector.errors import InputError
from inspector.records.image_formats import MAX_SIDE_PX
from inspector.records.images import (
    MAX_IMAGE_BYTES,
    decode_image,
    encode_image,
    list_images,
    load_grey,
    load_image,
    save_image,
    to_grey8,
    usual_depth,
)
from tests.support import ODD_LETTER

GREY = (np.arange(24 * 32).reshape(24, 32) // 3).astype(np.uint8)
WIDE = GREY.astype(np.uint16)
COLOUR = np.dstack([GREY, 255 - GREY, GREY // 2])  # blue, green, red
RGB = COLOUR[..., ::-1]
SUFFIXES = [".png", ".bmp", ".tif", ".pgm", ".jpg"]


def by_pillow(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def by_tifffile(*pages, **options):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for page in pages:
            writer.write(page, **options)
    return file.getvalue()


def packed_tiff(pixels, bits):
    """Samples that follow one another with no padding, as some cameras write them."""
    stream = np.packbits((pixels[..., None] >> np.arange(bits - 1, -1, -1) & 1).astype(np.uint8)).tobytes()
    height, width = pixels.shape
    tags = {256: width, 257: height, 258: bits, 259: 1, 262: 1, 273: 8, 277: 1, 278: height, 279: len(stream)}
    entries = b"".join(struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    return (
        b"II*\0"
        + struct.pack("<I", 8 + len(stream))
        + stream
        + struct.pack("<H", len(tags))
        + entries
        + bytes(4)
    )


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, mode) for kind in ("PNG", "TIFF", "BMP") for mode in ("L", "RGB", "RGBA", "P")]
    + [("PNG", "LA"), ("TIFF", "LA"), ("TIFF", "CMYK"), ("PPM", "L")],
)
def test_every_kind_gives_the_same_grey(kind, mode):
    assert np.array_equal(decode_image(by_pillow(Image.fromarray(GREY).convert(mode), kind), "x"), GREY)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_images_give_their_8_bit_original(suffix, bits):
    for pixels in WIDE << (bits - 8), np.round(GREY / 255 * (2**bits - 1)).astype(np.uint16):
        assert np.array_equal(decode_image(encode_image(pixels, suffix), "x"), GREY)


@given(st.integers(1, 9), st.integers(1, 9), st.booleans())
def test_a_grey_bmp_of_any_width_and_row_order_reads_as_opencv_reads_it(height, width, top_first):
    data = bytearray(encode_image(GREY[:height, :width] * 7, ".bmp"))
    struct.pack_into("<i", data, 22, -height if top_first else height)
    assert np.array_equal(decode_image(bytes(data), "x"), cv2.imdecode(np.array(data), cv2.IMREAD_GRAYSCALE))


def test_a_jpegs_thumbnail_does_not_hide_its_size():
    thumbnail, data = encode_image(GREY[:8, :8], ".jpg"), encode_image(GREY, ".jpg")
    data = data[:2] + b"\xff\xff\xe2" + struct.pack(">H", len(thumbnail) + 2) + thumbnail + data[2:]
    assert decode_image(data, "x").shape == GREY.shape
    assert decode_image(by_pillow(Image.fromarray(GREY), "JPEG", progressive=True), "x").shape == GREY.shape


def test_deep_colour():
    assert np.array_equal(decode_image(encode_image(np.dstack([WIDE << 4] * 3), ".tif"), "x"), GREY)


def test_a_dim_frame_is_not_stretched():
    assert np.array_equal(to_grey8((WIDE // 3) << 4), GREY // 3)


def test_a_stated_depth_holds_however_dark_the_frame():
    dark = (WIDE // 8) << 4
    for data in (
        b"P5\n# camera\n32 24\n4095\n" + dark.astype(">u2").tobytes(),
        packed_tiff(dark, 12),
        packed_tiff(dark >> 2, 10),
        by_pillow(Image.fromarray(dark), "TIFF", tiffinfo={281: 4095}),
    ):
        assert np.array_equal(decode_image(data, "x"), GREY // 8)


def test_a_dark_frame_takes_the_depth_of_its_folder(tmp_path):
    for index, pixels in enumerate([WIDE // 8, WIDE, WIDE]):
        save_image(tmp_path / f"{index}.tif", pixels << 4)
    paths = list_images(tmp_path)
    assert np.array_equal(load_image(paths[0], usual_depth(paths)), GREY // 8)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_as_viewers_show_it(kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = by_pillow(Image.fromarray(GREY), kind, exif=exif)
    assert np.array_equal(decode_image(data, "x"), ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kept", [0.1, 0.6, 0.9])
def test_a_truncated_file_is_refused_quietly(suffix, kept, capfd):
    data = encode_image(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8), suffix)
    with pytest.raises(InputError, match=r"card: .*damaged"):
        decode_image(data[: int(len(data) * kept)], "card")
    assert capfd.readouterr().err == ""


def test_a_small_file_that_claims_a_huge_image_is_refused():
    jpeg, png, bmp = (bytearray(encode_image(GREY, suffix)) for suffix in (".jpg", ".png", ".bmp"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 30_000, 30_000)
    struct.pack_into(">II", png, 16, 30_000, 30_000)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    struct.pack_into("<ii", bmp, 18, 30_000, -30_000)
    tiff = packed_tiff(WIDE, 12).replace(struct.pack("<IHH", 1, 32, 0), struct.pack("<IHH", 1, 30_000, 0))
    tiff = tiff.replace(struct.pack("<IHH", 1, 24, 0), struct.pack("<IHH", 1, 30_000, 0))
    for data in jpeg, png, bmp, tiff, b"P5 30000 30000 255\n":
        with pytest.raises(InputError, match="30000×30000 is over the limit"):
            decode_image(bytes(data), "x")


def test_what_is_no_single_image_is_refused(tmp_path):
    page = Image.fromarray(GREY)
    for data, message in [
        (b"", "empty"),
        (b"file,number", "not a PNG"),
        (by_pillow(page, "TIFF", save_all=True, append_images=[page]), "several pages"),
        (by_pillow(page.convert("F"), "TIFF"), "float32"),
    ]:
        with pytest.raises(InputError, match=message):
            decode_image(data, "x")
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(MAX_IMAGE_BYTES + 1)
    with pytest.raises(InputError, match="at most 256 MB"):
        load_image(tmp_path / "huge.png")


def test_a_folder_is_listed_in_natural_order_without_strays(tmp_path):
    names = ["card_2.PNG", "Card_9.JPG", "card_10.tiff", f"gr{ODD_LETTER}sse.bmp", "卡.pgm"]
    for name in names:
        save_image(tmp_path / name, GREY)
    for stray in "Thumbs.db", "._card_2.PNG", "labels.csv", "png":
        (tmp_path / stray).touch()
    (tmp_path / "old.png").mkdir()
    assert [path.name for path in list_images(tmp_path)] == names
    assert all(load_image(path).shape == GREY.shape for path in list_images(tmp_path))


@settings(max_examples=400)
@given(
    st.sampled_from(SUFFIXES), st.lists(st.tuples(st.integers(-160, 160), st.integers(0, 255)), max_size=6)
)
def test_a_damaged_file_gives_an_image_or_a_message(suffix, damage):
    data = bytearray(encode_image(GREY, suffix))
    for place, value in damage:
        data[place % len(data)] = value
    with suppress(InputError):
        image = decode_image(bytes(data), "x")
        assert image.shape[2:] in ((), (3,)) and image.dtype == np.uint8


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [(kind, mode, {}) for kind in ("PNG", "TIFF", "BMP") for mode in ("RGB", "RGBA", "P")]
    + [("TIFF", "CMYK", {}), ("TIFF", "YCbCr", {}), ("PPM", "RGB", {})]
    + [("JPEG", mode, {"quality": 100, "subsampling": 0}) for mode in ("RGB", "CMYK")]
    + [("TIFF", mode, {"compression": "jpeg", "quality": 100}) for mode in ("RGB", "YCbCr")],
)
def test_a_colour_file_gives_bgr_and_its_grey_on_request(kind, mode, options, tmp_path):
    image = Image.fromarray(RGB).convert(mode, palette=Image.Palette.ADAPTIVE)
    (path := tmp_path / "card").write_bytes(by_pillow(image, kind, **options))
    assert cv2.absdiff(load_image(path), COLOUR).max() <= 4
    assert np.array_equal(load_grey(path), cv2.cvtColor(load_image(path), cv2.COLOR_BGR2GRAY))


def test_a_colour_jpeg_that_holds_only_grey_is_grey():
    assert decode_image(encode_image(np.dstack([GREY] * 3), ".jpg"), "x").shape == GREY.shape


@pytest.mark.parametrize(
    ("data", "wanted"),
    [
        (by_tifffile(np.dstack([RGB, GREY]), photometric="rgb", extrasamples=["unassalpha"]), COLOUR),
        (by_tifffile(~(WIDE << 8), photometric="miniswhite"), GREY),
        (by_tifffile(~GREY, photometric="miniswhite"), GREY),
        (by_pillow(Image.fromarray(GREY > 99), "TIFF", compression="group4"), (GREY > 99) * 255),
        (by_tifffile(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"), COLOUR),
        (by_tifffile(np.moveaxis(RGB, 2, 0) * np.uint16(257), photometric="rgb", planarconfig=2), COLOUR),
        (by_tifffile(GREY[::4, ::4], GREY), GREY),
        (by_tifffile(GREY, GREY[::4, ::4]), GREY),
        (by_tifffile(WIDE << 4, compression="lzw", predictor=True, tile=(16, 16)), GREY),
    ],
    ids=["alpha", "white 16", "white 8", "fax", "planar", "planar 16", "thumb first", "thumb last", "tiles"],
)
def test_every_layout_of_tiff_gives_its_picture(data, wanted):
    assert np.array_equal(decode_image(data, "x"), wanted)


@pytest.mark.parametrize(
    ("kind", "compression"),
    [("JPEG", None), ("PNG", None), ("TIFF", "tiff_lzw"), ("TIFF", "tiff_adobe_deflate"), ("TIFF", "jpeg")],
)
def test_a_file_damaged_in_the_middle_is_refused_quietly(kind, compression, capfd):
    noise = np.random.default_rng(0).integers(0, 256, (96, 96), np.uint8)
    data = bytearray(by_pillow(Image.fromarray(noise), kind, compression=compression))
    data[len(data) // 2 : len(data) // 2 + 512] = bytes(512)
    with pytest.raises(InputError, match="damaged"):
        decode_image(bytes(data), "x")
    assert capfd.readouterr().err == ""


def test_the_harmless_oddities_of_cameras_jpegs_are_no_damage():
    clean = encode_image(GREY, ".jpg")
    scan = clean.index(b"\xff\xda")
    for odd in (
        clean[:-2] + bytes(40) + clean[-2:],
        clean + b"trailer",
        clean[:scan] + b"gap" + clean[scan:],
        clean[: scan + 8] + b"\0" + clean[scan + 9 :],  # no last coefficient, as some phones write
    ):
        assert np.array_equal(decode_image(odd, "x"), decode_image(clean, "x"))


def test_a_side_has_a_limit_of_its_own():
    assert decode_image(encode_image(np.zeros((2, MAX_SIDE_PX), np.uint8)), "x").shape == (2, MAX_SIDE_PX)
    with pytest.raises(InputError, match="16,384 on a side"):
        decode_image(encode_image(np.zeros((2, MAX_SIDE_PX + 1), np.uint8)), "x")
