"""The point of a path that an information criterion prefers."""

import warnings

from sparsepath._fit import Fit
from sparsepath._path import Path
from sparsepath._solvers import solver_of
from sparsepath._typing import IndexArray, LabelsLike, MatrixLike
from sparsepath.selection._criteria import Criterion, CriterionName
from sparsepath.selection._data import data_of
from sparsepath.selection._growth import as_chosen
from sparsepath.selection._refits import Refits
from sparsepath.selection._supports import Supports


def select(
    path: Path,
    *,
    criterion: CriterionName = "ebic",
    X: MatrixLike | None = None,
    y: LabelsLike | None = None,
) -> Fit:
    """Choose a point of a path by an information criterion. No noise level is needed.

    Parameters
    ----------
    path : Path
        From any path solver. Its weights, intercept, constraints, groups and loss are honoured.
    criterion : {"ebic", "bic", "aicc", "ebicc"}
        With k columns out of p, the misfit n log(RSS / n), or the deviance, plus
        k log n + 2 k log p (EBIC), k log n (BIC) or 2 k + 2 k (k + 1) / (n - k - 1) (AICc).
        BIC and AICc ignore the search among p columns, and overfit when p is large. "ebicc"
        corrects EBIC for few rows, where it can too: 2 k log p becomes 2 n log(n / (n - k)) log p.
    X : array-like, sparse matrix, LinearOperator or Design of shape (n, p), optional
    y : array-like of shape (n,), optional
        The data that the path came from. LASSO and Bregman points are shrunken: with X and y,
        each support is refitted and the best refit is returned. Without them the shrunken points
        are scored as they stand, with a warning. OMP and ISS points are refits already.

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
    if solver_of(path.problem).shrinks:
        warnings.warn(
            f"the points of a {path.problem.solver} path are shrunken, which biases the "
            "criterion: pass X= and y= to score their refits",
            stacklevel=2,
        )
    return ScoredPath(path, scorer).best_fit()


class ScoredPath:
    """A path with its `best` point, and the residual `norms` that were scored (else infinity)."""

    def __init__(self, path: Path, criterion: Criterion, refits: Refits | None = None) -> None:
        self.path, self.criterion = path, criterion
        self.supports = supports = Supports(path)
        self._refits = refits if solver_of(path.problem).shrinks else None
        self.norms, sizes, choices = path.residual_norm, supports.sizes, supports.choices
        if self._refits is not None:
            found = self._refits.each(supports, criterion)
            self.norms, sizes, choices = found.residual_norm, found.size, found.choices
        scores = criterion.score(self.norms, sizes, choices)
        self.best = int(scores.argmin())
        self.best_score = float(scores[self.best])

    @property
    def best_columns(self) -> IndexArray:
        """The free columns of the best point."""
        return self.supports[self.best]

    def best_fit(self) -> Fit:
        """The best point, refitted if it is shrunken and the data are at hand."""
        point = self.path[self.best]
        if self._refits is None:
            return as_chosen(point)
        return self._refits.fit(self.best_columns, point.support)
