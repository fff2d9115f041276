"""A ridge in the Newton refit, and penalty factors in the Bregman threshold."""

import numpy as np
import pytest
from calls import regression
from reference.agreement import assert_close
from scipy.special import expit, softmax

import sparsepath


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("ridge", [1e-6, 1e-2, 1.0])
@pytest.mark.parametrize("normalize", [True, False])
def test_every_ridge_refit_is_stationary_even_past_n_columns(classes, ridge, normalize):
    X, y = regression(30, 200, design="correlated")
    X = X * np.linspace(0.5, 2, 200)
    labels = np.argsort(np.argsort(y)) * classes // 30
    options = {"loss": "logistic" if classes == 2 else "multinomial", "normalize": normalize}
    path = sparsepath.omp_path(
        X, labels, n_nonzero_coefs=60, ridge=ridge, fit_intercept=True, include=[199], **options
    )
    assert (path.stop_reason, len(path[-1].support)) == ("n_nonzero_coefs", 60)
    scales = X.std(axis=0) if normalize else np.ones(200)
    penalised = np.arange(200) != 199
    for fit in path:
        coef, linear = fit.coef.reshape(200, -1), (X @ fit.coef + fit.intercept).reshape(30, -1)
        predicted = expit(linear) if classes == 2 else softmax(linear, axis=1)
        errors = np.eye(classes)[labels][:, -linear.shape[1] :] - predicted
        descent = (X / scales).T @ errors / 30 - ridge * (scales * penalised)[:, None] * coef
        assert np.abs(descent[fit.support]).max() < 1e-9
        assert np.abs(errors.mean(axis=0)).max() < 1e-9


@pytest.mark.parametrize("groups", [None, np.arange(70) // 5])
def test_a_factor_scales_only_the_threshold(groups):
    X, y = regression()
    labels = np.arange(70) if groups is None else groups
    factors = np.linspace(0.3, 3, labels.max() + 1)
    options = {"kappa": 2.0, "normalize": False, "penalty_factor": factors}
    path = sparsepath.lb_path(X, y, step=1 / 32, max_steps=3000, groups=groups, **options)
    z, coef = np.zeros((2, 70))
    for k in range(1, 3001):
        z += X.T @ (y - X @ coef) / 40 / 32
        norms = np.sqrt(np.bincount(labels, z**2))
        coef = 2 * z * (1 - factors / np.maximum(norms, factors))[labels]
        if k % 111 == 0:
            assert_close(path.at(k / 32).coef, coef)
    assert np.count_nonzero(coef) > 5
    if groups is None:
        flow = sparsepath.linearized_iss_path(X, y, t_max=3000 / 32, **options)
        assert_close(flow[-1].coef, coef, 1e-3)
