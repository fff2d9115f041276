"""Regressors: OMP, inverse scale space and linearized Bregman."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from sparsepath import Design, Fit, iss_path, lb_path, omp, omp_path
from sparsepath._arrays import as_numbers, require_finite
from sparsepath._threads import run_jobs
from sparsepath._typing import Array, Count, DenseLike, LabelsLike, Real, RuleName, VectorLike
from sparsepath.estimators._base import PathModel
from sparsepath.estimators._inputs import Features
from sparsepath.selection._growth import has_stopping_rule

Self = TypeVar("Self", bound="PathRegressor")


class PathRegressor(MultiOutputMixin, RegressorMixin, PathModel):  # type: ignore[misc]
    """Fits each target on its own, on one shared design."""

    def fit(
        self: Self, X: Features, y: VectorLike | DenseLike, sample_weight: VectorLike | None = None
    ) -> Self:
        """Choose and fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional
            Whole numbers are counts; any others are relative.
        """
        design, y = self._read(X, y, sample_weight)
        y = as_numbers(y, "y")
        require_finite(y, "y")
        fits = self._fit_targets(design, y)
        self._keep(fits)
        coef = np.array([fit.coef for fit in fits])
        intercept = np.array([fit.intercept for fit in fits], dtype=coef.dtype)
        self.coef_: Array = coef if y.ndim == 2 else coef[0]
        self.intercept_: Array = intercept if y.ndim == 2 else intercept[0]
        return self

    def predict(self, X: Features) -> Array:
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


@dataclass(kw_only=True, eq=False, repr=False)
class OMPRegressor(PathRegressor):
    """Orthogonal matching pursuit that chooses its own size.

    Parameters
    ----------
    n_nonzero_coefs, max_residual_norm, noise_std : optional
        Stopping rules, as in `omp`.
    rule, positive, groups
        As in `omp`.
    criterion : {"ebicc", "ebic", "bic", "aicc", "cv", "cv_one_se"}, optional
        How the model is chosen: as in `select`, or as in `cross_validate`. A stopping rule bounds
        the search. By default the model is the one where the stopping rule holds, or with no
        rule the choice of "ebicc".
    prune : bool, default=True
        Follow an information criterion with backward elimination.
    cv : int, splitter or iterable of (train, test), default=5
        The folds, when `criterion` is "cv" or "cv_one_se".
    fit_intercept, normalize : bool, default=True
        As in the solvers. Coefficients are in the units of X either way.
    include, exclude : indices, column names or boolean mask, optional
        Columns that are always in the model, and never.
    n_threads : int, optional
        By default, the usable cores. It never changes the result.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_outputs, n_features)
        One row per target if y is a matrix, or per class (a single row for two classes).
    intercept_ : float or ndarray of shape (n_outputs,)
    support_ : ndarray of int
        The columns in use, in ascending order.
    fits_ : list of Fit
        The solver's record for each target; one for a classifier.
    """

    _solver = omp_path

    n_nonzero_coefs: Count | None = None
    max_residual_norm: Real | None = None
    noise_std: Real | None = None
    rule: RuleName = "omp"
    positive: bool = False
    groups: LabelsLike | None = None

    def _fit_targets(self, design: Design, y: Array) -> list[Fit]:
        options = self._options()
        if self.criterion is not None or not has_stopping_rule(options):
            return super()._fit_targets(design, y)
        # No path is needed, and several targets make one batch.
        solved = omp(design, y, n_threads=self.n_threads, **options)
        return [solved] if isinstance(solved, Fit) else list(solved)


@dataclass(kw_only=True, eq=False, repr=False)
class ISSRegressor(PathRegressor):
    """A point of the exact inverse scale space path: sparse like LASSO, without its bias.

    Parameters
    ----------
    n_nonzero_coefs, max_residual_norm, noise_std, t_max : optional
        Stopping rules, as in `iss_path`.
    positive : bool, default=False
        Keep the coefficients at least 0.
    criterion, prune, cv, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the fitted attributes.
    """

    _solver = iss_path

    n_nonzero_coefs: Count | None = None
    max_residual_norm: Real | None = None
    noise_std: Real | None = None
    t_max: Real | None = None
    positive: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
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
    criterion, prune, cv, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the fitted attributes.
    """

    _solver = lb_path

    n_nonzero_coefs: Count | None = None
    max_residual_norm: Real | None = None
    noise_std: Real | None = None
    t_max: Real | None = None
    kappa: Real | None = None
    step: Real | None = None
    positive: bool = False
    groups: LabelsLike | None = None
