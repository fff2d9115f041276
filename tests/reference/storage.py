"""Every way of holding one dense matrix."""

import tempfile

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator


def filler(shape, dtype):
    """Entries that would spoil the answer if they were read."""
    return np.full(shape, 99 if dtype.kind in "iu" else np.nan, dtype)


def strided(X):
    room = filler(tuple(2 * size for size in X.shape), X.dtype)
    view = room[(slice(None, None, 2),) * X.ndim]
    view[...] = X
    return view


def padded(X):
    """Contiguous rows, with a gap between them."""
    return np.concatenate([X, filler(X.shape, X.dtype)], axis=-1)[..., : X.shape[-1]]


def reversed_strides(X):
    return np.flip(np.flip(X).copy())


def unaligned(X):
    view = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    view[...] = X
    return view


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def memory_mapped(X, order="C"):
    with tempfile.TemporaryFile() as file:
        file.write(X.tobytes(order))
        file.flush()
        return np.memmap(file, X.dtype, "r", shape=X.shape, order=order)


def untidy_csc(X):
    """Each entry split into two halves, with row indices descending."""
    tidy = sparse.csc_array(X[::-1])
    rows = len(X) - 1 - tidy.indices
    return sparse.csc_array((np.repeat(tidy.data / 2, 2), rows.repeat(2), 2 * tidy.indptr), X.shape)


def wide_indices(X):
    matrix = sparse.csc_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def products_only(X):
    return LinearOperator(X.shape, lambda v: X @ v, lambda v: X.conj().T @ v, dtype=X.dtype)


LAYOUTS = {
    "row_major": np.ascontiguousarray,
    "column_major": np.asfortranarray,
    "strided": strided,
    "padded": padded,
    "reversed": reversed_strides,
    "unaligned": unaligned,
    "read_only": read_only,
    "big_endian": lambda X: X.astype(X.dtype.newbyteorder(">")),
    "memmap": memory_mapped,
    "memmap_column_major": lambda X: memory_mapped(X, "F"),
}
SPARSE = {
    "csc_array": sparse.csc_array,
    "csr_array": sparse.csr_array,
    "csc_matrix": sparse.csc_matrix,
    "csr_matrix": sparse.csr_matrix,
    "coo_array": sparse.coo_array,
    "untidy_csc": untidy_csc,
    "untidy_csr": lambda X: untidy_csc(X.T).T,
    "wide_indices": wide_indices,
}
OPERATORS = {"operator": aslinearoperator, "products_only": products_only}
STORAGE = LAYOUTS | SPARSE | OPERATORS
MAIN_STORAGE = ["row_major", "column_major", "csc_array", "operator"]
