"""Applying coefficients to new rows, and showing them by name."""

import numpy as np
from scipy.sparse import csc_array

import sparsepath
from sparsepath._arrays import columns_named, feature_names_of
from sparsepath._losses import loss_of
from sparsepath._matrices import Matrix, as_matrix, require_finite_matrix
from sparsepath._operators import Operator
from sparsepath._problem import Problem
from sparsepath._typing import Array, DataFrame, IndexArray, MatrixLike


def linear_predictor(
    X: MatrixLike, problem: Problem, coef: Array | csc_array, intercept: Array | complex
) -> Array:
    """Return ``X @ coef + intercept``, reading only the columns in use where X allows that."""
    matrix = _new_rows(X, problem)
    if isinstance(matrix, Operator):
        dense = coef if isinstance(coef, np.ndarray) else coef.toarray()
        return np.asarray(matrix @ dense + intercept)
    used: IndexArray = np.unique(coef.nonzero()[0])
    values = coef[used] if isinstance(coef, np.ndarray) else coef[used].toarray()
    return np.asarray(matrix[:, used] @ values + intercept)


def _new_rows(X: MatrixLike, problem: Problem) -> Matrix:
    wanted = problem.feature_names
    if isinstance(X, sparsepath.Design):
        if wanted is not None and X.feature_names not in (None, wanted):
            raise ValueError("X has other column names, or another order, than the model has")
        matrix = X.matrix
    else:
        if wanted is not None and feature_names_of(X) not in (None, wanted):
            X = columns_named(X, wanted)
        matrix = as_matrix(X, copy=False)
        require_finite_matrix(matrix)
    if matrix.shape[1] != problem.n_features:
        raise ValueError(
            f"X has shape {matrix.shape}, but the model has {problem.n_features} columns"
        )
    return matrix


def coefficient_frame(problem: Problem, coef: Array, models: Array | None, name: str) -> DataFrame:
    """Return a row for each column of X, and a column for each of the `models` and classes."""
    import pandas as pd  # optional

    levels = {} if models is None else {name: models}
    if loss_of(problem).output_per_class:
        levels["class"] = np.asarray(problem.classes)
    axes = [pd.Index(labels, name=level) for level, labels in levels.items()] or [[name]]
    columns = axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes)
    features = pd.Index(problem.feature_names or range(problem.n_features), name="feature")
    return pd.DataFrame(coef.reshape(len(coef), -1), index=features, columns=columns, copy=True)
