"""Conditions that every result meets."""

import numpy as np
from numpy.typing import ArrayLike

from sparsepath import Fit, Path
from sparsepath._solvers import Interpolation
from sparsepath._typing import BoolArray
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points, norms
from sparsepath.diagnostics._certify._span import included_span
from sparsepath.diagnostics._events import active_sets
from sparsepath.diagnostics._scaled import EPSILON, product, reciprocal


def check_model(
    frame: Frame, points: Points, intercept: ArrayLike, residual_norm: ArrayLike
) -> Findings:
    """The constraints hold, and the intercept and residual norm go with the coefficients."""
    problem, matrix = frame.problem, frame.matrix
    yield "excluded and dead columns", frame.forbidden[points.columns]
    if problem.positive:
        yield "positivity", points.coef[frame.candidates[points.columns]] < 0

    intercept = np.reshape(intercept, points.offset.shape)
    leverage = np.abs(matrix.means[points.columns]) * reciprocal(matrix.norms[points.columns])
    shifts = product(leverage[None], np.abs(points.coef))[0]
    if not problem.fit_intercept or frame.loss.compares_rows:
        yield "intercept", intercept != 0
    elif frame.squared:
        size = frame.unit * (shifts + points.magnitude[:, None] / frame.root_n)
        size += np.abs(frame.target_means)
        yield "intercept", np.abs(points.offset - frame.target_means) / size

    misfit = frame.misfit(points.fitted)
    claimed = np.asarray(residual_norm, np.float64) / frame.unit
    if not frame.solver.from_gram:
        means_rounding = 4 * EPSILON * (frame.uncentred + frame.root_n * shifts.sum(axis=1))
        error = np.abs(claimed - misfit) - means_rounding
        if frame.squared:  # a solver may count as 0 what the data's rounding could explain
            error *= np.maximum(claimed, misfit) > frame.data_noise(points.coef)
        yield "residual norm", frame.relative(error, points.magnitude)
    elif not np.isnan(claimed).all():  # from a Gram matrix only the square is accurate
        yield "residual norm", frame.relative(np.abs(claimed**2 - misfit**2), points.magnitude**2)


def check_support(fit: Fit) -> Findings:
    """`support` lists the non-zeros, once each."""
    nonzero = np.flatnonzero(fit.coef.reshape(len(fit.coef), -1).any(axis=1))
    yield "support", not np.array_equal(np.sort(fit.support), nonzero)


def check_timeline(frame: Frame, points: Points, path: Path) -> Findings:
    """Time runs forwards from the empty model, and the events account for the non-zeros."""
    yield "times", path.t[0] != 0 or not (np.diff(path.t) >= 0).all()
    chosen = points.nonzero & frame.candidates[points.columns, None]
    yield "empty start", chosen[:, 0]
    yield "events", np.diff(path.events["time"]) < 0
    # On a continuous path a column is still 0 when it enters, and a pick may stay at 0.
    jumps = frame.solver.interpolation in (Interpolation.CONSTANT, Interpolation.ITERATION)
    jumps = jumps and not frame.solver.greedy and frame.problem.groups is None
    for nonzero, active in zip(chosen.T, active_sets(path, path.t), strict=True):
        missing = (nonzero & ~active[points.columns]).any()
        yield "events", missing or (jumps and (active & frame.candidates).sum() != nonzero.sum())


def check_stationary(
    frame: Frame, points: Points, free: BoolArray | bool, settled: BoolArray | bool = True
) -> Findings:
    """The gradient vanishes on the (a, K, C) mask `free`, included columns and the intercept.

    Only points in the mask `settled` are held to it.
    """
    weight = settled / points.magnitude
    gradients = frame.gradients_of(points.columns, points)
    yield "refit", np.linalg.norm(gradients * free, axis=2) * weight
    if len(frame.include):
        included = frame.include[included_span(frame, points).order]
        yield "refit", np.linalg.norm(frame.gradients_of(included, points), axis=2) * weight
    if frame.has_offset:
        yield "refit", norms(product(frame.constant[None], points.residual)) * weight
