"""Estimators read data as users hold it, and describe themselves to editors."""

import typing

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sparsepath import estimators

EVERY = [getattr(estimators, name) for name in estimators.__all__]
SUPERVISED = [estimator for estimator in EVERY if hasattr(estimator, "predict")]
FRAMES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])

X = np.random.default_rng(0).standard_normal((40, 3))
y = (X[:, 1] + 0.5 * X[:, 2] > 0).astype(int)
COLUMNS = dict(zip(("age", "dose", "mass"), X.T, strict=True))


def apply(model, X):
    return model.predict(X) if hasattr(model, "predict") else model.transform(X)


def masked_at(values, index):
    masked = np.ma.array(values, mask=False)
    masked[index] = np.ma.masked
    return masked


@pytest.mark.parametrize("estimator", EVERY)
def test_a_masked_entry_of_x_is_named(estimator):
    with pytest.raises(ValueError, match=r"X\[4, 2\] is masked"):
        estimator().fit(masked_at(X.copy(), (4, 2)), y)
    model = estimator().fit(np.ma.array(X, mask=False), y)
    np.testing.assert_array_equal(apply(model, X), apply(estimator().fit(X, y), X))
    with pytest.raises(ValueError, match=r"X\[4, 2\] is masked"):
        apply(model, masked_at(X.copy(), (4, 2)))


@pytest.mark.parametrize("estimator", SUPERVISED)
def test_a_masked_target_or_weight_is_named(estimator):
    with pytest.raises(ValueError, match=r"y\[7\] is masked"):
        estimator().fit(X, masked_at(y.copy(), 7))
    with pytest.raises(ValueError, match=r"sample_weight\[7\] is masked"):
        estimator().fit(X, y, sample_weight=masked_at(np.ones(40), 7))


@FRAMES
@pytest.mark.parametrize("estimator", EVERY)
def test_a_frame_gives_the_model_of_its_array(estimator, frame):
    model = estimator().fit(frame(COLUMNS), y)
    assert model.feature_names_in_.tolist() == list(COLUMNS)
    np.testing.assert_allclose(apply(model, frame(COLUMNS)), apply(estimator().fit(X, y), X))
    with pytest.raises(ValueError, match="feature names"):
        apply(model, frame(dict(reversed(COLUMNS.items()))))


@FRAMES
@pytest.mark.parametrize("estimator", EVERY)
def test_a_column_of_text_is_named(estimator, frame):
    with pytest.raises(ValueError, match="dose"):
        estimator().fit(frame(COLUMNS | {"dose": ["1.5"] * 40}), y)


@pytest.mark.parametrize("estimator", EVERY)
def test_every_parameter_is_typed_and_documented(estimator):
    hints = typing.get_type_hints(estimator.__init__)
    for name in estimator().get_params():
        assert hints[name] is not typing.Any
        assert name in estimator.__doc__
    assert "X" in typing.get_type_hints(estimator.fit)
