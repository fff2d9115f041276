"""Backward elimination with refit."""

import dataclasses
import heapq

import numpy as np

from sparsepath._design import Design
from sparsepath._fit import Fit
from sparsepath._problem import Problem
from sparsepath._typing import Array, MatrixLike
from sparsepath.selection._blas import serial_blas
from sparsepath.selection._criteria import Criterion, CriterionName
from sparsepath.selection._data import as_response, matching_design, refit
from sparsepath.selection._subsets import LeastSquaresSubsets, Subsets, subsets_of


def prune(X: MatrixLike, y: MatrixLike, fit: Fit, *, criterion: CriterionName = "ebic") -> Fit:
    """Drop the columns of a fit that the others make unnecessary, and refit.

    Columns leave one at a time, the least missed first, and the model with the best criterion
    along the way is returned. Removing any one more of its columns would not improve it.

    Parameters
    ----------
    X : array-like, sparse matrix, LinearOperator or Design of shape (n, p)
    y : array-like of shape (n,)
        The data that the fit came from.
    fit : Fit
        Its weights, intercept and loss are honoured. Included columns stay, groups leave whole,
        and with `positive` every refit is non-negative.
    criterion : {"ebic", "bic", "aicc", "ebicc"}
        As in `select`.

    Returns
    -------
    Fit
        The unpenalised fit on a subset of `fit.support`, of a size that `select` admits.
    """
    if not isinstance(fit, Fit):
        raise TypeError(f"fit must be a Fit, such as select returns; got {type(fit).__name__}")
    if fit.problem.masked:
        raise ValueError("prune does not combine with mask: fit on the observed rows instead")
    design = matching_design(X, fit.problem)
    response = as_response(y, design, fit.problem.loss)
    start = refit(design, response, np.empty(0, dtype=np.int64), fit)
    counted = fit.problem._replace(effective_samples=design.effective_samples)
    scorer = Criterion(criterion, dataclasses.replace(start, problem=counted))
    free = fit.support[scorer.is_free[fit.support]]
    return refit(design, response, best_subset(design, response, [free], fit.problem, scorer), fit)


@serial_blas
def best_subset(
    design: Design, y: Array, starts: list[Array], problem: Problem, criterion: Criterion
) -> Array:
    """The best free columns that elimination reaches from any of `starts`."""
    columns = np.unique(np.concatenate(starts))
    if not len(columns):
        return columns
    subsets = subsets_of(design, y, columns, problem)
    results = []
    order = None
    for start in sorted(starts, key=len, reverse=True):
        subset = np.searchsorted(columns, np.sort(start))
        if order is not None and np.array_equal(np.sort(order[: len(subset)]), subset):
            continue  # the last elimination passed through this start
        if isinstance(subsets, LeastSquaresSubsets) and (
            problem.groups is None and not problem.positive
        ):
            order, norms = subsets.eliminate(subset)
            sizes = np.arange(len(norms))
            scores = criterion.score(norms, sizes, sizes)
            results.append((float(scores.min()), order[: scores.argmin()]))
        else:
            results.append(_Refitting(subsets, columns, criterion).eliminate(subset))
    return np.asarray(columns[min(results, key=lambda result: result[0])[1]])


class _Refitting:
    """Elimination where a removal's cost is known only by refitting: groups, signs, deviance."""

    def __init__(self, subsets: Subsets, columns: Array, criterion: Criterion) -> None:
        self._subsets, self._columns, self._criterion = subsets, columns, criterion
        self._labels = columns if criterion.groups is None else criterion.groups[columns]
        self._known: dict[bytes, tuple[float, float, Array]] = {}

    def eliminate(self, subset: Array) -> tuple[float, Array]:
        """The best score and subset. Descents repeat until one improves on nothing."""
        _, score, best = self._evaluate(subset)
        while True:
            lower, smaller = self._descend(best, score)
            if len(smaller) == len(best):
                return score, best
            score, best = lower, smaller

    def _descend(self, subset: Array, score: float) -> tuple[float, Array]:
        """One run towards the empty model.

        Costs are all fresh at the first removal. Later only the cheapest is brought up to date,
        until it stays the cheapest: a few refits a removal, instead of one for every column.
        """
        best = (score, subset)
        misfit = self._evaluate(subset)[0]
        queue = [(-np.inf, label) for label in np.unique(self._labels[subset]).tolist()]
        # The misfit only grows from here, so nothing can win once it alone is too large.
        while queue and misfit <= best[0]:
            _, label = heapq.heappop(queue)
            remaining = subset[self._labels[subset] != label]
            new_misfit, new_score, in_use = self._evaluate(remaining)
            if queue and new_misfit - misfit > queue[0][0]:
                heapq.heappush(queue, (new_misfit - misfit, label))
                continue
            subset, misfit = remaining, new_misfit
            if new_score <= best[0]:
                best = (new_score, in_use)
        return best

    def _evaluate(self, subset: Array) -> tuple[float, float, Array]:
        """The misfit, the score and the columns in use."""
        key = subset.tobytes()
        if key not in self._known:
            norm, in_use = self._subsets.fit(subset)
            choices = self._criterion.choices(self._columns[in_use])
            score = float(self._criterion.score(norm, len(in_use), choices))
            self._known[key] = (float(self._criterion.misfit(norm)), score, in_use)
        return self._known[key]
