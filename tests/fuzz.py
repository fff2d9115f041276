"""Solve many random problems and check every answer.

    python tests/fuzz.py --count 100000
    python tests/fuzz.py --count 1 --seed 4711    # repeat one failure

Problem i has the seed `--seed` + i. Every answer is certified, and on designs without ties it is
also compared with a plain solver's. The problems run in a child process, so a crash or a hang is
reported with its seed and the run goes on.
"""

import argparse
import faulthandler
import multiprocessing
import sys
import time
import warnings

import numpy as np
import reference
from reference.agreement import assert_close
from reference.storage import STORAGE
from reference.trials import draw, scaled_problem
from threadpoolctl import threadpool_limits

import sparsepath
from sparsepath.diagnostics import violations


def solve(trial, **more):
    X, y, options = trial.X, trial.y, trial.options | more
    store = STORAGE[trial.storage]
    if trial.solver == "omp_gram":
        return sparsepath.omp_gram(store(X.T @ X), X.T @ y, y_squared_norm=y @ y, **options)
    solver = getattr(sparsepath, "omp" if trial.solver == "batch" else trial.solver)
    return solver(store(X), y, **options)


def compare_with_plain_solver(trial, path):
    """Gaussian data has no ties, so the first points of a path are unique."""
    limits = ("n_nonzero_coefs", "max_residual_norm", "noise_std", "max_steps", "t_max")
    options = {name: value for name, value in trial.options.items() if name not in limits}
    points = len(path) - (path.stop_reason == "t_max")
    if trial.solver == "omp_path":
        expected = reference.omp(trial.X, trial.y, len(path[-1].selected), **options)
    else:
        expected = reference.iss(trial.X, trial.y, points - 1, **options)
    points = min(points, len(expected.t))
    size = np.abs(trial.y).max() * np.sqrt(path.problem.effective_samples)
    assert_close(path.residual_norm[:points], expected.residual_norm[:points], 1e-7, size)
    assert_close(path.residual_norm[-1], expected.residual_norm[-1], 1e-7, size)


def lost_to_projection(trial):
    """Rounding in what the included columns leave of the candidate that is closest to them."""
    problem = scaled_problem(trial.X, trial.X[:, 0], trial.options)
    lengths = np.linalg.norm(problem.Z, axis=0)[problem.free] / problem.norms[problem.free]
    return np.finfo(float).eps / lengths[lengths > 1e-13].min(initial=1)


def carried_by_lasso(trial, path):
    """LASSO's coefficients are running sums, which keep the rounding of their largest values."""
    terms = abs(path.coef).T @ np.linalg.norm(trial.X.astype(float), axis=0)
    return np.finfo(float).eps * terms.max() / (path.residual_norm[0] or 1)


def check(trial):
    result = solve(trial)
    double = np.finfo(trial.X.dtype).bits == 64
    X, y = trial.X, trial.y
    if trial.solver == "omp_gram" and len(X) == X.shape[1]:  # X could be taken for G
        X, y = np.pad(X, [(0, 1), (0, 0)]), np.pad(y, (0, 1))
    found = violations(X, y, result, mask=trial.options.get("mask"))
    if trial.solver == "omp_gram" and not double:
        found.pop("tie-break", None)  # rounding X'X to float32 has already broken X's ties
    tolerance = 1e-7 if double else 2e-3
    if "include" in trial.options and trial.solver in ("lb_path", "linearized_iss_path"):
        tolerance += lost_to_projection(trial)  # their clocks run on that remainder
    if trial.solver == "lasso_path" and trial.design in ("blurred_copies", "ill_conditioned"):
        tolerance += carried_by_lasso(trial, result)
    broken = {name: size for name, size in found.items() if size > tolerance}
    assert not broken, broken
    has_twin = trial.solver in ("omp_path", "iss_path") and "loss" not in trial.options
    if double and has_twin and trial.design == "gaussian" and len(trial.X) > 8:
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
    parser.add_argument("--patience", type=float, default=30, help="seconds that make a hang")
    arguments = parser.parse_args()
    start = time.monotonic()
    failures = run(arguments.seed, arguments.count, arguments.patience)
    print(f"{arguments.count} problems, {failures} failures, {time.monotonic() - start:.0f} s")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
