"""The Teach view's scans. Each change is put in the journal before it is made, so none lacks a record.

Of a label, only the key ever goes to the page or the journal: any other field may be a secret.
"""

from base64 import b64decode
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
from fastapi import APIRouter, Body, Depends, Request, Response

from inspector.console.archives import unpack_zips
from inspector.console.feed import Feed
from inspector.console.intake import examine
from inspector.console.scan_pictures import scan_picture, shown_key
from inspector.console.scans import Label, Scan, key_of, usual_length
from inspector.console.uploads import Uploads
from inspector.console.workspaces import Workspace, Workspaces
from inspector.errors import InputError
from inspector.jobs.numbers import clean_number, clean_value
from inspector.protocol.requests import Look, Note, Number, Picture, Seq
from inspector.protocol.verdict import Verdict, now
from inspector.qa.retraining import add_scans
from inspector.records.images import encode_image
from inspector.records.journal_reader import JournalReader
from inspector.records.products import Library
from inspector.secrecy.aliases import is_alias
from inspector.vision.model import NUMBER

Text = Annotated[str, Body(embed=True)]

_NAMED_IN_JOURNAL = 20
_THUMBNAIL_PX = 480
_CAMERA_TIMEOUT_S = 10.0


def scan_routes(feed: Feed, uploads: Uploads, workspaces: Workspaces) -> APIRouter:
    routes, data = APIRouter(prefix="/scans"), workspaces.library.data
    asked = Depends(workspaces.of)

    def note(workspace: Workspace, request: Request, what: str, items: list[str]) -> None:
        more = len(items) - _NAMED_IN_JOURNAL
        detail = ", ".join(items[:_NAMED_IN_JOURNAL]) + (f" and {more} more" if more > 0 else "")
        feed.ask(Note(what=what, detail=f"{workspace.product.name}: {detail}", by=request.state.by))

    def take(
        workspace: Workspace,
        request: Request,
        incoming: Path,
        labels: dict[str, Label] | None = None,
        relabel: bool = False,
    ) -> dict[str, Any]:
        with workspace.training.idle():
            intake = examine(workspace.scans, incoming, labels, relabel)
            if names := [*intake.files | intake.labels]:
                note(workspace, request, "scans_added" if intake.files else "scans_labelled", names)
                workspace.scans.add(intake.files, intake.labels)
        counts = {"added": len(intake.files), "labelled": len(intake.labels), "known": intake.known}
        return counts | {"disputed": intake.disputed, "refused": intake.refused}

    @routes.get("")
    def listed(workspace: Annotated[Workspace, asked]) -> dict[str, Any]:
        present = workspace.scans.all()
        usual, faults = (
            usual_length(scan.number for scan in present.values()),
            workspace.training.faults(present),
        )

        show = shown_key([scan.label for scan in present.values()], workspace.models)

        def shown(name: str, scan: Scan) -> dict[str, Any]:
            odd = len(scan.number) not in (0, usual)  # from before such a label was refused
            fault = f"its number has {len(scan.number)} characters, and most have {usual}" if odd else None
            others = {field: len(value) for field, value in list(scan.label.items())[1:]}
            facts = {"name": name, "stamp": scan.stamp, "number": show(scan.label), "lengths": others}
            return facts | {"fault": fault or faults.get(name)}

        return {"fields": workspace.scans.fields(), "scans": [shown(*each) for each in present.items()]}

    @routes.get("/{name}")
    def picture(workspace: Annotated[Workspace, asked], name: str, small: bool = False) -> Response:
        image = scan_picture(
            workspace.scans.image(name), workspace.scans.all()[name].label, workspace.models, small
        )
        if small and (scale := _THUMBNAIL_PX / max(image.shape)) < 1:
            size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(image.dtype)
        return Response(encode_image(image, ".jpg"), media_type="image/jpeg")

    @routes.post("/upload")
    def upload(
        workspace: Annotated[Workspace, asked],
        batch: Text,
        request: Request,
        relabel: Annotated[bool, Body()] = False,
    ) -> dict[str, Any]:
        with uploads.used_up(batch) as incoming:
            unpack_zips(incoming, uploads.room_bytes)
            return take(workspace, request, incoming, relabel=relabel)

    @routes.post("/reject")
    def false_reject(seq: Annotated[Seq, Body(embed=True)], request: Request) -> dict[str, Any]:
        workspace = workspaces.of(_product_of(seq, workspaces.library))
        with uploads.used_up() as incoming:
            add_scans(data, [seq], incoming)
            return take(workspace, request, incoming) | {"product": workspace.product.name}

    @routes.post("/capture")
    def capture(
        workspace: Annotated[Workspace, asked],
        of: Annotated[Literal["view", "card"], Body(embed=True)],
        request: Request,
    ) -> dict[str, Any]:
        """What the camera sees now, with no label, or the latest card, with what was expected of it."""
        wanted = Look(sealed=True) if of == "view" else Picture(view="raw", sealed=True)
        reply = feed.ask(wanted, _CAMERA_TIMEOUT_S)
        if not reply["image"]:
            raise InputError("The camera has given no frame yet.")
        card = Verdict.model_validate(reply["verdict"]) if of == "card" else None
        name = f"card-{card.seq}.png" if card else f"capture-{now():%y%m%d-%H%M%S}.png"
        expected = card.expected_record if card and not is_alias(card.expected or "") else None
        label = {NUMBER: expected} if isinstance(expected, str) else expected
        with uploads.used_up() as incoming:
            (incoming / name).write_bytes(b64decode(reply["image"]))  # sealed by the station
            return take(workspace, request, incoming, {name: label} if label else {})

    @routes.post("/label")
    def label(
        workspace: Annotated[Workspace, asked],
        name: Text,
        stamp: Text,
        values: dict[str, Number],
        request: Request,
    ) -> None:
        """A field that is left out keeps its value, which the page does not know."""
        with workspace.training.idle():
            workspace.scans.require_unchanged({name: stamp})
            (key, *others), old = workspace.scans.fields(), workspace.scans.all()[name].label
            show = shown_key(
                [{key: ""}, *(scan.label for scan in workspace.scans.all().values())], workspace.models
            )
            typed = values.get(key, "")
            new = {key: key_of(old) if old and typed == show(old) else clean_number(typed)} | {
                field: clean_value(values[field]) if values.get(field) else old.get(field, "")
                for field in others
            }
            workspace.scans.require_fit({name: new})
            if new != old:
                note(workspace, request, "scans_labelled", [f"{name} as {show(new)}"])
                workspace.scans.add({}, {name: new})

    @routes.post("/remove")
    def remove(
        workspace: Annotated[Workspace, asked],
        stamps: Annotated[dict[str, str], Body(embed=True, min_length=1)],
        request: Request,
    ) -> None:
        with workspace.training.idle():
            workspace.scans.require_unchanged(stamps)
            note(workspace, request, "scans_removed", list(stamps))
            workspace.scans.remove(stamps)

    return routes


def _product_of(seq: int, library: Library) -> int:
    """That of the card's job, or else one with the model that judged it, or else the one in use."""
    with JournalReader(library.data) as journal:
        card, in_use = journal.verdict(seq), journal.progress().product
        if card and card.job_id:
            return journal.job(card.job_id).product
    owners = [each.id for each in library.all() if card and card.model in [one.hash for one in each.models]]
    return owners[0] if owners and in_use not in owners else in_use
