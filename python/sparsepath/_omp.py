"""Orthogonal matching pursuit: one signal, a batch, or from a Gram matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sparsepath._arrays import DOUBLE, as_numbers, as_reals, precision_of, require_finite
from sparsepath._call import Call, recorded, with_progress
from sparsepath._core import core
from sparsepath._fit import Fit, batch_from_core, in_precision, whole_columns
from sparsepath._matrices import feature_names_of
from sparsepath._options import GramOptions, OmpOptions, Shape, check_options, documents
from sparsepath._problem import REASONS, Problem, Work
from sparsepath._typing import Array, MatrixLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

_RULES = ("n_nonzero_coefs", "max_residual_norm", "noise_std")


def _require_rule(function: str, options: dict[str, Any]) -> None:
    if options.keys().isdisjoint(_RULES):
        raise ValueError(f"{function} needs a stopping rule: one or more of {', '.join(_RULES)}")


@documents(OmpOptions)
def omp(X: MatrixLike, y: Any, **options: Unpack[OmpOptions]) -> Any:
    """Orthogonal matching pursuit: add the best column, refit on all chosen, repeat.

    At least one of `n_nonzero_coefs`, `max_residual_norm` and `noise_std` is needed; the first
    reached wins. The lowest index wins a tie.

    Parameters
    ----------
    X : (n, p) array-like, DataFrame, sparse matrix, LinearOperator or Design; real or complex
    y : (n,) array-like, or (n, m) with one signal in each column
    {options}

    Returns
    -------
    Fit, or BatchFit for a matrix of signals
    """
    call = Call("omp", X, y, options, OmpOptions.__optional_keys__)
    _require_rule("omp", call.options)
    y, problem = call.y, call.problem
    if y.ndim == 1 and call.mask is None:
        return _fit_from_core(call.run(core.omp, call.X, y), problem, call.dtype)
    if problem.joint and y.shape[1] > 0:
        return batch_from_core(call.run(core.joint, call.X, y), problem, call.dtype)
    solve = core.batch_single if call.dtype.char in "fF" else core.batch_double
    result = call.run(solve, call.X, y, call.mask, total=y.size // len(y))
    codes = batch_from_core(result, problem, call.dtype)
    return codes if y.ndim == 2 else codes[0]


def _fit_from_core(result: tuple[Any, ...], problem: Problem, dtype: np.dtype[Any]) -> Fit:
    coef, intercept, support, selected, residual_norm, reason, passes, sketch_passes = result
    if type(intercept) is not float:  # several outputs or parts: only the support's rows are given
        parts = 2 if dtype.kind == "c" else 1
        rows, coef = coef, np.zeros((problem.n_features * parts, len(intercept) // parts))
        coef[support] = rows.reshape(-1, coef.shape[1])
        if parts == 2:
            coef, intercept = coef[::2] + 1j * coef[1::2], intercept.view(np.complex128)
            support, selected = whole_columns(support), whole_columns(selected)
        if len(intercept) == 1:
            coef, intercept = coef[:, 0], intercept.item()
    if dtype is not DOUBLE:
        coef = in_precision(coef, dtype)
        if np.count_nonzero(coef) != len(support) * (coef.size // len(coef)):  # lost in rounding
            support = support[coef[support].reshape(len(support), -1).any(axis=1)]
    return Fit._of(
        coef=coef,
        intercept=intercept,
        support=support,
        selected=selected,
        residual_norm=residual_norm,
        stop_reason=REASONS[reason],
        problem=problem,
        work=tuple.__new__(Work, (passes, sketch_passes)),  # half the time of Work(...)
    )


@documents(GramOptions)
def omp_gram(G: Any, Xy: Any, *, y_squared_norm: Any = None, **options: Unpack[GramOptions]) -> Any:
    """Orthogonal matching pursuit from ``G = X.T @ X`` and ``Xy = X.T @ y`` alone.

    With no X to refine against, it loses twice the digits to conditioning that `omp` does.

    Parameters
    ----------
    G : (p, p) array-like, symmetric and positive semidefinite
    Xy : (p,) array-like, or (p, m) for m signals
    y_squared_norm : float or (m,) array-like
        Needed for `max_residual_norm`; without it `residual_norm` is NaN.
    {options}

    Returns
    -------
    Fit, or BatchFit for a matrix of signals
    """
    gram, products = as_numbers(G, "G"), as_numbers(Xy, "Xy", convert=False)
    p = len(gram) if gram.ndim else 0
    if gram.shape != (p, p) or p == 0 or products.ndim not in (1, 2) or len(products) != p:
        raise ValueError(
            f"G has shape {gram.shape} and Xy has shape {products.shape}; they must be "
            "(p, p) and (p,) or (p, m), with p at least 1"
        )
    _require_symmetric(gram)
    signals = products[:, None] if products.ndim == 1 else products
    shape = Shape(0, p, signals.shape[1] if products.ndim == 2 else None, feature_names_of(G))
    checked = check_options("omp_gram", options, GramOptions.__optional_keys__, shape)
    _require_rule("omp_gram", checked)
    norms = None
    if y_squared_norm is not None:
        single = np.ndim(y_squared_norm) == 0
        norms = as_reals(
            np.full(signals.shape[1], y_squared_norm) if single else y_squared_norm,
            "y_squared_norm",
        )
        if len(norms) != signals.shape[1]:
            raise ValueError(
                f"y_squared_norm has {len(norms)} entries for {signals.shape[1]} signals"
            )
    elif "max_residual_norm" in checked:
        raise ValueError("max_residual_norm needs y_squared_norm")
    by_columns = gram.T if gram.flags.c_contiguous else gram
    try:
        result = with_progress(core.gram, (by_columns, signals, norms), checked, signals.shape[1])
    except core.NonFiniteInput as error:
        require_finite(products, "Xy")
        raise ValueError(str(error)) from None
    problem = Problem("omp_gram", 0, p, 0.0, shape.feature_names, **recorded(checked))
    codes = batch_from_core(
        result, problem, np.promote_types(gram.dtype, precision_of(products.dtype))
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
