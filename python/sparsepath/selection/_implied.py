"""Least-squares refits that a shrunken path determines by itself, with no X."""

import dataclasses

import numpy as np
from scipy.sparse import csc_array, diags_array

from sparsepath._core import core
from sparsepath._design import as_design
from sparsepath._fit import Fit
from sparsepath._path import Path
from sparsepath._problem import Problem, StopReason
from sparsepath._replay import Replay
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._typing import Array, IndexArray
from sparsepath.selection._criteria import Criterion
from sparsepath.selection._growth import as_chosen
from sparsepath.selection._refits import PointRefits, Refits, Sizes
from sparsepath.selection._supports import Supports, free_columns


def implied_refits(path: Path) -> PointRefits | None:
    """None if the path does not hold enough to refit its points."""
    if solver_of(path.problem).interpolation is Interpolation.INVERSE_TIME:
        return SegmentRefits(path)
    return None if path._replay is None else GramRefits(path, path._replay)


class SegmentRefits:
    """A LASSO segment is linear in 1 / t, and at 1 / t = 0 it would reach the refit on its columns.

    A knot has the columns of the segment before it, or if one has just left, of the segment after.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def each(self, supports: Supports, criterion: Criterion) -> Sizes:
        path, problem = self._path, self._path.problem
        unit = float(path.residual_norm[0]) or 1.0
        # Segment k runs from point k to the next. The first, in which nothing moves, is left out.
        last = min(int(np.flatnonzero(supports.sizes <= criterion.max_size)[-1]) + 1, len(path) - 1)
        segments = np.arange(1, last)
        ratios = path.t[segments] / path.t[segments + 1]
        self._ratios = ratios
        self._coef = coef = self._extended(path.coef[:, : last + 1])

        points = np.arange(last + 1)
        squares = (path.residual_norm[points] / unit) ** 2
        if problem.ridge:  # its rows belong to the residual, whose square is linear in 1 / t^2
            ridge_rows = path._ridge_rows(points, np.full(len(points), unit))
            squares += ridge_rows.power(2).sum(axis=0)
        left = (squares[2:] - ratios**2 * squares[1:-1]) / (1 - ratios**2)
        if problem.ridge:
            left -= self._extended(ridge_rows).power(2).sum(axis=0)
        self._norms = unit * np.sqrt(left.clip(0))
        # Extending a short segment magnifies the last digits of its ends, which counts against it.
        digits = np.finfo(float).eps * np.sqrt(squares[1:-1]) / (1 - ratios)
        blur = np.hypot(8 * np.sqrt(digits), np.finfo(path.coef.dtype).eps / (1 - ratios))
        scored = np.hypot(self._norms, unit * blur)

        owners = np.arange(len(segments)).repeat(np.diff(coef.indptr))
        is_free = free_columns(problem)[coef.indices]
        sizes = np.bincount(owners[is_free], minlength=len(segments))
        if problem.positive:
            scored[owners[is_free & (coef.data < 0)]] = np.inf
        norms, self._segment_of = np.full(len(path), np.inf), np.full(len(path), -1)
        for ends in (segments, segments + 1):
            better = (sizes == supports.sizes[ends]) & (scored < norms[ends])
            norms[ends[better]], self._segment_of[ends[better]] = (
                scored[better],
                np.flatnonzero(better),
            )
        is_own_refit = (supports.sizes == 0) | np.isinf(path.t)
        norms[is_own_refit], self._segment_of[is_own_refit] = path.residual_norm[is_own_refit], -1
        return Sizes(norms, supports.sizes, supports.choices)

    def of_point(self, path: Path, point: int, columns: IndexArray) -> Fit:
        fit, segment = as_chosen(path[point]), self._segment_of[point]
        if segment < 0:
            return fit
        ratio, (start, end) = self._ratios[segment], path.intercept[segment + 1 : segment + 3]
        return dataclasses.replace(
            fit,
            coef=self._coef[:, [segment]].toarray()[:, 0].astype(fit.coef.dtype),
            intercept=((end - ratio * start) / (1 - ratio)).item(),
            residual_norm=float(self._norms[segment]),
        )

    def _extended(self, points: csc_array) -> csc_array:
        """From a column for each point, one for each segment at 1 / t = 0."""
        ratios = self._ratios
        weights = diags_array(
            np.array([-ratios, np.ones(len(ratios))]) / (1 - ratios),
            offsets=[-1, -2],
            shape=(len(ratios) + 2, len(ratios)),
        )
        return csc_array(points @ weights)


class GramRefits:
    """A Bregman path keeps the Gram matrix of its columns. Any rows with it can stand for X."""

    def __init__(self, path: Path, replay: Replay) -> None:
        problem, count = path.problem, len(replay.columns)
        gram = np.empty((count + 1, count + 1))
        gram[:count, :count] = replay.gram
        gram[count, :count] = gram[:count, count] = replay.targets
        gram[count, count] = (path.residual_norm[0] / replay.response_unit) ** 2
        rows = core.rows_of_gram(gram, problem.n_samples)
        groups = None if problem.groups is None else problem.groups[replay.columns]
        small = Problem(
            problem.solver, len(rows), count, len(rows), positive=problem.positive, groups=groups
        )
        self._refits = Refits(
            as_design(rows[:, :count]), rows[:, count] * replay.response_unit, small
        )
        self._replay, self._slots = replay, np.zeros(problem.n_features, np.int64)
        self._slots[replay.columns] = np.arange(count)

    def each(self, supports: Supports, criterion: Criterion) -> Sizes:
        return self._refits.each(supports.renamed(self._slots), criterion)

    def of_point(self, path: Path, point: int, columns: IndexArray) -> Fit:
        replay, start, order = self._replay, path[0], path[point].support
        small = self._refits.fit(self._slots[columns], self._slots[columns])
        x = small.coef / replay.response_unit
        effects = replay.side_effects @ x
        coef: Array = start.coef.astype(np.float64)
        coef[replay.columns] = replay.coefficient_units * x
        coef[replay.included] += effects[:-1].real
        return dataclasses.replace(
            start,
            coef=coef.astype(start.coef.dtype),
            intercept=start.intercept + effects[-1].item(),
            support=order[coef[order] != 0],
            selected=order[coef[order] != 0],
            residual_norm=min(small.residual_norm, float(path.residual_norm[point])),
            stop_reason=StopReason.CHOSEN,
        )
