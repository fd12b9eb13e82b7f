"""The Line, Rejects and Log views: the line as it is now, and what the journal holds."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request, Response

from inspector.console.feed import Feed
from inspector.console.overview import Overview
from inspector.protocol.requests import AcceptJournal, Clear, CloseJob, Move, Seq, Void
from inspector.protocol.verdict import Verdict
from inspector.qa.pictures import marked_picture
from inspector.records.journal_reader import Event, JournalReader
from inspector.records.recording import FOLDER, Recording
from inspector.vision.reason import Reason

PAGE = 36


def line_routes(feed: Feed, data: Path) -> APIRouter:
    routes = APIRouter()
    overview = Overview(feed)

    @routes.get("/line")
    def line() -> dict[str, Any]:
        return overview.get()

    @routes.post("/changes")
    def change(
        asked: Annotated[Clear | AcceptJournal | Move | Void | CloseJob, Body(discriminator="op")],
        request: Request,
    ) -> dict[str, Any]:
        """Only requests that name no file are passed on as they come."""
        return feed.ask(asked.model_copy(update={"by": request.state.by}))

    @routes.get("/cards")
    def cards(number: str = "", reason: Reason | None = None, before: Seq | None = None) -> dict[str, Any]:
        """A page of rejects, or the cards with a number, passes among them."""
        with JournalReader(data) as journal:
            found = journal.search(number, PAGE + 1) if number else journal.rejects(before, PAGE + 1, reason)
        return {"cards": found[:PAGE], "more": len(found) > PAGE}

    @routes.get("/cards/{seq}")
    def card(seq: Seq) -> dict[str, Verdict | bool]:
        with JournalReader(data) as journal:
            if (verdict := journal.verdict(seq)) is None:
                raise HTTPException(404, f"There is no card {seq}.")
            return {"card": verdict, "voided": journal.is_voided(seq)}

    @routes.get("/cards/{seq}/picture")
    def picture(seq: Seq, whole: bool = False) -> Response:
        entry = Recording(data / FOLDER).find(seq)
        if not (jpeg := entry and marked_picture(entry, crop=not whole)):
            raise HTTPException(404, f"No picture of card {seq} was saved.")
        return Response(jpeg, media_type="image/jpeg")

    @routes.get("/events")
    def events(before: Seq | None = None) -> dict[str, list[Event] | bool]:
        with JournalReader(data) as journal:
            found = journal.events(PAGE + 1, before)
        return {"events": found[:PAGE], "more": len(found) > PAGE}

    return routes
