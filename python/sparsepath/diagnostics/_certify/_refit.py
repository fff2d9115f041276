"""The fits that OMP passed through, recomputed from the order of its picks."""

import numpy as np
from scipy.optimize import nnls

from sparsepath._typing import Array, IndexArray
from sparsepath.diagnostics._certify._frame import Frame, Points, norms
from sparsepath.diagnostics._certify._span import Span, project_out
from sparsepath.diagnostics._limits import require_affordable
from sparsepath.diagnostics._scaled import product, reciprocal

_ADVICE = "certify the omp_path with the same options, which holds every refit"


def non_negative(frame: Frame, last: Points, order: IndexArray, sizes: IndexArray) -> Points:
    """Each signal's non-negative fits of these sizes, with included columns free; then `last`."""
    (n, outputs), fixed = frame.targets.shape, len(frame.include)
    cost = 5 * outputs * (sizes.astype(float) ** 3).sum()
    require_affordable(cost, "repeating the refits", _ADVICE)
    span = Span(frame, order, last).add(np.arange(fixed))
    units, targets = (project_out(span.basis, each) for each in (span.units, span.targets))
    basis, triangle = np.linalg.qr(units[:, fixed:])
    reduced = basis.T @ targets
    coef = np.zeros((len(order), len(sizes), outputs))
    for k, output in np.ndindex(coef.shape[1:]):
        if size := int(sizes[k]) - fixed:
            system = triangle[:size, :size], reduced[:size, output]
            coef[fixed : sizes[k], k, output] = nnls(*system, maxiter=50 * size)[0]
    explained = (span.targets - targets)[:n, None] + product(units[:n], coef)
    fitted, magnitude = np.hstack([explained, last.fitted]), 1 + norms(coef)
    coef, magnitude = np.hstack([coef, last.on(order)]), np.append(magnitude, last.magnitude)
    return Points(order, coef, np.zeros(coef.shape[1:]), fitted, frame.residual(fitted), magnitude)


def maximum_likelihood(frame: Frame, last: Points, order: IndexArray, sizes: IndexArray) -> Points:
    """The models of these sizes, then the `last`. Each Newton fit starts from the one before."""
    n, outputs = frame.targets.shape
    require_affordable(
        20.0 * n * ((sizes * outputs).astype(float) ** 2).sum(), "repeating the refits", _ADVICE
    )
    span = Span(frame, order, last).add(np.arange(len(order)))
    constant = np.pad(frame.constant, (0, len(span.basis) - n))
    basis = np.column_stack([constant, span.basis]) if frame.has_offset else span.basis
    ranks = np.searchsorted(span.order, sizes)
    weights = np.zeros((basis.shape[1], len(sizes), outputs))
    for k, rank in enumerate(ranks + frame.has_offset):
        weights[:rank, k] = _newton(frame, basis[:, :rank], weights[:rank, k - 1])
    coef = np.zeros((len(order), len(sizes), outputs))
    coef[span.order] = span.solve(weights[frame.has_offset :])
    offset = np.vstack([weights[: frame.has_offset].sum(axis=0), last.offset])
    fitted = np.hstack([product(basis[:n], weights), last.fitted])
    growth = np.maximum.accumulate(np.append(1, 1 / span.pivots[span.order]))[ranks]
    magnitude = np.append(growth + frame.stiffness * norms(weights), last.magnitude)
    coef = np.hstack([coef, last.on(order)])
    return Points(order, coef, offset, fitted, frame.residual(fitted), magnitude)


def _newton(frame: Frame, basis: Array, weights: Array) -> Array:
    """Damped Newton steps on the weights of an orthonormal basis."""
    basis, ridge_rows = np.split(basis, [len(frame.targets)])
    ridge = ridge_rows.T @ ridge_rows
    moves = basis * reciprocal(frame.constant)[:, None]

    def objective(weights: Array) -> float:
        misfit = frame.misfit((basis @ weights)[:, None])[0]
        return float(np.hypot(misfit, np.linalg.norm(ridge_rows @ weights)))

    for _ in range(500):
        fitted = (basis @ weights)[:, None]
        gradient = basis.T @ frame.residual(fitted)[:, 0] - ridge @ weights
        if np.linalg.norm(gradient) < 1e-15:
            break
        falls = frame.likelihood.curvature(frame.predictor(fitted)[:, 0], moves)
        hessian = product(basis.T * frame.constant, falls)
        hessian += ridge[:, None, :, None] * np.eye(weights.shape[1])[:, None]
        hessian = hessian.reshape(gradient.size, gradient.size)
        step = np.linalg.lstsq(hessian, gradient.ravel(), rcond=1e-14)[0]
        move, ceiling = (
            step.reshape(gradient.shape).copy(),
            objective(weights) * (1 + 1e-14) + 1e-14,
        )
        while not objective(weights + move) <= ceiling and move.any():
            move /= 2
        weights = weights + move
        if step @ gradient.ravel() < 1e-20 and np.linalg.norm(move) < 1e-8:
            break
    return weights
