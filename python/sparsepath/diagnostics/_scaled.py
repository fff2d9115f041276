"""The solvers' scaled matrix, rebuilt in NumPy from the raw X.

``Z = diag(sqrt(w)) (X - means) diag(scales)`` is held as unit columns U and their `lengths`, so no
product overflows at any scale. It shares no arithmetic with the compiled core, which it audits.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from sparsepath._arrays import as_columns, precision_of
from sparsepath._design import Design, as_design
from sparsepath._matrices import Matrix, is_operator
from sparsepath._operators import can_measure
from sparsepath._problem import Problem
from sparsepath._typing import Array, Columns, MatrixLike

EPSILON = float(np.finfo(np.float64).eps)
BLOCK_ENTRIES = 2**22
HELD_ENTRIES = 2**24  # up to this size U is formed once, whatever the type of X
_UNMEASURED = "X is an operator too large to measure: pass Design(X, column_norms=...)"


def blocks(count: int, height: int) -> Iterator[slice]:
    """Cut `count` columns of `height` entries into blocks of bounded memory."""
    width = max(BLOCK_ENTRIES // max(height, 1), 1)
    return (slice(start, min(start + width, count)) for start in range(0, count, width))


def reciprocal(values: Array) -> Array:
    """``1 / values``, and 0 where they are 0."""
    inverse: Array = np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)
    return inverse


def product(matrix: Array, values: Array) -> Array:
    """``matrix @ values``, along the first axis of `values`."""
    flat = values.reshape(len(values), math.prod(values.shape[1:]))
    return np.reshape(matrix @ flat, (len(matrix), *values.shape[1:]))


def stored_rounding(dtype: DTypeLike) -> float:
    """The relative uncertainty of data. Doubles have been through some arithmetic."""
    return max(float(np.finfo(precision_of(np.dtype(dtype))).eps), 16 * EPSILON)


class ScaledMatrix:
    """Weighted, centred columns of a dense, sparse or matrix-free X.

    Attributes
    ----------
    n : float
        The effective number of rows.
    sweep_work : float
        The cost of correlating one vector, in dense multiply-adds. An operator counts as an FFT.
    norms, lengths : ndarray of shape (p,)
        Column norms in the caller's units and in the scaled problem; 0 for a dead column.
    uncertainty : ndarray of shape (p,)
        How far the rounding of its entries may have moved each unit column.
    """

    def __init__(
        self,
        matrix: Matrix,
        *,
        normalize: bool,
        fit_intercept: bool,
        weights: Array | None = None,
        operator_norms: Array | None = None,
    ) -> None:
        self.n_rows, self.p = matrix.shape
        self.fit_intercept = fit_intercept
        self.weights = np.ones(self.n_rows) if weights is None else weights.astype(np.float64)
        self.n = float(self.weights.sum())
        self.root_weights = np.sqrt(self.weights)
        self._matrix = matrix
        self._held: Array | None = None
        self.sweep_work = float(self.n_rows * self.p)
        if self.n_rows * self.p <= HELD_ENTRIES:
            self._held, self.means, self.norms = self.standardise(_dense(matrix))
        elif isinstance(matrix, np.ndarray):
            parts = [self.standardise(matrix[:, b])[1:] for b in blocks(self.p, self.n_rows)]
            self.means, self.norms = map(np.concatenate, zip(*parts, strict=True))
        else:
            self.sweep_work = 20.0 * getattr(matrix, "nnz", 20 * (self.n_rows + self.p))
            self.means = self._adjoint(fit_intercept * self.weights / self.n).conj()
            self.norms = (
                self._sparse_norms(matrix)
                if isinstance(matrix, sparse.csc_array)
                else np.asarray(operator_norms)
            )
        # A column is dead if it is constant to within the rounding of its entries.
        self.rounding = stored_rounding(matrix.dtype)
        uncentred = np.hypot(self.norms, np.sqrt(self.n) * np.abs(self.means))
        self.uncertainty: Array = self.rounding * uncentred * reciprocal(self.norms)
        self.alive: Array = (self.norms > 0) & (self.uncertainty < 1)
        self.norms = self.norms * self.alive
        if self._held is not None:
            self._held *= self.alive
        self.lengths: Array = np.sqrt(self.n) * self.alive if normalize else self.norms
        self.scales: Array = self.lengths * reciprocal(self.norms)

    def standardise(self, raw: Array) -> tuple[Array, Array, Array]:
        """Centre and weight the columns of `raw`; return them at norm 1, their means and norms."""
        block = raw.astype(np.result_type(raw, np.float64))
        means = np.zeros(block.shape[1], block.dtype)
        if self.fit_intercept and self.n > 0:
            # Taking off one row first makes a constant column exactly 0, and keeps an offset out
            # of the sum.
            anchor = block[self.weights.argmax()].copy()
            block -= anchor
            shift = (self.weights / self.n) @ block
            block -= shift
            means = anchor + shift
        block *= self.root_weights[:, None]
        peaks = np.abs(block).max(axis=0)
        block *= reciprocal(peaks)
        norms = np.linalg.norm(block, axis=0)
        block *= reciprocal(norms)
        return block, means, peaks * norms

    def columns(self, indices: Array | slice) -> Array:
        """``U[:, indices]``."""
        if self._held is not None:
            return self._held[:, indices]
        chosen = np.arange(self.p)[indices]
        if isinstance(self._matrix, LinearOperator):
            raw = np.zeros((self.n_rows, len(chosen)), np.result_type(self._matrix.dtype, float))
            for position, column in enumerate(chosen):
                raw[:, position] = self._matrix @ np.eye(1, self.p, column)[0]
        else:
            raw = _dense(self._matrix[:, chosen])
        units, _, norms = self.standardise(raw)
        units *= norms * reciprocal(self.norms[indices])  # 1, unless dead or only bounded
        return units

    def combine(self, indices: Array, coef: Array) -> Array:
        """``U[:, indices] @ coef``, along the first axis of `coef`."""
        total = np.zeros((self.n_rows, *coef.shape[1:]))
        by_products = self._held is None and isinstance(self._matrix, LinearOperator)
        if by_products and math.prod(coef.shape[1:]) < len(indices):
            raw = np.zeros((self.p, math.prod(coef.shape[1:])), coef.dtype)
            raw[indices] = coef.reshape(len(coef), -1) * reciprocal(self.norms[indices, None])
            fitted = self.root_weights[:, None] * (self._matrix @ raw - self.means @ raw)
            return np.reshape(fitted, total.shape)
        for block in blocks(len(indices), self.n_rows):
            total = total + product(self.columns(indices[block]), coef[block])
        return total

    def correlate(self, vectors: Array) -> Array:
        """``U^H vectors``, along the first axis."""
        flat = vectors.reshape(self.n_rows, -1)
        if self._held is not None:
            products = self._held.conj().T @ flat
        elif isinstance(self._matrix, np.ndarray):
            parts = [self.columns(b).conj().T @ flat for b in blocks(self.p, self.n_rows)]
            products = np.concatenate(parts)
        else:
            flat = self.root_weights[:, None] * flat
            products = self._adjoint(flat) - np.outer(self.means.conj(), flat.sum(axis=0))
            products *= reciprocal(self.norms)[:, None]
        return products.reshape(self.p, *vectors.shape[1:])

    def _adjoint(self, vectors: Array) -> Array:
        return np.asarray(self._matrix.T @ vectors.conj()).conj()

    def _sparse_norms(self, matrix: sparse.csc_array) -> Array:
        entries = matrix.tocoo()
        weights = self.weights[entries.row]
        deviations = np.abs(entries.data - self.means[entries.col]) * (weights > 0)
        peaks = np.abs(self.means)
        np.maximum.at(peaks, entries.col, deviations)
        inverse = reciprocal(peaks)
        stored = np.bincount(
            entries.col, weights * (deviations * inverse[entries.col]) ** 2, self.p
        )
        full = np.bincount(entries.col, weights > 0, self.p) == np.count_nonzero(self.weights)
        absent = ~full * (self.n - np.bincount(entries.col, weights, self.p)).clip(0)
        norms = np.sqrt(stored + absent * np.abs(self.means * inverse) ** 2)
        return np.where(norms > self.n * EPSILON, peaks * norms, 0.0)  # else: the mean's rounding


def _dense(matrix: Matrix) -> Array:
    if isinstance(matrix, LinearOperator):
        n, p = matrix.shape
        return np.asarray(matrix @ np.eye(p) if p <= n else (matrix.T @ np.eye(n)).T)
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def measured_design(
    X: MatrixLike,
    normalize: bool | None,
    fit_intercept: bool | None,
    problem: Problem | None = None,
) -> Design:
    """`as_design` with a problem's weights, for callers that have no `column_norms` option."""
    if is_operator(X) and normalize is not False and not can_measure(X.shape):
        raise ValueError(_UNMEASURED)
    weights, counts = (
        (None, None) if problem is None else (problem.sample_weight, problem.sample_counts)
    )
    return as_design(
        X,
        normalize=normalize,
        fit_intercept=fit_intercept,
        sample_weight=weights,
        sample_counts=counts,
    )


class NamedMatrix(ScaledMatrix):
    """The scaled matrix of a user's argument, with the solvers' defaults and column names."""

    def __init__(
        self,
        X: MatrixLike,
        normalize: bool | None,
        fit_intercept: bool | None,
    ) -> None:
        design = measured_design(X, normalize, fit_intercept)
        if not design._with_norms()._knows_norms:
            raise ValueError(_UNMEASURED)
        self.feature_names = design.feature_names
        super().__init__(
            design.matrix,
            normalize=design.normalize,
            fit_intercept=design.fit_intercept,
            weights=design.row_weights,
            operator_norms=design.column_norms,
        )

    def indices(self, columns: Columns, name: str) -> Array:
        """Resolve indices, names or a boolean mask."""
        return as_columns(columns, name, self.p, self.feature_names)
