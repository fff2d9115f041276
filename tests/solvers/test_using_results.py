"""Predictions, frames, and a path at many times."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from calls import EVERY, PATHS, each_solver, regression, short_run
from numpy.testing import assert_allclose, assert_array_equal
from reference.storage import STORAGE

import sparsepath

X, y = regression(40, 12, 6, noise=1)
NAMES = [f"x{j}" for j in range(12)]
FRAME, NEW = pd.DataFrame(X, columns=NAMES), X[:7] + 1


def dense(coef):
    return coef if isinstance(coef, np.ndarray) else coef.toarray()


@each_solver(EVERY)
@pytest.mark.parametrize("storage", ["row_major", "memmap", "csr_array", "products_only"])
def test_predict_is_the_linear_predictor(solver, storage):
    result = short_run(solver, X, y + 3, fit_intercept=True)
    expected = NEW @ dense(result.coef) + result.intercept
    assert_allclose(result.predict(STORAGE[storage](NEW)), expected)
    assert_allclose(result.predict(sparsepath.Design(NEW)), expected)


def test_predict_matches_columns_by_name():
    fit = sparsepath.omp(FRAME, y, n_nonzero_coefs=3)
    shuffled = FRAME[NAMES[::-1]].assign(city="Oslo")
    for frame in (FRAME, X, shuffled, pl.DataFrame(shuffled.to_dict("list"))):
        assert_allclose(fit.predict(frame), X @ fit.coef)
    with pytest.raises(ValueError, match="lacks the model's column 'x4'"):
        fit.predict(FRAME.drop(columns="x4"))
    with pytest.raises(ValueError, match=r"\(40, 11\).*12 columns"):
        fit.predict(X[:, 1:])
    with pytest.raises(ValueError, match=r"X\[0, 0\] is NaN"):
        fit.predict(np.full((1, 12), np.nan))


def test_an_empty_model_predicts_its_intercept():
    fit = sparsepath.omp(X, y, n_nonzero_coefs=0, fit_intercept=True)
    assert_allclose(fit.predict(NEW), np.full(7, y.mean()))


@each_solver(PATHS)
@pytest.mark.parametrize("options", [{}, {"include": [3], "fit_intercept": True}])
def test_many_times_equal_one_at_a_time(solver, options):
    X, y = regression(30, 40, 12, noise=1)
    X = X + 0.7 * np.roll(X, 1, axis=1)
    path = short_run(solver, X, y, n_nonzero_coefs=28, **options)
    assert solver != "lasso" or not path.events.entered.all()
    times = np.random.default_rng(0).permutation(
        [*np.linspace(0, 1, 40) ** 4 * path.t[-1], *path.t]
    )
    models = pickle.loads(pickle.dumps(path.at(times)))
    assert_allclose(path.predict(X, times), X @ models.coef + models.intercept, atol=1e-12)
    for time, model in zip(times, models, strict=True):
        one = path.at(time)
        assert_allclose(model.coef, one.coef, atol=1e-13)
        assert_allclose(path.predict(X, time), model.predict(X), atol=1e-12)
        assert_allclose(model.residual_norm, np.linalg.norm(y - model.predict(X)), rtol=1e-8)
        assert_array_equal(model.support, one.support)
        assert_array_equal(model.selected, one.selected)
        assert model.stop_reason is one.stop_reason
    assert path.at([]).coef.shape == (40, 0)
    for bad in ([1e9], [0, -1], [np.nan], [[0.0]]):
        with pytest.raises(ValueError, match=r"\bt\b"):
            path.at(bad)


@pytest.mark.parametrize("normalize", [True, False])
def test_the_elastic_nets_residual_between_knots(normalize):
    uneven = X * np.arange(1, 13)
    path = sparsepath.lasso_path(uneven, y, ridge=0.5, include=[2], normalize=normalize)
    times = [*np.geomspace(path.t[1], 10 * path.t[-2], 25), np.inf]
    expected = np.linalg.norm(y[:, None] - path.predict(uneven, times), axis=0)
    assert_allclose(path.at(times).residual_norm, expected)
    assert_allclose(path.at(times[7]).residual_norm, expected[7])


def test_frames_have_a_row_for_each_column():
    fit = sparsepath.omp(FRAME, y, n_nonzero_coefs=3)
    assert fit.to_frame()["coef"].to_dict() == dict(zip(NAMES, fit.coef, strict=True))
    path = sparsepath.lasso_path(FRAME, y)
    assert_array_equal(path.to_frame().loc["x5", path.t], path.coef.toarray()[5])
    codes = sparsepath.omp(X, X[:, :4], n_nonzero_coefs=1)
    assert_allclose(codes.to_frame().loc[range(12), range(4)], np.eye(12, 4))


def test_several_classes():
    labels = np.array(list("abc"))[np.digitize(y, [-1, 1])]
    path = sparsepath.omp_path(FRAME, labels, loss="multinomial", max_steps=2, fit_intercept=True)
    scores = path.predict(NEW, [2, 0.5])
    assert scores.shape == (7, 2, 3)
    assert_allclose(scores[:, 0], NEW @ path[2].coef + path[2].intercept)
    assert_allclose(path.at([2])[0].predict(NEW), scores[:, 0])
    assert_array_equal(path[2].to_frame()["b"], path[2].coef[:, 1])
    assert_array_equal(path.to_frame()[2.0, "b"], path[2].coef[:, 1])


def test_a_batch_lists_each_signals_picks():
    codes = sparsepath.omp(np.eye(3), [[1, 0, 1], [3, 0, 0], [2, 0, 0]], n_nonzero_coefs=2)
    assert [picks.tolist() for picks in codes.selected] == [[1, 2], [], [0]]
