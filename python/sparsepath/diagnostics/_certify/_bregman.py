"""Linearized Bregman and its flow: ``coef = kappa shrink(z)``, where z integrates the gradient.

Every change of support is recorded, so the columns in play are known between two recorded points.
Each such stretch is advanced from its first point. It must arrive at its second, and the residual
integrated on the way must give a z that agrees with the coefficients of all p columns.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparsepath import Fit, Path
from sparsepath._solvers import Interpolation
from sparsepath._steps import Steps
from sparsepath._typing import Array
from sparsepath.diagnostics._certify._common import check_stationary
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points
from sparsepath.diagnostics._certify._pieces import replay, shrink, solve_linear
from sparsepath.diagnostics._certify._recursion import check_recursion
from sparsepath.diagnostics._certify._span import included_span, project_out
from sparsepath.diagnostics._certify._stopping import check_end, check_limits, check_rules
from sparsepath.diagnostics._events import active_sets
from sparsepath.diagnostics._limits import WORK_LIMIT, require_affordable
from sparsepath.diagnostics._scaled import BLOCK_ENTRIES

_MOST_SAMPLES = 16


class _Samples(NamedTuple):
    """The state at S moments of a stretch."""

    coef: Array  # (a, S, C), on the path's columns
    integral: Array  # (n, S, C), of the residual since time 0
    magnitude: Array  # (S,), integrated likewise


def check_bregman(frame: Frame, points: Points, path: Fit | Path) -> Findings:
    """Check an `lb_path` or a `linearized_iss_path`."""
    if isinstance(path, Fit):
        raise ValueError("a Bregman iterate is defined by those before it: pass the whole Path")
    iterates = frame.solver.interpolation is Interpolation.ITERATION
    yield from check_rules(frame, path, points)
    steps = path._steps if iterates else None
    counts = None if steps is None else steps.nearest(path.t)
    yield from check_limits(frame, points, path, None if counts is None else counts[-1])
    yield from check_end(frame, path, points)
    settled = np.full(len(path), frame.squared)
    # A start that has no maximum-likelihood fit cannot sit at it.
    settled[0] = frame.squared or not points.fitted[:, 0].any() or frame.boundedness(points, 0) > 0
    yield from check_stationary(frame, points, False, settled)
    if len(path) == 1:
        return
    if "matrix_free" in path.work.route:
        yield from check_recursion(frame, points, path)
        return
    dynamics = _Dynamics(frame, points, path, steps)
    if steps is not None:
        yield "times", np.abs(steps.time(steps.nearest(path.t)) - path.t)[1:] / path.t[1:]
    pending: list[_Samples] = []
    capacity = BLOCK_ENTRIES // (max(frame.matrix.p, frame.matrix.n_rows) * dynamics.n_samples)
    for samples, arrival_error in dynamics.stretches():
        yield "recursion", arrival_error
        pending.append(samples)
        if len(pending) >= capacity:
            yield dynamics.check_shrinkage(pending)
            pending = []
    if pending:
        yield dynamics.check_shrinkage(pending)


class _Dynamics:
    """The path in units where ``z' = gain * correlation`` and ``coef = kappa shrink(z)``."""

    def __init__(self, frame: Frame, points: Points, path: Path, steps: Steps | None) -> None:
        problem, matrix = frame.problem, frame.matrix
        self.frame, self.points, self.times = frame, points, frame.clock(path.t)
        assert problem.kappa is not None
        self.kappa = problem.kappa * frame.length / frame.unit
        self.counts = None if steps is None else steps.nearest(path.t)
        self.steps = None if steps is None else Steps(frame.clock(steps.sizes), steps.counts)

        named = np.concatenate([points.columns, frame.include, path.events["column"]])
        self.live = np.unique(named[~frame.forbidden[named]])
        self.gain, self.penalised = frame.gain[self.live], frame.candidates[self.live]
        self.factors = frame.factors[self.live]
        self.groups = None if problem.groups is None else problem.groups[self.live]
        self.columns = matrix.columns(self.live) * self.gain
        self.coef = points.on(self.live)
        included = included_span(frame, points)
        if frame.squared:
            self.columns = project_out(included.basis, self.columns)
        elif frame.has_offset:  # the intercept is one more unpenalised column, as long as any
            self.columns = np.column_stack([self.columns, frame.constant])
            self.coef = np.concatenate([self.coef, points.offset[None]])
            self.gain, self.penalised = np.append(self.gain, 1), np.append(self.penalised, False)
            self.factors = np.append(self.factors, 1)
            self.groups = None if self.groups is None else np.append(self.groups, 0)
        self.coef /= self.gain[:, None, None]

        if self.counts is None:  # a column of the flow is still 0 when it enters
            self.moving: Array = np.array(
                [active[self.live] for active in active_sets(path, path.t)]
            ).T
        else:
            self.moving = np.asarray(self.coef.any(axis=2))
        if self.groups is not None:
            for mask in self.moving.T:
                mask[:] = np.isin(self.groups, self.groups[mask & self.penalised])
        self.moving[~self.penalised] = not frame.squared
        # An included column that repeats earlier ones is left at 0.
        repeats = np.delete(frame.include, included.order)
        self.moving[np.flatnonzero(np.isin(self.live, repeats))] = False
        self._plan()

    def _plan(self) -> None:
        """Choose the cheaper method for each stretch, and how many moments to check on it."""
        frame, sizes = self.frame, self.moving[:, :-1].sum(axis=0).astype(float)
        n, outputs = frame.targets.shape
        solving = 1e6 + 12 * n * sizes * np.minimum(sizes, n)
        if self.counts is None:
            replaying = np.full(len(sizes), np.inf)
        else:
            replaying = np.diff(self.counts) * (4e5 + 10 * n * (sizes + 50) * outputs)
            if not frame.squared or self.groups is not None:
                solving[:] = np.inf
        self.is_linear = solving < replaying
        sweep = (frame.matrix.sweep_work + 100 * frame.matrix.p) * outputs * max(len(sizes), 1)
        self.n_samples = int(np.clip(WORK_LIMIT / 10 / sweep, 2, _MOST_SAMPLES))
        require_affordable(
            np.minimum(solving, replaying).sum() + 2 * sweep,
            "repeating this path",
            "certify a shorter one, cut by t_max, max_steps or n_nonzero_coefs",
        )

    def stretches(self) -> Iterator[tuple[_Samples, Array]]:
        """Yield each stretch's samples, and how far it ends from the next recorded point."""
        points = self.points
        integral, accumulated = np.zeros_like(points.residual[:, :1]), 0.0
        for k in np.flatnonzero(np.diff(self.times if self.counts is None else self.counts) > 0):
            moving = self.moving[:, k]
            spans, moved, gained, magnification = self._advance(int(k), moving, integral[:, 0])
            coef = np.zeros((len(moving), *moved.shape[1:]))
            coef[moving] = moved
            # Entries that enter, leave or flip at the last moment are left to the shrinkage check.
            arrived, recorded = coef[:, -1].copy(), self.coef[:, k + 1]
            kept = np.sign(self.coef[:, k]) * np.sign(recorded) > 0
            kept = moving[:, None] & (kept | ~self.penalised[:, None])
            magnitude = points.magnitude[k : k + 2].max()
            size = (
                magnitude * (1 + magnification) / self.gain[:, None]
                + self.kappa * self.factors[:, None]
            )
            drift = self.frame.rounding * magnitude * self.kappa * spans[-1]  # of the gradients
            coef[:, -1] = recorded
            samples = _Samples(coef, integral + gained, accumulated + magnitude * spans)
            integral, accumulated = samples.integral[:, -1:], samples.magnitude[-1]
            yield samples, kept * (np.abs(arrived - recorded) - drift) / size

    def _advance(self, k: int, moving: Array, past: Array) -> tuple[Array, Array, Array, float]:
        columns, coef = self.columns[:, moving], self.coef[moving, k]
        residual = self.points.residual[:, k]
        fractions = np.arange(1, self.n_samples + 1) / self.n_samples
        if self.counts is None or self.steps is None:
            spans = (self.times[k + 1] - self.times[k]) * fractions
            return spans, *solve_linear(columns, coef, residual, self.kappa, spans)
        first, last = self.counts[k : k + 2]
        counts = np.unique(np.append(np.ceil((last - first - 1) * fractions), last - first))
        counts = counts[counts > 0].astype(np.int64)
        sizes, taken = self.steps.between(first, first + counts)
        spans = sizes @ taken
        if self.is_linear[k]:
            return spans, *solve_linear(columns, coef, residual, self.kappa, spans, (sizes, taken))
        groups = None if self.groups is None else self.groups[moving]
        thresholds = (self.factors * self.penalised)[moving]
        steps = sizes.repeat(taken[:, -1])
        state = replay(
            self.frame, columns, coef, residual, past, thresholds, groups, self.kappa, steps, counts
        )
        return spans, *state, 0.0

    def check_shrinkage(self, pending: list[_Samples]) -> tuple[str, Array]:
        """Compare ``shrink(z)`` with the coefficients, on every column and over its factor."""
        frame, count = self.frame, len(self.live)
        coef = np.concatenate([each.coef[:count] for each in pending], axis=1)
        integral = np.concatenate([each.integral for each in pending], axis=1)
        magnitude = np.concatenate([each.magnitude for each in pending])
        pull = frame.pull * frame.candidates
        z = pull[:, None, None] * frame.matrix.correlate(integral)
        errors = shrink(z, frame.problem.groups, frame.problem.positive)
        errors[self.live] -= coef / self.kappa * (self.penalised / self.factors)[:count, None, None]
        size = np.maximum(frame.group_norms(pull)[:, None] * magnitude, 1)
        return "shrinkage", np.abs(errors) / size[..., None]
