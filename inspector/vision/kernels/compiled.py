"""Kernels whose one signature comes from their annotations."""

from typing import Annotated, Any, get_origin, get_type_hints

import numba

from inspector.jit import F, kernel
from inspector.references import by_reference

_SCALARS = {float: numba.float64, complex: numba.complex128, int: numba.int64, bool: numba.boolean}
# For spare cores to compile, while an import of the API starts with the kernels in `card`.
_LATER = tuple(
    f"inspector.vision.{name}"
    for name in (
        "finding.near",
        "grading.print_check",
        "reading.second_look",
        "finding.search",
        "grading.grade",
    )
)


def compiled(function: F) -> F:
    hints = get_type_hints(function, include_extras=True)
    del hints["return"]
    return kernel(tuple(by_reference(numba_type(hint)) for hint in hints.values()), _LATER)(function)


def numba_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated and hint.__origin__ in _SCALARS:
        hint = hint.__origin__
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hasattr(hint, "__metadata__"):
        dtype, dimensions, layout = (*hint.__metadata__, "C")[:3]
        # A frame may be a camera's or a socket's own buffer.
        return numba.types.Array(getattr(numba, dtype), dimensions, layout, readonly=dtype == "uint8")
    fields = get_type_hints(hint, include_extras=True).values()
    return numba.types.BaseTuple.from_types([numba_type(field) for field in fields], hint)
