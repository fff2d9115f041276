"""Data whose rounding is not small: offsets, nearly constant columns, ill-conditioning."""

import numpy as np
import pytest
from calls import EVERY, FINITE, PATHS, each_solver, last_fit, regression
from numpy.testing import assert_allclose, assert_array_equal
from reference.agreement import assert_close, assert_same
from scipy import sparse
from scipy.linalg import hankel
from scipy.signal import butter, lfilter

import sparsepath

each_storage = pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])


def least_squares(X, y):
    return np.linalg.lstsq(X.astype(float), y.astype(float), rcond=1e-15)[0]


def with_timestamps(seconds, rng):
    """Column 0 is Unix time in float32, which is a multiple of 128."""
    X = rng.standard_normal((1000, 20))
    X[:, 0] = 1.7e9 + np.linspace(0, seconds, 1000)
    X = X.astype(np.float32)
    return X, (X[:, 0].astype(float) - 1.7e9) / 120 + X[:, 1]


def lags(rng, order=4, cut=0.2):
    """101 lags of a low-passed signal. No pivot shows that its condition number is 5e7."""
    signal = lfilter(*butter(order, cut), rng.standard_normal(2100))
    return hankel(signal[:-100], signal[-101:])


@each_solver(FINITE)
@each_storage
def test_a_row_total_is_dead_and_hides_no_other_column(solver, store, rng):
    X = rng.standard_normal((200, 30))
    X[:, 0] = 1 + np.finfo(float).eps * rng.integers(-3, 4, 200)
    y = X[:, 1:] @ 0.7 ** np.arange(29) + 0.5 * rng.standard_normal(200)
    fit = last_fit(solver, store(X), y, fit_intercept=True)
    assert_close([fit.intercept, *fit.coef[1:]], least_squares(np.c_[np.ones(200), X[:, 1:]], y))
    assert fit.coef[0] == 0


@each_solver(FINITE)
@each_storage
@pytest.mark.parametrize("include", [None, [0]])
@pytest.mark.parametrize("seconds", [1200, 2400])
def test_coarse_timestamps_are_a_column_like_any_other(solver, store, include, seconds, rng):
    X, y = with_timestamps(seconds, rng)
    fit = last_fit(solver, store(X), y, fit_intercept=True, include=include)
    assert_allclose(fit.coef[:2], [1 / 120, 1], rtol=1e-6)
    assert_close(fit.coef[2:], np.zeros(18), 1e-8, 1)


@each_solver(FINITE)
def test_coarse_timestamps_do_not_make_noise_an_exact_fit(solver, rng):
    X, y = with_timestamps(1200, rng)
    X[:, 2] = (X[:, 0] - X[0, 0]) / 400 + 0.3 * X[:, 2]  # within the timestamps' rounding of them
    y = (y + 0.3 * rng.standard_normal(1000)).astype(np.float32)
    fit = last_fit(solver, X, y, fit_intercept=True, include=[0])
    centred = X.astype(float) - X.mean(axis=0, dtype=float)
    assert_close(fit.coef, least_squares(centred, y), 1e-4)
    assert fit.stop_reason != "exact_fit"


@each_solver(FINITE)
@pytest.mark.parametrize("offset", [101325, 1e6])
@pytest.mark.parametrize("intercept", ["option", "column"])
def test_signal_below_the_rounding_of_each_entry_of_y_is_found(solver, offset, intercept, rng):
    X = rng.standard_normal((2000, 50)).astype(np.float32)
    y = (X[:, :10] @ 2.0 ** -np.arange(10) + offset).astype(np.float32)
    options = {"fit_intercept": True, "n_nonzero_coefs": 10}
    if intercept == "column":
        X[:, 49], options = 1, {"n_nonzero_coefs": 11}
    assert set(last_fit(solver, X, y, **options).support) - {49} == set(range(10))


@each_solver(FINITE)
@pytest.mark.parametrize("design", ["gaussian", "heavy_tails", "mostly_zero"])
@pytest.mark.parametrize("shape", [(300, 600), (3000, 40)])
def test_the_rounding_of_an_offset_y_is_not_taken_for_signal(solver, design, shape):
    X, y = regression(*shape, 5, design=design, noise=0)
    fit = last_fit(solver, X.astype(np.float32), (y + 1e3).astype(np.float32), fit_intercept=True)
    assert (fit.stop_reason, len(fit.support)) == ("exact_fit", 5)


@each_solver(FINITE)
@each_storage
@pytest.mark.parametrize("noise", [0, 0.1])
def test_lags_of_a_smooth_signal_reach_the_condition_limit(solver, store, noise, rng):
    X = lags(rng)
    y = X @ rng.standard_normal(101) + noise * rng.standard_normal(len(X))
    if solver == "batch":
        fit = sparsepath.omp(store(X), np.column_stack([y] * 4), n_nonzero_coefs=101)[1]
    else:
        fit = last_fit(solver, store(X), y)
    assert_close(fit.coef, least_squares(X, y), 1e-6)


@each_solver(FINITE)
def test_a_noiseless_twin_is_not_below_the_floor(solver, rng):
    X = rng.standard_normal((40, 6))
    X[:, 5] = X[:, 0] + 1e-7 * X[:, 5]
    assert_close(last_fit(solver, X, X.sum(axis=1)).coef, np.ones(6), 1e-6)


@each_solver(["omp_path", "iss", "lasso"])
def test_a_small_residual_that_no_column_explains_ends_the_path(solver, rng):
    basis = np.linalg.qr(rng.standard_normal((60, 41)))[0]
    path = PATHS[solver](basis[:, :40], basis @ [3, 2, 1, *[0] * 37, 1e-7])
    assert_array_equal(path[-1].selected, [0, 1, 2])
    assert path.stop_reason == "no_correlation"


@each_solver(["iss", "lasso"])
@pytest.mark.parametrize("spread", [5e-3, 2e-2, 0.2])
def test_compression_adds_no_knot_to_a_noiseless_path(solver, spread, rng):
    X = rng.standard_normal((800, 10)) @ rng.standard_normal((10, 120))
    X += spread * rng.standard_normal(X.shape)
    y = X[:, :8] @ rng.uniform(1, 2, 8)
    assert_same(PATHS[solver](X, y), PATHS[solver](sparse.csc_array(X), y), 1e-6)


@each_solver(EVERY)
def test_dead_means_the_same_to_every_solver_and_to_include(solver, rng):
    X, y = regression(60, 6)
    X[:, 0] = 1 + np.finfo(float).eps * rng.integers(-3, 4, 60)
    for include in (None, [0]):
        fit = last_fit(solver, X, y, fit_intercept=True, include=include)
        assert set(fit.support) == {1, 2, 3, 4, 5}


def test_lasso_ends_exactly_at_a_residual_limit():
    path = sparsepath.lasso_path(np.eye(2), [3.0, 1.0], max_residual_norm=2.0, normalize=False)
    assert_close(path[-1].coef, [3 - np.sqrt(3), 0])
    assert path.stop_reason == "max_residual_norm"


@pytest.mark.parametrize("shape", [(40, 70), (600, 40)])
@pytest.mark.parametrize("options", [{}, {"positive": True}, {"fit_intercept": True}])
@pytest.mark.parametrize("share", [0.9, 0.3, 1e-3])
def test_the_end_at_a_residual_limit_lies_on_the_whole_lasso_path(shape, options, share):
    X, y = regression(*shape)
    whole = sparsepath.lasso_path(X, y, **options)
    limit = share * whole.residual_norm[0] + (1 - share) * whole.residual_norm[-1]
    cut = sparsepath.lasso_path(X, y, max_residual_norm=limit, **options)
    end = cut[-1]
    assert cut.stop_reason == "max_residual_norm"
    assert end.residual_norm <= limit
    assert np.linalg.norm(y - X @ end.coef - end.intercept) == pytest.approx(limit, rel=1e-9)
    assert_close(end.coef, whole.at(cut.t[-1]).coef)
