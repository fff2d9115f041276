"""`certify` refuses LASSO points that are not what they claim to be."""

from dataclasses import replace

import numpy as np
import pytest

from sparsepath import StopReason, lasso, nnls
from sparsepath.diagnostics import certify, violations

RNG = np.random.default_rng(0)
X = RNG.standard_normal((30, 60))
y = X[:, :4] @ [3, 2, 1, 1] + RNG.standard_normal(30)
GOALS = [{"alpha": 0.2}, {"max_residual_norm": 3.0}, {"max_residual_norm": 0.0}]
MODELS = [{}, {"groups": np.arange(60) // 3}, {"include": [9], "fit_intercept": True}]


def passed_off(other, fit):
    """Another model, consistent in itself, with the claims of `fit`."""
    return replace(other, problem=fit.problem, gap=fit.gap, stop_reason=fit.stop_reason)


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("model", MODELS)
def test_the_best_model_without_one_column_is_refused(goal, model):
    fit = lasso(X, y, **goal, **model)
    assert certify(X, y, fit) < 1e-10
    forged = passed_off(lasso(X, y, exclude=[2], **goal, **model), fit)
    found = violations(X, y, forged)
    assert found.pop("gap") > 1e-3
    assert max(found.values()) < 1e-10


@pytest.mark.parametrize(
    ("honest", "claimed"),
    [
        ({"alpha": 0.21}, {"alpha": 0.2}),
        ({"alpha": 0.2, "ridge": 0.05}, {"alpha": 0.2}),
        ({"alpha": 0.2, "positive": True}, {"alpha": 0.2}),
        ({"alpha": 0.2}, {"alpha": 0.2, "positive": True}),
        ({"alpha": 0.2}, {"alpha": 0.2, "penalty_factor": np.linspace(1, 1.5, 60)}),
        ({"max_residual_norm": 3.01}, {"max_residual_norm": 3.0}),
        ({"max_residual_norm": 2.99}, {"max_residual_norm": 3.0}),
        ({"max_residual_norm": 0.01}, {"max_residual_norm": 0.0}),
    ],
)
def test_the_solution_of_a_nearby_problem_is_refused(honest, claimed):
    assert certify(X, y, passed_off(lasso(X, y, **honest), lasso(X, y, **claimed))) > 5e-5


def test_an_understated_gap_is_refused():
    rough = lasso(X, y, alpha=0.05, groups=np.arange(60) // 3, max_steps=12)
    assert certify(X, y, rough) < 1e-10
    assert violations(X, y, replace(rough, gap=1e-5))["gap"] > 1e-3
    assert violations(X, y, replace(rough, gap=np.nan))["gap"] == 1


def test_false_stop_reasons_are_refused():
    rough = lasso(X, y, alpha=0.05, max_steps=3)
    assert violations(X, y, replace(rough, stop_reason=StopReason.CONVERGED))["stop reason"] == 1
    short = lasso(X, y, max_residual_norm=1.0, max_steps=10)
    assert violations(X, y, replace(short, stop_reason=StopReason.UNREACHABLE))["refit"] > 1e-2


def test_a_worse_non_negative_fit_is_refused():
    fit = nnls(X[:, :20], y)
    assert certify(X[:, :20], y, fit) < 1e-10
    assert certify(X[:, :20], y, passed_off(nnls(X[:, :20], y, exclude=[2]), fit)) > 1e-2


def test_one_wrong_signal_of_a_batch_or_a_joint_fit_is_refused():
    Y = np.column_stack([y, y[::-1], np.roll(y, 1)])
    codes = lasso(X, Y, alpha=0.2)
    assert certify(X, Y, passed_off(lasso(X, Y, alpha=[0.2, 0.25, 0.2]), codes)) > 1e-3
    assert certify(X, Y, passed_off(codes, lasso(X, Y, alpha=0.2, joint=True))) > 1e-3
