"""Regressors: OMP, inverse scale space, linearized Bregman and the elastic net."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import d2_tweedie_score, r2_score
from sklearn.utils import Tags, check_consistent_length

from sparsepath import omp
from sparsepath._arrays import as_numbers, as_real, as_reals, require_finite
from sparsepath._losses import COX, LOSSES, POISSON, SQUARED, Loss
from sparsepath._risk_sets import concordance
from sparsepath._solvers import ISS, LASSO, LB, OMP
from sparsepath._threads import run_jobs
from sparsepath._typing import (
    Array,
    Count,
    DenseLike,
    FloatArray,
    LabelsLike,
    Real,
    RuleName,
    VectorLike,
)
from sparsepath.estimators._base import PathModel, SelectingModel
from sparsepath.estimators._inputs import Features, Weights
from sparsepath.selection._choice import at_end, cross_validated
from sparsepath.selection._criteria import require_choice
from sparsepath.selection._growth import has_stopping_rule
from sparsepath.selection._task import Choice, Task

Self = TypeVar("Self", bound="PathRegressor")


class PathRegressor(MultiOutputMixin, RegressorMixin, PathModel):  # type: ignore[misc]
    """Fits each target on its own, on one shared design."""

    def fit(
        self: Self,
        X: Features,
        y: VectorLike | DenseLike,
        sample_weight: Weights = None,
        *,
        sample_counts: Weights = None,
        groups: LabelsLike | None = None,
        offset: Real | VectorLike | None = None,
    ) -> Self:
        """Choose and fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            For Cox loss, (n_samples, 2) with time then event, or a structured array.
        sample_weight : float or array-like of shape (n_samples,), optional
            Relative: a common factor changes nothing. Weight 0 drops a row.
        sample_counts : array-like of shape (n_samples,), optional
            How many times each row was observed.
        groups : array-like of shape (n_samples,), optional
            Rows with the same label, such as one patient's, stay in the same fold.
        offset : array-like of shape (n_samples,), optional
            Added to the linear predictor, such as the log of an exposure. `predict` takes it too.
        """
        loss, (matrix, y) = self._loss, self._read(X, y)
        y = loss.read(y)[0] if loss.response_shape else as_numbers(y, "y")
        require_finite(y, "y")
        has_targets = y.ndim == 2 and not loss.response_shape
        offsets = None if offset is None else loss.read_offset(offset, len(y), None)
        if offsets is not None and loss.is_least_squares:  # which any solver, and a batch, can fit
            y, offsets = (y.T - offsets).T, None
        design = self._design(matrix, sample_weight, sample_counts, loss.compares_rows)
        task = self._task(design, y, groups, **({} if offsets is None else {"offset": offsets}))
        choices = self._choose_each(task) if has_targets else [self._choose(task)]
        self._keep(choices, as_lists=has_targets)
        coef = np.array([fit.coef for fit in self.fits_])
        intercept = np.array([fit.intercept for fit in self.fits_], dtype=coef.dtype)
        self.coef_: Array = coef if has_targets else coef[0]
        self.intercept_: Array = intercept if has_targets else intercept[0]
        return self

    def predict(self, X: Features, offset: Real | VectorLike | None = None) -> Array:
        """Predict, with shape (n_samples,) or (n_samples, n_targets) as y had.

        That is the mean for Poisson loss, and for Cox loss the log of the relative hazard.
        """
        linear = self._linear_scores(X)
        if offset is not None:
            linear = (linear.T + self._loss.read_offset(offset, len(linear), None)).T
        return self._loss.prediction(linear)

    @property
    def _loss(self) -> Loss:
        return SQUARED

    def _choose_each(self, task: Task) -> list[Choice]:
        def work(target: Array, threads: int) -> Choice:
            return self._choose(replace(task.changed(n_threads=threads), y=target))

        return run_jobs(work, list(task.y.T), task.design.shape, n_threads=self.n_threads)


@dataclass(kw_only=True, eq=False, repr=False)
class LossRegressor(PathRegressor, SelectingModel):
    """A regressor whose solver takes other losses than squared error."""

    loss: Literal["squared", "poisson", "cox", "huber"] = "squared"
    huber_delta: Real | None = None

    def score(
        self,
        X: Features,
        y: VectorLike | DenseLike,
        sample_weight: VectorLike | None = None,
        *,
        offset: Real | VectorLike | None = None,
    ) -> float:
        """R^2; for Poisson loss the share of the deviance explained, and for Cox's concordance."""
        score = _SCORES.get(self._loss, r2_score)
        return float(score(y, self.predict(X, offset), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == POISSON.name
        return tags

    @property
    def _loss(self) -> Loss:
        names = tuple(name for name, loss in LOSSES.items() if not loss.has_classes)
        require_choice(self.loss, "loss", names)
        return LOSSES[self.loss]


def _concordance(y: DenseLike, risks: Array, sample_weight: VectorLike | None) -> float:
    response = COX.read(y)[0]
    check_consistent_length(response, risks)
    given = 1 if sample_weight is None else sample_weight
    weights = as_reals(given, "sample_weight", one_for=(len(risks), "rows"))
    return concordance(risks, response, weights)


_SCORES: dict[Loss, Callable[..., float]] = {
    POISSON: functools.partial(d2_tweedie_score, power=1),
    COX: _concordance,
}


@dataclass(kw_only=True, eq=False, repr=False)
class OMPRegressor(LossRegressor):
    """Orthogonal matching pursuit that chooses its own size.

    By default the model is the sparse least-squares fit that an information criterion prefers,
    unless cross-validation shows that another size or a ridge predicts clearly better.

    Parameters
    ----------
    n_nonzero_coefs, max_residual_norm, noise_std : optional
        Stopping rules, as in `omp`. The model is the one where the first of them holds.
    ridge : float, optional
        As in `omp`. By default it is chosen, or 0 with a stopping rule or a `criterion`.
    loss : {"squared", "poisson", "cox", "huber"}, default="squared"
        For numbers, counts, survival times, and numbers with outliers.
    huber_delta, rule, positive, groups, penalty_factor
        As in `omp`. These `groups` are of columns; those of `fit` are of rows.
    criterion : {"ebicc", "ebic", "bic", "aicc", "cv", "cv_one_se"}, optional
        Choose by this alone, as `select` or `cross_validate` does, within any stopping rule.
    prune : bool, default=True
        Follow an information criterion with backward elimination.
    cv : int, splitter or iterable of (train, test), optional
        The folds: by default five, shuffled.
    random_state : int, numpy Generator or RandomState, or None, default=0
        Decides the folds, unless `cv` lists them or is a splitter.
    fit_intercept, normalize : bool, default=True
        As in the solvers. Coefficients are in the units of X either way.
    include, exclude : indices, column names or boolean mask, optional
        Columns that are always in the model, and never.
    n_threads : int, optional
        By default, the usable cores. It never changes the result.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    support_ : ndarray of int
        The columns in use, in ascending order. `transform` keeps these.
    ridge_ : float
    path_ : Path
        The path that the model came from.
    cv_ : CrossValidation or None
        The held-out error along that path, if folds were used. If y is a matrix, these three have
        an entry for each target.
    fits_ : list of Fit
        The solver's record for each target.
    """

    _solver = OMP

    n_nonzero_coefs: Count | None = None
    max_residual_norm: Real | None = None
    noise_std: Real | None = None
    ridge: Real | None = None
    rule: RuleName = "omp"
    positive: bool = False
    groups: LabelsLike | None = None

    def _choose_each(self, task: Task) -> list[Choice]:
        is_batch = self.criterion is None and task.loss.is_least_squares
        if not (is_batch and has_stopping_rule(task.options)):
            return super()._choose_each(task)
        return [Choice(fit) for fit in omp(task.design, task.y, **task.options)]


@dataclass(kw_only=True, eq=False, repr=False)
class ISSRegressor(PathRegressor, SelectingModel):
    """A point of the exact inverse scale space path: sparse like LASSO, without its bias.

    The model is chosen as in `OMPRegressor`.

    Parameters
    ----------
    n_nonzero_coefs, max_residual_norm, noise_std, t_max : optional
        Stopping rules, as in `iss_path`.
    ridge : float, optional
        As in `iss_path`. By default it is chosen, or 0 with a stopping rule or a `criterion`.
    positive, penalty_factor
        As in `iss_path`.
    criterion, prune, cv, random_state, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the fitted attributes.
    """

    _solver = ISS

    n_nonzero_coefs: Count | None = None
    max_residual_norm: Real | None = None
    noise_std: Real | None = None
    t_max: Real | None = None
    ridge: Real | None = None
    positive: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class LBRegressor(LossRegressor):
    """Linearized Bregman iteration.

    An information criterion gives the least-squares refit of a support on the path.
    Cross-validation and stopping rules give the iterate itself. The default chooses between the
    two as `OMPRegressor` does, with a small `kappa` in place of a ridge.

    Parameters
    ----------
    n_nonzero_coefs, max_residual_norm, noise_std, t_max : optional
        Stopping rules, as in `lb_path`.
    loss, huber_delta, kappa, step, positive, groups, penalty_factor
        As in `lb_path`.
    criterion, prune, cv, random_state, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the fitted attributes.
    """

    _solver = LB

    n_nonzero_coefs: Count | None = None
    max_residual_norm: Real | None = None
    noise_std: Real | None = None
    t_max: Real | None = None
    kappa: Real | None = None
    step: Real | None = None
    positive: bool = False
    groups: LabelsLike | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class LassoRegressor(PathRegressor):
    """The exact LASSO or elastic net, with its penalties chosen by cross-validation.

    It minimises ``|y - X b|^2 / 2n + alpha |b|_1 + ridge |b|^2 / 2`` on standardised columns.

    Parameters
    ----------
    alpha, ridge : float, optional
        Each is chosen unless it is given. ``ridge=0`` is the LASSO.
    positive, penalty_factor
        As in `lasso_path`.
    cv, random_state, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the other fitted attributes.

    Attributes
    ----------
    alpha_ : float or ndarray of shape (n_targets,)
    """

    _solver = LASSO

    alpha: Real | None = None
    ridge: Real | None = None
    positive: bool = False

    def _choose(self, task: Task) -> Choice:
        if self.alpha is None:
            return cross_validated(task, "min", task.leaves_ridge_open)
        alpha = as_real(self.alpha, "alpha")
        return at_end(task.changed(t_max=1 / alpha if alpha else math.inf))

    def _keep(self, choices: list[Choice], *, as_lists: bool, **described: object) -> None:
        super()._keep(choices, as_lists=as_lists, **described)
        alphas = [
            _chosen_alpha(each) if self.alpha is None else float(self.alpha) for each in choices
        ]
        self.alpha_: float | FloatArray = np.array(alphas) if as_lists else alphas[0]


def _chosen_alpha(choice: Choice) -> float:
    """For the empty model, at t = 0, that is the least penalty which gives it."""
    cv = choice.cv
    return 0.0 if cv is None or len(cv.path) == 1 else float(1 / cv.path.t[max(cv.index, 1)])
