"""`inspector run` with a folder camera, as a whole."""

import json
import signal
import socket
import time
from itertools import islice

import numpy as np
import psutil
import pytest
import zmq

from inspector.protocol.client import Subscriber, connect
from inspector.records.images import save_image
from tests.line.rig import Line, good_cards, write_numbers
from tests.support import DEMO_MODEL, ODD_LETTER, free_port, inspector

PROMISED = "seq frame tag verdict reason expected read positions model job record time version"


def refusal(line, *options):
    """The one message with which the line fails to start."""
    done = inspector("run", line.path, *options, timeout=200)
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    return done.stderr.splitlines()[-1]


def test_a_folder_is_played_once_and_its_job_is_known_by_its_content(tmp_path):
    cards = good_cards(12)
    line = Line(tmp_path, cards)
    (tmp_path / "frames/card_3.bmp").write_bytes(b"BM, and no more")
    save_image(tmp_path / "frames/card_5.bmp", np.zeros_like(cards[0].frame))
    save_image(tmp_path / "frames/card_10.bmp", cards[0].frame)
    reasons = {3: "bad_frame", 5: "not_found", 10: "mismatch"}

    with Subscriber(line.publish) as early:
        line.start(until=lambda status: status.finished and status.ready)
        assert [verdict.seq for verdict in islice(early, 12)] == list(range(1, 13))
    children = list(line.processes().values())[1:]
    assert "another line is already running" in refusal(line)
    watched = inspector("watch", line.publish, "--since", 0, "--count", 12, "--json", timeout=60)
    verdicts = [json.loads(text) for text in watched.stdout.splitlines()]
    with connect(zmq.REQ, line.control) as plain:
        plain.send_json({"op": "since", "seq": 0})
        assert plain.recv_json() == {"ok": True, "last": 12, "verdicts": verdicts}
    assert line.stop(signal.SIGINT) == 0
    assert len(children) == 2 and not any(map(psutil.Process.is_running, children))
    assert "Traceback" not in line.log and not line.config.private.exists()
    assert set(PROMISED.split()) <= set(verdicts[0])
    assert [(v["seq"], v["frame"], v["record"], v["expected"], v["reason"]) for v in verdicts] == [
        (n, f"card_{n}.bmp", n, card.expected, reasons.get(n, "ok")) for n, card in enumerate(cards, 1)
    ]

    moved = Line(tmp_path / "moved", **{**line.tables, "data": "../var", "job": {"file": "job.csv"}})
    moved.configure(camera={"kind": "folder", "path": "../frames", "rate": 0})
    write_numbers(moved.folder / "job.csv", [" ".join(card.expected) for card in cards])
    status = moved.start(until=lambda status: status.finished).status()
    moved.stop()
    assert (status.seq, status.job.id, status.job.position) == (12, 1, 13)

    write_numbers(tmp_path / "job.csv", [card.expected for card in cards[1:]])
    assert "changed under the open job" in refusal(line)
    assert "8 in job 1 (job.csv)" in inspector("run", line.path, "--close-job", timeout=200).stderr
    line.configure(job={"file": "job.csv", "amend": True})
    job = line.start().status().job
    assert (job.id, job.order.count, job.position) == (1, 11, 12)
    line.ask("close_job")
    line.stop()
    with line:
        assert line.status().job is None


def test_after_a_slip_the_folder_waits_through_a_restart_until_it_is_cleared(tmp_path):
    line = Line(tmp_path, good_cards(20))
    (tmp_path / "frames/card_4.bmp").unlink()
    (tmp_path / "frames/card_20.bmp").rename(tmp_path / f"frames/card_20_{ODD_LETTER}.bmp")
    line.start(until=lambda status: status.stop).kill()
    with line:
        line.wait(lambda status: not status.camera)
        time.sleep(0.3)
        status = line.status()
        assert (status.ready, status.seq, status.stop.cause, status.stop.resume_at) == (False, 5, "slip", 7)
        assert "seems to be record 7" in inspector("status", "--control", line.control).stdout
        assert inspector("clear", "--follow", "--control", line.control).returncode == 0
        assert [verdict.passed for verdict in line.verdicts(19)] == [True] * 3 + [False] * 2 + [True] * 14
        closed = inspector("job", "close", "--control", line.control).stdout
        assert "20 ordered = 17 passed + 2 rejected and not remade + 1 never seen" in closed


def test_with_a_console_a_station_waits_for_its_first_model(tmp_path):
    with Line(tmp_path, good_cards(3), model="untaught.model", console={"port": free_port()}) as line:
        status = line.wait(lambda status: not status.camera)
        assert (status.ready, status.state, status.seq) == (False, "no_model", 0)
        line.ask("model", file=str(DEMO_MODEL))
        assert all(verdict.passed for verdict in line.verdicts(3))
    with line:
        assert line.status().ready


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"model": "absent.model"}, "absent.model"),
        ({"model": "job.csv"}, "model"),
        ({"job": {"file": "absent.csv"}}, "absent.csv"),
        ({"job": {"counter": {"start": "1234", "count": 3}}}, "the model reads 32"),
        ({"camera": {"kind": "folder", "path": "absent"}}, "absent"),
        ({"data": "job.csv"}, "job.csv"),
    ],
)
def test_a_line_that_cannot_start_says_why(tmp_path, tables, words):
    line = Line(tmp_path, good_cards(1))
    line.configure(**tables)
    assert words in refusal(line)


def test_a_port_in_use_is_named_before_any_card_is_judged(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = Line(tmp_path, good_cards(1), modbus={"port": port})
        assert f"modbus: cannot listen on port {port}" in refusal(line)
    assert not (tmp_path / "var/journal.sqlite").exists()
