"""Writing a file so that a crash leaves either the old one or the new one."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from inspector.secrecy.sealing import sealed
from inspector.system import system

_IN_USE_S = 2.0  # longer than a reader of ours, or a virus scanner, keeps a file open


def write_atomically(path: Path, data: bytes) -> None:
    with open_atomically(path) as file:
        file.write(data)


def write_sealed(path: Path, data: bytes) -> None:
    """Encrypted under the station key. The readers of images and lists open such a file like any other."""
    write_atomically(path, sealed(data))


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an exception."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        replace_file(partial, path)
    except OSError as error:
        if error.filename not in (None, str(partial)):  # the block failed on another file
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def replace_file(new: Path, path: Path) -> None:
    """Windows refuses while either file is open, so wait for that to end. If it does not, nothing changes."""
    give_up_at = time.monotonic() + _IN_USE_S
    while True:
        try:
            new.replace(path)
            return
        except OSError as error:
            if not system.is_in_use(error) or time.monotonic() > give_up_at:
                raise
        time.sleep(0.01)
