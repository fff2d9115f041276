"""Agreement with scikit-learn, a linear program and non-negative least squares."""

import numpy as np
import pytest
from calls import each_solver, last_fit, regression
from numpy.testing import assert_allclose, assert_array_equal
from reference.agreement import assert_close
from scipy.integrate import quad_vec
from scipy.optimize import linprog, nnls
from sklearn import linear_model
from sklearn.datasets import load_diabetes

import sparsepath
from sparsepath import designs


def unit_gaussian(n, p, correlation=0.0):
    data = designs.gaussian(
        n, p, 10, covariance="ar1", correlation=correlation, unit_columns=True, snr=20, seed=0
    )
    return data.X, data.y


@pytest.mark.parametrize("data", [(50, 120), (200, 3000, 0.7), (1500, 60, 0.5)])
def test_omp_path_is_scikit_learns(data):
    X, y = unit_gaussian(*data)
    expected = linear_model.orthogonal_mp(X, y, n_nonzero_coefs=30, return_path=True)
    assert_close(sparsepath.omp_path(X, y, n_nonzero_coefs=30).coef[:, 1:], expected)


def test_the_residual_limit_is_scikit_learns_tolerance_unsquared():
    X, y = unit_gaussian(50, 120)
    fit = sparsepath.omp(X, y, max_residual_norm=0.5)
    assert_close(fit.coef, linear_model.orthogonal_mp(X, y, tol=0.25))


def test_omp_with_an_intercept_on_real_data():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    model = linear_model.OrthogonalMatchingPursuit(n_nonzero_coefs=6).fit(X, y)
    fit = sparsepath.omp(X, y, n_nonzero_coefs=6, fit_intercept=True, normalize=False)
    assert_close(fit.coef, model.coef_)
    assert fit.intercept == pytest.approx(model.intercept_)


def test_ols_is_forward_selection_by_trying_every_column():
    X, y = regression(25, 30, design="correlated")
    chosen = []
    for _ in range(8):
        left = [j for j in range(30) if j not in chosen]
        chosen.append(min(left, key=lambda j: np.linalg.lstsq(X[:, [*chosen, j]], y, None)[1][0]))
    assert_array_equal(sparsepath.omp(X, y, n_nonzero_coefs=8, rule="ols").selected, chosen)
    assert list(sparsepath.omp(X, y, n_nonzero_coefs=8).selected) != chosen


@each_solver(["iss", "lasso"])
@pytest.mark.parametrize("design", ["gaussian", "correlated", "heavy_tails"])
@pytest.mark.parametrize("repeats", [1, 2], ids=["consistent", "inconsistent"])
def test_the_limit_is_basis_pursuit(solver, design, repeats, rng):
    X = np.tile(regression(20, 60, design=design)[0], (repeats, 1))
    y = rng.standard_normal(len(X))
    fitted = y.reshape(repeats, -1).mean(axis=0)
    program = linprog(np.ones(120), A_eq=np.hstack([X[:20], -X[:20]]), b_eq=fitted)
    fit = last_fit(solver, X, y, normalize=False)
    assert_close(fit.coef, program.x[:60] - program.x[60:], 1e-7)


@each_solver(["iss", "lasso"])
@pytest.mark.parametrize("design", ["gaussian", "correlated", "offset"])
def test_the_positive_limit_is_non_negative_least_squares(solver, design):
    X, y = regression(60, 30, 12, design=design)
    expected = nnls(X, y)[0]
    assert 0 < np.count_nonzero(expected) < 30
    assert_close(last_fit(solver, X, y, positive=True).coef, expected)


@pytest.mark.parametrize("data", [(40, 100), (200, 3000, 0.7), (1500, 60, 0.9)])
def test_lasso_knots_are_those_of_lars(data):
    X, y = unit_gaussian(*data)
    alphas, _, coef = linear_model.lars_path(X, y, method="lasso", max_iter=45)
    path = sparsepath.lasso_path(X, y, normalize=False, max_steps=len(alphas))
    assert_allclose(1 / path.t[1:], alphas, rtol=1e-7)
    assert_close(path.coef[:, 1:], coef, 1e-7)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("alpha", [0.7, 0.2, 0.03])
def test_lasso_between_knots_is_coordinate_descents(alpha, positive):
    X, y = regression(design="correlated")
    options = {"positive": positive, "fit_intercept": True}
    model = linear_model.Lasso(alpha, tol=1e-14, max_iter=10**6, **options).fit(X, y)
    fit = sparsepath.lasso_path(X, y, normalize=False, **options).at(1 / alpha)
    assert model.coef_.any()
    assert_close(fit.coef, model.coef_, 1e-7)
    assert fit.intercept == pytest.approx(model.intercept_)
    assert fit.residual_norm == pytest.approx(np.linalg.norm(y - model.predict(X)))


def test_the_iss_mean_is_lasso_until_the_first_drop():
    X, y = regression()
    iss, lasso = sparsepath.iss_path(X, y), sparsepath.lasso_path(X, y)
    drop = iss.events.time[~iss.events.entered][0]
    assert len(iss.at(drop).support) >= 5
    for t in np.geomspace(iss.t[1] / 2, drop, 25):
        assert_close(iss.mean_at(t), lasso.at(t).coef, floor=1)
    assert np.abs(iss.mean_at(2 * drop) - lasso.at(2 * drop).coef).max() > 1e-5


@pytest.mark.parametrize(
    "solve", [sparsepath.iss_path, sparsepath.lasso_path, sparsepath.linearized_iss_path]
)
def test_the_mean_is_the_integral_of_the_path(solve):
    path = solve(*regression(12, 20, design="correlated"), t_max=12.0, include=[3])
    integral = quad_vec(lambda t: path.at(t).coef, 0, 10, points=path.t, epsrel=1e-9)[0]
    assert_close(path.mean_at(10.0), integral / 10, 1e-7)
    assert_close(path.mean_at(0), path[0].coef)
