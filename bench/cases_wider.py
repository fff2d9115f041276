"""Complex, matrix-free, sparse, joint and logistic problems."""

from functools import partial

import numpy as np
import pylops
import scipy.sparse.linalg
from examples import subsampled_fft
from pylops.optimization.sparsity import omp as pylops_omp
from scipy.special import expit

import sparsepath
from sparsepath import designs

from . import operators, problems
from .agreement import require_close
from .case import Case, Contest, Peer
from .contests import bregman, pursuit

PYLOPS_ACCURACY = 1e-5


def against_pylops(X, operator, y, k, threads, **options):
    """pylops refits by LSQR, and gets the fewest iterations that reach our answer."""
    ours = partial(sparsepath.omp, X, y, n_nonzero_coefs=k, n_threads=threads, **options)
    coef = ours().coef
    for inner in (2, 3, 4, 5, 6, 8, 10, 15, 20, 40):
        theirs = partial(pylops_omp, operator, y, niter_outer=k, niter_inner=inner, sigma=0.0)
        if np.linalg.norm(theirs()[0] - coef) <= PYLOPS_ACCURACY * np.linalg.norm(coef):
            break

    def check(ours, theirs):
        require_close(ours.coef, theirs[0], PYLOPS_ACCURACY)

    return Contest(ours, [Peer(f"pylops ({inner} inner iterations)", theirs, check)], X)


def complex_dense(threads):
    instance = designs.partial_fourier(512, 4096, 40, unit_columns=True, snr=100, seed=0)
    operator = pylops.MatrixMult(instance.X, dtype=complex)
    return against_pylops(instance.X, operator, instance.y, 40, threads)


def matrix_free(threads):
    X, y, _ = subsampled_fft.measure_tones(65536, 2048, 30)
    return against_pylops(X, pylops.aslinearoperator(X), y, 30, threads, column_norms=1.0)


def joint(n, p, k, count):
    def build(threads):
        X, _ = problems.gaussian(n, p, k)
        return pursuit.joint(X, problems.signals(X, count, k, shared_support=True), k, threads)

    return Case(f"Joint OMP, {n} x {p}, k = {k}, m = {count}", build, 2)


def sparse(layout, threads):
    """The yardstick solves nothing: it is the column norms and one ``X.T @ r`` for each step."""
    columns, y = problems.sparse_design(100_000, 1_000_000, 100)
    X = columns.asformat(layout)

    def products():
        norms = scipy.sparse.linalg.norm(X, axis=0)
        for _ in range(100):
            X.T @ y
        return norms

    def check(fit, norms):
        chosen = columns[:, fit.selected].toarray()
        basis = np.linalg.qr(chosen)[0]
        require_close(fit.coef[fit.selected], np.linalg.lstsq(chosen, y, rcond=None)[0], 1e-6)
        for k in range(0, 100, 11):
            scores = np.abs(columns.T @ (y - basis[:, :k] @ (y @ basis[:, :k]))) / norms
            require_close(scores[fit.selected[k]], scores.max(), 1e-9, f"choices at step {k}")

    ours = partial(sparsepath.omp, X, y, n_nonzero_coefs=100, n_threads=threads)
    return Contest(ours, [Peer("100 SciPy products", products, check)], X)


def logistic(threads):
    X, logits = problems.standardised(1000, 10000, 20)
    labels = (np.random.default_rng(1).random(1000) < expit(logits)).astype(float)
    return bregman.iteration(X, labels, threads, loss="logistic", kappa=16, max_steps=1900)


def image(side, threads):
    return bregman.on_operator(*operators.image(side), threads, kappa=1.0, iterations=200)


CASES = [
    Case("Complex OMP, 512 x 4096, k = 40", complex_dense, 3),
    Case("Operator OMP, 2048 samples of a 65536-point FFT, k = 30", matrix_free, 3),
    joint(256, 1024, 20, 32),
    joint(1000, 10000, 50, 16),
    *(
        Case(f"Sparse OMP, 1e5 x 1e6, 1e7 non-zeros, k = 100, {kind}", partial(sparse, kind), 1)
        for kind in ("csc", "csr")
    ),
    Case("Logistic Bregman, 1000 x 10000, kappa 16, 1,900 iterations", logistic, 10),
    *(
        Case(f"Operator Bregman, {side} x {side} image, 200 iterations", partial(image, side), 1)
        for side in (128, 256, 512)
    ),
]
