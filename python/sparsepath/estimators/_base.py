"""What the estimators share: reading X, choosing a model, and applying it."""

import dataclasses
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from sparsepath import Design, Fit
from sparsepath._arrays import as_columns
from sparsepath._design import as_design
from sparsepath._threads import usable_threads
from sparsepath._typing import Array, MatrixLike
from sparsepath.selection import cross_validate
from sparsepath.selection._columns import take_columns
from sparsepath.selection._criteria import CRITERIA, require_choice
from sparsepath.selection._growth import Solver, has_stopping_rule
from sparsepath.selection._search import DEFAULT_CRITERION, find_model

X_FORMATS: dict[str, Any] = {"accept_sparse": ("csc", "csr"), "dtype": (np.float64, np.float32)}

_CROSS_VALIDATED = {"cv": "min", "cv_one_se": "one_se"}

SHARED_DOCS = """criterion : {"ebicc", "ebic", "bic", "aicc", "cv", "cv_one_se"}, optional
        How the model is chosen: as in `select`, or as in `cross_validate`. A stopping rule bounds
        the search. By default the model is the one where the stopping rule holds, or with no
        rule the choice of "ebicc" (of "cv" in `LBClassifier`).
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
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X had column names."""


def with_shared_docs(estimator: Any) -> Any:
    """Complete a class docstring with the parameters and attributes that all path models have."""
    estimator.__doc__ = (estimator.__doc__ or "").replace("{shared}", SHARED_DOCS)
    return estimator


class PathModel(BaseEstimator):  # type: ignore[misc]
    """A linear model that is one point of the path of `_solver`."""

    _solver: ClassVar[Solver]
    _solver_parameters: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        criterion: str | None,
        prune: bool,
        cv: Any,
        fit_intercept: bool,
        normalize: bool,
        include: Any,
        exclude: Any,
        n_threads: int | None,
    ) -> None:
        self.criterion = criterion
        self.prune = prune
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.normalize = normalize
        self.include = include
        self.exclude = exclude
        self.n_threads = n_threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _read(self, X: MatrixLike, y: MatrixLike, **y_format: bool) -> tuple[Any, Any]:
        """X and y as arrays. The design finds NaN and infinity in the pass that it makes anyway."""
        if self.criterion is not None:
            require_choice(self.criterion, "criterion", (*CRITERIA, *_CROSS_VALIDATED))
        if not isinstance(self.prune, bool | np.bool_):
            raise TypeError(f"prune must be True or False; got {self.prune!r}")
        X, y = validate_data(self, X, y, ensure_all_finite=False, **X_FORMATS, **y_format)
        return X, y

    def _design(self, X: Any, sample_weight: MatrixLike) -> Design:
        return as_design(
            X,
            normalize=self.normalize,
            fit_intercept=self.fit_intercept,
            sample_weight=sample_weight,
            reused=False,
            n_threads=usable_threads(self.n_threads),
        )

    def _names(self) -> tuple[str, ...] | None:
        return tuple(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _options(self) -> dict[str, Any]:
        options = {name: getattr(self, name) for name in self._solver_parameters}
        for name in ("include", "exclude"):
            if (columns := getattr(self, name)) is not None:
                options[name] = as_columns(columns, name, self.n_features_in_, self._names())
        return options

    def _choose(self, design: Design, y: Array, options: dict[str, Any]) -> Fit:
        solver = type(self)._solver
        criterion = self.criterion
        if criterion is None and not has_stopping_rule(options):
            criterion = self._default_criterion(design, y)
        if criterion in _CROSS_VALIDATED:
            choose: Any = _CROSS_VALIDATED[criterion]
            return cross_validate(solver, design, y, cv=self.cv, choose=choose, **options).fit
        return find_model(solver, design, y, options, criterion=criterion, prune=self.prune)

    def _default_criterion(self, design: Design, y: Array) -> str:
        return DEFAULT_CRITERION

    def _keep(self, fits: list[Fit], **described: Any) -> None:
        """Store the fits, with the names and labels that the solver was not shown."""
        if names := self._names():
            described["feature_names"] = names
        if described:
            fits = [dataclasses.replace(f, problem=f.problem._replace(**described)) for f in fits]
        self.fits_ = fits
        self.support_ = np.unique(np.concatenate([fit.support for fit in fits]))

    def _linear_scores(self, X: MatrixLike) -> Array:
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, reset=False, **X_FORMATS)
        used = np.flatnonzero(np.atleast_2d(self.coef_).any(axis=0))
        return np.asarray(take_columns(X, used) @ self.coef_[..., used].T + self.intercept_)
