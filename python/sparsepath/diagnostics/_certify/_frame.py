"""A problem and its claimed solutions, in units where every column and y have norm 1.

Arrays put points on axis 1 and outputs on axis 2. There is one output, unless the problem is joint
(one a signal) or multinomial (one a class).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from sparsepath import Problem
from sparsepath._losses import loss_of
from sparsepath._solvers import solver_of
from sparsepath._typing import Array, BoolArray, FloatArray, IndexArray, MatrixLike
from sparsepath.diagnostics._certify._likelihoods import LIKELIHOODS
from sparsepath.diagnostics._scaled import (
    EPSILON,
    ScaledMatrix,
    blocks,
    product,
    reciprocal,
    stored_rounding,
)

Findings: TypeAlias = Iterator[tuple[str, ArrayLike]]
"""Named conditions, each with one violation or an array of them. Negative values are slack."""

CONDITION_LIMIT = 1e8  # past this, the solvers do not promise to resolve a column near the span


def norms(values: Array) -> Array:
    """The 2-norm of each point's entries."""
    return np.asarray(np.sqrt(np.einsum("ikc,ikc->k", values, values.conj()).real))


@dataclass
class Points:
    """K models, stored on the columns that any of them uses.

    Attributes
    ----------
    columns : ndarray of shape (a,)
    coef : ndarray of shape (a, K, C)
    offset : ndarray of shape (K, C)
        The intercept of the centred model, as the coefficient of the unit constant column.
    fitted, residual : ndarray of shape (n, K, C)
        The residual's correlation with a column is minus the gradient of the loss.
    magnitude : ndarray of shape (K,)
        The size of the terms that form the residual, to which rounding errors are proportional.
    """

    columns: Array
    coef: Array
    offset: Array
    fitted: Array
    residual: Array
    magnitude: Array

    @property
    def nonzero(self) -> BoolArray:
        """The (a, K) mask of each point's support."""
        return np.asarray(self.coef.any(axis=2))

    def last(self) -> "Points":
        """The last model alone."""
        coef, fitted, residual = self.coef[:, -1:], self.fitted[:, -1:], self.residual[:, -1:]
        return Points(self.columns, coef, self.offset[-1:], fitted, residual, self.magnitude[-1:])

    def on(self, columns: IndexArray) -> Array:
        """The coefficients of these columns."""
        mine, theirs = np.nonzero(self.columns[:, None] == columns)
        coef = np.zeros((len(columns), *self.coef.shape[1:]), self.coef.dtype)
        coef[theirs] = self.coef[mine]
        return coef


class Frame:
    """The data and options of one problem.

    Attributes
    ----------
    gain, factors, pull : ndarray of shape (p,)
        Each column's length in the scaled problem over the longest, its penalty factor, and their
        ratio, which turns a correlation into a score.
    ridge : ndarray of shape (p,)
        The weight of each squared coefficient beside the squared misfit.
    candidates : ndarray of shape (p,)
        Mask of the columns that the solver chooses among.
    uncentred : float
        The size of y before centring.
    rounding, coef_rounding : float
        The relative error that a right solver's arithmetic stays under, and its stored results.
    """

    source: MatrixLike  # X as it was given

    def __init__(
        self, matrix: ScaledMatrix, response: Array, problem: Problem, precision: DTypeLike
    ) -> None:
        """`response` has one column for each signal, and holds class numbers for labels."""
        self.matrix, self.problem, self.response = matrix, problem, response
        self.solver, self.loss = solver_of(problem), loss_of(problem)
        self.squared = self.loss.is_least_squares
        self.rounding = 16 * (4 + matrix.n_rows**0.5) * EPSILON
        self.coef_rounding = max(self.rounding, 4 * stored_rounding(precision))
        if self.solver.from_gram:  # G was formed in the data's precision
            self.rounding = self.coef_rounding = max(self.rounding, 32 * stored_rounding(precision))
        self.root_n = float(np.sqrt(matrix.n)) or 1.0
        self.constant = matrix.root_weights / self.root_n
        self.include = np.zeros(0, np.int64) if problem.include is None else problem.include
        self.forbidden = ~matrix.alive
        if problem.exclude is not None:
            self.forbidden[problem.exclude] = True
        self.candidates = ~self.forbidden
        self.candidates[self.include] = False
        self.has_offset = problem.fit_intercept and not (self.squared or self.loss.compares_rows)
        self.length = float(matrix.lengths.max()) or 1.0
        self.gain, self.factors = matrix.lengths / self.length, np.ones(matrix.p)
        if (given := problem.penalty_factor) is not None:
            self.factors = given if problem.groups is None else given[problem.groups]
        self.pull = self.gain / self.factors
        root_ridge = problem.ridge**0.5 * self.root_n * reciprocal(matrix.lengths)
        self.ridge = root_ridge**2 * self.candidates
        self.targets, self.unit, self.uncentred = response, self.root_n, 1.0
        self.stiffness = 1.0
        offset = np.zeros(matrix.n_rows) if problem.offset is None else problem.offset
        self.row_offsets = offset.reshape(len(offset), -1) * (self.constant[:, None] > 0)
        if self.squared:
            shifted = response if problem.offset is None else response - self.row_offsets
            units, self.target_means, sizes = matrix.standardise(shifted)
            self.unit = float(np.hypot.reduce(sizes)) or 1.0
            self.targets = units * (sizes / self.unit)
            self.uncentred += np.hypot.reduce(np.abs(self.target_means)) * self.root_n / self.unit
            self.uncentred += np.linalg.norm(self.row_offsets / self.unit)
        else:
            self.likelihood = LIKELIHOODS[self.loss](response, self.constant**2, problem)
            self.unit, self.stiffness = (
                self.root_n * self.likelihood.size,
                self.likelihood.stiffness,
            )
            classes = problem.classes
            outputs = len(classes) if classes is not None and self.loss.output_per_class else 1
            self.targets = np.zeros((matrix.n_rows, outputs))

    def relative(self, error: ArrayLike, magnitude: Array) -> Array:
        """An error over the `magnitude` of its terms, or over |y| once their rounding is spent."""
        error = np.asarray(error)
        return np.asarray(np.maximum(error / magnitude, error - self.coef_rounding * magnitude))

    def resolution(self, columns: IndexArray, expansion: ArrayLike, condition: Array) -> FloatArray:
        """The distance from a span within which a column may be called dependent on it."""
        spread = 1 + np.asarray(expansion)
        if self.solver.from_gram:  # it goes no further than leaves a third of the digits
            return np.asarray(np.cbrt(self.rounding) * spread)
        plain = (self.rounding + 4 * self.matrix.rounding) * spread
        blurred = EPSILON * condition * (condition > CONDITION_LIMIT)
        near_copy = 0 if self.problem.groups is None else 1e-10  # which a group leaves out
        return np.asarray(1.1 * self.matrix.uncertainty[columns] + plain + blurred + near_copy)

    def data_noise(self, coef: Array) -> FloatArray:
        """The residual that the rounding of X and y could explain, for (a, K, C) coefficients."""
        rounding = max(stored_rounding(self.response.dtype), self.matrix.rounding)
        terms = 1.5 + len(coef) ** 0.5 / 2
        return np.asarray(terms * rounding * (self.uncentred + norms(coef)))

    def clock(self, t: Array) -> Array:
        """Convert path time, so that the dual's velocity is `pull` times the correlation."""
        return t * self.unit * self.length / self.root_n**2

    def residual(self, fitted: Array) -> Array:
        """Weighted targets minus predictions, for fitted values of shape (n, K, C)."""
        if self.squared:
            return self.targets[:, None] - fitted
        errors = self.likelihood.errors(self.predictor(fitted)) / self.likelihood.size
        return np.where(self.constant[:, None, None] > 0, self.constant[:, None, None] * errors, 0)

    def predictor(self, fitted: Array, *, with_offset: bool = True) -> Array:
        """The linear predictor; 0 on rows without weight."""
        linear = fitted * (self.likelihood.size * reciprocal(self.constant))[:, None, None]
        return linear + self.row_offsets[:, None] if with_offset else linear

    def boundedness(self, points: Points, point: int) -> float:
        """How far one point is from showing that the loss has no minimum; 0 if it does."""
        if self.squared:
            return 1.0
        columns = points.columns[points.nonzero[:, point]]
        free = self.matrix.columns(columns) * reciprocal(self.constant)[:, None]
        free = np.column_stack([free, np.ones((len(free), int(self.has_offset)))])
        linear = self.predictor(points.fitted[:, [point]], with_offset=False)[:, 0]
        return self.likelihood.boundedness(linear, free)

    def misfit(self, fitted: Array) -> Array:
        """The residual's norm, or the root of the deviance, over `unit`."""
        if self.squared:
            return norms(self.residual(fitted))
        weights, linear = self.constant**2, self.predictor(fitted).transpose(1, 2, 0)
        y = self.response[:, 0] if self.response.shape[1] == 1 else self.response
        losses = np.where(weights > 0, self.loss.pointwise(linear, y, weights), 0)
        return np.asarray(np.sqrt((losses @ weights).clip(0)) / self.likelihood.size)

    def points(self, coef: Array | sparse.csc_array, intercept: ArrayLike) -> Points:
        """Read a result's (p, K C) coefficients and K C intercepts."""
        outputs = self.targets.shape[1]
        if not isinstance(coef, np.ndarray):
            stored = coef.data != 0
            columns, rows = np.unique(coef.indices[stored], return_inverse=True)
            values = np.zeros((len(columns), coef.shape[1]), coef.dtype)
            owners = np.arange(coef.shape[1]).repeat(np.diff(coef.indptr))
            values[rows, owners[stored]] = coef.data[stored]
        else:
            columns = np.flatnonzero(coef.any(axis=1))
            values = coef[columns]
        values = values.reshape(len(columns), coef.shape[1] // outputs, outputs)
        shifts = self.matrix.means[columns, None, None] * values
        offset = np.reshape(intercept, (-1, outputs)) + shifts.sum(axis=0)
        unit_coef = values * self.matrix.norms[columns, None, None] / self.unit
        terms = norms(unit_coef)
        fitted = self.matrix.combine(columns, unit_coef)
        if self.has_offset:
            offset = offset / self.likelihood.size
            fitted += self.constant[:, None, None] * offset
            terms += np.linalg.norm(offset, axis=1) + norms(shifts / self.likelihood.size)
        magnitude = 1 + self.stiffness * terms
        return Points(columns, unit_coef, offset, fitted, self.residual(fitted), magnitude)

    def unexplained(self, points: Points) -> Array:
        """The norm of each residual, with the ridge's part of the objective."""
        shrunk = np.sqrt(self.ridge[points.columns, None, None]) * points.coef
        return np.asarray(np.hypot(norms(points.residual), norms(shrunk)))

    def gradients(self, points: Points) -> Iterator[tuple[slice, Array]]:
        """Minus the objective's (p, K, C) gradient, a block of points at a time."""
        _, count, outputs = points.residual.shape
        for block in blocks(count, self.matrix.p * outputs):
            found = self.matrix.correlate(points.residual[:, block])
            found[points.columns] -= self.ridge[points.columns, None, None] * points.coef[:, block]
            yield block, found

    def gradients_of(self, columns: IndexArray, points: Points) -> Array:
        """The same for a few columns, at all points."""
        found = product(self.matrix.columns(columns).conj().T, points.residual)
        return np.asarray(found - self.ridge[columns, None, None] * points.on(columns))

    def attractions(self, points: Points) -> Array:
        """The (p, K) attraction of each candidate at each point."""
        found = np.hstack([self.attraction(each) for _, each in self.gradients(points)])
        return np.asarray(found * self.candidates[:, None])

    def attraction(self, correlations: Array) -> Array:
        """How strongly each column (axis 0) is drawn into the model, with outputs merged."""
        if self.problem.positive:
            correlations = correlations.clip(0)
        sizes = np.abs(correlations)
        return sizes[..., 0] if sizes.shape[-1] == 1 else np.linalg.norm(sizes, axis=-1)

    def group_norms(self, values: Array) -> Array:
        """Give each column (axis 0) the 2-norm of its group's non-negative values."""
        groups = self.problem.groups
        if groups is None:
            return values
        totals = np.zeros((groups.max() + 1, *values.shape[1:]))
        np.hypot.at(totals, groups, values)
        return totals[groups]
