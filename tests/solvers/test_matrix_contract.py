"""One contract for every matrix type, layout and precision: the answer of the dense twin."""

import pickle

import numpy as np
import pytest
import reference
from calls import EVERY, each_solver, regression, short_run
from reference.agreement import assert_close, assert_same
from reference.storage import MAIN_STORAGE, OPERATORS, SPARSE, STORAGE
from scipy.sparse.linalg import LinearOperator

import sparsepath

each_precision = pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 2e-4)], ids=["double", "single"]
)


def awkward(n, p, dtype=np.float64):
    """Mostly zeros, with uneven norms and means, an empty column and an empty row."""
    X, y = regression(n, p, design="mostly_zero")
    X = (X + (X != 0)) * np.linspace(0.5, 2, p)
    X[:, 1], X[2] = 0, 0
    return X.astype(dtype), (y + 1).astype(dtype)


def everything(n):
    weights = np.linspace(0, 2, n)
    return {"fit_intercept": True, "sample_weight": weights, "include": [7], "exclude": [0, 9]}


@each_solver(EVERY)
@pytest.mark.parametrize("storage", STORAGE)
@each_precision
def test_every_solver_gives_the_dense_answer(solver, storage, dtype, tolerance):
    X, y = awkward(43, 61, dtype)
    stored = STORAGE[storage](X.copy())
    for options in ({"normalize": False}, everything(43), {"positive": True}):
        result = short_run(solver, stored, y, **options)
        assert result.coef.dtype == dtype
        assert_same(
            result, short_run(solver, X.astype(float), y.astype(float), **options), tolerance
        )


@each_solver(EVERY)
@pytest.mark.parametrize("storage", MAIN_STORAGE[1:])
@pytest.mark.parametrize("shape", [(131, 2503), (2503, 67)], ids=["wide", "tall"])
def test_larger_problems_give_the_dense_answer(solver, storage, shape):
    X, y = awkward(*shape)
    options = everything(shape[0])
    assert_same(
        short_run(solver, STORAGE[storage](X), y, **options), short_run(solver, X, y, **options)
    )


@pytest.mark.parametrize("storage", STORAGE)
@each_precision
def test_a_design_is_the_scaled_matrix(storage, dtype, tolerance, rng):
    X, y = awkward(43, 61, dtype)
    scaling = {"fit_intercept": True, "sample_weight": np.arange(43) % 3}
    design, expected = (
        sparsepath.Design(STORAGE[storage](X), **scaling),
        reference.Scaled(X, y, **scaling),
    )
    assert (design.shape, design.dtype, design.effective_samples) == (X.shape, dtype, expected.n)
    assert_close(design.column_means, expected.means, tolerance)
    assert_close(design.column_scales, expected.scales, tolerance)
    assert_close(design.column_norms * design.column_scales, expected.norms, tolerance)
    assert_close(design.scaled_columns([60, 1, 0]), expected.Z[:, [60, 1, 0]], tolerance)
    for V in (rng.standard_normal(43), *(rng.standard_normal((43, m)) for m in (1, 5, 19))):
        assert_close(design.correlate(V), expected.Z.T @ V, tolerance)


@pytest.mark.parametrize("storage", SPARSE)
def test_a_sparse_input_is_not_tidied_in_place(storage):
    X, y = awkward(43, 61)
    stored = SPARSE[storage](X)
    fields = ["data", "row", "col"] if stored.format == "coo" else ["data", "indices", "indptr"]
    before = pickle.dumps([getattr(stored, name) for name in fields])
    short_run("iss", stored, y, fit_intercept=True)
    assert pickle.dumps([getattr(stored, name) for name in fields]) == before


def counting(X, calls, fail_after=np.inf):
    def product(matrix):
        def apply(v):
            calls.append(1)
            if len(calls) > fail_after:
                raise ZeroDivisionError("raised in the operator")
            return matrix @ v

        return apply

    return LinearOperator(X.shape, product(X), product(X.T), dtype=X.dtype)


@each_solver(EVERY)
@pytest.mark.parametrize("fail_after", [0, 45, 50])
def test_an_exception_in_an_operator_reaches_the_caller(solver, fail_after):
    X, y = awkward(43, 61)
    with pytest.raises(ZeroDivisionError, match="raised in the operator"):
        short_run(solver, counting(X, [], fail_after), y, n_threads=2)


@pytest.mark.parametrize("shape", [(150, 400), (400, 150)])
def test_column_norms_cost_the_shorter_side_unless_given(shape):
    X, y = awkward(*shape)
    expected = short_run("omp", X, y)
    for given, budget in [({}, 150 + 30), ({"column_norms": np.linalg.norm(X, axis=0)}, 30)]:
        calls = []
        assert_same(short_run("omp", counting(X, calls), y, **given), expected)
        assert len(calls) <= budget


@each_solver(EVERY)
@pytest.mark.parametrize("storage", OPERATORS)
def test_given_norms_are_uncentred_and_may_be_one_number(solver, storage):
    X, y = awkward(43, 61)
    X = 3 * X[:, 2:] / np.linalg.norm(X[:, 2:], axis=0)
    result = short_run(solver, OPERATORS[storage](X), y, column_norms=3.0, fit_intercept=True)
    assert_same(result, short_run(solver, X, y, fit_intercept=True))


def test_a_huge_operator_asks_for_its_norms_instead_of_grinding():
    size, calls = 10**6, []

    def double(v):
        calls.append(1)
        return 2 * v

    X, y = LinearOperator((size, size), double, double, dtype=float), np.zeros(size)
    y[[17, size - 1]] = 4, -6
    with pytest.raises(ValueError, match=r"(?s)column_norms.*normalize"):
        sparsepath.omp(X, y, n_nonzero_coefs=2)
    assert len(calls) < 5
    for remedy in ({"column_norms": 2.0}, {"normalize": False}):
        fit = sparsepath.omp(X, y, n_nonzero_coefs=2, **remedy)
        assert_close(fit.coef, y / 2)


@pytest.mark.parametrize("norms", [np.ones(60), -1.0, np.nan])
def test_bad_column_norms(norms):
    X, y = awkward(43, 61)
    with pytest.raises(ValueError, match="column_norms"):
        short_run("omp", counting(X, []), y, column_norms=norms)


@each_solver(EVERY)
def test_an_operator_that_returns_nan_is_an_error(solver):
    X = LinearOperator(
        (5, 4), lambda v: np.full(5, np.nan), lambda v: np.full(4, np.nan), dtype=float
    )
    with pytest.raises(ValueError, match=r"\bX\b"):
        short_run(solver, X, np.ones(5), column_norms=1.0)
