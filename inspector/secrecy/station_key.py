"""The station key: 32 random bytes in the user's state folder, where no copy of the data folder has them."""

import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from inspector.errors import InputError
from inspector.system import system

_KEY_BYTES = 32


def state_folder() -> Path:
    """`Path.expanduser` would raise for a user with no home, as in a container."""
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(state, "inspector")


def key_file() -> Path:
    return state_folder() / "station.key"


def key_for(purpose: str) -> bytes:
    """Each purpose has a key of its own, derived from the station's. That is made if there is none."""
    return _derived(os.environ.get("XDG_STATE_HOME"), purpose)


@cache
def _derived(_state: str | None, purpose: str) -> bytes:
    return HKDF(SHA256(), _KEY_BYTES, salt=None, info=purpose.encode()).derive(_station_key(key_file()))


def _station_key(path: Path) -> bytes:
    try:
        if not path.exists():
            _make(path)
        with suppress(ValueError):
            if len(key := bytes.fromhex(path.read_text("ascii"))) == _KEY_BYTES:
                return key
    except OSError as error:
        raise InputError(
            f"the station key {path} cannot be used: {error.strerror}. "
            "Set XDG_STATE_HOME to a folder that this user may write in and that is kept"
        ) from error
    raise InputError(f"the station key {path} is damaged; restore it, or delete it to have a new one made")


def _make(path: Path) -> None:
    """A link appears whole and replaces nothing, so processes that start together agree on one key."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(secrets.token_hex(_KEY_BYTES) + "\n")
            file.flush()
            os.fsync(descriptor)
        with suppress(FileExistsError):
            os.link(draft, path)
        system.sync_folder(path.parent)
    finally:
        Path(draft).unlink()
