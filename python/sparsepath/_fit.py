"""`Fit` and `BatchFit`: one model, and one for each of many signals."""

import abc
import functools
import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from sparsepath._coefficients import (
    Compressed,
    columns_in_precision,
    dense_columns,
    in_precision,
    lazy_coef,
)
from sparsepath._core import core
from sparsepath._losses import loss_of
from sparsepath._prediction import coefficient_frame, linear_predictor
from sparsepath._problem import REASONS, Problem, StopReason, Work
from sparsepath._solvers import solver_of
from sparsepath._stored import Stored
from sparsepath._typing import Array, DataFrame, FloatArray, IndexArray, MatrixLike

_REASON_ARRAY = np.array(REASONS, dtype=object)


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
        Weighted; the root of the deviance for a loss other than squared.
    stop_reason : StopReason
        CHOSEN for a point of a path before its last.
    problem : Problem
    work : Work
    gap : float
        For `lasso` and `nnls` the relative duality gap; NaN for other solvers.
    """

    coef: Array
    intercept: Any  # a float; but complex with complex data, and an array with several classes
    support: IndexArray
    selected: IndexArray
    residual_norm: float
    stop_reason: StopReason
    problem: Problem
    work: Work = field(default=Work())
    gap: float = np.nan

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The column names of X, if it had any."""
        return self.problem.feature_names

    @property
    def support_names(self) -> tuple[str, ...] | None:
        """The names of the support's columns, in its order."""
        names = self.feature_names
        return None if names is None else tuple(names[column] for column in self.support)

    def predict(self, X: MatrixLike) -> Array:
        """Return the linear predictor ``X @ coef + intercept``: (rows,), or (rows, classes).

        If the model and X both have column names, they are matched by name.
        """
        return linear_predictor(X, self.problem, self.coef, self.intercept)

    def to_frame(self) -> DataFrame:
        """Return `coef` as a pandas frame with a row for each column of X, by name."""
        return coefficient_frame(self.problem, self.coef, None, "coef")

    def __repr__(self) -> str:
        names = self.feature_names
        shown = [str(column) if names is None else names[column] for column in self.support[:8]]
        more = ", ..." if len(self.support) > 8 else ""
        return (
            f"Fit({self.problem.solver}, {len(self.support)} of {self.problem.n_features} columns "
            f"[{', '.join(shown)}{more}], residual_norm={self.residual_norm:.4g}, "
            f"stop_reason={self.stop_reason})"
        )


class Models(abc.ABC):
    """A sequence of models, each in one column of `coef`, or in one column for each class."""

    coef: csc_array
    intercept: Array
    residual_norm: FloatArray
    problem: Problem

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The column names of X, if it had any."""
        return self.problem.feature_names

    def __len__(self) -> int:
        return len(self.residual_norm)

    @abc.abstractmethod
    def __getitem__(self, index: int) -> Fit: ...

    def __iter__(self) -> Iterator[Fit]:
        return (self[index] for index in range(len(self)))

    def predict(self, X: MatrixLike) -> Array:
        """Return each model's linear predictor: (rows, models), or (rows, models, classes).

        If the models and X both have column names, they are matched by name.
        """
        values = linear_predictor(X, self.problem, self.coef, self.intercept)
        return values if self._outputs == 1 else values.reshape(len(values), -1, self._outputs)

    @property
    def _columns(self) -> Compressed:
        """`coef`, without making it a csc_array."""
        columns: Compressed = vars(self)["coef"]
        return columns

    @property
    def _outputs(self) -> int:
        classes = self.problem.classes
        return len(classes) if classes is not None and loss_of(self.problem).output_per_class else 1

    def _point(self, matrix: Compressed, k: int) -> Array:
        outputs = self._outputs
        dense = dense_columns(matrix, k * outputs, outputs)
        return dense[:, 0] if outputs == 1 else dense

    def _intercept(self, k: int) -> Any:
        outputs = self._outputs
        values = self.intercept[k * outputs : (k + 1) * outputs]
        return values.item() if outputs == 1 else values.copy()


@lazy_coef
@dataclass(frozen=True, eq=False, repr=False)
class BatchFit(Models, Stored):
    """The codes of m signals: ``X @ coef + intercept``. ``codes[i]`` is signal i's `Fit`.

    `Path.at` gives the models at several times in this form too.

    Attributes
    ----------
    coef : (p, m) scipy.sparse.csc_array
    intercept, residual_norm, stop_reason : (m,) ndarray
    problem : Problem
    work : Work
    gap : (m,) ndarray
        For `lasso` and `nnls` the relative duality gaps; empty for other solvers.
    """

    coef: csc_array
    intercept: Array
    residual_norm: FloatArray
    stop_reason: Array
    problem: Problem
    _picks: Array
    _pick_starts: IndexArray
    work: Work = field(default=Work())
    gap: FloatArray = field(default_factory=lambda: np.empty(0))

    @functools.cached_property
    def selected(self) -> list[IndexArray]:
        """Each signal's picks, in order: ``codes.selected[i]`` is ``codes[i].selected``."""
        if not solver_of(self.problem).greedy:
            return [fit.selected for fit in self]
        picks, starts = self._picks.astype(np.int64), self._pick_starts.tolist()
        return [picks[start:end] for start, end in itertools.pairwise(starts)]

    def to_frame(self) -> DataFrame:
        """Return `coef` as a dense pandas frame with a row for each column of X, by name."""
        return coefficient_frame(self.problem, self.coef.toarray(), np.arange(len(self)), "signal")

    def __getitem__(self, index: int) -> Fit:
        signal = checked_index(index, len(self), "signals")
        coef = self._point(self._columns, signal)
        picks = self._picks[self._pick_starts[signal] : self._pick_starts[signal + 1]]
        selected = picks.astype(np.int64)
        support = selected[coef[selected] != 0 if coef.ndim == 1 else coef[selected].any(axis=1)]
        own_limits = {
            name: limit[signal].item()
            for name in ("n_nonzero_coefs", "max_residual_norm", "noise_std", "alpha")
            if isinstance(limit := getattr(self.problem, name), np.ndarray)
        }
        return Fit(
            coef,
            self._intercept(signal),
            support,
            selected if solver_of(self.problem).greedy else support,
            float(self.residual_norm[signal]),
            self.stop_reason[signal],
            self.problem._replace(**own_limits) if own_limits else self.problem,
            gap=float(self.gap[signal]) if len(self.gap) else np.nan,
        )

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


def fit_from_core(found: "core.Fit", problem: Problem, precision: np.dtype[Any]) -> Fit:
    """Return the core's fit, with coefficients in float32 or float64."""
    coef, support = in_precision(found.coef, precision), found.support
    if coef is not found.coef and np.count_nonzero(coef) < len(support) * (coef.size // len(coef)):
        support = support[coef[support].reshape(len(support), -1).any(axis=1)]  # lost in rounding
    return Fit(
        coef,
        found.intercept,
        support,
        found.selected,
        found.residual_norm,
        REASONS[found.stop_reason],
        problem,
        Work._make(found.work),
        found.gap,
    )


def batch_from_core(found: "core.Codes", problem: Problem, precision: np.dtype[Any]) -> BatchFit:
    """Return the core's codes, in float32 or float64."""
    return BatchFit(
        columns_in_precision(found.coef, precision),
        found.intercept.astype(precision, copy=False),
        found.residual_norm,
        _REASON_ARRAY.take(found.stop_reason),
        problem,
        found.picks,
        found.pick_starts,
        Work._make(found.work),
        found.gap,
    )
