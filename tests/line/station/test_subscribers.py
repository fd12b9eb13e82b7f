"""Subscribers, and the keys that admit them."""

import re
import shutil
import signal
import time

import pytest
import zmq

from inspector.protocol.client import Client, NoAnswer, Subscriber, connect
from inspector.protocol.keys import make_keys
from tests.line.rig import USER, Line, good_cards
from tests.support import WINDOWS, inspector, wait_for

BURST = 6000  # more than the queues between a station and a subscriber hold


def take(subscriber, last):
    seqs, give_up_at = [], time.monotonic() + 120
    while subscriber.seq < last:
        seqs += [verdict.seq for verdict in subscriber.poll()]
        assert time.monotonic() < give_up_at
    return seqs


def test_late_stalled_and_restarted_subscribers_each_get_every_verdict_once(tmp_path):
    tables = {"camera": {"loop": True, "preload": True}, "recording": {"frames": "none"}, "job": None}
    with Line(tmp_path, good_cards(2), station={"stop_after_rejects": BURST}, **tables) as line:
        stalled, deaf = line.subscriber(), connect(zmq.SUB, line.config.local("publish"))
        deaf.subscribe(b"")
        with line.subscriber() as first_life:
            restarted = take(first_life, 100)
        line.wait(lambda status: status.stop, 120)  # with two subscribers that read nothing all this time

        heard = 0
        while deaf.poll(100) and deaf.recv_multipart():
            heard += 1
        # On Windows the line's own sockets are TCP, whose buffers may hold the whole burst.
        assert WINDOWS or heard < BURST, "ZeroMQ dropped nothing, so this shows nothing"
        deaf.close()

        everything = list(range(1, BURST + 1))
        with Subscriber(line.publish, seq=0) as late, line.subscriber(restarted[-1]) as second_life, stalled:
            assert (
                take(late, BURST)
                == take(stalled, BURST)
                == restarted + take(second_life, BURST)
                == everything
            )
            line.processes()["station"].kill()
            line.wait(lambda status: status.started > late._status.started)
            line.ask("clear")
            after = take(late, BURST + 50)
            assert after == list(range(BURST + 1, after[-1] + 1))


def test_a_subscriber_notices_a_rewind_that_the_station_cannot(tmp_path, monkeypatch):
    """As when a whole machine is put back to a snapshot, with its witnesses."""
    machine = tmp_path / "machine"
    monkeypatch.setenv("XDG_STATE_HOME", str(machine / "state"))
    line = Line(machine, good_cards(2), camera={"trigger": "software"})
    with line.subscriber() as subscriber:
        with line:
            line.trigger("kept")
        shutil.copytree(machine, tmp_path / "snapshot")
        for tag in "lost", "new":
            with line:
                verdict = line.trigger(tag)
                wait_for(lambda verdict=verdict: verdict in subscriber.poll())
            shutil.rmtree(machine)
            shutil.copytree(tmp_path / "snapshot", machine)
    assert (verdict.seq, subscriber.losses) == (2, 1)


def test_with_keys_only_their_holders_are_heard_or_told(tmp_path):
    assert inspector("keys", tmp_path / "keys").returncode == 0
    assert inspector("keys", tmp_path / "keys").returncode == 2
    keys, stranger = tmp_path / "keys/client", tmp_path / "other/client"
    make_keys(stranger.parent)
    (stranger / "station.key").write_bytes((keys / "station.key").read_bytes())
    assert WINDOWS or (keys / "client.key_secret").stat().st_mode & 0o077 == 0

    with Line(tmp_path, good_cards(3), zmq={"keys": "keys/station"}) as line:
        with Subscriber(line.publish, keys=keys, seq=0) as admitted:
            assert take(admitted, 3) == [1, 2, 3]
        with Client(line.control, keys) as client, line.journal() as journal:
            client.ask({"op": "note", "what": "checked", "by": "QA manager"})
            assert re.fullmatch(r'key client \(.{8}\), who says "QA manager"', journal.events(1)[0].by)
            line.ask("note", what="checked")
            assert journal.events(1)[0].by == f"local user {USER}"
        for wrong in None, stranger:
            with Subscriber(line.publish, keys=wrong) as refused, Client(line.control, wrong, 0.7) as client:
                with pytest.raises(NoAnswer):
                    client.status()
                assert refused.poll(0) == [] and refused.status is None
        assert line.stop(signal.SIGTERM) == 0
