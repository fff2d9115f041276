"""One LASSO point: behind an operator, and for many signals. Non-negative least squares."""

import contextlib
from functools import partial

import numpy as np
import pylops
import scipy.optimize
import spgl1
from pylops.optimization.sparsity import fista

import sparsepath

from . import operators, problems
from .agreement import require_close, require_same_codes
from .case import Case, Contest, Disagreement, Peer
from .contests import spams_peer

FISTA_GAP = 1e-4


def gap_of(X, y, limit, coef):
    """The relative duality gap of anyone's answer, once it is stretched to the residual's limit."""
    fitted = X @ coef
    residual = y - fitted
    slope, excess = fitted @ residual, residual @ residual - limit**2
    room = slope**2 - fitted @ fitted * excess
    if room < 0:
        return np.inf
    bound = (y @ residual - limit * np.linalg.norm(residual)) / np.abs(X.T @ residual).max()
    return 1 - bound / np.abs(coef).sum() / (1 + excess / (slope + np.sqrt(room)))


def at_equal_gap(X, y, limit, name, theirs, threads):
    """We are asked for the gap that the peer reaches, and must be no worse by the same measure."""
    reached = gap_of(X, y, limit, theirs())
    options = {"max_residual_norm": limit, "normalize": False, "n_threads": threads}

    def check(fit, coef):
        if not gap_of(X, y, limit, fit.coef) <= gap_of(X, y, limit, coef) < 0.01:
            raise Disagreement("the gaps differ")
        require_close(X @ fit.coef, X @ coef, 0.01, "fits")

    ours = partial(sparsepath.lasso, X, y, tol=reached, **options)
    return Contest(ours, [Peer(f"{name} (gap {reached:.0e})", theirs, check)])


def against_spgl1(make, threads):
    """At its default tolerance it stops at a gap of several percent, so it gets a tighter one."""
    X, y = make()
    limit = 0.01 * np.linalg.norm(y)

    def theirs():
        return spgl1.spgl1(X, y, sigma=limit, opt_tol=1e-6)[0]

    return at_equal_gap(X, y, limit, "spgl1", theirs, threads)


def against_fista(make, threads):
    """It is told the right penalty and step, and gets about the fewest iterations that will do."""
    X, y = make()
    limit = 0.01 * np.linalg.norm(y)
    solution = sparsepath.lasso(X, y, max_residual_norm=limit, normalize=False).coef
    options = {"eps": 2 * np.abs(X.T @ (y - X @ solution)).max(), "alpha": 1.0, "tol": 0.0}
    solve = partial(fista, pylops.aslinearoperator(X), y, **options)
    gaps = []

    def watch(coef):
        gaps.append(gap_of(X, y, limit, coef))
        if gaps[-1] <= FISTA_GAP:
            raise StopIteration

    with contextlib.suppress(StopIteration):
        solve(niter=5000, callback=watch)
    return at_equal_gap(X, y, limit, "pylops FISTA", lambda: solve(niter=len(gaps))[0], threads)


def batch(nonzeros, penalty, positive):
    def build(threads):
        X, Y = problems.batch(64, 256, 8, 50_000)
        X, Y = np.asfortranarray(X), np.asfortranarray(Y / np.linalg.norm(Y, axis=0))
        options = {"alpha": penalty / 64, "positive": positive, "normalize": False}
        ours = partial(sparsepath.lasso, X, Y, n_threads=threads, **options)
        assert abs(ours().coef.nnz / 50_000 - nonzeros) < 1.5
        return Contest(ours, [spams_peer.lasso(X, Y, penalty, positive, threads)], X)

    name = f"LASSO batch, 64 x 256, about {nonzeros} non-zeros, m = 50,000"
    return Case(name + ", positive" * positive, build, 3)


def mixtures(n, p, width):
    """Overlapping peaks, and 10,000 noisy mixtures of about five of them."""
    rng = np.random.default_rng(0)
    X = np.exp(-(((np.linspace(0, 1, n)[:, None] - np.linspace(0, 1, p)) / width) ** 2) / 2)
    X = np.asfortranarray(X / np.linalg.norm(X, axis=0))
    shares = rng.random((p, 10_000)) * (rng.random((p, 10_000)) < 5 / p)
    return X, np.asfortranarray(X @ shares + 0.01 * rng.standard_normal((n, 10_000)))


def scipy_loop(X, Y, _threads):
    return Peer(
        "SciPy loop",
        lambda: np.transpose([scipy.optimize.nnls(X, y)[0] for y in Y.T]),
        lambda ours, theirs: require_same_codes(X, ours.coef, theirs),
    )


def spams_nnls(X, Y, threads):
    """Its path to a penalty of 0 loses digits on such a dictionary, so less is asked of it."""
    return spams_peer.lasso(X, Y, 0.0, True, threads, tolerance=1e-2)


def nnls(n, p, width, name, peer, target):
    def build(threads):
        X, Y = mixtures(n, p, width)
        return Contest(partial(sparsepath.nnls, X, Y, n_threads=threads), [peer(X, Y, threads)], X)

    return Case(f"NNLS batch, {n} x {p} overlapping peaks, m = 10,000, {name}", build, target)


OPERATORS = {
    **{f"a {side} x {side} image": partial(operators.image, side) for side in (128, 256, 512)},
    "a DCT with 2,000 spikes": partial(operators.spikes, 65536, 2000),
}

CASES = [
    *(
        Case(f"LASSO to a residual, {name}, {peer}", partial(contest, make), target)
        for name, make in OPERATORS.items()
        for peer, contest, target in (("spgl1", against_spgl1, 1.2), ("FISTA", against_fista, 2))
    ),
    batch(8, 0.09, False),
    batch(20, 0.029, False),
    batch(8, 0.18, True),
    batch(20, 0.098, True),
    *(
        nnls(*shape, *peer)
        for shape in ((200, 50, 0.05), (100, 200, 0.03))
        for peer in (("SciPy", scipy_loop, 10), ("SPAMS", spams_nnls, 2))
    ),
]
