"""Hints about memory that Numba has no words for."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from inspector.jit import INTERPRETED

_INT = ir.IntType(32)
_READ, _KEEP, _DATA = _INT(0), _INT(3), _INT(1)


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    pixels = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.gep(pixels.data, [arguments[1]])
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    builder.call(
        builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
        [address, _READ, _KEEP, _DATA],
    )


def _uncounted(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, numba.types.BaseTuple):
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_uncounted(context, builder, *part) for part in parts])
    if isinstance(kind, numba.types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    return value


def _borrow(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _uncounted(context, builder, signature.return_type, arguments[0])


# prefetch(pixels, index) asks for pixels before they are needed, as a new frame is in none of the processor's
# caches. An index beyond the array does no harm.
prefetch: Any = intrinsic(lambda _, pixels, index: (numba.void(pixels, numba.int64), _prefetch))

# borrow(arrays) gives the same arrays, or tuples of them, without the atomic count of references that every
# step would otherwise keep. The caller's caller must hold them, and they must not be returned to Python.
borrow: Any = intrinsic(lambda _, arrays: (arrays(arrays), _borrow))

if INTERPRETED:
    prefetch, borrow = lambda pixels, index: None, lambda arrays: arrays
