"""Users, locks and processes on Windows. `posix.py` says what each function is for."""
# ruff: noqa: E402 (mypy reads no further than the assertion on the other system)

import sys

assert sys.platform == "win32"

import ctypes
import io
import msvcrt
import ntpath
import os
import signal
import socket
import uuid
import winreg
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import pywintypes
import win32api
import win32con
import win32job
import win32process
import win32security

from inspector.errors import InputError

_ADMINISTRATORS = "S-1-5-32-544"  # who own what a user makes in an elevated prompt
_SYSTEM = "S-1-5-18"
_ACCESS_DENIED, _SHARING_VIOLATION = 5, 32  # replacing an open file gives the first, moving one the second

if sys.version_info < (3, 13):  # before it, the clock steps by 16 ms, and a folder's mode may be ignored
    raise InputError("on Windows this needs Python 3.13 or newer")


def user_id() -> str:
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32con.TOKEN_QUERY)
    user, _ = win32security.GetTokenInformation(token, win32security.TokenUser)
    return str(win32security.ConvertSidToStringSid(user))


def user_name(user: str) -> str:
    return user


def is_own(folder: Path) -> bool:
    with suppress(pywintypes.error):
        security = win32security.GetFileSecurity(str(folder), win32security.OWNER_SECURITY_INFORMATION)
        owner = win32security.ConvertSidToStringSid(security.GetSecurityDescriptorOwner())
        return owner in (user_id(), _ADMINISTRATORS)
    return False


is_private = is_own  # a folder that is made with the mode 0o700 admits only its owner and administrators


def close_to_others(file: Path) -> None:
    grants = "".join(f"(A;;FA;;;{who})" for who in (user_id(), _ADMINISTRATORS, _SYSTEM))
    security = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(f"D:P{grants}", 1)
    try:
        win32security.SetFileSecurity(str(file), win32security.DACL_SECURITY_INFORMATION, security)
    except pywintypes.error as error:
        raise OSError(None, error.strerror, str(file), error.winerror) from error


def sync_folder(folder: Path) -> None:
    """Python cannot open a folder here."""


def is_reserved(name: str) -> bool:
    return bool(ntpath.splitdrive(name)[0]) or ntpath.isreserved(name)


def tcp_peer(ours: socket.socket) -> tuple[str | None, int | None]:
    ends = ours.getpeername()[:2], ours.getsockname()[:2]
    pid = next((row.pid for row in psutil.net_connections("tcp") if (row.laddr, row.raddr) == ends), None)
    with suppress(psutil.Error):  # only an administrator may ask whose another user's process is
        return psutil.Process(pid).username() if pid else None, pid
    return None, pid


def keep_alive(link: socket.socket, every_s: int) -> None:
    link.ioctl(socket.SIO_KEEPALIVE_VALS, (1, 1000 * every_s, 1000 * every_s))


def open_lock(folder: Path) -> int:
    """A file that is open cannot be deleted."""
    descriptor = os.open(folder / "lock", os.O_RDWR | os.O_CREAT)
    os.lseek(descriptor, 1 << 30, os.SEEK_SET)  # a locked byte cannot be read, and so would stop a copy
    return descriptor


def lock(descriptor: int) -> bool:
    with suppress(PermissionError):
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        return True
    return False


def remove_lock(folder: Path) -> None:
    with suppress(OSError):  # another line has it
        (folder / "lock").unlink()
        folder.rmdir()


def is_in_use(error: OSError) -> bool:
    return error.winerror in (_ACCESS_DENIED, _SHARING_VIOLATION)


@cache
def boot_id() -> str:
    """It is kept in a volatile key of the registry, which lasts no longer than the boot."""
    name, boot = r"Software\ic-card-inspector-boot", uuid.uuid4().hex
    with suppress(pywintypes.error, OSError):
        key, _ = win32api.RegCreateKeyEx(
            win32con.HKEY_CURRENT_USER, name, winreg.KEY_ALL_ACCESS, Options=winreg.REG_OPTION_VOLATILE
        )
        with suppress(FileNotFoundError):
            return str(winreg.QueryValueEx(int(key), "id")[0])
        winreg.SetValueEx(int(key), "id", 0, winreg.REG_SZ, boot)
    return boot


@contextmanager
def interrupts_held(start_method: str) -> Iterator[None]:
    """A child that starts meanwhile ignores Ctrl-C for good."""
    win32api.SetConsoleCtrlHandler(None, True)
    try:
        yield
    finally:
        win32api.SetConsoleCtrlHandler(None, False)


def adopt(pid: int) -> None:
    with suppress(pywintypes.error):  # it has ended already
        child = win32api.OpenProcess(win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE, False, pid)
        win32job.AssignProcessToJobObject(_job(), child)


@cache
def _job() -> Any:
    """Windows kills its members when this process's handle closes."""
    job = win32job.CreateJobObject(None, "")
    limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
    limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
    return job


def begin_as_child() -> None:
    signal.signal(signal.SIGBREAK, signal.SIG_IGN)
    ctypes.windll.winmm.timeBeginPeriod(1)  # ms; a wait would overrun by up to 16, and count as a stall
    prepare_output()


def prepare_output() -> None:
    """Into a file or a pipe, Python would write an ANSI code page, and fail on any other character."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def become_batch_thread() -> None:
    """Windows would raise the priority of a thread that wakes."""
    win32process.SetThreadPriorityBoost(win32api.GetCurrentThread(), True)
