"""`omp` solves small and long problems by Gram arithmetic, and `omp_path` never does."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from reference import hostile
from reference.agreement import assert_close, assert_same

import sparsepath

SHAPES = {"by_columns": (64, 256, 8), "whole_matrix": (150, 160, 110)}
each_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


def problem(design, n, p):
    rng = np.random.default_rng(3)
    X = hostile.DESIGNS[design](rng, n, p)
    return X, hostile.planted(rng, X, 6, noise=0.5)


@each_shape
@pytest.mark.parametrize("design", hostile.DESIGNS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rule": "ols"},
        {"normalize": False},
        {"fit_intercept": True, "include": [3], "exclude": range(5, 20)},
    ],
    ids=lambda options: "-".join(options),
)
def test_it_gives_the_direct_solvers_answer(shape, design, options):
    n, p, k = shape
    X, y = problem(design, n, p)
    expected = sparsepath.omp_path(X, y, n_nonzero_coefs=k, **options)[-1]
    for stored in (X, np.asfortranarray(X)):
        fit = sparsepath.omp(stored, y, n_nonzero_coefs=k, **options)
        assert_array_equal(fit.selected, expected.selected)
        assert_same(fit, expected, 1e-8)


def test_ill_conditioning_that_no_pivot_shows():
    """Kahan's triangle has pivots above 0.03 and a condition number above 1e9."""
    k = 60
    X = (np.eye(k) - 0.32 * np.triu(np.ones((k, k)), 1)) * (1 - 0.32**2) ** (np.c_[:k] / 2)
    assert np.diag(X).min() > 0.03
    assert np.linalg.cond(X) > 1e9
    X = np.pad(X, [(0, 4), (0, 0)])
    y = np.random.default_rng(0).standard_normal(k + 4)
    options = {"n_nonzero_coefs": k, "include": range(k)}
    expected = reference.omp(X, y, k, include=range(k)).coef[:, -1]
    assert_close(sparsepath.omp(X, y, **options).coef, expected, 1e-6)
    assert_close(sparsepath.omp(X, np.c_[y, y], **options)[1].coef, expected, 1e-6)
