"""OMP on many signals."""

from functools import partial

import numpy as np
from examples import photograph

import sparsepath
from sparsepath import designs

from . import problems
from .agreement import require_same_codes
from .case import Case, Contest, Peer
from .contests import pursuit


def row(n, p, k, count, target=None, *, dtype=np.float64, headline=False, note="", **options):
    def build(threads):
        return pursuit.batch(*problems.batch(n, p, k, count, dtype), k, threads, **options)

    name = f"Batch, {n} x {p}, k = {k}, m = {count:,}{problems.remarks(dtype=dtype)}{note}"
    return Case(name, build, target, headline=headline)


def row_major_signals(threads):
    X, Y = problems.batch(64, 256, 8, 50_000)
    return pursuit.batch(X, np.ascontiguousarray(Y), 8, threads)


def masked(threads):
    """`spams.ompMask` is right only if every column has norm 1 on every signal's observed rows.

    So the atoms are signs, and each signal has the same number of observed entries.
    """
    observed = 45
    X = designs.rademacher(64, 256, 0, seed=0).X / np.sqrt(observed)
    Y = problems.signals(X, 50_000, 8)
    ranks = np.random.default_rng(2).random(Y.shape).argsort(axis=0)
    return pursuit.batch(X, Y, 8, threads, mask=np.asfortranarray(ranks < observed))


def patches(threads):
    Y = photograph.to_patches(photograph.add_noise(photograph.load()))
    return pursuit.batch(
        photograph.cosine_dictionary(),
        Y - Y.mean(axis=0),
        photograph.MOST_ATOMS,
        threads,
        max_residual_norm=photograph.RESIDUAL_TARGET,
    )


def two_threads(n, p, k, count):
    def build(threads):
        X, Y = problems.batch(n, p, k, count)
        code = partial(sparsepath.omp, X, Y, n_nonzero_coefs=k)
        alone = Peer(
            "one thread",
            partial(code, n_threads=1),
            lambda ours, theirs: require_same_codes(X, ours.coef, theirs.coef),
        )
        return Contest(partial(code, n_threads=threads), [alone], X)

    return Case(f"Batch, {n} x {p}, k = {k}, m = {count:,}, two threads", build, 1.7)


CASES = [
    row(64, 256, 8, 50_000, 3, headline=True),
    row(64, 256, 8, 50_000, 3, dtype=np.float32, headline=True),
    Case("Batch, 64 x 256, k = 8, m = 50,000, row-major signals", row_major_signals),
    row(256, 1024, 32, 4_000, 2, headline=True),
    Case("Batch, a photograph's 8 x 8 patches, to a residual target", patches, 2),
    row(64, 256, 8, 50_000, 2, note=', rule="ols"', rule="ols"),
    Case("Batch, 64 x 256, k = 8, m = 50,000, 70% observed", masked, 2),
    *(row(64, 256, 8, count, 2, note=", reused Design", reuse=True) for count in (1, 10, 100)),
    row(61, 251, 7, 50_001),
    row(61, 251, 7, 50_001, dtype=np.float32),
    row(250, 1003, 31, 3_999),
    row(256, 100_000, 8, 32),
    two_threads(64, 256, 8, 50_000),
    two_threads(256, 1024, 32, 4_000),
]
