"""Compiling Numba kernels, with a cache that is never stale, never required and mends itself."""

import hashlib
import inspect
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

log = logging.getLogger(__name__)

# NaN and infinity keep their meaning. A loop's sums keep their order too: freshly compiled and cached code
# would each take another, and the same scans would give two models.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "arcp", "nsz"}}
_INNER = {"no_cfunc_wrapper": True}


def step(function: F) -> F:
    """A part of a kernel, compiled together with the kernel that calls it."""
    return cast(F, numba.njit(_nrt=True, **_INNER, **_OPTIONS)(function))


def loop(function: F) -> F:
    """A step that makes no array. It counts no references, which can cost a hot loop more than its work."""
    return cast(F, numba.njit(_nrt=False, forceinline=True, **_INNER, **_OPTIONS)(function))


def kernel(signature: Any) -> Callable[[F], F]:
    """A kernel that Python calls: compiled at import for this signature alone, so never on a live card.

    It may call steps and use constants of its own package only, whose source names its cache folder.
    """

    def compile_now(function: F) -> F:
        source = Path(inspect.getfile(function))
        folder = _cache_folder(source.parent)
        with event.install_listener("numba:compile", _Notice()):
            if folder is not None:
                with suppress(OSError), _sealed(folder / f"{source.stem}.{function.__name__}") as own:
                    return _compile_cached(function, signature, own)
            return cast(F, numba.njit(signature, **_OPTIONS)(function))

    return compile_now


class _Notice(event.Listener):  # type: ignore[misc]
    """Says why the start is slow, once in a process. Numba calls it only for what the cache lacks."""

    given = False

    def on_start(self, _: object) -> None:
        if not _Notice.given:
            _Notice.given = True
            log.warning("Compiling for this machine, which can take a minute. Later starts reuse the result.")

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def _sealed(folder: Path) -> Iterator[Path]:
    """Empty a kernel's cache unless it is as it was left: Numba would run damaged machine code."""

    def seal() -> Path:
        return folder / f"{_digest(folder.rglob('*.nb[ic]'))}.seal"

    if not seal().exists():
        shutil.rmtree(folder, ignore_errors=True)
    yield folder
    seal().touch()


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def _compile_cached(function: F, signature: Any, folder: Path) -> F:
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(F, numba.njit(signature, cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _cache_folder(package: Path) -> Path | None:
    """Numba notices changes to a kernel's own file only, so the folder is named after its whole package."""
    digest = _digest([Path(__file__)])[:8] + _digest(package.glob("*.py"))[:16]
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
