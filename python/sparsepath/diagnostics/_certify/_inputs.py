"""Pair a result with its data: one frame for each problem that it solves."""

from collections.abc import Iterable, Iterator

import numpy as np

from sparsepath import BatchFit, Design, Fit, Path, Problem
from sparsepath._arrays import as_numbers, require_finite
from sparsepath._losses import loss_of
from sparsepath._matrices import as_matrix, require_finite_matrix
from sparsepath._operators import Operator
from sparsepath._solvers import solver_of
from sparsepath._typing import Array, DenseLike, LabelsLike, MatrixLike, VectorLike
from sparsepath.diagnostics import _scaled
from sparsepath.diagnostics._certify._frame import Frame
from sparsepath.diagnostics._certify._gram import complete_target, data_from_gram, is_gram

Result = Fit | BatchFit | Path


def read_frames(
    X: MatrixLike, y: DenseLike | LabelsLike, result: Result, mask: DenseLike | VectorLike | None
) -> Iterator[tuple[Frame, Result]]:
    """Yield each signal's frame and fit; a joint batch is one problem."""
    problem = result.problem
    raw = X.matrix if isinstance(X, Design) else as_matrix(X, copy=False)
    require_finite_matrix(raw)
    expected = (problem.n_samples or raw.shape[0], problem.n_features)
    if raw.shape != expected:
        raise ValueError(f"X has shape {raw.shape}, but the result was fitted to shape {expected}")
    targets, observed = _read_targets(y, result, mask, raw.shape[0])
    factor = None
    if solver_of(problem).from_gram and isinstance(raw, np.ndarray) and is_gram(raw):
        factor, targets = data_from_gram(raw, targets)
        raw = factor
    operator_norms = None
    if isinstance(raw, Operator) and raw.shape[0] * raw.shape[1] > _scaled.HELD_ENTRIES:
        options = problem.normalize, problem.fit_intercept, problem
        operator_norms = _scaled.measured_design(X, *options).column_norms

    def scaled(weights: Array | None) -> _scaled.ScaledMatrix:
        return _scaled.ScaledMatrix(
            raw,
            normalize=problem.normalize,
            fit_intercept=problem.fit_intercept,
            weights=weights,
            operator_norms=operator_norms,
        )

    matrix = scaled(problem.row_weights)
    is_split = isinstance(result, BatchFit) and not problem.joint
    parts: Iterable[Result] = result if isinstance(result, BatchFit) and is_split else [result]
    for signal, part in enumerate(parts):
        target = targets[:, [signal]] if is_split else targets
        if observed is not None:
            matrix = scaled(_observed_weights(problem, observed[:, signal]))
        if factor is not None and isinstance(part, Fit):
            target = complete_target(factor, target, part)
        frame = Frame(matrix, target, part.problem, result.coef.dtype)
        frame.source = X
        yield frame, part


def _observed_weights(problem: Problem, observed: Array) -> Array:
    """Relative weights are scaled anew on the rows that one signal has."""
    counts = observed * (1.0 if problem.sample_counts is None else problem.sample_counts)
    weights = counts * (1.0 if problem.sample_weight is None else problem.sample_weight)
    return np.asarray(weights * counts[weights > 0].sum() / (weights.sum() or 1))


def _read_targets(
    y: DenseLike | LabelsLike, result: Result, mask: DenseLike | VectorLike | None, n: int
) -> tuple[Array, Array | None]:
    """Targets of shape (n, outputs), 0 where unobserved, and the mask in that shape."""
    problem = result.problem
    if problem.joint and not isinstance(result, BatchFit):
        raise ValueError("one signal of a joint fit proves nothing: pass the whole BatchFit and Y")
    if problem.masked != (mask is not None):
        raise ValueError("mask must be given exactly when the solver was given one")
    loss = loss_of(problem)
    labelled = loss.has_classes
    if not (labelled or loss.is_least_squares):
        response = loss.read(y)[0]
        if len(response) != n:
            raise ValueError(f"y must have {n} rows for this result, got shape {response.shape}")
        return response.reshape(n, -1), None
    values = np.asarray(y) if labelled else as_numbers(y, "y", allow_complex=True)
    shape = (n, len(result)) if isinstance(result, BatchFit) else (n,)
    if values.shape != shape:
        raise ValueError(f"y must have shape {shape} for this result, got {values.shape}")
    if labelled:
        return _class_numbers(values, problem), None
    observed = None
    if mask is not None:
        observed = np.asarray(mask, bool)
        if observed.shape != shape:
            raise ValueError(f"mask must have y's shape {shape}, got {observed.shape}")
        values, observed = np.where(observed, values, 0), observed.reshape(n, -1)
    require_finite(values, "y")
    return values if values.ndim == 2 else values[:, None], observed


def _class_numbers(labels: Array, problem: Problem) -> Array:
    indicators: Array = labels[:, None] == np.asarray(problem.classes)
    counted = True if problem.row_weights is None else problem.row_weights > 0
    if (counted & ~indicators.any(axis=1)).any():
        raise ValueError(f"y holds labels outside the result's classes, {problem.classes}")
    return np.asarray(indicators.argmax(axis=1)[:, None])
