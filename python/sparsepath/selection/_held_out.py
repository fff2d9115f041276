"""How well a path's models predict some of the rows."""

import math

import numpy as np

from sparsepath._arrays import COMPLEX, DOUBLE
from sparsepath._core import core
from sparsepath._design import Design
from sparsepath._losses import loss_of
from sparsepath._path import Path
from sparsepath._problem import Problem
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._typing import Array, FloatArray, IndexArray
from sparsepath.selection._folds import Fold

# A fit that separates a class can be arbitrarily sure of a wrong label, and one such row would
# decide the whole curve. So a label's probability counts as at least 1e-5.
_LARGEST_SURPRISE = -2 * math.log(1e-5)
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
        fitted = product(design, rows, self.columns, self.coef) + self.intercept[:, None]
        outputs = len(classes) if classes is not None and loss.output_per_class else 1
        fitted = fitted.reshape(-1, outputs, len(rows))
        if classes is None:
            return loss.pointwise(fitted / unit, y[rows] / np.float64(unit))
        return np.minimum(loss.pointwise(fitted, classes.searchsorted(y[rows])), _LARGEST_SURPRISE)

    def errors(self, design: Design, y: Array, fold: Fold, unit: float = 1) -> FloatArray:
        """The weighted mean of each model's `losses` on the held-out rows, in bounded memory."""
        weights, height = fold.weights(design), max(_BLOCK_ENTRIES // max(self.coef.shape), 256)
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
