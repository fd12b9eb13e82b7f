"""CURVE keys. A station's folder has its own secret key and the public keys of the clients it admits."""

from pathlib import Path

import zmq
import zmq.auth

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


def _read(file: Path) -> tuple[bytes, bytes]:
    try:
        public, secret = zmq.auth.load_certificate(file)
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is missing or is no key; `inspector keys` makes the keys") from error
    if len(public) != 40 or (file.suffix == ".key_secret" and len(secret or b"") != 40):
        raise InputError(f"{file} is damaged")
    return public, secret or b""
