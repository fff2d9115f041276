"""Cross-validation of any path."""

import dataclasses
import functools
import warnings
from typing import Literal

import numpy as np
from typing_extensions import Unpack

from sparsepath._fit import Fit
from sparsepath._losses import loss_named, loss_of
from sparsepath._path import Path
from sparsepath._problem import StopReason
from sparsepath._stored import Stored
from sparsepath._threads import run_jobs
from sparsepath._typing import Axes, Count, FloatArray, IndexArray, LabelsLike, MatrixLike
from sparsepath.selection._criteria import Criterion, require_choice
from sparsepath.selection._curve import Curve, error_unit, fold_errors
from sparsepath.selection._data import SolverOptions, prepare
from sparsepath.selection._early_stop import cannot_win
from sparsepath.selection._folds import FoldsLike, Seed, make_folds
from sparsepath.selection._growth import (
    PathSolver,
    as_chosen,
    has_stopping_rule,
    is_cut_short,
    longer_paths,
)
from sparsepath.selection._refits import Refits
from sparsepath.selection._select import ScoredPath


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
    choose : {"min", "one_se"} or int
        Which of the two is `fit`, or the point that an estimator took.
    range_too_short : bool
        True if the path was cut where the error may still have been falling.
    """

    path: Path
    size: IndexArray
    fold_errors: FloatArray
    mean_error: FloatArray
    standard_error: FloatArray
    min_index: int
    one_se_index: int
    choose: str | int
    range_too_short: bool

    @property
    def index(self) -> int:
        """The chosen point."""
        if isinstance(self.choose, int):
            return self.choose
        return self.min_index if self.choose == "min" else self.one_se_index

    @property
    def fit(self) -> Fit:
        """The chosen model, `path[index]`."""
        return as_chosen(self.path[self.index])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the error curve, its standard error and both choices on `ax`, and return it."""
        from sparsepath.selection._curve_plot import plot_curve

        points = {"minimum": self.min_index, "one standard error": self.one_se_index}
        marks = {f"{name}: {self.size[k]} columns": k for name, k in points.items()}
        return plot_curve(self.path, self.mean_error, self.standard_error, marks, ax)

    def __repr__(self) -> str:
        return (
            f"CrossValidation(solver={self.path.problem.solver!r}, "
            f"folds={len(self.fold_errors)}, point={self.index} of {len(self.path)}, "
            f"size={self.size[self.index]}, error={self.mean_error[self.index]:.4g})"
        )


def cross_validate(
    solver: PathSolver,
    X: MatrixLike,
    y: LabelsLike,
    *,
    cv: FoldsLike = None,
    choose: Literal["min", "one_se"] = "min",
    sample_groups: LabelsLike | None = None,
    random_state: Seed = 0,
    n_threads: Count | None = None,
    progress: bool = False,
    **options: Unpack[SolverOptions],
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
    cv : int, scikit-learn splitter, or iterable of (train, test) row indices, default 5
        A number makes that many random folds, with each class shared out evenly.
    choose : {"min", "one_se"}
        The lowest mean error, or the first point within one standard error of it.
    sample_groups : array-like of shape (n,), optional
        Rows with one label stay in one fold. A splitter gets them as its `groups`.
    random_state : int, Generator, RandomState or None
        Seeds the random folds. The default gives the same ones each time.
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
    design, response, rest = prepare(X, y, options, n_threads)
    folds = make_folds(
        cv, design, response, loss_named(rest.get("loss")), sample_groups, random_state
    )
    for path in longer_paths(solver, design, response, rest | {"n_threads": n_threads}):
        measure = functools.partial(fold_errors, solver, design, response, path, rest)
        errors = run_jobs(measure, folds, design.shape, n_threads=n_threads, progress=progress)
        curve = Curve(design, path, folds, np.array(errors))
        if has_stopping_rule(rest) or (
            curve.has_passed_minimum()
            and not _may_fall_again(path, Refits(design, response, path.problem, n_threads))
        ):
            break
    too_short = is_cut_short(path) and not curve.has_passed_minimum() and curve.ends_near_minimum()
    if too_short:
        warnings.warn(
            f"the held-out error is lowest near the end of the path (point {curve.lowest} of "
            f"{len(path)}), which {path.stop_reason.value} cut short: a longer one may do better",
            stacklevel=2,
        )
    return summarised(curve, choose, too_short)


def summarised(curve: Curve, choose: str | int, too_short: bool = False) -> CrossValidation:
    """The result for a curve, in y's own units."""
    unit, lowest = error_unit(curve.path), curve.lowest
    return CrossValidation(
        path=curve.path,
        size=curve.sizes,
        fold_errors=curve.errors * unit * unit,
        mean_error=curve.mean * unit * unit,
        standard_error=curve.spread * unit * unit,
        min_index=lowest,
        one_se_index=int(np.argmax(curve.mean <= curve.mean[lowest] + curve.spread[lowest])),
        choose=choose,
        range_too_short=too_short,
    )


def _may_fall_again(path: Path, refits: Refits) -> bool:
    """With many true columns of equal strength, the error too can rise before it plunges."""
    if path.stop_reason != StopReason.N_NONZERO_COEFS or not loss_of(path.problem).is_least_squares:
        return False
    return not cannot_win(ScoredPath(path, Criterion("ebicc", path), refits), refits)
