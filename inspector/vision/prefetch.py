"""Asking for pixels before they are needed. A new frame is in none of the processor's caches."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

_INT = ir.IntType(32)
_READ, _KEEP, _DATA = _INT(0), _INT(3), _INT(1)


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    pixels = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.gep(pixels.data, [arguments[1]])
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    builder.call(
        builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
        [address, _READ, _KEEP, _DATA],
    )


# prefetch(pixels, index) is only a hint, so an index beyond the array does no harm.
prefetch: Any = intrinsic(lambda _, pixels, index: (numba.void(pixels, numba.int64), _emit))
