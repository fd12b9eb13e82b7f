import time
from contextlib import closing

import pytest
import zmq

from inspector.line.ports import claim
from inspector.line.station.sockets import Sockets
from inspector.protocol.client import connect
from tests.line.rig import Line


@pytest.mark.parametrize("answered_last", [False, True])
def test_a_freeze_outside_the_wait_counts_against_a_trigger_unlike_a_slow_answer(tmp_path, answered_last):
    """After a freeze, the loop may find the socket empty before ZeroMQ's thread has delivered."""
    config = Line(tmp_path).config
    with claim(config), closing(Sockets(config)) as sockets, connect(zmq.REQ, config.zmq.control) as client:
        sockets.open_control()

        def asked():
            client.send_json({"op": "status"})
            sockets.control.poll()
            return next(sockets.requests())[1:]

        requester, _ = asked()
        if not answered_last:
            requester.answer()
        time.sleep(0.05)
        thawed = time.monotonic()
        if answered_last:
            requester.answer()
        sockets.wait(zmq.Poller(), 0)
        client.recv()
        assert (asked()[1] >= thawed) == answered_last
