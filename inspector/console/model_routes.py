"""A product's models: training one, and activating it or an earlier one."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response

from inspector.console.benches import Bench, Benches
from inspector.console.feed import Feed
from inspector.console.reports import report_response
from inspector.console.sessions import require_supervisor
from inspector.console.uploads import Uploads, plain_name
from inspector.errors import InputError
from inspector.protocol.requests import LoadModel, Note, Premise
from inspector.records.products import kept_model

Text = Annotated[str, Body(embed=True)]


def model_routes(feed: Feed, uploads: Uploads, benches: Benches) -> APIRouter:
    routes, data = APIRouter(), benches.library.data
    asked = Depends(benches.of)

    @routes.get("/training")
    def state(bench: Annotated[Bench, asked]) -> dict[str, Any]:
        return bench.training.state() | {"product": bench.product}

    @routes.post("/training")
    def train(bench: Annotated[Bench, asked], request: Request, batch: Text = "", job: Text = "") -> None:
        """From the scans' labels, or else from `job`, an uploaded file whose cards they are."""
        product, job_file = bench.product, uploads.folder(batch) / plain_name(job) if job else None
        with bench.training.idle():
            benches.require_no_training()
            used = [scan for scan in bench.scans.all().values() if job or scan.label]
            if not used:
                raise InputError("Add scans first. Give them their numbers, or train from their job file.")
            detail = f"{product.name}, on {len(used)} scans" + (f" of {job}" if job else "")
            feed.ask(Note(what="training_started", detail=detail, by=request.state.by))
            active = kept_model(data, product.model) if product.model else None
            bench.training.start(active, job_file, product.columns)

    @routes.post("/training/cancel")
    def cancel(bench: Annotated[Bench, asked]) -> None:
        bench.training.cancel()

    @routes.get("/training/report")
    def report(bench: Annotated[Bench, asked], save: bool = False) -> Response:
        if not (candidate := bench.training.candidate):
            raise InputError("There is no new model, and so no report.")
        name = f"{bench.product.name} {candidate.model}.html"
        return report_response(bench.training.report.read_bytes(), name if save else None)

    @routes.get("/training/refusal")
    def refusal(bench: Annotated[Bench, asked]) -> Response:
        return Response(bench.training.refusal.read_bytes(), media_type="image/png")

    @routes.post("/model")
    def activate(bench: Annotated[Bench, asked], model: Text, premise: Premise, request: Request) -> None:
        """It names the model that the supervisor saw, since a second browser may have trained another."""
        require_supervisor(request, "activate a model")
        load = partial(LoadModel, product=bench.product.id, premise=premise, by=request.state.by)
        if any(each.hash == model for each in bench.product.models):
            feed.ask(load(file=str(kept_model(data, model))))
            return
        with bench.training.idle():
            if not (candidate := bench.training.candidate) or candidate.model != model:
                raise InputError("That model has been replaced by a newer training. Read its report first.")
            feed.ask(load(file=str(bench.training.model)))
            if candidate.fields and not candidate.job:
                bench.scans.keep_only(candidate.fields)

    return routes
