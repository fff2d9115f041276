"""Simulations of criteria under weights, and of `significance`: python -m bench.selection"""

import time

import numpy as np

import sparsepath
from sparsepath import designs

RUNS = 100


def weighted_recoveries(kind):
    """Exact supports out of 30: with n taken as the rows, without X, and with X."""
    hits = np.zeros(3, int)
    for seed in range(30):
        data = designs.gaussian(200, 1000, 8, noise_std=0, seed=seed)
        random = np.random.default_rng([1, seed])
        noise, weights = random.standard_normal(200), np.exp(random.standard_normal(200))
        if kind == "bootstrap":
            weights = np.bincount(random.integers(200, size=200), minlength=200)
        y = data.y + (3 * noise / np.sqrt(weights) if kind == "inverse-variance" else noise)
        path = sparsepath.omp_path(data.X, y, sample_weight=weights, n_nonzero_coefs=100)
        kept, roots = weights > 0, np.sqrt(weights)
        scaled = sparsepath.omp_path((roots[:, None] * data.X)[kept], (roots * y)[kept])
        fits = (
            sparsepath.select(scaled),
            sparsepath.select(path),
            sparsepath.select(path, X=data.X, y=y),
        )
        hits += [set(fit.support) == set(data.support) for fit in fits]
    return hits


def significance_rates(n, covariance, correlation, loss):
    """Shares of runs with a false finding or a missed coefficient, and of true columns found."""
    rates = np.zeros(3)
    for seed in range(RUNS):
        data = designs.gaussian(
            n, 500, 5, covariance=covariance, correlation=correlation, noise_std=2, seed=seed
        )
        y, coef = data.y, data.coef
        if loss == "logistic":
            coef = coef / 2
            y = data.X @ coef > np.random.default_rng([1, seed]).logistic(size=n)
        report = sparsepath.significance(data.X, y, loss=loss, n_threads=1)
        found, missed = report.p_value <= 0.05, (report.lower > coef) | (report.upper < coef)
        rates += found[coef == 0].any(), missed.any(), found[data.support].mean()
    return rates / RUNS


def cpu_time(call, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main():
    print("| Weights | No design effect | `select(path)` | With X and y |\n|---|---|---|---|")
    for kind in ("bootstrap", "survey", "inverse-variance"):
        print(f"| {kind} | {' | '.join(map(str, weighted_recoveries(kind)))} |")
    print("\n| Design | Any false finding | Any interval misses | True columns found |")
    print("|---|---|---|---|")
    for name, *case in [
        ("independent", 200, "ar1", 0, "squared"),
        ("neighbours 0.8", 200, "ar1", 0.8, "squared"),
        ("neighbours 0.9", 200, "ar1", 0.9, "squared"),
        ("all pairs 0.5", 200, "equicorrelated", 0.5, "squared"),
        ("independent, logistic", 400, "ar1", 0, "logistic"),
        ("neighbours 0.8, logistic", 400, "ar1", 0.8, "logistic"),
    ]:
        print(f"| {name} | {' | '.join(f'{rate:.0%}' for rate in significance_rates(*case))} |")
    data = designs.gaussian(200, 5000, 5, noise_std=1, seed=0)
    path = cpu_time(
        lambda: sparsepath.omp_path(data.X, data.y, n_nonzero_coefs=32, n_threads=1), 50
    )
    report = cpu_time(lambda: sparsepath.significance(data.X, data.y, n_threads=1), 10)
    print(f"\n200 x 5000: {1e3 * report:.0f} ms, {report / path:.0f} times omp_path to 32 columns")


if __name__ == "__main__":
    main()
