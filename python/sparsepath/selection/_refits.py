"""Exact refits of a result's model on other columns, by the core."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from sparsepath._call import Call
from sparsepath._core import core
from sparsepath._design import Design
from sparsepath._fit import Fit, fit_from_core
from sparsepath._problem import REASONS, Problem, StopReason
from sparsepath._solvers import OMP
from sparsepath._typing import Array, Count, FloatArray, IndexArray
from sparsepath.selection._criteria import Criterion
from sparsepath.selection._growth import as_chosen
from sparsepath.selection._supports import Supports

_MODEL = ("include", "positive", "groups", "loss")


class Refits:
    """The model of `problem` on this design and y. Columns are given without the included ones."""

    def __init__(
        self, design: Design, y: Array, problem: Problem, n_threads: Count | None = None
    ) -> None:
        self.design, self.problem = design, problem
        model = {name: getattr(problem, name) for name in _MODEL}
        self._call = call = Call(OMP, {"X": design, "y": y, "n_threads": n_threads, **model})
        # A complex coefficient of a real-linear operator is, to the core, a group of two columns.
        real = design._real_linear
        self._parts = 1 if real is None else real.column_parts
        self._options: Any = {**call.options, **(real.real_options(call.options) if real else {})}

    def residual(self, columns: IndexArray) -> FloatArray:
        """The weighted residual up to a factor, with a row for each of X's; zero if exact."""
        found = core.refit(self._call.X, self._call.y, self._in_parts(columns), self._options)
        is_exact = REASONS[found.fit.stop_reason] == StopReason.EXACT_FIT
        return found.residual.reshape(self.design.shape[0], -1) * (not is_exact)

    def fit(self, columns: IndexArray, order: IndexArray) -> Fit:
        """The fit on these columns. Its support keeps the order that they have in `order`."""

        def solve(call: Call, _: "core.Options") -> Fit:
            found = core.refit(call.X, call.y, self._in_parts(columns), self._options)
            return fit_from_core(found.fit, self.problem, call.precision)

        fit = as_chosen(self._call.solve(solve))
        rank = {column: position for position, column in enumerate(order.tolist())}
        ranked = sorted(fit.support.tolist(), key=lambda column: rank.get(column, len(rank)))
        support = np.array(ranked, dtype=np.int64)
        return dataclasses.replace(fit, support=support, selected=support)

    def each(self, supports: Supports, criterion: Criterion) -> "core.Subsets":
        """The refits of all the supports that could win. The others have an infinite norm."""
        prices = criterion.for_core(int(supports.sizes.max()))
        call = self._call
        return core.refit_each(
            call.X, call.y, supports.columns, supports.sizes, prices, self._options
        )

    def eliminate(self, starts: Sequence[IndexArray], criterion: Criterion) -> IndexArray:
        """The best columns that backward elimination reaches from any of `starts`."""
        sizes = np.array([len(start) for start in starts])
        prices = criterion.for_core(int(sizes.max()), self._parts)
        call, columns = self._call, self._in_parts(np.concatenate(starts))
        kept = core.eliminate(call.X, call.y, columns, self._parts * sizes, prices, self._options)
        return kept if self._parts == 1 else np.unique(kept // self._parts)

    def _in_parts(self, columns: IndexArray) -> IndexArray:
        real = self.design._real_linear
        return columns if real is None else real.parts_of(columns)
