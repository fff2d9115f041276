"""Corollaries 3.3.1 and 3.3.2 of Somani, Gupta, Jain and Netrapalli: OMP on Gaussian rows.

The paper leaves their constants open, so a result is only as good as the constants passed in.
"""

from math import ceil, exp, inf, log, sqrt

import numpy as np

from sparsepath._arrays import as_count, as_real
from sparsepath._typing import DenseLike
from sparsepath.designs._covariance import covariance_spectrum
from sparsepath.designs._instance import checked_sizes
from sparsepath.theory._arguments import as_delta
from sparsepath.theory._guarantee import Guarantee, hypothesis


def _constants(**values: float) -> list[float]:
    return [as_real(value, name, positive=True) for name, value in values.items()]


def gaussian_generalization_error(
    n: int,
    p: int,
    s: int,
    *,
    steps: int,
    noise_std: float,
    delta: float,
    c0: float,
    c1: float,
    c2: float,
    c3: float,
    covariance: DenseLike | None = None,
) -> Guarantee:
    """Corollary 3.3.1: bound ``|X (estimate - coef)|^2 / n`` for rows from N(0, covariance).

    Parameters
    ----------
    n, p, s : int
        Rows, columns and true columns.
    steps : int
        Must be ``c2 K log(45 K) s`` rounded up, where K is the covariance's condition number.
    noise_std, delta : float
        The conclusion fails with probability at most ``4 delta + exp(-c0 n)``.
    c0, c1, c2, c3 : float
        The paper's unspecified constants.
    covariance : array_like of shape (p, p), optional
        The identity by default.

    Returns
    -------
    Guarantee
    """
    n, p, s = checked_sizes(n, p, s)
    steps, delta = as_count(steps, "steps", minimum=1), as_delta(delta)
    c0, c1, c2, c3 = _constants(c0=c0, c1=c1, c2=c2, c3=c3)
    least = largest = variance = 1.0
    if covariance is not None:
        values, _ = covariance_spectrum(covariance, p)
        least, largest, variance = values[0], values[-1], np.asarray(covariance).diagonal().max()
    condition = largest / least if least else inf
    effort = condition * log(45 * condition) * s
    prescribed = ceil(c2 * effort) if least else inf
    return Guarantee(
        "Corollary 3.3.1, with the given constants",
        "the generalization error is at most",
        float(c3 * as_real(noise_std, "noise_std") ** 2 * effort * (log(p) - log(delta)) / n),
        max(1 - 4 * delta - exp(-c0 * n), 0.0),
        (
            hypothesis("largest variance", variance, "<=", 1 + 1e-12),
            hypothesis("steps", steps, ">=", prescribed),
            hypothesis("steps", steps, "<=", prescribed),
            hypothesis("n", n, ">", 4 * c1 * steps * log(p) / least if least else inf),
            hypothesis("steps + s", steps + s, ">=", -log(delta)),
        ),
    )


def gaussian_support_recovery(
    n: int,
    p: int,
    s: int,
    *,
    steps: int,
    beta_min: float,
    noise_std: float,
    delta: float,
    c0: float,
    c1: float,
    c2: float,
) -> Guarantee:
    """Corollary 3.3.2: on N(0, I) rows the picks hold the support; bound the max-norm error.

    `beta_min` is the smallest true magnitude. The conclusion fails with probability at most
    ``9 delta + exp(-c0 n)``. Other arguments are those of `gaussian_generalization_error`.
    """
    n, p, s = checked_sizes(n, p, s)
    steps, delta = as_count(steps, "steps", minimum=1), as_delta(delta)
    c0, c1, c2, beta_min = _constants(c0=c0, c1=c1, c2=c2, beta_min=beta_min)
    sigma, log_ratio = as_real(noise_std, "noise_std"), log(p) - log(delta)
    return Guarantee(
        "Corollary 3.3.2, with the given constants",
        "the picks hold the support and the max-norm error is at most",
        2 * sigma * sqrt(2 * (log(steps) - log(delta)) / n),
        max(1 - 9 * delta - exp(-c0 * n), 0.0),
        (
            hypothesis("beta_min", beta_min, ">=", 23 * sigma * sqrt(log_ratio / n)),
            hypothesis("steps", steps, ">=", c1 * s),
            hypothesis("n", n, ">", c2 * s**2 * log_ratio),
            hypothesis("steps + s", steps + s, ">=", -log(delta)),
        ),
    )
