"""The standard measurement ensembles."""

import numpy as np

from sparsepath._typing import DenseLike
from sparsepath.designs._covariance import gaussian_rows
from sparsepath.designs._instance import CoefLaw, Instance, Seed, checked_sizes, column_norms, plant


def gaussian(
    n: int,
    p: int,
    s: int,
    *,
    covariance: str | DenseLike = "identity",
    correlation: float = 0.0,
    unit_columns: bool = False,
    coef_law: CoefLaw = "shifted_normal",
    noise_std: float | None = None,
    snr: float | None = None,
    seed: Seed,
) -> Instance:
    """Draw independent Gaussian rows, and `s` true columns at random.

    Parameters
    ----------
    n, p, s : int
        Rows, columns and non-zero coefficients.
    covariance : {"identity", "equicorrelated", "ar1"} or array_like of shape (p, p)
        Covariance of a row. The named ones have unit diagonal and form no p by p matrix.
    correlation : float
        Between any two columns ("equicorrelated") or between neighbours ("ar1").
    unit_columns : bool
        Scale the columns to norm 1 before the signal is formed.
    coef_law : str or array_like of shape (s,)
        The non-zeros: "shifted_normal" (``u + sign(u)`` with u standard normal), "normal",
        "signs", "uniform" (magnitude in [1, 2], random sign), "ones", or the values themselves.
    noise_std : float, optional
        Standard deviation of the Gaussian noise. There is none by default.
    snr : float, optional
        Sets ``noise_std**2 = mean(|X @ coef|**2) / snr``: a ratio of powers, not decibels.
    seed : int, SeedSequence, Generator or None
        One seed gives the same `X` and `coef` at every noise level.

    Returns
    -------
    Instance
    """
    n, p, s = checked_sizes(n, p, s)
    rng = np.random.default_rng(seed)
    X = gaussian_rows(n, p, covariance, correlation, rng)
    return plant(X, s, unit_columns, coef_law, noise_std, snr, rng)


def rademacher(
    n: int,
    p: int,
    s: int,
    *,
    unit_columns: bool = False,
    coef_law: CoefLaw = "shifted_normal",
    noise_std: float | None = None,
    snr: float | None = None,
    seed: Seed,
) -> Instance:
    """Draw an (n, p) matrix of independent signs. Options are those of `gaussian`."""
    n, p, s = checked_sizes(n, p, s)
    rng = np.random.default_rng(seed)
    X = np.where(rng.integers(2, size=(n, p), dtype=np.bool_), 1.0, -1.0)
    return plant(X, s, unit_columns, coef_law, noise_std, snr, rng)


def partial_fourier(
    n: int,
    p: int,
    s: int,
    *,
    unit_columns: bool = False,
    coef_law: CoefLaw = "shifted_normal",
    noise_std: float | None = None,
    snr: float | None = None,
    seed: Seed,
) -> Instance:
    """Draw n distinct rows of the p-point Fourier matrix ``exp(-2 pi i j k / p)``.

    Everything is complex: a named `coef_law` gives each coefficient a uniform phase, and the
    noise is circular. Options are those of `gaussian`.
    """
    n, p, s = checked_sizes(n, p, s)
    if n > p:
        raise ValueError(f"n must be at most p = {p}, the number of frequencies, got {n}")
    rng = np.random.default_rng(seed)
    columns = np.arange(p)
    roots = np.exp(-2j * np.pi * columns / p)
    X = np.empty((n, p), np.complex128)
    for row, frequency in zip(X, np.sort(rng.choice(p, n, replace=False)), strict=True):
        row[:] = roots[frequency * columns % p]
    return plant(X, s, unit_columns, coef_law, noise_std, snr, rng)


def overcomplete_dct(
    n: int,
    p: int,
    s: int,
    *,
    unit_columns: bool = False,
    coef_law: CoefLaw = "shifted_normal",
    noise_std: float | None = None,
    snr: float | None = None,
    seed: Seed,
) -> Instance:
    """Sample p cosines ``cos(pi (i + 1/2) j / p)`` at n points, each scaled to norm sqrt(n).

    At p = n this is the orthogonal DCT-II basis. Options are those of `gaussian`.
    """
    n, p, s = checked_sizes(n, p, s)
    X = np.outer(np.arange(n) + 0.5, np.pi * np.arange(p) / p)
    np.cos(X, out=X)
    X *= np.sqrt(n) / column_norms(X)
    return plant(X, s, unit_columns, coef_law, noise_std, snr, np.random.default_rng(seed))
