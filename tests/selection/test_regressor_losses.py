"""The regressors' `loss`, `huber_delta` and `offset`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference.responses import LOSSES, deviance_and_errors, draw, sparse_problem, structured
from scipy import sparse
from sklearn.model_selection import cross_val_score

import sparsepath
from sparsepath.estimators import ISSRegressor, LBRegressor, OMPRegressor

each_loss = pytest.mark.parametrize("loss", LOSSES)
each_regressor = pytest.mark.parametrize("regressor", [OMPRegressor, LBRegressor])


@each_loss
@each_regressor
def test_the_default_finds_a_sparse_truth(loss, regressor):
    X, y = sparse_problem(loss, 400, 200)
    model = regressor(loss=loss).fit(X, y)
    assert model.support_.tolist() == [0, 1, 2, 3]
    assert_allclose(regressor(loss=loss).fit(sparse.csr_array(X), y).coef_, model.coef_, atol=1e-8)
    linear = X @ model.coef_ + model.intercept_
    restored = pickle.loads(pickle.dumps(model))
    assert_allclose(restored.predict(X), np.exp(linear) if loss == "poisson" else linear)


@each_loss
@each_regressor
def test_the_default_keeps_many_weak_columns(rng, loss, regressor):
    X = rng.standard_normal((1400, 40))
    y = draw(loss, X @ rng.choice([-0.1, 0.1], 40), rng)
    models = [regressor(loss=loss, criterion=name).fit(X[:400], y[:400]) for name in (None, "ebic")]
    guarded, sparse_only = (
        deviance_and_errors(loss, X[400:] @ m.coef_ + m.intercept_, y[400:], delta=0.5)[0]
        for m in models
    )
    assert len(models[0].support_) >= 15 > len(models[1].support_)
    assert guarded <= 1.001 * sparse_only


@pytest.mark.parametrize("outlier", [20, 1e6])
@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_huber_recovers_through_outliers_in_any_units(rng, outlier, unit):
    X = rng.standard_normal((200, 1000))
    y = X[:, :5] @ [1, -2, 1.5, 1, -1] + rng.standard_normal(200) + outlier * (np.arange(200) < 10)
    assert OMPRegressor(loss="huber").fit(X, unit * y).support_.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("loss", ["squared", "poisson", "cox"])
def test_an_offset_in_fit_and_predict(rng, loss):
    X, offset = rng.standard_normal((300, 30)), rng.uniform(-2, 2, 300)
    linear = X[:, 0] + offset
    y = linear + rng.standard_normal(300) if loss == "squared" else draw(loss, linear, rng)
    model = OMPRegressor(loss=loss).fit(X, y, offset=pd.Series(offset))
    fit = sparsepath.omp(X, y, n_nonzero_coefs=1, loss=loss, offset=offset, fit_intercept=True)
    assert_allclose(model.coef_, fit.coef, atol=1e-8)
    linear = fit.predict(X) + offset
    assert_allclose(model.predict(X, offset), np.exp(linear) if loss == "poisson" else linear)
    assert model.score(X, y, offset=offset) > model.score(X, y)


def test_an_offset_for_several_targets_and_any_solver():
    X, y = sparse_problem("huber")
    Y, offset = np.column_stack([y, -y]), X[:, 9] ** 2
    model = ISSRegressor(n_nonzero_coefs=3).fit(X, Y, offset=offset)
    plain = ISSRegressor(n_nonzero_coefs=3).fit(X, Y - offset[:, None])
    assert_allclose(model.predict(X, offset), plain.predict(X) + offset[:, None])


def test_several_targets_of_counts():
    X, y = sparse_problem("poisson")
    model = OMPRegressor(loss="poisson", n_nonzero_coefs=3)
    both = model.fit(X, np.column_stack([y, y[::-1]])).coef_
    assert_array_equal(both[1], model.fit(X, y[::-1]).coef_)


def test_cox_scores_by_concordance():
    X, y = sparse_problem("cox")
    X, weights = X.round(), 1 + np.arange(150) % 3
    model = OMPRegressor(loss="cox", n_nonzero_coefs=2).fit(X, structured(y))
    risks, (times, events) = model.predict(X), y.T
    outlasts = (times > times[:, None]) | ((times == times[:, None]) & (events == 0))
    known = np.outer(weights * events, weights) * outlasts
    right = (np.sign(risks[:, None] - risks) + 1) / 2
    assert model.score(X, y, weights) == pytest.approx((known * right).sum() / known.sum())
    assert cross_val_score(model, X, structured(y)).mean() > 0.6


@each_regressor
def test_a_level_with_no_counts_gets_a_finite_model(regressor):
    X, y = sparse_problem("poisson")
    X[:, 29], y[:60] = np.arange(150) < 60, 0
    model = regressor(loss="poisson").fit(X, y)
    assert {0, 1, 29} <= set(model.support_)
    assert model.predict(X)[:60].mean() < 0.2


@pytest.mark.parametrize(
    ("options", "fitting", "message"),
    [
        ({"loss": "logistic"}, {}, "loss must be one of"),
        ({"loss": "poisson"}, {}, "counts"),
        ({"loss": "cox"}, {}, "time then event"),
        ({"loss": "huber"}, {"offset": 1}, "offset"),
        ({"huber_delta": 1}, {}, "huber_delta"),
        ({}, {"offset": [1, 2]}, "offset must have shape"),
    ],
)
def test_errors_name_the_cause(options, fitting, message):
    with pytest.raises(ValueError, match=message):
        OMPRegressor(**options).fit(np.eye(6), np.arange(6) - 1, **fitting)
