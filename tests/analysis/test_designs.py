"""The generators draw from the laws they name."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.fft
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import toeplitz

from sparsepath import designs

ENSEMBLES = [
    designs.gaussian,
    designs.rademacher,
    designs.partial_fourier,
    designs.overcomplete_dct,
]


@pytest.mark.parametrize("draw", ENSEMBLES)
def test_record_is_consistent_and_noiseless_by_default(draw):
    data = draw(20, 50, 4, unit_columns=True, seed=0)
    assert data.X.shape == (20, 50)
    assert_allclose(np.linalg.norm(data.X, axis=0), 1)
    assert_allclose(data.y, data.X @ data.coef, atol=1e-14)
    assert_array_equal(data.support, np.flatnonzero(data.coef))
    assert np.abs(data.coef[data.support]).min() >= 1
    assert repr(data) == "Instance(n=20, p=50, s=4, noise_std=0)"
    assert_array_equal(pickle.loads(pickle.dumps(data)).X, data.X)


@pytest.mark.parametrize("draw", ENSEMBLES)
def test_seed_fixes_the_signal_at_every_noise_level(draw):
    clean, noisy = draw(20, 50, 4, seed=1), draw(20, 50, 4, snr=3, seed=1)
    assert_array_equal(clean.X, noisy.X)
    assert_array_equal(clean.coef, noisy.coef)
    assert_array_equal(noisy.y, draw(20, 50, 4, snr=3, seed=1).y)
    assert not np.array_equal(clean.coef, draw(20, 50, 4, seed=2).coef)


@pytest.mark.parametrize("draw", [designs.gaussian, designs.partial_fourier])
def test_noise_level_and_snr(draw):
    data = draw(1000, 1000, 5, snr=4, seed=0)
    signal = data.X @ data.coef
    assert np.mean(np.abs(signal) ** 2) == pytest.approx(4 * data.noise_std**2)
    assert np.std(data.y - signal) == pytest.approx(data.noise_std, rel=0.07)


@pytest.mark.parametrize(
    ("covariance", "correlation", "expected"),
    [
        ("identity", 0, np.eye(4)),
        ("equicorrelated", 0.6, toeplitz([1, 0.6, 0.6, 0.6])),
        ("equicorrelated", -0.3, toeplitz([1, -0.3, -0.3, -0.3])),
        ("ar1", -0.7, toeplitz((-0.7) ** np.arange(4))),
        (toeplitz([1.5, 0.5, 0, 0]), 0, toeplitz([1.5, 0.5, 0, 0])),
        (np.ones((4, 4)), 0, np.ones((4, 4))),
    ],
)
def test_row_covariance(covariance, correlation, expected):
    X = designs.gaussian(50_000, 4, 1, covariance=covariance, correlation=correlation, seed=0).X
    assert_allclose(X.T @ X / len(X), expected, atol=0.03)


@pytest.mark.parametrize("covariance", ["ar1", "equicorrelated"])
def test_structured_covariance_needs_no_second_matrix(covariance):
    tracemalloc.start()
    X = designs.gaussian(
        100, 5000, 5, covariance=covariance, correlation=0.5, unit_columns=True, seed=0
    ).X
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * X.nbytes


def test_structured_matrices():
    assert set(designs.rademacher(9, 9, 1, seed=0).X.ravel()) == {-1, 1}
    assert_allclose(designs.partial_fourier(8, 8, 1, seed=0).X, np.fft.fft(np.eye(8)), atol=1e-14)
    rows = designs.partial_fourier(5, 12, 1, seed=0).X
    assert_allclose(rows @ rows.conj().T, 12 * np.eye(5), atol=1e-13)
    cosines = designs.overcomplete_dct(8, 8, 1, unit_columns=True, seed=0).X
    assert_allclose(cosines.T, scipy.fft.dct(np.eye(8), norm="ortho", axis=0), atol=1e-14)


@pytest.mark.parametrize(
    ("law", "mean", "mean_magnitude"),
    [
        ("shifted_normal", 0, 1 + np.sqrt(2 / np.pi)),
        ("normal", 0, np.sqrt(2 / np.pi)),
        ("signs", 0, 1),
        ("uniform", 0, 1.5),
        ("ones", 1, 1),
        (np.tile([3, -1], 10_000), 1, 2),
    ],
)
def test_coefficient_laws(law, mean, mean_magnitude):
    coef = designs.gaussian(1, 20_000, 20_000, coef_law=law, seed=0).coef
    assert coef.mean() == pytest.approx(mean, abs=0.05)
    assert np.abs(coef).mean() == pytest.approx(mean_magnitude, abs=0.02)


@pytest.mark.parametrize(
    ("setting", "eps"), [(0.3, 0.3), ("theorem_4.2", 0.85), ("theorem_4.3", 0.6)]
)
def test_adversarial_gram_matrix(setting, eps):
    data = designs.omp_adversarial(40, 30, 10, eps=setting, seed=0)
    expected = np.full((30, 30), np.sqrt((1 - eps) / 10))
    expected[:10, :10], expected[10:, 10:] = 0, 1 - eps
    np.fill_diagonal(expected, 1)
    assert_allclose(data.X.T @ data.X / 40, expected, atol=1e-13)
    assert_allclose(data.y, data.X[:, :10].sum(axis=1) / np.sqrt(10))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"s": 9}, "s must be at most"),
        ({"n": 0}, "n "),
        ({"snr": 1, "noise_std": 1}, "not both"),
        ({"noise_std": -1}, "noise_std"),
        ({"correlation": 0.5}, "correlation needs"),
        ({"covariance": "ar1", "correlation": np.nan}, "correlation must"),
        ({"covariance": "equicorrelated", "correlation": -0.9}, "correlation must"),
        ({"covariance": "banded"}, "covariance must"),
        ({"covariance": -np.eye(3)}, "negative eigenvalue"),
        ({"covariance": np.tri(3)}, "symmetric"),
        ({"covariance": np.eye(2)}, "shape"),
        ({"coef_law": "cauchy"}, "coef_law"),
        ({"coef_law": [1, 0]}, "non-zero"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        designs.gaussian(**{"n": 5, "p": 3, "s": 2, "seed": 0} | options)


@pytest.mark.parametrize(("p", "eps"), [(9, 0.5), (4, 0), (4, 1.5), (4, "theorem_4.3"), (4, "4")])
def test_adversarial_refuses_what_it_cannot_build(p, eps):
    with pytest.raises(ValueError, match=r"eps|p <= n"):
        designs.omp_adversarial(5, p, 2, eps=eps, seed=0)
