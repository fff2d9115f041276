"""`certify` catches forged results under the Poisson, Cox and Huber losses."""

from dataclasses import replace

import numpy as np
import pytest
from reference.responses import LOSSES, deviance_and_errors, sparse_problem

import sparsepath
from sparsepath import StopReason
from sparsepath.diagnostics import certify, violations

pytestmark = pytest.mark.parametrize("loss", LOSSES)
RIGHT, WRONG = 1e-10, 1e-5


def solved(loss, solve=sparsepath.omp, **options):
    X, y = sparse_problem(loss)
    return (
        X,
        y,
        solve(X, y, **{"n_nonzero_coefs": 5, "loss": loss, "fit_intercept": True} | options),
    )


def claiming(result, **fields):
    return replace(result, problem=result.problem._replace(**fields))


def test_a_coefficient_that_is_not_the_refit(loss):
    X, y, fit = solved(loss)
    assert certify(X, y, fit) < RIGHT
    coef = fit.coef * np.where(np.arange(30) == fit.support[1], 1.01, 1)
    linear = X @ coef + fit.intercept
    deviance = deviance_and_errors(loss, linear, y, delta=fit.problem.huber_delta)[0]
    found = violations(X, y, replace(fit, coef=coef, residual_norm=deviance**0.5))
    assert found["refit"] > WRONG
    assert found["residual norm"] < RIGHT


def test_a_wrong_intercept_or_deviance(loss):
    X, y, fit = solved(loss)
    assert certify(X, y, replace(fit, intercept=fit.intercept + 0.01)) > WRONG
    assert certify(X, y, replace(fit, residual_norm=fit.residual_norm * 1.001)) > WRONG


@pytest.mark.parametrize("solve", [sparsepath.omp, sparsepath.omp_path])
def test_a_pick_that_was_not_the_best(loss, solve):
    X, y, result = solved(loss, solve, exclude=[2], huber_delta=0.5 if loss == "huber" else None)
    assert violations(X, y, claiming(result, exclude=None))["greedy choice"] > WRONG


@pytest.mark.parametrize("reason", ["separable", "no_correlation", "exact_fit"])
def test_a_false_end(loss, reason):
    X, y, fit = solved(loss)
    assert violations(X, y, replace(fit, stop_reason=StopReason(reason)))["stop reason"] > WRONG


@pytest.mark.parametrize("solve", [sparsepath.omp, sparsepath.omp_path, sparsepath.lb_path])
def test_the_answer_to_another_problem(loss, solve):
    X, y, result = solved(loss, solve)
    assert certify(X, y, result) < RIGHT
    if loss == "huber":
        other = claiming(result, huber_delta=1.1 * result.problem.huber_delta)
    else:
        other = claiming(result, offset=0.05 * np.cos(np.arange(150)))
    assert certify(X, y, other) > WRONG
    assert certify(X, np.roll(y, 1, axis=0), result) > WRONG


def test_a_bregman_path_with_another_kappa(loss):
    X, y, path = solved(loss, sparsepath.lb_path)
    assert certify(X, y, claiming(path, kappa=1.05 * path.problem.kappa)) > WRONG
