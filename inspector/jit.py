"""Compiling Numba kernels, with a cache that is never stale, never required and mends itself."""

import hashlib
import inspect
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, which lets loops vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def step(function: F) -> F:
    """A part of a kernel, compiled together with the kernel that calls it."""
    return cast(F, numba.njit(_nrt=True, **_OPTIONS)(function))


def loop(function: F) -> F:
    """A step that makes no array. It counts no references, which in a hot loop can cost more than the work."""
    return cast(F, numba.njit(_nrt=False, forceinline=True, **_OPTIONS)(function))


def kernel(signature: Any) -> Callable[[F], F]:
    """A kernel that Python calls: compiled at import for this signature alone, so never on a live card.

    It may call steps and use constants of its own package only, whose source names its cache folder.
    """

    def compile_now(function: F) -> F:
        folder = _cache_folder(Path(inspect.getfile(function)).parent)
        if folder is not None:
            with suppress(Exception):
                return _compile_cached(function, signature, folder)
            # A damaged cache file raises whatever unpickling it happens to; the next start refills it.
            shutil.rmtree(folder, ignore_errors=True)
        return cast(F, numba.njit(signature, **_OPTIONS)(function))

    return compile_now


def _compile_cached(function: F, signature: Any, folder: Path) -> F:
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(F, numba.njit(signature, cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _cache_folder(package: Path) -> Path | None:
    """Numba notices changes to a kernel's own file only, so the folder is named after its whole package."""
    sources = [Path(__file__), *sorted(package.glob("*.py"))]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    for root in (
        Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir()) / "ic-card-inspector",
        Path(tempfile.gettempdir()) / f"ic-card-inspector-{os.getuid()}",
    ):
        with suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The cache is executable code: take none from a folder that another user made.
            if root.lstat().st_uid == os.getuid() and os.access(root, os.W_OK):
                return root / f"{package.name}-{digest}"
    return None
