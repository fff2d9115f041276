"""Paths worked out by hand. The plain solvers must reproduce them too."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from reference.agreement import assert_close

import sparsepath
from sparsepath import designs

SIGN_FLIP = np.array([[1.0, 1, 0], [0, 1, 1], [2, -1, -2]]), np.array([0.0, 1, -1])
RESTING_ZERO = np.array([[-1.0, -1, 0], [0, 1, -2], [0, 0, 1]]), np.array([2.0, 0, 1])
KNOTS = {
    "sign_flip": (
        SIGN_FLIP,
        [1, 6, 24, 78],
        [[0, 0, 3 / 5], [0, 1 / 6, 1 / 2], [2 / 9, 0, 7 / 9], [1, -1, 2]],
        [[-2 / 3, 2 / 3, 1], [0, 1, 1], [1, 1, 1], [1, -1, 1]],
    ),
    "resting_zero": (
        RESTING_ZERO,
        [3 / 2, 3, 18],
        [[-2, 0, 0], [-2, 0, 1 / 5], [-4, 2, 1]],
        [[-1, -1, 1 / 2], [-1, -1, 1], [-1, 1, 1]],
    ),
}


@pytest.mark.parametrize("solve", [sparsepath.iss_path, reference.iss])
@pytest.mark.parametrize("name", KNOTS)
def test_iss_knots(name, solve):
    (X, y), times, betas, _ = KNOTS[name]
    path = solve(X, y, normalize=False)
    assert_allclose(path.t, [0, *times], rtol=1e-12)
    assert_close(path.coef, np.transpose([[0, 0, 0], *betas]), 1e-12)


@pytest.mark.parametrize("name", KNOTS)
def test_iss_dual_follows_from_the_temporal_mean(name):
    (X, y), times, betas, duals = KNOTS[name]
    path = sparsepath.iss_path(X, y, normalize=False)
    assert_close([t * X.T @ (y - X @ path.mean_at(t)) / 3 for t in times], duals, 1e-12)
    assert path.coef.nnz == np.count_nonzero(betas)
    assert path.stop_reason == "exact_fit"


def test_iss_events_tell_the_drop_and_the_return():
    events = sparsepath.iss_path(*SIGN_FLIP, normalize=False).events
    assert np.all(np.diff(events.time) >= 0)
    told = sorted(zip(events.time.round(9), events.column, events.entered, strict=True))
    assert told == [(1, 2, True), (6, 1, True), (24, 0, True), (24, 1, False), (78, 1, True)]


def test_mean_and_lasso_part_after_the_drop():
    iss = sparsepath.iss_path(*SIGN_FLIP, normalize=False)
    lasso = sparsepath.lasso_path(*SIGN_FLIP, normalize=False)
    assert_close(iss.mean_at(48), [1 / 9, 1 / 16, 23 / 36], 1e-12)
    assert_close(lasso.at(48).coef, [23 / 144, 0, 103 / 144], 1e-12)
    assert_allclose(lasso.t, [0, 1, 6, 24, 27, 81, np.inf], rtol=1e-12)
    assert_close(lasso[-1].coef, [1, -1, 2], 1e-12)


@pytest.mark.parametrize("t", [0.1, 0.4, 0.9, 3.0, 50.0])
def test_closed_forms_on_an_orthogonal_design(rng, t):
    X = np.sqrt(12) * np.linalg.qr(rng.standard_normal((12, 5))).Q
    c = np.array([3.0, -2, 1.25, -0.5, 0.125])
    y, kappa = X @ c, 2.0
    elapsed = np.maximum(t - 1 / np.abs(c), 0)
    rise = -np.expm1(-kappa * elapsed)
    iss, lasso = sparsepath.iss_path(X, y), sparsepath.lasso_path(X, y)
    flow = sparsepath.linearized_iss_path(X, y, kappa=kappa, t_max=60.0)

    assert_close(iss.at(t).coef, c * (elapsed > 0))
    assert_close(iss.mean_at(t), c * elapsed / t)
    assert_close(lasso.at(t).coef, c * elapsed / t)
    assert_close(lasso.mean_at(t), (c * elapsed - np.sign(c) * np.log1p(elapsed * abs(c))) / t)
    assert_close(flow.at(t).coef, c * rise)
    assert_close(flow.mean_at(t), c * (elapsed - rise / kappa) / t)
    assert_allclose(flow.events.time, 1 / np.abs(c), rtol=1e-10)


def test_bregman_closed_form_on_an_orthogonal_design():
    c, kappa, step = np.array([3.1, -1.7, 0.43]), 4.0, 1 / 64
    path = sparsepath.lb_path(np.sqrt(3) * np.eye(3), np.sqrt(3) * c, kappa=kappa, step=step)
    entry = np.ceil(1 / (step * np.abs(c)))
    first = kappa * (entry * step * c - np.sign(c))
    for k in (5, 21, 40, 150, 1000):
        later = c + (first - c) * (1 - kappa * step) ** np.maximum(k - entry, 0)
        assert_close(path.at(k * step).coef, later * (k >= entry))


def test_iss_escapes_in_two_knots_where_omp_takes_every_decoy():
    data = designs.omp_adversarial(200, 100, 10, eps=0.85, seed=0)
    iss = sparsepath.iss_path(data.X, data.y)
    assert_allclose(iss.t, [0, 2.5819889, 12.3786286], rtol=1e-8)
    assert_array_equal(np.sort(iss[1].support), np.arange(10, 100))
    assert_array_equal(np.sort(iss[2].support), np.arange(10))
    assert_close(iss[2].coef, data.coef)

    fit = sparsepath.omp(data.X, data.y, n_nonzero_coefs=100)
    assert set(fit.selected[:90]) == set(range(10, 100))
    assert len(fit.selected) == 100
    assert set(fit.support) == set(range(10))


def test_omp_is_not_misled_above_the_threshold():
    data = designs.omp_adversarial(200, 100, 10, eps=0.91, seed=0)
    fit = sparsepath.omp(data.X, data.y, n_nonzero_coefs=100)
    assert set(fit.selected) == set(range(10))
