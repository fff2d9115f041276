"""Diagnostics against their definitions, computed the slow way."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score

import sparsepath
from sparsepath import designs, diagnostics, theory

DATA = designs.gaussian(60, 14, 3, covariance="ar1", correlation=0.4, noise_std=1, seed=0)
X, S = DATA.X * np.linspace(0.5, 3, 14) + 0.2, DATA.support
FLIP_X, FLIP_Y = [[1, 1, 0], [0, 1, 1], [2, -1, -2]], [0, 1, -1]  # column 1 leaves and returns


def scaled(normalize, fit_intercept):
    Z = X - fit_intercept * X.mean(axis=0)
    return Z * np.sqrt(60) / np.linalg.norm(Z, axis=0) if normalize else Z


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_support_constants(normalize, fit_intercept):
    options = {"normalize": normalize, "fit_intercept": fit_intercept}
    Z = scaled(**options)
    eta = 1 - np.linalg.norm((np.linalg.pinv(Z[:, S]) @ np.delete(Z, S, axis=1)).T, np.inf)
    gamma = np.linalg.eigvalsh(Z[:, S].T @ Z[:, S] / 60)[0]
    picks = [0, S[1], 1, 5]
    imitation = max(
        np.linalg.norm((np.linalg.pinv(Z[:, F]) @ Z[:, np.setdiff1d(S, F)]).T, np.inf)
        for F in (picks[:k] for k in range(1, 5))
    )
    assert diagnostics.irrepresentable_margin(X, S, **options) == pytest.approx(eta)
    assert diagnostics.irrepresentable_margin(sparsepath.Design(X, **options), S) == pytest.approx(
        eta
    )
    assert diagnostics.support_convexity(sparse.csr_array(X), S, **options) == pytest.approx(gamma)
    assert diagnostics.omp_gamma(X, S, picks, **options) == pytest.approx(imitation)


def test_support_by_name_and_degenerate_supports():
    frame = pd.DataFrame(X, columns=list("abcdefghijklmn"))
    margin = diagnostics.irrepresentable_margin
    assert margin(frame, frame.columns[S]) == pytest.approx(margin(1e150 * X, S))
    assert margin(X, []) == margin(X, range(14)) == 1
    doubled = np.column_stack([X, X[:, 0]])
    assert margin(doubled, [0, 14]) == -np.inf
    assert diagnostics.support_convexity(doubled, [0, 14]) == 0


@pytest.mark.parametrize("draw", [designs.gaussian, designs.partial_fourier])
def test_coherence_across_blocks(draw):
    units = draw(20, 1100, 0, unit_columns=True, seed=0).X
    expected = np.abs(units.conj().T @ units - np.eye(1100)).max()
    padded = np.column_stack([units * np.arange(1, 1101), np.zeros(20)])
    assert diagnostics.mutual_coherence(padded) == pytest.approx(expected)


def test_oversized_questions_are_refused():
    wide = sparse.eye_array(200_000, format="csc")
    with pytest.raises(ValueError, match="subset of the columns"):
        diagnostics.mutual_coherence(wide)
    with pytest.raises(ValueError, match="smaller size"):
        diagnostics.restricted_convexity(wide, 5000)


@pytest.mark.parametrize("size", [1, 2, 5, 14])
def test_enumeration_is_exact(size):
    blocks = (X[:, list(F)] for F in combinations(range(14), size))
    values = np.array([np.linalg.svd(block, compute_uv=False) ** 2 for block in blocks])
    options = {"X": X, "size": size, "normalize": False}
    assert diagnostics.restricted_convexity(**options).value == pytest.approx(values.min())
    assert diagnostics.restricted_smoothness(**options).value == pytest.approx(values.max())
    condition = (X**2).sum(axis=0).max() / values.min()
    assert float(diagnostics.restricted_condition_number(**options)) == pytest.approx(condition)


@pytest.mark.parametrize("size", [10, 20, 60])
def test_brackets_hold_the_known_value(size):
    matrix = designs.omp_adversarial(120, 100, 10, eps=0.85, seed=0).X
    least, largest = 120 * np.array(theory.adversarial_eigenvalues(100, 10, size, eps=0.85))
    for bracket, value in [
        (diagnostics.restricted_convexity(matrix, size), least),
        (diagnostics.restricted_smoothness(matrix, size), largest),
        (diagnostics.restricted_condition_number(matrix, size), 120 / least),
    ]:
        assert value / 20 < bracket.lower <= value * (1 + 1e-12)
        assert value * (1 - 1e-12) <= bracket.upper < value * 20


def test_gershgorin_bounds_a_wide_matrix():
    units = designs.gaussian(400, 600, 0, unit_columns=True, seed=0).X
    radius = np.sort(np.abs(units.T @ units), axis=1)[:, -4:-1].sum(axis=1).max()
    bracket = diagnostics.restricted_convexity(units, 4, normalize=False)
    assert bracket.lower_method == "Gershgorin"
    assert bracket.lower == pytest.approx(1 - radius)


def test_a_bound_never_passes_for_the_value():
    wide = designs.gaussian(40, 200, 0, seed=0).X
    bracket = pickle.loads(pickle.dumps(diagnostics.restricted_condition_number(wide, 10)))
    assert not bracket.exact
    assert "by greedy search" in repr(bracket)
    with pytest.raises(ValueError, match="only bounds"):
        float(bracket)
    assert diagnostics.restricted_convexity(wide, 41).value == 0
    assert diagnostics.restricted_condition_number(wide, 41).value == np.inf


def test_dual_of_the_exact_fixture():
    path = sparsepath.iss_path(FLIP_X, FLIP_Y, normalize=False)
    expected = [[0, 0, 0], [-2 / 3, 2 / 3, 1], [0, 1, 1], [1, 1, 1], [1, 0, 1], [1, -1, 1]]
    rho = diagnostics.dual(FLIP_X, FLIP_Y, path, [0, 1, 6, 24, 51, np.inf])
    assert_allclose(rho.T, expected, atol=1e-12)


@pytest.mark.parametrize("solver", ["iss_path", "lasso_path", "lb_path", "linearized_iss_path"])
def test_dual_is_a_subgradient(solver):
    path = getattr(sparsepath, solver)(X, DATA.y, fit_intercept=True, t_max=9.0)
    rho, coef = diagnostics.dual(X, DATA.y, path, 4.321), path.at(4.321).coef
    assert 3 <= np.count_nonzero(coef) < 14
    assert_allclose(rho[coef != 0], np.sign(coef[coef != 0]), atol=1e-10)
    assert np.abs(rho[coef == 0]).max() < 1
    with pytest.raises(ValueError, match="t"):
        diagnostics.dual(X, DATA.y, path, 10.0)


def test_bregman_dual_is_that_of_the_iterate_in_force():
    path = sparsepath.lb_path(X, DATA.y, normalize=False, kappa=4.0, step=0.01, max_steps=200)
    z = np.zeros(14)
    for _ in range(150):
        z += 0.01 * X.T @ (DATA.y - X @ (4 * (z - z.clip(-1, 1)))) / 60
    assert_allclose(diagnostics.dual(X, DATA.y, path, 1.507), z.clip(-1, 1), atol=1e-11)


def test_oracle_and_errors():
    fit = diagnostics.oracle_estimator(X, DATA.y, S, fit_intercept=True)
    expected = np.linalg.lstsq(np.c_[X[:, S], np.ones(60)], DATA.y, rcond=None)[0]
    assert_allclose([*fit.coef[S], fit.intercept], expected)
    assert diagnostics.recovery(fit, DATA.coef).signs_recovered
    error = np.mean((X @ (fit.coef - DATA.coef)) ** 2)
    assert diagnostics.generalization_error(X, fit, DATA.coef) == pytest.approx(error)
    assert vars(diagnostics.recovery([1, 0, 4, 0], [1, 3, 0, 0])) == {
        "support_recovered": False,
        "signs_recovered": False,
        "false_positives": 1,
        "false_negatives": 1,
        "l2_error": 5,
        "max_error": 4,
    }
    flipped = diagnostics.recovery([-1, 0], [1, 0])
    assert (flipped.support_recovered, flipped.signs_recovered) == (True, False)


def test_steps_and_aucs_of_the_exact_fixture():
    path = sparsepath.iss_path(FLIP_X, FLIP_Y, normalize=False)  # {2}, {1, 2}, {0, 2}, {0, 1, 2}
    assert diagnostics.steps_to_recovery(path, [0, 2]) == 3
    assert diagnostics.path_auc(path, [0, 2]) == pytest.approx(0.5 - 0.75 + 1)
    assert diagnostics.path_auc(path, [0, 2], ranking="first_entry") == pytest.approx(0.5)


def test_steps_of_omp_count_picks():
    data = designs.omp_adversarial(30, 20, 4, eps="theorem_4.2", seed=0)
    for solve in (sparsepath.omp, sparsepath.omp_path):
        whole, cut = (solve(data.X, data.y, n_nonzero_coefs=k) for k in (20, 19))
        assert diagnostics.steps_to_recovery(whole, data.support) == 20
        assert diagnostics.steps_to_recovery(cut, data.support) is None


def test_first_entry_auc_is_the_usual_auc():
    data = designs.gaussian(30, 80, 10, noise_std=2, seed=0)
    path = sparsepath.lasso_path(data.X, data.y)
    first = np.full(80, 1e300)
    np.minimum.at(first, path.events["column"], path.events["time"])
    auc = diagnostics.path_auc(path, data.support, ranking="first_entry")
    assert auc == pytest.approx(roc_auc_score(data.coef != 0, -first))


@pytest.mark.parametrize(("n", "p", "s"), [(200, 1000, 8), (200, 1000, 0), (200, 60, 60)])
def test_noise_estimate(n, p, s):
    draws = [designs.gaussian(n, p, s, noise_std=0.7, seed=seed) for seed in range(10)]
    estimates = [diagnostics.estimate_noise_std(d.X, d.y + 5, fit_intercept=True) for d in draws]
    assert np.mean(estimates) == pytest.approx(0.7, rel=0.05)
    assert_allclose(estimates, 0.7, rtol=0.2)


def test_estimated_noise_stops_a_path_at_the_true_support():
    data = designs.gaussian(150, 1000, 5, noise_std=0.5, seed=0)
    noise_std = diagnostics.estimate_noise_std(data.X, data.y)
    fit = sparsepath.omp(data.X, data.y, noise_std=noise_std)
    assert diagnostics.recovery(fit, data.coef).support_recovered


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csc_array])
def test_recovery_rates_span_the_transition(wrap):
    matrix = wrap(designs.gaussian(60, 80, 0, seed=0).X)
    found = diagnostics.recovery_rates(matrix, n_samples=[60, 8], sparsities=[1, 7], seed=0)
    assert_allclose(found.rates, [[1, 1], [0, 0.9]], atol=0.101)
    with pytest.raises(ValueError, match="n_samples"):
        diagnostics.recovery_rates(matrix, n_samples=[61], sparsities=[1], seed=0)
