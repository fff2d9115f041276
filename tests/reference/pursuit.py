"""Orthogonal matching pursuit, with a full sweep and a fresh least-squares fit at every step."""

import numpy as np
from scipy.optimize import nnls

from .scaling import Scaled, least_squares

ROUNDING = 1e-13


def group_norms(values, groups):
    """For each column, the 2-norm of its group's rows of `values`."""
    squares = (np.abs(values) ** 2).reshape(len(values), -1).sum(axis=1)
    if groups is None:
        return np.sqrt(squares)
    codes = np.unique(groups, return_inverse=True)[1]
    return np.sqrt(np.bincount(codes, squares))[codes]


def next_columns(scores, candidates, groups, radius):
    """The best column or group, lowest index on ties; nothing if every score is rounding noise."""
    scores = np.where(candidates & (scores > radius), scores, 0)
    if not scores.any():
        return []
    best = int(np.argmax((scores > 0) & (scores >= scores.max() - radius)))
    if groups is None:
        return [best]
    return np.flatnonzero((np.asarray(groups) == groups[best]) & candidates).tolist()


def omp(X, y, n_nonzero_coefs, *, rule="omp", positive=False, groups=None, **scaling):
    """Every step of OMP. A matrix y is coded jointly, on one support."""
    problem = Scaled(X, y, groups=groups, **scaling)
    Z, residual = problem.Z, problem.target
    radius = (
        ROUNDING * problem.target_norm * (1 if rule == "ols" else problem.norms) / problem.factors
    )
    candidates, selected = problem.free.copy(), []
    betas = [np.zeros(Z.shape[1:] + residual.shape[1:], np.result_type(Z, residual))]
    while True:
        correlations = (residual.conj().T @ Z).T * candidates.reshape(-1, *[1] * (y.ndim - 1))
        scores = group_norms(correlations.clip(0) if positive else correlations, groups)
        if rule == "ols":
            basis = np.linalg.qr(Z[:, selected]).Q
            lengths = np.linalg.norm(Z - basis @ (basis.T @ Z), axis=0)
            scores = scores / np.where(lengths > 1e-9 * problem.norms, lengths, np.inf)
        entering = next_columns(scores / problem.factors, candidates, groups, radius)
        size = len(problem.include) + (np.count_nonzero(betas[-1]) if positive else len(selected))
        if not entering or size + len(entering) > n_nonzero_coefs:
            return problem.trace(range(len(betas)), betas, problem.include + selected)
        selected += entering
        candidates[entering] = False
        chosen, beta = Z[:, selected], np.zeros_like(betas[0])
        beta[selected] = (
            nnls(chosen, problem.target)[0] if positive else least_squares(chosen, problem.target)
        )
        betas.append(beta)
        residual = problem.target - chosen @ beta[selected]
