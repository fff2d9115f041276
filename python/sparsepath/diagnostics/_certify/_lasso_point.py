"""One LASSO point is as near to the optimum as its gap says.

Any vector w gives a lower bound on the objective, wherever it came from. The result's own residual
usually gives the best. Where that is mostly rounding, as in basis pursuit, the solver is asked for
a better w, and the bound that it gives is still worked out here.
"""

from collections.abc import Iterator

import numpy as np

from sparsepath import Fit, Path, StopReason
from sparsepath._lasso import dual_vector
from sparsepath._typing import Array
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points
from sparsepath.diagnostics._certify._span import included_span, project_out
from sparsepath.diagnostics._certify._stopping import inexactness
from sparsepath.diagnostics._scaled import reciprocal

_SOLVED = StopReason.CONVERGED, StopReason.MAX_RESIDUAL_NORM, StopReason.EXACT_FIT


def check_lasso_point(frame: Frame, points: Points, fit: Fit | Path) -> Findings:
    """The gap is true, the residual is within its limit, and the stop reason goes with both."""
    assert isinstance(fit, Fit)
    problem, reason = frame.problem, fit.stop_reason
    point = _Point(frame, points)
    by_residual = problem.max_residual_norm is not None
    allowed = [StopReason.STALLED] + [StopReason.MAX_STEPS] * (problem.max_steps is not None)
    allowed += [*_SOLVED[1:], StopReason.UNREACHABLE] if by_residual else _SOLVED[:1]
    yield "stop reason", reason not in allowed or (reason in _SOLVED) != (fit.gap <= point.tol)
    yield "gap", not fit.gap >= 0
    if reason == StopReason.UNREACHABLE:
        yield "stop reason", point.misfit < point.sigma - point.rounding
        yield "refit", point.stationarity() - point.tol
    if not fit.gap < np.inf:
        return
    if by_residual:
        interpolates = reason != StopReason.MAX_RESIDUAL_NORM and point.sigma <= point.tol
        noise = max(fit.gap, float(frame.data_noise(points.coef)[0])) if interpolates else 0
        yield "residual limit", point.misfit - point.sigma - noise - point.rounding
    elif point.penalty_weight == 0:
        inexact = inexactness(frame, points, frame.attractions(points)[:, 0])
        yield "gap", min(point.stationarity() - fit.gap, inexact)
        return
    excess = np.inf
    for dual in point.duals():
        excess = min(excess, point.gap(dual) - fit.gap)
        if excess <= point.rounding:
            break
    yield "gap", excess


class _Point:
    """A model in the frame's units: `x` is (p, outputs), and a dual is (n, outputs)."""

    def __init__(self, frame: Frame, points: Points) -> None:
        problem = frame.problem
        self.frame, self.residual = frame, points.residual[:, 0]
        self.x = np.zeros((frame.matrix.p, points.coef.shape[2]), points.coef.dtype)
        self.x[points.columns] = points.coef[:, 0]
        self.tol = float(problem.tol or 0)
        self.sigma = float(problem.max_residual_norm or 0) / frame.unit
        self.penalty_weight = float(problem.alpha or 0) / float(frame.clock(np.array(1.0)))
        self.misfit = float(np.linalg.norm(self.residual))
        self.rounding = frame.coef_rounding * float(points.magnitude[0])
        self.basis = included_span(frame, points).basis

        sizes = np.linalg.norm(self.x, axis=1) * frame.candidates
        shares = 1 if problem.groups is None else np.bincount(problem.groups)[problem.groups]
        self.penalty = float(np.sum(frame.group_norms(sizes * reciprocal(frame.pull)) / shares))
        self.ridge_pull = frame.ridge[:, None] * self.x
        self.ridge_squares = float(np.vdot(self.x, self.ridge_pull).real)

    def duals(self) -> Iterator[Array]:
        """Vectors to try, the cheapest first."""
        yield self.residual
        frame, problem = self.frame, self.frame.problem
        # A repeat may round differently and end elsewhere. A better solution proves the gap too.
        longer = None if problem.max_steps is None else 1000 + 20 * problem.max_steps
        for again in (problem, problem._replace(tol=self.tol / 1000, max_steps=longer)):
            yield dual_vector(frame.source, frame.response, again) / frame.unit

    def _pull(self, dual: Array) -> Array:
        return np.asarray(self.frame.matrix.correlate(dual) - self.ridge_pull)

    def _attraction(self, pull: Array) -> Array:
        allowed = pull.clip(0) if self.frame.problem.positive else pull
        return np.asarray(np.linalg.norm(allowed, axis=1) * self.frame.candidates)

    def stationarity(self) -> float:
        """How far the model is from a least-squares fit, relative to the norm of y."""
        frame, pull = self.frame, self._pull(self.residual)
        parts = pull.shape[1] * (2 if pull.dtype.kind == "c" else 1)
        sizes = self._attraction(pull) / np.sqrt(parts)  # the gap bounds each part by itself
        blur = frame.matrix.uncertainty * self.misfit  # from the rounding of each column
        work = abs(np.vdot(self.x, pull).real) / (1 + np.abs(self.x).sum())
        work -= blur[self.x.any(axis=1)].max(initial=0)
        included = np.linalg.norm(self.basis.conj().T @ self.residual)
        included -= blur[frame.include].sum()
        return float(max((frame.gain * (sizes - blur)).max(), work, included)) - self.rounding

    def gap(self, dual: Array) -> float:
        """The relative gap between the model's objective and the bound that this vector gives."""
        frame = self.frame
        if frame.problem.fit_intercept:
            dual = project_out(frame.constant[:, None], dual)
        dual = project_out(self.basis, dual)
        overlap = float(np.vdot(dual, frame.targets).real)
        squares = float(np.vdot(dual, dual).real) + self.ridge_squares
        doubt = frame.rounding * squares**0.5
        doubt += frame.coef_rounding * np.linalg.norm(self.ridge_pull, axis=1)
        scores = frame.pull * (self._attraction(self._pull(dual)) - doubt).clip(0)
        norm = frame.group_norms(scores).max()
        if frame.problem.alpha is None:
            if self.penalty == 0:
                return 0.0
            bound = overlap - np.sqrt((self.sigma**2 + self.ridge_squares) * squares)
            return float(1 - (bound + self.rounding * squares**0.5) / norm / self.penalty)
        share = min(max(overlap, 0) / squares, self.penalty_weight / norm) if squares else 0
        misfit = max(self.misfit - self.rounding, 0)
        value = (misfit**2 + self.ridge_squares) / 2 + self.penalty_weight * self.penalty
        return float(1 - share * (overlap - share * squares / 2) / value) if value else 0.0
