"""The solve ended where its stop reason says, and passed no stopping rule on the way."""

import numpy as np

from sparsepath import Path, StopReason
from sparsepath._typing import Array
from sparsepath.diagnostics._certify._frame import Findings, Frame, norms
from sparsepath.diagnostics._scaled import reciprocal


def check_rules(
    frame: Frame, reason: StopReason, residual: Array, misfit: Array, magnitude: Array
) -> Findings:
    """Check the rules on the residual, given its successive values (n, K, C) and their norms."""
    problem = frame.problem
    excesses = {}  # at each point; a rule is met where its excess is at most 0
    if problem.max_residual_norm is not None:
        limit = float(problem.max_residual_norm) / frame.unit
        excess = misfit - limit
        if problem.solver == "omp_gram":
            excess = excess * np.minimum((misfit + limit) / magnitude, 1)
        excesses[StopReason.MAX_RESIDUAL_NORM] = excess
    if problem.noise_std is not None:
        pull = frame.pull[frame.candidates, None]
        spread = 2 * np.sqrt(np.log(frame.matrix.p)) * frame.pull.max()
        limits = spread * float(problem.noise_std) / frame.unit * reciprocal(pull)
        excesses[StopReason.NOISE_STD] = np.concatenate(
            [
                (frame.attraction(found[frame.candidates]) - limits).max(axis=0, initial=-1)
                for _, found in frame.correlations(residual)
            ]
        )
    for rule, excess in excesses.items():
        yield "stopped late", -excess[:-1] / magnitude[:-1]
        if rule == reason:
            yield "stop reason", excess[-1] / magnitude[-1]
    if reason in (StopReason.MAX_RESIDUAL_NORM, StopReason.NOISE_STD):
        yield "stop reason", reason not in excesses

    if reason == StopReason.EXACT_FIT:
        left = (norms(residual[:, -1:]) - frame.centring_error) / magnitude[-1]
        yield "stop reason", left**2 if problem.solver == "omp_gram" else left
    if reason == StopReason.NO_CORRELATION:
        left = frame.attraction(frame.matrix.correlate(residual[:, -1]))[frame.candidates]
        yield "stop reason", (left - frame.centring_error) / magnitude[-1]


def check_size_limit(path: Path, sizes: Array) -> Findings:
    """Check the limit on non-zeros, given their number at each point."""
    problem, reason = path.problem, path.stop_reason
    if problem.n_nonzero_coefs is not None:
        yield "stopped late", sizes[:-1] >= problem.n_nonzero_coefs
    if reason == StopReason.N_NONZERO_COEFS:
        yield "stop reason", problem.n_nonzero_coefs is None or sizes[-1] < problem.n_nonzero_coefs


def check_horizon(path: Path, steps: int | None) -> Findings:
    """Check the limits on time and, where they can be counted, on steps."""
    problem, reason = path.problem, path.stop_reason
    if problem.max_steps is not None and steps is not None:
        yield "stopped late", steps > problem.max_steps
        yield "stop reason", reason == StopReason.MAX_STEPS and steps < problem.max_steps
    if problem.t_max:
        overshoot = path.t[-1] / problem.t_max - 1 if problem.t_max < np.inf else 0.0
        yield "stopped late", overshoot
        if reason == StopReason.T_MAX:
            grain = float(problem.solver == "omp") if problem.step is None else np.max(problem.step)
            yield "stop reason", -overshoot - grain / problem.t_max
