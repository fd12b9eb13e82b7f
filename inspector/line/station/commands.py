"""Carrying out the control socket's requests, other than `trigger` and `status`, between cards."""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from inspector.errors import InputError
from inspector.jobs import premises
from inspector.jobs.store import StoredList
from inspector.line.config import LineConfig
from inspector.line.frames import CameraLink
from inspector.line.job_files import ListUse, PreparedList, prepare_job, settle_job
from inspector.line.models import LoadedModel, load_model
from inspector.line.process import start_worker
from inspector.line.station.decider import Decided, Decider
from inspector.line.station.ledger import Ledger
from inspector.line.station.pictures import card_picture, lossless
from inspector.line.station.sockets import Requester
from inspector.line.station.work_queue import WorkQueue
from inspector.protocol import requests as ops
from inspector.protocol.status import Listing, Reconciliation

T = TypeVar("T")

log = logging.getLogger(__name__)

_THREADS = 4  # which only wait, or run code that releases the GIL
_MAX_UNDER_WAY = 16


class Commands:
    def __init__(
        self, config: LineConfig, ledger: Ledger, decider: Decider, queue: WorkQueue, link: CameraLink
    ) -> None:
        self.latest: Decided | None = None  # the last card that had a frame
        self._config, self._ledger, self._link = config, ledger, link
        self._decider, self._queue = decider, queue
        self._threads = ThreadPoolExecutor(_THREADS)
        self._lists = ThreadPoolExecutor(1)  # a list takes much memory, so they are read one at a time
        self._under_way: dict[Future[Any], tuple[Requester, Callable[[Any], None]]] = {}
        self._look_requests: deque[Requester] = deque()

    def handle(self, request: ops.Request, requester: Requester) -> None:
        match request:
            case ops.Since():
                page = self._ledger.journal.page(request.seq, min(request.limit, ops.MAX_PAGE))
                requester.answer_with("verdicts", f"[{','.join(page)}]", last=self._ledger.progress.seq)
            case ops.Picture():
                work = partial(card_picture, self.latest, request.view)
                self._in_background(requester, work, lambda picture: requester.answer(**picture))
            case ops.Look():
                self._check_room()
                self._look_requests.append(requester)
                self._link.look()
            case ops.LoadJob():
                self._load_job(request, requester)
            case ops.LoadModel():
                load = partial(load_model, self._path(request.file), self._config.data)
                self._in_background(
                    requester,
                    load,
                    lambda model: self._between_cards(requester, self._use, model, request.by),
                )
            case ops.CloseJob():
                self._between_cards(requester, self._close_job, request, requester)
            case ops.Void():
                self._between_cards(requester, self._void, request, requester)
            case _:
                self._between_cards(requester, self._change, request)

    def step(self) -> None:
        """Go on with the requests whose slow part is over."""
        while self._link.pictures and self._look_requests:
            self._show(self._look_requests.popleft())
        self._link.pictures.clear()
        while self._ledger.unsettled:  # if this fails, the job has no reprint list rather than a wrong one
            self._lists.submit(self._settle, self._ledger.unsettled.pop())
        while self._look_requests and self._link.problem:
            self._look_requests.popleft().refuse(self._link.problem)
        for future in [future for future in self._under_way if future.done()]:
            requester, then = self._under_way.pop(future)
            try:
                then(future.result())
            except (InputError, OSError) as error:
                requester.refuse(error)
            except Exception as error:  # such as a list too large for the memory; the line goes on
                log.exception("a request failed")
                requester.refuse(repr(error))

    def use_model(self, model: LoadedModel, by: str | None, configured: str | None = None) -> None:
        """`configured` is the hash of the config's model, at a start."""
        progress, changes = self._ledger.progress, {}
        if progress.job:
            model.check_fit(progress.job.listing, f"the open job {progress.job.name}")
        if model.hash != progress.model:
            changes = {"model": model.hash, "previous_model": progress.model}
        if changes or str(model.file) != progress.model_file:
            changes["model_file"] = str(model.file)
        if configured and configured != progress.configured_model:
            changes["configured_model"] = configured
        if changes:
            self._ledger.note("model", f"{model.hash} from {model.file}", by, **changes)
        self._decider.model = model

    def open_job(
        self, request: ops.LoadJob, numbers: StoredList | None, prepared: PreparedList | None = None
    ) -> dict[str, Any]:
        if numbers:
            self._check_fit(request, numbers.listing)
        return {"job": self._ledger.load_job(request, numbers, prepared)}

    def _load_job(self, request: ops.LoadJob, requester: Requester) -> None:
        if request.file:
            request = request.model_copy(update={"file": str(self._path(request.file))})
        elif request.counter is None:
            self._between_cards(requester, self.open_job, request, None)
            return
        data, use = self._config.data, ListUse.of(self._config, self._decider.inspector)

        def prepare() -> tuple[PreparedList, StoredList | None]:
            prepared = start_worker(prepare_job, request, data, use=use).result()
            return prepared, None if request.check_only else StoredList(data, prepared.listing).with_tables()

        def finish(prepared: PreparedList, numbers: StoredList | None) -> dict[str, Any]:
            if numbers is None:
                self._check_fit(request, prepared.listing)
                return {"listing": prepared.listing, "overlaps": prepared.overlaps, "notes": prepared.notes}
            return self.open_job(request, numbers, prepared) | {"notes": prepared.notes}

        self._in_background(
            requester, prepare, lambda found: self._between_cards(requester, finish, *found), self._lists
        )

    def _close_job(self, request: ops.CloseJob, requester: Requester) -> None:
        self._check_room()
        settle = partial(self._settle, self._ledger.close_job(request.by).id)
        self._in_background(
            requester, settle, lambda found: requester.answer(reconciliation=found), self._lists
        )

    def _void(self, request: ops.Void, requester: Requester) -> dict[str, Any] | None:
        """The void of a closed job's card is answered once that job's reprint list has it."""
        self._check_room()
        verdict = self._ledger.void(request)
        reply = {"seq": verdict.seq, "number": verdict.expected}
        if verdict.job_id not in self._ledger.unsettled:
            return reply
        self._ledger.unsettled.remove(verdict.job_id)
        settle = partial(self._settle, verdict.job_id)
        self._in_background(requester, settle, lambda _: requester.answer(**reply), self._lists)
        return None

    def _settle(self, job_id: int) -> Reconciliation:
        return start_worker(settle_job, self._config.data, job_id).result()

    def _change(self, request: ops.Request) -> dict[str, Any]:
        match request:
            case ops.Move():
                return {"job": self._ledger.move(request.record, request.by)}
            case ops.Clear():
                self._ledger.clear(request.by, self._followed() if request.follow else request.record)
            case ops.AcceptJournal():
                self._ledger.accept_journal(request.by, request.record)
            case ops.Note():
                self._ledger.note(request.what, request.detail, request.by)
        return {}

    def _followed(self) -> int:
        stop = self._ledger.progress.stop
        if not (stop and stop.resume_at):
            raise InputError("no stop says which record the cards have reached; give the record")
        return stop.resume_at

    def _use(self, model: LoadedModel, by: str | None) -> dict[str, Any]:
        self.use_model(model, by)
        return {"model": model.hash}

    def _show(self, requester: Requester) -> None:
        image = self._link.pictures.popleft()
        if image is None:
            requester.refuse(self._link.problem or "the camera has no picture")
        else:
            future = self._threads.submit(lossless, image)
            self._under_way[future] = requester, lambda text: requester.answer(image=text)

    def _check_fit(self, request: ops.LoadJob, listing: Listing) -> None:
        if self._decider.model:
            self._decider.model.check_fit(listing, request.file or "the counter")

    def _between_cards(
        self, requester: Requester, change: Callable[..., dict[str, Any] | None], *arguments: Any
    ) -> None:
        """Make a change after the cards already triggered, and reply with what it returns, unless None."""

        def act() -> None:
            try:
                if requester.premise:
                    premises.require(requester.premise, self._ledger.progress)
                reply = change(*arguments)
            except InputError as error:
                requester.refuse(error)
            else:
                if reply is not None:
                    requester.answer(**reply)

        self._queue.add_change(act, requester)

    def _in_background(
        self,
        requester: Requester,
        work: Callable[[], T],
        then: Callable[[T], None],
        threads: ThreadPoolExecutor | None = None,
    ) -> None:
        """Do `work` away from the cards, and `then` back among them."""
        self._check_room()
        self._under_way[(threads or self._threads).submit(work)] = requester, then

    def _check_room(self) -> None:
        if len(self._under_way) + len(self._look_requests) >= _MAX_UNDER_WAY:
            raise InputError("the station is busy with other requests; try again")

    def _path(self, file: str) -> Path:
        path = self._config.path.parent / file
        if not path.is_file():  # a pipe or a device would never end
            raise InputError(f"{path}: no such file")
        return path
