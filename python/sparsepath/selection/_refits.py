"""Exact refits of a result's model on other columns, by the core."""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from sparsepath._call import Call
from sparsepath._core import core
from sparsepath._design import Design
from sparsepath._fit import Fit, fit_from_core
from sparsepath._path import Path
from sparsepath._problem import REASONS, Problem, StopReason
from sparsepath._solvers import OMP
from sparsepath._typing import Array, Count, FloatArray, IndexArray
from sparsepath.selection._criteria import Criterion
from sparsepath.selection._growth import as_chosen
from sparsepath.selection._supports import Supports

_MODEL = (
    "include",
    "positive",
    "groups",
    "loss",
    "ridge",
    "offset",
    "huber_delta",
    "robust_noise_std",
)
# A choice and its residual's design effect depend on each other, and mostly agree by the second.
_ROUNDS = 4


class Sizes(NamedTuple):
    """What a criterion needs of each point's refit. The norm is infinite if there is none."""

    residual_norm: FloatArray
    size: IndexArray
    choices: IndexArray


class PointRefits(Protocol):
    """Undoes the shrinkage of a path's points."""

    def each(self, supports: Supports, criterion: Criterion) -> Sizes:
        """The refits of at least the supports that could win."""

    def of_point(self, path: Path, point: int, columns: IndexArray) -> Fit:
        """One of those refits, whose free columns these are."""


class Refits:
    """The model of `problem` on this design and y. Columns are given without the included ones."""

    def __init__(
        self, design: Design, y: Array, problem: Problem, n_threads: Count | None = None
    ) -> None:
        self.design, self.y, self.problem = design, y, problem
        model = {name: getattr(problem, name) for name in _MODEL}
        self._call = call = Call(OMP, {"X": design, "y": y, "n_threads": n_threads, **model})
        # A complex coefficient of a real-linear operator is, to the core, a group of two columns.
        real = design._real_linear
        self._parts = 1 if real is None else real.column_parts
        self._options: Any = {**call.options, **(real.real_options(call.options) if real else {})}

    def solve(self, columns: IndexArray) -> "core.Refitted":
        """The core's record of the fit on these columns."""
        return core.refit(self._call.X, self._call.y, self._in_parts(columns), self._options)

    def residual(self, columns: IndexArray) -> FloatArray:
        """The weighted residual up to a factor, with a row for each of X's; zero if exact."""
        found = self.solve(columns)
        is_exact = REASONS[found.fit.stop_reason] == StopReason.EXACT_FIT
        return found.residual.reshape(self.design.shape[0], -1) * (not is_exact)

    def fit(self, columns: IndexArray, order: IndexArray) -> Fit:
        """The fit on these columns. Its support keeps the order that they have in `order`."""

        def wrap(call: Call, _: "core.Options") -> Fit:
            return fit_from_core(self.solve(columns).fit, self.problem, call.precision)

        fit = as_chosen(self._call.solve(wrap))
        rank = {column: position for position, column in enumerate(order.tolist())}
        ranked = sorted(fit.support.tolist(), key=lambda column: rank.get(column, len(rank)))
        support = np.array(ranked, dtype=np.int64)
        return dataclasses.replace(fit, support=support, selected=support)

    def of_point(self, path: Path, point: int, columns: IndexArray) -> Fit:
        return self.fit(columns, path[point].support)

    def each(self, supports: Supports, criterion: Criterion) -> Sizes:
        # Without the design effect, whatever is left out would lose under any.
        plain = copy.copy(criterion)
        plain.design_effect = 1
        call, prices = self._call, plain.for_core(int(supports.sizes.max()))
        found = core.refit_each(
            call.X, call.y, supports.columns, supports.sizes, prices, self._options
        )
        return Sizes(found.residual_norm, found.size, found.choices)

    def eliminate(self, starts: Sequence[IndexArray], criterion: Criterion) -> IndexArray:
        """The best columns that backward elimination reaches from any of `starts`."""
        sizes = np.array([len(start) for start in starts])
        call, columns = self._call, self._in_parts(np.concatenate(starts))

        def choose(criterion: Criterion) -> IndexArray:
            prices = criterion.for_core(int(sizes.max()), self._parts)
            kept = core.eliminate(
                call.X, call.y, columns, self._parts * sizes, prices, self._options
            )
            return kept if self._parts == 1 else np.unique(kept // self._parts)

        return self.settle(criterion, choose)[1]

    def settle(
        self, criterion: Criterion, choose: Callable[[Criterion], IndexArray]
    ) -> tuple[Criterion, IndexArray]:
        """The columns that `choose` picks once the criterion knows their residual, and it."""
        columns = choose(criterion)
        for _ in range(0 if criterion.weights is None else _ROUNDS):
            criterion = criterion.given(self.residual(columns))
            previous, columns = columns, choose(criterion)
            if np.array_equal(previous, columns):
                break
        return criterion, columns

    def covariance(self, columns: IndexArray) -> "core.Covariance":
        """Of the coefficients of the fit on these columns, at unit noise."""
        return core.covariance(self._call.X, self._call.y, columns, self._options)

    def _in_parts(self, columns: IndexArray) -> IndexArray:
        real = self.design._real_linear
        return columns if real is None else real.parts_of(columns)
