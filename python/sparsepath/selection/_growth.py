"""Ever longer paths, for callers that cannot tell in advance how much of one they need."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from sparsepath._design import Design
from sparsepath._fit import Fit
from sparsepath._losses import loss_of
from sparsepath._omp import omp
from sparsepath._path import Path
from sparsepath._problem import Problem, StopReason
from sparsepath._solvers import solver_of
from sparsepath._typing import Array

PathSolver: TypeAlias = Callable[..., Path]
Options: TypeAlias = Mapping[str, Any]

STOPPING_RULES = (
    "n_nonzero_coefs",
    "max_residual_norm",
    "noise_std",
    "t_max",
    "max_steps",
    "times",
)

FIRST_SIZE = 32
# The first Bregman horizon is long enough if the residual norm falls by this factor at most.
FIRST_FALL = 16
TIME_FACTOR = 4
# Bregman horizons are not extended past this many iterations.
MAX_ITERATIONS = 20_000_000


def has_stopping_rule(options: Options) -> bool:
    """Whether the options say where the path ends. A list of steps ends it too."""
    given = any(options.get(name) is not None for name in STOPPING_RULES)
    return given or np.ndim(options.get("step", 0)) > 0


def solve_path(solver: PathSolver, design: Design, y: Array, options: Options) -> Path:
    """Call the user's solver, and check that it is one that makes paths."""
    path = solver(design, y, **options) if callable(solver) and solver is not omp else None
    if not isinstance(path, Path):
        raise TypeError(f"solver must return a Path, as sparsepath.omp_path does; got {solver!r}")
    return path


def longer_paths(solver: PathSolver, design: Design, y: Array, options: Options) -> Iterator[Path]:
    """Yield paths whose size, or else horizon, grows geometrically until the path ends.

    The solves together cost a small multiple of the last one. Under the caller's own stopping
    rule there is one path.
    """
    if has_stopping_rule(options):
        yield solve_path(solver, design, y, options)
        return
    start = solve_path(solver, design, y, {**options, "max_steps": 0})
    n_included = 0 if start.problem.include is None else len(start.problem.include)
    size, limits = FIRST_SIZE, dict(options)
    is_endless = solver_of(start.problem).damped and not start.complete
    if is_endless:
        limits["t_max"] = noise_time(
            design, start.problem, float(start.residual_norm[0]) / FIRST_FALL
        )
    while True:
        total = size + n_included
        limits["n_nonzero_coefs"] = total if total < design.shape[1] else None
        path = solve_path(solver, design, y, limits)
        yield path
        if path.stop_reason == StopReason.N_NONZERO_COEFS:
            size *= 2
        elif path.stop_reason != StopReason.T_MAX or not _may_run_longer(path):
            return
        if is_endless:
            limits["t_max"] = TIME_FACTOR * float(path.t[-1])


def is_cut_short(result: Fit | Path) -> bool:
    """Whether an option ended the solve, rather than the data."""
    return result.stop_reason.value in STOPPING_RULES


def as_chosen(fit: Fit) -> Fit:
    """The fit as a choice: a rule that only bounded the search is not why it ends where it does."""
    return dataclasses.replace(fit, stop_reason=StopReason.CHOSEN) if is_cut_short(fit) else fit


def has_reached_noise(path: Path, design: Design) -> bool:
    """Whether a Bregman path that ended at its horizon has admitted all that stands out."""
    if path.stop_reason != StopReason.T_MAX:
        return False
    first, last = (float(norm) for norm in path.residual_norm[[0, -1]])
    # Noiseless data and separable classes never reach a floor. The residual then falls
    # exponentially, to rounding, but the deviance only as 1 / t: 1% of it is little enough.
    has_classes = loss_of(path.problem).has_classes
    if last <= first * (0.1 if has_classes else math.sqrt(np.finfo(path.coef.dtype).eps)):
        return True
    return float(path.t[-1]) >= noise_time(design, path.problem, last)


def noise_time(design: Design, problem: Problem, residual_norm: float) -> float:
    """The Bregman time by which a column that is one standard error from noise has entered.

    A column of norm c whose correlation with the residual r is z standard errors enters within
    t = f n^1.5 / (z c |r|), for its penalty factor f.
    """
    norms = design.column_norms * design.column_scales
    if problem.penalty_factor is not None:
        groups = problem.groups
        # A group's correlations add up to the root of its size.
        factors = problem.penalty_factor
        norms = norms / (
            factors if groups is None else (factors / np.sqrt(np.bincount(groups)))[groups]
        )
    gradient = loss_of(problem).gradient_norm(residual_norm, design.effective_samples)
    return float(design.effective_samples**1.5 / np.median(norms[norms > 0]) / gradient)


def _may_run_longer(path: Path) -> bool:
    step = path.problem.step
    longer = TIME_FACTOR * float(path.t[-1])
    return 0 < longer < (math.inf if step is None else MAX_ITERATIONS * float(step))
