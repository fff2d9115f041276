"""Data frames of every library, and other inputs that were once misread."""

import datetime
from multiprocessing.shared_memory import SharedMemory

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from calls import EVERY, each_solver, regression, short_run
from numpy.testing import assert_array_equal
from reference.agreement import assert_identical, assert_same

import sparsepath

FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "lazy": pl.LazyFrame, "arrow": pa.table}
each_library = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


@each_library
@pytest.mark.parametrize(
    ("types", "precision"), [("ddd", np.float64), ("fff", np.float32), ("d?h", np.float64)]
)
def test_a_frame_gives_its_values_and_its_names(frame, types, precision):
    X, y = regression(30, 3, 2)
    values = np.maximum(np.round(5 * X), 0)
    columns = {name: v.astype(t) for name, v, t in zip("abc", values.T, types, strict=True)}
    clean, y = np.column_stack([*columns.values()]).astype(precision), y.astype(precision)
    fit = sparsepath.omp(frame(columns), pl.Series(y), n_nonzero_coefs=2, include=["c"])
    assert_same(fit, sparsepath.omp(clean, y, n_nonzero_coefs=2, include=[2]))
    assert (fit.feature_names, fit.coef.dtype) == (("a", "b", "c"), precision)


@each_library
@pytest.mark.parametrize("entry", ["Oslo", datetime.datetime(2020, 1, 1)])
def test_a_column_that_is_not_numbers_is_named(frame, entry):
    with pytest.raises(ValueError, match=r"X\['city'\].*not a number"):
        sparsepath.Design(frame({"age": [1.0, 2.0], "city": [entry, entry]}))


@each_library
def test_a_null_is_missing(frame):
    with pytest.raises(ValueError, match=r"X\[1, 0\] is NaN or missing"):
        sparsepath.Design(frame({"age": [1, None], "height": [1.5, 1.7]}))


def test_pandas_may_have_a_name_twice():
    X = pd.DataFrame(np.eye(3), columns=["a", "a", "b"])
    assert sparsepath.omp(X, [0, 2, 1], n_nonzero_coefs=2).support_names == ("a", "b")


@pytest.mark.parametrize("hold", [np.array, pd.Series])
def test_a_mask_of_objects_is_a_mask(hold):
    mask = hold([False, False, True, True], dtype=object)
    fit = sparsepath.omp(np.eye(4), [1, 2, 3, 4], n_nonzero_coefs=2, exclude=mask)
    assert_array_equal(fit.coef, [1, 2, 0, 0])
    with pytest.raises(ValueError, match="exclude mixes"):
        sparsepath.omp(np.eye(4), np.ones(4), noise_std=0, exclude=hold([True, 2], dtype=object))


def test_a_design_copies_shared_memory():
    memory = SharedMemory(create=True, size=72)
    try:
        X = np.ndarray((3, 3), buffer=memory.buf)
        X[:] = np.eye(3)
        design = sparsepath.Design(X)
        X[:] = 7
        assert_array_equal(sparsepath.omp(design, [1, 2, 3], n_nonzero_coefs=3).coef, [1, 2, 3])
    finally:
        del X
        memory.close()
        memory.unlink()


@pytest.mark.parametrize("shape", [(1, 2**30), (2**30, 1)])
def test_a_plain_array_past_the_limit_is_refused(shape):
    X = np.empty(shape, np.float32)  # never touched, so it takes no memory
    with pytest.raises(ValueError, match=r"2\*\*30"):
        sparsepath.omp(X, X[:, 0], n_nonzero_coefs=1)


@each_solver(EVERY)
def test_minus_one_thread_means_all(solver):
    X, y = regression()
    assert_identical(short_run(solver, X, y, n_threads=-1), short_run(solver, X, y))
