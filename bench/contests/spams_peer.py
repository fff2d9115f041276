"""SPAMS, under its best conditions."""

import os
import platform
from unittest import mock

import numpy as np
import scipy.linalg  # noqa: F401 - loads SciPy's BLAS first, so that it picks its own kernel

import sparsepath

from ..agreement import require_same_codes
from ..case import Peer

# The OpenBLAS inside spams-bin predates recent processors and falls back to an SSE kernel on
# them, which takes up to twice as long as its AVX2 kernel.
_KERNEL = {"OPENBLAS_CORETYPE": "Haswell"} if platform.machine() == "x86_64" else {}
with mock.patch.dict(os.environ, _KERNEL | os.environ):
    import spams


def _column_major(array):
    return np.asfortranarray(array.reshape(len(array), -1))


def omp(X, Y, k, threads, *, max_residual_norm=None, mask=None):
    """Peers from `spams.omp` or `spams.ompMask`, which select as ``rule="ols"`` does."""
    arrays = [_column_major(array) for array in (Y, X, mask) if array is not None]
    solve = spams.omp if mask is None else spams.ompMask
    # eps is a squared norm. Left out, it makes float32 calls return all-zero codes.
    eps = (max_residual_norm or 0.0) ** 2

    def check(_, theirs):
        options = {"n_nonzero_coefs": k, "max_residual_norm": max_residual_norm, "mask": mask}
        require_same_codes(X, sparsepath.omp(X, arrays[0], rule="ols", **options).coef, theirs)

    def peer(name, count):
        return Peer(name, lambda: solve(*arrays, L=k, eps=eps, numThreads=count), check)

    # On a small problem, waking its second thread can cost far more than the solve.
    small = threads > 1 and X.shape[1] * Y.size < 2e7
    return [peer("SPAMS", threads)] + [peer("SPAMS (1 thread)", 1)] * small


def joint_omp(X, Y, k, threads):
    """`spams.somp`, with all the signals in one group."""
    arrays = _column_major(Y), _column_major(X), np.zeros(1, np.int32)
    return Peer(
        "SPAMS",
        lambda: spams.somp(*arrays, L=k, eps=0.0, numThreads=threads),
        lambda ours, theirs: require_same_codes(X, ours.coef, theirs),
    )


def lasso(X, Y, penalty, positive, threads, tolerance=None):
    """`spams.lasso`, whose penalty is n times alpha."""
    arrays = _column_major(Y), _column_major(X)
    return Peer(
        "SPAMS",
        lambda: spams.lasso(*arrays, lambda1=penalty, pos=positive, numThreads=threads),
        lambda ours, theirs: require_same_codes(X, ours.coef, theirs, tolerance),
    )
