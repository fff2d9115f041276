"""Residuals of refits on subsets of a few columns, at a cost that does not depend on p."""

import math
from collections.abc import Sequence

import numpy as np
import scipy  # loads its submodules on first use

from sparsepath._design import Design
from sparsepath._problem import Problem
from sparsepath._typing import Array
from sparsepath.selection._columns import row_blocks, take_columns
from sparsepath.selection._data import included, solve_on


class LeastSquaresSubsets:
    """Subset regressions on [X_columns, y] = Q [A, b], which leaves every residual norm unchanged.

    A has unit columns and at most one row more than columns. The intercept and the included
    columns are projected out. Subsets are given as positions in `columns`.
    """

    def __init__(self, design: Design, y: Array, columns: Array, problem: Problem) -> None:
        fixed = included(problem)
        factor = _triangular_factor(design, y, np.concatenate([fixed, columns]))
        # hypot does not square, so any scale that a float can hold works.
        norms = np.hypot.reduce(np.abs(factor), axis=0)
        factor /= np.where(norms > 0, norms, 1)
        self._tolerance = 8 * math.sqrt(design.shape[0]) * math.ulp(1.0)
        if len(fixed):
            basis = scipy.linalg.orth(factor[:, : len(fixed)], rcond=self._tolerance)
            factor = factor[:, len(fixed) :]
            factor -= basis @ (basis.conj().T @ factor)
        self._factor = factor
        self._y_norm = float(norms[-1])
        self._positive = problem.positive

    def nested(self, order: Array) -> Array:
        """Residual norms on the first 0, 1, ..., len(order) columns of `order`."""
        independent, triangle = self._independent(order)
        norms = np.sqrt(np.cumsum(np.abs(triangle[::-1, -1]) ** 2))[::-1]
        ranks = np.concatenate([[0], np.cumsum(independent)])
        return np.asarray(self._y_norm * norms[ranks])

    def fit(self, subset: Array) -> tuple[float, Array]:
        """The residual norm, and the part of `subset` that the sign constraint leaves in use."""
        if not (self._positive and len(subset)):
            return float(self.nested(subset)[-1]), subset
        coef, norm = scipy.optimize.nnls(
            self._factor[:, subset], self._factor[:, -1], maxiter=30 * len(subset)
        )
        return self._y_norm * float(norm), subset[coef > 0]

    def eliminate(self, subset: Array) -> tuple[Array, Array]:
        """Backward elimination, as `(order, norms)`: norms[k] is the residual norm on order[:k].

        With R b = z on the subset, row j of R^-1 is orthogonal to every column but j. Dropping j
        therefore loses the part of z along that row, and the other rows are projected off it.
        """
        independent, triangle = self._independent(subset)
        order = subset[independent]
        size = len(order)
        duals, z = np.linalg.inv(triangle[:size, :size]), triangle[:size, -1]
        squares = np.zeros(size + 1)
        squares[size] = abs(triangle[size, -1]) ** 2
        for last in range(size - 1, -1, -1):
            live = duals[: last + 1]
            lengths = np.einsum("ij,ij->i", live, live.conj()).real
            losses = np.abs(live @ z) ** 2 / lengths
            drop = int(losses.argmin())
            squares[last] = losses[drop]
            direction = live[drop] / math.sqrt(lengths[drop])
            live[drop] = live[last]
            order[drop], order[last] = order[last], order[drop]
            live[:last] -= (live[:last] @ direction.conj())[:, None] * direction
        return order, self._y_norm * np.sqrt(np.cumsum(squares[::-1]))[::-1]

    def _independent(self, order: Array) -> tuple[Array, Array]:
        """Which columns add to the span of those before them, and the QR factor of those and b."""
        independent = np.ones(len(order), dtype=bool)
        while True:
            kept = np.flatnonzero(independent)
            triangle = np.zeros((len(kept) + 1, len(kept) + 1), self._factor.dtype)
            rows = np.linalg.qr(self._factor[:, np.append(order[kept], -1)], mode="r")
            triangle[: len(rows)] = rows
            dependent = np.flatnonzero(np.abs(triangle.diagonal()[:-1]) <= self._tolerance)
            if not len(dependent):
                return independent, triangle
            # Pivots after the first vanishing one mean nothing, unless no rows are left.
            first = dependent[0]
            independent[kept[first : first + 1 if first < len(rows) else None]] = False


class DevianceSubsets:
    """Maximum-likelihood refits on a copy of the columns; subsets are positions in `columns`."""

    def __init__(self, design: Design, y: Array, columns: Array, problem: Problem) -> None:
        fixed = included(problem)
        self._design = Design(
            take_columns(design.matrix, np.concatenate([fixed, columns])),
            fit_intercept=design.fit_intercept,
            sample_weight=design.sample_weight,
            copy=False,
        )
        self._y, self._loss, self._fixed = y, problem.loss, np.arange(len(fixed))

    def fit(self, subset: Array) -> tuple[float, Array]:
        """The root of the deviance, and the columns in use."""
        columns = np.concatenate([self._fixed, subset + len(self._fixed)])
        return float(solve_on(self._design, self._y, columns, self._loss).residual_norm), subset


Subsets = LeastSquaresSubsets | DevianceSubsets


def subsets_of(design: Design, y: Array, columns: Array, problem: Problem) -> Subsets:
    """The refitter for the problem's loss."""
    kind = LeastSquaresSubsets if problem.loss == "squared" else DevianceSubsets
    return kind(design, y, columns, problem)


def nested_residuals(subsets: LeastSquaresSubsets, supports: Sequence[Array]) -> Array:
    """Residual norms of many supports, with one factorisation for each run of growing ones."""
    norms = np.empty(len(supports))
    first = 0
    while first < len(supports):
        order: dict[int, None] = {}
        sizes = []
        for support in supports[first:]:
            grown = order | dict.fromkeys(support.tolist())
            if len(grown) > len(support):
                break
            order = grown
            sizes.append(len(order))
        nested = subsets.nested(np.fromiter(order, np.int64, len(order)))
        norms[first : first + len(sizes)] = nested[sizes]
        first += len(sizes)
    return norms


def _triangular_factor(design: Design, y: Array, columns: Array) -> Array:
    """R of the weighted, centred [X_columns, y], accumulated over blocks of rows."""
    weights = design.sample_weight
    rows = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
    dtype = np.result_type(design.dtype, y.dtype, np.float64)
    lead = int(design.fit_intercept)
    factor = np.empty((0, lead + len(columns) + 1), dtype)
    origin = None
    for part, block in row_blocks(design.matrix, rows, columns):
        stacked = np.zeros((len(factor) + len(block), factor.shape[1]), dtype, order="F")
        stacked[: len(factor)] = factor
        new = stacked[len(factor) :]
        new[:, lead:-1], new[:, -1] = block, y[rows[part]]
        if lead:
            # A leading column of ones centres the rest. Shifting by one row first removes large
            # offsets without rounding, and makes a constant column exactly zero.
            origin = new[0].copy() if origin is None else origin
            new -= origin
            new[:, 0] = 1
        if weights is not None:
            new *= np.sqrt(weights[rows[part], None])
        factor = np.asarray(np.linalg.qr(stacked, mode="r"))
    factor = factor[:, lead:]
    factor[:lead] = 0
    return factor
