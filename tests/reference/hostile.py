"""Designs on which a bound, a shortlist or a low-precision sweep could pick the wrong column."""

import numpy as np
from scipy.signal import lfilter


def gaussian(rng, n, p):
    return rng.standard_normal((n, p))


def correlated(rng, n, p):
    """Neighbours have correlation 0.95."""
    return lfilter([1], [1, -0.95], gaussian(rng, n, p), axis=1)


def low_rank(rng, n, p):
    """Three factors carry nearly everything, so the ranking of columns changes at every step."""
    return gaussian(rng, n, 3) @ gaussian(rng, 3, p) + 0.05 * gaussian(rng, n, p)


def near_duplicates(rng, n, p):
    """Clusters of columns that a low-precision sweep cannot tell apart."""
    centres = gaussian(rng, n, 1 + p // 4)
    return centres[:, rng.integers(centres.shape[1], size=p)] + 1e-5 * gaussian(rng, n, p)


def heavy_tails(rng, n, p):
    """One entry dominates a column, so quantising it loses the rest."""
    return rng.standard_cauchy((n, p))


def mixed_norms(rng, n, p):
    return gaussian(rng, n, p) * 10.0 ** rng.uniform(-6, 6, p)


def offset(rng, n, p):
    """Means that dwarf the spread."""
    return gaussian(rng, n, p) + 100 * rng.standard_normal(p)


def mostly_zero(rng, n, p):
    return gaussian(rng, n, p) * (rng.random((n, p)) < 0.2)


DESIGNS = {
    make.__name__: make
    for make in (
        gaussian,
        correlated,
        low_rank,
        near_duplicates,
        heavy_tails,
        mixed_norms,
        offset,
        mostly_zero,
    )
}


def planted(rng, X, s, noise=0.1):
    """A signal to which s random columns contribute about equally, whatever their norms."""
    columns = X[:, rng.choice(X.shape[1], min(s, X.shape[1]), replace=False)]
    sizes = np.sqrt(np.mean(np.abs(columns) ** 2, axis=0))
    coef = rng.choice([-1, 1], len(sizes)) * rng.uniform(1, 2, len(sizes))
    return columns @ (coef / np.where(sizes > 0, sizes, 1)) + noise * rng.standard_normal(len(X))


def near_ties(rng, n, p):
    """Unit columns whose correlations with y differ only from the eighth digit on."""
    y = rng.standard_normal(n)
    y /= np.linalg.norm(y)
    rest = gaussian(rng, n, p)
    rest -= np.outer(y, y @ rest)
    rest /= np.linalg.norm(rest, axis=0)
    cosines = 0.3 * (1 + 1e-8 * rng.permutation(p)) * rng.choice([-1, 1], p)
    return np.outer(y, cosines) + rest * np.sqrt(1 - cosines**2), y
