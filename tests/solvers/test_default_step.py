"""The Bregman step that follows the active columns."""

import pickle

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from reference.agreement import assert_close, assert_iterates
from scipy.sparse import csc_array

import sparsepath


def equicorrelated(n=60, p=400, loss="squared"):
    """All pairs of columns are correlated 0.5, so |X|^2 is about n p / 2."""
    rng = np.random.default_rng(0)
    X = (rng.standard_normal((n, p)) + rng.standard_normal((n, 1))) / np.sqrt(2)
    y = X[:, :4] @ [2, -2, 1, -1] + 0.5 * rng.standard_normal(n)
    return X, y if loss == "squared" else np.digitize(y, [0] if loss == "logistic" else [-1, 1])


def plain(X, y, path, steps, loss="squared", **options):
    if loss == "squared":
        return reference.bregman(X, y, path.problem.kappa, steps, **options)
    return reference.classifier_bregman(X, y, path.problem.kappa, steps, loss=loss, **options)


@pytest.mark.parametrize("loss", ["squared", "logistic", "multinomial"])
@pytest.mark.parametrize("options", [{}, {"fit_intercept": True, "include": [7]}])
def test_the_points_are_the_plain_recursion_with_the_steps_taken(loss, options):
    X, y = equicorrelated(loss=loss)
    path = sparsepath.lb_path(X, y, loss=loss, max_steps=700, **options)
    assert len(path.steps) == 700
    assert 3 < len(path.step_runs[0]) < 100
    expected = plain(X, y, path, path.steps, loss, **options)
    assert_iterates(path, expected, 1e-6)
    assert np.diff(expected.residual_norm).max() < 1e-9
    assert sparsepath.diagnostics.certify(X, y, path) < 1e-8
    for same in (
        sparsepath.lb_path(X, y, loss=loss, step=path.steps, **options),
        sparsepath.lb_path(csc_array(X), y, loss=loss, max_steps=700, **options),
    ):
        assert_close(same[-1].coef, path[-1].coef)


def test_the_step_is_half_of_what_the_active_columns_allow():
    X, y = equicorrelated()
    path = sparsepath.lb_path(X, y, t_max=200.0)
    active = reference.Scaled(X, y).Z[:, path[-1].support]
    share = path.steps[-1] * path.problem.kappa * np.linalg.norm(active, 2) ** 2 / len(X)
    assert 0.7 < share < 1.2
    assert path.problem.step is None
    assert_close(path[-1].coef, sparsepath.linearized_iss_path(X, y, t_max=200.0)[-1].coef, 0.01)


def test_a_step_that_would_admit_too_many_columns_is_shortened():
    rng = np.random.default_rng(0)
    y = rng.standard_normal(30)
    X = y[:, None] + 1e-3 * rng.standard_normal((30, 200))
    path = sparsepath.lb_path(X, y, max_steps=300)
    assert len(path[-1].support) > 100
    expected = plain(X, y, path, path.steps)
    assert_iterates(path, expected)
    assert np.diff(expected.residual_norm).max() < 1e-12


def test_the_step_grows_as_the_classes_separate():
    X, y = equicorrelated(loss="logistic")
    path = sparsepath.lb_path(X, y, loss="logistic", max_residual_norm=1e-3)
    assert path.stop_reason == "max_residual_norm"
    assert path.steps[-1] > 1e4 * path.steps[0]


@pytest.mark.parametrize("groups", [None, np.arange(400) // 4])
def test_between_the_points_also_after_a_pickle(groups):
    X, y = equicorrelated()
    path = sparsepath.lb_path(X, y, groups=groups, max_steps=1500)
    steps = path.steps
    expected = plain(X, y, path, steps, groups=groups)
    path = pickle.loads(pickle.dumps(path))
    assert_array_equal(path.steps, steps)
    for k in range(1, 1500, 23):
        time = expected.t[k] + steps[k] / 2
        assert_close(path.at(time).coef, expected.coef[:, k])
        integral = expected.coef[:, :k] @ steps[:k] + expected.coef[:, k] * steps[k] / 2
        assert_close(path.mean_at(time), integral / time)
