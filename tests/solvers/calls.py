"""One way to call every solver, so that a test can run over all of them."""

import dataclasses
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from reference import hostile

import sparsepath
from sparsepath._core import core

PATHS = {
    "omp_path": sparsepath.omp_path,
    "iss": sparsepath.iss_path,
    "lasso": sparsepath.lasso_path,
    "lb": sparsepath.lb_path,
    "flow": sparsepath.linearized_iss_path,
}
SOLVERS = {"omp": sparsepath.omp} | PATHS
PURSUITS = ["omp", "batch", "omp_path"]
FINITE = [*PURSUITS, "iss", "lasso"]
EVERY = [*FINITE, "lb", "flow"]

each_solver = partial(pytest.mark.parametrize, "solver")


@contextmanager
def forced(route):
    """Take this route, named as in `work.route`, wherever it applies, and no other shortcut."""
    core.force_route(route)
    try:
        yield
    finally:
        core.force_route(None)


def regression(n=40, p=70, s=5, *, design="gaussian", noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = hostile.DESIGNS[design](rng, n, p)
    return X, hostile.planted(rng, X, s, noise)


def short_run(solver, X, y, **options):
    """A few steps of a solver on data of ordinary scale. A batch codes y and its rotations."""
    if solver == "batch":
        solver, y = "omp", np.column_stack([np.roll(y, shift) for shift in range(20)])
    limits = {
        "lb": {"kappa": 4.0, "step": 1 / 128, "max_steps": 400},
        "flow": {"kappa": 4.0, "t_max": 3.0},
    }
    return SOLVERS[solver](X, y, **limits.get(solver, {"n_nonzero_coefs": 8}) | options)


def last_fit(solver, X, y, **options):
    """The `Fit` at which a solver stops, with its defaults. OMP may use every column."""
    if solver in PATHS:
        path = PATHS[solver](X, y, **options)
        return dataclasses.replace(path[-1], stop_reason=path.stop_reason)
    options = {"n_nonzero_coefs": np.shape(X)[1]} | options
    if solver == "gram":
        return sparsepath.omp_gram(X.T @ X, X.T @ y, y_squared_norm=y @ y, **options)
    if solver == "batch":
        return sparsepath.omp(X, np.column_stack([y] * 70), **options)[37]
    return sparsepath.omp(X, y, **options)
