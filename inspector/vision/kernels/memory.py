"""Prefetching, which Numba has no word for. It saves about a tenth of the time of a reading."""

from typing import Any

import numba
from llvmlite import ir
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


# prefetch(pixels, index) asks for pixels before they are needed, as a new frame is in none of the processor's
# caches. An index beyond the array does no harm.
prefetch: Any = intrinsic(lambda _, pixels, index: (numba.void(pixels, numba.int64), _prefetch))

if INTERPRETED:
    prefetch = lambda pixels, index: None  # noqa: E731
