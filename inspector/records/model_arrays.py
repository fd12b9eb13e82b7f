"""A model's parts as flat, named arrays, and back. Their annotations say what each holds."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from inspect import Parameter, signature
from itertools import count, takewhile
from types import NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

_SCALARS = bool, int, float, str


def flatten(value: Any, name: str) -> Iterator[tuple[str, NDArray[Any]]]:
    """A member is `name.member`, and a tuple's items `name.0` and so on. None leaves no array."""
    if is_dataclass(value) or hasattr(value, "_fields"):
        for member in signature(type(value)).parameters:
            yield from flatten(getattr(value, member), f"{name}.{member}")
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from flatten(item, f"{name}.{index}")
    elif value is not None:
        yield name, np.array(value)


def unflatten(arrays: Arrays, name: str, kind: Any) -> Any:
    """A member that has no array takes its default. Raises LookupError, TypeError or ValueError."""
    if (plain := kind.__origin__ if get_origin(kind) is Annotated else kind) in _SCALARS:
        return plain(arrays[name].item())
    if hasattr(kind, "__metadata__"):
        dtype, dimensions = kind.__metadata__
        if arrays[name].ndim != dimensions:
            raise ValueError(f"{name} has the wrong number of dimensions")
        return np.array(arrays[name], dtype, order="C")
    if get_origin(kind) is tuple:
        names = takewhile(lambda item: _holds(arrays, item), (f"{name}.{index}" for index in count()))
        return tuple(unflatten(arrays, item, get_args(kind)[0]) for item in names)
    if isinstance(kind, UnionType):  # its options differ in their first member
        options = (option for option in get_args(kind) if option is not NoneType)
        kind = [one for one in options if _holds(arrays, f"{name}.{next(iter(get_type_hints(one)))}")].pop()
    hints = get_type_hints(kind, include_extras=True)
    members = {
        member: unflatten(arrays, f"{name}.{member}", hints[member])
        for member, declared in signature(kind).parameters.items()
        if declared.default is Parameter.empty or _holds(arrays, f"{name}.{member}")
    }
    return kind(**members)


def _holds(arrays: Arrays, name: str) -> bool:
    return name in arrays or any(stored.startswith(f"{name}.") for stored in arrays)
