"""The dual variable of a path."""

import numpy as np

from sparsepath import Path
from sparsepath._arrays import as_numbers
from sparsepath._losses import loss_of
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._typing import Array, MatrixLike, Real, VectorLike
from sparsepath.diagnostics._arguments import require_path
from sparsepath.diagnostics._certify._inputs import read_frames
from sparsepath.diagnostics._certify._pieces import shrink
from sparsepath.diagnostics._certify._real_linear import as_real_problem


def dual(X: MatrixLike, y: VectorLike, path: Path, t: Real | VectorLike) -> Array:
    """Compute the subgradient rho of the 1-norm that goes with a path at time `t`.

    A column enters when its rho reaches 1 in magnitude, so the rest show how near each came. For
    ISS, ``rho = t X'(y - X mean(t)) / n`` on the scaled problem. Bregman clips that to [-1, 1],
    and LASSO has its own coefficients in place of the mean.

    Parameters
    ----------
    X, y
        The data that gave `path`.
    path : Path
        From `iss_path`, `lasso_path`, `linearized_iss_path`, or `lb_path` with the squared loss.
    t : float or array_like of shape (T,)

    Returns
    -------
    ndarray of shape (p,) or (p, T)
        0 for included, excluded and dead columns. With `positive` it has no lower bound.
    """
    require_path(path)
    X, response, path = as_real_problem(X, y, path)
    problem = path.problem
    solver = solver_of(problem)
    if solver.greedy or not loss_of(problem).is_least_squares:
        raise ValueError("path must be of ISS, LASSO or Bregman, with the squared loss")
    times = as_numbers(t, "t").astype(np.float64)
    if times.ndim > 1 or not (times >= 0).all():
        raise ValueError(f"t must be a time or a vector of times, each at least 0, got {t!r}")
    flat = times.reshape(-1)
    if path.complete:  # rho has come to rest, and going on would only magnify rounding
        flat = np.minimum(flat, path.t[np.isfinite(path.t)][-1])
    coef = np.zeros((problem.n_features, len(flat)))
    path.at(flat.max(initial=0))  # refuses a time past the end
    if solver.interpolation is Interpolation.ITERATION and len(path) > 1:
        steps = path._steps  # go back to where the iterate in force began
        nearest = steps.nearest(flat)
        flat = steps.time(nearest - (steps.time(nearest) > flat * (1 + 1e-13)))
    integrates = solver.interpolation is not Interpolation.INVERSE_TIME
    for k, time in enumerate(flat):
        coef[:, k] = path.mean_at(time) if integrates else path.at(time).coef
    frame = next(read_frames(X, response, path, None))[0]
    found = np.hstack([each for _, each in frame.gradients(frame.points(coef, 0 * flat))])
    z = ((frame.pull * frame.candidates)[:, None] * frame.clock(flat))[..., None] * found
    rho: Array = z - shrink(z, problem.groups, problem.positive)
    return rho.reshape(problem.n_features, *times.shape)
