"""The console's process: the page, its API, and the endpoints that a plant watches."""

import asyncio
import logging
import socket
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import cv2
import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from inspector.console.accounts import Accounts
from inspector.console.feed import Feed
from inspector.console.guards import Guard, refuse
from inspector.console.job_routes import job_routes
from inspector.console.line_routes import line_routes
from inspector.console.metrics import Metrics
from inspector.console.model_routes import model_routes
from inspector.console.product_routes import product_routes
from inspector.console.scan_routes import scan_routes
from inspector.console.sessions import Sessions, SignInError, session_routes
from inspector.console.uploads import Uploads, upload_routes
from inspector.console.wording import Wording, complaint, plain
from inspector.console.workspaces import Workspaces
from inspector.errors import InputError
from inspector.line.config import ConsoleSettings, LineConfig
from inspector.line.process import keep_beating
from inspector.records.products import Library

MAX_REQUEST_BYTES = 1_000_000  # of any request but an upload
_EXPLAINED = (
    InputError,
    SignInError,
    OSError,
    sqlite3.Error,
    ValidationError,
    RequestValidationError,
    ClientDisconnect,
)


def serve(config: LineConfig) -> None:
    """Run until interrupted."""
    settings = config.console or ConsoleSettings()
    cv2.setNumThreads(1)
    options = uvicorn.Config(
        create_app(config),
        ssl_certfile=settings.certificate,
        ssl_keyfile=settings.private_key,
        proxy_headers=False,  # or any local client could choose the address that the journal records
        log_level="error",
        timeout_graceful_shutdown=1,
    )
    # An idle HTTPS connection always outlasts that second, which is no error.
    logging.getLogger("uvicorn.error").addFilter(lambda record: "graceful shutdown" not in str(record.msg))
    try:
        options.load()
    except OSError as error:
        raise InputError(f"[console] certificate and private_key cannot be used: {error}") from error
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with socket.create_server((settings.host, settings.port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        uvicorn.Server(options).run([listener])


def create_app(config: LineConfig) -> Guard:
    settings, data = config.console or ConsoleSettings(), config.data
    worded = partial(plain, folders=(data, config.path.parent))
    sessions = Sessions(Accounts(settings.accounts), settings.port)
    metrics = Metrics()
    feed = Feed(config, metrics.observe)
    uploads = Uploads(data / "uploads", config.recording.min_free_mb)
    workspaces = Workspaces(Library(data), worded)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        chores = [asyncio.create_task(each) for each in (keep_beating(), uploads.keep_expiring())]
        with feed.following():
            yield
            for chore in chores:
                chore.cancel()
            workspaces.cancel_trainings()

    app = FastAPI(lifespan=lifespan, openapi_url=None, max_body_size=MAX_REQUEST_BYTES)
    for kind in _EXPLAINED:
        app.add_exception_handler(kind, partial(_explain, worded))

    @app.get("/health")
    async def health() -> Response:
        """200 while the station's loop beats, ready or not: a restart would cure no stop and no camera."""
        status = feed.status
        body = {"ready": bool(status and status.ready), "state": status.state if status else "silent"}
        return JSONResponse(body, 200 if status else 503)

    @app.get("/metrics")
    async def scrape() -> Response:
        return Response(metrics.text(feed.status), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    for routes in (
        line_routes(feed, config, worded),
        upload_routes(uploads),
        job_routes(feed, uploads, data),
        product_routes(feed, uploads, workspaces),
        scan_routes(feed, uploads, workspaces),
        model_routes(feed, uploads, workspaces),
    ):
        app.include_router(routes, prefix="/api", dependencies=[Depends(sessions.authorise)])
    app.include_router(session_routes(sessions), prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return Guard(app, settings.names, settings.password.get_secret_value() if settings.password else None)


async def _explain(worded: Wording, _: Request, error: Exception) -> Response:
    match error:
        case ValidationError() | RequestValidationError():
            return refuse(400, complaint(error.errors()[0]))
        case SignInError():
            return JSONResponse({"detail": str(error), "needs": error.role}, 403)
        case OSError() | sqlite3.Error():
            return refuse(
                503, f"The station's disk cannot be used: {getattr(error, 'strerror', None) or error}."
            )
        case _:
            return refuse(400, worded(str(error)))
