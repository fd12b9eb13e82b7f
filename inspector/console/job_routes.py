"""The Job view: starting a job, and its documents."""

import threading
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import AwareDatetime, BaseModel

from inspector.console import job_documents
from inspector.console.feed import Feed
from inspector.console.reports import attachment, report_response
from inspector.console.sessions import require_supervisor
from inspector.console.uploads import Uploads, plain_name
from inspector.line.process import start_worker
from inspector.protocol.product import ProductId
from inspector.protocol.requests import Counter, LoadJob, Name, Premise, Record, Seq
from inspector.protocol.status import Job, Reconciliation
from inspector.qa import history
from inspector.qa.changes import Period
from inspector.records.journal_reader import JournalReader

PAGE = 50


class JobOrder(BaseModel, extra="forbid"):
    """As `LoadJob`, but its file can only be an uploaded one."""

    product: ProductId | None = None
    batch: str = ""
    file: str | None = None
    counter: Counter | None = None
    name: Name | None = None
    reprint: bool = False
    amend: bool = False
    job: Record | None = None
    reuse: bool = False
    check_only: bool = False
    premise: Premise | None = None


def job_routes(feed: Feed, uploads: Uploads, data: Path) -> APIRouter:
    routes = APIRouter()
    one_at_a_time = threading.Lock()  # a large job's documents take much memory

    def document_name(job_id: int, ending: str) -> str:
        with JournalReader(data) as journal:
            return f"{Path(journal.job(job_id).name).stem}-{ending}"

    @routes.get("/jobs")
    def jobs(before: Seq | None = None, named: str = "") -> dict[str, list[Job] | bool]:
        with JournalReader(data) as journal:
            found = journal.jobs(PAGE + 1, before, named)
        return {"jobs": found[:PAGE], "more": len(found) > PAGE}

    @routes.post("/jobs")
    def load(order: JobOrder, request: Request) -> dict[str, Any]:
        if order.reuse and not order.check_only:
            require_supervisor(request, "reuse numbers")
        file = str(uploads.folder(order.batch) / plain_name(order.file)) if order.file else None
        reply = feed.ask(
            LoadJob(**order.model_dump(exclude={"batch", "file"}), file=file, by=request.state.by)
        )
        if file and not order.check_only:  # it may hold columns, such as a SIM's keys, that are never kept
            Path(file).unlink(missing_ok=True)
        return reply

    @routes.get("/jobs/{job_id}")
    def account(job_id: Seq) -> Reconciliation:
        with one_at_a_time:
            return start_worker(history.account, data, job_id).result()

    @routes.get("/jobs/{job_id}/{document}.{kind}")
    def download(
        job_id: Seq, document: Literal["reconciliation", "reprint"], kind: Literal["csv", "xlsx"]
    ) -> Response:
        headers = attachment(document_name(job_id, f"{document}.{kind}"))
        write = history.reprint_list if document == "reprint" else job_documents.reconciliation
        with one_at_a_time:
            content = start_worker(write, data, job_id, f".{kind}").result()
        return Response(content, headers=headers, media_type="application/octet-stream")

    @routes.get("/report")
    def report(
        job: Record | None = None,
        since: AwareDatetime | None = None,
        until: AwareDatetime | None = None,
        save: bool = False,
    ) -> Response:
        name = document_name(job, "report.html") if job else "shift-report.html"
        with one_at_a_time:
            html = start_worker(history.job_report, data, job, Period(since, until)).result()
        return report_response(html, name if save else None)

    return routes
