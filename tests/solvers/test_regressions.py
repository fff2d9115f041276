"""Faults that randomised runs and benchmarks found, each in its smallest form."""

import importlib.util
from importlib.metadata import distribution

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
    assert len(path[-1].support) > 1
    assert_iterates(
        path, reference.bregman(X, y, path.problem.kappa, path.steps, include=[0]), 1e-8
    )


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
        path = sparsepath.lb_path(X, y, include=[0], max_steps=4000)
        curvature = np.linalg.norm(reference.Scaled(X, y, include=[0]).Z, 2) ** 2 / 8
        assert 0.83 < path.steps[-1] * path.problem.kappa * curvature < 1.01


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


@pytest.mark.parametrize("solver", [sparsepath.iss_path, sparsepath.lasso_path])
def test_columns_centred_in_float32_end_the_path_promptly(solver):
    """Their rounding correlates with y's mean, and each column used to be tried in turn."""
    if importlib.util.find_spec("ISLP") is None:
        pytest.skip("needs data: pip install --no-deps islp")
    genes = distribution("islp").locate_file("ISLP/data/Khan_xtrain.csv")
    X = np.loadtxt(genes, delimiter=",", skiprows=1)
    X = (X - X.mean(axis=0)).astype(np.float32)
    y = X[:, :10].sum(axis=1) + np.random.default_rng(7).standard_normal(63, np.float32)
    path = solver(X, y)
    assert len(path[-1].support) == 62
    assert path.work.passes < 15
    assert certify(X, y, path) < 1e-4


def test_near_ties_in_a_float32_batch_are_settled_in_double():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 200)).astype(np.float32)
    X /= np.linalg.norm(X, axis=0)
    Y = X[:, [5]] + X[:, [2]] * (1 + np.linspace(-2e-6, 2e-6, 200, dtype=np.float32))
    Y += X[:, [9]] * 4
    exact = X.astype(float) / np.linalg.norm(X.astype(float), axis=0)
    residual = Y - exact[:, [9]] * (exact[:, 9] @ Y)
    gap = (exact[:, 5] - exact[:, 2]) @ residual
    Y -= (np.median(gap) / ((exact[:, 5] - exact[:, 2]) @ X[:, 5])).astype(np.float32) * X[:, [5]]
    picks = [fit.selected[1] for fit in sparsepath.omp(X, Y, n_nonzero_coefs=2)]
    assert picks == [reference.omp(X, y, 2).selected[1] for y in Y.T]
    assert set(picks) == {2, 5}
