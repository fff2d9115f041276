"""P-values by sample splitting, against statsmodels, and the bound of stability selection."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from selection_oracles import STORAGE, labelled, problem

from sparsepath import omp_path, significance, stability_selection
from sparsepath._design import Design
from sparsepath._losses import loss_named
from sparsepath.selection._folds import Observations

PRICE = 1 - np.log(0.05)


def halves_that_test(X, y, loss, count):
    observed = Observations(Design(X), y, loss_named(loss))
    return [observed.deal(2, seed) > 0 for seed in observed.seeds_of_halves(count, 0)]


def test_the_recipe_step_by_step():
    X, y, _ = problem(80, 100, 3, noise_std=1.5, correlation=0.5)
    halves = halves_that_test(X, y, "squared", 20)
    options = {"n_nonzero_coefs": 6, "fit_intercept": True}
    picks = [omp_path(X[pick], y[pick], **options)[-1].support for _, pick in halves]
    counts = np.bincount(np.concatenate(picks))
    frequent = [j for j in np.argsort(-counts, kind="stable") if counts[j] >= 4]
    splits = np.full((20, 100), np.inf)
    for row, (test, _), columns in zip(splits, halves, picks, strict=True):
        rivals, scores = [j for j in frequent if j not in columns][:3], []
        for model in (columns, [*columns, *rivals]):
            A = np.column_stack([X[test][:, model], np.ones(40)])
            (coef, rss), degrees = np.linalg.lstsq(A, y[test])[:2], 39 - len(model)
            scores.append((coef / np.sqrt(np.linalg.inv(A.T @ A).diagonal() * rss / degrees))[:6])
        row[columns] = 6 * 2 * scipy.stats.t.sf(np.abs(scores).min(axis=0), degrees)
    shares = np.arange(1, 21) / 20
    quantiles = np.sort(splits, axis=0) / shares[:, None]
    result = significance(X, y, n_splits=20)
    np.testing.assert_allclose(result.p_value, np.minimum(PRICE * quantiles.min(axis=0), 1))
    significant = result.p_value < 0.05
    assert significant.sum() >= 2
    np.testing.assert_array_equal(significant, (result.lower > 0) | (result.upper < 0))


def test_a_limit_is_where_the_p_value_meets_the_level():
    X, y, true = problem(100, 8, 3, noise_std=2)
    result, column = significance(X, y, level=0.9), min(true)
    for limit in (result.lower[column], result.upper[column]):
        assert significance(X, y - limit * X[:, column]).p_value[column] == pytest.approx(0.1)


@pytest.mark.parametrize(("loss", "n_classes"), [("logistic", 2), ("multinomial", 3)])
def test_one_split_is_walds_test(loss, n_classes):
    api = pytest.importorskip("statsmodels.api")
    X, y = labelled(600, 6, n_classes)
    X = X * [1, 10, 0.1, 1, 1, 1] + 2
    test = halves_that_test(X, y, loss, 1)[0][0]
    oracle = api.MNLogit(y[test], api.add_constant(X[test])).fit(disp=0, tol=1e-12)
    groups = np.array([0, 1, 2, 3, 3, 3])
    result = significance(X, y, loss=loss, groups=groups, n_splits=1)
    for group in range(4):
        contrast = np.eye(7 * (n_classes - 1))[
            np.tile(np.r_[False, groups == group], n_classes - 1)
        ]
        p_value = oracle.wald_test(contrast, use_f=False, scalar=True).pvalue
        expected = min(PRICE * 4 * p_value, 1)
        np.testing.assert_allclose(result.p_value[groups == group], expected, rtol=1e-4)
    if n_classes == 2:
        width = scipy.stats.norm.isf(0.025 / 6 / PRICE) * oracle.bse[1:, 0]
        np.testing.assert_allclose(result.upper, oracle.params[1:, 0] + width, rtol=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
def test_few_runs_have_a_false_finding_or_miss_a_coefficient(weighted):
    faults = 0
    for seed in range(30):
        X, y, true = problem(100, 120, 3, noise_std=0, correlation=0.8, seed=seed)
        rng = np.random.default_rng(seed + 1000)
        coef = np.zeros(120)
        coef[list(true)] = np.linalg.lstsq(X[:, list(true)], y)[0]
        weights = np.exp(rng.standard_normal(100)) if weighted else None
        result = significance(
            X, y + 5 + rng.normal(0, 0.5, 100), n_splits=20, sample_weight=weights
        )
        assert (result.p_value[list(true)] < 0.05).any()
        faults += ((result.lower > coef) | (result.upper < coef)).any()
    assert faults <= 2


@pytest.mark.parametrize("store", STORAGE.values(), ids=STORAGE)
def test_storage_threads_and_units_change_nothing(store):
    X, y, _ = problem(80, 300, 2)
    dense = significance(X, y, n_splits=6, n_threads=1)
    other = significance(store(X * 1e-100), y * 1e100, n_splits=6, n_threads=2)
    np.testing.assert_allclose(other.p_value, dense.p_value, rtol=1e-6)
    np.testing.assert_allclose(other.lower / 1e200, dense.lower, rtol=1e-6)


def test_the_table_names_columns_and_keeps_included_ones():
    X, y, true = problem(80, 60, 2)
    frame = pd.DataFrame(X).add_prefix("gene ")
    idle = min(set(range(60)) - true)
    result = significance(frame, y, include=[f"gene {idle}"], exclude=[f"gene {max(true)}"])
    assert repr(result).splitlines()[2].startswith(f"gene {min(true)} ")
    table = result.to_frame()
    assert table.frequency[[f"gene {idle}", f"gene {max(true)}"]].tolist() == [1, 0]
    assert -np.inf < table.lower[f"gene {idle}"] < 0 < table.upper[f"gene {idle}"] < np.inf


def test_degenerate_data():
    X, y, true = problem(60, 40, 2, noise_std=0)
    assert set(np.flatnonzero(significance(X, y).p_value < 0.05)) == true
    assert (significance(X, np.full(60, 0.1)).p_value == 1).all()
    assert (significance(X[:4], y[:4]).p_value == 1).all()
    assert "0 of 40" in repr(significance(X, X[:, 0] > 0, loss="logistic"))


def test_misuse():
    X, y, _ = problem(20, 5, 2)
    with pytest.raises(ValueError, match="level"):
        significance(X, y, level=95)
    with pytest.raises(ValueError, match="n_splits"):
        significance(X, y, n_splits=0)
    with pytest.raises(TypeError, match="complex"):
        significance(X, 1j * y)


def test_the_bound_on_false_selections():
    X, y, _ = problem(60, 53, 2)
    options = {"include": [0], "exclude": [1, 2], "n_nonzero_coefs": 6, "n_subsamples": 10}
    result = stability_selection(omp_path, X, y, **options)
    assert result.false_selection_bound(0.75) == pytest.approx(5**2 / (0.5 * 50))
    assert result.false_selection_bound(0.5) == 50
    assert "false_selection_bound=2.5" in repr(result)


def test_long_data_pick_enough_columns_for_many_true_ones():
    X, y, true = problem(1200, 300, 40)
    result = significance(X, y, n_splits=4)
    assert result.problem.n_nonzero_coefs == 80
    assert set(np.flatnonzero(result.p_value < 0.05)) == true
