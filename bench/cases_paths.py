"""The ISS, LASSO and linearized Bregman paths."""

from . import problems
from .case import Case
from .contests import bregman, homotopy


def exact(title, contest, n, p, s, steps, target=None, *, correlation=0.0, headline=False):
    def build(threads):
        return contest(*problems.gaussian(n, p, s, correlation), steps, threads)

    length = "to the end" if steps is None else f"{steps} knots"
    name = f"{title}, {n} x {p}, {length}{problems.remarks(correlation)}"
    return Case(name, build, target, headline=headline)


def damped(title, contest, n, p, s, note, target=None, *, headline=False, **options):
    def build(threads):
        return contest(*problems.standardised(n, p, s), threads, **options)

    name = f"{title}, {n} x {p}, kappa {options['kappa']}, {note}"
    return Case(name, build, target, headline=headline)


# n / (kappa |X|^2), with |X| near sqrt(n) + sqrt(p) for a Gaussian matrix.
STEP = 1000 / (16 * (1000**0.5 + 10000**0.5) ** 2)

CASES = [
    exact("ISS", homotopy.iss, 1000, 10000, 50, 200, 10, headline=True),
    exact("LASSO", homotopy.lasso, 1000, 10000, 50, 200, 5, headline=True),
    exact("LASSO at 100 penalties", homotopy.lasso_on_grid, 1000, 10000, 50, 200),
    exact("ISS", homotopy.iss, 500, 15000, 30, 150, 6, correlation=0.9),
    exact("ISS", homotopy.iss, 200, 1000, 30, None, 5),
    exact("ISS", homotopy.iss, 1001, 9999, 50, 200),
    damped(
        "Bregman", bregman.iteration, 1000, 10000, 50, "1,900 iterations, given step", 50,
        headline=True, kappa=16, step=STEP, max_steps=1900,
    ),
    damped(
        "Bregman", bregman.iteration, 1000, 10000, 50, "to the same time, default step", 30,
        kappa=16, t_max=1900 * STEP,
    ),
    damped("Bregman", bregman.iteration, 200, 100, 30, "default horizon", 8, kappa=64),
    damped("Bregman flow", bregman.flow, 1000, 10000, 50, "to t = 7", kappa=1024, t_max=7),
    damped("Bregman flow", bregman.flow, 200, 100, 30, "to t = 30", kappa=1024, t_max=30),
]  # fmt: skip
