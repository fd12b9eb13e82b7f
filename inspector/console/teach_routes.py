"""The Teach view: gathering scans, training, activating and rolling back.

Each change is put in the journal before it is made, so that none is made without a record.
"""

from base64 import b64decode
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
from fastapi import APIRouter, Body, Request, Response

from inspector.console.feed import Feed
from inspector.console.reports import report_response
from inspector.console.scans import Scans
from inspector.console.training import Training
from inspector.console.uploads import Uploads
from inspector.errors import InputError
from inspector.jobs.numbers import clean_number
from inspector.line.models import kept_model
from inspector.protocol.requests import GetStatus, LoadModel, Look, Note, Number, Picture, Seq
from inspector.protocol.verdict import now
from inspector.qa.retraining import add_scans
from inspector.records.images import encode_image, load_image

Text = Annotated[str, Body(embed=True)]

_NAMED_IN_JOURNAL = 20
_THUMBNAIL_PX = 480
_CAMERA_TIMEOUT_S = 10.0


def scan_routes(feed: Feed, uploads: Uploads, scans: Scans, training: Training, data: Path) -> APIRouter:
    routes = APIRouter(prefix="/scans")

    def note(request: Request, what: str, items: list[str]) -> None:
        more = len(items) - _NAMED_IN_JOURNAL
        detail = ", ".join(items[:_NAMED_IN_JOURNAL]) + (f" and {more} more" if more > 0 else "")
        feed.ask(Note(what=what, detail=detail, by=request.state.by))

    def take(request: Request, incoming: Path, numbers: dict[str, str] | None = None) -> dict[str, Any]:
        with training.idle():
            intake = scans.examine(incoming, numbers)
            if names := list(intake.moves | intake.numbers):
                note(request, "scans_added" if intake.moves else "scans_labelled", names)
                scans.take(intake)
        return {"added": len(intake.moves), "labelled": len(intake.numbers), "refused": intake.refused}

    @routes.get("")
    def listed() -> list[dict[str, str]]:
        return [{"name": name, "number": number} for name, number in scans.numbers().items()]

    @routes.get("/{name}")
    def picture(name: str, small: bool = False) -> Response:
        image = load_image(scans.path(name))
        if small and (scale := _THUMBNAIL_PX / max(image.shape)) < 1:
            size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(image.dtype)
        return Response(encode_image(image, ".jpg"), media_type="image/jpeg")

    @routes.post("/upload")
    def upload(batch: Text, request: Request) -> dict[str, Any]:
        with uploads.used_up(batch) as incoming:
            return take(request, incoming)

    @routes.post("/reject")
    def false_reject(seq: Annotated[Seq, Body(embed=True)], request: Request) -> dict[str, Any]:
        with uploads.used_up() as incoming:
            add_scans(data, [seq], incoming)
            return take(request, incoming)

    @routes.post("/capture")
    def capture(of: Annotated[Literal["view", "card"], Body(embed=True)], request: Request) -> dict[str, Any]:
        """What the camera sees now, with no number, or the latest card, with the number expected of it."""
        reply = feed.ask(Look() if of == "view" else Picture(view="raw"), _CAMERA_TIMEOUT_S)
        if not reply["image"]:
            raise InputError("The camera has given no frame yet.")
        card = reply.get("verdict")
        name = f"card-{card['seq']}.png" if card else f"capture-{now():%y%m%d-%H%M%S}.png"
        with uploads.used_up() as incoming:
            (incoming / name).write_bytes(b64decode(reply["image"]))
            return take(request, incoming, {name: card["expected"]} if card and card["expected"] else {})

    @routes.post("/label")
    def label(name: Text, number: Annotated[Number, Body()], request: Request) -> None:
        number = clean_number(number)
        with training.idle():
            note(request, "scans_labelled", [f"{scans.path(name).name} as {number}"])
            scans.label({name: number})

    @routes.post("/remove")
    def remove(names: Annotated[list[str], Body(embed=True, min_length=1)], request: Request) -> None:
        with training.idle():
            if present := [name for name in scans.numbers() if name in names]:
                note(request, "scans_removed", present)
                scans.remove(present)

    return routes


def model_routes(feed: Feed, scans: Scans, training: Training, data: Path) -> APIRouter:
    routes = APIRouter()

    @routes.get("/training")
    def state() -> dict[str, Any]:
        return {"progress": training.progress, "error": training.error, "candidate": training.candidate}

    @routes.post("/training")
    def train(request: Request) -> None:
        with training.idle():
            numbers = scans.numbers()
            if not (labelled := sum(map(bool, numbers.values()))):
                raise InputError("Add scans and give them their numbers first.")
            live = feed.ask(GetStatus())["model"]  # the last heartbeat may be old, or have just lapsed
            feed.ask(Note(what="training_started", detail=f"on {labelled} scans", by=request.state.by))
            training.start(scans.folder, numbers, kept_model(data, live) if live else None)

    @routes.post("/training/cancel")
    def cancel() -> None:
        training.cancel()

    @routes.get("/training/report")
    def report() -> Response:
        if not training.candidate:
            raise InputError("There is no new model, and so no report.")
        return report_response(training.report.read_bytes())

    # Both name the model that the operator saw, which a second browser may since have replaced.
    @routes.post("/model/activate")
    def activate(model: Text, request: Request) -> dict[str, Any]:
        with training.idle():
            if not training.candidate or training.candidate.model != model:
                raise InputError("That model has been replaced by a newer training. Read its report first.")
            return feed.ask(LoadModel(file=str(training.model), by=request.state.by))

    @routes.post("/model/roll-back")
    def roll_back(model: Text, request: Request) -> dict[str, Any]:
        previous = feed.status and feed.status.previous_model
        if not previous or Path(previous).stem != model:
            raise InputError("That is no longer the model before the live one.")
        return feed.ask(LoadModel(file=previous, by=request.state.by))

    return routes
