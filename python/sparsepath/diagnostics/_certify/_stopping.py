"""The solve ended where its stop reason says, and passed no stopping rule on the way."""

import numpy as np

from sparsepath import Fit, Path, StopReason
from sparsepath._solvers import Interpolation
from sparsepath._typing import Array
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points
from sparsepath.diagnostics._certify._refit import maximum_likelihood, non_negative
from sparsepath.diagnostics._certify._span import Refits
from sparsepath.diagnostics._scaled import EPSILON, blocks, reciprocal


def check_rules(frame: Frame, result: Fit | Path, points: Points) -> Findings:
    """Check the rules on the residual, given the successive models."""
    problem, reason, magnitude = frame.problem, result.stop_reason, points.magnitude
    if problem.max_residual_norm is None:
        yield "stop reason", reason == StopReason.MAX_RESIDUAL_NORM
    else:
        misfit, limit = frame.misfit(points.fitted), float(problem.max_residual_norm) / frame.unit
        excess = misfit - limit
        if frame.solver.from_gram:
            excess = excess * np.minimum((misfit + limit) / magnitude, 1)
        early = frame.relative(-excess, magnitude)
        continuous = frame.solver.interpolation in (Interpolation.INVERSE_TIME, Interpolation.FLOW)
        yield "stopped late", early if continuous and len(early) > 1 else early[:-1]
        if reason == StopReason.MAX_RESIDUAL_NORM:
            yield "stop reason", frame.relative(excess, magnitude)[-1]
    if problem.noise_std is None:
        yield "stop reason", reason == StopReason.NOISE_STD
    else:
        excess = _above_noise(frame, frame.attractions(points))
        yield "stopped late", frame.relative(-excess, magnitude)[:-1]


def _above_noise(frame: Frame, pulls: Array) -> Array:
    """By how much the (p, K) attractions break the `noise_std` rule at each point."""
    spread = 2 * np.sqrt(np.log(max(frame.matrix.p, 2))) * frame.gain.max()
    limit = spread * float(frame.problem.noise_std or 0) / frame.unit
    excess = pulls - limit * reciprocal(frame.pull[:, None])
    return np.asarray(excess[frame.candidates].max(axis=0, initial=-1))


def check_end(
    frame: Frame, result: Fit | Path, points: Points, refits: Refits | None = None
) -> Findings:
    """Check a claim that nothing is left to fit, or nothing above the noise."""
    reason, complete = result.stop_reason, isinstance(result, Path) and result.complete
    if reason == StopReason.PRECISION and isinstance(result, Path) and frame.solver.damped:
        blur = frame.clock(result.t[-1]) * frame.rounding * points.magnitude[-1] * frame.pull.max()
        iterates = frame.solver.interpolation is Interpolation.ITERATION
        uncountable = iterates and result._steps.counts.sum() * EPSILON > 1  # t no longer moves
        yield "stop reason", blur < 1 and not uncountable
    elif reason == StopReason.PRECISION:
        yield "stop reason", _precision_left(refits) if refits and frame.solver.from_gram else 1
    if reason == StopReason.UNREACHABLE:
        yield "stop reason", _within_reach(frame, points) if frame.solver.damped else 1
    if reason == StopReason.SEPARABLE:
        yield "stop reason", frame.boundedness(points, -1)
    claims = (StopReason.EXACT_FIT, StopReason.NO_CORRELATION, StopReason.NOISE_STD)
    if reason == StopReason.SEPARABLE or not (complete or reason in claims):
        return
    end = (points if refits is None else refits.fits).last()
    pulls, magnitude = frame.attractions(end)[:, 0], end.magnitude[0]
    inexact = inexactness(frame, end, pulls) if frame.squared else 1.0
    if refits is None:  # an iteration comes to rest where its state can resolve no more
        inexact = min(inexact, frame.unexplained(end)[0] / magnitude if frame.squared else 1.0)
    unfinished = min(inexact, pulls.max() / magnitude if refits is None else _gain(refits, pulls))
    yield "complete", complete * unfinished
    if reason == StopReason.EXACT_FIT:
        yield "stop reason", inexact
    elif reason == StopReason.NO_CORRELATION:
        yield "stop reason", unfinished
    elif reason == StopReason.NOISE_STD:
        excess = frame.relative(_above_noise(frame, pulls[:, None]), magnitude)[0]
        yield "stop reason", min(excess, unfinished)


def inexactness(frame: Frame, end: Points, pulls: Array) -> float:
    """The share of a residual that is the rounding neither of arithmetic nor of the data."""
    left, arithmetic = frame.unexplained(end)[0], frame.rounding * end.magnitude[0]
    if frame.solver.from_gram:  # only the square is accurate, and then only if little cancels
        arithmetic = frame.rounding**0.5 * min(end.magnitude[0], 30)
    if left <= arithmetic:
        return 0.0
    # Rounding is spread over the free dimensions, so no column should stand out from it.
    free = np.count_nonzero(frame.constant) - np.count_nonzero(end.nonzero) - 1
    chance = 2 * (np.sqrt(2 * np.log(2 * frame.matrix.p)) + 2) / np.sqrt(np.maximum(free, 1))
    noise = frame.data_noise(end.coef)[0]
    return float(max(1 - (noise + arithmetic) / left, (pulls.max() - arithmetic) / left - chance))


def _gain(refits: Refits, pulls: Array) -> float:
    """The largest share of the last residual that one more column would surely explain."""
    frame, left = refits.frame, refits.left[-1]
    pulls = pulls - 2 * frame.matrix.rounding * left
    suspects, gain = np.flatnonzero(pulls > frame.rounding * left), 0.0
    for block in blocks(len(suspects), frame.matrix.n_rows):
        geometry = refits.geometry(suspects[block], last=True)
        sure = pulls[suspects[block]] - refits.doubts(geometry)[:, -1]
        sure *= reciprocal(geometry.distance[:, -1])
        gain = max(gain, sure.max() / left)
    return gain


def _precision_left(refits: Refits) -> float:
    """0 if a Gram matrix has lost the residual or the correlations, or most digits of a refit."""
    frame, end = refits.frame, refits.fits.last()
    # A limit on the residual does not count a ridge's penalty.
    limited = frame.problem.max_residual_norm is not None
    left = frame.misfit(end.fitted)[0] if limited else refits.left[-1]
    if left <= frame.rounding**0.5 * end.magnitude[0]:
        return 0.0
    if len(refits.columns) == len(frame.include):  # one may be too near to fit, and too far to skip
        pivots = refits.pivots[refits.pivots**2 > frame.matrix.rounding]
        if (pivots <= np.cbrt(frame.rounding)).any():
            return 0.0
    pulls = frame.attractions(end)[:, 0]
    _, distance, expansion, condition = refits.geometry(np.flatnonzero(pulls > EPSILON), last=True)
    condition = np.max((1 + expansion[:, -1]) / distance[:, -1], initial=0) + condition[-1]
    return float(min(_gain(refits, pulls), 1 - condition * np.cbrt(frame.rounding)))


def _within_reach(frame: Frame, points: Points) -> float:
    """0 if the model of all allowed columns meets no rule."""
    problem = frame.problem
    order = np.concatenate([frame.include, np.flatnonzero(frame.candidates)])
    sizes, end = np.array([len(order)]), points.last()
    if problem.noise_std is not None or (problem.n_nonzero_coefs or np.inf) <= len(order):
        return 1.0
    if problem.max_residual_norm is None:
        return float(problem.n_nonzero_coefs is None)
    if not frame.squared:
        best = maximum_likelihood(frame, end, order, sizes)
    elif problem.positive:
        best = non_negative(frame, end, order, sizes)
    else:
        best = Refits(frame, end, order, np.ones((len(order), 1), bool)).fits
    limit = float(problem.max_residual_norm) / frame.unit
    return float(1 - frame.misfit(best.fitted)[0] / limit) if limit else 0.0


def check_limits(frame: Frame, points: Points, path: Path, steps: int | None) -> Findings:
    """Check the limits on non-zeros, on time and, where they can be counted, on steps."""
    problem, reason = path.problem, path.stop_reason
    listed = len(problem.step) if isinstance(problem.step, np.ndarray) else -1
    if not frame.solver.greedy:
        most = np.inf if problem.n_nonzero_coefs is None else problem.n_nonzero_coefs
        sizes = points.nonzero.sum(axis=0)
        yield "stopped late", sizes[:-1] >= most
        yield "stop reason", reason == StopReason.N_NONZERO_COEFS and sizes[-1] < most
    yield "stop reason", reason == StopReason.T_MAX and problem.t_max is None
    yield "stop reason", reason == StopReason.TIMES and problem.times is None
    if problem.max_steps is None:
        yield "stop reason", reason == StopReason.MAX_STEPS and steps != listed
    elif steps is not None:
        yield "stopped late", steps > problem.max_steps
        yield (
            "stop reason",
            reason == StopReason.MAX_STEPS and steps not in (problem.max_steps, listed),
        )
    if problem.t_max:
        overshoot = path.t[-1] / problem.t_max - 1 if problem.t_max < np.inf else 0.0
        yield "stopped late", overshoot
        if reason == StopReason.T_MAX:
            iterates = frame.solver.interpolation is Interpolation.ITERATION
            grain = path._steps.sizes.max() if iterates else float(frame.solver.greedy)
            yield "stop reason", -overshoot - grain / problem.t_max
