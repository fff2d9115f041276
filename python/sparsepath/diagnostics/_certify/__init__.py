"""Check a result against the conditions that define it, without the solver's code."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sparsepath import BatchFit, Fit, Path
from sparsepath._typing import MatrixLike
from sparsepath.diagnostics._certify._bregman import check_bregman, iteration_counts
from sparsepath.diagnostics._certify._common import check_model, check_support, check_timeline
from sparsepath.diagnostics._certify._exact_paths import check_iss, check_iss_point, check_lasso
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points
from sparsepath.diagnostics._certify._greedy import check_omp
from sparsepath.diagnostics._certify._inputs import Result, read_frames
from sparsepath.diagnostics._certify._stopping import check_horizon, check_rules, check_size_limit


def certify(X: MatrixLike, y: ArrayLike, result: Result, *, mask: ArrayLike | None = None) -> float:
    """Measure the largest relative violation of the conditions that define a result.

    Those are OMP's greedy choices and refits, the inclusion of ISS, LASSO's optimality conditions
    or Bregman's recursion; and for all of them the constraints, intercepts, residual norms and
    stopping rules. They are recomputed in NumPy from the raw data.

    Parameters
    ----------
    X, y
        What the solver was given. For `omp_gram`, G and Xy or the X and y behind them.
    result : Fit, BatchFit or Path
        Its options are read from ``result.problem``. A `Fit` taken from a path has lost its time:
        OMP's is still checked in full, LASSO's for optimality at some time, and that of ISS only as
        a least-squares fit on its support. Bregman's is refused.
    mask : array_like of bool, optional
        The solver's `mask`.

    Returns
    -------
    float
        Relative to the size of the terms in each condition: near the rounding unit of the
        coefficients for a right result, 1 for a broken yes-or-no condition, infinite for NaN.

    See Also
    --------
    violations : The same, condition by condition.
    """
    return max(violations(X, y, result, mask=mask).values(), default=0.0)


def violations(
    X: MatrixLike, y: ArrayLike, result: Result, *, mask: ArrayLike | None = None
) -> dict[str, float]:
    """Name each condition that `certify` checks, with its largest violation."""
    if not isinstance(result, Result):
        raise TypeError(f"result must be a Fit, BatchFit or Path, got {type(result).__name__}")
    if isinstance(result, Fit) and result.problem.solver in ("lb", "linearized_iss"):
        raise ValueError("a Bregman iterate is defined by those before it: pass the whole Path")
    largest: dict[str, float] = {}
    with np.errstate(all="ignore"):  # a wrong result may overflow, which is a finding
        for frame, part in read_frames(X, y, result, mask):
            for name, found in _check(frame, part):
                worst = float(np.asarray(found).max(initial=0))
                largest[name] = max(largest.get(name, 0.0), np.inf if np.isnan(worst) else worst)
    return largest


def _check(frame: Frame, result: Result) -> Findings:
    coef = result.coef if sparse.issparse(result.coef) else result.coef.reshape(frame.matrix.p, -1)
    points = frame.points(coef, result.intercept)
    if not np.isfinite(points.magnitude).all():
        yield "finite coefficients", np.inf
        return
    residual_norm = result.residual_norm
    if isinstance(result, BatchFit):
        residual_norm = np.hypot.reduce(residual_norm, dtype=np.float64)
    yield from check_model(frame, points, result.intercept, residual_norm)
    if isinstance(result, Path):
        yield from _check_path(frame, points, result)
    else:
        fit = result[0] if isinstance(result, BatchFit) else result
        yield from _check_fit(frame, points, fit)


def _check_fit(frame: Frame, points: Points, fit: Fit) -> Findings:
    yield from check_support(fit)
    if frame.problem.solver == "iss":
        yield from check_iss_point(frame, points)
    elif frame.problem.solver == "lasso":
        yield from check_lasso(frame, points, None)
    else:
        yield from check_omp(frame, points, fit.selected, fit.stop_reason, whole_path=False)


def _check_path(frame: Frame, points: Points, path: Path) -> Findings:
    timeline = list(check_timeline(frame, points, path))
    yield from timeline
    if timeline[0][1]:
        return  # nothing can be integrated over times that are out of order
    solver = frame.problem.solver
    if solver == "omp":
        yield "times", path.t != np.arange(len(path))
        yield from check_omp(frame, points, path[-1].selected, path.stop_reason, whole_path=True)
        yield from check_horizon(path, len(path) - 1)
        return
    steps: int | None = len(path) - 1
    if solver == "iss":
        yield from check_iss(frame, points, path.t)
    elif solver == "lasso":
        yield from check_lasso(frame, points, path.t)
    else:
        yield from check_bregman(frame, points, path)
        steps = int(iteration_counts(path)[0][-1]) if solver == "lb" else None
    misfit = frame.misfit(points.fitted)
    yield from check_rules(frame, path.stop_reason, points.residual, misfit, points.magnitude)
    yield from check_size_limit(path, points.coef.any(axis=2).sum(axis=0))
    yield from check_horizon(path, steps)
