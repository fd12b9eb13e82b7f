"""The station process: one loop that takes requests and cards, commits verdicts and publishes them."""

import gc
import logging
import os
import signal
import sqlite3
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import zmq

from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.line.frames import CameraLink
from inspector.line.job_files import ListUse, prepare_list
from inspector.line.models import LoadedModel
from inspector.line.process import Child
from inspector.line.station.commands import Commands
from inspector.line.station.decider import Decided, Decider
from inspector.line.station.drift import Drift
from inspector.line.station.ledger import Ledger
from inspector.line.station.opening import (
    close_open_job,
    first_products_model,
    model_in_use,
    open_configured_job,
    renew_configured_job,
)
from inspector.line.station.pairing import PAIRINGS
from inspector.line.station.sockets import Requester, Sockets
from inspector.protocol.product import FIRST
from inspector.protocol.requests import GetStatus, Picture, Request, Since, Trigger
from inspector.protocol.status import State, Status
from inspector.protocol.verdict import now
from inspector.records.products import Library, kept_model
from inspector.records.recorder import Recorder
from inspector.secrecy.station_key import key_for
from inspector.vision.drawing import Overlay

log = logging.getLogger(__name__)

HEARTBEAT_S = 0.25
_NAP_S = 0.02  # the longest wait, after which work that was done in the background is picked up
_JOURNAL_RETRY_S = 1.0
_ENDING_S = 1.0  # for the cards already triggered


def run_station(config: LineConfig, first: bool, close_job: bool) -> None:
    """Until SIGTERM. `first` is false when the supervisor restarts a station that had been running."""
    job = config.job if first else None
    source = job and (job.file or job.counter)
    with ExitStack() as stack:
        try:
            ledger = Ledger(config.data, config.station.stop_after_rejects)
            stack.enter_context(ledger.journal)
            ledger.resume(_source(config))
            _make_station_key()
            model, configured = first_products_model(config, ledger.progress, first)
            use = ListUse.of(config, model.inspector if model else None)
            columns = (config.job.columns if config.job else None) or Library(config.data).get(FIRST).columns
            # Forked before the sockets start their threads.
            reading = source and Child(
                "worker",
                partial(prepare_list, source, config.data, True, use, columns),
                fork=True,
            )
            sockets = stack.enter_context(closing(Sockets(config)))
            listing = None
            if reading:
                listing, _, _, notes = reading.result()
                for note in notes:
                    log.info("%s: %s", source, note)
            live = model_in_use(config, ledger.progress, model)
            station = stack.enter_context(closing(Station(config, ledger, sockets, live)))
            if close_job:
                close_open_job(config, ledger)
            if job and listing:
                renew_configured_job(job.request, listing, ledger)
            changeover = station.commands.changeover
            if model:
                changeover.use_model(model, changeover.find(FIRST), "config", configured)
            if live:
                changeover.use_model(live, changeover.in_use, "config")
            if job and listing:
                open_configured_job(job.request, listing, ledger, station.commands)
        except sqlite3.OperationalError as error:  # the journal itself names any damage
            raise InputError(f"the journal in {config.data} cannot be written: {error}") from error
        gc.freeze()  # what start-up made is never searched again, so a collection takes no time
        station.run()


class Station:
    def __init__(
        self, config: LineConfig, ledger: Ledger, sockets: Sockets, model: LoadedModel | None
    ) -> None:
        self._config, self._ledger, self._started = config, ledger, now()
        self._sockets, self._started_seq = sockets, ledger.progress.seq
        exposure = Library(config.data).get(ledger.progress.product).exposure
        self._link = CameraLink(config.local("frames"), config.camera, ledger.progress.cursor, exposure)
        self._recorder = Recorder(config.data, config.recording)
        self._decider = Decider(config, ledger, model)
        self._pairing = PAIRINGS[config.camera.trigger](ledger, self._link, self._decider, self._publish)
        self.commands = Commands(config, ledger, self._decider, self._pairing.queue, self._link)
        self._drift = Drift()
        self._trouble = ""  # what is wrong with the journal
        self._retry_at = self._beat_at = 0.0
        self._beaten: object = None
        self._end_by: float | None = None
        self._pairing.resume()

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._end)
        self._sockets.open_control()
        poller = zmq.Poller()
        for socket in self._sockets.control, self._link.socket:
            poller.register(socket, zmq.POLLIN)
        busy = False
        while self._end_by is None or (self._pairing.queue and time.monotonic() < self._end_by):
            self._sockets.wait(poller, 0 if busy else min(_NAP_S, self._pairing.time_left_s()))
            try:
                busy = self._cycle()
            except sqlite3.Error as error:
                busy = self._lose_journal(error)
            self._beat()

    def close(self) -> None:
        self._link.close()
        self._recorder.close()

    def status(self) -> Status:
        progress, recorder, (state, message) = self._ledger.progress, self._recorder.status(), self._state()
        tolerance = self._decider.inspector.model.tolerance if self._decider.inspector else None
        warnings = (
            self._ledger.rules.slip_warning(progress),
            *self._drift.warnings(tolerance),
            recorder["problem"],
        )
        previous = progress.previous_model and kept_model(self._config.data, progress.previous_model)
        return Status(
            ready=state == "running",
            state=state,
            message=message,
            stop=progress.stop,
            seq=progress.seq,
            counters=progress.counters,
            rejects_in_a_row=progress.rejects_in_a_row,
            job=progress.job,
            next_expected=self._ledger.rules.expectation(progress)[0],
            product=progress.product,
            product_name=self.commands.changeover.in_use.name,
            capturing=progress.capturing,
            model=progress.model,
            model_file=progress.model_file,
            previous_model=str(previous) if previous else None,
            trigger=self._config.camera.trigger,
            deadline_ms=self._config.deadline_ms,
            camera=self._link.problem,
            finished=self._link.finished and not self._link.cards,
            warnings=tuple(filter(None, warnings)),
            recorded=recorder["saved"],
            unrecorded=recorder["unsaved"],
            journal=self._ledger.journal.identity(),
            head=str(self._ledger.journal.last_link),
            voided_seqs=tuple(self._ledger.voided),
            control=self._config.zmq.control,
            started=self._started,
            started_seq=self._started_seq,
        )

    def _cycle(self) -> bool:
        """Returns whether there may be more to do at once."""
        for request, requester, arrived in self._sockets.requests():
            try:
                self._handle(request, requester, arrived)
            except (InputError, OSError) as error:
                requester.refuse(error)
            except sqlite3.Error as error:
                self._lose_journal(error)
                requester.refuse(self._trouble)
        self._link.receive()  # now, since a trigger's frame may have come during its commit
        self.commands.step()
        if self._trouble:
            self._pairing.give_up(self._trouble)
            if time.monotonic() < self._retry_at:
                return False
            self._ledger.resume(_source(self._config))
            self.commands.changeover.resume()
            self._pairing.resume()
            self._trouble = ""
        busy = self._pairing.step()
        if not (self._pairing.queue or busy):
            self._ledger.journal.tidy()
        return busy

    def _handle(self, request: Request, requester: Requester, arrived: float) -> None:
        if isinstance(request, GetStatus):
            requester.answer(**dict(self.status()))
        elif (self._trouble or self._end_by) and not isinstance(request, Since | Picture):
            requester.refuse(self._state()[1])
        elif isinstance(request, Trigger):
            self._pairing.trigger(request, requester, arrived)
        else:
            self.commands.handle(request, requester)

    def _publish(self, card: Decided, requesters: Sequence[Requester]) -> None:
        self._sockets.publish(card.verdict.topic, card.text)
        for requester in requesters:  # before the recorder's thread wakes and competes for the interpreter
            requester.answer_with("verdict", card.text, seq=card.verdict.seq)
        content = self._decider.model.content if self._decider.model else b""
        overlay = partial(Overlay.of, card.result) if card.result else Overlay
        self._recorder.record(card.verdict, content, card.image, overlay, card.views, card.cover)
        self._drift.add(card.verdict)
        if card.image is not None:
            self.commands.show(card)

    def _lose_journal(self, error: sqlite3.Error) -> bool:
        if not self._trouble:
            log.error("the journal cannot be written: %s", error)
        self._trouble = f"The journal cannot be written ({error}), so no card can pass. Check the disk."
        self._retry_at = time.monotonic() + _JOURNAL_RETRY_S
        return False

    def _state(self) -> tuple[State, str]:
        if self._end_by:
            return "ending", "The station is shutting down."
        if self._trouble:
            return "no_journal", self._trouble
        if halted := self._decider.halted:
            progress = self._ledger.progress
            return "stopped" if progress.stop else "capturing" if progress.capturing else "no_model", halted
        return ("no_camera", self._link.problem) if self._link.problem else ("running", "")

    def _beat(self) -> None:
        """From this loop and no other, so that the heartbeat stops when inspection does."""
        outline = self._state(), self._ledger.changes
        if outline != self._beaten or time.monotonic() >= self._beat_at:
            self._beaten, self._beat_at = outline, time.monotonic() + HEARTBEAT_S
            self._sockets.publish("status", self.status().model_dump_json())

    def _end(self, *_: object) -> None:
        self._end_by = self._end_by or time.monotonic() + _ENDING_S


def _make_station_key() -> None:
    """Now, so that it can be backed up. A line that has no secrets runs without one."""
    try:
        key_for("sealing")
    except InputError as error:
        log.warning("%s", error)


def _source(config: LineConfig) -> str:
    """A folder's name in the journal, which stays the same when the line's whole folder is moved."""
    path = getattr(config.camera, "path", None)
    if path is None:
        return config.camera.kind
    path, data = path.resolve(), config.data.resolve()
    return Path(os.path.relpath(path, data) if path.drive == data.drive else path).as_posix()
