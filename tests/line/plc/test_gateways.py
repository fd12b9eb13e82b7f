"""Whole lines, each over every PLC protocol."""

import shutil
import threading

import pytest

from inspector.cli.plc import link_to
from inspector.errors import InputError
from inspector.protocol.certificates import make_certificates, read_certificate, thumbprint
from inspector.protocol.registers import Command, Control, FromPlc, Signal
from inspector.simulator.plc import Plc
from inspector.simulator.plc_link import LinkLost
from tests.line.plc.plc_rig import (
    FAIL,
    PASS,
    PATIENCE_S,
    PROTOCOLS,
    linked_plc,
    odd_cards_bad,
    plc_line,
    shown,
)
from tests.line.rig import good_cards, write_numbers
from tests.support import DEMO_MODEL

pytestmark = pytest.mark.parametrize("protocol", PROTOCOLS)


def trigger(plc, tag):
    """Returns when the card's verdict has reached the gateway."""
    plc.write(FromPlc(Control.TRIGGER, tag))
    seq = plc.wait_until(Signal.TRIGGER_ACK, PATIENCE_S).trigger_seq
    plc.write(FromPlc())
    shown(plc, lambda values: values.last_seq == seq)


def result(plc):
    values = plc.read()
    return (values.result_verdict, values.result_tag, values.result_seq) if values.result_seq else None


def take(plc):
    taken = result(plc)
    plc.write(FromPlc(Control.RESULT_ACK))
    plc.write(FromPlc())
    return taken


def test_no_acknowledge_tag_writer_or_restart_gives_one_cards_result_to_another(protocol, tmp_path):
    with plc_line(protocol, tmp_path, odd_cards_bad(20)) as line, linked_plc(line) as plc:
        # Late: each result waits with its own tag.
        for tag in 101, 102, 103:
            trigger(plc, tag)
        assert [take(plc), take(plc)] == [(FAIL, 101, 1), (PASS, 102, 2)]

        # Stuck: it takes one result, and no more.
        assert result(plc) == (FAIL, 103, 3)
        plc.write(FromPlc(Control.RESULT_ACK | Control.TRIGGER, 7))
        line.verdicts(4)
        plc.write(FromPlc(Control.RESULT_ACK))
        plc.write(FromPlc())
        assert shown(plc, lambda values: values.result_seq).result_seq == 4

        # Wrapped: the pass of card 4 must not be there when bad card 5 has its tag.
        assert result(plc) == (PASS, 7, 4)
        plc.write(FromPlc(Control.TRIGGER, 7))
        assert result(plc) in (None, (FAIL, 7, 5))
        assert plc.wait_until(Signal.RESULT_VALID, PATIENCE_S).signals & Signal.OVERRUN
        assert take(plc) == (FAIL, 7, 5)
        plc.write(FromPlc(Control.OVERRUN_ACK))

        # Absent: the ninth result overruns the buffer.
        for seq in range(6, 15):
            assert not plc.read().signals & Signal.OVERRUN
            trigger(plc, seq)
        assert plc.read().signals & Signal.OVERRUN
        assert [take(plc), take(plc)] == [(PASS, 6, 6), (PASS, 8, 8)]

        # A second client may read, and not write.
        with Plc(link_to(line.config)) as other:
            assert result(other) == result(plc) == (FAIL, 9, 9)
            with pytest.raises(InputError, match="another client is writing"):
                other.write(FromPlc(Control.TRIGGER, 99))

        # The gateway restarts with results waiting, while the PLC holds its trigger.
        plc.write(FromPlc(Control.TRIGGER, 15))
        line.verdicts(15)
        line.processes()["gateway"].kill()
        shown(plc, lambda values: values.state and not values.signals & Signal.LINKED)
        plc.write(FromPlc(Control.TRIGGER, 15))
        assert plc.read().signals & Signal.TRIGGER_MISSED and result(plc) is None
        plc.write(FromPlc())
        trigger(plc, 16)
        assert result(plc) == (PASS, 16, 16)

        # The station restarts, and so does the PLC's tag.
        started = line.status().started
        line.processes()["station"].kill()
        line.wait(lambda status: status.started != started and status.ready)
        heartbeat = plc.read().heartbeat
        shown(plc, lambda values: values.heartbeat > heartbeat + 1)
        trigger(plc, 16)
        assert [take(plc), take(plc)] == [(FAIL, 16, 17), None]
        assert [each.record for each in line.verdicts(17)] == list(range(1, 18))


def test_a_hung_station_stops_the_heartbeat_and_its_card_fails_as_late(protocol, tmp_path):
    with (
        plc_line(protocol, tmp_path, good_cards(2), station={"deadline_ms": 150}) as line,
        linked_plc(line) as plc,
    ):
        station = line.processes()["station"]
        heartbeat = plc.read().heartbeat
        shown(plc, lambda values: values.heartbeat != heartbeat)
        station.suspend()
        plc.write(FromPlc(Control.TRIGGER, tag=1))
        silent = shown(plc, lambda values: not values.state)
        assert not silent.signals & (Signal.RUNNING | Signal.TRIGGER_ACK | Signal.RESULT_VALID)
        assert plc.read().heartbeat == silent.heartbeat
        with pytest.raises(LinkLost, match="did not take"):
            plc.command(Command.VOID_SEQ, 1)
        station.resume()
        assert [each.reason for each in line.verdicts(1)] == ["late"]
        assert shown(plc, lambda values: values.last_seq == 1).result_verdict != PASS


def test_a_trigger_that_waited_for_a_suspended_gateway_fails_as_late(protocol, tmp_path):
    """The frame that is taken for it then may show the next card."""
    with plc_line(protocol, tmp_path, good_cards(2), station={"deadline_ms": 150}) as line:
        gateway = line.processes()["gateway"]
        for seq, connected in (1, True), (2, False):
            with linked_plc(line) as plc:
                if not connected:
                    plc.close()
                gateway.suspend()
                threading.Timer(0.5, gateway.resume).start()
                plc.write(FromPlc(Control.TRIGGER, tag=seq))
                if protocol == "opcua" and not connected:  # a new connection begins unlinked
                    assert plc.read().signals & Signal.TRIGGER_MISSED and line.status().seq == 1
                    return
            verdict = line.verdicts(seq)[-1]
            assert (verdict.reason, verdict.record) == ("late", seq) and verdict.latency_ms > 400


def test_a_plc_runs_a_shift_with_a_slip_a_void_and_a_reprint(protocol, tmp_path):
    order = good_cards(9)
    fed = [order[index] for index in (0, 2, 3, 4, 4, 1)]  # the second card goes missing
    for folder in "jobs", "models":
        (tmp_path / folder).mkdir()
    write_numbers(tmp_path / "jobs" / "017-acme.csv", [each.expected for each in order])
    write_numbers(tmp_path / "jobs" / "18.csv", [order[1].expected])
    shutil.copy(DEMO_MODEL, tmp_path / "models" / "3-spare.model")
    own = {"modbus": {"byte_order": "low_first"}, "opcua": {"certificates": "pki/station"}}[protocol]
    make_certificates(tmp_path / "pki", [])
    line = plc_line(protocol, tmp_path, fed, job=None, gateway={"jobs": "jobs", "models": "models", **own})
    with line, linked_plc(line) as plc:
        assert "no job is open" in plc.command(Command.MOVE, 2)
        assert plc.command(Command.LOAD_MODEL, 3) == plc.command(Command.LOAD_JOB, 17) == ""
        assert (plc.read().job_number, plc.read().model_number) == (17, 3)

        reasons = [plc.inspect(timeout_s=PATIENCE_S).reason for _ in range(4)]
        assert reasons == ["ok", "mismatch", "mismatch", "stopped"]
        stopped = shown(plc, lambda values: values.signals & Signal.STOPPED)
        assert (stopped.stop_cause, stopped.next_record, stopped.resume_at) == (2, 4, 5)
        assert plc.command(Command.MOVE, stopped.resume_at) == plc.command(Command.CLEAR) == ""

        ejected = plc.inspect(timeout_s=PATIENCE_S)
        assert ejected.passed and plc.command(Command.VOID_SEQ, ejected.seq) == ""
        assert plc.command(Command.VOID_SEQ, ejected.seq) == ""
        assert plc.inspect(order[4].expected, PATIENCE_S).passed
        assert "voided before" in plc.command(Command.VOID_NUMBER, number=order[4].expected)
        assert plc.command(Command.VOID_NUMBER, number=order[0].expected) == ""

        assert plc.command(Command.CLOSE_JOB) == plc.command(Command.LOAD_REPRINT, 18) == ""
        assert plc.inspect(timeout_s=PATIENCE_S).passed
        account = line.ask("close_job")["reconciliation"]
        assert (account["ordered"], account["passed"]) == (9, 2)
        with line.journal() as journal:
            [by] = {event.by for event in journal.events(kind="void")}
        mark = thumbprint(read_certificate(tmp_path / "pki" / "client" / "client.der"))[:8]
        assert by == "PLC at 127.0.0.1" + (
            f" with certificate client ({mark})" if protocol == "opcua" else ""
        )


def test_a_voided_pass_is_withdrawn_and_repeating_the_void_spares_the_remake(protocol, tmp_path):
    [first] = good_cards(1)
    with plc_line(protocol, tmp_path, [first, first], job=None) as line, linked_plc(line) as plc:
        plc.write(FromPlc(Control.TRIGGER, 1, first.expected))
        assert plc.wait_until(Signal.RESULT_VALID, PATIENCE_S).result_verdict == PASS
        line.ask("void", seq=1)
        assert not shown(plc, lambda values: values.signals & Signal.OVERRUN).result_verdict
        assert plc.command(Command.VOID_NUMBER, number=first.expected) == ""
        assert plc.inspect(first.expected, PATIENCE_S).passed
        assert "voided before" in plc.command(Command.VOID_NUMBER, number=first.expected)
        assert line.status().voided_seqs == (1,)


def test_a_plc_that_does_not_trigger_pairs_by_seq_and_voids_what_it_missed(protocol, tmp_path):
    cards = good_cards(12)
    (tmp_path / "in").mkdir()
    camera = {"kind": "hot_folder", "path": "in", "settle_ms": 0}
    with plc_line(protocol, tmp_path, cards, camera=camera) as line, linked_plc(line) as plc:
        assert plc.inspect(timeout_s=PATIENCE_S).reason == "missed"
        for seq in range(1, 13):
            (tmp_path / "frames" / f"card_{seq}.bmp").rename(tmp_path / "in" / f"card_{seq}.bmp")
        assert shown(plc, lambda values: values.last_seq == 12).signals & Signal.OVERRUN
        outcomes = [outcome for _ in range(8) for outcome in plc.follow(PATIENCE_S)]
        assert [outcome.seq for outcome in outcomes] == list(range(1, 13))
        assert all(each.read == cards[each.seq - 1].printed for each in outcomes if each.passed)
        plc.void_ejected()
        assert plc.voided == [each.seq for each in outcomes if not each.passed] == [2, 3, 4, 5]
