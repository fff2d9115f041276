"""Orthogonal matching pursuit: one signal, a batch, or from a Gram matrix."""

import functools
from typing import TYPE_CHECKING, Any, TypedDict, overload

import numpy as np

from sparsepath._arrays import (
    SINGLE,
    as_numbers,
    as_reals,
    feature_names_of,
    precision_of,
    require_finite,
)
from sparsepath._call import Call, with_progress
from sparsepath._core import core
from sparsepath._design import Design
from sparsepath._fit import BatchFit, Fit, batch_from_core, fit_from_core
from sparsepath._matrices import is_plain
from sparsepath._options import Arguments, Shape, check_options, core_options
from sparsepath._problem import Problem
from sparsepath._solvers import OMP, OMP_GRAM
from sparsepath._typing import (
    Array,
    Columns,
    Count,
    DenseLike,
    LabelsLike,
    LossName,
    ManySignals,
    MatrixLike,
    OneSignal,
    Real,
    RuleName,
    SupportsArray,
    UnknownShape,
    VectorLike,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    class FitOrBatch(Fit, BatchFit):
        """The result for a y of unknown shape. It passes for either, with the members of both."""

        coef: Any
        selected: Any
        residual_norm: Any
        stop_reason: Any
        gap: Any


_TEXTBOOK = tuple(Problem._field_defaults[name] for name in ("ridge", "rule", "loss"))


class _GramOptions(TypedDict, total=False):
    """The keywords again, for the overloads."""

    n_nonzero_coefs: Count | VectorLike | None
    max_residual_norm: Real | VectorLike | None
    noise_std: Real | VectorLike | None
    normalize: bool | None
    include: Columns | None
    exclude: Columns | None
    penalty_factor: Real | VectorLike | None
    ridge: Real
    rule: RuleName
    n_threads: Count | None
    progress: bool


class _OmpOptions(_GramOptions, total=False):
    fit_intercept: bool | None
    sample_weight: Real | VectorLike | None
    sample_counts: Real | VectorLike | None
    positive: bool
    groups: LabelsLike | None
    joint: bool
    mask: DenseLike | VectorLike | None
    loss: LossName
    huber_delta: Real | None
    offset: VectorLike | DenseLike | None
    column_norms: Real | VectorLike | None


@overload
def omp(X: MatrixLike, y: UnknownShape, **options: "Unpack[_OmpOptions]") -> "FitOrBatch": ...
@overload
def omp(X: MatrixLike, y: ManySignals, **options: "Unpack[_OmpOptions]") -> BatchFit: ...
@overload
def omp(X: MatrixLike, y: OneSignal, **options: "Unpack[_OmpOptions]") -> Fit: ...
@overload
def omp(X: MatrixLike, y: SupportsArray, **options: "Unpack[_OmpOptions]") -> Any: ...
def omp(
    X: MatrixLike,
    y: LabelsLike | DenseLike,
    *,
    n_nonzero_coefs: Count | VectorLike | None = None,
    max_residual_norm: Real | VectorLike | None = None,
    noise_std: Real | VectorLike | None = None,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: Real | VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    penalty_factor: Real | VectorLike | None = None,
    ridge: Real = 0,
    positive: bool = False,
    rule: RuleName = "omp",
    groups: LabelsLike | None = None,
    joint: bool = False,
    mask: DenseLike | VectorLike | None = None,
    loss: LossName = "squared",
    huber_delta: Real | None = None,
    offset: VectorLike | DenseLike | None = None,
    column_norms: Real | VectorLike | None = None,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Fit | BatchFit:
    """Orthogonal matching pursuit: add the best column, refit on all chosen, repeat.

    At least one of `n_nonzero_coefs`, `max_residual_norm` and `noise_std` is needed; the first
    reached wins. In a batch, each may have one entry for each signal. The lowest index wins a tie.

    Parameters
    ----------
    X : (n, p) array-like, data frame, sparse matrix, LinearOperator or Design; real or complex
    y : (n,) array-like, or (n, m) with one signal in each column
    n_nonzero_coefs : int
        Select at most this many columns. Included columns count.
    max_residual_norm : float
        Stop once the residual's 2-norm, not its square, is at most this.
    noise_std : float
        Stop once ``max|X'r| <= 2 * noise_std * max|x_j| * sqrt(log p)`` in the scaled problem.
    normalize : bool, default True or the Design's
        Solve as if every column had norm sqrt(n). Coefficients come back in X's units.
    fit_intercept : bool, default False or the Design's
        Centre X and y, without copying X.
    sample_weight : (n,) array-like
        Relative row weights: multiplying them by a constant changes nothing.
    sample_counts : (n,) array-like of whole numbers
        How many times each row was observed. It equals repeating the rows.
    include, exclude : indices, names or mask
        Columns that are always in, unpenalised, and columns that are never in.
    penalty_factor : array-like, one for each column, or each group in order of first appearance
        A score is divided by it. By default 1 for a column, and sqrt(size) for a group.
    ridge : float
        Add ``ridge * |coef|^2 / 2`` to the mean loss, on the scaled columns that are not included.
    positive : bool
        Keep coefficients at least 0, except included ones.
    rule : "omp" or "ols"
        Pick the column most correlated with the residual, or the one that lowers it most.
    groups : (p,) labels
        Columns with one label enter together, by the 2-norm of their correlations.
    joint : bool
        Find one support for all columns of y.
    mask : bool array-like, y's shape
        The observed entries; the others may be NaN.
    loss : "squared", "huber", "poisson", "cox", "logistic" or "multinomial"
        For "poisson" y holds counts. For "cox" it is (n, 2), time then event, or scikit-survival's
        structured array; X is always centred, and the intercept is 0. For the last two y holds
        class labels, and the larger of two is the positive class.
    huber_delta : float
        The error, in y's units, past which a row counts as an outlier. By default 1.345 times a
        robust estimate of the noise's deviation.
    offset : (n,) array-like, or (n, classes) for "multinomial"
        Added to the linear predictor, such as the log of an exposure. Not for "huber".
    column_norms : float or (p,) array-like
        For a LinearOperator: its columns' 2-norms, weighted but not centred.
    n_threads : int
        By default, and for -1, all usable cores. It never changes a result.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Fit, or BatchFit for a matrix of signals
    """
    if (
        normalize is fit_intercept is sample_weight is sample_counts is column_norms is None
        and include is exclude is penalty_factor is groups is mask is None
        and offset is huber_delta is None
        and positive is joint is progress is False
        and type(ridge) is int
        and (ridge, rule, loss) == _TEXTBOOK
    ):
        found = _textbook_omp(X, y, n_nonzero_coefs, max_residual_norm, noise_std, n_threads)
        if found is not None:
            return found
    call = Call(OMP, locals(), takes_batch=True)
    _require_rule("omp", call.options)
    if not call.has_many_signals and call.mask is None:
        return call.solve(_one_signal)
    codes = call.solve(_many_signals, steps=call.y.size // len(call.y))
    return codes if call.y.ndim == 2 else codes[0]


def _textbook_omp(
    X: Any, y: object, size: object, residual: object, noise: object, n_threads: object
) -> Fit | BatchFit | None:
    """Solve with only stopping rules, if X and y are real and need no conversion.

    Loops make this call many times, and `Call` would take as long as a small solve.
    """
    is_design = type(X) is Design and X._knows_norms and X.dtype.kind == "f"
    if not (is_design or is_plain(X)) or type(y) is not np.ndarray or y.dtype is not X.dtype:
        return None
    n, p = X.shape
    if not 1 <= y.ndim <= 2 or len(y) != n:
        return None
    rules = {"n_nonzero_coefs": size, "max_residual_norm": residual, "noise_std": noise}
    checked = check_options(rules, Shape(p, y.shape[1] if y.ndim == 2 else None, None))
    _require_rule("omp", checked)
    if is_design:
        matrix, problem = X._core, X._problem(OMP.name, None, checked)
    else:
        matrix, problem = X, Problem(OMP.name, n, p, float(n), **checked)
    options = core_options(checked, {"n_threads": n_threads})
    try:
        if y.ndim == 1:
            return fit_from_core(core.omp(matrix, y, options), problem, y.dtype)
        found = core.omp_batch(matrix, y, None, y.dtype.char == "f", options)
        return batch_from_core(found, problem, y.dtype)
    except core.NonFiniteInput:
        return None  # `Call` finds the position


def _one_signal(call: Call, options: "core.Options") -> Fit:
    return fit_from_core(core.omp(call.X, call.y, options), call.problem, call.precision)


def _many_signals(call: Call, options: "core.Options") -> BatchFit:
    found = core.omp_batch(call.X, call.y, call.mask, call.precision is SINGLE, options)
    return batch_from_core(found, call.problem, call.precision)


def _require_rule(function: str, options: Arguments) -> None:
    rules = ("n_nonzero_coefs", "max_residual_norm", "noise_std")
    if options.keys().isdisjoint(rules):
        raise ValueError(f"{function} needs a stopping rule: one or more of {', '.join(rules)}")


@overload
def omp_gram(
    G: DenseLike,
    Xy: UnknownShape,
    *,
    y_squared_norm: Real | VectorLike | None = None,
    **options: "Unpack[_GramOptions]",
) -> "FitOrBatch": ...
@overload
def omp_gram(
    G: DenseLike,
    Xy: ManySignals,
    *,
    y_squared_norm: Real | VectorLike | None = None,
    **options: "Unpack[_GramOptions]",
) -> BatchFit: ...
@overload
def omp_gram(
    G: DenseLike,
    Xy: OneSignal,
    *,
    y_squared_norm: Real | VectorLike | None = None,
    **options: "Unpack[_GramOptions]",
) -> Fit: ...
@overload
def omp_gram(
    G: DenseLike,
    Xy: SupportsArray,
    *,
    y_squared_norm: Real | VectorLike | None = None,
    **options: "Unpack[_GramOptions]",
) -> Any: ...
def omp_gram(
    G: DenseLike,
    Xy: LabelsLike | DenseLike,
    *,
    y_squared_norm: Real | VectorLike | None = None,
    n_nonzero_coefs: Count | VectorLike | None = None,
    max_residual_norm: Real | VectorLike | None = None,
    noise_std: Real | VectorLike | None = None,
    normalize: bool | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    penalty_factor: Real | VectorLike | None = None,
    ridge: Real = 0,
    rule: RuleName = "omp",
    n_threads: Count | None = None,
    progress: bool = False,
) -> Fit | BatchFit:
    """Orthogonal matching pursuit from ``G = X.T @ X`` and ``Xy = X.T @ y`` alone.

    With no X to refine against, it loses twice the digits to conditioning that `omp` does.

    Parameters
    ----------
    G : (p, p) array-like, symmetric and positive semidefinite
    Xy : (p,) array-like, or (p, m) for m signals
    y_squared_norm : float or (m,) array-like
        Needed for `max_residual_norm`; without it `residual_norm` is NaN.
    n_nonzero_coefs, max_residual_norm, noise_std
        The stopping rules of `omp`. At least one is needed.
    ridge : float
        As for `omp`. It needs `normalize`, since G does not tell the number of rows.
    normalize, include, exclude, penalty_factor, rule, n_threads, progress
        As for `omp`.

    Returns
    -------
    Fit, or BatchFit for a matrix of signals
    """
    arguments = dict(locals())
    gram, products = as_numbers(G, "G"), as_numbers(Xy, "Xy", convert=False)
    p = len(gram) if gram.ndim else 0
    if gram.shape != (p, p) or p == 0 or products.ndim not in (1, 2) or len(products) != p:
        raise ValueError(
            f"G has shape {gram.shape} and Xy has shape {products.shape}; they must be "
            "(p, p) and (p,) or (p, m), with p at least 1"
        )
    _require_symmetric(gram)
    signals = products[:, None] if products.ndim == 1 else products
    m, names = signals.shape[1], feature_names_of(G)
    checked = check_options(arguments, Shape(p, m if products.ndim == 2 else None, names))
    _require_rule("omp_gram", checked)
    if "ridge" in checked and "normalize" in checked:
        raise ValueError("ridge does not combine with normalize=False: G does not tell n")
    norms = None
    if y_squared_norm is not None:
        norms = as_reals(y_squared_norm, "y_squared_norm", one_for=(m, "signals"))
    elif "max_residual_norm" in checked:
        raise ValueError("max_residual_norm needs y_squared_norm")
    by_columns = gram.T if gram.flags.c_contiguous else gram
    run = with_progress(functools.partial(core.omp_gram, by_columns, signals, norms), progress, m)
    problem = Problem(OMP_GRAM.name, 0, p, 0.0, names, **checked)
    try:
        found = run(core_options(checked, arguments))
    except core.NonFiniteInput as error:
        require_finite(products, "Xy")
        raise ValueError(str(error)) from None
    codes = batch_from_core(
        found, problem, np.promote_types(gram.dtype, precision_of(products.dtype))
    )
    return codes if products.ndim == 2 else codes[0]


def _require_symmetric(gram: Array) -> None:
    """Compare G v with G'v for one irregular v, which costs less than reading a transpose."""
    with np.errstate(all="ignore"):
        norms = np.sqrt(np.abs(gram.diagonal()))
        probe = np.cos(np.arange(len(gram), dtype=gram.dtype)) / np.where(norms > 0, norms, 1)
        agree = np.abs(gram @ probe - probe @ gram) <= 1e-5 * np.sqrt(len(gram)) * norms
    if not agree.all():
        require_finite(gram, "G")
        raise ValueError(f"G is not symmetric: row and column {np.argmin(agree)} differ")
