"""A problem and its claimed solutions, in units where every column and y have norm 1.

Arrays put points on axis 1 and outputs on axis 2. There is one output, unless the problem is joint
(one a signal) or multinomial (one a class).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.special import expit, log_softmax, softmax

from sparsepath import Problem
from sparsepath._typing import Array
from sparsepath.diagnostics._scaled import ScaledMatrix, blocks, reciprocal

Findings: TypeAlias = Iterator[tuple[str, Any]]
"""Named conditions, each with one violation or an array of them. Negative values are slack."""


def norms(values: Array) -> Array:
    """The 2-norm of each point's entries."""
    result: Array = np.linalg.norm(values, axis=(0, 2))
    return result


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


class Frame:
    """The data and options of one problem.

    Attributes
    ----------
    pull : ndarray of shape (p,)
        Each column's length in the scaled problem, over the longest.
    candidates : ndarray of shape (p,)
        Mask of the columns that the solver chooses among.
    """

    def __init__(self, matrix: ScaledMatrix, targets: Array, problem: Problem) -> None:
        self.matrix, self.problem = matrix, problem
        self.squared = problem.loss == "squared"
        self.root_n = float(np.sqrt(matrix.n)) or 1.0
        self.constant = matrix.root_weights / self.root_n
        self.include = np.zeros(0, np.int64) if problem.include is None else problem.include
        self.forbidden = ~matrix.alive
        if problem.exclude is not None:
            self.forbidden[problem.exclude] = True
        self.candidates = ~self.forbidden
        self.candidates[self.include] = False
        self.has_offset = problem.fit_intercept and not self.squared
        self.length = float(matrix.lengths.max()) or 1.0
        self.pull = matrix.lengths / self.length
        self.targets, self.unit, self.centring_error = targets, self.root_n, 0.0
        if self.squared:
            units, self.target_means, sizes = matrix.standardise(targets)
            self.unit = float(np.hypot.reduce(sizes)) or 1.0
            self.targets = units * (sizes / self.unit)
            offsets = np.abs(self.target_means).max() * self.root_n
            # What varies by no more than the rounding of y's entries may be called constant.
            self.centring_error = 16 * float(np.finfo(targets.dtype).eps) * offsets / self.unit

    def clock(self, t: Any) -> Any:
        """Convert path time, so that the dual's velocity is `pull` times the correlation."""
        return t * self.unit * self.length / self.root_n**2

    def residual(self, fitted: Array) -> Array:
        """Weighted targets minus predictions, for fitted values of shape (n, K, C)."""
        if self.squared:
            return self.targets[:, None] - fitted
        errors = self.targets[:, None] - self.probabilities(fitted)
        return np.asarray(self.constant[:, None, None] * errors)

    def logits(self, fitted: Array) -> Array:
        """The linear predictor; 0 on rows without weight."""
        return fitted * reciprocal(self.constant)[:, None, None]

    def probabilities(self, fitted: Array) -> Array:
        """Of the positive class, or of every class."""
        logits = self.logits(fitted)
        return expit(logits) if self.problem.loss == "logistic" else softmax(logits, axis=2)

    def class_scores(self, fitted: Array) -> tuple[Array, Array]:
        """Logits (n, K, classes) and the labels' indicators, with both logistic classes."""
        logits, labels = self.logits(fitted), self.targets[:, None]
        if self.problem.loss == "logistic":
            return np.dstack([0 * logits, logits]), np.dstack([1 - labels, labels])
        return logits, labels

    def misclassification(self, points: Points) -> Array:
        """How far each point is from classifying every row rightly; 0 if it does."""
        logits, labels = self.class_scores(points.fitted)
        lead = logits.max(axis=2) - (logits * labels).sum(axis=2)
        worst: Array = (self.constant[:, None] * lead).max(axis=0) / points.magnitude
        return worst

    def misfit(self, fitted: Array) -> Array:
        """The residual's norm, or the root of the deviance, over `unit`."""
        if self.squared:
            return norms(self.residual(fitted))
        logits, labels = self.class_scores(fitted)
        losses = -(labels * log_softmax(logits, axis=2)).sum(axis=2)
        return np.asarray(np.sqrt(2 * self.constant**2 @ losses))

    def points(self, coef: Any, intercept: Any) -> Points:
        """Read a result's (p, K C) coefficients and K C intercepts."""
        outputs = self.targets.shape[1]
        if not isinstance(coef, np.ndarray):
            columns = np.unique(coef.nonzero()[0])
            values = coef.tocsr()[columns].toarray()
        else:
            columns = np.flatnonzero(coef.any(axis=1))
            values = coef[columns]
        values = values.reshape(len(columns), coef.shape[1] // outputs, outputs)
        shifts = self.matrix.means[columns, None, None] * values
        offset = np.reshape(intercept, (-1, outputs)) + shifts.sum(axis=0)
        unit_coef = values * self.matrix.norms[columns, None, None] / self.unit
        magnitude = 1 + norms(unit_coef)
        fitted = self.matrix.combine(columns, unit_coef)
        if self.has_offset:
            fitted += self.constant[:, None, None] * offset
            magnitude += np.linalg.norm(offset, axis=1) + norms(shifts)
        return Points(columns, unit_coef, offset, fitted, self.residual(fitted), magnitude)

    def correlations(self, vectors: Array) -> Iterator[tuple[slice, Array]]:
        """Correlate all columns with (n, K, C) vectors, a block of points at a time."""
        for block in blocks(vectors.shape[1], self.matrix.p * vectors.shape[2]):
            yield block, self.matrix.correlate(vectors[:, block])

    def attraction(self, correlations: Array) -> Array:
        """How strongly each column (axis 0) is drawn into the model, with outputs merged."""
        if self.problem.positive:
            return correlations[..., 0].clip(0)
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
