"""What a user's type checker sees. Under --strict, an ignore that is not needed is an error."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator
from typing_extensions import assert_type

import sparsepath
from sparsepath import BatchFit, Fit, Path


def shapes(
    X: NDArray[np.float64],
    y: np.ndarray[tuple[int], np.dtype[np.float64]],
    Y: np.ndarray[tuple[int, int], np.dtype[np.float32]],
    frame: pl.DataFrame,
) -> None:
    assert_type(sparsepath.omp(X, y, n_nonzero_coefs=8), Fit)
    assert_type(sparsepath.omp(X, Y, n_nonzero_coefs=[8, 9]), BatchFit)
    assert_type(sparsepath.omp([[1, 2.0]], [1.0], noise_std=0.1), Fit)
    assert_type(sparsepath.omp(X, [[1.0, 2.0]], noise_std=0.1), BatchFit)
    assert_type(sparsepath.omp(X, ["a", "b"], loss="logistic", n_nonzero_coefs=1), Fit)
    assert_type(sparsepath.omp(frame, frame["y"], include=["a"], noise_std=1), Fit)
    assert_type(sparsepath.omp(sparsepath.Design(X), frame, noise_std=1), BatchFit)
    assert_type(sparsepath.omp_gram(X, y, n_nonzero_coefs=8), Fit)
    assert_type(sparsepath.omp_gram(X, Y, n_nonzero_coefs=8).coef, sparse.csc_array[Any])
    assert_type(sparsepath.lasso(X, y, alpha=0.1).gap, float)
    assert_type(sparsepath.lasso(X, Y, max_residual_norm=[1.0, 2.0]), BatchFit)
    assert_type(sparsepath.nnls(X, y), Fit)
    assert_type(sparsepath.iss_path(sparse.csr_array(X), y), Path)
    assert_type(sparsepath.lb_path(aslinearoperator(X), y, step=[0.1]).at(1), Fit)


def unknown_shapes(X: NDArray[np.float64], y: NDArray[np.float64]) -> tuple[Fit, BatchFit]:
    result = sparsepath.omp(X, y, n_nonzero_coefs=8)
    print(result.support, result[0].support, len(result), X @ result.coef, result.residual_norm)
    print(result.no_such_thing)  # type: ignore[attr-defined]
    return result, result


def mistakes(X: NDArray[np.float64], y: list[float]) -> None:
    sparsepath.omp("hello", y, n_nonzero_coefs=8)  # type: ignore[arg-type]
    sparsepath.omp(X, y, n_nonzero_coefs="eight")  # type: ignore[arg-type]
    sparsepath.omp(X, y, n_nonzero=8)  # type: ignore[call-overload]
    sparsepath.omp_path(X, y, rule="best")  # type: ignore[arg-type]
    sparsepath.iss_path(X, y, kappa=1.0)  # type: ignore[call-arg]
    print(sparsepath.iss_path(X, y)[0].no_such_thing)  # type: ignore[attr-defined]


def submodules(X: NDArray[np.float64], y: list[float], fit: Fit) -> None:
    assert_type(sparsepath.diagnostics.certify(X, y, fit), float)
    sparsepath.designs.gaussian("many", 5, 1, seed=0)  # type: ignore[arg-type]
    print(sparsepath.no_such_module)  # type: ignore[attr-defined]
