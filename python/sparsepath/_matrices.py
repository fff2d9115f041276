"""Checks X, whatever its kind, and puts it in a form that the core can read."""

import mmap
from typing import Any

import numpy as np
import scipy.sparse

from sparsepath._arrays import DOUBLE, as_numbers, precision_of, refuse_entry, require_finite
from sparsepath._typing import Array


def is_operator(X: Any) -> bool:
    """Tell a LinearOperator, SciPy's or another library's, by its methods."""
    return hasattr(X, "matvec") and hasattr(X, "rmatvec")


def is_mapped(array: Any) -> bool:
    """Tell whether an array is a view of a memory-mapped file."""
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, mmap.mmap)


def feature_names_of(X: Any) -> tuple[str, ...] | None:
    """Return a DataFrame's column labels as text."""
    return tuple(map(str, X.columns)) if hasattr(X, "columns") else None


def as_matrix(X: Any, *, copy: bool) -> Any:
    """Return X as an ndarray, a canonical csc_array, or the operator that it is."""
    matrix = X
    if not (is_operator(X) or scipy.sparse.issparse(X)):
        matrix = as_numbers(X, "X", allow_complex=True, convert=not is_mapped(X))
    shape = tuple(matrix.shape)
    if len(shape) != 2:
        raise ValueError(f"X must be two-dimensional, samples by features; got shape {shape}")
    if min(shape) == 0 or max(shape) >= 2**30:
        raise ValueError(f"X must have from 1 to 2**30 - 1 rows and columns; got shape {shape}")
    if scipy.sparse.issparse(matrix):
        return _as_sparse(matrix, copy)
    return matrix if is_operator(matrix) else _as_dense(matrix, copy)


def _as_dense(array: Array, copy: bool) -> Array:
    if is_mapped(array) and array.dtype.kind != "c":
        return array
    precision = precision_of(array.dtype)
    readable = array.flags.aligned and array.itemsize in array.strides and array.dtype == precision
    if readable and (not copy or is_mapped(array)):
        return array
    own = np.array(array, dtype=precision, order="K")
    own.flags.writeable = False
    return own


def _as_sparse(X: Any, copy: bool) -> Any:
    # A new object on the same arrays, since SciPy's checks write to the one they are called on.
    if X.format in ("csr", "csc"):
        kind = scipy.sparse.csr_array if X.format == "csr" else scipy.sparse.csc_array
        data = X.data.astype(precision_of(X.dtype), copy=False)
        try:
            matrix: Any = kind((data, X.indices, X.indptr), shape=X.shape)
            matrix.check_format(full_check=True)
        except ValueError as error:
            raise ValueError(f"X is not a valid sparse matrix: {error}") from None
    else:
        matrix = X.astype(precision_of(X.dtype))
    matrix = scipy.sparse.csc_array(matrix)
    if X.format == "csc" and (copy or not matrix.has_canonical_format):
        matrix = matrix.copy()
    matrix.sum_duplicates()
    return matrix


def sparse_source(matrix: Any) -> tuple[Any, ...]:
    """Return the tuple by which the core knows a real csc_array."""
    return (
        *matrix.shape,
        np.ascontiguousarray(matrix.indptr, dtype=np.int64),
        np.ascontiguousarray(matrix.indices, dtype=np.int32),
        np.ascontiguousarray(matrix.data, dtype=DOUBLE),
        float(np.finfo(matrix.dtype).eps),
    )


def require_finite_matrix(matrix: Any) -> None:
    """Raise ValueError at the first NaN or infinity of what `as_matrix` returned."""
    if isinstance(matrix, np.ndarray):
        require_finite(matrix, "X")
    elif not is_operator(matrix):
        entries = matrix.tocoo()
        bad = np.flatnonzero(~np.isfinite(entries.data))
        if len(bad):
            first = bad[np.argmin(entries.row[bad])]
            refuse_entry("X", (entries.row[first], entries.col[first]), entries.data[first])
