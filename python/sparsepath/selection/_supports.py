"""The free columns of every point of a path, read from its sparse coefficients."""

import copy

import numpy as np

from sparsepath._path import Path
from sparsepath._problem import Problem
from sparsepath._typing import BoolArray, IndexArray


def free_columns(problem: Problem) -> BoolArray:
    """Which columns are neither included nor excluded."""
    is_free = np.ones(problem.n_features, dtype=bool)
    for fixed in (problem.include, problem.exclude):
        if fixed is not None:
            is_free[fixed] = False
    return is_free


class Supports:
    """`self[k]` lists the free columns of point k; `sizes` and `choices` count them."""

    def __init__(self, path: Path) -> None:
        coef, problem, n_points = path._columns, path.problem, len(path)
        outputs = coef.shape[1] // n_points
        starts = coef.indptr[::outputs]
        used = free_columns(problem)[coef.indices] & (coef.data != 0)
        points = np.arange(n_points).repeat(starts[1:] - starts[:-1])[used]
        self.columns: IndexArray = coef.indices[used]
        if outputs > 1:
            points, self.columns = _distinct_pairs(points, self.columns, problem.n_features)
        self.sizes = self.choices = np.bincount(points, minlength=n_points)
        self._ends = self.sizes.cumsum()
        if problem.groups is not None:
            points, _ = _distinct_pairs(points, problem.groups[self.columns], problem.n_features)
            self.choices = np.bincount(points, minlength=n_points)

    def renamed(self, names: IndexArray) -> "Supports":
        """The same supports, with `names[j]` for each column j."""
        supports = copy.copy(self)
        supports.columns = names[self.columns]
        return supports

    def __getitem__(self, point: int) -> IndexArray:
        return self.columns[self._ends[point] - self.sizes[point] : self._ends[point]]


def _distinct_pairs(
    points: IndexArray, labels: IndexArray, n_labels: int
) -> tuple[IndexArray, IndexArray]:
    return np.divmod(np.unique(points * n_labels + labels), n_labels)
