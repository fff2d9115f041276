"""An operator that is linear only over the reals, solved as the real matrix that it is.

Complex data have two rows for each entry, and complex coefficients two columns, which enter
together as a group. A complex intercept is two constants, so the centring is done here.
"""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from sparsepath._arrays import COMPLEX, DOUBLE, precision_of, require_finite
from sparsepath._complex import Result, as_complex, require_complex_support, whole_coefficients
from sparsepath._core import core
from sparsepath._fit import BatchFit, Fit
from sparsepath._operators import Moments, Operator
from sparsepath._path import Path
from sparsepath._solvers import Solver
from sparsepath._typing import Array, FloatArray, IndexArray


class RealLinear:
    """The real, centred matrix behind a real-linear operator."""

    def __init__(
        self, operator: Operator, moments: Moments, weights: FloatArray | None, centre: bool
    ) -> None:
        self.operator, self.epsilon = operator, operator.epsilon
        self.means, self.norms = moments.means.astype(operator.data_type), moments.norms
        self.row_parts = 2 if operator.data_type == COMPLEX else 1
        self.column_parts = operator.column_parts
        self.shape = (self.row_parts * operator.shape[0], len(self.norms))
        shares = np.ones(operator.shape[0]) if weights is None else weights
        self._shares = centre * shares / shares.sum()

    def multiply(self, coefs: FloatArray) -> FloatArray:
        """Apply the matrix. A dead column is exactly zero in it."""
        coefs = coefs * (self.norms > 0)
        image = self.operator.multiply(coefs).view(self.means.dtype)
        return np.asarray(image - self.means @ coefs).view(DOUBLE)

    def correlate(self, vector: FloatArray) -> FloatArray:
        """Apply its transpose."""
        offsets = (self.means.conj() * vector.view(self.means.dtype).sum()).real
        return np.asarray((self.operator.correlate(vector) - offsets) * (self.norms > 0))

    def core_design(self, options: "core.Options") -> core.Design:
        """Return the core's design for the matrix."""
        real: Any = {**options, **self.row_options(options), "fit_intercept": False}
        (n, p), products = self.shape, (self.multiply, self.correlate)
        return core.Design.implicit(n, 1, self.epsilon, np.zeros(p), self.norms, *products, real)

    def whole_moments(self) -> Moments:
        """Return the moments of the columns that real coefficients multiply."""
        return Moments(self.means[:: self.column_parts], self.norms[:: self.column_parts])

    def require_support(self, solver: Solver, options: Collection[str]) -> None:
        """Refuse what the real form cannot do."""
        if self.column_parts == 2:
            require_complex_support(solver, options, "X")
        for option in ("loss", "noise_std") if self.column_parts == 2 else ("loss",):
            if option in options:
                raise TypeError(f"this real-linear, complex X does not combine with {option}=")

    def response(self, y: Array) -> tuple[Array, Array]:
        """Return y as the matrix's rows have it, and the means that were taken off."""
        require_finite(y, "y")
        if self.row_parts == 1 and y.dtype.kind == "c":
            raise TypeError("y is complex, but the operator X gives only real values")
        y = y.astype(precision_of(y.dtype))
        y = as_complex(y) if self.row_parts == 2 else y
        means = self._shares @ y
        return np.ascontiguousarray((y - means).T, y.dtype).view(y.real.dtype).T, means

    def parts_of(self, columns: Array) -> IndexArray:
        """Return the matrix's columns for some of the operator's."""
        parts = self.column_parts
        return np.asarray(parts * columns[:, None] + np.arange(parts)).ravel()

    def row_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the weights and counts of the matrix's rows."""
        rows = {name: options[name] for name in ("sample_weight", "sample_counts")}
        return {name: v if v is None else v.repeat(self.row_parts) for name, v in rows.items()}

    def real_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the changes to the options that speak of columns."""
        if self.column_parts == 1:
            return {}
        groups = options.get("groups")
        labels = np.arange(self.operator.shape[1]) if groups is None else groups
        changes: dict[str, Any] = {"groups": labels.repeat(2)}
        if options.get("penalty_factor") is None:
            changes["penalty_factor"] = np.ones(labels.max() + 1)
        for name in ("include", "exclude"):
            if options.get(name) is not None:
                changes[name] = self.parts_of(options[name])
        if options.get("n_nonzero_coefs") is not None:
            changes["n_nonzero_coefs"] = 2 * np.minimum(options["n_nonzero_coefs"], len(labels) + 1)
        return changes

    def real_limits(self, result: Fit | BatchFit | Path) -> int | IndexArray:
        """Return the number of real columns that is `n_nonzero_coefs` along the result's picks.

        The core does not count a dead part, like the sine of frequency 0, unless it is included.
        """
        problem = result.problem
        if isinstance(result, BatchFit) and not (problem.joint and len(result)):
            return np.array([self.real_limits(fit) for fit in result], np.int64)
        fit = result if isinstance(result, Fit) else result[-1]
        limit = min(int(problem.n_nonzero_coefs or 0), problem.n_features + 1)
        included = np.empty(0, np.int64) if problem.include is None else problem.include
        picks = fit.selected[~np.isin(fit.selected, included)][: limit - len(included)]
        return 2 * limit - int(np.count_nonzero(self.norms[self.parts_of(picks)] == 0))

    def solve(
        self, run: Callable[["core.Options"], Result], options: "core.Options", y_means: Array
    ) -> Result:
        """Return the operator's result, from a function that solves with the matrix."""
        real: Any = {**options, **self.real_options(options)}
        result = self._restored(run(real), y_means)
        if self.column_parts == 1 or "n_nonzero_coefs" not in options:
            return result
        limits = self.real_limits(result)
        if np.all(limits == real["n_nonzero_coefs"]):
            return result
        return self._restored(run(real | {"n_nonzero_coefs": limits}), y_means)

    def _restored(self, real: Result, y_means: Array) -> Result:
        intercept = y_means - real.coef.T @ self.means
        if isinstance(real, Fit):
            intercept = intercept.item()
        elif real.intercept.dtype != DOUBLE:
            intercept = intercept.astype(np.complex64 if self.row_parts == 2 else np.float32)
        if self.column_parts == 2:
            return whole_coefficients(real, intercept)
        if isinstance(real, Path) and (replay := real._replay) is not None:
            included = replay.side_effects[:-1]
            own = self.means[replay.columns] * replay.coefficient_units
            effects = np.vstack([included, -own - self.means[replay.included] @ included])
            real = dataclasses.replace(
                real, _replay=dataclasses.replace(replay, side_effects=effects)
            )
        return dataclasses.replace(real, intercept=intercept)
