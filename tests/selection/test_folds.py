"""The default folds: on sorted rows, small classes, groups of rows and counts."""

import numpy as np
import pytest
from selection_oracles import labelled, problem
from sklearn.model_selection import KFold

from sparsepath import cross_validate, lb_path, omp_path


def training_counts(X, y, **options):
    """(folds, n): how often each row is trained on."""
    seen = []

    def spy(design, y, **options):
        seen.append(design.sample_counts)
        return omp_path(design, y, **options)

    cross_validate(spy, X, y, n_nonzero_coefs=X.shape[1] + 1, n_threads=1, **options)
    return np.array(seen[1:])


def test_rows_sorted_by_the_response_give_a_fair_error():
    X, y, true = problem(300, 20, 3, noise_std=3)
    order = y.argsort()
    result = cross_validate(omp_path, X[order], y[order], fit_intercept=True, choose="one_se")
    assert set(result.fit.support) == true
    assert result.mean_error.min() == pytest.approx(9, rel=0.2)


@pytest.mark.parametrize("seed", [int, np.random.default_rng, np.random.RandomState])
def test_the_seed_decides(seed):
    X, y, _ = problem(43, 4, 2)
    one, again, other = (training_counts(X, y, random_state=seed(k)) for k in (1, 1, 2))
    np.testing.assert_array_equal(one, again)
    assert (one != other).any()
    assert (one.sum(axis=0) == 4).all()
    assert sorted(43 - one.sum(axis=1)) == [8, 8, 9, 9, 9]


def test_none_a_generator_and_few_rows():
    X, y, _ = problem(40, 10, 2)
    errors = [
        cross_validate(omp_path, X, y, cv=cv).fold_errors
        for cv in (None, 5, KFold(4), KFold(4).split(X))
    ]
    np.testing.assert_array_equal(errors[0], errors[1])
    np.testing.assert_array_equal(errors[2], errors[3])
    assert len(cross_validate(omp_path, X[:3], y[:3]).fold_errors) == 3


@pytest.mark.parametrize("seed", range(5))
def test_every_class_is_always_trained_on(seed):
    X, y = labelled(60, 6, 2)
    y[:6] = 2, 3, 3, 4, 4, 4
    options = {"loss": "multinomial", "fit_intercept": True, "random_state": seed}
    held_out = 1 - training_counts(X, y, **options)
    assert held_out.sum(axis=0).tolist() == [0] + [1] * 59
    for label in range(5):
        assert np.ptp(held_out[:, y == label].sum(axis=1)) <= 1
    assert {0, 1} <= set(cross_validate(lb_path, X, y, **options).fit.support)


def test_groups_of_rows_stay_whole():
    X, y = labelled(90, 4, 2)
    patients = np.random.default_rng(0).integers(20, size=90)
    y[np.flatnonzero(patients == 7)[:2]] = 2
    held_out = 1 - training_counts(X, y, sample_groups=patients, loss="multinomial")
    assert len(held_out) == 5
    np.testing.assert_array_equal(held_out.sum(axis=0), patients != 7)
    assert not np.ptp([held_out[:, k] for k in np.flatnonzero(patients == 3)], axis=0).any()
    assert all(set(patients[part > 0]).isdisjoint(patients[part == 0]) for part in held_out)


def test_counts_are_split_like_repeated_rows():
    X, y, _ = problem(30, 6, 3, noise_std=2)
    rng = np.random.default_rng(0)
    counts, weights = rng.integers(40, size=30), rng.uniform(1, 3, 30)
    train = training_counts(X, y, sample_counts=counts, sample_weight=weights)
    np.testing.assert_array_equal(train.sum(axis=0), 4 * counts)
    assert np.ptp(train.sum(axis=1)) <= 1
    assert (train[:, counts > 20] > 0).all()

    # The same folds, on rows that are really repeated.
    rows = np.concatenate([np.arange(30).repeat(counts - part.astype(int)) for part in train])
    fold_of = np.arange(5).repeat((counts - train).sum(axis=1).astype(int))
    folds = [(fold_of != k, fold_of == k) for k in range(5)]
    counted = cross_validate(omp_path, X, y, sample_counts=counts, sample_weight=weights)
    repeated = cross_validate(omp_path, X[rows], y[rows], cv=folds, sample_weight=weights[rows])
    np.testing.assert_allclose(counted.fold_errors, repeated.fold_errors)
    np.testing.assert_allclose(counted.mean_error, repeated.mean_error)


def test_a_row_of_weight_zero_is_a_dropped_row():
    X, y, _ = problem(50, 10, 3)
    kept = np.arange(50) % 7 > 0
    weighted = cross_validate(omp_path, X, np.where(kept, y, 1e3), sample_weight=3.0 * kept)
    dropped = cross_validate(omp_path, X[kept], y[kept])
    np.testing.assert_allclose(weighted.fold_errors, dropped.fold_errors)
