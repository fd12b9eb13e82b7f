"""CURVE keys. A station's folder has its own secret key and the public keys of the clients it admits."""

import threading
from contextlib import suppress
from pathlib import Path

import zmq
import zmq.auth
from zmq.utils import z85

from inspector.errors import InputError


def make_keys(folder: Path) -> None:
    """Write `station/` and `client/`, each with its own secret key and the other's public key."""
    sides = {"station": "client", "client": "station"}
    if any((folder / side).exists() for side in sides):
        raise InputError(f"{folder} already has keys; new ones would lock out the clients that use them")
    for side in sides:
        (folder / side).mkdir(mode=0o700, parents=True)
    for side, other in sides.items():
        public, secret = map(Path, zmq.auth.create_certificates(folder / side, side))
        secret.chmod(0o600)
        public.rename(folder / other / public.name)


def secure_station(socket: zmq.Socket[bytes], folder: Path) -> None:
    """Encrypt the endpoints that are bound from now on."""
    socket.curve_publickey, socket.curve_secretkey = _read(folder / "station.key_secret")
    socket.curve_server = True


def secure_client(socket: zmq.Socket[bytes], folder: Path) -> None:
    socket.curve_publickey, socket.curve_secretkey = _read(folder / "client.key_secret")
    socket.curve_serverkey, _ = _read(folder / "station.key")


def admitted_clients(folder: Path) -> dict[bytes, str]:
    """Each public key, with its file's name."""
    if not (files := list(folder.glob("*.key"))):
        raise InputError(f"{folder} has no client's public key (*.key); `inspector keys` makes the keys")
    return {_read(file)[0]: file.stem for file in files}


def admit_only(context: zmq.Context[zmq.Socket[bytes]], keys: set[bytes]) -> None:
    """Answer ZeroMQ's question about each CURVE client (ZAP, RFC 27), until the context ends.

    pyzmq's own authenticator needs an event loop that Windows does not give a thread.
    """
    questions = context.socket(zmq.REP)
    questions.bind("inproc://zeromq.zap.01")

    def answer() -> None:
        with questions, suppress(zmq.ContextTerminated):
            while True:
                version, request, _, _, _, mechanism, *credentials = questions.recv_multipart()
                key = z85.encode(credentials[0]) if mechanism == b"CURVE" else b""
                questions.send_multipart([version, request, b"200" if key in keys else b"400", b"", key, b""])

    threading.Thread(target=answer, name="keys", daemon=True).start()


def _read(file: Path) -> tuple[bytes, bytes]:
    try:
        public, secret = zmq.auth.load_certificate(file)
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is missing or is no key; `inspector keys` makes the keys") from error
    if len(public) != 40 or (file.suffix == ".key_secret" and len(secret or b"") != 40):
        raise InputError(f"{file} is damaged")
    return public, secret or b""
