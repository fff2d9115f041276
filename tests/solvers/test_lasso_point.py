"""One LASSO point and non-negative least squares, on every route, against other solvers."""

import pickle

import numpy as np
import pylops
import pytest
import scipy.optimize
import scipy.sparse
from calls import forced, regression
from reference.storage import STORAGE
from scipy.sparse.linalg import LinearOperator
from sklearn.linear_model import ElasticNet, MultiTaskLasso

import sparsepath
from sparsepath import lasso, nnls
from sparsepath.diagnostics import certify

each_route = pytest.mark.parametrize(
    "route", ["direct", "iteration", "screening+iteration", "batch_gram"]
)


def by_route(route, solve, X, y, **options):
    """The fit of y, certified, by a route that really was taken."""
    data = np.column_stack([y[::-1], y]) if route == "batch_gram" else y
    with forced(route):
        result = solve(X, data, **options)
    assert result.work.route == route
    assert certify(X, data, result) < 1e-8
    return result[1] if route == "batch_gram" else result


def peaks(n=80, p=40, signals=60):
    rng = np.random.default_rng(0)
    X = np.exp(-((np.linspace(0, 1, n)[:, None] - np.linspace(0, 1, p)) ** 2) / 0.005)
    shares = rng.random((p, signals)) * (rng.random((p, signals)) < 0.1)
    return X, X @ shares + 0.01 * rng.standard_normal((n, signals))


@each_route
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("ridge", [0, 0.2])
def test_a_penalty_gives_scikit_learns_elastic_net(route, positive, ridge):
    X, y = regression(noise=1)
    X, weights = X * np.linspace(0.5, 2, 70) + 1, 1 + np.arange(40) % 3
    common = {"positive": positive, "fit_intercept": True, "tol": 1e-11}
    theirs = ElasticNet(0.1 + ridge, l1_ratio=0.1 / (0.1 + ridge), max_iter=10**5, **common)
    theirs.fit(X, y, sample_weight=weights)
    options = {"alpha": 0.1, "ridge": ridge, "normalize": False, "sample_weight": weights}
    fit = by_route(route, lasso, X, y, **options, **common)
    assert len(fit.support) > 5
    assert (fit.stop_reason, fit.gap <= 1e-11) == ("converged", True)
    np.testing.assert_allclose(fit.coef, theirs.coef_, atol=1e-7)
    assert fit.intercept == pytest.approx(theirs.intercept_, abs=1e-6)


@each_route
@pytest.mark.parametrize("ridge", [0, 1e-3])
def test_a_residual_limit_gives_the_paths_point_there(route, ridge):
    X, y = regression(noise=1)
    options = {"max_residual_norm": 3.0, "ridge": ridge, "include": [3], "exclude": [0]}
    options["penalty_factor"] = np.linspace(1, 3, 70)
    fit = by_route(route, lasso, X, y, tol=1e-10, **options)
    assert fit.stop_reason == "max_residual_norm"
    assert 3 - 1e-9 < np.linalg.norm(y - X @ fit.coef) <= 3
    np.testing.assert_allclose(fit.coef, sparsepath.lasso_path(X, y, **options)[-1].coef, atol=1e-6)


@each_route
@pytest.mark.parametrize("noise", [0, 1])
def test_basis_pursuit_solves_its_linear_program(route, noise):
    X, y = regression(20, 60, 3, noise=noise)
    program = scipy.optimize.linprog(np.ones(120), A_eq=np.hstack([X, -X]), b_eq=y)
    fit = by_route(route, lasso, X, y, max_residual_norm=0, normalize=False, tol=1e-9)
    assert fit.stop_reason == "exact_fit"
    assert len(fit.support) == (20 if noise else 3)
    np.testing.assert_allclose(fit.coef, program.x[:60] - program.x[60:], atol=1e-5)


@each_route
@pytest.mark.parametrize("limit", [0, 0.5])
def test_an_unreachable_residual_gives_least_squares_and_says_so(route, limit):
    X, y = regression(90, 50, noise=1)
    fit = by_route(route, lasso, X, y, max_residual_norm=limit)
    assert (fit.stop_reason, fit.gap) == ("unreachable", np.inf)
    np.testing.assert_allclose(fit.coef, np.linalg.lstsq(X, y, rcond=None)[0], atol=1e-6)


@pytest.mark.parametrize("margin", [1.01, 1.0001])
def test_a_limit_just_above_the_least_residual_is_found_promptly(margin):
    X, y = regression(300, 40, noise=3)
    limit = margin * np.linalg.lstsq(X, y, rcond=None)[1][0] ** 0.5
    fit = by_route("iteration", lasso, X, y, max_residual_norm=limit)
    assert (fit.stop_reason, fit.work.passes < 400) == ("max_residual_norm", True)


@each_route
def test_a_ridge_can_put_a_limit_out_of_reach(route):
    X, y = regression(90, 50, noise=1)
    fit = by_route(route, lasso, X, y, max_residual_norm=15, ridge=10, normalize=False)
    assert fit.stop_reason == "unreachable"
    np.testing.assert_allclose(
        fit.coef, np.linalg.solve(X.T @ X + 900 * np.eye(50), y @ X), atol=1e-7
    )


@each_route
def test_nnls_is_scipys(route):
    X, y = regression(50, 30, noise=2)
    fit = by_route(route, nnls, X, y, tol=1e-10)
    assert 5 < len(fit.support) < 25
    np.testing.assert_allclose(fit.coef, scipy.optimize.nnls(X, y)[0], atol=1e-8)


@pytest.mark.parametrize("shape", [(80, 40), (30, 100)])
def test_a_batch_on_a_coherent_dictionary_needs_no_signal_solved_alone(shape):
    X, Y = peaks(*shape)
    codes = nnls(X, Y)
    assert codes.work.route == "batch_gram"
    np.testing.assert_allclose(codes.residual_norm, [scipy.optimize.nnls(X, y)[1] for y in Y.T])
    assert certify(X, Y, codes) < 1e-10


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_noiseless_mixtures_keep_no_column_made_of_rounding(dtype):
    X = np.abs(regression(30, 20)[0])
    shares = np.eye(20) + 2 * np.eye(20, k=7)
    X, Y = X.astype(dtype), (X @ shares).astype(dtype)
    for codes in (nnls(X, Y), lasso(X, Y, max_residual_norm=0)):
        assert codes.coef.dtype == dtype
        np.testing.assert_array_equal(codes.coef.toarray() != 0, shares != 0)
    assert set(nnls(X, Y[:, 9]).support) == {2, 9}


@pytest.mark.parametrize("design", ["gaussian", "correlated", "mixed_norms", "mostly_zero"])
@pytest.mark.parametrize("name", ["alpha", "max_residual_norm"])
def test_each_signal_of_a_batch_gets_its_own_answer_on_any_number_of_threads(design, name):
    X, _ = regression(37, 131, design=design)
    Y = np.random.default_rng(1).standard_normal((37, 150))
    Y[:, 5] = 0
    limits = np.geomspace(1e-5, 1 if name == "alpha" else 9, 150)
    codes, threaded = (lasso(X, Y, **{name: limits}, n_threads=count) for count in (1, 3))
    assert "batch_gram" in codes.work.route
    assert (codes.coef != threaded.coef).nnz == 0
    assert codes.gap.shape == (150,)
    assert codes.gap.max() < 1e-6
    for signal in range(0, 150, 5):
        alone = lasso(X, Y[:, signal], **{name: limits[signal]})
        np.testing.assert_allclose(X @ codes[signal].coef, X @ alone.coef, atol=1e-9)
        assert getattr(codes[signal].problem, name) == limits[signal]


def test_what_the_gram_matrix_cannot_vouch_for_is_solved_alone():
    X = np.vander(np.linspace(0, 1, 50), 11)
    Y = X @ np.cos(np.arange(11 * 8)).reshape(11, 8)
    codes = lasso(X, Y, max_residual_norm=0)
    assert "alone" in codes.work.route
    np.testing.assert_allclose(codes.coef.toarray().ravel(), np.cos(np.arange(88)), atol=1e-5)


def test_joint_is_the_multi_task_lasso():
    X, y = regression(noise=1)
    Y = np.column_stack([y, y[::-1], X[:, 0]])
    codes = lasso(X, Y, alpha=0.4, joint=True, normalize=False, fit_intercept=True, tol=1e-12)
    theirs = MultiTaskLasso(0.4, tol=1e-13, max_iter=10**5).fit(X, Y)
    assert codes.coef.nnz > 15
    np.testing.assert_allclose(codes.coef.toarray(), theirs.coef_.T, atol=1e-8)
    np.testing.assert_allclose(codes.intercept, theirs.intercept_, atol=1e-8)


def test_orthogonal_columns_are_shrunk_by_the_norm_of_each_unit():
    X, options = 2 * np.eye(4), {"alpha": 1, "tol": 1e-13, "normalize": False}
    groups = {"groups": ["a", "a", "b", "b"], "penalty_factor": [1, 2]}
    y = 2 * np.array([3, 4, 6, -8])
    np.testing.assert_allclose(lasso(X, y, **groups, **options).coef, [2.4, 3.2, 4.8, -6.4])
    np.testing.assert_allclose(
        lasso(X, y, **groups, positive=True, **options).coef, [2.4, 3.2, 4, 0]
    )
    fit = lasso(X, 2 * np.array([3 + 4j, 0.5j, -2j, 0]), **options)
    np.testing.assert_allclose(fit.coef, [2.4 + 3.2j, 0, -1j, 0])
    codes = lasso(
        X, 2 * np.array([[3, 4], [3, -4], [-9, 0.5], [0, 0]]), joint=True, positive=True, **options
    )
    np.testing.assert_allclose(codes.coef.toarray(), [[2.4, 3.2], [2, 0], [0, 0], [0, 0]])


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_every_kind_of_matrix_gives_the_same_iterated_answer(storage, imaginary):
    X, y = regression(noise=1)
    X, y = X + 1 + imaginary * (2 + X[::-1]), y + imaginary * y[::-1]
    options = {"alpha": 0.2, "groups": np.arange(70) // 2, "fit_intercept": True, "tol": 1e-11}
    options |= {"include": [4], "sample_weight": 1 + np.arange(40) % 3}
    fit = lasso(STORAGE[storage](X), y, **options)
    assert certify(X, y, fit) < 1e-9
    np.testing.assert_allclose(fit.coef, lasso(X, y, **options).coef, atol=1e-7)


def test_a_pylops_mri_operator_recovers_a_sparse_image():
    rng = np.random.default_rng(0)
    samples = pylops.Restriction(4096, rng.choice(4096, 1400, replace=False), dtype=complex)
    X = samples @ pylops.signalprocessing.FFT2D((64, 64), dtype=complex)
    truth = np.zeros(4096, complex)
    truth[rng.choice(4096, 200, replace=False)] = np.exp(2j * np.pi * rng.random(200))
    y = X.matvec(truth)
    fit = lasso(X, y, max_residual_norm=0, column_norms=(1400 / 4096) ** 0.5)
    assert (fit.stop_reason, fit.gap <= 1e-6, fit.work.passes < 400) == ("exact_fit", True, True)
    np.testing.assert_allclose(fit.coef, truth, atol=1e-4)


def test_a_long_homotopy_gives_way_to_the_iteration_and_a_slow_iteration_hands_back():
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((1500, 2000), density=0.005, rng=rng)
    y = rng.standard_normal(1500)
    fit = lasso(X, y, alpha=0.02)
    assert ("iteration" in fit.work.route, len(fit.support) > 400) == (True, True)
    assert certify(X, y, fit) < 1e-10

    steps = LinearOperator((500, 500), np.cumsum, lambda r: np.cumsum(r[::-1])[::-1], dtype=float)
    y = np.repeat([0, 2, -1, 1], 125) + 0.1 * rng.standard_normal(500)
    fit = lasso(steps, y, alpha=0.003)
    assert ("iteration" in fit.work.route, fit.gap < 1e-11) == (True, True)


@pytest.mark.parametrize("goal", [{"alpha": 0.05}, {"max_residual_norm": 1}])
def test_a_gap_that_is_not_met_has_an_honest_reason(goal):
    X, y = regression(noise=1)
    X = X.astype(np.float32)
    coarse = LinearOperator(
        X.shape, lambda b: X @ np.float32(b), lambda r: np.float32(r) @ X, dtype=np.float32
    )
    fit = lasso(coarse, y, groups=np.arange(70) // 2, tol=1e-12, **goal)
    assert (fit.stop_reason, 1e-12 < fit.gap < 1e-3) == ("stalled", True)
    for route in ("direct", "iteration"):
        with forced(route):
            fit = lasso(X, y, max_steps=3, **goal)
        assert (fit.stop_reason, fit.gap > 1e-3) == ("max_steps", True)
        assert certify(X, y, fit) < 1e-9


@each_route
@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_answer_scales_with_the_data(route, scale):
    X, y = regression()
    expected = lasso(X, y, alpha=0.05).coef
    fit = by_route(route, lasso, X * scale, y * scale, alpha=0.05 * scale, tol=1e-11)
    np.testing.assert_allclose(fit.coef, expected, atol=1e-8)


@pytest.mark.parametrize("route", ["direct", "iteration"])
def test_empty_models(route):
    X, y = regression()
    with forced(route):
        fits = [
            lasso(X, y, alpha=1e300),
            lasso(X, y, max_residual_norm=np.linalg.norm(y)),
            lasso(X, 0 * y, max_residual_norm=0),
            lasso(0 * X, y, alpha=0.1),
            nnls(abs(X), -abs(y)),
        ]
        assert lasso(0 * X, y, max_residual_norm=0.1).stop_reason == "unreachable"
    assert [(len(fit.support), fit.gap < 1e-14) for fit in fits] == [(0, True)] * 5
    assert lasso(X, np.empty((40, 0)), alpha=1).coef.shape == (70, 0)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "alpha or max_residual_norm"),
        ({"alpha": 1, "max_residual_norm": 1}, "not both"),
        ({"alpha": -1}, "alpha"),
        ({"alpha": np.nan}, "alpha"),
        ({"alpha": [1, 2]}, "alpha must be one number"),
        ({"alpha": 1, "tol": 0}, "tol"),
        ({"alpha": 1, "tol": 1}, "tol"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        lasso(*regression(), **options)


def test_results_keep_their_gaps_through_a_pickle():
    X, Y = peaks()
    codes = lasso(X, Y, alpha=np.linspace(0.01, 0.1, 60), groups=np.arange(40) // 4)
    again = pickle.loads(pickle.dumps(codes))
    np.testing.assert_array_equal(again.gap, codes.gap)
    fit = pickle.loads(pickle.dumps(again[7]))
    assert (fit.gap, fit.problem.alpha) == (codes.gap[7], codes.problem.alpha[7])
    assert certify(X, Y[:, 7], fit) < 1e-10
