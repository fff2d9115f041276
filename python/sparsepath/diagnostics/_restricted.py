"""Restricted convexity, smoothness and condition numbers."""

from math import inf

from sparsepath._arrays import as_count
from sparsepath._typing import MatrixLike
from sparsepath.diagnostics._bracket import Bracket
from sparsepath.diagnostics._scaled import NamedMatrix, ScaledMatrix
from sparsepath.diagnostics._spectrum import extreme_eigenvalues


class RestrictedSpectrum:
    """``L-(size)``, ``L+(size)``, ``L+(1)`` and the condition number ``L+(1) / L-(size)``."""

    def __init__(self, matrix: ScaledMatrix, size: int) -> None:
        size = as_count(size, "size", minimum=1)
        if size > matrix.p:
            raise ValueError(f"size must be at most the number of columns, {matrix.p}, got {size}")
        self.convexity, self.smoothness = extreme_eigenvalues(matrix, size)
        self.largest_square = float(matrix.lengths.max()) ** 2
        low = self.convexity
        lower, upper = (self.largest_square / x if x else inf for x in (low.upper, low.lower))
        self.condition_number = Bracket(lower, upper, low.upper_method, low.lower_method)


def restricted_convexity(
    X: MatrixLike, size: int, *, normalize: bool | None = None, fit_intercept: bool | None = None
) -> Bracket:
    """Bracket the least eigenvalue of ``X_F' X_F`` over all sets F of `size` columns.

    It is not divided by n. Few enough sets are enumerated, which is exact. Otherwise greedy search
    gives one bound, and Gershgorin's discs or the full spectrum the other.

    Parameters
    ----------
    X : array_like, sparse matrix, LinearOperator or Design of shape (n, p)
    size : int
    normalize, fit_intercept : bool, optional
        As in the solvers, with their defaults or those of a `Design`.

    Returns
    -------
    Bracket
    """
    return RestrictedSpectrum(NamedMatrix(X, normalize, fit_intercept), size).convexity


def restricted_smoothness(
    X: MatrixLike, size: int, *, normalize: bool | None = None, fit_intercept: bool | None = None
) -> Bracket:
    """Bracket the largest eigenvalue of ``X_F' X_F``; see `restricted_convexity`."""
    return RestrictedSpectrum(NamedMatrix(X, normalize, fit_intercept), size).smoothness


def restricted_condition_number(
    X: MatrixLike, size: int, *, normalize: bool | None = None, fit_intercept: bool | None = None
) -> Bracket:
    """Bracket the largest squared column norm over `restricted_convexity` at `size`."""
    return RestrictedSpectrum(NamedMatrix(X, normalize, fit_intercept), size).condition_number
