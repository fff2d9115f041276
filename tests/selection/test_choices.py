"""What a chosen model says of itself, and selection on operators of every kind."""

import typing

import numpy as np
import pytest
import scipy.fft
import threadpoolctl
from selection_oracles import SOLVERS, backward, least_squares, problem

import sparsepath
from sparsepath import cross_validate, omp, omp_path, prune, select, stability_selection
from sparsepath.estimators import ISSRegressor, LBRegressor, OMPRegressor


@pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
def test_a_chosen_model_names_no_rule(solver):
    X, y, _ = problem(100, 80, 4)
    path = solver(X, y, n_nonzero_coefs=4)
    assert path[-1].stop_reason == "n_nonzero_coefs"
    assert path[1].stop_reason == path.at(path.t[1] * 1.001).stop_reason == "chosen"
    assert select(path, X=X, y=y).stop_reason == prune(X, y, path[-1]).stop_reason == "chosen"
    assert cross_validate(solver, X, y).fit.stop_reason == "chosen"


@pytest.mark.parametrize("regressor", [OMPRegressor, ISSRegressor, LBRegressor])
def test_an_estimator_names_only_its_own_rule_or_the_data(regressor):
    X, y, _ = problem(100, 80, 4)
    assert regressor(criterion="ebic").fit(X, y).fits_[0].stop_reason == "chosen"
    assert regressor(n_nonzero_coefs=3).fit(X, y).fits_[0].stop_reason == "n_nonzero_coefs"
    assert regressor(criterion="ebic").fit(X, X[:, 0]).fits_[0].stop_reason == "exact_fit"


def test_no_thread_pool_is_ever_limited(monkeypatch):
    monkeypatch.delattr(threadpoolctl.ThreadpoolController, "limit")
    X, y, true = problem(100, 400, 4)
    model = LBRegressor(n_threads=2).fit(X, np.column_stack([y, -y]))
    assert set(model.support_) == true


class Reusing:
    """An operator that takes only vectors, and returns the same memory every time."""

    def __init__(self, shape, dtype, forward, adjoint):
        self.shape, self.dtype = shape, np.dtype(dtype)
        self.products, self.buffers = (forward, adjoint), {}

    def apply(self, which, vector):
        assert vector.ndim == 1
        result = self.products[which](vector)
        self.buffers.setdefault((which, result.dtype), result.copy())[:] = result
        return self.buffers[which, result.dtype]

    def matvec(self, vector):
        return self.apply(0, vector)

    def rmatvec(self, vector):
        return self.apply(1, vector)


def operator_problem(kind):
    """The operator, y with an offset and a little noise, and the true coefficients."""
    rng = np.random.default_rng(0)
    A = rng.standard_normal((90, 60)) + 1j * rng.standard_normal((90, 60)) + 0.3
    coef, noise = np.zeros(60), 0.05 * rng.standard_normal(90)
    coef[[5, 20, 41]] = 3, -2, 1.5
    if kind == "real":
        rows = rng.permutation(90)
        X = Reusing(
            A.shape,
            float,
            lambda v: scipy.fft.dct(v, n=90, norm="ortho")[rows] * 9,
            lambda r: scipy.fft.idct(r[np.argsort(rows)], norm="ortho")[:60] * 9,
        )
    elif kind == "complex":
        X, coef = Reusing(A.shape, complex, A.dot, A.conj().T.dot), coef * (1 + 1j)
    elif kind == "real coefficients":
        X = Reusing(A.shape, complex, lambda v: A @ v.real, lambda r: (A.conj().T @ r).real)
    else:
        X = Reusing(A.shape, complex, lambda v: (A @ v).real, lambda r: A.conj().T @ r.real)
        coef = coef * (1 + 1j)
    return X, X.matvec(coef) + 2 + noise, coef


@pytest.mark.parametrize("kind", ["real", "complex", "real coefficients", "real data"])
def test_operators_of_every_kind(kind):
    X, y, coef = operator_problem(kind)
    solvers = [omp_path] if coef.dtype.kind == "c" else SOLVERS.values()
    options = {"fit_intercept": True, "n_nonzero_coefs": 12}
    oracle = omp(X, y, n_nonzero_coefs=3, fit_intercept=True)
    np.testing.assert_allclose(oracle.coef, coef, atol=0.03)
    for solver in solvers:
        path = solver(X, y, **options)
        for fit in (select(path, X=X, y=y), prune(X, y, path[-1])):
            np.testing.assert_allclose(fit.coef, oracle.coef, atol=1e-9)
            assert fit.intercept == pytest.approx(oracle.intercept)
    stable = stability_selection(omp_path, X, y, n_subsamples=4, fit_intercept=True, n_threads=2)
    assert set(stable.support(1)) == {5, 20, 41}
    train, test = np.arange(60), np.arange(60, 90)
    errors = cross_validate(omp_path, X, y, cv=[(train, test)], **options).mean_error
    own = omp_path(X, y, sample_weight=np.arange(90) < 60, **options)
    squares = [np.abs(X.matvec(fit.coef) + fit.intercept - y)[test] ** 2 for fit in own]
    np.testing.assert_allclose(errors, np.mean(squares, axis=1))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_complex", [False, True])
def test_groups_are_eliminated_as_by_plain_refits(seed, is_complex):
    X, y, _ = problem(80, 36, 5, noise_std=2.5, correlation=0.9, seed=seed)
    if is_complex:
        X, y = X + 1j * np.roll(X, 1, axis=0), y + 1j * np.roll(y, 1)
    start = omp(X, y, n_nonzero_coefs=36, groups=np.arange(36) // 3, fit_intercept=True)

    def columns(groups):
        return [3 * group + k for group in groups for k in range(3)]

    def misfit(groups):
        return 80 * np.log(least_squares(X, y, columns(groups), True)[1])

    kept = backward(range(12), misfit, lambda s: misfit(s) + 3 * len(s) * np.log(80))
    assert 0 < len(kept) < 12
    expected = least_squares(X, y, columns(kept), True)[0]
    np.testing.assert_allclose(prune(X, y, start, criterion="bic").coef, expected)


def test_a_large_idle_group_leaves_before_a_small_useful_one():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 41))
    y = 0.3 * X[:, 0] + rng.standard_normal(200)
    lost = [least_squares(X, y, columns)[1] for columns in (range(1, 41), [0])]
    assert lost[0] < lost[1]  # column 0 is the less missed
    start = omp(X, y, n_nonzero_coefs=41, groups=np.arange(41) > 0)
    assert prune(X, y, start).support.tolist() == [0]


def test_signatures_resolve():
    for function in (select, prune, cross_validate, stability_selection):
        assert typing.Any not in typing.get_type_hints(function).values()
    assert typing.get_type_hints(sparsepath.CrossValidation.plot)
