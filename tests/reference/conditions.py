"""The conditions that define each path, for inputs on which its coefficients are not unique."""

import numpy as np
from numpy.testing import assert_allclose

from .bregman import shrink
from .scaling import Scaled


def assert_subgradient(rho, beta, positive, tolerance):
    assert (rho if positive else np.abs(rho)).max() <= 1 + tolerance
    assert_allclose(rho[beta != 0], np.sign(beta[beta != 0]), rtol=0, atol=tolerance)
    assert not positive or beta.min() >= 0


def assert_stationary(problem, beta, positive, tolerance):
    """No column can lower the residual."""
    gradient = problem.gradient(beta) * problem.n
    excess = np.where(positive & (beta == 0), gradient, np.abs(gradient))
    assert np.all(excess <= tolerance * problem.norms * problem.target_norm)


def assert_inclusion(X, y, path, *, positive=False, tolerance=1e-8, **scaling):
    """rho, the integral of Z'r / n, is a subgradient at both ends of every piece."""
    problem = Scaled(X, y, **scaling)
    betas = problem.beta(path.coef.toarray()).T
    rho = np.zeros(betas.shape[1])
    for wait, before, after in zip(np.diff(path.t), betas, betas[1:], strict=False):
        assert wait > 0
        rho += wait * problem.speed(before)
        assert_subgradient(rho, before, positive, tolerance)
        assert_subgradient(rho, after, positive, tolerance)
    if path.complete:
        assert_stationary(problem, betas[-1], positive, tolerance)


def assert_lasso_optimal(X, y, path, *, positive=False, tolerance=1e-8, **scaling):
    """t Z'r / n is a subgradient at every knot and half way between knots."""
    problem = Scaled(X, y, **scaling)
    knots = path.t[np.isfinite(path.t)]
    assert np.all(np.diff(knots) > 0)
    beyond = [2 * knots[-1]] if path.complete else []
    for t in [*knots, *(knots[1:] + knots[:-1]) / 2, *beyond]:
        beta = problem.beta(path.at(t).coef)
        assert_subgradient(t * problem.speed(beta), beta, positive, tolerance)
    if path.complete:
        assert_stationary(problem, problem.beta(path[-1].coef), positive, tolerance)


def assert_flow(X, y, path, *, positive=False, tolerance=1e-7, **scaling):
    """beta(t) = kappa shrink(z(t)), where z(t) = t Z'(y - Z mean(t)) / n."""
    problem, kappa = Scaled(X, y, **scaling), path.problem.kappa
    for t in [*path.t[1:], *(path.t[1:] + path.t[:-1]) / 2]:
        z = t * problem.gradient(problem.beta(path.mean_at(t)))
        beta = problem.beta(path.at(t).coef)
        assert_allclose(
            beta / kappa,
            shrink(z, problem.factors, positive=positive),
            rtol=tolerance,
            atol=tolerance,
        )
