"""X and y as the functions of this package take them, and subsets of their rows."""

from typing import Any, TypedDict

from sparsepath._arrays import as_array, require_finite
from sparsepath._design import Design, as_design
from sparsepath._losses import Loss, loss_named, loss_of
from sparsepath._matrices import is_operator
from sparsepath._operators import can_measure
from sparsepath._problem import Problem
from sparsepath._typing import (
    Array,
    Columns,
    Count,
    DenseLike,
    IndexArray,
    LabelsLike,
    LossName,
    MatrixLike,
    Real,
    RuleName,
    VectorLike,
)

_DESIGN_OPTIONS = ("normalize", "fit_intercept", "sample_weight", "sample_counts", "column_norms")


class SolverOptions(TypedDict, total=False):
    """What resampling passes on to a path solver."""

    n_nonzero_coefs: Count | None
    max_residual_norm: Real | None
    noise_std: Real | None
    t_max: Real | None
    max_steps: Count | None
    kappa: Real | None
    step: Real | VectorLike | None
    times: Real | VectorLike | None
    normalize: bool | None
    fit_intercept: bool | None
    sample_weight: Real | VectorLike | None
    sample_counts: Real | VectorLike | None
    include: Columns | None
    exclude: Columns | None
    positive: bool
    rule: RuleName
    groups: LabelsLike | None
    loss: LossName
    huber_delta: Real | None
    offset: VectorLike | DenseLike | None
    ridge: Real
    penalty_factor: Real | VectorLike | None
    column_norms: Real | VectorLike | None


def as_response(y: LabelsLike, design: Design, loss: Loss) -> Array:
    """One response: labels if the loss has classes, and else finite numbers."""
    response = as_array(y, "y") if loss.has_classes else loss.read(y)[0]
    if not loss.has_classes:
        require_finite(response, "y")
    shape = (design.shape[0], *loss.response_shape)
    if response.shape not in (shape, (*shape, 1)):
        raise ValueError(
            f"y must have one entry for each row of X; X has shape {design.shape} "
            f"and y has shape {response.shape}"
        )
    return response.reshape(shape)


def data_of(problem: Problem, X: MatrixLike, y: LabelsLike) -> tuple[Design, Array]:
    """X and y as `problem` saw them, or an error if they cannot be its data."""
    design = as_design(
        X,
        # Only a ridge makes a refit depend on the scaling, and an operator's norms are costly.
        normalize=problem.normalize if problem.ridge else False if is_operator(X) else None,
        fit_intercept=problem.fit_intercept,
        sample_weight=problem.sample_weight,
        sample_counts=problem.sample_counts,
        reused=False,
        always_centre=loss_of(problem).compares_rows,
    )
    # A solve on a Gram matrix does not know its number of rows, and records 0.
    expected = (problem.n_samples or design.shape[0], problem.n_features)
    if design.shape != expected:
        raise ValueError(f"X has shape {design.shape}, but the result came from shape {expected}")
    for name in ("sample_weight", "sample_counts"):
        if getattr(problem, name) is None and getattr(design, name) is not None:
            raise ValueError(f"X is a Design with {name}, but the result came without")
    names = design.feature_names
    if names and problem.feature_names and names != problem.feature_names:
        raise ValueError("X has other column names, or another order, than the result came from")
    return design, as_response(y, design, loss_of(problem))


def prepare(
    X: MatrixLike, y: LabelsLike, options: SolverOptions, n_threads: Count | None
) -> tuple[Design, Array, dict[str, Any]]:
    """The data for resampling, and the options that the design has not taken in."""
    rest: dict[str, Any] = dict(options)
    given = {name: rest.pop(name) for name in _DESIGN_OPTIONS if name in rest}
    loss = loss_named(options.get("loss"))
    design = as_design(
        X, reused=False, n_threads=n_threads, always_centre=loss.compares_rows, **given
    )
    if design.normalize and is_operator(design.matrix) and not can_measure(design.shape):
        raise ValueError(
            "X is an operator too large to find its column norms again on each subset of the "
            "rows: pass normalize=False"
        )
    return design, as_response(y, design, loss), rest


def on_rows(design: Design, counts: IndexArray, n_threads: Count | None) -> Design:
    """The design centred and scaled with these counts of its rows. X is not copied."""
    return as_design(
        design.matrix,
        normalize=design.normalize,
        fit_intercept=design.fit_intercept,
        sample_weight=design.sample_weight,
        sample_counts=counts,
        reused=False,
        n_threads=n_threads,
    )
