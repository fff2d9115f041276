"""Least squares by Householder QR, with the textbook bound on its sensitivity."""

from typing import NamedTuple

import numpy as np

from .scaling import in_double


class LeastSquares(NamedTuple):
    """Coefficients of the unit columns, for a y of norm 1."""

    coef: np.ndarray
    units: np.ndarray  # what turns the caller's coefficients into those
    inverse_norm: float  # one over the smallest singular value
    residual_norm: float
    offsets: float  # how many times longer the data was before centring

    def error(self, coef):
        return np.linalg.norm(self.units * coef - self.coef)

    def sensitivity(self):
        """How far the coefficients move for a unit relative change in the data."""
        size = 1 + np.linalg.norm(self.coef)
        return self.inverse_norm * (size + self.inverse_norm * self.residual_norm)


def least_squares(X, y, weights, fit_intercept, ridges, normalize):
    """None unless the columns are independent and y is not constant. Each has its own ridge."""
    p = X.shape[1]
    if p == 0 or not weights.any() or p > np.count_nonzero(weights) + np.count_nonzero(ridges):
        return None
    raw = np.column_stack([in_double(X), in_double(y)])[weights > 0]
    roots, data = np.sqrt(weights[weights > 0])[:, None], raw
    for _ in range(2 * fit_intercept):
        data = data - np.average(data, axis=0, weights=weights[weights > 0])
    norms = np.hypot.reduce(np.abs(roots * data), axis=0)
    if not norms.all():
        return None
    shrinkage = np.sqrt(ridges) * (1 if normalize else np.sqrt(weights.sum()) / norms[:p])
    ridge_rows = shrinkage[:, None] * np.eye(p, p + 1)
    triangle = np.linalg.qr(np.vstack([roots * data / norms, ridge_rows]), "r")
    smallest = np.linalg.svd(triangle[:p, :p], compute_uv=False)[-1]
    if smallest < 1e-14:
        return None
    return LeastSquares(
        np.linalg.solve(triangle[:p, :p], triangle[:p, p]),
        norms[:p] / norms[p],
        1 / smallest,
        np.linalg.norm(triangle[p:, p]),
        (np.hypot.reduce(np.abs(roots * raw), axis=0) / norms).max(),
    )
