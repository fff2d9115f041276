"""`sample_weight`, `include`, `exclude` and `positive` mean the same in every solver."""

import numpy as np
import pandas as pd
import pytest
import reference
from calls import EVERY, FINITE, PATHS, each_solver, last_fit, regression, short_run
from numpy.testing import assert_array_equal
from reference import conditions
from reference.agreement import assert_close, assert_iterates, assert_same, dense

import sparsepath

X, y = regression()
COUNTS = np.arange(40) % 4
SINGLE = [solver for solver in EVERY if solver != "batch"]


@each_solver(SINGLE)
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("options", [{}, {"normalize": False}, {"noise_std": 0.4}], ids=str)
def test_counts_are_repeated_rows(solver, fit_intercept, options):
    options = options | {"fit_intercept": fit_intercept}
    repeated = short_run(solver, X.repeat(COUNTS, axis=0), y.repeat(COUNTS), **options)
    assert_same(short_run(solver, X, y, sample_counts=COUNTS, **options), repeated)


@each_solver(SINGLE)
def test_a_row_of_weight_zero_is_dropped_whatever_it_holds(solver):
    weights, kept = 0.37 * COUNTS, COUNTS > 0
    wild_X, wild_y = np.where(kept[:, None], X, 1e12), np.where(kept, y, -1e12)
    result = short_run(solver, wild_X, wild_y, sample_weight=weights, fit_intercept=True)
    dropped = short_run(solver, X[kept], y[kept], sample_weight=weights[kept], fit_intercept=True)
    assert_same(result, dropped)


@each_solver(EVERY)
@pytest.mark.parametrize("scale", [1e-200, 0.01, np.pi])
def test_other_weights_are_relative(solver, scale):
    weights = np.linspace(0.1, 2, 40)
    expected = short_run(solver, X, y, sample_weight=weights)
    assert_same(short_run(solver, X, y, sample_weight=scale * weights), expected)
    assert expected.problem.effective_samples == pytest.approx(40)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("normalize", [False, True])
def test_all_of_them_together_against_the_plain_solvers(positive, normalize):
    options = {
        "sample_weight": np.linspace(0, 2, 40),
        "include": [9, 4],
        "exclude": range(30, 45),
        "fit_intercept": True,
        "positive": positive,
        "normalize": normalize,
    }
    path = sparsepath.omp_path(X, y, n_nonzero_coefs=25, **options)
    assert_same(path, reference.omp(X, y, 25, **options))
    path = sparsepath.iss_path(X, y, max_steps=25, **options)
    assert_same(path, reference.iss(X, y, 25, **options))
    path = sparsepath.lb_path(X, y, kappa=4.0, step=1 / 64, max_steps=900, **options)
    assert_iterates(path, reference.bregman(X, y, 4.0, [1 / 64] * 900, **options))
    conditions.assert_lasso_optimal(X, y, sparsepath.lasso_path(X, y, **options), **options)
    conditions.assert_flow(X, y, sparsepath.linearized_iss_path(X, y, **options), **options)


@each_solver(PATHS)
def test_an_included_column_is_unpenalised_in_every_model(solver, rng):
    X, y = rng.standard_normal((100, 10)), rng.standard_normal(100)
    path = PATHS[solver](X, y, include=[3])
    between = [path.at(t) for t in np.geomspace(1e-3, min(path.t[-1], 1e3), 20)]
    assert_array_equal(path[0].support, [3])
    for fit in [*path, *between]:
        assert fit.support[0] == 3
        assert abs(X[:, 3] @ (y - X @ fit.coef)) < 1e-9


@each_solver(EVERY)
def test_excluding_is_deleting(solver):
    excluded = last_fit("omp", X, y, n_nonzero_coefs=2).support
    kept = np.setdiff1d(np.arange(70), excluded)
    coef = dense(short_run(solver, X, y, exclude=excluded).coef)
    assert_array_equal(coef[excluded], 0)
    assert_close(coef[kept], short_run(solver, X[:, kept], y).coef)


@each_solver(EVERY)
def test_excluding_everything_leaves_the_intercept(solver):
    fit = last_fit(solver, X, y, exclude=range(70), fit_intercept=True)
    assert (len(fit.support), fit.stop_reason) == (0, "no_correlation")
    assert fit.intercept == pytest.approx(y.mean())


@each_solver(EVERY)
def test_columns_by_name_or_by_mask(solver):
    frame = pd.DataFrame(X).add_prefix("x")
    expected = short_run(solver, X, y, include=[4, 9], exclude=[11])
    assert_same(short_run(solver, frame, y, include=["x4", "x9"], exclude=["x11"]), expected)
    columns = np.arange(70)
    masks = {"include": np.isin(columns, [4, 9]), "exclude": columns == 11}
    assert_same(short_run(solver, X, y, **masks), expected)
    assert_same(short_run(solver, X, y, include=[], exclude=[]), short_run(solver, X, y))


@each_solver(FINITE)
def test_including_as_many_as_allowed_is_the_refit(solver):
    columns = [12, 3, 40]
    fit = last_fit(solver, X, y, include=columns, n_nonzero_coefs=3)
    assert set(fit.support) == set(columns)
    assert_close(fit.coef[columns], np.linalg.lstsq(X[:, columns], y, rcond=None)[0])


@each_solver(EVERY)
def test_dependent_included_columns_span_what_they_span(solver):
    wider = np.column_stack([X[:, :8], X[:, 0] - X[:, 1], np.zeros(40)])
    fit = last_fit(solver, wider, y, include=[0, 1, 8, 9])
    assert_close(
        wider @ fit.coef, X[:, :8] @ last_fit(solver, X[:, :8], y, include=[0, 1]).coef, 1e-6
    )


@each_solver(EVERY)
def test_a_copy_of_an_included_column_is_never_chosen(solver):
    wider = np.column_stack([X[:, :8], 3 * X[:, 0]])
    assert 8 not in last_fit(solver, wider, y, include=[0]).selected


@each_solver(EVERY)
def test_positive_spares_included_columns(solver):
    coef = dense(short_run(solver, X, y - 5 * X[:, 0], positive=True, include=[0]).coef)
    assert coef[0].min() < -4
    assert coef[1:].min() == 0 < coef[1:].max()


def test_positive_omp_keeps_a_column_selected_after_its_coefficient_falls_to_zero():
    X = np.array([[1.0, 1, 1], [1, -1, 0], [0, 0, 0.3]])
    fit = sparsepath.omp(X, [2, 0, -0.1], n_nonzero_coefs=3, positive=True)
    assert (list(fit.selected), list(fit.support)) == ([2, 0, 1], [0, 1])
    assert_close(fit.coef, [1, 1, 0])
