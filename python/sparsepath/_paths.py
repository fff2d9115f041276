"""The path solvers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sparsepath._arrays import DOUBLE
from sparsepath._call import Call
from sparsepath._core import core
from sparsepath._fit import csc_from_core
from sparsepath._options import BregmanOptions, FlowOptions, OmpPathOptions, PathOptions, documents
from sparsepath._path import Path, path_from_core
from sparsepath._replay import Replay
from sparsepath._typing import MatrixLike

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _solve(function: str, X: MatrixLike, y: Any, options: Any, allowed: Any) -> Path:
    call = Call(function, X, y, options, allowed.__optional_keys__)
    problem = call.problem
    if call.y.size != len(call.y):
        raise ValueError(f"{function} takes one signal, and y has shape {call.y.shape}")
    if np.shape(problem.step) == (1,):  # to the core, one step is the step of every iteration
        call.options["max_steps"] = min(1, call.options.get("max_steps", 1))
    result = call.run(core.path, problem.solver, call.X, call.y, total=problem.max_steps)
    if problem.solver not in ("lb", "linearized_iss"):
        return path_from_core(result, problem, call.dtype)
    path, kappa, step, t_max, means, replay = result
    if problem.solver == "lb" and problem.step is None:
        problem = problem._replace(step=step or None)
    return path_from_core(
        path,
        problem._replace(kappa=kappa, t_max=t_max),
        call.dtype,
        _means=csc_from_core(means, problem.n_features, DOUBLE),
        _replay=Replay(*replay) if problem.loss == "squared" else None,
    )


@documents(OmpPathOptions)
def omp_path(X: MatrixLike, y: Any, **options: Unpack[OmpPathOptions]) -> Path:
    """Every step of orthogonal matching pursuit, at t = 0, 1, 2, ...

    Parameters
    ----------
    X : (n, p) array-like, DataFrame, sparse matrix, LinearOperator or Design; real or complex
    y : (n,) array-like
    {options}

    Returns
    -------
    Path
    """
    return _solve("omp_path", X, y, options, OmpPathOptions)


@documents(PathOptions)
def iss_path(X: MatrixLike, y: Any, **options: Unpack[PathOptions]) -> Path:
    """The exact inverse scale space path: ``rho' = X'r / n``, rho a subgradient of |coef|_1.

    The model is constant between knots, and is least squares on its support, so it is not shrunk.

    Parameters
    ----------
    X : (n, p) array-like, DataFrame, sparse matrix, LinearOperator or Design
    y : (n,) array-like
    {options}

    Returns
    -------
    Path
    """
    return _solve("iss_path", X, y, options, PathOptions)


@documents(PathOptions)
def lasso_path(X: MatrixLike, y: Any, **options: Unpack[PathOptions]) -> Path:
    """The exact LASSO path: the minimiser of ``|coef|_1 + t |r|^2 / 2n``, so t = 1 / alpha.

    The model is linear in 1 / t between knots. A complete path's last point has ``t = inf``.

    Parameters
    ----------
    X : (n, p) array-like, DataFrame, sparse matrix, LinearOperator or Design
    y : (n,) array-like
    {options}

    Returns
    -------
    Path
    """
    return _solve("lasso_path", X, y, options, PathOptions)


@documents(BregmanOptions)
def lb_path(X: MatrixLike, y: Any, **options: Unpack[BregmanOptions]) -> Path:
    """The linearized Bregman iteration: ``z += step X'r / n``, then ``coef = kappa shrink(z)``.

    It runs until `t_max`, the last of `times`, `max_steps` or the last of several steps; with none
    of those, to 100 times the first entry time. An unstable step, and a request for more than
    1e8 iterations, are errors.

    Parameters
    ----------
    X : (n, p) array-like, DataFrame, sparse matrix, LinearOperator or Design
    y : (n,) array-like
    {options}

    Returns
    -------
    Path
    """
    return _solve("lb_path", X, y, options, BregmanOptions)


@documents(FlowOptions)
def linearized_iss_path(X: MatrixLike, y: Any, **options: Unpack[FlowOptions]) -> Path:
    """The flow that `lb_path` tends to as its step shrinks, in closed form between events.

    It runs until `t_max` or the last of `times`; with neither, to 100 times the first entry time.
    `max_steps` counts events.

    Parameters
    ----------
    X : (n, p) array-like, DataFrame, sparse matrix, LinearOperator or Design
    y : (n,) array-like
    {options}

    Returns
    -------
    Path
    """
    return _solve("linearized_iss_path", X, y, options, FlowOptions)
