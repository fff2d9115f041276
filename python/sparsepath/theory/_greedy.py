"""Upper bounds for OMP under restricted strong convexity.

Theorems 3.1 to 3.3 of Somani, Gupta, Jain and Netrapalli, "Support Recovery for Orthogonal Matching
Pursuit: Upper and Lower bounds". With k steps and s true columns, m = k + s. Where the restricted
eigenvalues are only bracketed, the unfavourable end is used.
"""

from math import exp, inf, log, sqrt

import numpy as np

from sparsepath._arrays import as_count, as_real
from sparsepath._typing import Columns, MatrixLike, VectorLike
from sparsepath.diagnostics._arguments import as_vector
from sparsepath.diagnostics._restricted import RestrictedSpectrum
from sparsepath.diagnostics._scaled import NamedMatrix, reciprocal
from sparsepath.diagnostics._support import largest_imitation
from sparsepath.theory._arguments import as_delta
from sparsepath.theory._guarantee import Guarantee, Hypothesis, hypothesis


class _Setting(RestrictedSpectrum):
    def __init__(
        self, matrix: NamedMatrix, s: int, steps: int, noise_std: float, delta: float
    ) -> None:
        self.s, self.steps = as_count(s, "s", minimum=1), as_count(steps, "steps", minimum=1)
        if max(self.s, self.steps) > matrix.p:
            raise ValueError(f"s and steps must be at most p = {matrix.p}, got {s} and {steps}")
        self.sigma, self.delta = as_real(noise_std, "noise_std"), as_delta(delta)
        self.log_ratio = log(matrix.p) - log(self.delta)
        super().__init__(matrix, min(self.s + self.steps, matrix.p))

    def enough_steps(self, constant: float) -> Hypothesis:
        """``k >= constant kt(m) s log(5 L+(m) / L-(m))``."""

        def needed(low: float, high: float) -> float:
            if low == 0:
                return inf
            return constant * self.s * self.largest_square / low * log(5 * high / low)

        sufficient = needed(self.convexity.lower, self.smoothness.upper)
        necessary = needed(self.convexity.upper, self.smoothness.lower)
        return hypothesis("steps", self.steps, ">=", sufficient, necessary)


def omp_support_recovery(
    X: MatrixLike,
    coef: VectorLike,
    selected: Columns,
    *,
    noise_std: float,
    delta: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> Guarantee:
    """Theorem 3.1: OMP's picks hold the true support, and the max-norm error is bounded.

    The theorem needs ``delta < exp(-68)``, and 1,069 steps a true column even on an orthogonal
    design. At a larger `delta` the nominal bound has ``log(p / delta)`` in place of the printed
    ``log(steps / delta)``, which fails there.

    Parameters
    ----------
    X : array_like, sparse matrix, LinearOperator or Design of shape (n, p)
    coef : array_like of shape (p,)
        The true coefficients.
    selected : array_like of shape (steps,)
        OMP's picks in order, as in `Fit.selected`.
    noise_std, delta : float
        The conclusion fails with probability at most ``7 delta``.
    normalize, fit_intercept : bool, optional
        As in the solvers. The bound is in the caller's units.

    Returns
    -------
    Guarantee
    """
    matrix = NamedMatrix(X, normalize, fit_intercept)
    coef, picks = as_vector(coef, "coef", matrix.p), matrix.indices(selected, "selected")
    support = np.flatnonzero(coef)
    at = _Setting(matrix, len(support), len(picks), noise_std, delta)
    gamma = largest_imitation(matrix, support, picks)
    floor = (1 + sqrt(2) * (1 + gamma)) * at.sigma * sqrt(at.log_ratio / at.largest_square)
    kt = at.condition_number
    floors = [floor * bound if bound < inf else inf for bound in (kt.upper, kt.lower)]
    weakest = np.abs(coef * reciprocal(matrix.scales))[support].min()
    tiny_delta = hypothesis("delta", at.delta, "<", exp(-68))

    logarithm = log(at.steps) - log(at.delta) if tiny_delta.holds else at.log_ratio
    convexity = RestrictedSpectrum(matrix, at.steps).convexity.lower
    error = at.sigma * sqrt(2 * logarithm / convexity) if convexity else inf
    return Guarantee(
        "Theorem 3.1",
        "the picks hold the support and the max-norm error is at most",
        error * float(matrix.scales[picks].max()),
        max(1 - 7 * at.delta, 0.0),
        (
            at.enough_steps(664),
            tiny_delta,
            hypothesis("steps + s", at.steps + at.s, ">=", -log(at.delta)),
            hypothesis("smallest scaled coefficient", weakest, ">=", *floors),
        ),
    )


def omp_training_error(
    X: MatrixLike,
    s: int,
    *,
    steps: int,
    noise_std: float,
    delta: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> Guarantee:
    """Theorem 3.2: bound ``(|residual|^2 - |noise|^2) / n`` after `steps` steps.

    `s` is the number of true columns, and the conclusion fails with probability at most
    ``2 delta``. Other arguments are those of `omp_support_recovery`.
    """
    matrix = NamedMatrix(X, normalize, fit_intercept)
    at = _Setting(matrix, s, steps, noise_std, delta)
    ratio = at.largest_square / at.smoothness.lower if at.largest_square else 1.0
    return Guarantee(
        "Theorem 3.2",
        "(|residual|^2 - |noise|^2) / n is at most",
        40 * at.sigma**2 * at.steps * at.log_ratio * ratio / matrix.n,
        max(1 - 2 * at.delta, 0.0),
        (at.enough_steps(8),),
    )


def omp_generalization_error(
    X: MatrixLike,
    s: int,
    *,
    steps: int,
    noise_std: float,
    delta: float,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
) -> Guarantee:
    """Theorem 3.3: bound ``|X (estimate - coef)|^2 / n`` after `steps` steps.

    The theorem's free constant C1 takes its best value, which makes the bound
    ``9 sigma^2 steps log(p / delta) / n``. The conclusion fails with probability at most
    ``4 delta``. Arguments are those of `omp_training_error`.
    """
    matrix = NamedMatrix(X, normalize, fit_intercept)
    at = _Setting(matrix, s, steps, noise_std, delta)
    return Guarantee(
        "Theorem 3.3",
        "the generalization error is at most",
        9 * at.sigma**2 * at.steps * at.log_ratio / matrix.n,
        max(1 - 4 * at.delta, 0.0),
        (at.enough_steps(8),),
    )
