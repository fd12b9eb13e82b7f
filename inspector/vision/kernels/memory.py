"""What Numba has no words for: prefetching, and an array's bytes at any address."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from inspector.jit import INTERPRETED

_INT = ir.IntType(32)
_READ, _KEEP, _DATA = _INT(0), _INT(3), _INT(1)
_BYTES = numba.types.Array(numba.uint8, 1, "C", readonly=True)


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    pixels = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.gep(pixels.data, [arguments[1]])
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    builder.call(
        builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
        [address, _READ, _KEEP, _DATA],
    )


def _first_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    owner = context.make_array(signature.args[0])(context, builder, arguments[0])
    view, one = context.make_array(_BYTES)(context, builder), context.get_constant(numba.intp, 1)
    populate_array(view, owner.data, [arguments[1]], [one], one, meminfo=None)
    return view._getvalue()


def _number_at(dtype: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pixels, index = context.make_array(signature.args[0])(context, builder, arguments[0]), arguments[1]
        if context.enable_boundscheck:
            for end in index, builder.add(index, index.type(dtype.bitwidth // 8 - 1)):
                cgutils.do_boundscheck(context, builder, end, pixels.nitems)
        address = builder.gep(pixels.data, [index])
        return builder.load(builder.bitcast(address, context.get_value_type(dtype).as_pointer()), align=1)

    if INTERPRETED:
        return lambda pixels, index: np.frombuffer(pixels, dtype.name, 1, index)[0]
    return intrinsic(lambda _, pixels, index: (dtype(pixels, numba.int64), emit))


# prefetch(pixels, index) asks for pixels before they are needed, as a new frame is in none of the processor's
# caches. An index beyond the array does no harm.
prefetch: Any = intrinsic(lambda _, pixels, index: (numba.void(pixels, numba.int64), _prefetch))

# pair_at(pixels, index) and word_at(pixels, index) read two or four bytes as one number, the first lowest.
pair_at, word_at = _number_at(numba.uint16), _number_at(numba.int32)

# first_bytes(frame, count) is the memory from a frame's first pixel on. It must not outlive the frame.
first_bytes: Any = intrinsic(lambda _, frame, count: (_BYTES(frame, numba.int64), _first_bytes))

if INTERPRETED:
    prefetch = lambda pixels, index: None  # noqa: E731
    first_bytes = lambda frame, count: np.lib.stride_tricks.as_strided(frame, (count,), (1,))  # noqa: E731
