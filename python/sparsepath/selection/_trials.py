"""Several paths of one problem, tried on the same folds and compared row by row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from sparsepath._path import Path
from sparsepath._solvers import solver_of
from sparsepath._threads import run_jobs
from sparsepath._typing import FloatArray, IndexArray
from sparsepath.selection._cross_validation import CrossValidation, summarised
from sparsepath.selection._curve import Curve, comparison_times, error_unit, fold_options
from sparsepath.selection._data import on_rows
from sparsepath.selection._folds import make_folds
from sparsepath.selection._growth import MAX_ITERATIONS
from sparsepath.selection._held_out import Models
from sparsepath.selection._task import Task

_Result = TypeVar("_Result")

# Each candidate point of a path is this much further along than the one before.
_POINT_RATIO = 1.25
# A path that shrinks has no sizes to count by: it is scored at this many times.
_TIMES = 30
_LARGEST_DEVIANCE = 100


@dataclass(frozen=True)
class Trial:
    """A path on all rows, the same on each fold, and how some of its points predict."""

    path: Path
    fold_paths: list[Path]
    points: IndexArray
    losses: FloatArray  # (points, held-out rows), in squares of `error_unit`
    errors: FloatArray  # their weighted means
    handicap: float = 1.0  # a factor on the errors, in any comparison with other trials

    @property
    def error(self) -> float:
        """The lowest of the errors."""
        return self.handicap * float(self.errors.min())


class Trials:
    """One problem and its folds, each of which is centred and scaled once.

    Attributes
    ----------
    shares : ndarray
        The weight of each held-out row, fold after fold. They sum to 1.
    variance_shares : ndarray
        What the variance of a row's loss adds to the variance of the weighted mean.
    """

    def __init__(self, task: Task) -> None:
        self.task, design = task, task.design
        self.folds = folds = make_folds(
            task.cv, design, task.y, task.loss, task.sample_groups, task.random_state
        )
        self.designs = self.on_folds(lambda k, threads: on_rows(design, folds[k].train, threads))
        rows = np.concatenate([fold.test for fold in folds])
        weights = np.concatenate([fold.weights(design) for fold in folds])
        self.shares = weights / weights.sum()
        # A row that stands for several is that many observations; one held out twice is still one.
        counts = np.concatenate([fold.test_counts for fold in folds])
        observed = 1 if design.sample_counts is None else design.sample_counts[rows]
        repeats = np.maximum(np.bincount(rows, counts)[rows] / observed, 1)
        self.variance_shares = self.shares**2 * repeats / counts
        self.effective_rows = 1 / float(self.variance_shares.sum())
        self.is_wide = design.shape[1] > design.effective_samples

    def on_folds(self, work: Callable[[int, int], _Result]) -> list[_Result]:
        """``work(fold number, threads)`` for each fold."""
        jobs, threads = range(len(self.folds)), self.task.options.get("n_threads")
        return run_jobs(work, jobs, self.task.design.shape, n_threads=threads)

    def follow(self, path: Path, *, end_only: bool = False) -> Trial:
        """Follow `path` on each fold, and score its end and some of the points before."""
        task, times, unit = self.task, comparison_times(path), error_unit(path)
        limits = dict(fold_options(path, times, task.options))
        if path.problem.ridge:
            limits["ridge"] = path.problem.ridge
        if task.solver.damped:  # steps grow, so a count from the first would refuse long times
            limits.setdefault("max_steps", MAX_ITERATIONS)
        points = np.array([len(path) - 1]) if end_only else _spread_points(path)

        def work(k: int, threads: int) -> tuple[Path, FloatArray]:
            own = task.function(self.designs[k], task.y, **limits | {"n_threads": threads})
            models = Models.along(own, times[points])
            return own, models.losses(task.design, task.y, self.folds[k].test, unit)

        paths, parts = zip(*self.on_folds(work), strict=True)
        losses = np.concatenate(parts, axis=1)
        errors = self.mean(losses)
        if task.loss.compares_rows:
            # Only differences of this deviance mean anything. Its exponential has the ratios of a
            # squared error, which are what the search looks at.
            errors = np.exp(np.minimum(errors, _LARGEST_DEVIANCE))
        return Trial(path, list(paths), points, losses, errors)

    def mean(self, losses: FloatArray) -> FloatArray:
        """The weighted mean over the held-out rows, which are the last axis."""
        return np.asarray(np.einsum("...r,r->...", losses, self.shares))

    def summary(self, trial: Trial, choose: str | int) -> CrossValidation:
        """The errors of all the points of a trial's path."""
        task, times, unit = self.task, comparison_times(trial.path), error_unit(trial.path)

        def work(k: int, _: int) -> FloatArray:
            models = Models.along(trial.fold_paths[k], times)
            return models.errors(task.design, task.y, self.folds[k], unit)

        errors = np.array(self.on_folds(work))
        return summarised(Curve(task.design, trial.path, self.folds, errors), choose)


def _spread_points(path: Path) -> IndexArray:
    points, count = [0], len(path)
    if solver_of(path.problem).shrinks and count > _TIMES:
        start, end = np.log(path.t[[1, -2]])
        times = np.exp(np.linspace(start, end, _TIMES - 1, endpoint=False))
        return np.unique([0, *path.t.searchsorted(times), count - 1])
    while points[-1] < count - 1:
        points.append(min(max(points[-1] + 1, round(points[-1] * _POINT_RATIO)), count - 1))
    return np.array(points)
