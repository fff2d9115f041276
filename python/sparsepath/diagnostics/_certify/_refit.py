"""The fits that OMP passed through, recomputed from the order of its picks.

Each function takes the unit columns in that order and the sizes of the earlier models, and returns
their fitted values (n, K, C) and magnitudes (K,).
"""

import numpy as np
from scipy.optimize import nnls

from sparsepath._typing import Array
from sparsepath.diagnostics._certify._basis import orthonormalise, project_out
from sparsepath.diagnostics._certify._frame import Frame, norms
from sparsepath.diagnostics._limits import require_affordable
from sparsepath.diagnostics._scaled import reciprocal

_ADVICE = "certify the omp_path with the same options, which holds every refit"


def least_squares(frame: Frame, basis: Array, pivots: Array, sizes: Array) -> tuple[Array, Array]:
    """Project y on the leading vectors of an orthonormal basis."""
    steps = basis[:, :, None] * (basis.conj().T @ frame.targets)
    fitted = np.concatenate([0 * frame.targets[:, None], steps], axis=1).cumsum(axis=1)
    # A pick close to the span of the others magnifies rounding in the residual it acts on.
    growth = norms(frame.residual(fitted[:, :-1])) * reciprocal(pivots)
    return fitted[:, sizes], 1 + np.maximum.accumulate(np.append(0, growth))[sizes]


def non_negative(frame: Frame, units: Array, sizes: Array) -> tuple[Array, Array]:
    """Non-negative least squares, with the included columns free."""
    require_affordable(5 * (sizes.astype(float) ** 3).sum(), "repeating the refits", _ADVICE)
    fixed = len(frame.include)
    included, _ = orthonormalise(units[:, :fixed], frame.matrix.rounding)
    free = project_out(included, units[:, fixed:])
    y = project_out(included, frame.targets)[:, 0]
    basis, triangle = np.linalg.qr(free)
    reduced = basis.T @ y
    coef = np.zeros((free.shape[1], len(sizes)))
    for k, size in enumerate(sizes - fixed):
        if size:
            coef[:size, k] = nnls(triangle[:size, :size], reduced[:size], maxiter=50 * size)[0]
    fitted = frame.targets - y[:, None] + free @ coef
    return fitted[:, :, None], 1 + np.linalg.norm(coef, axis=0)


def maximum_likelihood(frame: Frame, units: Array, sizes: Array) -> tuple[Array, Array]:
    """Damped Newton steps in an orthonormal basis, each fit starting from the one before."""
    n, outputs = frame.targets.shape
    require_affordable(
        20.0 * n * ((sizes * outputs).astype(float) ** 2).sum(), "repeating the refits", _ADVICE
    )
    if frame.has_offset:
        units, sizes = np.column_stack([frame.constant, units]), sizes + 1
    basis, pivots = orthonormalise(units, frame.matrix.rounding)
    fitted = np.zeros((n, len(sizes), outputs))
    current = np.zeros((n, 1, outputs))
    for k, size in enumerate(sizes):
        if size:
            current = _newton(frame, basis[:, :size][:, pivots[:size] > 0], current)
        fitted[:, k] = current[:, 0]
    growth = np.maximum.accumulate(np.append(1, reciprocal(pivots)))[sizes]
    return fitted, growth + norms(fitted)


def _newton(frame: Frame, basis: Array, fitted: Array) -> Array:
    outputs = fitted.shape[2]
    for _ in range(100):
        gradient = basis.T @ frame.residual(fitted)[:, 0]
        if np.linalg.norm(gradient) < 1e-15:
            break
        chances = frame.probabilities(fitted)[:, 0]
        spread = (chances[:, None, :] * basis[:, :, None]).reshape(len(basis), -1)
        hessian = -spread.T @ spread
        for c in range(outputs):
            hessian[c::outputs, c::outputs] += basis.T @ spread[:, c::outputs]
        step = np.linalg.lstsq(hessian, gradient.ravel(), rcond=1e-14)[0]
        move = (basis @ step.reshape(gradient.shape))[:, None]
        ceiling = frame.misfit(fitted) + 1e-14
        while frame.misfit(fitted + move) > ceiling:
            move /= 2
        fitted = fitted + move
        if step @ gradient.ravel() < 1e-20 and np.linalg.norm(move) < 1e-8:
            break
    return fitted
