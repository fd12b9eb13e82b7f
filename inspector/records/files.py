"""Writing a file so that a crash leaves either the old one or the new one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from inspector.secrecy.sealing import sealed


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
        partial.replace(path)
    except OSError as error:
        if error.filename not in (None, str(partial)):  # the block failed on another file
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
