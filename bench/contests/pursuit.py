"""Orthogonal matching pursuit against scikit-learn and SPAMS."""

from functools import partial

import numpy as np
from sklearn.linear_model import OrthogonalMatchingPursuit, orthogonal_mp, orthogonal_mp_gram

import sparsepath
from sparsepath.estimators import OMPRegressor

from ..agreement import require_close, require_same_fit, tolerance_for
from ..case import Contest, Peer
from . import spams_peer


def _scikit_learn(X, y, k, check, **options):
    solve = partial(orthogonal_mp, np.asfortranarray(X), y, n_nonzero_coefs=k, **options)
    peers = [Peer("scikit-learn", solve, check)]
    if X.shape[1] <= 30 * k:  # Past that, forming X'X costs more than all k sweeps.
        peers.append(Peer("scikit-learn (Gram)", partial(solve, precompute=True), check))
    return peers


def single(X, y, k, threads):
    def check(ours, theirs):
        require_same_fit(X, ours.coef, theirs)

    return Contest(
        partial(sparsepath.omp, X, y, n_nonzero_coefs=k, n_threads=threads),
        _scikit_learn(X, y, k, check) + spams_peer.omp(X, y, k, threads),
        X,
        multiply_adds=k * X.size,
    )


def path(X, y, k, threads):
    def check(ours, theirs):
        shared = min(len(ours) - 1, theirs.shape[1])
        require_same_fit(X, ours.coef[:, 1 : shared + 1].toarray(), theirs[:, :shared])
        require_same_fit(X, ours[-1].coef, theirs[:, -1])

    return Contest(
        partial(sparsepath.omp_path, X, y, n_nonzero_coefs=k, n_threads=threads),
        _scikit_learn(X, y, k, check, return_path=True),
        X,
    )


def gram(X, y, k, threads):
    G, Xy = X.T @ X, X.T @ y
    peer = Peer(
        "scikit-learn",
        partial(orthogonal_mp_gram, np.asfortranarray(G), Xy, n_nonzero_coefs=k),
        lambda ours, theirs: require_same_fit(X, ours.coef, theirs),
    )
    ours = partial(sparsepath.omp_gram, G, Xy, n_nonzero_coefs=k, n_threads=threads)
    return Contest(ours, [peer], G)


def regressor(X, y, k, threads):
    """Both fit an intercept. Only ours would rescale the centred columns, so it is told not to."""
    ours = OMPRegressor(n_nonzero_coefs=k, normalize=False, n_threads=threads)
    peer = Peer(
        "scikit-learn",
        partial(OrthogonalMatchingPursuit(n_nonzero_coefs=k).fit, np.asfortranarray(X), y),
        lambda ours, theirs: require_close(ours.predict(X), theirs.predict(X), tolerance_for(X)),
    )
    return Contest(partial(ours.fit, X, y), [peer], X)


def batch(X, Y, k, threads, *, rule="omp", reuse=False, **shared):
    """Code the columns of Y. `reuse` prepares a `Design` first; SPAMS also gets `shared`."""
    design = sparsepath.Design(X) if reuse else X
    (n, p), count = X.shape, Y.size // len(Y)
    return Contest(
        partial(
            sparsepath.omp, design, Y, n_nonzero_coefs=k, rule=rule, n_threads=threads, **shared
        ),
        spams_peer.omp(X, Y, k, threads, **shared),
        X,
        # X'X, X'Y, and at step i an update of p correlations from i Gram columns.
        multiply_adds=n * p * p / 2 + count * p * (n + k * (k - 1) / 2),
    )


def joint(X, Y, k, threads):
    return Contest(
        partial(sparsepath.omp, X, Y, n_nonzero_coefs=k, joint=True, n_threads=threads),
        [spams_peer.joint_omp(X, Y, k, threads)],
        X,
    )
