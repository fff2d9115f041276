"""An estimate of the noise level."""

from math import sqrt

import numpy as np

from sparsepath import omp_path, select
from sparsepath._design import as_design
from sparsepath._typing import MatrixLike, VectorLike

_MOST_COLUMNS = 1000


def estimate_noise_std(
    X: MatrixLike,
    y: VectorLike,
    *,
    fit_intercept: bool | None = None,
    sample_weight: VectorLike | None = None,
    sample_counts: VectorLike | None = None,
) -> float:
    """Estimate the noise's standard deviation, for the solvers' `noise_std`, also when p > n.

    It is ``|residual| / sqrt(n - k)`` for a least-squares fit with k parameters. That fit uses all
    columns if there are at most n / 2 and 1,000. Otherwise it is the point of the OMP path, up to
    that size, which the extended BIC chooses. Signal that OMP misses counts as noise, so the error
    is then upwards, towards fewer false discoveries.

    Parameters
    ----------
    X : array_like, sparse matrix, LinearOperator or Design of shape (n, p)
    y : array_like of shape (n,)
    fit_intercept, sample_weight, sample_counts
        As in the solvers.
    """
    design = as_design(
        X, fit_intercept=fit_intercept, sample_weight=sample_weight, sample_counts=sample_counts
    )
    n, p = design.shape
    rows = n if design.row_weights is None else np.count_nonzero(design.row_weights)
    if rows <= design.fit_intercept:
        raise ValueError("X needs at least two rows to estimate both the noise and an intercept")
    size = min((rows - design.fit_intercept) // 2, _MOST_COLUMNS)
    path = omp_path(design, y, n_nonzero_coefs=size)
    fit = path[-1] if p <= size else select(path, criterion="ebic")
    freedom = design.effective_samples - len(fit.selected) - design.fit_intercept
    return float(fit.residual_norm) / sqrt(freedom)
