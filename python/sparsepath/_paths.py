"""The path solvers."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import numpy as np

from sparsepath._call import Call
from sparsepath._core import core
from sparsepath._options import Arguments
from sparsepath._path import Path, path_from_core
from sparsepath._replay import Replay
from sparsepath._solvers import FLOW, ISS, LASSO, LB, OMP, Solver
from sparsepath._typing import (
    Array,
    Columns,
    Count,
    DenseLike,
    LabelsLike,
    LossName,
    MatrixLike,
    Real,
    RuleName,
    VectorLike,
)

_Found = TypeVar("_Found")
_CoreSolver: TypeAlias = Callable[[core.Design | Array, Array, "core.Options"], _Found]


def omp_path(
    X: MatrixLike,
    y: LabelsLike | DenseLike,
    *,
    n_nonzero_coefs: Count | None = None,
    max_residual_norm: Real | None = None,
    noise_std: Real | None = None,
    t_max: Real | None = None,
    max_steps: Count | None = None,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: Real | VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    penalty_factor: Real | VectorLike | None = None,
    ridge: Real = 0,
    positive: bool = False,
    rule: RuleName = "omp",
    groups: LabelsLike | None = None,
    loss: LossName = "squared",
    huber_delta: Real | None = None,
    offset: VectorLike | DenseLike | None = None,
    column_norms: Real | VectorLike | None = None,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Path:
    """Every step of orthogonal matching pursuit, at t = 0, 1, 2, ...

    Parameters
    ----------
    X : (n, p) array-like, data frame, sparse matrix, LinearOperator or Design; real or complex
    y : (n,) array-like
    n_nonzero_coefs, max_residual_norm, noise_std
        The stopping rules of `omp`. With no rule, the path runs to its end.
    t_max, max_steps : int
        End after this many picks.
    normalize, fit_intercept, sample_weight, sample_counts
        How X is scaled and its rows are weighted, as for `omp`.
    include, exclude, penalty_factor, ridge, positive
        The model, as for `omp`.
    rule, groups, loss, huber_delta, offset, column_norms, n_threads, progress
        As for `omp`.

    Returns
    -------
    Path
    """
    return _solve(OMP, core.omp_path, locals())


def iss_path(
    X: MatrixLike,
    y: VectorLike,
    *,
    n_nonzero_coefs: Count | None = None,
    max_residual_norm: Real | None = None,
    noise_std: Real | None = None,
    t_max: Real | None = None,
    max_steps: Count | None = None,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: Real | VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    penalty_factor: Real | VectorLike | None = None,
    ridge: Real = 0,
    positive: bool = False,
    column_norms: Real | VectorLike | None = None,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Path:
    """The exact inverse scale space path: ``rho' = X'r / n``, rho a subgradient of |coef|_1.

    The model is constant between knots, and is least squares on its support, so it is not shrunk.

    Parameters
    ----------
    X : (n, p) array-like, data frame, sparse matrix, LinearOperator or Design
    y : (n,) array-like
    n_nonzero_coefs : int
        End at the first point with at least this many non-zeros. Included columns count.
    max_residual_norm, noise_std : float
        End once the residual's 2-norm is at most this, or its correlations look like this noise.
    t_max : float
        End at this time.
    max_steps : int
        End after this many knots.
    normalize, fit_intercept, sample_weight, sample_counts
        How X is scaled and its rows are weighted, as for `omp`.
    include, exclude, penalty_factor, ridge, positive
        The model, as for `omp`.
    column_norms, n_threads, progress
        As for `omp`.

    Returns
    -------
    Path
    """
    return _solve(ISS, core.iss_path, locals())


def lasso_path(
    X: MatrixLike,
    y: VectorLike,
    *,
    n_nonzero_coefs: Count | None = None,
    max_residual_norm: Real | None = None,
    noise_std: Real | None = None,
    t_max: Real | None = None,
    max_steps: Count | None = None,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: Real | VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    penalty_factor: Real | VectorLike | None = None,
    ridge: Real = 0,
    positive: bool = False,
    column_norms: Real | VectorLike | None = None,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Path:
    """The exact LASSO path: the minimiser of ``|coef|_1 + t |r|^2 / 2n``, so t = 1 / alpha.

    The model is linear in 1 / t between knots. A complete path's last point has ``t = inf``.
    With `ridge` this is the elastic net.

    Parameters
    ----------
    X : (n, p) array-like, data frame, sparse matrix, LinearOperator or Design
    y : (n,) array-like
    n_nonzero_coefs : int
        End at the first point with at least this many non-zeros. Included columns count.
    max_residual_norm, noise_std : float
        End once the residual's 2-norm is at most this, or its correlations look like this noise.
    t_max : float
        End at this time.
    max_steps : int
        End after this many knots.
    normalize, fit_intercept, sample_weight, sample_counts
        How X is scaled and its rows are weighted, as for `omp`.
    include, exclude, penalty_factor, ridge, positive
        The model, as for `omp`.
    column_norms, n_threads, progress
        As for `omp`.

    Returns
    -------
    Path
    """
    return _solve(LASSO, core.lasso_path, locals())


def lb_path(
    X: MatrixLike,
    y: LabelsLike | DenseLike,
    *,
    n_nonzero_coefs: Count | None = None,
    max_residual_norm: Real | None = None,
    noise_std: Real | None = None,
    t_max: Real | None = None,
    max_steps: Count | None = None,
    kappa: Real | None = None,
    step: Real | VectorLike | None = None,
    times: Real | VectorLike | None = None,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: Real | VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    penalty_factor: Real | VectorLike | None = None,
    positive: bool = False,
    groups: LabelsLike | None = None,
    loss: LossName = "squared",
    huber_delta: Real | None = None,
    offset: VectorLike | DenseLike | None = None,
    column_norms: Real | VectorLike | None = None,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Path:
    """The linearized Bregman iteration: ``z += step X'r / n``, then ``coef = kappa shrink(z)``.

    It runs until a stopping rule is met, or cannot be. The last of `times` and the last of several
    steps are rules too. With none, it runs to 100 times the first entry time. An unstable step,
    and a request that takes more than 1e8 iterations, are errors.

    Large operators, complex data and very large supports are solved by two products an iteration.
    Such a path holds only `times`, not each change of support, and `at` answers only there.

    Parameters
    ----------
    X : (n, p) array-like, data frame, sparse matrix, LinearOperator or Design
    y : (n,) array-like
    n_nonzero_coefs : int
        End at the first point with at least this many non-zeros. Included columns count.
    max_residual_norm, noise_std : float
        End once the residual's 2-norm is at most this, or its correlations look like this noise.
    t_max : float
        End at this time.
    max_steps : int
        End after this many iterations.
    kappa : float
        Damping, in the scaled problem's units of a coefficient. By default ten times the
        coefficient of the best single column.
    step : float, or one for each iteration
        By default it follows the active columns, at half of what is stable for them. The result's
        `steps` tells what was taken.
    times : array-like
        Times to record besides each change of support; the path ends at the last. By default 100,
        evenly spaced in log t.
    normalize, fit_intercept, sample_weight, sample_counts
        How X is scaled and its rows are weighted, as for `omp`.
    include, exclude, penalty_factor, positive
        The model, as for `omp`.
    groups, loss, huber_delta, offset, column_norms, n_threads, progress
        As for `omp`.

    Returns
    -------
    Path
    """
    return _solve_damped(LB, core.lb_path, locals())


def linearized_iss_path(
    X: MatrixLike,
    y: VectorLike,
    *,
    n_nonzero_coefs: Count | None = None,
    max_residual_norm: Real | None = None,
    noise_std: Real | None = None,
    t_max: Real | None = None,
    max_steps: Count | None = None,
    kappa: Real | None = None,
    times: Real | VectorLike | None = None,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: Real | VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    penalty_factor: Real | VectorLike | None = None,
    positive: bool = False,
    column_norms: Real | VectorLike | None = None,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Path:
    """The flow that `lb_path` tends to as its step shrinks, in closed form between events.

    It runs until a stopping rule is met, the last of `times`, or its rest. With no rule and no
    `times`, it runs to 100 times the first entry time.

    Parameters
    ----------
    X : (n, p) array-like, data frame, sparse matrix, LinearOperator or Design
    y : (n,) array-like
    n_nonzero_coefs : int
        End at the first point with at least this many non-zeros. Included columns count.
    max_residual_norm, noise_std : float
        End once the residual's 2-norm is at most this, or its correlations look like this noise.
    t_max : float
        End at this time.
    max_steps : int
        End after this many changes of support.
    kappa : float
        Damping, in the scaled problem's units of a coefficient. By default ten times the
        coefficient of the best single column.
    times : array-like
        Times to record besides each change of support; the path ends at the last. By default 100,
        evenly spaced in log t.
    normalize, fit_intercept, sample_weight, sample_counts
        How X is scaled and its rows are weighted, as for `omp`.
    include, exclude, penalty_factor, positive
        The model, as for `omp`.
    column_norms, n_threads, progress
        As for `omp`.

    Returns
    -------
    Path
    """
    return _solve_damped(FLOW, core.linearized_iss_path, locals())


def _call(solver: Solver, arguments: Arguments) -> Call:
    call = Call(solver, arguments)
    if call.has_many_signals and call.y.shape[1] != 1:
        raise ValueError(f"{solver.function} takes one signal, and y has shape {call.y.shape}")
    return call


def _solve(solver: Solver, function: _CoreSolver["core.Path"], arguments: Arguments) -> Path:
    def run(call: Call, options: "core.Options") -> Path:
        return path_from_core(function(call.X, call.y, options), call.problem, call.precision)

    call = _call(solver, arguments)
    return call.solve(run, call.problem.max_steps)


def _solve_damped(
    solver: Solver, function: _CoreSolver["core.BregmanPath"], arguments: Arguments
) -> Path:
    def run(call: Call, options: "core.Options") -> Path:
        found = function(call.X, call.y, options)
        chose_steps = call.problem.step is None and len(found.step_sizes) > 0
        runs = (found.step_sizes, found.step_counts) if chose_steps else None
        horizon = found.t_max if found.t_max < np.inf else None
        problem = call.problem._replace(kappa=found.kappa, t_max=horizon)
        replay = Replay.from_core(found.replay) if found.replay.kappa > 0 else None
        return path_from_core(found.path, problem, call.precision, found.means, replay, runs)

    call = _call(solver, arguments)
    if np.size(step := call.options.get("step", 0)) == 1 == np.ndim(step):
        # To the core, one step is the step of every iteration.
        call.options["max_steps"] = min(1, call.options.get("max_steps", 1))
    return call.solve(run, call.problem.max_steps)
