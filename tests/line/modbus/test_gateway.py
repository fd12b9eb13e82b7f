"""Whole lines over Modbus. `mbpoll` shares no code with the gateway, and uses the documented addresses."""

import re
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from inspector.protocol.registers import Command, Control, FromPlc, Signal
from inspector.simulator.cards import card
from inspector.simulator.plc import LinkLost, Plc
from inspector.simulator.setup import Setup
from tests.line.rig import Line, good_cards, write_numbers
from tests.support import DEMO_MODEL, free_port, wait_for

needs_mbpoll = pytest.mark.skipif(not shutil.which("mbpoll"), reason="mbpoll is not installed")

PATIENCE_S = 60
PASS, FAIL = 1, 2


def modbus_line(folder, cards, trigger="software", modbus=None, **tables):
    return Line(
        folder, cards, camera={"trigger": trigger}, modbus={"port": free_port(), **(modbus or {})}, **tables
    )


@contextmanager
def linked_plc(line):
    with Plc("127.0.0.1", line.config.modbus.port, line.config.modbus.orders) as plc:
        shown(plc, lambda registers: registers.state)
        plc.link()
        yield plc


def shown(plc, condition):
    def check():
        with suppress(LinkLost):
            return condition(registers := plc.read()) and registers

    return wait_for(check)


class Mbpoll:
    """A new connection for each request."""

    def __init__(self, line):
        self.command = ["mbpoll", "-0", "-1", "-o", "10", "-p", str(line.config.modbus.port)]

    def read(self, address=100, count=16, *options):
        command = [*self.command, "-r", str(address), "-c", str(count), *options, "127.0.0.1"]
        output = subprocess.run(command, capture_output=True, text=True).stdout
        return {int(at): int(value) for at, value in re.findall(r"^\[(\d+)\]:\s+(\d+)", output, re.MULTILINE)}

    def write(self, *values):
        command = [*self.command, "-r", "0", "127.0.0.1", *(str(int(value)) for value in values)]
        subprocess.run(command, capture_output=True, check=True)

    def wait(self, signal):
        return wait_for(lambda: (words := self.read()).get(100, 0) & signal and words)

    def link(self):
        self.wait(Signal.RUNNING)
        self.write(0)

    def trigger(self, tag, held=0):
        """Returns when the card's verdict has reached the gateway."""
        self.write(Control.TRIGGER | held, tag)
        seq = self.wait(Signal.TRIGGER_ACK)[111]
        self.write(held)
        wait_for(lambda: self.read()[113] == seq)

    def result(self):
        """The verdict, tag and seq."""
        words = self.read()
        return (words[102], words[104], words[107]) if words[100] & Signal.RESULT_VALID else None

    def take(self):
        result = self.result()
        self.write(Control.RESULT_ACK)
        self.write(0)
        return result


def odd_cards_bad(count):
    return [card(Setup(), index=index, defect="" if index % 2 else "wrong") for index in range(count)]


@needs_mbpoll
def test_mbpoll_completes_the_handshake_with_a_number_of_its_own(tmp_path):
    cards = good_cards(2)
    with modbus_line(tmp_path, cards, job=None, modbus={"word_order": "low_first"}) as line:
        mbpoll = Mbpoll(line)
        mbpoll.link()
        assert mbpoll.read(128, 1, "-t", "4:int") == {128: 123456789}
        number = [int.from_bytes(cards[0].expected[at : at + 2].encode()) for at in range(0, 32, 2)]
        for tag, verdict, reason in (65535, PASS, 1), (0, FAIL, 2):
            mbpoll.wait(Signal.TRIGGER_READY)
            mbpoll.write(Control.TRIGGER, tag, *number)
            mbpoll.wait(Signal.TRIGGER_ACK)
            mbpoll.write(0)
            words = mbpoll.wait(Signal.RESULT_VALID)
            assert (words[102], words[103], words[104]) == (verdict, reason, tag)
            assert (list(mbpoll.read(132, 16, "-t", "3").values()) == number) == (verdict == PASS)
            mbpoll.take()
            assert mbpoll.result() is None
        assert [(each.tag, each.reason) for each in line.verdicts(2)] == [(65535, "ok"), (0, "mismatch")]


@needs_mbpoll
def test_no_acknowledge_tag_or_restart_makes_mbpoll_take_one_cards_result_for_anothers(tmp_path):
    with modbus_line(tmp_path, odd_cards_bad(20)) as line:
        mbpoll = Mbpoll(line)
        mbpoll.link()

        # Late: each result waits with its own tag.
        for tag in 101, 102:
            mbpoll.trigger(tag)
        assert [mbpoll.take(), mbpoll.take()] == [(FAIL, 101, 1), (PASS, 102, 2)]

        # Stuck: nothing is shown and nothing is lost.
        mbpoll.trigger(103, held=Control.RESULT_ACK)
        assert mbpoll.result() is None
        mbpoll.write(0)
        assert mbpoll.take() == (FAIL, 103, 3)

        # Wrapped: the pass of card 4 must not be there when bad card 5 has its tag.
        mbpoll.trigger(7)
        assert mbpoll.result() == (PASS, 7, 4)
        mbpoll.write(Control.TRIGGER, 7)
        assert mbpoll.result() in (None, (FAIL, 7, 5))
        assert mbpoll.wait(Signal.RESULT_VALID)[100] & Signal.OVERRUN
        assert mbpoll.take() == (FAIL, 7, 5)
        mbpoll.write(Control.OVERRUN_ACK)

        # Absent: the ninth result overruns the buffer.
        for seq in range(6, 15):
            assert not mbpoll.read()[100] & Signal.OVERRUN
            mbpoll.trigger(seq)
        assert mbpoll.read()[100] & Signal.OVERRUN
        assert [mbpoll.take(), mbpoll.take()] == [(PASS, 6, 6), (PASS, 8, 8)]

        # The gateway restarts with results waiting, while the PLC holds its trigger.
        mbpoll.write(Control.TRIGGER, 15)
        line.verdicts(15)
        line.processes()["gateway"].kill()
        wait_for(lambda: mbpoll.read().get(100) == Signal.RUNNING | Signal.JOB_OPEN)
        mbpoll.write(Control.TRIGGER, 15)
        assert mbpoll.read()[100] & Signal.TRIGGER_MISSED and mbpoll.result() is None
        mbpoll.write(0)
        mbpoll.trigger(16)
        assert mbpoll.result() == (PASS, 16, 16)

        # The station restarts, and so does the PLC's tag.
        started = line.status().started
        line.processes()["station"].kill()
        line.wait(lambda status: status.started != started and status.ready)
        heartbeat = mbpoll.read()[101]
        wait_for(lambda: mbpoll.read()[101] > heartbeat + 1)
        mbpoll.trigger(16)
        assert [mbpoll.take(), mbpoll.take()] == [(FAIL, 16, 17), None]
        assert [each.record for each in line.verdicts(17)] == list(range(1, 18))


def test_a_hung_station_stops_the_heartbeat_and_its_card_fails_as_late(tmp_path):
    with modbus_line(tmp_path, good_cards(2), station={"deadline_ms": 150}) as line, linked_plc(line) as plc:
        station = line.processes()["station"]
        heartbeat = plc.read().heartbeat
        shown(plc, lambda registers: registers.heartbeat != heartbeat)
        station.suspend()
        plc.write(FromPlc(Control.TRIGGER, tag=1))
        silent = shown(plc, lambda registers: not registers.state)
        assert not silent.signals & (Signal.RUNNING | Signal.TRIGGER_ACK | Signal.RESULT_VALID)
        assert plc.read().heartbeat == silent.heartbeat
        with pytest.raises(LinkLost, match="did not take"):
            plc.command(Command.VOID_SEQ, 1)
        station.resume()
        assert [each.reason for each in line.verdicts(1)] == ["late"]
        assert shown(plc, lambda registers: registers.last_seq == 1).result_verdict != PASS


def test_a_trigger_that_waited_for_a_suspended_gateway_fails_as_late(tmp_path):
    """The frame that is taken for it then may show the next card."""
    with modbus_line(tmp_path, good_cards(2), station={"deadline_ms": 150}) as line:
        gateway = line.processes()["gateway"]
        for seq, connected in (1, True), (2, False):
            with linked_plc(line) as plc:
                if not connected:
                    plc.close()
                gateway.suspend()
                threading.Timer(0.5, gateway.resume).start()
                plc.write(FromPlc(Control.TRIGGER, tag=seq))
            verdict = line.verdicts(seq)[-1]
            assert (verdict.reason, verdict.record) == ("late", seq) and verdict.latency_ms > 400


def test_a_plc_runs_a_shift_with_a_slip_a_void_and_a_reprint(tmp_path):
    order = good_cards(9)
    fed = [order[index] for index in (0, 2, 3, 4, 4, 1)]  # the second card goes missing
    for folder in "jobs", "models":
        (tmp_path / folder).mkdir()
    write_numbers(tmp_path / "jobs" / "017-acme.csv", [each.expected for each in order])
    write_numbers(tmp_path / "jobs" / "18.csv", [order[1].expected])
    shutil.copy(DEMO_MODEL, tmp_path / "models" / "3-spare.model")
    modbus = {"jobs": "jobs", "models": "models", "byte_order": "low_first"}
    line = modbus_line(tmp_path, fed, job=None, modbus=modbus)
    with line, linked_plc(line) as plc:
        assert "no job is open" in plc.command(Command.MOVE, 2)
        assert plc.command(Command.LOAD_MODEL, 3) == plc.command(Command.LOAD_JOB, 17) == ""
        assert (plc.read().job_number, plc.read().model_number) == (17, 3)

        reasons = [plc.inspect(timeout_s=PATIENCE_S).reason for _ in range(4)]
        assert reasons == ["ok", "mismatch", "mismatch", "stopped"]
        stopped = shown(plc, lambda registers: registers.signals & Signal.STOPPED)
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
            assert {event.by for event in journal.events(kind="void")} == {"PLC at 127.0.0.1"}


def test_a_voided_pass_leaves_the_registers_and_repeating_the_void_spares_the_remake(tmp_path):
    [first] = good_cards(1)
    with modbus_line(tmp_path, [first, first], job=None) as line, linked_plc(line) as plc:
        plc.write(FromPlc(Control.TRIGGER, 1, first.expected))
        assert plc.wait_until(Signal.RESULT_VALID, PATIENCE_S).result_verdict == PASS
        line.ask("void", seq=1)
        assert not shown(plc, lambda registers: registers.signals & Signal.OVERRUN).result_verdict
        assert plc.command(Command.VOID_NUMBER, number=first.expected) == ""
        assert plc.inspect(first.expected, PATIENCE_S).passed
        assert "voided before" in plc.command(Command.VOID_NUMBER, number=first.expected)
        assert line.status().voided_seqs == (1,)


def test_a_plc_that_does_not_trigger_pairs_by_seq_and_voids_what_it_missed(tmp_path):
    cards = good_cards(12)
    (tmp_path / "in").mkdir()
    camera = {"kind": "hot_folder", "path": "in", "settle_ms": 0}
    with Line(tmp_path, cards, camera=camera, modbus={"port": free_port()}) as line, linked_plc(line) as plc:
        assert plc.inspect(timeout_s=PATIENCE_S).reason == "missed"
        for seq in range(1, 13):
            (tmp_path / "frames" / f"card_{seq}.bmp").rename(tmp_path / "in" / f"card_{seq}.bmp")
        assert shown(plc, lambda registers: registers.last_seq == 12).signals & Signal.OVERRUN
        outcomes = [outcome for _ in range(8) for outcome in plc.follow(PATIENCE_S)]
        assert [outcome.seq for outcome in outcomes] == list(range(1, 13))
        assert all(each.read == cards[each.seq - 1].printed for each in outcomes if each.passed)
        plc.void_ejected()
        assert plc.voided == [each.seq for each in outcomes if not each.passed] == [2, 3, 4, 5]
