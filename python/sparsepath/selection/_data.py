"""X and y as a result saw them, and exact refits on them."""

import dataclasses
from typing import Any

import numpy as np

from sparsepath._arrays import as_array, as_numbers, require_finite
from sparsepath._design import Design, as_design
from sparsepath._fit import Fit
from sparsepath._matrices import is_operator
from sparsepath._omp import omp
from sparsepath._problem import Problem
from sparsepath._typing import Array, MatrixLike


def as_response(y: MatrixLike, design: Design, loss: str) -> Array:
    """One response: finite numbers for squared loss, and labels for the others."""
    if loss == "squared":
        response = as_numbers(y, "y", allow_complex=True)
        require_finite(response, "y")
    else:
        response = as_array(y, "y")
    if response.shape == (design.shape[0], 1):
        return response[:, 0]
    if response.shape != design.shape[:1]:
        raise ValueError(
            f"y must have one entry for each row of X; X has shape {design.shape} "
            f"and y has shape {response.shape}"
        )
    return response


def matching_design(X: MatrixLike, problem: Problem) -> Design:
    """X with the intercept and weights of `problem`, or an error if it is not that problem's X."""
    design = as_design(
        X,
        # A refit does not depend on the scaling, and an operator's column norms are costly.
        normalize=False if is_operator(X) else None,
        fit_intercept=problem.fit_intercept,
        sample_weight=problem.sample_weight,
        reused=False,
    )
    # A solve on a Gram matrix does not know its number of rows, and records 0.
    expected = (problem.n_samples or design.shape[0], problem.n_features)
    if design.shape != expected:
        raise ValueError(f"X has shape {design.shape}, but the result came from shape {expected}")
    if problem.sample_weight is None and design.sample_weight is not None:
        raise ValueError("X is a Design with sample_weight, but the result came without weights")
    names = design.feature_names
    if names and problem.feature_names and names != problem.feature_names:
        raise ValueError("X has other column names, or another order, than the result came from")
    return design


def included(problem: Problem) -> Array:
    """The columns that are in every model."""
    return np.empty(0, dtype=np.int64) if problem.include is None else problem.include


def solve_on(design: Design, y: Any, columns: Array, loss: Any) -> Fit:
    """The least-squares or maximum-likelihood fit on exactly these columns."""
    fit: Fit = omp(design, y, include=columns, n_nonzero_coefs=len(columns), loss=loss)
    return fit


def refit(design: Design, y: Array, free: Array, origin: Fit) -> Fit:
    """`origin` refitted on its included columns and `free`, keeping its order of entry."""
    problem = origin.problem
    fit = solve_on(design, y, np.concatenate([included(problem), free]), problem.loss)
    nonzero = set(fit.support.tolist())
    ordered = dict.fromkeys(origin.support.tolist() + fit.support.tolist())
    support = np.array([column for column in ordered if column in nonzero], fit.support.dtype)
    return dataclasses.replace(
        fit, support=support, selected=support, stop_reason=origin.stop_reason, problem=problem
    )
