import string
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.protocol.registers import (
    REASON_CODES,
    STATE_CODES,
    STOP_CODES,
    FromPlc,
    Order,
    Orders,
    ToPlc,
)
from inspector.protocol.status import State, Stop
from inspector.vision.reason import Reason

ORDERS = st.builds(Orders, st.sampled_from(Order), st.sampled_from(Order))
WORD = st.integers(0, 0xFFFF)
NUMBER = st.text(string.digits + string.ascii_uppercase, max_size=64)


@given(st.builds(FromPlc, WORD, WORD, NUMBER, st.integers(0, 2**32 - 1), WORD, NUMBER), ORDERS)
def test_a_block_survives_the_wire_in_every_order(written, orders):
    words = written.encode(orders)
    assert len(words) == FromPlc.size()
    assert FromPlc.decode(words, orders) == written


@given(st.lists(WORD, min_size=FromPlc.size(), max_size=FromPlc.size()), ORDERS)
def test_any_registers_can_be_read(words, orders):
    written = FromPlc.decode(words, orders)
    assert (written.control, written.tag) == (words[0], words[1])
    assert len(written.expected) <= 64


@pytest.mark.parametrize(
    ("orders", "words"),
    [
        (Orders(), [0x075B, 0xCD15, 0x4142, 0x4344]),
        (Orders(word=Order.LOW_FIRST), [0xCD15, 0x075B, 0x4142, 0x4344]),
        (Orders(byte=Order.LOW_FIRST), [0x075B, 0xCD15, 0x4241, 0x4443]),
    ],
)
def test_the_check_registers_show_both_orders(orders, words):
    start = ToPlc.registers()["word_check"].address - ToPlc.START
    assert ToPlc().encode(orders)[start : start + 4] == words


@pytest.mark.parametrize("text", ["0123\x0099", "0123    ", "  0123"])
def test_padding_and_what_follows_the_terminator_are_no_part_of_a_number(text):
    assert FromPlc.decode(FromPlc(expected=text).encode(Orders()), Orders()).expected == "0123"


def test_large_values_wrap_and_long_text_is_cut():
    shown = ToPlc(heartbeat=2**16 + 3, result_seq=2**32 + 5, message="é" + "x" * 500)
    read = ToPlc.decode(shown.encode(Orders()), Orders())
    assert (read.heartbeat, read.result_seq, read.message) == (3, 5, "?" + "x" * 115)


def test_each_block_fits_one_request_and_aligns_its_32_bit_values():
    assert FromPlc.size() <= 121 and ToPlc.size() <= 125
    registers = [*FromPlc.registers().values(), *ToPlc.registers().values()]
    assert all(each.address % 2 == 0 for each in registers if each.format.kind == "u32")


def test_everything_that_the_station_can_say_has_a_code_of_its_own():
    causes = get_args(Stop.model_fields["cause"].annotation)
    for codes, names in (REASON_CODES, Reason), (STATE_CODES, get_args(State)), (STOP_CODES, causes):
        assert set(codes) == set(names)
        assert len(set(codes.values()) - {0}) == len(codes)
