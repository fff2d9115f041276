"""The free columns of every point of a path, read from its sparse coefficients."""

import numpy as np

from sparsepath._path import Path
from sparsepath._typing import Array
from sparsepath.selection._criteria import Criterion


def outputs(path: Path) -> int:
    """Columns of `path.coef` per point: one per class for multinomial loss, else one."""
    return int(path.coef.shape[1]) // len(path)


class Supports:
    """`self[k]` lists the free columns of point k; `sizes` and `choices` count them."""

    def __init__(self, path: Path, criterion: Criterion) -> None:
        coef, n_points, n_features = path.coef, len(path), path.problem.n_features
        points = np.repeat(np.arange(n_points), np.diff(coef.indptr[:: outputs(path)]))
        used = criterion.is_free[coef.indices] & (coef.data != 0)
        points = points[used]
        self._columns: Array = coef.indices[used]
        if outputs(path) > 1:
            points, self._columns = _distinct_pairs(points, self._columns, n_features)
        self.sizes = self.choices = np.bincount(points, minlength=n_points)
        self._ends: list[int] = np.cumsum(self.sizes).tolist()
        self._starts = [0, *self._ends[:-1]]
        if criterion.groups is not None:
            points, _ = _distinct_pairs(points, criterion.groups[self._columns], n_features)
            self.choices = np.bincount(points, minlength=n_points)

    def __getitem__(self, point: int) -> Array:
        return self._columns[self._starts[point] : self._ends[point]]


def _distinct_pairs(points: Array, labels: Array, n_labels: int) -> tuple[Array, Array]:
    return np.divmod(np.unique(points * n_labels + labels), n_labels)
