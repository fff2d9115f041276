import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.special
from matplotlib.figure import Figure
from selection_oracles import SOLVERS, STORAGE, labelled, problem
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit

import sparsepath
from sparsepath import cross_validate, iss_path, lb_path, omp_path

every_solver = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)


def fold_models(solver, X, y, path, **options):
    """The fits on these rows alone that stand in for each point of `path`."""
    times = path.t.copy()
    if solver is iss_path:
        times[:-1] = np.sqrt(times[:-1] * times[1:])
    if path.problem.kappa is not None:
        options |= {"kappa": path.problem.kappa, "times": times[1:]}
    fold = solver(X, y, fit_intercept=True, **options)
    return [fold.at(min(t, fold.t[-1])) for t in times]


@every_solver
def test_errors_are_those_of_separate_solves_on_copied_rows(solver):
    X, y, _ = problem(60, 50, 4, correlation=0.6)
    X = X * np.geomspace(1e-3, 1e3, 50) + 5
    weights = np.random.default_rng(0).uniform(0.5, 2, 60)
    splitter = KFold(3, shuffle=True, random_state=0)
    result = cross_validate(
        solver, X, y, cv=splitter, n_nonzero_coefs=30, fit_intercept=True, sample_weight=weights
    )
    shares = []
    for errors, (train, test) in zip(result.fold_errors, splitter.split(X), strict=True):
        fits = fold_models(solver, X[train], y[train], result.path, sample_weight=weights[train])
        squares = [(X[test] @ fit.coef + fit.intercept - y[test]) ** 2 for fit in fits]
        np.testing.assert_allclose(errors, np.average(squares, 1, weights[test]), rtol=1e-6)
        shares.append(weights[test].sum())
    np.testing.assert_allclose(result.mean_error, np.average(result.fold_errors, 0, shares))


@pytest.mark.parametrize("solver", [omp_path, lb_path])
@pytest.mark.parametrize(("loss", "n_classes"), [("logistic", 2), ("multinomial", 3)])
def test_classes_are_judged_by_held_out_deviance(solver, loss, n_classes):
    X, y = labelled(300, 20, n_classes)
    labels = np.array(list("abc"))[y]
    result = cross_validate(solver, X, labels, cv=3, loss=loss, fit_intercept=True)
    assert set(result.fit.support) >= set(range(n_classes))
    train, test = next(StratifiedKFold(3).split(X, y))
    result = cross_validate(solver, X, labels, cv=[(train, test)], loss=loss, fit_intercept=True)
    fits = fold_models(solver, X[train], y[train], result.path, loss=loss)
    for fit, error in zip(fits, result.mean_error, strict=True):
        scores = X[test] @ fit.coef + fit.intercept
        scores = np.column_stack([0 * scores, scores]) if n_classes == 2 else scores
        logs = np.maximum(scipy.special.log_softmax(scores, axis=1), np.log(1e-5))
        assert error == pytest.approx(-2 * logs[np.arange(len(test)), y[test]].mean())


def test_the_two_rules():
    X, y, _ = problem(100, 200, 8, noise_std=2)
    result = cross_validate(sparsepath.lasso_path, X, y, choose="one_se")
    mean = result.fold_errors.mean(axis=0)
    error = result.fold_errors.std(axis=0, ddof=1) / np.sqrt(5)
    np.testing.assert_allclose(result.standard_error, error)
    assert result.min_index == mean.argmin()
    assert result.index == np.flatnonzero(mean <= mean.min() + error[mean.argmin()])[0]
    assert 0 < result.index < result.min_index
    assert len(result.fit.support) == result.size[result.index]


@every_solver
def test_the_range_grows_until_it_holds_the_minimum(solver):
    X, y, true = problem(300, 150, 70)
    result = cross_validate(solver, X, y, cv=3)
    assert set(result.fit.support) >= true
    assert not result.range_too_short


def test_the_range_outlasts_an_early_rise_of_the_error():
    X, y, true = problem(500, 300, 200, noise_std=0.1, coef_law="signs")
    assert cross_validate(omp_path, X, y, n_nonzero_coefs=32).min_index < 10
    assert set(cross_validate(omp_path, X, y).fit.support) >= true


def test_the_bregman_horizon_grows_to_reach_a_small_coefficient():
    X, y, _ = problem(100, 20, 1, noise_std=0.01)
    y = X[:, :2] @ [1000, 1] + 0.01 * np.random.default_rng(1).standard_normal(100)
    assert 1 not in lb_path(X, y)[-1].support
    assert cross_validate(lb_path, X, y).fit.coef[1] == pytest.approx(1, abs=0.01)


@every_solver
def test_a_limit_that_is_too_low_is_reported(solver):
    X, y, _ = problem(100, 50, 10)
    with pytest.warns(UserWarning, match="n_nonzero_coefs cut short"):
        assert cross_validate(solver, X, y, n_nonzero_coefs=4).range_too_short


@every_solver
def test_noiseless_and_constant_responses(solver):
    X, y, _ = problem(60, 100, 3, noise_std=0)
    assert cross_validate(solver, X, y).fit.residual_norm < 1e-6
    fit = cross_validate(solver, X, np.full(60, 2.5), fit_intercept=True).fit
    assert not fit.coef.any()
    assert fit.intercept == pytest.approx(2.5)


@pytest.mark.parametrize("store", STORAGE.values(), ids=STORAGE)
def test_storage_changes_nothing(store):
    X, y, _ = problem(40, 25, 3)
    dense, other = (cross_validate(iss_path, A, y, fit_intercept=True) for A in (X, store(X)))
    np.testing.assert_allclose(other.fold_errors, dense.fold_errors, rtol=1e-7)


def test_threads_change_no_bit_and_units_change_no_choice():
    X, y, _ = problem(100, 400, 5)
    one, two = (cross_validate(iss_path, X, y, n_threads=count) for count in (1, 2))
    np.testing.assert_array_equal(one.fold_errors, two.fold_errors)
    for scale in (1e-150, 1e150):
        scaled = cross_validate(iss_path, X, y * scale)
        assert (scaled.min_index, scaled.one_se_index) == (one.min_index, one.one_se_index)


def test_splitters_names_and_constraints():
    X, y, true = problem(60, 12, 4)
    frame = pd.DataFrame(X).add_prefix("x")
    banned, forced = f"x{min(true)}", f"x{min(set(range(12)) - true)}"
    for splitting in ({"cv": GroupKFold(3), "sample_groups": np.arange(60) % 6},
                      {"cv": TimeSeriesSplit(3)}):  # fmt: skip
        result = cross_validate(
            iss_path, frame, y, include=[forced], exclude=[banned], positive=True, **splitting
        )
        assert len(result.fold_errors) == 3
        assert forced in result.fit.support_names
        assert banned not in result.fit.support_names


@every_solver
def test_the_result_plots_and_pickles(solver):
    X, y, _ = problem(50, 10, 3)
    result = pickle.loads(pickle.dumps(cross_validate(solver, X, y)))
    ax = Figure().subplots()
    assert result.plot(ax) is ax
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), result.mean_error)
    assert np.isfinite(ax.lines[0].get_xdata()).all()
    assert f"size={len(result.fit.support)}" in repr(result)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"cv": 1}, ValueError, "cv"),
        ({"cv": 2.5}, ValueError, "cv"),
        ({"cv": 31}, ValueError, "n_samples=30"),
        ({"cv": "five"}, TypeError, "cv must be"),
        ({"cv": []}, ValueError, "no folds"),
        ({"cv": [([0, 1], [30])]}, ValueError, "indices of the 30 rows"),
        ({"choose": "best"}, ValueError, "choose"),
        ({"cv": [([0], [1])], "sample_groups": np.arange(30)}, ValueError, "needs a splitter"),
        ({"sample_groups": np.arange(29)}, ValueError, "29 labels for 30 rows"),
        ({"cv": 3, "sample_groups": np.arange(30) % 2}, ValueError, "n_groups=2"),
        ({"solver": sparsepath.omp}, TypeError, "solver must"),
        ({"solver": "omp"}, TypeError, "solver must"),
        ({"y": np.ones((30, 2))}, ValueError, r"y has shape \(30, 2\)"),
        ({"y": [0, 1] * 14 + [0, 2], "loss": "multinomial", "cv": KFold()}, ValueError, "class 2"),
    ],
)
def test_misuse(options, error, message):
    X, y, _ = problem(30, 50, 2)
    with pytest.raises(error, match=message):
        cross_validate(**{"solver": omp_path, "X": X, "y": y} | options)
