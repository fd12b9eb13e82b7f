"""A model's tuple of arrays as one array of bytes, which a kernel takes at no cost.

Numba would unwrap each of the dozens of arrays at every call.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

from inspector.jit import INTERPRETED, kernel, step
from inspector.references import Reference
from inspector.vision.kernels.compiled import numba_type

T = TypeVar("T")
Packed = Annotated[NDArray[np.uint8], "uint8", 1]


class _Owner(bytearray):
    """The bytes point into the tuple's arrays, so it lives as long as they do."""

    parts: Any


def _size(kind: Any) -> int:
    context = cpu_target.target_context
    return int(context.get_abi_sizeof(context.get_value_type(kind)))


def _borrowed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """With no references counted."""
    if isinstance(kind, numba.types.BaseTuple):
        parts = [
            _borrowed(context, builder, own, builder.extract_value(value, i)) for i, own in enumerate(kind)
        ]
        return context.make_tuple(builder, kind, parts)
    if isinstance(kind, numba.types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    return value


def _address(context: Any, builder: Any, room: Any, value: Any, kind: Any) -> Any:
    data = context.make_array(room)(context, builder, value).data
    return builder.bitcast(data, context.get_value_type(kind))


def _typed_put(_: Any, room: Any, kind: Reference) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        parts = _borrowed(context, builder, kind.plain, builder.load(given[1]))
        builder.store(parts, _address(context, builder, room, given[0], kind))

    return numba.void(room, kind), emit


def _typed_take(_: Any, room: Any, wanted: Any) -> Any:
    kind = wanted.instance_type
    return kind(room, wanted), lambda context, builder, _, given: _address(
        context, builder, room, given[0], kind
    )


_put, _take = intrinsic(_typed_put), intrinsic(_typed_take)


def _fill(room: Packed, parts: Any) -> None:
    _put(room, parts)


def packing(hint: type[T]) -> tuple[Callable[[T], Packed], Callable[[Packed], T]]:
    """A function that packs such a tuple, and a step with which a kernel gets it back."""
    if INTERPRETED:
        return (lambda parts: parts,) * 2
    kind = Reference(numba_type(hint))
    size, fill = _size(kind.plain), kernel((numba_type(Packed), kind))(_fill)

    def pack(parts: T) -> Packed:
        owner = _Owner(size)
        owner.parts, packed = parts, np.frombuffer(owner, np.uint8)
        fill(packed, parts)
        return packed

    @step
    def unpack(packed: Packed) -> T:
        if len(packed) != size:
            raise ValueError("another kind of tuple was packed")
        return _take(packed, kind)  # type: ignore[no-any-return]

    return pack, unpack
