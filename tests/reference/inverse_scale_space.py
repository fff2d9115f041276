"""The inverse scale space path, with a full sweep and a cold NNLS at every knot."""

import numpy as np
from scipy.optimize import nnls

from .scaling import Scaled


def iss(X, y, max_steps=np.inf, *, positive=False, **scaling):
    """Knots of rho' = Z'r / n with rho a subgradient of |beta|_1."""
    problem = Scaled(X, y, **scaling)
    Z, norms = problem.Z, problem.norms
    noise = 1e-12 * norms * problem.target_norm / problem.n / problem.factors
    rho, beta = np.zeros((2, Z.shape[1]))
    times, betas = [0.0], [beta]
    while len(times) <= max_steps:
        speed = problem.speed(beta)
        speed[(beta != 0) | (np.abs(speed) <= noise)] = 0
        moving = speed > 0 if positive else speed != 0
        if not moving.any():
            break
        wait = np.min((np.sign(speed) - rho)[moving] / speed[moving])
        rho = rho + wait * speed
        bound = np.flatnonzero((rho if positive else np.abs(rho)) >= 1 - 1e-12)
        rho[bound] = np.sign(rho[bound])
        units = rho[bound] / norms[bound]
        sizes = nnls(Z[:, bound] * units, problem.target, maxiter=100 * len(bound))[0]
        beta = np.zeros_like(beta)
        beta[bound] = units * np.where(sizes > 1e-12 * problem.target_norm, sizes, 0)
        times.append(times[-1] + wait)
        betas.append(beta)
    return problem.trace(times, betas)
