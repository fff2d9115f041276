"""OMP on one signal."""

import numpy as np

from . import problems
from .case import Case
from .contests import pursuit


def row(n, p, k, target=None, *, correlation=0.0, dtype=np.float64, order="C", headline=False):
    def build(threads):
        X, y = problems.gaussian(n, p, k, correlation)
        return pursuit.single(np.asarray(X, dtype, order), y.astype(dtype), k, threads)

    name = f"OMP, {n} x {p}, k = {k}" + problems.remarks(correlation, dtype, order)
    return Case(name, build, target, headline=headline)


CASES = [
    row(2000, 20000, 100, 7, headline=True),
    row(2000, 20000, 100, 7, order="F"),
    row(2000, 20000, 100, dtype=np.float32),
    row(1000, 10000, 50, 3, correlation=0.7),
    row(1001, 9999, 51),
    row(64, 256, 8, 2),
    row(61, 251, 7),
    row(256, 1024, 20, 2),
    row(20000, 500, 50, 3, headline=True),
]
