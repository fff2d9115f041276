"""Information criteria: score = misfit(residual norm) + penalty(size), lowest best."""

import copy
import math
from typing import Literal, TypeAlias, get_args

import numpy as np
import scipy

from sparsepath._core import core
from sparsepath._fit import Fit
from sparsepath._losses import loss_of
from sparsepath._path import Path
from sparsepath._typing import FloatArray, IndexArray
from sparsepath.selection._supports import free_columns

CriterionName: TypeAlias = Literal["ebic", "ebicc", "bic", "aicc"]
CRITERIA: tuple[str, ...] = get_args(CriterionName)

DEFAULT_CRITERION: CriterionName = "ebicc"

Counts: TypeAlias = int | IndexArray


def require_choice(value: object, name: str, choices: tuple[str, ...]) -> None:
    """Raise unless `value` is one of the strings in `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def design_effect(weights: FloatArray, residual: FloatArray) -> float:
    """By what factor relative weights widen the variance of a noise column's correlation.

    That is sum(w^2 r^2) / sum(w r^2), for weights of mean 1: Rao and Scott's correction. `residual`
    has a row for each weight, and carries its root. The factor is at least 1.
    """
    squares = np.square(residual).sum(axis=1)
    return max(float(np.sum(weights * squares) / squares.sum()), 1) if squares.any() else 1.0


class Criterion:
    """Scores the models of the problem that `result` came from.

    A model's size is a pair: its free columns (the included ones are in every model), and the
    choices that were made to get them, one per group or else one per column.
    """

    def __init__(self, name: str, result: Fit | Path) -> None:
        require_choice(name, "criterion", CRITERIA)
        problem = result.problem
        self.name, self.loss = name, loss_of(problem)
        self.samples = float(problem.effective_samples)
        is_free = free_columns(problem)
        n_free = int(np.count_nonzero(is_free))
        n_included = 0 if problem.include is None else len(problem.include)
        self.n_fixed = n_included + bool(problem.fit_intercept)
        self.n_options = n_free if problem.groups is None else len(set(problem.groups[is_free]))

        # A complex row is two real observations, and a complex coefficient two parameters.
        coef = result.coef if isinstance(result, Fit) else result._columns.data
        self.parts, coef_parts = 1 + np.iscomplexobj(result.intercept), 1 + np.iscomplexobj(coef)
        classes = problem.classes
        self.parameters_per_column = coef_parts if classes is None else len(classes) - 1
        self.saturating_size = self.samples * self.parts / coef_parts
        # Past half the rows, a search among many columns fits noise faster than the penalty grows.
        self.spare_rows = max(self.saturating_size - n_included, 1.0)
        admits_all = name == "ebicc" and n_free <= 0.75 * self.spare_rows
        self.max_size = int(self.spare_rows * (0.75 if admits_all else 0.5))
        self.weights, self.design_effect = problem.sample_weight, 1.0
        if self.weights is not None:  # Kish's, until a residual is known: as if all were equal
            roots = np.sqrt(np.asarray(problem.row_weights))
            self.design_effect = design_effect(self.weights, roots[:, None])

    def given(self, residual: FloatArray) -> "Criterion":
        """The criterion with the design effect that a model's weighted residual shows."""
        criterion = copy.copy(self)
        if self.weights is not None and residual.any():
            criterion.design_effect = design_effect(self.weights, residual)
        return criterion

    def misfit(self, residual_norm: FloatArray | float) -> FloatArray:
        """Minus twice the log-likelihood, up to a constant: n log RSS, or the deviance."""
        norm = np.maximum(residual_norm, math.ulp(0.0))
        return self.loss.misfit(norm, self.parts * self.samples) / self.design_effect

    def penalty(self, size: Counts, choices: Counts) -> FloatArray:
        """The price of `size` free columns, found in `choices` choices."""
        return self._size_price(size) + choices * self._choice_price(size)

    def score(self, residual_norm: FloatArray | float, size: Counts, choices: Counts) -> FloatArray:
        """Misfit plus penalty; infinite for a model too large to be a candidate."""
        total = self.misfit(residual_norm) + self.penalty(size, choices)
        return np.where(size <= self.max_size, total, np.inf)

    def noise_gain(self, n_choices: int, size: float, group_size: float) -> float:
        """How far the best `n_choices` lower the misfit of pure noise, near a model of `size`."""
        ranks = np.arange(0.5, n_choices) / max(self.n_options, n_choices)
        gains = scipy.special.chdtri(self.parameters_per_column * group_size, ranks)
        return float(gains.sum()) * self.saturating_size / max(self.spare_rows - size, 1)

    def for_core(self, largest: int, parts: int = 1) -> core.Criterion:
        """The criterion as tables, for up to `largest` columns that are `parts` of the core's."""
        sizes = -(-np.arange(parts * largest + 1) // parts)
        return core.Criterion(
            misfit_weight=float(self.misfit(math.e if self.loss.is_least_squares else 1.0)),
            size_price=self._size_price(sizes),
            choice_price=self._choice_price(sizes),
            max_size=parts * self.max_size,
        )

    def _size_price(self, size: Counts) -> FloatArray:
        if self.name != "aicc":
            return np.asarray(self.parameters_per_column * math.log(self.samples) * size)
        parameters = self.parameters_per_column * (size + self.n_fixed)
        spare = self.parameters_per_column * self.saturating_size - parameters - 1
        correction = 2 * parameters * (parameters + 1) / np.where(spare > 0, spare, 1)
        return np.where(spare > 0, 2 * parameters + correction, np.inf)

    def _choice_price(self, size: Counts) -> FloatArray:
        search = 2 * math.log(max(self.n_options, 1)) if self.name in ("ebic", "ebicc") else 0.0
        if self.name != "ebicc":
            return np.full(np.shape(size), search)
        # The best of p noise columns lowers the misfit by about 2 log p times n / (n - j) when j
        # are in. EBIC takes that factor to be 1; this is its mean over j up to the size.
        used = np.minimum(np.maximum(size / self.spare_rows, 1e-12), 1 - 1e-12)
        return np.asarray(-search * np.log1p(-used) / used)
