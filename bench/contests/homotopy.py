"""The exact ISS and LASSO paths against LARS and coordinate descent.

X has unit columns, which the library scales to norm sqrt(n): a peer's alpha is 1 / (t sqrt(n)).
"""

from functools import partial

import numpy as np
from sklearn.linear_model import lars_path

import sparsepath

from ..agreement import require_close, require_same_fit, tolerance_for
from ..case import Contest, Disagreement, Peer


def _lars_contest(solver, check, X, y, steps, threads):
    """LARS gets as many steps as our path has knots; `steps` None runs ours to its end."""
    ours = partial(solver, X, y, max_steps=steps, n_threads=threads)
    knots = len(ours()) - 1
    lars = partial(lars_path, np.asfortranarray(X), y, max_iter=knots, method="lasso")

    def check_knots(path, theirs):
        alphas, _, coefs = theirs
        positive = alphas > 0
        check(path, 1 / (alphas[positive].astype(float) * np.sqrt(len(X))), coefs[:, positive])

    peers = [Peer("lars_path", lars, check_knots)]
    if X.shape[1] <= 30 * knots:  # Past that, forming X'X costs more than all the sweeps.
        peers.append(Peer("lars_path (Gram)", partial(lars, Gram=True), check_knots))
    return Contest(ours, peers, X, multiply_adds=knots * X.size)


def _compare_until(X, coef_at, end, times, coefs):
    """Compare with LARS on up to ten of its segments before `end`, where it is linear in 1/t."""
    count = max(1, np.searchsorted(times, end, side="right") - 1)
    segments = np.unique(np.linspace(0, min(count, len(times) - 1) - 1, 10).astype(int))
    theirs, ours = [], []
    for k in segments:
        t = min(end, 2 / (1 / times[k] + 1 / times[k + 1]))
        share = (1 / times[k] - 1 / t) / (1 / times[k] - 1 / times[k + 1])
        theirs.append(coefs[:, k] + share * (coefs[:, k + 1] - coefs[:, k]))
        ours.append(coef_at(t))
    require_same_fit(X, np.array(ours, X.dtype).T, np.array(theirs, X.dtype).T)


def lasso(X, y, steps, threads):
    def check(path, times, coefs):
        _compare_until(X, lambda t: path.at(t).coef, path.t[-1], times, coefs)

    return _lars_contest(sparsepath.lasso_path, check, X, y, steps, threads)


def iss(X, y, steps, threads):
    """ISS is another path than LASSO, but its temporal mean is LASSO until the first drop.

    The rest is checked by its definition: the dual stays in [-1, 1] and carries the signs.
    """

    def check(path, times, coefs):
        drops = path.events["time"][~path.events["entered"]]
        _compare_until(X, path.mean_at, drops.min(initial=path.t[-1]), times, coefs)
        # The dual multiplies rounding by t, so late knots of a complete path cannot show it.
        knot = min(len(path) - 1, np.searchsorted(path.t, 100 * path.t[1]) - 1)
        t, fit = path.t[knot], path[knot]
        dual = t * ((y - X @ path.mean_at(t).astype(X.dtype)) @ X) / np.sqrt(len(X))
        require_close(np.sign(fit.coef[fit.support]), dual[fit.support], tolerance_for(X), "signs")
        if np.abs(dual).max() > 1 + tolerance_for(X):
            raise Disagreement(f"the dual reaches {np.abs(dual).max()}")

    return _lars_contest(sparsepath.iss_path, check, X, y, steps, threads)


def lasso_on_grid(X, y, steps, threads):
    """Coefficients at 100 log-spaced penalties, from the first knot to knot `steps`."""
    import celer  # These two take seconds to import.
    import skglm

    knots = sparsepath.lasso_path(X, y, max_steps=steps).t
    times = np.geomspace(knots[1], knots[-1], 100)
    alphas, columns = 1 / (times * np.sqrt(len(X))), np.asfortranarray(X)

    def ours():
        path = sparsepath.lasso_path(X, y, t_max=times[-1], n_threads=threads)
        return np.array([path.at(t).coef for t in times]).T

    def check(ours, theirs):
        require_close(ours, theirs[1], 1e-3)

    by_celer = partial(celer.celer_path, columns, y, "lasso", alphas=alphas, tol=1e-6, prune=1)
    by_skglm = partial(skglm.Lasso(fit_intercept=False, tol=1e-6).path, columns, y, alphas)
    return Contest(ours, [Peer("celer", by_celer, check), Peer("skglm", by_skglm, check)], X)
