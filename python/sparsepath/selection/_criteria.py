"""Information criteria: score = misfit(residual norm) + penalty(size), lowest best."""

import math
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import scipy

from sparsepath._fit import Fit
from sparsepath._typing import Array

CriterionName: TypeAlias = Literal["ebic", "ebicc", "bic", "aicc"]
CRITERIA: tuple[str, ...] = get_args(CriterionName)


def require_choice(value: object, name: str, choices: tuple[str, ...]) -> None:
    """Raise unless `value` is one of the strings in `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


class Criterion:
    """Scores the models of one problem.

    A model's size is a pair: its free columns (the included ones are in every model), and the
    choices that were made to get them, one per group or else one per column.
    """

    def __init__(self, name: str, start: Fit) -> None:
        """`start` is the model with no free column."""
        require_choice(name, "criterion", CRITERIA)
        problem = start.problem
        self.name = name
        self.samples = float(problem.effective_samples)
        self.is_squared = problem.loss == "squared"
        self.groups = problem.groups

        self.is_free = np.ones(problem.n_features, dtype=bool)
        for fixed in (problem.include, problem.exclude):
            if fixed is not None:
                self.is_free[fixed] = False
        self.n_included = 0 if problem.include is None else len(problem.include)
        self.n_fixed = self.n_included + bool(problem.fit_intercept)
        options = self.is_free if self.groups is None else np.bincount(self.groups[self.is_free])
        self.n_options = int(np.count_nonzero(options))

        # A complex row is two real observations, and a complex coefficient two parameters.
        self.parts = 2 if np.iscomplexobj(start.coef) else 1
        self.parameters_per_column = self.parts if start.coef.ndim == 1 else start.coef.shape[1] - 1
        # Past half the rows, a search among many columns fits noise faster than the penalty grows.
        self.spare_rows = max(self.samples - self.n_included, 1.0)
        has_few_columns = np.count_nonzero(self.is_free) <= 0.75 * self.spare_rows
        self.max_size = self.spare_rows * (0.75 if name == "ebicc" and has_few_columns else 0.5)
        self.floor = _rounding_level(start) if self.is_squared else 0.0

    def misfit(self, residual_norm: Any) -> Any:
        """Minus twice the log-likelihood, up to a constant: n log RSS, or the deviance."""
        if not self.is_squared:
            return np.square(residual_norm, dtype=np.float64)
        floored = np.maximum(residual_norm, self.floor, dtype=np.float64)
        return 2 * self.parts * self.samples * np.log(floored)

    def penalty(self, size: Any, choices: Any) -> Any:
        """The price of `size` free columns, found in `choices` choices."""
        parameters = self.parameters_per_column * np.asarray(size)
        if self.name == "aicc":
            parameters = parameters + self.parameters_per_column * self.n_fixed
            spare = self.parameters_per_column * self.samples - parameters - 1
            correction = 2 * parameters * (parameters + 1) / np.where(spare > 0, spare, 1)
            return np.where(spare > 0, 2 * parameters + correction, np.inf)
        search = 0.0 if self.name == "bic" else 2 * math.log(max(self.n_options, 1))
        if self.name == "ebicc":
            # The best of p noise columns lowers the misfit by about 2 log p times n / (n - j) when
            # j are in. EBIC takes that factor to be 1; this is its mean over j up to the size.
            used = np.clip(size / self.spare_rows, 1e-12, 1 - 1e-12)
            search *= -np.log1p(-used) / used
        return parameters * math.log(self.samples) + choices * search

    def score(self, residual_norm: Any, size: Any, choices: Any) -> Array:
        """Misfit plus penalty; infinite for a model too large to be a candidate."""
        total = self.misfit(residual_norm) + self.penalty(size, choices)
        return np.where(size <= self.max_size, total, np.inf)

    def noise_gain(self, n_choices: int, size: float, group_size: float) -> float:
        """How far the best `n_choices` lower the misfit of pure noise, near a model of `size`."""
        ranks = np.arange(0.5, n_choices) / max(self.n_options, n_choices)
        gains = scipy.special.chdtri(self.parameters_per_column * group_size, ranks)
        return float(gains.sum()) * self.samples / max(self.spare_rows - size, 1)

    def choices(self, columns: Array) -> int:
        """How many choices the free `columns` stand for."""
        return len(columns if self.groups is None else np.unique(self.groups[columns]))


def _rounding_level(start: Fit) -> float:
    """The residual norm below which two fits differ only by rounding."""
    root_n = math.sqrt(start.problem.effective_samples)
    # What the intercept and the included columns explain was rounded too.
    y_norm = math.hypot(start.residual_norm, root_n * abs(start.intercept))
    relative = max(4 * float(np.finfo(start.coef.dtype).eps), 8 * root_n * math.ulp(1.0))
    return max(relative * y_norm, math.ulp(0.0))
