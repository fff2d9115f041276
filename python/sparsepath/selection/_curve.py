"""A path's cross-validation curve, and whether it reaches far enough."""

import math

import numpy as np

from sparsepath._design import Design
from sparsepath._losses import loss_of
from sparsepath._path import Path
from sparsepath._problem import StopReason
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._typing import Array, FloatArray
from sparsepath.selection._data import on_rows
from sparsepath.selection._folds import Fold
from sparsepath.selection._growth import (
    STOPPING_RULES,
    TIME_FACTOR,
    Options,
    PathSolver,
    has_reached_noise,
    solve_path,
)
from sparsepath.selection._held_out import Models
from sparsepath.selection._supports import Supports


class Curve:
    """The held-out errors of one path's points, in squares of `error_unit`."""

    def __init__(self, design: Design, path: Path, folds: list[Fold], errors: FloatArray) -> None:
        self._design, self.path, self.errors = design, path, errors
        self.sizes = Supports(path).sizes
        self._shares = np.array([fold.weights(design).sum() for fold in folds])
        self.mean, self.spread = self._mean_and_error(errors)
        self.lowest = int(self.mean.argmin())

    def has_passed_minimum(self) -> bool:
        """Whether the curve is known well beyond its minimum."""
        path, mean = self.path, self.mean
        if path.stop_reason == StopReason.T_MAX and solver_of(path.problem).damped:
            # A Bregman path never ends: it is done when time no longer buys anything.
            gain = mean[path.t <= path.t[-1] / TIME_FACTOR].min() - mean[self.lowest]
            negligible = max(self.spread[self.lowest], 0.01 * mean[0])
            return has_reached_noise(path, self._design) and bool(gain <= negligible)
        # Fold by fold, since most of what tells one fold from another is common to both points.
        rise, error = self._mean_and_error(self.errors[:, -1] - self.errors[:, self.lowest])
        return bool(2 * self.sizes[self.lowest] <= self.sizes[-1] and rise > 2 * error)

    def ends_near_minimum(self) -> bool:
        """Whether the minimum is in the last tenth of the points."""
        return self.lowest >= 0.9 * (len(self.path) - 1)

    def _mean_and_error(self, by_fold: FloatArray) -> tuple[FloatArray, FloatArray]:
        mean = np.average(by_fold, axis=0, weights=self._shares)
        variance = np.average((by_fold - mean) ** 2, axis=0, weights=self._shares)
        return mean, np.sqrt(variance / max(len(by_fold) - 1, 1))


def error_unit(path: Path) -> float:
    """What residuals are divided by before they are squared."""
    if loss_of(path.problem).is_least_squares:
        return float(path.residual_norm[0]) or 1.0
    return path.problem.robust_noise_std or 1.0


def fold_errors(
    solver: PathSolver,
    design: Design,
    y: Array,
    path: Path,
    options: Options,
    fold: Fold,
    n_threads: int,
) -> FloatArray:
    """One fold's error for each point of `path`."""
    times = comparison_times(path)
    limits = {**fold_options(path, times, options), "n_threads": n_threads}
    own = solve_path(solver, on_rows(design, fold.train, n_threads), y, limits)
    return Models.along(own, times).errors(design, y, fold, error_unit(path))


def comparison_times(path: Path) -> FloatArray:
    """The time at which the folds stand in for each point."""
    times = np.array(path.t, dtype=np.float64)
    solver = solver_of(path.problem)
    if solver.interpolation is Interpolation.CONSTANT and not solver.greedy:
        # An ISS point holds until the next knot, and each fold has its own knots: compare in the
        # middle of the interval, on the logarithmic scale.
        times[:-1] = np.sqrt(times[:-1]) * np.sqrt(times[1:])
        if path.complete and len(path) > 1:
            times[-1] = math.inf
    return times


def fold_options(path: Path, times: FloatArray, options: Options) -> Options:
    """The solver options that make a fold cover `times`."""
    problem = path.problem
    limits = {name: value for name, value in options.items() if name not in STOPPING_RULES}
    # Folds carry no column names.
    limits |= {name: getattr(problem, name) for name in ("include", "exclude") if name in options}
    if problem.huber_delta is not None:  # their errors must be of one loss
        limits["huber_delta"] = problem.huber_delta
    if times[-1] == 0:
        return limits | {"max_steps": 0}
    if solver_of(problem).damped:
        return limits | {"kappa": problem.kappa, "times": np.unique(times[1:])}
    return limits | {"t_max": times[-1] if math.isfinite(times[-1]) else None}
