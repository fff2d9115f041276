"""Gram arithmetic declines, or says `precision`, before rounding changes an answer."""

import numpy as np
import pytest
from calls import forced
from numpy.testing import assert_array_equal
from reference.agreement import assert_close
from scipy import linalg, signal, sparse

import sparsepath

each_route = pytest.mark.parametrize(
    "route", ["gram_columns", "whole_gram", "batch_gram", "masked"]
)


def by_route(route, X, y, **options):
    with forced(route):
        if route in ("gram_columns", "whole_gram"):
            return sparsepath.omp(X, y, **options)
        if route == "masked":
            options["mask"] = np.ones((len(y), 2), bool)
        return sparsepath.omp(X, np.c_[y, y], **options)[1]


def assert_as_direct(route, X, y, tolerance, **options):
    fit = by_route(route, X, y, **options)
    with forced("direct"):
        expected = sparsepath.omp(X, y, **options)
    assert_array_equal(fit.selected, expected.selected)
    assert fit.stop_reason == expected.stop_reason
    assert_close(fit.coef, expected.coef, tolerance)
    return fit


def lags(order, cut, rng):
    """Lags of a low-passed signal: no pivot is small, but the condition number is large."""
    z = signal.lfilter(*signal.butter(order, cut), rng.standard_normal(700))
    return linalg.hankel(z[:-60], z[-61:])


def kahan(k, coupling):
    X = (np.eye(k) - coupling * np.triu(np.ones((k, k)), 1)) * (1 - coupling**2) ** (np.c_[:k] / 2)
    return np.pad(X, [(0, 4), (0, 0)])


@each_route
@pytest.mark.parametrize(("order", "cut"), [(2, 0.3), (3, 0.4), (4, 0.3), (4, 0.2), (5, 0.35)])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_lagged_designs_get_least_squares(route, order, cut, noise, rng):
    X = lags(order, cut, rng)
    y = X @ rng.standard_normal(61) + noise * rng.standard_normal(len(X))
    fit = assert_as_direct(route, X, y, 1e-7, n_nonzero_coefs=61)
    assert_close(fit.coef, linalg.lstsq(X, y, lapack_driver="gelsy")[0], 1e-6)


@each_route
@pytest.mark.parametrize(("dtype", "k", "tolerance"), [("f8", 45, 1e-8), ("f4", 22, 1e-4)])
def test_small_coefficients_do_not_hide_ill_conditioning(route, dtype, k, tolerance):
    X = kahan(k, 0.32).astype(dtype)
    y = (X.astype(float) @ np.linspace(1, 2, k)).astype(dtype)
    fit = by_route(route, X, y, n_nonzero_coefs=k, include=range(k))
    assert_close(fit.coef, linalg.solve_triangular(X[:k].astype(float), y[:k]), tolerance)


@each_route
@pytest.mark.parametrize("offset", [0, 101325, 1e6])
@pytest.mark.parametrize("k", [10, 14])
def test_a_float32_offset_hides_no_signal(route, offset, k):
    X = np.random.default_rng(0).standard_normal((2000, 50)).astype("f4")
    y = (X[:, :10] @ 2.0 ** -np.arange(10) + offset).astype("f4")
    fit = assert_as_direct(route, X, y, 1e-4, n_nonzero_coefs=k, fit_intercept=True)
    assert_array_equal(fit.support, np.arange(10))


@each_route
def test_a_column_that_is_constant_but_for_rounding(route, rng):
    X = rng.standard_normal((200, 12))
    X[:, 0] = 1 + 64 * np.finfo(float).eps * rng.integers(-2, 3, 200)
    y = X[:, 1:].sum(axis=1) + rng.standard_normal(200)
    assert_as_direct(route, X, y, 1e-9, n_nonzero_coefs=12, fit_intercept=True)


def test_noiseless_float32_signals_stay_in_the_batch(rng):
    X = rng.standard_normal((64, 128)).astype("f4")
    codes = sparsepath.omp(X, X[:, :60] - 2 * X[:, 60:120], n_nonzero_coefs=8)
    assert codes.work.route == "batch_gram"
    assert_array_equal(codes.stop_reason, "exact_fit")
    assert_array_equal(np.diff(codes.coef.indptr), 2)


@pytest.mark.parametrize("rule", ["omp", "ols"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-4), ("f4", 1e-2)])
def test_omp_gram_stops_while_its_model_is_right(rule, seed, dtype, tolerance):
    t = np.linspace(0, 1, 150)
    X = np.exp(-0.5 * (np.subtract.outer(t, np.linspace(0, 1, 900)) / 0.02) ** 2)
    y = np.sin(7 * t) + 0.1 * np.random.default_rng(seed).standard_normal(150)
    G, Xy = (X.T @ X).astype(dtype), (X.T @ y).astype(dtype)
    fit = sparsepath.omp_gram(G, Xy, y_squared_norm=y @ y, n_nonzero_coefs=140, rule=rule)
    assert fit.stop_reason == "precision"
    assert len(fit.selected) > 10
    expected = linalg.lstsq(X[:, fit.selected], y)[0]
    assert_close(fit.coef[fit.selected], expected, tolerance)
    residual_norm = np.linalg.norm(y - X[:, fit.selected] @ expected)
    assert fit.residual_norm == pytest.approx(residual_norm, rel=tolerance)


def test_omp_gram_skips_an_included_column_that_adds_nothing(rng):
    X = rng.standard_normal((30, 8))
    X[:, 2], X[:, 3] = X[:, 0] - X[:, 1], 0
    y = rng.standard_normal(30)
    options = {"include": [0, 1, 2, 3], "n_nonzero_coefs": 6}
    fit = sparsepath.omp_gram(X.T @ X, X.T @ y, **options)
    assert fit.stop_reason == "n_nonzero_coefs"
    assert_close(fit.coef, sparsepath.omp(X, y, **options).coef)


def test_omp_gram_picks_the_best_column_by_the_ols_rule():
    t = np.linspace(0, 1, 80)
    X = np.exp(-0.5 * (np.subtract.outer(t, np.linspace(0, 1, 200)) / 0.04) ** 2)
    y = np.sin(7 * t) + 0.1 * np.random.default_rng(0).standard_normal(80)
    picks = sparsepath.omp_gram(X.T @ X, X.T @ y, n_nonzero_coefs=60, rule="ols").selected
    for k, pick in enumerate(picks):
        basis = np.linalg.qr(X[:, picks[:k]]).Q
        outside = X - basis @ (basis.T @ X)
        lengths = np.linalg.norm(outside, axis=0)
        scores = np.abs(y @ outside) / np.where(lengths > 1e-5, lengths, np.inf)
        assert scores[pick] >= 0.999 * scores.max()


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_in_the_last_dimension_all_columns_tie_by_the_ols_rule(store, rng):
    for _ in range(30):
        X, y = rng.standard_normal((7, 30)) + 50, rng.standard_normal(7)
        picks = sparsepath.omp_path(store(X), y, rule="ols", fit_intercept=True)[-1].selected
        assert picks[5] == min(set(range(30)) - set(picks[:5]))
