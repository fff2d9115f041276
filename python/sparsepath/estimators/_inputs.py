"""Reads an estimator's data: by scikit-learn's rules, after the library's stricter ones."""

from typing import TypeAlias

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from sparsepath._arrays import as_numbers
from sparsepath._typing import Array, DenseLike, Real, VectorLike

Features: TypeAlias = DenseLike | scipy.sparse.sparray | scipy.sparse.spmatrix
Matrix: TypeAlias = Array | scipy.sparse.csr_array | scipy.sparse.csc_array
Weights: TypeAlias = Real | VectorLike | None


def read_matrix(value: Features, name: str, *, finite: bool = True) -> Matrix:
    """Return a dense or compressed matrix of float32 or float64."""
    if type(value) is not np.ndarray and not scipy.sparse.issparse(value):
        # scikit-learn would drop a mask, and would not name a column of text.
        value = as_numbers(value, name, allow_complex=True)
    matrix: Matrix = check_array(
        value,
        accept_sparse=("csc", "csr"),
        dtype=(np.float64, np.float32),
        ensure_all_finite=finite,
        input_name=name,
    )
    return matrix


def read_features(estimator: BaseEstimator, X: Features) -> Matrix:
    """Return an X whose columns must be those that `fit` saw."""
    matrix = read_matrix(X, "X")
    validate_data(estimator, X, reset=False, skip_check_array=True)
    return matrix
