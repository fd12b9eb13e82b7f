"""The kernels' vector: 64 bytes of an array, such as one column of a strip, worked on as one value.

Numba's own loops over so few values spend more on their checks and remainders than on the work. LLVM splits
a vector for a processor with narrower registers. Lanes take `+ - * /`, `& | >>` (integers), `abs`, and `min`
or `max` of two, with each other or with a number. `sum` and `max` of one vector give a number.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from inspector.jit import INTERPRETED
from inspector.vision.kernels import interpreted

Lanes = Any

FLOATS, SHORTS = 16, 32  # float32 and int16 values in a vector
_BITS = 512
_INT = ir.IntType(32)


class _Type(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int = 0) -> None:
        self.dtype, self.count = dtype, count or _BITS // dtype.bitwidth
        self.real = isinstance(dtype, types.Float)
        super().__init__(f"Lanes({dtype} x {self.count})")


@register_model(_Type)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Type) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.dtype].get_value_type(), kind.count))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def _convert(context: Any, builder: Any, value: Any, given: Any, wanted: _Type) -> Any:
    """A number goes into every lane. Floats stored as integers lose their fractions."""
    vector = context.get_value_type(wanted)
    if not isinstance(given, _Type):
        one = builder.insert_element(vector(None), context.cast(builder, value, given, wanted.dtype), _INT(0))
        return builder.shuffle_vector(one, one, ir.VectorType(_INT, wanted.count)(None))
    if given == wanted:
        return value
    return builder.sitofp(value, vector) if wanted.real else builder.fptosi(value, vector)


def _address(context: Any, builder: Any, kind: Any, array: Any, given: Any, index: Any, lanes: _Type) -> Any:
    """Indices left out are 0. A vector may run on into the next row, but not out of the array."""
    array = context.make_array(kind)(context, builder, array)
    several = isinstance(given, types.BaseTuple)
    indices = zip(cgutils.unpack_tuple(builder, index), given, strict=True) if several else [(index, given)]
    place = [context.cast(builder, *one, types.intp) for one in indices]
    place += [cgutils.intp_t(0)] * (kind.ndim - len(place))
    first = place[0]
    for size, index in zip(cgutils.unpack_tuple(builder, array.shape)[1:], place[1:], strict=True):
        first = builder.add(builder.mul(first, size), index)
    if context.enable_boundscheck:
        for end in (first, builder.add(first, first.type(lanes.count - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [first]), context.get_value_type(lanes).as_pointer())


def _load(_: Any, array: Any, index: Any) -> Any:
    kind = _Type(array.dtype)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values[0], index, values[1], kind), align=1)

    return (kind(array, index), emit) if array.layout == "C" else None


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    kind = _Type(array.dtype, getattr(lanes, "count", 0))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], index, values[1], kind)
        builder.store(_convert(context, builder, values[2], lanes, kind), address, align=1)

    return (types.void(array, index, lanes), emit) if array.layout == "C" else None


def _conversion(dtype: Any) -> Any:
    def typed(_: Any, value: Any) -> Any:
        kind = _Type(dtype)
        return kind(value), lambda context, builder, _, given: _convert(
            context, builder, given[0], value, kind
        )

    return intrinsic(typed)


load: Any = intrinsic(_load)  # load(array, index): the lanes that start there
store: Any = intrinsic(_store)  # store(array, index, lanes or a number)
reals: Any = _conversion(types.float32)  # of lanes, or of a number in every lane
integers: Any = _conversion(types.int32)
if INTERPRETED:
    load, store = interpreted.load, interpreted.store
    reals, integers = interpreted.reals, interpreted.integers


def _define(function: Any, on_reals: Any, on_integers: Any) -> None:
    """Make a function of two values work on lanes, by what it emits for each kind."""

    def result(a: Any, b: Any) -> Any:
        kinds = {kind for kind in (a, b) if not isinstance(kind, types.Number)}
        return kind if len(kinds) == 1 and isinstance(kind := kinds.pop(), _Type) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.return_type
        a, b = (_convert(context, builder, *one, kind) for one in zip(values, signature.args, strict=True))
        return (on_reals if kind.real else on_integers)(builder, a, b)

    type_callable(function)(lambda _: result)
    for kinds in ((_Type, _Type), (_Type, types.Number), (types.Number, _Type)):
        lower_builtin(function, *kinds)(emit)


def _choose(compare: Any, sign: str, builder: Any, a: Any, b: Any) -> Any:
    """As in Python, the first stays unless the second beats it, so a NaN in second place is dropped."""
    return builder.select(compare(builder, sign, b, a), b, a)


def _define_single(function: Any, reduces: bool, emit: Callable[[Any, _Type, Any], Any]) -> None:
    def result(lanes: Any) -> Any:
        return (lanes.dtype if reduces else lanes) if isinstance(lanes, _Type) else None

    type_callable(function)(lambda _: result)
    lower_builtin(function, _Type)(
        lambda _, builder, signature, given: emit(builder, *signature.args, *given)
    )


def _sum(builder: Any, _: _Type, lanes: Any) -> Any:
    zero = lanes.type.element(0)
    return _call(
        builder, "llvm.vector.reduce.fadd.v16f32", zero.type, zero, lanes, fastmath=("reassoc", "nsz")
    )


def _max(builder: Any, kind: _Type, lanes: Any) -> Any:
    if kind.real:
        return _call(builder, "llvm.vector.reduce.fmax.v16f32", lanes.type.element, lanes, fastmath=("nnan",))
    return _call(
        builder, f"llvm.vector.reduce.smax.v{kind.count}{lanes.type.element}", lanes.type.element, lanes
    )


_Emit = ir.IRBuilder
for _function, _on_reals, _on_integers in (
    (operator.add, _Emit.fadd, _Emit.add),
    (operator.iadd, _Emit.fadd, _Emit.add),
    (operator.sub, _Emit.fsub, _Emit.sub),
    (operator.mul, _Emit.fmul, _Emit.mul),
    (operator.truediv, _Emit.fdiv, None),
    (operator.and_, None, _Emit.and_),
    (operator.or_, None, _Emit.or_),
    (operator.rshift, None, _Emit.lshr),
    (min, partial(_choose, _Emit.fcmp_ordered, "<"), partial(_choose, _Emit.icmp_signed, "<")),
    (max, partial(_choose, _Emit.fcmp_ordered, ">"), partial(_choose, _Emit.icmp_signed, ">")),
):
    _define(_function, _on_reals, _on_integers)
_define_single(abs, False, lambda builder, _, lanes: _call(builder, "llvm.fabs.v16f32", lanes.type, lanes))
_define_single(sum, True, _sum)
_define_single(max, True, _max)
