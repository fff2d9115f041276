"""Gaussian problems with known true columns."""

import numpy as np

from sparsepath import designs

N, P, S, HELD_OUT = 200, 1000, 10, 2000
DESIGNS = {
    "independent": {},
    "neighbours 0.8": {"covariance": "ar1", "correlation": 0.8},
    "all pairs 0.5": {"covariance": "equicorrelated", "correlation": 0.5},
}
NOISE_LEVELS = (0.5, 2, 4)


def _split(X, y):
    return X[:N], X[N:], y[:N], y[N:]


def regression(design, noise_std, seed):
    """The true columns, and (X, X_test, y, y_test) in units of the noise."""
    drawn = designs.gaussian(N + HELD_OUT, P, S, noise_std=noise_std, seed=seed, **DESIGNS[design])
    return frozenset(drawn.support), _split(drawn.X, drawn.y / noise_std)


def classification(design, seed):
    """(X, X_test, y, y_test) from a logistic model."""
    drawn = designs.gaussian(N + HELD_OUT, P, S, seed=seed, **DESIGNS[design])
    noise = np.random.default_rng([seed, 1]).logistic(size=len(drawn.X))
    return _split(drawn.X, (drawn.X @ drawn.coef + noise > 0).astype(int))
