"""A product's models: training one, and activating it or an earlier one."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response

from inspector.console.feed import Feed
from inspector.console.reports import report_response
from inspector.console.sessions import require_supervisor
from inspector.console.uploads import Uploads, plain_name
from inspector.console.workspaces import Workspace, Workspaces
from inspector.errors import InputError
from inspector.protocol.requests import LoadModel, Note, Premise
from inspector.records.products import kept_model

Text = Annotated[str, Body(embed=True)]


def model_routes(feed: Feed, uploads: Uploads, workspaces: Workspaces) -> APIRouter:
    routes, data = APIRouter(), workspaces.library.data
    asked = Depends(workspaces.of)

    @routes.get("/training")
    def state(workspace: Annotated[Workspace, asked]) -> dict[str, Any]:
        return workspace.training.state() | {"product": workspace.product}

    @routes.post("/training")
    def train(
        workspace: Annotated[Workspace, asked],
        request: Request,
        batch: Text = "",
        job: Text = "",
        waive: Annotated[bool, Body(embed=True)] = False,
    ) -> None:
        """From the scans' labels, or else from `job`, an uploaded file whose cards they are.

        `waive` leaves unchecked what the last training refused.
        """
        product, job_file = workspace.product, uploads.folder(batch) / plain_name(job) if job else None
        with workspace.training.idle():
            workspaces.require_no_training()
            used = [scan for scan in workspace.scans.all().values() if job or scan.label]
            if not used:
                raise InputError("Add scans first. Give them their numbers, or train from their job file.")
            detail = f"{product.name}, on {len(used)} scans" + (f" of {job}" if job else "")
            waivers = workspace.training.waivers() if waive else []
            detail += ", leaving unchecked what was refused" * waive
            feed.ask(Note(what="training_started", detail=detail, by=request.state.by))
            active = kept_model(data, product.model) if product.model else None
            workspace.training.start(active, job_file, product.columns, waivers)

    @routes.post("/training/cancel")
    def cancel(workspace: Annotated[Workspace, asked]) -> None:
        workspace.training.cancel()

    @routes.get("/training/report")
    def report(workspace: Annotated[Workspace, asked], save: bool = False) -> Response:
        if not (candidate := workspace.training.candidate):
            raise InputError("There is no new model, and so no report.")
        name = f"{workspace.product.name} {candidate.model}.html"
        return report_response(workspace.training.report.read_bytes(), name if save else None)

    @routes.get("/training/refusal")
    def refusal(workspace: Annotated[Workspace, asked]) -> Response:
        return Response(workspace.training.refusal.read_bytes(), media_type="image/png")

    @routes.post("/model")
    def activate(
        workspace: Annotated[Workspace, asked], model: Text, premise: Premise, request: Request
    ) -> None:
        """It names the model that the supervisor saw, since a second browser may have trained another."""
        require_supervisor(request, "activate a model")
        load = partial(LoadModel, product=workspace.product.id, premise=premise, by=request.state.by)
        if any(each.hash == model for each in workspace.product.models):
            feed.ask(load(file=str(kept_model(data, model))))
            return
        with workspace.training.idle():
            if not (candidate := workspace.training.candidate) or candidate.model != model:
                raise InputError("That model has been replaced by a newer training. Read its report first.")
            feed.ask(load(file=str(workspace.training.model)))
            if candidate.fields and not candidate.job:
                workspace.scans.keep_only(candidate.fields)

    return routes
