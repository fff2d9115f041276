"""Invariants on small whole-number problems, which are full of ties and dependent columns."""

from itertools import pairwise

import numpy as np
import reference
from calls import PATHS, each_solver
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from reference import conditions
from reference.agreement import assert_close

import sparsepath


@st.composite
def problems(draw):
    n, p = draw(st.integers(1, 7)), draw(st.integers(1, 9))
    X = draw(arrays(np.int8, (n, p), elements=st.integers(-2, 2), fill=st.nothing()))
    y = draw(arrays(np.int8, n, elements=st.integers(-4, 4), fill=st.nothing()))
    flags = {name: draw(st.booleans()) for name in ("normalize", "fit_intercept", "positive")}
    return X.astype(float), y.astype(float), flags


@given(problems())
def test_iss_solves_the_inclusion(problem):
    X, y, options = problem
    path = sparsepath.iss_path(X, y, **options)
    assert path.complete
    assert np.all(np.diff(path.residual_norm) < 0)
    conditions.assert_inclusion(X, y, path, **options)


@given(problems())
def test_iss_has_the_plain_solvers_knots_and_fits(problem):
    X, y, options = problem
    path, expected = sparsepath.iss_path(X, y, **options), reference.iss(X, y, **options)
    assert_close(path.t, expected.t)
    assert_close(X @ path.coef + path.intercept, X @ expected.coef + expected.intercept, floor=1)


@given(problems())
def test_lasso_is_optimal_throughout(problem):
    X, y, options = problem
    path = sparsepath.lasso_path(X, y, **options)
    assert path.complete
    conditions.assert_lasso_optimal(X, y, path, **options)


@given(problems())
def test_omp_makes_the_plain_solvers_choices(problem):
    X, y, options = problem
    expected = reference.omp(X, y, 9, **options)
    batch = sparsepath.omp(X, np.column_stack([y] * 20), n_nonzero_coefs=9, **options)
    fit = sparsepath.omp(X, y, n_nonzero_coefs=9, **options)
    assert_array_equal(fit.selected, expected.selected)
    for coef in (fit.coef, batch[11].coef):
        assert_close(X @ coef, X @ expected.coef[:, -1], floor=1)


@given(problems(), st.sampled_from([0.5, 4.0, 100.0]))
def test_the_flow_solves_its_equation(problem, kappa):
    X, y, options = problem
    path = sparsepath.linearized_iss_path(X, y, kappa=kappa, t_max=20.0, **options)
    conditions.assert_flow(X, y, path, **options)


@given(problems())
def test_default_bregman_never_raises_the_residual(problem):
    X, y, options = problem
    path = sparsepath.lb_path(X, y, **options)
    assert np.all(np.diff(path.residual_norm) <= 1e-7 * np.linalg.norm(y))


@each_solver(PATHS)
@given(problems())
def test_a_paths_fields_agree(solver, problem):
    X, y, options = problem
    path = PATHS[solver](X, y, **options)
    assert (path.t[0], path[0].coef.any()) == (0, False)
    assert all(earlier < later for earlier, later in pairwise(path.t))
    residuals = y[:, None] - X @ path.coef - path.intercept
    assert_close(path.residual_norm, np.linalg.norm(residuals, axis=0), 1e-7, floor=1)
    assert np.all(path.coef.data != 0)

    active = set()
    for event in path.events:
        assert (event.column in active) != event.entered
        active ^= {event.column}
    assert set(path[-1].support) <= active
