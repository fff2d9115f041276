"""Check a result against the conditions that define it, without the solver's code."""

import numpy as np

from sparsepath import BatchFit, Path, _solvers
from sparsepath._typing import DenseLike, LabelsLike, MatrixLike, VectorLike
from sparsepath.diagnostics._certify._bregman import check_bregman
from sparsepath.diagnostics._certify._common import check_model, check_support, check_timeline
from sparsepath.diagnostics._certify._exact_paths import check_iss, check_lasso
from sparsepath.diagnostics._certify._frame import Findings, Frame
from sparsepath.diagnostics._certify._greedy import check_omp
from sparsepath.diagnostics._certify._inputs import Result, read_frames
from sparsepath.diagnostics._certify._lasso_point import check_lasso_point
from sparsepath.diagnostics._certify._real_linear import as_real_problem

_CERTIFIERS = {
    _solvers.OMP: check_omp,
    _solvers.OMP_GRAM: check_omp,
    _solvers.ISS: check_iss,
    _solvers.LASSO: check_lasso,
    _solvers.LASSO_POINT: check_lasso_point,
    _solvers.NNLS: check_lasso_point,
    _solvers.LB: check_bregman,
    _solvers.FLOW: check_bregman,
}


def certify(
    X: MatrixLike,
    y: DenseLike | LabelsLike,
    result: Result,
    *,
    mask: DenseLike | VectorLike | None = None,
) -> float:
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
    X: MatrixLike,
    y: DenseLike | LabelsLike,
    result: Result,
    *,
    mask: DenseLike | VectorLike | None = None,
) -> dict[str, float]:
    """Name each condition that `certify` checks, with its largest violation."""
    if not isinstance(result, Result):
        raise TypeError(f"result must be a Fit, BatchFit or Path, got {type(result).__name__}")
    X, y, result = as_real_problem(X, y, result)
    largest: dict[str, float] = {}
    with np.errstate(all="ignore"):  # a wrong result may overflow, which is a finding
        for frame, part in read_frames(X, y, result, mask):
            for name, found in _check(frame, part):
                worst = float(np.asarray(found).max(initial=0))
                largest[name] = max(largest.get(name, 0.0), np.inf if np.isnan(worst) else worst)
    return largest


def _check(frame: Frame, result: Result) -> Findings:
    coef = result.coef
    coef = coef.reshape(frame.matrix.p, -1) if isinstance(coef, np.ndarray) else coef.tocsc()
    points = frame.points(coef, result.intercept)
    if not np.isfinite(points.magnitude).all():
        yield "finite coefficients", np.inf
        return
    residual_norm = result.residual_norm
    if isinstance(result, BatchFit):
        residual_norm = np.hypot.reduce(residual_norm, dtype=np.float64)
    yield from check_model(frame, points, result.intercept, residual_norm)
    if isinstance(result, Path):
        yield from check_timeline(frame, points, result)
        if not (np.diff(result.t) >= 0).all():
            return  # nothing can be integrated over times that are out of order
    else:
        result = result[0] if isinstance(result, BatchFit) else result
        yield from check_support(result)
    yield from _CERTIFIERS[frame.solver](frame, points, result)
