"""A random sample of every solver, size, shape, design, precision, layout and thread count.

Nothing is tuned for these cells, and another seed draws others. The target is to be no slower
than the best peer.
"""

import random
from functools import partial
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np
from sklearn.datasets import load_diabetes, load_digits
from sklearn.preprocessing import PolynomialFeatures

import sparsepath
from sparsepath import designs

from . import problems
from .case import Case
from .contests import bregman, homotopy, pursuit


def _islp(name):
    return distribution("ISLP").locate_file(f"ISLP/data/{name}")


REAL = {
    "diabetes": lambda: PolynomialFeatures().fit_transform(load_diabetes().data),
    "digits": lambda: load_digits().data,
    "digits transposed": lambda: load_digits().data.T,
    "Khan": lambda: np.loadtxt(_islp("Khan_xtrain.csv"), delimiter=",", skiprows=1),
    "NCI60": lambda: np.load(_islp("NCI60data.npy")),
}
SYNTHETIC = {
    "independent": designs.gaussian,
    "correlated": partial(designs.gaussian, covariance="ar1", correlation=0.8),
    "equicorrelated": partial(designs.gaussian, covariance="equicorrelated", correlation=0.3),
    "discrete": designs.rademacher,
}


def _greedy(contest):
    """A full greedy path stops just short of the rank, where every remaining column ties."""
    return lambda X, y, k, threads: contest(X, y, k or min(X.shape) * 9 // 10, threads)


def _batch(X, _, k, threads):
    count = int(np.clip(3e8 / (X.size + X.shape[1] * k * k), 16, 5000))
    return pursuit.batch(X, problems.signals(X, count, min(k, 10)), k, threads)


def _damped(contest):
    def build(X, y, k, threads):
        X, y = len(X) ** 0.5 * X, len(X) ** 0.5 * y
        # As many iterations as the NumPy loop can afford, but well past the first entry.
        start = sparsepath.lb_path(X, y, n_nonzero_coefs=1)
        iterations = max(min(20_000, 3e9 / X.size), 1.5 * len(start.steps))
        return contest(X, y, threads, n_nonzero_coefs=k, max_steps=int(iterations))

    return build


SOLVERS = {
    "omp": _greedy(pursuit.single),
    "omp_path": _greedy(pursuit.path),
    "iss_path": homotopy.iss,
    "lasso_path": homotopy.lasso,
    "OMPRegressor": _greedy(pursuit.regressor),
    "omp batch": _greedy(_batch),
    "omp_gram": _greedy(pursuit.gram),
    "lb_path": _damped(bregman.iteration),
    "linearized_iss_path": _damped(bregman.flow_against_loop),
}
# On larger problems, the others' peers need minutes, or a Gram matrix of gigabytes.
FOR_LARGE = ("omp", "omp_path", "iss_path", "lasso_path", "OMPRegressor")


class Size(NamedTuple):
    cells: int
    shapes: list  # (n, p), or the name of a real design
    solvers: tuple = tuple(SOLVERS)
    lengths: tuple = ("short", "full")


SIZES = [
    Size(40, [(18, 45), (35, 35), (90, 14)]),
    Size(48, [(75, 420), (190, 190), (1300, 55)]),
    Size(32, list(REAL)),
    Size(32, [(270, 3100), (700, 700), (9000, 130)]),
    Size(12, [(1300, 13000), (4100, 4100), (45000, 370)], FOR_LARGE, ("short",)),
    Size(3, [(2500, 50000), (11200, 11200), (250000, 500)], FOR_LARGE, ("short",)),
]


def _data(shape, design, seed):
    """Unit columns, as the peers need. A real design is centred and gets a planted signal."""
    if shape in REAL:
        X = REAL[shape]()
        X = X[:, X.std(axis=0) > 0]
        X = X - X.mean(axis=0)
        X /= np.linalg.norm(X, axis=0)
        return X, problems.signals(X, 1, 10, seed=seed)[:, 0]
    s = min(30, min(shape) // 5)
    instance = SYNTHETIC[design](*shape, s, unit_columns=True, snr=20, seed=seed)
    return instance.X, instance.y


def _cell(solver, shape, design, length, dtype, order, threads, seed):
    def build(threads):
        X, y = _data(shape, design, seed)
        k = min(25, min(X.shape) // 4) if length == "short" else None
        return SOLVERS[solver](np.asarray(X, dtype, order), y.astype(dtype), k, threads)

    data = shape if shape in REAL else f"{shape[0]} x {shape[1]} {design}"
    name = f"{solver}, {data}, {length}, {dtype}, order {order}, threads {threads}"
    return Case(name, build, 1, threads)


def sample(seed):
    """Within each size, every value of every axis is drawn equally often."""
    rng = random.Random(seed)

    def balanced(values, count):
        rounds = -(-count // len(values))
        return rng.sample(list(values) * rounds, count)

    cases = {}
    for size in SIZES:
        axes = [size.solvers, size.shapes, SYNTHETIC, size.lengths]
        axes += [("float64", "float32"), "CF", (1, 2)]
        for values in zip(*(balanced(axis, size.cells) for axis in axes), strict=True):
            case = _cell(*values, seed)
            cases[case.name] = case
    return list(cases.values())
