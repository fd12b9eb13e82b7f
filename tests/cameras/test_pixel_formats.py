import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inspector.cameras.pixel_formats import PixelFormat
from inspector.errors import InputError

PAIRS = {  # two 12-bit pixels, as each format sends them
    "Mono12": lambda a, b: (a | b << 16).to_bytes(4, "little"),
    "Mono12p": lambda a, b: (a | b << 12).to_bytes(3, "little"),
    "Mono12Packed": lambda a, b: bytes([a >> 4, a & 15 | (b & 15) << 4, b >> 4]),
    "YUV422_8": lambda a, b: bytes([a >> 4, 128, b >> 4, 128]),
    "YUV422Packed": lambda a, b: bytes([128, a >> 4, 128, b >> 4]),
}


@given(
    st.sampled_from(list(PAIRS)), arrays(np.uint16, (3, 4), elements=st.integers(0, 4095)), st.integers(0, 3)
)
def test_a_format_gives_the_high_eight_bits(name, pixels, padding):
    pack = PAIRS[name]
    data = b"".join(pack(a, b) + pack(c, d) + bytes(padding) for a, b, c, d in pixels.tolist())
    assert np.array_equal(PixelFormat(name).frame(data, 4, 3, padding), pixels >> 4)
    assert PixelFormat(name).frame(data[:-1], 4, 3, padding) is None


def test_red_is_red_in_every_colour_format():
    reds = {"RGB8": [255, 0, 0] * 64, "BGRa8": [0, 0, 255, 255] * 64}
    for place, name in enumerate(["BayerRG8", "BayerGR8", "BayerGB8", "BayerBG8"]):
        reds[name] = np.tile((np.arange(4) == place).reshape(2, 2) * 255, (4, 4)).ravel().tolist()
    reds |= {"YUV422_8": [76, 85, 76, 255] * 32, "YUV422Packed": [85, 76, 255, 76] * 32}
    for name, data in reds.items():
        assert PixelFormat(name).frame(bytes(data), 8, 8)[4, 4].tolist() == pytest.approx([0, 0, 255], abs=1)


def test_an_unknown_format_says_what_to_set():
    with pytest.raises(InputError, match="Mono8"):
        PixelFormat("Coord3D_C16")
