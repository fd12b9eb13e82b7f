"""Who sent a request, as the connection shows it. What a client says of itself is only a remark."""

import os
import pwd
import socket
from contextlib import suppress
from pathlib import Path

import psutil
import zmq

from inspector.protocol.text import with_remark

_TCP_TABLES = Path("/proc/net/tcp"), Path("/proc/net/tcp6")
_UNKNOWN = "a program on this machine"  # that hung up before it could be looked at


def sender(frame: zmq.Frame, claim: str | None, key_names: dict[bytes, str]) -> str:
    """The name for the journal. Only the line's own console and gateways may speak for someone else."""
    if key := _property(frame, "User-Id"):
        return with_remark(f"key {key_names[key.encode()]} ({key[:8]})", claim)
    match _property(frame, "Peer-Address").split(":"):
        case ["localhost", uid, _, pid]:  # over ipc://, from the kernel
            if claim and _is_of_this_line(int(pid)):
                return claim
            return with_remark(_local_user(int(uid)), claim)
    owner = _tcp_owner(frame)  # without keys, TCP is served on loopback alone
    return with_remark(_UNKNOWN if owner is None else _local_user(owner), claim)


def _property(frame: zmq.Frame, name: str) -> str:
    with suppress(zmq.ZMQError):
        return str(frame.get(name))
    return ""


def _is_of_this_line(pid: int) -> bool:
    with suppress(psutil.Error):
        return bool(psutil.Process(pid).ppid() == os.getppid())
    return False


def _local_user(uid: int) -> str:
    with suppress(KeyError):
        return f"local user {pwd.getpwuid(uid).pw_name}"
    return f"local user {uid}"


def _tcp_owner(frame: zmq.Frame) -> int | None:
    """The user whose socket is the other end of this frame's connection."""
    with suppress(OSError, zmq.ZMQError):
        with socket.socket(fileno=os.dup(int(frame.get(zmq.SRCFD)))) as ours:
            if ours.family == socket.AF_UNIX:  # the descriptor has gone to another connection
                return None
            ends = [_as_in_table(ours.family, end) for end in (ours.getpeername(), ours.getsockname())]
        for row in map(str.split, (line for table in _TCP_TABLES for line in table.read_text().splitlines())):
            # The tail serves both tables, as a socket of IPv6 may hold an address of IPv4.
            if [end[-len(ends[0]) :] for end in row[1:3]] == ends and row[9] != "0":  # 0: closed, no owner
                return int(row[7])
    return None


def _as_in_table(family: int, address: tuple[str, int]) -> str:
    """The last 32 bits of the host, in the machine's byte order, and the port."""
    [host] = memoryview(socket.inet_pton(family, address[0])[-4:]).cast("I")
    return f"{host:08X}:{address[1]:04X}"
