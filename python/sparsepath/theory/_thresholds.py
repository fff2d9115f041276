"""Stopping rules that need only the noise level, after Cai and Wang."""

from math import log, sqrt

from sparsepath._arrays import as_count, as_real
from sparsepath._typing import MatrixLike
from sparsepath.diagnostics._scaled import NamedMatrix


def residual_threshold(n: int, *, noise_std: float) -> float:
    """Compute ``sigma sqrt(n + 2 sqrt(n log n))``, a value for `max_residual_norm`.

    The norm of n Gaussian noise terms stays below it with probability ``1 - 1 / n``.
    """
    n = as_count(n, "n", minimum=1)
    return as_real(noise_std, "noise_std") * sqrt(n + 2 * sqrt(n * log(n)))


def correlation_threshold(
    X: MatrixLike,
    *,
    noise_std: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Compute ``2 sigma max_j |X_j| sqrt(log p)`` for the scaled (n, p) matrix.

    A solver given `noise_std` stops once no ``|X_j' r|`` exceeds it.
    """
    matrix = NamedMatrix(X, normalize, fit_intercept)
    return 2 * as_real(noise_std, "noise_std") * float(matrix.lengths.max()) * sqrt(log(matrix.p))
