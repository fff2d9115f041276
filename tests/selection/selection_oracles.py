"""Plain NumPy and SciPy versions of refits, criteria and backward elimination."""

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.special
from scipy.sparse.linalg import aslinearoperator

import sparsepath
from sparsepath import designs

SOLVERS = {
    "omp": sparsepath.omp_path,
    "iss": sparsepath.iss_path,
    "lasso": sparsepath.lasso_path,
    "lb": sparsepath.lb_path,
    "flow": sparsepath.linearized_iss_path,
}
STORAGE = {
    "list": np.ndarray.tolist,
    "csr": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_array,
    "operator": aslinearoperator,
}


def problem(n, p, s, noise_std=0.5, seed=0, correlation=0.0, **options):
    """X, y and the true columns as a set."""
    instance = designs.gaussian(
        n,
        p,
        s,
        covariance="ar1",
        correlation=correlation,
        noise_std=noise_std,
        seed=seed,
        **options,
    )
    return np.array(instance.X), np.array(instance.y), set(instance.support.tolist())


def labelled(n, p, n_classes, seed=0):
    """X and overlapping classes 0, 1, ... that depend on columns 0 to n_classes - 1."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    return X, (1.5 * X[:, :n_classes] + rng.gumbel(size=(n, n_classes))).argmax(axis=1)


def least_squares(X, y, columns, intercept=False):
    """The dense coefficients and the residual sum of squares."""
    columns = list(columns)
    A = np.column_stack([X[:, columns], np.full(len(y), float(intercept))])
    solution = np.linalg.lstsq(A, y, rcond=None)[0]
    coef = np.zeros(X.shape[1], solution.dtype)
    coef[columns] = solution[:-1]
    return coef, np.linalg.norm(y - A @ solution) ** 2


def least_deviance(X, y, columns):
    """The smallest multinomial deviance on these columns and an intercept."""
    A = np.column_stack([X[:, list(columns)], np.ones(len(y))])
    truth = np.eye(y.max() + 1)[y]

    def deviance(flat):
        logs = scipy.special.log_softmax(A @ flat.reshape(A.shape[1], -1), axis=1)
        return -2 * np.sum(truth * logs), 2 * (A.T @ (np.exp(logs) - truth)).ravel()

    return scipy.optimize.minimize(deviance, np.zeros(A.shape[1] * len(truth.T)), jac=True).fun


def score(criterion, rss, k, n, p, intercept=False):
    if k > n / 2:
        return np.inf
    d = k + intercept
    penalty = {
        "ebic": k * np.log(n) + 2 * k * np.log(p),
        "ebicc": k * np.log(n) + 2 * n * np.log(n / (n - k)) * np.log(p),
        "bic": k * np.log(n),
        "aicc": 2 * d + 2 * d * (d + 1) / (n - d - 1),
    }
    return n * np.log(rss / n) + penalty[criterion]


def backward(units, misfit, score_of):
    """The best set of units met while dropping, each time, the one least missed."""
    sequence = [frozenset(units)]
    while sequence[-1]:
        sequence.append(min((sequence[-1] - {unit} for unit in sequence[-1]), key=misfit))
    return set(min(reversed(sequence), key=score_of))
