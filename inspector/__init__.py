"""Real-time inspection of the number printed on IC cards."""

from importlib import import_module
from typing import Any

__all__ = ["InputError", "Inspector", "Reason", "Result"]

# Loaded on first use: a command's --help and a PLC client need neither NumPy nor Numba.
_HOMES = {
    "InputError": "inspector.errors",
    "Inspector": "inspector.api",
    "Reason": "inspector.vision.reason",
    "Result": "inspector.vision.result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
