"""`Fit` and `BatchFit`: one model, and one for each of many signals."""

import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse

from sparsepath._problem import REASONS, Problem, StopReason, Work
from sparsepath._stored import Stored
from sparsepath._typing import Array

_REASON_ARRAY = np.array(REASONS, dtype=object)
_SMALLEST_SINGLE, _LARGEST_SINGLE = (
    float(np.finfo(np.float32).tiny),
    float(np.finfo(np.float32).max),
)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Stored):
    """One model: ``X @ coef + intercept``.

    Attributes
    ----------
    coef : (p,) ndarray, or (p, classes) for multinomial loss
    intercept : float, or (classes,) ndarray
    support : ndarray
        The columns with a non-zero coefficient, in order of entry.
    selected : ndarray
        For OMP every column picked, even one that ended at zero; else the support.
    residual_norm : float
        Weighted; the root of the deviance for logistic and multinomial loss.
    stop_reason : StopReason
        CHOSEN for a point of a path before its last.
    problem : Problem
    work : Work
    """

    coef: Array
    intercept: Any
    support: Array
    selected: Array
    residual_norm: float
    stop_reason: StopReason
    problem: Problem
    work: Work = field(default=Work())

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The column names of X, if it had any."""
        return self.problem.feature_names

    @property
    def support_names(self) -> tuple[str, ...] | None:
        """The names of the support's columns, in its order."""
        names = self.feature_names
        return None if names is None else tuple(names[column] for column in self.support)

    def __repr__(self) -> str:
        names = self.feature_names
        shown = [str(column) if names is None else names[column] for column in self.support[:8]]
        more = ", ..." if len(self.support) > 8 else ""
        return (
            f"Fit({self.problem.solver}, {len(self.support)} of {self.problem.n_features} columns "
            f"[{', '.join(shown)}{more}], residual_norm={self.residual_norm:.4g}, "
            f"stop_reason={self.stop_reason})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class BatchFit(Stored):
    """The codes of m signals: ``X @ coef + intercept``. ``codes[i]`` is signal i's `Fit`.

    Attributes
    ----------
    coef : (p, m) scipy.sparse.csc_array
    intercept, residual_norm, stop_reason : (m,) ndarray
    problem : Problem
    """

    coef: Any
    intercept: Array
    residual_norm: Array
    stop_reason: Array
    problem: Problem
    _picks: Array
    _pick_starts: Array

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The column names of X, if it had any."""
        return self.problem.feature_names

    def __len__(self) -> int:
        return len(self.residual_norm)

    def __getitem__(self, index: int) -> Fit:
        signal = checked_index(index, len(self), "signals")
        coef = dense_columns(self.coef, signal, 1)[:, 0]
        picks = self._picks[self._pick_starts[signal] : self._pick_starts[signal + 1]]
        selected = picks.astype(np.int64)
        own_limits = {
            name: limit[signal].item()
            for name in ("n_nonzero_coefs", "max_residual_norm", "noise_std")
            if isinstance(limit := getattr(self.problem, name), np.ndarray)
        }
        return Fit(
            coef,
            self.intercept[signal].item(),
            selected[coef[selected] != 0],
            selected,
            float(self.residual_norm[signal]),
            self.stop_reason[signal],
            self.problem._replace(**own_limits) if own_limits else self.problem,
        )

    def __iter__(self) -> Iterator[Fit]:
        return (self[signal] for signal in range(len(self)))

    def __repr__(self) -> str:
        return (
            f"BatchFit({self.problem.solver}, {len(self)} signals, {self.problem.n_features} "
            f"columns, {self.coef.nnz / max(1, len(self)):.3g} non-zeros a signal)"
        )


def checked_index(index: int, length: int, what: str) -> int:
    """Return a sequence index as a number from 0 on."""
    if not -length <= operator.index(index) < length:
        raise IndexError(f"index {index} is out of range for {length} {what}")
    return operator.index(index) % length


def dense_columns(matrix: Any, first: int, count: int) -> Array:
    """Return some consecutive columns of a csc_array, without the cost of slicing it."""
    dense = np.zeros((matrix.shape[0], count), matrix.dtype)
    for column in range(count):
        entries = slice(*matrix.indptr[first + column : first + column + 2])
        dense[matrix.indices[entries], column] = matrix.data[entries]
    return dense


@functools.lru_cache(maxsize=64)
def _hollow_csc(shape: tuple[int, int]) -> Any:
    matrix: Any = scipy.sparse.csc_array(shape)
    matrix.indptr = None
    return matrix


def csc_from_core(parts: tuple[Array, Array, Array], rows: int, dtype: np.dtype[Any]) -> Any:
    """Wrap the core's compressed columns. A complex dtype joins each pair of rows."""
    values, indices, starts = parts
    if dtype.kind == "c":
        values = values * np.where(indices % 2 == 1, 1j, 1)
        indices = indices // 2
    index_type = np.int32 if len(values) < 2**31 else np.int64
    # SciPy's constructor checks what is right by construction, and takes longer than a small solve.
    matrix: Any = object.__new__(scipy.sparse.csc_array)
    vars(matrix).update(vars(_hollow_csc((rows, len(starts) - 1))))
    matrix.data = in_precision(values, dtype)
    matrix.indices = indices.astype(index_type, copy=False)
    matrix.indptr = starts.astype(index_type, copy=False)
    if dtype.kind == "c":
        matrix.sum_duplicates()
    return matrix


def in_precision(coefs: Array, dtype: np.dtype[Any]) -> Array:
    """Return coefficients as `dtype`, refusing those that it cannot hold."""
    if coefs.dtype == dtype or coefs.size == 0:
        return coefs.astype(dtype, copy=False)
    sizes = np.abs(coefs)
    largest = sizes.item(sizes.argmax())  # a fraction of the time of max() on few entries
    if dtype.char in "fF" and (largest > _LARGEST_SINGLE or 0 < largest < _SMALLEST_SINGLE):
        fault = "overflow" if largest > 1 else "underflow"
        raise ValueError(f"the coefficients {fault} {dtype}: rescale X or y, or use float64")
    return coefs.astype(dtype)


def whole_columns(columns: Array) -> Array:
    """Return the complex columns behind the core's pairs, each once, in order."""
    halves = columns // 2
    result: Array = halves[np.sort(np.unique(halves, return_index=True)[1])]
    return result


def batch_from_core(result: tuple[Any, ...], problem: Problem, dtype: np.dtype[Any]) -> BatchFit:
    """Wrap the core's codes."""
    parts, intercept, residual_norm, reasons, picks, pick_starts = result
    if dtype.kind == "c":
        intercept = intercept.view(np.complex128)
        picks, pick_starts = picks[::2] // 2, pick_starts // 2
    return BatchFit._of(
        coef=csc_from_core(parts, problem.n_features, dtype),
        intercept=intercept.astype(dtype, copy=False),
        residual_norm=residual_norm,
        stop_reason=_REASON_ARRAY.take(reasons),
        problem=problem,
        _picks=picks,
        _pick_starts=pick_starts,
    )
