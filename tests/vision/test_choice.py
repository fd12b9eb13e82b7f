"""Which line is the number, where the scans show others like it."""

import numpy as np
import pytest

from inspector.vision.finding.choice import ALONE, CROWDED, choose
from inspector.vision.finding.locate import find_prints
from inspector.vision.finding.pattern import pack
from tests.vision.printed import Printed

PRINTED = Printed()
NUMBER, SECOND, THIRD = (-80, -150), (60, -40), (-60, 60)


def chosen(places, degrees=0, **taught):
    """The index of the line taken for the number, and the fault. The whole card is turned."""
    pattern, turn = PRINTED.pattern(), np.exp(-1j * np.radians(degrees))
    shifts = [complex(*place) * turn for place in places]
    lines = [PRINTED.card(seed, (at.real, at.imag), degrees) for seed, at in enumerate(shifts)]
    ways = {name: np.float32(np.subtract(place, NUMBER)) for name, place in taught.items()}
    prints = find_prints(np.min([frame for frame, _, _ in lines], axis=0), pack(pattern))
    number, fault = choose(prints, pattern.search._replace(**ways))
    return [classes.tolist() for _, classes, _ in lines].index(number.shapes.tolist()), fault


@pytest.mark.parametrize("degrees", [0, -8, 8])
def test_the_number_is_the_line_that_has_the_second_at_its_taught_place(degrees):
    assert chosen([NUMBER, SECOND], degrees, second_number=SECOND) == (0, "")
    assert chosen([SECOND, NUMBER], degrees, second_number=SECOND) == (1, "")


@pytest.mark.parametrize(
    ("places", "taught", "fault"),
    [
        ([NUMBER, THIRD], {}, CROWDED),
        ([NUMBER], {"second_number": SECOND}, ALONE),
        ([NUMBER, THIRD], {"second_number": SECOND}, CROWDED),
        ([NUMBER, SECOND, THIRD], {"second_number": SECOND}, CROWDED),
        ([NUMBER, SECOND, THIRD], {"second_number": SECOND, "other_lines": [THIRD]}, ""),
        ([NUMBER, SECOND], {"second_number": SECOND, "other_lines": [THIRD]}, ""),
    ],
)
def test_a_line_that_the_scans_lack_is_a_second_card(places, taught, fault):
    assert chosen(places, **taught)[1] == fault
