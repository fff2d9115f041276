"""What the estimators share: their parameters, their data, and applying the model."""

import dataclasses
from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sparsepath import CrossValidation, Design, Fit, Path
from sparsepath._arrays import as_array, as_columns
from sparsepath._design import as_design
from sparsepath._solvers import Solver
from sparsepath._stored import Fields
from sparsepath._typing import (
    Array,
    BoolArray,
    Columns,
    Count,
    DenseLike,
    FloatArray,
    LabelsLike,
    VectorLike,
)
from sparsepath.estimators._inputs import Features, Matrix, Weights, read_features, read_matrix
from sparsepath.estimators._stored import StoredEstimator
from sparsepath.selection._choice import CROSS_VALIDATED, choose
from sparsepath.selection._criteria import CRITERIA, CriterionName, require_choice
from sparsepath.selection._folds import FoldsLike, Seed
from sparsepath.selection._task import Choice, Task

_DESIGN_OPTIONS = {"normalize", "fit_intercept"}


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class PathModel(SelectorMixin, StoredEstimator):  # type: ignore[misc]
    """A linear model from the path of `_solver`, which is given the parameters that it takes."""

    _solver: ClassVar[Solver]
    # Row groups that a meta-estimator routes are always wanted: they must not straddle folds.
    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    penalty_factor: VectorLike | None = None
    cv: FoldsLike = None
    random_state: Seed = 0
    fit_intercept: bool = True
    normalize: bool = True
    include: Columns | None = None
    exclude: Columns | None = None
    n_threads: Count | None = None

    def transform(self, X: Features) -> Matrix:
        """The columns of X that the model uses."""
        check_is_fitted(self)
        return read_features(self, X)[:, self.support_]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __setstate__(self, state: Fields) -> None:
        if "fits_" in state:  # only format 1 has bare attributes, and it kept no path or ridge
            is_matrix = (
                self.__sklearn_tags__().target_tags.multi_output and state["coef_"].ndim == 2
            )
            ridge = np.zeros(len(state["fits_"])) if is_matrix else 0.0
            state = state | {"path_": None, "cv_": None, "ridge_": ridge}
        super().__setstate__(state)

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return np.bincount(self.support_, minlength=self.n_features_in_) > 0

    def _read(self, X: Features, y: LabelsLike | DenseLike) -> tuple[Matrix, Array]:
        """The design will find NaN and infinity, in the pass that it makes anyway."""
        matrix = read_matrix(X, "X", finite=False)
        validate_data(self, X, y, skip_check_array=True)
        response = as_array(y, "y")
        if response.ndim not in (1, 2) or len(response) != matrix.shape[0] or not response.size:
            raise ValueError(
                f"y must have one entry, or row of targets, for each row of X; X has shape "
                f"{matrix.shape} and y has shape {response.shape}"
            )
        return matrix, response

    def _design(
        self, X: Matrix, sample_weight: Weights, sample_counts: Weights, always_centre: bool = False
    ) -> Design:
        return as_design(
            X,
            normalize=self.normalize,
            fit_intercept=self.fit_intercept,
            sample_weight=sample_weight,
            sample_counts=sample_counts,
            reused=False,
            n_threads=self.n_threads,
            always_centre=always_centre,
        )

    def _task(self, design: Design, y: Array, groups: LabelsLike | None, **options: Any) -> Task:
        for name in self._solver.options - _DESIGN_OPTIONS:
            if (value := vars(self).get(name)) is not None:
                options[name] = value
        for name in options.keys() & ("include", "exclude"):
            options[name] = as_columns(options[name], name, self.n_features_in_, self._names())
        cv = list(self.cv) if isinstance(self.cv, Iterator) else self.cv
        return Task(self._solver, design, y, options, cv, groups, self.random_state)

    def _choose(self, task: Task) -> Choice:
        raise NotImplementedError

    def _names(self) -> tuple[str, ...] | None:
        return tuple(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _keep(self, choices: list[Choice], *, as_lists: bool, **described: Any) -> None:
        """Store the results, with the names and labels that the solver was not shown."""
        if names := self._names():
            described["feature_names"] = names
        fits, paths, curves = zip(*(each.described(described) for each in choices), strict=True)
        self.fits_: list[Fit] = list(fits)
        self.support_ = np.unique(np.concatenate([fit.support for fit in fits]))
        ridges = [fit.problem.ridge for fit in fits]
        self.ridge_: float | FloatArray = np.array(ridges) if as_lists else ridges[0]
        self.path_: Path | list[Path | None] | None = list(paths) if as_lists else paths[0]
        self.cv_: CrossValidation | list[CrossValidation | None] | None = (
            list(curves) if as_lists else curves[0]
        )

    def _linear_scores(self, X: Features) -> Array:
        check_is_fitted(self, "coef_")
        used = np.flatnonzero(np.atleast_2d(self.coef_).any(axis=0))
        columns = read_features(self, X)[:, used]
        return np.asarray(columns @ self.coef_[..., used].T + self.intercept_)


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class SelectingModel(PathModel):
    """A model whose point of the path comes from a stopping rule or a criterion."""

    criterion: CriterionName | Literal["cv", "cv_one_se"] | None = None
    prune: bool = True

    def _choose(self, task: Task) -> Choice:
        if self.criterion is not None:
            require_choice(self.criterion, "criterion", (*CRITERIA, *CROSS_VALIDATED))
        if not isinstance(self.prune, bool | np.bool_):
            raise TypeError(f"prune must be True or False; got {self.prune!r}")
        return choose(task, self.criterion, self.prune)
