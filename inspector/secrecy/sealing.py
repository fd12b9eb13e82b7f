"""Files that only this station can open.

A sealed file is MAGIC, 8 bytes that tell the key, a random nonce of 12 bytes, and the content in AES-256-GCM.
"""

import io
import secrets
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from inspector.errors import InputError
from inspector.secrecy.station_key import key_file, key_for

MAGIC = b"\x89sealed1"
_MARK_BYTES, _NONCE_BYTES = 8, 12


class OtherKey(InputError):
    """The file was sealed on another station, or under a key that has been lost."""


def sealed(content: bytes) -> bytes:
    head, nonce = _head(), secrets.token_bytes(_NONCE_BYTES)
    return head + nonce + AESGCM(key_for("sealing")).encrypt(nonce, content, head)


def unsealed(data: bytes, name: object) -> bytes:
    """A file's content, whether it is sealed or not. `name` is for messages."""
    if not data.startswith(MAGIC):
        return data
    if not data.startswith(head := _head()):
        raise OtherKey(f"{name} is encrypted under another station key than {key_file()}")
    body = memoryview(data)[len(head) :]
    try:
        return AESGCM(key_for("sealing")).decrypt(body[:_NONCE_BYTES], body[_NONCE_BYTES:], head)
    except (InvalidTag, ValueError):
        raise InputError(f"{name} has been changed or damaged; restore it") from None


def opened(path: Path) -> Path | io.BytesIO:
    """For a reader that takes a path or a stream. Only a sealed file is brought into memory."""
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            return path
    return io.BytesIO(unsealed(path.read_bytes(), path.name))


def _head() -> bytes:
    return MAGIC + key_for("mark")[:_MARK_BYTES]
