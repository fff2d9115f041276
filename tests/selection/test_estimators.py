import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from selection_oracles import labelled, least_squares, problem
from sklearn.decomposition import SparseCoder
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression, OrthogonalMatchingPursuit
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import sparsepath
from sparsepath.estimators import (
    ISSRegressor,
    LassoRegressor,
    LBClassifier,
    LBRegressor,
    OMPClassifier,
    OMPCoder,
    OMPRegressor,
)

REGRESSORS = [OMPRegressor, ISSRegressor, LBRegressor]
CLASSIFIERS = [OMPClassifier, LBClassifier]
every_regressor = pytest.mark.parametrize("regressor", REGRESSORS)


@pytest.mark.parametrize(
    ("estimator", "chooses"),
    [
        *((estimator(), True) for estimator in [*REGRESSORS, LassoRegressor, *CLASSIFIERS]),
        (OMPRegressor(n_nonzero_coefs=3), False),
        (ISSRegressor(n_nonzero_coefs=3), False),
        (LassoRegressor(alpha=0.01, ridge=0.01), False),
        (OMPClassifier(n_nonzero_coefs=3, ridge=0.01), False),
        (OMPCoder(), False),
    ],
    ids=str,
)
def test_scikit_learn_checks(estimator, chooses):
    # A model that chooses its size must know how many rows were observed: that is sample_counts.
    repeated = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    expected = dict.fromkeys(repeated, "weights are relative") if chooses else {}
    results = check_estimator(estimator, expected_failed_checks=expected, on_skip=None)
    # scikit-learn itself skips that one unless SciPy was imported in array API mode.
    skipped = {result["check_name"] for result in results if result["status"] != "passed"}
    assert skipped <= {"check_array_api_input", *expected}


@every_regressor
@pytest.mark.parametrize(("n", "p", "s"), [(100, 600, 4), (400, 200, 70), (100, 30, 0)])
def test_with_no_arguments_the_model_is_the_oracle(regressor, n, p, s):
    X, y, true = problem(n, p, s, noise_std=0.3)
    model = regressor().fit(X, y + 7)
    np.testing.assert_allclose(model.coef_, least_squares(X, y, true, True)[0], atol=1e-9)
    assert set(model.support_) == true
    assert model.intercept_ == pytest.approx(7, abs=0.1)


@every_regressor
def test_noiseless_coefficients_of_very_different_sizes(regressor):
    X = problem(80, 40, 1)[0]
    model = regressor().fit(X, X[:, :3] @ [1000, 30, 1])
    assert model.support_.tolist() == [0, 1, 2]


def test_the_path_stops_early_and_loses_nothing():
    X, y, _ = problem(600, 1000, 8)
    model = OMPRegressor(prune=False).fit(X, y)
    assert model.fits_[0].problem.n_nonzero_coefs < 50
    whole = sparsepath.omp_path(X, y, fit_intercept=True, n_nonzero_coefs=300)
    np.testing.assert_allclose(model.coef_, sparsepath.select(whole).coef)


@pytest.mark.parametrize("regressor", [OMPRegressor, ISSRegressor])
@pytest.mark.parametrize(("n", "p", "s"), [(500, 2000, 70), (500, 300, 200)])
def test_the_search_outlasts_a_long_rise_of_the_criterion(regressor, n, p, s):
    X, y, true = problem(n, p, s, noise_std=0.1, coef_law="signs")
    early = sparsepath.select(sparsepath.omp_path(X, y, n_nonzero_coefs=32))
    assert len(early.support) < 10
    assert set(regressor().fit(X, y).support_) >= true


def test_pruning_removes_a_decoy():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 10))
    X[:, 2] = X[:, 0] + X[:, 1] + 0.5 * X[:, 2]
    y = X[:, 0] + X[:, 1] + 0.1 * rng.standard_normal(200)
    assert OMPRegressor(prune=False).fit(X, y).support_.tolist() == [0, 1, 2]
    assert OMPRegressor().fit(X, y).support_.tolist() == [0, 1]


def test_stopping_rules_and_criteria_mean_what_they_do_in_the_functions():
    X, y, true = problem(80, 60, 4)
    X = StandardScaler().fit_transform(X)
    theirs = OrthogonalMatchingPursuit(n_nonzero_coefs=9).fit(X, y)
    np.testing.assert_allclose(OMPRegressor(n_nonzero_coefs=9).fit(X, y).coef_, theirs.coef_)
    assert set(OMPRegressor(n_nonzero_coefs=9, criterion="ebic").fit(X, y).support_) == true
    last = sparsepath.lb_path(X, y, t_max=2, kappa=8, fit_intercept=True)[-1]
    np.testing.assert_allclose(LBRegressor(t_max=2, kappa=8).fit(X, y).coef_, last.coef)
    chosen = sparsepath.cross_validate(
        sparsepath.iss_path, X, y, cv=4, choose="one_se", fit_intercept=True
    )
    model = ISSRegressor(criterion="cv_one_se", cv=4).fit(X, y)
    np.testing.assert_allclose(model.coef_, chosen.fit.coef)


@every_regressor
@pytest.mark.parametrize("options", [{}, {"n_nonzero_coefs": 3}])
def test_several_targets_names_constraints_and_pickling(regressor, options):
    X = problem(100, 6, 1)[0]
    Y = X[:, :3] @ [[2, 0], [-3, 2], [1, 4]] + np.random.default_rng(1).normal(0, 0.1, (100, 2))
    frame = pd.DataFrame(X, columns=list("abcdef"))
    options = options | {"include": ["f"], "exclude": ["c"], "positive": True}
    model = pickle.loads(pickle.dumps(regressor(**options).fit(frame, Y)))
    assert model.coef_[:, :5].min() >= 0
    for target, fit in enumerate(model.fits_):
        assert "f" in fit.support_names
        assert "c" not in fit.support_names
        alone = regressor(**options).fit(frame, Y[:, target])
        np.testing.assert_allclose(model.predict(frame)[:, target], alone.predict(frame))
    assert regressor(**options).fit(frame, Y[:, :1]).predict(frame).shape == (100, 1)


def test_pipeline_grid_search_and_feature_selection():
    X, y, true = problem(100, 30, 3)
    frame = pd.DataFrame(X).add_prefix("x")
    pipeline = make_pipeline(StandardScaler(), OMPRegressor())
    search = GridSearchCV(pipeline, {"ompregressor__n_nonzero_coefs": [1, 3, 25]}, n_jobs=2)
    assert set(search.fit(frame, y).best_estimator_[-1].support_) == true
    selector = SelectFromModel(ISSRegressor()).fit(frame, y)
    assert set(selector.get_feature_names_out()) == {f"x{j}" for j in true}


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_classifiers_give_the_maximum_likelihood_fit_on_the_true_columns(classifier, n_classes):
    X, y = labelled(300, 40, n_classes)
    labels = np.array(["cat", "ant", "bee"])[y]
    model = classifier(criterion="ebic").fit(X, labels)
    assert model.support_.tolist() == list(range(n_classes))
    oracle = LogisticRegression(C=1e12, tol=1e-10).fit(X[:, :n_classes], labels)
    assert model.classes_.tolist() == oracle.classes_.tolist()
    expected = oracle.predict_proba(X[:, :n_classes])
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-5)


def test_bregman_classifier_cross_validates_even_if_a_class_is_rare():
    X, y = labelled(150, 10, 2)
    y[0] = 2
    model = LBClassifier().fit(X, y)
    np.testing.assert_array_equal(model.coef_, model.cv_.fit.coef.T)
    assert model.coef_.any()


@pytest.mark.parametrize(
    "model", [OMPRegressor(), ISSRegressor(criterion="cv"), LBRegressor(), OMPClassifier()], ids=str
)
def test_sparse_x_is_never_made_dense(model):
    rng = np.random.default_rng(0)
    n, p = 3000, 20_000
    rest = (rng.standard_normal(5 * p), (rng.integers(n, size=5 * p), np.arange(5 * p) // 5))
    signal = rng.standard_normal((n, 2))
    X = scipy.sparse.hstack([signal, scipy.sparse.csr_array(rest, shape=(n, p))], format="csr")
    y = np.sign(signal.sum(axis=1) + 0.5 * rng.standard_normal(n))
    tracemalloc.start()
    try:
        model.fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert set(model.support_) >= {0, 1}
    assert peak < 8 * n * p / 10


def test_coder_matches_sparse_coder_and_inverts():
    rng = np.random.default_rng(0)
    atoms = rng.standard_normal((50, 20))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    X = rng.standard_normal((30, 20))
    expected = SparseCoder(atoms, transform_n_nonzero_coefs=4).fit_transform(X)
    coder = OMPCoder(atoms, n_nonzero_coefs=4)
    np.testing.assert_allclose(coder.transform(X), expected)
    codes = coder.set_params(sparse_output=True).fit_transform(scipy.sparse.csr_array(X))
    np.testing.assert_allclose(codes.toarray(), expected)
    np.testing.assert_allclose(coder.inverse_transform(codes), expected @ atoms)
    assert len(coder.get_feature_names_out()) == 50
    with pytest.raises(ValueError, match=r"dictionary has shape \(20, 50\)"):
        OMPCoder(atoms.T).fit(X)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"criterion": "aic"}, ValueError),
        ({"prune": "no"}, TypeError),
        ({"include": ["a"]}, ValueError),
    ],
)
def test_bad_parameters_are_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        OMPRegressor(**options).fit(*problem(20, 5, 2)[:2])
