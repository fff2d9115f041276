"""A result on a real-linear operator, as the result of the real problem that it stands for."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from sparsepath import BatchFit, Design, Fit, Path, Problem
from sparsepath._arrays import as_numbers
from sparsepath._complex import Result
from sparsepath._design import as_design
from sparsepath._matrices import is_operator
from sparsepath._operators import Operator
from sparsepath._real_linear import RealLinear
from sparsepath._typing import Array, DenseLike, LabelsLike, MatrixLike


def as_real_problem(
    X: MatrixLike, y: DenseLike | LabelsLike, result: Result
) -> tuple[MatrixLike, DenseLike | LabelsLike, Result]:
    """Return all three in real form if X is real-linear, and otherwise as they are."""
    problem = result.problem
    matrix = X.matrix if isinstance(X, Design) else X
    if not is_operator(matrix):
        return X, y, result
    operator = matrix if isinstance(matrix, Operator) else Operator(matrix)
    if not operator.is_real_linear or operator.shape != (problem.n_samples, problem.n_features):
        return X, y, result
    form = as_design(
        X if isinstance(X, Design) else operator,
        normalize=problem.normalize,
        fit_intercept=problem.fit_intercept,
        sample_weight=problem.sample_weight,
        sample_counts=problem.sample_counts,
    )._real_linear
    assert form is not None
    values = as_numbers(y, "y", allow_complex=True)
    if len(values) != problem.n_samples:
        raise ValueError(f"y has shape {values.shape}, but X has shape {operator.shape}")
    values, y_means = form.response(values)
    real = _in_parts(form, result) if form.column_parts == 2 else result
    # The real problem is centred, so only a wrong intercept leaves one in it.
    coef: Any = real.coef
    error = np.abs(result.intercept - y_means + coef.T @ form.means)
    terms = abs(y_means) + abs(coef).T @ abs(form.means)
    slack = 8 * np.finfo(real.coef.dtype).eps * terms
    real = replace(
        real, intercept=np.where(error > slack, error, 0), problem=_problem(form, result)
    )
    products: Any = SimpleNamespace(
        shape=form.shape,
        dtype=np.finfo(operator.dtype).dtype,
        matvec=form.multiply,
        rmatvec=form.correlate,
    )
    design = Design(
        products,
        normalize=problem.normalize,
        column_norms=form.norms,
        **form.row_options(problem._asdict()),
    )
    return design, values, real


def _problem(form: RealLinear, result: Fit | BatchFit | Path) -> Problem:
    problem = result.problem
    changes = form.real_options(problem._asdict())
    if "n_nonzero_coefs" in changes:
        changes["n_nonzero_coefs"] = form.real_limits(result)
    return problem._replace(
        n_samples=form.shape[0],
        n_features=form.shape[1],
        effective_samples=form.row_parts * problem.effective_samples,
        fit_intercept=False,
        **form.row_options(problem._asdict()),
        **changes,
    )


def _in_parts(form: RealLinear, result: Result) -> Result:
    """Give each part of a complex coefficient its own column."""

    def picks(columns: Array, counts: Array) -> tuple[Array, Array]:
        parts = form.parts_of(columns)
        alive = form.norms[parts] > 0
        return parts[alive], np.append(0, np.cumsum(alive))[2 * counts]

    if isinstance(result, Fit):
        coef = np.column_stack([result.coef.real, result.coef.imag]).ravel()
        support, selected = form.parts_of(result.support), picks(result.selected, np.zeros(1, int))
        return replace(result, coef=coef, support=support[coef[support] != 0], selected=selected[0])
    columns = sparse.csc_array(
        sparse.kron(result.coef.real, np.eye(2, 1))
        + sparse.kron(result.coef.imag, np.eye(2, 1, -1)),
        dtype=result.coef.real.dtype,
    )
    columns.eliminate_zeros()
    if isinstance(result, BatchFit):
        chosen, starts = picks(result._picks, result._pick_starts)
        return replace(result, coef=columns, _picks=chosen, _pick_starts=starts)
    chosen, counts = picks(result._selected, result._pick_counts)
    live = columns.astype(bool).astype(int)
    changes = sparse.coo_array(live - live @ sparse.eye_array(len(result), k=1))
    order = np.lexsort((changes.row, changes.col))
    fields = result.t[changes.col[order]], changes.row[order], changes.data[order] > 0
    events = np.rec.fromarrays(fields, dtype=result.events.dtype)
    return replace(result, coef=columns, events=events, _selected=chosen, _pick_counts=counts)
