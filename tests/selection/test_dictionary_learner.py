"""`DictionaryLearner` finds planted atoms, at once or in pieces, and is a proper transformer."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from sparsepath.estimators import DictionaryLearner


def planted(count, seed=0, noise=0.02):
    """Aharon, Elad and Bruckstein's experiment: sums of 3 of 50 atoms of length 20."""
    rng = np.random.default_rng(seed)
    atoms = rng.standard_normal((50, 20))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    codes = (rng.random((count, 50)).argsort(axis=1) < 3) * rng.standard_normal((count, 50))
    return atoms, codes @ atoms + noise * rng.standard_normal((count, 20))


def learner(**options):
    return DictionaryLearner(50, n_nonzero_coefs=3, **options)


def recovered(atoms, model):
    return np.mean(np.abs(atoms @ model.components_.T).max(axis=1) > 0.99)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", [0, 0.02])
def test_it_recovers_a_planted_dictionary(seed, noise):
    atoms, X = planted(3000, seed, noise)
    model = learner().fit(X)
    assert recovered(atoms, model) >= 0.9
    assert_allclose(np.linalg.norm(model.components_, axis=1), 1)
    codes = model.transform(X)
    assert np.count_nonzero(codes, axis=1).max() == 3
    assert np.linalg.norm(X - model.inverse_transform(codes)) < 0.2 * np.linalg.norm(X)


@pytest.mark.parametrize("size", [20, 1000])
def test_partial_fit_recovers_it_from_a_stream(size):
    atoms, X = planted(20_000)
    model = learner()
    for rows in np.split(X, len(X) // size):
        model.partial_fit(rows)
    assert recovered(atoms, model) >= 0.9


def test_copies_and_unused_atoms_are_replaced():
    atoms, X = planted(3000)
    start = np.pad(atoms, [(0, 0), (0, 1)])
    start[:5], start[5:8] = start[10], np.eye(21)[20]
    model = learner(dict_init=start, max_iter=20).fit(np.pad(X, [(0, 0), (0, 1)]))
    assert recovered(np.pad(atoms, [(0, 0), (0, 1)]), model) >= 0.98


def test_units_storage_and_threads_do_not_matter():
    X = planted(900)[1]
    expected = learner(max_iter=2, max_residual_norm=0.1, n_threads=1).fit(X).components_
    for data, scale in (
        (X * 2.0**600, 2.0**600),
        (X * 2.0**-600, 2.0**-600),
        (sparse.csc_array(X), 1),
    ):
        model = learner(max_iter=2, max_residual_norm=0.1 * scale, n_threads=2).fit(data)
        assert_allclose(model.components_, expected, atol=1e-9)


def test_a_pickled_learner_carries_on():
    X = planted(600)[1]
    model = learner().partial_fit(X[:300])
    twin = pickle.loads(pickle.dumps(model))
    assert_array_equal(
        twin.partial_fit(X[300:]).components_, model.partial_fit(X[300:]).components_
    )


@pytest.mark.parametrize("X", [np.zeros((5, 4)), np.ones((1, 4)), np.ones((300, 1))])
def test_degenerate_rows_give_unit_atoms_and_exact_codes(X):
    model = DictionaryLearner().fit(X)
    assert_allclose(np.linalg.norm(model.components_, axis=1), 1)
    assert_allclose(model.inverse_transform(model.transform(X)), X)


@pytest.mark.parametrize(
    "option",
    [
        {"n_components": 0},
        {"max_iter": 0},
        {"batch_size": 0},
        {"n_nonzero_coefs": 1.5},
        {"dict_init": np.eye(3)},
    ],
    ids=lambda option: next(iter(option)),
)
def test_a_bad_option_is_named(option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        DictionaryLearner(**option).fit(np.eye(3))


def test_progress_counts_rows(capsys):
    learner(max_iter=2, progress=True).fit(planted(100)[1])
    assert "200/200" in capsys.readouterr().err


@parametrize_with_checks([DictionaryLearner(), DictionaryLearner(3, n_nonzero_coefs=2, max_iter=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
