import json
import time
from contextlib import closing, contextmanager

import pytest

from inspector.line.frames import CameraLink
from inspector.line.station import pairing
from inspector.line.station.decider import Decider
from inspector.line.station.ledger import Ledger
from inspector.line.station.sockets import Requester
from inspector.protocol.requests import Trigger
from tests.line.rig import Line


@pytest.fixture
def station(tmp_path):
    """Each use is one life of the station. It gives a function from a trigger to the seq that answers it."""
    (tmp_path / "frames").mkdir()
    config = Line(tmp_path, camera={"trigger": "software"}).config
    config.data.mkdir(exist_ok=True)

    @contextmanager
    def life():
        ledger, replies = Ledger(config.data, 0), []
        requester = Requester(replies.extend, [])
        with ledger.journal, closing(CameraLink("tcp://127.0.0.1:*", config.camera, None)) as link:
            ledger.resume("frames")
            mode = pairing.SoftwareTrigger(ledger, link, Decider(config, ledger, None), lambda *_: None)
            mode.resume()

            def trigger(**members):
                mode.trigger(Trigger(wait=False, **members), requester, time.monotonic())
                return json.loads(replies[-1])["seq"]

            yield trigger

    return life


@pytest.mark.parametrize("step_s", [-3600, 3600])
def test_a_step_of_the_clock_does_not_turn_a_retry_into_a_second_card(station, monkeypatch, step_s):
    wall_clock = time.time
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    with station() as trigger:
        assert trigger(tag=7) == 1
        monkeypatch.setattr(time, "time", lambda: wall_clock() + step_s)
        assert trigger(tag=7) == 1
    with station() as trigger:
        assert trigger(tag=7) == 1
        monkeypatch.setattr(time, "monotonic", lambda: 103.0)
        assert trigger(tag=7) == 2


def test_the_same_tag_at_the_same_uptime_after_a_reboot_is_a_new_card(station, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    with station() as trigger:
        assert trigger(tag=1) == 1
    monkeypatch.setattr(pairing.system, "boot_id", lambda: "another")
    with station() as trigger:
        assert trigger(tag=1) == 2
