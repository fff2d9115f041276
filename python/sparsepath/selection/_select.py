"""The point of a path that an information criterion prefers."""

import warnings

from sparsepath._fit import Fit
from sparsepath._path import Path
from sparsepath._solvers import solver_of
from sparsepath._typing import IndexArray, LabelsLike, MatrixLike
from sparsepath.selection._criteria import DEFAULT_CRITERION, Criterion, CriterionName
from sparsepath.selection._data import data_of
from sparsepath.selection._growth import as_chosen
from sparsepath.selection._implied import implied_refits
from sparsepath.selection._refits import PointRefits, Refits, Sizes
from sparsepath.selection._supports import Supports


def select(
    path: Path,
    *,
    criterion: CriterionName = DEFAULT_CRITERION,
    X: MatrixLike | None = None,
    y: LabelsLike | None = None,
) -> Fit:
    """Choose a point of a path by an information criterion. No noise level is needed.

    Parameters
    ----------
    path : Path
        From any path solver. Its weights, intercept, constraints, groups, ridge and loss are kept.
    criterion : {"ebicc", "ebic", "bic", "aicc"}
        With k columns out of p, the misfit n log(RSS / n), or the deviance, plus
        k log n + 2 k log p (EBIC), k log n (BIC) or 2 k + 2 k (k + 1) / (n - k - 1) (AICc).
        BIC and AICc ignore the search among p columns, and overfit when p is large. "ebicc"
        corrects EBIC for few rows, where it can too: 2 k log p becomes 2 n log(n / (n - k)) log p.
    X : array-like, sparse matrix, LinearOperator or Design of shape (n, p), optional
    y : array-like of shape (n,), optional
        The data that the path came from. LASSO and Bregman points are shrunken, so each support
        is refitted and the best refit is returned. Only a Bregman path with a loss other than
        squared needs the data for that. With `sample_weight` they make the criterion sharper.

    Returns
    -------
    Fit
        The first best model with at most n / 2 columns ("ebicc" admits all p of them if
        p <= 3 n / 4). It may be the empty model.

    See Also
    --------
    prune, cross_validate
    """
    if not isinstance(path, Path):
        raise TypeError(f"path must be a Path, such as omp_path returns; got {type(path).__name__}")
    if (X is None) != (y is None):
        raise ValueError("X and y go together: pass both, or neither")
    scorer = Criterion(criterion, path)
    if X is not None and y is not None:
        refits = Refits(*data_of(path.problem, X, y), path.problem)
        return ScoredPath(path, scorer, refits).best_fit()
    if not solver_of(path.problem).shrinks or not Supports(path).sizes.any():
        return ScoredPath(path, scorer).best_fit()
    if (implied := implied_refits(path)) is None:
        warnings.warn(
            "the points of this path are shrunken, which biases the criterion, and it cannot "
            "refit them by itself: pass X= and y=",
            stacklevel=2,
        )
    return ScoredPath(path, scorer, implied).best_fit()


class ScoredPath:
    """A path with its `best` point, and the residual `norms` that were scored (else infinity)."""

    def __init__(self, path: Path, criterion: Criterion, refits: PointRefits | None = None) -> None:
        self.path, self.criterion = path, criterion
        self.supports = supports = Supports(path)
        self._refits = refits if solver_of(path.problem).shrinks else None
        self._sizes = Sizes(path.residual_norm, supports.sizes, supports.choices)
        if self._refits is not None:
            self._sizes = self._refits.each(supports, criterion)
        self.norms = self._sizes.residual_norm
        if isinstance(refits, Refits):
            self.criterion, _ = refits.settle(criterion, self._choose)
        else:
            self._choose(criterion)

    def _choose(self, criterion: Criterion) -> IndexArray:
        scores = criterion.score(*self._sizes)
        self.best = int(scores.argmin())
        self.best_score = float(scores[self.best])
        return self.best_columns

    @property
    def best_columns(self) -> IndexArray:
        """The free columns of the best point."""
        return self.supports[self.best]

    def best_fit(self) -> Fit:
        """The best point, refitted if it is shrunken and that is possible."""
        if self._refits is None:
            return as_chosen(self.path[self.best])
        return self._refits.of_point(self.path, self.best, self.best_columns)
