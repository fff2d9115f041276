"""`certify` passes right results and catches wrong ones."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

import sparsepath
from sparsepath import StopReason, designs
from sparsepath.diagnostics import _scaled, certify, violations

RIGHT, WRONG = 1e-11, 1e-6
DATA = designs.gaussian(30, 50, 4, covariance="ar1", correlation=0.6, noise_std=0.5, seed=0)
X, y = DATA.X * np.geomspace(0.5, 2, 50) + 0.3, DATA.y + 1
Y = np.column_stack([y, X[:, 3], y[::-1], 0 * y])
GROUPS = np.arange(50) % 17
LABELS = {"logistic": np.where(y > 1, "b", "a"), "multinomial": np.digitize(y, [-1, 3])}

PATHS = {
    "omp": sparsepath.omp_path,
    "iss": sparsepath.iss_path,
    "lasso": sparsepath.lasso_path,
    "lb": partial(sparsepath.lb_path, n_nonzero_coefs=14),
    "flow": partial(sparsepath.linearized_iss_path, n_nonzero_coefs=14),
}
SOLVERS = PATHS | {"fit": partial(sparsepath.omp, n_nonzero_coefs=8)}
each_solver = pytest.mark.parametrize("solve", SOLVERS.values(), ids=SOLVERS)
each_path = pytest.mark.parametrize("solve", PATHS.values(), ids=PATHS)

OPTIONS = [
    {},
    {"normalize": False},
    {"fit_intercept": True, "sample_weight": np.arange(30) % 3},
    {"include": [7, 2], "exclude": DATA.support[:1], "fit_intercept": True},
    {"positive": True, "include": [2], "sample_weight": np.linspace(0.1, 2, 30)},
    {"max_residual_norm": 5.0},
    {"noise_std": 0.5},
    {"penalty_factor": np.geomspace(0.3, 3, 50), "noise_std": 0.2},
    {"sample_counts": np.arange(30) % 3, "sample_weight": np.arange(1, 31), "normalize": False},
]


def with_coef(result, change):
    """The result with `change` applied to its dense coefficients, and an honest residual norm."""
    coef = result.coef.toarray() if sparse.issparse(result.coef) else result.coef.copy()
    change(coef)
    residual_norm = np.linalg.norm(y - (X @ coef).T, axis=-1)
    coef = sparse.csc_array(coef) if coef.ndim == 2 else coef
    return replace(result, coef=coef, residual_norm=residual_norm)


@each_solver
@pytest.mark.parametrize("options", OPTIONS, ids=["-".join(each) for each in OPTIONS])
def test_right_results_pass(solve, options):
    result = solve(X, y, **options)
    assert abs(result.coef).sum() > 0
    violation = certify(X, y, result)
    assert type(violation) is float
    assert violation < RIGHT


@pytest.mark.parametrize("solver", ["fit", "omp", "iss", "lasso"])
@pytest.mark.parametrize("options", OPTIONS, ids=["-".join(each) for each in OPTIONS])
def test_a_ridge(solver, options):
    result = SOLVERS[solver](X, y, ridge=0.1, **options)
    assert certify(X, y, result) < RIGHT
    assert certify(X, y, replace(result, problem=result.problem._replace(ridge=0.101))) > WRONG


@each_solver
def test_other_penalty_factors_are_caught(solve):
    result = solve(X, y, penalty_factor=np.geomspace(0.3, 3, 50))
    plain = replace(result, problem=result.problem._replace(penalty_factor=None))
    assert certify(X, y, plain) > WRONG


@pytest.mark.parametrize("solver", ["iss", "lasso", "lb", "flow"])
def test_weights_are_not_counts(solver):
    result = PATHS[solver](X, y, sample_counts=np.full(30, 2), noise_std=0.5)
    assert certify(X, y, result) < RIGHT
    weighted = PATHS[solver](X, y, sample_weight=np.full(30, 2), noise_std=0.5)
    assert certify(X, y, replace(result, problem=weighted.problem)) > WRONG


@each_solver
@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e150, 1), (1e-150, 1), (1, 1e150), (1, 1e-150)])
def test_verdict_is_the_same_at_any_scale(solve, normalize, x_scale, y_scale):
    data = x_scale * X, y_scale * y
    result = solve(*data, normalize=normalize, fit_intercept=True)
    assert certify(*data, result) < RIGHT
    assert certify(*data, replace(result, coef=result.coef * 1.01)) > WRONG


@each_solver
@pytest.mark.parametrize("seed", range(4))
def test_ties_duplicates_and_dead_columns(solve, seed):
    data = designs.rademacher(8, 10, 3, coef_law="signs", seed=seed)
    tied = np.column_stack([data.X, -data.X[:, :4], np.zeros(8), np.full(8, 0.1)])
    assert certify(tied, data.y, solve(tied, data.y, fit_intercept=seed > 1)) < RIGHT


@each_solver
@pytest.mark.parametrize(
    "wrap", [np.asarray, sparse.csr_array, aslinearoperator, sparsepath.Design]
)
@pytest.mark.parametrize("is_large", [False, True])
def test_every_matrix_type_held_or_in_blocks(solve, wrap, is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr(_scaled, "HELD_ENTRIES", 0)
        monkeypatch.setattr(_scaled, "BLOCK_ENTRIES", 400)
    matrix = wrap(np.where(np.abs(X) > 0.5, X, 0))
    options = {} if wrap is sparsepath.Design else OPTIONS[2]
    result = solve(matrix, y, **options)
    assert certify(matrix, y, result) < RIGHT
    assert certify(X, y, result) > WRONG


@each_solver
def test_float32_passes_at_its_own_precision(solve):
    single = X.astype(np.float32), y.astype(np.float32)
    assert certify(*single, solve(*single)) < 1e-5


@pytest.mark.parametrize("solver", ["fit", "omp", "lb"])
@pytest.mark.parametrize("loss", ["squared", *LABELS])
@pytest.mark.parametrize("groups", [None, GROUPS], ids=["columns", "groups"])
def test_groups_and_losses(solver, loss, groups):
    target = LABELS.get(loss, y)
    options = {"loss": loss, "groups": groups, "fit_intercept": True, "include": [1]}
    result = SOLVERS[solver](X, target, **options)
    assert certify(X, target, result) < 1e-9
    assert certify(X, np.roll(target, 1), result) > WRONG


@pytest.mark.parametrize(
    "options", [{}, {"joint": True}, {"rule": "ols"}, {"groups": GROUPS}, {"positive": True}]
)
def test_batches(options):
    codes = sparsepath.omp(X, Y, n_nonzero_coefs=6, fit_intercept=True, **options)
    assert certify(X, Y, codes) < RIGHT
    assert certify(X, Y[:, [0, 1, 0, 3]], codes) > WRONG


def test_mask():
    mask = np.random.default_rng(0).random(Y.shape) < 0.7
    holed = np.where(mask, Y, np.nan)
    codes = sparsepath.omp(X, holed, mask=mask, n_nonzero_coefs=4, fit_intercept=True)
    assert certify(X, holed, codes, mask=mask) < RIGHT
    assert certify(X, Y, codes, mask=~mask) > WRONG
    with pytest.raises(ValueError, match="mask"):
        certify(X, Y, codes)


def test_complex():
    data = designs.partial_fourier(20, 40, 3, noise_std=0.1, seed=0)
    fit = sparsepath.omp(data.X, data.y, n_nonzero_coefs=5, fit_intercept=True)
    assert certify(data.X, data.y, fit) < RIGHT
    assert certify(data.X, data.y, replace(fit, coef=fit.coef.conj())) > WRONG


@pytest.mark.parametrize("limit", [{}, {"y_squared_norm": y @ y, "max_residual_norm": 5.0}])
def test_gram_results_against_either_form_of_the_data(limit):
    fit = sparsepath.omp_gram(X.T @ X, X.T @ y, n_nonzero_coefs=9, **limit)
    for data in [(X, y), (X.T @ X, X.T @ y)]:
        assert certify(*data, fit) < RIGHT
        assert certify(*data, replace(fit, coef=1.01 * fit.coef)) > WRONG


@pytest.mark.parametrize(
    "options", [{"max_steps": 5000}, {"kappa": 5.0, "step": np.linspace(1e-4, 4e-3, 500)}]
)
def test_bregman_step_rules(options):
    assert certify(X, y, sparsepath.lb_path(X, y, **options)) < RIGHT


@pytest.mark.parametrize("solver", ["omp", "iss", "lasso"])
def test_points_of_a_path(solver):
    path = PATHS[solver](X, y)
    assert max(certify(X, y, fit) for fit in path) < RIGHT
    assert certify(X, y, with_coef(path[4], lambda coef: np.multiply(coef, 1.01, out=coef))) > WRONG


@each_path
def test_one_wrong_coefficient_is_caught(solve):
    def nudge(coef):
        coef[np.abs(coef[:, middle]).argmax(), middle] *= 1.001

    path = solve(X, y)
    middle = len(path) - 3 if path.problem.kappa else 6
    assert certify(X, y, with_coef(path, lambda coef: None)) < RIGHT
    assert certify(X, y, with_coef(path, nudge)) > WRONG


@pytest.mark.parametrize("solver", ["iss", "lasso", "lb", "flow"])
def test_a_wrong_clock_is_caught(solver):
    path = PATHS[solver](X, y)
    events = path.events.copy()
    events["time"] *= 2
    assert certify(X, y, replace(path, t=2 * path.t, events=events)) > WRONG


@each_solver
@pytest.mark.parametrize("options", [{"exclude": DATA.support[:1]}, {"positive": True}])
def test_an_overlooked_column_is_caught(solve, options):
    """Every refit is right here: only the choice of columns is not."""
    result = solve(X, y, **options)
    problem = result.problem._replace(exclude=None, positive=False)
    found = violations(X, y, replace(result, problem=problem))
    assert max(found.get(name, 0) for name in ["greedy choice", "dual bound", "shrinkage"]) > WRONG


@pytest.mark.parametrize(
    ("solver", "options", "claim"),
    [
        ("fit", {"rule": "ols"}, {"rule": "omp"}),
        ("fit", {}, {"rule": "ols"}),
        ("fit", {}, {"normalize": False}),
        ("fit", {}, {"n_nonzero_coefs": 9}),
        ("fit", {}, {"max_residual_norm": 8.0}),
        ("fit", {"max_residual_norm": 8.0}, {"max_residual_norm": 1.0}),
        ("iss", {"noise_std": 1.0}, {"noise_std": 0.1}),
        ("iss", {"t_max": 2.0}, {"t_max": 3.0}),
        ("iss", {"max_steps": 3}, {"max_steps": 4}),
        ("iss", {}, {"solver": "lasso"}),
        ("lasso", {"max_steps": 9}, {"solver": "iss"}),
        ("lb", {"kappa": 16.0}, {"kappa": 16.1}),
        ("lb", {}, {"solver": "linearized_iss"}),
        ("flow", {"kappa": 16.0}, {"kappa": 16.1}),
    ],
)
def test_the_answer_to_another_problem_is_caught(solver, options, claim):
    result = SOLVERS[solver](X, y, **options)
    assert certify(X, y, result) < RIGHT
    assert certify(X, y, replace(result, problem=result.problem._replace(**claim))) > WRONG


@each_solver
@pytest.mark.parametrize("reason", [StopReason.EXACT_FIT, StopReason.NO_CORRELATION])
def test_a_false_claim_to_have_finished_is_caught(solve, reason):
    result = replace(solve(X, y, n_nonzero_coefs=3), stop_reason=reason)
    assert violations(X, y, result)["stop reason"] > WRONG


@pytest.mark.parametrize("field", ["intercept", "residual_norm", "coef"])
@pytest.mark.parametrize("factor", [1.01, np.nan])
def test_wrong_fields_are_caught(field, factor):
    fit = sparsepath.omp(X, y, n_nonzero_coefs=4, fit_intercept=True)
    assert certify(X, y, replace(fit, **{field: factor * getattr(fit, field)})) > WRONG


def test_a_tie_must_go_to_the_lowest_index():
    fit = sparsepath.omp(np.eye(3), [1, 1, 1], n_nonzero_coefs=1)
    other = replace(fit, coef=np.eye(3)[1], support=np.array([1]), selected=np.array([1]))
    assert certify(np.eye(3), [1, 1, 1], fit) < RIGHT
    assert violations(np.eye(3), [1, 1, 1], other)["tie-break"] > WRONG


def test_a_tied_column_missing_from_the_last_knot_is_caught():
    path = sparsepath.iss_path(np.eye(3), [2, 2, 1], exclude=[1], max_steps=1)
    claimed = replace(path, problem=path.problem._replace(exclude=None))
    assert violations(np.eye(3), [2, 2, 1], claimed)["refit"] > WRONG


def test_a_repeated_included_column_stays_out_of_logistic_bregman():
    doubled, labels = np.column_stack([X, X[:, 5]]), LABELS["logistic"]
    path = PATHS["lb"](doubled, labels, loss="logistic", include=[50, 5], fit_intercept=True)
    assert certify(doubled, labels, path) < RIGHT


@each_solver
def test_a_response_that_is_constant_up_to_rounding(solve):
    flat = np.float32(1 + 2.0**-23 * (np.arange(30) % 2))
    assert certify(X, flat, solve(X, flat, fit_intercept=True, include=[3])) < 1e-5


def test_misuse_says_what_to_pass():
    path = PATHS["lb"](X, y)
    with pytest.raises(ValueError, match="whole Path"):
        certify(X, y, path[-1])
    with pytest.raises(ValueError, match="whole BatchFit"):
        certify(X, y, sparsepath.omp(X, Y, n_nonzero_coefs=2, joint=True)[0])
    with pytest.raises(ValueError, match="X has shape"):
        certify(X[:, 1:], y, path)
    with pytest.raises(ValueError, match="y must have shape"):
        certify(X, y[1:], path)
    with pytest.raises(TypeError, match="result must be"):
        certify(X, y, DATA.coef)
