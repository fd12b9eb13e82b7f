from datetime import timedelta

import pytest

from inspector.console.overview import cards_per_s
from inspector.protocol.verdict import Verdict, now

MOMENT = now()


def cards(rate, idle_s):
    times = [MOMENT - timedelta(seconds=idle_s + before / rate) for before in reversed(range(500))]
    return [Verdict(seq=1, verdict="pass", reason="ok", time=time) for time in times]


@pytest.mark.parametrize("rate", [0.1, 1, 6, 60])
@pytest.mark.parametrize("phase", [0, 0.5, 0.99])
def test_the_rate_of_a_steady_line_is_its_pace(rate, phase):
    assert cards_per_s(cards(rate, phase / rate), MOMENT) == pytest.approx(rate, rel=0.01)


def test_the_rate_falls_to_nothing_when_cards_stop():
    rates = [cards_per_s(cards(6, idle_s), MOMENT) for idle_s in (0, 2, 10, 60)]
    assert rates[0] > 1.2 * rates[1] > 2 * rates[2] > rates[3] == 0
    assert cards_per_s([], MOMENT) == cards_per_s(cards(6, 0)[-1:], MOMENT) == 0
