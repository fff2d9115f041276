"""How well a path's models predict some of the rows."""

import numpy as np

from sparsepath._arrays import COMPLEX, DOUBLE
from sparsepath._core import core
from sparsepath._design import Design
from sparsepath._losses import loss_of
from sparsepath._path import Path
from sparsepath._problem import Problem
from sparsepath._risk_sets import added_deviance
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._typing import Array, FloatArray, IndexArray
from sparsepath.selection._folds import Fold

_BLOCK_ENTRIES = 1 << 22


class Models:
    """Several models on a few columns: `coef` is (columns, models * outputs), as in a Path."""

    def __init__(
        self, problem: Problem, columns: IndexArray, coef: Array, intercept: Array
    ) -> None:
        self.problem, self.columns, self.coef, self.intercept = problem, columns, coef, intercept

    @classmethod
    def along(cls, path: Path, times: FloatArray) -> "Models":
        """The models at these times, which for a Bregman path must be recorded ones."""
        sparse = path._columns
        is_used = np.zeros(sparse.shape[0], dtype=bool)
        is_used[sparse.indices] = True
        columns = np.flatnonzero(is_used)
        # The intercept goes along as one more column.
        points = np.zeros(
            (sparse.shape[1], len(columns) + 1), np.result_type(path.intercept, sparse.data, DOUBLE)
        )
        entries = np.arange(len(points)).repeat(sparse.indptr[1:] - sparse.indptr[:-1])
        points[entries, is_used.cumsum()[sparse.indices] - 1] = sparse.data
        points[:, -1] = path.intercept
        models = _at_times(path, points.reshape(len(path), -1), times).reshape(-1, points.shape[1])
        coef = models[:, :-1].T
        return cls(
            path.problem,
            columns,
            coef if sparse.data.dtype.kind == "c" else coef.real,
            models[:, -1],
        )

    def losses(self, design: Design, y: Array, rows: IndexArray, unit: float = 1) -> FloatArray:
        """(models, rows): |residual / unit|^2, or the deviance."""
        loss, classes = loss_of(self.problem), self.problem.classes
        if loss.compares_rows:
            return self._added_deviances(design, y, rows)
        fitted = self._linear(design, rows)
        if loss.is_least_squares:
            return loss.pointwise(fitted / unit, y[rows] / np.float64(unit))
        losses = loss.pointwise(
            fitted, y[rows] if classes is None else classes.searchsorted(y[rows])
        )
        return np.minimum(losses, loss.largest_held_out(y)) / unit / unit

    def _linear(self, design: Design, rows: IndexArray) -> Array:
        """(models, outputs, rows): the linear predictor."""
        classes, offset = self.problem.classes, self.problem.offset
        fitted = product(design, rows, self.columns, self.coef) + self.intercept[:, None]
        outputs = (
            len(classes) if classes is not None and loss_of(self.problem).output_per_class else 1
        )
        fitted = fitted.reshape(-1, outputs, len(rows))
        return fitted if offset is None else fitted + offset[rows].T

    def _added_deviances(self, design: Design, y: Array, rows: IndexArray) -> FloatArray:
        """For a loss that compares each held-out row with all the others."""
        kept, whole, relative = (
            np.ones(len(y)) if given is None else given
            for given in (self.problem.sample_counts, design.sample_counts, design.sample_weight)
        )
        added = np.zeros(len(y))
        added[rows] = np.where(whole > kept, whole - kept, whole)[rows]
        logs = self._linear(design, np.arange(len(y)))[:, 0]
        return added_deviance(logs, y, kept * relative, added * relative)[:, rows]

    def errors(self, design: Design, y: Array, fold: Fold, unit: float = 1) -> FloatArray:
        """The weighted mean of each model's `losses` on the held-out rows, in bounded memory."""
        weights, height = fold.weights(design), max(_BLOCK_ENTRIES // max(self.coef.shape), 256)
        if loss_of(self.problem).compares_rows:
            height = len(weights)
        total = np.zeros(())
        for first in range(0, len(weights), height):
            part = slice(first, first + height)
            losses = self.losses(design, y, fold.test[part], unit)
            total = total + np.einsum("mr,r->m", losses, weights[part])
        return total / float(weights.sum())


def _at_times(path: Path, points: Array, times: FloatArray) -> Array:
    """From one row for each point, one for each time."""
    # The margin is for Bregman times k * step, which may round to just past the time asked for.
    before = path.t.searchsorted(times * (1 + 1e-12), side="right") - 1
    values = points[before]
    if solver_of(path.problem).interpolation is Interpolation.INVERSE_TIME:
        inside = (before > 0) & (before < len(path) - 1)
        start, end = path.t[before[inside]], path.t[before[inside] + 1]
        share = (1 - start / times[inside]) / (1 - start / end)
        values[inside] += share[:, None] * (points[before[inside] + 1] - values[inside])
    return values


def product(design: Design, rows: IndexArray, columns: IndexArray, coef: Array) -> Array:
    """``(X[rows][:, columns] @ coef).T``, by the core, where a complex number is a pair."""
    real, is_complex = design._real_linear, coef.dtype.kind == "c"
    matrix = design._complex_core if is_complex and real is None else design._core
    has_complex_rows = is_complex if real is None else real.row_parts == 2
    if is_complex:
        columns, coef = _pairs(columns), np.ascontiguousarray(coef.T, COMPLEX).view(DOUBLE).T
    rows = _pairs(rows) if has_complex_rows else rows
    result = core.partial_product(matrix, rows, columns, coef, {"n_threads": 1}).T
    result = result.view(COMPLEX) if has_complex_rows else result
    # The core's matrix for a real-linear operator is the centred one.
    return result if real is None else result + (real.means[columns] @ coef)[:, None]


def _pairs(indices: IndexArray) -> IndexArray:
    return (2 * indices[:, None] + (0, 1)).ravel()
