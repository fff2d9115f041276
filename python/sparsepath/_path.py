"""`Path`: a sequence of models, and what lies between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from sparsepath._arrays import as_real
from sparsepath._coefficients import Compressed, columns_in_precision, dense_columns, lazy_coef
from sparsepath._core import core
from sparsepath._fit import Fit, checked_index
from sparsepath._problem import REASONS, Problem, StopReason, Work
from sparsepath._replay import Advance, Replay, iterate_at
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._stored import Fields, Stored, stored_fields
from sparsepath._typing import Array, FloatArray, IndexArray, Real

_EVENT = np.dtype([("time", np.float64), ("column", np.int64), ("entered", np.bool_)])


@lazy_coef
@dataclass(frozen=True, eq=False, repr=False)
class Path(Stored):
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

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The column names of X, if it had any."""
        return self.problem.feature_names

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, index: int) -> Fit:
        k = checked_index(index, len(self), "points")
        return self._fit(
            k, self._point(self._columns, k), self._intercept(k), self.residual_norm[k]
        )

    def __iter__(self) -> Iterator[Fit]:
        return (self[k] for k in range(len(self)))

    def at(self, t: Real) -> Fit:
        """Return the model at time `t`, exactly, whether or not it was recorded.

        A time past the end of a path that was cut short is an error.
        """
        k, t = self._locate(t)
        if self._holds(k, t):
            return self[k]
        coef, intercept = self._point(self._columns, k), self._intercept(k)
        if self._interpolation is Interpolation.INVERSE_TIME:
            # Linear in 1 / t, and the squared residual norm is linear in 1 / t**2.
            ratio, end_ratio = self.t[k] / t, self.t[k] / self.t[k + 1]
            share = (ratio - end_ratio) / (1 - end_ratio)
            coef = share * coef + (1 - share) * self._point(self._columns, k + 1)
            intercept = share * intercept + (1 - share) * self._intercept(k + 1)
            share *= (ratio + end_ratio) / (1 + end_ratio)
            weights = np.sqrt(np.clip([share, 1 - share], 0, 1))
            return self._fit(
                k, coef, intercept, math.hypot(*weights * self.residual_norm[k : k + 2])
            )
        replay, advance = self._advance(k, t)
        coef[advance.columns] += advance.coef
        squared = (self.residual_norm[k] / replay.response_unit) ** 2 - advance.explained
        norm = max(math.sqrt(max(squared, 0)) * replay.response_unit, self.residual_norm[k + 1])
        return self._fit(k, coef, intercept + advance.intercept, norm)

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
            _, advance = self._advance(k, t)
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

    @property
    def _columns(self) -> Compressed:
        """`coef`, without making it a csc_array."""
        columns: Compressed = vars(self)["coef"]
        return columns

    @property
    def _outputs(self) -> int:
        return len(self.intercept) // len(self)

    def _point(self, matrix: Compressed, k: int) -> Array:
        dense = dense_columns(matrix, k * self._outputs, self._outputs)
        return dense[:, 0] if self._outputs == 1 else dense

    def _intercept(self, k: int) -> Any:
        values = self.intercept[k * self._outputs : (k + 1) * self._outputs]
        return values.item() if self._outputs == 1 else values.copy()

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

    def _locate(self, t: Real) -> tuple[int, float]:
        """Return the last point at or before `t`, and `t` as a checked number."""
        t = math.inf if isinstance(t, float) and t == math.inf else as_real(t, "t")
        # A time that misses a point by rounding counts as it.
        k = int(np.searchsorted(self.t, t * (1 + 1e-13), side="right")) - 1
        known = max(self.t[-1], self._horizon) * (1 + 1e-13)
        if t > known and not self.complete:
            raise ValueError(
                f"t={t} is past the end of this path, which {self.stop_reason} stopped at "
                f"t={self.t[-1]}"
            )
        return k, t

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
            return iterate_at(self.problem.step, t) == iterate_at(self.problem.step, start)
        return between is Interpolation.INVERSE_TIME and k == 0

    def _advance(self, k: int, t: float) -> tuple[Replay, Advance]:
        if self._replay is None:
            raise ValueError(
                f"the iterate at t={t} was not recorded, and with {self.problem.loss} loss it "
                "cannot be replayed without X: list that time in times="
            )
        return self._replay, self._replay.advance(self.problem, k, float(self.t[k]), t)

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


def path_from_core(
    found: "core.Path",
    problem: Problem,
    precision: np.dtype[Any],
    means: Compressed | None = None,
    replay: Replay | None = None,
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
    )
