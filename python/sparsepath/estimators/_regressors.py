"""Regressors: OMP, inverse scale space and linearized Bregman."""

from typing import Any, TypeVar

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from sparsepath import Design, Fit, iss_path, lb_path, omp, omp_path
from sparsepath._arrays import as_numbers, require_finite
from sparsepath._threads import run_jobs
from sparsepath._typing import Array, MatrixLike
from sparsepath.estimators._base import PathModel, with_shared_docs
from sparsepath.selection._growth import has_stopping_rule

Self = TypeVar("Self", bound="PathRegressor")


class PathRegressor(MultiOutputMixin, RegressorMixin, PathModel):  # type: ignore[misc]
    """Fits each target on its own, on one shared design."""

    def fit(self: Self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> Self:
        """Choose and fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional
            Whole numbers are counts; any others are relative.
        """
        X, y = self._read(X, y, multi_output=True, y_numeric=True)
        y = as_numbers(y, "y")
        require_finite(y, "y")
        fits = self._fit_targets(self._design(X, sample_weight), y)
        self._keep(fits)
        coef = np.array([fit.coef for fit in fits])
        intercept = np.array([fit.intercept for fit in fits], dtype=coef.dtype)
        self.coef_: Array = coef if y.ndim == 2 else coef[0]
        self.intercept_: Any = intercept if y.ndim == 2 else intercept[0]
        return self

    def predict(self, X: MatrixLike) -> Array:
        """Predict, with shape (n_samples,) or (n_samples, n_targets) as y had."""
        return self._linear_scores(X)

    def _fit_targets(self, design: Design, y: Array) -> list[Fit]:
        options = self._options()
        return run_jobs(
            lambda target, threads: self._choose(design, target, options | {"n_threads": threads}),
            list(np.atleast_2d(y.T)),
            design.shape,
            n_threads=self.n_threads,
        )


@with_shared_docs
class OMPRegressor(PathRegressor):
    """Orthogonal matching pursuit that chooses its own size.

    Parameters
    ----------
    n_nonzero_coefs, max_residual_norm, noise_std : optional
        Stopping rules, as in `omp`.
    rule, positive, groups
        As in `omp`.
    {shared}
    """

    _solver = omp_path
    _solver_parameters = (
        "n_nonzero_coefs",
        "max_residual_norm",
        "noise_std",
        "rule",
        "positive",
        "groups",
    )

    def __init__(
        self,
        *,
        n_nonzero_coefs: int | None = None,
        max_residual_norm: float | None = None,
        noise_std: float | None = None,
        rule: str = "omp",
        positive: bool = False,
        groups: Any = None,
        criterion: str | None = None,
        prune: bool = True,
        cv: Any = 5,
        fit_intercept: bool = True,
        normalize: bool = True,
        include: Any = None,
        exclude: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_nonzero_coefs = n_nonzero_coefs
        self.max_residual_norm = max_residual_norm
        self.noise_std = noise_std
        self.rule = rule
        self.positive = positive
        self.groups = groups
        super().__init__(
            criterion, prune, cv, fit_intercept, normalize, include, exclude, n_threads
        )

    def _fit_targets(self, design: Design, y: Array) -> list[Fit]:
        options = self._options()
        if self.criterion is not None or not has_stopping_rule(options):
            return super()._fit_targets(design, y)
        # No path is needed, and several targets make one batch.
        solved = omp(design, y, n_threads=self.n_threads, **options)
        return [solved] if isinstance(solved, Fit) else list(solved)


@with_shared_docs
class ISSRegressor(PathRegressor):
    """A point of the exact inverse scale space path: sparse like LASSO, without its bias.

    Parameters
    ----------
    n_nonzero_coefs, max_residual_norm, noise_std, t_max : optional
        Stopping rules, as in `iss_path`.
    positive : bool, default=False
        Keep the coefficients at least 0.
    {shared}
    """

    _solver = iss_path
    _solver_parameters = ("n_nonzero_coefs", "max_residual_norm", "noise_std", "t_max", "positive")

    def __init__(
        self,
        *,
        n_nonzero_coefs: int | None = None,
        max_residual_norm: float | None = None,
        noise_std: float | None = None,
        t_max: float | None = None,
        positive: bool = False,
        criterion: str | None = None,
        prune: bool = True,
        cv: Any = 5,
        fit_intercept: bool = True,
        normalize: bool = True,
        include: Any = None,
        exclude: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_nonzero_coefs = n_nonzero_coefs
        self.max_residual_norm = max_residual_norm
        self.noise_std = noise_std
        self.t_max = t_max
        self.positive = positive
        super().__init__(
            criterion, prune, cv, fit_intercept, normalize, include, exclude, n_threads
        )


@with_shared_docs
class LBRegressor(PathRegressor):
    """Linearized Bregman iteration.

    An information criterion gives the least-squares refit of a support on the path.
    Cross-validation and stopping rules give the iterate itself.

    Parameters
    ----------
    n_nonzero_coefs, max_residual_norm, noise_std, t_max : optional
        Stopping rules, as in `lb_path`.
    kappa, step, positive, groups
        As in `lb_path`.
    {shared}
    """

    _solver = lb_path
    _solver_parameters = (
        "n_nonzero_coefs",
        "max_residual_norm",
        "noise_std",
        "t_max",
        "kappa",
        "step",
        "positive",
        "groups",
    )

    def __init__(
        self,
        *,
        n_nonzero_coefs: int | None = None,
        max_residual_norm: float | None = None,
        noise_std: float | None = None,
        t_max: float | None = None,
        kappa: float | None = None,
        step: float | None = None,
        positive: bool = False,
        groups: Any = None,
        criterion: str | None = None,
        prune: bool = True,
        cv: Any = 5,
        fit_intercept: bool = True,
        normalize: bool = True,
        include: Any = None,
        exclude: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_nonzero_coefs = n_nonzero_coefs
        self.max_residual_norm = max_residual_norm
        self.noise_std = noise_std
        self.t_max = t_max
        self.kappa = kappa
        self.step = step
        self.positive = positive
        self.groups = groups
        super().__init__(
            criterion, prune, cv, fit_intercept, normalize, include, exclude, n_threads
        )
