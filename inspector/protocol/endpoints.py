"""Binding and connecting. Windows has no `ipc://`, so there such an endpoint is CURVE on loopback.

Its address and its key pair come from its name and the user's station key. CURVE never sends a server's
public key, and no handshake begins without it. So a secret one shuts out other users.
"""

import zmq
from zmq.utils import z85

from inspector.secrecy.station_key import key_for

_HAS_IPC = zmq.has("ipc")
_PORTS = range(10_000, 20_000)  # below those that Windows and Linux lend to outgoing connections


def bind_to(socket: zmq.Socket[bytes], endpoint: str) -> None:
    if _is_native(endpoint):
        socket.bind(endpoint)
        return
    socket.curve_secretkey, socket.curve_server = _secret_key(endpoint), True
    socket.bind(_address(endpoint))
    socket.curve_server = False  # for the socket's other endpoints


def connect_to(socket: zmq.Socket[bytes], endpoint: str) -> None:
    if _is_native(endpoint):
        socket.connect(endpoint)
        return
    socket.curve_secretkey = secret = _secret_key(endpoint)
    socket.curve_publickey = socket.curve_serverkey = zmq.curve_public(secret)
    socket.connect(_address(endpoint))


def own_keys(*endpoints: str) -> set[bytes]:
    """The public keys with which this user's programs come to these endpoints."""
    return {zmq.curve_public(_secret_key(each)) for each in endpoints if not _is_native(each)}


def _is_native(endpoint: str) -> bool:
    return _HAS_IPC or not endpoint.startswith("ipc://")


def _secret_key(endpoint: str) -> bytes:
    return bytes(z85.encode(key_for(f"key of {endpoint}")))


def _address(endpoint: str) -> str:
    """All of 127/8 is loopback, so two endpoints as good as never meet."""
    a, b, c, *rest = key_for(f"address of {endpoint}")
    return f"tcp://127.{a}.{b}.{1 + c % 254}:{_PORTS[int.from_bytes(rest) % len(_PORTS)]}"
