"""Linearized Bregman against its NumPy loop. X has columns of norm sqrt(n)."""

from functools import partial

import numpy as np
from scipy.special import expit

import sparsepath

from ..agreement import require_close, require_same_fit
from ..case import Contest, Peer


def numpy_loop(X, y, kappa, steps, loss):
    """The plain recursion: two BLAS products an iteration."""
    z, coef = np.zeros((2, X.shape[1]), X.dtype)
    for step in steps:
        fitted = X @ coef
        z += (step / len(X)) * ((y - (expit(fitted) if loss == "logistic" else fitted)) @ X)
        coef = kappa * (z - z.clip(-1, 1))
    return coef


def _loop_like(path, X, y):
    """The loop, handed the damping and steps that the library settled on."""
    kappa, steps = float(path.problem.kappa), path.steps.tolist()
    return partial(numpy_loop, X, y, kappa, steps, path.problem.loss)


def _require_near(X, flow_path, coef):
    require_close(X @ flow_path[-1].coef, X @ coef, 0.03, "fits")


def iteration(X, y, threads, **options):
    ours = partial(sparsepath.lb_path, X, y, n_threads=threads, **options)
    path = ours()
    peer = Peer(
        "NumPy loop",
        _loop_like(path, X, y),
        lambda ours, theirs: require_same_fit(X, ours[-1].coef, theirs),
    )
    iterations = len(path.steps)
    return Contest(ours, [peer], X, multiply_adds=2 * iterations * X.size)


def on_operator(X, y, threads, *, kappa, iterations):
    """An operator with orthonormal rows, for which n / kappa is the usual step."""

    def loop():
        z, coef = np.zeros((2, X.shape[1]))
        for _ in range(iterations):
            z += X.rmatvec(y - X.matvec(coef))
            coef = np.sign(z) * np.maximum(np.abs(z) - kappa, 0)
        return coef

    def check(ours, theirs):
        require_close(ours[-1].coef, theirs, 1e-9, "iterates")

    options = {"kappa": kappa, "step": len(y) / kappa, "max_steps": iterations}
    ours = partial(sparsepath.lb_path, X, y, normalize=False, n_threads=threads, **options)
    return Contest(ours, [Peer("NumPy loop", loop, check)])


def flow(X, y, threads, *, kappa, t_max):
    """The flow beside our own iteration, which approaches it at first order in the step."""
    options = {"kappa": kappa, "t_max": t_max, "n_threads": threads}
    peer = Peer(
        "lb_path",
        partial(sparsepath.lb_path, X, y, **options),
        lambda ours, theirs: _require_near(X, ours, theirs[-1].coef),
    )
    return Contest(partial(sparsepath.linearized_iss_path, X, y, **options), [peer], X)


def flow_against_loop(X, y, threads, **options):
    """The flow over the stretch that `lb_path` covers with `options`, which the loop nears."""
    path = sparsepath.lb_path(X, y, **options)
    options = {"kappa": path.problem.kappa, "t_max": path.t[-1], "n_threads": threads}
    peer = Peer("NumPy loop", _loop_like(path, X, y), partial(_require_near, X))
    return Contest(partial(sparsepath.linearized_iss_path, X, y, **options), [peer], X)
