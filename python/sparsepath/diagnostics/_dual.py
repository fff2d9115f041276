"""The dual variable of a path."""

import numpy as np
from numpy.typing import ArrayLike

from sparsepath import Path
from sparsepath._arrays import as_numbers
from sparsepath._replay import iterate_at
from sparsepath._typing import Array, MatrixLike
from sparsepath.diagnostics._arguments import require_path
from sparsepath.diagnostics._certify._inputs import read_frames
from sparsepath.diagnostics._certify._pieces import shrink


def dual(X: MatrixLike, y: ArrayLike, path: Path, t: ArrayLike) -> Array:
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
    problem = path.problem
    if problem.solver == "omp" or problem.loss != "squared":
        raise ValueError("path must be of ISS, LASSO or Bregman, with the squared loss")
    times = as_numbers(t, "t").astype(np.float64)
    if times.ndim > 1 or not (times >= 0).all():
        raise ValueError(f"t must be a time or a vector of times, each at least 0, got {t!r}")
    flat = times.reshape(-1)
    if path.complete:  # rho has come to rest, and going on would only magnify rounding
        flat = np.minimum(flat, path.t[np.isfinite(path.t)][-1])
    coef = np.zeros((problem.n_features, len(flat)))
    path.at(flat.max(initial=0))  # refuses a time past the end
    if problem.solver == "lb" and len(path) > 1:  # go back to where the iterate in force began
        step = problem.step
        counts = np.array([iterate_at(step, time) for time in flat], np.int64)
        flat = counts * step if np.ndim(step) == 0 else np.append(0, np.cumsum(step))[counts]
    for k, time in enumerate(flat):
        coef[:, k] = path.at(time).coef if problem.solver == "lasso" else path.mean_at(time)
    frame = next(read_frames(X, y, path, None))[0]
    residual = frame.points(coef, np.zeros(len(flat))).residual
    pull = frame.pull * frame.candidates
    z = (pull[:, None] * frame.clock(flat))[..., None] * frame.matrix.correlate(residual)
    rho: Array = z - shrink(z, problem.groups, problem.positive)
    return rho.reshape(problem.n_features, *times.shape)
