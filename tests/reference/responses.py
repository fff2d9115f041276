"""Responses for the Poisson, Cox and Huber losses, and those losses from their definitions."""

import numpy as np

LOSSES = ("poisson", "cox", "huber")


def draw(loss, signal, rng):
    """A response whose linear predictor is `signal`. Times have ties, and Huber's y outliers."""
    n = len(signal)
    if loss == "poisson":
        return rng.poisson(np.exp(signal + 0.5)).astype(float)
    if loss == "huber":
        return 2 + signal + 0.3 * rng.standard_normal(n) + 30 * (rng.random(n) < 0.05)
    death, censoring = rng.exponential(np.exp(-signal)), rng.exponential(2, n)
    return np.column_stack([np.log(np.minimum(death, censoring)).round(1), death <= censoring])


def sparse_problem(loss, n=150, p=30, seed=0):
    """Columns of unequal means and scales, of which the first four matter."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    y = draw(loss, X[:, :4] @ [0.7, -0.6, 0.5, -0.5], rng)
    return X * rng.uniform(0.5, 2, p) + 0.3, y


def deviance_and_errors(loss, linear, y, weights=None, delta=None):
    """The deviance, and minus half its gradient in the linear predictor. Cox's takes n^2."""
    weights = np.ones(len(y)) if weights is None else weights
    if loss == "poisson":
        mean = np.exp(linear)
        terms = y * np.log(np.where(y > 0, y, 1) / mean) - y + mean
        return 2 * weights @ terms, weights * (y - mean)
    if loss == "huber":
        size = np.abs(y - linear)
        terms = np.where(size <= delta, size**2, 2 * delta * size - delta**2)
        return weights @ terms, weights * np.sign(y - linear) * np.minimum(size, delta)
    times, events = y[:, 0], weights * y[:, 1]
    dead = events > 0
    risks = (times >= times[dead, None]) * weights * np.exp(linear)
    tied = (times == times[dead, None]) @ events
    terms = np.log(risks.sum(axis=1) / tied) - linear[dead]
    return 2 * events[dead] @ terms, events - (events[dead] / risks.sum(axis=1)) @ risks


def structured(y):
    """Times and events as scikit-survival holds them, with the times made positive."""
    return np.array(list(zip(y[:, 1] > 0, np.exp(y[:, 0]), strict=True)), "?, f8")
