"""Weights, folds, feature selection and stored estimators."""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from selection_oracles import labelled, problem
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight

from sparsepath.estimators import (
    ISSRegressor,
    LassoRegressor,
    LBClassifier,
    LBRegressor,
    OMPClassifier,
    OMPRegressor,
)

EVERY = [OMPRegressor, ISSRegressor, LBRegressor, LassoRegressor, OMPClassifier, LBClassifier]
every = pytest.mark.parametrize("estimator", EVERY)
X, y = labelled(90, 12, 2)


@every
def test_counts_equal_repeated_rows(estimator):
    counts = np.random.default_rng(0).integers(0, 4, 90)
    fold = np.arange(90) % 3

    def split(fold):
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(3)]

    counted = estimator(cv=split(fold)).fit(X, y, sample_counts=counts)
    repeated = estimator(cv=split(fold.repeat(counts))).fit(X.repeat(counts, 0), y.repeat(counts))
    assert counted.coef_.any()
    assert_allclose(counted.coef_, repeated.coef_, atol=1e-5)


@every
def test_a_common_factor_of_the_weights_changes_nothing(estimator):
    weights = np.random.default_rng(0).integers(0, 4, 90)
    expected = estimator().fit(X, y, weights).coef_
    assert_allclose(estimator().fit(X, y, 1e-9 * weights).coef_, expected, atol=1e-6)
    assert_array_equal(estimator().fit(X, y, 3.0).coef_, estimator().fit(X, y).coef_)


@pytest.mark.parametrize("classifier", [OMPClassifier, LBClassifier])
@pytest.mark.parametrize("class_weight", ["balanced", {"no": 3.0}])
def test_class_weights_multiply_the_weights(classifier, class_weight):
    labels = np.where(X[:, 0] + y > 1.5, "yes", "no")
    expected = classifier().fit(X, labels, compute_sample_weight(class_weight, labels))
    model = classifier(class_weight=class_weight).fit(X, labels)
    assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-6)


@every
def test_folds_are_reproducible_and_of_any_kind(estimator):
    def errors(**options):
        return estimator(**options).fit(X, y).cv_.fold_errors

    assert_array_equal(errors(), errors(cv=5, n_threads=1))
    assert_array_equal(errors(random_state=7), errors(random_state=7))
    assert not np.array_equal(errors(random_state=7), errors())
    assert_array_equal(errors(cv=KFold(3).split(X)), errors(cv=KFold(3)))


def test_one_generator_of_folds_serves_every_target():
    model = OMPRegressor(cv=KFold(3).split(X)).fit(X, np.c_[y, X[:, 5] - y])
    assert [len(curve.fold_errors) for curve in model.cv_] == [3, 3]
    assert (len(model.path_), model.ridge_.shape) == (2, (2,))


@pytest.mark.parametrize("cv", [None, GroupKFold(4)])
def test_groups_of_rows_stay_in_one_fold(cv):
    """Each patient is measured four times, so a fold that splits one can look up its target."""
    patient = np.arange(120) // 4
    X, y, _ = problem(30, 200, 0)
    X, y = X[patient], y[patient]
    model = LassoRegressor(cv=cv)
    assert clone(model).set_params(cv=5).fit(X, y).cv_.mean_error.min() < 0.2 * y.var()
    assert model.fit(X, y, groups=patient).cv_.mean_error.min() > 0.7 * y.var()
    with sklearn.config_context(enable_metadata_routing=True):
        options = {"cv": GroupKFold(3), "params": {"groups": patient}, "return_estimator": True}
        fitted = cross_validate(make_pipeline(model), X, y, **options)["estimator"]
    assert all(each[-1].cv_.mean_error.min() > 0.3 * y.var() for each in fitted)


@every
def test_estimators_select_features_by_name(estimator):
    frame = pd.DataFrame(X).add_prefix("x")
    model = estimator(exclude=["x5"]).set_output(transform="pandas").fit(frame, y)
    used = np.atleast_2d(model.coef_).any(axis=0)
    assert 0 < used.sum() < 12
    assert_array_equal(model.get_support(), used)
    pd.testing.assert_frame_equal(model.transform(frame), frame.loc[:, used])
    assert model.path_.feature_names == model.cv_.fit.feature_names == tuple(frame)


@pytest.mark.parametrize(
    "regressor", [OMPRegressor, ISSRegressor, LBRegressor, partial(LassoRegressor, ridge=0)]
)
def test_a_penalty_factor_decides_between_copies(regressor):
    twins = np.c_[X[:, 0], X[:, 0]]
    model = regressor(penalty_factor=[50, 1]).fit(twins, X[:, 0] + 0.3 * X[:, 1])
    assert model.support_.tolist() == [1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("estimator", [each for each in EVERY if each is not LassoRegressor])
def test_an_estimator_stored_in_format_1_has_todays_parameters(estimator):
    frozen = Path(__file__).parents[1] / "solvers" / "frozen" / "format_1.pickle"
    old = pickle.loads(pickle.loads(frozen.read_bytes())[estimator.__name__][0])
    assert old.get_params() == estimator(cv=5).get_params()
    assert repr(clone(old)) == repr(old)
    assert (old.path_, old.cv_, np.max(old.ridge_)) == (None, None, 0)
    assert_array_equal(np.flatnonzero(old.get_support()), old.support_)
    assert_array_equal(old.fit(X, y).coef_, estimator().fit(X, y).coef_)
