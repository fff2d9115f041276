"""The estimators' defaults, on the data that mislead a criterion or a cross-validation alone."""

import itertools
import math

import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermevander
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, qmc
from sklearn.datasets import load_diabetes, load_iris
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import ElasticNet, LassoCV, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

from sparsepath import designs
from sparsepath.estimators import (
    ISSRegressor,
    LassoRegressor,
    LBClassifier,
    LBRegressor,
    OMPClassifier,
    OMPRegressor,
)

guarded = pytest.mark.parametrize("regressor", [OMPRegressor, ISSRegressor, LBRegressor])
classifiers = pytest.mark.parametrize("classifier", [OMPClassifier, LBClassifier])


def expression(class_sizes, p=600, seed=0):
    """Like gene expression: each class raises 20 columns of its own, so a few separate them."""
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    X = np.random.default_rng(seed).standard_normal((len(y), p))
    return X + 1.5 * (np.arange(p) // 20 == y[:, None]), y


def latent_factors():
    """Every column is a noisy view of the four factors that y follows."""
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((1060, 4))
    X = factors @ rng.standard_normal((4, 300)) + 3 * rng.standard_normal((1060, 300))
    y = factors.sum(axis=1) + 0.3 * rng.standard_normal(1060)
    return X, y


@guarded
def test_many_true_columns_are_not_lost(regressor):
    scores = []
    for seed in range(8):
        data = designs.gaussian(1060, 40, 20, coef_law="signs", noise_std=1, seed=seed)
        scores.append(regressor().fit(data.X[:60], data.y[:60]).score(data.X[60:], data.y[60:]))
    assert np.mean(scores) > 0.8


@guarded
def test_many_weak_columns_predict_better_than_the_lasso(regressor):
    X, y = latent_factors()
    ours, sparse, lasso = (
        1 - model.fit(X[:60], y[:60]).score(X[60:], y[60:])
        for model in (regressor(), regressor(criterion="ebicc"), LassoCV(alphas=20, tol=1e-2))
    )
    assert ours < min(0.6 * sparse, lasso)


@guarded
def test_pure_noise_gives_the_empty_model(regressor):
    draws = (designs.gaussian(80, 200, 0, noise_std=1, seed=seed) for seed in range(10))
    assert sum(len(regressor().fit(data.X, data.y).support_) == 0 for data in draws) >= 8


@pytest.mark.parametrize("regressor", [OMPRegressor, ISSRegressor])
def test_a_chosen_ridge_is_the_ridge_regression_on_the_support(regressor):
    X, y = (part[:60] for part in latent_factors())
    for model in (regressor(ridge=0.3).fit(X, y), regressor().fit(X, y)):
        columns = scale(model.transform(X))
        assert model.ridge_ > 0
        assert_allclose(model.predict(X), Ridge(60 * model.ridge_).fit(columns, y).predict(columns))
        assert_array_equal(model.cv_.fit.coef, model.coef_)
        assert len(model.cv_.mean_error) == len(model.path_)


@guarded
@pytest.mark.parametrize("unit", [1e-120, 1e120])
def test_the_choice_does_not_depend_on_units(regressor, unit):
    data = designs.gaussian(60, 40, 20, coef_law="signs", noise_std=1, seed=0)
    scales = np.geomspace(1e-3, 1e3, 40)
    scaled = regressor().fit(data.X * scales, data.y * unit)
    assert_allclose(scaled.coef_ * scales / unit, regressor().fit(data.X, data.y).coef_, rtol=1e-5)


def test_whole_weights_are_relative():
    data = designs.gaussian(200, 1000, 5, noise_std=1, seed=0)
    plain = OMPRegressor().fit(data.X, data.y)
    for weight in (2, np.full(200, 2.0), np.full(200, 2.0001)):
        assert_allclose(OMPRegressor().fit(data.X, data.y, weight).coef_, plain.coef_)
    weights = np.random.default_rng(0).integers(1, 4, 200)
    assert set(OMPRegressor().fit(data.X, data.y, weights).support_) == set(data.support)
    bag = BaggingRegressor(OMPRegressor(), random_state=0).fit(data.X, data.y)
    assert np.median([len(model.support_) for model in bag.estimators_]) == 5


def test_balanced_weights_select_no_noise():
    rng, y = np.random.default_rng(0), np.arange(400) < 20
    model = OMPClassifier(class_weight="balanced")
    sizes = [len(model.fit(rng.standard_normal((400, 100)), y).support_) for _ in range(6)]
    assert sizes.count(0) >= 5


@pytest.mark.parametrize(
    "model",
    [
        OMPClassifier(),
        OMPClassifier(criterion="cv"),
        OMPClassifier(criterion="bic"),
        OMPClassifier(n_nonzero_coefs=10),
        LBClassifier(),
        LBClassifier(criterion="bic"),
    ],
    ids=str,
)
@pytest.mark.parametrize("class_sizes", [(20, 20), (15, 15, 15)])
def test_separated_classes_give_honest_probabilities(model, class_sizes):
    X, y = expression([200] * len(class_sizes), seed=1)
    probabilities = model.fit(*expression(class_sizes)).predict_proba(X)
    assert log_loss(y, probabilities) < 0.8 * math.log(len(class_sizes))


def test_the_classifier_is_the_ridge_logistic_regression_on_its_support():
    X, y = load_iris(return_X_y=True)
    model = OMPClassifier().fit(X, y)
    columns = scale(model.transform(X))
    oracle = LogisticRegression(C=1 / (150 * model.ridge_), tol=1e-10, solver="newton-cholesky")
    assert_allclose(
        model.predict_proba(X), oracle.fit(columns, y).predict_proba(columns), atol=1e-4
    )


@classifiers
@pytest.mark.parametrize("rare", [4, 1])
def test_a_small_class_does_not_spoil_the_others(classifier, rare):
    model = classifier().fit(*expression([18, 18, 18, rare]))
    assert model.score(*expression([50, 50, 50], seed=1)) > 0.9


def test_correlated_spectra_take_few_iterations():
    rng, y = np.random.default_rng(0), np.arange(45) % 3
    bands = np.exp(-(((np.arange(900) - 150 * np.arange(1, 6)[:, None]) / 60) ** 2))
    amounts = 1 + 0.05 * rng.standard_normal((45, 5)) + 0.3 * np.eye(3, 5)[y]
    X = amounts @ bands + 1e-3 * rng.standard_normal((45, 900))
    model = LBClassifier().fit(X[:30], y[:30])
    assert model.score(X[30:], y[30:]) == 1
    assert len(model.path_.steps) < 20_000


@pytest.mark.parametrize("criterion", [None, "cv_one_se"])
def test_rows_sorted_by_target_give_as_good_a_model(criterion):
    X, y = load_diabetes(return_X_y=True)
    order = y.argsort()
    assert OMPRegressor(criterion=criterion).fit(X[order], y[order]).score(X, y) > 0.45


@pytest.mark.parametrize("regressor", [OMPRegressor, LBRegressor])
def test_factors_of_many_levels_do_not_hide_a_column(regressor):
    rng, found = np.random.default_rng(0), 0
    model = regressor(groups=np.r_[np.arange(5), np.repeat(np.arange(5, 10), 39)])
    for _ in range(6):
        x = rng.standard_normal((400, 5))
        X = np.hstack([x] + [np.eye(40)[rng.permutation(400) % 40][:, 1:] for _ in range(5)])
        found += model.fit(X, 0.3 * x[:, 0] + rng.standard_normal(400)).coef_[0] != 0
    assert found >= 5


def test_an_orthonormal_basis_is_best_left_in_its_own_scale():
    degrees = [d for d in itertools.product(range(6), repeat=5) if 0 < sum(d) <= 5]

    def sample(Z):
        hermite = hermevander(Z, 5) / np.sqrt([math.factorial(i) for i in range(6)])
        X = np.column_stack([hermite[:, range(5), d].prod(axis=1) for d in degrees])
        return X, np.exp(Z @ [0.06, -0.05, -0.15, -0.12, 0.2])

    test = sample(np.random.default_rng(0).standard_normal((2000, 5)))
    trains = [sample(norm.ppf(qmc.LatinHypercube(5, seed=s).random(60))) for s in range(7)]
    model = OMPRegressor(normalize=False)
    assert np.median([1 - model.fit(*train).score(*test) for train in trains]) < 0.005


@pytest.mark.parametrize("given", [{}, {"alpha": 2.0}, {"ridge": 0.5}, {"alpha": 2.0, "ridge": 0}])
def test_the_lasso_regressor_is_the_exact_elastic_net(given):
    X, y = load_diabetes(return_X_y=True)
    X, y = scale(X[:80]), y[:80]
    model = LassoRegressor(**given).fit(X, y)
    alpha, ridge = model.alpha_, model.ridge_
    assert (alpha, ridge) == pytest.approx((given.get("alpha", alpha), given.get("ridge", ridge)))
    oracle = ElasticNet(alpha + ridge, l1_ratio=alpha / (alpha + ridge), tol=1e-13, max_iter=10**5)
    assert len(model.support_) >= 3
    assert_allclose(model.coef_, oracle.fit(X, y).coef_, atol=1e-6)
