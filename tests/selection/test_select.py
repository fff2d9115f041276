import numpy as np
import pandas as pd
import pytest
import scipy.optimize
from selection_oracles import (
    SOLVERS,
    STORAGE,
    labelled,
    least_deviance,
    least_squares,
    problem,
    score,
)

import sparsepath
from sparsepath import designs, select

every_solver = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
every_criterion = pytest.mark.parametrize("criterion", ["ebic", "ebicc", "bic", "aicc"])


@every_solver
@every_criterion
@pytest.mark.parametrize("intercept", [False, True])
def test_the_best_refit_of_all_supports_wins(solver, criterion, intercept):
    X, y, _ = problem(60, 90, 6, noise_std=1.5, correlation=0.8)
    y += 3 * intercept
    path = solver(X, y, fit_intercept=intercept, n_nonzero_coefs=35)
    refits = [least_squares(X, y, point.support, intercept) for point in path]
    scores = [score(criterion, rss, np.count_nonzero(c), 60, 90, intercept) for c, rss in refits]
    coef, rss = refits[np.argmin(scores)]
    fit = select(path, criterion=criterion, X=X, y=y)
    assert coef.any()
    np.testing.assert_allclose(fit.coef, coef, atol=1e-9)
    assert fit.residual_norm**2 == pytest.approx(rss)
    assert np.sum((X @ fit.coef + fit.intercept - y) ** 2) == pytest.approx(rss)


@every_solver
@every_criterion
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_wide_noiseless_data_give_the_one_true_column(solver, criterion, dtype):
    X = problem(20, 50, 1)[0].astype(dtype)
    fit = select(solver(X, X[:, 0]), criterion=criterion, X=X, y=X[:, 0])
    assert fit.support.tolist() == [0]
    assert fit.coef.dtype == dtype


@every_solver
def test_strong_columns_pure_noise_and_a_constant(solver):
    X, y, true = problem(200, 40, 10, noise_std=0.3)
    noise, constant = np.random.default_rng(1).standard_normal(200), np.full(200, 0.1)
    for response, expected in ((y, true), (noise, set()), (constant, set())):
        fit = select(solver(X, response, fit_intercept=True), X=X, y=response)
        assert set(fit.support) == expected
    assert fit.intercept == pytest.approx(0.1)


@pytest.mark.parametrize("solver", [sparsepath.omp_path, sparsepath.iss_path])
def test_a_saturated_path_needs_no_data(solver):
    X, y, true = problem(120, 1000, 4)
    path = solver(X, y)
    assert path.residual_norm[-1] < 1e-8
    assert set(select(path).support) == true


def test_the_corrected_ebic_resists_noise_on_few_rows():
    draws = [problem(24, 3000, 0, seed=seed)[:2] for seed in range(12)]
    paths = [sparsepath.omp_path(X, y) for X, y in draws]
    assert max(len(select(path, criterion="ebic").support) for path in paths) > 8
    assert max(len(select(path, criterion="ebicc").support) for path in paths) <= 1


def test_the_corrected_ebic_admits_every_column_of_a_narrow_x():
    X, y, _ = problem(12, 8, 8, noise_std=0.01)
    path = sparsepath.omp_path(X, y)
    assert len(select(path, criterion="ebic").support) <= 6
    assert len(select(path, criterion="ebicc").support) == 8


@every_solver
def test_included_columns_stay_and_excluded_stay_out(solver):
    X, y, true = problem(100, 10, 3)
    forced, banned = min(set(range(10)) - true), min(true)
    fit = select(solver(X, y, include=[forced], exclude=[banned]), X=X, y=y)
    assert set(fit.support) == (true | {forced}) - {banned}
    np.testing.assert_allclose(fit.coef, least_squares(X, y, fit.support)[0])


@every_solver
def test_counts_are_repeated_rows(solver):
    X, y, _ = problem(80, 30, 6, noise_std=3)
    weights = np.random.default_rng(0).integers(4, size=80)
    weighted = select(solver(X, y, sample_counts=weights, fit_intercept=True), X=X, y=y)
    X, y = X.repeat(weights, axis=0), y.repeat(weights)
    repeated = select(solver(X, y, fit_intercept=True), X=X, y=y)
    assert repeated.coef.any()
    np.testing.assert_allclose(weighted.coef, repeated.coef)


@pytest.mark.parametrize("seed", range(4))
def test_refits_of_a_positive_path_are_non_negative(seed):
    X, y, _ = problem(50, 30, 10, noise_std=2, correlation=0.9, seed=seed, coef_law="ones")
    path = sparsepath.lasso_path(X, y, positive=True)
    refits = [scipy.optimize.nnls(X[:, p.support], y) for p in path if len(p.support)]
    best = min(score("aicc", norm**2, np.count_nonzero(c), 50, 30) for c, norm in refits)
    fit = select(path, criterion="aicc", X=X, y=y)
    assert fit.coef.min() >= 0
    assert score("aicc", fit.residual_norm**2, len(fit.support), 50, 30) == pytest.approx(best)


@pytest.mark.parametrize("store", STORAGE.values(), ids=STORAGE)
def test_storage_changes_nothing(store):
    X, y, true = problem(60, 40, 4)
    fit = select(
        sparsepath.lasso_path(store(X), y, fit_intercept=True), X=store(X), y=y[:, None].tolist()
    )
    np.testing.assert_allclose(fit.coef, least_squares(X, y, true, True)[0])


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e150, 1), (1e-150, 1), (1, 1e150), (1, 1e-150)])
def test_units_change_nothing(x_scale, y_scale):
    X, y, true = problem(60, 40, 4)
    X, y = (X + 1e6) * x_scale, y * y_scale
    assert set(select(sparsepath.lasso_path(X, y, fit_intercept=True), X=X, y=y).support) == true


def test_more_rows_than_one_block():
    X, y, true = problem(30_000, 20, 3, noise_std=5)
    fit = select(sparsepath.lasso_path(X, y, fit_intercept=True), X=X, y=y)
    assert set(fit.support) == true


def test_duplicate_columns_of_a_bregman_path():
    X, y, true = problem(60, 10, 2)
    X = np.hstack([X, X])
    fit = select(sparsepath.lb_path(X, y), X=X, y=y)
    np.testing.assert_allclose(X @ fit.coef, X @ least_squares(X, y, true)[0])


def test_complex_data():
    instance = designs.partial_fourier(64, 256, 5, noise_std=0.3, seed=0)
    fit = select(sparsepath.omp_path(instance.X, instance.y))
    assert set(fit.support) == set(instance.support)


@pytest.mark.parametrize("solver", [sparsepath.omp_path, sparsepath.lb_path])
@pytest.mark.parametrize(("loss", "n_classes"), [("logistic", 2), ("multinomial", 3)])
def test_classes_are_scored_by_deviance(solver, loss, n_classes):
    X, y = labelled(200, 12, n_classes)
    labels = np.array(list("abc"))[y]
    path = solver(X, labels, loss=loss, fit_intercept=True, n_nonzero_coefs=7)
    price = (n_classes - 1) * np.log(200) + 2 * np.log(12)
    supports = {frozenset(point.support.tolist()) for point in path}
    best = min(supports, key=lambda s: least_deviance(X, y, s) + price * len(s))
    fit = select(path, X=X, y=labels)
    assert set(fit.support) == best == set(range(n_classes))
    assert fit.residual_norm**2 == pytest.approx(least_deviance(X, y, best))


def test_names_travel_and_other_data_are_refused():
    X, y, true = problem(40, 6, 2)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    path = sparsepath.lasso_path(frame, y)
    assert set(select(path, X=frame, y=y).support_names) == {"abcdef"[j] for j in true}
    for options, message in [
        ({"criterion": "aic"}, "criterion must be one of"),
        ({"X": X}, "X and y go together"),
        ({"X": X[:, :5], "y": y}, r"shape \(40, 5\)"),
        ({"X": X, "y": y[:-1]}, r"y has shape \(39,\)"),
        ({"X": X, "y": y * np.nan}, "y"),
        ({"X": frame[list("fedcba")], "y": y}, "column names"),
        ({"X": sparsepath.Design(X, sample_weight=np.arange(40)), "y": y}, "sample_weight"),
    ]:
        with pytest.raises(ValueError, match=message):
            select(path, **options)
    with pytest.raises(TypeError, match="must be a Path"):
        select(path[1])
