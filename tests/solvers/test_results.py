"""The result types: shapes, records, immutability and reprs."""

import dataclasses
import gc
import weakref

import numpy as np
import pytest
from calls import EVERY, PATHS, each_solver, regression, short_run
from numpy.testing import assert_array_equal
from reference.agreement import assert_close, assert_same
from scipy import sparse

import sparsepath

X, y = regression()


@each_solver(EVERY)
def test_coef_and_intercept_give_the_fit(solver):
    result = short_run(solver, X, y + 3, fit_intercept=True)
    fit = result if solver == "omp" else result[0 if solver == "batch" else -1]
    assert (type(fit), type(fit.coef), fit.coef.shape) == (sparsepath.Fit, np.ndarray, (70,))
    assert set(fit.support) == set(np.flatnonzero(fit.coef))
    assert_close(fit.residual_norm, np.linalg.norm(y + 3 - X @ fit.coef - fit.intercept))
    assert isinstance(fit.stop_reason, sparsepath.StopReason)


@each_solver(PATHS)
def test_a_path_is_a_sequence_of_fits(solver):
    path = short_run(solver, X, y, fit_intercept=True)
    assert isinstance(path.coef, sparse.csc_array)
    assert path.coef.shape == (70, len(path))
    assert path.t.shape == path.intercept.shape == path.residual_norm.shape == (len(path),)
    assert_close(np.transpose([fit.coef for fit in path]), path.coef, 0)
    assert_same(path[-2], path[len(path) - 2], 0)
    for t, fit in zip(path.t, path, strict=True):
        assert_close(path.at(t).coef, fit.coef, floor=1)
    for k in (len(path), -len(path) - 1):
        with pytest.raises(IndexError):
            path[k]


@each_solver(PATHS)
def test_the_support_is_in_order_of_entry(solver):
    path = short_run(solver, X, y)
    entry = {event.column: event.time for event in path.events if event.entered}
    assert np.all(np.diff([entry[j] for j in path[-1].support]) >= 0)
    assert list(path[-1].support) != sorted(path[-1].support)


@each_solver(["omp_path", "iss"])
def test_a_step_path_is_constant_from_each_knot(solver):
    path = short_run(solver, X, y)
    assert_array_equal(path.at(path.t[4] * (1 - 1e-12)).coef, path[3].coef)
    assert_array_equal(path.at(path.t[4]).coef, path[4].coef)


@each_solver(PATHS)
@pytest.mark.parametrize("t", [-1.0, np.nan])
def test_a_time_must_be_a_time(solver, t):
    path = short_run(solver, X, y)
    for evaluate in (path.at, path.mean_at):
        with pytest.raises(ValueError, match=r"\bt\b"):
            evaluate(t)


@each_solver(EVERY)
def test_the_problem_records_what_was_solved(solver):
    problem = short_run(solver, X, y, exclude=[4], sample_counts=np.full(40, 2)).problem
    names = {"batch": "omp", "omp_path": "omp", "flow": "linearized_iss"}
    assert problem.solver == names.get(solver, solver)
    assert (problem.n_samples, problem.n_features, problem.effective_samples) == (40, 70, 80)
    assert (problem.normalize, problem.fit_intercept, problem.loss) == (True, False, "squared")
    assert (list(problem.exclude), problem.include) == ([4], None)


@each_solver(EVERY)
def test_a_result_is_frozen_and_lets_go_of_the_data(solver):
    design, weights, columns = X.copy(), np.ones(40), np.array([4])
    result = short_run(solver, design, y, sample_counts=weights, exclude=columns)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.coef = None
    weights[:], columns[:] = 9, 9
    assert (result.problem.sample_counts[0], result.problem.exclude[0]) == (1, 4)
    alive = weakref.ref(design)
    del design
    gc.collect(0)
    assert alive() is None


@each_solver(EVERY)
def test_reprs_are_short_and_say_why_it_stopped(solver):
    result = short_run(solver, *regression(150, 400, 60), n_nonzero_coefs=100)
    text = repr(result)
    assert text.startswith(type(result).__name__)
    assert ("20 signals" if solver == "batch" else result.stop_reason.value) in text
    assert len(text) < 400


def test_a_designs_repr_gives_its_shape():
    text = repr(sparsepath.Design(X))
    assert all(part in text for part in ("Design", "40", "70"))
    assert len(text) < 200


def test_stop_reasons_are_their_lower_case_names():
    assert all(reason == reason.name.lower() == f"{reason}" for reason in sparsepath.StopReason)
