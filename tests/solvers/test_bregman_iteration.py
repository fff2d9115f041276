"""`lb_path` against the plain recursion, and the limits that the iteration tends to."""

import re

import numpy as np
import pytest
import reference
from calls import regression
from numpy.testing import assert_allclose, assert_array_equal
from reference.agreement import assert_close, assert_iterates
from reference.bregman import shrink
from scipy.optimize import minimize

import sparsepath

X, y = regression(noise=1.0)
KAPPA, STEP = 8.0, 1 / 128


@pytest.fixture(scope="module")
def iterates():
    return reference.bregman(X, y, KAPPA, [STEP] * 4000)


def run(**options):
    return sparsepath.lb_path(X, y, **{"kappa": KAPPA, "step": STEP} | options)


def test_every_change_of_support_is_recorded(iterates):
    path = run(max_steps=4000)
    assert path.stop_reason == "max_steps"
    assert_iterates(path, iterates)
    changes = np.diff((iterates.coef != 0).astype(int), axis=1).T
    expected = [(iterates.t[k + 1], j, changes[k, j] > 0) for k, j in np.argwhere(changes)]
    assert (changes < 0).any()
    assert sorted(path.events.tolist()) == expected
    assert 60 <= len(path) - len(set(path.events.time)) <= 102


def test_at_is_the_iterate_in_force(iterates):
    path = run(max_steps=4000)
    for k in range(0, 4000, 37):
        for t in (k * STEP, (k + 0.99) * STEP):
            fit = path.at(t)
            assert_close(fit.coef, iterates.coef[:, k])
            assert_close(fit.residual_norm, iterates.residual_norm[k])


def test_a_step_that_is_no_binary_fraction_finds_its_own_iterates():
    path, expected = run(step=0.007, max_steps=300), reference.bregman(X, y, KAPPA, [0.007] * 300)
    for k in range(301):
        assert_close(path.at(k * 0.007).coef, expected.coef[:, k])


@pytest.mark.parametrize("k", [10, 100, 777, 3999])
def test_the_mean_averages_the_iterates(iterates, k):
    expected = (iterates.coef[:, :k].sum(axis=1) + 0.25 * iterates.coef[:, k]) / (k + 0.25)
    assert_close(run(max_steps=4000).mean_at((k + 0.25) * STEP), expected)


def test_given_times_are_recorded(iterates):
    times = np.array([0.3, 1.0, 2.004, 17.5])
    path = run(times=times)
    assert path.stop_reason == "times"
    assert set(path.t) == {0, *np.floor(times / STEP) * STEP, *path.events.time}
    assert_close(path.at(17.5).coef, iterates.coef[:, 2240])


def test_a_time_limit_between_iterates_can_be_evaluated(iterates):
    path = run(t_max=2.004)
    assert (path.t[-1], path.stop_reason) == (2.0, "t_max")
    assert_close(path.at(2.004).coef, iterates.coef[:, 256])


def test_one_step_for_each_iteration(rng):
    steps = rng.uniform(0.1, 2, 900) * STEP
    path, expected = run(step=steps), reference.bregman(X, y, KAPPA, steps)
    assert_iterates(path, expected)
    for k in range(0, 900, 31):
        assert_close(path.at(expected.t[k] + steps[k] / 2).coef, expected.coef[:, k])


def test_long_stalls_land_on_the_right_iterates():
    signal = X[:, :3] @ [1, 2e-2, 2e-3]
    path = sparsepath.lb_path(X, signal, kappa=1.0, step=1 / 8, max_steps=9000)
    assert np.diff(path.events.time).max() > 300
    assert_iterates(path, reference.bregman(X, signal, 1.0, [1 / 8] * 9000))


@pytest.mark.parametrize("shape", [(40, 70), (200, 2000), (900, 30)])
@pytest.mark.parametrize("design", ["gaussian", "low_rank"])
def test_the_defaults(shape, design):
    X, y = regression(*shape, design=design)
    Z, n = reference.Scaled(X, y).Z, len(X)
    path = sparsepath.lb_path(X, y, max_steps=10)
    largest = np.abs(Z.T @ y).max() / n
    assert path.problem.kappa == pytest.approx(10 * largest)


def test_the_default_horizon_is_a_hundred_first_entries():
    path = sparsepath.lb_path(X, y)
    assert path.stop_reason == "t_max"
    assert path.t[-1] == pytest.approx(100 * path.events.time[0], rel=0.03)


def test_an_unstable_step_is_refused_with_a_safe_one():
    with pytest.raises(ValueError, match="step") as refusal:
        run(step=0.5, max_steps=2000)
    bound = 2 * len(X) / (KAPPA * np.linalg.norm(reference.Scaled(X, y).Z, 2) ** 2)
    numbers = map(float, re.findall(r"\d+\.\d+(?:e-?\d+)?", str(refusal.value)))
    assert any(bound / 10 < number < bound for number in numbers)


@pytest.mark.parametrize("step", np.geomspace(0.03, 0.5, 12))
def test_no_step_gives_a_quietly_oscillating_path(step):
    expected = reference.bregman(X, y, KAPPA, [step] * 100)
    if np.diff(expected.residual_norm).max() < 1e-12:
        assert_iterates(run(step=step, max_steps=100), expected, 1e-7)
    else:
        with pytest.raises(ValueError, match="step"):
            run(step=step, max_steps=100)


@pytest.mark.parametrize("horizon", [{"t_max": 3e3}, {"times": [1, 3e3]}])
def test_an_absurd_number_of_iterations_is_refused_with_the_number(horizon):
    with pytest.raises(ValueError, match=r"3(\.0*)?e\+?12|3,?000,?000,?000,?000"):
        run(step=1e-9, **horizon)


@pytest.mark.parametrize("solve", [sparsepath.lb_path, sparsepath.linearized_iss_path])
def test_the_limit_is_the_elastic_basis_pursuit(solve):
    """min |b|_1 + |b|^2 / (2 kappa) with Xb = y has b = kappa shrink(X'v) at the dual optimum v."""
    X, y = regression(10, 25, 3)

    def dual(v):
        excess = shrink(X.T @ v)
        return excess @ excess - y @ v, 2 * X @ excess - y

    v = minimize(dual, np.zeros(10), jac=True, method="BFGS", tol=1e-12).x
    path = solve(X, y, kappa=2.0, t_max=2e4, normalize=False)
    assert_close(path[-1].coef, 2 * shrink(X.T @ v), 1e-6)


def test_the_iteration_tends_to_the_flow_at_first_order():
    flow = sparsepath.linearized_iss_path(X, y, kappa=KAPPA, t_max=4.0)
    errors = []
    for step in (2.0**-7, 2.0**-10, 2.0**-13):
        path = run(step=step, t_max=4.0)
        gaps = [np.abs(path.at(t).coef - flow.at(t).coef).max() for t in np.arange(1, 65) / 16]
        errors.append(np.mean(gaps))
    assert_allclose(np.divide(errors[:-1], errors[1:]), 8, rtol=0.25)


def test_times_need_no_order():
    assert_array_equal(run(times=[2, 0.5, 1, 1]).t, run(times=[0.5, 1, 2]).t)
