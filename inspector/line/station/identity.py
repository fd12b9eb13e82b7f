"""Who sent a request, as the connection shows it. What a client says of itself is only a remark."""

import os
import socket
from contextlib import suppress

import psutil
import zmq

from inspector.protocol.text import with_remark
from inspector.system import system

_UNKNOWN = "a program on this machine"  # that has hung up, or may not be looked at


def sender(frame: zmq.Frame, claim: str | None, key_names: dict[bytes, str]) -> str:
    """The name for the journal. Only the line's own console and gateways may speak for someone else."""
    if (key := _property(frame, "User-Id")).encode() in key_names:
        return with_remark(f"key {key_names[key.encode()]} ({key[:8]})", claim)
    user, pid = _peer(frame)
    if claim and pid and _is_of_this_line(pid):
        return claim
    return with_remark(f"local user {user}" if user else _UNKNOWN, claim)


def _peer(frame: zmq.Frame) -> tuple[str | None, int | None]:
    match _property(frame, "Peer-Address").split(":"):
        case ["localhost", uid, _, pid]:  # over ipc://, from the kernel
            return system.user_name(uid), int(pid)
    # Without keys, TCP is served on loopback alone.
    with suppress(OSError, zmq.ZMQError), socket.socket(fileno=socket.dup(int(frame.get(zmq.SRCFD)))) as ours:
        return system.tcp_peer(ours)
    return None, None


def _property(frame: zmq.Frame, name: str) -> str:
    with suppress(zmq.ZMQError):
        return str(frame.get(name))
    return ""


def _is_of_this_line(pid: int) -> bool:
    with suppress(psutil.Error):
        return bool(psutil.Process(pid).ppid() == os.getppid())
    return False
