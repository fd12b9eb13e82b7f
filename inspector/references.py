"""A named tuple of arrays that kernels hand on by its address.

Numba would pass each array as seven or more arguments, and count references to them all at every assignment.
With a model's dozens of arrays, that is most of the code that it has to compile.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typeconv import Conversion
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)


class Reference(types.NamedTuple):  # type: ignore[misc]
    """It has the tuple's members, and can be unpacked. It lasts for one call, so none can be returned."""

    def __init__(self, plain: Any) -> None:
        super().__init__([by_reference(member) for member in plain], plain.instance_class)
        self.plain, self.name = plain, f"&{plain}"

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return f"{self.instance_class.__module__}.{self.instance_class.__name__}", ()

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if other == self.plain else None

    def unify(self, _: Any, other: Any) -> Any:
        """A variable that may hold either holds the tuple, as an address would not keep its arrays alive."""
        return self.plain if other == self.plain else None


def by_reference(kind: Any) -> Any:
    """The type by which a kernel takes a value of this type."""
    is_large = isinstance(kind, types.BaseNamedTuple) and not all(one in types.number_domain for one in kind)
    return Reference(kind) if is_large else kind


@register_model(Reference)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager[kind.plain].get_value_type().as_pointer())


def _constant_at(builder: Any, address: Any) -> Any:
    """Or a loop would load it anew, and not be vectorised. LLVM heeds this only for single numbers."""
    kind = address.type.pointee
    if not isinstance(kind, ir.Aggregate):
        value = builder.load(address)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value
    value = kind(ir.Undefined)
    for i in range(len(kind)):
        value = builder.insert_value(
            value, _constant_at(builder, cgutils.gep_inbounds(builder, address, 0, i)), i
        )
    return value


def _member(context: Any, builder: Any, kind: Reference, address: Any, index: int) -> Any:
    member = cgutils.gep_inbounds(builder, address, 0, index)
    if isinstance(kind[index], Reference):
        return member
    return impl_ret_borrowed(context, builder, kind[index], _constant_at(builder, member))


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _by_name(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    return _member(context, builder, kind, address, kind.fields.index(name))


@lower_builtin("static_getitem", Reference, types.IntegerLiteral)  # type: ignore[untyped-decorator]
def _by_index(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    return _member(context, builder, signature.args[0], *given)


@lower_cast(types.BaseNamedTuple, Reference)  # type: ignore[untyped-decorator]
def _from_kernel(_: Any, builder: Any, __: Any, ___: Reference, value: Any) -> Any:
    return cgutils.alloca_once_value(builder, value)


@lower_cast(Reference, types.BaseNamedTuple)  # type: ignore[untyped-decorator]
def _to_tuple(_: Any, builder: Any, __: Reference, ___: Any, address: Any) -> Any:
    return builder.load(address)


@unbox(Reference)  # type: ignore[untyped-decorator]
def _from_python(kind: Reference, given: Any, c: Any) -> Any:
    native = c.unbox(kind.plain, given)
    return NativeValue(
        cgutils.alloca_once_value(c.builder, native.value),
        native.is_error,
        lambda: c.context.nrt.decref(c.builder, kind.plain, native.value),
    )
