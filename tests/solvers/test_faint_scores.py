"""Greedy choices and ends that rest on small numbers beside large ones."""

import numpy as np
import pytest
from scipy import sparse

import sparsepath
from sparsepath.diagnostics import certify


def test_a_slight_ridge_is_no_exact_fit_from_a_gram_matrix():
    X, y = np.array([[2.0, 0], [0, 1], [1, 1]]), np.array([2.0, 3, 4])
    options = {"normalize": True, "ridge": 1e-9, "n_nonzero_coefs": 3}
    fit = sparsepath.omp_gram(X.T @ X, X.T @ y, y_squared_norm=y @ y, **options)
    assert fit.stop_reason == "no_correlation"
    assert sparsepath.omp(X, y, fit_intercept=False, **options).stop_reason == "no_correlation"


def test_ols_from_a_gram_matrix_sees_a_faint_correlation_near_the_span():
    # After columns 0 and 1, column 2 explains the residual's larger part, with a product of 1e-11.
    X = np.array([[1, 1, 1, 0], [0, 1e-4, 0, 0], [0, 0, 1e-4, 0], [0, 0, 0, 1]])
    y = np.array([1, 1e-3, 1e-7, 1e-8])
    fit = sparsepath.omp_gram(
        X.T @ X, X.T @ y, y_squared_norm=y @ y, rule="ols", include=[0, 1], n_nonzero_coefs=3
    )
    assert fit.selected.tolist() == [0, 1, 2]


def test_offset_columns_do_not_blur_the_ols_distances_in_a_sparse_matrix():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((30, 2)) @ rng.standard_normal((2, 200))
    X += 1e-3 * rng.standard_normal(X.shape)
    X[:, :6] += 1e10
    y = rng.standard_normal(30)
    options = {"rule": "ols", "normalize": True, "fit_intercept": True, "n_nonzero_coefs": 8}
    options["exclude"] = list(range(6))
    fit = sparsepath.omp(sparse.csc_array(X), y, **options)
    assert certify(X, y, fit) < 1e-7
    assert fit.selected.tolist() == sparsepath.omp(X, y, **options).selected.tolist()


def test_a_ridge_that_pins_a_short_column_leaves_the_others_free():
    X = np.array([[1.0, 2], [-2, 1], [3, -1], [1, -3], [-1, 2], [2, 1]]) * [1e-10, 1]
    y = np.array([1, 1, 0, 0, 0, 1])
    options = {"loss": "logistic", "ridge": 0.1, "normalize": False}
    fit = sparsepath.omp(X, y, groups=[0, 0], n_nonzero_coefs=2, **options)
    alone = sparsepath.omp(X[:, 1:], y, n_nonzero_coefs=1, **options)
    assert fit.coef[1] == pytest.approx(alone.coef[0], rel=1e-7)
