"""Other people's operators: 1-D only, not thread-safe, reusing buffers, or only real-linear."""

import pickle
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pylops
import pytest
from calls import EVERY, PATHS, each_solver, regression, short_run
from numpy.testing import assert_allclose, assert_array_equal
from reference.agreement import assert_same
from scipy.sparse.linalg import LinearOperator

import sparsepath
from sparsepath.diagnostics import certify


class Fragile:
    """Takes only vectors, overwrites them, returns its own buffers, and notices a second thread."""

    def __init__(self, X):
        self.X, self.shape, self.dtype = X, X.shape, X.dtype
        self.buffers = {size: np.empty(size) for size in X.shape}
        self.busy, self.calls = threading.Lock(), 0

    def apply(self, matrix, vector):
        assert vector.ndim == 1
        assert self.busy.acquire(blocking=False)
        self.calls += 1
        out = np.matmul(matrix, vector, out=self.buffers[len(matrix)])
        vector[:] = np.nan
        time.sleep(0)
        self.busy.release()
        return out

    def matvec(self, vector):
        return self.apply(self.X, vector)

    def rmatvec(self, vector):
        return self.apply(self.X.T, vector)


@each_solver(EVERY)
@pytest.mark.parametrize("shape", [(40, 70), (70, 40)])
def test_a_fragile_operator_gives_the_dense_answer(solver, shape):
    X, y = regression(*shape)
    result = short_run(solver, Fragile(X), y, fit_intercept=True)
    assert_same(result, short_run(solver, X, y, fit_intercept=True))
    assert solver == "batch" or certify(Fragile(X), y, result) < 1e-9


def test_folds_never_share_an_operator_at_once():
    X, y = regression(100, 250)
    shared, expected = (
        sparsepath.cross_validate(sparsepath.omp_path, each, y, n_nonzero_coefs=12, n_threads=4)
        for each in (Fragile(X), X)
    )
    assert_allclose(shared.fold_errors, expected.fold_errors)


@each_solver(EVERY)
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_norms_are_found_only_when_needed(solver, fit_intercept):
    X, y = regression(400, 500)
    X[:, 0], X[:, 1], X[:, 2] = 0, 0.1, X[:, 3]
    operator, options = Fragile(X), {"normalize": False, "fit_intercept": fit_intercept}
    design = sparsepath.Design(operator, **options)
    assert_same(short_run(solver, design, y), short_run(solver, X, y, **options))
    assert operator.calls < 400 or solver not in ("omp", "omp_path", "iss", "lasso")
    assert not design._knows_norms
    noisy = short_run(solver, design, y, noise_std=0.2)
    assert_same(noisy, short_run(solver, X, y, noise_std=0.2, **options))
    assert_allclose(design.column_norms, sparsepath.Design(X, **options).column_norms)


def test_a_product_of_the_wrong_length():
    X = SimpleNamespace(shape=(4, 3), dtype=float, matvec=np.copy, rmatvec=np.copy)
    with pytest.raises(ValueError, match=r"matvec returned 3 entries.*\(4, 3\)"):
        sparsepath.omp(X, np.ones(4), n_nonzero_coefs=1)


def test_a_float32_operator_keeps_a_column_with_a_large_offset():
    X = np.random.default_rng(0).standard_normal((400, 3)).astype(np.float32)
    X[:, 1], X[:, 2] = 1e6 + X[:, 1], 0.1
    design = sparsepath.Design(Fragile(X), fit_intercept=True)
    assert_allclose(design.column_norms, 20 * X.std(axis=0, dtype=float), atol=1e-9)


random = np.random.default_rng(1)
A, B = random.standard_normal((2, 40, 30)) + 1j * random.standard_normal((2, 40, 30)) + 0.3
REAL_COEFFICIENTS = {
    "matrix": LinearOperator(A.shape, A.dot, lambda r: (A.conj().T @ r).real, dtype=complex),
    "pylops rfft": pylops.signalprocessing.FFT(64, real=True),
    "pylops fft": pylops.signalprocessing.FFT(32, dtype="float64"),
    "numpy rfft": LinearOperator(
        (33, 64),
        np.fft.rfft,
        lambda r: np.fft.ifft(r, 64, norm="forward").real,
        dtype=complex,
    ),
}
COMPLEX_COEFFICIENTS = {
    "matrix": LinearOperator(A.shape, lambda z: (A @ z).real, A.conj().T.dot, dtype=complex),
    "pylops irfft": pylops.signalprocessing.FFT(64, real=True).H,
    "conjugating": LinearOperator(
        A.shape,
        lambda z: A @ z + B @ z.conj() / 3,
        lambda r: A.conj().T @ r + B.T @ r.conj() / 3,
        dtype=complex,
    ),
}


def stacked(values):
    return np.concatenate([values.real, values.imag])


def planted(X, values, noise=0.0):
    coef = np.zeros(X.shape[1], np.asarray(values).dtype)
    coef[[3, 11, 20]] = values
    y = X.matvec(coef)
    errors = noise * np.random.default_rng(2).standard_normal((2, len(y)))
    return coef, y + (errors[0] + 1j * errors[1] if y.imag.any() else errors[0])


@each_solver(EVERY)
@pytest.mark.parametrize("name", REAL_COEFFICIENTS)
def test_real_coefficients_solve_the_stacked_problem(solver, name):
    X = REAL_COEFFICIENTS[name]
    _, y = planted(X, [5, -9, 7.5], 0.05)
    dense = stacked(np.transpose([X.matvec(unit) for unit in np.eye(X.shape[1])]))
    if solver == "batch":
        solver, y = "omp", np.column_stack([y, y[::-1]])
    result, expected = short_run(solver, X, y), short_run(solver, dense, stacked(y))
    assert result.coef.dtype == np.float64
    assert abs(result.coef - expected.coef).max() < 1e-9 < abs(result.coef).max()
    assert certify(X, y, result) < 1e-8


@each_solver(PATHS)
def test_real_coefficients_have_a_complex_intercept(solver):
    X, weights = REAL_COEFFICIENTS["matrix"], np.linspace(0.5, 2, 40)
    y = planted(X, [1, -2, 1.5], 0.05)[1] + 3 - 2j
    path = short_run(solver, X, y, fit_intercept=True, sample_weight=weights, include=[5])
    assert certify(X, y, path) < 1e-8
    for fit in (path[-1], path.at(0.83 * path.t[-1])):
        assert abs(weights @ (y - A @ fit.coef - fit.intercept)) < 1e-9
    assert certify(X, y, replace(path, intercept=path.intercept + 0.1j)) > 1e-4


@pytest.mark.parametrize("name", COMPLEX_COEFFICIENTS)
@pytest.mark.parametrize("centre", [False, True])
def test_complex_coefficients_are_recovered(name, centre):
    X = COMPLEX_COEFFICIENTS[name]
    coef, y = planted(X, [1 + 1j, -2j, 1.5 - 1j])
    y = y + 4 * centre
    design = pickle.loads(pickle.dumps(sparsepath.Design(X))) if "pylops" in name else X
    options = {"n_nonzero_coefs": 3, "fit_intercept": centre}
    fit = sparsepath.omp(X if centre else design, y, **options)
    assert_allclose(fit.coef, coef, atol=1e-12)
    assert_allclose(fit.intercept, 4 * centre, atol=1e-12)
    assert sorted(fit.selected) == [3, 11, 20]
    noisy = planted(X, [1 + 1j, -2j, 1.5 - 1j], 0.01)[1]
    both = np.column_stack([noisy, noisy[::-1]])
    for solve, data in [
        (sparsepath.omp, noisy),
        (sparsepath.omp, both),
        (PATHS["omp_path"], noisy),
    ]:
        result = solve(X, data, include=[7], **options)
        assert certify(X, data, result) < 1e-9
        assert certify(X, data, replace(result, coef=result.coef * np.exp(0.1j))) > 1e-3


def test_frequencies_without_a_sine_count_as_one_column():
    X = COMPLEX_COEFFICIENTS["pylops irfft"]
    coef = np.zeros(33, complex)
    coef[[0, 32, 5, 9]] = 9, 7, 3 + 1j, 1j
    y = X.matvec(coef)
    for k in range(1, 5):
        fit = sparsepath.omp(X, y, n_nonzero_coefs=k)
        assert_array_equal(fit.selected, [0, 32, 5, 9][:k])
        assert certify(X, y, fit) < 1e-9


@pytest.mark.parametrize(
    ("X", "values"),
    [
        (REAL_COEFFICIENTS["matrix"], [1, -2, 1.5]),
        (COMPLEX_COEFFICIENTS["matrix"], [1 + 1j, -2j, 1.5]),
        (COMPLEX_COEFFICIENTS["conjugating"], [1 + 1j, -2j, 1.5]),
    ],
)
def test_selection_on_a_real_linear_operator(X, values):
    coef, y = planted(X, values, 0.01)
    path = sparsepath.omp_path(X, y + 2, n_nonzero_coefs=8, fit_intercept=True)
    curve = sparsepath.cross_validate(sparsepath.omp_path, X, y + 2, fit_intercept=True)
    for fit in (sparsepath.select(path, X=X, y=y + 2), sparsepath.prune(X, y + 2, path[-1])):
        assert sorted(fit.support) == [3, 11, 20]
        assert_allclose(fit.predict(X), X.matvec(coef) + 2, atol=0.03)
    assert_allclose(curve.fit.coef, coef, atol=0.02)
    assert 5e-5 < curve.mean_error.min() < 5e-4


def test_what_a_real_linear_operator_refuses():
    X, y = COMPLEX_COEFFICIENTS["matrix"], np.ones(40)
    with pytest.raises(TypeError, match="only real values"):
        sparsepath.omp(X, 1j * y, n_nonzero_coefs=1)
    with pytest.raises(TypeError, match="complex"):
        sparsepath.iss_path(X, y)
    with pytest.raises(TypeError, match="loss"):
        sparsepath.omp(
            REAL_COEFFICIENTS["matrix"], A[:, 0].real > 0, loss="logistic", n_nonzero_coefs=1
        )
