"""Checks X, whatever its kind, and puts it in a form that the core can read."""

import mmap
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import scipy.sparse

from sparsepath._arrays import as_numbers, precision_of, refuse_entry, require_finite
from sparsepath._operators import Operator
from sparsepath._typing import Array, LinearOperator, RawMatrix

Matrix: TypeAlias = Array | scipy.sparse.csc_array | Operator
"""X as checked."""

MOST_ROWS = 2**30 - 1  # and columns: the core numbers the two parts of complex ones in 32 bits


def is_operator(X: object) -> TypeGuard[LinearOperator]:
    """Tell a LinearOperator, SciPy's or another library's, by its methods."""
    return hasattr(X, "matvec") and hasattr(X, "rmatvec")


def is_mapped(array: object) -> bool:
    """Tell whether an array is a view of a numpy.memmap's file, which shared memory is not."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
            return True
        array = array.base
    return False


def is_plain(X: object) -> TypeGuard[Array]:
    """Tell whether X is a real array in memory that the core can take as it is."""
    return (
        type(X) is np.ndarray
        and X.dtype.char in "df"
        and X.dtype.isnative
        and X.ndim == 2
        and 0 < X.size <= MOST_ROWS
        and X.flags.forc
        and (X.base is None or not is_mapped(X))
    )


def as_matrix(X: RawMatrix, *, copy: bool) -> Matrix:
    """Return X as an ndarray, a canonical csc_array or an Operator."""
    matrix: Any = X
    if not (is_operator(X) or scipy.sparse.issparse(X)):
        matrix = as_numbers(X, "X", allow_complex=True, convert=False)
    shape = tuple(matrix.shape)
    if len(shape) != 2:
        raise ValueError(f"X must be two-dimensional, samples by features; got shape {shape}")
    if min(shape) == 0 or max(shape) > MOST_ROWS:
        raise ValueError(f"X must have from 1 to 2**30 - 1 rows and columns; got shape {shape}")
    if isinstance(matrix, np.ndarray):
        return _as_dense(matrix, copy)
    if is_operator(matrix):
        return matrix if isinstance(matrix, Operator) else Operator(matrix)
    return _as_sparse(matrix, copy)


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


def _as_sparse(X: Any, copy: bool) -> scipy.sparse.csc_array:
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
    columns = scipy.sparse.csc_array(matrix)
    if X.format == "csc" and (copy or not columns.has_canonical_format):
        columns = columns.copy()
    columns.sum_duplicates()
    return columns


def require_finite_matrix(matrix: Matrix) -> None:
    """Raise ValueError at the first NaN or infinity of what `as_matrix` returned."""
    if isinstance(matrix, np.ndarray):
        require_finite(matrix, "X")
    elif not isinstance(matrix, Operator):
        entries = matrix.tocoo()
        bad = np.flatnonzero(~np.isfinite(entries.data))
        if len(bad):
            first = bad[np.argmin(entries.row[bad])]
            refuse_entry("X", (entries.row[first], entries.col[first]), entries.data[first])
