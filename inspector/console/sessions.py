"""Signing in at the panel. Anyone who reaches the page may look; with accounts, a change needs a name."""

import secrets
import threading
import time
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response

from inspector.console.accounts import Account, Accounts, Role
from inspector.console.guards import Guesses
from inspector.errors import InputError

# After the last change. A panel is shared, so a supervisor who walks away must not leave it open.
LAPSE_S = {"operator": 8 * 3600, "supervisor": 5 * 60}

Text = Annotated[str, Body(max_length=200)]


class SignInError(Exception):
    """The page answers this by asking for an account of that role, and then tries again."""

    def __init__(self, role: Role, message: str) -> None:
        super().__init__(message)
        self.role = role


@dataclass
class _Session:
    account: Account
    used: float

    @property
    def lapsed(self) -> bool:
        return time.monotonic() - self.used > LAPSE_S[self.account.role]


class Sessions:
    """Kept in memory, so a restart of the console signs everyone out."""

    def __init__(self, accounts: Accounts, port: int) -> None:
        self.accounts = accounts
        self.cookie = f"inspector-{port}"  # a browser gives a host's cookies to all its ports
        self._sessions: dict[str, _Session] = {}
        self._guesses = Guesses()
        self._one_at_a_time = threading.Lock()  # a password's check takes 64 MB, and each guess must count

    def sign_in(self, name: str, password: str) -> str:
        """The new session's token."""
        account = self.accounts.named(name)
        with self._one_at_a_time:
            if self._guesses.too_many(name):
                raise InputError(f"Too many wrong passwords for {name}. Wait a minute.")
            if not account.has_password(password):
                self._guesses.add(name)
                raise InputError("That password is wrong.")
            self._sessions = {token: each for token, each in self._sessions.copy().items() if not each.lapsed}
            self._sessions[token := secrets.token_urlsafe()] = _Session(account, time.monotonic())
        return token

    def sign_out(self, request: Request) -> None:
        self._sessions.pop(request.cookies.get(self.cookie, ""), None)

    def of(self, request: Request) -> _Session | None:
        """A session ends when its account is removed or changed."""
        session = self._sessions.get(request.cookies.get(self.cookie, ""))
        valid = session and not session.lapsed and session.account in self.accounts.all().values()
        return session if valid else None

    def authorise(self, request: Request) -> None:
        """Before every route of the API. It puts the account in `request.state.by`."""
        request.state.account = None
        if request.method == "GET" or not self.accounts.all():
            return
        if not (session := self.of(request)):
            raise SignInError("operator", "Sign in, so that the journal says who made this change.")
        session.used, request.state.account = time.monotonic(), session.account
        request.state.by = f"{session.account.role} {session.account.name} at {request.state.address}"


def require_supervisor(request: Request, deed: str) -> None:
    """A station with no accounts has no roles."""
    if request.state.account and request.state.account.role != "supervisor":
        raise SignInError("supervisor", f"It takes a supervisor to {deed}.")


def session_routes(sessions: Sessions) -> APIRouter:
    routes = APIRouter(prefix="/session")

    @routes.get("")
    def who(request: Request) -> dict[str, Any]:
        session = sessions.of(request)
        roles = {name: account.role for name, account in sessions.accounts.all().items()}
        return {"name": session and session.account.name, "accounts": list(roles.items())}

    @routes.post("")
    def sign_in(name: Text, password: Text, request: Request, response: Response) -> None:
        token = sessions.sign_in(name, password)
        sessions.sign_out(request)
        secure = request.url.scheme == "https"
        response.set_cookie(sessions.cookie, token, httponly=True, samesite="strict", secure=secure)

    @routes.post("/end")
    def sign_out(request: Request) -> None:
        sessions.sign_out(request)

    return routes
