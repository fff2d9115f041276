"""`Path`: a sequence of models, and what lies between them."""

import functools
import math
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from scipy.sparse import csc_array

from sparsepath._arrays import as_numbers, as_real
from sparsepath._coefficients import Compressed, columns_in_precision, lazy_coef
from sparsepath._core import core
from sparsepath._fit import BatchFit, Fit, Models, checked_index
from sparsepath._prediction import coefficient_frame
from sparsepath._problem import REASONS, Problem, StopReason, Work
from sparsepath._replay import Advance, Replay
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._steps import Steps
from sparsepath._stored import Fields, Stored, stored_fields
from sparsepath._typing import (
    Array,
    DataFrame,
    FloatArray,
    IndexArray,
    MatrixLike,
    Real,
    VectorLike,
)

_EVENT = np.dtype([("time", np.float64), ("column", np.int64), ("entered", np.bool_)])


@lazy_coef
@dataclass(frozen=True, eq=False, repr=False)
class Path(Models, Stored):
    """K models at increasing times. ``path[k]`` and ``path.at(t)`` are a `Fit`.

    Attributes
    ----------
    t : (K,) ndarray
        Starts at 0, where only the intercept and included columns are in the model.
    coef : (p, K) scipy.sparse.csc_array
        For multinomial loss with C classes it is (p, K * C), with point k from column k * C on.
    intercept : (K,) ndarray, or (K * C,)
    residual_norm : (K,) ndarray
    stop_reason : StopReason
    events : record array with fields ``time``, ``column`` and ``entered``
        Each time that a column entered or left.
    complete : bool
        Whether the last point holds for ever.
    problem : Problem
    work : Work
    column_norms : (p,) ndarray
        As in Design; times `coef`, they put all columns on one scale. Only upper bounds for an
        operator whose norms the solve did not need, and None if stored by 0.1.0.
    """

    t: FloatArray
    coef: csc_array
    intercept: Array
    residual_norm: FloatArray
    stop_reason: StopReason
    events: np.recarray[Any, Any]
    complete: bool
    problem: Problem
    work: Work
    _selected: IndexArray  # OMP: all picks, and how many of them each point has
    _pick_counts: IndexArray
    _means: Compressed | None = None  # Bregman: the temporal mean at each point
    _replay: Replay | None = None
    column_norms: FloatArray | None = None
    _step_runs: tuple[FloatArray, IndexArray] | None = None  # if they are not problem.step

    @property
    def step_runs(self) -> tuple[FloatArray, IndexArray]:
        """The steps of `lb_path` as (sizes, counts): ``counts[i]`` steps of ``sizes[i]``."""
        if self._interpolation is not Interpolation.ITERATION:
            raise AttributeError("only a path from lb_path has steps")
        if len(self) == 1:
            return np.empty(0), np.empty(0, np.int64)
        sizes, counts = self._steps.between(0, self._steps.nearest(self.t[-1:]))
        return sizes.copy(), counts[:, 0]

    @property
    def steps(self) -> FloatArray:
        """The step of each iteration of `lb_path`. Passing it as `step` repeats the path."""
        return np.repeat(*self.step_runs)

    @functools.cached_property
    def _steps(self) -> Steps:
        if self._step_runs is not None:
            return Steps(*self._step_runs)
        sizes = np.atleast_1d(1.0 if self.problem.step is None else self.problem.step)
        return Steps(sizes, np.ones(len(sizes), np.int64))

    def __getitem__(self, index: int) -> Fit:
        k = checked_index(index, len(self), "points")
        return self._fit(
            k, self._point(self._columns, k), self._intercept(k), self.residual_norm[k]
        )

    @overload
    def at(self, t: Real) -> Fit: ...
    @overload
    def at(self, t: VectorLike) -> BatchFit: ...
    def at(self, t: Real | VectorLike) -> Fit | BatchFit:
        """Return the model at time `t`, exactly, whether or not it was recorded.

        Several times give a `BatchFit`, with one model for each. A time past the end of a path
        that was cut short is an error.
        """
        if not isinstance(t, float) and (times := as_numbers(t, "t")).ndim > 0:
            return self._at_times(times.astype(np.float64))
        k, time = self._locate(t)
        if self._holds(k, time):
            return self[k]
        coef, intercept = self._point(self._columns, k), self._intercept(k)
        if self._interpolation is Interpolation.INVERSE_TIME:
            (share,), (norm,) = self._inverse_time(np.array([k]), np.array([time]))
            coef = share * coef + (1 - share) * self._point(self._columns, k + 1)
            intercept = share * intercept + (1 - share) * self._intercept(k + 1)
            return self._fit(k, coef, intercept, norm)
        advance, norm = self._advance(k, time)
        coef[advance.columns] += advance.coef
        return self._fit(k, coef, intercept + advance.intercept, norm)

    def predict(self, X: MatrixLike, t: Real | VectorLike | None = None) -> Array:
        """Return the linear predictor at time `t`, at several times, or by default at each point.

        The shape is (rows,) or (rows, times), with a last axis of classes for multinomial loss.
        """
        return super().predict(X) if t is None else self.at(t).predict(X)

    def to_frame(self) -> DataFrame:
        """Return `coef` as a pandas frame: a row for each column of X, and a column for each t."""
        return coefficient_frame(self.problem, self.coef.toarray(), self.t, "t")

    def mean_at(self, t: Real) -> Array:
        """Return the coefficients averaged over the times from 0 to `t`."""
        k, t = self._locate(t)
        last = self._point(self._columns, k)
        if t == 0 or t == math.inf:
            return last
        if self._means is None:
            weights = self._time_weights(k, t) / t
            mean = self.coef @ np.kron(weights[:, None], np.eye(self._outputs))
            return np.asarray(mean.reshape(last.shape), dtype=last.dtype)
        share = self.t[k] / t
        mean = share * self._point(self._means, k) + (1 - share) * last
        if not self._holds(k, t):
            advance, _ = self._advance(k, t)
            mean[advance.columns] += advance.integral / t
        return np.asarray(mean, dtype=last.dtype)

    def __repr__(self) -> str:
        return (
            f"Path({self.problem.solver}, {len(self)} points to t={self.t[-1]:.4g}, ending with "
            f"{len(self[-1].support)} of {self.problem.n_features} columns, "
            f"stop_reason={self.stop_reason})"
        )

    def __getstate__(self) -> Fields:
        state = super().__getstate__()
        if self._replay is not None:  # by its fields, since its class is private
            state["fields"]["_replay"] = self._replay.__getstate__()
        return state

    def __setstate__(self, state: Fields) -> None:
        super().__setstate__(state)
        if isinstance(replay := state["fields"]["_replay"], dict):
            vars(self)["_replay"] = Replay(**stored_fields(replay))

    @property
    def _interpolation(self) -> Interpolation:
        return solver_of(self.problem).interpolation

    def _at_times(self, times: FloatArray) -> BatchFit:
        if times.ndim != 1:
            raise ValueError(f"t must be a time or a vector of times; got shape {times.shape}")
        for extreme in (times.min(initial=0), times.max(initial=0)):
            self._locate(extreme)
        points = self._points_at(times)
        outputs = (points[:, None] * self._outputs + np.arange(self._outputs)).ravel()
        coef, intercept = self.coef[:, outputs], self.intercept[outputs]
        norms = self.residual_norm[points]
        moved = np.flatnonzero([not self._holds(*each) for each in zip(points, times, strict=True)])
        if len(moved) and self._interpolation is Interpolation.INVERSE_TIME:
            shares, later = np.ones(len(times)), np.minimum(points + 1, len(self) - 1)
            shares[moved], norms[moved] = self._inverse_time(points[moved], times[moved])
            coef = _scaled(coef, shares) + _scaled(self.coef[:, later], 1 - shares)
            intercept = shares * intercept + (1 - shares) * self.intercept[later]
        elif len(moved):
            advances, norms[moved] = zip(
                *map(self._advance, points[moved], times[moved]), strict=True
            )
            rows = np.concatenate([each.columns for each in advances])
            columns = moved.repeat([len(each.columns) for each in advances])
            changes = np.concatenate([each.coef for each in advances])
            coef = coef + csc_array((changes, (rows, columns)), shape=coef.shape)
            intercept[moved] += [each.intercept for each in advances]
        reasons = np.array([StopReason.CHOSEN, self.stop_reason], dtype=object)
        picks, counts = self._picks_at(points)
        return BatchFit(
            coef.astype(self.coef.dtype, copy=False),
            intercept.astype(self.intercept.dtype, copy=False),
            norms,
            reasons.take(points == len(self) - 1),
            self.problem,
            picks,
            np.append(0, np.cumsum(counts)),
        )

    def _picks_at(self, points: IndexArray) -> tuple[IndexArray, IndexArray]:
        """The columns that are in at each of these points, in order of entry, and their number."""
        if solver_of(self.problem).greedy:
            columns = self._selected
            is_in = np.arange(len(columns)) < self._pick_counts[points, None]
        else:
            events = np.asarray(self.events)
            times, columns, entered = events["time"], events["column"], events["entered"]
            order = np.argsort(columns, kind="stable")
            repeats = np.flatnonzero(np.diff(columns[order]) == 0)
            ends = np.full(len(times), np.nan)  # the time of the same column's next event
            ends[order[repeats]] = times[order[repeats + 1]]
            now = self.t[points, None]
            is_in = entered & (times <= now) & ~(ends <= now)
        return np.broadcast_to(columns, is_in.shape)[is_in], is_in.sum(axis=1)

    def _inverse_time(self, points: IndexArray, times: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The share of each point in the model at a time before the next, and the residual norm.

        The model is linear in 1 / t, and ``|r|^2 + n ridge |scaled coef|^2`` in 1 / t**2.
        """
        ratios, end_ratios = self.t[points] / times, self.t[points] / self.t[points + 1]
        shares = (ratios - end_ratios) / (1 - end_ratios)
        square_shares = shares * (ratios + end_ratios) / (1 + end_ratios)
        unit = self.residual_norm[points]
        squares = square_shares + (1 - square_shares) * (self.residual_norm[points + 1] / unit) ** 2
        if self.problem.ridge:
            first, last = self._ridge_rows(points, unit), self._ridge_rows(points + 1, unit)
            between = _scaled(first, shares) + _scaled(last, 1 - shares)
            for rows, weight in ((first, square_shares), (last, 1 - square_shares), (between, -1)):
                squares += weight * rows.power(2).sum(axis=0)
        return shares, unit * np.sqrt(squares.clip(0))

    def _ridge_rows(self, points: IndexArray, unit: FloatArray) -> csc_array:
        """What the ridge appends to the residual at these points, over `unit`."""
        problem = self.problem
        scales = np.full(problem.n_features, math.sqrt(problem.effective_samples))
        if problem.normalize:
            scales = np.array(self.column_norms)
        if problem.include is not None:
            scales[problem.include] = 0
        rows = _scaled(self.coef[:, points], math.sqrt(problem.ridge) / unit)
        rows.data *= scales[rows.indices]
        return rows

    def _fit(self, k: int, coef: Array, intercept: Any, residual_norm: float) -> Fit:
        events = np.asarray(self.events)
        past = events[: np.searchsorted(events["time"], self.t[k], side="right")]
        entries = past["column"][past["entered"]]
        latest = np.zeros(len(coef), dtype=np.int64)
        np.maximum.at(latest, entries, np.arange(len(entries)))
        support = np.flatnonzero(coef if coef.ndim == 1 else coef.any(axis=1))
        selected = support = support[np.argsort(latest[support], kind="stable")]
        if solver_of(self.problem).greedy:
            selected = self._selected[: self._pick_counts[k]].copy()
        return Fit(
            coef.astype(self._columns.data.dtype, copy=False),
            intercept,
            support,
            selected,
            float(residual_norm),
            self.stop_reason if k == len(self) - 1 else StopReason.CHOSEN,
            self.problem,
        )

    def _locate(self, t: object) -> tuple[int, float]:
        """Return the last point at or before `t`, and `t` as a checked number."""
        t = math.inf if isinstance(t, float) and t == math.inf else as_real(t, "t")
        known = max(self.t[-1], self._horizon) * (1 + 1e-13)
        if t > known and not self.complete:
            raise ValueError(
                f"t={t} is past the end of this path, which {self.stop_reason} stopped at "
                f"t={self.t[-1]}"
            )
        return int(self._points_at(t)), t

    def _points_at(self, times: float | FloatArray) -> Any:
        # A time that misses a point by rounding counts as it.
        return self.t.searchsorted(times * (1 + 1e-13), side="right") - 1

    @property
    def _horizon(self) -> float:
        """The time asked for, which whole steps may have ended just short of."""
        timed = self.stop_reason in (StopReason.T_MAX, StopReason.TIMES)
        return self.problem.t_max or 0.0 if timed else 0.0

    def _holds(self, k: int, t: float) -> bool:
        """Tell whether the model at `t` is still point k."""
        between, start = self._interpolation, self.t[k]
        if between is Interpolation.CONSTANT or t <= start or k == len(self) - 1:
            return True
        if between is Interpolation.ITERATION:
            return self._steps.in_force(t) == self._steps.in_force(start)
        return between is Interpolation.INVERSE_TIME and k == 0

    def _advance(self, k: int, t: float) -> tuple[Advance, float]:
        """The change from point k to the time `t`, and the residual norm there."""
        if self._replay is None:
            raise ValueError(
                f"the iterate at t={t} was not recorded, and a matrix-free path, or one with a "
                "loss other than squared, cannot be replayed without X: list that time in times="
            )
        steps = self._steps if self._interpolation is Interpolation.ITERATION else None
        advance = self._replay.advance(self.problem, steps, k, float(self.t[k]), t)
        unit = self._replay.response_unit
        squared = (self.residual_norm[k] / unit) ** 2 - advance.explained
        return advance, max(math.sqrt(max(squared, 0)) * unit, self.residual_norm[k + 1])

    def _time_weights(self, k: int, t: float) -> Array:
        """Each point's weight in the integral of the path from 0 to `t`."""
        weights = np.zeros(len(self))
        weights[: k + 1] = np.diff(self.t[: k + 1], append=t)
        if self._interpolation is Interpolation.INVERSE_TIME:
            # On [a, b] the later point's share is (1/a - 1/t) / (1/a - 1/b).
            pieces = np.arange(1, min(k + 1, len(self) - 1))
            starts, lengths = self.t[pieces], weights[pieces]
            later = (lengths - starts * np.log1p(lengths / starts)) / (
                1 - starts / self.t[pieces + 1]
            )
            weights[pieces] -= later
            weights[pieces + 1] += later
        return weights


def _scaled(matrix: csc_array, factors: FloatArray) -> csc_array:
    """Multiply each column by its factor."""
    data = matrix.data * factors.repeat(np.diff(matrix.indptr))
    return csc_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def path_from_core(
    found: "core.Path",
    problem: Problem,
    precision: np.dtype[Any],
    means: Compressed | None = None,
    replay: Replay | None = None,
    step_runs: tuple[FloatArray, IndexArray] | None = None,
) -> Path:
    """Return the core's path, in float32 or float64."""
    events = np.empty(len(found.event_times), _EVENT)
    events["time"], events["column"] = found.event_times, found.event_columns
    events["entered"] = found.event_entered
    return Path(
        found.t,
        columns_in_precision(found.coef, precision),
        found.intercept.astype(precision, copy=False),
        found.residual_norm,
        REASONS[found.stop_reason],
        events.view(np.recarray),
        found.complete,
        problem,
        Work._make(found.work),
        found.selected,
        found.pick_counts,
        means,
        replay,
        found.column_norms,
        step_runs,
    )
