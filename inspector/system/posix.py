"""Users, locks and processes on Linux."""
# ruff: noqa: E402 (mypy reads no further than the assertion on the other system)

import sys

assert sys.platform != "win32"

import fcntl
import os
import pwd
import signal
import socket
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import resource_tracker
from pathlib import Path

_TCP_TABLES = Path("/proc/net/tcp"), Path("/proc/net/tcp6")
_INTERRUPTS = {signal.SIGINT, signal.SIGTERM}


def user_id() -> str:
    return str(os.getuid())


def user_name(user: str) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(int(user)).pw_name
    return user


def is_own(folder: Path) -> bool:
    return folder.lstat().st_uid == os.getuid()


def is_private(folder: Path) -> bool:
    return is_own(folder) and folder.lstat().st_mode == stat.S_IFDIR | 0o700


def close_to_others(file: Path) -> None:
    file.chmod(0o600)


def sync_folder(folder: Path) -> None:
    """Make a new file's name outlast a loss of power, before the journal comes to depend on it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_reserved(name: str) -> bool:
    """Whether a name without slashes means something other than a file in its folder."""
    return False


def tcp_peer(ours: socket.socket) -> tuple[str | None, int | None]:
    """The user and the process, as far as they show, at the other end of a connection within this machine."""
    if ours.family == socket.AF_UNIX:  # the descriptor has gone to another connection
        return None, None
    ends = [_as_in_table(ours.family, end) for end in (ours.getpeername(), ours.getsockname())]
    for row in map(str.split, (line for table in _TCP_TABLES for line in table.read_text().splitlines())):
        # The tail serves both tables, as a socket of IPv6 may hold an address of IPv4.
        if [end[-len(ends[0]) :] for end in row[1:3]] == ends and row[9] != "0":  # 0: closed, no owner
            return user_name(row[7]), None
    return None, None


def _as_in_table(family: int, address: tuple[str, int]) -> str:
    """The last 32 bits of the host, in the machine's byte order, and the port."""
    [host] = memoryview(socket.inet_pton(family, address[0])[-4:]).cast("I")
    return f"{host:08X}:{address[1]:04X}"


def keep_alive(link: socket.socket, every_s: int) -> None:
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, every_s)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, every_s)


def open_lock(folder: Path) -> int:
    """A descriptor for `lock`. It is the folder's own, since a lock file can be deleted."""
    return os.open(folder, os.O_RDONLY)


def lock(descriptor: int) -> bool:
    """Until the descriptor is closed. False if another has the lock."""
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def remove_lock(folder: Path) -> None:
    """Remove what is left of a folder that was deleted while it was locked. Here that is nothing."""


def is_in_use(error: OSError) -> bool:
    """Whether a file may have been refused only because another program has it open."""
    return False


@cache
def boot_id() -> str:
    """Where the system gives none, each process counts as a boot, so no card is taken for an old one."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return uuid.uuid4().hex


@contextmanager
def interrupts_held(start_method: str) -> Iterator[None]:
    """A child that starts meanwhile inherits the mask, so nothing interrupts it before `begin_as_child`."""
    if start_method == "spawn":
        resource_tracker.ensure_running()  # its own start would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def adopt(pid: int) -> None:
    """See that a child ends with this process, even if it hangs. Here `begin_as_child` does that."""


def begin_as_child() -> None:
    os.setpgid(0, 0)  # so the kernel also ends a suspended child whose parent has died, by SIGHUP
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _INTERRUPTS)


def prepare_output() -> None:
    """The locale's encoding serves."""


def become_batch_thread() -> None:
    """Do not take the core of the thread that wakes this one."""
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
