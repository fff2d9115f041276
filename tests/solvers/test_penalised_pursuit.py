"""Every OMP route takes a ridge and penalty factors as plain OMP on the augmented matrix does."""

import numpy as np
import pytest
import reference
from calls import forced, regression
from numpy.testing import assert_array_equal
from reference.agreement import assert_close

import sparsepath

N, P, K = 30, 70, 9
X, y = regression(N, P, design="correlated")
X = X * np.linspace(0.5, 3, P) + 0.2
Y = np.column_stack([np.roll(y, shift) for shift in range(6)])
FACTORS = np.random.default_rng(0).uniform(0.3, 3, P)

each_penalty = pytest.mark.parametrize(
    "penalty",
    [
        {"ridge": 0.2},
        {"penalty_factor": FACTORS},
        {"ridge": 30.0, "penalty_factor": 1e-6 * FACTORS, "include": [4], "exclude": [0, 9]},
        {"ridge": 0.05, "normalize": False, "fit_intercept": True, "sample_weight": 1 + y**2},
    ],
    ids=lambda options: "-".join(options),
)
each_rule = pytest.mark.parametrize("rule", ["omp", "ols"])


def assert_last_point(fit, expected, tolerance=1e-9):
    assert_array_equal(fit.selected, expected.selected)
    assert_close(fit.coef, expected.coef[:, -1], tolerance)
    assert fit.residual_norm == pytest.approx(expected.residual_norm[-1], rel=tolerance)


@each_penalty
@each_rule
@pytest.mark.parametrize("route", ["direct", "sketch+look_ahead", "gram_columns", "whole_gram"])
def test_one_signal(penalty, rule, route):
    k = 45 if "ridge" in penalty else K  # a ridge allows more columns than rows
    with forced(route):
        fit = sparsepath.omp(X, y, n_nonzero_coefs=k, rule=rule, **penalty)
    assert fit.work.route == route or (rule == "ols" and "gram" not in route)
    assert_last_point(fit, reference.omp(X, y, k, rule=rule, **penalty))


@each_penalty
@each_rule
def test_a_compressed_problem(penalty, rule):
    tall, signal = regression(200, P, design="correlated")
    penalty = {name: value for name, value in penalty.items() if name != "sample_weight"}
    with forced("compression"):
        fit = sparsepath.omp(tall, signal, n_nonzero_coefs=K, rule=rule, **penalty)
    assert fit.work.route == "compression"
    assert_last_point(fit, reference.omp(tall, signal, K, rule=rule, **penalty))


@each_penalty
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-9), ("f4", 1e-4)])
@pytest.mark.parametrize(
    ("route", "rule"),
    [
        ("lockstep", "omp"),
        *[(r, rule) for r in ("batch_gram", "masked") for rule in ("omp", "ols")],
    ],
)
def test_batches(penalty, dtype, tolerance, route, rule, rng):
    data = X.astype(dtype), Y.astype(dtype)
    seen = rng.random(Y.shape) < (0.8 if route == "masked" else 1)
    mask = seen if route == "masked" else None
    with forced(route):
        codes = sparsepath.omp(*data, n_nonzero_coefs=K, rule=rule, mask=mask, **penalty)
    assert codes.work.route in ([route] if dtype == "f8" else [route, route + "+alone"])
    for fit, signal, rows in zip(codes, data[1].T, seen.T, strict=True):
        expected = reference.omp(data[0], signal, K, rule=rule, sample_counts=rows, **penalty)
        assert_last_point(fit, expected, tolerance)


@each_rule
@pytest.mark.parametrize("limit", [{"max_residual_norm": 4.0}, {"noise_std": 0.2}])
@pytest.mark.parametrize("route", ["gram_columns", "from_gram"])
def test_the_rules_look_at_the_data_and_at_columns_outside_the_model(rule, limit, route):
    options = {"ridge": 0.1, "penalty_factor": FACTORS, "rule": rule} | limit
    expected = sparsepath.omp_path(X, y, **options)
    if route == "from_gram":
        fit = sparsepath.omp_gram(X.T @ X, X.T @ y, y_squared_norm=y @ y, **options)
    else:
        with forced(route):
            fit = sparsepath.omp(X, y, **options)
        assert fit.work.route == route
    assert fit.stop_reason == expected.stop_reason == next(iter(limit))
    assert 1 < len(fit.selected) < P
    plain = reference.omp(X, y, len(fit.selected), rule=rule, ridge=0.1, penalty_factor=FACTORS)
    assert_last_point(fit, plain)
    assert_close(fit.coef, expected[-1].coef)


@pytest.mark.parametrize("factors", [None, np.linspace(1, 2, 23)])
@pytest.mark.parametrize("signal", [y, y + 1j * y[::-1], Y], ids=["real", "complex", "joint"])
def test_groups(signal, factors):
    matrix = X + 1j * X[::-1] if np.iscomplexobj(signal) else X
    groups = np.minimum(np.arange(P) // 3, 22)
    options = {"groups": groups, "ridge": 0.1, "penalty_factor": factors}
    fit = sparsepath.omp(matrix, signal, n_nonzero_coefs=13, joint=signal.ndim == 2, **options)
    assert_close(fit.coef, reference.omp(matrix, signal, 13, **options).coef[..., -1])
