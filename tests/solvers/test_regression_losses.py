"""OMP and linearized Bregman under the Poisson, Cox and Huber losses, and with an offset."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from reference.agreement import assert_close, assert_identical, assert_same
from reference.responses import LOSSES, deviance_and_errors, draw, sparse_problem, structured
from reference.storage import MAIN_STORAGE, STORAGE
from statsmodels.robust.norms import HuberT

import sparsepath
from sparsepath.diagnostics import certify

each_loss = pytest.mark.parametrize("loss", LOSSES)
each_solver = pytest.mark.parametrize("solve", [sparsepath.omp_path, sparsepath.lb_path])
COUNTS = np.arange(150) % 3
OFFSET = np.cos(np.arange(150))
OPTIONS = [
    {},
    {"fit_intercept": True, "normalize": False},
    {"fit_intercept": True, "include": [7], "exclude": [0], "sample_weight": COUNTS / 7},
    {"fit_intercept": True, "groups": np.arange(30) % 14},
    {"fit_intercept": True, "penalty_factor": np.linspace(2, 0.5, 30), "sample_counts": COUNTS},
]


def test_poisson_refits_are_those_of_statsmodels():
    X, y = sparse_problem("poisson")
    options = {"loss": "poisson", "fit_intercept": True, "offset": OFFSET}
    for fit in sparsepath.omp_path(X, y, n_nonzero_coefs=6, sample_counts=COUNTS + 1, **options):
        columns = np.column_stack([np.ones(150), X[:, fit.support]])
        model = sm.GLM(y, columns, sm.families.Poisson(), OFFSET, freq_weights=COUNTS + 1)
        expected = model.fit(tol=1e-13)
        assert_close(np.append(fit.intercept, fit.coef[fit.support]), expected.params)
        assert fit.residual_norm**2 == pytest.approx(expected.deviance, rel=1e-10)


def test_cox_refits_are_those_of_scikit_survival():
    model = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis(tol=1e-14)
    X, y = sparse_problem("cox")
    fit = sparsepath.omp(X, y, n_nonzero_coefs=6, loss="cox")
    assert_close(fit.coef[fit.support], model.fit(X[:, fit.support], structured(y)).coef_, 1e-7)


def test_cox_refits_are_those_of_statsmodels():
    X, y = sparse_problem("cox")
    assert len(np.unique(y[:, 0])) < 75
    fit = sparsepath.omp(X, y, n_nonzero_coefs=6, loss="cox", offset=OFFSET)
    assert fit.intercept == 0
    same = sparsepath.omp(X, structured(y), n_nonzero_coefs=6, loss="cox", offset=OFFSET)
    assert_identical(same, fit)
    model = sm.PHReg(np.exp(y[:, 0]), X[:, fit.support], y[:, 1], offset=OFFSET, ties="breslow")
    assert_close(fit.coef[fit.support], model.fit().params, 1e-7)


@pytest.mark.parametrize("delta", [None, 0.02, 3.0])
def test_huber_refits_are_those_of_statsmodels(delta):
    X, y = sparse_problem("huber")
    fit = sparsepath.omp(
        X, y, n_nonzero_coefs=5, loss="huber", huber_delta=delta, fit_intercept=True
    )
    assert delta in (None, fit.problem.huber_delta)
    model = sm.RLM(y, sm.add_constant(X[:, fit.support]), HuberT(fit.problem.huber_delta))
    expected = model.fit(5000, 1e-12, conv="coefs", scale_est=lambda _model, _errors: 1.0)
    assert_close(np.append(fit.intercept, fit.coef[fit.support]), expected.params, 1e-7)


def test_huber_with_a_high_threshold_is_least_squares():
    X, y = sparse_problem("huber")
    options = {"n_nonzero_coefs": 8, "fit_intercept": True}
    path = sparsepath.omp_path(X, y, loss="huber", huber_delta=1e300, **options)
    assert_same(path, sparsepath.omp_path(X, y, **options))


@each_loss
def test_picks_and_deviances_follow_the_definitions(loss):
    X, y = sparse_problem(loss)
    weights = COUNTS / COUNTS.sum() * 100
    path = sparsepath.omp_path(
        X, y, n_nonzero_coefs=8, loss=loss, fit_intercept=True, sample_weight=COUNTS / 7
    )
    spreads = np.sqrt(weights @ (X - weights @ X / 100) ** 2)
    for fit, pick in zip(path, path[-1].selected, strict=False):
        linear = X @ fit.coef + fit.intercept
        deviance, errors = deviance_and_errors(loss, linear, y, weights, fit.problem.huber_delta)
        assert fit.residual_norm**2 == pytest.approx(deviance, rel=1e-10)
        assert np.abs(errors @ X / spreads).argmax() == pick
        assert_allclose(np.append(errors @ X[:, fit.support], errors.sum()), 0, atol=1e-8)


@each_loss
def test_bregman_iterates_are_the_plain_recursion(loss):
    X, y = sparse_problem(loss)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    path = sparsepath.lb_path(X, y, loss=loss, kappa=2.0, step=0.02, max_steps=600)
    z = coef = np.zeros(30)
    for _ in range(600):
        errors = deviance_and_errors(loss, X @ coef, y, delta=path.problem.huber_delta)[1]
        z = z + 0.02 * errors @ X / 150
        coef = 2 * (z - z.clip(-1, 1))
    assert np.count_nonzero(coef) >= 2
    assert_close(path[-1].coef, coef)


@each_loss
@each_solver
@pytest.mark.parametrize("options", OPTIONS, ids="-".join)
def test_options_are_certified_on_every_storage(loss, solve, options):
    X, y = sparse_problem(loss)
    options = options | {"loss": loss, "n_nonzero_coefs": 7}
    if loss != "huber":
        options["offset"] = OFFSET
    path = solve(X, y, **options)
    assert len(path[-1].support) >= 5
    assert certify(X, y, path) < 1e-9
    if solve is sparsepath.omp_path:
        assert certify(X, y, sparsepath.omp(X, y, **options)) < 1e-9
    else:
        options |= {"step": path.steps, "kappa": path.problem.kappa}
    for storage in MAIN_STORAGE:
        assert_close(solve(STORAGE[storage](X), y, **options)[-1].coef, path[-1].coef, 1e-7)


@each_loss
@pytest.mark.parametrize("ridge", [1e-4, 0.3])
def test_a_ridge_is_added_to_the_mean_loss(loss, ridge):
    X, y = sparse_problem(loss, 40, 80)
    fit = sparsepath.omp(X, y, n_nonzero_coefs=50, loss=loss, ridge=ridge, fit_intercept=True)
    assert len(fit.support) == 50
    linear = X @ fit.coef + fit.intercept
    errors = deviance_and_errors(loss, linear, y, delta=fit.problem.huber_delta)[1]
    assert_close(
        (errors @ X / 40)[fit.support], (ridge * fit.coef * X.var(axis=0))[fit.support], 1e-6
    )
    assert certify(X, y, fit) < 1e-9


@each_loss
def test_counts_repeat_rows_and_weights_are_relative(loss):
    X, y = sparse_problem(loss)
    options = {"loss": loss, "n_nonzero_coefs": 6, "fit_intercept": True}
    rows = np.repeat(np.arange(150), COUNTS)
    counted = sparsepath.omp_path(X, y, sample_counts=COUNTS, **options)
    assert_same(counted, sparsepath.omp_path(X[rows], y[rows], **options))
    weighted = [sparsepath.omp(X, y, sample_weight=COUNTS * c, **options) for c in (1, 1e-9)]
    assert_same(*weighted)


@each_solver
@pytest.mark.parametrize("unit", [1e-150, 1e-3, 7e5, 1e150])
def test_huber_does_not_depend_on_units(solve, unit):
    X, y = sparse_problem("huber")
    options = {"loss": "huber", "n_nonzero_coefs": 4, "fit_intercept": True}
    plain, scaled = solve(X, y, **options)[-1], solve(X, unit * (y + 1000), **options)[-1]
    assert sorted(plain.support) == [0, 1, 2, 3]
    assert scaled.problem.huber_delta == pytest.approx(unit * plain.problem.huber_delta)
    assert_close(scaled.coef / unit, plain.coef, 1e-7)


@pytest.mark.parametrize("noise", [0.01, 0.3, 1.0])
@pytest.mark.parametrize("outlier", [20, 1e9, 1e30])
def test_the_default_threshold_follows_the_noise_and_not_the_signal(rng, noise, outlier):
    X = rng.standard_normal((200, 500))
    y = X[:, :5] @ [3, -2, 2, 2, -3] + noise * rng.standard_normal(200)
    y[:10] = outlier
    fit = sparsepath.omp(X, y, n_nonzero_coefs=5, loss="huber")
    assert 1.0 < fit.problem.huber_delta / noise < 2.0
    assert_allclose(fit.coef[:5], [3, -2, 2, 2, -3], atol=0.3 * noise)


def test_huber_without_noise(rng):
    X = rng.standard_normal((100, 200))
    y = X[:, :3] @ [1.0, -2, 3] + 100 * (np.arange(100) < 5)
    fit = sparsepath.omp(X, y, n_nonzero_coefs=3, loss="huber")
    assert_allclose(fit.coef[:3], [1, -2, 3], atol=1e-3)
    flat = sparsepath.omp(X, np.full(100, 7.0), n_nonzero_coefs=3, loss="huber", fit_intercept=True)
    assert (flat.intercept, len(flat.support)) == (7, 0)


@each_solver
@pytest.mark.parametrize("unit", [1e-9, 1e3, 1e12])
def test_the_size_of_counts_moves_only_the_intercept(solve, unit):
    X, y = sparse_problem("poisson")
    options = {"loss": "poisson", "n_nonzero_coefs": 5, "fit_intercept": True}
    plain, scaled = solve(X, y, **options)[-1], solve(X, unit * y, **options)
    assert_close(scaled[-1].coef, plain.coef, 1e-7)
    assert scaled[-1].intercept == pytest.approx(plain.intercept + np.log(unit))
    assert certify(X, unit * y, scaled) < 1e-8


@each_solver
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_poisson_means_over_many_orders_of_magnitude(rng, solve, fit_intercept):
    X = rng.standard_normal((200, 20))
    X[:, 0] = 1
    y = rng.poisson(np.exp(X[:, :3] @ [6, 2, -1.5]))
    assert y.max() > 1e5 * y.min()
    path = solve(X, y, loss="poisson", n_nonzero_coefs=3, fit_intercept=fit_intercept)
    assert (np.diff(path.residual_norm) <= 1e-9).all()
    assert {1, 2} <= set(path[-1].support)
    assert certify(X, y, path) < 1e-8


def test_cox_ignores_the_columns_means_and_survives_a_wild_entry():
    X, y = sparse_problem("cox")
    fit = sparsepath.omp(X, y, n_nonzero_coefs=4, loss="cox")
    for moved in (X + 1e4 * np.arange(30), sparsepath.Design(X + 50)):
        assert_same(sparsepath.omp(moved, y, n_nonzero_coefs=4, loss="cox"), fit, 1e-8)
    # The first to die has a risk of exp(5000) or so, which leaves the others' likelihood alone.
    wild = np.vstack([X, 1e4 * np.eye(30)[0]]), np.vstack([y, [-99, 1]])
    same = sparsepath.omp(*wild, include=fit.support, n_nonzero_coefs=4, loss="cox")
    assert_same(same, fit, 1e-7)


@pytest.mark.parametrize("loss", ["poisson", "cox"])
@pytest.mark.parametrize("include", [None, [1, 29]])
def test_a_group_with_no_counts_or_events_has_no_maximum(loss, include):
    X, y = sparse_problem(loss)
    X[:, 29] = np.arange(150) < 40
    y.reshape(150, -1)[:40, -1] = 0
    options = {"loss": loss, "n_nonzero_coefs": 20, "fit_intercept": True, "include": include}
    fit = sparsepath.omp(X, y, **options)
    assert fit.stop_reason == "separable"
    assert fit.selected[-1] == 29
    assert -100 < fit.coef[29] < 0
    assert certify(X, y, fit) < 1e-8
    assert sparsepath.omp(X, y, ridge=0.01, **options).stop_reason == (
        "separable" if include else "n_nonzero_coefs"
    )
    assert np.isfinite(sparsepath.lb_path(X, y, **options)[-1].coef).all()


@each_solver
def test_a_column_that_orders_the_deaths_has_no_maximum(rng, solve):
    X = rng.standard_normal((30, 1))
    y = np.column_stack([-X[:, 0], np.ones(30)])
    path = solve(X, y, loss="cox", n_nonzero_coefs=2)
    assert path.stop_reason == "separable"
    assert 0 < path[-1].coef[0] < np.inf


@each_loss
def test_a_wide_path_runs_to_its_end(rng, loss):
    X = rng.standard_normal((30, 100))
    y = draw(loss, X[:, 0], rng)
    path = sparsepath.omp_path(X, y, loss=loss, fit_intercept=True)
    assert path.stop_reason == ("no_correlation" if loss == "huber" else "separable")
    assert certify(X, y, path) < 1e-7


@each_solver
def test_an_offset_for_squared_loss_is_subtracted(solve):
    X, y = sparse_problem("huber")
    options = {"n_nonzero_coefs": 5, "fit_intercept": True}
    path = solve(X, y, offset=OFFSET, **options)
    assert_same(path, solve(X, y - OFFSET, **options))
    assert certify(X, y, path) < 1e-9
    assert_same(
        sparsepath.omp(X, y, offset=OFFSET, **options), sparsepath.omp(X, y - OFFSET, **options)
    )


def test_an_offset_for_classes(rng):
    X, signal = rng.standard_normal((150, 10)), 4 * OFFSET
    labels = signal + X[:, 0] + rng.logistic(size=150) > 0
    fit = sparsepath.omp(X, labels, n_nonzero_coefs=3, loss="logistic", offset=signal)
    expected = sm.GLM(labels * 1, X[:, fit.support], sm.families.Binomial(), signal).fit(tol=1e-13)
    assert_close(fit.coef[fit.support], expected.params)
    offsets = np.column_stack([-signal, signal]) / 2
    both = sparsepath.omp(X, labels, n_nonzero_coefs=3, loss="multinomial", offset=offsets)
    assert_close(both.coef @ [-1, 1], fit.coef)
    assert max(certify(X, labels, fit), certify(X, labels, both)) < 1e-9
    # An offset that separates the classes by itself leaves the coefficients a maximum.
    fit = sparsepath.omp(X, signal > 0, n_nonzero_coefs=3, loss="logistic", offset=signal)
    assert fit.stop_reason == "n_nonzero_coefs"


@each_loss
def test_data_as_users_hold_it_and_pickles(loss):
    X, y = sparse_problem(loss)
    options = {"loss": loss, "n_nonzero_coefs": 4}
    path = sparsepath.omp_path(X, y, **options)
    held = [y.tolist(), pd.DataFrame(y), pd.DataFrame(y).convert_dtypes(), y.astype(">f8")]
    for values in held:
        assert_identical(sparsepath.omp_path(X, values, **options), path)
    assert isinstance(sparsepath.omp(X, held[1], **options), sparsepath.Fit)
    restored = pickle.loads(pickle.dumps(path))
    assert restored.problem.huber_delta == path.problem.huber_delta
    assert certify(X, y, restored) < 1e-9
    assert_array_equal(y, sparse_problem(loss)[1])


ONES, LIVES = np.ones(3), np.array([[1.0, 1], [2, 0], [3, 1]])


@pytest.mark.parametrize("solve", [sparsepath.omp, sparsepath.omp_path, sparsepath.lb_path])
@pytest.mark.parametrize(
    ("loss", "y", "options", "message"),
    [
        ("poisson", [1, -2, 0], {}, r"y\[1\] is -2.*counts"),
        ("poisson", [1, np.nan, 0], {}, r"y\[1\] is NaN"),
        ("poisson", [0, 0, 0], {}, "count above 0"),
        ("poisson", [1, 0, 0], {"sample_weight": [0, 1, 1]}, "count above 0"),
        ("poisson", 1e60 * ONES, {}, "mean count"),
        ("poisson", LIVES, {}, "batch"),
        ("poisson", ONES, {"offset": [0, -np.inf, 0]}, r"offset\[1\] is infinite"),
        ("poisson", ONES, {"offset": [0, 0]}, r"offset must have shape \(3,\)"),
        ("poisson", ONES, {"huber_delta": 1}, "huber_delta"),
        ("squared", ONES, {"huber_delta": 1}, "huber_delta"),
        ("cox", ONES, {}, "time then event"),
        ("cox", LIVES[:, ::-1], {}, r"y\[1, 1\] is 2.*event"),
        ("cox", LIVES * [1, 0], {}, "needs an event"),
        ("cox", LIVES * [np.nan, 1], {}, r"y\[0, 0\] is NaN"),
        ("cox", LIVES[:2], {}, "rows must match"),
        ("huber", ONES, {"offset": ONES}, "offset"),
        ("huber", ONES, {"huber_delta": 0}, "huber_delta"),
        ("huber", ONES, {"huber_delta": 1e-9}, "huber_delta must be at least"),
        ("huber", [1, np.inf, 0], {}, r"y\[1\] is infinite"),
        ("multinomial", [0, 1, 2], {"offset": ONES}, r"shape \(3, 3\)"),
    ],
)
def test_errors_name_the_cause(solve, loss, y, options, message):
    with pytest.raises(ValueError, match=message):
        solve(np.eye(3), y, n_nonzero_coefs=1, loss=loss, **options)
