"""Each stopping rule ends a solve at the first point that meets it, and is named."""

import numpy as np
import pytest
import reference
from calls import EVERY, FINITE, PATHS, PURSUITS, each_solver, last_fit, regression
from numpy.testing import assert_array_equal
from reference.agreement import assert_close, assert_same
from scipy.optimize import brentq

import sparsepath

IDENTITY = np.eye(3)
KNOTTED = ["omp_path", "iss", "lasso"]


@each_solver([*PURSUITS, "gram", "iss"])
def test_the_first_rule_reached_wins(solver):
    y = np.array([3.0, 2, 1])
    fit = last_fit(solver, IDENTITY, y, n_nonzero_coefs=1, max_residual_norm=1e-6)
    assert_close(fit.coef, [3, 0, 0])
    assert fit.stop_reason == "n_nonzero_coefs"
    fit = last_fit(solver, IDENTITY, y, n_nonzero_coefs=3, max_residual_norm=1.5)
    assert_close(fit.coef, [3, 2, 0])
    assert fit.stop_reason == "max_residual_norm"


@each_solver([*EVERY, "gram"])
@pytest.mark.parametrize(
    "rule", [{"max_residual_norm": 1}, {"n_nonzero_coefs": 0}, {"noise_std": 1}]
)
def test_the_empty_model_counts(solver, rule):
    fit = last_fit(solver, IDENTITY, np.array([0.1, 0, 0]), **rule)
    assert_array_equal(fit.coef, 0)
    assert fit.stop_reason in rule
    assert fit.residual_norm == pytest.approx(0.1)


@each_solver(FINITE)
def test_an_exact_fit_ends_early(solver):
    fit = last_fit(solver, IDENTITY, np.array([3.0, 0, 0]), n_nonzero_coefs=2)
    assert_close(fit.coef, [3, 0, 0])
    assert fit.stop_reason == "exact_fit"


@each_solver(EVERY)
@pytest.mark.parametrize("level", [0, 0.1])
def test_a_flat_signal_is_an_exact_fit(solver, level):
    X, _ = regression(30, 10)
    fit = last_fit(solver, X, np.full(30, level), fit_intercept=level != 0)
    assert (fit.stop_reason, len(fit.selected)) == ("exact_fit", 0)
    assert fit.intercept == pytest.approx(level)


@each_solver(FINITE)
def test_a_rule_that_holds_at_the_exact_fit_is_named(solver):
    fit = last_fit(solver, IDENTITY, np.array([3.0, 2, 0]), n_nonzero_coefs=2)
    assert fit.stop_reason == "n_nonzero_coefs"


def test_omp_without_a_rule_lists_the_rules():
    with pytest.raises(ValueError, match=r"(?s)n_nonzero_coefs.*max_residual_norm.*noise_std"):
        sparsepath.omp(IDENTITY, [1, 2, 3])


@pytest.mark.parametrize("shape", [(40, 70), (200, 3000), (2000, 40)])
def test_point_k_of_the_path_is_omp_at_k(shape):
    X, y = regression(*shape, design="correlated")
    path = sparsepath.omp_path(X, y, n_nonzero_coefs=20, fit_intercept=True)
    assert_array_equal(path.t, np.arange(21))
    for k in (0, 1, 2, 7, 20):
        fit = sparsepath.omp(X, y, n_nonzero_coefs=k, fit_intercept=True)
        assert_array_equal(path[k].selected, fit.selected)
        assert_array_equal(path[k].support, fit.support)
        assert_close(path[k].coef, fit.coef)


def first_point_meeting(rule, limit, X, y, coef, normalize):
    problem = reference.Scaled(X, y, normalize=normalize)
    residuals = y[:, None] - X @ coef
    threshold = 2 * limit * problem.norms.max() * np.sqrt(np.log(X.shape[1]))
    met = {
        "n_nonzero_coefs": np.count_nonzero(coef, axis=0) >= limit,
        "max_residual_norm": np.linalg.norm(residuals, axis=0) <= limit,
        "noise_std": np.abs(problem.Z.T @ residuals).max(axis=0) <= threshold,
    }[rule]
    assert met.any()
    assert not met[0]
    return np.argmax(met)


each_rule = pytest.mark.parametrize(
    ("rule", "limit"), [("n_nonzero_coefs", 4), ("max_residual_norm", 9.0), ("noise_std", 0.3)]
)


@each_solver([*FINITE, "gram"])
@each_rule
@pytest.mark.parametrize(("p", "normalize"), [(30, True), (300, False), (2500, True)])
def test_a_rule_cuts_the_whole_path(solver, rule, limit, p, normalize):
    X, y = regression(120, min(p, 500) if solver == "gram" else p)
    whole = PATHS.get(solver, sparsepath.omp_path)(X, y, normalize=normalize, max_steps=25)
    last = first_point_meeting(rule, limit, X, y, whole.coef.toarray(), normalize)
    fit = last_fit(solver, X, y, normalize=normalize, **{rule: limit})
    assert fit.stop_reason == rule
    expected = whole[last]
    if (solver, rule) == ("lasso", "max_residual_norm"):  # it stops between knots
        time = brentq(lambda t: whole.at(t).residual_norm - limit, *whole.t[last - 1 : last + 1])
        expected = whole.at(time)
    assert_close(fit.coef, expected.coef)


@each_rule
@pytest.mark.parametrize("p", [30, 1500])
def test_a_rule_stops_bregman_at_the_first_iterate_that_meets_it(rule, limit, p):
    X, y = regression(120, p)
    iterates = reference.bregman(X, y, 4.0, [1 / 128] * 600)
    last = first_point_meeting(rule, limit, X, y, iterates.coef, True)
    path = sparsepath.lb_path(X, y, kappa=4.0, step=1 / 128, **{rule: limit})
    assert (path.stop_reason, path.t[-1]) == (rule, iterates.t[last])
    assert_close(path[-1].coef, iterates.coef[:, last])


@each_rule
def test_a_rule_stops_the_flow_at_its_last_point_only(rule, limit):
    X, y = regression(120, 300)
    path = sparsepath.linearized_iss_path(X, y, kappa=4.0, **{rule: limit})
    assert path.stop_reason == rule
    slack = {"n_nonzero_coefs": 1}.get(rule, 1 + 1e-7)
    last = first_point_meeting(rule, limit * slack, X, y, path.coef.toarray(), True)
    assert last == len(path) - 1


@each_solver(KNOTTED)
@pytest.mark.parametrize("steps", [0, 1, 6])
def test_max_steps_counts_knots(solver, steps):
    X, y = regression()
    whole, cut = PATHS[solver](X, y), PATHS[solver](X, y, max_steps=steps)
    assert (len(cut), cut.stop_reason) == (steps + 1, "max_steps")
    assert_close(cut.coef, whole.coef[:, : steps + 1])


@each_solver(["iss", "lasso", "flow"])
@pytest.mark.parametrize("t_max", [0.01, 1.7])
def test_t_max_ends_with_a_point_at_that_time(solver, t_max):
    X, y = regression()
    longer, cut = PATHS[solver](X, y, t_max=10.0), PATHS[solver](X, y, t_max=t_max)
    assert (cut.t[-1], cut.stop_reason, cut.complete) == (t_max, "t_max", False)
    assert_close(cut[-1].coef, longer.at(t_max).coef)
    assert_close(cut.mean_at(t_max), longer.mean_at(t_max))


@each_solver(KNOTTED)
def test_limits_beyond_the_end_change_nothing(solver):
    X, y = regression(15, 25)
    limited = PATHS[solver](X, y, max_steps=10**12, n_nonzero_coefs=10**12)
    assert_same(limited, PATHS[solver](X, y))
    assert limited.complete


@each_solver(PATHS)
def test_past_the_end_of_a_cut_path_is_an_error(solver):
    path = PATHS[solver](*regression(), n_nonzero_coefs=3)
    assert not path.complete
    for evaluate in (path.at, path.mean_at):
        with pytest.raises(ValueError, match="n_nonzero_coefs"):
            evaluate(100 * path.t[-1])


@each_solver(KNOTTED)
def test_a_complete_path_holds_for_ever(solver):
    X, y = regression(30, 8)
    path = PATHS[solver](X, y)
    least_squares = np.linalg.lstsq(X, y, rcond=None)[0]
    assert (path.complete, path.stop_reason) == (True, "no_correlation")
    for t in (1e14, np.inf):
        assert_close(path.at(t).coef, least_squares)
        assert_close(path.mean_at(t), least_squares, 1e-7)


@each_solver([*EVERY, "gram"])
def test_noise_std_keeps_noise_out_of_a_single_column(solver):
    """The threshold is 2 sqrt(log 2) = 1.665 standard deviations."""
    X = np.array([[1.0], [0.0]])
    assert not last_fit(solver, X, np.array([1.6, 1]), noise_std=1).coef.any()
    assert last_fit(solver, X, np.array([1.7, 1]), noise_std=1).coef.any()
