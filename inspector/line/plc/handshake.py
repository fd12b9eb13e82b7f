"""The PLC's handshake: registers and the station's messages in, registers and requests out.

It has no socket or clock. Each `now` is in seconds, on the clock of `time.monotonic`.
"""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field

from inspector.errors import InputError
from inspector.line.plc.commands import number_of, request_for
from inspector.line.plc.results import Claim, Results, tag_of
from inspector.line.plc.settings import PlcSettings
from inspector.protocol.registers import (
    REASON_CODES,
    STATE_CODES,
    STOP_CODES,
    VERDICT_CODES,
    Control,
    FromPlc,
    Signal,
    ToPlc,
    checked_text,
)
from inspector.protocol.requests import Request, Trigger
from inspector.protocol.status import Status
from inspector.protocol.verdict import Verdict

SILENCE_S = 1.0  # four heartbeats
MESSAGE_CHARS = 2 * ToPlc.registers()["message"].format.size
SILENT = "the station is silent"


@dataclass
class Exchange:
    """A trigger or a command, from its rising edge to the station's answer."""

    claim: Claim = field(default_factory=Claim)
    error: str = ""
    missed: bool = False

    def accept(self, seq: int | None = None) -> None:
        self.claim.settled, self.claim.seq = True, seq

    def refuse(self, error: str) -> None:
        self.claim.settled, self.error = True, error

    def miss(self, error: str) -> None:
        """Nothing is wrong with the request, so it is worth another try."""
        self.refuse(error)
        self.missed = True

    def signal(self, accepted: Signal, refused: Signal, missed: Signal) -> int:
        if self.error:
            return missed if self.missed else refused
        return accepted if self.claim.settled else 0


class Handshake:
    def __init__(self, settings: PlcSettings, ask: Callable[[Request, Exchange], None]) -> None:
        """`ask` sends a request to the station, and sooner or later settles its exchange."""
        self._settings, self._ask = settings, ask
        self._results = Results()
        self._last_shown: Verdict | None = None
        self.unlink()
        self._status: Status | None = None
        self._from_status = ToPlc()
        self._heard = -math.inf

    def unlink(self) -> None:
        """Every bit counts as set until the PLC writes it clear.

        So a trigger that was held through a restart of the gateway, or a change of writer, is no new card.
        """
        self._control, self._linked = -1, False
        self._trigger: Exchange | None = None
        self._command: Exchange | None = None

    def hear_status(self, status: Status, now: float) -> None:
        self._status, self._heard = status, now
        self._from_status = _describe(status, self._from_status.heartbeat + 1)
        self._results.catch_up(status.seq)
        self._results.withdraw(status.voided_seqs)
        if status.trigger != "software":
            self._results.release_tags()

    def hear_verdict(self, verdict: Verdict, now: float) -> None:
        self._results.add(verdict, now)

    def write(self, written: FromPlc, now: float) -> None:
        """The PLC has written `control`. One write may acknowledge a result and trigger the next card."""
        rose = written.control & ~self._control
        self._control, self._linked = written.control, True
        if rose & Control.RESULT_ACK:
            self._results.acknowledge(self._last_shown)
        if written.control & Control.OVERRUN_ACK:
            self._results.overrun = False

        if not written.control & Control.EXECUTE:
            self._command = None
        elif self._command is None:
            self._command = Exchange()
            if self._may_ask(self._command, rose & Control.EXECUTE, now):
                try:
                    request = request_for(written, self._settings, self._results.last_seq or 0)
                    self._ask(request, self._command)
                except InputError as error:
                    self._command.refuse(str(error))

        if not written.control & Control.TRIGGER:
            self._trigger = None
        elif self._trigger is None:
            self._trigger = Exchange(self._claim(written.tag, now))
            if self._may_ask(self._trigger, rose & Control.TRIGGER, now):
                try:
                    expected = checked_text(written.expected) or None
                    request = Trigger(tag=written.tag, expected=expected, wait=False, new=True, at=now)
                    self._ask(request, self._trigger)
                except InputError as error:
                    self._trigger.refuse(str(error))

    def read(self, now: float) -> ToPlc:
        shown = ToPlc(**vars(self._from_status))
        if self._command and self._command.claim.seq:  # a void, whose reply may overtake the status
            self._results.withdraw([self._command.claim.seq])
        if now - self._heard > SILENCE_S:
            shown.signals &= ~int(Signal.RUNNING | Signal.TRIGGER_READY)
            shown.state, shown.message = 0, SILENT
        if self._control & Control.TRIGGER:
            shown.signals &= ~int(Signal.TRIGGER_READY)
        if self._linked:
            shown.signals |= Signal.LINKED
        else:
            shown.message = "write 0 to the control register to begin"
        for exchange, signals in (
            (self._command, (Signal.COMMAND_DONE, Signal.COMMAND_FAILED, Signal.COMMAND_MISSED)),
            (self._trigger, (Signal.TRIGGER_ACK, Signal.TRIGGER_MISSED, Signal.TRIGGER_MISSED)),
        ):
            if exchange:
                shown.signals |= exchange.signal(*signals)
                shown.message = exchange.error or shown.message
        if self._trigger:
            shown.trigger_seq = self._trigger.claim.seq or 0
        if (verdict := self._results.first()) and not self._control & Control.RESULT_ACK:
            _show(verdict, shown)
            self._last_shown = verdict
        if self._results.overrun:
            shown.signals |= Signal.OVERRUN
        shown.results_waiting, shown.last_seq = len(self._results), self._results.last_seq or 0
        return shown

    def _claim(self, tag: int, now: float) -> Claim:
        """Even a trigger that is missed takes its tag: the PLC has given it to a new card."""
        if self._status and self._status.trigger != "software":
            return Claim()  # here cards have no tags
        deadline_ms = self._status.deadline_ms if self._status else None
        return self._results.claim(tag, now + (deadline_ms or math.inf) / 1000)

    def _may_ask(self, exchange: Exchange, rose: int, now: float) -> bool:
        if not rose:
            exchange.miss("the bit was already set when this link began; clear it first")
        elif now - self._heard > SILENCE_S:
            exchange.miss(SILENT)
        return not exchange.error


def _describe(status: Status, heartbeat: int) -> ToPlc:
    takes_cards = status.ready or (status.state == "capturing" and not status.camera)
    signals = {
        Signal.RUNNING: status.ready,
        Signal.TRIGGER_READY: takes_cards and status.trigger == "software",
        Signal.STOPPED: status.stop,
        Signal.JOB_OPEN: status.job,
        Signal.WARNING: status.warnings,
    }
    shown = ToPlc(
        signals=sum(signal for signal, on in signals.items() if on),
        heartbeat=heartbeat,
        state=STATE_CODES[status.state],
        rejects_in_a_row=status.rejects_in_a_row,
        model_number=number_of(status.model_file),
        product_number=status.product,
        message=textwrap.shorten(
            status.message or " ".join(status.warnings), MESSAGE_CHARS, placeholder="..."
        ),
    )
    if status.stop:
        shown.stop_cause, shown.resume_at = STOP_CODES[status.stop.cause], status.stop.resume_at or 0
    if status.job:
        shown.job_number = number_of(status.job.source)
        if status.job.listing:
            shown.next_record, shown.job_records = status.job.position, status.job.listing.count
    return shown


def _show(verdict: Verdict, shown: ToPlc) -> None:
    shown.signals |= Signal.RESULT_VALID
    shown.result_verdict = VERDICT_CODES[verdict.verdict]
    shown.result_reason = REASON_CODES[verdict.reason]
    shown.result_tag = tag_of(verdict)
    shown.result_position = min(verdict.positions, default=0)
    shown.result_field = verdict.field_index
    shown.result_seq = verdict.seq
    shown.result_record = verdict.record or 0
    shown.result_read = verdict.read
