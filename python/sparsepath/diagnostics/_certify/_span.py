"""Least squares on each of a result's supports, and how far rounding could move it.

Rounding is a small change e in each unit column and in y. Take a combination w of columns, and its
part U w outside the span of the support. To first order, e moves its product with the residual by

    e (|U w| (|y| + |b|) + |w| |r|).

So huge coefficients b excuse little for a column near the span, where |U w| is tiny.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import qr_delete, solve_triangular

from sparsepath._typing import Array, BoolArray, FloatArray, IndexArray
from sparsepath.diagnostics._certify._frame import CONDITION_LIMIT, Findings, Frame, Points, norms
from sparsepath.diagnostics._scaled import EPSILON, blocks, product, reciprocal


class Span:
    """A QR factorisation of a changing subset of `columns`, which are named by their positions.

    `order` lists the positions that are in it, and `pivots` how far each was from the span when it
    was offered. A column that `points` never use is left out if it depends on the others.
    A ridge gives each column, and y, one more row for each of `columns`.
    """

    def __init__(self, frame: Frame, columns: IndexArray, points: Points) -> None:
        self.frame, self.columns = frame, columns
        self._ridged = columns[frame.ridge[columns] > 0]
        self.units = self.read(columns)
        self.targets = np.vstack(
            [frame.targets, np.zeros((len(self._ridged), frame.targets.shape[1]))]
        )
        self.order: list[int] = []
        self.pivots = np.zeros(len(columns))
        self._used = set(points.columns.tolist())
        capacity = min(self.units.shape)
        self._basis = np.zeros((len(self.units), capacity), self.units.dtype, order="F")
        self._triangle = np.zeros((capacity, capacity), self.units.dtype, order="F")

    def read(self, columns: IndexArray) -> Array:
        """Any columns, with their entries in the ridge's rows."""
        rows = (self._ridged[:, None] == columns) * np.sqrt(self.frame.ridge[columns])
        return np.vstack([self.frame.matrix.columns(columns), rows])

    @property
    def basis(self) -> Array:
        return self._basis[:, : len(self.order)]

    def solve(self, values: Array, trans: Literal["N", "T"] = "N") -> Array:
        """Apply the inverse of R, or of its transpose, along the first axis."""
        k = len(self.order)
        if not values.size:
            return values
        flat = values.reshape(k, -1)
        solved = solve_triangular(self._triangle[:k, :k], flat, trans, check_finite=False)
        return solved.reshape(values.shape)

    def levers(self) -> FloatArray:
        """The norm of the coefficients that make each basis vector."""
        return np.asarray(np.linalg.norm(self.solve(np.eye(len(self.order))), axis=0))

    def add(self, positions: IndexArray) -> "Span":
        """Append columns by Gram-Schmidt, twice over."""
        for position in positions.tolist():
            basis, k, column = self.basis, len(self.order), self.columns[position]
            adjoint = basis.conj().T
            inside = adjoint @ self.units[:, position]
            rest = self.units[:, position] - basis @ inside
            rest -= basis @ (adjoint @ rest)
            pivot = self.pivots[position] = np.vdot(rest, rest).real ** 0.5
            floor = 2 * EPSILON
            if column not in self._used:
                expansion, condition = np.linalg.norm(self.solve(inside)), self.levers().sum()
                floor = float(self.frame.resolution(column, expansion, condition))
            if pivot > floor and k < len(self._triangle):
                self._basis[:, k] = rest / pivot
                self._triangle[:k, k], self._triangle[k, k] = inside, pivot
                self.order.append(position)
        return self

    def keep(self, wanted: BoolArray) -> None:
        """Remove the other columns, by rotations."""
        for place in np.flatnonzero(~wanted[self.order])[::-1]:
            k = len(self.order) - 1
            if place < k:
                triangle = self._triangle[: k + 1, : k + 1]
                basis, triangle = qr_delete(self.basis, triangle, place, 1, "col", False, False)
                self._basis[:, :k], self._triangle[:k, :k] = basis[:, :k], triangle[:k]
            del self.order[place]


def included_span(frame: Frame, points: Points) -> Span:
    """The included columns that do not depend on one another."""
    return Span(frame, frame.include, points).add(np.arange(len(frame.include)))


def project_out(basis: Array, vectors: Array) -> Array:
    """The part of `vectors` orthogonal to the columns of `basis`."""
    return np.asarray(vectors - basis @ (basis.conj().T @ vectors))


class Geometry(NamedTuple):
    """J columns beside K spans."""

    columns: IndexArray
    distance: FloatArray  # (J, K)
    expansion: FloatArray  # (J, K): a bound on the norm of the column's coefficients in the support
    condition: FloatArray  # (K,): a bound on the norm of the support's pseudo-inverse


class Refits:
    """The fits on K supports, given as an (a, K) mask of the `members` among `columns`.

    With (a, K) `targets` for the members' correlations, they are LASSO's fits.

    Attributes
    ----------
    fits : Points
    left : ndarray of shape (K,)
        What they leave unexplained.
    noise : ndarray of shape (K,)
        The rounding of the data where it could be all that least squares leaves; otherwise 0.
    """

    def __init__(
        self,
        frame: Frame,
        points: Points,
        columns: IndexArray,
        members: BoolArray,
        targets: FloatArray | None = None,
    ) -> None:
        self.frame, self.points, self.columns, self.members = frame, points, columns, members
        (n, outputs), count = frame.targets.shape, members.shape[1]
        dtype = np.result_type(frame.targets, frame.matrix.means)
        coef = np.zeros((len(columns), count, outputs), dtype)
        residuals, unexplained = np.zeros((n, count, outputs), dtype), np.zeros(count)
        for run, span, inside in self._runs():
            basis, adjoint, mask = span.basis, span.basis.conj().T, inside[..., None]
            explained = mask * (adjoint @ span.targets)[:, None]
            residual = span.targets[:, None] - product(basis, explained)
            residual -= product(basis, mask * product(adjoint, residual))
            unexplained[run] = norms(residual)
            if targets is not None:
                held_back = mask * span.solve(targets[span.order, run, None], "T")
                explained, residual = explained - held_back, residual + product(basis, held_back)
            coef[span.order, run], residuals[:, run] = span.solve(explained), residual[:n]
        self.pivots, self._last_run = span.pivots, (run, span, inside)
        fitted, offset = frame.targets[:, None] - residuals, np.zeros((count, outputs))
        self.fits = Points(columns, coef, offset, fitted, residuals, 1 + norms(coef))
        self.left, noise = frame.unexplained(self.fits), frame.data_noise(coef)
        self.noise = np.maximum.accumulate(noise * (unexplained <= noise))
        # A Gram matrix has lost the residual, so its rounding acts on all of the fit.
        self._lever = self.fits.magnitude if frame.solver.from_gram else self.left

    def _runs(self) -> Iterator[tuple[slice, Span, BoolArray]]:
        """Yield each run of growing supports, a factor that starts with each, and their masks."""
        members, span = self.members, Span(self.frame, self.columns, self.points)
        drops = 1 + np.flatnonzero((members[:, :-1] & ~members[:, 1:]).any(axis=0))
        for first, stop in pairwise([0, *drops, members.shape[1]]):
            span.keep(members[:, first])
            stay = members[:, first:stop].sum(axis=1)
            stay[span.order] = 0
            span.add(np.argsort(-stay, kind="stable")[: np.count_nonzero(stay)])
            yield slice(first, stop), span, members[span.order, first:stop]

    def plain_doubt(self) -> FloatArray:
        """The (K,) error that any correlation may have when a solver chooses by it."""
        arithmetic = 4 * self.frame.rounding * np.minimum(self.fits.magnitude, 30)
        return np.asarray(arithmetic + 2 * self.frame.matrix.rounding * self._lever + self.noise)

    def geometry(self, columns: IndexArray, *, last: bool = False) -> Geometry:
        """Where some columns lie beside each span. With `last`, only the last point's is right."""
        frame, count = self.frame, len(self.left)
        units = self._last_run[1].read(columns)
        own_row = np.sqrt(frame.ridge[columns]) * (columns[:, None] != self.columns).all(axis=1)
        distance, expansion = np.zeros((2, len(columns), count))
        condition = np.zeros(count)
        reuse = last or self._last_run[0].start == 0
        for run, span, inside in [self._last_run] if reuse else self._runs():
            parts = span.basis.conj().T @ units
            beyond = np.hypot(np.linalg.norm(units - span.basis @ parts, axis=0), own_row)
            distance[:, run] = np.sqrt(beyond[:, None] ** 2 + np.abs(parts.T) ** 2 @ ~inside)
            # Each basis vector adds at most this much to the column's expansion in the support.
            levers = span.levers()[:, None] * inside
            expansion[:, run], condition[run] = np.abs(parts.T) @ levers, levers.sum(axis=0)
        return Geometry(columns, distance, expansion, condition)

    def distances(self) -> FloatArray:
        """Every column's (p, K) distance from each of the spans, which must be nested."""
        matrix, (_, span, inside) = self.frame.matrix, self._last_run
        explained = np.abs(matrix.correlate(span.basis[: matrix.n_rows])) ** 2 @ inside
        distances = np.sqrt((1 + self.frame.ridge[:, None] - explained).clip(0))
        cancelled = np.flatnonzero(distances[:, -1] < 0.1)
        for block in blocks(len(cancelled), matrix.n_rows):
            distances[cancelled[block]] = self.geometry(cancelled[block]).distance
        return np.asarray(distances)

    def doubts(self, geometry: Geometry) -> FloatArray:
        """The (J, K) rounding of those columns' correlations. A dependent column's is all of it."""
        frame, (columns, distance, expansion, condition) = self.frame, geometry
        doubt = frame.rounding * (distance * self.fits.magnitude + (1 + expansion) * self._lever)
        # Nor does a solver look closely at a column that would take it past the condition limit.
        doubt += (distance * CONDITION_LIMIT < 1 + expansion) * self.plain_doubt()
        # Centring after a product magnifies its rounding.
        magnification = frame.matrix.uncertainty[columns, None] / frame.matrix.rounding
        doubt += 16 * EPSILON * magnification * self.left
        dependent = distance <= frame.resolution(columns[:, None], expansion, condition)
        return np.asarray(doubt + dependent * 2 * distance * self.left)

    def check_coefficients(self, times: FloatArray | None = None) -> Findings:
        """The points have the last of these fits' coefficients, up to their conditioning.

        LASSO's are sums over `times`. They keep the rounding of earlier ones, even of those past
        the condition limit, and of the correlations that were too faint to follow.
        """
        frame, points, fits = self.frame, self.points, self.fits
        last = slice(-len(points.magnitude), None)
        error = fits.coef[:, last] - points.on(self.columns)
        change = replace(fits, coef=error, residual=points.residual - fits.residual[:, last])
        size, shift = norms(error), frame.unexplained(change)
        magnitude, gain = fits.magnitude[last], size * reciprocal(shift)
        faint = frame.coef_rounding * self._lever[last]
        if times is not None:
            earlier = np.maximum.accumulate(np.where(times < np.inf, times, 0) * magnitude)
            magnitude = np.maximum(magnitude, earlier * reciprocal(times))
            faint += 4 * frame.matrix.rounding * self.left
        doubt = frame.coef_rounding * magnitude + faint * gain + self.noise[last]
        excess = (shift - doubt) * gain / magnitude
        if times is not None and (excess > 0).any():
            condition = self.geometry(self.columns[:0]).condition
            excess *= np.maximum.accumulate(condition) <= CONDITION_LIMIT
        yield "coefficients", excess
