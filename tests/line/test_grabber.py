"""The real grabber process, and the station's link to it."""

import time
from contextlib import closing
from functools import partial

import pytest

from inspector.line.frames import CameraLink
from inspector.line.grabber import CARDS_AHEAD, run_grabber
from inspector.line.process import Child
from inspector.simulator.belt import Belt
from inspector.simulator.setup import Setup
from tests.cameras.sources import number_of, recorded, settings, shade, write_video
from tests.cameras.stream import mjpeg_stream
from tests.support import free_port, wait_for


class Rig:
    def __init__(self, table):
        self.settings, self.endpoint = settings(**table), f"ipc://@frames-{free_port()}-{time.time_ns()}"
        self.link = self.grabber = None
        self.new_station(None)
        self.new_grabber()

    def new_station(self, cursor):
        if self.link:
            self.link.close()
        self.link = CameraLink(self.endpoint, self.settings, cursor)

    def new_grabber(self):
        self.kill_grabber()
        self.grabber = Child("grabber", partial(run_grabber, self.settings, self.endpoint))

    def kill_grabber(self):
        if self.grabber:
            self.grabber.kill()

    def until(self, condition):
        return wait_for(lambda: self.link.receive() or condition())

    def take(self, count):
        cards = []
        for _ in range(count):
            cards.append(self.until(lambda: self.link.cards).popleft())
            self.link.done(cards[-1])
        return cards

    def close(self):
        self.kill_grabber()
        self.link.close()


def numbers(cards):
    return [number_of(card.images[0]) for card in cards]


@pytest.mark.parametrize("kind", ["folder", "hot_folder"])
def test_a_recording_waits_for_the_station_and_survives_restarts_of_both(kind, tmp_path):
    with closing(Rig(recorded(kind, tmp_path, [*map(shade, range(1, 25))]))) as rig:
        rig.until(lambda: len(rig.link.cards) == CARDS_AHEAD)
        rig.link.look()
        assert number_of(rig.until(lambda: rig.link.pictures)[0]) == len(rig.link.cards) == CARDS_AHEAD
        cards = rig.take(3)
        rig.new_grabber()
        cards += rig.take(12)
        rig.new_station(cards[-1].cursor)
        assert numbers(cards + rig.take(9)) == list(range(1, 25))
        rig.until(lambda: rig.link.finished or len([*tmp_path.glob("inspected/*")]) == 24)
        assert not rig.link.cards
        assert rig.link.outages == 0


def test_a_folder_answers_a_trigger_that_a_dead_grabber_left(tmp_path):
    with closing(Rig(recorded("folder", tmp_path, [shade(1), shade(2)]) | {"trigger": "software"})) as rig:
        rig.link.trigger(1)
        cards = rig.take(1)
        rig.kill_grabber()
        rig.link.trigger(2)
        rig.new_grabber()
        cards += rig.take(1)
    assert numbers(cards) == [card.request for card in cards] == [1, 2]


def test_a_camera_that_vanishes_fails_its_triggers_and_is_reconnected():
    table = {"kind": "opencv", "timeout_ms": 5000, "latency_ms": 0}
    with mjpeg_stream(shade(3)) as stream, closing(Rig(table | {"source": stream.url})) as rig:
        rig.until(lambda: rig.link.ready)
        stream.up = False
        rig.until(lambda: not rig.link.ready)
        rig.link.trigger(1)
        stream.up = True
        rig.until(lambda: rig.link.ready)
        rig.link.trigger(2)
        lost, seen = rig.take(2)
        assert (lost.request, lost.images, seen.request, numbers([seen])) == (1, (), 2, [3])
        assert "camera" in lost.fault
        assert rig.link.outages == 1


def test_a_belt_video_resumes_at_the_next_card_and_reports_its_truncation(tmp_path):
    path = write_video(tmp_path / "belt.avi", list(Belt(Setup(), 16, stops=0, lulls=0)), "MJPG")
    path.write_bytes(path.read_bytes()[: int(0.85 * path.stat().st_size)])
    with closing(Rig({"kind": "video", "path": path})) as rig:
        cards = rig.take(10)
        rig.new_station(cards[4].cursor)
        assert [card.frame for card in rig.take(5)] == [card.frame for card in cards[5:]]
        rig.until(lambda: "truncated" in rig.link.problem)
        assert not rig.link.finished
