from collections import deque

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from inspector.line.plc.handshake import Handshake
from inspector.line.plc.results import CAPACITY
from inspector.line.plc.settings import PlcSettings
from inspector.protocol.registers import Command, Control, FromPlc, Order, Orders, Signal
from inspector.protocol.requests import Clear, LoadJob, LoadModel, Move, Void
from inspector.protocol.status import Job, Listing, Status, Stop
from inspector.protocol.verdict import Verdict


def passed(seq, tag=None, read=""):
    return Verdict(seq=seq, tag=tag, verdict="pass", reason="ok", read=read)


class Bench:
    """A handshake between a PLC and a station that the test plays, on the test's clock."""

    def __init__(self, link=True, trigger="software", seq=0, **folders):
        self.asked, self.now, self.trigger = deque(), 0.0, trigger
        self.handshake = Handshake(PlcSettings(port=1, **folders), lambda *ask: self.asked.append(ask))
        self.beat(seq=seq)
        if link:
            self.write()

    def beat(self, **fields):
        usual = {"ready": True, "state": "running", "trigger": self.trigger, "deadline_ms": 150}
        self.handshake.hear_status(Status(**usual | fields), self.now)

    def write(self, control=0, **fields):
        self.handshake.write(FromPlc(control, **fields), self.now)

    def hear(self, verdict):
        self.handshake.hear_verdict(verdict, self.now)

    def read(self):
        return self.handshake.read(self.now)

    def has(self, signal):
        return bool(self.read().signals & signal)

    def card(self, seq, tag):
        self.write(Control.TRIGGER, tag=tag)
        self.asked.pop()[1].accept(seq)
        self.write()
        self.hear(passed(seq, tag))

    def take(self):
        shown = self.read()
        self.write(Control.RESULT_ACK)
        self.write()
        return shown.result_seq

    def command(self, command, **fields):
        self.write()
        self.write(Control.EXECUTE, command=command, **fields)
        return self.asked.pop()[0] if self.asked else self.read().message


def test_a_card_goes_through_the_four_phases():
    bench = Bench()
    assert bench.has(Signal.TRIGGER_READY)
    bench.write(Control.TRIGGER, tag=7, expected="1234")
    bench.write(Control.TRIGGER, tag=8, expected="9999")
    ((request, exchange),) = bench.asked
    assert (request.tag, request.expected, request.new) == (7, "1234", True)
    assert not bench.has(Signal.TRIGGER_READY | Signal.TRIGGER_ACK)

    exchange.accept(1)
    assert bench.has(Signal.TRIGGER_ACK) and bench.read().trigger_seq == 1
    bench.write()
    assert bench.has(Signal.TRIGGER_READY) and not bench.has(Signal.TRIGGER_ACK | Signal.RESULT_VALID)

    bench.hear(
        Verdict(seq=1, tag=7, verdict="fail", reason="mismatch", read="1284", positions=(3,), record=5)
    )
    shown = bench.read()
    assert shown.signals & Signal.RESULT_VALID
    assert (shown.result_verdict, shown.result_reason, shown.result_tag, shown.result_seq) == (2, 2, 7, 1)
    assert (shown.result_read, shown.result_position, shown.result_record) == ("1284", 3, 5)

    bench.write(Control.RESULT_ACK)
    assert not bench.has(Signal.RESULT_VALID | Signal.OVERRUN) and bench.read().result_verdict == 0


def test_bits_held_through_a_restart_of_the_gateway_do_nothing():
    bench = Bench(link=False)
    assert not bench.has(Signal.TRIGGER_READY | Signal.LINKED)
    bench.hear(passed(1, tag=3))
    bench.write(Control.TRIGGER | Control.EXECUTE | Control.RESULT_ACK, tag=4, command=Command.CLEAR)
    assert not bench.asked
    assert bench.has(Signal.TRIGGER_MISSED) and bench.has(Signal.COMMAND_MISSED)
    bench.write()
    assert bench.read().result_seq == 1


def test_the_answer_to_an_abandoned_trigger_does_not_acknowledge_the_next():
    bench = Bench()
    for control, tag in (Control.TRIGGER, 1), (0, 1), (Control.TRIGGER, 2):
        bench.write(control, tag=tag)
    bench.asked[0][1].accept(1)
    assert len(bench.asked) == 2 and not bench.has(Signal.TRIGGER_ACK)


def test_a_stuck_acknowledge_hides_results_and_discards_none():
    bench = Bench()
    bench.card(1, tag=1)
    bench.card(2, tag=2)
    bench.read()
    for _ in range(3):
        bench.write(Control.RESULT_ACK)
        assert not bench.has(Signal.RESULT_VALID)
    bench.write()
    assert bench.take() == 2


def test_with_no_acknowledge_the_first_result_stays_and_the_newest_wait_behind_it():
    bench = Bench()
    for seq in range(1, 21):
        bench.card(seq, tag=seq)
        assert bench.read().result_seq == 1
        assert bench.has(Signal.OVERRUN) == (seq > CAPACITY)
    assert [bench.take() for _ in range(CAPACITY + 1)] == [1, *range(14, 21), 0]
    assert bench.has(Signal.OVERRUN)
    bench.write(Control.OVERRUN_ACK)
    assert not bench.has(Signal.OVERRUN)


def test_a_reused_tag_withdraws_the_old_result_and_its_late_acknowledge_spares_the_new():
    bench = Bench()
    bench.card(1, tag=5)
    bench.read()
    bench.card(2, tag=5)
    bench.write(Control.RESULT_ACK)
    bench.write()
    assert bench.has(Signal.OVERRUN) and bench.take() == 2


def test_one_write_acknowledges_a_result_and_triggers_the_next_card():
    bench = Bench()
    bench.card(1, tag=0)
    bench.read()
    bench.write(Control.RESULT_ACK | Control.TRIGGER)
    assert len(bench.asked) == 1 and not bench.has(Signal.OVERRUN)


def test_a_verdict_that_overtakes_its_acknowledgement_waits_for_it():
    bench = Bench()
    bench.write(Control.TRIGGER, tag=1)
    bench.hear(passed(1, tag=1))
    assert not bench.has(Signal.RESULT_VALID)
    bench.asked.pop()[1].accept(1)
    assert bench.take() == 1


def test_a_pass_that_reaches_the_gateway_after_the_deadline_is_withheld():
    bench = Bench()
    for seq in 1, 2:
        bench.write(Control.TRIGGER, tag=seq)
        bench.asked.pop()[1].accept(seq)
        bench.write()
    bench.now = 0.151
    bench.hear(passed(1, tag=1))
    bench.hear(Verdict(seq=2, tag=2, verdict="fail", reason="late"))
    assert bench.has(Signal.OVERRUN) and bench.take() == 2


def test_a_voided_pass_is_withdrawn_whoever_voids_it():
    bench = Bench()
    for seq in 1, 2, 3:
        bench.card(seq, tag=seq)
    assert bench.read().result_seq == 1
    bench.beat(seq=3, voided_seqs=(1,))
    assert bench.read().result_seq == 2 and bench.has(Signal.OVERRUN)
    bench.write(Control.EXECUTE, command=Command.VOID_NUMBER, void_number="42")
    bench.asked.pop()[1].accept(2)
    assert bench.has(Signal.COMMAND_DONE) and bench.read().result_seq == 3


@pytest.mark.parametrize("order", Order)
@pytest.mark.parametrize(
    "words",
    [[0x38, 0x39, 0x30], [0x3800, 0x3900, 0x3000], [0, 0x38, 0, 0x39], [8, 9, 0, 1], [0x2020] * 32],
    ids=["low bytes", "high bytes", "32 bits each", "digits as values", "spaces"],
)
def test_a_number_that_is_written_wrongly_is_refused_and_never_taken_for_none(words, order):
    bench, registers = Bench(), [Control.TRIGGER, 1, *words] + [0] * FromPlc.size()
    bench.handshake.write(FromPlc.decode(registers, Orders(byte=order)), 0)
    assert not bench.asked and bench.has(Signal.TRIGGER_MISSED)
    assert "two characters a register" in bench.read().message


def test_a_first_register_of_0_uses_the_list_whatever_number_was_there_before():
    bench, registers = Bench(), FromPlc(Control.TRIGGER, expected="8986001").encode(Orders())
    registers[2] = 0
    bench.handshake.write(FromPlc.decode(registers, Orders()), 0)
    assert bench.asked.pop()[0].expected is None


def test_a_silent_station_stops_the_heartbeat_and_misses_triggers_and_commands():
    bench = Bench()
    bench.beat()
    bench.now = 1.1
    assert (bench.read().heartbeat, bench.read().state) == (2, 0)
    assert not bench.has(Signal.TRIGGER_READY | Signal.RUNNING)
    bench.write(Control.TRIGGER, tag=1)
    assert bench.has(Signal.TRIGGER_MISSED) and not bench.asked
    bench.command(Command.VOID_SEQ, argument=1)
    assert bench.has(Signal.COMMAND_MISSED) and not bench.has(Signal.COMMAND_FAILED)


def test_without_software_triggers_results_come_by_seq_and_a_gap_is_an_overrun():
    bench = Bench(trigger="hardware", seq=40)
    bench.write(Control.TRIGGER)
    bench.asked.pop()[1].refuse("this camera takes no trigger")
    bench.write()
    bench.hear(passed(41))
    assert not bench.has(Signal.OVERRUN | Signal.TRIGGER_READY)
    bench.hear(passed(43))
    assert bench.has(Signal.OVERRUN) and [bench.take(), bench.take()] == [41, 43]


def test_the_stop_and_the_job_are_shown():
    bench = Bench()
    listing = Listing(hash="", count=500, length=4, characters="", first="", last="")
    bench.beat(
        ready=False,
        state="stopped",
        message="the line has slipped",
        stop=Stop(cause="slip", message="", looks_like=31, resume_at=32),
        job=Job(id=1, name="acme", source="/jobs/017-acme.csv", listing=listing, position=31),
        model_file="/models/3.model",
    )
    shown = bench.read()
    assert shown.signals == Signal.STOPPED | Signal.LINKED | Signal.JOB_OPEN
    assert (shown.state, shown.stop_cause, shown.resume_at, shown.message) == (
        2,
        2,
        32,
        "the line has slipped",
    )
    assert (shown.job_number, shown.next_record, shown.job_records, shown.model_number) == (17, 31, 500, 3)


def test_commands_become_requests(tmp_path):
    for name in "017-acme.csv", "170.csv", "3f07.model", "3.model", "3.model.previous", "3.model.html":
        (tmp_path / name).touch()
    bench = Bench(jobs=tmp_path, models=tmp_path, seq=2**32 + 2)
    job = str(tmp_path / "017-acme.csv")
    assert bench.command(Command.CLEAR, argument=9) == Clear(by="PLC")
    assert bench.command(Command.MOVE, argument=9) == Move(by="PLC", record=9)
    assert bench.command(Command.VOID_SEQ, argument=1) == Void(by="PLC", seq=2**32 + 1)
    assert bench.command(Command.VOID_SEQ, argument=2**32 - 1) == Void(by="PLC", seq=2**32 - 1)
    assert bench.command(Command.VOID_NUMBER, void_number="0042") == Void(by="PLC", number="0042")
    assert bench.command(Command.LOAD_JOB, argument=17) == LoadJob(by="PLC", file=job)
    assert bench.command(Command.LOAD_REPRINT, argument=17) == LoadJob(by="PLC", file=job, reprint=True)
    assert bench.command(Command.LOAD_MODEL, argument=3) == LoadModel(
        by="PLC", file=str(tmp_path / "3.model")
    )


@pytest.mark.parametrize(
    ("command", "argument", "message"),
    [
        (99, 0, "no command 99"),
        (Command.MOVE, 0, "from 1"),
        (Command.LOAD_JOB, 0, "number 0"),
        (Command.LOAD_JOB, 2, "number 2"),
        (Command.LOAD_JOB, 1, "both 1.csv and 1.xlsx"),
        (Command.LOAD_MODEL, 1, "no `models` folder"),
    ],
)
def test_a_bad_command_fails_with_its_cause(tmp_path, command, argument, message):
    for name in "1.csv", "1.xlsx", "notes.txt":
        (tmp_path / name).touch()
    bench = Bench(jobs=tmp_path)
    assert message in bench.command(command, argument=argument)
    assert bench.has(Signal.COMMAND_FAILED)


class UnrulyLine(RuleBasedStateMachine):
    """A PLC with two tags and no discipline, a station that lags, and a gateway that restarts.

    Each card has its own number, which the station reads back, so a result shows whose it is.
    """

    def __init__(self):
        super().__init__()
        self.bench = Bench()
        self.control, self.cards, self.seq = 0, 0, 0
        self.tag, self.latest = 0, {}  # tag -> the PLC's latest card with it
        self.inspected, self.replies, self.published = [], deque(), deque()
        self.acknowledged = 0

    def write(self):
        self.bench.write(self.control, tag=self.tag, expected=str(self.cards))
        while self.bench.asked:
            request, exchange = self.bench.asked.popleft()
            self.seq += 1
            self.inspected.append(request.expected)
            self.replies.append((exchange, self.seq))
            self.published.append(passed(self.seq, request.tag, read=request.expected))

    @rule(tag=st.integers(0, 1), hold=st.booleans())
    def trigger(self, tag, hold):
        if self.control & Control.TRIGGER:
            self.flip(Control.TRIGGER)
        self.cards, self.tag = self.cards + 1, tag
        self.latest[tag] = str(self.cards)
        self.flip(Control.TRIGGER)
        if not hold:
            self.flip(Control.TRIGGER)

    @rule(bit=st.sampled_from([0, Control.RESULT_ACK, Control.RESULT_ACK, Control.OVERRUN_ACK]))
    def flip(self, bit):
        if bit == Control.RESULT_ACK and not self.control & bit:
            self.acknowledged = max(self.acknowledged, self.bench.read().result_seq)
        self.control ^= bit
        self.write()

    @precondition(lambda self: self.replies)
    @rule(lost=st.sampled_from([False, False, False, True]))
    def reply(self, lost):
        exchange, seq = self.replies.popleft()
        exchange.refuse("no answer") if lost else exchange.accept(seq)

    @precondition(lambda self: self.published)
    @rule(lost=st.sampled_from([False, False, False, True]))
    def publish(self, lost):
        verdict = self.published.popleft()
        if not lost:
            self.bench.hear(verdict)

    @rule()
    def restart_the_gateway(self):
        """Verdicts that are still to be published reach the new gateway."""
        self.bench = Bench(link=False)
        self.replies.clear()
        self.latest.clear()  # the PLC has given up on the cards that it triggered before

    @invariant()
    def a_result_is_of_the_latest_card_with_its_tag(self):
        shown = self.bench.read()
        if shown.signals & Signal.RESULT_VALID:
            assert shown.result_read == self.latest.get(shown.result_tag, shown.result_read)
            assert shown.result_seq > self.acknowledged
        else:
            assert shown.result_verdict == 0

    @invariant()
    def an_acknowledgement_is_of_the_trigger_that_is_held(self):
        shown = self.bench.read()
        if shown.signals & Signal.TRIGGER_ACK:
            assert self.inspected[shown.trigger_seq - 1] == str(self.cards)

    @invariant()
    def no_card_is_inspected_twice(self):
        assert len(set(self.inspected)) == len(self.inspected)


TestUnrulyLine = UnrulyLine.TestCase
TestUnrulyLine.settings = settings(max_examples=100, stateful_step_count=50)
