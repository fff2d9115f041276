"""A few columns of any kind of X, read in dense blocks of bounded size."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsepath._arrays import DOUBLE
from sparsepath._matrices import is_operator
from sparsepath._typing import Array

_BLOCK_ENTRIES = 1 << 18


def take_columns(matrix: Any, columns: Array) -> Any:
    """X[:, columns]: sparse if X is, and dense otherwise."""
    if not is_operator(matrix):
        return matrix[:, columns]
    # One product a column: a p by len(columns) selector could be larger than the data.
    dtype = np.promote_types(matrix.dtype, DOUBLE)
    taken = np.empty((matrix.shape[0], len(columns)), dtype=dtype, order="F")
    for position, column in enumerate(columns):
        taken[:, position] = matrix.matvec(np.eye(1, matrix.shape[1], column, dtype)[0])
    return taken


def row_blocks(matrix: Any, rows: Array, columns: Array) -> Iterator[tuple[slice, Array]]:
    """Yield `(part, X[rows[part]][:, columns])` over consecutive parts of `rows`."""
    # At least twice as tall as wide, so that a running QR factor is a minority of each update.
    height = max(_BLOCK_ENTRIES // (len(columns) + 1), 2 * len(columns))
    if is_sparse := hasattr(matrix, "tocsr"):
        matrix = matrix[:, columns].tocsr()
    elif is_operator(matrix):
        matrix, columns = take_columns(matrix, columns), np.arange(len(columns))
    for first in range(0, len(rows), height):
        part = slice(first, first + height)
        yield part, matrix[rows[part]].toarray() if is_sparse else matrix[rows[part, None], columns]
