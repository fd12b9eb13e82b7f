"""A simulated PLC: the program that docs/plc.md asks of a real one, on a real connection."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

from inspector.errors import InputError
from inspector.protocol.registers import (
    REASON_CODES,
    VERDICT_CODES,
    WRAP_16,
    Command,
    Control,
    FromPlc,
    Signal,
    ToPlc,
)
from inspector.simulator.plc_link import REPLY_TIMEOUT_S, Link, LinkLost

REASONS = {code: str(reason) for reason, code in REASON_CODES.items()}
RESTART_TIMEOUT_S = 30.0
COMMAND_TIMEOUT_S = 120.0


@dataclass(frozen=True)
class Outcome:
    """What the gate did with a card."""

    reason: str
    """The station's reason, or the PLC's own: `missed` (the trigger was not taken) or `silence`."""
    passed: bool = False
    tag: int | None = None
    seq: int | None = None
    read: str = ""
    message: str = ""
    latency_ms: float | None = None


class Plc:
    def __init__(self, link: Link, scan_ms: float = 2.0) -> None:
        self._link, self._address, self._scan_s = link, link.address, scan_ms / 1000
        self._tag = 0
        self._linked = False
        self._next_seq = 0  # the first that is not accounted for; 0 before the first link
        self._ejected: list[int] = []  # cards whose result never came, and which may have passed
        self.voided: list[int] = []

    def write(self, written: FromPlc) -> None:
        with self._watching_the_link():
            self._link.write(written)

    def read(self) -> ToPlc:
        with self._watching_the_link():
            return self._link.read()

    def wait_until(self, signals: Signal, timeout_s: float) -> ToPlc | None:
        """The first reading with one of the signals; None if time runs out."""
        return next((shown for shown in self._scans(timeout_s) if shown.signals & signals), None)

    def link(self) -> ToPlc:
        """What a PLC does on each new connection."""
        self.write(FromPlc())
        shown = self.wait_until(Signal.RUNNING | Signal.STOPPED, REPLY_TIMEOUT_S) or self.read()
        if shown.word_check != ToPlc.word_check:
            raise InputError(f"the gateway at {self._address} has another word order")
        if shown.byte_check != ToPlc.byte_check:
            raise InputError(f"the gateway at {self._address} has another byte order")
        if shown.state:
            self._linked, self._next_seq = True, self._next_seq or shown.last_seq + 1
        return shown

    def inspect(self, expected: str = "", timeout_s: float = 1.0) -> Outcome:
        """Trigger one card. It passes only on a pass that has its tag and `seq`, in time."""
        self._tag = tag = (self._tag + 1) % WRAP_16
        seq, message = None, ""
        try:
            if not self._linked:
                self.link()
            start = time.monotonic()
            self.write(FromPlc(Control.TRIGGER, tag, expected))
            for shown in self._scans(timeout_s):
                if shown.signals & Signal.TRIGGER_MISSED:
                    self.write(FromPlc())
                    return Outcome("missed", tag=tag, message=shown.message)
                if shown.signals & Signal.TRIGGER_ACK:
                    seq = shown.trigger_seq
                if shown.signals & Signal.RESULT_VALID:
                    if (shown.result_tag, shown.result_seq) == (tag, seq):
                        return self._take(shown, tag, 1000 * (time.monotonic() - start))
                    self._acknowledge(FromPlc(Control.TRIGGER, tag, expected))  # an earlier card's
            self.write(FromPlc())
        except LinkLost as error:
            message = str(error)
        if seq is not None:
            self._eject_before(seq + 1)
        return Outcome("silence", tag=tag, seq=seq, message=message)

    def follow(self, timeout_s: float = 1.0) -> list[Outcome]:
        """The next result of a line that the PLC does not trigger, after a `silence` for each one missed."""
        if not self._linked:
            self.link()
        shown = self.wait_until(Signal.RESULT_VALID, timeout_s)
        if shown is None:
            return []
        missed = [Outcome("silence", seq=seq) for seq in self._eject_before(shown.result_seq)]
        return [*missed, self._take(shown)]

    def run(self, numbers: Iterable[str], rate: float, timeout_s: float) -> Iterator[Outcome]:
        """Trigger a card for each number (empty to use the job's list), until the station stops."""
        due = time.monotonic()
        for number in numbers:
            if not self._wait_for_station():
                return
            time.sleep(max(0, due - time.monotonic()))
            due = time.monotonic() + (1 / rate if rate else 0)
            yield self.inspect(number, timeout_s)

    def watch(self) -> Iterator[Outcome]:
        """Follow the line until the station stops."""
        while True:
            with suppress(LinkLost):
                while outcomes := self.follow(0.25):
                    yield from outcomes
            if not self._wait_for_station():
                return

    def command(self, command: Command, argument: int = 0, number: str = "", product: int = 0) -> str:
        """Why the command failed; empty if it was done."""
        self.write(
            FromPlc(Control.EXECUTE, argument=argument, command=command, void_number=number, product=product)
        )
        ends = Signal.COMMAND_DONE | Signal.COMMAND_FAILED | Signal.COMMAND_MISSED
        shown = self.wait_until(ends, COMMAND_TIMEOUT_S)
        self.write(FromPlc())
        if shown is None or shown.signals & Signal.COMMAND_MISSED:
            raise LinkLost(f"the station behind {self._address} did not take the command")
        return shown.message if shown.signals & Signal.COMMAND_FAILED else ""

    def void_ejected(self) -> None:
        """Take back the passes of cards that went into the reject bin. The station refuses the others."""
        while self._ejected:
            shown = self.read()
            if not shown.state or shown.last_seq < self._ejected[0]:
                return  # there is no verdict to void yet
            if not self.command(Command.VOID_SEQ, self._ejected[0]):
                self.voided.append(self._ejected[0])
            del self._ejected[0]

    def _wait_for_station(self) -> bool:
        """Hold the belt through a restart or an outage. False if the station has stopped."""
        end = time.monotonic() + RESTART_TIMEOUT_S
        while True:
            try:
                shown = self.read() if self._linked else self.link()
                self.void_ejected()
                if shown.signals & (Signal.RUNNING | Signal.STOPPED):
                    return not shown.signals & Signal.STOPPED
                problem = f"the station is not ready: {shown.message}"
            except LinkLost as error:
                problem = str(error)
            if time.monotonic() > end:
                raise InputError(problem)
            time.sleep(0.1)

    def _take(self, shown: ToPlc, tag: int | None = None, latency_ms: float | None = None) -> Outcome:
        self._eject_before(shown.result_seq)
        self._next_seq = max(self._next_seq, shown.result_seq + 1)
        with suppress(LinkLost):  # the verdict was read, so it stands
            self._acknowledge(FromPlc())
        passed = shown.result_verdict == VERDICT_CODES["pass"]
        reason = REASONS[shown.result_reason]
        return Outcome(reason, passed, tag, shown.result_seq, shown.result_read, latency_ms=latency_ms)

    def _eject_before(self, seq: int) -> range:
        """`seq` has no gaps, so each one that was skipped is a card whose result the gate never had."""
        skipped = range(self._next_seq or seq, seq)
        self._ejected += skipped
        self._next_seq = max(self._next_seq, seq)
        return skipped

    def _acknowledge(self, held: FromPlc) -> None:
        self.write(FromPlc(held.control | Control.RESULT_ACK, held.tag, held.expected))
        self.write(held)

    def _scans(self, timeout_s: float) -> Iterator[ToPlc]:
        end = time.monotonic() + timeout_s
        while (shown := self.read()) and time.monotonic() < end:
            yield shown
            time.sleep(self._scan_s)

    @contextmanager
    def _watching_the_link(self) -> Iterator[None]:
        try:
            yield
        except LinkLost:
            self._linked = False
            raise

    def close(self) -> None:
        """The next request opens a new connection."""
        self._link.close()
        self._linked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
