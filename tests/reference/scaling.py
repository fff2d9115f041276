"""The scaled problem that every solver is defined on, formed explicitly."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Trace:
    """A path in the caller's units, with dense coefficients. Points lie along the last axis."""

    t: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray
    residual_norm: np.ndarray
    selected: tuple = ()


def in_double(array):
    array = np.asarray(array)
    return array.astype(np.result_type(array, np.float64))


def least_squares(A, b):
    """Least squares whose rank decision does not depend on the columns' units."""
    norms = np.linalg.norm(A, axis=0)
    norms[norms == 0] = 1
    return (np.linalg.lstsq(A / norms, b, rcond=None)[0].T / norms).T


def resolve_weights(sample_weight, sample_counts, n_rows):
    """Weights are relative: with the counts, they sum to the number of observations with any."""
    weights, counts = (
        np.ones(n_rows) if each is None else in_double(each)
        for each in (sample_weight, sample_counts)
    )
    return weights * counts * (counts @ (weights > 0) / (counts @ weights))


def resolve_factors(penalty_factor, groups, p):
    """Each column's penalty factor. Those of groups are given in order of first appearance."""
    if groups is None:
        return np.ones(p) if penalty_factor is None else in_double(penalty_factor)
    labels = list(dict.fromkeys(groups))
    codes = np.array([labels.index(label) for label in groups])
    factors = np.sqrt(np.bincount(codes)) if penalty_factor is None else in_double(penalty_factor)
    return factors[codes]


class Scaled:
    """Weighted, centred and normalised data, with the included columns projected out.

    `Z` and `target` are what a squared-loss solver sees, and `free` marks the columns that it may
    choose. A ridge gives them one more row for each column. `standardized` is X after centring and
    normalising only. `factors` divide the columns' scores.
    """

    def __init__(
        self, X, y, *, normalize=True, fit_intercept=False, sample_weight=None, sample_counts=None,
        include=(), exclude=(), ridge=0, penalty_factor=None, groups=None,
    ):  # fmt: skip
        X, y = in_double(X), in_double(y)
        self.ridge, self.factors = ridge, resolve_factors(penalty_factor, groups, X.shape[1])
        self.weights = resolve_weights(sample_weight, sample_counts, len(X))
        self.n = self.weights.sum()
        self.fit_intercept = fit_intercept
        self.include = list(include)
        root = np.sqrt(self.weights)
        self.means = fit_intercept * (self.weights @ X) / self.n
        self.y_mean = fit_intercept * (self.weights @ y) / self.n

        norms = np.linalg.norm(root[:, None] * (X - self.means), axis=0)
        alive = norms > 1e-13 * np.linalg.norm(root[:, None] * X, axis=0)
        self.scales = alive * (np.sqrt(self.n) / np.where(alive, norms, 1) if normalize else 1.0)
        self.standardized = (X - self.means) * self.scales
        self.free = alive.copy()
        self.free[[*include, *exclude]] = False

        self.Z = root[:, None] * self.standardized
        self.target = (root * (y - self.y_mean).T).T
        self.norms = np.linalg.norm(self.Z, axis=0)
        self.target_norm = np.linalg.norm(self.target)
        forced = self.Z[:, self.include]
        self._forced_columns = least_squares(forced, self.Z)
        self._forced_target = least_squares(forced, self.target)
        self.Z = (self.Z - forced @ self._forced_columns) * self.free
        self.target = self.target - forced @ self._forced_target
        if ridge:
            self.Z = np.vstack([self.Z, np.sqrt(self.n * ridge) * np.diag(self.free)])
            self.target = np.concatenate([self.target, np.zeros((X.shape[1], *y.shape[1:]))])

    def beta(self, coef):
        """Scaled coefficients of the free columns, from the caller's."""
        return (in_double(coef).T * self.free / np.where(self.free, self.scales, 1)).T

    def gradient(self, beta):
        """Z'r / n."""
        return self.Z.conj().T @ (self.target - self.Z @ beta) / self.n

    def speed(self, beta):
        """How fast each dual moves: the gradient over the penalty factor."""
        return self.gradient(beta) / self.factors

    def trace(self, t, betas, selected=()):
        """Take scaled points back to the caller's units."""
        coefs, residual_norms = [], []
        for beta in betas:
            used = np.unique(np.nonzero(beta)[0])
            residual = self.target - self.Z[:, used] @ beta[used]
            residual_norms.append(np.linalg.norm(residual[: len(self.weights)]))
            whole = beta.copy()
            whole[self.include] = self._forced_target - self._forced_columns @ beta
            coefs.append((whole.T * self.scales).T)
        intercepts = [self.y_mean - self.means @ coef for coef in coefs]
        return Trace(
            np.array(t, float),
            np.stack(coefs, axis=-1),
            np.stack(intercepts, axis=-1),
            np.array(residual_norms),
            tuple(selected),
        )
