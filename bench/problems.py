"""Seeded data for the benchmarks."""

from functools import lru_cache

import numpy as np
import scipy.sparse

from sparsepath import designs


@lru_cache(maxsize=1)
def gaussian(n, p, s, correlation=0.0):
    """Row-major X with unit columns, neighbours correlated as given, and y with noise 0.1."""
    covariance = "ar1" if correlation else "identity"
    instance = designs.gaussian(
        n, p, s, covariance=covariance, correlation=correlation,
        unit_columns=True, noise_std=0.1, seed=0,
    )  # fmt: skip
    return np.ascontiguousarray(instance.X), instance.y


def standardised(n, p, s):
    """Columns of norm sqrt(n), in whose units `kappa` and `step` are stated, and noise 1."""
    instance = designs.gaussian(n, p, s, unit_columns=True, noise_std=n**-0.5, seed=0)
    return np.sqrt(n) * instance.X, np.sqrt(n) * instance.y


def signals(X, count, s, *, shared_support=False, seed=1):
    """Column-major signals, each a mix of `s` columns of X plus a tenth as much noise."""
    rng = np.random.default_rng(seed)
    n, p = X.shape
    atoms = rng.integers(p, size=(count, s))
    if shared_support:
        atoms[:] = rng.choice(p, s, replace=False)
    starts = s * np.arange(count + 1)
    codes = scipy.sparse.csr_array(
        (rng.standard_normal(count * s), atoms.ravel(), starts), shape=(count, p)
    )
    rows = codes @ X.T + 0.1 * np.sqrt(s / n) * rng.standard_normal((count, n))
    return np.asfortranarray(rows.T, X.dtype)


def batch(n, p, k, count, dtype=np.float64):
    """A Gaussian dictionary with unit columns, and `count` signals of `k` atoms."""
    X = gaussian(n, p, k)[0].astype(dtype)
    return X, signals(X, count, k)


def sparse_design(n, p, s, per_column=10):
    """CSC X with `per_column` Gaussian entries in each column, and noisy y from `s` columns."""
    rng = np.random.default_rng(0)
    rows = rng.integers(n, size=p * per_column, dtype=np.int32)
    starts = per_column * np.arange(p + 1, dtype=np.int32)
    X = scipy.sparse.csc_array((rng.standard_normal(len(rows)), rows, starts), shape=(n, p))
    X.sum_duplicates()
    y = X[:, rng.choice(p, s, replace=False)] @ rng.uniform(1, 2, s)
    return X, y + 0.01 * rng.standard_normal(n)


def remarks(correlation=0.0, dtype=np.float64, order="C"):
    """How a problem departs from independent, float64 and row-major, to end a row's name."""
    departures = {
        f", neighbours correlated {correlation}": correlation,
        f", {np.dtype(dtype)}": dtype != np.float64,
        ", column-major": order == "F",
    }
    return "".join(text for text, applies in departures.items() if applies)
