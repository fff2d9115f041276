"""Cross-validation and the estimators, against scikit-learn's."""

from functools import partial

import numpy as np
from sklearn.decomposition import SparseCoder
from sklearn.linear_model import LassoLarsCV, OrthogonalMatchingPursuit, OrthogonalMatchingPursuitCV

import sparsepath
from sparsepath.estimators import ISSRegressor, LBRegressor, OMPCoder, OMPRegressor

from . import problems
from .agreement import require_close, require_same_codes
from .case import Case, Contest, Disagreement, Peer


def no_worse(X, y):
    """Two methods choose different models. Ours must predict fresh rows about as well, or better.

    The last fifth of the rows is kept for that. Returns the rest, and the check.
    """
    n = 4 * len(y) // 5

    def check(ours, theirs):
        fit = ours.fit if isinstance(ours, sparsepath.CrossValidation) else ours.fits_[0]
        our_error = np.linalg.norm(X[n:] @ fit.coef + fit.intercept - y[n:])
        their_error = np.linalg.norm(theirs.predict(X[n:]) - y[n:])
        if not our_error <= 1.1 * their_error:
            raise Disagreement(f"held-out error {our_error:.3g} against {their_error:.3g}")

    return X[:n], y[:n], check


def validators(make, X, y, check, threads):
    """The peer with its folds in turn on threaded BLAS, and with its folds in parallel."""
    return [
        Peer(make().__class__.__name__ + note, lambda jobs=jobs: make(n_jobs=jobs).fit(X, y), check)
        for note, jobs in (("", None), (f" (n_jobs={threads})", threads))
    ]


def cross_validation(title, solver, limit, peer):
    def build(threads):
        X, y, check = no_worse(*problems.gaussian(625, 10000, 25))
        options = {"cv": 5, "fit_intercept": True, "n_threads": threads, limit: 100}
        return Contest(
            lambda: sparsepath.cross_validate(solver, X, y, **options),
            validators(partial(peer, cv=5, max_iter=100), X, y, check, threads),
            X,
        )

    return Case(f"{title} cross-validation, 500 x 10000, 5 folds, 100 steps", build, 4)


def automatic(estimator, peer, n, p, s):
    def build(threads):
        X, y, check = no_worse(*problems.gaussian(5 * n // 4, p, s))
        return Contest(
            lambda: estimator(n_threads=threads).fit(X, y),
            validators(peer, X, y, check, threads),
            X,
        )

    return Case(f"{estimator.__name__}, {n} x {p}, choosing its size", build, 1)


def fixed_size(n, p, k):
    def build(threads):
        X, y = problems.gaussian(n, p, k)
        peer = Peer(
            "OrthogonalMatchingPursuit",
            lambda: OrthogonalMatchingPursuit(n_nonzero_coefs=k).fit(X, y),
            lambda ours, theirs: require_close(ours.coef_, theirs.coef_, 1e-6),
        )
        return Contest(
            lambda: OMPRegressor(n_nonzero_coefs=k, n_threads=threads).fit(X, y), [peer], X
        )

    return Case(f"OMPRegressor, {n} x {p}, k = {k}", build, 1)


def coder(n, p, k, count):
    def build(threads):
        X, Y = problems.batch(n, p, k, count)
        ours = OMPCoder(X.T, n_nonzero_coefs=k, n_threads=threads).fit(Y.T)
        theirs = SparseCoder(X.T, transform_algorithm="omp", transform_n_nonzero_coefs=k).fit(Y.T)
        peer = Peer(
            "SparseCoder",
            partial(theirs.transform, Y.T),
            lambda ours, theirs: require_same_codes(X, ours.T, theirs.T),
        )
        return Contest(partial(ours.transform, Y.T), [peer], X)

    return Case(f"OMPCoder, {n} x {p}, k = {k}, {count:,} signals", build, 1)


CASES = [
    cross_validation("OMP", sparsepath.omp_path, "n_nonzero_coefs", OrthogonalMatchingPursuitCV),
    cross_validation("ISS", sparsepath.iss_path, "max_steps", LassoLarsCV),
    fixed_size(64, 256, 8),
    fixed_size(1000, 10000, 50),
    automatic(OMPRegressor, OrthogonalMatchingPursuitCV, 100, 40, 4),
    automatic(OMPRegressor, OrthogonalMatchingPursuitCV, 200, 1000, 10),
    automatic(OMPRegressor, OrthogonalMatchingPursuitCV, 20000, 500, 20),
    automatic(ISSRegressor, LassoLarsCV, 100, 40, 4),
    automatic(ISSRegressor, LassoLarsCV, 200, 1000, 10),
    automatic(LBRegressor, LassoLarsCV, 100, 40, 4),
    automatic(LBRegressor, LassoLarsCV, 200, 1000, 10),
    coder(64, 256, 8, 10),
    coder(64, 256, 8, 5000),
]
