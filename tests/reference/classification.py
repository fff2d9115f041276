"""OMP and linearized Bregman under the logistic and multinomial losses.

Coefficients have one column for the logistic loss and one for each class otherwise.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from .bregman import shrink
from .pursuit import group_norms, next_columns
from .scaling import Scaled, Trace


def all_logits(linear):
    """The logistic model is the multinomial one with the smaller label's logit held at 0."""
    return np.hstack([np.zeros_like(linear), linear]) if linear.shape[1] == 1 else linear


def deviance(linear, labels, weights=1):
    logits = all_logits(linear.reshape(len(linear), -1))
    codes = np.unique(labels, return_inverse=True)[1]
    return 2 * np.sum(weights * (logsumexp(logits, axis=1) - logits[np.arange(len(codes)), codes]))


class Likelihood:
    """A classification problem on the standardised columns.

    The intercept is column p, a constant as long as the longest column: 1 if they are normalised.
    """

    def __init__(self, X, labels, loss, scaling):
        self.scaled = Scaled(X, np.zeros(len(X)), **scaling)
        self.ridge = self.scaled.ridge * np.append(self.scaled.free, False)[:, None]
        self.labels = np.asarray(labels)
        self.indicators = self.labels[:, None] == np.unique(labels)
        self.width = 1 if loss == "logistic" else self.indicators.shape[1]
        self.level = self.scaled.norms.max() / np.sqrt(self.scaled.n)
        self.columns = np.column_stack([self.scaled.standardized, np.full(len(X), self.level)])
        self.unpenalised = self.scaled.include + [-1] * self.scaled.fit_intercept

    def descent(self, beta):
        """Minus the mean gradient."""
        errors = self.indicators - softmax(all_logits(self.columns @ beta), axis=1)
        weights = self.scaled.weights[:, None] / self.scaled.n
        return self.columns.T @ (weights * errors[:, -self.width :]) - self.ridge * beta

    def deviance(self, beta):
        return deviance(self.columns @ beta, self.labels, self.scaled.weights)

    def refit(self, selected):
        """Maximum likelihood by BFGS, which from 0 keeps the multinomial rows' sums at 0."""
        rows = self.unpenalised + selected
        beta = np.zeros((self.columns.shape[1], self.width))

        def objective(values):
            beta[rows] = values.reshape(-1, self.width)
            value = self.deviance(beta) / self.scaled.n + (self.ridge * beta**2).sum()
            return value / 2, -self.descent(beta)[rows].ravel()

        if rows:
            objective(minimize(objective, beta[rows].ravel(), jac=True, tol=1e-11).x)
        return beta

    def trace(self, t, betas, selected=()):
        coef = np.stack([beta[:-1] * self.scaled.scales[:, None] for beta in betas], axis=1)
        intercept = np.concatenate([self.level * beta[-1] for beta in betas])
        coef = coef.reshape(len(coef), -1)
        residual_norm = np.sqrt([self.deviance(beta) for beta in betas])
        intercept = intercept - self.scaled.means @ coef
        return Trace(np.array(t, float), coef, intercept, residual_norm, tuple(selected))


def classifier_omp(X, labels, n_nonzero_coefs, *, loss, groups=None, **scaling):
    """Every step of: take the largest gradient, then refit. The data must not be separable."""
    problem = Likelihood(X, labels, loss, scaling | {"groups": groups})
    candidates, selected = problem.scaled.free.copy(), []
    betas = [problem.refit(selected)]
    while True:
        scores = group_norms(problem.descent(betas[-1])[:-1] * candidates[:, None], groups)
        entering = next_columns(scores / problem.scaled.factors, candidates, groups, 1e-12)
        if not entering or len(problem.scaled.include + selected + entering) > n_nonzero_coefs:
            return problem.trace(range(len(betas)), betas, problem.scaled.include + selected)
        selected += entering
        candidates[entering] = False
        betas.append(problem.refit(selected))


def classifier_bregman(X, labels, kappa, steps, *, loss, groups=None, **scaling):
    """Every iterate. The intercept and included columns descend without shrinkage."""
    problem = Likelihood(X, labels, loss, scaling | {"groups": groups})
    betas = [problem.refit([])]
    z = np.zeros_like(betas[0][:-1])
    for step in steps:
        move = step * problem.descent(betas[-1])
        z += move[:-1] * problem.scaled.free[:, None]
        shrunk = shrink(z, problem.scaled.factors, groups=groups)
        beta = np.vstack([kappa * shrunk, np.zeros(problem.width)])
        beta[problem.unpenalised] = (betas[-1] + kappa * move)[problem.unpenalised]
        betas.append(beta)
    return problem.trace(np.cumsum([0, *steps]), betas)
