"""Groups of columns that enter together, and signals that share one support."""

import numpy as np
import pytest
import reference
from calls import regression
from numpy.testing import assert_array_equal
from reference.agreement import assert_close, assert_iterates, assert_same
from reference.storage import MAIN_STORAGE, STORAGE

import sparsepath

each_shape = pytest.mark.parametrize("shape", [(40, 70), (120, 2500), (1500, 60)])
each_option = pytest.mark.parametrize(
    "options",
    [{}, {"normalize": False}, {"fit_intercept": True, "include": [3], "exclude": [5, 6]}],
    ids=str,
)


def scattered_groups(p):
    """Groups of uneven size whose members are not neighbours."""
    return np.random.default_rng(3).integers(p // 3, size=p)


def several(y, m=6):
    return np.column_stack([y * shift + np.roll(y, shift) for shift in range(m)])


@each_shape
@each_option
def test_group_omp(shape, options):
    X, y = regression(*shape, design="correlated")
    options = options | {"groups": scattered_groups(shape[1])}
    expected = reference.omp(X, y, 25, **options)
    assert len(expected.t) > 3
    assert_same(sparsepath.omp_path(X, y, n_nonzero_coefs=25, **options), expected)
    codes = sparsepath.omp(X, several(y), n_nonzero_coefs=25, **options)
    assert_array_equal(codes[0].selected, expected.selected)
    for fit, signal in zip(codes, several(y).T, strict=True):
        assert_same(fit, sparsepath.omp(X, signal, n_nonzero_coefs=25, **options))


@each_shape
@each_option
def test_group_bregman(shape, options):
    X, y = regression(*shape)
    options = options | {"groups": scattered_groups(shape[1])}
    expected = reference.bregman(X, y, 2.0, [1 / 64] * 400, **options)
    path = sparsepath.lb_path(X, y, kappa=2.0, step=1 / 64, max_steps=400, **options)
    assert_iterates(path, expected)
    for k in (50, 123, 399):
        assert_close(path.at(k / 64).coef, expected.coef[:, k])
        assert_close(path.mean_at(k / 64), expected.coef[:, :k].mean(axis=1))


@pytest.mark.parametrize("solve", [sparsepath.omp_path, sparsepath.lb_path])
def test_groups_of_one_and_labels_of_any_kind(solve):
    X, y = regression()
    assert_same(solve(X, y, groups=np.arange(70), max_steps=30), solve(X, y, max_steps=30))
    codes = scattered_groups(70)
    named = solve(X, y, groups=[f"gene {code}" for code in codes], n_nonzero_coefs=15)
    assert_same(named, solve(X, y, groups=-7 * codes, n_nonzero_coefs=15))


def test_omp_stops_before_a_group_that_does_not_fit():
    fit = sparsepath.omp(np.eye(5), [5, 5, 3, 3, 1], groups=[0, 0, 1, 1, 2], n_nonzero_coefs=3)
    assert_close(fit.coef, [5, 5, 0, 0, 0])
    assert fit.stop_reason == "n_nonzero_coefs"


def test_a_full_set_of_dummies_beside_an_intercept(rng):
    levels = np.arange(30) % 3
    X = np.column_stack([rng.standard_normal((30, 2)), np.eye(3)[levels]])
    y = np.array([1.0, 5, -2])[levels]
    fit = sparsepath.omp(X, y, groups=[0, 1, 2, 2, 2], fit_intercept=True, n_nonzero_coefs=5)
    assert set(fit.support) <= {2, 3, 4}
    assert_close(X @ fit.coef + fit.intercept, y)


@each_shape
@each_option
@pytest.mark.parametrize("grouped", [False, True])
def test_joint(shape, options, grouped):
    X, y = regression(*shape, design="correlated")
    options = options | {"groups": scattered_groups(shape[1]) if grouped else None}
    Y = several(y)
    expected = reference.omp(X, Y, 15, **options)
    codes = sparsepath.omp(X, Y, n_nonzero_coefs=15, joint=True, **options)
    assert_close(codes.coef, expected.coef[..., -1])
    assert_close(codes.intercept, expected.intercept[..., -1])
    assert_close(codes.residual_norm, np.linalg.norm(Y - X @ codes.coef - codes.intercept, axis=0))
    for fit in codes:
        assert_array_equal(fit.selected, expected.selected)


@pytest.mark.parametrize("m", [1, 17, 300])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_joint_with_any_number_of_signals(m, dtype, rng):
    X, Y = rng.standard_normal((30, 500)).astype(dtype), rng.standard_normal((30, m)).astype(dtype)
    codes = sparsepath.omp(X, Y, n_nonzero_coefs=9, joint=True)
    assert codes.coef.dtype == dtype
    assert_close(codes.coef, reference.omp(X, Y, 9).coef[..., -1], 1e-4)


def test_the_joint_residual_limit_is_on_the_frobenius_norm():
    X, y = regression()
    expected = reference.omp(X, several(y), 6)
    limit = expected.residual_norm[-2:].mean()
    codes = sparsepath.omp(X, several(y), max_residual_norm=limit, joint=True)
    assert_close(codes.coef, expected.coef[..., -1])
    assert np.all(codes.stop_reason == "max_residual_norm")


@pytest.mark.parametrize("storage", MAIN_STORAGE[1:])
def test_any_matrix_type(storage):
    X, y = regression(design="mostly_zero")
    options = {"groups": scattered_groups(70), "n_nonzero_coefs": 15, "fit_intercept": True}
    options["sample_weight"] = np.linspace(0, 2, 40)
    for solve, signal, extra in [
        (sparsepath.omp, y, {}),
        (sparsepath.omp, several(y), {"joint": True}),
        (sparsepath.lb_path, y, {"kappa": 2.0, "step": 1 / 64}),
    ]:
        result = solve(STORAGE[storage](X), signal, **options, **extra)
        assert_same(result, solve(X, signal, **options, **extra))
