"""Bounds, shortlists, low-precision sweeps and Gram arithmetic change no answer."""

from functools import cache

import numpy as np
import pytest
import reference
from calls import forced
from numpy.testing import assert_array_equal
from reference import conditions, hostile
from reference.agreement import assert_close, assert_iterates, assert_same, is_matrix_free
from reference.storage import STORAGE

import sparsepath
from sparsepath import designs

WIDE, TALL = (300, 4000), (4000, 100)


@cache
def problem(name, shape):
    rng = np.random.default_rng(1)
    if name == "near_ties":
        return hostile.near_ties(rng, *shape)
    X = hostile.DESIGNS[name](rng, *shape)
    return X, hostile.planted(rng, X, 20, noise=0.5)


CASES = [
    *[(name, {}) for name in [*hostile.DESIGNS, "near_ties"]],
    ("mixed_norms", {"normalize": False}),
    ("heavy_tails", {"normalize": False}),
    ("offset", {"fit_intercept": True}),
    ("correlated", {"positive": True}),
    ("correlated", {"include": [3, 50], "exclude": range(5, 40), "sample_weight": "uneven"}),
]


@pytest.fixture(params=CASES, ids=lambda case: "-".join([case[0], *case[1]]))
def case(request, shape):
    name, options = request.param
    if "sample_weight" in options:
        options = options | {"sample_weight": np.linspace(0, 3, shape[0]) ** 2}
    X, y = problem(name, shape)
    return X, y, options


each_shape = pytest.mark.parametrize("shape", [WIDE, TALL], ids=["wide", "tall"])


def both_orders(X):
    return X, np.asfortranarray(X)


@each_shape
def test_omp(case):
    X, y, options = case
    expected = reference.omp(X, y, 30, **options)
    for stored in both_orders(X):
        path = sparsepath.omp_path(stored, y, n_nonzero_coefs=30, **options)
        assert_array_equal(path[-1].selected, expected.selected)
        assert_same(path, expected, 1e-7)


@each_shape
def test_iss(case):
    X, y, options = case
    expected = reference.iss(X, y, 30, **options)
    for stored in both_orders(X):
        assert_same(sparsepath.iss_path(stored, y, max_steps=30, **options), expected, 1e-5)


@each_shape
def test_lasso(case):
    X, y, options = case
    path = sparsepath.lasso_path(X, y, max_steps=30, **options)
    assert len(path) > 20
    conditions.assert_lasso_optimal(X, y, path, **options)


@each_shape
def test_bregman(case):
    X, y, options = case
    scaling = {name: value for name, value in options.items() if name != "positive"}
    scaled = reference.Scaled(X, y, **scaling)
    gram = scaled.Z @ scaled.Z.T if len(X) < X.shape[1] else scaled.Z.T @ scaled.Z
    step = 0.043 / np.abs(scaled.gradient(np.zeros(X.shape[1]))).max()
    kappa = scaled.n / (step * np.linalg.eigvalsh(gram)[-1])
    clock = {"kappa": kappa, "step": step, "max_steps": 120}
    trace = reference.bregman(X, y, kappa, [step] * 120, **options)
    path = sparsepath.lb_path(X, y, **clock, **options)
    if is_matrix_free(path):  # thousands of columns are active: test the screen on them too
        assert_close(path[-1].coef, trace.coef[:, -1])
        with forced("sketch+screening"):
            path = sparsepath.lb_path(X, y, **clock, **options)
    assert path[-1].coef.any()
    assert_iterates(path, trace)


@each_shape
def test_flow(case):
    X, y, options = case
    path = sparsepath.linearized_iss_path(X, y, max_steps=20, **options)
    assert path[-1].coef.any()
    conditions.assert_flow(X, y, path, **options)


@pytest.mark.parametrize("shape", [WIDE, TALL])
@pytest.mark.parametrize("name", ["correlated", "near_duplicates", "heavy_tails"])
def test_ols(name, shape):
    X, y = problem(name, shape)
    path = sparsepath.omp_path(X, y, n_nonzero_coefs=15, rule="ols")
    assert_same(path, reference.omp(X, y, 15, rule="ols"), 1e-7)


@pytest.mark.parametrize("storage", ["column_major", "csr_array", "operator"])
@pytest.mark.parametrize("name", ["mostly_zero", "heavy_tails"])
def test_single_precision_data_gets_the_double_precision_choice(name, storage):
    X, y = (array.astype(np.float32) for array in problem(name, WIDE))
    stored = STORAGE[storage](X)
    assert_same(sparsepath.omp_path(stored, y, n_nonzero_coefs=25), reference.omp(X, y, 25), 1e-4)
    assert_same(sparsepath.iss_path(stored, y, max_steps=25), reference.iss(X, y, 25), 1e-3)


def test_a_whole_path_with_many_drops():
    data = designs.gaussian(80, 2500, 15, noise_std=1, seed=0)
    path = sparsepath.iss_path(data.X, data.y)
    assert np.count_nonzero(~path.events.entered) > 20
    assert_same(path, reference.iss(data.X, data.y), 1e-6)
    conditions.assert_lasso_optimal(data.X, data.y, sparsepath.lasso_path(data.X, data.y))


def test_a_column_that_only_matters_late_is_found(rng):
    """The last column is orthogonal to y, so no shortlist holds it until its partner is in."""
    X = rng.standard_normal(WIDE)
    signal, hidden = np.linalg.qr(rng.standard_normal((WIDE[0], 2))).Q.T
    X[:, 0], X[:, -1] = signal + hidden, hidden
    fit = sparsepath.omp(X, signal, n_nonzero_coefs=30)
    assert_array_equal(fit.selected, [0, WIDE[1] - 1])
    assert_same(sparsepath.iss_path(X, signal), reference.iss(X, signal))


def test_more_exact_ties_than_a_shortlist_holds(rng):
    X = np.tile(rng.standard_normal((300, 8)), 500)
    y = rng.standard_normal(300)
    assert_same(sparsepath.omp_path(X, y), reference.omp(X, y, 300))
    conditions.assert_inclusion(X, y, sparsepath.iss_path(X, y))
    conditions.assert_lasso_optimal(X, y, sparsepath.lasso_path(X, y))


def test_the_adversarial_design():
    data = designs.omp_adversarial(700, 700, 10, eps="theorem_4.3", noise_std=0.01, seed=0)
    X, y = data.X, data.y
    assert_same(sparsepath.omp_path(X, y, n_nonzero_coefs=60), reference.omp(X, y, 60))
    assert_same(sparsepath.iss_path(X, y, max_steps=60), reference.iss(X, y, 60), 1e-7)


def test_gram_arithmetic_keeps_a_tiny_residual():
    data = designs.gaussian(*TALL, 60, noise_std=1e-9, seed=0)
    for solve in (sparsepath.omp_path, sparsepath.iss_path, sparsepath.lasso_path):
        fit = solve(data.X, data.y, max_residual_norm=1e-6)[-1]
        assert set(fit.support) >= set(data.support)
        assert fit.residual_norm <= 1e-6
        assert fit.residual_norm == pytest.approx(np.linalg.norm(data.y - data.X @ fit.coef), 1e-3)
