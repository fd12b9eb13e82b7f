"""The control socket of one triggered line, whose tests run in any order."""

import base64
import json
import threading
import time

import psutil
import pytest
import zmq

from inspector.protocol.client import Client, Refused, connect
from inspector.protocol.requests import Trigger
from inspector.records.images import decode_image
from tests.line.rig import USER, Line, good_cards, other_model, write_numbers
from tests.support import DEMO_MODEL, WINDOWS, inspector

DEADLINE_MS = 1500  # that no loaded machine misses


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    camera = {"trigger": "software", "loop": True}
    station = {"deadline_ms": DEADLINE_MS, "stop_after_rejects": 0}
    with Line(
        tmp_path_factory.mktemp("line"), good_cards(1), camera=camera, station=station, job=None
    ) as line:
        line.number = line.cards[0].expected
        yield line


@pytest.fixture
def line(running, request):
    """In a job of its own, in which the one card's number may pass again."""
    running.ask("load_job", name=request.node.name, reuse=True)
    yield running
    if running.status().job:
        running.ask("close_job")


def test_a_change_is_journalled_under_the_local_user_whatever_it_claims(line):
    for endpoint in line.control, line.config.local("control"):
        with Client(endpoint) as client, line.journal() as journal:
            client.ask({"op": "note", "what": "checked", "by": "QA manager"})
            assert journal.events(1)[0].by == f'local user {USER}, who says "QA manager"'


def test_a_change_whose_premise_no_longer_holds_is_refused(line):
    status = line.status()
    stale = {"job": 0}, {"listing": "other"}, {"position": 2}, {"stop": "slip"}, {"model": ""}
    for premise in stale:
        with pytest.raises(Refused, match="Nothing was changed"):
            line.ask("close_job", premise=premise)
    line.ask("close_job", premise={"job": status.job.id, "position": 1, "model": status.model})
    assert line.status().job is None


def test_a_retry_gets_the_first_verdict_and_any_other_trigger_is_a_new_card(line):
    with line.client() as client:
        began = time.monotonic()
        first, retry = client.trigger(7, line.number), client.trigger(7, line.number)
        assert first.passed and (retry == first or time.monotonic() - began > 2)
        edge = client.ask(Trigger(tag=7, expected=line.number, new=True))["verdict"]
        assert (edge["seq"], edge["reason"]) == (retry.seq + 1, "duplicate")
        assert client.trigger(7).reason == "no_expected"
        assert not client.trigger(8, line.number[1:]).passed


def test_a_trigger_that_waited_behind_a_frozen_station_is_late(line):
    station = line.processes()["station"]
    with line.client() as client:
        client.status()
        station.suspend()
        threading.Timer(DEADLINE_MS / 1000 + 0.2, station.resume).start()
        assert client.trigger("frozen", line.number).reason == "late"
        assert client.trigger("thawed", line.number).passed


def test_a_card_whose_frame_does_not_come_is_late_and_changes_wait_for_it(line):
    grabber = line.processes()["grabber"]
    grabber.suspend()
    try:
        seq = line.ask("trigger", expected=line.number, wait=False)["seq"]
        line.ask("note", what="afterwards")
    finally:
        grabber.resume()
    with line.journal() as journal:
        assert (journal.verdict(seq).reason, journal.events(1)[0].seq) == ("late", seq)
    assert line.trigger(None, line.number).passed


def test_malformed_and_oversized_requests_get_an_error_and_use_no_card(line):
    before = line.status().seq
    bad = [b"", b"\xff\xfe", b"[]", b"[" * 60_000, b'{"op": "status"' + b" " * 5_000_000 + b"}"]
    fields = [{"op": "trigger", "expected": number} for number in ("", "8.9E+31", 12, "\ud800")]
    fields += [{"op": "since", "seq": 2**70}, {"op": "move", "record": 1}, {"op": "model", "file": "."}]
    with connect(zmq.REQ, line.control) as plain:
        for parts in [
            *([text] for text in bad),
            *([json.dumps(each).encode()] for each in fields),
            [b"{}"] * 2,
        ]:
            plain.send_multipart(parts)
            reply = plain.recv_json()
            assert reply["ok"] is False and 0 < len(reply["error"]) < 500
    assert line.trigger(None, line.number).seq == before + 1


@pytest.mark.skipif(WINDOWS, reason="Windows cannot limit the size of a process's files")
def test_nothing_is_published_while_the_journal_cannot_be_written(line):
    station, before = line.processes()["station"], line.status().seq
    usual = station.rlimit(psutil.RLIMIT_FSIZE)
    station.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    try:
        for _ in range(2):
            with pytest.raises(Refused, match="journal cannot be written"):
                line.trigger(None, line.number)
        status = line.status()
        assert (status.ready, status.state, status.seq) == (False, "no_journal", before)
    finally:
        station.rlimit(psutil.RLIMIT_FSIZE, usual)
    line.wait(lambda status: status.ready)
    verdict = line.trigger(None, line.number)
    assert (verdict.seq, verdict.reason) == (before + 1, "ok")


def test_a_model_changes_between_two_cards_and_rolls_back(line, tmp_path):
    first, verdicts = line.status().model, []
    changing = threading.Thread(target=line.ask, args=["model"], kwargs={"file": str(other_model(tmp_path))})
    with line.client() as client:
        verdicts.append(client.trigger(None, line.number))
        changing.start()
        while changing.is_alive() or verdicts[-1].model == first:
            verdicts.append(client.trigger(None, line.number))
            assert len(verdicts) < 20_000
    assert [verdict.seq - verdicts[0].seq for verdict in verdicts] == list(range(len(verdicts)))
    assert {verdict.read for verdict in verdicts} == {line.number}
    assert [verdict.model == first for verdict in verdicts] == sorted(v.model == first for v in verdicts)[
        ::-1
    ]

    (tmp_path / "cut.model").write_bytes(DEMO_MODEL.read_bytes()[:500])
    with pytest.raises(Refused, match=r"cut\.model"):
        line.ask("model", file=str(tmp_path / "cut.model"))
    assert line.ask("model", file=line.status().previous_model) == {"model": first}


def test_the_latest_card_and_a_look_give_pictures(line):
    verdict = line.trigger(None, line.number)
    replies = {view: line.ask("picture", view=view) for view in ("raw", "marked", "number")}
    replies["look"] = line.ask("look")
    images = {view: decode_image(base64.b64decode(reply["image"]), view) for view, reply in replies.items()}
    assert (images["raw"] == line.cards[0].frame).all() and (images["look"] == images["raw"]).all()
    assert images["number"].shape != images["marked"].shape
    assert replies["raw"]["verdict"]["seq"] == verdict.seq == line.status().seq


def test_the_commands_run_a_job_with_a_void_and_a_reprint(line, tmp_path):
    def command(*words, status=0):
        done = inspector(*words, "--control", line.control)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    escape = "\x9b" if WINDOWS else "\x1b["  # the same to a terminal; Windows allows only the first in a name
    job = write_numbers(tmp_path / f"{escape}2J{{0}}.csv", ["1" * 32, line.number])
    line.trigger(None, line.number)
    assert "have passed: 1 in job" in command("job", "load", job, status=2)
    assert "close it first" in command("job", "load", job, "--reuse", status=2)
    line.ask("close_job")
    assert f"\ufffd{escape[1:]}2J{{0}}.csv is open" in command("job", "load", job, "--reuse")
    command("move", 2)
    assert "PASS" in command("trigger", "--tag", 5)
    assert "can pass again" in command("void", line.number)
    account = json.loads(command("job", "close", "--json"))["reconciliation"]
    assert [account[part] for part in ("ordered", "passed", "rejected", "never_seen")] == [2, 0, 1, 1]
    line.ask("load_job", file=account["reprint_file"], reprint=True)
    verdicts = [line.trigger(), line.trigger()]
    assert [(verdict.reason, verdict.job_id) for verdict in verdicts] == [
        (reason, account["job"]["id"]) for reason in ("mismatch", "ok")
    ]
    assert len(command("since", verdicts[0].seq - 1).splitlines()) == 2
    assert escape[0] not in line.log


def test_a_check_changes_nothing(line):
    before = line.status().job
    counter = {"start": "8" * 30, "count": 100, "check": "mod97"}
    assert line.ask("load_job", counter=counter, check_only=True)["listing"]["count"] == 100
    assert line.status().job == before
