"""Checks that two answers are the same, up to the precision they were computed in."""

import numpy as np
import scipy.sparse

from .case import Disagreement


def tolerance_for(X):
    return 1e-6 if np.finfo(X.dtype).bits == 64 else 5e-3


def require_close(ours, theirs, tolerance, what="answers"):
    """Require a relative 2-norm distance within `tolerance`. An all-zero answer never passes."""
    size = np.linalg.norm(ours)
    distance = np.linalg.norm(ours - theirs) / size if size > 0 else np.inf
    if not distance <= tolerance:
        raise Disagreement(f"{what} differ by {distance:.1e}")


def require_same_fit(X, ours, theirs):
    """Compare coefficients through X: with dependent columns only the fit is unique."""
    require_close(X @ ours, X @ theirs, tolerance_for(X), "fits")


def require_same_codes(X, ours, theirs, tolerance=None):
    """Compare batches signal by signal. Near-ties may send one signal in 100 another way."""
    ours, theirs = (scipy.sparse.csc_array(codes).T @ X.T for codes in (ours, theirs))
    distances = np.linalg.norm(ours - theirs, axis=1)
    sizes = np.linalg.norm(ours, axis=1)
    differing = np.mean(~(distances <= (tolerance or tolerance_for(X)) * sizes))
    if differing > 0.01 or not sizes.any():
        raise Disagreement(f"{differing:.1%} of the fits differ")
