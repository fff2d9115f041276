"""Recover the Lorenz equations from a trajectory and noisy measurements of its velocity.

Each velocity is regressed on the 20 monomials of degree at most 3. They are so correlated that
both paths admit wrong terms before the right ones; pruning takes those out again.
"""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

import sparsepath

TRUE_TERMS = [{"x", "y"}, {"x", "y", "xz"}, {"z", "xy"}]
SOLVERS = {"OMP": sparsepath.omp_path, "ISS": sparsepath.iss_path}
RUNS = 30


def velocity(_, state):
    x, y, z = state
    return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])


def observe():
    """The monomials along a trajectory, and the exact velocities there."""
    times = np.linspace(0, 20, 5000)
    states = solve_ivp(velocity, times[[0, -1]], [-8, 8, 27], t_eval=times, rtol=1e-6).y
    named = dict(zip("xyz", states, strict=True))
    library = {"1": np.ones(len(times))}
    for degree in (1, 2, 3):
        for factors in combinations_with_replacement("xyz", degree):
            library["".join(factors)] = np.prod([named[name] for name in factors], axis=0)
    return sparsepath.Design(pd.DataFrame(library)), velocity(None, states)


def identify(solver, library, velocities):
    """The three equations as BIC selects them, and the same after pruning."""
    selected = [sparsepath.select(solver(library, y), criterion="bic") for y in velocities]
    pruned = [
        sparsepath.prune(library, y, fit, criterion="bic")
        for y, fit in zip(velocities, selected, strict=True)
    ]
    return selected, pruned


def is_exact(fits):
    return [set(fit.support_names) for fit in fits] == TRUE_TERMS


def main():
    library, exact = observe()
    noise = np.random.default_rng(0).standard_normal((RUNS, *exact.shape))
    measurements = exact + 0.01 * exact.std(axis=1, keepdims=True) * noise
    print(f"Runs out of {RUNS} with exactly the true terms, at 1% noise:")
    for name, solver in SOLVERS.items():
        runs = [identify(solver, library, velocities) for velocities in measurements]
        selected, pruned = (sum(map(is_exact, stage)) for stage in zip(*runs, strict=True))
        print(f"  {name}: {selected} by BIC alone, {pruned} after pruning")

    print("\nThe first run, by ISS with pruning:")
    for variable, fit in zip("xyz", runs[0][1], strict=True):
        terms = (f"{fit.coef[j]:+.2f} {fit.feature_names[j]}" for j in sorted(fit.support))
        print(f"  d{variable}/dt =", *terms)


if __name__ == "__main__":
    main()
