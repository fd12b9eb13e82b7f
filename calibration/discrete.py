"""Turning a table of discrete features into value codes, and refusing what is not discrete."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from calibration.partition import Codes

# Fractions may be grades (0, 0.5, 1). A column with more of them than this, or in which they
# hardly repeat, is a measurement: it would name each row, and so seem to predict any class.
MAX_GRADES = 32


def encode(table: Any, names: Sequence[Any]) -> Codes:
    """Rows × features of codes from 0, equal where the values are equal. `names` are for messages."""
    if not sparse.issparse(table) and (codes := _small_whole_numbers(table)) is not None:
        return codes
    columns = np.empty(table.shape[::-1], np.uint8)
    for index, (column, name) in enumerate(zip(table.T, names, strict=True)):
        column_codes = _encode_column(column.toarray().ravel() if sparse.issparse(column) else column, name)
        if column_codes.max() > np.iinfo(columns.dtype).max:
            columns = columns.astype(np.uint32)
        columns[index] = column_codes
    return np.ascontiguousarray(columns.T)


def _small_whole_numbers(table: NDArray[Any]) -> Codes | None:
    """The usual table needs no sorting: its values, less the lowest, are codes already."""
    if table.dtype.kind not in "biuf":
        return None
    lowest, highest = table.min().item(), table.max().item()
    if not highest - lowest < 256 or (table.dtype.kind == "f" and (table != np.rint(table)).any()):
        return None
    return np.ascontiguousarray(table - table.dtype.type(lowest) if lowest else table, dtype=np.uint8)


def _encode_column(column: NDArray[Any], name: Any) -> NDArray[np.intp]:
    if column.dtype == object:
        seen: dict[Any, int] = {}
        try:
            codes = np.array([seen.setdefault(value, len(seen)) for value in column])
        except TypeError as error:
            raise TypeError(f"Feature {name!r}: each argument must be a string or a number.") from error
        values = list(seen)
    else:
        distinct, codes = np.unique(column, return_inverse=True)
        values = distinct.tolist()

    if any(map(_is_missing, values)):
        raise ValueError(
            f"Feature {name!r} has missing values (NaN, None or inf). "
            "Drop those rows, or fill them with a value of their own, as SimpleImputer does."
        )
    fractional = any(isinstance(value, float | np.floating) and value % 1 for value in values)
    if fractional and len(values) > min(MAX_GRADES, max(2, len(column) // 2)):
        raise ValueError(
            f"Feature {name!r} looks continuous: {len(values)} values in {len(column)} rows, with fractions. "
            "The selector needs discrete features; bin it first, as KBinsDiscretizer(encode='ordinal') does."
        )
    return codes


def _is_missing(value: Any) -> bool:
    try:
        return bool(value is None or value != value or value in (np.inf, -np.inf))
    except TypeError:  # pandas' NA refuses to be true or false
        return True
