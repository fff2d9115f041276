"""Requests with no sensible answer end in an error, not in a hang or a plausible result."""

import numpy as np
import pytest
from calls import EVERY, each_solver, last_fit, regression, short_run
from scipy.sparse.linalg import LinearOperator

import sparsepath

X, y = regression()


@each_solver(EVERY)
@pytest.mark.parametrize("adjoint", [X[::-1].T, 2 * X.T], ids=["scrambled", "unscaled"])
def test_an_operator_with_a_wrong_adjoint(solver, adjoint):
    operator = LinearOperator(X.shape, X.dot, adjoint.dot)
    with pytest.raises(ValueError, match="adjoint"):
        short_run(solver, operator, y, **{"max_steps": 5} if solver in ("iss", "lasso") else {})


def test_an_operator_without_an_adjoint():
    with pytest.raises((TypeError, NotImplementedError), match="rmatvec"):
        short_run("omp", LinearOperator(X.shape, X.dot), y)


@each_solver(EVERY)
@pytest.mark.parametrize(
    ("dtype", "scale"),
    [(np.float64, 1e300), (np.float64, 1e-300), (np.float32, 1e30), (np.float32, 1e-30)],
)
def test_coefficients_beyond_the_range_of_their_type(solver, dtype, scale):
    with pytest.raises(ValueError, match="rescale"):
        last_fit(solver, (X / scale).astype(dtype), (y * scale).astype(dtype), n_nonzero_coefs=3)


def test_an_unstable_step_longer_than_the_first_entry_time():
    with pytest.raises(ValueError, match="step"):
        sparsepath.lb_path(X, y, step=200.0)


def test_continuous_labels():
    with pytest.raises(ValueError, match="continuous"):
        sparsepath.omp(*regression(200, 5), loss="multinomial", n_nonzero_coefs=2)


def test_one_call_leaves_no_trace_in_the_next():
    X, y = np.eye(3), np.arange(3.0)
    assert sparsepath.omp(X, y, n_nonzero_coefs=1).problem.n_nonzero_coefs == 1
    with pytest.raises(ValueError, match="n_nonzero_coefs"):
        sparsepath.omp(X, y, n_nonzero_coefs=True)
    assert sparsepath.omp(X, y > 0, n_nonzero_coefs=1, loss="logistic").problem.classes[1]
    assert sparsepath.omp(X, y // 2 + 7, n_nonzero_coefs=1, loss="logistic").problem.classes[1] == 8


@pytest.mark.parametrize("name", sparsepath.omp.__kwdefaults__)
def test_no_option_of_omp_is_overlooked(name):
    with pytest.raises((TypeError, ValueError), match=name):
        sparsepath.omp(X, y, **{"n_nonzero_coefs": 2, name: "nonsense"})
