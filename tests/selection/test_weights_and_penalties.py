"""Criteria under relative weights, counts, a ridge and penalty factors; refits without X."""

import numpy as np
import pytest
from selection_oracles import SOLVERS, labelled, least_squares, problem, score
from sklearn.model_selection import KFold

import sparsepath
from sparsepath import cross_validate, lasso_path, lb_path, omp, omp_path, prune, select

SHRINKING = {name: SOLVERS[name] for name in ("lasso", "lb", "flow")}


def weighted_problem(kind, seed):
    X, y, true = problem(200, 300, 5, noise_std=0, seed=seed)
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal(200)
    if kind == "bootstrap":
        return X, y + noise, np.bincount(rng.integers(200, size=200), minlength=200), true
    weights = np.exp(rng.standard_normal(200))
    return X, y + (noise if kind == "survey" else 2.5 * noise / np.sqrt(weights)), weights, true


@pytest.mark.parametrize("kind", ["bootstrap", "survey", "inverse variance"])
def test_relative_weights_of_every_kind_give_the_true_columns(kind):
    hits = 0
    for seed in range(10):
        X, y, weights, true = weighted_problem(kind, seed)
        paths = [omp_path(X, y, sample_weight=c * weights, n_nonzero_coefs=40) for c in (1, 7)]
        fits = [select(path, X=X, y=y) for path in paths]
        np.testing.assert_allclose(fits[0].coef, fits[1].coef)
        assert len(select(paths[0]).support) <= 6
        hits += set(fits[0].support) == set(prune(X, y, paths[0][15]).support) == true
    assert hits >= 8


@pytest.mark.parametrize(("loss", "rare"), [("logistic", [20]), ("multinomial", [20, 30])])
def test_balanced_class_weights_select_no_noise(loss, rare):
    sizes = np.array([*rare, 400 - sum(rare)])
    y = np.arange(len(sizes)).repeat(sizes)
    options = {"loss": loss, "fit_intercept": True, "sample_weight": 1 / sizes[y]}
    for seed in range(3):
        X = np.random.default_rng(seed).standard_normal((400, 100))
        path = omp_path(X, y, n_nonzero_coefs=8, **options)
        assert not select(path).coef.any()
        assert not prune(X, y, path[-1]).coef.any()
        X[y == 0, 7] += 2
        assert select(omp_path(X, y, n_nonzero_coefs=8, **options), X=X, y=y).support == [7]


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_counts_with_weights_equal_repeated_rows(loss):
    X, y = labelled(90, 25, 2)
    rng = np.random.default_rng(1)
    counts, weights = rng.integers(4, size=90), rng.uniform(0.2, 2, 90)
    rows = np.arange(90).repeat(counts)
    options = {"loss": loss, "fit_intercept": True, "n_nonzero_coefs": 8}
    counted = omp_path(X, y, sample_counts=counts, sample_weight=weights, **options)
    repeated = omp_path(X[rows], y[rows], sample_weight=weights[rows], **options)
    assert select(counted).coef.any()
    np.testing.assert_allclose(select(counted).coef, select(repeated).coef)
    for name in ("ebicc", "aicc"):
        np.testing.assert_allclose(
            prune(X, y, counted[-1], criterion=name).coef,
            prune(X[rows], y[rows], repeated[-1], criterion=name).coef,
        )


def ridge_fit(X, y, columns, ridge, normalize=True):
    A, coef = X[:, columns] - X[:, columns].mean(axis=0), np.zeros(X.shape[1])
    penalty = ridge * (np.square(A).sum(axis=0) if normalize else np.full(len(A.T), len(y)))
    coef[columns] = np.linalg.solve(A.T @ A + np.diag(penalty), A.T @ y)
    return coef, np.sum((y - y.mean() - A @ coef[columns]) ** 2)


@pytest.mark.parametrize("normalize", [True, False])
def test_refits_keep_the_ridge(normalize):
    X, y, _ = problem(80, 40, 5, noise_std=1, correlation=0.7)
    X *= np.linspace(0.7, 2, 40)
    options = {"ridge": 0.2, "fit_intercept": True, "normalize": normalize, "n_nonzero_coefs": 20}
    path = lasso_path(X, y, **options)
    refits = [ridge_fit(X, y, point.support, 0.2, normalize) for point in path]
    coef, rss = min(refits, key=lambda r: score("ebicc", r[1], np.count_nonzero(r[0]), 80, 40))
    assert coef.any()
    for fit in (select(path), select(path, X=X, y=y)):
        np.testing.assert_allclose(fit.coef, coef, atol=1e-9)
        assert fit.residual_norm**2 == pytest.approx(rss)
    pruned = prune(X, y, omp(X, y, **options))
    coef, rss = ridge_fit(X, y, pruned.support, 0.2, normalize)
    np.testing.assert_allclose(pruned.coef, coef)
    size = len(pruned.support)
    assert 0 < size < 20
    for column in pruned.support:
        smaller = ridge_fit(X, y, pruned.support[pruned.support != column], 0.2, normalize)[1]
        assert score("ebicc", smaller, size - 1, 80, 40) > score("ebicc", rss, size, 80, 40)


def test_folds_and_halves_keep_the_ridge_and_the_factors():
    X, y, true = problem(60, 30, 4)
    factors = np.where(np.arange(30) == min(true), 1e6, np.linspace(1, 2, 30))
    options = {"ridge": 0.3, "penalty_factor": factors, "n_nonzero_coefs": 25}
    result = cross_validate(omp_path, X, y, cv=KFold(3), **options)
    own = omp_path(X[20:], y[20:], **options)
    errors = [np.mean((X[:20] @ fit.coef - y[:20]) ** 2) for fit in own]
    np.testing.assert_allclose(result.fold_errors[0], errors)
    assert sparsepath.stability_selection(omp_path, X, y, **options).frequency[min(true)] == 0


@pytest.mark.parametrize("solver", [omp_path, lb_path])
def test_a_small_real_group_is_found_among_large_idle_ones(solver):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((400, 5))
    X = np.hstack([x] + [np.eye(40)[rng.permutation(400) % 40][:, 1:] for _ in range(5)])
    groups = np.r_[np.arange(5), np.repeat(np.arange(5, 10), 39)]
    y = 0.3 * x[:, 0] + rng.standard_normal(400)
    path = solver(X, y, groups=groups, fit_intercept=True, n_nonzero_coefs=100)
    assert select(path).support.tolist() == [0]


@pytest.mark.parametrize("solver", SHRINKING.values(), ids=SHRINKING)
@pytest.mark.parametrize("criterion", ["ebicc", "aicc"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit_intercept": True, "include": [3, 9], "exclude": [4]},
        {"normalize": False, "sample_counts": np.arange(60) % 3 + 1, "fit_intercept": True},
        {"penalty_factor": np.linspace(1, 3, 90)},
    ],
    ids=["plain", "included", "counts", "factors"],
)
def test_a_shrunken_path_refits_itself(solver, criterion, options):
    for seed in range(3):
        X, y, _ = problem(60, 90, 6, noise_std=1, correlation=0.8, seed=seed)
        X = X * np.linspace(0.5, 2, 90) + 3 * options.get("fit_intercept", 0)
        path = solver(X, y, n_nonzero_coefs=25, **options)
        alone, oracle = (select(path, criterion=criterion, **d) for d in ({}, {"X": X, "y": y}))
        assert oracle.coef.any()
        np.testing.assert_allclose(alone.coef, oracle.coef, atol=1e-8)
        np.testing.assert_array_equal(alone.support, oracle.support)
        assert alone.intercept == pytest.approx(oracle.intercept, abs=1e-7)
        assert alone.residual_norm == pytest.approx(oracle.residual_norm)


@pytest.mark.parametrize("solver", SHRINKING.values(), ids=SHRINKING)
@pytest.mark.parametrize("noise_std", [0, 1e-4, 0.3])
@pytest.mark.parametrize(("dtype", "unit"), [(float, 1e-150), (float, 1e150), (np.float32, 1)])
@pytest.mark.parametrize("positive", [False, True])
def test_refits_without_x_at_any_noise_and_scale(solver, noise_std, dtype, unit, positive):
    X, y, true = problem(80, 200, 4, noise_std=noise_std, coef_law="ones")
    path = solver(X.astype(dtype), (y * unit).astype(dtype), positive=positive)
    fit = select(path)
    assert set(fit.support) == true
    assert fit.coef.dtype == dtype
    np.testing.assert_allclose(fit.coef / unit, least_squares(X, y, true)[0], atol=1e-5)


@pytest.mark.parametrize("solver", SHRINKING.values(), ids=SHRINKING)
def test_refits_without_x_of_ties_duplicates_and_short_paths(solver):
    X = np.kron(np.eye(6), np.ones((5, 1)))
    y = X @ [2, 2, -2, 0, 0, 0] + np.tile([0.1, -0.1, 0, 0.2, -0.2], 6)
    X = np.hstack([X, X])
    np.testing.assert_allclose(X @ select(solver(X, y)).coef, X[:, :3] @ [2, 2, -2], atol=1e-9)
    for steps in (0, 1):
        assert len(select(solver(X, y, max_steps=steps)).support) <= 3


def test_a_bregman_path_of_classes_asks_for_its_data():
    X, y = labelled(100, 10, 2)
    with pytest.warns(UserWarning, match="pass X= and y="):
        select(lb_path(X, y, loss="logistic"))
