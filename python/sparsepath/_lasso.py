"""One point of the LASSO, and non-negative least squares: for one signal or a batch."""

from typing import TYPE_CHECKING, Any, TypedDict, overload

from sparsepath._arrays import SINGLE
from sparsepath._call import Call
from sparsepath._core import core
from sparsepath._design import Design
from sparsepath._fit import BatchFit, Fit, batch_from_core, fit_from_core
from sparsepath._matrices import is_operator
from sparsepath._options import Arguments
from sparsepath._problem import Problem
from sparsepath._solvers import LASSO_POINT, NNLS
from sparsepath._typing import (
    Array,
    Columns,
    Count,
    DenseLike,
    LabelsLike,
    ManySignals,
    MatrixLike,
    OneSignal,
    Real,
    SupportsArray,
    UnknownShape,
    VectorLike,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from sparsepath._omp import FitOrBatch


class _NnlsOptions(TypedDict, total=False):
    """The keywords again, for the overloads."""

    ridge: Real
    normalize: bool | None
    fit_intercept: bool | None
    sample_weight: Real | VectorLike | None
    sample_counts: VectorLike | None
    include: Columns | None
    exclude: Columns | None
    tol: Real
    max_steps: Count | None
    column_norms: Real | VectorLike | None
    n_threads: Count | None
    progress: bool


class _LassoOptions(_NnlsOptions, total=False):
    alpha: Real | VectorLike | None
    max_residual_norm: Real | VectorLike | None
    penalty_factor: VectorLike | None
    positive: bool
    groups: LabelsLike | None
    joint: bool


@overload
def lasso(X: MatrixLike, y: UnknownShape, **options: "Unpack[_LassoOptions]") -> "FitOrBatch": ...
@overload
def lasso(X: MatrixLike, y: ManySignals, **options: "Unpack[_LassoOptions]") -> BatchFit: ...
@overload
def lasso(X: MatrixLike, y: OneSignal, **options: "Unpack[_LassoOptions]") -> Fit: ...
@overload
def lasso(X: MatrixLike, y: SupportsArray, **options: "Unpack[_LassoOptions]") -> Any: ...
def lasso(
    X: MatrixLike,
    y: LabelsLike | DenseLike,
    *,
    alpha: Real | VectorLike | None = None,
    max_residual_norm: Real | VectorLike | None = None,
    ridge: Real = 0.0,
    penalty_factor: VectorLike | None = None,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    positive: bool = False,
    groups: LabelsLike | None = None,
    joint: bool = False,
    tol: Real = 1e-6,
    max_steps: Count | None = None,
    column_norms: Real | VectorLike | None = None,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Fit | BatchFit:
    """One LASSO model, for a given penalty or a given residual.

    Give `alpha` or `max_residual_norm`; in a batch, either may have one entry for each signal.
    Small models are exact. Large ones, and those with groups, joint signals or complex data, are
    iterated until the result's `gap` is at most `tol`. If that fails, `stop_reason` says why.

    Parameters
    ----------
    X : (n, p) array-like, data frame, sparse matrix, LinearOperator or Design; real or complex
    y : (n,) array-like, or (n, m) with one signal in each column
    alpha : float
        Minimise ``|r|^2 / 2n + alpha |b|_1``, where b multiplies the scaled columns.
    max_residual_norm : float
        Minimise ``|b|_1`` with the residual's 2-norm at most this. 0 is basis pursuit.
    ridge : float
        Add ``ridge |b|^2 / 2``, which makes the elastic net.
    penalty_factor : array-like, one for each column or group
        Multiplies that term of the penalty. By default 1 for a column, sqrt(size) for a group.
    normalize : bool, default True or the Design's
        Scale every column to norm sqrt(n). Coefficients come back in X's units. scikit-learn,
        SPAMS and spgl1 do not scale.
    positive : bool
        Keep coefficients at least 0, except included ones.
    groups : (p,) labels
        Penalise the 2-norm of each group's coefficients: the group LASSO.
    joint : bool
        Penalise the 2-norm of each column's coefficients over all signals, so that they share a
        support. The residual's norm is then the Frobenius norm.
    tol : float
        The relative duality gap that is good enough: the objective is within this share of its
        least value.
    max_steps : int
        Give up after this many iterations, or changes of support.
    fit_intercept, sample_weight, sample_counts, include, exclude, column_norms, n_threads, progress
        As for `omp`.

    Returns
    -------
    Fit, or BatchFit for a matrix of signals
    """
    call = Call(LASSO_POINT, locals(), takes_batch=True)
    if (alpha is None) == (max_residual_norm is None):
        raise ValueError("lasso needs alpha or max_residual_norm, and not both")
    return _solve(call)


@overload
def nnls(X: MatrixLike, y: UnknownShape, **options: "Unpack[_NnlsOptions]") -> "FitOrBatch": ...
@overload
def nnls(X: MatrixLike, y: ManySignals, **options: "Unpack[_NnlsOptions]") -> BatchFit: ...
@overload
def nnls(X: MatrixLike, y: OneSignal, **options: "Unpack[_NnlsOptions]") -> Fit: ...
@overload
def nnls(X: MatrixLike, y: SupportsArray, **options: "Unpack[_NnlsOptions]") -> Any: ...
def nnls(
    X: MatrixLike,
    y: LabelsLike | DenseLike,
    *,
    ridge: Real = 0.0,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    tol: Real = 1e-6,
    max_steps: Count | None = None,
    column_norms: Real | VectorLike | None = None,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Fit | BatchFit:
    """Non-negative least squares: minimise ``|y - X b|`` with ``b >= 0``.

    This is `lasso` with ``alpha=0`` and ``positive=True``. The result's `gap` is the largest
    violation of the optimality conditions, relative to the norm of y.

    Parameters
    ----------
    X : (n, p) array-like, data frame, sparse matrix, LinearOperator or Design; real
    y : (n,) array-like, or (n, m) with one signal in each column
    ridge : float
        Add ``ridge |b|^2 / 2`` to ``|r|^2 / 2n``, where b multiplies the scaled columns.
    normalize : bool, default True or the Design's
        Scale every column to norm sqrt(n). Only the ridge depends on it.
    include : indices, names or mask
        Columns whose coefficients may have either sign, like the intercept.
    tol, max_steps
        As for `lasso`.
    fit_intercept, sample_weight, sample_counts, exclude, column_norms, n_threads, progress
        As for `omp`.

    Returns
    -------
    Fit, or BatchFit for a matrix of signals
    """
    arguments: Arguments = locals() | {"alpha": 0.0, "positive": True, "joint": False}
    call = Call(NNLS, _without_needless_norms(arguments), takes_batch=True)
    return _solve(call)


def _without_needless_norms(arguments: Arguments) -> Arguments:
    """An operator's column norms are dear, and without a ridge they do not change the answer."""
    if is_operator(arguments["X"]) and arguments["normalize"] is None and not arguments["ridge"]:
        return {**arguments, "normalize": False}
    return arguments


def _solve(call: Call) -> Fit | BatchFit:
    if call.y.ndim == 1:
        return call.solve(_one_signal)
    return call.solve(_many_signals, steps=None if call.problem.joint else call.y.shape[1])


def _one_signal(call: Call, options: "core.Options") -> Fit:
    return fit_from_core(core.lasso(call.X, call.y, options), call.problem, call.precision)


def _many_signals(call: Call, options: "core.Options") -> BatchFit:
    found = core.lasso_batch(call.X, call.y, call.precision is SINGLE, options)
    return batch_from_core(found, call.problem, call.precision)


def dual_vector(X: MatrixLike, y: Array, problem: Problem) -> Array:
    """Solve a recorded problem again, and return the (n, signals) vector that proves its gap."""
    fields = LASSO_POINT.options.intersection(problem._fields)
    arguments = {"X": X, "y": y} | {name: getattr(problem, name) for name in fields}
    if isinstance(X, Design):  # it has the rows' options already
        arguments |= {"sample_weight": None, "sample_counts": None}
    call = Call(LASSO_POINT, arguments)
    parts = core.lasso_dual(call.X, call.y, call.options)
    return parts if len(parts) == len(y) else parts[::2] + 1j * parts[1::2]
