"""OMP on complex data."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from reference import hostile
from reference.agreement import assert_close, assert_same
from reference.storage import STORAGE
from scipy.sparse.linalg import LinearOperator

import sparsepath
from sparsepath import designs

each_precision = pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.complex128, 1e-9), (np.complex64, 1e-4)], ids=["double", "single"]
)


def complex_problem(n=37, p=67, design="gaussian"):
    rng = np.random.default_rng(5)
    X = hostile.DESIGNS[design](rng, n, p) + 1j * hostile.DESIGNS[design](rng, n, p)
    return X, hostile.planted(rng, X, 5) * (1 + 2j) + 1j * hostile.planted(rng, X, 3)


@pytest.mark.parametrize("storage", STORAGE)
@each_precision
def test_any_matrix_type(storage, dtype, tolerance):
    X, y = (array.astype(dtype) for array in complex_problem(design="mostly_zero"))
    everything = {"fit_intercept": True, "include": [4], "sample_weight": np.linspace(0, 2, 37)}
    for options in ({"normalize": False}, everything):
        path = sparsepath.omp_path(STORAGE[storage](X), y, n_nonzero_coefs=10, **options)
        assert path.coef.dtype == dtype
        assert_same(path, reference.omp(X, y, 10, **options), tolerance)


@pytest.mark.parametrize("design", ["correlated", "near_duplicates", "heavy_tails", "offset"])
@pytest.mark.parametrize("shape", [(150, 3000), (2000, 60)])
def test_screening_changes_nothing(design, shape):
    X, y = complex_problem(*shape, design)
    expected = reference.omp(X, y, 20, fit_intercept=True)
    for stored in (X, np.asfortranarray(X)):
        path = sparsepath.omp_path(stored, y, n_nonzero_coefs=20, fit_intercept=True)
        assert_same(path, expected, 1e-7)


@each_precision
@pytest.mark.parametrize("options", [{}, {"groups": np.arange(67) // 2}], ids=["plain", "groups"])
def test_batches_and_joint(dtype, tolerance, options, rng):
    X = complex_problem()[0].astype(dtype)
    Y = (rng.standard_normal((37, 20)) + 1j * rng.standard_normal((37, 20))).astype(dtype)
    options = options | {"fit_intercept": True}
    codes = sparsepath.omp(X, Y, n_nonzero_coefs=6, **options)
    alone = [reference.omp(X, y, 6, **options) for y in Y.T]
    assert codes.coef.dtype == dtype
    assert_close(codes.coef.T, [trace.coef[:, -1] for trace in alone], tolerance)
    assert_close(codes.intercept, [trace.intercept[-1] for trace in alone], tolerance)
    joint = sparsepath.omp(X, Y, n_nonzero_coefs=6, joint=True, **options)
    assert_close(joint.coef, reference.omp(X, Y, 6, **options).coef[..., -1], tolerance)


@pytest.mark.parametrize("storage", ["row_major", "csc_array", "operator"])
def test_only_one_side_complex(storage):
    X, y = complex_problem()
    for design, signal in [(X.real, y), (X, y.real)]:
        path = sparsepath.omp_path(STORAGE[storage](design), signal, n_nonzero_coefs=8)
        assert_same(path, reference.omp(design, signal + 0j, 8))


@pytest.mark.parametrize("scale", [1e-150, 1e150, 1j])
def test_the_answer_scales_and_turns_with_the_data(scale):
    X, y = complex_problem()
    expected = sparsepath.omp(X, y, n_nonzero_coefs=8).coef
    assert_close(sparsepath.omp(X * scale, y, n_nonzero_coefs=8).coef * scale, expected)
    assert_close(sparsepath.omp(X, y * scale, n_nonzero_coefs=8).coef / scale, expected)


def test_exact_recovery_from_a_few_fourier_coefficients():
    data = designs.partial_fourier(64, 256, 6, seed=0)
    fit = sparsepath.omp(data.X, data.y, n_nonzero_coefs=30)
    assert fit.stop_reason == "exact_fit"
    assert_array_equal(np.sort(fit.support), data.support)
    assert_close(fit.coef, data.coef)


def test_a_subsampled_fft_as_an_operator(rng):
    p, rows = 2**14, np.sort(rng.choice(2**14, 400, replace=False))

    def adjoint(v):
        spectrum = np.zeros(p, complex)
        spectrum[rows] = v.ravel()
        return p * np.fft.ifft(spectrum)

    X = LinearOperator((400, p), lambda v: np.fft.fft(v.ravel())[rows], adjoint, dtype=complex)
    coef = np.zeros(p, complex)
    coef[rng.choice(p, 12, replace=False)] = np.exp(2j * np.pi * rng.random(12))
    assert_close(sparsepath.omp(X, X @ coef, max_residual_norm=1e-8, column_norms=20.0).coef, coef)


def test_a_nan_in_the_imaginary_part_is_found():
    X, y = complex_problem()
    X[17, 13] = complex(1, np.nan)
    with pytest.raises(ValueError, match=r"\bX\b.*\b17\b.*\b13\b"):
        sparsepath.omp(X, y, n_nonzero_coefs=2)
