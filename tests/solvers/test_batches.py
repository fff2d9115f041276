"""Each signal of a batch gets the answer it would get alone."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from reference import hostile
from reference.agreement import assert_close, assert_same
from reference.storage import LAYOUTS
from scipy import sparse

import sparsepath


def signals(n, p, m, design="gaussian", dtype=np.float64):
    rng = np.random.default_rng(2)
    X = hostile.DESIGNS[design](rng, n, p)
    Y = np.column_stack([hostile.planted(rng, X, 4, noise=0.3) for _ in range(m)])
    return X.astype(dtype), Y.astype(dtype)


def assert_each_as_alone(X, Y, tolerance=1e-8, **options):
    codes = sparsepath.omp(X, Y, **options)
    assert codes.coef.nnz > 0
    for i, fit in enumerate(codes):
        own = {
            name: value[i] if name in PER_SIGNAL and np.ndim(value) else value
            for name, value in options.items()
        }
        alone = sparsepath.omp(X, Y[:, i], **own)
        assert_array_equal(fit.selected, alone.selected)
        assert_array_equal(fit.support, alone.support)
        assert_same(fit, alone, tolerance)
    return codes


PER_SIGNAL = ("n_nonzero_coefs", "max_residual_norm", "noise_std")
OPTIONS = [
    {},
    {"rule": "ols"},
    {"positive": True},
    {"normalize": False},
    {"fit_intercept": True},
    {"max_residual_norm": 2.0},
    {"noise_std": 0.2},
    {"include": [5, 1], "exclude": range(10, 20), "fit_intercept": True},
    {"sample_weight": np.arange(31) % 4, "fit_intercept": True, "rule": "ols", "include": [0]},
    {"sample_weight": np.linspace(0, 2, 31), "positive": True, "include": [0]},
]
each_option = pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))


@each_option
@pytest.mark.parametrize("m", [1, 3, 75])
def test_options(options, m):
    assert_each_as_alone(*signals(31, 77, m), n_nonzero_coefs=7, **options)


@each_option
def test_a_dictionary_too_large_for_its_gram_matrix(options):
    X, Y = signals(31, 40_001, 7)
    assert_each_as_alone(X, Y, n_nonzero_coefs=4, **options)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("p", [1, 2, 7, 8, 15, 17, 33, 64, 127, 257, 1031])
@pytest.mark.parametrize("rule", ["omp", "ols"])
def test_sizes_around_the_vector_width(p, dtype, rule):
    X, Y = signals(19, p, 21, dtype=dtype)
    tolerance = 1e-9 if dtype == np.float64 else 1e-4
    codes = assert_each_as_alone(X, Y, tolerance, n_nonzero_coefs=5, rule=rule)
    assert codes.coef.dtype == dtype


@pytest.mark.parametrize("design", hostile.DESIGNS)
@pytest.mark.parametrize("rule", ["omp", "ols"])
def test_hostile_dictionaries_against_the_plain_solver(design, rule):
    X, Y = signals(40, 150, 30, design)
    codes = sparsepath.omp(X, Y, n_nonzero_coefs=12, rule=rule)
    expected = [reference.omp(X, y, 12, rule=rule).coef[:, -1] for y in Y.T]
    norms = np.linalg.norm(X, axis=0)
    assert_close(codes.coef.toarray().T * norms, np.array(expected) * norms, 1e-7)


@pytest.mark.parametrize("name", PER_SIGNAL)
def test_one_limit_for_each_signal(name):
    limits = {
        "n_nonzero_coefs": np.arange(60) % 9,
        "max_residual_norm": np.linspace(0, 20, 60),
        "noise_std": np.linspace(0.01, 3, 60),
    }
    codes = assert_each_as_alone(*signals(31, 77, 60), **{name: limits[name]})
    assert len(set(np.diff(codes.coef.indptr))) > 4


@pytest.mark.parametrize(("dtype", "decades"), [(np.float64, 150), (np.float32, 30)])
def test_signals_of_every_scale_side_by_side(dtype, decades):
    X, Y = signals(31, 77, 41, dtype=dtype)
    scales = np.logspace(-decades, decades, 41)
    plain = sparsepath.omp(X, Y, n_nonzero_coefs=5)
    codes = sparsepath.omp(X, (Y * scales).astype(dtype), n_nonzero_coefs=5)
    assert_close(codes.coef.toarray() / scales, plain.coef, 1e-4)
    assert_allclose(codes.residual_norm / scales, plain.residual_norm, rtol=1e-3)


def test_flat_and_exactly_sparse_signals_among_others():
    X, Y = signals(31, 77, 60)
    Y[:, ::5], Y[:, 1::5], Y[:, 2::5] = 0, 0.1, X[:, :12] + 3 * X[:, 20:32]
    codes = assert_each_as_alone(X, Y, n_nonzero_coefs=6, fit_intercept=True)
    assert_array_equal(np.diff(codes.coef.indptr), [0, 0, 2, 6, 6] * 12)
    assert_array_equal(codes.stop_reason == "exact_fit", [True, True, True, False, False] * 12)


@pytest.mark.parametrize(("dtype", "noise"), [(np.float64, 1e-10), (np.float32, 1e-4)])
def test_a_small_residual_is_reported_truly(dtype, noise, rng):
    X = signals(64, 100, 1, dtype=dtype)[0]
    Y = (X[:, :50] + X[:, 50:] + noise * rng.standard_normal((64, 50))).astype(dtype)
    codes = sparsepath.omp(X, Y, max_residual_norm=16 * noise)
    assert_array_equal(np.diff(codes.coef.indptr), 2)
    assert_allclose(codes.residual_norm, np.linalg.norm(Y - X @ codes.coef, axis=0), rtol=0.02)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
def test_signals_in_any_layout(layout, dtype):
    X, Y = signals(13, 30, 50)
    Y = np.tile(100 * Y, 30).astype(dtype)
    expected = sparsepath.omp(X, Y.astype(float), n_nonzero_coefs=3)
    assert_same(sparsepath.omp(X, LAYOUTS[layout](Y), n_nonzero_coefs=3), expected)


def test_the_codes_are_a_tidy_sparse_matrix():
    X, Y = signals(31, 77, 40)
    codes = sparsepath.omp(X, Y, n_nonzero_coefs=6, fit_intercept=True)
    residuals = Y - X @ codes.coef - codes.intercept
    assert_close(codes.residual_norm, np.linalg.norm(residuals, axis=0))
    assert isinstance(codes.coef, sparse.csc_array)
    codes.coef.check_format(full_check=True)
    order = codes[-1].support.copy()
    assert (codes.coef > 0).nnz + (codes.coef < 0).nnz == codes.coef.count_nonzero() == 240
    assert_array_equal(codes[39].support, order)
    with pytest.raises(IndexError):
        codes[40]


@each_option
@pytest.mark.parametrize("p", [77, 3000])
def test_a_mask_is_the_same_as_dropping_rows(options, p, rng):
    X, Y = signals(31, p, 12)
    mask = rng.random(Y.shape) < np.linspace(0.5, 1, 12)
    counts = np.ceil(options.get("sample_weight", np.ones(31)))
    options = options | {"n_nonzero_coefs": 5}
    options |= {"sample_weight": counts} if "sample_weight" in options else {}
    codes = sparsepath.omp(X, np.where(mask, Y, np.nan), mask=mask, **options)
    for fit, y, seen in zip(codes, Y.T, mask.T, strict=True):
        weights = {"sample_weight": counts[seen]}
        assert_same(fit, sparsepath.omp(X[seen], y[seen], **options | weights))


def test_masks_that_hide_a_whole_signal_or_a_whole_atom():
    X, Y = np.eye(3), np.full((3, 3), 2.0)
    mask = np.array([[0, 0, 1], [0, 1, 1], [0, 0, 1]], bool)
    codes = sparsepath.omp(X, Y, mask=mask, n_nonzero_coefs=3)
    assert_close(codes.coef, 2.0 * mask)
    assert_close(codes.residual_norm, np.zeros(3), floor=1)
    centred = sparsepath.omp(X, Y, mask=mask, n_nonzero_coefs=3, fit_intercept=True)
    assert_close(centred.intercept, [0, 2, 2])


def test_a_mask_for_one_signal_and_in_single_precision(rng):
    X, Y = signals(31, 77, 9, dtype=np.float32)
    seen = rng.random(31) < 0.7
    expected = sparsepath.omp(X[seen], Y[seen], n_nonzero_coefs=4)
    mask = np.broadcast_to(seen[:, None], Y.shape)
    assert_same(sparsepath.omp(X, Y, mask=mask, n_nonzero_coefs=4), expected, 1e-4)
    assert_same(sparsepath.omp(X, Y[:, 2], mask=seen, n_nonzero_coefs=4), expected[2], 1e-4)


def test_unobserved_entries_may_be_masked():
    X, Y = signals(31, 77, 5)
    options = {"mask": Y < 1, "n_nonzero_coefs": 3}
    hidden = np.ma.masked_greater_equal(Y, 1)
    assert_same(sparsepath.omp(X, hidden, **options), sparsepath.omp(X, Y, **options))


def test_an_observed_nan_is_an_error():
    Y, mask = np.full((3, 2), np.nan), np.zeros((3, 2), bool)
    mask[2, 1] = True
    with pytest.raises(ValueError, match=r"\b2\b.*\b1\b"):
        sparsepath.omp(np.eye(3), Y, mask=mask, n_nonzero_coefs=1)
