"""Classifiers: logistic and multinomial OMP and linearized Bregman."""

import numbers
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import scipy.special
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from sparsepath import Design, lb_path, omp_path
from sparsepath._arrays import as_labels
from sparsepath._losses import MULTINOMIAL
from sparsepath._typing import Array, Count, LabelsLike, Real, VectorLike
from sparsepath.estimators._base import PathModel
from sparsepath.estimators._inputs import Features
from sparsepath.selection._folds import Observations

Self = TypeVar("Self", bound="PathClassifier")


class PathClassifier(ClassifierMixin, PathModel):  # type: ignore[misc]
    """Logistic loss for two classes, and multinomial loss for more."""

    def fit(
        self: Self, X: Features, y: LabelsLike, sample_weight: VectorLike | None = None
    ) -> Self:
        """Choose and fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Two or more labels, which end up sorted in `classes_`.
        sample_weight : array-like of shape (n_samples,), optional
            Whole numbers are counts; any others are relative. Weight 0 drops a row.
        """
        design, y = self._read(X, y, sample_weight)
        labels, _, kinds = as_labels(column_or_1d(y, warn=True), "y")
        check_classification_targets(y)
        weighty = np.flatnonzero(np.bincount(kinds, design.sample_weight))
        classes = labels[weighty]
        if len(classes) < 2:
            raise ValueError(f"y needs two or more classes; got one class, {classes.tolist()[0]!r}")
        # Rows of weight 0 may hold any other label: which code they get is immaterial.
        codes = np.asarray(np.searchsorted(weighty, kinds)) % len(classes)
        loss = "logistic" if len(classes) == 2 else "multinomial"
        options = self._options() | {"loss": loss, "n_threads": self.n_threads}
        fit = self._choose(design, codes, options)
        self._keep([fit], classes=classes)
        self.classes_ = classes
        self.coef_ = np.array(fit.coef.T, ndmin=2)
        self.intercept_ = np.full(len(self.coef_), fit.intercept, dtype=self.coef_.dtype)
        return self

    def decision_function(self, X: Features) -> Array:
        """Scores of shape (n_samples, n_classes); for two classes, the second's log odds."""
        scores = self._linear_scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Features) -> Array:
        """The most probable label of each row, with shape (n_samples,)."""
        best = self._class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Features) -> Array:
        """Probabilities of shape (n_samples, n_classes), in the order of `classes_`."""
        return np.asarray(scipy.special.softmax(self._class_scores(X), axis=1))

    def predict_log_proba(self, X: Features) -> Array:
        """The logarithm of `predict_proba`, finite where that underflows."""
        return np.asarray(scipy.special.log_softmax(self._class_scores(X), axis=1))

    def _class_scores(self, X: Features) -> Array:
        scores = self._linear_scores(X)
        return np.hstack([np.zeros_like(scores), scores]) if len(self.classes_) == 2 else scores


@dataclass(kw_only=True, eq=False, repr=False)
class OMPClassifier(PathClassifier):
    """Logistic or multinomial regression on greedily chosen columns.

    Parameters
    ----------
    n_nonzero_coefs : int, optional
        A stopping rule, as in `omp`. The path also ends once the classes are separated.
    groups : array-like of shape (n_features,), optional
        One label per column; a group enters whole.
    criterion, prune, cv, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the fitted attributes.
    """

    _solver = omp_path

    n_nonzero_coefs: Count | None = None
    groups: LabelsLike | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class LBClassifier(PathClassifier):
    """Logistic or multinomial regression by linearized Bregman iteration.

    Cross-validation and stopping rules give an iterate, which stays well calibrated on separable
    classes. Cross-validation is the default, unless a class has fewer rows than there are folds.
    An information criterion gives fewer columns: the maximum-likelihood refit of a support.

    Parameters
    ----------
    n_nonzero_coefs, t_max : optional
        Stopping rules, as in `lb_path`.
    kappa, step, groups
        As in `lb_path`.
    criterion, prune, cv, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the fitted attributes.
    """

    _solver = lb_path

    n_nonzero_coefs: Count | None = None
    t_max: Real | None = None
    kappa: Real | None = None
    step: Real | None = None
    groups: LabelsLike | None = None

    def _default_criterion(self, design: Design, y: Array) -> str:
        rarest = min(Observations(design, y, MULTINOMIAL).class_sizes)
        has_too_few = isinstance(self.cv, numbers.Integral) and rarest < int(self.cv)
        return super()._default_criterion(design, y) if has_too_few else "cv"
