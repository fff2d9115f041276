"""What `certify` must know of a loss besides its description. A new loss adds one class.

A linear predictor has the shape (n, K, C), for K points and C outputs, and is free of the weights.
"""

import abc

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit, softmax

from sparsepath import Problem
from sparsepath._losses import COX, HUBER, LOGISTIC, MULTINOMIAL, POISSON, Loss
from sparsepath._risk_sets import RiskSets
from sparsepath._typing import Array


class Likelihood(abc.ABC):
    """A loss on given data.

    Attributes
    ----------
    size : float
        Of a typical row's error.
    stiffness : float
        How much an error changes for a unit change in the predictor.
    """

    size = stiffness = 1.0

    def __init__(self, response: Array, weights: Array, problem: Problem) -> None:
        self.y, self.weights, self.problem = response.astype(np.float64), weights, problem

    @abc.abstractmethod
    def errors(self, linear: Array) -> Array:
        """Minus the gradient, over each row's weight."""

    @abc.abstractmethod
    def curvature(self, linear: Array, moves: Array) -> Array:
        """The (n, C, k, C) fall in the errors at an (n, C) predictor, for (n, k) moves of it."""

    def boundedness(self, linear: Array, free: Array) -> float:
        """0 if the loss has no minimum on the (n, k) `free` columns, whose fit is `linear`."""
        return 1.0


class _Classes(Likelihood):
    def __init__(self, response: Array, weights: Array, problem: Problem) -> None:
        super().__init__(response, weights, problem)
        assert problem.classes is not None
        self.indicators = 1.0 * (response == np.arange(self.first, len(problem.classes)))

    first = 0  # the first class that has an output

    def chances(self, logits: Array) -> Array:
        return np.asarray(softmax(logits, axis=-1))

    def errors(self, linear: Array) -> Array:
        return np.asarray(self.indicators[:, None] - self.chances(linear))

    def curvature(self, linear: Array, moves: Array) -> Array:
        chances = self.chances(linear)
        covariance = chances[:, :, None] * (np.eye(chances.shape[1]) - chances[:, None, :])
        return np.asarray(covariance[:, :, None] * moves[:, None, :, None])

    def boundedness(self, linear: Array, free: Array) -> float:
        """How far the fit is from classifying every row rightly."""
        best = linear.max(axis=1, initial=0 if self.first else -np.inf)
        shortfall = (best - (linear * self.indicators).sum(axis=1))[self.weights > 0]
        return float(shortfall.max() / (1 + np.abs(linear).max()))


class _Logistic(_Classes):
    first = 1

    def chances(self, logits: Array) -> Array:
        return np.asarray(expit(logits))


class _Poisson(Likelihood):
    def __init__(self, response: Array, weights: Array, problem: Problem) -> None:
        super().__init__(response, weights, problem)
        self.size = self.stiffness = np.average(self.y[:, 0] ** 2, weights=weights) ** 0.5 or 1.0

    def errors(self, linear: Array) -> Array:
        return np.asarray(self.y[:, None] - np.exp(linear))

    def curvature(self, linear: Array, moves: Array) -> Array:
        return np.asarray(np.exp(linear) * moves)[:, None, :, None]

    def boundedness(self, linear: Array, free: Array) -> float:
        counted = self.weights * self.y[:, 0] > 0
        return _no_way_down(gains=-free[(self.weights > 0) & ~counted], fixed=free[counted])


class _Cox(Likelihood):
    def __init__(self, response: Array, weights: Array, problem: Problem) -> None:
        super().__init__(response, weights, problem)
        self.sets = RiskSets(self.y, weights)

    def _expected(self, logs: Array, log_factors: Array | float = 0.0) -> Array:
        """Each row's risk, times the hazards up to its time with these factors."""
        return np.asarray(np.exp(logs + self.sets.so_far(log_factors - self.sets.at_risk(logs))))

    def errors(self, linear: Array) -> Array:
        return np.asarray(self.y[:, 1] - self._expected(linear[..., 0].T)).T[..., None]

    def curvature(self, linear: Array, moves: Array) -> Array:
        logs, lifted = linear[:, 0], (moves - 2 * moves.min(initial=0) + np.ptp(moves)).T
        means = self.sets.at_risk(logs + np.log(lifted)) - self.sets.at_risk(logs)
        falls = self._expected(logs) * lifted - self._expected(logs, means)
        return np.asarray(falls).T[:, None, :, None]

    def boundedness(self, linear: Array, free: Array) -> float:
        """No row may pass the last event that it outlasts, and tied events must stay level."""
        times = self.y[:, 0]
        events = np.flatnonzero(self.sets.events > 0)
        event_times, first = np.unique(times[events], return_index=True)
        leaders = free[events[first]]
        latest = np.searchsorted(event_times, times, side="right") - 1
        behind = leaders[latest] - free
        at_risk = (self.weights > 0) & (latest >= 0)
        return _no_way_down(np.vstack([behind[at_risk], -np.diff(leaders, axis=0)]), behind[events])


class _Huber(Likelihood):
    def __init__(self, response: Array, weights: Array, problem: Problem) -> None:
        super().__init__(response, weights, problem)
        self.delta = problem.huber_delta or np.inf
        y = self.y[weights > 0, 0]
        distances = np.abs(y - np.median(y) * problem.fit_intercept)
        self.size = float(min(distances.max(), self.delta)) or 1.0

    def errors(self, linear: Array) -> Array:
        return np.asarray((self.y[:, None] - linear).clip(-self.delta, self.delta))

    def curvature(self, linear: Array, moves: Array) -> Array:
        """An outlier is given a little, so that a Newton step exists."""
        excess = np.abs(self.y - linear) / self.delta
        return np.asarray(np.where(excess <= 1, 1, 1e-3 / excess) * moves)[:, None, :, None]


def _no_way_down(gains: Array, fixed: Array) -> float:
    """0 if some d has ``fixed @ d == 0`` and ``gains @ d >= 0``, not all 0; else 1."""
    if gains.size == 0:
        return 1.0
    limits = np.zeros(len(gains)), np.zeros(len(fixed))
    found = linprog(-gains.sum(axis=0), -gains, limits[0], fixed, limits[1], bounds=(-1, 1))
    return float(found.fun is None or found.fun > -1e-5)


LIKELIHOODS: dict[Loss, type[Likelihood]] = {
    LOGISTIC: _Logistic,
    MULTINOMIAL: _Classes,
    POISSON: _Poisson,
    COX: _Cox,
    HUBER: _Huber,
}
