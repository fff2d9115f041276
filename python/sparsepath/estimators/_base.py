"""What the estimators share: their parameters, choosing a model, and applying it."""

import dataclasses
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, Protocol, TypeAlias

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sparsepath import Design, Fit
from sparsepath._arrays import as_array, as_columns
from sparsepath._design import as_design
from sparsepath._threads import usable_threads
from sparsepath._typing import Array, Columns, Count, DenseLike, LabelsLike, VectorLike
from sparsepath.estimators._inputs import Features, read_features, read_matrix
from sparsepath.estimators._stored import StoredEstimator
from sparsepath.selection import cross_validate
from sparsepath.selection._criteria import (
    CRITERIA,
    DEFAULT_CRITERION,
    CriterionName,
    require_choice,
)
from sparsepath.selection._growth import PathSolver, has_stopping_rule
from sparsepath.selection._search import find_model

_CROSS_VALIDATED: dict[str, Literal["min", "one_se"]] = {"cv": "min", "cv_one_se": "one_se"}


class Splitter(Protocol):
    """One of scikit-learn's cross-validators."""

    def get_n_splits(self) -> int: ...


Folds: TypeAlias = Count | Splitter | Iterable[tuple[VectorLike, VectorLike]]


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class PathModel(StoredEstimator):
    """A linear model that is one point of the path of `_solver`.

    A subclass's own fields are options of that solver.
    """

    _solver: ClassVar[PathSolver]

    criterion: CriterionName | Literal["cv", "cv_one_se"] | None = None
    prune: bool = True
    cv: Folds = 5
    fit_intercept: bool = True
    normalize: bool = True
    include: Columns | None = None
    exclude: Columns | None = None
    n_threads: Count | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _read(
        self, X: Features, y: LabelsLike | DenseLike, sample_weight: VectorLike | None
    ) -> tuple[Design, Array]:
        """The design finds NaN and infinity, in the pass that it makes anyway."""
        if self.criterion is not None:
            require_choice(self.criterion, "criterion", (*CRITERIA, *_CROSS_VALIDATED))
        if not isinstance(self.prune, bool | np.bool_):
            raise TypeError(f"prune must be True or False; got {self.prune!r}")
        matrix = read_matrix(X, "X", finite=False)
        validate_data(self, X, y, skip_check_array=True)
        design = as_design(
            matrix,
            normalize=self.normalize,
            fit_intercept=self.fit_intercept,
            sample_weight=sample_weight,
            reused=False,
            n_threads=usable_threads(self.n_threads),
        )
        response = as_array(y, "y")
        if response.ndim not in (1, 2) or len(response) != design.shape[0] or not response.size:
            raise ValueError(
                f"y must have one entry, or row of targets, for each row of X; X has shape "
                f"{design.shape} and y has shape {response.shape}"
            )
        return design, response

    def _names(self) -> tuple[str, ...] | None:
        return tuple(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _options(self) -> dict[str, Any]:
        own = dataclasses.fields(self)[len(dataclasses.fields(PathModel)) :]
        options = {field.name: getattr(self, field.name) for field in own}
        for name in ("include", "exclude"):
            if (columns := getattr(self, name)) is not None:
                options[name] = as_columns(columns, name, self.n_features_in_, self._names())
        return options

    def _choose(self, design: Design, y: Array, options: dict[str, Any]) -> Fit:
        solver = type(self)._solver
        criterion: str | None = self.criterion
        if criterion is None and not has_stopping_rule(options):
            criterion = self._default_criterion(design, y)
        if criterion in _CROSS_VALIDATED:
            choose = _CROSS_VALIDATED[criterion]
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

    def _linear_scores(self, X: Features) -> Array:
        check_is_fitted(self, "coef_")
        used = np.flatnonzero(np.atleast_2d(self.coef_).any(axis=0))
        columns = read_features(self, X)[:, used]
        return np.asarray(columns @ self.coef_[..., used].T + self.intercept_)
