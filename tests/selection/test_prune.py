import numpy as np
import pytest
import scipy.optimize
from selection_oracles import (
    STORAGE,
    backward,
    labelled,
    least_deviance,
    least_squares,
    problem,
    score,
)

import sparsepath
from sparsepath import designs, omp, prune


@pytest.mark.parametrize("criterion", ["ebic", "bic", "aicc"])
@pytest.mark.parametrize("seed", range(3))
def test_equals_plain_backward_elimination(criterion, seed):
    X, y, _ = problem(50, 60, 6, noise_std=1.5, correlation=0.9, seed=seed)
    start = omp(X, y, n_nonzero_coefs=28, fit_intercept=True)

    def rss(columns):
        return least_squares(X, y, columns, True)[1]

    kept = backward(start.support, rss, lambda s: score(criterion, rss(s), len(s), 50, 60, True))
    fit = prune(X, y, start, criterion=criterion)
    assert 0 < len(kept) < 28
    assert fit.support.tolist() == [j for j in start.support if j in kept]
    np.testing.assert_allclose(fit.coef, least_squares(X, y, kept, True)[0])
    assert fit.problem == start.problem


def test_noiseless_ill_conditioned_monomials():
    X = np.vander(np.linspace(0, 1, 50), 10, increasing=True)
    y = X[:, [1, 4, 8]].sum(axis=1)
    start = sparsepath.lb_path(X, y, max_steps=2000)[-1]
    assert len(start.support) == 10
    assert set(prune(X, y, start).support) == {1, 4, 8}


def test_noise_prunes_to_the_included_columns_or_to_nothing():
    X = problem(100, 10, 1)[0]
    y = np.random.default_rng(5).standard_normal(100)
    empty = prune(X, y, omp(X, y, n_nonzero_coefs=6))
    assert not empty.coef.any()
    assert not prune(X, y, empty).coef.any()
    assert prune(X, y, omp(X, y, n_nonzero_coefs=6, include=[3])).support.tolist() == [3]


@pytest.mark.parametrize("store", STORAGE.values(), ids=STORAGE)
def test_weights_and_storage(store):
    X, y, true = problem(80, 40, 4)
    weights = np.random.default_rng(0).integers(3, size=80)
    y[weights == 0] = 1e3
    start = omp(store(X), y, n_nonzero_coefs=12, sample_counts=weights, fit_intercept=True)
    expected = least_squares(X.repeat(weights, axis=0), y.repeat(weights), true, True)[0]
    np.testing.assert_allclose(prune(store(X), y, start).coef, expected)


def test_fits_from_a_gram_matrix_a_design_and_a_batch():
    X, y, true = problem(80, 40, 4)
    design = sparsepath.Design(X, normalize=False)
    assert (
        set(prune(X, y, sparsepath.omp_gram(X.T @ X, X.T @ y, n_nonzero_coefs=9)).support) == true
    )
    assert set(prune(design, y, omp(design, y[:, None], n_nonzero_coefs=9)[0]).support) == true


@pytest.mark.parametrize("seed", range(3))
def test_positive_fits_end_at_a_non_negative_local_optimum(seed):
    X, y, _ = problem(60, 40, 12, noise_std=2, correlation=0.9, seed=seed, coef_law="ones")
    start = omp(X, y, n_nonzero_coefs=20, positive=True)
    fit = prune(X, y, start, criterion="bic")
    assert fit.coef.min() >= 0
    assert 1 < len(fit.support) < len(start.support)
    own = score("bic", fit.residual_norm**2, len(fit.support), 60, 40)
    for column in fit.support:
        coef, norm = scipy.optimize.nnls(X[:, fit.support[fit.support != column]], y)
        assert score("bic", norm**2, np.count_nonzero(coef), 60, 40) > own


def test_groups_leave_whole():
    X = problem(100, 30, 1)[0]
    # Column 4 does nothing, but its group does.
    y = X[:, [3, 5, 12]] @ [2, -2, 3] + 0.5 * np.random.default_rng(1).standard_normal(100)
    start = omp(X, y, n_nonzero_coefs=18, groups=np.arange(30) // 3)
    assert set(prune(X, y, start).support) == {3, 4, 5, 12, 13, 14}


def test_complex_data():
    instance = designs.partial_fourier(64, 256, 5, noise_std=0.3, seed=0)
    X, y = instance.X, instance.y
    fit = prune(X, y, omp(X, y, n_nonzero_coefs=15))
    np.testing.assert_allclose(fit.coef, least_squares(X, y, instance.support)[0])


@pytest.mark.parametrize(("loss", "n_classes"), [("logistic", 2), ("multinomial", 3)])
def test_classes_are_pruned_by_deviance(loss, n_classes):
    X, y = labelled(200, 12, n_classes)
    fit = prune(X, y, omp(X, y, n_nonzero_coefs=8, loss=loss, fit_intercept=True))
    assert set(fit.support) == set(range(n_classes))
    assert fit.residual_norm**2 == pytest.approx(least_deviance(X, y, fit.support))


def test_misuse():
    X, y, _ = problem(30, 8, 2)
    with pytest.raises(TypeError, match="must be a Fit"):
        prune(X, y, sparsepath.omp_path(X, y))
    with pytest.raises(ValueError, match="mask"):
        prune(X, y, omp(X, y[:, None], n_nonzero_coefs=3, mask=np.ones((30, 1), bool))[0])
    with pytest.raises(ValueError, match="fit_intercept"):
        prune(sparsepath.Design(X, fit_intercept=True), y, omp(X, y, n_nonzero_coefs=3))
