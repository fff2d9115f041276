"""The linearized Bregman recursion, two products an iteration."""

import numpy as np

from .pursuit import group_norms
from .scaling import Scaled


def shrink(z, factors=1, *, positive=False, groups=None):
    if groups is not None:
        return (z.T * (1 - factors / np.maximum(group_norms(z, groups), factors))).T
    return (z.T - np.clip(z.T, -np.inf if positive else -factors, factors)).T


def bregman(X, y, kappa, steps, *, positive=False, groups=None, **scaling):
    """Every iterate of z += step Z'r / n, beta = kappa shrink(z), one for each of `steps`."""
    problem = Scaled(X, y, groups=groups, **scaling)
    z = np.zeros(problem.Z.shape[1])
    betas = [z]
    for step in steps:
        z = z + step * problem.gradient(betas[-1])
        betas.append(kappa * shrink(z, problem.factors, positive=positive, groups=groups))
    return problem.trace(np.cumsum([0, *steps]), betas)
