"""The steps of the Bregman iteration, and the times they add up to."""

import numpy as np

from sparsepath._typing import FloatArray, IndexArray


class Steps:
    """An iteration's steps: `counts[i]` of `sizes[i]` each. The last size goes on for ever."""

    def __init__(self, sizes: FloatArray, counts: IndexArray) -> None:
        self.sizes, self.counts = sizes, counts
        self._firsts = np.append(0, np.cumsum(counts[:-1]))
        self._starts = np.append(0, np.cumsum((sizes * counts)[:-1]))

    def time(self, iterates: IndexArray) -> FloatArray:
        """When these iterates begin."""
        run = np.searchsorted(self._firsts, iterates, side="right") - 1
        return np.asarray(self._starts[run] + (iterates - self._firsts[run]) * self.sizes[run])

    def nearest(self, times: FloatArray) -> IndexArray:
        """The iterates that begin nearest to these times."""
        run = np.searchsorted(self._starts, times, side="right") - 1
        within = np.rint((times - self._starts[run]) / self.sizes[run])
        return np.asarray(self._firsts[run] + within.astype(np.int64))

    def in_force(self, time: float) -> int:
        """The last iterate that has begun by this time, or that misses it by rounding."""
        time *= 1 + 1e-13
        run = np.searchsorted(self._starts, time, side="right") - 1
        return int(self._firsts[run]) + int((time - self._starts[run]) / self.sizes[run])

    def between(self, first: int, iterates: IndexArray) -> tuple[FloatArray, IndexArray]:
        """The R sizes used from `first` on, and the (R, S) number of each up to the `iterates`."""
        start, stop = np.searchsorted(self._firsts, [first, iterates[-1] - 1], side="right")
        edges = np.concatenate([[first], self._firsts[start:stop], iterates[-1:]])
        return self.sizes[start - 1 : stop], np.diff(np.minimum(edges[:, None], iterates), axis=0)
