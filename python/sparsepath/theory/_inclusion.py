"""Path consistency of inverse scale space and linearized Bregman.

After Osher, Ruan, Xiong, Yao and Yin, as presented in Yao, "Sparse Recovery via Differential
Inclusions". Times and `kappa` belong to the scaled problem, like those of a path. Coefficients and
errors are in the caller's units, converted at the least favourable true column.
"""

from math import inf, log, sqrt

import numpy as np
from scipy.linalg import norm

from sparsepath._arrays import as_real
from sparsepath._typing import Array, Columns, MatrixLike, VectorLike
from sparsepath.diagnostics._arguments import as_vector
from sparsepath.diagnostics._scaled import NamedMatrix
from sparsepath.diagnostics._support import SupportGeometry
from sparsepath.theory._guarantee import hypothesis, require

_THEOREM = "Path consistency"


class _Setting(SupportGeometry):
    """A design and support on which (A1) holds, and (A2) unless it is waived."""

    def __init__(
        self, matrix: NamedMatrix, support: Columns, noise_std: float, *, needs_a2: bool = True
    ) -> None:
        self.sigma = as_real(noise_std, "noise_std")
        super().__init__(matrix, matrix.indices(support, "support"))
        require(_THEOREM, hypothesis("(A1) support_convexity", self.convexity, ">", 0))
        if needs_a2:
            require(
                _THEOREM,
                hypothesis("(A2) irrepresentable_margin", self.margin, ">", 0),
                hypothesis("number of columns", matrix.p, ">=", 2),
            )
        self.size = len(self.support)
        self.noise = self.sigma * sqrt(log(matrix.p) / matrix.n)
        self.to_caller = float(matrix.scales[self.support].max(initial=0))

    @property
    def rate(self) -> float:
        """1 / tau-bar."""
        return 2 * self.noise * self.outside_scale / self.margin

    @property
    def stopping_time(self) -> float:
        return 1 / self.rate if self.rate else inf

    @property
    def oracle_error(self) -> float:
        """The bound on each coefficient's error in the oracle estimator."""
        return 2 * self.noise / sqrt(self.convexity)

    @property
    def best_error(self) -> float:
        """``C0 sqrt(s log p / n)``."""
        return (self.oracle_error + 4 * self.rate / self.convexity) * sqrt(self.size)

    def coef_bound(self, coef: Array) -> float:
        """B."""
        matrix, support = self.matrix, self.support
        signal = norm(matrix.columns(support) @ (coef * matrix.norms)[support])
        noise = 2 * self.sigma * sqrt(self.size * log(matrix.n))
        largest = np.abs(coef[support] / matrix.scales[support]).max(initial=0)
        fitted = (signal + noise) / sqrt(matrix.n) / sqrt(self.convexity)
        return float(largest + self.oracle_error + fitted)


def iss_stopping_time(
    X: MatrixLike,
    support: Columns,
    *,
    noise_std: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Compute tau-bar, up to which the ISS path has no false positive with high probability.

    ``tau-bar = eta sqrt(n / log p) / (2 sigma c_T)``, where ``c_T`` is the largest
    ``|X_j| / sqrt(n)`` off the support. It is infinite without noise.

    Parameters
    ----------
    X : array_like, sparse matrix, LinearOperator or Design of shape (n, p)
    support : array_like
        The true columns: indices, names or a boolean mask.
    noise_std : float
    normalize, fit_intercept : bool, optional
        As in the solvers, so that the time is in the units of a path with the same options.

    Raises
    ------
    HypothesisError
        If (A1) or (A2) fails; the message says which.
    """
    return _Setting(NamedMatrix(X, normalize, fit_intercept), support, noise_std).stopping_time


def iss_beta_min(
    X: MatrixLike,
    support: Columns,
    *,
    noise_std: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Compute the size of true coefficients above which ISS at tau-bar is the oracle estimator.

    Its signs are then right too. Arguments and errors are those of `iss_stopping_time`.
    """
    at = _Setting(NamedMatrix(X, normalize, fit_intercept), support, noise_std)
    arrival = 4 * (2 + log(max(at.size, 1))) * at.rate / at.convexity
    return at.to_caller * max(2 * at.oracle_error, arrival)


def mean_path_beta_min(
    X: MatrixLike,
    support: Columns,
    *,
    noise_std: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Compute the size of true coefficients above which ``mean_at(tau-bar)`` has the right signs.

    Arguments and errors are those of `iss_stopping_time`.
    """
    at = _Setting(NamedMatrix(X, normalize, fit_intercept), support, noise_std)
    return at.to_caller * (at.oracle_error + at.inverse_norm * at.rate)


def iss_best_error(
    X: MatrixLike,
    support: Columns,
    *,
    noise_std: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Bound the least 2-norm error of ISS up to tau-bar: ``C0 sqrt(s log p / n)``.

    Arguments and errors are those of `iss_stopping_time`.
    """
    at = _Setting(NamedMatrix(X, normalize, fit_intercept), support, noise_std)
    return at.to_caller * at.best_error


def iss_stopping_error(
    X: MatrixLike,
    support: Columns,
    *,
    noise_std: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Bound the 2-norm error of ISS at tau-bar.

    Arguments and errors are those of `iss_stopping_time`.
    """
    at = _Setting(NamedMatrix(X, normalize, fit_intercept), support, noise_std)
    error = at.best_error + at.oracle_error * sqrt(at.size)
    return at.to_caller * sqrt(at.smoothness / at.convexity) * error


def bregman_coef_bound(
    X: MatrixLike,
    coef: VectorLike,
    *,
    noise_std: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Compute B, which bounds Bregman's coefficients while they stay on the true support.

    `coef` (p,) is the true vector. B is in the units of `kappa`, and needs only (A1). Other
    arguments are those of `iss_stopping_time`.
    """
    matrix = NamedMatrix(X, normalize, fit_intercept)
    coef = as_vector(coef, "coef", matrix.p)
    return _Setting(matrix, coef != 0, noise_std, needs_a2=False).coef_bound(coef)


def bregman_stopping_time(
    X: MatrixLike,
    coef: VectorLike,
    *,
    noise_std: float,
    kappa: float,
    step: float | None = None,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> float:
    """Compute linearized Bregman's tau-bar: that of ISS times ``1 - B / (kappa eta)``.

    `coef` (p,) is the true vector. `step` is the iteration's; leave it out for the flow. Other
    arguments are those of `iss_stopping_time`.

    Raises
    ------
    HypothesisError
        Unless (A1), (A2), ``kappa > B / eta`` and ``step kappa |G_SS| < 2``.
    """
    kappa = as_real(kappa, "kappa", positive=True)
    step = 0.0 if step is None else as_real(step, "step", positive=True)
    matrix = NamedMatrix(X, normalize, fit_intercept)
    coef = as_vector(coef, "coef", matrix.p)
    at = _Setting(matrix, coef != 0, noise_std)
    least_kappa = at.coef_bound(coef) / at.margin
    require(
        _THEOREM,
        hypothesis("kappa", kappa, ">", least_kappa),
        hypothesis("step kappa |G_SS|", step * kappa * at.smoothness, "<", 2),
    )
    return (1 - least_kappa / kappa) * at.stopping_time


def lasso_bias(
    X: MatrixLike,
    coef: VectorLike,
    t: float,
    *,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> Array:
    """Compute LASSO minus the oracle estimator, at a time `t` when LASSO has the signs of `coef`.

    That is ``-G_SS^-1 sign(coef_S) / t`` on the support, returned with shape (p,). It needs (A1).
    """
    t = as_real(t, "t", positive=True)
    matrix = NamedMatrix(X, normalize, fit_intercept)
    coef = as_vector(coef, "coef", matrix.p)
    if np.iscomplexobj(coef) or np.iscomplexobj(matrix.means):
        raise TypeError("X and coef must be real")
    at = _Setting(matrix, coef != 0, 0.0, needs_a2=False)
    bias = np.zeros(matrix.p)
    bias[at.support] = -at.inverse_gram @ np.sign(coef[at.support]) / t
    return bias * matrix.scales
