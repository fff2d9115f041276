"""The point of a path that an information criterion prefers."""

import warnings

import numpy as np

from sparsepath._design import Design
from sparsepath._fit import Fit
from sparsepath._path import Path
from sparsepath._typing import Array, MatrixLike
from sparsepath.selection._blas import serial_blas
from sparsepath.selection._criteria import Criterion, CriterionName
from sparsepath.selection._data import as_response, matching_design, refit
from sparsepath.selection._subsets import LeastSquaresSubsets, nested_residuals, subsets_of
from sparsepath.selection._supports import Supports


def select(
    path: Path,
    *,
    criterion: CriterionName = "ebic",
    X: MatrixLike = None,
    y: MatrixLike = None,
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
    scorer = Criterion(criterion, path[0])
    if X is None:
        if is_shrunken(path):
            warnings.warn(
                f"the points of a {path.problem.solver} path are shrunken, which biases the "
                "criterion: pass X= and y= to score their refits",
                stacklevel=2,
            )
        return ScoredPath(path, scorer).best_fit()
    design = matching_design(X, path.problem)
    return ScoredPath(path, scorer, (design, as_response(y, design, path.problem.loss))).best_fit()


def is_shrunken(path: Path) -> bool:
    """Whether a point differs from the unpenalised fit on its own support."""
    return path.problem.solver not in ("omp", "iss")


class ScoredPath:
    """A path with its `best` point, and the residual `norms` that were scored (else infinity)."""

    def __init__(
        self, path: Path, criterion: Criterion, data: tuple[Design, Array] | None = None
    ) -> None:
        self.path, self.criterion = path, criterion
        self.supports = Supports(path, criterion)
        self._data = data if is_shrunken(path) else None
        # A non-negative refit may use fewer columns than it was offered.
        self._in_use: dict[int, Array] = {}
        self.norms = path.residual_norm if self._data is None else self._refit_norms(*self._data)
        sizes, choices = self.supports.sizes.copy(), self.supports.choices.copy()
        for point, columns in self._in_use.items():
            sizes[point], choices[point] = len(columns), criterion.choices(columns)
        scores = criterion.score(self.norms, sizes, choices)
        self.best, self.best_score = int(scores.argmin()), float(scores.min())

    def best_columns(self) -> Array:
        """The free columns of the best model."""
        return self._in_use.get(self.best, self.supports[self.best])

    def best_fit(self) -> Fit:
        """The best point, refitted if it is shrunken and the data are at hand."""
        point = self.path[self.best]
        return point if self._data is None else refit(*self._data, self.best_columns(), point)

    @serial_blas
    def _refit_norms(self, design: Design, y: Array) -> Array:
        criterion, supports, problem = self.criterion, self.supports, self.path.problem
        norms = np.full(len(self.path), np.inf)
        norms[0] = self.path.residual_norm[0]
        best_score = criterion.score(norms[0], 0, 0)
        # No misfit is below that of a perfect fit, so a large enough penalty cannot win.
        bounds = criterion.score(0.0, supports.sizes, supports.choices)
        candidates = np.flatnonzero((supports.sizes > 0) & (bounds < best_score)).tolist()
        points = sorted({supports[point].tobytes(): point for point in candidates[::-1]}.values())
        if not points:
            return norms
        columns = np.unique(np.concatenate([supports[point] for point in points]))
        positions = [np.searchsorted(columns, supports[point]) for point in points]
        subsets = subsets_of(design, y, columns, problem)
        if isinstance(subsets, LeastSquaresSubsets) and not problem.positive:
            norms[points] = nested_residuals(subsets, positions)
            return norms
        for point, subset in zip(points, positions, strict=True):
            if bounds[point] < best_score:
                norms[point], used = subsets.fit(subset)
                in_use = self._in_use[point] = columns[used]
                score = criterion.score(norms[point], len(in_use), criterion.choices(in_use))
                best_score = min(best_score, score)
        return norms
