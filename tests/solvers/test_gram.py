"""`omp_gram` is `omp` for as long as the Gram matrix holds the digits."""

import numpy as np
import pytest
from calls import regression
from numpy.testing import assert_array_equal
from reference.agreement import assert_close, assert_same
from reference.storage import LAYOUTS

import sparsepath

X, y = regression(design="correlated")
X *= np.linspace(1, 5, X.shape[1])
Y = np.column_stack([np.roll(y, shift) for shift in range(30)])


@pytest.mark.parametrize("signal", [y, Y], ids=["single", "batch"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalize": False},
        {"rule": "ols"},
        {"max_residual_norm": 6.0},
        {"noise_std": 0.3},
        {"noise_std": 0.3, "normalize": False},
        {"include": [4, 2], "exclude": range(20, 50)},
    ],
    ids=str,
)
def test_agrees_with_omp(signal, options):
    options = options | {"n_nonzero_coefs": 9}
    squares = (signal**2).sum(axis=0)
    result = sparsepath.omp_gram(X.T @ X, X.T @ signal, y_squared_norm=squares, **options)
    expected = sparsepath.omp(X, signal, **options)
    assert type(result) is type(expected)
    assert_same(result, expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_layouts_and_precisions(layout, dtype):
    G, Xy = (LAYOUTS[layout]((X.T @ right).astype(dtype)) for right in (X, Y))
    codes = sparsepath.omp_gram(G, Xy, n_nonzero_coefs=4)
    assert codes.coef.dtype == dtype
    assert_close(codes.coef, sparsepath.omp(X, Y, n_nonzero_coefs=4).coef, 1e-4)


def test_the_residual_needs_the_signals_norm():
    assert np.isnan(sparsepath.omp_gram(X.T @ X, X.T @ y, n_nonzero_coefs=3).residual_norm)
    with pytest.raises(ValueError, match="y_squared_norm"):
        sparsepath.omp_gram(X.T @ X, X.T @ y, max_residual_norm=1.0)


@pytest.mark.parametrize("squares", [{}, {"y_squared_norm": 9 * X[:, 5] @ X[:, 5]}])
def test_no_column_is_fitted_to_rounding_noise(squares):
    fit = sparsepath.omp_gram(X.T @ X, X.T @ (3 * X[:, 5]), n_nonzero_coefs=10, **squares)
    assert_array_equal(fit.selected, [5])


def test_the_rank_of_the_gram_matrix_ends_the_solve():
    fit = sparsepath.omp_gram(X[:6].T @ X[:6], X[:6].T @ y[:6], n_nonzero_coefs=20)
    assert len(fit.selected) == 6
    assert_close(X[:6] @ fit.coef, y[:6], 1e-7)


def test_cancellation_is_never_passed_off_as_convergence():
    signal = np.float32([1e4, 1, 0])
    G = np.eye(3, dtype=np.float32)
    fit = sparsepath.omp_gram(G, signal, y_squared_norm=signal @ signal, max_residual_norm=0.1)
    assert fit.stop_reason == "precision" or np.linalg.norm(signal - fit.coef) <= 0.1


def test_a_residual_limit_below_the_digits_stops_with_precision(rng):
    signal = X[:, 5] + 1e-11 * rng.standard_normal(len(X))
    fit = sparsepath.omp_gram(
        X.T @ X, X.T @ signal, y_squared_norm=signal @ signal, max_residual_norm=1e-13
    )
    assert fit.stop_reason == "precision"


@pytest.mark.parametrize(
    ("G", "Xy", "message"),
    [
        (np.ones((3, 4)), np.ones(3), r"G.*\(3, 4\)"),
        (np.eye(3), np.ones(4), r"\(3, 3\).*\(4,|\(4,.*\(3, 3\)"),
        (-np.eye(3), np.ones(3), r"\bG\b"),
        (np.triu(np.ones((3, 3))), np.ones(3), r"\bG\b"),
    ],
    ids=["oblong", "sizes", "negative", "asymmetric"],
)
def test_what_is_no_gram_matrix_is_refused(G, Xy, message):
    with pytest.raises(ValueError, match=message):
        sparsepath.omp_gram(G, Xy, n_nonzero_coefs=2)
