"""Compiling Numba kernels, with a cache that is never stale, never required and mends itself."""

import hashlib
import inspect
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from inspector import linking, references
from inspector.compiling import start_workers, turn_at
from inspector.system.folders import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

log = logging.getLogger(__name__)

INTERPRETED = bool(numba.config.DISABLE_JIT)

# NaN and infinity keep their meaning. A loop's sums keep their order too: freshly compiled and cached code
# would each take another, and the same scans would give two models.
_MATHS = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nsz"}}
_OPTIONS = {"nogil": True, "no_cfunc_wrapper": True, **_MATHS}
_compile = partial(numba.njit, pipeline_class=linking.KernelCompiler, **_OPTIONS)


def step(function: F) -> F:
    """A part of a kernel, compiled together with the kernel that calls it."""
    return _declare(function, _nrt=True)


def loop(function: F) -> F:
    """A step that makes no array. It counts no references, which can cost a hot loop more than its work."""
    return _declare(function, _nrt=False, forceinline=True)


def _declare(function: F, **options: bool) -> F:
    if INTERPRETED:
        function.__globals__.update(
            min=partial(_extreme, min, np.less), max=partial(_extreme, max, np.greater)
        )
        return function
    return cast(F, linking.Step(function, **options, **_OPTIONS))


def _extreme(builtin: Any, beats: Any, *values: Any, **options: Any) -> Any:
    """Python's `min` or `max`, which between two vectors works lane by lane, as it does in a kernel."""
    vectors = [value for value in values if isinstance(value, np.ndarray)]
    if len(values) != 2 or not vectors:
        return builtin(*values, **options)
    first, second = values
    return np.where(beats(second, first), second, first).astype(vectors[0].dtype).view(type(vectors[0]))


def kernel(signature: Any, later: tuple[str, ...] = ()) -> Callable[[F], F]:
    """A kernel that Python calls: compiled at import for this signature alone, so never on a live card.

    If the cache lacks it, spare cores start on the modules that are imported `later`.
    """

    def compile_now(function: F) -> F:
        if INTERPRETED:
            return np.errstate(all="ignore")(_declare(function))  # as compiled code is silent
        folder = cache_folder(numba.config.CACHE_DIR)
        name = f"{function.__name__}-{_key(function, signature)}"
        with event.install_listener("numba:compile", _Notice(later if folder else ())):
            if folder is not None:
                with suppress(OSError), turn_at(folder / name), _sealed(folder / name / "code") as own:
                    return _compile_cached(function, signature, own)
            return cast(F, _compile(signature)(function))

    return compile_now


class _Notice(event.Listener):  # type: ignore[misc]
    """Says why the start is slow, once in a process. Numba calls it only for what the cache lacks."""

    given = False

    def __init__(self, later: tuple[str, ...]) -> None:
        self._later = later

    def on_start(self, _: object) -> None:
        if not _Notice.given:
            _Notice.given = True
            log.warning("Compiling for this machine, which can take a minute. Later starts reuse the result.")
        start_workers(self._later)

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
        return cast(F, _compile(signature, cache=True)(function))
    finally:
        numba.config.CACHE_DIR = usual


def _key(function: Callable[..., Any], signature: Any) -> str:
    """Names all that goes into a kernel's machine code. Numba watches only the kernel's own file."""
    place = function.__module__, function.__code__.co_firstlineno
    tools = [*map(_file_digest, (__file__, linking.__file__, references.__file__)), numba.config.BOUNDSCHECK]
    return _fingerprint((tools, place, signature, _function_digest(function)))[:24]


def _fingerprint(value: Any) -> str:
    return hashlib.sha256(repr(_describe(value)).encode()).hexdigest()


@cache
def _file_digest(file: str) -> str:
    return _digest([Path(file)])


@cache
def _function_digest(function: Any) -> str:
    """Of its code, and of the steps, constants and types that the code names."""
    names = _names(function.__code__)
    named = [function.__globals__[name] for name in names if name in function.__globals__]
    named += [vars(one).get(name) for one in named if inspect.ismodule(one) for name in names]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return _fingerprint((function.__code__, function.__defaults__, named, enclosed))


def _names(code: CodeType) -> list[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *chain.from_iterable(inner)]


def _describe(value: Any) -> Any:
    """The value in terms that are the same in every process."""
    if isinstance(value, linking.Step):
        return _function_digest(value.py_func), sorted(value.targetoptions)
    if hasattr(value, "py_func"):  # a kernel, which is called by a name that Numba may choose anew
        (own,) = value.overloads.values()
        return _function_digest(value.py_func), own.fndesc.mangled_name
    if hasattr(value, "__wrapped__") and hasattr(value.__wrapped__, "__code__"):  # an intrinsic
        return value.__name__, _file_digest(value.__wrapped__.__code__.co_filename)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _describe(value.co_consts)
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, numba.types.BaseTuple):
        return _describe((getattr(value, "instance_class", None), *value.types))
    if isinstance(value, tuple | list):
        return getattr(value, "_fields", None), [_describe(part) for part in value]
    if isinstance(value, type):
        members = [getattr(value, name, None) for name in ("_fields", "_field_defaults", "__members__")]
        return value.__module__, value.__name__, members
    return getattr(value, "__name__", value)
