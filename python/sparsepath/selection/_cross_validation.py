"""Cross-validation of any path."""

import dataclasses
import math
import warnings
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sparsepath._design import Design
from sparsepath._fit import Fit
from sparsepath._path import Path
from sparsepath._problem import StopReason
from sparsepath._stored import Stored
from sparsepath._typing import Array, MatrixLike
from sparsepath.selection._criteria import Criterion, require_choice
from sparsepath.selection._folds import Fold, held_out_errors, make_folds
from sparsepath.selection._growth import (
    STOPPING_RULES,
    TIME_FACTOR,
    Solver,
    has_reached_noise,
    is_cut_short,
    longer_paths,
    solve_path,
)
from sparsepath.selection._resampling import on_rows, prepare, row_weights, run_jobs
from sparsepath.selection._supports import Supports

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Stored):
    """The held-out error of each of the K points of a path.

    Attributes
    ----------
    path : Path
        The path on all rows.
    size : ndarray of shape (K,)
        Columns in use at each point, not counting the included ones.
    fold_errors : ndarray of shape (n_folds, K)
        Mean squared error, or mean deviance, on each fold's held-out rows.
    mean_error, standard_error : ndarray of shape (K,)
        Their mean, with folds weighted by their rows, and its standard error.
    min_index : int
        The point with the lowest mean error.
    one_se_index : int
        The first point within one standard error of that.
    choose : {"min", "one_se"}
        Which of the two is `fit`.
    range_too_short : bool
        True if the path was cut where the error may still have been falling.
    """

    path: Path
    size: Array
    fold_errors: Array
    mean_error: Array
    standard_error: Array
    min_index: int
    one_se_index: int
    choose: str
    range_too_short: bool

    @property
    def index(self) -> int:
        """The chosen point."""
        return self.min_index if self.choose == "min" else self.one_se_index

    @property
    def fit(self) -> Fit:
        """The chosen model, `path[index]`."""
        return self.path[self.index]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the error curve, its standard error and both choices on `ax`, and return it."""
        from sparsepath.selection._curve_plot import plot_curve

        return plot_curve(self, ax)

    def __repr__(self) -> str:
        return (
            f"CrossValidation(solver={self.path.problem.solver!r}, "
            f"folds={len(self.fold_errors)}, point={self.index} of {len(self.path)}, "
            f"size={self.size[self.index]}, error={self.mean_error[self.index]:.4g})"
        )


def cross_validate(
    solver: Solver,
    X: MatrixLike,
    y: MatrixLike,
    *,
    cv: Any = 5,
    choose: Literal["min", "one_se"] = "min",
    sample_groups: Any = None,
    n_threads: int | None = None,
    progress: bool = False,
    **options: Any,
) -> CrossValidation:
    """Choose a point of a path by its error on held-out rows.

    The path is solved on all rows. Each fold is centred and scaled on its own training rows, and
    followed over the same times (for OMP, the same steps).

    Parameters
    ----------
    solver : callable
        `omp_path`, `iss_path`, `lasso_path`, `lb_path` or `linearized_iss_path`.
    X : array-like, sparse matrix, LinearOperator or Design of shape (n, p)
    y : array-like of shape (n,)
    cv : int, scikit-learn splitter, or iterable of (train, test) row indices
        A number makes that many folds of consecutive rows, stratified for class labels.
    choose : {"min", "one_se"}
        The lowest mean error, or the first point within one standard error of it.
    sample_groups : array-like of shape (n,), optional
        Passed to the splitter, for `GroupKFold` and its kin.
    n_threads : int, optional
        Shared among the folds. It never changes the result.
    progress : bool
        Show a bar over the folds.
    **options
        For the solver. With no stopping rule, the path is lengthened until the error has clearly
        passed its minimum. With one, a minimum at the end of the range gives a warning.

    Returns
    -------
    CrossValidation
        The curve, and the chosen model as `fit`.
    """
    require_choice(choose, "choose", ("min", "one_se"))
    design, response = prepare(X, y, options, n_threads)
    folds = make_folds(cv, design, response, options.get("loss"), sample_groups)
    for path in longer_paths(solver, design, response, options | {"n_threads": n_threads}):
        curve = _Curve(solver, design, response, path, options)
        curve.measure(folds, n_threads, progress)
        if curve.has_passed_minimum():
            break
    too_short = is_cut_short(path) and not curve.has_passed_minimum() and curve.ends_near_minimum()
    if too_short:
        warnings.warn(
            f"the held-out error is lowest near the end of the path (point {curve.lowest} of "
            f"{len(path)}), which {path.stop_reason.value} cut short: a longer one may do better",
            stacklevel=2,
        )
    return curve.record(choose, too_short)


class _Curve:
    """The errors of one path's points, in a unit that keeps their squares representable."""

    def __init__(
        self, solver: Solver, design: Design, y: Array, path: Path, options: dict[str, Any]
    ) -> None:
        self._solver, self._design, self._y, self._path = solver, design, y, path
        self._sizes = Supports(path, Criterion("bic", path[0])).sizes
        self._times = _comparison_times(path)
        self._options = _fold_options(path, self._times, options)
        self._unit = (
            (float(path.residual_norm[0]) or 1.0) if path.problem.loss == "squared" else 1.0
        )

    def measure(self, folds: list[Fold], n_threads: int | None, progress: bool) -> None:
        self._errors = np.array(
            run_jobs(self._fold_errors, folds, self._design, n_threads=n_threads, progress=progress)
        )
        weights = row_weights(self._design)
        shares = np.array([weights[test].sum() for _, test in folds])
        self._mean = np.average(self._errors, axis=0, weights=shares)
        variance = np.average((self._errors - self._mean) ** 2, axis=0, weights=shares)
        self._spread = np.sqrt(variance / max(len(folds) - 1, 1))
        self.lowest = int(self._mean.argmin())
        self._band = self._mean[self.lowest] + self._spread[self.lowest]

    def has_passed_minimum(self) -> bool:
        """Whether the curve is known well beyond its minimum."""
        path, mean = self._path, self._mean
        if path.stop_reason == StopReason.T_MAX and path.problem.kappa is not None:
            # A Bregman path never ends: it is done when time no longer buys anything.
            gain = mean[path.t <= path.t[-1] / TIME_FACTOR].min() - mean[self.lowest]
            negligible = max(self._spread[self.lowest], 0.01 * mean[0])
            return has_reached_noise(path, self._design) and bool(gain <= negligible)
        return bool(2 * self._sizes[self.lowest] <= self._sizes[-1] and mean[-1] > self._band)

    def ends_near_minimum(self) -> bool:
        """Whether the minimum is in the last tenth of the points."""
        return self.lowest >= 0.9 * (len(self._path) - 1)

    def record(self, choose: str, too_short: bool) -> CrossValidation:
        """The result, in the units of y."""
        errors = np.vstack([self._errors, self._mean, self._spread]) * self._unit * self._unit
        errors.flags.writeable = self._sizes.flags.writeable = False
        return CrossValidation(
            path=self._path,
            size=self._sizes,
            fold_errors=errors[:-2],
            mean_error=errors[-2],
            standard_error=errors[-1],
            min_index=self.lowest,
            one_se_index=int(np.argmax(self._mean <= self._band)),
            choose=choose,
            range_too_short=too_short,
        )

    def _fold_errors(self, fold: Fold, n_threads: int) -> Array:
        train, test = fold
        options = self._options | {"n_threads": n_threads}
        path = solve_path(self._solver, on_rows(self._design, train, n_threads), self._y, options)
        return held_out_errors(path, self._times, self._design, self._y, test, self._unit)


def _comparison_times(path: Path) -> Array:
    """The time at which the folds stand in for each point."""
    times = np.array(path.t, dtype=np.float64)
    if path.problem.solver == "iss":
        # An ISS point holds until the next knot, and each fold has its own knots: compare in the
        # middle of the interval, on the logarithmic scale.
        times[:-1] = np.sqrt(times[:-1]) * np.sqrt(times[1:])
        if path.complete and len(path) > 1:
            times[-1] = math.inf
    return times


def _fold_options(path: Path, times: Array, options: dict[str, Any]) -> dict[str, Any]:
    """The solver options that make a fold cover `times`."""
    problem = path.problem
    limits = {name: value for name, value in options.items() if name not in STOPPING_RULES}
    # Folds carry no column names.
    limits |= {name: getattr(problem, name) for name in ("include", "exclude") if name in options}
    if times[-1] == 0:
        return limits | {"max_steps": 0}
    if problem.kappa is not None:
        return limits | {"kappa": problem.kappa, "times": np.unique(times[1:])}
    return limits | {"t_max": times[-1] if math.isfinite(times[-1]) else None}
