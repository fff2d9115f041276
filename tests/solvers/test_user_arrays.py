"""Data as users hold it gives the clean array's answer, and is left as it was."""

import numpy as np
import pandas as pd
import pytest
from calls import EVERY, FINITE, PATHS, each_solver, last_fit, regression, short_run
from numpy.testing import assert_array_equal
from reference.agreement import assert_close, assert_same
from reference.storage import LAYOUTS
from scipy import sparse

import sparsepath


def labelled(dtype):
    return lambda a: (pd.DataFrame if a.ndim == 2 else pd.Series)(a).astype(dtype)


CONTAINERS = LAYOUTS | {
    "list": np.ndarray.tolist,
    "nothing_masked": lambda a: np.ma.masked_array(a, np.zeros(a.shape, bool)),
    "pandas": labelled(float),
    "pandas_nullable_float": labelled("Float64"),
    "pandas_nullable_integer": labelled("Int32"),
    "pandas_sparse": labelled(pd.SparseDtype(float, 0)),
    "pandas_object": labelled(object),
    **{
        dtype: lambda a, dtype=dtype: a.astype(dtype)
        for dtype in ("int8", "uint16", "int64", ">i4", "longdouble", "object")
    },
}


@pytest.fixture(scope="module")
def counts():
    """Whole numbers, which every container here holds exactly."""
    X, y = regression()
    return np.round(10 * X + 50), np.round(y - y.min())


@each_solver(EVERY)
@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(solver, container, counts):
    clean = [*counts, 1.0 + np.arange(40) % 3]
    held = [CONTAINERS[container](array.copy()) for array in clean]
    result, expected = (
        short_run(solver, X, y, sample_weight=weights, fit_intercept=True)
        for X, y, weights in (held, clean)
    )
    assert expected.coef.sum() != 0
    assert_same(result, expected)
    assert result.coef.dtype == np.float64
    for container_now, array in zip(held, clean, strict=True):
        assert_array_equal(np.asarray(container_now, float), array)


@each_solver(EVERY)
@pytest.mark.parametrize("hold", [np.asarray, labelled("boolean"), sparse.csr_array])
def test_booleans(solver, hold):
    X, y = regression()
    assert_same(short_run(solver, hold(X > 1), y), short_run(solver, 1.0 * (X > 1), y))


@each_solver(EVERY)
@pytest.mark.parametrize("x_type", ["float16", "float32", "float64"])
@pytest.mark.parametrize("y_type", ["float16", "float32", "float64"])
def test_precisions(solver, x_type, y_type):
    X, y = (array.astype(np.float16) for array in regression())
    result = short_run(solver, X.astype(x_type), y.astype(y_type))
    assert_same(result, short_run(solver, X.astype(float), y.astype(float)), 1e-4)
    if "float16" not in (x_type, y_type):
        assert result.coef.dtype == np.result_type(x_type, y_type)


def test_a_frame_of_mixed_columns(counts):
    X, y = counts[0][:, :4].copy(), counts[1]
    X[:, 3] = X[:, 3] > 50
    frame = pd.DataFrame(X).astype({0: "int16", 1: "Float32", 2: "float32", 3: "bool"})
    assert_same(sparsepath.iss_path(frame, y), sparsepath.iss_path(X, y))


def test_a_broadcast_design():
    X = np.broadcast_to(np.arange(1.0, 5)[:, None], (4, 6))
    assert_close(sparsepath.omp(X, 2 * X[:, 0], n_nonzero_coefs=3).coef, [2, 0, 0, 0, 0, 0])


@each_solver(EVERY)
def test_column_names_travel_with_the_result(solver):
    X, y = regression(30, 4)
    names = ("age", "cost $a_$ <b>", "größe", "x y")
    fit = last_fit(solver, pd.DataFrame(X, columns=names), pd.Series(y))
    assert fit.feature_names == names
    assert list(fit.support_names) == [names[j] for j in fit.support]
    assert "cost $a_$ <b>" in repr(fit)
    assert last_fit(solver, X, y).feature_names is None


@each_solver(EVERY)
def test_one_column(solver):
    fit = last_fit(solver, np.array([[1.0], [2], [2]]), np.array([3.0, 0, 3]))
    assert_close(fit.coef, [1])


@each_solver(FINITE)
def test_one_row(solver):
    X, y = np.array([[0, 2.0, -4]]), np.array([6.0])
    assert_close(last_fit(solver, X, y, normalize=False).coef, [0, 0, -1.5])
    assert_close(X @ last_fit(solver, X, y).coef, y)


@each_solver(EVERY)
def test_one_row_with_an_intercept(solver):
    fit = last_fit(solver, np.array([[0, 2.0, -4]]), np.array([6.0]), fit_intercept=True)
    assert_array_equal(fit.coef, 0)
    assert fit.intercept == 6


@pytest.mark.parametrize("m", [0, 1])
def test_batches_are_never_squeezed(m):
    X, y = regression()
    codes = sparsepath.omp(X, y[:, None][:, :m], n_nonzero_coefs=3)
    assert isinstance(codes, sparsepath.BatchFit)
    assert (codes.coef.shape, codes.coef.nnz, len(codes)) == ((70, m), 3 * m, m)
    assert codes.intercept.shape == codes.residual_norm.shape == codes.stop_reason.shape == (m,)


@each_solver(PATHS)
def test_numpy_scalars_as_options(solver):
    X, y = regression()
    options = {"n_nonzero_coefs": np.int8(3), "fit_intercept": np.True_, "noise_std": np.float32(0)}
    plain = {name: value.item() for name, value in options.items()}
    assert_same(PATHS[solver](X, y, **options), PATHS[solver](X, y, **plain))
