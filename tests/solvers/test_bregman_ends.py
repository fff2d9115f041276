"""Bregman paths run until their rule is met, or say why it cannot be."""

import numpy as np
import pytest
import reference
from calls import regression
from reference.agreement import assert_close, assert_iterates
from scipy.optimize import nnls
from sklearn.linear_model import LogisticRegression

import sparsepath

each_solver = pytest.mark.parametrize("solve", [sparsepath.lb_path, sparsepath.linearized_iss_path])


def graded(n=100, p=300):
    """Noiseless, with 20 coefficients that span three decades."""
    X = np.random.default_rng(0).standard_normal((n, p))
    return X, X[:, :20] @ np.geomspace(1, 1e-3, 20)


def monomials(degree):
    points = np.linspace(0, 1, 60)
    noise = np.random.default_rng(0).standard_normal(60)
    return np.vander(points, degree + 1), np.sin(6 * points) + 0.1 * noise


def least_squares(X, y):
    return np.linalg.lstsq(X, y, rcond=None)[0]


@each_solver
@pytest.mark.parametrize(
    "rule", [{"max_residual_norm": 1e-3}, {"n_nonzero_coefs": 40}, {"noise_std": 1e-5}]
)
def test_a_rule_is_met_however_late(solve, rule):
    X, y = graded()
    path = solve(X, y, **rule)
    assert [path.stop_reason] == list(rule)
    assert path.t[-1] > 150 * path.events.time[0]
    assert path.problem.t_max is None
    assert sparsepath.diagnostics.certify(X, y, path) < 1e-8


@each_solver
@pytest.mark.parametrize("rule", [{"max_residual_norm": 1e-3}, {"n_nonzero_coefs": 31}])
@pytest.mark.parametrize("positive", [False, True])
def test_a_rule_out_of_reach_ends_at_the_best_fit(solve, rule, positive):
    X, y = regression(200, 30, noise=1.0)
    path = solve(X, y, positive=positive, **rule)
    assert (path.stop_reason, path.complete) == ("no_correlation", True)
    assert_close(path.at(np.inf).coef, nnls(X, y)[0] if positive else least_squares(X, y))


@each_solver
def test_ill_conditioned_columns_come_to_rest_too(solve):
    X, y = monomials(6)
    path = solve(X, y, max_residual_norm=0.01)
    assert path.stop_reason == "no_correlation"
    assert_close(X @ path[-1].coef, X @ least_squares(X, y), 1e-6)


@each_solver
@pytest.mark.parametrize("noise", [0.0, 0.5])
@pytest.mark.parametrize("design", ["gaussian", "correlated"])
def test_a_size_out_of_reach_on_a_wide_design_ends_at_the_exact_fit(solve, noise, design):
    X, y = regression(40, 120, 3, noise=noise, design=design)
    path = solve(X, y, n_nonzero_coefs=119)
    assert (path.stop_reason, path.complete) == ("exact_fit", True)
    assert_close(X @ path[-1].coef, y)


def test_groups_end_at_the_best_fit_or_prove_the_rule_unreachable():
    X, y = regression(200, 30, noise=1.0)
    path = sparsepath.lb_path(X, y, groups=np.arange(30) // 3, max_residual_norm=1e-3)
    assert path.stop_reason == "no_correlation"
    assert_close(path[-1].coef, least_squares(X, y))

    X, y = monomials(7)
    for rule in ({"max_residual_norm": 0.01}, {"n_nonzero_coefs": 9}):
        path = sparsepath.lb_path(X, y, groups=np.arange(8) // 2, **rule)
        assert (path.stop_reason, path.complete) == ("unreachable", False)


def test_a_slow_rule_within_reach_is_not_given_up():
    X, y = monomials(4)
    target = 1.001 * np.linalg.norm(y - X @ least_squares(X, y))
    path = sparsepath.lb_path(X, y, groups=np.arange(5) // 2, max_residual_norm=target)
    assert path.stop_reason == "max_residual_norm"


@pytest.mark.parametrize("loss", ["logistic", "multinomial"])
def test_classes_end_at_the_maximum_likelihood_or_as_separable(loss):
    X, y = regression(200, 8, noise=3.0)
    labels = np.digitize(y, [0] if loss == "logistic" else [-1, 1])
    options = {"loss": loss, "fit_intercept": True}
    path = sparsepath.lb_path(X, labels, max_residual_norm=0.1, **options)
    assert path.stop_reason == "no_correlation"
    best = LogisticRegression(C=1e12, tol=1e-12, max_iter=5000).fit(X, labels)
    coef = path[-1].coef
    coef = coef if loss == "logistic" else coef - coef.mean(axis=1, keepdims=True)
    assert_close(coef, best.coef_.T.squeeze(), 1e-5)

    X, _ = regression(20, 60)
    path = sparsepath.lb_path(X, labels[:20], n_nonzero_coefs=60, **options)
    assert (path.stop_reason, path.complete) == ("separable", False)
    path = sparsepath.lb_path(X, labels[:20], max_residual_norm=0.05, **options)
    assert path.stop_reason == "max_residual_norm"


@pytest.mark.parametrize("t_max", [1e9, 1e16, 1e300])
def test_the_flow_on_a_wide_design_comes_to_rest(t_max):
    data = sparsepath.designs.gaussian(100, 300, 5, noise_std=0.1, seed=0)
    path = sparsepath.linearized_iss_path(data.X, data.y, t_max=t_max)
    assert (path.stop_reason, path.complete) == ("exact_fit", True)
    assert path.events.time.max() < 2e4


def test_a_flow_at_rest_still_records_the_times_asked_for():
    X, y = regression(50, 5)
    path = sparsepath.linearized_iss_path(X, y, times=[1, 1e12, 1e13])
    assert list(path.t[-2:]) == [1e12, 1e13]
    assert_close(path.mean_at(1e13), least_squares(X, y))


@each_solver
@pytest.mark.parametrize("offset", [0, 101325, 1e6])
def test_single_precision_data_ends_with_its_true_columns(solve, offset):
    X = np.random.default_rng(0).standard_normal((2000, 50)).astype("f4")
    y = (X[:, :10] @ 2.0 ** -np.arange(10) + offset).astype("f4")
    path = solve(X, y, n_nonzero_coefs=50, fit_intercept=True)
    assert path.stop_reason == "exact_fit"
    assert set(range(10)) <= set(path[-1].support)
    assert len(path[-1].support) <= 11


@each_solver
def test_a_nearly_constant_column_ends_nothing_early(solve):
    X, y = regression(200, 30, noise=0.5)
    X[:, 0] = 1 + np.finfo(float).eps * (np.arange(200) % 5 - 2)
    path = solve(X, y, n_nonzero_coefs=31, fit_intercept=True)
    assert set(path[-1].support) == set(range(1, 30))
    assert_close(path[-1].coef[1:], least_squares(X, y)[1:])


@pytest.mark.parametrize("share", [0.5, 1.9])
@pytest.mark.parametrize("positive", [False, True])
def test_stretches_in_closed_form_land_on_the_plain_iterates(share, positive):
    X, y = monomials(5)
    step = share * len(X) / np.linalg.norm(reference.Scaled(X, y).Z, 2) ** 2
    expected = reference.bregman(X, y + 2, 1.0, [step] * 20000, positive=positive)
    options = {"kappa": 1.0, "step": step, "positive": positive}
    path = sparsepath.lb_path(X, y + 2, max_steps=20000, **options)
    assert_iterates(path, expected)
    changes = np.diff(expected.coef != 0, axis=1).any(axis=0)
    assert_close(np.unique(path.events.time), expected.t[1:][changes])
    assert_close(path.at(19000.5 * step).coef, expected.coef[:, 19000])
    assert_close(path.mean_at(19000 * step), expected.coef[:, :19000].mean(axis=1))
    if not positive:
        target = expected.residual_norm[15000:15002].mean()
        path = sparsepath.lb_path(X, y + 2, max_residual_norm=target, **options)
        assert path.t[-1] == pytest.approx(15001 * step, rel=1e-9)
