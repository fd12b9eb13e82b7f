"""The Job view: starting a job, and its documents."""

import threading
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from inspector.console import job_documents
from inspector.console.feed import Feed
from inspector.console.reports import report_response
from inspector.console.uploads import Uploads, plain_name
from inspector.line.process import start_worker
from inspector.protocol.requests import Counter, LoadJob, Name, Record, Seq
from inspector.protocol.status import Job, Reconciliation
from inspector.records.journal_reader import JournalReader


class JobOrder(BaseModel, extra="forbid"):
    """As `LoadJob`, but its file can only be an uploaded one."""

    batch: str = ""
    file: str | None = None
    counter: Counter | None = None
    name: Name | None = None
    reprint: bool = False
    amend: bool = False
    job: Record | None = None
    reuse: bool = False
    check_only: bool = False


def job_routes(feed: Feed, uploads: Uploads, data: Path) -> APIRouter:
    routes = APIRouter(prefix="/jobs")
    one_at_a_time = threading.Lock()  # a large job's documents take much memory

    @routes.get("")
    def jobs() -> list[Job]:
        with JournalReader(data) as journal:
            return journal.jobs()

    @routes.post("")
    def load(order: JobOrder, request: Request) -> dict[str, Any]:
        file = str(uploads.folder(order.batch) / plain_name(order.file)) if order.file else None
        return feed.ask(
            LoadJob(**order.model_dump(exclude={"batch", "file"}), file=file, by=request.state.by)
        )

    @routes.get("/{job_id}")
    def account(job_id: Seq) -> Reconciliation:
        with one_at_a_time:
            return start_worker(job_documents.account, data, job_id).result()

    @routes.get("/{job_id}/report")
    def report(job_id: Seq) -> Response:
        with one_at_a_time:
            return report_response(start_worker(job_documents.report, data, job_id).result())

    @routes.get("/{job_id}/{document}.{kind}")
    def download(
        job_id: Seq, document: Literal["reconciliation", "reprint"], kind: Literal["csv", "xlsx"]
    ) -> Response:
        with JournalReader(data) as journal:
            name = quote(f"{Path(journal.job(job_id).name).stem}-{document}.{kind}", safe="")
        write = job_documents.reprint if document == "reprint" else job_documents.reconciliation
        with one_at_a_time:
            content = start_worker(write, data, job_id, f".{kind}").result()
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return Response(content, headers=headers, media_type="application/octet-stream")

    return routes
