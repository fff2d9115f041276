"""With `positive`, OMP's size limit counts non-zeros, and its path ends at the NNLS fit."""

import numpy as np
import pytest
from reference.agreement import assert_close
from scipy import sparse
from scipy.optimize import nnls

import sparsepath


def decays():
    rng = np.random.default_rng(0)
    X = np.exp(-np.arange(1, 33)[:, None] * 10 / np.geomspace(10, 2000, 60))
    mixtures = rng.random((60, 40)) * (rng.random((60, 40)) < 0.05)
    return X, X @ mixtures + 0.003 * rng.standard_normal((32, 40)), 4


def overcomplete():
    """Late in these paths, one pick often brings back others that had fallen to zero."""
    rng = np.random.default_rng(1)
    X = rng.random((40, 100))
    return X, X @ rng.random((100, 40)) ** 8 + 0.1 * rng.standard_normal((40, 40)), 28


each_problem = pytest.mark.parametrize("problem", [decays, overcomplete])


@each_problem
def test_the_limit_counts_non_zeros(problem):
    X, Y, k = problem()
    codes = sparsepath.omp(X, Y, n_nonzero_coefs=k, positive=True)
    assert any(len(fit.selected) > k for fit in codes)
    for y, coded in zip(Y.T, codes, strict=True):
        alone = sparsepath.omp(X, y, n_nonzero_coefs=k, positive=True)
        path = sparsepath.omp_path(X, y, n_nonzero_coefs=k, positive=True)
        for fit in (coded, path[-1]):
            assert_close(fit.coef, alone.coef, 1e-7)
        assert coded.stop_reason == path.stop_reason == alone.stop_reason
        if alone.stop_reason == "n_nonzero_coefs":
            assert np.count_nonzero(alone.coef > 0) == len(alone.support) == k
            assert_close(alone.coef[alone.support], nnls(X[:, alone.support], y)[0], 1e-7)
        else:
            assert len(alone.support) < k
            assert_close(X @ alone.coef, X @ nnls(X, y, maxiter=9999)[0], 1e-7)


@each_problem
def test_the_whole_path_ends_at_non_negative_least_squares(problem):
    X, Y, _ = problem()
    for y in Y.T:
        path = sparsepath.omp_path(X, y, positive=True)
        assert path.complete
        assert_close(X @ path[-1].coef, X @ nnls(X, y, maxiter=9999)[0], 1e-7)


def plain_positive_pursuit(X, Y, groups):
    """Each model of a pursuit by the positive parts of the correlations, with NNLS refits."""
    picked, coef = np.zeros(X.shape[1], bool), np.zeros((X.shape[1], Y.shape[1]))
    while True:
        yield coef
        pulls = (X.T @ (Y - X @ coef)).clip(0) * ~picked[:, None]
        scores = np.bincount(groups, (pulls**2).sum(axis=1)) / np.bincount(groups)
        picked |= groups == scores.argmax()
        coef = np.zeros_like(coef)
        coef[picked] = np.column_stack([nnls(X[:, picked], y)[0] for y in Y.T])


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(("group_size", "signals"), [(3, 1), (1, 4), (3, 4)])
def test_groups_and_joint_fits(store, group_size, signals, rng):
    X, Y = rng.standard_normal((40, 90)), rng.standard_normal((40, signals))
    groups = np.arange(90) // group_size
    options = {"groups": groups} if group_size > 1 else {}
    options |= {"positive": True, "normalize": False, "joint": signals > 1}
    codes = sparsepath.omp(store(X), Y, n_nonzero_coefs=14, **options)
    for expected in plain_positive_pursuit(X, Y, groups):
        if np.count_nonzero(expected.any(axis=1)) + group_size > 14:
            break
    assert_close(codes.coef, expected)
    assert_close(codes.residual_norm, np.linalg.norm(Y - X @ expected, axis=0))
    assert sparsepath.diagnostics.certify(X, Y, codes) < 1e-9


def test_a_joint_fit_keeps_to_its_limit_and_ends_at_non_negative_least_squares():
    X, Y, _ = overcomplete()
    for k in range(35, 45):
        codes = sparsepath.omp(X, Y[:, :2], n_nonzero_coefs=k, positive=True, joint=True)
        assert np.count_nonzero(codes.coef.toarray().any(axis=1)) == k
    codes = sparsepath.omp(X, Y[:, :2], n_nonzero_coefs=100, positive=True, joint=True)
    assert_close(X @ codes.coef, np.column_stack([X @ nnls(X, y)[0] for y in Y.T[:2]]), 1e-7)
