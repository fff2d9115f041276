"""Gaussian rows with a given covariance."""

import numpy as np

from sparsepath._arrays import as_numbers, require_finite
from sparsepath._typing import Array, DenseLike

_NAMES = ("identity", "equicorrelated", "ar1")


def gaussian_rows(
    n: int, p: int, covariance: str | DenseLike, correlation: float, rng: np.random.Generator
) -> Array:
    """Draw n rows from N(0, covariance). The named covariances work in place."""
    name = covariance if isinstance(covariance, str) else None
    if name is not None and name not in _NAMES:
        raise ValueError(f"covariance must be one of {_NAMES} or a matrix, got {name!r}")
    if name in (None, "identity") and correlation != 0:
        raise ValueError('correlation needs covariance="equicorrelated" or "ar1"')
    lowest = -1 / max(p - 1, 1) if name == "equicorrelated" else -1
    if not lowest <= correlation <= 1:
        raise ValueError(f"correlation must lie in [{lowest:.4g}, 1], got {correlation}")

    X = rng.standard_normal((n, p))
    if not isinstance(covariance, str):
        values, vectors = covariance_spectrum(covariance, p)
        X = X @ ((vectors * np.sqrt(values)) @ vectors.T)
    elif name == "equicorrelated":
        # The covariance has eigenvalue 1 + (p - 1) c along the ones vector, and 1 - c across it.
        across = np.sqrt(1 - correlation)
        along = np.sqrt(max(1 + (p - 1) * correlation, 0))
        row_means = X.mean(axis=1, keepdims=True)
        X *= across
        X += (along - across) * row_means
    elif name == "ar1":
        X[:, 1:] *= np.sqrt(1 - correlation**2)
        for column in range(1, p):
            X[:, column] += correlation * X[:, column - 1]
    return X


def covariance_spectrum(covariance: DenseLike, p: int) -> tuple[Array, Array]:
    """Validate a covariance matrix, and return its ascending eigenvalues and eigenvectors."""
    matrix = as_numbers(covariance, "covariance")
    require_finite(matrix, "covariance")
    if matrix.shape != (p, p):
        raise ValueError(f"covariance must have shape {(p, p)}, got {matrix.shape}")
    rounding = 4 * p * np.finfo(matrix.dtype).eps * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > rounding:
        raise ValueError("covariance must be symmetric")
    values, vectors = np.linalg.eigh(matrix.astype(np.float64))
    if values[0] < -rounding:
        raise ValueError(f"covariance has the negative eigenvalue {values[0]:.4g}")
    return values.clip(0), vectors
