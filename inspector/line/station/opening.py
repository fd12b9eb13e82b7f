"""Bringing the config's model and job to a journal that may already have others."""

import logging
from importlib import import_module

from inspector.errors import InputError
from inspector.jobs.progress import Progress
from inspector.jobs.store import StoredList
from inspector.line.config import LineConfig
from inspector.line.job_files import prepare_job, settle_job
from inspector.line.models import LoadedModel, load_kept_model, load_model
from inspector.line.process import start_worker
from inspector.line.station.commands import Commands
from inspector.line.station.ledger import Ledger
from inspector.protocol.product import FIRST
from inspector.protocol.requests import LoadJob
from inspector.protocol.status import Listing
from inspector.records.products import Library, kept_model
from inspector.secrecy.station_key import key_file

log = logging.getLogger(__name__)


def first_products_model(
    config: LineConfig, progress: Progress, first: bool
) -> tuple[LoadedModel | None, str | None]:
    """The model of the config's product, and the hash of the config's own.

    One that was loaded while the line ran stays in use until the config's changes. Only a `first` start
    reads the config's file: after a crash, the line goes on exactly as it was.
    """
    if progress.product != FIRST:
        product = Library(config.data).get(FIRST)
        progress = progress.but(model=product.model, model_file=product.model_file)
    configured = progress.configured_model
    # With a console, an operator can teach what the config names.
    untaught = config.model and config.console and configured is None and not config.model.exists()
    if _model_is_lost(config, progress):
        progress, first = progress.but(model=None), True
    if first and config.model and not untaught:
        model = load_model(config.model, config.data)
        if model.hash != configured or progress.model in (None, model.hash):
            return model, model.hash
        log.info("model: %s stays in use, as it was loaded after %s", progress.model_file, config.model)
    if progress.model:
        return load_kept_model(config.data, progress.model, progress.model_file), configured
    import_module("inspector.api")  # now, for compiling the kernels later would look like a hang
    return None, None


def model_in_use(config: LineConfig, progress: Progress, of_first: LoadedModel | None) -> LoadedModel | None:
    if progress.product == FIRST:
        return of_first
    lost = _model_is_lost(config, progress)
    return None if lost else load_kept_model(config.data, progress.model, progress.model_file)


def _model_is_lost(config: LineConfig, progress: Progress) -> bool:
    """Together with the journal."""
    in_doubt = progress.stop is not None and progress.stop.cause == "journal"
    return in_doubt and not kept_model(config.data, progress.model or "").exists()


def close_open_job(config: LineConfig, ledger: Ledger) -> None:
    while ledger.progress.job:  # a reprint list may have interrupted another
        account = start_worker(settle_job, config.data, ledger.close_job("--close-job").id).result()
        log.info("%s; reprint list: %s", account, account.reprint_file or "none")


def renew_configured_job(request: LoadJob, listing: Listing, ledger: Ledger) -> None:
    """Give the open job what its own file now says besides the keys, such as the fields of a new model."""
    job = ledger.progress.job
    if not (job and job.order and job.is_for(listing) and job.source == request.file):
        return
    if job.product != FIRST:
        return
    lost = ledger.rules.numbers is not None and ledger.rules.numbers.values_are_lost
    if (
        job.order.fields == listing.fields
        and job.order.values != listing.values
        and not (request.amend or lost)
    ):
        raise _changed(request)
    if job.order != listing and not job.order_position:
        ledger.load_job(
            LoadJob(file=request.file, by=request.by), StoredList(ledger.journal.data, listing).with_tables()
        )


def open_configured_job(request: LoadJob, listing: Listing, ledger: Ledger, commands: Commands) -> None:
    if _is_new_job(request, listing, ledger):
        data = ledger.journal.data
        try:
            prepared = start_worker(prepare_job, request, data, listing).result()
        except InputError as error:
            hint = "Under the config's [job], that is `amend = true` or `reuse = true`."
            raise InputError(f"{request.file or 'the counter'}: {error}\n{hint}") from error
        target = commands.changeover.target(FIRST).loaded(data)
        commands.open_job(request, target, StoredList(data, listing).with_tables(), prepared)
    elif (known := ledger.journal.job_with(listing.hash)) and known.for_good:
        ledger.destroy_spare_tables()  # the config's file has just been copied again


def _is_new_job(request: LoadJob, listing: Listing, ledger: Ledger) -> bool:
    """Whether the config's job is still to be opened. Once closed, it stays closed through a start."""
    known = ledger.journal.job_with(listing.hash)
    current = ledger.main_job() if ledger.progress.job else None
    if current and current.is_for(listing):
        return False
    if request.amend and not known:
        return True
    if current and current.source == request.file:
        if (numbers := ledger.rules.numbers) and numbers.values_are_lost:
            raise InputError(
                f"the open job's secrets were encrypted under another station key than {key_file()}, "
                f"so {request.file} cannot be matched with it: put the key back, or run with --close-job"
            )
        raise _changed(request)
    if current and not known:
        raise InputError(
            f"the job {current.name} is open, and the config names another: run with --close-job"
        )
    if known and known.closed:
        log.info("job: %s was closed, and stays so; `inspector job load` would open it again", known.name)
    return known is None


def _changed(request: LoadJob) -> InputError:
    return InputError(
        f"{request.file} has changed under the open job: put it back, set amend = true under [job], "
        "or run with --close-job"
    )
