"""The solve ended where its stop reason says, and passed no stopping rule on the way."""

import numpy as np

from sparsepath import Fit, Path, StopReason
from sparsepath._solvers import Interpolation
from sparsepath._typing import Array
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points, norms
from sparsepath.diagnostics._certify._span import Refits
from sparsepath.diagnostics._scaled import blocks, reciprocal


def check_rules(frame: Frame, result: Fit | Path, fitted: Array, magnitude: Array) -> Findings:
    """Check the rules on the residual, given the successive (n, K, C) fitted values."""
    problem, reason = frame.problem, result.stop_reason
    if problem.max_residual_norm is None:
        yield "stop reason", reason == StopReason.MAX_RESIDUAL_NORM
    else:
        misfit, limit = frame.misfit(fitted), float(problem.max_residual_norm) / frame.unit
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
        excess = _above_noise(frame, frame.residual(fitted[:, :-1]))
        yield "stopped late", frame.relative(-excess, magnitude[:-1])


def _above_noise(frame: Frame, residual: Array) -> Array:
    """By how much the correlations with each of K residuals break the `noise_std` rule."""
    spread = 2 * np.sqrt(np.log(max(frame.matrix.p, 2))) * frame.pull.max()
    limit = spread * float(frame.problem.noise_std or 0) / frame.unit
    limits = limit * reciprocal(frame.pull[frame.candidates, None])
    excess = np.zeros(residual.shape[1])
    for block, found in frame.correlations(residual):
        excess[block] = (frame.attraction(found[frame.candidates]) - limits).max(axis=0, initial=-1)
    return excess


def check_end(
    frame: Frame, result: Fit | Path, points: Points, refits: Refits | None = None
) -> Findings:
    """Check a claim that nothing is left to fit, or nothing above the noise."""
    reason, complete = result.stop_reason, isinstance(result, Path) and result.complete
    if reason == StopReason.PRECISION:
        yield "stop reason", not frame.solver.from_gram
    claims = (StopReason.EXACT_FIT, StopReason.NO_CORRELATION, StopReason.NOISE_STD)
    if reason == StopReason.SEPARABLE or not (complete or reason in claims):
        return
    fits = points if refits is None else refits
    residual, magnitude = fits.residual[:, -1:], fits.magnitude[-1]
    pulls = frame.attraction(frame.matrix.correlate(residual[:, 0])) * frame.candidates
    inexact = _inexactness(frame, fits, pulls) if frame.squared else 1.0
    unfinished = min(inexact, pulls.max() / magnitude if refits is None else _gain(refits, pulls))
    yield "complete", complete * unfinished
    if reason == StopReason.EXACT_FIT:
        yield "stop reason", inexact
    elif reason == StopReason.NO_CORRELATION:
        yield "stop reason", unfinished
    elif reason == StopReason.NOISE_STD:
        excess = frame.relative(_above_noise(frame, residual), magnitude)[0]
        yield "stop reason", min(excess, unfinished)


def _inexactness(frame: Frame, fits: Points | Refits, pulls: Array) -> float:
    """The share of the last residual that is the rounding neither of arithmetic nor of the data."""
    left, magnitude = norms(fits.residual[:, -1:])[0], fits.magnitude[-1]
    if frame.solver.from_gram:  # only the square is accurate, and then only if little cancels
        arithmetic = frame.rounding**0.5 * min(magnitude, 30)
    else:
        arithmetic = (
            frame.rounding if isinstance(fits, Refits) else frame.coef_rounding
        ) * magnitude
    if left <= arithmetic:
        return 0.0
    # Rounding is spread over the free dimensions, so no column should stand out from it.
    free = np.count_nonzero(frame.constant) - np.count_nonzero(fits.coef[:, -1, 0]) - 1
    chance = 2 * (np.sqrt(2 * np.log(2 * frame.matrix.p)) + 2) / np.sqrt(np.maximum(free, 1))
    noise = frame.data_noise(fits.columns, fits.coef[:, -1:])[0]
    return float(max(1 - (noise + arithmetic) / left, (pulls.max() - arithmetic) / left - chance))


def _gain(refits: Refits, pulls: Array) -> float:
    """The largest share of the last residual that one more column would surely explain."""
    frame, left = refits.frame, norms(refits.residual[:, -1:])[0]
    pulls = pulls - 2 * frame.matrix.rounding * left
    suspects, gain = np.flatnonzero(pulls > frame.rounding * left), 0.0
    for block in blocks(len(suspects), frame.matrix.n_rows):
        distance, doubt = refits.doubts(suspects[block], last=True)
        sure = (pulls[suspects[block]] - doubt[:, -1]) * reciprocal(distance[:, -1])
        gain = max(gain, sure.max() / left)
    return gain


def check_limits(frame: Frame, points: Points, path: Path, steps: int | None) -> Findings:
    """Check the limits on non-zeros, on time and, where they can be counted, on steps."""
    problem, reason = path.problem, path.stop_reason
    if not frame.solver.greedy:
        most = np.inf if problem.n_nonzero_coefs is None else problem.n_nonzero_coefs
        sizes = points.nonzero.sum(axis=0)
        yield "stopped late", sizes[:-1] >= most
        yield "stop reason", reason == StopReason.N_NONZERO_COEFS and sizes[-1] < most
    if problem.max_steps is not None and steps is not None:
        yield "stopped late", steps > problem.max_steps
        yield "stop reason", reason == StopReason.MAX_STEPS and steps < problem.max_steps
    if problem.t_max:
        overshoot = path.t[-1] / problem.t_max - 1 if problem.t_max < np.inf else 0.0
        yield "stopped late", overshoot
        if reason == StopReason.T_MAX:
            grain = float(frame.solver.greedy) if problem.step is None else np.max(problem.step)
            yield "stop reason", -overshoot - grain / problem.t_max
