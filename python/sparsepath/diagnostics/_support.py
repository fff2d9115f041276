"""How a given support sits among the other columns."""

import numpy as np

from sparsepath._typing import Array, Columns, MatrixLike
from sparsepath.diagnostics._limits import require_affordable
from sparsepath.diagnostics._scaled import EPSILON, NamedMatrix, ScaledMatrix, blocks, reciprocal


def _factor(matrix: ScaledMatrix, columns: Array) -> tuple[Array, Array] | None:
    """Q and the inverse of R for ``U[:, columns]``, or None if they are dependent."""
    size = len(columns)
    if size > matrix.n_rows:
        return None
    require_affordable(
        size * (matrix.sweep_work + 20 * matrix.n_rows * size),
        f"factoring {size} columns and comparing them with the rest",
        "ask about fewer columns",
    )
    basis, triangle = np.linalg.qr(matrix.columns(columns))
    if (np.abs(triangle.diagonal()) <= 4 * matrix.n_rows * EPSILON).any():
        return None
    return basis, np.linalg.inv(triangle)


class SupportGeometry:
    """The constants of hypotheses (A1) and (A2), with ``G = Z'Z / n``.

    Attributes
    ----------
    convexity, smoothness : float
        Extreme eigenvalues of ``G_SS``.
    inverse_norm : float
        Largest absolute row sum of the inverse of ``G_SS``.
    margin : float
        ``1 - |G_TS G_SS^-1|_inf``; minus infinity if ``G_SS`` is singular.
    outside_scale : float
        The largest ``|Z_j| / sqrt(n)`` off the support.
    """

    def __init__(self, matrix: ScaledMatrix, support: Array) -> None:
        self.matrix, self.support = matrix, support
        root_mean_squares = matrix.lengths / np.sqrt(matrix.n)
        inside = root_mean_squares[support]
        outside = root_mean_squares.copy()
        outside[support] = 0
        self.outside_scale = float(outside.max())
        self.convexity, self.smoothness, self.margin = 0.0, np.inf, -np.inf
        self.inverse_norm = np.inf
        factors = _factor(matrix, support)
        if factors is None:
            return
        basis, inverse = factors
        # Both ends of the spectrum are taken as largest singular values, which stay accurate
        # when the columns' norms differ widely.
        root = inverse / inside[:, None]
        self.inverse_gram: Array = root @ root.conj().T
        self.inverse_norm = float(np.abs(self.inverse_gram).sum(axis=1).max(initial=0))
        if len(support):
            self.convexity = float(np.linalg.norm(root, 2) ** -2)
            self.smoothness = float(np.linalg.norm(matrix.columns(support) * inside, 2) ** 2)
        else:
            self.convexity, self.smoothness = np.inf, 0.0
        duals = basis @ root.conj().T
        row_sums = np.zeros(matrix.p)
        for block in blocks(len(support), matrix.p):
            row_sums += np.abs(matrix.correlate(duals[:, block])).sum(axis=1)
        self.margin = float(1 - (outside * row_sums).max())


def irrepresentable_margin(
    X: MatrixLike,
    support: Columns,
    *,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Compute ``eta = 1 - |G_TS G_SS^-1|_inf``, which hypothesis (A2) wants positive.

    Parameters
    ----------
    X : array_like, sparse matrix, LinearOperator or Design of shape (n, p)
    support : array_like
        The true columns S: indices, names or a boolean mask. T is the rest.
    normalize, fit_intercept : bool, optional
        As in the solvers, with their defaults or those of a `Design`.

    Returns
    -------
    float
        At most 1. Minus infinity if the columns of S are dependent.
    """
    matrix = NamedMatrix(X, normalize, fit_intercept)
    return SupportGeometry(matrix, matrix.indices(support, "support")).margin


def support_convexity(
    X: MatrixLike,
    support: Columns,
    *,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Compute gamma of hypothesis (A1): the least eigenvalue of ``X_S' X_S / n``.

    It is 0 for dependent columns. Arguments are those of `irrepresentable_margin`.
    """
    matrix = NamedMatrix(X, normalize, fit_intercept)
    return SupportGeometry(matrix, matrix.indices(support, "support")).convexity


def omp_gamma(
    X: MatrixLike,
    support: Columns,
    selected: Columns,
    *,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Measure how well OMP's picks F imitate the true columns it has not yet found.

    This is the largest ``|X_{S \\ F}' X_F (X_F' X_F)^-1|_inf`` over the steps, since the last
    step's value is 0 once F holds S. `selected` lists the picks in order, as in `Fit.selected`.
    Other arguments are those of `irrepresentable_margin`.
    """
    matrix = NamedMatrix(X, normalize, fit_intercept)
    return largest_imitation(
        matrix, matrix.indices(support, "support"), matrix.indices(selected, "selected")
    )


def largest_imitation(matrix: ScaledMatrix, support: Array, selected: Array) -> float:
    """`omp_gamma` on resolved arguments."""
    require_affordable(
        50.0 * len(support) * len(selected) ** 2, "OMP's gamma", "ask about fewer steps"
    )
    factors = _factor(matrix, selected)
    if factors is None:
        raise ValueError("selected holds dependent columns, which OMP never picks")
    basis, inverse = factors
    inverse = inverse * reciprocal(matrix.lengths[selected])[:, None]
    projections = basis.conj().T @ (matrix.columns(support) * matrix.lengths[support])
    coefs = np.zeros_like(projections)  # of each true column, regressed on the first k picks
    missing = np.ones(len(support), bool)
    largest = 0.0
    for k, pick in enumerate(selected):
        missing &= support != pick
        coefs[: k + 1] += np.outer(inverse[: k + 1, k], projections[k])
        largest = max(largest, np.abs(coefs[: k + 1]).sum(axis=0)[missing].max(initial=0))
    return float(largest)
