"""How results hold their coefficients."""

from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.sparse import csc_array

from sparsepath._arrays import SINGLE
from sparsepath._typing import Array

_Record = TypeVar("_Record")
_SMALLEST_SINGLE, _LARGEST_SINGLE = float(np.finfo(SINGLE).tiny), float(np.finfo(SINGLE).max)


class Compressed(Protocol):
    """Compressed sparse columns: a csc_array, or just its arrays."""

    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def data(self) -> Array: ...
    @property
    def indices(self) -> Array: ...
    @property
    def indptr(self) -> Array: ...


class SparseColumns(NamedTuple):
    """The arrays of a csc_array."""

    shape: tuple[int, int]
    data: Array
    indices: Array
    indptr: Array


def as_csc(columns: Compressed) -> csc_array:
    """Return the columns as SciPy's type, on the same values."""
    if isinstance(columns, csc_array):
        return columns
    index: Any = np.int32 if len(columns.data) < 2**31 else np.int64
    indices, indptr = (each.astype(index, copy=False) for each in (columns.indices, columns.indptr))
    return csc_array((columns.data, indices, indptr), shape=columns.shape)


def lazy_coef(record_type: type[_Record]) -> type[_Record]:
    """Let a dataclass take any `Compressed` as its `coef`, which is a csc_array once it is read.

    SciPy's constructor takes longer than a small solve, and many callers never need it.
    """

    def read(record: object) -> csc_array:
        matrix = vars(record)["coef"] = as_csc(vars(record)["coef"])
        return matrix

    def write(record: object, columns: Compressed) -> None:
        vars(record)["coef"] = columns

    record_type.coef = property(read, write)  # type: ignore[attr-defined]
    return record_type


def dense_columns(columns: Compressed, first: int, count: int) -> Array:
    """Return some consecutive columns as a dense array."""
    dense = np.zeros((columns.shape[0], count), columns.data.dtype)
    for column in range(count):
        entries = slice(*columns.indptr[first + column : first + column + 2])
        dense[columns.indices[entries], column] = columns.data[entries]
    return dense


def in_precision(coefs: Array, precision: np.dtype[Any]) -> Array:
    """Return float64 coefficients as float32 if asked, refusing those that it cannot hold."""
    if coefs.dtype == precision:
        return coefs
    sizes = np.abs(coefs)
    largest = sizes.item(sizes.argmax()) if sizes.size else 0
    if largest > _LARGEST_SINGLE or 0 < largest < _SMALLEST_SINGLE:
        fault = "overflow" if largest > 1 else "underflow"
        raise ValueError(f"the coefficients {fault} {precision}: rescale X or y, or use float64")
    return coefs.astype(precision)


def columns_in_precision(columns: Compressed, precision: np.dtype[Any]) -> Any:
    """`in_precision`, for the sparse columns of a `lazy_coef`."""
    if columns.data.dtype == precision:
        return columns
    data = in_precision(columns.data, precision)
    return SparseColumns(columns.shape, data, columns.indices, columns.indptr)
