"""The Teach view's models: training, activating and rolling back."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response

from inspector.console.feed import Feed
from inspector.console.reports import report_response
from inspector.console.scans import Scans
from inspector.console.sessions import require_supervisor
from inspector.console.training import Training
from inspector.console.uploads import Uploads, plain_name
from inspector.errors import InputError
from inspector.line.models import kept_model
from inspector.protocol.requests import GetStatus, LoadModel, Note, Premise

Text = Annotated[str, Body(embed=True)]


def model_routes(feed: Feed, uploads: Uploads, scans: Scans, training: Training, data: Path) -> APIRouter:
    routes = APIRouter()

    @routes.get("/training")
    def state() -> dict[str, Any]:
        return training.state()

    @routes.post("/training")
    def train(request: Request, batch: Text = "", job: Text = "") -> None:
        """From the scans' labels, or else from `job`, an uploaded file whose cards they are."""
        job_file = uploads.folder(batch) / plain_name(job) if job else None
        with training.idle():
            used = [scan for scan in scans.all().values() if job or scan.label]
            if not used:
                raise InputError("Add scans first. Give them their numbers, or train from their job file.")
            live = feed.ask(GetStatus())["model"]  # the last heartbeat may be old, or have just lapsed
            detail = f"on {len(used)} scans" + (f" of {job}" if job else "")
            feed.ask(Note(what="training_started", detail=detail, by=request.state.by))
            training.start(kept_model(data, live) if live else None, job_file)

    @routes.post("/training/cancel")
    def cancel() -> None:
        training.cancel()

    @routes.get("/training/report")
    def report(save: bool = False) -> Response:
        if not (candidate := training.candidate):
            raise InputError("There is no new model, and so no report.")
        return report_response(training.report.read_bytes(), f"{candidate.model}.html" if save else None)

    @routes.get("/training/refusal")
    def refusal() -> Response:
        return Response(training.refusal.read_bytes(), media_type="image/png")

    # Both name the models that the operator saw, which a second browser may since have replaced.
    @routes.post("/model/activate")
    def activate(model: Text, premise: Premise, request: Request) -> dict[str, Any]:
        require_supervisor(request, "activate a model")
        with training.idle():
            if not (candidate := training.candidate) or candidate.model != model:
                raise InputError("That model has been replaced by a newer training. Read its report first.")
            reply = feed.ask(LoadModel(file=str(training.model), by=request.state.by, premise=premise))
            if candidate.fields and not candidate.job:
                scans.keep_only(candidate.fields)
            return reply

    @routes.post("/model/roll-back")
    def roll_back(model: Text, premise: Premise, request: Request) -> dict[str, Any]:
        require_supervisor(request, "activate a model")
        previous = feed.status and feed.status.previous_model
        if not previous or Path(previous).stem != model:
            raise InputError("That is no longer the model before the live one.")
        return feed.ask(LoadModel(file=previous, by=request.state.by, premise=premise))

    return routes
