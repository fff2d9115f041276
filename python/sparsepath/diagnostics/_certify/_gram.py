"""Data that have given inner products, so that `omp_gram` is checked like `omp`."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf

from sparsepath import Fit
from sparsepath._typing import Array
from sparsepath.diagnostics._limits import require_affordable
from sparsepath.diagnostics._scaled import reciprocal


def is_gram(matrix: Array) -> bool:
    """Whether a matrix passed with a result of `omp_gram` is G, and not the X behind it."""
    if matrix.shape[0] != matrix.shape[1]:
        return False
    return bool(np.abs(matrix - matrix.T).max() <= 1e-5 * np.abs(matrix).max())


def data_from_gram(gram: Array, products: Array) -> tuple[Array, Array]:
    """Find X and Y with ``X'X = gram`` and ``X'Y = products``. Their last row is 0."""
    p = len(gram)
    require_affordable(float(p) ** 3, "factoring G", "pass X and y in place of G and Xy")
    norms = np.sqrt(gram.diagonal().astype(np.float64))
    inverse = reciprocal(norms)[:, None]
    cosines = gram * inverse * inverse.T
    # Rounding may have left G indefinite. Lifting it, unlike cutting its rank, keeps all of X'y.
    lift = np.finfo(gram.dtype).eps
    while (found := dpotrf(cosines + lift * np.eye(p)))[1]:
        lift *= 4
    Y = solve_triangular(found[0], products * inverse, trans="T")
    return np.pad(found[0] * norms, [(0, 1), (0, 0)]), np.pad(Y, [(0, 1), (0, 0)])


def complete_target(X: Array, y: Array, fit: Fit) -> Array:
    """Put in y's last row the part outside X's range, which only `residual_norm` reveals."""
    inside = np.hypot.reduce(y[:, 0] - X @ fit.coef)
    y = y.copy()
    if fit.residual_norm > inside:
        y[-1] = np.sqrt(fit.residual_norm - inside) * np.sqrt(fit.residual_norm + inside)
    return y
