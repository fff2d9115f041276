"""The successive supports of a path, read from its events, and the steps of an iteration."""

from collections.abc import Iterator

import numpy as np

from sparsepath import Path
from sparsepath._typing import Array, FloatArray, IndexArray


def active_sets(path: Path, times: Array) -> Iterator[Array]:
    """Yield a (p,) mask of the columns that are in just after each of the ascending `times`.

    The mask is updated in place.
    """
    active = np.zeros(path.problem.n_features, bool)
    if path.problem.include is not None:
        active[path.problem.include] = True
    columns, entered = path.events["column"], path.events["entered"]
    done = 0
    for stop in np.searchsorted(path.events["time"], times, side="right"):
        for event in range(done, stop):
            active[columns[event]] = entered[event]
        done = stop
        yield active


class Steps:
    """An iteration's steps: `counts[i]` of `sizes[i]` each. The last size goes on for ever."""

    def __init__(self, sizes: FloatArray, counts: IndexArray) -> None:
        self.sizes, self.counts = sizes, counts
        self._firsts = np.append(0, np.cumsum(counts[:-1]))
        self._starts = np.append(0, np.cumsum((sizes * counts)[:-1]))

    @staticmethod
    def of(path: Path) -> "Steps":
        step = path.problem.step
        sizes = np.atleast_1d(step if isinstance(step, np.ndarray) else step or 1.0)
        return Steps(sizes, np.ones(len(sizes), np.int64))

    def time(self, iterates: IndexArray) -> FloatArray:
        """When these iterates begin."""
        run = np.searchsorted(self._firsts, iterates, side="right") - 1
        return np.asarray(self._starts[run] + (iterates - self._firsts[run]) * self.sizes[run])

    def nearest(self, times: FloatArray) -> IndexArray:
        """The iterates that begin nearest to these times."""
        run = np.searchsorted(self._starts, times, side="right") - 1
        within = np.rint((times - self._starts[run]) / self.sizes[run])
        return np.asarray(self._firsts[run] + within.astype(np.int64))

    def between(self, first: int, iterates: IndexArray) -> tuple[FloatArray, IndexArray]:
        """The R sizes used from `first` on, and the (R, S) number of each up to the `iterates`."""
        start, stop = np.searchsorted(self._firsts, [first, iterates[-1] - 1], side="right")
        edges = np.concatenate([[first], self._firsts[start:stop], iterates[-1:]])
        return self.sizes[start - 1 : stop], np.diff(np.minimum(edges[:, None], iterates), axis=0)
