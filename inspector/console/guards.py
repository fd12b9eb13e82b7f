"""Who may ask: no other site, no unknown host name, and nobody without the password."""

import ipaddress
import secrets
import time
from base64 import b64decode
from collections import deque
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inspector.protocol.text import with_remark

MOST_GUESSES = 10
GUESS_WINDOW_S = 60
_REMEMBERED_GUESSES = 1000
_LONGEST_USER = 40

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guesses:
    """Recent wrong passwords, by whatever they are counted against."""

    def __init__(self) -> None:
        self._guesses: deque[tuple[str, float]] = deque(maxlen=_REMEMBERED_GUESSES)

    def add(self, who: str) -> None:
        self._guesses.append((who, time.monotonic()))

    def too_many(self, who: str) -> bool:
        since = time.monotonic() - GUESS_WINDOW_S
        return sum(each == who and when > since for each, when in self._guesses) >= MOST_GUESSES


class Guard:
    """Middleware round the whole console. It leaves who is asking in `request.state.by`."""

    def __init__(self, app: ASGIApp, names: Iterable[str], password: str | None) -> None:
        self._app = app
        self._names = {"localhost", *(name.lower() for name in names)}
        self._password = password
        self._guesses = Guesses()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            if scope["type"] == "lifespan":  # a WebSocket would get past the checks below
                await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if not is_own_host(request.headers.get("host", ""), self._names):
            return refuse(403, "The console does not know this host name. Add it to [console] names.")
        if _from_another_site(request):
            return refuse(403, "The console refuses requests made by other sites.")
        address = request.client.host if request.client else ""
        user, password = credentials(request.headers.get("authorization", ""))
        request.state.address = address
        request.state.by = with_remark(f"console at {address}", user[:_LONGEST_USER])
        # Health tells only whether the line runs, and a container's check has no password.
        if self._password is None or request.scope["path"] == "/health":
            return None
        return self._password_refusal(address, password, self._password)

    def _password_refusal(self, address: str, given: str, password: str) -> Response | None:
        if self._guesses.too_many(address):
            return refuse(
                429, "Too many wrong passwords. Wait a minute.", {"Retry-After": str(GUESS_WINDOW_S)}
            )
        if secrets.compare_digest(given.encode(), password.encode()):
            return None
        if given:
            self._guesses.add(address)
        challenge = {"WWW-Authenticate": 'Basic realm="Inspector console", charset="UTF-8"'}
        return refuse(401, "Give your name and the console's password.", challenge)


def refuse(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """Every refusal has the shape of FastAPI's own, and the page shows its sentence."""
    return JSONResponse({"detail": message}, status, headers)


def is_own_host(header: str, names: set[str]) -> bool:
    """Another site can point its own name at this machine, but cannot pose as an address."""
    try:
        host = urlsplit(f"//{header}").hostname or ""
        return host in names or bool(ipaddress.ip_address(host))
    except ValueError:
        return False


def credentials(header: str) -> tuple[str, str]:
    """The user and password of an Authorization header; empty if it holds none."""
    scheme, _, encoded = header.partition(" ")
    try:
        user, _, password = b64decode(encoded).decode().partition(":")
    except ValueError:
        return "", ""
    return (user, password) if scheme.lower() == "basic" else ("", "")


def _from_another_site(request: Request) -> bool:
    """Browsers say where a request comes from. A link from elsewhere may open the page, and nothing more."""
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != request.headers["host"]:
        return True
    opens_page = request.method == "GET" and request.scope["path"] == "/"
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not opens_page
