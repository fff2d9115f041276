"""Classifiers: logistic and multinomial OMP and linearized Bregman."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
import scipy.special
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from sparsepath._arrays import as_labels, as_reals
from sparsepath._losses import LOGISTIC, MULTINOMIAL
from sparsepath._solvers import LB, OMP
from sparsepath._typing import Array, Count, FloatArray, IndexArray, LabelsLike, Real
from sparsepath._weights import as_weights, combined
from sparsepath.estimators._base import SelectingModel
from sparsepath.estimators._inputs import Features, Weights

Self = TypeVar("Self", bound="PathClassifier")


@dataclass(kw_only=True, eq=False, repr=False)
class PathClassifier(ClassifierMixin, SelectingModel):  # type: ignore[misc]
    """Logistic loss for two classes, and multinomial loss for more."""

    class_weight: Mapping[Any, Real] | Literal["balanced"] | None = None

    def fit(
        self: Self,
        X: Features,
        y: LabelsLike,
        sample_weight: Weights = None,
        *,
        sample_counts: Weights = None,
        groups: LabelsLike | None = None,
    ) -> Self:
        """Choose and fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Two or more labels, which end up sorted in `classes_`.
        sample_weight : float or array-like of shape (n_samples,), optional
            Relative: a common factor changes nothing. Weight 0 drops a row.
        sample_counts : array-like of shape (n_samples,), optional
            How many times each row was observed.
        groups : array-like of shape (n_samples,), optional
            Rows with the same label, such as one patient's, stay in the same fold.
        """
        matrix, y = self._read(X, y)
        y = column_or_1d(y, warn=True)
        labels, _, kinds = as_labels(y, "y")
        check_classification_targets(y)
        if self.class_weight is not None:
            sample_weight = self._with_class_weight(labels, kinds, sample_weight, sample_counts)
        design = self._design(matrix, sample_weight, sample_counts)
        present = np.flatnonzero(np.bincount(kinds, design.row_weights))
        classes = labels[present]
        if len(classes) < 2:
            raise ValueError(f"y needs two or more classes; got one class, {classes.tolist()[0]!r}")
        # Rows of weight 0 may hold any other label: which code they get is immaterial.
        codes = present.searchsorted(kinds) % len(classes)
        loss = LOGISTIC if len(classes) == 2 else MULTINOMIAL
        choice = self._choose(self._task(design, codes, groups, loss=loss.name))
        self._keep([choice], as_lists=False, classes=classes)
        self.classes_ = classes
        self.coef_ = np.array(choice.fit.coef.T, ndmin=2)
        self.intercept_ = np.full(len(self.coef_), choice.fit.intercept, dtype=self.coef_.dtype)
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

    def _with_class_weight(
        self, labels: Array, kinds: IndexArray, sample_weight: Weights, sample_counts: Weights
    ) -> FloatArray:
        _, weights, counts = as_weights(sample_weight, sample_counts, len(kinds))
        if self.class_weight == "balanced":
            totals = np.bincount(kinds, combined(weights, counts))
            factors = 1 / np.where(totals > 0, totals, np.inf)
        else:
            given = compute_class_weight(self.class_weight, classes=labels, y=labels)
            factors = as_reals(given, "class_weight")
        return factors[kinds] * (1 if weights is None else weights)


@dataclass(kw_only=True, eq=False, repr=False)
class OMPClassifier(PathClassifier):
    """Logistic or multinomial regression with a ridge, on greedily chosen columns.

    By default the size and the ridge are chosen by held-out deviance.

    Parameters
    ----------
    n_nonzero_coefs : int, optional
        A stopping rule, as in `omp`.
    ridge : float, optional
        As in `omp`. By default it is chosen. With a stopping rule or an information criterion it
        is 0, unless the classes are then separated.
    groups, penalty_factor
        As in `omp`. These `groups` are of columns; those of `fit` are of rows.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows. "balanced" makes all classes weigh the same.
    criterion, prune, cv, random_state, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the other fitted attributes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
    """

    _solver = OMP

    n_nonzero_coefs: Count | None = None
    ridge: Real | None = None
    groups: LabelsLike | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class LBClassifier(PathClassifier):
    """Logistic or multinomial regression by linearized Bregman iteration.

    Cross-validation, the default, and stopping rules give an iterate. An information criterion
    gives fewer columns: the refit of a support, with a ridge if it separates the classes.

    Parameters
    ----------
    n_nonzero_coefs, t_max : optional
        Stopping rules, as in `lb_path`.
    kappa, step, groups, penalty_factor
        As in `lb_path`.
    class_weight
        As in `OMPClassifier`.
    criterion, prune, cv, random_state, fit_intercept, normalize, include, exclude, n_threads
        As in `OMPRegressor`, which also lists the fitted attributes.
    """

    _solver = LB

    n_nonzero_coefs: Count | None = None
    t_max: Real | None = None
    kappa: Real | None = None
    step: Real | None = None
    groups: LabelsLike | None = None
