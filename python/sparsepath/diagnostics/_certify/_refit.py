"""The fits that OMP passed through, recomputed from the order of its picks.

Each function takes the sizes of the earlier models, and returns their fitted values (n, K, C) and
magnitudes (K,).
"""

import numpy as np
from scipy.optimize import nnls

from sparsepath._typing import Array, IndexArray
from sparsepath.diagnostics._certify._frame import Frame, Points, norms
from sparsepath.diagnostics._certify._likelihoods import LIKELIHOODS
from sparsepath.diagnostics._certify._span import Span, included_span, project_out
from sparsepath.diagnostics._limits import require_affordable
from sparsepath.diagnostics._scaled import product

_ADVICE = "certify the omp_path with the same options, which holds every refit"


def non_negative(
    frame: Frame, points: Points, order: IndexArray, sizes: IndexArray
) -> tuple[Array, Array]:
    """Non-negative least squares, with the included columns free."""
    require_affordable(5 * (sizes.astype(float) ** 3).sum(), "repeating the refits", _ADVICE)
    fixed = len(frame.include)
    included = included_span(frame, points).basis
    free = project_out(included, frame.matrix.columns(order[fixed:]))
    y = project_out(included, frame.targets)[:, 0]
    basis, triangle = np.linalg.qr(free)
    reduced = basis.T @ y
    coef = np.zeros((free.shape[1], len(sizes)))
    for k, size in enumerate(sizes - fixed):
        if size:
            coef[:size, k] = nnls(triangle[:size, :size], reduced[:size], maxiter=50 * size)[0]
    fitted = frame.targets - y[:, None] + free @ coef
    return fitted[:, :, None], 1 + np.linalg.norm(coef, axis=0)


def maximum_likelihood(
    frame: Frame, points: Points, order: IndexArray, sizes: IndexArray
) -> tuple[Array, Array]:
    """Damped Newton steps in an orthonormal basis, each fit starting from the one before."""
    n, outputs = frame.targets.shape
    require_affordable(
        20.0 * n * ((sizes * outputs).astype(float) ** 2).sum(), "repeating the refits", _ADVICE
    )
    span = Span(frame, order, points).add(np.arange(len(order)))
    basis = np.column_stack([frame.constant, span.basis]) if frame.has_offset else span.basis
    ranks = np.searchsorted(span.order, sizes)
    fitted = np.zeros((n, len(sizes), outputs))
    current = np.zeros((n, 1, outputs))
    for k, rank in enumerate(ranks + frame.has_offset):
        if rank:
            current = _newton(frame, basis[:, :rank], current)
        fitted[:, k] = current[:, 0]
    growth = np.maximum.accumulate(np.append(1, 1 / span.pivots[span.order]))[ranks]
    return fitted, growth + norms(fitted)


def _newton(frame: Frame, basis: Array, fitted: Array) -> Array:
    for _ in range(100):
        gradient = basis.T @ frame.residual(fitted)[:, 0]
        if np.linalg.norm(gradient) < 1e-15:
            break
        covariance = LIKELIHOODS[frame.loss].covariance(frame.means(fitted)[:, 0])
        hessian = product(basis.T, covariance[:, :, None] * basis[:, None, :, None])
        hessian = hessian.reshape(gradient.size, gradient.size)
        step = np.linalg.lstsq(hessian, gradient.ravel(), rcond=1e-14)[0]
        move = (basis @ step.reshape(gradient.shape))[:, None]
        ceiling = frame.misfit(fitted) + 1e-14
        while frame.misfit(fitted + move) > ceiling:
            move /= 2
        fitted = fitted + move
        if step @ gradient.ravel() < 1e-20 and np.linalg.norm(move) < 1e-8:
            break
    return fitted
