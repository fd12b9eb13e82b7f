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
from inspector.line.station.changeover import Changeover, Target
from inspector.line.station.decider import Decided, Decider
from inspector.line.station.ledger import Ledger
from inspector.line.station.pictures import card_picture, look
from inspector.line.station.product_commands import ProductCommands
from inspector.line.station.sockets import Requester
from inspector.line.station.work_queue import WorkQueue
from inspector.protocol import requests as ops
from inspector.protocol.product import Product
from inspector.protocol.status import Listing, Reconciliation
from inspector.records.product_file import unpack_product

T = TypeVar("T")

log = logging.getLogger(__name__)

_THREADS = 4  # which only wait, or run code that releases the GIL
_MAX_UNDER_WAY = 16


class Commands:
    def __init__(
        self, config: LineConfig, ledger: Ledger, decider: Decider, queue: WorkQueue, link: CameraLink
    ) -> None:
        self._latest: Decided | None = None  # the last card that had a frame
        self._pictured: set[int] = set()  # products
        self._config, self._ledger, self._link = config, ledger, link
        self._queue, self.changeover = queue, Changeover(config, ledger, decider, link)
        self._decider = decider
        self._products = ProductCommands(ledger, self.changeover)
        self._threads = ThreadPoolExecutor(_THREADS)
        self._lists = ThreadPoolExecutor(1)  # a list takes much memory, so they are read one at a time
        self._under_way: dict[Future[Any], tuple[Requester, Callable[[Any], None]]] = {}
        self._look_requests: deque[tuple[Requester, ops.Look]] = deque()

    def handle(self, request: ops.Request, requester: Requester) -> None:
        match request:
            case ops.Since():
                page = self._ledger.journal.page(request.seq, min(request.limit, ops.MAX_PAGE))
                requester.answer_with("verdicts", f"[{','.join(page)}]", last=self._ledger.progress.seq)
            case ops.Picture():
                work = partial(card_picture, self._latest, request)
                self._in_background(requester, work, lambda picture: requester.answer(**picture))
            case ops.Look():
                self._check_room()
                self._look_requests.append((requester, request))
                self._link.look()
            case ops.LoadJob():
                self._load_job(request, requester)
            case ops.LoadModel():
                load = partial(load_model, self._path(request.file), self._config.data)
                product_id = self.changeover.find(request.product).id
                use = partial(self._between_cards, requester, self._use, product_id, request.by)
                self._in_background(requester, load, use)
            case ops.GetProducts():
                requester.answer(products=self.changeover.library.all(), in_use=self.changeover.in_use.id)
            case ops.Capture():
                self._with_product(requester, request.product, partial(self._products.capture, request))
            case ops.ImportProduct():
                self._import_product(request, requester)
            case ops.CloseJob():
                self._between_cards(requester, self._close_job, request, requester)
            case ops.Void():
                self._between_cards(requester, self._void, request, requester)
            case _:
                self._between_cards(requester, self._change, request)

    def step(self) -> None:
        """Go on with the requests whose slow part is over."""
        while self._link.pictures and self._look_requests:
            self._answer_look(*self._look_requests.popleft())
        self._link.pictures.clear()
        while self._ledger.unsettled:  # if this fails, the job has no reprint list rather than a wrong one
            self._lists.submit(self._settle, self._ledger.unsettled.pop())
        while self._look_requests and self._link.problem:
            self._look_requests.popleft()[0].refuse(self._link.problem)
        for future in [future for future in self._under_way if future.done()]:
            requester, then = self._under_way.pop(future)
            try:
                then(future.result())
            except (InputError, OSError) as error:
                requester.refuse(error)
            except Exception as error:  # such as a list too large for the memory; the line goes on
                log.exception("a request failed")
                requester.refuse(repr(error))

    def show(self, card: Decided) -> None:
        """Its frame is the latest, and a product's first pass becomes its picture."""
        self._latest, product = card, self._ledger.progress.product
        if card.verdict.passed and (image := card.image) is not None and product not in self._pictured:
            self._pictured.add(product)
            self._threads.submit(
                lambda: self.changeover.library.add_picture(product, card.cover(image).image)
            )

    def open_job(
        self,
        request: ops.LoadJob,
        target: Target,
        numbers: StoredList | None = None,
        prepared: PreparedList | None = None,
    ) -> dict[str, Any]:
        if not (target.model or target.product.id == target.leaving):
            raise InputError(f"{target.product.name} has no model yet; teach it first")
        if numbers:
            self._check_fit(request, target, numbers.listing)
        with self.changeover.to(target, request.by):
            return {"job": self._ledger.load_job(request, numbers, prepared, target.product.id)}

    def _load_job(self, request: ops.LoadJob, requester: Requester) -> None:
        if not (request.file or request.counter):
            self._with_product(requester, request.product, partial(self.open_job, request))
            return
        data, wanted = self._config.data, self.changeover.target(request.product)
        if request.file:
            columns = request.columns or wanted.product.columns
            request = request.model_copy(update={"file": str(self._path(request.file)), "columns": columns})

        def prepare() -> tuple[Target, PreparedList, StoredList | None]:
            target = wanted.loaded(data)
            use = ListUse.of(self._config, target.model.inspector if target.model else None)
            prepared = start_worker(prepare_job, request, data, use=use).result()
            numbers = None if request.check_only else StoredList(data, prepared.listing).with_tables()
            return target, prepared, numbers

        def finish(target: Target, prepared: PreparedList, numbers: StoredList | None) -> dict[str, Any]:
            if numbers is None:
                self._check_fit(request, target, prepared.listing)
                return {"listing": prepared.listing, "overlaps": prepared.overlaps, "notes": prepared.notes}
            return self.open_job(request, target, numbers, prepared) | {"notes": prepared.notes}

        self._in_background(
            requester, prepare, lambda found: self._between_cards(requester, finish, *found), self._lists
        )

    def _with_product(
        self, requester: Requester, wanted: int | str | None, change: Callable[[Target], dict[str, Any]]
    ) -> None:
        """Make the change between cards, once the product's model is loaded."""
        target = self.changeover.target(wanted)
        then = partial(self._between_cards, requester, change)
        if target.product.id == target.leaving:
            then(target)
        else:
            self._in_background(requester, partial(target.loaded, self._config.data), then)

    def _import_product(self, request: ops.ImportProduct, requester: Requester) -> None:
        file, library = self._path(request.file), self.changeover.library
        self._check_room()
        product_id = library.new_id()

        def unpack() -> Product:
            with library.removed_on_error(product_id):
                return start_worker(unpack_product, file, library.data, product_id).result()

        def enter(product: Product) -> dict[str, Any]:
            with library.removed_on_error(product_id):
                named = product.but(name=request.name or product.name)
                return self._products.enter(named, request.by, f", from {file.name}")

        self._in_background(requester, unpack, partial(self._between_cards, requester, enter))

    def _close_job(self, request: ops.CloseJob, requester: Requester) -> None:
        self._check_room()
        ledger, by = self._ledger, request.by
        job = ledger.close_for_good(request.job, by) if request.for_good else ledger.close_job(by)
        settle = partial(self._settle, job.id)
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
            case ops.AddProduct():
                return self._products.add(request)
            case ops.EditProduct():
                return self._products.edit(request)
            case ops.RemoveProduct():
                return self._products.remove(request)
            case ops.Note():
                self._ledger.note(request.what, request.detail, request.by)
        return {}

    def _followed(self) -> int:
        stop = self._ledger.progress.stop
        if not (stop and stop.resume_at):
            raise InputError("no stop says which record the cards have reached; give the record")
        return stop.resume_at

    def _use(self, product_id: int, by: str | None, model: LoadedModel) -> dict[str, Any]:
        self.changeover.use_model(model, self.changeover.find(product_id), by)
        return {"model": model.hash}

    def _answer_look(self, requester: Requester, request: ops.Look) -> None:
        image = self._link.pictures.popleft()
        if image is None:
            requester.refuse(self._link.problem or "the camera has no picture")
        else:
            future = self._threads.submit(look, image, request, self._decider.inspector)
            self._under_way[future] = requester, lambda text: requester.answer(image=text)

    def _check_fit(self, request: ops.LoadJob, target: Target, listing: Listing) -> None:
        if model := self.changeover.model_of(target):
            model.check_fit(listing, request.file or "the counter")

    def _between_cards(
        self, requester: Requester, change: Callable[..., dict[str, Any] | None], *arguments: Any
    ) -> None:
        """Make a change after the cards already triggered, and reply with what it returns, unless None."""

        def act() -> None:
            try:
                if requester.premise:
                    premises.require(requester.premise, self._ledger.progress)
                reply = change(*arguments)
            except (InputError, OSError) as error:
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
