"""Folders that belong to this user alone."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from inspector.system import system


def temporary_folder(name: str) -> Path:
    """Its path, which is the same in all of this user's processes and differs from every other user's."""
    return Path(tempfile.gettempdir(), f"{name}-{system.user_id()}")


@cache
def cache_folder(parent: str) -> Path | None:
    """In `parent` if that is given. The cache is executable code, so no folder of another user's serves."""
    name = "ic-card-inspector"
    for folder in Path(parent or platformdirs.user_cache_dir(), name), temporary_folder(name):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if system.is_own(folder) and os.access(folder, os.W_OK):
                return folder
    return None
