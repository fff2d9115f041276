"""What the bounds promise happens, and a bound that does not apply says why."""

import pickle
from math import log, sqrt

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sparsepath
from sparsepath import designs, diagnostics, theory

DATA = designs.gaussian(400, 100, 4, coef_law="signs", seed=0)
X, S = DATA.X * np.linspace(20, 40, 100) + 3, DATA.support
BOUNDS = [
    theory.iss_stopping_time,
    theory.iss_beta_min,
    theory.mean_path_beta_min,
    theory.iss_best_error,
    theory.iss_stopping_error,
]
each_scaling = pytest.mark.parametrize(
    "options", [{}, {"normalize": False, "fit_intercept": True}], ids=["default", "raw-centred"]
)


def responses(matrix, coef, noise_std, count=30):
    noise = np.random.default_rng(1).standard_normal((count, len(matrix)))
    return matrix @ coef + noise_std * noise


def test_formulas():
    n, p, s, sigma, coef = 400, 100, 4, 0.7, DATA.coef
    G = X.T @ X / n
    inverse, outside = np.linalg.inv(G[np.ix_(S, S)]), np.delete(np.arange(p), S)
    gamma, *_, gamma_max = np.linalg.eigvalsh(G[np.ix_(S, S)])
    eta = 1 - np.linalg.norm(G[np.ix_(outside, S)] @ inverse, np.inf)
    c, rate = sqrt(G.diagonal()[outside].max()), sqrt(log(p) / n)
    tau = eta / (2 * sigma * c * rate)
    c0 = 2 * sigma / sqrt(gamma) + 8 * sigma * c / (eta * gamma)
    expected = [
        tau,
        max(4 * sigma / sqrt(gamma), 8 * sigma * (2 + log(s)) * c / (gamma * eta)) * rate,
        (eta / (sqrt(gamma) * c) + np.linalg.norm(inverse, np.inf)) / tau,
        c0 * sqrt(s) * rate,
        sqrt(gamma_max / gamma) * (c0 + 2 * sigma / sqrt(gamma)) * sqrt(s) * rate,
    ]
    raw = {"noise_std": sigma, "normalize": False}
    assert_allclose([bound(X, S, **raw) for bound in BOUNDS], expected)
    fitted = (np.linalg.norm(X @ coef) + 2 * sigma * sqrt(s * log(n))) / sqrt(n * gamma)
    B = 1 + 2 * sigma * rate / sqrt(gamma) + fitted
    assert theory.bregman_coef_bound(X, coef, **raw) == pytest.approx(B)
    assert theory.bregman_stopping_time(X, coef, kappa=4 * B / eta, **raw) == pytest.approx(
        0.75 * tau
    )
    assert theory.iss_stopping_time(X, S, noise_std=0) == np.inf


@each_scaling
def test_promises_at_the_stopping_time(options):
    design = sparsepath.Design(X, **options)
    tau, beta_min, mean_min, best, final = (bound(design, S, noise_std=2) for bound in BOUNDS)
    assert tau == theory.iss_stopping_time(X, S, noise_std=2, **options)
    for size in (mean_min / 3, mean_min, beta_min):
        coef = size * DATA.coef
        for y in responses(X, coef, 2):
            path = sparsepath.iss_path(design, y, t_max=tau)
            assert np.isin(path.events["column"], S).all()
            errors = [diagnostics.recovery(fit, coef).l2_error for fit in path]
            assert min(errors) <= best
            assert errors[-1] <= final
            if size >= mean_min:
                assert diagnostics.recovery(path.mean_at(tau), coef).signs_recovered
            if size == beta_min:
                assert_allclose(path.at(tau).coef, diagnostics.oracle_estimator(design, y, S).coef)
    later = sparsepath.iss_path(design, y, t_max=8 * tau)
    assert not np.isin(later.events["column"], S).all()


@each_scaling
def test_bregman_has_no_false_positive_by_its_stopping_time(options):
    design, coef = sparsepath.Design(X, **options), DATA.coef / 3
    kappa = 5 * theory.bregman_coef_bound(design, coef, noise_std=2)
    step = 0.2 / (kappa * diagnostics.support_convexity(design, S))
    tau = theory.bregman_stopping_time(design, coef, noise_std=2, kappa=kappa, step=step)
    for y in responses(X, coef, 2):
        path = sparsepath.lb_path(design, y, kappa=kappa, step=step, t_max=tau)
        assert set(path.events["column"]) == set(S)


def test_bregman_bound_covers_the_overshoot():
    data = designs.gaussian(
        400, 2, 2, covariance="ar1", correlation=0.5, coef_law=[1, 0.8], noise_std=0.01, seed=0
    )
    path = sparsepath.lb_path(data.X, data.y, kappa=1000.0, t_max=5.0, normalize=False)
    bound = theory.bregman_coef_bound(data.X, data.coef, noise_std=0.01, normalize=False)
    assert 1.3 < path.coef.max() < bound


@each_scaling
def test_lasso_bias(options):
    design, y = sparsepath.Design(X, **options), responses(X, DATA.coef, 2)[0]
    tau = theory.iss_stopping_time(design, S, noise_std=2)
    lasso, oracle = (
        sparsepath.lasso_path(design, y).at(tau),
        diagnostics.oracle_estimator(design, y, S),
    )
    assert_allclose(lasso.coef - oracle.coef, theory.lasso_bias(design, DATA.coef, tau), atol=1e-12)


def test_failed_path_hypotheses_are_named():
    crowded = designs.gaussian(200, 100, 30, seed=0)
    for bound in BOUNDS:
        with pytest.raises(theory.HypothesisError, match=r"\(A2\)"):
            bound(crowded.X, crowded.support, noise_std=1)
        with pytest.raises(theory.HypothesisError, match=r"\(A1\)"):
            bound(X[:, [0, 0, 1]], [0, 1], noise_std=1)
    with pytest.raises(theory.HypothesisError, match="FAILS: kappa"):
        theory.bregman_stopping_time(X, DATA.coef, noise_std=1, kappa=1.0)
    with pytest.raises(theory.HypothesisError, match="FAILS: step"):
        theory.bregman_stopping_time(X, DATA.coef, noise_std=1, kappa=1e4, step=1.0)


def test_thresholds_sit_just_above_pure_noise():
    noise = responses(X, np.zeros(100), 2, count=300)
    sizes = np.linalg.norm(noise, axis=1) / theory.residual_threshold(400, noise_std=2)
    limit = theory.correlation_threshold(X, noise_std=2, normalize=False)
    for ratios in (sizes, np.abs(noise @ X).max(axis=1) / limit):
        assert np.mean(ratios <= 1) > 0.99
        assert ratios.max() > 0.75


def test_training_and_generalization_error_on_an_orthogonal_design():
    data = designs.overcomplete_dct(300, 300, 3, seed=0)
    design, options = sparsepath.Design(data.X), {"noise_std": 1, "delta": 0.01}
    training = theory.omp_training_error(design, 3, steps=39, **options)
    general = theory.omp_generalization_error(design, 3, steps=39, **options)
    assert training.value == pytest.approx(40 * 39 * log(3e4) / 300)
    assert general.value == pytest.approx(9 * 39 * log(3e4) / 300)
    for y in responses(data.X, data.coef, 1):
        fit = sparsepath.omp(design, y, n_nonzero_coefs=39)
        assert (fit.residual_norm**2 - np.sum((y - data.y) ** 2)) / 300 <= training.value
        assert diagnostics.generalization_error(design, fit, data.coef) <= general.value
    short = pickle.loads(pickle.dumps(theory.omp_training_error(design, 3, steps=38, **options)))
    assert not short
    assert short.unmet[0].required == pytest.approx(24 * log(5))
    with pytest.raises(theory.HypothesisError, match="FAILS: steps"):
        float(short)


def test_support_recovery_where_it_applies_and_where_it_does_not():
    data = designs.overcomplete_dct(1070, 1070, 1, coef_law=[1], noise_std=1, seed=0)
    fit = sparsepath.omp(data.X, data.y, n_nonzero_coefs=1069)
    bound = theory.omp_support_recovery(data.X, data.coef, fit.selected, noise_std=1, delta=1e-30)
    assert bound.value == pytest.approx(sqrt(2 * log(1069e30) / 1070))
    assert data.support[0] in fit.selected
    assert diagnostics.recovery(fit, data.coef).max_error <= bound.value

    small = designs.overcomplete_dct(64, 64, 2, seed=0)
    bound = theory.omp_support_recovery(small.X, small.coef, small.support, noise_std=9, delta=0.01)
    assert len(bound.unmet) == 4
    assert bound.nominal == pytest.approx(9 * sqrt(2 * log(6400) / 64))
    assert "no guarantee" in repr(bound)


def test_an_unverifiable_hypothesis_is_no_guarantee():
    matrix = designs.gaussian(1500, 200, 0, seed=0).X
    bounds = [
        theory.omp_training_error(matrix, 1, steps=steps, noise_std=1, delta=0.1)
        for steps in (10, 45, 90)
    ]
    assert [bound.hypotheses[0].holds for bound in bounds] == [False, None, True]
    assert [bound.holds for bound in bounds] == [False, False, True]


def test_gaussian_corollaries():
    shared = {"noise_std": 1, "delta": 0.05, "c0": 0.1, "c1": 2, "c2": 1}
    error = theory.gaussian_generalization_error(600, 200, 3, steps=12, c3=4, **shared)
    support = theory.gaussian_support_recovery(600, 200, 3, steps=12, beta_min=3, **shared)
    assert error.value == pytest.approx(4 * 3 * log(45) * log(4000) / 600)
    assert support.value == pytest.approx(2 * sqrt(2 * log(240) / 600))
    for seed in range(10):
        data = designs.gaussian(600, 200, 3, coef_law=[3, -3, 3], noise_std=1, seed=seed)
        fit = sparsepath.omp(data.X, data.y, n_nonzero_coefs=12, normalize=False)
        assert diagnostics.generalization_error(data.X, fit, data.coef) <= error.value
        assert diagnostics.recovery(fit, data.coef).max_error <= support.value
    weak = theory.gaussian_support_recovery(600, 200, 3, steps=12, beta_min=1, **shared)
    assert [each.name for each in weak.unmet] == ["beta_min"]
    skewed = theory.gaussian_generalization_error(
        600, 2, 1, steps=4, c3=4, covariance=np.diag([2, 1]), **shared
    )
    assert [each.name for each in skewed.unmet] == ["largest variance", "steps"]


@pytest.mark.parametrize("eps", [0.01, 0.125, 0.6, 1.0])
@pytest.mark.parametrize("s", [1, 3, 9])
def test_adversarial_spectrum_matches_enumeration(eps, s):
    matrix = designs.omp_adversarial(9, 9, s, eps=eps, seed=0).X
    for size in range(1, 10):
        least = diagnostics.restricted_convexity(matrix, size).value / 9
        largest = diagnostics.restricted_smoothness(matrix, size).value / 9
        assert_allclose(theory.adversarial_eigenvalues(9, s, size, eps=eps), (least, largest))
        lemma = theory.adversarial_condition_bound(9, s, size, eps=eps)
        assert lemma.holds == (eps >= 1 / 8)
        assert 1 / least <= lemma.nominal or not lemma.holds


def test_lemma_4_1_is_false_for_small_eps():
    nominal = theory.adversarial_condition_bound(9, 3, 2, eps=0.01).nominal
    assert theory.adversarial_condition_number(9, 3, 2, eps=0.01) > nominal


@pytest.mark.parametrize("eps", ["theorem_4.2", "theorem_4.3", 0.899, 0.901])
def test_omp_is_misled_exactly_when_promised_and_iss_is_not(eps):
    data = designs.omp_adversarial(120, 100, 10, eps=eps, seed=0)
    picks = sparsepath.omp(data.X, data.y, n_nonzero_coefs=90).selected
    bound = theory.omp_noiseless_lower_bound(100, 10, eps=eps)
    assert bound.holds == (picks.min() >= 10) == (eps != 0.901)
    if bound.holds:
        assert len(picks) == bound.value
        gamma = diagnostics.omp_gamma(data.X, data.support, picks)
        assert gamma == pytest.approx(theory.adversarial_gamma(100, 10, 90, eps=eps))
        path = sparsepath.iss_path(data.X, data.y)
        assert_allclose(path.t[1:], theory.adversarial_iss_knots(100, 10, eps=eps))
        assert_allclose(path[-1].coef, data.coef, atol=1e-12)


def test_noisy_lower_bound():
    options = {"steps": 10, "delta": 0.05}
    loud = theory.omp_noisy_lower_bound(1000, 100, 10, noise_std=2, **options)
    (noise_limit,) = loud.unmet
    sigma = 0.99 * noise_limit.required
    bound = theory.omp_noisy_lower_bound(1000, 100, 10, noise_std=sigma, **options)
    data = designs.omp_adversarial(1000, 100, 10, eps="theorem_4.3", seed=0)
    for y in responses(data.X, data.coef, sigma):
        fit = sparsepath.omp(data.X, y, n_nonzero_coefs=10)
        assert fit.selected.min() >= 10
        assert diagnostics.generalization_error(data.X, fit, data.coef) >= bound.value
