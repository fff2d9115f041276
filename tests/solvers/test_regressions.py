"""Faults that the randomised run found, each in its smallest form."""

import numpy as np
import pytest
import reference
from calls import FINITE, PURSUITS, each_solver, last_fit, regression, short_run
from numpy.testing import assert_array_equal
from reference import conditions
from reference.agreement import assert_close, assert_iterates, assert_same

import sparsepath
from sparsepath.diagnostics import certify


def twins_of_column_zero(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((8, 1)) + 1e-5 * rng.standard_normal((8, 4))
    return X, rng.standard_normal(8)


@each_solver(FINITE)
@pytest.mark.parametrize("seed", range(4))
def test_candidates_close_to_an_included_column(solver, seed):
    X, y = twins_of_column_zero(seed)
    fit = last_fit(solver, X, y, include=[0])
    assert_close(fit.coef, np.linalg.lstsq(X, y, rcond=None)[0], 1e-7)


def test_bregman_keeps_its_digits_close_to_an_included_column():
    X, y = twins_of_column_zero(0)
    path = sparsepath.lb_path(X, y, include=[0], max_steps=500)
    kappa, step = path.problem.kappa, path.problem.step
    assert_iterates(path, reference.bregman(X, y, kappa, [step] * 500, include=[0]), 1e-8)


@each_solver([*PURSUITS, "gram"])
@pytest.mark.parametrize("factor", [0, 2], ids=["dead", "dependent"])
def test_every_included_column_counts_towards_the_limit(solver, factor):
    X, y = regression()
    X[:, 1] = factor * X[:, 0]
    assert_array_equal(last_fit(solver, X, y, include=[0, 1], n_nonzero_coefs=2).support, [0])


def test_the_flow_passes_the_time_at_which_its_exponentials_underflow():
    for kappa in np.linspace(5, 50, 200):
        path = sparsepath.linearized_iss_path(np.eye(3), [3, 2, 1], kappa=kappa, t_max=400.0)
        assert_close(path[-1].coef, [3, 2, 1])


def test_a_long_idle_column_does_not_delay_a_short_ones_entry():
    X, y = np.diag([1e10, 1.0]), np.array([-1.0, 1])
    path = sparsepath.linearized_iss_path(X, y, positive=True, normalize=False)
    assert path.events.time[0] == pytest.approx(2, rel=1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_lasso_near_an_exact_fit_on_nearly_parallel_columns(seed):
    X, y = (a.astype(np.float32) for a in regression(22, 40, design="near_duplicates", seed=seed))
    whole = sparsepath.lasso_path(X, y)
    assert certify(X, y, whole) < 1e-5
    limit = 0.9 * whole.residual_norm[-1]
    cut = sparsepath.lasso_path(X, y, max_residual_norm=limit)
    assert cut.stop_reason != "max_residual_norm" or cut.residual_norm[-1] <= limit


@pytest.mark.parametrize("seed", range(20))
def test_the_gram_solver_stops_at_the_rank_among_nearly_parallel_columns(seed):
    X, y = regression(3, 11, design="near_duplicates", seed=seed)
    assert len(last_fit("gram", X, y, rule="ols").selected) <= 3


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("part", [np.s_[:, :1], np.s_[:1]], ids=["column", "row"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_one_column_or_row_sliced_from_a_matrix(dtype, part, order):
    X, y = regression()
    X = X.astype(dtype, order=order)[part]
    assert_same(short_run("omp", X, y[: len(X)]), short_run("omp", X.copy(), y[: len(X)]))


@pytest.mark.parametrize("gap", [1e-5, 1e-8, 1e-11])
@pytest.mark.parametrize("positive", [False, True])
def test_a_twin_that_has_left_leaves_no_rounding_behind(gap, positive, rng):
    for _ in range(15):
        X = np.tile(rng.standard_normal((30, 6)), 2) + gap * rng.standard_normal((30, 12))
        y, options = rng.standard_normal(30), {"positive": positive, "t_max": 50.0}
        iss, lasso = sparsepath.iss_path(X, y, **options), sparsepath.lasso_path(X, y, **options)
        conditions.assert_inclusion(X, y, iss, positive=positive, tolerance=1e-10)
        conditions.assert_lasso_optimal(X, y, lasso, positive=positive, tolerance=1e-10)


def test_the_default_step_when_the_included_columns_span_nearly_everything(rng):
    for _ in range(10):
        X = rng.standard_normal((8, 1)) + 1e-10 * rng.standard_normal((8, 2))
        y = rng.standard_normal(8)
        problem = sparsepath.lb_path(X, y, include=[0], max_steps=5).problem
        curvature = np.linalg.norm(reference.Scaled(X, y, include=[0]).Z, 2) ** 2 / 8
        assert problem.step * problem.kappa * curvature == pytest.approx(1, rel=1e-2)


@each_solver([*PURSUITS, "gram"])
def test_the_last_ols_step_does_not_favour_a_column_close_to_the_span(solver, rng):
    """Every column completes the fit, so all are tied."""
    for _ in range(10):
        X, y = rng.standard_normal((2, 300)), rng.standard_normal(2)
        X[:, :2] = np.eye(2)
        fit = last_fit(solver, X, y, include=[0], rule="ols")
        assert_array_equal(fit.selected, [0, 1])


@pytest.mark.parametrize("t_max", [1e12, 1e16, 1e50])
def test_a_flow_that_has_converged_does_not_drift_on_rounding(t_max):
    X, y = regression(30, 50)
    limit = sparsepath.linearized_iss_path(X, y, t_max=1e8)[-1]
    assert_close(sparsepath.linearized_iss_path(X, y, t_max=t_max)[-1].coef, limit.coef)


def test_the_default_horizon_allows_for_a_long_step():
    assert sparsepath.lb_path(*regression(), kappa=1e-3)[-1].coef.any()
