"""Files on their way in. Those chosen together share a batch, a folder that the console names."""

import io
import re
import shutil
import time
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import anyio.to_thread
from fastapi import APIRouter, Request

from inspector.errors import InputError
from inspector.jobs.tables import MAX_LIST_BYTES
from inspector.records.files import write_sealed
from inspector.records.images import MAX_IMAGE_BYTES
from inspector.system import system

MAX_FILE_BYTES = max(MAX_IMAGE_BYTES, MAX_LIST_BYTES)
MAX_FILES = 2_000
_MAX_NAME_BYTES = 200
_KEPT_BATCHES = 8  # older ones were abandoned
_KEPT_S = 3600  # a job file that was only checked, or taught from, must not outlast its job's secrets
_BATCH = re.compile("[0-9a-f]{32}")


class Uploads:
    def __init__(self, folder: Path, min_free_mb: float) -> None:
        self._folder, self._min_free_bytes = folder, min_free_mb * 1e6
        folder.mkdir(parents=True, exist_ok=True)
        for old in self._batches():
            shutil.rmtree(old, ignore_errors=True)

    @property
    def room_bytes(self) -> float:
        return shutil.disk_usage(self._folder).free - self._min_free_bytes

    def open_batch(self) -> str:
        self._require_room()
        for old in sorted(self._batches(), key=lambda path: path.stat().st_mtime)[:-_KEPT_BATCHES]:
            shutil.rmtree(old, ignore_errors=True)
        batch = uuid.uuid4().hex
        (self._folder / batch).mkdir()
        return batch

    async def keep_expiring(self) -> NoReturn:
        while True:
            await anyio.to_thread.run_sync(self.expire)
            await anyio.sleep(60)

    def expire(self) -> None:
        with suppress(OSError):  # one was used up meanwhile
            for batch in self._batches():
                if time.time() - batch.stat().st_mtime > _KEPT_S:
                    shutil.rmtree(batch, ignore_errors=True)

    def folder(self, batch: str) -> Path:
        if not (_BATCH.fullmatch(batch) and (self._folder / batch).is_dir()):
            raise InputError("That upload has expired. Choose the files again.")
        return self._folder / batch

    @contextmanager
    def used_up(self, batch: str | None = None) -> Iterator[Path]:
        """The folder of this batch, or of a new one, which is removed afterwards."""
        folder = self.folder(batch or self.open_batch())
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    async def receive(self, batch: str, name: str, chunks: AsyncIterator[bytes]) -> None:
        """Write one file, whole or not at all. It waits in memory, so that it is never on disk in clear."""
        path = self.folder(batch) / plain_name(name)
        if sum(1 for _ in path.parent.iterdir()) >= MAX_FILES:
            raise InputError(f"Upload at most {MAX_FILES:,} files at a time.")
        content = io.BytesIO()
        async for chunk in chunks:
            self._require_room(content.tell())
            content.write(chunk)
        await anyio.to_thread.run_sync(write_sealed, path, content.getvalue())

    def _batches(self) -> list[Path]:
        """Anything else in the folder is the user's."""
        return [path for path in self._folder.iterdir() if _BATCH.fullmatch(path.name)]

    def _require_room(self, size: int = 0) -> None:
        if self.room_bytes < size:
            raise InputError("The disk is nearly full, and what is left is kept for the journal.")


def upload_routes(uploads: Uploads) -> APIRouter:
    routes = APIRouter(prefix="/uploads", max_body_size=MAX_FILE_BYTES)

    @routes.post("")
    def open_batch() -> str:
        return uploads.open_batch()

    @routes.put("/{batch}")
    async def receive(batch: str, name: str, request: Request) -> None:
        await uploads.receive(batch, name, request.stream())

    return routes


def plain_name(name: str) -> str:
    """`name`, if it can mean nothing but a visible file directly in a folder."""
    unprintable = re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", name)
    if not re.fullmatch(r"[^./\\][^/\\]*", name) or unprintable or system.is_reserved(name):
        raise InputError(f"{name[:80]!r} is not a plain file name. Rename the file.")
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise InputError(f"The file name that begins {name[:40]!r} is too long. Rename the file.")
    return name
