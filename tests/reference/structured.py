"""Designs that people build: smooth bases, lags, codes and clocks. Most are ill-conditioned."""

import numpy as np
from scipy.linalg import hankel
from scipy.signal import butter, lfilter


def abscissae(rng, n):
    return np.linspace(0, 1, n) if rng.random() < 0.5 else np.sort(rng.random(n))


def polynomial(rng, n, p):
    """Monomials in as few variables as keep the degree under about a dozen."""
    variables = 1 + p // 12
    values = rng.random((n, variables)) - rng.choice([0, 0.5])
    return values[:, np.arange(p) % variables] ** (np.arange(p) // variables)


def spline(rng, n, p):
    """Truncated powers."""
    return np.subtract.outer(abscissae(rng, n), np.arange(p) / p).clip(0) ** rng.integers(1, 4)


def steps(rng, n, p):
    return 1.0 * np.greater_equal.outer(abscissae(rng, n), np.arange(p) / p)


def lagged(rng, n, p):
    """Lags of a low-passed signal. No pivot is small, and yet the condition number is large."""
    low_pass = butter(rng.integers(2, 6), rng.uniform(0.2, 0.5))
    signal = lfilter(*low_pass, rng.standard_normal(n + p + 49))[50:]
    return hankel(signal[:n], signal[n - 1 :])


def kernel(rng, n, p):
    """Gaussian bumps that overlap up to a dozen neighbours."""
    width = rng.uniform(0.3, 3) / min(n, p)
    bumps = np.exp(-0.5 * (np.subtract.outer(abscissae(rng, n), np.linspace(0, 1, p)) / width) ** 2)
    return bumps * (bumps > 1e-20)


def decays(rng, n, p):
    return np.exp(-np.outer(abscissae(rng, n), np.geomspace(0.5, 40, p)))


def factors(rng, n, p):
    """A few common factors, and little else."""
    rank = 1 + p // 10
    common = rng.standard_normal((n, rank)) @ rng.standard_normal((rank, p))
    return common + 10 ** -rng.uniform(1.5, 2.7) * rng.standard_normal((n, p))


def one_hot(rng, n, p):
    """Every level of several factors, so each factor's columns add up to 1."""
    levels = int(rng.integers(2, 9))
    codes = rng.integers(levels, size=(n, 1 + p // levels))
    return 1.0 * (codes[:, np.arange(p) // levels] == np.arange(p) % levels)


def timestamps(rng, n, p):
    """Ordinary columns, beside a Unix time and a total that is constant but for rounding."""
    X = rng.standard_normal((n, p))
    X[:, rng.integers(p)] = 1 + np.rint(10 ** rng.uniform(0, 3) * X[:, 0]) * np.finfo(float).eps
    X[:, rng.integers(p)] = 1.7e9 + 10 ** rng.uniform(2.5, 5) * abscissae(rng, n)
    return X


DESIGNS = {
    make.__name__: make
    for make in (polynomial, spline, steps, lagged, kernel, decays, factors, one_hot, timestamps)
}
