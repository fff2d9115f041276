"""Criteria, pruning and resampling under the Poisson, Cox and Huber losses, and with an offset."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference.agreement import assert_close
from reference.responses import LOSSES, deviance_and_errors, draw, sparse_problem, structured
from scipy import sparse

import sparsepath

each_loss = pytest.mark.parametrize("loss", LOSSES)
each_solver = pytest.mark.parametrize("solve", [sparsepath.omp_path, sparsepath.lb_path])
TRUE = [0, 1, 2, 3]
OFFSET = 2 * np.cos(np.arange(300))
HALVES = [(np.arange(200), np.arange(200, 300)), (np.arange(100, 300), np.arange(100))]


def problem(loss):
    """Data and options, with an offset that is larger than the signal where the loss takes one."""
    rng = np.random.default_rng(1)
    X, options = rng.standard_normal((300, 40)), {"loss": loss, "fit_intercept": True}
    if loss != "huber":
        options["offset"] = OFFSET
    signal = X[:, :4] @ [0.7, -0.6, 0.5, -0.5] + options.get("offset", 0)
    if loss == "squared":
        return X, signal + rng.standard_normal(300), options
    return X, draw(loss, signal, rng), options


@pytest.mark.parametrize("loss", [*LOSSES, "squared"])
@each_solver
def test_a_criterion_gives_the_refit_on_the_true_columns(loss, solve):
    X, y, options = problem(loss)
    path = solve(X, y, n_nonzero_coefs=12, **options)
    options["huber_delta"] = path.problem.huber_delta
    expected = sparsepath.omp(X, y, include=TRUE, n_nonzero_coefs=4, **options)
    held = sparse.csc_array(X)
    for fit in (sparsepath.select(path, X=held, y=y), sparsepath.prune(held, y, path[-1])):
        assert_close(fit.coef, expected.coef, 1e-7)
        assert fit.intercept == pytest.approx(expected.intercept)


@pytest.mark.parametrize("unit", [1e-100, 1.0, 1e100])
@pytest.mark.parametrize("delta", [None, 0.02, 1.0])
def test_hubers_criterion_knows_the_noise_level(unit, delta):
    X, y = sparse_problem("huber", 200, 300)
    y[:5] = 1e8
    options = {"loss": "huber", "huber_delta": delta and delta * unit, "fit_intercept": True}
    path = sparsepath.omp_path(X, unit * y, n_nonzero_coefs=30, **options)
    assert sorted(sparsepath.prune(X, unit * y, sparsepath.select(path)).support) == TRUE


@each_loss
def test_fold_errors_follow_the_definitions(loss):
    X, y, options = problem(loss)
    if loss == "huber":
        y = y.clip(0, 4)  # so that no held-out loss is capped
    weights = 1 + np.arange(300) % 2
    result = sparsepath.cross_validate(
        sparsepath.omp_path, X, y, cv=HALVES, n_nonzero_coefs=6, sample_counts=weights, **options
    )
    delta = options["huber_delta"] = result.path.problem.huber_delta
    for (train, test), errors in zip(HALVES, result.fold_errors, strict=True):
        kept = weights * np.isin(np.arange(300), train)
        path = sparsepath.omp_path(X, y, n_nonzero_coefs=6, sample_counts=kept, **options)
        added = [
            deviance_and_errors(loss, linear, y, weights, delta)[0]
            - deviance_and_errors(loss, linear, y, kept, delta)[0]
            for linear in path.predict(X).T + options.get("offset", 0)
        ]
        expected = np.array(added) / weights[test].sum()
        constant = errors[0] - expected[0] if loss == "cox" else 0
        assert_allclose(errors, expected + constant, rtol=1e-9)


@each_loss
@each_solver
def test_cross_validation_keeps_the_true_columns(loss, solve):
    X, y, options = problem(loss)
    result = sparsepath.cross_validate(solve, X, y, choose="one_se", **options)
    assert set(TRUE) <= set(result.path[result.min_index].support)
    assert 2 <= len(result.fit.support) <= 10


def test_cox_with_one_row_in_each_fold_or_two_events_in_all():
    X, y = sparse_problem("cox", 80, 6)
    options = {"loss": "cox", "n_nonzero_coefs": 6}
    result = sparsepath.cross_validate(sparsepath.omp_path, X, structured(y), cv=80, **options)
    assert result.mean_error[result.min_index] < result.mean_error[0] - 0.1
    y[:, 1] = np.arange(80) < 2
    for seed in range(5):
        result = sparsepath.cross_validate(sparsepath.omp_path, X, y, random_state=seed, **options)
        assert np.isfinite(result.mean_error).all()
    with pytest.raises(ValueError, match="lack an event"):
        sparsepath.cross_validate(sparsepath.omp_path, X, y, cv=[([2, 3], [0, 1])], **options)


@pytest.mark.parametrize("loss", [*LOSSES, "squared"])
def test_stability_and_significance(loss):
    X, y, options = problem(loss)
    stability = sparsepath.stability_selection(
        sparsepath.omp_path, X, y, n_subsamples=10, n_nonzero_coefs=5, **options
    )
    assert sorted(stability.support(0.9)) == TRUE
    report = sparsepath.significance(X, y, n_splits=10, **options)
    assert np.flatnonzero(report.p_value < 0.05).tolist() == TRUE
    truth = np.array([0.7, -0.6, 0.5, -0.5])
    assert ((report.lower[:4] < truth) & (truth < report.upper[:4])).all()


def test_counts_that_vary_more_than_poissons_make_no_false_discoveries(rng):
    X = rng.standard_normal((300, 20))
    y = rng.poisson(100 * np.exp(0.5 * X[:, 0]) * rng.gamma(4, 1 / 4, 300))
    report = sparsepath.significance(X, y, loss="poisson", n_splits=10)
    assert np.flatnonzero(report.p_value < 0.05).tolist() == [0]
