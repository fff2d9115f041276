"""Solve many random problems and check every answer.

    python tests/fuzz.py --count 100000 --jobs 4
    python tests/fuzz.py --count 1 --seed 4711    # repeat one failure

Problem i has the seed `--seed` + i. Every answer is certified, and its least-squares coefficients
are compared with QR's. On designs without ties it is also compared with a plain solver's. The
problems run in child processes, so a crash or a hang is reported with its seed and the run goes on.
"""

import argparse
import faulthandler
import multiprocessing
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import reference
from reference import householder
from reference.agreement import assert_close
from reference.storage import STORAGE
from reference.trials import POINTS, draw
from threadpoolctl import threadpool_limits

import sparsepath
from sparsepath._core import core
from sparsepath.diagnostics import violations

EPSILON = np.finfo(float).eps
RULES = ("n_nonzero_coefs", "max_residual_norm", "noise_std", "max_steps", "t_max")


def solve(trial, **more):
    core.force_route(trial.route)
    try:
        return call_solver(trial, **more)
    finally:
        core.force_route(None)


def call_solver(trial, **more):
    X, y, options = trial.X, trial.y, trial.options | more
    store = STORAGE[trial.storage]
    if trial.solver == "omp_gram":
        X, y = (each.astype(np.result_type(X, y)) for each in (X, y))
        return sparsepath.omp_gram(store(X.T @ X), X.T @ y, y_squared_norm=y @ y, **options)
    solver = getattr(sparsepath, "omp" if trial.solver == "batch" else trial.solver)
    return solver(store(X), y, **options)


def compare_with_plain_solver(trial, path):
    """Gaussian data has no ties, so the first points of a path are unique."""
    options = {name: value for name, value in trial.options.items() if name not in RULES}
    points = len(path) - (path.stop_reason == "t_max")
    if trial.solver == "omp_path":
        expected = reference.omp(trial.X, trial.y, len(path[-1].selected), **options)
    else:
        expected = reference.iss(trial.X, trial.y, points - 1, **options)
    points = min(points, len(expected.t))
    size = np.abs(trial.y).max() * np.sqrt(path.problem.effective_samples)
    assert_close(path.residual_norm[:points], expected.residual_norm[:points], 1e-7, size)
    assert_close(path.residual_norm[-1], expected.residual_norm[-1], 1e-7, size)


def compare_with_qr(trial, result):
    """The last model is least squares on its support, and on every column if nothing is left."""
    problem, fit = result.problem, result if isinstance(result, sparsepath.Fit) else result[-1]
    finished = fit.stop_reason in ("exact_fit", "no_correlation")
    if trial.solver == "lasso_path" and not finished:
        return
    y, mask = trial.y, trial.options.get("mask", np.True_)
    weights = np.ones(len(y)) if problem.row_weights is None else problem.row_weights
    if trial.solver == "batch":
        y, mask = y[:, -1], mask[:, -1] if mask.ndim else mask
    weights = weights * mask
    if problem.masked and problem.sample_weight is not None and weights.any():
        weights *= np.sum(trial.options.get("sample_counts", 1) * (weights > 0)) / weights.sum()
    stored = max(np.finfo(trial.X.dtype).eps, np.finfo(y.dtype).eps, 16 * EPSILON)
    allowed = np.setdiff1d(np.arange(problem.n_features), trial.options.get("exclude", []))
    for columns in [fit.support, allowed][: 1 + (finished and not problem.positive)]:
        ridges = problem.ridge * ~np.isin(columns, trial.options.get("include", []))
        qr = householder.least_squares(
            trial.X[:, columns], y, weights, problem.fit_intercept, ridges, problem.normalize
        )
        if qr is None or qr.inverse_norm > 1e8:
            continue
        rounding = max(1000 * EPSILON, 4 * np.finfo(fit.coef.dtype).eps)
        # A column, or a part of a complex one, may be left out if rounding could explain it.
        if columns is allowed or (finished and np.iscomplexobj(fit.coef)):
            rounding += 30 * stored * qr.offsets
        bound = tolerance(fit) * (1 + np.linalg.norm(qr.coef)) + rounding * qr.sensitivity()
        assert qr.error(fit.coef[columns]) <= bound, f"not QR's coefficients on {len(columns)}"


def compare_with_direct_route(trial, path):
    """Compression must add no knots made of rounding."""
    twin = solve(replace(trial, route="direct"))
    ends = [each.t[np.isfinite(each.t)][-1] for each in (path, twin)]
    assert ends[0] <= 1000 * ends[1], f"last knots at {ends}"


def tolerance(result):
    return 1e-7 if np.finfo(result.coef.dtype).bits == 64 else 2e-3


def check(trial):
    result = solve(trial)
    X, y = trial.X, trial.y
    if trial.solver == "omp_gram":
        X, y = (each.astype(np.result_type(X, y)) for each in (X, y))
        if len(X) == X.shape[1]:  # X could be taken for G
            X, y = np.pad(X, [(0, 1), (0, 0)]), np.pad(y, (0, 1))
    found = violations(X, y, result, mask=trial.options.get("mask"))
    if trial.solver == "omp_gram" and X.dtype == np.float32:
        found.pop("tie-break", None)  # rounding X'X to float32 has already broken X's ties
    allowed = max(tolerance(result), 100 * np.finfo(X.dtype).eps)
    broken = {name: size for name, size in found.items() if size > allowed}
    assert not broken, broken
    plain = trial.design == "gaussian" and 8 < len(X) < 30
    plain = plain and np.abs(X).max() < 100 * X.std(axis=0).min()
    if trial.solver in POINTS:
        assert not (plain and np.any(result.stop_reason == "stalled")), "stalled"
        return
    given = set(trial.options)
    if given & set(RULES) and not given & {"t_max", "times"}:
        assert result.problem.t_max is None, "a horizon that was not asked for"
    if "loss" in trial.options or trial.solver in ("omp_gram", "lb_path", "linearized_iss_path"):
        return
    if "joint" not in trial.options:
        compare_with_qr(trial, result)
    if X.dtype != float or y.dtype != float or not trial.solver.endswith("path"):
        return
    if "compression" in result.work.route and trial.design in (
        "gaussian",
        "correlated",
        "low_rank",
        "factors",
    ):
        compare_with_direct_route(trial, result)
    if plain and trial.solver != "lasso_path":
        compare_with_plain_solver(trial, result)


def work(seed, end, failures):
    """Check problems from `seed.value` on, keeping that counter current for the parent."""
    faulthandler.enable()
    warnings.simplefilter("error")
    with threadpool_limits(1, user_api="blas"):
        while seed.value < end:
            trial = draw(seed.value)
            try:
                check(trial)
            except Exception as error:
                failures.value += 1
                print(f"seed {seed.value}: {trial}\n    {error!r:.300}", flush=True)
            seed.value += 1


def run(first, count, patience):
    """Return the number of failures."""
    context = multiprocessing.get_context("spawn")
    seed, failures = context.RawValue("q", first), context.RawValue("q", 0)
    while seed.value < first + count:
        worker = context.Process(target=work, args=(seed, first + count, failures), daemon=True)
        worker.start()
        seen = None
        while worker.is_alive() and seed.value != seen:
            seen = seed.value
            worker.join(patience)
        if worker.exitcode != 0:
            cause = "hang" if worker.is_alive() else f"crash, exit code {worker.exitcode}"
            worker.kill()
            worker.join()
            print(f"seed {seed.value}: {draw(seed.value)}\n    {cause}", flush=True)
            failures.value += 1
            seed.value += 1
    return failures.value


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--count", type=int, default=1000, help="number of problems")
    parser.add_argument("--seed", type=int, default=0, help="seed of the first problem")
    parser.add_argument("--jobs", type=int, default=1, help="number of processes")
    parser.add_argument("--patience", type=float, default=30, help="seconds that make a hang")
    arguments = parser.parse_args()
    start = time.monotonic()
    cuts = arguments.seed + arguments.count * np.arange(arguments.jobs + 1) // arguments.jobs
    with ThreadPoolExecutor(arguments.jobs) as pool:
        patience = [arguments.patience] * arguments.jobs
        failures = sum(pool.map(run, cuts.tolist(), np.diff(cuts).tolist(), patience))
    print(f"{arguments.count} problems, {failures} failures, {time.monotonic() - start:.0f} s")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
