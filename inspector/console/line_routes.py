"""The Line, Rejects and Log views: the line as it is now, and what the journal holds."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request, Response

from inspector.console.feed import Feed
from inspector.console.overview import Overview
from inspector.console.sessions import require_supervisor
from inspector.console.wording import Wording
from inspector.line.config import LineConfig
from inspector.protocol.requests import AcceptJournal, Clear, CloseJob, Move, Seq, Void
from inspector.protocol.verdict import Verdict
from inspector.qa.pictures import marked_picture
from inspector.records.journal_reader import JournalReader
from inspector.records.recording import FOLDER, Recording
from inspector.vision.reason import Reason

PAGE = 36


def line_routes(feed: Feed, config: LineConfig, worded: Wording) -> APIRouter:
    routes, data = APIRouter(), config.data
    overview = Overview(feed, data, worded)

    def shown(card: Verdict, journal: JournalReader) -> dict[str, Any]:
        voided = card.passed and journal.is_voided(card.seq)
        return card.model_dump(mode="json") | {"voided": voided, "message": worded(card.message)}

    @routes.get("/line")
    def line() -> dict[str, Any]:
        return overview.get()

    @routes.post("/changes")
    def change(
        asked: Annotated[Clear | AcceptJournal | Move | Void | CloseJob, Body(discriminator="op")],
        request: Request,
    ) -> dict[str, Any]:
        """Only requests that name no file are passed on as they come."""
        if isinstance(asked, AcceptJournal):
            require_supervisor(request, "accept the journal")
        if isinstance(asked, CloseJob) and asked.for_good:
            require_supervisor(request, "close a job for good")
        return feed.ask(asked.model_copy(update={"by": request.state.by}))

    @routes.get("/cards")
    def cards(number: str = "", reason: Reason | None = None, before: Seq | None = None) -> dict[str, Any]:
        """A page of rejects, or the cards with a number, passes among them."""
        with JournalReader(data) as journal:
            found = journal.search(number, PAGE + 1) if number else journal.rejects(before, PAGE + 1, reason)
            return {"cards": [shown(card, journal) for card in found[:PAGE]], "more": len(found) > PAGE}

    @routes.get("/cards/{seq}")
    def card(seq: Seq) -> dict[str, Any]:
        with JournalReader(data) as journal:
            if (verdict := journal.verdict(seq)) is None:
                raise HTTPException(404, f"There is no card {seq}.")
            entry = Recording(data / FOLDER).find(seq)
            why = None if entry and entry.image else _why_no_picture(verdict, config.recording.frames)
            return shown(verdict, journal) | {"no_picture": why}

    @routes.get("/cards/{seq}/picture")
    def picture(seq: Seq, whole: bool = False) -> Response:
        entry = Recording(data / FOLDER).find(seq)
        if not (jpeg := entry and marked_picture(entry, crop=not whole)):
            raise HTTPException(404, f"No picture of card {seq} was saved.")
        return Response(jpeg, media_type="image/jpeg")

    @routes.get("/events")
    def events(before: Seq | None = None) -> dict[str, Any]:
        with JournalReader(data) as journal:
            found = journal.events(PAGE + 1, before)
        page = [event.model_copy(update={"detail": worded(event.detail)}) for event in found[:PAGE]]
        return {"events": page, "more": len(found) > PAGE}

    return routes


def _why_no_picture(card: Verdict, frames: str) -> str:
    if not card.frame:
        return "The camera gave no frame for this card."
    if frames == "none":
        return "This station is set to keep no pictures."
    if card.passed and frames != "all":
        kept = "rejects and of a sample of passes" if frames == "sample" else "rejects only"
        return f"This station keeps the pictures of {kept}."
    return "Its picture was not saved, or has since been deleted."
