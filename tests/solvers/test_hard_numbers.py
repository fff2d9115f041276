"""Small inputs on which absolute tolerances, ties or cancellation trip a solver."""

import numpy as np
import pytest
import reference
from calls import EVERY, FINITE, PATHS, PURSUITS, each_solver, last_fit, regression
from numpy.testing import assert_allclose, assert_array_equal
from reference.agreement import assert_close
from scipy import sparse

IDENTITY = np.eye(3)


def settled(solver):
    """Options with which the endless Bregman paths have converged on the data here."""
    return {"kappa": 10.0, "t_max": 3000.0} if solver in ("lb", "flow") else {}


@each_solver([*EVERY, "gram"])
def test_a_long_column_has_no_advantage(solver):
    fit = last_fit(solver, np.array([[1.0, 10], [0, 10]]), np.array([1.0, 0]), n_nonzero_coefs=1)
    assert_array_equal(fit.support, [0])
    if solver not in ("lb", "flow"):
        assert_close(fit.coef, [1, 0])


@each_solver([*EVERY, "gram"])
def test_column_units_change_only_the_coefficients_units(solver, rng):
    X, y = regression()
    units = 10.0 ** rng.uniform(-6, 6, X.shape[1])
    plain, rescaled = (last_fit(solver, A, y, n_nonzero_coefs=8) for A in (X, X * units))
    assert_array_equal(rescaled.support, plain.support)
    assert_close(rescaled.coef * units, plain.coef, 1e-6)


@each_solver([*FINITE, "gram"])
@pytest.mark.parametrize(("dtype", "scale"), [(np.float64, 1e-9), (np.float32, 1e-4)])
def test_small_signals_are_not_noise(solver, dtype, scale):
    y = (scale * np.array([3, 2, 0])).astype(dtype)
    assert_allclose(last_fit(solver, IDENTITY.astype(dtype), y).coef, y, rtol=1e-6)


@each_solver(EVERY)
@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize(
    ("dtype", "x_scale", "y_scale"),
    [
        *[(np.float64, *s) for s in [(1e150, 1), (1e-150, 1), (1, 1e150), (1, 1e-150)]],
        *[(np.float64, scale, scale) for scale in (1e150, 1e-150)],
        *[(np.float32, *s) for s in [(1e25, 1), (1e-25, 1), (1, 1e25), (1, 1e-25)]],
    ],
)
def test_the_answer_scales_with_the_data(solver, normalize, dtype, x_scale, y_scale):
    X, y = regression()
    options = {"n_nonzero_coefs": 5, "normalize": normalize, "fit_intercept": True}
    plain = last_fit(solver, X, y, **options)
    fit = last_fit(solver, (X * x_scale).astype(dtype), (y * y_scale).astype(dtype), **options)
    tolerance = 1e-7 if dtype == np.float64 else 1e-3
    assert_array_equal(fit.support, plain.support)
    assert_close(fit.coef.astype(float) * (x_scale / y_scale), plain.coef, tolerance)
    assert_close(float(fit.residual_norm) / y_scale, plain.residual_norm, tolerance)


@each_solver(EVERY)
@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_an_intercept_absorbs_a_large_offset(solver, store):
    X, y = regression(50, 80)
    X /= np.linalg.norm(X, axis=0)
    plain = last_fit(solver, X, y, n_nonzero_coefs=8, fit_intercept=True)
    fit = last_fit(solver, store(X + 1e6), y + 1e6, n_nonzero_coefs=8, fit_intercept=True)
    assert_array_equal(fit.support, plain.support)
    assert_close(fit.coef, plain.coef, 1e-5)


@each_solver(FINITE)
def test_monomials_keep_seven_digits(solver):
    X = np.vander(np.linspace(0, 1, 50), 10, increasing=True)
    X /= np.linalg.norm(X, axis=0)
    assert_close(last_fit(solver, X, X.sum(axis=1)).coef, np.ones(10), 1e-7)


@each_solver(FINITE)
def test_a_small_residual_survives_cancellation(solver):
    y = np.float32([1e4, 1, 0])
    fit = last_fit(solver, IDENTITY.astype(np.float32), y, max_residual_norm=0.1)
    shrinkage = 0.1 / np.sqrt(2) if solver == "lasso" else 0  # it ends at the limit itself
    assert_allclose(fit.coef, y - [shrinkage, shrinkage, 0], rtol=1e-5)
    assert fit.residual_norm <= 0.1


@each_solver([*PURSUITS, "gram"])
def test_the_lowest_index_wins_a_tie(solver):
    assert_close(last_fit(solver, IDENTITY, np.ones(3), n_nonzero_coefs=1).coef, [1, 0, 0])


@each_solver([*PURSUITS, "gram"])
@pytest.mark.parametrize("shape", [(8, 30), (16, 200), (32, 5000)])
def test_ties_among_signs_do_not_depend_on_units_or_batching(solver, shape, rng):
    if solver == "gram":
        shape = shape[0], min(shape[1], 300)
    for _ in range(8):
        X, y = rng.choice([-1.0, 1.0], shape), rng.integers(-2, 3, shape[0]).astype(float)
        expected = reference.omp(X, y, 4).coef[:, -1]
        for units in (1, rng.uniform(0.1, 10, shape[1])):
            assert_close(last_fit(solver, X * units, y, n_nonzero_coefs=4).coef * units, expected)


@each_solver(["iss", "lasso", "lb", "flow"])
def test_tied_columns_enter_together(solver):
    path = PATHS[solver](IDENTITY, [2, 2, 1], **settled(solver))
    assert_array_equal(path.events.column, [0, 1, 2])
    assert path.events.time[0] == path.events.time[1] < path.events.time[2]
    assert_close(path[-1].coef, [2, 2, 1])
    assert solver != "iss" or len(path) == 3


@each_solver([*EVERY, "gram"])
def test_a_discrete_design_ends_at_least_squares(solver):
    X = np.array([[0.0, 0, 1], [0, 1, 1], [1, 0, 0], [0, 0, 1]])
    fit = last_fit(solver, X, np.array([2.0, 0, 2, 0]), **settled(solver))
    assert_close(fit.coef, [2, -1, 1])


@each_solver([*EVERY, "gram"])
@pytest.mark.parametrize("sign", [1, -1])
def test_duplicate_columns_end_at_least_squares(solver, sign, rng):
    X, y = rng.standard_normal((10, 4)), rng.standard_normal(10)
    fit = last_fit(solver, np.hstack([X, sign * X]), y, **settled(solver))
    assert_close(fit.coef[:4] + sign * fit.coef[4:], np.linalg.lstsq(X, y, rcond=None)[0])
    assert solver in ("lb", "flow") or fit.stop_reason == "no_correlation"


@each_solver(EVERY)
@pytest.mark.parametrize("store", [np.asarray, np.float32, sparse.csc_array])
@pytest.mark.parametrize("normalize", [True, False])
def test_dead_columns_are_never_selected(solver, store, normalize):
    X, y = regression(30, 6)
    X[:, 0], X[:, 3] = 0, 0.1
    fit = last_fit(solver, store(X), y, fit_intercept=True, normalize=normalize)
    assert set(fit.support) == set(fit.selected) == {1, 2, 4, 5}
    assert np.isfinite([*fit.coef, fit.intercept, fit.residual_norm]).all()


@each_solver([*EVERY, "gram"])
def test_an_all_zero_design_gives_the_empty_model(solver):
    fit = last_fit(solver, np.zeros((4, 3)), np.full(4, 2.0))
    assert_array_equal(fit.coef, 0)
    assert fit.residual_norm == pytest.approx(4)
    assert fit.stop_reason == "no_correlation"


@each_solver(FINITE)
@pytest.mark.parametrize(("fit_intercept", "rank"), [(False, 6), (True, 5)])
def test_the_support_stops_at_the_rank(solver, fit_intercept, rank, rng):
    X, y = np.tile(rng.standard_normal((6, 20)), (2, 1)), rng.standard_normal(12)
    fit = last_fit(solver, X, y, n_nonzero_coefs=9, fit_intercept=fit_intercept)
    assert len(fit.selected) == rank
    assert_close(X @ fit.coef + fit.intercept, np.tile((y[:6] + y[6:]) / 2, 2))


@each_solver([*FINITE, "gram"])
def test_asking_for_more_columns_than_exist(solver):
    assert_close(
        last_fit(solver, IDENTITY, np.array([3.0, 2, 1]), n_nonzero_coefs=4).coef, [3, 2, 1]
    )


@each_solver(FINITE)
def test_a_wide_problem_ends_at_the_exact_fit(solver):
    X, y = regression(20, 50)
    fit = last_fit(solver, X, y, fit_intercept=True)
    assert (fit.stop_reason, len(fit.support)) == ("exact_fit", 19)
    assert_close(X @ fit.coef + fit.intercept, y)


@each_solver(["omp_path", "iss", "lasso"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_no_knot_is_made_of_rounding_noise(solver, dtype):
    X, y = regression(80, 200, 5, noise=0)
    path = PATHS[solver](X.astype(dtype), y.astype(dtype))
    assert (path.stop_reason, len(path[-1].support)) == ("exact_fit", 5)
    assert path.residual_norm[:-1].min() > 1e-2


@each_solver(EVERY)
def test_a_negative_correlation_stays_out(solver):
    fit = last_fit(solver, np.eye(2), np.array([1.0, -3]), positive=True, **settled(solver))
    assert_close(fit.coef, [1, 0])
