"""Mutual coherence."""

import numpy as np

from sparsepath._typing import MatrixLike
from sparsepath.diagnostics._limits import require_affordable
from sparsepath.diagnostics._scaled import NamedMatrix

_TILE = 1024


def mutual_coherence(X: MatrixLike, *, fit_intercept: bool | None = None) -> float:
    """Compute the largest absolute cosine between two columns, without a p by p array.

    Without noise, OMP finds every support of fewer than ``(1 + 1 / coherence) / 2`` columns.

    Parameters
    ----------
    X : array_like, sparse matrix, LinearOperator or Design of shape (n, p)
        Real or complex. Zero columns are ignored.
    fit_intercept : bool, optional
        Centre the columns first. The default is the solvers', or that of a `Design`.
    """
    matrix = NamedMatrix(X, None, fit_intercept)
    require_affordable(
        (matrix.n_rows + 40) * matrix.p**2 / 2,
        "mutual coherence",
        "pass a subset of the columns for a lower bound, or ask for irrepresentable_margin",
    )
    units = matrix.columns(slice(None))
    largest = 0.0
    for start in range(0, matrix.p, _TILE):
        rows = units[:, start : start + _TILE].conj().T
        for other in range(start, matrix.p, _TILE):
            cosines = rows @ units[:, other : other + _TILE]
            if other == start:
                np.fill_diagonal(cosines, 0)
            largest = max(largest, float(np.abs(cosines).max()))
    return min(largest, 1.0)
