"""`lb_path` by two products an iteration: operators, large supports and complex data."""

import numpy as np
import pytest
import scipy.fft
import scipy.sparse
from calls import forced, regression
from reference.agreement import assert_close
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import sparsepath
from sparsepath.diagnostics import certify


def plain(X, y, kappa, steps, threshold=1):
    z = coef = np.zeros(X.shape[1], y.dtype)
    for step in steps:
        z = z + step / len(y) * (X.T @ (y - X @ coef).conj()).conj()
        coef = kappa * (z - z * threshold / np.maximum(np.abs(z), threshold))
    return coef


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit_intercept": True, "include": [3], "exclude": [0], "positive": True},
        {"groups": np.arange(70) % 20, "normalize": False, "sample_weight": np.arange(40) % 3},
        {"loss": "logistic", "fit_intercept": True, "include": [3]},
    ],
)
@pytest.mark.parametrize("rule", [{"times": [3.0, 20.0]}, {"n_nonzero_coefs": 9}])
def test_the_route_changes_no_iterate(options, rule):
    X, y = regression(noise=1.0)
    y = y > 0 if "loss" in options else y
    options = options | rule | {"kappa": 2.0, "step": 1 / 64}
    expected = sparsepath.lb_path(X, y, **options)
    with forced("matrix_free"):
        path = sparsepath.lb_path(X, y, **options)
    assert (path.work.route, path.stop_reason) == ("matrix_free", expected.stop_reason)
    assert path.t[-1] == expected.t[-1]
    assert_close(path[-1].coef, expected[-1].coef)
    assert_close(path[-1].intercept, expected[-1].intercept)
    assert_close(path.mean_at(path.t[-1]), expected.mean_at(path.t[-1]))
    assert certify(X, y, path) < 1e-9
    assert certify(X, y[::-1], path) > 1e-3


def test_an_operator_costs_two_products_an_iteration_whatever_the_support():
    p, rng, calls = 40000, np.random.default_rng(0), []

    def counted(transform):
        return lambda values: calls.append(0) or transform(values.ravel(), norm="ortho")

    X = LinearOperator((p, p), counted(scipy.fft.dct), counted(scipy.fft.idct), dtype=float)
    y = rng.standard_normal(p)
    options = {"kappa": 1.0, "step": p / 4, "normalize": False, "column_norms": 1.0}
    path = sparsepath.lb_path(X, y, times=[3 * p, 10 * p], **options)
    assert len(calls) <= 2 * 40 + 12
    assert list(path.t) == [0, 3 * p, 10 * p]
    assert len(path[-1].support) > 30000
    assert_close(path[-1].coef, plain(X, y, 1.0, [p / 4] * 40))
    with pytest.raises(ValueError, match="times="):
        path.at(5 * p)


def test_a_sparse_matrix_changes_route_when_its_support_grows():
    X = scipy.sparse.diags_array([1.0, 0.5], offsets=[0, 1], shape=(5000, 5001), format="csc")
    y = np.random.default_rng(0).standard_normal(5000)
    path = sparsepath.lb_path(X, y, kappa=0.01, step=1500.0, max_steps=30, normalize=False)
    assert "matrix_free" in path.work.route
    assert_close(path[-1].coef, plain(X, y, 0.01, [1500.0] * 30))


@pytest.mark.parametrize("storage", [np.asarray, aslinearoperator])
def test_complex_coefficients_are_shrunk_by_their_modulus(storage, rng):
    X = rng.standard_normal((30, 60)) + 1j * rng.standard_normal((30, 60))
    y = X[:, :3] @ [1j, 2 - 1j, -1]
    path = sparsepath.lb_path(storage(X), y, normalize=False, t_max=5.0)
    assert_close(path[-1].coef, plain(X, y, path.problem.kappa, path.steps))
    turned = sparsepath.lb_path(storage(X), (0.6 + 0.8j) * y, normalize=False, t_max=5.0)
    assert_close(turned.mean_at(5.0), (0.6 + 0.8j) * path.mean_at(5.0))

    y = y + 2j
    path = sparsepath.lb_path(storage(X), y, fit_intercept=True, n_nonzero_coefs=3)
    assert set(path[-1].support) == {0, 1, 2}
    assert certify(X, y, path) < 1e-9
    path = sparsepath.lb_path(storage(X), y, fit_intercept=True, max_residual_norm=1e-8)
    assert_close(path[-1].intercept, 2j, 1e-7)
