"""`linearized_iss_path` against a general ODE solver, and its limit as kappa grows."""

import numpy as np
import pytest
import reference
from calls import regression
from reference import conditions
from reference.agreement import assert_close
from reference.bregman import shrink
from scipy.integrate import solve_ivp
from scipy.optimize import minimize_scalar

import sparsepath


@pytest.mark.parametrize("design", ["gaussian", "correlated", "near_duplicates"])
@pytest.mark.parametrize("kappa", [0.5, 16.0])
@pytest.mark.parametrize("options", [{}, {"fit_intercept": True, "include": [2]}])
def test_the_flow_solves_the_differential_equation(design, kappa, options):
    X, y = regression(12, 20, design=design)
    problem, times = reference.Scaled(X, y, **options), np.linspace(0, 12, 25)
    solution = solve_ivp(
        lambda t, z: problem.gradient(kappa * shrink(z)),
        (0, 12),
        np.zeros(20),
        method="LSODA",
        t_eval=times,
        rtol=1e-10,
        atol=1e-11,
    )
    expected = problem.trace(times, kappa * shrink(solution.y.T))
    path = sparsepath.linearized_iss_path(X, y, kappa=kappa, t_max=12.0, **options)
    fits = [path.at(t) for t in times]
    assert_close(np.transpose([fit.coef for fit in fits]), expected.coef, 1e-6)
    assert_close([fit.intercept for fit in fits], expected.intercept, 1e-6)
    assert_close([fit.residual_norm for fit in fits], expected.residual_norm, 1e-6)


def test_the_flow_tends_to_iss_as_kappa_grows():
    X, y = regression()
    iss, times = sparsepath.iss_path(X, y), np.linspace(0, 6, 3000)
    jumps = iss.coef.toarray()[:, np.searchsorted(iss.t, times, side="right") - 1].T
    gaps = []
    for kappa in (4.0, 32.0, 256.0):
        flow = sparsepath.linearized_iss_path(X, y, kappa=kappa, times=times)
        points = flow.coef.toarray()[:, np.searchsorted(flow.t, times)].T
        gaps.append(np.linalg.norm(points - jumps, axis=1).mean())
    assert gaps[0] > 4 * gaps[1] > 16 * gaps[2] > 0


@pytest.mark.parametrize("kappa", [1024.0, 1e6])
def test_a_stiff_flow_keeps_its_invariant(kappa):
    X, y = regression(30, 60, design="correlated")
    path = sparsepath.linearized_iss_path(X, y, kappa=kappa, t_max=100.0)
    assert not path.events.entered.all()
    conditions.assert_flow(X, y, path)


def test_more_active_columns_than_rows():
    X, y = regression(5, 60)
    path = sparsepath.linearized_iss_path(X, y, kappa=0.05, t_max=300.0)
    assert len(path[-1].support) > 10
    conditions.assert_flow(X, y, path)


@pytest.mark.parametrize("excess", [1e-7, -1e-7])
def test_a_grazing_event_is_seen_exactly_if_it_happens(excess):
    """Column 1's z rises, peaks within 1e-7 of 1 just after column 0 enters, and falls."""
    overlap, kappa = 0.8, 1.0

    def peak(c):
        def z(u):
            return c * (1 + u) - overlap * (u + np.expm1(-kappa * u) / kappa)

        return -minimize_scalar(lambda u: -z(u), bounds=(0, 20), options={"xatol": 1e-10}).fun

    c = minimize_scalar(
        lambda c: (peak(c) - 1 - excess) ** 2, bounds=(0.3, 0.79), options={"xatol": 1e-13}
    ).x
    assert peak(c) - 1 == pytest.approx(excess, rel=0.5)
    X = np.sqrt(2) * np.linalg.cholesky([[1, overlap], [overlap, 1]]).T
    path = sparsepath.linearized_iss_path(X, np.linalg.solve(X.T, [2, 2 * c]), kappa=kappa, t_max=6)
    expected = [(0, True), (1, True), (1, False)] if excess > 0 else [(0, True)]
    assert list(zip(path.events.column, path.events.entered, strict=True)) == expected


def test_times_are_recorded_exactly_and_end_the_flow():
    X, y = regression()
    times = [0.01, 1 / 3, np.pi]
    path = sparsepath.linearized_iss_path(X, y, times=times)
    assert set(times) <= set(path.t)
    assert (path.t[-1], path.stop_reason) == (np.pi, "times")
    assert_close(path[-1].coef, sparsepath.linearized_iss_path(X, y).at(np.pi).coef)


def test_the_default_horizon_is_a_hundred_first_entries():
    path = sparsepath.linearized_iss_path(*regression())
    assert path.t[-1] == pytest.approx(100 * path.events.time[0])
    assert path.stop_reason == "t_max"


def test_short_pieces_of_a_large_model_lose_nothing():
    """Between close events, only the directions that matter in that time are followed."""
    X, y = regression(150, 150)
    problem = reference.Scaled(X, y)
    path = sparsepath.linearized_iss_path(X, y, kappa=1.0, t_max=400.0)
    solution = solve_ivp(
        lambda t, z: problem.gradient(shrink(z)), (0, 400), np.zeros(150), rtol=1e-11, atol=1e-12
    )
    assert len(path[-1].support) > 60
    assert_close(path[-1].coef, problem.trace([400], shrink(solution.y.T[-1:])).coef[:, 0], 1e-7)
