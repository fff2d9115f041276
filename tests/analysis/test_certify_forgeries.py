"""`certify` refuses results that were made to look right, on ill-conditioned designs too."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import hankel
from scipy.signal import butter, lfilter

import sparsepath
from sparsepath import StopReason
from sparsepath.diagnostics import certify, violations

RIGHT, WRONG = 1e-11, 1e-3
RANDOM = np.random.default_rng(0)

SPLINE = np.subtract.outer(np.arange(260.0), np.arange(259)).clip(0) ** 2
KINK = np.abs(np.arange(260) - 100.0) + RANDOM.standard_normal(260)

SIGNAL = lfilter(*butter(4, 0.2), RANDOM.standard_normal(460))
LAGS = hankel(SIGNAL[:-60], SIGNAL[-61:])  # condition number 1e7
NOISELESS = LAGS @ RANDOM.standard_normal(61)
NOISY = NOISELESS + 0.1 * RANDOM.standard_normal(400)

PATHS = [sparsepath.omp_path, sparsepath.iss_path, sparsepath.lasso_path]


def posing_as(result, **options):
    """The same numbers, as the answer to a problem with other options."""
    return replace(result, problem=result.problem._replace(**options))


def finished(path, reason=StopReason.NO_CORRELATION):
    unlimited = posing_as(path, n_nonzero_coefs=None, exclude=None)
    return replace(unlimited, stop_reason=reason, complete=True)


@pytest.mark.parametrize(
    "solve",
    [
        partial(sparsepath.omp_path, max_steps=90),
        partial(sparsepath.omp, n_nonzero_coefs=90),
        partial(sparsepath.omp, n_nonzero_coefs=90, rule="ols"),
        partial(sparsepath.omp, n_nonzero_coefs=90, fit_intercept=True, include=[3]),
        partial(sparsepath.omp, n_nonzero_coefs=90, groups=np.arange(259) // 2),
    ],
    ids=["path", "fit", "ols", "include", "groups"],
)
@pytest.mark.parametrize("step", [60, 80])
def test_a_late_pick_that_is_second_best(solve, step):
    right = solve(SPLINE, KINK)
    selected = (right[-1] if isinstance(right, sparsepath.Path) else right).selected
    groups = right.problem.groups
    best = [selected[step]] if groups is None else groups == groups[selected[step]]
    wrong = posing_as(solve(SPLINE, KINK, exclude=best), exclude=None)
    assert certify(SPLINE, KINK, right) < RIGHT
    assert violations(SPLINE, KINK, wrong)["greedy choice"] > 1e-5


def test_a_second_best_pick_in_a_batch_and_with_positive():
    X = np.exp(-np.outer(np.linspace(0, 1, 40), np.geomspace(0.5, 40, 30)))
    Y = X[:, [3, 11, 17, 25]] @ [[1, 2], [2, 1], [1, 1], [3, 1]]
    solve = partial(sparsepath.omp, X, Y, n_nonzero_coefs=8, positive=True)
    wrong = posing_as(solve(exclude=solve()[1].selected[-1:]), exclude=None)
    assert certify(X, Y, solve()) < RIGHT
    assert certify(X, Y, wrong) > WRONG


@pytest.mark.parametrize("solve", PATHS[1:])
def test_a_column_that_should_have_entered_late(solve):
    right = solve(SPLINE, KINK, n_nonzero_coefs=70)
    entries = list(dict.fromkeys(right.events["column"]))
    wrong = solve(SPLINE, KINK, n_nonzero_coefs=70, exclude=[entries[-8]])
    assert certify(SPLINE, KINK, right) < RIGHT
    assert violations(SPLINE, KINK, posing_as(wrong, exclude=None))["dual bound"] > WRONG


@pytest.mark.parametrize("solve", PATHS)
def test_coefficients_that_are_off_where_the_residual_hardly_shows_it(solve):
    path = solve(LAGS, NOISY)
    coef = path.coef.toarray()
    coef[:, -1] += 0.07 * np.linalg.norm(coef[:, -1]) * np.linalg.svd(LAGS, False)[2][-1]
    residual_norm = np.linalg.norm(NOISY[:, None] - LAGS @ coef, axis=0)
    wrong = replace(path, coef=sparse.csc_array(coef), residual_norm=residual_norm)
    for right, forged in [(path, wrong), (path[-1], wrong[-1])]:
        assert certify(LAGS, NOISY, right) < RIGHT
        assert certify(LAGS, NOISY, forged) == pytest.approx(0.07, rel=0.2)


@pytest.mark.parametrize("solve", PATHS)
@pytest.mark.parametrize("reason", [StopReason.NO_CORRELATION, StopReason.EXACT_FIT])
def test_a_noiseless_path_that_lacks_its_last_column(solve, reason):
    right = solve(LAGS, NOISELESS)
    wrong = finished(solve(LAGS, NOISELESS, exclude=right[-1].support[-1:]), reason)
    assert wrong.residual_norm[-1] < 1e-6 * wrong.residual_norm[0]
    assert certify(LAGS, NOISELESS, right) < RIGHT
    found = violations(LAGS, NOISELESS, wrong)
    assert min(found["complete"], found["stop reason"]) > WRONG


@pytest.mark.parametrize("solve", PATHS)
def test_a_nearly_constant_column_excuses_no_other(solve, rng):
    X = rng.standard_normal((200, 30))
    X[:, 0] = 1 + np.rint(40 * X[:, 0]) * np.finfo(float).eps
    y = X[:, 1:] @ 0.7 ** np.arange(29) + 0.5 * rng.standard_normal(200)
    short = solve(X, y, fit_intercept=True, n_nonzero_coefs=25)
    assert certify(X, y, solve(X, y, fit_intercept=True)) < RIGHT
    assert violations(X, y, replace(short, complete=True))["complete"] > WRONG


@pytest.mark.parametrize("solve", PATHS[:2])
def test_an_exact_fit_that_leaves_signal_below_the_rounding_of_an_offset(solve, rng):
    X = rng.standard_normal((2000, 50)).astype(np.float32)
    y = np.float32(X[:, :10] @ 2.0 ** -np.arange(10) + 101325)
    short = finished(solve(X, y, fit_intercept=True, n_nonzero_coefs=8), StopReason.EXACT_FIT)
    assert certify(X, y, solve(X, y, fit_intercept=True)) < 1e-5
    assert violations(X, y, short)["stop reason"] > WRONG


@pytest.mark.parametrize("solve", [*PATHS, sparsepath.lb_path, sparsepath.linearized_iss_path])
def test_an_included_timestamp_that_was_left_out(solve, rng):
    X = np.float32(np.c_[1.7e9 + np.linspace(0, 2400, 300), rng.standard_normal((300, 5))])
    y = (X[:, 0].astype(float) - 1.7e9) / 240 + X[:, 1] + 0.1 * rng.standard_normal(300)
    without = solve(X, y, fit_intercept=True, exclude=[0])
    assert certify(X, y, solve(X, y, fit_intercept=True, include=[0])) < 1e-9
    assert certify(X, y, posing_as(without, exclude=None, include=np.array([0]))) > WRONG


def test_what_a_gram_matrix_cannot_resolve_is_no_exact_fit(rng):
    t = np.linspace(0, 1, 150)
    X = np.exp(-0.5 * (np.subtract.outer(t, np.linspace(0, 1, 300)) / 0.02) ** 2)
    y = np.sin(7 * t) + 0.1 * rng.standard_normal(150)
    solve = partial(sparsepath.omp_gram, X.T @ X, X.T @ y, y_squared_norm=y @ y)
    fit = solve(n_nonzero_coefs=140)
    assert fit.stop_reason == StopReason.PRECISION
    early = posing_as(solve(n_nonzero_coefs=20), n_nonzero_coefs=140)
    for data in [(X, y), (X.T @ X, X.T @ y)]:
        assert certify(*data, fit) < 1e-9
        assert certify(*data, replace(fit, stop_reason=StopReason.EXACT_FIT)) > WRONG
        assert certify(*data, replace(early, stop_reason=StopReason.PRECISION)) > WRONG


def test_a_lasso_path_that_runs_past_its_residual_to_a_knot():
    X, y = np.eye(2), [3.0, 1.0]
    late = posing_as(sparsepath.lasso_path(X, y, max_steps=2), max_steps=None, max_residual_norm=2)
    late = replace(late, stop_reason=StopReason.MAX_RESIDUAL_NORM)
    assert certify(X, y, sparsepath.lasso_path(X, y, max_residual_norm=2)) < RIGHT
    assert violations(X, y, late)["stopped late"] > WRONG


def test_a_positive_pick_that_went_back_to_zero_does_not_count():
    X, y = np.array([[1, 0, 2, 0], [0, 1, 2, 0], [0, 0, -1, 0], [0, 0, 0, 1]]), [2, 2, 0.3, 0.1]
    three_picks = sparsepath.omp_path(X, y, positive=True, max_steps=3)[-1]
    assert (len(three_picks.selected), len(three_picks.support)) == (3, 2)
    wrong = posing_as(three_picks, max_steps=None, n_nonzero_coefs=3)
    assert certify(X, y, sparsepath.omp(X, y, positive=True, n_nonzero_coefs=3)) < RIGHT
    assert certify(X, y, replace(wrong, stop_reason=StopReason.N_NONZERO_COEFS)) > WRONG


@pytest.mark.parametrize("solve", [*PATHS, sparsepath.lb_path, sparsepath.linearized_iss_path])
def test_noise_let_into_a_single_column(solve):
    X, y = np.ones((4, 1)), [1.0, -1, 1, 0]
    assert certify(X, y, solve(X, y, noise_std=1)) < RIGHT
    assert certify(X, y, posing_as(solve(X, y), noise_std=1)) > WRONG


@pytest.mark.parametrize("solve", [sparsepath.lb_path, sparsepath.linearized_iss_path])
def test_a_bregman_path_that_gives_up_on_its_rule(solve, rng):
    X = rng.standard_normal((20, 40))
    y = X[:, :6] @ np.geomspace(1, 1e-3, 6)
    short = posing_as(solve(X, y, t_max=20), t_max=None, max_residual_norm=1e-3)
    assert certify(X, y, solve(X, y, max_residual_norm=1e-3)) < RIGHT
    for reason in ("t_max", "max_steps", "times", "no_correlation", "unreachable", "separable"):
        assert certify(X, y, replace(short, stop_reason=StopReason(reason))) > WRONG, reason
